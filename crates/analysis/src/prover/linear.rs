//! Reading a value as a linear sum of unbounded integers, which the inequality graph can reason about.
//!
//! A value has a signed and an unsigned reading, which agree if it is not negative. An operation that does not
//! wrap is expanded into its operands. Anything else is an unknown, with whatever its definition says of it:
//! a quotient `q` of `x` by `d`, for one, has `dq ≤ x < dq + d`.

use crate::{Sum, Unknown, transfer};
use midge_ir::BinaryOp::{self, *};
use midge_ir::Signedness::{self, Signed, Unsigned};
use midge_ir::{CastOp, Facts, Flags, Function, Intrinsic, Op, SecondaryMap, Value};
use rustc_hash::FxHashMap;

use super::origins::is_length_increment;
use super::{Solver, Trust};

/// How many operations deep a value is expanded.
const DEPTH: u32 = 6;

/// The unknowns of one function. They outlast all scopes.
pub(super) struct Unknowns {
    /// Each value's readings, by signedness.
    readings: SecondaryMap<Value, [Option<Unknown>; 2]>,
    /// The unsigned quotient of a value by a constant, which its shifts, masks and remainders share.
    quotients: FxHashMap<(Value, u64), Unknown>,
    /// The value that each unknown is a reading of.
    pub values: Vec<Option<Value>>,
    has_signed: bool,
}

impl Unknowns {
    pub fn new(function: &Function) -> Self {
        Self {
            readings: function.value_table(),
            quotients: FxHashMap::default(),
            values: Vec::new(),
            has_signed: false,
        }
    }

    #[inline]
    pub fn reading(&self, value: Value, signedness: Signedness) -> Option<Unknown> {
        self.readings[value][signedness as usize]
    }

    /// Whether any value has been read as signed.
    pub fn has_signed(&self) -> bool {
        self.has_signed
    }
}

/// A request for one reading of a value.
#[derive(Clone, Copy)]
struct Reading {
    signedness: Signedness,
    trust: Trust,
    depth: u32,
}

impl Reading {
    fn with(self, signedness: Signedness) -> Self {
        Self { signedness, ..self }
    }

    fn other(self) -> Self {
        self.with(if self.signedness == Signed { Unsigned } else { Signed })
    }

    /// The same without trusting flags, which a fact needs if it is to stay in the graph.
    fn without_flags(self) -> Self {
        Self { trust: Trust::ProofsOnly, ..self }
    }

    fn believes(self, flags: Flags) -> bool {
        self.trust == Trust::Flags && flags.contains(Flags::no_wrap(self.signedness))
    }
}

impl Solver<'_> {
    /// `value` as a sum, if its type is tracked.
    pub(super) fn linear(&mut self, value: Value, signedness: Signedness, trust: Trust) -> Option<Sum> {
        self.read(value, Reading { signedness, trust, depth: DEPTH })
    }

    /// Whether `value` is new in this block, not made from others and not related to any, so that its range is all there is to know.
    #[inline]
    pub(super) fn is_unrelated(&self, value: Value) -> bool {
        matches!(self.function.op(value), Op::Load { .. } | Op::Call { .. })
            && self.function.block_of(value) == Some(self.block)
            && !self.unknowns.readings[value].iter().flatten().any(|&unknown| self.graph.has_edges(unknown))
            && !self.knowledge.has(value, |known| known.facts.is_some())
    }

    pub(super) fn new_unknown(&mut self, value: Option<Value>, (least, greatest): (i128, i128)) -> Unknown {
        self.unknowns.values.push(value);
        self.graph.unknown(least, greatest)
    }

    /// Tells the graph that the range of `value` has narrowed from `old` to `new`.
    pub(super) fn narrow_in_graph(&mut self, value: Value, old: Facts, new: Facts, trust: Trust) {
        let is_made_from_others = match *self.function.op(value) {
            Op::Binary { op: And, lhs, rhs, .. } => self
                .function
                .as_u64(rhs)
                .is_some_and(|mask| self.unknowns.quotients.contains_key(&(lhs, mask.wrapping_add(1)))),
            Op::Binary { op: Or | Xor, .. } => false,
            Op::Binary { .. } | Op::Intrinsic { .. } | Op::ExtractValue { index: 0, .. } => new.width() > 1,
            Op::Phi { .. } => self.knowledge.has(value, |known| known.is_exact != [false; 2]),
            _ => false,
        };
        for signedness in [Unsigned, Signed] {
            let is_informative = old.bounds(signedness) != new.bounds(signedness)
                && (signedness == Unsigned || !new.is_non_negative());
            if is_made_from_others && is_informative || self.unknowns.reading(value, signedness).is_some() {
                self.assume_bounds(value, new, signedness, trust);
            }
        }
    }

    /// Tells the graph that the linear form of `value` lies within `facts`.
    pub(super) fn assume_bounds(&mut self, value: Value, facts: Facts, signedness: Signedness, trust: Trust) {
        if let Some(sum) = self.linear(value, signedness, trust) {
            let (least, greatest) = facts.bounds(signedness);
            self.graph.assume_at_most(least, sum, 0, value);
            self.graph.assume_at_most(sum, greatest, 0, value);
        }
    }

    fn read(&mut self, value: Value, reading: Reading) -> Option<Sum> {
        // Each use of `undef` is another number.
        let facts = self
            .facts_under(value, reading.trust)
            .filter(|_| !matches!(self.function.op(value), Op::Undef | Op::Poison))?;
        let (least, greatest) = facts.bounds(reading.signedness);
        if self.function.op(value).is_constant() && least == greatest {
            return Some(least.into());
        }
        let is_opaque = matches!(self.function.op(value), Op::Load { .. } | Op::Call { .. } | Op::Param(_));
        let deeper = reading
            .depth
            .checked_sub(1)
            .filter(|_| !is_opaque && self.spend(6))
            .map(|depth| Reading { depth, ..reading });
        let sum = match deeper.and_then(|deeper| self.expand_either_way(value, facts, deeper)) {
            Some(sum) => sum,
            None => self.atom(value, facts, reading.signedness, deeper),
        };
        // The graph may have edges for the value from before it could be expanded, or from when it might be negative.
        // An equality keeps those in force.
        for signedness in [Unsigned, Signed]
            .into_iter()
            .filter(|&signedness| signedness == reading.signedness || facts.is_non_negative())
        {
            if let Some(unknown) = self
                .unknowns
                .reading(value, signedness)
                .filter(|&unknown| sum != unknown.into() && self.graph.has_edges(unknown))
                && !self.knowledge.has(value, |known| known.is_linked[signedness as usize])
            {
                self.knowledge.edit(value).is_linked[signedness as usize] = true;
                self.graph.assume_equal(unknown.into(), sum, value);
            }
        }
        Some(sum)
    }

    fn expand_either_way(&mut self, value: Value, facts: Facts, reading: Reading) -> Option<Sum> {
        self.expand(value, reading).or_else(|| {
            let other = reading.other();
            let is_promising = self.function.op(value).flags().contains(Flags::no_wrap(other.signedness))
                || self.knowledge.has(value, |known| known.is_exact[other.signedness as usize]);
            let sum = is_promising.then(|| self.expand(value, other))??;
            let ceiling = Facts::limits(facts.width(), Signed).1;
            let is_small = |this: &mut Self| {
                if other.signedness == Signed {
                    this.proves(sum)
                } else {
                    sum.times(-1).is_some_and(|less| this.proves(less.offset(ceiling)))
                }
            };
            (facts.is_non_negative() || is_small(self)).then_some(sum)
        })
    }

    /// `value` in terms of its operands, if it does not wrap.
    fn expand(&mut self, value: Value, reading: Reading) -> Option<Sum> {
        match *self.function.op(value) {
            Op::Binary { op: op @ (Add | Sub | Mul | Shl), flags, lhs, rhs } => {
                self.expand_arithmetic(value, (op, flags, lhs, rhs), reading)
            }
            Op::ExtractValue { aggregate, index: 0 } => {
                let (op, _, lhs, rhs) = self.checked_operation(aggregate)?;
                self.expand_arithmetic(aggregate, (op, Flags::empty(), lhs, rhs), reading)
            }
            Op::Binary { op, flags, lhs, rhs } => self.expand_bitwise(value, (op, flags, lhs, rhs), reading),
            Op::Cast { op: CastOp::ZExt, flags, value: narrow } => {
                if reading.trust == Trust::Flags
                    && flags.contains(Flags::NON_NEGATIVE)
                    && self.unknowns.reading(narrow, Signed).is_some()
                {
                    return self.read(narrow, reading.with(Signed));
                }
                self.read(narrow, reading.with(Unsigned))
            }
            Op::Cast { op: CastOp::SExt, value: narrow, .. } => {
                let sum = self.read(narrow, reading.with(Signed))?;
                (reading.signedness == Signed || self.proves(sum)).then_some(sum)
            }
            Op::Cast { op: CastOp::Trunc | CastOp::PtrToInt, flags, value: wide } => {
                let (from, to) =
                    (self.facts_under(wide, reading.trust)?, self.facts_under(value, reading.trust)?.width());
                let sum = (from.width() >= to).then(|| self.read(wide, reading))??;
                self.unless_it_wraps(value, sum, to, from.bounds(reading.signedness), flags, reading)
            }
            Op::Address { flags, base, index, scale, offset } if reading.signedness == Unsigned => {
                // `nusw` reads the steps as signed. `nuw` alone reads them as unsigned.
                let is_signed = flags.contains(Flags::NSW) || !flags.contains(Flags::NUW) || offset < 0;
                let mut sum = self.read(base, reading)?.offset(offset.into());
                if let Some(index) = index.expand() {
                    sum = sum.plus(
                        &self
                            .read(index, reading.with(if is_signed { Signed } else { Unsigned }))?
                            .times(scale.into())?,
                    )?;
                }
                let promised =
                    if flags.contains(Flags::NSW) || !is_signed { Flags::NUW } else { Flags::empty() };
                self.unless_it_wraps(
                    value,
                    sum,
                    self.facts_under(value, reading.trust)?.width(),
                    self.graph.bounds(&sum),
                    promised,
                    reading,
                )
            }
            Op::Intrinsic { intrinsic: Intrinsic::USubSaturating, arguments: [lhs, rhs, _], .. }
                if reading.signedness == Unsigned && !self.facts_under(value, reading.trust)?.contains(0) =>
            {
                self.read(lhs, reading)?.minus(&self.read(rhs, reading)?)
            }
            Op::Phi { .. }
                if self.knowledge.has(value, |known| known.is_exact[reading.signedness as usize]) =>
            {
                let (start, step, trips) = self.counter(value)?;
                self.read(start, reading.without_flags())?.plus(&Sum::from(trips).times(step)?)
            }
            _ => None,
        }
    }

    fn expand_arithmetic(
        &mut self,
        value: Value,
        (op, flags, lhs, rhs): (BinaryOp, Flags, Value, Value),
        reading: Reading,
    ) -> Option<Sum> {
        let (left, right) = (self.facts_under(lhs, reading.trust)?, self.facts_under(rhs, reading.trust)?);
        let constant = right.as_constant().filter(|_| self.function.op(rhs).is_constant());
        // Subtracting a constant is written as adding a negative one.
        let step = right.bounds(Signed).0;
        if op == Add
            && constant.is_some()
            && step < 0
            && reading.signedness == Unsigned
            && !flags.contains(Flags::NUW)
            && self.checked_operation(value).is_none()
        {
            let (sum, (least, greatest)) = (self.read(lhs, reading)?.offset(step), left.bounds(Unsigned));
            return self.unless_it_wraps(
                value,
                sum,
                left.width(),
                (least + step, greatest + step),
                Flags::empty(),
                reading,
            );
        }
        let (sum, bounds) = self.unbounded(op, lhs, rhs, reading)?;
        if reading.signedness == Unsigned
            && self.candidates.loops.is_some()
            && is_length_increment(self.function, value, lhs)
        {
            return Some(sum);
        }
        self.unless_it_wraps(value, sum, left.width(), bounds, flags, reading)
    }

    /// Whether `op` of the two operands cannot wrap.
    pub(super) fn exact_arithmetic(
        &mut self,
        op: BinaryOp,
        signedness: Signedness,
        lhs: Value,
        rhs: Value,
    ) -> bool {
        let reading = Reading { signedness, trust: Trust::Flags, depth: DEPTH };
        let Some((left, right)) = self.believed(lhs).zip(self.believed(rhs)) else {
            return false;
        };
        transfer::never_wraps(op, signedness, left, right)
            || self
                .unbounded(op, lhs, rhs, reading)
                .is_some_and(|(sum, bounds)| self.fits(sum, bounds, Facts::limits(left.width(), signedness)))
    }

    /// Whether `sum`, which is between `least` and `greatest`, is also between `floor` and `ceiling`.
    fn fits(&mut self, sum: Sum, (least, greatest): (i128, i128), (floor, ceiling): (i128, i128)) -> bool {
        (floor <= least || self.proves(sum.offset(-floor)))
            && (greatest <= ceiling || sum.times(-1).is_some_and(|less| self.proves(less.offset(ceiling))))
    }

    /// `op` of the two operands before any wrapping, if that is linear, and its bounds.
    fn unbounded(
        &mut self,
        op: BinaryOp,
        lhs: Value,
        rhs: Value,
        reading: Reading,
    ) -> Option<(Sum, (i128, i128))> {
        let (left, right) = (self.facts_under(lhs, reading.trust)?, self.facts_under(rhs, reading.trust)?);
        let sum = match (op, self.function.as_u64(rhs)) {
            (Add, _) => self.read(lhs, reading)?.plus(&self.read(rhs, reading)?)?,
            (Sub, _) => self.read(lhs, reading)?.minus(&self.read(rhs, reading)?)?,
            (Mul, Some(_)) => self.read(lhs, reading)?.times(right.bounds(reading.signedness).0)?,
            (Shl, Some(amount)) if amount < left.width().into() => {
                self.read(lhs, reading)?.times(1 << amount)?
            }
            _ => return None,
        };
        Some((sum, transfer::exact_bounds(op, reading.signedness, left, right)?))
    }

    /// `sum`, which is between `least` and `greatest`, if it fits in `width` bits and so is what `value` is.
    fn unless_it_wraps(
        &mut self,
        value: Value,
        sum: Sum,
        width: u32,
        (least, greatest): (i128, i128),
        flags: Flags,
        reading: Reading,
    ) -> Option<Sum> {
        let (floor, ceiling) = Facts::limits(width, reading.signedness);
        if floor <= least && greatest <= ceiling
            || self.knowledge.has(value, |known| known.is_exact[reading.signedness as usize])
        {
            return Some(sum);
        }
        let fits = reading.believes(flags) || self.fits(sum, (least, greatest), (floor, ceiling));
        fits.then(|| self.knowledge.edit(value).is_exact[reading.signedness as usize] = true)?;
        Some(sum)
    }

    /// Divisions, right shifts and masks by constants, disjoint unions, and complements.
    fn expand_bitwise(
        &mut self,
        value: Value,
        (op, flags, lhs, rhs): (BinaryOp, Flags, Value, Value),
        reading: Reading,
    ) -> Option<Sum> {
        let (left, right) = (self.facts_under(lhs, reading.trust)?, self.facts_under(rhs, reading.trust)?);
        let believed = if reading.trust == Trust::Flags { flags } else { Flags::empty() };
        if op == Or && (believed.contains(Flags::DISJOINT) || left.zeros() | right.zeros() == left.mask()) {
            return self.read(lhs, reading)?.plus(&self.read(rhs, reading)?);
        }
        let constant = self.function.as_u64(rhs)?;
        if op == Xor && constant == left.mask() {
            return Some(self.read(lhs, reading)?.times(-1)?.offset(right.bounds(reading.signedness).0));
        }
        let complement = !constant & left.mask();
        let divisor = match op {
            UDiv | URem | SDiv if right.is_non_negative() => constant,
            LShr | AShr if constant < left.width().into() => 1 << constant,
            And if complement.wrapping_add(1).is_power_of_two() => complement + 1,
            And if constant.wrapping_add(1).is_power_of_two() => constant + 1,
            _ => return None,
        };
        let is_remainder = op == URem || op == And && constant.wrapping_add(1) == divisor;
        if !(2..1 << 24).contains(&divisor)
            || is_remainder && op == And && !self.unknowns.quotients.contains_key(&(lhs, divisor))
        {
            return None;
        }
        if op == And && reading.signedness == Signed && !left.is_non_negative() {
            return None;
        }
        let is_signed = matches!(op, SDiv | AShr);
        let dividend = self.read(lhs, reading.with(if is_signed { Signed } else { Unsigned }))?;
        if is_signed && !left.is_non_negative() && !self.proves(dividend) {
            return None;
        }
        let quotient = self.quotient(lhs, divisor, left.width());
        let multiple = quotient.times(divisor.into())?;
        if !self.knowledge.has(value, |known| known.has_quotient) {
            self.knowledge.edit(value).has_quotient = true;
            self.graph.assume_at_most(multiple, dividend, 0, value);
            self.graph.assume_at_most(
                dividend,
                multiple,
                if believed.contains(Flags::EXACT) { 0 } else { i128::from(divisor) - 1 },
                value,
            );
        }
        if is_remainder {
            dividend.minus(&multiple)
        } else {
            Some(if op == And { multiple } else { quotient })
        }
    }

    fn quotient(&mut self, dividend: Value, divisor: u64, width: u32) -> Sum {
        let known = self.unknowns.quotients.get(&(dividend, divisor)).copied();
        let unknown = known.unwrap_or_else(|| {
            self.new_unknown(None, (0, Facts::limits(width, Unsigned).1 / i128::from(divisor)))
        });
        self.unknowns.quotients.insert((dividend, divisor), unknown);
        unknown.into()
    }

    /// The unknown for `value`. With a `reading` for its operands, the graph also learns how it compares with them.
    fn atom(&mut self, value: Value, facts: Facts, signedness: Signedness, reading: Option<Reading>) -> Sum {
        let signedness = if facts.is_non_negative() { Unsigned } else { signedness };
        let unknown = self.unknowns.reading(value, signedness).unwrap_or_else(|| {
            let unknown = self.new_unknown(Some(value), Facts::limits(facts.width(), signedness));
            self.unknowns.readings[value][signedness as usize] = Some(unknown);
            self.unknowns.has_signed |= signedness == Signed;
            unknown
        });
        let (least, greatest) = facts.bounds(signedness);
        self.graph.narrow(unknown, least, greatest);
        if let Some(reading) = reading {
            if self.is_thorough && signedness == Unsigned {
                self.compare_products(value, unknown.into());
            }
            self.compare_with_operands(
                value,
                unknown.into(),
                facts,
                reading.with(signedness).without_flags(),
            );
        }
        unknown.into()
    }

    fn compare_with_operands(&mut self, value: Value, own: Sum, facts: Facts, reading: Reading) {
        use std::cmp::Ordering::{Greater, Less};
        // The operands that bound `value`, the side on which they bound it, and the least gap to each.
        let (signedness, side, operands) = match *self.function.op(value) {
            Op::Binary { op: And, lhs, rhs, .. } => (Unsigned, Less, [Some((lhs, 0)), Some((rhs, 0))]),
            Op::Binary { op: Or, lhs, rhs, .. } => (Unsigned, Greater, [Some((lhs, 0)), Some((rhs, 0))]),
            Op::Binary { op: URem, lhs, rhs, .. } => (Unsigned, Less, [Some((lhs, 0)), Some((rhs, 1))]),
            Op::Binary { op: SRem, rhs, .. }
                if self.facts_under(rhs, reading.trust).is_some_and(Facts::is_non_negative) =>
            {
                (Signed, Less, [None, Some((rhs, 1))])
            }
            Op::Binary { op: UDiv | LShr, lhs, .. } => (Unsigned, Less, [Some((lhs, 0)), None]),
            Op::Cast { op: CastOp::Trunc, value, .. } => (Unsigned, Less, [Some((value, 0)), None]),
            Op::Intrinsic { intrinsic, arguments: [a, b, _], .. } => match intrinsic {
                Intrinsic::UMin => (Unsigned, Less, [Some((a, 0)), Some((b, 0))]),
                Intrinsic::SMin => (Signed, Less, [Some((a, 0)), Some((b, 0))]),
                Intrinsic::UMax | Intrinsic::UAddSaturating => {
                    (Unsigned, Greater, [Some((a, 0)), Some((b, 0))])
                }
                Intrinsic::SMax => (Signed, Greater, [Some((a, 0)), Some((b, 0))]),
                Intrinsic::USubSaturating => (Unsigned, Less, [Some((a, 0)), None]),
                _ => return,
            },
            _ => return,
        };
        if signedness != reading.signedness && !facts.is_non_negative()
            || self.knowledge.has(value, |known| known.is_compared)
        {
            return;
        }
        self.knowledge.edit(value).is_compared = true;
        for (operand, gap) in operands.into_iter().flatten() {
            if let Some(other) = (!self.function.op(operand).is_constant())
                .then(|| self.read(operand, reading.with(signedness)))
                .flatten()
            {
                let (low, high) = if side == Less { (own, other) } else { (other, own) };
                self.graph.assume_at_most(low, high, -gap, value);
            }
        }
    }
}

//! Late rules for the selects that are an absolute value, a bound, a modulus, a three-way comparison or saturating arithmetic.

use super::cases::Subjects;
use super::{Outcome, Rewriter};
use crate::require;

use midge_ir::BinaryOp::{Add, And, SRem, Sub, Xor};
use midge_ir::Predicate::{self, *};
use midge_ir::{Flags, Function, Int, Intrinsic, Op, Value};

/// The choice of `chosen` where `lhs predicate rhs` holds, and of `otherwise` where it does not.
#[derive(Clone, Copy)]
struct Choice<'a> {
    function: &'a Function,
    predicate: Predicate,
    lhs: Value,
    rhs: Value,
    chosen: Value,
    otherwise: Value,
}

impl Rewriter<'_> {
    /// The three-way comparison that `root` is, such as `(a > b) - (a < b)`.
    pub(super) fn three_way(&mut self, root: Op) -> Outcome {
        let (width, subjects) = (self.ty.int_width()?, Subjects::of(self.function, root)?);
        let [a, b] = subjects.values[..] else { return None };
        let outcomes: Vec<_> =
            subjects.outcomes(root, width)?.iter().map(Int::to_i64).collect::<Option<_>>()?;
        drop(subjects);
        let (intrinsic, operands) = match outcomes[..] {
            _ if !self.function.ty(a).is_int() => return None,
            [0, -1, 1, -1, 1] => (Intrinsic::SCompare, [a, b]),
            [0, 1, -1, 1, -1] => (Intrinsic::SCompare, [b, a]),
            [0, -1, 1, 1, -1] => (Intrinsic::UCompare, [a, b]),
            [0, 1, -1, -1, 1] => (Intrinsic::UCompare, [b, a]),
            _ => return None,
        };
        self.becomes(Op::intrinsic(intrinsic, &operands))
    }

    /// The intrinsic that a select of integers is.
    pub(super) fn select_idiom(&mut self, condition: Value, if_true: Value, if_false: Value) -> Outcome {
        let Op::Compare { predicate, lhs, rhs, .. } = self.op(condition) else {
            // A Select on an ExtractValue of UAddOverflow or USubOverflow.
            return self.becomes(saturated_overflow(self.function, condition, if_true, if_false)?);
        };
        require(self.function.ty(lhs) == self.ty)?;
        let choice =
            Choice { function: self.function, predicate, lhs, rhs, chosen: if_true, otherwise: if_false };
        let negated =
            Choice { predicate: predicate.negated(), chosen: if_false, otherwise: if_true, ..choice };
        let forms = [choice, negated, choice.swapped(), negated.swapped()];
        let matchers = [Choice::absolute, Choice::bound, Choice::difference, Choice::sum];
        if let Some((value, mask)) = choice.modulus() {
            return self.becomes_binary(And, Flags::empty(), value, mask);
        }
        let idiom = matchers.into_iter().find_map(|matcher| forms.into_iter().find_map(matcher))?;
        self.becomes(idiom)
    }
}

impl Choice<'_> {
    fn swapped(self) -> Self {
        Self { predicate: self.predicate.swapped(), lhs: self.rhs, rhs: self.lhs, ..self }
    }

    /// Whether the condition is `lhs > threshold` or `lhs >= threshold`, for the constant `threshold`.
    fn tests_for_above(self, threshold: &Int) -> bool {
        let Some(bound) = self.function.as_int(self.rhs) else { return false };
        let signedness = self.predicate.signedness();
        let is_next = |low: &Int, high: &Int| low.compare(high, signedness).is_lt() && low.offset(1) == *high;
        match self.predicate {
            Sgt | Ugt => bound == *threshold || is_next(&bound, threshold),
            Sge | Uge => bound == *threshold || is_next(threshold, &bound),
            _ => false,
        }
    }

    /// `x > 0 ? x : -x`
    fn absolute(self) -> Option<Op> {
        let Op::Binary { op: Sub, lhs: zero, rhs: value, .. } = *self.function.op(self.otherwise) else {
            return None;
        };
        let zero = self.function.as_int(zero).filter(Int::is_zero)?;
        (matches!(self.predicate, Sgt | Sge)
            && [self.lhs, self.chosen] == [value; 2]
            && self.tests_for_above(&zero))
        .then(|| Op::intrinsic(Intrinsic::Abs, &[value]))
    }

    /// `x > 9 ? x : 10` and `x > 9 ? 10 : x`
    fn bound(self) -> Option<Op> {
        let (limit, [signed, unsigned]) = match self.lhs {
            value if value == self.chosen => (self.otherwise, [Intrinsic::SMax, Intrinsic::UMax]),
            value if value == self.otherwise => (self.chosen, [Intrinsic::SMin, Intrinsic::UMin]),
            _ => return None,
        };
        let intrinsic = if matches!(self.predicate, Sgt | Sge) { signed } else { unsigned };
        self.tests_for_above(&self.function.as_int(limit)?)
            .then(|| Op::intrinsic(intrinsic, &[self.lhs, limit]))
    }

    /// `a > b ? a - b : 0`
    fn difference(self) -> Option<Op> {
        let Op::Binary { op, lhs, rhs, .. } = *self.function.op(self.chosen) else { return None };
        let cancels = match op {
            Sub => rhs == self.rhs,
            Add => self
                .function
                .as_int(rhs)
                .is_some_and(|step| Some(step.neg()) == self.function.as_int(self.rhs)),
            _ => false,
        };
        (matches!(self.predicate, Ugt | Uge)
            && lhs == self.lhs
            && cancels
            && self.function.as_int(self.otherwise)?.is_zero())
        .then(|| Op::intrinsic(Intrinsic::USubSaturating, &[lhs, self.rhs]))
    }

    /// `x % 8 < 0 ? x % 8 + 8 : x % 8`, as `x` and a mask.
    fn modulus(self) -> Option<(Value, Int)> {
        let Op::Binary { op: SRem, lhs: value, rhs: divisor, .. } = *self.function.op(self.otherwise) else {
            return None;
        };
        let is_corrected = (self.predicate, self.lhs) == (Slt, self.otherwise)
            && self.function.as_u64(self.rhs) == Some(0)
            && self.function.op(self.chosen).with_flags(Flags::empty())
                == Op::binary(Add, self.otherwise, divisor);
        let divisor = self
            .function
            .as_int(divisor)
            .filter(|divisor| !divisor.is_negative() && divisor.exact_log2().is_some())?;
        is_corrected.then(|| (value, divisor.offset(-1)))
    }

    /// `a + b >= a ? a + b : -1` and `a <= ~b ? a + b : -1`
    fn sum(self) -> Option<Op> {
        let Op::Binary { op: Add, lhs, rhs, .. } = *self.function.op(self.chosen) else { return None };
        let is_all_ones = |value| self.function.as_int(value).is_some_and(|ones| ones.is_all_ones());
        let leaves_room = |other| match *self.function.op(self.rhs) {
            Op::Binary { op: Sub, lhs: ones, rhs: taken, .. }
            | Op::Binary { op: Xor, lhs: taken, rhs: ones, .. } => taken == other && is_all_ones(ones),
            _ => false,
        };
        let has_not_wrapped = match self.predicate {
            Uge => self.lhs == self.chosen && [lhs, rhs].contains(&self.rhs),
            Ult | Ule => self.lhs == lhs && leaves_room(rhs) || self.lhs == rhs && leaves_room(lhs),
            _ => false,
        };
        (has_not_wrapped && self.function.as_int(self.otherwise)?.is_all_ones())
            .then(|| Op::intrinsic(Intrinsic::UAddSaturating, &[lhs, rhs]))
    }
}

/// `overflowed ? limit : result`, of an unsigned sum or difference.
fn saturated_overflow(function: &Function, overflowed: Value, limit: Value, result: Value) -> Option<Op> {
    let Op::ExtractValue { aggregate, index: 1 } = *function.op(overflowed) else { return None };
    let Op::Intrinsic { intrinsic, arguments: [a, b, _], .. } = *function.op(aggregate) else { return None };
    require(*function.op(result) == Op::ExtractValue { aggregate, index: 0 })?;
    let saturating = match (intrinsic, function.as_int(limit)?) {
        (Intrinsic::UAddOverflow, limit) if limit.is_all_ones() => Intrinsic::UAddSaturating,
        (Intrinsic::USubOverflow, limit) if limit.is_zero() => Intrinsic::USubSaturating,
        _ => return None,
    };
    Some(Op::intrinsic(saturating, &[a, b]))
}

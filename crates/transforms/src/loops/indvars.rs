//! Induction variable simplification (indvars): merges equal counters, widens narrow ones that index memory, and makes
//! exit tests equalities.
//!
//! All three serve the back end. With a counter as wide as an address no extension is left in the loop, and with an
//! equality it can count down to zero, or test a pointer and drop the counter.
//!
//! Time: O(instructions). Preserves the control-flow graph, apart from the blocks that canonical loop form adds.

use midge_analysis::{Induction, Linear, Recurrence};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{BinaryOp, CastOp, Flags, Function, Module, Op, Predicate, Signedness, Type, Value};
use rustc_hash::FxHashMap;

use super::{Expander, Shape, with_form};
use crate::{Changed, Context, edit, require};

/// How many of a header's phis may be widened.
const MOST_COUNTERS: usize = 8;
/// The widest counter that is widened. Its steps cannot add up to an overflow of the wide one.
const NARROW: u32 = 32;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let (module, mut changed) = (context.module, Changed::No);
        for shape in &form.shapes {
            let counters = Counters { module, induction: form.induction(module, function, shape), shape };
            changed |= counters.merge(function);
            changed |= counters.widen(function);
            changed |= Changed::when(counters.test_for_equality(function).is_some());
        }
        changed
    })
}

struct Counters<'a> {
    module: &'a Module,
    induction: Induction<'a>,
    shape: &'a Shape,
}

/// A narrow counter, and the wide one that takes its place.
struct Widened {
    narrow: Value,
    narrow_next: Value,
    signedness: Signedness,
    recurrence: Recurrence,
    wide: Value,
    wide_next: Value,
}

impl Counters<'_> {
    /// Keeps one of the phis that start alike and are advanced by the same operation.
    fn merge(&self, function: &mut Function) -> Changed {
        let (mut seen, mut changed) = (FxHashMap::default(), Changed::No);
        function.edit_phis(self.shape.header, |function, phi| {
            let (start, next) = self.induction.start_and_next(function, phi);
            let mut step = function.op(next).with_flags(Flags::empty());
            if !matches!(step, Op::Binary { op: BinaryOp::Add, lhs: own, .. } | Op::Address { base: own, .. } if own == phi) {
                return;
            }
            // With the header's terminator in the place of the phi, equal steps are equal operations.
            step.map_inline(|operand| if operand == phi { function.terminator(self.shape.header) } else { operand });
            let (twin, twin_next) = *seen.entry((start, step)).or_insert((phi, next));
            if twin != phi {
                let shared = function.op(next).flags() & function.op(twin_next).flags();
                function.set_op(twin_next, function.op(twin_next).with_flags(shared));
                // These may have held only because overflow was poison.
                function.set_facts(twin, None);
                function.set_facts(twin_next, None);
                function.replace(phi, twin);
                changed = Changed::Yes;
            }
        });
        changed
    }

    /// Turns `i < n` at the latch into `i ≠ n`, or `i ≤ n` into `i ≠ n + 1`, if that gives the same trip count.
    fn test_for_equality(&self, function: &mut Function) -> Option<()> {
        let (induction, latch) = (&self.induction, self.shape.latch);
        let test = induction.exit_test(function, latch).filter(|test| !test.stays.is_equality())?;
        let test = if induction.is_invariant(function, test.lhs) { test.swapped() } else { test };
        require(induction.is_invariant(function, test.rhs) && function.ty(test.rhs).is_int())?;
        let (counter, bound) =
            (induction.recurrence(function, test.lhs)?, induction.recurrence(function, test.rhs)?);
        let step = counter.step.as_constant().filter(|step| step.abs() == 1)?;
        let count = induction.trip_count(function, latch).filter(|count| count.guard.is_none())?;
        let last = counter.start.plus_times(step, &count.distance)?;
        let beyond = last.minus(&bound.start)?.wrapped(function, count.ty.int_width()?).as_constant()?;

        let Op::Branch { condition } = *function.op(function.terminator(latch)) else { return None };
        let predicate = if self.shape.back_edge(function) == 0 { Predicate::Ne } else { Predicate::Eq };
        let mut expander = self.shape.in_preheader(function, self.module);
        let beyond = expander.constant(beyond, count.ty);
        let end = expander.binary(BinaryOp::Add, test.rhs, beyond);
        edit::change_op(function, function.resolve(condition), Op::compare(predicate, test.lhs, end));
        Some(())
    }

    fn widen(&self, function: &mut Function) -> Changed {
        let ty = self.module.types.index_type(Type::POINTER);
        let is_narrow = |phi| function.ty(phi).int_width().is_some_and(|width| (8..=NARROW).contains(&width));
        if ty != Type::I64
            || !self.module.types.layout().is_native_width(64)
            || !function.phis(self.shape.header).any(is_narrow)
        {
            return Changed::No;
        }
        let is_extension = |&inst: &Value| {
            function.ty(inst) == ty
                && matches!(function.op(inst), Op::Cast { op: CastOp::SExt | CastOp::ZExt, .. })
        };
        let plan = |cast| {
            let phi = self.driver(function, cast).filter(|&phi| is_narrow(phi))?;
            Some((cast, phi, self.induction.exact(function, cast, Signed)?))
        };
        let extensions: Vec<_> = self.shape.insts(function).filter(is_extension).filter_map(plan).collect();

        let mut widened: Vec<Widened> = Vec::new();
        for (cast, phi, recurrence) in extensions {
            if widened.len() < MOST_COUNTERS && !widened.iter().any(|counter| counter.narrow == phi) {
                widened.extend(self.add_wide_counter(function, phi, cast, &recurrence));
            }
            if let Some(counter) = widened.iter().find(|counter| counter.narrow == phi) {
                self.replace_extension(function, cast, &recurrence, counter);
            }
        }
        for counter in &widened {
            self.widen_comparisons(function, counter);
            self.retire_narrow(function, counter);
        }
        Changed::when(!widened.is_empty())
    }

    /// A phi of the header that `value` is computed from by arithmetic, so that `value` is poison if that is.
    fn driver(&self, function: &Function, mut value: Value) -> Option<Value> {
        const DEPTH: usize = 8;
        for _ in 0..DEPTH {
            value = function.resolve(match *function.op(value) {
                Op::Phi { .. } if function.block_of(value) == Some(self.shape.header) => return Some(value),
                Op::Cast { value, .. } => value,
                Op::Binary { lhs, rhs, .. }
                    if self.induction.is_invariant(function, function.resolve(lhs)) =>
                {
                    rhs
                }
                Op::Binary { lhs, .. } => lhs,
                _ => return None,
            });
        }
        None
    }

    /// Makes a wide counter beside `narrow`, if that lets `cast`, which follows `wanted`, be computed from it.
    fn add_wide_counter(
        &self,
        function: &mut Function,
        narrow: Value,
        cast: Value,
        wanted: &Recurrence,
    ) -> Option<Widened> {
        let is_unsigned =
            matches!(*function.op(cast), Op::Cast { op: CastOp::ZExt, flags, .. } if flags.is_empty());
        let readings = if is_unsigned { [Unsigned, Signed] } else { [Signed, Unsigned] };
        let exact = |signedness| Some((signedness, self.induction.exact(function, narrow, signedness)?));
        let (signedness, recurrence) = readings.into_iter().find_map(exact)?;
        let (start, narrow_next) = self.induction.start_and_next(function, narrow);
        if !matches!(function.op(narrow_next), Op::Binary { .. }) {
            return None;
        }
        in_terms_of(wanted, &recurrence)?;
        let is_non_negative = |sum: &Linear| sum.bounds(self.module, function).0 >= 0;
        let flags = if is_non_negative(&recurrence.start) && is_non_negative(&recurrence.step) {
            Flags::NO_WRAP
        } else {
            Flags::NSW
        };

        let mut expander = self.shape.in_preheader(function, self.module);
        let (start, step) =
            (expander.resize(start, signedness, Type::I64), expander.linear(&recurrence.step, Type::I64));
        let wide = function.create_phi(self.shape.header, Type::I64);
        let wide_next = function.insert_op(
            narrow_next,
            Op::Binary { op: BinaryOp::Add, flags, lhs: wide, rhs: step },
            Type::I64,
        );
        self.shape.set_sources(function, wide, start, wide_next);
        Some(Widened { narrow, narrow_next, signedness, recurrence, wide, wide_next })
    }

    fn replace_extension(
        &self,
        function: &mut Function,
        cast: Value,
        wanted: &Recurrence,
        counter: &Widened,
    ) {
        let Some((factor, rest)) = in_terms_of(wanted, &counter.recurrence) else { return };
        let is_unit = factor.as_constant() == Some(1);
        let of_next = matches!(*function.op(cast), Op::Cast { value, .. } if value == counter.narrow_next);
        if of_next && is_unit && rest == counter.recurrence.step {
            return function.replace(cast, counter.wide_next);
        }
        // The factor may come from another counter's step.
        let mut expander = self.shape.in_preheader(function, self.module).freezing_for([&factor]);
        let [factor, rest] = [factor, rest].map(|sum| expander.linear(&sum, Type::I64));
        let mut expander = Expander::new(function, self.module, cast);
        let scaled = expander.binary(BinaryOp::Mul, counter.wide, factor);
        let flags = if is_unit { Flags::NSW } else { Flags::empty() };
        let value = expander.emit(Op::Binary { op: BinaryOp::Add, flags, lhs: scaled, rhs: rest }, Type::I64);
        function.replace(cast, value);
    }

    /// Makes the comparisons of the narrow counter with invariants compare the wide one.
    fn widen_comparisons(&self, function: &mut Function, counter: &Widened) {
        let next_is_exact = self.induction.exact(function, counter.narrow_next, counter.signedness).is_some();
        let wide = |value| match value {
            _ if value == counter.narrow => Some(counter.wide),
            _ => (value == counter.narrow_next && next_is_exact).then_some(counter.wide_next),
        };
        for &block in &self.shape.blocks {
            function.edit_insts(block, |function, inst| {
                let Op::Compare { predicate, lhs, rhs, .. } = *function.op(inst) else { return };
                let (lhs, rhs) = (function.resolve(lhs), function.resolve(rhs));
                let (predicate, own, bound) = match (wide(lhs), wide(rhs)) {
                    (Some(own), _) => (predicate, own, rhs),
                    (_, Some(own)) => (predicate.swapped(), own, lhs),
                    _ => return,
                };
                // Extending the sign keeps both orders, and extending with zeros only the unsigned one.
                if self.induction.is_invariant(function, bound)
                    && (counter.signedness == Signed || predicate.signedness() == Unsigned)
                {
                    let bound = self.shape.in_preheader(function, self.module).resize(
                        bound,
                        counter.signedness,
                        Type::I64,
                    );
                    edit::change_op(function, inst, Op::compare(predicate, own, bound));
                }
            });
        }
    }

    /// Makes what still needs the narrow counter truncate the wide one.
    fn retire_narrow(&self, function: &mut Function, counter: &Widened) {
        let kept = Flags::no_wrap(counter.signedness);
        let next_is_exact = self.induction.exact(function, counter.narrow_next, counter.signedness).is_some();
        let flags = if next_is_exact { kept } else { Flags::empty() };
        edit::change_op(
            function,
            counter.narrow_next,
            Op::Cast { op: CastOp::Trunc, flags, value: counter.wide_next },
        );
        let (anchor, ty) = (function.first_non_phi(self.shape.header), function.ty(counter.narrow));
        let truncated =
            function.insert_op(anchor, Op::Cast { op: CastOp::Trunc, flags: kept, value: counter.wide }, ty);
        function.replace(counter.narrow, truncated);
    }
}

/// The invariants for which `wanted` is `factor × counter + rest`.
fn in_terms_of(wanted: &Recurrence, counter: &Recurrence) -> Option<(Linear, Linear)> {
    let factor = match (wanted.step.as_constant(), counter.step.as_constant()) {
        (Some(0), _) | (_, Some(0)) => return None,
        _ if wanted.step == counter.step => 1.into(),
        (_, Some(unit @ (1 | -1))) => wanted.step.times(unit)?,
        (Some(long), Some(short)) if long % short == 0 => (long / short).into(),
        _ => return None,
    };
    let rest = wanted.start.clone().minus(&counter.start.product(&factor)?)?;
    Some((factor, rest))
}

//! Comparisons of a counter with a bound, whose outcome changes only where the one crosses the other.

use std::cmp::Ordering;

use midge_analysis::{Connective, Induction, Linear};
use midge_ir::{Function, Module, Op, Predicate, Type, Value};
use smallvec::SmallVec;

use crate::loops::Shape;

/// A comparison that is `start + k × step` against `bound` in iteration *k*, in the arithmetic of `ty`.
#[derive(Clone)]
pub(crate) struct CounterTest {
    pub compare: Value,
    /// The comparison's own, or that swapped if the counter is its right operand.
    pub predicate: Predicate,
    /// The counter and the bound.
    pub operands: [Value; 2],
    pub ty: Type,
    pub start: Linear,
    pub step: Linear,
    pub bound: Linear,
}

impl CounterTest {
    /// What `compare` is, if it is one of these. Its step may be zero.
    pub fn of(module: &Module, induction: &Induction, function: &Function, compare: Value) -> Option<Self> {
        let Op::Compare { mut predicate, lhs, rhs, .. } = *function.op(compare) else { return None };
        let mut operands = [lhs, rhs];
        let (mut counter, mut bound) =
            (induction.recurrence(function, lhs)?, induction.recurrence(function, rhs)?);
        if counter.is_invariant() && !bound.is_invariant() {
            (predicate, operands, counter, bound) = (predicate.swapped(), [rhs, lhs], bound, counter);
        }
        let width = module.types.scalar_bits(counter.ty);
        let sums = if predicate.is_equality() {
            // Only the difference counts, so both sides may move, and they may be pointers.
            [0.into(), counter.step.clone().minus(&bound.step)?, bound.lead_over(function, &counter)?]
        } else if bound.is_invariant() && counter.ty.is_int() {
            [counter.start, counter.step, bound.start]
        } else {
            return None;
        };
        let [start, step, bound] = sums.map(|sum| sum.wrapped(function, width));
        Some(Self { compare, predicate, operands, ty: Type::int(width), start, step, bound })
    }

    /// The step, if it is a constant other than zero.
    pub fn stride(&self) -> Option<i128> {
        self.step.as_constant().filter(|&step| step != 0)
    }

    /// How far the counter has to go to reach the bound, modulo 2^width.
    pub fn gap(&self, function: &Function) -> Option<Linear> {
        let gap = self.bound.clone().minus(&self.start)?.times(self.stride()?.signum())?;
        Some(gap.wrapped(function, self.ty.int_width()?))
    }

    /// The outcome when the counter is short of the bound (`Less`), at it, or past it (`Greater`).
    pub fn outcome(&self, progress: Ordering) -> bool {
        self.predicate.accepts(if self.step.constant < 0 { progress.reverse() } else { progress })
    }
}

/// The tests of counters in a loop that choose something within an iteration, and not only whether there is another.
pub(crate) fn inner_tests(
    module: &Module,
    induction: &Induction,
    function: &Function,
    shape: &Shape,
) -> Vec<CounterTest> {
    let mut exit_tests = SmallVec::<[Value; 8]>::new();
    for exit in &shape.exits {
        if let Op::Branch { condition } = *function.op(function.terminator(exit.from)) {
            exit_tests.push(condition);
            exit_tests.extend(Connective::of(function, condition).into_iter().flat_map(|(_, parts)| parts));
        }
    }
    // The latch's test may also choose something, as when the last iteration is special.
    if let Op::Branch { condition } = *function.op(function.terminator(shape.latch)) {
        let mut uses = 0;
        for inst in shape.insts(function) {
            function.for_each_operand(inst, |operand| uses += usize::from(operand == condition));
        }
        exit_tests.retain(|test| uses == 1 || *test != condition);
    }
    let compares = shape
        .insts(function)
        .filter(|&inst| matches!(function.op(inst), Op::Compare { .. }) && !exit_tests.contains(&inst));
    compares
        .filter_map(|inst| CounterTest::of(module, induction, function, inst))
        .filter(|counter_test| counter_test.stride().is_some())
        .collect()
}

//! Peeling where it leaves a simpler loop behind.
//!
//! A phi such as an `is_first` flag settles after an iteration or two, and so does a comparison such as `i == 0`.
//! One such as `i + 1 < n` differs only in the last iteration. Those iterations become straight code, and the loop
//! loses the phi or the comparison.

use std::cmp::Ordering;

use midge_analysis::{Induction, Linear, TripCount};
use midge_ir::{Block, EntityRef, Function, Module, Signedness, Value};

use super::all_but;
use crate::loops::common::counter_test::{CounterTest, inner_tests};
use crate::loops::common::prefix::{Prefix, settle};
use crate::loops::{Form, Hints, Shape, Transformation, with_form};
use crate::tuning::peel::{BUDGET, MOST_PEELED};
use crate::{Changed, Context, edit, region, ssa_builder};

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let module = context.module;
        let plans = form.close_planned(function, |function, shape| Plan::new(module, function, form, shape));
        for (shape, plan) in &plans {
            context.remarks.done(function, shape.header, || plan.describe());
            plan.apply(function, module, (*shape).clone());
            context.exposed.constants |= matches!(plan, Plan::First { .. });
        }
        Changed::when(!plans.is_empty())
    })
}

#[allow(clippy::large_enum_variant, reason = "a loop has few, and a box would cost an allocation")]
enum Plan {
    /// After so many iterations, some phis are invariant, and these comparisons have these outcomes.
    First { iterations: usize, settled: Vec<(Value, bool)> },
    /// The counter of each of these meets its bound in the last iteration.
    Last { count: TripCount, counter_tests: Vec<CounterTest> },
}

impl Plan {
    fn new(module: &Module, function: &Function, form: &Form, shape: &Shape) -> Option<Self> {
        if !shape.is_innermost() || shape.insts(function).nth(2 * BUDGET).is_some() {
            return None;
        }
        let candidate = Candidate { function, shape, induction: form.induction(module, function, shape) };
        let counter_tests = inner_tests(module, &candidate.induction, function, shape);
        let mut phis =
            function.phis(shape.header).filter_map(|phi| candidate.phi_settles_after(phi)).peekable();
        if counter_tests.is_empty() && phis.peek().is_none() {
            return None;
        }
        let affordable =
            (BUDGET / region::size(module, function, &shape.blocks).ok()?.max(1)).min(MOST_PEELED);
        if affordable == 0
            || shape.is_cold
            || !Hints::of(module, function, shape.latch).allow_growth(function, Transformation::Unroll)
        {
            return None;
        }
        let settling = counter_tests
            .iter()
            .filter_map(|counter_test| Some((candidate.settles_after(counter_test)?, counter_test)));
        let (delays, settled): (Vec<_>, Vec<_>) = settling
            .filter(|&(delay, _)| delay <= affordable)
            .map(|(delay, counter_test)| {
                (delay, (counter_test.compare, counter_test.outcome(Ordering::Greater)))
            })
            .unzip();
        match phis.filter(|&delay| delay <= affordable).chain(delays).max() {
            Some(iterations) => Some(Self::First { iterations, settled }),
            None => candidate.plan_last(counter_tests),
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::First { iterations: 1, .. } => "peeled the first iteration".into(),
            Self::First { iterations, .. } => format!("peeled the first {iterations} iterations"),
            Self::Last { .. } => "peeled the last iteration".into(),
        }
    }

    fn apply(&self, function: &mut Function, module: &Module, mut shape: Shape) {
        match self {
            Self::First { iterations, settled } => {
                let first_copy = function.block_bound();
                for _ in 0..*iterations {
                    Prefix::first(function, 1).split_off(function, module, &mut shape);
                }
                settle(function, settled.iter().copied());
                // The loop passes that follow should see where the counters now start, and what is now invariant.
                let blocks = (first_copy..function.block_bound()).map(Block::new).chain([shape.header]);
                let phis = blocks.flat_map(|block| function.phis(block)).collect();
                ssa_builder::remove_trivial_phis(function, phis);
                shape.blocks.iter().for_each(|&block| edit::fold_branch(function, block));
            }
            Self::Last { count, counter_tests } => {
                let outcomes = |progress| {
                    counter_tests
                        .iter()
                        .map(move |counter_test| (counter_test.compare, counter_test.outcome(progress)))
                };
                let Some(mut prefix) = all_but(function, module, &shape, shape.latch, count, 0) else {
                    return;
                };
                prefix.outcomes.extend(outcomes(Ordering::Less));
                prefix.split_off(function, module, &mut shape);
                settle(function, outcomes(Ordering::Equal));
                edit::keep_only_edge(function, shape.latch, 1 - shape.back_edge(function));
                function.set_loop_id(shape.latch, None);
            }
        }
    }
}

struct Candidate<'a> {
    function: &'a Function,
    shape: &'a Shape,
    induction: Induction<'a>,
}

impl Candidate<'_> {
    /// After how many iterations a phi of the header is invariant.
    fn phi_settles_after(&self, phi: Value) -> Option<usize> {
        let (function, induction) = (self.function, &self.induction);
        let is_carried =
            |value| function.op(value).is_phi() && function.block_of(value) == Some(self.shape.header);
        let later = |&value: &Value| is_carried(value).then(|| induction.start_and_next(function, value).1);
        std::iter::successors(Some(phi), later)
            .take(MOST_PEELED + 1)
            .position(|value| induction.is_invariant(function, value))
    }

    /// After how many iterations a comparison has the outcome that it then keeps.
    fn settles_after(&self, counter_test: &CounterTest) -> Option<usize> {
        let (gap, stride) = (counter_test.gap(self.function)?.as_constant()?, counter_test.stride()?.abs());
        let lasting = counter_test.outcome(Ordering::Greater);
        if !(0..=stride * MOST_PEELED as i128).contains(&gap) {
            return None;
        }
        let last_to_differ = (0..=MOST_PEELED)
            .rfind(|&at| counter_test.outcome((at as i128 * stride).cmp(&gap)) != lasting)?;
        let never_returns = self.meets_once(counter_test) || self.exact_gap(counter_test) == Some(gap.into());
        never_returns.then_some(last_to_differ + 1)
    }

    /// Whether this is an equality, and the loop ends before the counter can come round to its bound again.
    fn meets_once(&self, counter_test: &CounterTest) -> bool {
        let mut counts =
            self.shape.exits.iter().filter_map(|exit| self.induction.trip_count(self.function, exit.from));
        counter_test.predicate.is_equality()
            && matches!(counter_test.stride(), Some(1 | -1))
            && counts.any(|count| count.ty.int_width() <= counter_test.ty.int_width())
    }

    /// How far the counter has to go, if neither it nor the bound can wrap.
    fn exact_gap(&self, counter_test: &CounterTest) -> Option<Linear> {
        let stride = counter_test.stride()?;
        let gap = |signedness| {
            let [counter, bound] =
                counter_test.operands.map(|operand| self.induction.exact(self.function, operand, signedness));
            let (counter, bound) = (counter?, bound?);
            (counter.step.clone().minus(&bound.step)? == stride.into())
                .then(|| bound.lead_over(self.function, &counter)?.times(stride.signum()))?
        };
        match counter_test.predicate.is_equality() {
            true => gap(Signedness::Unsigned).or_else(|| gap(Signedness::Signed)),
            false => gap(counter_test.predicate.signedness()),
        }
    }

    fn plan_last(&self, mut counter_tests: Vec<CounterTest>) -> Option<Plan> {
        // A loop with other exits is left to `irce`, which needs the last iteration to stay a loop.
        let ([exit], function) = (&self.shape.exits[..], self.function) else { return None };
        let count =
            self.induction.trip_count(function, exit.from).filter(|_| exit.from == self.shape.latch)?;
        let is_plain = count.guard.is_none() && count.stride == 1 && count.extra == 0;
        counter_tests.retain(|counter_test| {
            let is_ahead = |gap: Linear| self.induction.is_non_negative_on_entry(function, &gap);
            is_plain
                && counter_test.ty == count.ty
                && matches!(counter_test.stride(), Some(1 | -1))
                && counter_test.gap(function).as_ref() == Some(&count.distance)
                && (counter_test.predicate.is_equality()
                    || self.exact_gap(counter_test).is_some_and(is_ahead))
                && counter_test.outcome(Ordering::Less) != counter_test.outcome(Ordering::Equal)
        });
        (!counter_tests.is_empty()).then_some(Plan::Last { count, counter_tests })
    }
}

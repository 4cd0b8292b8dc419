//! Loop deletion, with replacement of final values.
//!
//! A loop that only computes values, and has a trip count, is sure to end. If each value that leaves it follows a
//! recurrence, that is computed from the trip count and the loop goes. Otherwise it is marked as making progress, so that
//! [`adce`](crate::adce) can remove it if its results turn out to be unused.
//!
//! Time: O(instructions).

use midge_analysis::{Induction, Recurrence, TripCount};
use midge_ir::{Block, EntitySet, Function, Module, Value};

use super::{Hints, Shape, with_form};
use crate::loops::common::effects::has_no_effect;
use crate::{Changed, Context, edit};

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let (module, mut changed, mut counted) = (context.module, Changed::No, EntitySet::new());
        let closed = form.close(function, |function, shape| {
            let induction = form.induction(module, function, shape);
            let ends = |&block: &Block| {
                let is_inner_header = |to| {
                    to != shape.header
                        && form.dominators.dominates(to, block)
                        && form.loops.contains(shape.id, to)
                };
                counted.contains(block) || !function.successors(block).any(is_inner_header)
            };
            let is_counted = shape.insts(function).all(|inst| has_no_effect(module, function, inst))
                && shape.blocks.iter().all(ends)
                && shape.exits.iter().any(|exit| induction.trip_count(function, exit.from).is_some());
            if is_counted {
                counted.insert(shape.latch);
            }
            is_counted
                && shape.is_innermost()
                && shape.exits.len() == 1
                && only_counts(function, &induction, shape)
        });
        let plan =
            |&shape: &_| Some((shape, Plan::of(function, &form.induction(module, function, shape), shape)?));
        let plans: Vec<(&Shape, Plan)> = closed.iter().filter_map(plan).collect();
        for latch in counted.iter() {
            if !Hints::of(module, function, latch).must_progress(function) {
                Hints::set(module, function, latch, "mustprogress", None);
                changed = Changed::Yes;
            }
        }
        for (shape, plan) in plans {
            context.remarks.done(function, shape.header, || {
                "deleted the loop, whose results follow from its trip count".to_owned()
            });
            plan.skip_loop(function, module, shape);
        }
        changed
    })
}

/// Whether all that one iteration hands to the next are counters. This saves closing the loops that search or sum.
fn only_counts(function: &Function, induction: &Induction, shape: &Shape) -> bool {
    function.phis(shape.header).all(|phi| induction.recurrence(function, phi).is_some())
}

#[allow(clippy::large_enum_variant, reason = "a loop has few, and a box would cost an allocation")]
enum Outcome {
    Invariant(Value),
    Counter(Recurrence),
}

/// What a loop's one exit hands to each phi there.
struct Plan {
    count: TripCount,
    outcomes: Vec<Outcome>,
}

impl Plan {
    fn of(function: &Function, induction: &Induction, shape: &Shape) -> Option<Self> {
        let exit = shape.exits[0];
        let outcome = |&value: &Value| match induction.is_invariant(function, value) {
            true => Some(Outcome::Invariant(value)),
            false => induction.recurrence(function, value).map(Outcome::Counter),
        };
        let outcomes =
            edit::phi_sources(function, exit.from, exit.index).iter().map(outcome).collect::<Option<_>>()?;
        let is_closed = shape.insts(function).all(|inst| crate::region::fits_a_phi(function, inst));
        is_closed.then_some(Self { count: induction.trip_count(function, exit.from)?, outcomes })
    }

    fn skip_loop(self, function: &mut Function, module: &Module, shape: &Shape) {
        let steps = self.outcomes.iter().filter_map(|outcome| match outcome {
            Outcome::Invariant(_) => None,
            Outcome::Counter(counter) => Some(&counter.step),
        });
        let mut expander = shape.in_preheader(function, module).freezing_for(steps);
        let last = expander.trip_count(&self.count);
        let value = |outcome: &Outcome| match outcome {
            Outcome::Invariant(value) => *value,
            Outcome::Counter(recurrence) => expander.value_at(recurrence, last),
        };
        let sources: Vec<Value> = self.outcomes.iter().map(value).collect();
        function.redirect_edge(shape.preheader, 0, shape.exits[0].to);
        edit::push_phi_sources(function, shape.exits[0].to, &sources);
    }
}

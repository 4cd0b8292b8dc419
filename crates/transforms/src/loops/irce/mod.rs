//! Inductive range check elimination (IRCE), a kind of index-set splitting: runs most of a loop in a copy that has no
//! bounds checks and no conditions on the counter.
//!
//! Before the loop, each comparison of a counter with a bound says for how many iterations it will keep its outcome.
//! A copy runs as many as the least of these, without the comparisons. The original loop then runs whatever is left,
//! so a check that fails does so in the same iteration, after the same effects.
//!
//! ```text
//! for i in 0..n { c[i] = a[i + 1] }   ⇒   m = min(n, len(c), len(a) − 1)
//!                                         for i in 0..m { unchecked }
//!                                         for i in m..n { checked }
//! ```
//!
//! Nothing is assumed about wrapping: the prefix ends before a counter would wrap. If a condition turns somewhere
//! in the middle, each side of that gets a copy.
//!
//! Time: O(instructions), since only small innermost loops are split. Changes the control-flow graph.

mod plan;
mod window;

use midge_ir::Function;

use super::{Hints, with_form};
use crate::{Changed, Context};
use plan::Plan;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let module = context.module;
        let plans = form.close_planned(function, |function, shape| Plan::new(module, function, form, shape));
        for (shape, plan) in &plans {
            context.remarks.done(function, shape.header, || plan.describe());
            let mut shape = (*shape).clone();
            for prefix in window::prefixes(function, module, &shape, plan) {
                prefix.split_off(function, module, &mut shape);
            }
            // What is left runs seldom and briefly, so no pass should spend code on it.
            Hints::set(module, function, shape.latch, "disable_nonforced", None);
        }
        // With the checks gone, the loads that they guarded may be hoisted.
        context.exposed.invariants |= !plans.is_empty();
        Changed::when(!plans.is_empty())
    })
}

//! Loop vectorisation (Allen and Kennedy, 1987) of inner loops. Straight-line code is left to the [SLP
//! vectoriser](crate::slp_vectorizer).
//!
//! The loop itself stays as it is. In front of it goes a vector loop, which runs as many of the first iterations as
//! are sure to take no exit, and then hands its counters and sums to the original. So a loop may test first or last
//! and have any number of counted exits, and a check that fails does so in the original, after the same effects.
//!
//! | Step | Module |
//! | --- | --- |
//! | Sort the accesses into streams through memory | `streams` |
//! | Turn the body into a graph without branches | `flatten`, `graph`, `choices` |
//! | Find what each iteration hands to the next | `carried` |
//! | Give each operation the narrowest lanes that will do | `narrow` |
//! | Find how many iterations may run at once, or test that at run time | `dependence` |
//! | Choose the number of lanes | `cost` |
//! | Make the code | `skeleton`, `widen`, `transfer`, `lanes` |
//!
//! A vector may be several registers long. The back end cuts it up, which interleaves the iterations.
//!
//! Time: linear in the loops, since one that is larger than a fixed size is left alone. Adds blocks, and keeps the original
//! loop.

mod carried;
mod choices;
mod cost;
mod dependence;
mod flatten;
mod graph;
mod lanes;
mod narrow;

mod plan;

mod skeleton;
mod streams;

mod transfer;
mod widen;

use midge_ir::Function;

use crate::loops::{Form, Shape, with_form};
use crate::{Changed, Context};
use plan::Planner;

/// Vectorises the inner loops for which that is safe and pays.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, vectorize_loops)
}

fn vectorize_loops(function: &mut Function, context: &mut Context, form: &Form) -> Changed {
    let (planner, remarks) = (Planner::new(context.module, form), &context.remarks);
    let plan = |function: &Function, shape: &Shape| {
        let refused = |why: &_| remarks.missed(function, shape.header, || format!("not vectorised: {why}"));
        planner.plan(function, shape).inspect_err(refused).ok()
    };
    let plans = form.close_planned(function, plan);
    let shortcuts: Vec<_> = plans
        .iter()
        .map(|(shape, plan)| skeleton::Shortcut::find(context.module, function, form, shape, plan))
        .collect();
    for ((shape, plan), shortcut) in plans.iter().zip(shortcuts) {
        remarks.done(function, shape.header, || plan.to_string());
        skeleton::build(function, context.module, shape, plan, shortcut);
    }
    Changed::when(!plans.is_empty())
}

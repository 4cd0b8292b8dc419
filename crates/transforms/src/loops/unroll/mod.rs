//! Loop unrolling: in full where the trip count is a small constant, and in part where a loop is tiny or asks for it.

mod full;
mod partial;

use midge_ir::Function;

pub use full::{run_full, run_on_arrays};
pub use partial::run_partial;

use crate::{Changed, Context};

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    run_full(function, context) | run_partial(function, context)
}

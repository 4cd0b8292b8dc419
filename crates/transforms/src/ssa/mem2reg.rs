//! SSA construction: turns the stack slots that are only loaded and stored into values (Cytron et al., 1991).
//!
//! The algorithm is in [`promote`], since [scalar replacement](crate::sroa) ends with it too.
//!
//! Time: O(instructions × log), plus the phis. Preserves the control-flow graph.

use midge_ir::Function;

use crate::{Changed, Context, dead_code, promote};

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let changed = promote::run(function, context);
    if changed == Changed::Yes {
        // A load that only fed a dead store, or nothing, leaves phis that nothing needs.
        dead_code::remove(function, context.module);
    }
    changed
}

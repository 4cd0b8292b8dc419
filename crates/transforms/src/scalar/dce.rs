//! Dead code elimination (DCE).
//!
//! Marks what effects and terminators depend on, then deletes the rest, so dead cycles of phis go too.
//! A write to a stack slot, or a marker of its lifetime, is needed only if the slot is. Checked arithmetic of which only
//! the result is needed becomes plain arithmetic, and if only the flag is, a comparison where there is one.
//!
//! Time: O(instructions + operands). Preserves the control-flow graph.

use midge_ir::Function;

use crate::{Changed, Context, dead_code};

/// Runs the pass. The function need not have been swept.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    dead_code::remove(function, context.module)
}

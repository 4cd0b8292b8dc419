//! Dead code elimination (DCE).
//!
//! Marks what effects and terminators depend on, then deletes the rest, so dead cycles of phis go too.
//! A write to a stack slot, or a marker of its lifetime, is needed only if the slot is. Checked arithmetic of which only
//! the result is needed becomes plain arithmetic, and if only the flag is, a comparison where there is one.
//!
//! Time: O(instructions + operands). Preserves the control-flow graph.

use midge_ir::{Function, Kinds, Op};

use crate::{Changed, Context, dead_code};

/// Runs the pass. The function need not have been swept.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    dead_code::remove(function, context.module)
}

/// Also removes the assumptions, whose conditions cost time in later passes and keep short arms from becoming selects.
pub fn run_without_assumptions(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::ASSUME) {
        return Changed::No;
    }
    let assumptions: Vec<_> =
        function.instructions().filter(|&inst| matches!(function.op(inst), Op::Assume { .. })).collect();
    assumptions.iter().for_each(|&inst| function.remove(inst));
    if assumptions.is_empty() { Changed::No } else { run(function, context) | Changed::Yes }
}

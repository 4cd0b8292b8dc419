//! Answers `llvm.is.constant`, once inlining can reveal no more, so that the code which waited for a constant goes.
//!
//! Time: O(instructions). Preserves the control-flow graph.

use midge_ir::{Function, Intrinsic, Op};

use crate::{Changed, Context};

/// Runs the pass.
pub fn run(function: &mut Function, _: &mut Context) -> Changed {
    for inst in function.values() {
        if let Op::Intrinsic { intrinsic: Intrinsic::IsConstant, arguments: [value, ..], .. } =
            *function.op(inst)
        {
            let answer = function.bool(function.as_int(function.resolve(value)).is_some());
            function.replace(inst, answer);
        }
    }
    let changed = Changed::when(function.needs_sweep());
    function.sweep();
    changed
}

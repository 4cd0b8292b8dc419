//! Lowering of `llvm.objectsize` and `llvm.is.constant`, whose answers may improve for as long as calls are inlined.
//!
//! Time: O(instructions). Preserves the control-flow graph.

mod object_size;

use midge_ir::{Function, Intrinsic, Kinds, Op};

pub use object_size::{lower_exact_sizes, lower_sizes};

use crate::{Changed, Context, edit};

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    lower_sizes(function, context) | lower_is_constant(function, context)
}

/// Answers `llvm.is.constant`, so that the branches on it can be folded.
pub fn lower_is_constant(function: &mut Function, _: &mut Context) -> Changed {
    if !function.may_have(Kinds::HINT) {
        return Changed::No;
    }
    for inst in function.values() {
        if let Op::Intrinsic { intrinsic: Intrinsic::IsConstant, arguments: [value, ..], .. } =
            *function.op(inst)
        {
            let answer = function.bool(function.as_int(function.resolve(value)).is_some());
            function.replace(inst, answer);
        }
    }
    edit::sweep(function)
}

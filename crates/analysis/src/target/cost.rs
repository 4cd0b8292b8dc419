//! How much machine code an instruction becomes, which is what copying it costs.

use midge_ir::{CastOp, Function, Op, Value};

/// Whether `op` usually needs no machine instruction of its own.
#[inline]
pub fn is_free(op: &Op) -> bool {
    match op {
        Op::Phi { .. } | Op::Freeze { .. } | Op::ExtractValue { .. } | Op::InsertValue { .. } => true,
        Op::Alloca { .. } | Op::Lifetime { .. } | Op::Assume { .. } | Op::Address { scale: 0, .. } => true,
        Op::Cast { op, .. } => {
            matches!(op, CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast)
        }
        _ => matches!(op, Op::Jump | Op::Return { .. } | Op::Unreachable),
    }
}

/// About how many machine instructions `inst` becomes.
#[inline]
pub fn instruction_size(function: &Function, inst: Value) -> usize {
    match function.op(inst) {
        Op::Call { operands, .. } => 2 + operands.len(),
        Op::Copy { .. } | Op::Fill { .. } => 4,
        Op::Switch { cases, .. } => 1 + cases.len(),
        op => usize::from(!is_free(op)),
    }
}

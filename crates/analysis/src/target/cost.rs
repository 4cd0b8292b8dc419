//! How much machine code an instruction becomes, which is what copying it costs, and how long its result takes.

use midge_ir::{BinaryOp, Block, CastOp, Function, Op, Value};
use rustc_hash::FxHashMap;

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

/// The fewest cycles from the operands of `op` to its result, on a recent processor.
fn latency(op: &Op) -> usize {
    use BinaryOp::*;
    match op {
        Op::Load { .. } => 4,
        Op::Binary { op: Mul | UDiv | SDiv | URem | SRem | FAdd | FSub | FMul | FDiv | FRem, .. } => 3,
        // These are usually part of another instruction.
        Op::Address { .. } | Op::Cast { .. } => 0,
        op => usize::from(!is_free(op)),
    }
}

/// The fewest cycles between the starts of two iterations of the loop that `block` is by itself. That is the latency of its longest
/// chain from a phi back to the same phi, which is known as the recurrence-constrained initiation interval.
///
/// Time: O(phis × instructions).
pub fn recurrence_latency(function: &Function, block: Block) -> usize {
    let Some(back_edge) = function.predecessors(block).position(|from| from == block) else { return 0 };
    let of_phi = |phi: Value| {
        let mut ready = FxHashMap::from_iter([(phi, 0)]);
        for inst in function.insts(block).filter(|&inst| !matches!(function.op(inst), Op::Phi { .. })) {
            let mut start = None;
            function.for_each_operand(inst, |operand| start = start.max(ready.get(&operand).copied()));
            ready.extend(start.map(|start| (inst, start + latency(function.op(inst)))));
        }
        ready.get(&function.sources(phi)[back_edge]).copied()
    };
    function.phis(block).filter_map(of_phi).max().unwrap_or(0)
}

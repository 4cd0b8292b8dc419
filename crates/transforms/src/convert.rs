//! Conversion: makes what a front end only hints at part of the control-flow graph.
//!
//! A block ends after a call that cannot return, an invoke that cannot throw becomes a call, and
//! `llvm.expect` becomes weights on the branch that it feeds.
//!
//! Time: O(instructions). Removes edges and blocks, and adds only dead ends.

use midge_analysis::CallEffects;
use midge_ir::{BinaryOp, Block, CastOp, Function, Int, Intrinsic, Op, Value, eval};

use crate::{Changed, Context, edit};

/// The weight of an expected edge, where each of the others has one.
const LIKELY: u32 = 2000;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let module = context.module;
    let (mut changed, mut hints) = (Changed::No, Vec::new());
    for inst in function.values() {
        match *function.op(inst) {
            Op::Call { callee, signature, .. } => {
                let effects = CallEffects::of(module, function, callee, signature);
                changed |= edit::remove_impossible_exits(function, module, inst, effects);
            }
            Op::Intrinsic { intrinsic: Intrinsic::Expect, .. } => hints.push(inst),
            _ => {}
        }
    }
    if changed == Changed::Yes {
        edit::prune_unreachable(function, &mut context.analyses);
    }
    if !hints.is_empty() {
        function.block_ids().for_each(|block| weigh_edges(function, block));
        for hint in hints {
            if let Op::Intrinsic { arguments: [value, ..], .. } = *function.op(hint) {
                function.replace(hint, value);
            }
        }
        changed = Changed::Yes;
    }
    function.sweep();
    changed
}

fn weigh_edges(function: &mut Function, block: Block) {
    let Some(terminator) = function.last_inst(block).map(|last| *function.op(last)) else { return };
    let (Op::Branch { condition: decider } | Op::Switch { value: decider, .. }) = terminator else { return };
    let Some(expected) = expectation(function, decider, 4) else { return };
    let expected = function.constant(expected);
    if let Some(likely) = edit::edge_taken(function, &terminator, expected) {
        for index in 0..function.outgoing(block).len() {
            function.set_weight(block, index, if index == likely { LIKELY } else { 1 });
        }
    }
}

/// What `value` is if the hint that it is computed from, in at most `depth` steps, comes true.
fn expectation(function: &Function, value: Value, depth: u32) -> Option<Int> {
    let inner = |operand| expectation(function, operand, depth.checked_sub(1)?);
    match *function.op(value) {
        Op::Intrinsic { intrinsic: Intrinsic::Expect, arguments: [_, expected, _], .. } => {
            function.as_int(expected)
        }
        Op::Compare { predicate, flags, lhs, rhs } => {
            eval::int_compare(predicate, flags, &inner(lhs)?, &function.as_int(rhs)?).ok().map(Int::from_bool)
        }
        Op::Binary { op: BinaryOp::Xor, lhs, rhs, .. } => Some(inner(lhs)?.xor(&function.as_int(rhs)?)),
        Op::Cast { op: op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt), flags, value: operand } => {
            eval::int_cast(op, flags, &inner(operand)?, function.ty(value).int_width()?).ok()
        }
        _ => None,
    }
}

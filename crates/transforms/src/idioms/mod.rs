//! Idioms: expressions that spell out what one intrinsic or one load does.
//!
//! These are rotations and funnel shifts, byte swaps, numbers loaded a byte at a time, minima, maxima, absolute
//! values and saturating arithmetic. Unlike the [rules](crate::rules), they look deep into an expression, and so
//! are sought once, late.
//!
//! Time: O(instructions), since each match is bounded. Preserves the control-flow graph, and leaves dead code.

mod bytes;
mod choices;
mod shifts;

use midge_ir::{BinaryOp, CastOp, Function, Op};

use crate::{Changed, Context, edit};

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let mut changed = Changed::No;
    for block in function.block_ids() {
        // The largest expression comes last, and is tried before its parts.
        let mut next = function.last_inst(block);
        while let Some(inst) = next {
            next = function.previous_inst(inst);
            let found = match *function.op(inst) {
                _ if !function.ty(inst).is_int() => None,
                Op::Binary { op: op @ (BinaryOp::Or | BinaryOp::Add | BinaryOp::Xor), lhs, rhs, .. } => {
                    bytes::assembled(function, context.module, inst, [lhs, rhs])
                        .or_else(|| shifts::funnel(function, op, lhs, rhs))
                }
                Op::Select { condition, if_true, if_false, .. } => {
                    choices::recognise(function, condition, if_true, if_false)
                }
                _ => None,
            };
            if let Some(op) = found {
                match op {
                    Op::Cast { op: CastOp::Bitcast, value, .. } => function.replace(inst, value),
                    _ => edit::change_op(function, inst, op),
                }
                changed = Changed::Yes;
            }
        }
    }
    function.sweep();
    changed
}

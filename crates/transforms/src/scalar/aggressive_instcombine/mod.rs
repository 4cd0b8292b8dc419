//! Idiom recognition: finds the expressions that spell out what one intrinsic or one load does.
//!
//! These are rotations and funnel shifts, byte swaps, numbers loaded a byte at a time, minima, maxima, absolute
//! values, saturating arithmetic and tests of a range. Unlike the [rules](crate::rules), they look deep into an expression, and so
//! are sought once, late.
//!
//! Time: O(instructions), since each match is bounded. Preserves the control-flow graph, and leaves dead code.

mod bytes;
mod choices;
mod ranges;
mod shifts;

use midge_analysis::Connective;
use midge_ir::BinaryOp::{Add, Or, Xor};
use midge_ir::{CastOp, Function, Module, Op, Value};

use crate::{Changed, Context, edit};

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let mut changed = Changed::No;
    for block in function.block_ids() {
        // The largest expression comes last, and is tried before its parts.
        let mut next = function.last_inst(block);
        while let Some(inst) = next {
            next = function.previous_inst(inst);
            if let Some(op) = recognise(function, context.module, inst) {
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

/// What `inst` is better written as. A `bitcast` stands for its operand.
#[inline]
fn recognise(function: &mut Function, module: &Module, inst: Value) -> Option<Op> {
    match (*function.op(inst), function.ty(inst).int_width()?) {
        (_, 1) if let Some((connective, parts)) = Connective::of(function, inst) => {
            ranges::joined(function, inst, connective, parts)
        }
        (Op::Select { condition, if_true, if_false, .. }, _) => {
            choices::recognise(function, condition, if_true, if_false)
        }
        (Op::Binary { op: op @ (Or | Add | Xor), lhs, rhs, .. }, _) => {
            bytes::assembled(function, module, inst, [lhs, rhs])
                .or_else(|| shifts::funnel(function, op, lhs, rhs))
        }
        // C does the arithmetic of narrow types in `int`.
        (Op::Cast { op: CastOp::Trunc, value, .. }, _) => {
            let Op::Binary { op: Or, lhs, rhs, .. } = *function.op(value) else { return None };
            bytes::assembled(function, module, inst, [lhs, rhs])
                .or_else(|| shifts::narrow_rotation(function, inst, lhs, rhs))
        }
        _ => None,
    }
}

//! Idiom recognition: finds the expressions that spell out what one intrinsic or one load does.
//!
//! The [late rules](Rewriter::recognise_idiom) find minima, maxima, absolute values, saturating arithmetic, tests of a
//! range or of bits, common factors and shorter sums. This pass also traces larger expressions: rotations, funnel shifts,
//! byte swaps, population counts, and numbers that are loaded a byte at a time. It splits the 64-bit loads and stores
//! that only move two 32-bit values.
//!
//! Time: O(instructions), since each match is bounded. Preserves the control-flow graph, and leaves dead code.

mod bytes;
mod halves;
mod population;
mod shifts;

use std::cell::OnceCell;

use midge_analysis::{UseCounts, Uses};
use midge_ir::BinaryOp::{Add, LShr, Or, Xor};
use midge_ir::{CastOp, Function, Module, Op, Value};

use crate::rules::{Rewrite, Rewriter};
use crate::{Changed, Context, edit};

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let (mut changed, mut uses) = (Changed::No, OnceCell::<UseCounts>::new());
    let mut apply = |function: &mut Function, uses: &mut OnceCell<UseCounts>, inst, rewrite| {
        match rewrite {
            Some(Rewrite::Value(value)) => {
                uses.get_mut().into_iter().for_each(|uses| uses[value] += uses[inst]);
                function.replace(inst, value);
            }
            Some(Rewrite::Op(op)) => edit::change_op(function, inst, op),
            None => return,
        }
        changed = Changed::Yes;
    };
    let (mut has_split, users) = (false, OnceCell::new());
    for block in function.block_ids() {
        // The largest expression comes last, and is traced before its parts.
        let mut next = function.last_inst(block);
        while let Some(inst) = next {
            next = function.previous_inst(inst);
            has_split |= halves::split_store(function, context.module, inst).is_some();
            let users = |function: &Function| users.get_or_init(|| Uses::new(function));
            let half = halves::narrow_load(function, context.module, inst, users);
            let traced = half.map(Rewrite::Value).or_else(|| trace(function, context.module, inst));
            apply(function, &mut uses, inst, traced);
        }
        // The result of one rule may be a part of the next.
        function.edit_insts(block, |function, inst| {
            if function.op(inst).is_pure() {
                function.resolve_operands(inst);
                let idiom = Rewriter::new(function, context.module, inst).counting(&uses).recognise_idiom();
                apply(function, &mut uses, inst, idiom);
            }
        });
    }
    function.sweep();
    changed | Changed::when(has_split)
}

/// What the large expression that ends in `inst` is better written as.
#[inline]
fn trace(function: &mut Function, module: &Module, inst: Value) -> Option<Rewrite> {
    match (*function.op(inst), function.ty(inst).int_width()?) {
        (Op::Binary { op: op @ (Or | Add | Xor), lhs, rhs, .. }, 2..) => {
            bytes::assembled(function, module, inst, [lhs, rhs])
                .or_else(|| shifts::funnel(function, op, lhs, rhs).map(Rewrite::Op))
        }
        (Op::Binary { op: LShr, .. }, _) => population::count(function, inst).map(Rewrite::Op),
        // C does the arithmetic of narrow types in `int`.
        (Op::Cast { op: CastOp::Trunc, value, .. }, _) => {
            let Op::Binary { op: Or, lhs, rhs, .. } = *function.op(value) else { return None };
            bytes::assembled(function, module, inst, [lhs, rhs])
                .or_else(|| shifts::narrow_rotation(function, inst, lhs, rhs).map(Rewrite::Op))
        }
        _ => None,
    }
}

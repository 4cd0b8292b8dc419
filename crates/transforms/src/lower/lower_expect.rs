//! Lowering of hints: makes what a front end only hints at part of the control-flow graph.
//!
//! A block ends after a call that cannot return, an invoke that cannot throw becomes a call, and
//! `llvm.expect` becomes weights on the branch that it feeds. So does a call to a `cold` function, on the branches
//! that lead to it; the weights stay when the call is inlined. A function that always makes such a call is cold too.
//!
//! Time: O(instructions). Removes edges and blocks, and adds only dead ends.

use midge_analysis::{CallEffects, fold_with};
use midge_ir::{Attribute, Block, EntitySet, Function, Int, Intrinsic, Kinds, Op, Value};

use crate::{Changed, Context, edit};

/// The weight of an expected edge. Each other edge has the weight 1.
const LIKELY: u32 = 2000;
/// The weight of an edge whose sibling leads to a cold call. The sibling has the weight 1.
const WARM: u32 = 64;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::CALL | Kinds::HINT) {
        return Changed::No;
    }
    let module = context.module;
    let (mut changed, mut hints, mut cold) = (Changed::No, Vec::new(), EntitySet::new());
    for inst in function.values() {
        match *function.op(inst) {
            Op::Call { callee, signature, .. } => {
                let effects = CallEffects::of(module, function, callee, signature);
                // Back ends need no telling that a call which cannot return is rare.
                if effects.flags.has(Attribute::Cold) && !effects.flags.has(Attribute::NoReturn) {
                    cold.extend(function.block_of(inst));
                }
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
    if !cold.is_empty() {
        changed |= weigh_cold_paths(function, context, cold);
    }
    function.sweep();
    changed
}

/// Sets the weights of the branches that have an edge from which every path reaches one of the `cold` blocks.
fn weigh_cold_paths(function: &mut Function, context: &mut Context, mut cold: EntitySet<Block>) -> Changed {
    let mut changed = Changed::No;
    for &block in context.analyses.order(function).reverse_postorder().iter().rev() {
        let (edges, end) = (function.outgoing(block), function.op(function.terminator(block)));
        // Unwinding is rare whatever it leads to.
        let edges = if matches!(end, Op::Call { .. }) { &edges[..1] } else { edges };
        let count = edges.iter().filter(|edge| cold.contains(edge.block)).count();
        let is_open = matches!(end, Op::Branch { .. }) && edges.iter().all(|edge| edge.weight == 0);
        if count > 0 && count == edges.len() {
            cold.insert(block);
        } else if count > 0 && is_open {
            let rare = usize::from(cold.contains(edges[1].block));
            if !matches!(function.op(function.terminator(edges[1 - rare].block)), Op::Unreachable) {
                function.set_weight(block, rare, 1);
                function.set_weight(block, 1 - rare, WARM);
                changed = Changed::Yes;
            }
        }
    }
    let (module, own) = (context.module, context.module.function_attributes(function.signature));
    let is_stated =
        [Attribute::Cold, Attribute::Hot, Attribute::AlwaysInline].iter().any(|&flag| own.has(flag));
    if cold.contains(function.entry())
        && !is_stated
        && module.globals[function.global()].name.bytes() != b"main"
    {
        function.signature =
            module.edit_function_attributes(function.signature, |own| own.flags.insert(Attribute::Cold));
        changed = Changed::Yes;
    }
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
    match *function.op(value) {
        Op::Intrinsic { intrinsic: Intrinsic::Expect, arguments: [_, expected, _], .. } => {
            function.as_int(expected)
        }
        _ => fold_with(*function.op(value), function.ty(value).int_width()?, |operand| {
            function.as_int(operand).or_else(|| expectation(function, operand, depth.checked_sub(1)?))
        }),
    }
}

//! Speculation: replaces short conditionals by straight-line code.
//!
//! Where both ways from a branch meet again at once, and the arms are cheap and harmless, both are run and the
//! phis become selects. Where an arm only makes a second test that shares a destination with the first, as in
//! `a && b`, the two tests become one.
//!
//! ```text
//!   branch ─ arm ─ join        branch ─ test ─ elsewhere
//!      └─── (arm) ──┘             └──────┴──── shared
//! ```
//!
//! Time: O(blocks), since only bounded arms and joins are examined.

use midge_analysis::is_speculatable;
use midge_ir::{BinaryOp, Block, CastOp, Function, Intrinsic, Op, Successor, Type, Value};

use crate::{Changed, Context, edit};

/// How many instructions and selects may be run in vain to save a branch.
const CONDITIONAL_BUDGET: u32 = 4;
/// How many instructions, the test among them, may be run in vain to join two tests.
const TEST_BUDGET: u32 = 2;
/// A join with more phis than this is left alone.
const MOST_PHIS: usize = 24;
/// A branch that goes one way this many times more often is predictable, and cheaper than a select.
const PREDICTABLE: u64 = 100;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let start = function.graph_version();
    let order = context.analyses.order(function);
    // Inner conditionals come first, so that outer ones find their arms already flat.
    for &block in order.reverse_postorder().iter().rev() {
        if let Some(&Op::Branch { condition }) = function.last_inst(block).map(|last| function.op(last))
            && !is_predictable(function.outgoing(block))
            && flatten(function, block, condition).is_none()
        {
            (0..2).find_map(|side| join_tests(function, block, condition, side));
        }
    }
    function.sweep();
    Changed::when(function.graph_version() != start)
}

fn is_predictable(edges: &[Successor]) -> bool {
    let (a, b) = (u64::from(edges[0].weight), u64::from(edges[1].weight));
    a.max(b) > PREDICTABLE * a.min(b)
}

/// The cost of running the body of `arm` in its one predecessor, if that is harmless.
fn cost_to_hoist(function: &Function, arm: Block) -> Option<u32> {
    const LONGEST: usize = 8;
    if function.incoming(arm).len() != 1
        || function.label(arm).is_some()
        || function.insts(arm).nth(LONGEST).is_some()
    {
        return None;
    }
    let cost = |inst: Value| match *function.op(inst) {
        ref op if op.is_terminator() => Some(0),
        Op::Assume { .. } => Some(0),
        _ if !is_speculatable(function, inst) => None,
        Op::Cast { op: CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr, .. }
        | Op::ExtractValue { .. } => Some(0),
        Op::Binary { op, .. } if op.is_division() || matches!(op, BinaryOp::FDiv | BinaryOp::FRem) => None,
        Op::Intrinsic { intrinsic, .. } if intrinsic > Intrinsic::Abs && intrinsic != Intrinsic::FAbs => {
            Some(3)
        }
        _ => Some(1),
    };
    function.insts(arm).map(cost).sum()
}

/// Moves the body of `arm` to just before `anchor`. What held only inside the arm is forgotten.
fn hoist(function: &mut Function, arm: Block, anchor: Value) {
    function.edit_insts(arm, |function, inst| match *function.op(inst) {
        Op::Assume { .. } => function.remove(inst),
        op if !op.is_terminator() => {
            function.move_before(anchor, inst);
            edit::change_op(function, inst, op);
            function.notes_mut(inst).location = function.notes(anchor).location;
            function.set_facts(inst, None);
        }
        _ => {}
    });
}

/// The phis of `join` whose sources at two positions differ, unless there are too many phis to look at.
fn differing_phis(
    function: &Function,
    join: Block,
    a: Successor,
    b: Successor,
) -> Option<impl Iterator<Item = Value>> {
    let differs = move |&phi: &Value| source(function, phi, a) != source(function, phi, b);
    function.phis(join).nth(MOST_PHIS).is_none().then(|| function.phis(join).filter(differs))
}

fn source(function: &Function, phi: Value, edge: Successor) -> Value {
    function.resolve(function.sources(phi)[edge.index as usize])
}

/// Turns a diamond or triangle below `block` into selects.
fn flatten(function: &mut Function, block: Block, condition: Value) -> Option<()> {
    let edges = [function.outgoing(block)[0], function.outgoing(block)[1]];
    let through = |edge: Successor| {
        let jumps = matches!(function.op(function.terminator(edge.block)), Op::Jump) && edge.block != block;
        Some((jumps.then(|| cost_to_hoist(function, edge.block))??, function.outgoing(edge.block)[0]))
    };
    let direct = |edge| Some((0, edge));
    let [first, second] = edges.map(through);
    let ((first_cost, on_true), (second_cost, on_false)) =
        [(first, second), (first, direct(edges[1])), (direct(edges[0]), second)].into_iter().find_map(
            |(first, second)| first.zip(second).filter(|(first, second)| first.1.block == second.1.block),
        )?;
    let join = on_true.block;
    let select_cost =
        |phi: Value| if function.ty(phi).is_aggregate() || function.ty(phi).is_float() { 3 } else { 1 };
    let selects: u32 = differing_phis(function, join, on_true, on_false)?.map(select_cost).sum();
    if first_cost + second_cost + selects > CONDITIONAL_BUDGET {
        return None;
    }

    let branch = function.terminator(block);
    let arms = edges.map(|edge| Some(edge.block).filter(|&arm| arm != join));
    arms.into_iter().flatten().for_each(|arm| hoist(function, arm, branch));
    function.add_edge(block, join);
    function.edit_phis(join, |function, phi| {
        let (if_true, if_false) = (source(function, phi, on_true), source(function, phi, on_false));
        let select = Op::select(condition, if_true, if_false);
        let value =
            if if_true == if_false { if_true } else { function.insert_op(branch, select, function.ty(phi)) };
        function.push_source(phi, value);
    });
    edit::keep_only_edge(function, block, 2);
    for arm in arms.into_iter().flatten() {
        function.set_loop_id(block, function.loop_id(block).or(function.loop_id(arm)));
        function.remove_block(arm);
    }
    Some(())
}

/// Joins the test that ends `block` with one on its edge number `side`, if both can lead to the other edge's block.
fn join_tests(function: &mut Function, block: Block, condition: Value, side: usize) -> Option<()> {
    let (test, shared) = (function.outgoing(block)[side].block, function.outgoing(block)[1 - side]);
    let Op::Branch { condition: mut second } = *function.op(function.terminator(test)) else { return None };
    let shared_side = function.successors(test).position(|to| to == shared.block)?;
    let onward = function.outgoing(test)[1 - shared_side];
    let alike = differing_phis(function, shared.block, shared, function.outgoing(test)[shared_side])?
        .next()
        .is_none();
    if !alike || test == block || onward.block == shared.block || cost_to_hoist(function, test)? > TEST_BUDGET
    {
        return None;
    }
    if function.loop_id(test).is_some()
        || is_predictable(function.outgoing(test))
        || function.phis(onward.block).nth(MOST_PHIS).is_some()
    {
        return None;
    }

    let branch = function.terminator(block);
    hoist(function, test, branch);
    if shared_side != 1 - side {
        let not = Op::binary(BinaryOp::Xor, second, function.bool(true));
        second = function.insert_op(branch, not, Type::BOOL);
    }
    // A select, unlike `and` and `or`, ignores poison in the test that would not have been made.
    let settled = function.bool(side == 1);
    let both = if side == 0 {
        Op::select(condition, second, settled)
    } else {
        Op::select(condition, settled, second)
    };
    let condition = function.insert_op(branch, both, Type::BOOL);
    edit::change_op(function, branch, Op::Branch { condition });
    function.redirect_edge(block, side, onward.block);
    edit::copy_phi_sources(function, onward.block, onward.index as usize, |_, source| source);
    (0..2).for_each(|index| function.set_weight(block, index, 0));
    function.remove_block(test);
    Some(())
}

//! Loop rotation, or loop inversion: turns a loop that tests first into a guard and a loop that tests last.
//!
//! The header is copied in front as the guard, and the original moves to the bottom. Each iteration then takes one
//! branch instead of two, and the body is sure to run once the loop is entered, so that its loads can be hoisted.
//!
//! ```text
//!   ┌─ test ─ body ─┐          guard ─┬─ body ─ test ─┐
//!   └───────────────┘                 └───────────────┘
//! ```
//!
//! Time: O(instructions), plus one [repair](Repair) for all loops. Changes the control-flow graph.

use midge_analysis::{Analyses, is_speculatable};
use midge_ir::{Block, Function, Module, Op, Predicate, Type, Value};

use super::{Exit, Form, Shape, with_form};
use crate::loops::common::form::{Edges, can_split, is_failing_exit};
use crate::region::{self, RegionCopy, Repair};
use crate::size::Goal;
use crate::tuning::rotate::{LARGEST_HEADER, LARGEST_SMALL_HEADER, LEAST_NEST};
use crate::{Changed, Context, edit};

/// A header with more edges into it than this is that of a state machine, and not of a nest.
const MOST_NEST_EDGES: usize = 8;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    separate_nests(function, &mut context.analyses) | with_form(function, context, rotate_all)
}

/// Separates nested loops that share a header, as LLVM's `loop-simplify` does. The back edges that leave some phi unchanged
/// form the inner loop, and the other edges get a new outer header. Code that is invariant in the inner loop can then be
/// hoisted.
fn separate_nests(function: &mut Function, analyses: &mut Analyses) -> Changed {
    if !analyses.has_cycle(function) {
        return Changed::No;
    }
    let (loops, mut changed) = (analyses.loops(function), Changed::No);
    for id in
        loops.innermost_first().filter(|&id| loops.is_reducible(id) && loops.blocks(id).len() > LEAST_NEST)
    {
        let header = loops.header(id);
        let edges: Edges = function.incoming(header).into();
        let changes = |phi: Value| -> Edges {
            edges
                .iter()
                .zip(function.sources(phi))
                .filter(|&(_, &source)| source != phi)
                .map(|(&edge, _)| edge)
                .collect()
        };
        let is_outer = |outer: &Edges| {
            outer.len() < edges.len() && outer.iter().any(|edge| loops.contains(id, edge.block))
        };
        if (3..=MOST_NEST_EDGES).contains(&edges.len())
            && can_split(function, header)
            // A convergence token belongs to the header of one loop.
            && function.insts(header).all(|inst| function.ty(inst) != Type::TOKEN)
            && let Some(outer) = { function.phis(header).map(changes).find(is_outer) }
        {
            edit::merge_edges(function, &outer);
            changed = Changed::Yes;
        }
    }
    changed
}

fn rotate_all(function: &mut Function, context: &mut Context, form: &Form) -> Changed {
    let module = context.module;
    let plan = |shape| Some((shape, plan(module, function, form, shape)?));
    let plans: Vec<(&Shape, Plan)> = form.shapes.iter().filter_map(plan).collect();
    let (mut repair, mut rotated) = (Repair::default(), Vec::new());
    for (shape, plan) in plans {
        match plan {
            Plan::FoldLatch => fold_latch(function, shape),
            Plan::Rotate { exit, needs_guard } => {
                rotate(function, module, shape, exit, needs_guard, &mut repair);
                rotated.push(shape);
            }
        }
    }
    if !rotated.is_empty() {
        repair.finish(function, context);
        for block in rotated.iter().flat_map(|shape| [shape.preheader, shape.latch]) {
            edit::absorb_successor(function, block);
        }
    }
    // `with_form` sees that the graph has changed, and reports that itself.
    Changed::No
}

enum Plan {
    /// The loop tests last once its latch is out of the way.
    FoldLatch,
    /// The header, which ends in the test for `exit`, moves to the bottom.
    Rotate { exit: Exit, needs_guard: bool },
}

fn plan(module: &Module, function: &Function, form: &Form, shape: &Shape) -> Option<Plan> {
    let last_test = last_test(function, form, shape);
    let leaves = |exit: &Exit| !is_failing_exit(function, exit.to);
    let tests_last = shape.exits.iter().any(|exit| exit.from == last_test && leaves(exit));
    match shape.exits.first() {
        Some(&exit) if !tests_last && leaves(&exit) && is_movable(module, function, shape, exit) => {
            Some(Plan::Rotate { exit, needs_guard: !passes_first_test(module, function, form, shape) })
        }
        _ => (last_test != shape.latch).then_some(Plan::FoldLatch),
    }
}

fn passes_first_test(module: &Module, function: &Function, form: &Form, shape: &Shape) -> bool {
    let induction = form.induction(module, function, shape);
    induction.exit_test(function, shape.header).is_some_and(|test| {
        let order = if test.stays == Predicate::Ne { Predicate::Ult } else { test.stays };
        induction.compares_on_entry(function, order, test.lhs, test.rhs)
    })
}

/// The latch, or the exiting block before it if the latch does so little that it can be folded into that.
fn last_test(function: &Function, form: &Form, shape: &Shape) -> Block {
    let (&[before], &[_]) = (function.incoming(shape.latch), function.outgoing(shape.latch)) else {
        return shape.latch;
    };
    let is_step = |inst| match *function.op(inst) {
        Op::Binary { op, .. } => !op.is_float() && !op.is_division(),
        Op::Address { .. } => is_speculatable(function, inst),
        ref op => *op == Op::Jump,
    };
    // Folding speculates the latch's increment in the last iteration. That is allowed only if the exiting block is the
    // header, since rotation is better otherwise.
    let most_steps = usize::from(before.block == shape.header);
    let is_foldable = function.insts(shape.latch).nth(most_steps + 1).is_none()
        && function.insts(shape.latch).all(is_step)
        && function.label(shape.latch).is_none()
        && form.loops.innermost(before.block) == Some(shape.id)
        && matches!(function.op(function.terminator(before.block)), Op::Branch { .. })
        && shape.exits.iter().any(|exit| exit.from == before.block);
    if is_foldable { before.block } else { shape.latch }
}

fn fold_latch(function: &mut Function, shape: &Shape) {
    let edge = function.incoming(shape.latch)[0];
    let first = function.first_non_phi(shape.latch);
    if first != function.terminator(shape.latch) {
        function.move_before(function.terminator(edge.block), first);
        function.set_facts(first, None);
    }
    let sources = edit::phi_sources(function, shape.latch, 0);
    function.redirect_edge(edge.block, edge.index as usize, shape.header);
    edit::push_phi_sources(function, shape.header, &sources);
    function.set_loop_id(edge.block, function.loop_id(shape.latch));
    function.remove_block(shape.latch);
}

/// Whether the header ends in the test for `exit`, and is cheap to copy.
fn is_movable(module: &Module, function: &Function, shape: &Shape, exit: Exit) -> bool {
    exit.from == shape.header
        && shape.header != shape.latch
        && matches!(function.op(function.terminator(shape.header)), Op::Branch { .. })
        && region::size(module, function, &[shape.header]).is_ok_and(|size| {
            match Goal::of(module, function) {
                Goal::Speed => size <= LARGEST_HEADER,
                Goal::Small => size <= LARGEST_SMALL_HEADER,
                Goal::Smallest => false,
            }
        })
}

fn rotate(
    function: &mut Function,
    module: &Module,
    shape: &Shape,
    exit: Exit,
    needs_guard: bool,
    repair: &mut Repair,
) {
    let stay = 1 - exit.index;
    let copy = RegionCopy::deciding(function, module, &[shape.header], |_| (!needs_guard).then_some(stay));
    repair.note(function, &copy);
    copy.enter(function, shape.preheader, 0);
    function.set_loop_id(shape.header, function.loop_id(shape.latch));
    function.set_loop_id(shape.latch, None);
    // A new preheader and a new exit keep the loop in form.
    if needs_guard {
        function.split_edge(copy.block(shape.header), stay);
        function.split_edge(shape.header, exit.index);
    }
}

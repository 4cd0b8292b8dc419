//! If-conversion (Allen et al., 1983): replaces short conditionals by straight-line code with selects.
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
//! Jump threading cannot see through selects, so this pass runs late. Only [a few idioms](run_on_idioms), which threading
//! would take apart, are flattened before it.
//!
//! Time: O(blocks), since only bounded arms and joins are examined. Only removes blocks.

use std::cell::OnceCell;

use midge_analysis::{
    Aliases, BlockOrder, Comparison, Connective, Object, is_speculatable, is_unlikely, is_weighed,
    is_well_defined, probabilities,
};
use midge_ir::{BinaryOp, Block, CastOp, Function, Intrinsic, Kinds, Module, Op, Successor, Type, Value};

use crate::rules::Rewriter;
use crate::tuning::if_conversion::{CONDITIONAL_BUDGET, SELECT_BUDGET, TEST_BUDGET};
use crate::{Changed, Context, edit, require, speculative_loads};

/// The most instructions in an arm that is hoisted, and the most phis in its join.
const LONGEST_ARM: usize = 8;
const MOST_PHIS: usize = 24;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::BRANCH) {
        return Changed::No;
    }
    let (aliases, start) = (&Aliases::new(context.module), function.graph_version().clone());
    let order = context.analyses.order(function);
    // Inner conditionals come first, so that outer ones find their arms already flat.
    for &block in order.reverse_postorder().iter().rev() {
        let joins =
            |function: &mut Function| (0..2).find_map(|side| join_tests(function, aliases, block, side));
        if flatten_if_cheap(function, aliases, block).is_none() && joins(function).is_some() {
            flatten_if_cheap(function, aliases, block);
        }
    }
    function.sweep();
    Changed::when(*function.graph_version() != start)
}

fn flatten_if_cheap(function: &mut Function, aliases: &Aliases, block: Block) -> Option<()> {
    let condition = doubtful_condition(function, block)?;
    let conditional =
        Conditional::below(function, aliases, block).filter(|found| found.is_cheap(function))?;
    conditional.flatten(function, aliases.module(), condition);
    Some(())
}

/// Flattens only the conditionals that pick one of the two things that they compare, and joins only the tests of one value
/// against two bounds.
pub fn run_on_idioms(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::BRANCH) {
        return Changed::No;
    }
    let (aliases, start) = (&Aliases::new(context.module), function.graph_version().clone());
    let order = OnceCell::new();
    for block in function.block_ids() {
        let Some(condition) = doubtful_condition(function, block) else { continue };
        let Some(sides) = ordered_by(function, condition) else { continue };
        if let Some(conditional) = Conditional::below(function, aliases, block)
            && (conditional.picks_between(function, sides.map(|side| function.resolve(side)))
                || conditional.tests_range(function, condition))
        {
            conditional.flatten(function, aliases.module(), condition);
        } else {
            (0..2).find_map(|side| join_bounds(function, aliases, &order, block, side));
        }
    }
    function.sweep();
    Changed::when(*function.graph_version() != start)
}

/// The comparisons that `conditions` make, if both are relational, have the same signedness and test the same integer.
fn bounds_on_one_value(function: &Function, conditions: [(Value, bool); 2]) -> Option<[Comparison; 2]> {
    let [a, b] = conditions.map(|(condition, truth)| {
        let test = Comparison::of(function, function.resolve(condition), truth)?;
        let (lhs, rhs) = (function.resolve(test.lhs), function.resolve(test.rhs));
        (!test.predicate.is_equality() && function.ty(lhs).is_int()).then_some(Comparison {
            lhs,
            rhs,
            ..test
        })
    });
    Some([a?, b?]).filter(|[a, b]| a.lhs == b.lhs && a.predicate.signedness() == b.predicate.signedness())
}

/// The induction variable that `value` is, or is the next value of. Its tests must not become a range test, since a
/// loop's trip count is found only from a plain comparison.
fn counter(function: &Function, value: Value) -> Option<Value> {
    let stepped = |value| match *function.op(function.resolve(value)) {
        Op::Binary { op: BinaryOp::Add | BinaryOp::Sub, lhs, .. } => Some(function.resolve(lhs)),
        _ => None,
    };
    let phi = stepped(value).unwrap_or(value);
    function.sources(phi).iter().take(MOST_PHIS).any(|&source| stepped(source) == Some(phi)).then_some(phi)
}

fn is_range(function: &Function, [a, b]: [Comparison; 2]) -> bool {
    function.op(a.rhs).is_constant() && function.op(b.rhs).is_constant() && counter(function, a.lhs).is_none()
}

/// [Joins](join_tests) two tests of a range. Two invariant limits on an induction variable become one test against their
/// minimum or maximum.
fn join_bounds(
    function: &mut Function,
    aliases: &Aliases,
    order: &OnceCell<BlockOrder>,
    block: Block,
    side: usize,
) -> Option<()> {
    let (test, shared) = (function.outgoing(block)[side].block, function.outgoing(block)[1 - side].block);
    let second = doubtful_condition(function, test)?;
    let goes_on = function.successors(test).position(|to| to == shared)? == 1;
    let conditions = [(doubtful_condition(function, block)?, side == 0), (second, goes_on)];
    let [a, b] = bounds_on_one_value(function, conditions)?;
    if is_range(function, [a, b]) {
        return join_tests(function, aliases, block, side);
    }
    let header = function.block_of(counter(function, a.lhs)?)?;
    let position = |block| order.get_or_init(|| BlockOrder::new(function)).position(block);
    let is_invariant = |bound| function.block_of(bound).is_none_or(|home| position(home) < position(header));
    // The second limit is now used even when the first test ends the loop, so it must not be poison.
    require(a.predicate == b.predicate && is_well_defined(aliases.module(), function, b.rhs))?;
    require(is_invariant(a.rhs) && is_invariant(b.rhs))?;
    let nearer = Op::intrinsic(Intrinsic::choosing(a.predicate)?, &[a.rhs, b.rhs]);
    join_tests(function, aliases, block, side)?;
    let branch = function.terminator(block);
    let limit = function.insert_op(branch, nearer, function.ty(a.lhs));
    let predicate = if side == 0 { a.predicate } else { a.predicate.negated() };
    let condition = function.insert_op(branch, Op::compare(predicate, a.lhs, limit), Type::BOOL);
    edit::change_op(function, branch, Op::Branch { condition });
    Some(())
}

/// The operands of `condition`, if it is a relational comparison of integers or any comparison of floating-point numbers.
fn ordered_by(function: &Function, condition: Value) -> Option<[Value; 2]> {
    match *function.op(condition) {
        Op::Compare { predicate, lhs, rhs, .. } if !predicate.is_equality() => Some([lhs, rhs]),
        Op::FloatCompare { lhs, rhs, .. } => Some([lhs, rhs]),
        _ => None,
    }
}

/// The condition of the branch that ends `block`, unless that is predictable.
fn doubtful_condition(function: &Function, block: Block) -> Option<Value> {
    let Op::Branch { condition } = *function.op(function.last_inst(block)?) else { return None };
    (!is_predictable(function, block)).then(|| function.resolve(condition))
}

/// Whether the branch that ends `block` nearly always goes one way, and so is cheaper than a select.
fn is_predictable(function: &Function, block: Block) -> bool {
    (0..2).any(|index| is_unlikely(function, block, index))
}

/// The cost of running the body of `arm` in its one predecessor, if that is harmless.
fn cost_to_hoist(function: &Function, aliases: &Aliases, arm: Block) -> Option<u32> {
    let &[entrance] = function.incoming(arm) else { return None };
    if function.label(arm).is_some() || function.insts(arm).nth(LONGEST_ARM).is_some() {
        return None;
    }
    // If the base pointer is loaded in the arm, its metadata, such as `!dereferenceable`, holds only there.
    let is_harmless = |load, address| {
        !matches!(Object::of(function, address), Object::Value(base) if function.block_of(base) == Some(arm))
            && speculative_loads::is_harmless(
                function,
                aliases,
                load,
                address,
                function.terminator(entrance.block),
            )
    };
    let cost = |inst: Value| match *function.op(inst) {
        ref op if op.is_terminator() => Some(0),
        Op::Assume { .. } => Some(0),
        // A logical `and` or `or` counts as free, since the tests that an earlier step joined often fold into one.
        _ if function.ty(inst) == Type::BOOL && Connective::of(function, inst).is_some() => Some(0),
        Op::Load { address, .. } => is_harmless(inst, function.resolve(address)).then_some(1),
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

/// Moves the body of `arm` to just before `anchor`, and drops the assumptions, metadata and facts that held only in the arm.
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

/// A diamond or triangle whose arms are harmless.
struct Conditional {
    head: Block,
    /// The edges by which its two ways enter the join.
    on_true: Successor,
    on_false: Successor,
    /// What its arms cost to run.
    cost: u32,
}

impl Conditional {
    /// The conditional that starts with the branch at the end of `head`.
    fn below(function: &Function, aliases: &Aliases, head: Block) -> Option<Self> {
        let edges = [function.outgoing(head)[0], function.outgoing(head)[1]];
        let onward = |edge: Successor| {
            let jumps =
                matches!(function.op(function.terminator(edge.block)), Op::Jump) && edge.block != head;
            (jumps && function.incoming(edge.block).len() == 1).then(|| function.outgoing(edge.block)[0])
        };
        let [first, second] = edges.map(onward);
        let (on_true, on_false) =
            [(first, second), (first, Some(edges[1])), (Some(edges[0]), second)].into_iter().find_map(
                |(first, second)| first.zip(second).filter(|(first, second)| first.block == second.block),
            )?;
        let arms = edges.into_iter().filter(|edge| edge.block != on_true.block);
        let cost = arms.map(|arm| cost_to_hoist(function, aliases, arm.block)).sum::<Option<u32>>()?;
        Some(Self { head, on_true, on_false, cost })
    }

    fn choices(&self, function: &Function) -> Option<impl Iterator<Item = Value>> {
        differing_phis(function, self.on_true.block, self.on_true, self.on_false)
    }

    fn is_cheap(&self, function: &Function) -> bool {
        let select_cost =
            |phi: Value| if function.ty(phi).is_aggregate() || function.ty(phi).is_float() { 3 } else { 1 };
        self.cost <= CONDITIONAL_BUDGET
            && self.choices(function).is_some_and(|phis| phis.map(select_cost).sum::<u32>() <= SELECT_BUDGET)
    }

    /// Whether it does nothing but choose one of the `operands`, or one of the addresses that they are loaded from.
    fn picks_between(&self, function: &Function, operands: [Value; 2]) -> bool {
        let addresses = operands.map(|operand| match *function.op(operand) {
            Op::Load { address, .. } => function.resolve(address),
            _ => operand,
        });
        let Some(mut phis) = self.choices(function).filter(|_| self.cost == 0) else { return false };
        phis.next().is_some_and(|phi| {
            let [a, b] = [self.on_true, self.on_false].map(|edge| source(function, phi, edge));
            [operands, addresses].into_iter().any(|pair| pair == [a, b] || pair == [b, a])
                && phis.next().is_none()
        })
    }

    /// Whether the conditional only compares the left operand of `condition` with a second bound, as in `low <= x && x <= high`.
    fn tests_range(&self, function: &Function, condition: Value) -> bool {
        let Some(mut phis) = self.choices(function).filter(|_| self.cost <= TEST_BUDGET) else {
            return false;
        };
        phis.next().is_some_and(|phi| {
            let [a, b] = [self.on_true, self.on_false].map(|edge| source(function, phi, edge));
            let is_second = |settled: Value, second| {
                function.op(settled).is_constant()
                    && bounds_on_one_value(function, [(condition, true), (second, true)])
                        .is_some_and(|bounds| is_range(function, bounds))
            };
            (is_second(a, b) || is_second(b, a)) && phis.next().is_none()
        })
    }

    fn flatten(self, function: &mut Function, module: &Module, condition: Value) {
        let Self { head, on_true, on_false, .. } = self;
        let (branch, join) = (function.terminator(head), on_true.block);
        let arms = [0, 1].map(|side| Some(function.outgoing(head)[side].block).filter(|&arm| arm != join));
        arms.into_iter().flatten().for_each(|arm| hoist(function, arm, branch));
        function.resolve_operands(condition);
        function.add_edge(head, join);
        function.edit_phis(join, |function, phi| {
            let (if_true, if_false) = (source(function, phi, on_true), source(function, phi, on_false));
            let (select, ty) = (Op::select(condition, if_true, if_false), function.ty(phi));
            let value = Rewriter::new(function, module, branch).emit(select, ty);
            function.push_source(phi, value);
        });
        edit::keep_only_edge(function, head, 2);
        // Two back edges may belong to different loops with one header, so only the hints that both have stay.
        let [first, second] = arms.map(|arm| function.loop_id(arm.unwrap_or(head)));
        function.set_loop_id(head, first.filter(|_| first == second));
        arms.into_iter().flatten().for_each(|arm| function.remove_block(arm));
        // Once merged with its join, `head` may be the arm of an outer conditional.
        if function.insts(join).nth(LONGEST_ARM).is_none() {
            edit::absorb_successor(function, head);
        }
    }
}

/// Joins the test that ends `block` with one on its edge number `side`, if both can lead to the other edge's block.
fn join_tests(function: &mut Function, aliases: &Aliases, block: Block, side: usize) -> Option<()> {
    let condition = doubtful_condition(function, block)?;
    let (test, shared) = (function.outgoing(block)[side].block, function.outgoing(block)[1 - side]);
    let Op::Branch { condition: mut second } = *function.op(function.terminator(test)) else { return None };
    let shared_side = function.successors(test).position(|to| to == shared.block)?;
    let onward = function.outgoing(test)[1 - shared_side];
    let alike = differing_phis(function, shared.block, shared, function.outgoing(test)[shared_side])?
        .next()
        .is_none();
    if !alike
        || test == block
        || onward.block == shared.block
        || cost_to_hoist(function, aliases, test)? > TEST_BUDGET
    {
        return None;
    }
    if function.loop_id(test).is_some()
        || is_predictable(function, test)
        || function.phis(onward.block).nth(MOST_PHIS).is_some()
    {
        return None;
    }

    let onward_share = (is_weighed(function, block) && is_weighed(function, test))
        .then(|| probabilities(function, block)[side] * probabilities(function, test)[1 - shared_side]);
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
    // The back edge that `test` brings along has no hints, and may be that of another loop.
    function.set_loop_id(block, None);
    function.redirect_edge(block, side, onward.block);
    edit::copy_phi_sources(function, onward.block, onward.index as usize, |_, source| source);
    let share = |index| onward_share.map_or(0.0, |share| if index == side { share } else { 1.0 - share });
    edit::set_shares(function, block, [0, 1].map(share));
    function.remove_block(test);
    Some(())
}

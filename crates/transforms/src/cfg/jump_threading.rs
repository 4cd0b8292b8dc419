//! Jump threading (Mueller and Whalley, 1995): takes an edge past a test whose outcome that edge decides.
//!
//! A short block that branches on a phi of constants, or on what was tested just before, is copied for the edges that
//! bring each outcome, and the copy jumps straight to that outcome's destination. This is what dissolves the
//! `Option`s, flags and error codes that inlined functions return. A block that only branches on a phi of comparisons
//! is copied too, so that each is branched on where it is made. An edge that makes an assumption false is removed.
//!
//! Time: O(instructions), plus one [repair](Repair) of SSA form. Loop headers are left alone, so loops stay reducible.

use midge_analysis::{BlockOrder, Edge, gives_up, is_failure, is_free, is_non_null};
use midge_ir::{Block, CallKind, CastOp, EntitySet, Function, Int, Kinds, Module, Op, Predecessor, Value};
use smallvec::SmallVec;

use crate::region::{RegionCopy, Repair};
use crate::size::Goal;
use crate::tuning::jump_threading::{COPY_BUDGET, MOST_COMPARISONS, SMALL_COPY_BUDGET};
use crate::{Changed, Context, edit, require, ssa_builder};

/// How many instructions of any kind a block may have.
const LONGEST: usize = 48;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let mut changed = cut_impossible_edges(function, context);
    changed |= thread_tests(function, context);
    changed
}

/// Removes the edges that lead straight to an assumption that they make false, as `None` does to `unwrap_unchecked`.
fn cut_impossible_edges(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::ASSUME) {
        return Changed::No;
    }
    let mut impossible = Vec::new();
    for block in function.blocks().filter(|&block| function.has_phis(block)) {
        for inst in function.insts(block).take(LONGEST) {
            match *function.op(inst) {
                Op::Assume { condition } => {
                    let edges = function.incoming(block).iter().enumerate().filter(|&(at, edge)| {
                        let truth = Edge::new(function, block, at).evaluate(condition);
                        truth.is_some_and(|truth| truth.is_zero()) && can_redirect(function, edge.block)
                    });
                    impossible.extend(edges.map(|(_, &edge)| (edge, block)));
                }
                Op::Phi { .. } | Op::Lifetime { .. } => {}
                Op::Load { access, .. } | Op::Store { access, .. } if access.is_plain() => {}
                ref op if op.is_pure() => {}
                _ => break,
            }
        }
    }
    if impossible.is_empty() {
        return Changed::No;
    }
    let (order, start) = (context.analyses.order(function), function.graph_version().clone());
    for (edge, block) in impossible {
        // A back edge is left alone, since a phi's source there belongs to the previous iteration. An edge is listed
        // twice if two assumptions rule it out.
        if order.position(edge.block) < order.position(block)
            && function.outgoing(edge.block)[edge.index as usize].block == block
        {
            let dead_end = function.split_edge(edge.block, edge.index as usize);
            edit::cut_block_at(function, function.terminator(dead_end));
        }
    }
    edit::prune_unreachable(function, &mut context.analyses);
    Changed::when(*function.graph_version() != start)
}

fn thread_tests(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::CHOICE) {
        return Changed::No;
    }
    let module = context.module;
    let mut tests: Vec<Block> =
        function.blocks().filter(|&block| is_short_test(function, module, block)).collect();
    if tests.is_empty() {
        return Changed::No;
    }
    let order = context.analyses.order(function);
    keep_promising(function, module, &order, &mut tests);
    if tests.is_empty() {
        return Changed::No;
    }
    let mut threader = Threader {
        module,
        order: &order,
        non_null: non_null_sources(function, module, &tests),
        repair: Repair::default(),
    };
    let start = function.graph_version().clone();
    tests.iter().for_each(|&test| threader.thread(function, test));
    let changed = Changed::when(*function.graph_version() != start);
    threader.repair.finish(function, context);
    changed
}

fn decider(function: &Function, block: Block) -> Option<Value> {
    match *function.op(function.last_inst(block)?) {
        Op::Branch { condition: value } | Op::Switch { value, .. } => Some(value),
        _ => None,
    }
}

/// Whether `block` is a join that ends in a test, and is cheap to copy.
fn is_short_test(function: &Function, module: &Module, block: Block) -> bool {
    let cost = |inst| match *function.op(inst) {
        Op::Alloca { .. } => None,
        // The copy has no branch, and the operand of an extension is usually a constant there.
        Op::Branch { .. } | Op::Switch { .. } | Op::Cast { op: CastOp::ZExt, .. } => Some(0),
        Op::Address { .. } | Op::Load { .. } | Op::Store { .. } => Some(1),
        Op::Copy { .. } => Some(2),
        ref op if is_free(op) => Some(0),
        ref op => op.is_pure().then_some(1),
    };
    let budget = || if Goal::of(module, function) == Goal::Speed { COPY_BUDGET } else { SMALL_COPY_BUDGET };
    let spend = |left: usize, (count, inst)| left.checked_sub(cost(inst).filter(|_| count < LONGEST)?);
    let tests_own_values = |decider| function.has_phis(block) && function.block_of(decider) == Some(block);
    // Copying the block where a failed check rejoins would save nothing, and would give the prover more paths to follow.
    let follows_check = || function.predecessors(block).any(|from| is_failure(function, from));
    function.incoming(block).len() > 1
        && decider(function, block).is_some_and(|decider| tests_own_values(decider) || !follows_check())
        && function.label(block).is_none()
        && function
            .insts(block)
            .enumerate()
            .try_fold(COPY_BUDGET, spend)
            .is_some_and(|left| COPY_BUDGET - left <= budget())
}

/// Keeps those of `tests` that are worth threading, each after those that lead to it.
fn keep_promising(function: &Function, module: &Module, order: &BlockOrder, tests: &mut Vec<Block>) {
    let mut chosen = EntitySet::<Block>::new();
    tests.sort_unstable_by_key(|&test| order.position(test));
    tests.retain(|&test| {
        // The copies of an earlier test may bring constants that the test itself does not.
        order.is_reachable(test)
            && !order.is_header(function, test)
            && (function.predecessors(test).any(|from| chosen.contains(from))
                || is_decided_by_an_edge(function, module, test))
            && chosen.insert(test)
    });
}

/// Whether some edge into `test` decides it, or brings the comparison that it branches on.
fn is_decided_by_an_edge(function: &Function, module: &Module, test: Block) -> bool {
    let is_non_null = |pointer| is_non_null(module, function, pointer, |_| false);
    (0..function.incoming(test).len()).any(|at| {
        brings_comparison(function, test, at) || outcome(function, test, at, &is_non_null).is_some()
    })
}

/// The value of the operand of the branch or switch that ends `block`, if its incoming edge number `at` decides that.
fn outcome(function: &Function, block: Block, at: usize, is_non_null: &dyn Fn(Value) -> bool) -> Option<Int> {
    require(can_redirect(function, function.incoming(block)[at].block))?;
    // Threading past a check whose failure rejoins the code would duplicate paths, and the prover would then have more
    // cases to consider.
    let rejoins = |to| is_failure(function, to) && !gives_up(function, to);
    let is_check = function.outgoing(block).len() == 2 && function.successors(block).any(rejoins);
    let edge = Edge { is_non_null, ..Edge::new(function, block, at) };
    Edge { reach: if is_check { 0 } else { edge.reach }, ..edge }.evaluate(decider(function, block)?)
}

/// Whether `block` does nothing but branch on a phi, for which its predecessor number `at` has just made a comparison.
fn brings_comparison(function: &Function, block: Block, at: usize) -> bool {
    let (from, end) = (function.incoming(block)[at].block, function.terminator(block));
    let Op::Branch { condition } = *function.op(end) else { return false };
    let is_comparison = |&source: &Value| {
        matches!(function.op(source), Op::Compare { .. } | Op::FloatCompare { .. })
            && function.block_of(source) == Some(from)
    };
    function.block_of(condition) == Some(block)
        && function.first_non_phi(block) == end
        && (2..=MOST_COMPARISONS).contains(&function.incoming(block).len())
        && *function.op(function.terminator(from)) == Op::Jump
        && function.sources(condition).get(at).is_some_and(is_comparison)
}

/// Whether the edges out of `block` may be led elsewhere.
fn can_redirect(function: &Function, block: Block) -> bool {
    matches!(
        function.op(function.terminator(block)),
        Op::Jump | Op::Branch { .. } | Op::Switch { .. } | Op::Call { kind: CallKind::Invoke, .. }
    )
}

/// The pointers that the `tests` receive or compare and that are not null.
///
/// This is settled first, since a phi that has lost edges to its copies no longer shows all that its users may get.
fn non_null_sources(function: &Function, module: &Module, tests: &[Block]) -> EntitySet<Value> {
    let mut non_null = EntitySet::new();
    let receives = |&inst: &Value| matches!(function.op(inst), Op::Phi { .. } | Op::Compare { .. });
    for inst in tests.iter().flat_map(|&test| function.insts(test)).filter(receives) {
        function.for_each_operand(inst, |operand| {
            if function.ty(operand).is_pointer() && is_non_null(module, function, operand, |_| false) {
                non_null.insert(operand);
            }
        });
    }
    non_null
}

/// Gives the weights of `test` to the branch whose two sides end in the `edges` that decide it, each with its outcome. That
/// branch is often an inlined one, whose own weights are those of all its function's callers.
fn pass_weights_back(function: &mut Function, test: Block, edges: [(Predecessor, usize); 2]) {
    let before = |edge: &Predecessor| match (function.outgoing(edge.block), function.incoming(edge.block)) {
        ([_], &[only]) => Some(only),
        _ => None,
    };
    let starts =
        edges.map(|(edge, _)| std::iter::successors(Some(edge), before).take(LONGEST).last().unwrap_or(edge));
    let (branch, weights) = (starts[0].block, edges.map(|(_, way)| function.outgoing(test)[way].weight));
    if branch == starts[1].block
        && edges[0].1 != edges[1].1
        && weights != [0; 2]
        && matches!(function.op(function.terminator(branch)), Op::Branch { .. })
    {
        starts
            .into_iter()
            .zip(weights)
            .for_each(|(start, weight)| function.set_weight(branch, start.index as usize, weight));
    }
}

struct Threader<'a> {
    module: &'a Module,
    /// The order of the blocks before any was copied.
    order: &'a BlockOrder,
    non_null: EntitySet<Value>,
    repair: Repair,
}

impl Threader<'_> {
    /// Sends each edge that decides `test` to a copy of it that has only that outcome.
    fn thread(&mut self, function: &mut Function, test: Block) {
        let cases: rustc_hash::FxHashMap<Value, usize> = match *function.op(function.terminator(test)) {
            Op::Switch { cases, .. } => function.list(cases).iter().copied().zip(1..).collect(),
            _ => [(function.bool(false), 1)].into_iter().collect(),
        };
        let mut copies: Vec<Option<RegionCopy>> = function.outgoing(test).iter().map(|_| None).collect();
        let (mut decided_edges, arrivals) = (SmallVec::<[_; 2]>::new(), function.incoming(test).len());
        for at in (0..arrivals).rev() {
            let Some(decided) = outcome(function, test, at, &|pointer| self.non_null.contains(pointer))
            else {
                continue;
            };
            let way = cases.get(&function.constant(decided)).copied().unwrap_or(0);
            let copy = copies[way]
                .get_or_insert_with(|| RegionCopy::deciding(function, self.module, &[test], |_| Some(way)));
            let edge = function.incoming(test)[at];
            copy.enter(function, edge.block, edge.index as usize);
            decided_edges.push((edge, way));
        }
        if let (2, &[first, second]) = (arrivals, &decided_edges[..]) {
            pass_weights_back(function, test, [first, second]);
        }
        for copy in copies.iter().flatten() {
            self.repair.note(function, copy);
            self.pass_on_knowledge(function, test, copy);
            // The copy of a latch that only leaves its loop must not take the loop's hints along.
            if !self.order.is_retreating(test, function.outgoing(copy.block(test))[0].block) {
                function.set_loop_id(copy.block(test), None);
            }
        }
        for at in (0..function.incoming(test).len()).rev() {
            if brings_comparison(function, test, at) {
                let (from, copy) = (
                    function.incoming(test)[at].block,
                    RegionCopy::deciding(function, self.module, &[test], |_| None),
                );
                copy.enter(function, from, 0);
                self.repair.note(function, &copy);
            }
        }
    }

    /// Later tests may be decided by what is constant, or not null, in a `copy` of `test`.
    fn pass_on_knowledge(&mut self, function: &mut Function, test: Block, copy: &RegionCopy) {
        for inst in function.insts(test).filter(|&inst| function.ty(inst).is_pointer()) {
            let sources = function.sources(copy.value(inst));
            if self.non_null.contains(inst)
                || !sources.is_empty() && sources.iter().all(|&source| self.non_null.contains(source))
            {
                self.non_null.insert(copy.value(inst));
            }
        }
        let block = copy.block(test);
        let edge = function.outgoing(block)[0];
        if function.phis(edge.block).nth(LONGEST).is_none() {
            function.edit_phis(edge.block, |function, phi| {
                let source = function.sources(phi)[edge.index as usize];
                if function.block_of(source) == Some(block)
                    && let Some(only) = ssa_builder::sole_source(function, source)
                {
                    function.sources_mut(phi)[edge.index as usize] = only;
                }
            });
        }
    }
}

//! Simplification of the control-flow graph (SimplifyCFG).
//!
//! Joins blocks that always run together, takes edges past blocks that only jump on, and weakens terminators
//! with edges that lead nowhere different: to the same place, to undefined behaviour, or to a landing pad that
//! only resumes.
//!
//! Time: O(instructions + phi entries), for a bounded number of rounds. New entries come out of a budget.

use midge_analysis::{BlockOrder, is_removable};
use midge_ir::{Block, CallKind, Function, Module, Op, PackedOption, Predicate, SecondaryMap, Type, Value};
use smallvec::SmallVec;

use crate::budget::PhiBudget;
use crate::edit::{absorb_successor, is_dead_end};
use crate::{Changed, Context, edit};

/// One edit often enables another further up. A few rounds find nearly all of them.
const ROUNDS: usize = 3;
/// A block with only phis is folded into its successor only within these limits on its incoming edges and on the phis of each.
const MOST_EDGES: usize = 24;
const MOST_PHIS: usize = 24;
/// Edges into a block with at most this many phis are redirected without drawing on the phi budget.
const FEW_PHIS: usize = 4;
/// A block with more incoming edges than this is bypassed only at the end of a chain of empty blocks, so each edge moves once.
const MANY_EDGES: usize = 256;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    if function.outgoing(function.entry()).is_empty() {
        return Changed::No;
    }
    let start = function.graph_version().clone();
    let order = context.analyses.order(function);
    let mut cleaner = Cleaner {
        module: context.module,
        order: &order,
        arrivals: SecondaryMap::new(),
        budget: PhiBudget::default(),
        cut_edges: false,
    };
    for _ in 0..ROUNDS {
        let version = function.graph_version().clone();
        for &block in order.reverse_postorder() {
            cleaner.visit(function, block);
        }
        if *function.graph_version() == version {
            break;
        }
    }
    if cleaner.cut_edges {
        edit::remove_unreachable(function, &mut context.analyses);
    }
    let changed = Changed::when(*function.graph_version() != start || function.needs_sweep());
    function.sweep();
    changed
}

struct Cleaner<'a> {
    module: &'a Module,
    order: &'a BlockOrder,
    /// For a block that leads to the join being visited: that join, and the edge by which it does.
    arrivals: SecondaryMap<Block, (PackedOption<Block>, u32)>,
    budget: PhiBudget,
    /// Whether some block may have become unreachable.
    cut_edges: bool,
}

impl Cleaner<'_> {
    fn visit(&mut self, function: &mut Function, block: Block) {
        if function.is_removed(block) || function.incoming(block).is_empty() && block != function.entry() {
            return;
        }
        self.bypass_forwarders(function, block);
        loop {
            self.weaken_terminator(function, block);
            if !absorb_successor(function, block) {
                break;
            }
        }
    }

    /// Makes the edges into blocks that only jump to `join` lead straight there.
    fn bypass_forwarders(&mut self, function: &mut Function, join: Block) {
        // A forwarder does not dominate a join that has other predecessors and no back edge, so only the phis of the
        // join can use its phis. The old order still tells which blocks are headers, since this pass cuts no back edge.
        let is_fork_end = function.incoming(join).len() > 1 && !self.order.is_header(function, join);
        let is_forwarder = |function: &Function, block| is_forwarder(function, block, join, is_fork_end);
        if !function.predecessors(join).any(|from| is_forwarder(function, from)) {
            return;
        }
        let phis = function.phis(join).count();
        let has_phis = phis > 0;
        if has_phis {
            for edge in function.incoming(join) {
                self.arrivals[edge.block] = (join.into(), edge.index);
            }
        }
        let mut at = 0;
        while let Some(forwarder) = function.incoming(join).get(at).map(|edge| edge.block) {
            if is_forwarder(function, forwarder) && self.can_afford(function, forwarder, join, phis) {
                for index in (0..function.incoming(forwarder).len()).rev() {
                    self.bypass(function, forwarder, index, join, has_phis);
                }
                if function.incoming(forwarder).is_empty() {
                    function.remove_block(forwarder);
                    continue;
                }
                if function.incoming(forwarder).len() == 1 {
                    edit::fold_single_source_phis(function, forwarder);
                }
            }
            at += 1;
        }
        function.predecessors(join).for_each(|from| self.arrivals[from] = Default::default());
    }

    /// Whether all the edges into `forwarder` may be moved to `join`, which has this many `phis`.
    fn can_afford(&mut self, function: &Function, forwarder: Block, join: Block, phis: usize) -> bool {
        let edges = function.incoming(forwarder).len();
        if edges > MANY_EDGES
            && function.first_inst(join).is_some_and(|first| *function.op(first) == Op::Jump)
        {
            return false;
        }
        edges <= 1 || phis <= FEW_PHIS || self.budget.try_spend(function, (edges - 1) * phis)
    }

    /// Redirects incoming edge number `index` of `forwarder` to `join`, if the phis there allow it.
    fn bypass(
        &mut self,
        function: &mut Function,
        forwarder: Block,
        index: usize,
        join: Block,
        has_phis: bool,
    ) {
        let edge = function.incoming(forwarder)[index];
        let jumps = match function.op(function.terminator(edge.block)) {
            Op::Jump => true,
            Op::Branch { .. } | Op::Switch { .. } | Op::Call { kind: CallKind::Invoke, .. } => false,
            _ => return,
        };
        // Loop hints can move only to an unconditional jump, since on a branch they might be taken to describe another edge.
        let hints = function.loop_id(forwarder);
        if hints.is_some() && !jumps {
            return;
        }
        // The hints of an inner loop, or of a deleted loop, must not end up on another loop's back edge.
        let closes_loop = self.order.is_retreating(forwarder, join);
        let is_latch = || function.successors(edge.block).any(|to| self.order.is_retreating(edge.block, to));
        if closes_loop && function.loop_id(edge.block).is_some() && is_latch() {
            return;
        }
        let through = function.outgoing(forwarder)[0].index as usize;
        let brought = |phi| match function.resolve(function.sources(phi)[through]) {
            own if function.block_of(own) == Some(forwarder) => {
                function.resolve(function.sources(own)[index])
            }
            other => other,
        };
        let sources: SmallVec<[Value; 8]> = function.phis(join).map(brought).collect();
        if has_phis {
            let (known, direct) = self.arrivals[edge.block];
            if known.expand() == Some(join) {
                let direct = function.outgoing(edge.block)[direct as usize].index as usize;
                let existing = function.phis(join).map(|phi| function.resolve(function.sources(phi)[direct]));
                if !existing.eq(sources.iter().copied()) {
                    return;
                }
            }
            self.arrivals[edge.block] = (join.into(), edge.index);
        }
        function.redirect_edge(edge.block, edge.index as usize, join);
        edit::push_phi_sources(function, join, &sources);
        if hints.is_some() || closes_loop {
            function.set_loop_id(edge.block, hints);
        }
    }

    fn weaken_terminator(&mut self, function: &mut Function, block: Block) {
        let terminator = function.terminator(block);
        let target = |function: &Function, index: usize| function.outgoing(block)[index].block;
        match *function.op(terminator) {
            Op::Branch { .. } => {
                let (first, second) = (target(function, 0), target(function, 1));
                if first == second || is_dead_end(function, second) {
                    self.keep_only_edge(function, block, 0);
                } else if is_dead_end(function, first) {
                    self.keep_only_edge(function, block, 1);
                }
            }
            Op::Switch { .. } => self.weaken_switch(function, block),
            Op::Call { kind: CallKind::Invoke, .. } if only_resumes(function, target(function, 1)) => {
                edit::invoke_to_call(function, block);
                self.cut_edges = true;
            }
            Op::Unreachable => self.trim_before(function, terminator),
            _ => {}
        }
    }

    fn keep_only_edge(&mut self, function: &mut Function, block: Block, index: usize) {
        edit::keep_only_edge(function, block, index);
        self.cut_edges = true;
    }

    fn weaken_switch(&mut self, function: &mut Function, block: Block) {
        let default = function.outgoing(block)[0].block;
        for case in (0..function.outgoing(block).len() - 1).rev() {
            let edge = function.outgoing(block)[case + 1];
            if edge.block == default || is_dead_end(function, edge.block) {
                function.set_weight(block, 0, function.outgoing(block)[0].weight.saturating_add(edge.weight));
                function.remove_case(block, case);
                self.cut_edges |= edge.block != default;
            }
        }
        let switch = function.terminator(block);
        let Op::Switch { value, cases } = *function.op(switch) else { return };
        let edges = function.outgoing(block);
        let (case, otherwise) = match (cases.len(), is_dead_end(function, default)) {
            (0, _) => return self.keep_only_edge(function, block, 0),
            (_, true) if edges[1..].iter().all(|edge| edge.block == edges[1].block) => {
                return self.keep_only_edge(function, block, 1);
            }
            (1, false) => (function.list(cases)[0], 0),
            (2, true) => (function.list(cases)[0], 2),
            _ => return,
        };
        if otherwise == 2 {
            function.remove_edge(block, 0);
            self.cut_edges = true;
        }
        function.swap_edges(block, 0, 1);
        let condition = function.insert_op(switch, Op::compare(Predicate::Eq, value, case), Type::BOOL);
        edit::change_op(function, switch, Op::Branch { condition });
    }

    /// Removes the instructions just before the `unreachable` at `end` that have no observable effect and always go on to it.
    fn trim_before(&self, function: &mut Function, end: Value) {
        while let Some(inst) = function.previous_inst(end) {
            let silent = match *function.op(inst) {
                Op::Store { access, .. } => !access.volatile,
                Op::Lifetime { .. } | Op::Assume { .. } | Op::Copy { .. } | Op::Fill { .. } => true,
                _ => is_removable(self.module, function, inst),
            };
            if !silent {
                break;
            }
            edit::discard(function, inst);
        }
    }
}

/// Whether `block` does nothing but jump to `join`, and can be left out.
fn is_forwarder(function: &Function, block: Block, join: Block, may_have_phis: bool) -> bool {
    let end = function.terminator(block);
    let is_small_join = || {
        function.incoming(block).len() <= MOST_EDGES
            && [block, join].into_iter().all(|block| function.phis(block).nth(MOST_PHIS).is_none())
    };
    matches!(function.op(end), Op::Jump)
        && function
            .previous_inst(end)
            .is_none_or(|last| may_have_phis && function.op(last).is_phi() && is_small_join())
        && block != join
        && block != function.entry()
        && function.label(block).is_none()
}

/// Whether the landing pad `pad` passes every exception on, having done nothing that matters.
fn only_resumes(function: &Function, pad: Block) -> bool {
    const LONGEST: usize = 16;
    let Some(landing) = function.insts(pad).take(LONGEST).find(|&inst| !function.op(inst).is_phi()) else {
        return false;
    };
    if !matches!(*function.op(landing), Op::LandingPad { clauses, .. } if clauses.is_empty()) {
        return false;
    }
    let (mut exception, mut block, mut next) = (landing, pad, function.next_inst(landing));
    let mut edge = None;
    for _ in 0..LONGEST {
        let Some(inst) = next else { break };
        next = function.next_inst(inst);
        match *function.op(inst) {
            Op::Resume { value } => return function.resolve(value) == exception,
            Op::Unreachable => return true,
            Op::Phi { .. }
                if edge
                    .is_some_and(|at: usize| function.resolve(function.sources(inst)[at]) == exception) =>
            {
                exception = inst
            }
            Op::Jump => {
                let to = function.outgoing(block)[0];
                (block, edge, next) = (to.block, Some(to.index as usize), function.first_inst(to.block));
            }
            Op::Lifetime { .. } | Op::Phi { .. } => {}
            ref op if op.is_pure() => {}
            _ => break,
        }
    }
    false
}

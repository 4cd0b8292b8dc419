//! The simplifier: one walk that folds constants, applies the [rules](crate::rules), forwards loads, decides branches,
//! and removes redundant computations by dominator-based global value numbering (GVN; Briggs, Cooper and Simpson,
//! 1997). It does the work of LLVM's `instsimplify`, `instcombine` and `early-cse`.
//!
//! Blocks are visited in the dominator tree's preorder, so an operand is in its final form before its users
//! are seen. A table entry is good wherever its block dominates; one that does not never will again, so no
//! table needs scopes. Removing edges only strengthens dominance, so the tree stays usable throughout.
//!
//! Time: O(instructions); each search for a store between two loads has a budget. Only removes edges and blocks.

mod conditions;
mod constants;
mod edges;
mod memory;
mod numbering;
mod pairs;
mod phis;

use midge_analysis::Dominators;
use midge_ir::{BinaryOp, Block, EntitySet, Function, Module, Op, Type, Value};

use crate::rules::{Rewrite, Rewriter};
use crate::{Changed, Context, edit, library, speculative_loads};
use conditions::Conditions;
use memory::Memory;
use numbering::Numbering;
use pairs::Pairs;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let changed = constants::cancel_casts(function, context.module);
    let dominators = context.analyses.dominators(function);
    let version = function.graph_version().clone();
    let mut simplifier = Simplifier {
        module: context.module,
        dominators: &dominators,
        block: function.entry(),
        numbering: Numbering::new(function),
        conditions: function.value_table(),
        pairs: Pairs::default(),
        memory: Memory::new(context.module, function),
        changed,
    };
    let mut dead = EntitySet::<Block>::new();
    for &block in dominators.preorder() {
        let is_cut_off = |parent| {
            dead.contains(parent)
                || function.predecessors(block).all(|from| dominators.dominates(block, from))
        };
        if *function.graph_version() != version && dominators.parent(block).is_some_and(is_cut_off) {
            dead.insert(block);
            edit::cut_block_at(function, function.terminator(block));
        } else {
            simplifier.visit_block(function, block);
        }
    }
    let mut changed = simplifier.changed;
    changed |= Changed::when(function.needs_sweep());
    if *function.graph_version() != version {
        edit::remove_unreachable(function, &mut context.analyses);
    }
    // Only a phi can use a value that is visited after it.
    if function.needs_sweep() {
        function.block_ids().for_each(|block| function.edit_phis(block, Function::resolve_operands));
    }
    function.sweep_resolved();
    changed
}

struct Simplifier<'a> {
    module: &'a Module,
    dominators: &'a Dominators,
    /// The block being visited.
    block: Block,
    numbering: Numbering,
    conditions: Conditions,
    pairs: Pairs,
    memory: Memory<'a>,
    /// Whether anything was changed in place. Removals show in the function itself.
    changed: Changed,
}

impl Simplifier<'_> {
    fn visit_block(&mut self, function: &mut Function, block: Block) {
        self.block = block;
        self.memory.enter(block);
        if let &[edge] = function.incoming(block)
            && let Op::Branch { condition } = *function.op(function.terminator(edge.block))
        {
            self.learn(function, condition, edge.index == 0);
        }
        let mut next = function.first_inst(block);
        // An instruction with undefined behaviour takes the rest of the block with it.
        while let Some(inst) = next.filter(|&inst| function.block_of(inst).is_some()) {
            next = function.next_inst(inst);
            function.resolve_operands(inst);
            self.visit(function, inst);
        }
    }

    #[inline]
    fn visit(&mut self, function: &mut Function, inst: Value) {
        match *function.op(inst) {
            op if op.is_pure() => self.visit_pure(function, inst, op),
            Op::Phi { .. } => self.visit_phi(function, inst),
            Op::Load { .. } => match speculative_loads::split(function, &self.memory.aliases, inst) {
                Some(inserted) => self.visit_inserted(function, &inserted),
                None => self.visit_load(function, inst),
            },
            Op::Store { .. } => self.visit_store(function, inst),
            Op::Copy { .. } | Op::Fill { .. } => self.visit_bulk_write(function, inst),
            Op::Assume { condition } => self.visit_assumption(function, inst, condition),
            Op::Branch { condition } => self.visit_choice(function, inst, condition),
            Op::Switch { value, .. } => self.visit_choice(function, inst, value),
            Op::Jump | Op::Return { .. } => {}
            Op::Call { .. } => {
                self.read_originals(function, inst);
                match library::fold(function, self.module, inst) {
                    Some(inserted) => self.visit_inserted(function, &inserted),
                    None => self.visit_call(function, inst),
                }
            }
            _ => self.memory.note(function, inst),
        }
    }

    /// Visits the instructions that have taken the place of another.
    fn visit_inserted(&mut self, function: &mut Function, inserted: &[Value]) {
        for &inst in inserted {
            function.resolve_operands(inst);
            self.visit(function, inst);
        }
    }

    fn visit_pure(&mut self, function: &mut Function, inst: Value, original: Op) {
        let ty = function.ty(inst);
        let informed = self.use_conditions(function, inst, original);
        let op = match Rewriter::new(function, self.module, inst).simplify(informed, ty) {
            Rewrite::Value(value) if value != inst => return function.replace(inst, value),
            Rewrite::Value(_) => return,
            Rewrite::Op(op) => op,
        };
        if op != original {
            self.change(function, inst, op);
        }
        if ty == Type::BOOL
            && let Some(known) = self
                .decide_comparison(function, op)
                .map(|holds| function.bool(holds))
                .or_else(|| self.test_sources_for_null(function, op))
                .or_else(|| self.test_orderings(function, op))
        {
            return function.replace(inst, known);
        }
        if let Some(twin) =
            self.numbering.find_or_add(function, inst, |home| self.dominators.dominates(home, self.block))
        {
            self.merge(function, inst, twin);
        }
    }

    /// Replaces `inst` by the equal, dominating `twin`, which keeps only the flags, facts and metadata that hold for both.
    fn merge(&mut self, function: &mut Function, inst: Value, twin: Value) {
        edit::keep_common_promises(function, self.module, twin, inst);
        function.replace(inst, twin);
    }

    fn change(&mut self, function: &mut Function, inst: Value, op: Op) {
        edit::change_op(function, inst, op);
        self.changed = Changed::Yes;
    }

    fn visit_assumption(&mut self, function: &mut Function, inst: Value, condition: Value) {
        match self.truth(function, condition) {
            Some(true) => function.remove(inst),
            Some(false) => edit::cut_block_at(function, inst),
            None if matches!(function.op(condition), Op::Poison) => edit::cut_block_at(function, inst),
            None => self.learn(function, condition, true),
        }
    }

    fn visit_choice(&mut self, function: &mut Function, inst: Value, decider: Value) {
        let terminator = *function.op(inst);
        let known = self.truth(function, decider).map_or(decider, |holds| function.bool(holds));
        if let Some(edge) = edit::edge_taken(function, &terminator, known) {
            self.changed = Changed::Yes;
            return edit::keep_only_edge(function, self.block, edge);
        }
        match (terminator, *function.op(decider)) {
            (_, Op::Poison | Op::Undef) => edit::cut_block_at(function, inst),
            (Op::Branch { .. }, Op::Binary { op: BinaryOp::Xor, lhs, rhs, .. })
                if function.as_u64(rhs) == Some(1) =>
            {
                function.swap_edges(self.block, 0, 1);
                self.change(function, inst, Op::Branch { condition: lhs });
            }
            _ => {}
        }
        self.refine_back_edge(function);
    }
}

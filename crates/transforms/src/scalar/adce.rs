//! Aggressive dead code elimination (ADCE), by control dependence (Cytron et al., 1991).
//!
//! Unlike [plain elimination](crate::dce), this presumes that branches are dead too. A branch is needed only
//! if it decides whether something that is needed runs. Any other becomes a jump to where its arms meet, so
//! whole conditionals and loops go. A loop that may run for ever is an effect, unless it must make progress.
//!
//! Time: O(instructions + operands + edges). Removes blocks, and turns dead branches into jumps.

use midge_analysis::{BlockOrder, PostDominators};
use midge_ir::{Block, EntitySet, Function, Module, Op, SecondaryMap, Value};
use smallvec::SmallVec;

use crate::dead_code::{self, Marks};
use crate::loops::Hints;
use crate::{Changed, Context, edit};

/// How many blocks in a row an edge may control. A branch that controls more is kept, which bounds the cost.
const LONGEST_ARM: usize = 32;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let is_choice = |op: &Op| matches!(op, Op::Branch { .. } | Op::Switch { .. });
    if !function.blocks().any(|block| is_choice(function.op(function.terminator(block)))) {
        return dead_code::remove(function, context.module);
    }
    let post_dominators = PostDominators::new(function);
    let mut marks =
        Marks::of_effects(function, context.module, |op| !is_choice(op) && !matches!(op, Op::Jump));
    mark_endless_loops(function, context.module, &context.analyses.order(function), &mut marks);
    let controllers = find_controllers(function, &post_dominators, &mut marks);

    let (mut needed, mut joined) =
        (EntitySet::<Block>::with_capacity(function.block_bound()), EntitySet::<Block>::new());
    while let Some(value) = marks.propagate(function) {
        let Some(block) = function.block_of(value) else { continue };
        if needed.insert(block) {
            controllers[block].iter().for_each(|&branch| marks.mark(branch));
        }
        if function.op(value).is_phi() && joined.insert(block) {
            function.predecessors(block).for_each(|from| marks.mark(function.terminator(from)));
        }
    }

    let is_dead = |&block: &Block| {
        let terminator = function.terminator(block);
        is_choice(function.op(terminator)) && !marks.is_marked(terminator)
    };
    let dead_choices: Vec<Block> = function.blocks().filter(is_dead).collect();
    let mut changed = marks.remove_unmarked(function, |op| !op.is_terminator());
    for &block in &dead_choices {
        // The meeting point has no phis left: one that was needed would have needed this branch.
        let meeting = post_dominators.parent(block).expect("a branch whose arms never meet is marked");
        function.remove_successors(block);
        function.add_edge(block, meeting);
        edit::change_op(function, function.terminator(block), Op::Jump);
        changed = Changed::Yes;
    }
    if !dead_choices.is_empty() {
        edit::prune_unreachable(function, &mut context.analyses);
    }
    function.sweep();
    changed
}

/// For each block, the terminators that decide whether it runs. Marks those that are too costly to track.
fn find_controllers(
    function: &Function,
    post_dominators: &PostDominators,
    marks: &mut Marks,
) -> SecondaryMap<Block, SmallVec<[Value; 4]>> {
    let mut controllers = function.block_table::<SmallVec<_>>();
    for block in function.blocks() {
        let (terminator, meeting) = (function.terminator(block), post_dominators.parent(block));
        if meeting.is_none() || !post_dominators.reaches_exit(block) {
            marks.mark(terminator);
        }
        if marks.is_marked(terminator) {
            continue;
        }
        for successor in function.successors(block) {
            let mut arm = std::iter::successors(Some(successor), |&on| post_dominators.parent(on))
                .take_while(|&on| Some(on) != meeting);
            arm.by_ref().take(LONGEST_ARM).for_each(|on| controllers[on].push(terminator));
            if arm.next().is_some() {
                marks.mark(terminator);
            }
        }
    }
    controllers
}

/// Marks the back edges of the loops that are allowed to run for ever. Every cycle has a retreating edge.
fn mark_endless_loops(function: &Function, module: &Module, order: &BlockOrder, marks: &mut Marks) {
    for &block in order.reverse_postorder() {
        let retreats = function.successors(block).any(|to| order.is_retreating(block, to));
        if retreats && !Hints::of(module, function, block).must_progress(function) {
            marks.mark(function.terminator(block));
        }
    }
}

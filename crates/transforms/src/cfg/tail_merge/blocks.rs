//! Merging of blocks that do the same and go on to the same places.
//!
//! Inlining leaves many of these: landing pads, failed checks and returns. Blocks are looked up by a hash of their
//! contents, successors first, so that whole chains merge in one walk.
//!
//! Time: O(instructions). Only removes blocks, and leaves loops as they are.

use std::hash::{Hash, Hasher};

use midge_ir::{Block, CallKind, EntitySet, Function, Module, Op, SecondaryMap, Value};
use rustc_hash::{FxHashMap, FxHasher};

use super::{may_be_shared, shape, unify};
use crate::{Changed, Context, edit};

/// A block with more instructions than this is not merged, since it seldom has a duplicate.
const LONGEST: usize = 24;
/// A block is not merged if one of its successors has more phis than this.
const MOST_PHIS: usize = 16;

/// Keeps one of each set of equal blocks.
pub fn merge_blocks(function: &mut Function, context: &mut Context) -> Changed {
    if function.block_bound() < 3 {
        return Changed::No;
    }
    let (module, order) = (context.module, context.analyses.order(function));
    let mut positions = function.value_table();
    let mut known = FxHashMap::<u64, Block>::default();
    let (mut exporters, mut changed) = (None, Changed::No);
    for &block in order.reverse_postorder()[1..].iter().rev() {
        let closes_loop = function.successors(block).any(|to| order.is_retreating(block, to));
        if closes_loop || !number(function, block, &mut positions) {
            continue;
        }
        let mut hasher = FxHasher::default();
        function.insts(block).for_each(|inst| std::mem::discriminant(function.op(inst)).hash(&mut hasher));
        for_each_mention(function, block, &positions, |mention| mention.hash(&mut hasher));
        let twin = *known.entry(hasher.finish()).or_insert(block);
        if twin == block || !are_alike(function, module, [twin, block], &positions) {
            continue;
        }
        let exporters = exporters.get_or_insert_with(|| find_exporters(function));
        if !exporters.contains(twin) && !exporters.contains(block) {
            merge(function, module, twin, block);
            changed = Changed::Yes;
        }
    }
    function.sweep();
    changed
}

/// Notes the position of each instruction in `block`, and says whether it is a block that might be merged.
fn number(function: &Function, block: Block, positions: &mut SecondaryMap<Value, u8>) -> bool {
    let is_plain = |first| !matches!(function.op(first), Op::Phi { .. } | Op::Jump);
    if function.label(block).is_some()
        || function.outgoing(block).len() > 2
        || !function.first_inst(block).is_some_and(is_plain)
    {
        return false;
    }
    let mut insts = function.insts(block);
    (0..LONGEST as u8).zip(&mut insts).for_each(|(position, inst)| positions[inst] = position);
    insts.next().is_none() && function.successors(block).all(|to| function.phis(to).nth(MOST_PHIS).is_none())
}

/// Something that a block refers to, in terms that its twin shares.
#[derive(PartialEq, Eq, Hash)]
enum Mention {
    /// The block's own instruction at this position.
    Own(u8),
    Outside(Value),
    Successor(Block),
}

/// Visits the operands of `block`, its successors, and what it gives their phis.
fn for_each_mention(
    function: &Function,
    block: Block,
    positions: &SecondaryMap<Value, u8>,
    mut visit: impl FnMut(Mention),
) {
    let mention = |value| match function.block_of(value) == Some(block) {
        true => Mention::Own(positions[value]),
        false => Mention::Outside(value),
    };
    for inst in function.insts(block) {
        function.for_each_operand(inst, |operand| visit(mention(operand)));
    }
    for edge in function.outgoing(block) {
        visit(Mention::Successor(edge.block));
        function.phis(edge.block).for_each(|phi| visit(mention(function.sources(phi)[edge.index as usize])));
    }
}

fn are_alike(
    function: &Function,
    module: &Module,
    [kept, other]: [Block; 2],
    positions: &SecondaryMap<Value, u8>,
) -> bool {
    let shapes = |block| function.insts(block).map(|inst| shape(function, inst));
    let mentions = |block| {
        let mut mentions = Vec::new();
        for_each_mention(function, block, positions, |mention| mentions.push(mention));
        mentions
    };
    let is_assembly =
        |from| matches!(function.op(function.terminator(from)), Op::Call { kind: CallKind::Branch, .. });
    shapes(kept).eq(shapes(other))
        && mentions(kept) == mentions(other)
        && function.insts(kept).all(|inst| may_be_shared(function, module, inst))
        && !function.predecessors(other).any(is_assembly)
}

/// The blocks whose values are used elsewhere than in themselves and on the edges that leave them.
fn find_exporters(function: &Function) -> EntitySet<Block> {
    let mut exporters = EntitySet::with_capacity(function.block_bound());
    let mut note_use = |value, place| {
        if let Some(home) = function.block_of(value).filter(|&home| home != place) {
            exporters.insert(home);
        }
    };
    for inst in function.values() {
        edit::for_each_use(function, inst, &mut note_use);
    }
    exporters
}

fn merge(function: &mut Function, module: &Module, kept: Block, other: Block) {
    let pairs: Vec<_> = function.insts(kept).zip(function.insts(other)).collect();
    for (inst, twin) in pairs {
        unify(function, module, inst, twin);
        function.take_records(inst);
    }
    while let Some(&edge) = function.incoming(other).last() {
        function.redirect_edge(edge.block, edge.index as usize, kept);
    }
    function.remove_block(other);
}

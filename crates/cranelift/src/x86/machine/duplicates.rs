//! Keeps one of each set of short blocks that do the same and then go to the same place.
//!
//! The register allocator puts copies on each edge by itself, so the edges into one landing pad or one case of a switch
//! often have the same. A block with a call is left alone, since a backtrace could not tell which of them it was.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::instruction::Instruction;
use super::listing::{Flow, Label, Line, Listing};

const LONGEST_BLOCK: usize = 6;

type Key<'a> = (SmallVec<[&'a Instruction; LONGEST_BLOCK]>, Label);

/// The instructions of `block` and the block that follows them, if it is short and simple.
fn key_of<'a>(listing: &'a Listing, block: Label) -> Option<Key<'a>> {
    let next = match listing.end_of(block) {
        Flow::Jump(target) => target,
        Flow::Next | Flow::Removed => block + 1,
        _ => return None,
    };
    let mut instructions = SmallVec::new();
    for line in listing.lines_of(block) {
        match line.flow {
            Flow::Removed | Flow::Jump(_) => {}
            Flow::Next if instructions.len() < LONGEST_BLOCK => instructions.push(&line.instruction),
            _ => return None,
        }
    }
    Some((instructions, next))
}

pub(super) fn merge(listing: &mut Listing) {
    let is_fallen_into = |block: Label| block == 0 || listing.end_of(block - 1).falls_through();
    let (mut kept, mut moved) = (FxHashMap::default(), FxHashMap::default());
    for block in listing.labels() {
        let Some(key @ (_, next)) = key_of(listing, block) else { continue };
        let twin = match kept.entry(key) {
            // A block that only jumps gives way to its target, unless that could lead back to it.
            entry if entry.key().0.is_empty() && next > block => next,
            Entry::Occupied(twin) => *twin.get(),
            Entry::Vacant(entry) => *entry.insert(block),
        };
        if twin != block && !is_fallen_into(block) && (twin < block || !is_removable(listing, twin)) {
            moved.insert(block, twin);
        }
    }
    drop(kept);
    if !moved.is_empty() {
        listing.relabel(|block| *moved.get(&block).unwrap_or(&block));
    }
    for &block in moved.keys() {
        let lines = &mut listing.lines[listing.blocks[block as usize].clone()];
        lines.iter_mut().for_each(Line::remove);
        lines[lines.len() - 1].set_flow(Flow::Unreachable);
    }
}

/// Whether a later step of [`merge`] might remove `block`.
fn is_removable(listing: &Listing, block: Label) -> bool {
    key_of(listing, block).is_some()
}

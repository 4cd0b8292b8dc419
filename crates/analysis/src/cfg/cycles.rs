//! The cycles within a set of blocks, found by trimming the set (McLendon et al., 2005).
//!
//! Time: O(blocks + edges).

use midge_ir::{Block, EntitySet, Function, SecondaryMap};

/// The `allowed` blocks that lie on a cycle of allowed blocks, or on a path of them between two such cycles.
pub fn cyclic_blocks(function: &Function, allowed: impl Fn(Block) -> bool) -> Vec<Block> {
    let blocks = function.blocks().filter(|&block| allowed(block)).collect();
    let (forward, backward) = (|block| function.successors(block), |block| function.predecessors(block));
    after_cycles(after_cycles(blocks, forward), backward)
}

/// Those of `blocks` that a topological sort along `next` leaves over, since a cycle among `blocks` leads to them.
fn after_cycles<I: Iterator<Item = Block>>(mut blocks: Vec<Block>, next: impl Fn(Block) -> I) -> Vec<Block> {
    let mut members = EntitySet::new();
    members.extend(blocks.iter().copied());
    let next = |block| next(block).filter(|&other| members.contains(other));
    let mut in_degrees = SecondaryMap::<Block, u32>::new();
    blocks.iter().flat_map(|&block| next(block)).for_each(|block| in_degrees[block] += 1);
    let mut ready = Vec::from_iter(blocks.iter().copied().filter(|&block| in_degrees[block] == 0));
    while let Some(block) = ready.pop() {
        for other in next(block) {
            in_degrees[other] -= 1;
            ready.extend((in_degrees[other] == 0).then_some(other));
        }
    }
    blocks.retain(|&block| in_degrees[block] > 0);
    blocks
}

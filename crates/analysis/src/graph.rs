//! The view of a control-flow graph that lets one algorithm run forwards and backwards.

use midge_ir::{Block, Function};

/// A directed graph of blocks, with a root.
pub(crate) trait Graph {
    /// One more than the highest block id.
    fn bound(&self) -> usize;

    /// Where searches start. No edge leads to it.
    fn root(&self) -> Block;

    /// The number of edges that leave `block`.
    fn degree(&self, block: Block) -> usize;

    /// The end of edge number `index` out of `block`.
    fn target(&self, block: Block, index: usize) -> Block;

    /// The start of each edge into `block`.
    fn sources(&self, block: Block) -> impl Iterator<Item = Block>;
}

impl Graph for Function {
    fn bound(&self) -> usize {
        self.block_bound()
    }

    fn root(&self) -> Block {
        self.entry()
    }

    fn degree(&self, block: Block) -> usize {
        self.outgoing(block).len()
    }

    fn target(&self, block: Block, index: usize) -> Block {
        self.outgoing(block)[index].block
    }

    fn sources(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors(block)
    }
}

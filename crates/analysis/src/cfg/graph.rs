//! The view of a control-flow graph that lets one algorithm run forwards and backwards.

use midge_ir::{Block, Function, Successor};

/// A directed graph of blocks, with a root.
pub(crate) trait Graph {
    /// An edge, seen from the block that it leaves.
    type Edge;

    /// One more than the highest block id.
    fn bound(&self) -> usize;

    /// Where searches start. No edge leads to it.
    fn root(&self) -> Block;

    /// The edges that leave `block`.
    fn edges(&self, block: Block) -> &[Self::Edge];

    /// Where `edge` leads.
    fn target(edge: &Self::Edge) -> Block;

    /// The start of each edge into `block`.
    fn sources(&self, block: Block) -> impl Iterator<Item = Block>;
}

impl Graph for Function {
    type Edge = Successor;

    fn bound(&self) -> usize {
        self.block_bound()
    }

    fn root(&self) -> Block {
        self.entry()
    }

    fn edges(&self, block: Block) -> &[Successor] {
        self.outgoing(block)
    }

    fn target(edge: &Successor) -> Block {
        edge.block
    }

    fn sources(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors(block)
    }
}

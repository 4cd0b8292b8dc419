//! The orders that one depth-first search gives the reachable blocks.
//!
//! Successors are searched last to first, so that they come first to last in reverse postorder, which then
//! resembles the order of the source.
//!
//! Time: O(blocks + edges), and a sort of the edges that close cycles.

use midge_ir::{Block, EntityRef, EntitySet, Function, Op};

use crate::cfg::graph::Graph;

/// The reachable blocks in reverse postorder.
///
/// Each block comes before its successors, except along the *retreating* edges that close cycles.
/// Blocks that were made after the analysis count as unreachable.
#[derive(Clone, Debug)]
pub struct BlockOrder {
    /// The search fills this from the end, so the order begins at `start`.
    blocks: Vec<Block>,
    start: u32,
    nodes: Vec<Node>,
    retreating: Vec<(Block, Block)>,
}

/// A node of the search tree. Its index among the visits is its *discovery number*.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Visit {
    pub block: Block,
    /// The discovery number of the block from which this one was found. The root has its own.
    pub parent: u32,
}

/// What the search notes of each block.
#[derive(Clone, Copy, Debug)]
struct Node {
    discovery: u32,
    /// Its index in `blocks`, once the search has left it.
    index: u32,
    parent: Block,
    /// The position of the edge from the parent, which has yet to try those before it.
    edge: u32,
}

const UNREACHED: u32 = u32::MAX;

impl BlockOrder {
    /// Orders the blocks of `function`.
    pub fn new(function: &Function) -> Self {
        Self::search(function)
    }

    /// Each block, with the first block of the cyclic region that it lies in, if any. A *cyclic region* is a part of
    /// the order that retreating edges span, so every cycle lies within one. This is quicker to find than the loops.
    pub fn with_cycles(&self, function: &Function) -> impl Iterator<Item = (Block, Option<Block>)> {
        let mut region: Option<(Block, u32)> = None;
        self.reverse_postorder().iter().zip(0..).map(move |(&block, position)| {
            region = region.filter(|&(_, end)| position <= end);
            if !self.retreating.is_empty()
                && let Some(last) = function.predecessors(block).filter_map(|from| self.position(from)).max()
                && last >= position
            {
                region = Some(region.map_or((block, last), |(first, end)| (first, end.max(last))));
            }
            (block, region.map(|(first, _)| first))
        })
    }

    /// The blocks that lead only to a throw or to the program's end, without a loop on the way.
    pub fn throw_blocks(&self, function: &Function) -> EntitySet<Block> {
        let mut throwing = EntitySet::new();
        let returns = |block| {
            function.last_inst(block).is_none_or(|last| matches!(function.op(last), Op::Return { .. }))
        };
        for &block in self.reverse_postorder().iter().rev() {
            if function.successors(block).all(|to| throwing.contains(to)) && !returns(block) {
                throwing.insert(block);
            }
        }
        throwing
    }

    /// The search itself. The parent links serve as its stack.
    pub(crate) fn search<G: Graph>(graph: &G) -> Self {
        let root = graph.root();
        let mut nodes =
            vec![Node { discovery: UNREACHED, index: UNREACHED, parent: root, edge: 0 }; graph.bound()];
        let (mut blocks, mut start, mut retreating) = (vec![root; nodes.len()], nodes.len(), Vec::new());
        if let Some(first) = nodes.get_mut(root.index()) {
            first.discovery = 0;
            let (mut current, mut untried, mut discovered) = (root, graph.edges(root), 1);
            loop {
                while let Some(edge) = untried.split_off_last() {
                    let next = G::target(edge);
                    let node = &mut nodes[next.index()];
                    if node.discovery == UNREACHED {
                        (node.discovery, node.parent, node.edge) =
                            (discovered, current, untried.len() as u32);
                        (current, untried, discovered) = (next, graph.edges(next), discovered + 1);
                    } else if node.index == UNREACHED {
                        retreating.push((current, next));
                    }
                }
                let node = &mut nodes[current.index()];
                start -= 1;
                (blocks[start], node.index) = (current, start as u32);
                if current == root {
                    break;
                }
                current = node.parent;
                if node.edge > 0 {
                    untried = &graph.edges(current)[..node.edge as usize];
                }
            }
        }
        retreating.sort_unstable_by_key(|&(_, to)| nodes[to.index()].index);
        Self { blocks, start: start as u32, nodes, retreating }
    }

    /// The reachable blocks, starting with the entry.
    #[inline]
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.blocks[self.start as usize..]
    }

    /// Where `block` stands in the reverse postorder, if it is reachable.
    #[inline]
    pub fn position(&self, block: Block) -> Option<u32> {
        self.nodes
            .get(block.index())
            .filter(|node| node.index != UNREACHED)
            .map(|node| node.index - self.start)
    }

    /// Whether some path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block).is_some()
    }

    /// Whether an edge between these blocks is reachable and closes a cycle. Every cycle has such an edge.
    #[inline]
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.position(from).zip(self.position(to)).is_some_and(|(from, to)| to <= from)
    }

    /// Whether a retreating edge leads to `block`, as one does to the header of each loop.
    #[inline]
    pub fn is_header(&self, function: &Function, block: Block) -> bool {
        !self.retreating.is_empty()
            && function.predecessors(block).any(|from| self.is_retreating(from, block))
    }

    /// The start and end of each retreating edge, in the order of their ends.
    #[inline]
    pub(crate) fn retreating_edges(&self) -> &[(Block, Block)] {
        &self.retreating
    }

    /// The search tree, in preorder.
    pub(crate) fn visits(&self) -> Vec<Visit> {
        let mut visits: Vec<_> =
            self.reverse_postorder().iter().map(|&block| Visit { block, parent: 0 }).collect();
        for &block in self.reverse_postorder() {
            let node = self.nodes[block.index()];
            visits[node.discovery as usize] =
                Visit { block, parent: self.nodes[node.parent.index()].discovery };
        }
        visits
    }

    /// The index of `block` among the [visits](Self::visits), if it is reachable.
    #[inline]
    pub(crate) fn discovery(&self, block: Block) -> Option<u32> {
        Some(self.nodes[block.index()].discovery).filter(|&number| number != UNREACHED)
    }
}

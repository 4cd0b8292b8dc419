//! The orders that one depth-first search gives the reachable blocks.
//!
//! Successors are searched last to first, so that they come first to last in reverse postorder, which then
//! resembles the order of the source.
//!
//! Time: O(blocks + edges), and a sort of the edges that close cycles.

use midge_ir::{Block, EntityRef, EntitySet, Function, Op};

use crate::graph::Graph;

/// The reachable blocks in reverse postorder.
///
/// Each block comes before its successors, except along the *retreating* edges that close cycles.
/// Blocks that were made after the analysis count as unreachable.
#[derive(Clone, Debug)]
pub struct BlockOrder {
    reverse_postorder: Vec<Block>,
    visits: Vec<Visit>,
    numbers: Vec<Numbers>,
    retreating: Vec<(Block, Block)>,
}

/// A node of the search tree. Its index among the visits is its *discovery number*.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Visit {
    pub block: Block,
    /// The discovery number of the block from which this one was found. The root has its own.
    pub parent: u32,
    /// The position of the edge from there. The parent has yet to try those before it.
    edge: u32,
}

#[derive(Clone, Copy, Debug)]
struct Numbers {
    discovery: u32,
    position: u32,
}

const UNREACHED: u32 = u32::MAX;

impl BlockOrder {
    /// Orders the blocks of `function`.
    pub fn new(function: &Function) -> Self {
        Self::search(function)
    }

    /// Each block, with the first of the stretch that it lies in, if any. A *stretch* of the order is one that
    /// retreating edges span, so every cycle lies within one.
    pub fn with_cycles(&self, function: &Function) -> impl Iterator<Item = (Block, Option<Block>)> {
        let mut stretch: Option<(Block, u32)> = None;
        self.reverse_postorder.iter().zip(0..).map(move |(&block, position)| {
            stretch = stretch.filter(|&(_, end)| position <= end);
            if !self.retreating.is_empty()
                && let Some(last) = function.predecessors(block).filter_map(|from| self.position(from)).max()
                && last >= position
            {
                stretch = Some(stretch.map_or((block, last), |(first, end)| (first, end.max(last))));
            }
            (block, stretch.map(|(first, _)| first))
        })
    }

    /// The blocks that lead only to a throw or to the program's end, without a loop on the way.
    pub fn throw_blocks(&self, function: &Function) -> EntitySet<Block> {
        let mut throwing = EntitySet::with_capacity(self.numbers.len());
        for &block in self.reverse_postorder.iter().rev() {
            let returns =
                function.last_inst(block).is_none_or(|last| matches!(function.op(last), Op::Return { .. }));
            if !returns && function.successors(block).all(|to| throwing.contains(to)) {
                throwing.insert(block);
            }
        }
        throwing
    }

    /// The search itself. The parent links serve as its stack.
    pub(crate) fn search<G: Graph>(graph: &G) -> Self {
        let mut numbers = vec![Numbers { discovery: UNREACHED, position: UNREACHED }; graph.bound()];
        let root = Visit { block: graph.root(), parent: 0, edge: 0 };
        let (mut visits, mut blocks) = (vec![root; numbers.len()], vec![root.block; numbers.len()]);
        let mut retreating = Vec::new();
        let (mut discovered, mut finished) = (0, 0);
        if !numbers.is_empty() {
            let (mut current, mut untried) = (0, graph.edges(root.block));
            (numbers[root.block.index()].discovery, discovered) = (0, 1);
            while finished < discovered {
                if let Some(edge) = untried.split_off_last() {
                    let block = G::target(edge);
                    let target = &mut numbers[block.index()];
                    if target.discovery == UNREACHED {
                        target.discovery = discovered as u32;
                        visits[discovered] =
                            Visit { block, parent: current as u32, edge: untried.len() as u32 };
                        (current, untried) = (discovered, graph.edges(block));
                        discovered += 1;
                    } else if target.position == UNREACHED {
                        retreating.push((visits[current].block, block));
                    }
                } else {
                    let Visit { block, parent, edge } = visits[current];
                    // Until the blocks have been counted, a position only marks one as finished.
                    (blocks[finished], numbers[block.index()].position) = (block, 0);
                    finished += 1;
                    current = parent as usize;
                    untried = &graph.edges(visits[current].block)[..edge as usize];
                }
            }
        }
        visits.truncate(finished);
        blocks.truncate(finished);
        blocks.reverse();
        for (block, position) in blocks.iter().zip(0..) {
            numbers[block.index()].position = position;
        }
        retreating.sort_unstable_by_key(|&(_, to)| numbers[to.index()].position);
        Self { reverse_postorder: blocks, visits, numbers, retreating }
    }

    /// The reachable blocks, starting with the entry.
    #[inline]
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// Where `block` stands in the reverse postorder, if it is reachable.
    #[inline]
    pub fn position(&self, block: Block) -> Option<u32> {
        self.numbers.get(block.index()).map(|numbers| numbers.position).filter(|&at| at != UNREACHED)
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

    /// The start and end of each retreating edge, in the order of their ends.
    #[inline]
    pub(crate) fn retreating_edges(&self) -> &[(Block, Block)] {
        &self.retreating
    }

    /// The search tree, in preorder.
    #[inline]
    pub(crate) fn visits(&self) -> &[Visit] {
        &self.visits
    }

    /// The index of `block` among the [visits](Self::visits), if it is reachable.
    #[inline]
    pub(crate) fn discovery(&self, block: Block) -> Option<u32> {
        Some(self.numbers[block.index()].discovery).filter(|&number| number != UNREACHED)
    }
}

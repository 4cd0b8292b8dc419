//! The orders that one depth-first search gives the reachable blocks.
//!
//! Successors are searched last to first, so that they come first to last in reverse postorder, which then
//! resembles the order of the source.
//!
//! Time: O(blocks + edges).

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
}

/// A node of the search tree. Its index among the visits is its *discovery number*.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Visit {
    pub block: Block,
    /// The discovery number of the block from which this one was found. The root has its own.
    pub parent: u32,
    /// How many successors the search has yet to try.
    untried: u32,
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
            let latches = function.predecessors(block).filter_map(|from| self.position(from));
            if let Some(last) = latches.max().filter(|&last| last >= position) {
                stretch = Some(stretch.map_or((block, last), |(first, end)| (first, end.max(last))));
            }
            (block, stretch.map(|(first, _)| first))
        })
    }

    /// The blocks that lead only to a throw or to the program's end, without a loop on the way.
    pub fn throw_blocks(&self, function: &Function) -> EntitySet<Block> {
        let mut throwing = EntitySet::new();
        for &block in self.reverse_postorder.iter().rev() {
            let returns =
                function.last_inst(block).is_none_or(|last| matches!(function.op(last), Op::Return { .. }));
            if !returns && function.successors(block).all(|to| throwing.contains(to)) {
                throwing.insert(block);
            }
        }
        throwing
    }

    pub(crate) fn search(graph: &impl Graph) -> Self {
        let mut order = Self {
            reverse_postorder: Vec::with_capacity(graph.bound()),
            visits: Vec::with_capacity(graph.bound()),
            numbers: vec![Numbers { discovery: UNREACHED, position: UNREACHED }; graph.bound()],
        };
        if graph.bound() > 0 {
            order.list_in_postorder(graph);
        }
        order.reverse_postorder.reverse();
        for (block, position) in order.reverse_postorder.iter().zip(0..) {
            order.numbers[block.index()].position = position;
        }
        order
    }

    /// The search itself. The parent links serve as its stack.
    fn list_in_postorder(&mut self, graph: &impl Graph) {
        let mut current = self.discover(graph, graph.root(), 0);
        loop {
            let visit = &mut self.visits[current as usize];
            if visit.untried > 0 {
                visit.untried -= 1;
                let next = graph.target(visit.block, visit.untried as usize);
                if self.numbers[next.index()].discovery == UNREACHED {
                    current = self.discover(graph, next, current);
                }
            } else {
                self.reverse_postorder.push(visit.block);
                if current == 0 {
                    return;
                }
                current = visit.parent;
            }
        }
    }

    #[inline]
    fn discover(&mut self, graph: &impl Graph, block: Block, parent: u32) -> u32 {
        let number = self.visits.len() as u32;
        self.numbers[block.index()].discovery = number;
        self.visits.push(Visit { block, parent, untried: graph.degree(block) as u32 });
        number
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

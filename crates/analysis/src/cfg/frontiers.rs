//! Dominance frontiers, and their closure, which is where a variable needs phis.
//!
//! The frontier of a block holds the blocks where its dominance ends: it dominates one of their predecessors,
//! but does not strictly dominate them. So an edge puts its target in the frontier of its source, and of the
//! source's ancestors up to the target's immediate dominator.
//!
//! Listing all frontiers is the quickest way to close many sets, but the lists can be quadratic in size, as
//! in a deep nest of loops. Past a budget, [`IteratedFrontier`] searches an index of the edges instead. Either
//! way a query never looks at the parts of the function that have no bearing on its answer.

use std::collections::BinaryHeap;
use std::ops::{ControlFlow, Range};

use midge_ir::{Block, EntityRef, Function, PackedOption, Version};

use crate::Dominators;
use crate::groups::Groups;

/// The dominance frontier of every reachable block. Time and space are the sum of their sizes.
#[derive(Clone, Debug)]
pub struct DominanceFrontiers(Groups<Block, Block>);

impl DominanceFrontiers {
    /// Lists the frontiers of `function`.
    pub fn new(function: &Function, dominators: &Dominators) -> Self {
        Self::within(usize::MAX, function, dominators).expect("no list reaches the size of the address space")
    }

    /// Lists the frontiers, unless they have more than `budget` members in all.
    fn within(budget: usize, function: &Function, dominators: &Dominators) -> Option<Self> {
        let mut pairs = Vec::with_capacity(2 * dominators.preorder().len());
        let mut latest = vec![PackedOption::default(); function.block_bound()];
        for &join in dominators.preorder().iter().filter(|&&block| function.incoming(block).len() > 1) {
            let top = dominators.parent(join);
            for source in function.predecessors(join).filter(|&block| dominators.order().is_reachable(block))
            {
                let mut runner = Some(source);
                while runner != top
                    && let Some(block) = runner
                    && latest[block.index()] != join.into()
                {
                    latest[block.index()] = join.into();
                    pairs.push((block, join));
                    runner = dominators.parent(block);
                }
            }
            if pairs.len() > budget {
                return None;
            }
        }
        Some(Self(Groups::new(function.block_bound(), &pairs)))
    }

    /// The frontier of `block`, in the dominator tree's preorder.
    #[inline]
    pub fn of(&self, block: Block) -> &[Block] {
        self.0.get(block)
    }
}

/// Finds iterated dominance frontiers in one function, and keeps its tables until the graph changes.
#[derive(Default)]
pub struct IteratedFrontier {
    /// The frontiers, and the version of the graph that they describe.
    frontiers: Option<(Version, Frontiers)>,
    /// The number of the current query. Marks hold the number of the query that made them, so none is cleared.
    query: u64,
    marks: Vec<Marks>,
    work: Vec<Block>,
}

/// The limits of one [search](IteratedFrontier::search).
pub struct FrontierSearch<F> {
    /// Only the blocks that this strictly dominates are found.
    pub top: Block,
    /// How many members of frontiers may be looked at.
    pub most_steps: usize,
    /// Whether a block is wanted. The search does not go on from the others, which prunes the phis of a dead variable.
    pub admits: F,
}

enum Frontiers {
    Listed(DominanceFrontiers),
    Indexed(EdgeIndex),
}

#[derive(Clone, Copy, Default)]
struct Marks {
    queued: u64,
    found: u64,
}

/// The mean size of a frontier up to which they are listed.
const LIST_BUDGET_PER_BLOCK: usize = 8;

impl IteratedFrontier {
    /// Fills `out` with the blocks where different `definitions` meet, or meet what comes from the entry.
    ///
    /// Definitions may repeat, and unreachable ones are ignored. Equal queries give their answers in the same order.
    pub fn compute(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        definitions: impl IntoIterator<Item = Block>,
        out: &mut Vec<Block>,
    ) {
        self.compute_below(function, dominators, function.entry(), definitions, out);
    }

    /// As [`Self::compute`], but finds only the blocks that `top` strictly dominates, and does not pay for the others.
    pub fn compute_below(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        top: Block,
        definitions: impl IntoIterator<Item = Block>,
        out: &mut Vec<Block>,
    ) {
        let search = FrontierSearch { top, most_steps: usize::MAX, admits: |_| true };
        self.search(function, dominators, search, definitions, out);
    }

    /// As [`Self::compute_below`], within the limits of `search`. Gives the steps that it took, unless it gave up.
    pub fn search(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        search: FrontierSearch<impl Fn(Block) -> bool>,
        definitions: impl IntoIterator<Item = Block>,
        out: &mut Vec<Block>,
    ) -> Option<usize> {
        out.clear();
        if dominators.preorder().len() < 2 {
            return Some(0);
        }
        self.query += 1;
        self.marks.resize(function.block_bound(), Marks::default());
        for block in definitions.into_iter().filter(|&block| dominators.dominates(search.top, block)) {
            if std::mem::replace(&mut self.marks[block.index()].queued, self.query) != self.query {
                self.work.push(block);
            }
        }
        self.close(function, dominators, search, out)
    }

    /// Adds the frontier of each queued block to `out`, as far as `search` wants it, and queues that in turn.
    fn close(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        FrontierSearch { top, most_steps, admits }: FrontierSearch<impl Fn(Block) -> bool>,
        out: &mut Vec<Block>,
    ) -> Option<usize> {
        let (floor, mut steps) = (dominators.depth(top), 0);
        self.frontiers.take_if(|(version, _)| version != function.graph_version());
        let (_, frontiers) = self.frontiers.get_or_insert_with(|| {
            let budget = LIST_BUDGET_PER_BLOCK * dominators.preorder().len();
            let frontiers = DominanceFrontiers::within(budget, function, dominators)
                .map_or_else(|| Frontiers::Indexed(EdgeIndex::new(function, dominators)), Frontiers::Listed);
            (function.graph_version().clone(), frontiers)
        });
        if let Frontiers::Indexed(index) = frontiers {
            index.set_floor(floor);
        }
        while let Some(block) = self.work.pop() {
            let found = |join: Block| {
                let marks = &mut self.marks[join.index()];
                if marks.found != self.query && dominators.depth(join) > floor && admits(join) {
                    out.push(join);
                    if marks.queued != self.query {
                        self.work.push(join);
                    }
                    *marks = Marks { queued: self.query, found: self.query };
                }
                steps += 1;
                if steps > most_steps { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let flow = match frontiers {
                Frontiers::Listed(lists) => lists.of(block).iter().copied().try_for_each(found),
                Frontiers::Indexed(index) => index.take_frontier(dominators, block, found),
            };
            if flow.is_break() {
                self.work.clear();
            }
        }
        if let Frontiers::Indexed(index) = frontiers {
            index.restore();
        }
        (steps <= most_steps).then_some(steps)
    }
}

/// The frontiers in linear space, with O(log n) time for each member that is reported.
///
/// Edges are sorted by the preorder of their sources, so those under one block are a range. An edge's *reach*
/// is the least depth at which it adds to a frontier. A tree of minima finds the edges of a range that reach
/// a given depth.
struct EdgeIndex {
    /// The first edge of each block of the preorder, and then the number of edges.
    starts: Vec<u32>,
    targets: Vec<Block>,
    /// Node *i* is the minimum of nodes 2*i* and 2*i* + 1. The second half holds the edges' reaches.
    minima: Vec<u32>,
    /// The leaves that the current query has reported, and their reaches.
    taken: Vec<(usize, u32)>,
    /// The current query wants only the blocks that are deeper than this in the dominator tree.
    floor: u32,
    /// The reach and leaf of each edge that was removed from the tree because its reach is at most `floor`. It is put
    /// back when a query sets a smaller `floor`.
    shelved: BinaryHeap<(u32, usize)>,
    work: Vec<usize>,
}

impl EdgeIndex {
    fn new(function: &Function, dominators: &Dominators) -> Self {
        let (mut starts, mut targets, mut reaches) = (vec![0], Vec::new(), Vec::new());
        let mut latest_source = vec![None; function.block_bound()];
        for &source in dominators.preorder() {
            for target in function.successors(source) {
                // Where an earlier edge already puts the target in a frontier, this one need not.
                let reach = match latest_source[target.index()].replace(source) {
                    Some(earlier) => dominators.depth(dominators.common_dominator(earlier, source)) + 1,
                    None => dominators.depth(target),
                };
                if reach <= dominators.depth(source) {
                    targets.push(target);
                    reaches.push(reach);
                }
            }
            starts.push(targets.len() as u32);
        }
        let mut minima = reaches.repeat(2);
        for node in (1..reaches.len()).rev() {
            minima[node] = minima[2 * node].min(minima[2 * node + 1]);
        }
        Self {
            starts,
            targets,
            minima,
            taken: Vec::new(),
            floor: 0,
            shelved: BinaryHeap::new(),
            work: Vec::new(),
        }
    }

    fn set_floor(&mut self, floor: u32) {
        self.floor = floor;
        while let Some(&(reach, leaf)) = self.shelved.peek().filter(|&&(reach, _)| reach > floor) {
            self.shelved.pop();
            self.set_leaf(leaf, reach);
        }
    }

    /// Reports the frontier of `block`, except through edges that were taken since the last [`Self::restore`].
    fn take_frontier(
        &mut self,
        dominators: &Dominators,
        block: Block,
        mut report: impl FnMut(Block) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if !dominators.order().is_reachable(block) {
            return ControlFlow::Continue(());
        }
        let subtree = dominators.interval(block);
        self.queue_cover(self.starts[subtree.start] as usize..self.starts[subtree.end] as usize);
        while let Some(node) = self.work.pop() {
            if self.minima[node] > dominators.depth(block) {
                continue;
            }
            if let Some(edge) = node.checked_sub(self.targets.len()) {
                if self.minima[node] <= self.floor {
                    self.shelved.push((self.minima[node], node));
                } else {
                    report(self.targets[edge])?;
                    self.taken.push((node, self.minima[node]));
                }
                self.set_leaf(node, u32::MAX);
            } else {
                self.work.extend([2 * node, 2 * node + 1]);
            }
        }
        ControlFlow::Continue(())
    }

    /// Queues the O(log n) nodes whose leaves are exactly `edges`.
    fn queue_cover(&mut self, edges: Range<usize>) {
        let (mut low, mut high) = (edges.start + self.targets.len(), edges.end + self.targets.len());
        while low < high {
            self.work.extend((low % 2 == 1).then_some(low));
            self.work.extend((high % 2 == 1).then_some(high - 1));
            (low, high) = (low.div_ceil(2), high / 2);
        }
    }

    fn set_leaf(&mut self, mut node: usize, reach: u32) {
        self.minima[node] = reach;
        while node > 1 {
            node /= 2;
            self.minima[node] = self.minima[2 * node].min(self.minima[2 * node + 1]);
        }
    }

    fn restore(&mut self) {
        self.work.clear();
        while let Some((leaf, reach)) = self.taken.pop() {
            self.set_leaf(leaf, reach);
        }
    }
}

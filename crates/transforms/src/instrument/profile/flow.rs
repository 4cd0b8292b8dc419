//! A function's control flow as a circulation, in which a few edges determine all (Knuth and Stevenson, 1973).
//!
//! One more node stands for the outside, which leads to the entry and is led to by each block without successors. What enters a
//! node then leaves it, so only the edges that are not in some spanning tree need counters. Exceptions are left out, with all
//! that only they reach.
//!
//! A profile names edges by their positions here, so their order is part of its format.

use midge_analysis::{Analyses, BlockFrequencies, BlockOrder, DisjointSets};
use midge_ir::{Block, EntitySet, Function, Op, Value};
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

/// The graph of one function.
pub(super) struct Flow {
    /// The blocks in reverse postorder. Their positions are the nodes, and the outside is the next.
    pub blocks: Vec<Block>,
    /// The edge to the entry, and then the edges out of each block.
    pub edges: Vec<Edge>,
    /// The indirect calls, each with its node.
    pub sites: Vec<(usize, Value)>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    /// Its position among the successors of its block, unless it touches the outside.
    pub index: Option<usize>,
}

/// Where an edge is counted.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// At the start of a block that runs as often.
    Start(Block),
    /// In a new block on the edge with this position among the successors of that block.
    Middle(Block, usize),
}

/// The successors of `block` that no exception leads to, each with its position.
fn ordinary_successors(function: &Function, block: Block) -> impl Iterator<Item = (usize, Block)> {
    function
        .successors(block)
        .enumerate()
        .filter(|&(_, to)| !function.op(function.first_non_phi(to)).is_pad())
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let (mut reached, mut pending) = (EntitySet::new(), vec![function.entry()]);
        while let Some(block) = pending.pop() {
            if reached.insert(block) {
                pending.extend(ordinary_successors(function, block).map(|(_, to)| to));
            }
        }
        let mut blocks = BlockOrder::new(function).reverse_postorder().to_vec();
        blocks.retain(|&block| reached.contains(block));
        let (mut nodes, outside) = (function.block_table(), blocks.len());
        blocks.iter().enumerate().for_each(|(node, &block)| nodes[block] = node);

        let (mut edges, mut sites) = (vec![Edge { from: outside, to: 0, index: None }], Vec::new());
        for (from, &block) in blocks.iter().enumerate() {
            let earlier = edges.len();
            edges.extend(ordinary_successors(function, block).map(|(at, to)| Edge {
                from,
                to: nodes[to],
                index: Some(at),
            }));
            edges.extend((edges.len() == earlier).then_some(Edge { from, to: outside, index: None }));
            let is_indirect = |&inst: &Value| matches!(*function.op(inst), Op::Call { callee, .. } if !function.op(callee).is_constant());
            sites.extend(function.insts(block).filter(is_indirect).map(|call| (from, call)));
        }
        Self { blocks, edges, sites }
    }

    /// A hash of the graph and of the places of the indirect calls.
    pub fn shape(&self) -> u64 {
        let ends = self.edges.iter().flat_map(|edge| [edge.from, edge.to]);
        let numbers = [self.edges.len()].into_iter().chain(ends).chain(self.sites.iter().map(|site| site.0));
        xxh3_64(&Vec::from_iter(numbers.flat_map(|number| (number as u32).to_le_bytes())))
    }

    /// Where `edge` can be counted. A computed `goto` may leave no place.
    pub fn place(&self, function: &Function, Edge { from, to, index }: Edge) -> Option<Place> {
        let Some(&block) = self.blocks.get(from) else { return Some(Place::Start(function.entry())) };
        let Some(index) = index.filter(|_| ordinary_successors(function, block).nth(1).is_some()) else {
            return Some(Place::Start(block));
        };
        match function.op(function.terminator(block)) {
            _ if function.incoming(self.blocks[to]).len() == 1 => Some(Place::Start(self.blocks[to])),
            Op::Branch { .. } | Op::Switch { .. } => Some(Place::Middle(block, index)),
            _ => None,
        }
    }

    /// The positions of the edges that need counters: the first, and those outside a spanning tree of the most frequent.
    pub fn counted_edges(&self, function: &Function) -> Vec<u32> {
        let frequencies = BlockFrequencies::new(function, &mut Analyses::default());
        let frequency = |node: usize| self.blocks.get(node).map_or(1.0, |&block| frequencies.of(block));
        let cost = |edge: Edge| match self.place(function, edge) {
            Some(_) => frequency(edge.from).min(frequency(edge.to)),
            None => f32::INFINITY,
        };
        let mut order: Vec<_> =
            self.edges.iter().zip(0..).skip(1).map(|(&edge, at)| (cost(edge), edge, at)).collect();
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut trees, mut counted) = (DisjointSets::new(self.blocks.len() + 1), vec![0]);
        for (_, Edge { from, to, .. }, at) in order {
            if trees.find(from) == trees.find(to) { counted.push(at) } else { trees.join(from, to) }
        }
        counted.sort_unstable();
        counted
    }

    /// The count of each edge, given those of the `counted` ones, unless there are no such edges.
    pub fn solve(&self, counted: impl Iterator<Item = (u32, u64)>) -> Option<Vec<u64>> {
        let mut counts: Vec<Option<i128>> = vec![None; self.edges.len()];
        for (at, count) in counted {
            *counts.get_mut(at as usize)? = Some(count.into());
        }
        // For each node, what is known to enter less what is known to leave, and the other edges.
        let mut surplus = vec![0; self.blocks.len() + 1];
        let mut open = vec![SmallVec::<[usize; 4]>::new(); surplus.len()];
        for (at, (&Edge { from, to, .. }, &count)) in self.edges.iter().zip(&counts).enumerate() {
            surplus[to] += count.unwrap_or(0);
            surplus[from] -= count.unwrap_or(0);
            [from, to].into_iter().filter(|_| count.is_none()).for_each(|node| open[node].push(at));
        }
        // The open edges are a tree, and the one at a leaf carries the leaf's surplus.
        let mut degrees: Vec<usize> = open.iter().map(SmallVec::len).collect();
        let mut leaves: Vec<usize> = (0..degrees.len()).filter(|&node| degrees[node] == 1).collect();
        while let Some(leaf) = leaves.pop() {
            let Some(&at) = open[leaf].iter().find(|&&at| counts[at].is_none()) else { continue };
            let Edge { from, to, .. } = self.edges[at];
            let (other, count) = if from == leaf { (to, surplus[leaf]) } else { (from, -surplus[leaf]) };
            counts[at] = Some(count);
            surplus[other] += std::mem::take(&mut surplus[leaf]);
            degrees[other] -= 1;
            leaves.extend((degrees[other] == 1).then_some(other));
        }
        let counts = counts.into_iter().map(|count| Some(count?.clamp(0, u64::MAX.into()) as u64));
        Some(self.connected(counts.collect::<Option<_>>()?))
    }

    /// `counts`, with some way from the entry to each block that ran. A function that is left by `exit` or `longjmp` breaks the
    /// circulation, so that an edge which was taken may have come out as zero.
    fn connected(&self, mut counts: Vec<u64>) -> Vec<u64> {
        let mut busiest_entrance = vec![None::<usize>; self.blocks.len() + 1];
        let mut has_run = vec![false; busiest_entrance.len()];
        for (at, &Edge { from, to, .. }) in self.edges.iter().enumerate() {
            has_run[from] |= counts[at] > 0;
            if from < to && busiest_entrance[to].is_none_or(|other| counts[other] < counts[at]) {
                busiest_entrance[to] = Some(at);
            }
        }
        for node in (1..self.blocks.len()).rev() {
            if let Some(at) = busiest_entrance[node].filter(|_| has_run[node]) {
                (counts[at], has_run[self.edges[at].from]) = (counts[at].max(1), true);
            }
        }
        counts
    }
}

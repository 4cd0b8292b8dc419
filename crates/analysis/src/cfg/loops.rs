//! The loop forest, by Havlak's algorithm with Ramalingam's repair.
//!
//! A loop is a strongly connected set of blocks, as large as possible. Its *header* is the block that a
//! depth-first search finds first, and the loops inside it are those that remain without the header. A loop is
//! *reducible* if it can be entered at the header alone.
//!
//! Headers are tried from the bottom of the search tree up. Each walks backwards from its retreating edges, and
//! collapses what it meets into itself. An edge that enters a loop from the side would lead that walk astray, so
//! each edge stays hidden until the nearest common ancestor of its ends has its turn. A reducible graph has no
//! such edges, and needs none of that.
//!
//! Time: O(edges × log blocks). Space: O(blocks), since a loop's blocks are a slice of its parent's.

use midge_ir::{Block, EntityRef, Function, PackedOption, PrimaryMap};

use crate::cfg::order::Visit;
use crate::{BlockOrder, Dominators};

/// A loop of one [`Loops`]. It has a higher handle than the loops around it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
cranelift_entity::entity_impl!(Loop, "loop");

/// The loops among the reachable blocks, and how they nest.
#[derive(Clone, Debug, Default)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    /// The reachable blocks, with each loop in one piece. Empty if there are no loops, as `places` is.
    layout: Vec<Block>,
    places: Vec<Place>,
}

#[derive(Clone, Copy, Debug)]
struct LoopData {
    parent: PackedOption<Loop>,
    depth: u32,
    /// Its part of the layout.
    start: u32,
    end: u32,
    reducible: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Place {
    innermost: PackedOption<Loop>,
    /// Where the block is in the layout. An unreachable one has zero, like the entry, which is in no loop.
    slot: u32,
}

impl Loops {
    /// Finds the loops of `function`.
    pub fn new(function: &Function, dominators: &Dominators) -> Self {
        let order = dominators.order();
        let blocks = order.reverse_postorder();
        if order.retreating_edges().is_empty() {
            return Self::default();
        }
        let mut loops = Self {
            loops: PrimaryMap::new(),
            layout: blocks.to_vec(),
            places: vec![Place::default(); function.block_bound()],
        };
        loops.lay_out(dominators, &Nesting::find(function, dominators));
        loops
    }

    /// Assigns the blocks to positions in the layout, in reverse postorder. A header comes before the rest of its loop,
    /// and reserves room for it.
    fn lay_out(&mut self, dominators: &Dominators, nesting: &Nesting) {
        let order = dominators.order();
        let mut outside = 0;
        let mut back_edges = order.retreating_edges().chunk_by(|a, b| a.1 == b.1).peekable();
        for &block in order.reverse_postorder() {
            let node = nesting.nodes[block.index()];
            let parent = node.header.expand().and_then(|header| self.innermost(header));
            let next = parent.map_or(&mut outside, |parent| &mut self.loops[parent].end);
            let slot = *next;
            *next += node.size;

            let own = back_edges.next_if(|edges| edges[0].1 == block).map(|edges| {
                self.loops.push(LoopData {
                    parent: parent.into(),
                    depth: parent.map_or(0, |parent| self.loops[parent].depth) + 1,
                    start: slot,
                    end: slot + 1,
                    reducible: edges.iter().all(|&(latch, _)| dominators.dominates(block, latch)),
                })
            });
            self.layout[slot as usize] = block;
            self.places[block.index()] = Place { innermost: own.or(parent).into(), slot };
        }
    }

    #[inline]
    fn place(&self, block: Block) -> Place {
        self.places.get(block.index()).copied().unwrap_or_default()
    }

    /// The number of loops.
    #[inline]
    pub fn len(&self) -> usize {
        self.loops.len()
    }

    /// Whether the reachable blocks have no cycle.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// All the loops, each before those inside it.
    #[inline]
    pub fn outermost_first(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    /// All the loops, each before those around it.
    #[inline]
    pub fn innermost_first(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys().rev()
    }

    /// The smallest loop that holds `block`.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.place(block).innermost.expand()
    }

    /// The number of loops that hold `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }

    /// The smallest loop around `id`.
    #[inline]
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent.expand()
    }

    /// The block where `id` is entered, or for an irreducible loop the first such block.
    #[inline]
    pub fn header(&self, id: Loop) -> Block {
        self.blocks(id)[0]
    }

    /// Whether the header is the only way into `id`, and so dominates all of it.
    #[inline]
    pub fn is_reducible(&self, id: Loop) -> bool {
        self.loops[id].reducible
    }

    /// Whether `block` is in `id` or in a loop inside it, in constant time.
    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        (self.loops[id].start..self.loops[id].end).contains(&self.place(block).slot)
    }

    /// The blocks of `id` and of the loops inside it, the header first. If all those loops are reducible, each
    /// block follows its predecessors, except along edges back to a header.
    #[inline]
    pub fn blocks(&self, id: Loop) -> &[Block] {
        &self.layout[self.loops[id].start as usize..self.loops[id].end as usize]
    }

    /// The reachable blocks with each loop [in one piece](Self::blocks), unless there are no loops.
    pub(crate) fn layout(&self) -> Option<&[Block]> {
        (!self.is_empty()).then_some(&self.layout)
    }

    /// The start of each edge from within `id` to its header.
    pub fn latches(&self, function: &Function, id: Loop) -> impl Iterator<Item = Block> {
        function.predecessors(self.header(id)).filter(move |&block| self.contains(id, block))
    }

    /// The start and end of each edge that leaves `id`. This looks at all its blocks.
    pub fn exits(&self, function: &Function, id: Loop) -> impl Iterator<Item = (Block, Block)> {
        self.blocks(id)
            .iter()
            .flat_map(|&from| function.successors(from).map(move |to| (from, to)))
            .filter(move |&(_, to)| !self.contains(id, to))
    }
}

/// The graph while its loops are collapsed.
struct Nesting {
    nodes: Vec<Node>,
    /// The edges that are not retreating, if the graph is irreducible. Each is in one `hidden` or `entering` list.
    edges: Vec<Edge>,
}

#[derive(Clone, Copy)]
struct Node {
    /// The header of the smallest loop that holds this block and that it does not head itself.
    header: PackedOption<Block>,
    /// The union-find link: a header that this has been collapsed into, or else the block itself.
    leader: Block,
    /// The number of blocks collapsed into it, itself included.
    size: u32,
    /// The first of the edges whose ends have it as their nearest common ancestor.
    hidden: u32,
    /// The first of the revealed edges that lead into it.
    entering: u32,
}

#[derive(Clone, Copy)]
struct Edge {
    from: Block,
    to: Block,
    next: u32,
}

/// Ends a list of edges.
const END: u32 = u32::MAX;

impl Nesting {
    fn find(function: &Function, dominators: &Dominators) -> Self {
        let node = |leader| Node { header: None.into(), leader, size: 1, hidden: END, entering: END };
        let mut nesting = Self { nodes: function.block_ids().map(node).collect(), edges: Vec::new() };
        let order = dominators.order();
        let mut work = Vec::with_capacity(order.reverse_postorder().len());
        if dominators.is_reducible() {
            for &(latch, header) in order.retreating_edges().iter().rev() {
                work.push(latch);
                while let Some(member) = nesting.collapse_next(header, &mut work) {
                    work.extend(function.predecessors(member).filter(|&from| order.is_reachable(from)));
                }
            }
            return nesting;
        }
        let visits = order.visits();
        nesting.hide_edges(function, order, &visits);
        for header in visits.iter().rev().map(|visit| visit.block) {
            nesting.reveal_edges(header);
            work.extend(function.predecessors(header).filter(|&from| order.is_retreating(from, header)));
            while let Some(member) = nesting.collapse_next(header, &mut work) {
                let edge = |at: u32| nesting.edges.get(at as usize);
                let first = edge(nesting.nodes[member.index()].entering);
                work.extend(std::iter::successors(first, |last| edge(last.next)).map(|edge| edge.from));
            }
        }
        nesting
    }

    fn hide_edges(&mut self, function: &Function, order: &BlockOrder, visits: &[Visit]) {
        // The discovery numbers from the root of the search tree down to the current block.
        let mut path = Vec::new();
        for (visit, number) in visits.iter().zip(0..) {
            while path.pop_if(|last| *last > visit.parent).is_some() {}
            path.push(number);
            let from = visit.block;
            for to in function.successors(from).filter(|&to| !order.is_retreating(from, to)) {
                let shared = path.partition_point(|&ancestor| Some(ancestor) <= order.discovery(to));
                let ancestor = visits[path[shared - 1] as usize].block;
                let next =
                    std::mem::replace(&mut self.nodes[ancestor.index()].hidden, self.edges.len() as u32);
                self.edges.push(Edge { from, to, next });
            }
        }
    }

    fn reveal_edges(&mut self, ancestor: Block) {
        let mut at = self.nodes[ancestor.index()].hidden;
        while let Some(&edge) = self.edges.get(at as usize) {
            let leader = self.leader(edge.to);
            self.edges[at as usize].next = std::mem::replace(&mut self.nodes[leader.index()].entering, at);
            at = edge.next;
        }
    }

    /// Collapses into `header` the next block or loop in `work` that is still outside it, and returns that.
    #[inline]
    fn collapse_next(&mut self, header: Block, work: &mut Vec<Block>) -> Option<Block> {
        loop {
            let member = self.leader(work.pop()?);
            if member != header {
                let node = &mut self.nodes[member.index()];
                (node.header, node.leader) = (header.into(), header);
                self.nodes[header.index()].size += self.nodes[member.index()].size;
                return Some(member);
            }
        }
    }

    /// The header of the largest loop so far that holds `block`, or else `block`. Halves the path as it goes.
    fn leader(&mut self, mut block: Block) -> Block {
        loop {
            let parent = self.nodes[block.index()].leader;
            if parent == block {
                return block;
            }
            let grandparent = self.nodes[parent.index()].leader;
            self.nodes[block.index()].leader = grandparent;
            block = grandparent;
        }
    }
}

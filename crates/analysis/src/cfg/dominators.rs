//! The dominator tree.
//!
//! Nearly all graphs are *reducible*: each retreating edge leads to a dominator of its source. Such edges change
//! nothing, so one pass in reverse postorder puts each block under the nearest common ancestor of its other
//! predecessors. If that tree shows the graph not to be reducible, the semi-NCA algorithm of Georgiadis, Tarjan and
//! Werneck starts afresh.
//!
//! A block's *semidominator* is its earliest ancestor in a depth-first search from which a path leads to it
//! through blocks that were discovered after it. Its immediate dominator is the nearest common ancestor, in
//! the tree built so far, of its semidominator and its parent in the search.
//!
//! Climbing to an ancestor one parent at a time is quadratic on some graphs, so each node also has a
//! skew-binary jump pointer, by which any ancestor is reached in O(log n) steps. A subtree is an interval of
//! the tree's preorder, which answers "does a dominate b" with one comparison.
//!
//! Time: O(edges × log blocks).

use std::ops::Range;
use std::rc::Rc;

use midge_ir::{Block, EntityRef, Function, PackedOption};

use crate::BlockOrder;
use crate::cfg::graph::Graph;
use crate::cfg::order::Visit;

/// Which blocks lie on every path from the entry to which others.
///
/// The tree holds the reachable blocks. Any other block, such as one made after the analysis, has no parent
/// or children, and dominates and is dominated by itself alone.
#[derive(Clone, Debug)]
pub struct Dominators {
    order: Rc<BlockOrder>,
    nodes: Vec<Node>,
    preorder: Vec<Block>,
    reducible: bool,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: PackedOption<Block>,
    /// An ancestor; the root's is itself.
    jump: Block,
    depth: u32,
    /// Its position in the preorder.
    index: u32,
    /// The number of blocks in its subtree.
    size: u32,
}

impl Node {
    #[inline]
    fn detached(block: Block) -> Self {
        Self { parent: None.into(), jump: block, depth: 0, index: u32::MAX, size: 0 }
    }
}

impl Dominators {
    /// Finds the dominators of `function`.
    pub fn new(function: &Function) -> Self {
        Self::with_order(function, Rc::new(BlockOrder::new(function)))
    }

    /// Finds the dominators of `graph`, given a search of it.
    pub(crate) fn with_order(graph: &impl Graph, order: Rc<BlockOrder>) -> Self {
        let nodes = vec![Node::detached(graph.root()); graph.bound()];
        let mut tree = Self { nodes, preorder: order.reverse_postorder().to_vec(), order, reducible: true };
        tree.find_parents_without_cycles(graph);
        tree.number_subtrees();
        tree.reducible = tree.order.retreating_edges().iter().all(|&(from, to)| tree.dominates(to, from));
        if !tree.reducible {
            tree.nodes.fill(Node::detached(graph.root()));
            tree.find_parents(graph);
            tree.number_subtrees();
        }
        tree
    }

    /// Builds the tree as if there were no retreating edges.
    fn find_parents_without_cycles(&mut self, graph: &impl Graph) {
        let order = Rc::clone(&self.order);
        for (position, &block) in order.reverse_postorder().iter().enumerate().skip(1) {
            let is_earlier = |&source: &Block| order.position(source).is_some_and(|at| at < position as u32);
            let parent = graph.sources(block).filter(is_earlier).reduce(|a, b| self.meet(a, b));
            self.attach(block, parent.expect("the search came from an earlier block"));
        }
    }

    /// The nearest common ancestor in a tree that has no preorder yet. Blocks of one depth have jumps of one length.
    #[inline]
    fn meet(&self, a: Block, b: Block) -> Block {
        let (mut high, low) = if self.depth(a) < self.depth(b) { (a, b) } else { (b, a) };
        let depth = self.depth(high);
        let mut low = self.climb(low, |block| self.depth(block) <= depth);
        while high != low {
            let (a, b) = (self.nodes[high.index()], self.nodes[low.index()]);
            (high, low) =
                if a.jump == b.jump { (a.parent.unwrap(), b.parent.unwrap()) } else { (a.jump, b.jump) };
        }
        high
    }

    /// Builds the tree of any graph.
    fn find_parents(&mut self, graph: &impl Graph) {
        let visits = self.order.visits();
        let forest = Forest::of_semidominators(graph, &self.order, &visits);
        for number in 1..visits.len() {
            let (visit, semidominator) = (visits[number], forest.links[number].semidominator);
            let parent = self.climb(visits[visit.parent as usize].block, |block| {
                self.order.discovery(block) <= Some(semidominator)
            });
            self.attach(visit.block, parent);
        }
    }

    /// Makes `block` a leaf under `parent`. Two jumps of equal length are bridged by one.
    #[inline]
    fn attach(&mut self, block: Block, parent: Block) {
        let near = self.nodes[parent.index()];
        let middle = self.nodes[near.jump.index()];
        let far = self.nodes[middle.jump.index()];
        let jump = if near.depth - middle.depth == middle.depth - far.depth { middle.jump } else { parent };
        let node = &mut self.nodes[block.index()];
        (node.parent, node.jump, node.depth) = (parent.into(), jump, near.depth + 1);
    }

    /// The nearest of `block` and its ancestors that `accept`s. All ancestors of that one must accept too.
    #[inline]
    fn climb(&self, mut block: Block, accept: impl Fn(Block) -> bool) -> Block {
        while !accept(block) {
            let node = self.node(block);
            let Some(parent) = node.parent.expand() else { break };
            block = if accept(node.jump) { parent } else { node.jump };
        }
        block
    }

    /// Lays the tree out in preorder. A parent precedes its children in reverse postorder, so no walk is needed.
    fn number_subtrees(&mut self) {
        let blocks = self.order.reverse_postorder();
        // At first `index` counts the blocks under the later siblings.
        for &block in blocks.iter().rev() {
            let node = &mut self.nodes[block.index()];
            node.size += 1;
            if let (Some(parent), size) = (node.parent.expand(), node.size) {
                self.nodes[block.index()].index = self.nodes[parent.index()].size;
                self.nodes[parent.index()].size += size;
            }
        }
        for &block in blocks {
            let node = self.nodes[block.index()];
            let index = node.parent.expand().map_or(0, |parent| {
                let parent = self.nodes[parent.index()];
                parent.index + parent.size - node.index - node.size
            });
            self.nodes[block.index()].index = index;
            self.preorder[index as usize] = block;
        }
    }

    #[inline]
    fn node(&self, block: Block) -> Node {
        self.nodes.get(block.index()).copied().unwrap_or(Node::detached(block))
    }

    /// The order of the blocks that the tree was built from.
    #[inline]
    pub fn order(&self) -> &BlockOrder {
        &self.order
    }

    /// `block` and its dominators, the nearest first.
    #[inline]
    pub fn ancestors(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.parent(block))
    }

    /// Whether each retreating edge leads to a dominator of its source.
    #[inline]
    pub(crate) fn is_reducible(&self) -> bool {
        self.reducible
    }

    /// The immediate dominator of `block`. The entry has none.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.node(block).parent.expand()
    }

    /// Whether `a` is `b` or one of its ancestors, in constant time.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let above = self.node(a);
        a == b || self.node(b).index.wrapping_sub(above.index) < above.size
    }

    /// The number of ancestors that `block` has.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.node(block).depth
    }

    /// The blocks whose immediate dominator is `block`, in reverse postorder.
    #[inline]
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let mut rest = self.subtree(block).get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let &child = rest.first()?;
            rest = &rest[self.node(child).size as usize..];
            Some(child)
        })
    }

    /// The tree in preorder, with siblings in reverse postorder. So each block follows its dominators, and also
    /// its predecessors, except along [retreating](BlockOrder::is_retreating) edges.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Where `block` stands in the [preorder](Self::preorder), or `u32::MAX` if it is unreachable.
    #[inline]
    pub fn preorder_index(&self, block: Block) -> u32 {
        self.node(block).index
    }

    /// The reachable blocks that `block` dominates, in preorder.
    #[inline]
    pub fn subtree(&self, block: Block) -> &[Block] {
        self.preorder.get(self.interval(block)).unwrap_or_default()
    }

    /// The part of the preorder that `block` dominates.
    #[inline]
    pub(crate) fn interval(&self, block: Block) -> Range<usize> {
        let node = self.node(block);
        node.index as usize..(node.index + node.size) as usize
    }

    /// The nearest block that dominates both, in O(log n). If one of them is unreachable, this is the other.
    pub fn common_dominator(&self, a: Block, b: Block) -> Block {
        match (self.order.is_reachable(a), self.order.is_reachable(b)) {
            (true, true) => self.climb(a, |block| self.dominates(block, b)),
            (true, false) => a,
            (false, _) => b,
        }
    }
}

/// The search tree with compressed paths, as Lengauer and Tarjan use it. Blocks are known by discovery number.
struct Forest {
    links: Vec<Link>,
    path: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Link {
    ancestor: u32,
    semidominator: u32,
    /// The least semidominator from here up to, but not including, `ancestor`.
    least: u32,
}

impl Forest {
    fn of_semidominators(graph: &impl Graph, order: &BlockOrder, visits: &[Visit]) -> Self {
        let links = visits.iter().map(|visit| Link { ancestor: visit.parent, semidominator: 0, least: 0 });
        let mut forest = Self { links: links.collect(), path: Vec::new() };
        for (number, visit) in visits.iter().enumerate().skip(1).rev() {
            let current = number as u32;
            let mut best = visit.parent;
            for source in graph.sources(visit.block).filter_map(|block| order.discovery(block)) {
                best = best.min(if source <= current { source } else { forest.least(source, current) });
            }
            let link = &mut forest.links[number];
            (link.semidominator, link.least) = (best, best);
        }
        forest
    }

    /// The least semidominator of `start` and those of its ancestors that were discovered after `current`.
    fn least(&mut self, start: u32, current: u32) -> u32 {
        let links = self.links.as_mut_slice();
        let mut top = start;
        while links[top as usize].ancestor > current {
            self.path.push(top);
            top = links[top as usize].ancestor;
        }
        let Link { ancestor, mut least, .. } = links[top as usize];
        while let Some(below) = self.path.pop() {
            let link = &mut links[below as usize];
            least = least.min(link.least);
            (link.ancestor, link.least) = (ancestor, least);
        }
        least
    }
}

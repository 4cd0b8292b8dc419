//! Post-dominators: the dominators of the reversed graph.
//!
//! That graph needs one root, so a *virtual exit* is added, to which all blocks without successors lead.
//! So that every block reaches it, one block of each cycle that nothing leaves leads to it too.
//!
//! Time: O(edges × log blocks).

use std::rc::Rc;

use midge_ir::{Block, EntityRef, EntitySet, Function, Predecessor};

use crate::cfg::graph::Graph;
use crate::{BlockOrder, Dominators};

/// Which blocks lie on every path from which others to the exit. Unreachable blocks are included.
#[derive(Clone, Debug)]
pub struct PostDominators {
    tree: Dominators,
    virtual_exit: Block,
    /// The search that started from the real exits alone.
    from_real_exits: Rc<BlockOrder>,
}

impl PostDominators {
    /// Finds the post-dominators of `function`.
    pub fn new(function: &Function) -> Self {
        let mut graph = Reversed::new(function, |block| function.outgoing(block).is_empty());
        let from_real_exits = Rc::new(BlockOrder::search(&graph));
        let mut order = Rc::clone(&from_real_exits);
        if function.blocks().any(|block| !order.is_reachable(block)) {
            graph.add_endless_cycles(&from_real_exits);
            order = Rc::new(BlockOrder::search(&graph));
        }
        Self { tree: Dominators::with_order(&graph, order), virtual_exit: graph.root(), from_real_exits }
    }

    /// The immediate post-dominator of `block`, or `None` for the virtual exit.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.tree.parent(block).filter(|&parent| parent != self.virtual_exit)
    }

    /// Whether `a` is `b` or one of its ancestors, in constant time.
    #[inline]
    pub fn post_dominates(&self, a: Block, b: Block) -> bool {
        self.tree.dominates(a, b)
    }

    /// Whether some path leads from `block` to a block without successors.
    #[inline]
    pub fn reaches_exit(&self, block: Block) -> bool {
        self.from_real_exits.is_reachable(block)
    }

    /// The number of ancestors that `block` has, not counting the virtual exit.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.tree.depth(block).saturating_sub(1)
    }
}

/// A function's graph with its edges turned round. The virtual exit has the first unused block id.
struct Reversed<'a> {
    function: &'a Function,
    /// The blocks that lead to the virtual exit, as a list and as a set.
    exits: Vec<Predecessor>,
    is_exit: EntitySet<Block>,
}

impl<'a> Reversed<'a> {
    fn new(function: &'a Function, is_exit: impl Fn(Block) -> bool) -> Self {
        let mut graph =
            Self { function, exits: Vec::new(), is_exit: EntitySet::with_capacity(function.block_bound()) };
        function.blocks().filter(|&block| is_exit(block)).for_each(|block| graph.add_exit(block));
        graph
    }

    fn add_exit(&mut self, block: Block) {
        self.exits.push(Predecessor { block, index: 0 });
        self.is_exit.insert(block);
    }

    /// Makes an exit of one block in each strongly connected component that no edge leaves.
    ///
    /// As in Kosaraju's algorithm, a backward search finishes last in such a component. Once all that leads
    /// there is set aside, the same holds of what remains.
    fn add_endless_cycles(&mut self, from_real_exits: &BlockOrder) {
        let is_endless = |block| !from_real_exits.is_reachable(block);
        let order = BlockOrder::search(&Reversed::new(self.function, is_endless));
        let mut covered = EntitySet::with_capacity(self.function.block_bound());
        let mut work = Vec::new();
        for &block in &order.reverse_postorder()[1..] {
            if is_endless(block) && covered.insert(block) {
                self.add_exit(block);
                work.push(block);
                while let Some(next) = work.pop() {
                    work.extend(self.function.predecessors(next).filter(|&source| covered.insert(source)));
                }
            }
        }
    }
}

impl Graph for Reversed<'_> {
    type Edge = Predecessor;

    fn bound(&self) -> usize {
        self.function.block_bound() + 1
    }

    fn root(&self) -> Block {
        Block::new(self.function.block_bound())
    }

    fn edges(&self, block: Block) -> &[Predecessor] {
        if block == self.root() { &self.exits } else { self.function.incoming(block) }
    }

    fn target(edge: &Predecessor) -> Block {
        edge.block
    }

    fn sources(&self, block: Block) -> impl Iterator<Item = Block> {
        self.function.successors(block).chain(self.is_exit.contains(block).then(|| self.root()))
    }
}

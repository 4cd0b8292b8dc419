//! The order of the blocks in memory, and which of them are cold.
//!
//! A block is placed once all that lead to it have been, other than by a back edge. Of those that are ready, the
//! innermost open loop's go first, so that each loop is in one piece, and then the one that became ready last, so
//! that a block falls through to its likeliest successor. Cranelift moves the cold ones to the end.
//!
//! Time: O(blocks + edges).

use midge_analysis::{BlockOrder, CallEffects, Loop, Loops, is_unlikely};
use midge_ir::{Attribute, Block, EntitySet, Function, Module, Op, SecondaryMap};

pub(super) struct Order {
    /// The reachable blocks. Each comes after those that dominate it.
    pub blocks: Vec<Block>,
    pub cold: EntitySet<Block>,
    /// The edges that seldom are taken, as the bit of each successor's index. Only branches have any.
    unlikely: SecondaryMap<Block, u8>,
    positions: SecondaryMap<Block, u32>,
}

impl Order {
    pub fn new(module: &Module, function: &Function, search: &BlockOrder, loops: &Loops) -> Self {
        let (blocks, cold) = (place(function, search, loops), EntitySet::new());
        let mut order =
            Self { blocks, cold, unlikely: function.block_table(), positions: function.block_table() };
        for (&block, position) in order.blocks.iter().zip(0..) {
            order.positions[block] = position;
            order.unlikely[block] =
                u8::from(is_unlikely(function, block, 0)) | u8::from(is_unlikely(function, block, 1)) << 1;
        }
        order.find_cold(module, function, search);
        order
    }

    pub fn position(&self, block: Block) -> u32 {
        self.positions[block]
    }

    /// Whether edge number `index` out of `from` is seldom taken, whatever it leads to.
    pub fn is_cold_edge(&self, from: Block, index: usize) -> bool {
        self.cold.contains(from) || index < 2 && self.unlikely[from] >> index & 1 == 1
    }

    fn find_cold(&mut self, module: &Module, function: &Function, search: &BlockOrder) {
        for &block in self.blocks.iter().rev() {
            let leads_only_to_cold = function.successors(block).len() > 0
                && function.successors(block).all(|next| self.cold.contains(next));
            if leads_only_to_cold || is_exceptional(module, function, block) {
                self.cold.insert(block);
            }
        }
        // If all that a function does is rare, none of it is rarer than the rest.
        if self.cold.contains(function.entry()) {
            self.cold.clear();
        }
        for &block in &self.blocks[1..] {
            let ahead = |from| search.is_reachable(from) && !search.is_retreating(from, block);
            let mut edges = function.incoming(block).iter().filter(|edge| ahead(edge.block));
            if edges.all(|edge| self.is_cold_edge(edge.block, edge.index as usize)) {
                self.cold.insert(block);
            }
        }
    }
}

fn is_exceptional(module: &Module, function: &Function, block: Block) -> bool {
    function.insts(block).any(|inst| match *function.op(inst) {
        Op::Call { callee, signature, .. } => {
            CallEffects::of(module, function, callee, signature).flags.has(Attribute::Cold)
        }
        op => matches!(op, Op::Unreachable | Op::LandingPad { .. }),
    })
}

fn place(function: &Function, search: &BlockOrder, loops: &Loops) -> Vec<Block> {
    let levels = Levels::new(loops);
    let mut awaited: SecondaryMap<Block, u32> = function.block_table();
    for &block in search.reverse_postorder() {
        function
            .successors(block)
            .filter(|&to| !search.is_retreating(block, to))
            .for_each(|to| awaited[to] += 1);
    }
    // The blocks that are ready, for the function itself and for each open loop.
    let mut ready = vec![vec![function.entry()]];
    let (mut placed, mut edges) = (Vec::with_capacity(search.reverse_postorder().len()), Vec::new());
    while let Some(innermost) = ready.last_mut() {
        let Some(block) = innermost.pop() else {
            ready.pop();
            continue;
        };
        placed.push(block);
        ready.resize_with(levels.inside(block) + 1, Vec::new);
        edges.extend(
            function.outgoing(block).iter().rev().filter(|edge| !search.is_retreating(block, edge.block)),
        );
        edges.sort_by_key(|edge: &midge_ir::Successor| edge.weight);
        for edge in edges.drain(..) {
            awaited[edge.block] -= 1;
            if awaited[edge.block] == 0 {
                ready[levels.outside(edge.block)].push(edge.block);
            }
        }
    }
    placed
}

/// How many loops surround a block. One with several entries does not count, as it may have to be left and resumed.
struct Levels<'a> {
    loops: &'a Loops,
    depths: SecondaryMap<Loop, usize>,
}

impl<'a> Levels<'a> {
    fn new(loops: &'a Loops) -> Self {
        let mut depths = SecondaryMap::new();
        for id in loops.outermost_first() {
            depths[id] =
                loops.parent(id).map_or(0, |parent| depths[parent]) + usize::from(loops.is_reducible(id));
        }
        Self { loops, depths }
    }

    fn inside(&self, block: Block) -> usize {
        self.loops.innermost(block).map_or(0, |id| self.depths[id])
    }

    /// The same, without a loop that `block` opens.
    fn outside(&self, block: Block) -> usize {
        let opens = |id| self.loops.header(id) == block && self.loops.is_reducible(id);
        self.inside(block) - usize::from(self.loops.innermost(block).is_some_and(opens))
    }
}

//! Blocks, the edges between them, and the phi sources that go with the edges.
//!
//! Each end of an edge knows its position at the other end, so an edge is added, redirected or removed
//! without a search. Two edges may join the same two blocks; a phi must then have one value for both.

use smallvec::SmallVec;

use crate::{
    EntityRef, Flags, Function, List, LoopId, Op, PackedOption, SecondaryMap, Symbol, Type, Value, Variable,
    Version,
};

generational_handle! {
    /// A basic block of one function.
    ///
    /// [Compaction](Function::compact) renumbers blocks. In a debug build, a function panics if it is given a handle whose
    /// id has since passed to another block.
    Block, "block"
}

/// An edge, seen from the block that it leaves.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Successor {
    /// Where it leads.
    pub block: Block,
    /// Its position among that block's predecessors, and so among the sources of each phi there.
    pub index: u32,
    /// How often it is taken, relative to its siblings. If all of them have zero, nothing is known.
    pub weight: u32,
}

/// An edge, seen from the block that it enters.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Predecessor {
    /// Where it comes from.
    pub block: Block,
    /// Its position among that block's successors.
    pub index: u32,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct BlockData {
    pub first: PackedOption<Value>,
    pub last: PackedOption<Value>,
    pub predecessors: SmallVec<[Predecessor; 2]>,
    pub successors: SmallVec<[Successor; 2]>,
    pub name: PackedOption<Variable>,
    pub label: PackedOption<Symbol>,
    pub loop_id: PackedOption<LoopId>,
    pub removed: bool,
}

impl Function {
    /// The block where the function starts: the first that was made. No edge leads to it.
    #[inline]
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    /// One more than the highest block id: the size that a table of all blocks needs.
    #[inline]
    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    /// A table with `T`'s default for every block so far.
    #[inline]
    pub fn block_table<T: Clone + Default>(&self) -> SecondaryMap<Block, T> {
        let mut table = SecondaryMap::new();
        table.resize(self.block_bound());
        table
    }

    /// Every id below [`Self::block_bound`], those of removed blocks too. These have no instructions or edges.
    #[inline]
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        self.blocks.keys(&[])
    }

    /// The blocks, in the order of their ids.
    #[inline]
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.blocks.iter().filter(|(_, data)| !data.removed).map(|(block, _)| block)
    }

    /// Whether `block` has been removed.
    #[inline]
    pub fn is_removed(&self, block: Block) -> bool {
        self.blocks[block].removed
    }

    /// The version of the control-flow graph, which changes whenever a block or an edge does.
    #[inline]
    pub fn graph_version(&self) -> &Version {
        self.graph_version.get()
    }

    #[inline]
    pub(super) fn touch_graph(&mut self) {
        self.graph_version.advance();
    }

    /// Makes an empty block.
    #[inline]
    pub fn create_block(&mut self) -> Block {
        self.touch_graph();
        self.blocks.push(BlockData::default())
    }

    /// Removes `block`, its instructions and the edges that leave it. Those that enter it must go too.
    ///
    /// Variables that it assigned are unknown to a debugger in its successors, unless it has been cleared first.
    pub fn remove_block(&mut self, block: Block) {
        if self.has_records() {
            self.withdraw_records(block);
        }
        self.clear_block(block);
        self.blocks[block].removed = true;
        self.touch_graph();
    }

    /// Removes the instructions of `block` and the edges that leave it.
    pub fn clear_block(&mut self, block: Block) {
        self.remove_successors(block);
        while let Some(inst) = self.last_inst(block) {
            self.remove(inst);
        }
    }

    /// The name that `block` had in the source.
    #[inline]
    pub fn block_name(&self, block: Block) -> Option<Variable> {
        self.blocks[block].name.expand()
    }

    /// Names `block`.
    #[inline]
    pub fn set_block_name(&mut self, block: Block, name: Option<Variable>) {
        self.blocks[block].name = name.into();
    }

    /// The label by which constants take the address of `block`. A block that has one is never removed or merged.
    #[inline]
    pub fn label(&self, block: Block) -> Option<Symbol> {
        self.blocks[block].label.expand()
    }

    /// Marks `block` as one whose address is taken.
    pub fn set_label(&mut self, block: Block, label: Option<Symbol>) {
        self.blocks[block].label = label.into();
    }

    /// The hints for the loop whose back edge leaves `block`.
    #[inline]
    pub fn loop_id(&self, block: Block) -> Option<LoopId> {
        self.blocks[block].loop_id.expand()
    }

    /// Sets the hints for the loop whose back edge leaves `block`.
    #[inline]
    pub fn set_loop_id(&mut self, block: Block, id: Option<LoopId>) {
        self.blocks[block].loop_id = id.into();
    }

    /// The edges that enter `block`, in the order of its phis' sources.
    #[inline]
    pub fn incoming(&self, block: Block) -> &[Predecessor] {
        &self.blocks[block].predecessors
    }

    /// The edges that leave `block`, in the order that its terminator gives them.
    #[inline]
    pub fn outgoing(&self, block: Block) -> &[Successor] {
        &self.blocks[block].successors
    }

    /// The block at the start of each edge into `block`.
    #[inline]
    pub fn predecessors(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone {
        self.incoming(block).iter().map(|edge| edge.block)
    }

    /// The block at the end of each edge out of `block`.
    #[inline]
    pub fn successors(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone {
        self.outgoing(block).iter().map(|edge| edge.block)
    }

    /// Sets the weight of edge number `index` out of `block`.
    #[inline]
    pub fn set_weight(&mut self, block: Block, index: usize, weight: u32) {
        self.blocks[block].successors[index].weight = weight;
    }

    /// Adds an edge after the others at both its ends. Each phi of `to` then needs [one more source](Self::push_source).
    #[inline]
    pub fn add_edge(&mut self, from: Block, to: Block) {
        let index = self.attach(from, self.outgoing(from).len(), to);
        self.blocks[from].successors.push(Successor { block: to, index, weight: 0 });
    }

    /// Makes edge number `index` out of `from` lead to `to`. The old destination's phis lose a source, and
    /// each phi of `to` needs [one more](Self::push_source).
    pub fn redirect_edge(&mut self, from: Block, index: usize, to: Block) {
        self.detach(from, index);
        let position = self.attach(from, index, to);
        let edge = &mut self.blocks[from].successors[index];
        (edge.block, edge.index) = (to, position);
    }

    /// Removes edge number `index` out of `from`, and its phi sources. The last edge takes its place, at both ends.
    pub fn remove_edge(&mut self, from: Block, index: usize) {
        let last = self.outgoing(from).len() - 1;
        if index != last {
            self.swap_edges(from, index, last);
        }
        self.detach(from, last);
        self.blocks[from].successors.pop();
    }

    /// Removes all the edges that leave `block`, and their phi sources.
    pub fn remove_successors(&mut self, block: Block) {
        for index in (0..self.outgoing(block).len()).rev() {
            self.remove_edge(block, index);
        }
        self.set_loop_id(block, None);
    }

    /// Exchanges the positions of two edges out of `block`.
    pub fn swap_edges(&mut self, block: Block, a: usize, b: usize) {
        self.touch_graph();
        self.blocks[block].successors.swap(a, b);
        for index in [a, b] {
            let edge = self.outgoing(block)[index];
            self.blocks[edge.block].predecessors[edge.index as usize].index = index as u32;
        }
    }

    #[inline]
    fn attach(&mut self, from: Block, index: usize, to: Block) -> u32 {
        self.touch_graph();
        let predecessors = &mut self.blocks[to].predecessors;
        predecessors.push(Predecessor { block: from, index: index as u32 });
        predecessors.len() as u32 - 1
    }

    fn detach(&mut self, from: Block, index: usize) {
        self.touch_graph();
        let Successor { block: to, index: position, .. } = self.outgoing(from)[index];
        let predecessors = &mut self.blocks[to].predecessors;
        predecessors.swap_remove(position as usize);
        if let Some(&moved) = predecessors.get(position as usize) {
            self.blocks[moved.block].successors[moved.index as usize].index = position;
        }
        self.edit_phis(to, |function, phi| {
            if let Op::Phi { sources, .. } = &mut function.definitions[phi].0 {
                sources.length -= 1;
                function.pool[(sources.start + position) as usize] = function.pool[sources.range().end];
            }
        });
    }

    /// Makes the edges that leave `from` leave `to` instead, which has none. Phis are unaffected.
    pub fn move_successors(&mut self, from: Block, to: Block) {
        debug_assert!(self.outgoing(to).is_empty());
        self.touch_graph();
        let edges = std::mem::take(&mut self.blocks[from].successors);
        for edge in &edges {
            self.blocks[edge.block].predecessors[edge.index as usize].block = to;
        }
        self.blocks[to].successors = edges;
        self.blocks[to].loop_id = self.blocks[from].loop_id.take().into();
    }

    /// Makes the edges that enter `from` enter `to` instead, which has none, and moves the label along.
    pub fn move_predecessors(&mut self, from: Block, to: Block) {
        debug_assert!(self.incoming(to).is_empty());
        self.touch_graph();
        let edges = std::mem::take(&mut self.blocks[from].predecessors);
        for edge in &edges {
            self.blocks[edge.block].successors[edge.index as usize].block = to;
        }
        self.blocks[to].predecessors = edges;
        self.blocks[to].label = self.blocks[from].label.take().into();
    }

    /// Moves all that precedes `inst`, and the incoming edges, to a new block that has no terminator.
    /// `inst` may not be in the entry block.
    pub fn split_off_head(&mut self, inst: Value) -> Block {
        let block = self.block_of(inst).expect("the instruction is in a block");
        debug_assert_ne!(block, self.entry());
        let head = self.create_block();
        if let (Some(first), Some(last)) = (self.first_inst(block), self.previous_inst(inst)) {
            self.move_range(first, last, head, None);
        }
        self.move_predecessors(block, head);
        self.blocks[head].name = self.blocks[block].name.take().into();
        head
    }

    /// Moves `inst`, all that follows it and the outgoing edges to a new block. The old one is left without a terminator.
    pub fn split_block(&mut self, inst: Value) -> Block {
        let block = self.block_of(inst).expect("the instruction is in a block");
        let rest = self.create_block();
        self.move_range(inst, self.terminator(block), rest, None);
        self.move_successors(block, rest);
        rest
    }

    /// Puts a new block, which only jumps on, into edge number `index` out of `from`. Phis are unaffected.
    pub fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let middle = self.create_block();
        let edge = self.outgoing(from)[index];
        self.blocks[edge.block].predecessors[edge.index as usize] = Predecessor { block: middle, index: 0 };
        self.blocks[middle].successors.push(Successor { weight: 0, ..edge });
        let position = self.attach(from, index, middle);
        self.blocks[from].successors[index] = Successor { block: middle, index: position, ..edge };
        let jump = self.append_op(middle, Op::Jump, Type::VOID);
        self.notes_mut(jump).location = self.notes(self.terminator(from)).location;
        middle
    }

    /// Ends `block`, which has no terminator, with a jump to `to`, whose phis then each need one more source.
    pub fn append_jump(&mut self, block: Block, to: Block) -> Value {
        self.add_edge(block, to);
        self.append_op(block, Op::Jump, Type::VOID)
    }

    /// Makes a phi at the start of `block`, with no sources yet but room for one from each predecessor.
    pub fn create_phi(&mut self, block: Block, ty: Type) -> Value {
        let (start, room) = (self.pool.len(), self.incoming(block).len());
        self.pool.resize(start + room, Value::new(0));
        let sources = List { start: start as u32, length: 0 };
        let phi = self.create(Op::Phi { flags: Flags::empty(), sources, room: room as u32 }, ty);
        self.prepend(block, phi);
        phi
    }

    /// The sources of `phi`, or none if it is something else.
    #[inline]
    pub fn sources(&self, phi: Value) -> &[Value] {
        match *self.op(phi) {
            Op::Phi { sources, .. } => self.list(sources),
            _ => &[],
        }
    }

    /// The sources of `phi`, to change. Its facts are forgotten.
    #[inline]
    pub fn sources_mut(&mut self, phi: Value) -> &mut [Value] {
        self.forget_facts(phi);
        match *self.op(phi) {
            Op::Phi { sources, .. } => &mut self.pool[sources.range()],
            _ => &mut [],
        }
    }

    /// Gives `phi` its source for the next predecessor. Its facts are forgotten.
    #[inline]
    pub fn push_source(&mut self, phi: Value, source: Value) {
        self.definitions.check(source);
        self.forget_facts(phi);
        let Op::Phi { sources, room, .. } = &mut self.definitions[phi].0 else {
            panic!("{phi} is not a phi")
        };
        if sources.length >= *room {
            let start = self.pool.len();
            *room = 2 * sources.length + 2;
            self.pool.extend_from_within(sources.range());
            self.pool.resize(start + *room as usize, source);
            sources.start = start as u32;
        }
        self.pool[sources.range().end] = source;
        sources.length += 1;
    }

    /// Removes case number `index`, and its edge, from the switch that ends `block`. The last case takes its place.
    pub fn remove_case(&mut self, block: Block, index: usize) {
        let switch = self.terminator(block);
        let Op::Switch { cases, .. } = &mut self.definitions[switch].0 else {
            panic!("{block} has no switch")
        };
        cases.length -= 1;
        self.pool[cases.start as usize + index] = self.pool[cases.range().end];
        self.remove_edge(block, index + 1);
    }
}

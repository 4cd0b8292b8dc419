//! The order of instructions within blocks: a doubly linked list through the array of places.

use crate::{Block, Function, Op, PackedOption, Type, Value};

/// The instructions of a block, first to last.
#[derive(Clone)]
pub struct Insts<'a> {
    function: &'a Function,
    next: Option<Value>,
}

impl Iterator for Insts<'_> {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        let inst = self.next?;
        self.next = self.function.next_inst(inst);
        Some(inst)
    }
}

impl Function {
    /// The block that holds `value`. Parameters and constants are in none.
    #[inline]
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self.place(value).block.expand()
    }

    /// The first instruction of `block`.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Value> {
        self.blocks[block].first.expand()
    }

    /// The last instruction of `block`.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Value> {
        self.blocks[block].last.expand()
    }

    /// The instruction that ends `block`, which must be complete.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        self.last_inst(block).expect("a complete block has a terminator")
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next_inst(&self, inst: Value) -> Option<Value> {
        self.place(inst).next.expand()
    }

    /// The instruction before `inst` in its block.
    #[inline]
    pub fn previous_inst(&self, inst: Value) -> Option<Value> {
        self.place(inst).previous.expand()
    }

    /// The instructions before `inst` in its block, the nearest first.
    #[inline]
    pub fn insts_before(&self, inst: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(self.previous_inst(inst), |&inst| self.previous_inst(inst))
    }

    /// `inst` and the instructions after it in its block.
    #[inline]
    pub fn insts_from(&self, inst: Value) -> impl Iterator<Item = Value> + Clone {
        std::iter::successors(Some(inst), |&inst| self.next_inst(inst))
    }

    /// The instructions of `block`.
    #[inline]
    pub fn insts(&self, block: Block) -> Insts<'_> {
        Insts { function: self, next: self.first_inst(block) }
    }

    /// The instructions of all blocks.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Value> {
        let (mut blocks, mut insts) = (self.blocks.values(), Insts { function: self, next: None });
        std::iter::from_fn(move || {
            while insts.next.is_none() {
                insts.next = blocks.next()?.first.expand();
            }
            insts.next()
        })
    }

    /// The instructions of all blocks in the order of their ids, which is quicker to go through.
    #[inline]
    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.places
            .iter()
            .filter(|(_, place)| place.block.is_some())
            .map(|(value, _)| self.definitions.handle(value))
    }

    /// The phis of `block`.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        self.insts(block).take_while(|&inst| self.op(inst).is_phi())
    }

    /// Whether `block` has phis.
    #[inline]
    pub fn has_phis(&self, block: Block) -> bool {
        self.phis(block).next().is_some()
    }

    /// The first instruction of `block`, which must be complete, that is not a phi.
    #[inline]
    pub fn first_non_phi(&self, block: Block) -> Value {
        self.insts(block).find(|&inst| !self.op(inst).is_phi()).expect("a complete block has a terminator")
    }

    /// Calls `visit` on each instruction of `block`. It may remove that instruction, or insert before it.
    #[inline]
    pub fn edit_insts(&mut self, block: Block, mut visit: impl FnMut(&mut Self, Value)) {
        let mut next = self.first_inst(block);
        while let Some(inst) = next {
            next = self.next_inst(inst);
            visit(self, inst);
        }
    }

    /// As [`Self::edit_insts`], for the phis alone.
    #[inline]
    pub fn edit_phis(&mut self, block: Block, mut visit: impl FnMut(&mut Self, Value)) {
        let mut next = self.first_inst(block);
        while let Some(phi) = next.filter(|&inst| self.op(inst).is_phi()) {
            next = self.next_inst(phi);
            visit(self, phi);
        }
    }

    #[inline]
    fn link(&mut self, inst: Value, block: Block, previous: PackedOption<Value>, next: PackedOption<Value>) {
        debug_assert!(self.block_of(inst).is_none(), "{inst} is already in a block");
        let place = self.place_mut(inst);
        (place.block, place.previous, place.next) = (block.into(), previous, next);
        self.join(block, previous, inst.into());
        self.join(block, inst.into(), next);
    }

    /// Makes `first` and `second` neighbours; a missing one is that end of `block`.
    #[inline(always)]
    pub(super) fn join(&mut self, block: Block, first: PackedOption<Value>, second: PackedOption<Value>) {
        match first.expand() {
            Some(first) => self.places[first].next = second,
            None => self.blocks[block].first = second,
        }
        match second.expand() {
            Some(second) => self.places[second].previous = first,
            None => self.blocks[block].last = first,
        }
    }

    /// Puts `inst`, which is in no block, at the end of `block`.
    #[inline]
    pub fn append(&mut self, block: Block, inst: Value) {
        self.link(inst, block, self.blocks[block].last, None.into());
    }

    /// Puts `inst`, which is in no block, at the start of `block`.
    #[inline]
    pub fn prepend(&mut self, block: Block, inst: Value) {
        self.link(inst, block, None.into(), self.blocks[block].first);
    }

    /// Puts `inst`, which is in no block, just before `anchor`.
    #[inline]
    pub fn insert_before(&mut self, anchor: Value, inst: Value) {
        let block = self.block_of(anchor).expect("the anchor is in a block");
        self.link(inst, block, self.places[anchor].previous, anchor.into());
    }

    /// Makes an instruction at the end of `block`.
    #[inline]
    pub fn append_op(&mut self, block: Block, op: Op, ty: Type) -> Value {
        let inst = self.create(op, ty);
        self.append(block, inst);
        inst
    }

    /// Makes an instruction just before `anchor`, with the same source location.
    #[inline]
    pub fn insert_op(&mut self, anchor: Value, op: Op, ty: Type) -> Value {
        let inst = self.create(op, ty);
        self.notes_mut(inst).location = self.notes(anchor).location;
        self.insert_before(anchor, inst);
        inst
    }

    /// Takes `inst` out of its block, if it is in one, so that it can go elsewhere. Its debug records stay behind.
    #[inline]
    pub fn unlink(&mut self, inst: Value) {
        let place = self.place_mut(inst);
        let Some(block) = place.block.take() else { return };
        let (previous, next) = (place.previous, place.next);
        self.join(block, previous, next);
        self.records.slide(inst, next.expand());
    }

    /// Moves `inst` to just before `anchor`.
    #[inline]
    pub fn move_before(&mut self, anchor: Value, inst: Value) {
        self.unlink(inst);
        self.insert_before(anchor, inst);
    }

    /// Moves the instructions from `first` to `last`, which follow each other in one block, and their debug
    /// records, to `block`: before `anchor`, or else to its end.
    pub fn move_range(&mut self, first: Value, last: Value, block: Block, anchor: Option<Value>) {
        let source = self.block_of(first).expect("the range is in a block");
        self.join(source, self.places[first].previous, self.places[last].next);
        let previous = anchor.map_or(self.blocks[block].last, |anchor| self.place(anchor).previous);
        self.join(block, previous, first.into());
        self.join(block, last.into(), anchor.into());
        let mut inst = first;
        loop {
            self.places[inst].block = block.into();
            match self.next_inst(inst) {
                Some(next) if inst != last => inst = next,
                _ => break,
            }
        }
    }
}

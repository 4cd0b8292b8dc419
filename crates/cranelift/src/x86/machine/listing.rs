//! A function's machine code as blocks of instructions, with no offsets to keep up.

use std::ops::Range;

use super::effects::{Effects, FLAGS, Registers};
use super::instruction::Instruction;
use crate::chunk::Relocation;

/// The position of a block in its listing.
pub(super) type Label = u32;

/// The order of the lines and of the blocks is that of the code, and never changes.
#[derive(Default)]
pub(super) struct Listing<'a> {
    pub lines: Vec<Line>,
    /// The lines of each block. Only the last may go anywhere but to the next.
    pub blocks: Vec<Range<usize>>,
    /// What the instructions' distances lead to.
    pub referents: Vec<Referent>,
    pub calls: Vec<Call>,
    pub tables: Vec<Vec<Label>>,
    /// The bytes that Cranelift emitted, whose end holds the constants.
    pub original: &'a [u8],
}

#[derive(Clone, Copy)]
pub(super) struct Line {
    pub instruction: Instruction,
    pub effects: Effects,
    pub flow: Flow,
    /// Its offset in the code that Cranelift emitted.
    pub origin: u32,
}

/// What a line is, and where control goes from it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Flow {
    /// An instruction that goes on to the next.
    Next,
    /// A line that has been removed.
    Removed,
    /// Saves the registers that the callee must preserve, and makes room for the frame.
    Prologue,
    /// Undoes that, and restores the caller's frame pointer.
    Epilogue,
    /// The call at this position in the listing's calls.
    Call(u32),
    Jump(Label),
    /// A jump if the condition with this number holds.
    Branch(u8, Label),
    /// A jump through the table at this position.
    Table(u32),
    /// A return, a tail call or a trap.
    Exit,
    /// What follows a call that does not return. It takes no bytes.
    Unreachable,
}

pub(super) enum Referent {
    Symbol(Relocation),
    /// The constant at this offset in the original bytes.
    Constant(usize),
    Table(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Call {
    /// Its landing pad, and the action that says which exceptions go there.
    pub handler: Option<(Label, u32)>,
    /// Where it returned to in the code that Cranelift emitted.
    pub origin: u32,
    pub is_variadic: bool,
    pub returns_twice: bool,
}

impl Line {
    /// A line that goes on to the next.
    pub fn new(instruction: Instruction, origin: u32) -> Self {
        Self { instruction, effects: Effects::of(&instruction), flow: Flow::Next, origin }
    }

    pub fn replace(&mut self, instruction: Instruction) {
        *self = Self::new(instruction, self.origin);
    }

    /// Makes it a line that has no instruction of its own.
    pub fn set_flow(&mut self, flow: Flow) {
        let reads: Registers = if let Flow::Branch(..) = flow { FLAGS } else { 0 };
        (self.flow, self.effects) = (flow, Effects::exact(reads, 0));
        self.instruction = Instruction::default();
    }

    pub fn remove(&mut self) {
        self.set_flow(Flow::Removed);
    }
}

impl Flow {
    pub fn falls_through(self) -> bool {
        !matches!(self, Self::Jump(_) | Self::Table(_) | Self::Exit | Self::Unreachable)
    }
}

impl Listing<'_> {
    pub fn lines_of(&self, block: Label) -> &[Line] {
        &self.lines[self.blocks[block as usize].clone()]
    }

    pub fn labels(&self) -> Range<Label> {
        0..self.blocks.len() as Label
    }

    /// The flow of the last line of `block`.
    pub fn end_of(&self, block: Label) -> Flow {
        self.lines[self.blocks[block as usize].end - 1].flow
    }

    pub fn landing_pad_of(&self, flow: Flow) -> Option<Label> {
        let Flow::Call(call) = flow else { return None };
        self.calls[call as usize].handler.map(|(pad, _)| pad)
    }

    pub fn for_each_successor(&self, block: Label, mut visit: impl FnMut(Label)) {
        let flow = self.end_of(block);
        match flow {
            Flow::Jump(target) | Flow::Branch(_, target) => visit(target),
            Flow::Table(table) => self.tables[table as usize].iter().copied().for_each(&mut visit),
            _ => self.landing_pad_of(flow).into_iter().for_each(&mut visit),
        }
        if flow.falls_through() {
            visit(block + 1);
        }
    }

    /// Replaces each label that a jump, a table or a call names.
    pub fn relabel(&mut self, mut new: impl FnMut(Label) -> Label) {
        for line in &mut self.lines {
            if let Flow::Jump(target) | Flow::Branch(_, target) = &mut line.flow {
                *target = new(*target);
            }
        }
        let pads = self.calls.iter_mut().filter_map(|call| call.handler.as_mut()).map(|(pad, _)| pad);
        self.tables.iter_mut().flatten().chain(pads).for_each(|target| *target = new(*target));
    }
}

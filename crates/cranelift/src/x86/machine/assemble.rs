//! From a [`Listing`] to bytes, with the tables that describe them.
//!
//! All but the jumps is encoded once. The jumps start long and are shortened while they reach, which never puts another
//! out of reach, and then they are spliced in. Until then, a place in the code is a [`Mark`].

use gimli::write::CallFrameInstruction as Rule;
use gimli::{Register as DwarfRegister, X86_64};
use midge_ir::{Attribute, Function};
use smallvec::SmallVec;

use super::frame::Frame;
use super::instruction::{Instruction, Operand, RAX, RBP, RSP, arithmetic, op};
use super::layout;
use super::listing::{Flow, Label, Line, Listing, Referent};
use super::shrink_wrap::EarlyExit;
use crate::chunk::{CallSite, Chunk, Constants, FrameRule, Handler, Relocation, Routine};
use crate::target::Finished;
use crate::unit::Unit;

/// The rules for `push rbp; mov rbp, rsp`, with which a frame starts.
pub(in crate::x86) const FRAME_SETUP: [FrameRule; 3] =
    [(1, Rule::CfaOffset(16)), (1, Rule::Offset(X86_64::RBP, -16)), (4, Rule::CfaRegister(X86_64::RBP))];

/// DWARF's number for each general register, in the order of their encodings.
pub(super) const DWARF_NUMBERS: [u16; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];

const END_BRANCH: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];

/// The times that the jumps are looked at. Each pass finds those that the one before brought within reach.
const SHORTENING_PASSES: usize = 4;

const SHORT_JUMP: u32 = 2;

/// The opcode of a short conditional jump, without the number of its condition.
const SHORT_BRANCH: u8 = 0x70;

/// A jump that leads within this many lines to a jump through a table becomes a copy of them. The processor then predicts
/// each of an interpreter's dispatches by itself.
const LONGEST_DISPATCH: usize = 16;

/// The most that Cranelift aligns a constant to.
const CONSTANT_ALIGN: usize = 16;

#[derive(Clone, Copy, Default)]
struct Mark {
    /// The bytes before it, without the jumps.
    bytes: u32,
    jumps: u32,
}

struct Jump {
    at: u32,
    condition: Option<u8>,
    target: Label,
    size: u32,
}

struct Assembler<'a> {
    listing: &'a Listing<'a>,
    frame: &'a Frame,
    marks_branch_targets: bool,
    code: Vec<u8>,
    jumps: Vec<Jump>,
    /// The bytes of the jumps before each one, and of them all.
    shifts: Vec<u32>,
    starts: Vec<Mark>,
    /// Each distance, with the bytes of its instruction that follow it and the position of its referent.
    distances: Vec<(Mark, u8, i32)>,
    rules: Vec<(Mark, Rule)>,
    /// Where each call returns to, with its position in the listing.
    returns: Vec<(Mark, u32)>,
}

pub(super) fn routine(unit: &Unit, function: &Function, listing: &Listing, frame: &Frame) -> Finished {
    let mut assembler = Assembler {
        listing,
        frame,
        marks_branch_targets: unit.marks_branch_targets,
        code: Vec::with_capacity(listing.original.len()),
        jumps: Vec::with_capacity(listing.blocks.len()),
        shifts: Vec::new(),
        starts: Vec::with_capacity(listing.blocks.len()),
        distances: Vec::with_capacity(listing.referents.len()),
        rules: Vec::new(),
        returns: Vec::with_capacity(listing.calls.len()),
    };
    if !unit.module.function_attributes(function.signature).has(Attribute::NoControlFlowCheck) {
        assembler.mark_branch_target();
    }
    let origins = assembler.blocks(function.subprogram.is_some());
    assembler.shorten_jumps();
    let places = origins.into_iter().map(|mark| assembler.offset(mark));
    let layout = layout::of(listing, frame, places);
    Finished { routine: assembler.routine(), calls: assembler.call_sites(), layout }
}

impl<'a> Assembler<'a> {
    fn here(&self) -> Mark {
        Mark { bytes: self.code.len() as u32, jumps: self.jumps.len() as u32 }
    }

    fn offset(&self, mark: Mark) -> u32 {
        mark.bytes + self.shifts[mark.jumps as usize]
    }

    fn start_of(&self, block: Label) -> u32 {
        self.offset(self.starts[block as usize])
    }

    fn rule(&mut self, rule: Rule) {
        self.rules.push((self.here(), rule));
    }

    fn mark_branch_target(&mut self) {
        if self.marks_branch_targets {
            self.code.extend(END_BRANCH);
        }
    }

    /// Encodes the function, and says where each line and the end are if that `is_asked`.
    fn blocks(&mut self, is_asked: bool) -> Vec<Mark> {
        let (listing, mut origins) = (self.listing, Vec::new());
        let mut is_landing_pad = vec![false; listing.blocks.len()];
        listing
            .calls
            .iter()
            .filter_map(|call| call.handler)
            .for_each(|(pad, _)| is_landing_pad[pad as usize] = true);
        self.frame.early_exit.iter().for_each(|early| self.early_exit(early));
        self.set_frame_pointer();
        for block in listing.labels() {
            self.starts.push(self.here());
            // The unwinder reaches a landing pad by an indirect jump.
            if is_landing_pad[block as usize] {
                self.mark_branch_target();
            }
            for at in listing.blocks[block as usize].clone() {
                let line = &listing.lines[at];
                origins.extend(is_asked.then(|| if at == 0 { Mark::default() } else { self.here() }));
                match line.flow {
                    Flow::Next if at < self.frame.prologue => self.encode(&line.instruction),
                    Flow::Jump(target) if self.is_next(block, target) => {}
                    _ => self.line(line),
                }
            }
        }
        origins.extend(is_asked.then(|| self.here()));
        origins
    }

    /// Whether only blocks that have been removed lie between `block` and `target`.
    fn is_next(&self, block: Label, target: Label) -> bool {
        let is_empty = |line: &Line| matches!(line.flow, Flow::Removed | Flow::Unreachable);
        target > block
            && (block + 1..target).all(|between| self.listing.lines_of(between).iter().all(is_empty))
    }

    fn line(&mut self, line: &Line) {
        match line.flow {
            Flow::Removed | Flow::Unreachable => {}
            Flow::Next | Flow::Table(_) => self.encode(&self.frame.with_nearest_base(&line.instruction)),
            Flow::Prologue => self.prologue(),
            Flow::Epilogue => self.epilogue(),
            Flow::Call(call) => self.call(&line.instruction, call),
            Flow::Jump(target) if let Some(lines) = self.dispatch_from(target) => {
                lines.into_iter().for_each(|line| self.line(line));
            }
            Flow::Jump(target) => self.jump(None, target),
            Flow::Branch(condition, target) => self.jump(Some(condition), target),
            Flow::Exit => {
                self.encode(&line.instruction);
                if line.instruction.opcode != op::TRAP && !self.frame.is_omitted {
                    self.rule(Rule::Cfa(X86_64::RBP, 16));
                }
            }
        }
    }

    /// The lines from the start of `block` to a jump through a table, if they are few and always lead there.
    fn dispatch_from(&self, block: Label) -> Option<SmallVec<[&'a Line; LONGEST_DISPATCH]>> {
        let listing = self.listing;
        let (mut at, mut lines) = (listing.blocks[block as usize].start, SmallVec::new());
        for _ in 0..if listing.tables.is_empty() { 0 } else { LONGEST_DISPATCH } {
            let line = &listing.lines[at];
            at += 1;
            match line.flow {
                Flow::Removed => {}
                Flow::Next => lines.push(line),
                Flow::Jump(target) => at = listing.blocks[target as usize].start,
                Flow::Table(_) => {
                    lines.push(line);
                    return Some(lines);
                }
                _ => break,
            }
        }
        None
    }

    fn encode(&mut self, instruction: &Instruction) {
        if let Some(hole) = instruction.encode(&mut self.code)
            && let Operand::Relative(referent) | Operand::Distance(referent) = instruction.operand
        {
            let rest = (self.code.len() - hole) as u8;
            self.distances.push((Mark { bytes: hole as u32, ..self.here() }, rest, referent));
        }
    }

    fn jump(&mut self, condition: Option<u8>, target: Label) {
        let size = 5 + u32::from(condition.is_some());
        self.jumps.push(Jump { at: self.code.len() as u32, condition, target, size });
    }

    fn call(&mut self, instruction: &Instruction, position: u32) {
        let call = self.listing.calls[position as usize];
        if call.is_variadic {
            // This says that any of the vector registers may hold an argument.
            self.encode(&Instruction::new(0xb0, false, 0, Operand::Embedded(RAX)).with_immediate(8, 1));
        }
        self.encode(instruction);
        self.returns.push((self.here(), position));
        // `longjmp` comes back by an indirect jump.
        if call.returns_twice {
            self.mark_branch_target();
        }
    }

    fn stack(&mut self, opcode: u32, register: u8) {
        self.encode(&Instruction::new(opcode, false, 0, Operand::Embedded(register)));
    }

    /// Applies `operation` to the stack pointer and the part of the frame that is below the saved registers.
    fn move_stack_pointer(&mut self, operation: u8) {
        let size = self.frame.size - 8 * self.frame.saved.len() as i32;
        let instruction = Instruction::new(op::WITH_NUMBER, true, operation, Operand::Register(RSP));
        match (size, operation) {
            (0, _) => {}
            (8, arithmetic::SUBTRACT) => self.stack(op::PUSH, RAX),
            _ => self.encode(&instruction.with_immediate(size.into(), 4)),
        }
    }

    fn early_exit(&mut self, EarlyExit { test, condition, exit }: &EarlyExit) {
        test.iter().for_each(|instruction| self.encode(instruction));
        self.code.extend([SHORT_BRANCH | (condition ^ 1), 0]);
        let start = self.code.len();
        exit.iter().for_each(|instruction| self.encode(instruction));
        self.code[start - 1] = (self.code.len() - start) as u8;
    }

    fn set_frame_pointer(&mut self) {
        if !self.frame.is_omitted {
            let start = self.code.len() as u32;
            self.stack(op::PUSH, RBP);
            self.encode(&Instruction::new(op::STORE, true, RSP, Operand::Register(RBP)));
            self.rules
                .extend(FRAME_SETUP.map(|(offset, rule)| (Mark { bytes: start + offset, jumps: 0 }, rule)));
        }
    }

    fn prologue(&mut self) {
        self.frame.saved.iter().for_each(|&register| self.stack(op::PUSH, register));
        self.move_stack_pointer(arithmetic::SUBTRACT);
        for (&register, words) in self.frame.saved.iter().zip(3..) {
            self.rule(Rule::Offset(DwarfRegister(DWARF_NUMBERS[usize::from(register)]), -8 * words));
        }
    }

    fn epilogue(&mut self) {
        if self.frame.is_omitted {
            return;
        }
        if self.frame.saved.is_empty() && self.frame.size > 0 {
            self.encode(&Instruction::new(op::LEAVE, false, 0, Operand::None));
        } else {
            self.move_stack_pointer(arithmetic::ADD);
            self.frame.saved.iter().rev().chain(&[RBP]).for_each(|&register| self.stack(op::POP, register));
        }
        self.rule(Rule::Cfa(X86_64::RSP, 8));
    }

    /// How far jump number `index` goes, from its end.
    fn distance(&self, index: usize) -> i32 {
        let jump = &self.jumps[index];
        self.start_of(jump.target).wrapping_sub(jump.at + self.shifts[index + 1]) as i32
    }

    fn sum_jumps(&mut self) {
        let mut total = 0;
        self.shifts.clear();
        self.shifts.push(0);
        self.shifts.extend(self.jumps.iter().map(|jump| {
            total += jump.size;
            total
        }));
    }

    fn shorten_jumps(&mut self) {
        self.sum_jumps();
        for _ in 0..SHORTENING_PASSES {
            let mut has_changed = false;
            for index in 0..self.jumps.len() {
                let (distance, saving) = (self.distance(index), (self.jumps[index].size - SHORT_JUMP) as i32);
                // A backward jump also goes over itself.
                if saving > 0 && (-128 - saving..128).contains(&distance) {
                    (self.jumps[index].size, has_changed) = (SHORT_JUMP, true);
                }
            }
            if !has_changed {
                return;
            }
            self.sum_jumps();
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let (mut bytes, mut done) = (Vec::with_capacity(self.offset(self.here()) as usize), 0);
        for (index, jump) in self.jumps.iter().enumerate() {
            bytes.extend_from_slice(&self.code[done..jump.at as usize]);
            done = jump.at as usize;
            let [a, b, c, d] = self.distance(index).to_le_bytes();
            match (jump.size, jump.condition) {
                (SHORT_JUMP, None) => bytes.extend([0xeb, a]),
                (SHORT_JUMP, Some(condition)) => bytes.extend([SHORT_BRANCH | condition, a]),
                (_, None) => bytes.extend([op::JUMP as u8, a, b, c, d]),
                (_, Some(condition)) => bytes.extend([0x0f, 0x80 | condition, a, b, c, d]),
            }
        }
        bytes.extend_from_slice(&self.code[done..]);
        bytes
    }

    fn routine(&self) -> Routine {
        let Listing { referents, original, tables, .. } = self.listing;
        let used =
            referents.iter().filter_map(|it| if let &Referent::Constant(at) = it { Some(at) } else { None });
        let (mut constants, first) = (Constants::default(), used.min().unwrap_or(original.len()));
        let padding = if first < original.len() { first % CONSTANT_ALIGN } else { 0 };
        constants.bytes.resize(padding, 0);
        constants.bytes.extend_from_slice(&original[first..]);
        constants.align = if constants.bytes.is_empty() { 4 } else { CONSTANT_ALIGN as u64 };
        let table_starts: Vec<_> = tables.iter().map(|table| self.add_table(table, &mut constants)).collect();

        let mut relocations = Vec::with_capacity(self.distances.len());
        for &(mark, rest, referent) in &self.distances {
            let offset = self.offset(mark) as usize;
            let mut refer = |to: usize| constants.uses.push((offset, to as i64 - i64::from(rest)));
            match referents[referent as usize] {
                Referent::Symbol(ref hole) => relocations.push(Relocation { offset, ..hole.clone() }),
                Referent::Constant(at) => refer(at - first + padding),
                Referent::Table(table) => refer(table_starts[table as usize]),
            }
        }
        let code = Chunk { bytes: self.bytes(), align: 1, relocations };
        let rules = self.rules.iter().map(|(mark, rule)| (self.offset(*mark), rule.clone()));
        let frame = rules.filter(|&(offset, _)| (offset as usize) < code.bytes.len()).collect();
        Routine { code, constants, frame, ..Routine::default() }
    }

    /// Adds a table of the distances from its own start to `targets`, and says where it is.
    fn add_table(&self, targets: &[Label], constants: &mut Constants) -> usize {
        let start = constants.bytes.len().next_multiple_of(4);
        constants.bytes.resize(start + 4 * targets.len(), 0);
        let entries = targets.iter().zip((0..).step_by(4));
        constants
            .entries
            .extend(entries.map(|(&to, at)| (start + at, i64::from(self.start_of(to)) + at as i64)));
        start
    }

    fn call_sites(&self) -> Vec<CallSite> {
        let sites = self.returns.iter().map(|&(mark, call)| CallSite {
            return_address: self.offset(mark),
            origin: self.listing.calls[call as usize].origin,
            handler: self.listing.calls[call as usize]
                .handler
                .map(|(pad, action)| Handler { landing_pad: self.start_of(pad), action }),
        });
        sites.collect()
    }
}

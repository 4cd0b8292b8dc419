//! Shrink-wrapping (Chow, 1988): a function that starts with a test which may return at once makes that test before it
//! sets up its frame.
//!
//! ```text
//!   prologue                        mov  r11, [rdi]
//!   mov  rbx, rdi                   test r11, r11
//!   mov  r12, [rbx]                 jnz  body
//!   test r12, r12          ⇒        ret
//!   jz   exit                 body: prologue
//!   …                               mov  rbx, rdi
//!                                   mov  r12, r11
//! ```
//!
//! The register allocator has already moved the arguments to saved registers and slots. Those copies stay behind the
//! prologue, and the test reads the originals. What the test computes waits in scratch registers.
//!
//! Time: O(lines) for a function that has such a test, and O(1) for any other.

use smallvec::SmallVec;

use super::effects::{FLAGS, Registers, named_by, only};
use super::frame::Frame;
use super::instruction::{Address, Instruction, Operand, RAX, RBP, RSP, Register, arithmetic, op};
use super::listing::{Flow, Label, Line, Listing};
use super::liveness;
use super::peephole::{defined, is_comparison, with_destination};

/// The registers that hold no argument, and that a function need not preserve.
const SCRATCH: [Register; 2] = [11, 10];

/// The most lines that are looked at for a test, and for the way from there to the return.
const LONGEST_TEST: usize = 24;
const LONGEST_EXIT: usize = 12;

type Instructions = SmallVec<[Instruction; 4]>;

/// A return that needs no frame.
pub(super) struct EarlyExit {
    /// What sets the flags.
    pub test: Instructions,
    /// The number of the condition on which the function returns.
    pub condition: u8,
    /// What then makes the result, and returns. A short jump can get past it.
    pub exit: Instructions,
}

/// Takes the first test out of `listing`, if it can be made without the frame.
pub(super) fn extract(listing: &mut Listing, frame: &Frame) -> Option<EarlyExit> {
    let end = listing.blocks[0].end - 1;
    let Flow::Branch(condition, target) = listing.lines[end].flow else { return None };
    if frame.saved.is_empty()
        || frame.is_probed()
        || !(frame.prologue + 1..frame.prologue + LONGEST_TEST).contains(&end)
    {
        return None;
    }
    let lines = &listing.lines[frame.prologue + 1..end];
    let mut hoister = Hoister::new(lines.iter().fold(0, |written, line| written | line.effects.writes));
    let rest =
        lines.iter().map(|line| hoister.hoist(line, frame)).collect::<Option<SmallVec<[Line; 16]>>>()?;
    let test = std::mem::take(&mut hoister.code);

    // The low bit of a condition's number negates it.
    let ways = [(target, condition, Flow::Removed), (1, condition ^ 1, Flow::Jump(target))];
    let (start, condition, onward, exit) = ways.into_iter().find_map(|(start, condition, onward)| {
        Some((start, condition, onward, hoister.clone().copy_exit(listing, start)?))
    })?;
    if liveness::live_out(listing)[0] & FLAGS != 0 {
        return None;
    }
    listing.lines[frame.prologue + 1..end].copy_from_slice(&rest);
    listing.lines[end].set_flow(onward);
    remove_if_unreachable(listing, start);
    Some(EarlyExit { test, condition, exit })
}

fn remove_if_unreachable(listing: &mut Listing, block: Label) {
    let mut is_reached = listing.calls.iter().any(|call| call.handler.is_some_and(|(pad, _)| pad == block));
    listing.labels().for_each(|from| listing.for_each_successor(from, |to| is_reached |= to == block));
    if !is_reached {
        listing.lines[listing.blocks[block as usize].clone()]
            .iter_mut()
            .for_each(|it| it.set_flow(Flow::Unreachable));
    }
}

/// Copies instructions to where the frame does not exist yet.
#[derive(Clone)]
struct Hoister {
    /// For each register of the original code, the one that has its value in the copy.
    holders: [Register; 16],
    /// The registers that the copy cannot take for a new value.
    taken: Registers,
    code: Instructions,
}

impl Hoister {
    fn new(taken: Registers) -> Self {
        Self {
            holders: std::array::from_fn(|register| register as Register),
            taken,
            code: Instructions::new(),
        }
    }

    /// Copies what the test needs of `line`, and gives what must take its place behind the prologue.
    fn hoist(&mut self, line: &Line, frame: &Frame) -> Option<Line> {
        let (instruction, mut rest) = (&line.instruction, *line);
        match line.flow {
            Flow::Removed => {}
            Flow::Next if self.follow_copy(instruction) => {}
            Flow::Next
                if instruction.opcode == op::STORE && frame.spill_slot(instruction.operand).is_some() => {}
            Flow::Next if is_comparison(instruction) => {
                self.code.push(self.with_holders(instruction)?);
                rest.remove();
            }
            Flow::Next => {
                let holder = SCRATCH.into_iter().find(|&scratch| self.taken & only(scratch) == 0)?;
                let register = self.define(instruction, holder)?;
                rest.replace(Instruction::new(op::MOVE, true, register, Operand::Register(holder)));
            }
            _ => return None,
        }
        Some(rest)
    }

    /// A copy of the way from the start of `block` to a return, if that is short and only makes the result.
    fn copy_exit(mut self, listing: &Listing, block: Label) -> Option<Instructions> {
        let mut at = listing.blocks[block as usize].start;
        for _ in 0..LONGEST_EXIT {
            at += listing.lines[at..].iter().take_while(|line| line.flow == Flow::Removed).count() + 1;
            let Line { instruction, effects, flow, .. } = listing.lines.get(at - 1)?;
            // The one value that may be computed goes straight to the register of the result.
            let is_result_free = self.code.is_empty();
            match *flow {
                Flow::Epilogue => {}
                Flow::Jump(target) => at = listing.blocks[target as usize].start,
                Flow::Next if self.follow_copy(instruction) => {}
                Flow::Next if is_result_free && instruction.arithmetic() == Some(arithmetic::XOR) => {
                    (effects.reads == 0 && effects.kills == only(RAX) | FLAGS)
                        .then(|| self.code.push(Instruction { is_wide: false, ..*instruction }))?;
                    self.holders[usize::from(RAX)] = RAX;
                }
                Flow::Next if is_result_free => _ = self.define(instruction, RAX)?,
                Flow::Exit if instruction.opcode == op::RETURN && effects.reads & !only(RAX) == 0 => {
                    let holder = self.holders[usize::from(RAX)];
                    let copy = Instruction::new(op::MOVE, true, RAX, Operand::Register(holder));
                    self.code.extend((effects.reads != 0 && holder != RAX).then_some(copy));
                    self.code.push(*instruction);
                    return Some(self.code);
                }
                _ => return None,
            }
        }
        None
    }

    /// Says whether `instruction` copies a whole register, and if so notes that.
    fn follow_copy(&mut self, instruction: &Instruction) -> bool {
        let Instruction { opcode: op::MOVE, is_wide: true, prefix_count: 0, register, operand, .. } =
            *instruction
        else {
            return false;
        };
        let Operand::Register(source @ (..RSP | 6..)) = operand else { return false };
        self.holders[usize::from(register)] = self.holders[usize::from(source)];
        true
    }

    /// Copies `instruction` with its result in `holder`, if it does nothing but define a register. Gives that register.
    fn define(&mut self, instruction: &Instruction, holder: Register) -> Option<Register> {
        let register = defined(instruction)?;
        self.code.push(with_destination(&self.with_holders(instruction)?, holder));
        self.holders[usize::from(register)] = holder;
        self.taken |= only(holder);
        Some(register)
    }

    /// A comparison or a definition that reads the holders of its operands, unless it needs the frame.
    fn with_holders(&self, instruction: &Instruction) -> Option<Instruction> {
        let holder = |register: Register| self.holders[usize::from(register)];
        let operand = match instruction.operand {
            operand if named_by(operand) & (only(RSP) | only(RBP)) != 0 => return None,
            Operand::Register(register) => Operand::Register(holder(register)),
            Operand::Memory(address) => Operand::Memory(Address {
                base: holder(address.base),
                index: address.index.map(|(index, scale)| (holder(index), scale)),
                ..address
            }),
            other => other,
        };
        // Beside an immediate, the field `register` is more of the opcode.
        let register =
            if instruction.immediate_size == 0 { holder(instruction.register) } else { instruction.register };
        (register != RSP || instruction.immediate_size > 0).then_some(Instruction {
            operand,
            register,
            ..*instruction
        })
    }
}

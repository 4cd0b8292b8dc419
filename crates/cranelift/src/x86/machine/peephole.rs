//! Rewrites single instructions and adjacent pairs, from the end of each block back, knowing which registers are live.
//!
//! What takes the place of a pair is put on its first line, so that no debugger is told of a value that was never made.

use super::effects::{Effects, FLAGS, Registers, only};
use super::frame::Frame;
use super::instruction::{Address, Instruction, Operand, RBP, RSP, Register, arithmetic, op};
use super::listing::{Flow, Line, Listing};
use super::liveness;

const ALWAYS_LIVE: Registers = only(RSP) | only(RBP);

/// The numbers of the conditions that depend only on the result: `e`, `ne`, `s` and `ns`.
const ON_RESULT: [u8; 4] = [4, 5, 8, 9];

/// What is known of the code after an instruction.
#[derive(Clone, Copy)]
struct After {
    live: Registers,
    /// Whether the flags are read only for what they say of the result, and not for its carry or overflow.
    tests_only_result: bool,
}

impl After {
    fn is_dead(self, register: Register) -> bool {
        self.live & only(register) == 0
    }

    fn ignores_flags(self) -> bool {
        self.live & FLAGS == 0
    }
}

pub(super) fn run(listing: &mut Listing, frame: &Frame) {
    for (block, live) in liveness::live_out(listing).into_iter().enumerate() {
        let lines = &mut listing.lines[listing.blocks[block].clone()];
        let mut after = After { live: live | ALWAYS_LIVE, tests_only_result: false };
        for at in (0..lines.len()).rev() {
            let (earlier, [line, ..]) = lines.split_at_mut(at) else { unreachable!("the line exists") };
            if line.flow == Flow::Next {
                let before = After { live: line.effects.live_before(after.live), ..after };
                if is_useless(&line.instruction, line.effects, frame, after) {
                    line.remove();
                } else if let Some(previous) = last_useful(earlier, frame, before)
                    && let Some(fused) = fuse(&previous.instruction, &line.instruction, frame, after)
                {
                    previous.replace(fused);
                    line.remove();
                } else if let Some(shorter) = shorten(&line.instruction, after) {
                    line.replace(shorter);
                }
            }
            if line.effects.reads & FLAGS != 0 {
                let is_on_result = matches!(line.flow, Flow::Branch(it, _) if ON_RESULT.contains(&it));
                after.tests_only_result = is_on_result && after.ignores_flags();
            }
            after.live = line.effects.live_before(after.live) | ALWAYS_LIVE;
        }
    }
}

/// The last of `lines` that does anything, if it is a plain instruction. Those after it are removed.
fn last_useful<'a>(lines: &'a mut [Line], frame: &Frame, after: After) -> Option<&'a mut Line> {
    for line in lines.iter_mut().rev() {
        match line.flow {
            Flow::Removed => {}
            Flow::Next if is_useless(&line.instruction, line.effects, frame, after) => line.remove(),
            flow => return (flow == Flow::Next).then_some(line),
        }
    }
    None
}

/// The register that `instruction` gives a new value of at least 32 bits, if it does nothing else and ignores the old one.
pub(super) fn defined(instruction: &Instruction) -> Option<Register> {
    match (instruction.opcode, instruction.operand) {
        _ if instruction.prefix_count > 0 => None,
        (op::NUMBER, Operand::Embedded(register)) | (op::STORE_NUMBER, Operand::Register(register)) => {
            Some(register)
        }
        (op::MOVE | op::ADDRESS, _) => Some(instruction.register),
        (opcode, _) if is_extension(opcode) => Some(instruction.register),
        _ => None,
    }
}

fn is_extension(opcode: u32) -> bool {
    use op::*;
    matches!(opcode, ZERO_EXTEND_8 | ZERO_EXTEND_16 | SIGN_EXTEND_8 | SIGN_EXTEND_16 | SIGN_EXTEND_32)
}

pub(super) fn is_comparison(instruction: &Instruction) -> bool {
    instruction.arithmetic() == Some(arithmetic::COMPARE)
        || matches!((instruction.opcode, instruction.register), (0x84 | op::TEST, _) | (0xf6 | op::UNARY, 0))
}

/// Whether nothing would change without `instruction`. A load of anything but a spill slot may be volatile.
fn is_useless(instruction: &Instruction, effects: Effects, frame: &Frame, after: After) -> bool {
    let Instruction { opcode, is_wide, register, operand, .. } = *instruction;
    if effects.writes & after.live != 0 {
        return opcode == op::MOVE && is_wide && operand == Operand::Register(register);
    }
    let is_harmless = opcode == op::ADDRESS
        || matches!(operand, Operand::Register(_) | Operand::Embedded(_))
        || frame.spill_slot(operand).is_some();
    is_harmless && (defined(instruction).is_some() || is_comparison(instruction))
}

/// One instruction that does the work of `first` and `second`.
fn fuse(first: &Instruction, second: &Instruction, frame: &Frame, after: After) -> Option<Instruction> {
    if second.prefix_count > 0 {
        return None;
    }
    let Some(made) = defined(first) else {
        return is_repeated_by(first, second, after).then_some(*first);
    };
    if second.opcode == op::MOVE && second.operand == Operand::Register(made) {
        let keeps_value = second.is_wide || !first.is_wide;
        if keeps_value && (second.register == made || after.is_dead(made)) {
            return Some(with_destination(first, second.register));
        }
    }
    let is_last_use = after.is_dead(made) || defined(second) == Some(made);
    match (first.opcode, first.operand) {
        (op::MOVE, Operand::Register(source)) if first.is_wide && only(source) & ALWAYS_LIVE == 0 => {
            let forwarded = is_last_use.then(|| with_source(second, made, source, after));
            forwarded.flatten().or_else(|| as_address(second, made, source, after))
        }
        (op::MOVE | op::ZERO_EXTEND_8 | op::ZERO_EXTEND_16, Operand::Memory(_)) if is_last_use => {
            let second = as_test(second, after).unwrap_or(*second);
            let second = as_byte_test(&second).filter(|_| first.source_width() == 1).unwrap_or(second);
            let is_same_access = first.source_width() == second.source_width()
                || frame.spill_slot(first.operand).is_some() && first.is_wide;
            with_memory(&second, made, first.operand).filter(|_| is_same_access)
        }
        _ => None,
    }
}

/// Whether `second` only does again what the arithmetic `first` has done: sets the flags, or clears the upper half.
fn is_repeated_by(first: &Instruction, second: &Instruction, after: After) -> bool {
    use arithmetic::*;
    let result = match (first.opcode, first.operand) {
        (0x80 | op::WITH_NUMBER, Operand::Register(register)) => register,
        (opcode @ ..0x40, _) if opcode & 2 != 0 => first.register,
        _ => return false,
    };
    if (second.register, second.operand) != (result, Operand::Register(result))
        || first.width() != second.width()
    {
        return false;
    }
    match (first.arithmetic(), second.opcode) {
        (Some(AND | OR | XOR), 0x84 | op::TEST) => true,
        (Some(ADD | SUBTRACT), 0x84 | op::TEST) => after.tests_only_result,
        (operation, op::MOVE) => operation != Some(COMPARE),
        _ => false,
    }
}

pub(super) fn with_destination(definition: &Instruction, register: Register) -> Instruction {
    match definition.opcode {
        op::NUMBER => Instruction { operand: Operand::Embedded(register), ..*definition },
        op::STORE_NUMBER => Instruction { operand: Operand::Register(register), ..*definition },
        _ => Instruction { register, ..*definition },
    }
}

/// `user`, reading `new` in the place of `old`, if it is simple and does not change `old` in place.
fn with_source(user: &Instruction, old: Register, new: Register, after: After) -> Option<Instruction> {
    let mut user = as_test(user, after).unwrap_or(*user);
    let replaced = |register| if register == old { new } else { register };
    let reads_register = match user.opcode {
        0x84 | op::TEST | 0x88 | op::STORE | 0x38..=op::COMPARE => true,
        opcode @ ..0x40 if opcode & 2 == 0 => true,
        ..0x40 | op::MULTIPLY if user.register != old => false,
        op::MOVE | op::ADDRESS => false,
        0x80 | op::WITH_NUMBER | 0xc6 | op::STORE_NUMBER if matches!(user.operand, Operand::Memory(_)) => {
            false
        }
        opcode if is_extension(opcode) || is_comparison(&user) => false,
        _ => return None,
    };
    if reads_register {
        user.register = replaced(user.register);
    }
    match &mut user.operand {
        Operand::Register(register) => *register = replaced(*register),
        Operand::Memory(Address { base, index, .. }) => {
            (*base, *index) = (replaced(*base), index.map(|(register, scale)| (replaced(register), scale)));
        }
        _ => {}
    }
    Some(user)
}

/// `lea`, for an `addition` to the `copy` of `source`.
fn as_address(addition: &Instruction, copy: Register, source: Register, after: After) -> Option<Instruction> {
    let address = match (addition.opcode, addition.register, addition.operand) {
        _ if !after.ignores_flags() => return None,
        (op::WITH_NUMBER, arithmetic::ADD, Operand::Register(sum)) if sum == copy => {
            Address::new(source, addition.immediate as i32)
        }
        (op::ADD, sum, Operand::Register(other)) if sum == copy && other != copy && other != RSP => {
            Address { index: Some((other, 0)), ..Address::new(source, 0) }
        }
        _ => return None,
    };
    Some(Instruction::new(op::ADDRESS, addition.is_wide, copy, Operand::Memory(address)))
}

/// `user`, reading `memory` in the place of the register that was `loaded` from it.
fn with_memory(user: &Instruction, loaded: Register, memory: Operand) -> Option<Instruction> {
    let Operand::Register(other) = user.operand else { return None };
    let folded = Instruction { operand: memory, ..*user };
    match (user.opcode, user.register == loaded, other == loaded) {
        (0x84 | op::TEST, true, true) => {
            let compare =
                Instruction { opcode: 0x80 | user.opcode & 1, register: arithmetic::COMPARE, ..folded };
            Some(compare.with_immediate(0, user.width().min(4)))
        }
        (0x84 | op::TEST, true, false) => Some(Instruction { register: other, ..folded }),
        (0x3a | op::COMPARE, true, false) => {
            Some(Instruction { opcode: user.opcode & !2, register: other, ..folded })
        }
        (..0x40 | 0x84 | op::TEST | op::MULTIPLY, false, true) | (op::MOVE, _, true) => Some(folded),
        (0x80 | op::WITH_NUMBER | 0xf6 | op::UNARY, _, true) if is_comparison(user) => Some(folded),
        (opcode, _, true) if is_extension(opcode) => Some(folded),
        _ => None,
    }
}

/// `test`, for an `and` whose result is dead.
fn as_test(and: &Instruction, after: After) -> Option<Instruction> {
    match (and.opcode, and.operand) {
        _ if and.arithmetic() != Some(arithmetic::AND) => None,
        (0x80 | op::WITH_NUMBER, Operand::Register(result)) if after.is_dead(result) => {
            Some(Instruction { opcode: 0xf6 | and.opcode & 1, register: 0, ..*and })
        }
        _ => None,
    }
}

/// The same test on one byte, if the mask has only that byte's lower seven bits.
fn as_byte_test(test: &Instruction) -> Option<Instruction> {
    let is_test =
        (test.opcode, test.register) == (op::UNARY, 0) && matches!(test.operand, Operand::Register(_));
    (is_test && (0..0x80).contains(&test.immediate))
        .then(|| Instruction::new(0xf6, false, 0, test.operand).with_immediate(test.immediate, 1))
}

/// A shorter instruction that does the same.
fn shorten(instruction: &Instruction, after: After) -> Option<Instruction> {
    let Instruction { opcode, is_wide, register, operand, immediate, .. } = *instruction;
    let narrow = Instruction { is_wide: false, ..*instruction };
    if instruction.prefix_count > 0 {
        return without_prefix(instruction);
    }
    match (opcode, register, operand) {
        (op::NUMBER, _, Operand::Embedded(it)) if immediate == 0 && after.ignores_flags() => {
            Some(Instruction::new(op::XOR, false, it, Operand::Register(it)))
        }
        (op::XOR, _, Operand::Register(other)) if is_wide && other == register => Some(narrow),
        (op::ZERO_EXTEND_8 | op::ZERO_EXTEND_16, ..) if is_wide => Some(narrow),
        (op::WITH_NUMBER, arithmetic::ADD, _) if immediate.abs() == 1 && after.ignores_flags() => {
            Some(Instruction::new(op::INDIRECT, is_wide, (immediate < 0).into(), operand))
        }
        (op::WITH_NUMBER, arithmetic::AND, Operand::Register(it)) if immediate >= 0 => {
            Some(match immediate {
                _ if let Some(test) = as_test(&narrow, after).and_then(|test| as_byte_test(&test)) => test,
                0xff if after.ignores_flags() => Instruction::new(op::ZERO_EXTEND_8, false, it, operand),
                0xffff if after.ignores_flags() => Instruction::new(op::ZERO_EXTEND_16, false, it, operand),
                _ => narrow,
            })
        }
        (op::UNARY, ..) => as_byte_test(instruction),
        _ => None,
    }
}

/// A load or a store of a vector has a form for single precision, which moves the same bits and needs no prefix.
fn without_prefix(instruction: &Instruction) -> Option<Instruction> {
    let opcode = match (&instruction.prefixes[..instruction.prefix_count.into()], instruction.opcode) {
        _ if matches!(instruction.operand, Operand::Register(_)) => return None,
        ([0xf3], 0x0f6f) | ([0x66], 0x0f10) => 0x0f10,
        ([0xf3], 0x0f7f) | ([0x66], 0x0f11) => 0x0f11,
        _ => return None,
    };
    Some(Instruction { opcode, prefixes: [0; 4], prefix_count: 0, ..*instruction })
}

//! The general registers and flags that an instruction reads and writes.

use super::instruction::{Instruction, Operand, RAX, Register, arithmetic, op};

/// A bit for each general register, and one for the flags.
pub(super) type Registers = u32;

pub(super) const FLAGS: Registers = 1 << 16;
pub(super) const EVERYTHING: Registers = 2 * FLAGS - 1;

const RCX: Registers = 1 << 1;
const RDX: Registers = 1 << 2;

pub(super) const fn only(register: Register) -> Registers {
    1 << register
}

/// The register that `operand` is, or those that its address is made of.
pub(super) fn named_by(operand: Operand) -> Registers {
    match operand {
        Operand::Embedded(register) | Operand::Register(register) => only(register),
        Operand::Memory(address) => only(address.base) | address.index.map_or(0, |it| only(it.0)),
        _ => 0,
    }
}

/// Cranelift relies on no bit of a register beyond those that it last wrote, so a narrow write counts as a whole one.
#[derive(Clone, Copy, Default)]
pub(super) struct Effects {
    /// What may be read.
    pub reads: Registers,
    /// What may be written.
    pub writes: Registers,
    /// What is sure to be written.
    pub kills: Registers,
}

impl Effects {
    pub const UNKNOWN: Self = Self { reads: EVERYTHING, writes: EVERYTHING, kills: 0 };

    pub const fn exact(reads: Registers, writes: Registers) -> Self {
        Self { reads, writes, kills: writes }
    }

    /// What is live before the instruction, given what is live `after` it.
    pub fn live_before(self, after: Registers) -> Registers {
        after & !self.kills | self.reads
    }

    /// Those of an instruction that passes control to the next.
    pub fn of(instruction: &Instruction) -> Self {
        let (operand, address) = match instruction.operand {
            memory @ Operand::Memory(_) => (0, named_by(memory)),
            other => (named_by(other), 0),
        };
        let register = only(instruction.register);
        let effects = match instruction.opcode {
            _ if instruction.has_vector_prefix() => of_vector(instruction.opcode, register | operand),
            _ if let Some(operation) = instruction.arithmetic() => {
                let (destination, source) = match instruction.opcode {
                    0x80.. => (operand, 0),
                    opcode if opcode & 2 == 0 => (operand, register),
                    _ => (register, operand),
                };
                of_arithmetic(operation, destination, source)
            }
            0x8a | op::MOVE | op::ADDRESS | op::SIGN_EXTEND_32 => Self::exact(operand, register),
            op::ZERO_EXTEND_8 | op::ZERO_EXTEND_16 | op::SIGN_EXTEND_8 | op::SIGN_EXTEND_16 => {
                Self::exact(operand, register)
            }
            0x88 | op::STORE => Self::exact(register, 0),
            0xb0 | op::NUMBER | 0xc6 | op::STORE_NUMBER => Self::exact(0, operand),
            0x84 | op::TEST => Self::exact(register | operand, FLAGS),
            op::MULTIPLY_BY_NUMBER => Self::exact(operand, register | FLAGS),
            op::MULTIPLY => Self::exact(register | operand, register | FLAGS),
            // A shift by zero leaves the flags alone.
            0xc0 | 0xc1 | 0xd0 | 0xd1 => Self { reads: operand, writes: operand | FLAGS, kills: 0 },
            0xd2 | 0xd3 => Self { reads: operand | RCX, writes: operand | FLAGS, kills: 0 },
            0xf6 | op::UNARY => match instruction.register {
                0 => Self::exact(operand, FLAGS),
                2 => Self::exact(operand, operand),
                3 => Self::exact(operand, operand | FLAGS),
                _ => Self { reads: operand | only(RAX) | RDX, writes: only(RAX) | RDX | FLAGS, kills: FLAGS },
            },
            op::INDIRECT if instruction.register < 2 => {
                Self { reads: operand, writes: operand | FLAGS, kills: 0 }
            }
            // cmov, and set
            0x0f40..=0x0f4f => Self::exact(register | operand | FLAGS, register),
            0x0f90..=0x0f9f => Self::exact(FLAGS, operand),
            // bt, popcnt, bsf, bsr and bswap
            0x0fa3 | 0x0fb8 | 0x0fbc | 0x0fbd | 0x0fc8 => {
                Self { reads: register | operand, writes: register | operand | FLAGS, kills: 0 }
            }
            opcode => of_vector(opcode, register | operand),
        };
        Self { reads: effects.reads | address, ..effects }
    }
}

fn of_arithmetic(operation: u8, destination: Registers, source: Registers) -> Effects {
    match operation {
        arithmetic::COMPARE => Effects::exact(destination | source, FLAGS),
        arithmetic::XOR if destination == source => Effects::exact(0, destination | FLAGS),
        arithmetic::ADD_WITH_CARRY | arithmetic::SUBTRACT_WITH_BORROW => {
            Effects::exact(destination | source | FLAGS, destination | FLAGS)
        }
        _ => Effects::exact(destination | source, destination | FLAGS),
    }
}

/// The effects of a vector instruction whose operands have the numbers `named`. Any other opcode may do anything.
fn of_vector(opcode: u32, named: Registers) -> Effects {
    match opcode {
        // These move to or from a general register.
        0x0f2a
        | 0x0f2c
        | 0x0f2d
        | 0x0f50
        | 0x0f6e
        | 0x0f7e
        | 0x0fc4
        | 0x0fc5
        | 0x0fd7
        | 0x0f_3a14..=0x0f_3a17
        | 0x0f_3a20
        | 0x0f_3a22 => Effects { reads: named, writes: named, kills: 0 },
        // ucomis, comis and ptest
        0x0f2e | 0x0f2f | 0x0f_3817 => Effects::exact(0, FLAGS),
        0x0f10..=0x0f17 | 0x0f28 | 0x0f29 | 0x0f51..=0x0f7f | 0x0fc2 | 0x0fc6 | 0x0fd0..=0x0ffe => {
            Effects::default()
        }
        0x0f_3800..=0x0f_38bf | 0x0f_3a00..=0x0f_3a4f => Effects::default(),
        _ => Effects::UNKNOWN,
    }
}

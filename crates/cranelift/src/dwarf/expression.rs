//! The bytes of DWARF's location descriptions.

use gimli::DwOp;
use gimli::leb128::write::Leb128;
use midge_ir::{DwarfOp, DwarfOperation};
use smallvec::SmallVec;

use super::places::Place;
use crate::target::Holder;

/// The registers that have opcodes of their own.
const SHORT_REGISTERS: u16 = 32;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Expression(SmallVec<[u8; 16]>);

/// What LLVM's operations compute from the operands of a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    /// The variable's value, unless there are operations and they do not say so.
    Value,
    Address,
}

impl Expression {
    /// The location of a variable, from LLVM's `operations` on `operands`, if DWARF can say it. Those operations
    /// refer to the operands by number, or else start with the only one on the stack.
    pub fn new(meaning: Meaning, mut operations: &[DwarfOperation], operands: &[Place]) -> Option<Self> {
        let mut this = Self::default();
        if let ([], Meaning::Value, &[only]) = (operations, meaning, operands) {
            this.value_in(only);
            return Some(this);
        }
        if let [address @ .., DwarfOperation { op: DwarfOp::DEREF, .. }] = operations
            && meaning == Meaning::Value
        {
            operations = address;
        }
        if operations.iter().all(|operation| operation.op != DwarfOp::ARG) {
            operands.first().into_iter().for_each(|&only| this.push(only));
        }
        operations.iter().try_for_each(|operation| this.operation(operation, operands))?;
        Some(this)
    }

    /// The canonical frame address, from which offsets in the frame count.
    pub fn frame_base() -> Self {
        Self(SmallVec::from_slice(&[gimli::DW_OP_call_frame_cfa.0]))
    }

    /// What leads from a global's address to its variable, which is `offset` bytes further on.
    pub fn in_global(is_thread_local: bool, offset: u64) -> Self {
        let mut this = Self::default();
        this.0.extend(is_thread_local.then_some(gimli::DW_OP_GNU_push_tls_address.0));
        if offset != 0 {
            this.unsigned(gimli::DW_OP_plus_uconst, offset);
        }
        this
    }

    /// The address of a virtual base, whose offset is this many bytes before the address of the virtual table.
    pub fn virtual_base(offset: u64) -> Self {
        let mut this = Self::default();
        this.0.extend([gimli::DW_OP_dup.0, gimli::DW_OP_deref.0]);
        this.unsigned(gimli::DW_OP_constu, offset);
        this.0.extend([gimli::DW_OP_minus.0, gimli::DW_OP_deref.0, gimli::DW_OP_plus.0]);
        this
    }

    /// The position of a method in a virtual table, in the one form that gdb takes.
    pub fn virtual_index(index: u64) -> Self {
        let mut this = Self::default();
        this.unsigned(gimli::DW_OP_constu, index);
        this
    }

    /// Adds the next `bits` of a variable, which are at `location` or are lost.
    pub fn add_piece(&mut self, location: Option<&Self>, bits: u64) {
        self.0.extend_from_slice(location.map_or(&[], |location| &location.0));
        if bits.is_multiple_of(8) {
            self.unsigned(gimli::DW_OP_piece, bits / 8);
        } else {
            self.unsigned(gimli::DW_OP_bit_piece, bits);
            self.0.push(0);
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn unsigned(&mut self, op: DwOp, number: u64) {
        self.0.push(op.0);
        self.0.extend_from_slice(Leb128::unsigned(number).bytes());
    }

    fn signed(&mut self, op: DwOp, number: i64) {
        self.0.push(op.0);
        self.0.extend_from_slice(Leb128::signed(number).bytes());
    }

    fn apply(&mut self, op: DwOp, number: u64) {
        self.unsigned(gimli::DW_OP_constu, number);
        self.0.push(op.0);
    }

    fn register(&mut self, first: DwOp, general: DwOp, register: u16) {
        match register {
            ..SHORT_REGISTERS => self.0.push(first.0 + register as u8),
            _ => self.unsigned(general, register.into()),
        }
    }

    fn value_in(&mut self, place: Place) {
        match place {
            Place::Held(Holder::Register(register), 0) => {
                self.register(gimli::DW_OP_reg0, gimli::DW_OP_regx, register)
            }
            Place::Held(Holder::Frame(offset), 0) => self.signed(gimli::DW_OP_fbreg, offset),
            _ => {
                self.push(place);
                self.0.push(gimli::DW_OP_stack_value.0);
            }
        }
    }

    fn push(&mut self, place: Place) {
        match place {
            Place::Number(number) => self.unsigned(gimli::DW_OP_constu, number),
            Place::FrameAddress(offset) => self.signed(gimli::DW_OP_fbreg, offset),
            Place::Held(Holder::Register(register), addend) => {
                self.register(gimli::DW_OP_breg0, gimli::DW_OP_bregx, register);
                self.0.extend_from_slice(Leb128::signed(addend).bytes());
            }
            Place::Held(Holder::Frame(offset), addend) => {
                self.signed(gimli::DW_OP_fbreg, offset);
                self.0.push(gimli::DW_OP_deref.0);
                if addend != 0 {
                    self.apply(gimli::DW_OP_plus, addend as u64);
                }
            }
        }
    }

    /// Leaves just the `bits` of the top number from `start` on, extended to 64.
    fn extract(&mut self, start: u64, bits: u64, is_signed: bool) -> Option<()> {
        let above = 64u64.checked_sub(start.checked_add(bits)?)?;
        if bits < 64 {
            self.apply(gimli::DW_OP_shl, above);
            self.apply(if is_signed { gimli::DW_OP_shra } else { gimli::DW_OP_shr }, 64 - bits);
        }
        Some(())
    }

    fn operation(&mut self, operation: &DwarfOperation, operands: &[Place]) -> Option<()> {
        let (op, [first, second]) = (operation.op, operation.arguments);
        match op {
            DwarfOp::ARG => self.push(*operands.get(usize::try_from(first).ok()?)?),
            DwarfOp::CONVERT => self.extract(0, first, second == gimli::DW_ATE_signed.0.into())?,
            DwarfOp::EXTRACT_BITS_SEXT | DwarfOp::EXTRACT_BITS_ZEXT => {
                self.extract(first, second, op == DwarfOp::EXTRACT_BITS_SEXT)?;
            }
            DwarfOp::CONSTU | DwarfOp::PLUS_UCONST => self.unsigned(DwOp(op.0 as u8), first),
            DwarfOp::CONSTS => self.signed(gimli::DW_OP_consts, first as i64),
            DwarfOp::DEREF_SIZE => self.0.extend([gimli::DW_OP_deref_size.0, first.try_into().ok()?]),
            _ if op.arity() == 0 => self.0.push(op.0.try_into().ok()?),
            _ => return None,
        }
        Some(())
    }
}

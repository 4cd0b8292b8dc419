//! Arithmetic and comparisons on integers of up to 128 bits.
//!
//! An operation that may set the spare bits of an odd width clears them afterwards, and one that reads a sign
//! extends it first.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, InstructionData, Opcode, types};
use midge_ir::{BinaryOp, Flags, Predicate, Signedness};

use super::Lowering;

pub(super) fn condition_of(predicate: Predicate) -> IntCC {
    match predicate {
        Predicate::Eq => IntCC::Equal,
        Predicate::Ne => IntCC::NotEqual,
        Predicate::Ult => IntCC::UnsignedLessThan,
        Predicate::Ule => IntCC::UnsignedLessThanOrEqual,
        Predicate::Ugt => IntCC::UnsignedGreaterThan,
        Predicate::Uge => IntCC::UnsignedGreaterThanOrEqual,
        Predicate::Slt => IntCC::SignedLessThan,
        Predicate::Sle => IntCC::SignedLessThanOrEqual,
        Predicate::Sgt => IntCC::SignedGreaterThan,
        Predicate::Sge => IntCC::SignedGreaterThanOrEqual,
    }
}

/// The number with the low `width` bits set.
pub(super) fn low_bits(width: u32) -> i128 {
    (u128::MAX >> (128 - width)) as i128
}

/// The low `width` bits of `bits`, read as signed.
pub(super) fn as_signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

impl Lowering<'_> {
    /// The low bits of `number`, as a constant of the integer type `ty` or in each of its lanes.
    pub(crate) fn int(&mut self, ty: ir::Type, number: i128) -> ir::Value {
        if ty == types::I128 {
            let [low, high] = [number, number >> 64].map(|half| self.int(types::I64, half));
            return self.ins().iconcat(low, high);
        }
        let mask = low_bits(ty.lane_bits());
        if ty.is_vector() {
            return self.number(ty, u128::MAX / mask as u128 * (number & mask) as u128);
        }
        self.ins().iconst(ty, (number & mask) as i64)
    }

    fn definition(&self, value: ir::Value) -> Option<&InstructionData> {
        let graph = &self.cursor.func.dfg;
        Some(&graph.insts[graph.value_def(value).inst()?])
    }

    /// The bits of `value`, if it is an integer constant of at most 64.
    pub(crate) fn known(&self, value: ir::Value) -> Option<u64> {
        match self.definition(value)? {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits() as u64),
            _ => None,
        }
    }

    /// The operands of `value`, if it is the result of an instruction with this opcode.
    pub(super) fn operands_of<const N: usize>(
        &self,
        opcode: Opcode,
        value: ir::Value,
    ) -> Option<[ir::Value; N]> {
        let definition = self.definition(value).filter(|definition| definition.opcode() == opcode)?;
        definition.arguments(&self.cursor.func.dfg.value_lists).try_into().ok()
    }

    /// `value` with all but its low `width` bits cleared.
    pub(crate) fn clean(&mut self, value: ir::Value, width: u32) -> ir::Value {
        let ty = self.type_of(value);
        if width >= ty.bits() {
            return value;
        }
        let mask = self.int(ty, low_bits(width));
        self.ins().band(value, mask)
    }

    /// `value` with bit `width - 1` copied to all those above it.
    pub(super) fn signed(&mut self, value: ir::Value, width: u32) -> ir::Value {
        let spare = i64::from(self.type_of(value).bits() - width);
        if spare == 0 {
            return value;
        }
        let high = self.ins().ishl_imm_u(value, spare);
        self.ins().sshr_imm_u(high, spare)
    }

    pub(super) fn shift_right(&mut self, value: ir::Value, amount: u32) -> ir::Value {
        if amount == 0 { value } else { self.ins().ushr_imm_u(value, i64::from(amount)) }
    }

    /// `value`, truncated or zero-extended to `ty`.
    pub(crate) fn resize(&mut self, ty: ir::Type, value: ir::Value) -> ir::Value {
        self.extend(ty, value, self.type_of(value).bits(), Signedness::Unsigned)
    }

    /// `value`, which has `width` bits, extended to the whole of `ty` or truncated to it.
    pub(crate) fn extend(
        &mut self,
        ty: ir::Type,
        value: ir::Value,
        width: u32,
        signedness: Signedness,
    ) -> ir::Value {
        let is_signed = signedness == Signedness::Signed;
        if let Some(bits) = self.known(value) {
            return self.int(ty, if is_signed { as_signed(bits, width).into() } else { bits.into() });
        }
        if ty.bits() <= 64
            && let Some(wide) = self.widened_by_its_load(value, width, signedness)
        {
            return if ty == types::I64 { wide } else { self.ins().ireduce(ty, wide) };
        }
        let value = if is_signed { self.signed(value, width) } else { value };
        match ty.bits().cmp(&self.type_of(value).bits()) {
            std::cmp::Ordering::Less => self.ins().ireduce(ty, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater if is_signed => self.ins().sextend(ty, value),
            std::cmp::Ordering::Greater => self.ins().uextend(ty, value),
        }
    }

    /// The 64-bit value that `value` was cut from, if a load has extended just its bits in this way.
    fn widened_by_its_load(&self, value: ir::Value, width: u32, signedness: Signedness) -> Option<ir::Value> {
        let [wide] = self.operands_of(Opcode::Ireduce, value)?;
        let (loaded, extension) = match self.definition(wide)?.opcode() {
            Opcode::Uload8 => (8, Signedness::Unsigned),
            Opcode::Uload16 => (16, Signedness::Unsigned),
            Opcode::Uload32 => (32, Signedness::Unsigned),
            Opcode::Sload8 => (8, Signedness::Signed),
            Opcode::Sload16 => (16, Signedness::Signed),
            Opcode::Sload32 => (32, Signedness::Signed),
            _ => return None,
        };
        // A value that was zero-extended from fewer bits has no sign to extend.
        let is_same = extension == signedness || extension == Signedness::Unsigned && loaded < width;
        (is_same && loaded <= width && width == self.type_of(value).bits()).then_some(wide)
    }

    /// `value × factor`, by a shift and an addition where those are quicker.
    pub(super) fn multiply(&mut self, value: ir::Value, factor: u64) -> ir::Value {
        let shift = factor.trailing_zeros();
        let odd = match factor.checked_shr(shift) {
            Some(1) => value,
            Some(odd @ (3 | 5 | 9)) => {
                let even = self.ins().ishl_imm_u(value, i64::from(odd.ilog2()));
                self.ins().iadd(value, even)
            }
            _ => return self.ins().imul_imm_u(value, factor as i64),
        };
        if shift == 0 { odd } else { self.ins().ishl_imm_u(odd, i64::from(shift)) }
    }

    pub(super) fn integer_binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        width: u32,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> ir::Value {
        let wrapped = match op {
            BinaryOp::And => return self.ins().band(lhs, rhs),
            BinaryOp::Or => return self.ins().bor(lhs, rhs),
            BinaryOp::Xor => return self.ins().bxor(lhs, rhs),
            BinaryOp::LShr => return self.ins().ushr(lhs, rhs),
            BinaryOp::Add => self.ins().iadd(lhs, rhs),
            BinaryOp::Sub if self.known(lhs) == Some(0) => self.ins().ineg(rhs),
            BinaryOp::Sub => self.ins().isub(lhs, rhs),
            BinaryOp::Mul if let Some(factor) = self.known(rhs) => self.multiply(lhs, factor),
            BinaryOp::Mul => self.ins().imul(lhs, rhs),
            BinaryOp::Shl => self.ins().ishl(lhs, rhs),
            BinaryOp::AShr => {
                let lhs = self.signed(lhs, width);
                self.ins().sshr(lhs, rhs)
            }
            _ => self.divide(op, flags, width, lhs, rhs),
        };
        self.clean(wrapped, width)
    }

    pub(super) fn compare(
        &mut self,
        predicate: Predicate,
        width: u32,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> ir::Value {
        let is_signed = predicate.signedness() == Signedness::Signed;
        let [lhs, rhs] = [lhs, rhs].map(|value| if is_signed { self.signed(value, width) } else { value });
        self.ins().icmp(condition_of(predicate), lhs, rhs)
    }
}

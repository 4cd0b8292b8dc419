//! Division and remainder. A constant divisor becomes a multiplication by its reciprocal, rounded up, as Granlund
//! and Montgomery describe.

use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{BinaryOp, Flags, Signedness, Type};

use super::integer::as_signed;
use super::{Lowering, shape};

impl Lowering<'_> {
    /// The spare bits of the result hold anything.
    pub(super) fn divide(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        width: u32,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> ir::Value {
        let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
        let signedness = if is_signed { Signedness::Signed } else { Signedness::Unsigned };
        let (held, ty) = (self.type_of(lhs), shape::integer(width.max(32)));
        let [lhs, rhs] = [lhs, rhs].map(|value| self.extend(ty, value, width, signedness));
        let result = match self.known(rhs).filter(|&divisor| divisor != 0) {
            Some(divisor) => self.divide_by_constant(op, flags, lhs, divisor),
            None => self.divide_by_unknown(op, lhs, rhs),
        };
        self.resize(held, result)
    }

    /// `value` has 32 or 64 bits, or is a vector of lanes with at most 32. `divisor` is not zero.
    pub(super) fn divide_by_constant(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        value: ir::Value,
        divisor: u64,
    ) -> ir::Value {
        let ty = self.type_of(value);
        let quotient = match op {
            BinaryOp::URem if divisor.is_power_of_two() => {
                let mask = self.int(ty, (divisor - 1).into());
                return self.ins().band(value, mask);
            }
            BinaryOp::UDiv | BinaryOp::URem => self.unsigned_quotient(value, divisor),
            _ => self.signed_quotient(value, as_signed(divisor, ty.lane_bits()), flags),
        };
        if matches!(op, BinaryOp::SDiv | BinaryOp::UDiv) {
            return quotient;
        }
        let product = if ty.is_vector() {
            let divisor = self.int(ty, divisor.into());
            self.multiply_registers(quotient, divisor)
        } else {
            self.multiply(quotient, divisor)
        };
        self.ins().isub(value, product)
    }

    fn divide_by_unknown(&mut self, op: BinaryOp, lhs: ir::Value, rhs: ir::Value) -> ir::Value {
        let routine = match (op, self.type_of(lhs) == types::I128) {
            (BinaryOp::UDiv, false) => return self.ins().udiv(lhs, rhs),
            (BinaryOp::SDiv, false) => return self.ins().sdiv(lhs, rhs),
            (BinaryOp::URem, false) => return self.ins().urem(lhs, rhs),
            (_, false) => return self.ins().srem(lhs, rhs),
            (BinaryOp::UDiv, true) => "__udivti3",
            (BinaryOp::SDiv, true) => "__divti3",
            (BinaryOp::URem, true) => "__umodti3",
            (_, true) => "__modti3",
        };
        self.call_library(routine, Type::int(128), &[lhs, rhs].map(|value| (Type::int(128), value)))[0]
    }

    fn unsigned_quotient(&mut self, value: ir::Value, divisor: u64) -> ir::Value {
        let shift = divisor.ilog2();
        if divisor.is_power_of_two() {
            return self.shift_right(value, shift);
        }
        let (ty, divisor) = (self.type_of(value), u128::from(divisor));
        let scale = 1u128 << (ty.lane_bits() + shift);
        let reciprocal = scale / divisor + 1;
        let is_precise_enough = reciprocal * divisor - scale <= 1 << shift;
        if ty == types::I32 {
            let value = self.resize(types::I64, value);
            let quotient = if is_precise_enough {
                let product = self.multiply(value, reciprocal as u64);
                self.shift_right(product, 32 + shift)
            } else {
                self.high_product(value, u128::from(u64::MAX) / divisor + 1, Signedness::Unsigned)
            };
            return self.resize(ty, quotient);
        }
        if is_precise_enough {
            let high = self.high_product(value, reciprocal, Signedness::Unsigned);
            return self.shift_right(high, shift);
        }
        // One more bit of precision makes the reciprocal too wide, and its top bit is an addition of `value`.
        let high = self.high_product(
            value,
            (((2 << shift) - divisor) << ty.lane_bits()) / divisor + 1,
            Signedness::Unsigned,
        );
        let difference = self.ins().isub(value, high);
        let half = self.shift_right(difference, 1);
        let mean = self.ins().iadd(half, high);
        self.shift_right(mean, shift)
    }

    /// The upper half of the whole product.
    fn high_product(&mut self, value: ir::Value, factor: u128, signedness: Signedness) -> ir::Value {
        let ty = self.type_of(value);
        let factor = self.int(ty, factor as i128);
        if !ty.is_vector() {
            let is_signed = signedness == Signedness::Signed;
            return if is_signed {
                self.ins().smulhi(value, factor)
            } else {
                self.ins().umulhi(value, factor)
            };
        }
        let (width, products) = (ty.lane_bits(), self.whole_products(value, factor, signedness));
        let upper = products.into_iter().map(|product| self.shift_right(product, width)).collect();
        self.resize_lanes(upper, ty.lane_count(), width, Signedness::Unsigned)[0]
    }

    fn signed_quotient(&mut self, value: ir::Value, divisor: i64, flags: Flags) -> ir::Value {
        let magnitude = divisor.unsigned_abs();
        let quotient = if magnitude.is_power_of_two() {
            self.signed_quotient_by_power(value, magnitude.ilog2(), flags)
        } else {
            let (ty, shift) = (self.type_of(value), magnitude.ilog2());
            let reciprocal = (1u128 << (ty.lane_bits() + shift)) / u128::from(magnitude) + 1;
            let floor = if ty == types::I32 {
                let value = self.extend(types::I64, value, 32, Signedness::Signed);
                let product = self.multiply(value, reciprocal as u64);
                let floor = self.ins().sshr_imm_u(product, i64::from(32 + shift));
                self.resize(ty, floor)
            } else {
                // Read as signed, the reciprocal is too small by 2 to the width.
                let high = self.high_product(value, reciprocal, Signedness::Signed);
                let high = self.ins().iadd(high, value);
                self.ins().sshr_imm_u(high, i64::from(shift))
            };
            let is_negative = self.shift_right(value, ty.lane_bits() - 1);
            self.ins().iadd(floor, is_negative)
        };
        if divisor < 0 { self.ins().ineg(quotient) } else { quotient }
    }

    /// `value` divided by `2^shift`. A negative one is raised first, to round towards zero.
    fn signed_quotient_by_power(&mut self, mut value: ir::Value, shift: u32, flags: Flags) -> ir::Value {
        let ty = self.type_of(value);
        if shift == 0 {
            return value;
        }
        if !flags.contains(Flags::EXACT) {
            let sign = self.ins().sshr_imm_u(value, i64::from(ty.lane_bits() - 1));
            let bias = self.shift_right(sign, ty.lane_bits() - shift);
            value = self.ins().iadd(value, bias);
        }
        self.ins().sshr_imm_u(value, i64::from(shift))
    }
}

//! The pure intrinsics on integers: extremes, bit counts, rotations, and arithmetic that notices overflow.

use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{BinaryOp, Flags, Intrinsic, Predicate, Signedness, Type};

use super::integer::low_bits;
use super::{Lowering, shape};

impl Lowering<'_> {
    /// Any pure intrinsic on scalars of type `from` whose result is a scalar.
    pub(super) fn pure_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        from: Type,
        operands: &[ir::Value],
    ) -> ir::Value {
        let (width, first, last) = (self.width(from), operands[0], operands[operands.len() - 1]);
        let held = self.type_of(first);
        let spare = held.bits() - width;
        match intrinsic {
            Intrinsic::Expect => first,
            Intrinsic::IsConstant => self.int(types::I8, 0),
            _ if let Some(kind) = from.float_kind() => self.float_intrinsic(intrinsic, kind, operands),
            Intrinsic::SMin => self.choose(Predicate::Slt, width, first, last),
            Intrinsic::SMax => self.choose(Predicate::Sgt, width, first, last),
            Intrinsic::UMin => self.choose(Predicate::Ult, width, first, last),
            Intrinsic::UMax => self.choose(Predicate::Ugt, width, first, last),
            Intrinsic::Abs => {
                let signed = self.signed(first, width);
                let magnitude = self.ins().iabs(signed);
                self.clean(magnitude, width)
            }
            Intrinsic::LeadingZeros => {
                let count = self.ins().clz(first);
                if spare == 0 { count } else { self.ins().iadd_imm_s(count, -i64::from(spare)) }
            }
            Intrinsic::TrailingZeros if spare == 0 => self.ins().ctz(first),
            Intrinsic::TrailingZeros => {
                let stop = self.int(held, 1 << width);
                let stopped = self.ins().bor(first, stop);
                self.ins().ctz(stopped)
            }
            Intrinsic::CountOnes => self.ins().popcnt(first),
            Intrinsic::ByteSwap | Intrinsic::BitReverse => {
                let is_bytewise = intrinsic == Intrinsic::ByteSwap;
                let reversed = if is_bytewise { self.ins().bswap(first) } else { self.ins().bitrev(first) };
                self.shift_right(reversed, spare)
            }
            Intrinsic::FunnelLeft | Intrinsic::FunnelRight => {
                self.funnel(intrinsic, width, first, operands[1], last)
            }
            Intrinsic::SCompare | Intrinsic::UCompare => {
                let greater = if intrinsic == Intrinsic::SCompare { Predicate::Sgt } else { Predicate::Ugt };
                let [above, below] =
                    [greater, greater.swapped()].map(|order| self.compare(order, width, first, last));
                let sign = self.ins().isub(above, below);
                let sign = self.extend(shape::integer(self.width(ty)), sign, 8, Signedness::Signed);
                self.clean(sign, self.width(ty))
            }
            _ => {
                let (op, signedness) =
                    intrinsic.saturating().expect("only the saturating intrinsics are left");
                self.saturating(op, signedness, width, first, last)
            }
        }
    }

    /// `lhs` if it stands in this order to `rhs`, or else `rhs`.
    fn choose(&mut self, order: Predicate, width: u32, lhs: ir::Value, rhs: ir::Value) -> ir::Value {
        let holds = self.compare(order, width, lhs, rhs);
        self.ins().select(holds, lhs, rhs)
    }

    fn funnel(
        &mut self,
        intrinsic: Intrinsic,
        width: u32,
        high: ir::Value,
        low: ir::Value,
        amount: ir::Value,
    ) -> ir::Value {
        let (held, is_left) = (self.type_of(high), intrinsic == Intrinsic::FunnelLeft);
        if high == low && width == held.bits() {
            return if is_left { self.ins().rotl(high, amount) } else { self.ins().rotr(high, amount) };
        }
        let (high, low) = if let Some(amount) = self.known(amount) {
            let amount = (amount % u64::from(width)) as u32;
            if amount == 0 {
                return if is_left { high } else { low };
            }
            let left = if is_left { amount } else { width - amount };
            (self.ins().ishl_imm_u(high, i64::from(left)), self.shift_right(low, width - left))
        } else {
            // The other half is shifted in two steps, since a shift by the whole width would be one by nothing.
            let [modulus, greatest] = [width, width - 1].map(|number| self.int(held, number.into()));
            let amount = self.integer_binary(BinaryOp::URem, Flags::empty(), width, amount, modulus);
            let rest = self.ins().isub(greatest, amount);
            if is_left {
                let low = self.shift_right(low, 1);
                (self.ins().ishl(high, amount), self.ins().ushr(low, rest))
            } else {
                let high = self.ins().ishl_imm_u(high, 1);
                (self.ins().ishl(high, rest), self.ins().ushr(low, amount))
            }
        };
        let joined = self.ins().bor(high, low);
        self.clean(joined, width)
    }

    /// The result of an addition, subtraction or multiplication, and whether it wrapped.
    pub(super) fn overflowing(
        &mut self,
        op: BinaryOp,
        signedness: Signedness,
        width: u32,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> [ir::Value; 2] {
        if !matches!((width, op), (8 | 16 | 32 | 64, _) | (128, BinaryOp::Add | BinaryOp::Sub)) {
            let (result, wrapped) = self.overflowing_in_limbs(op, signedness, width, &[lhs], &[rhs]);
            return [result[0], wrapped];
        }
        match (op, signedness) {
            (BinaryOp::Add, Signedness::Signed) => self.ins().sadd_overflow(lhs, rhs),
            (BinaryOp::Add, Signedness::Unsigned) => self.ins().uadd_overflow(lhs, rhs),
            (BinaryOp::Sub, Signedness::Signed) => self.ins().ssub_overflow(lhs, rhs),
            (BinaryOp::Sub, Signedness::Unsigned) => self.ins().usub_overflow(lhs, rhs),
            (_, Signedness::Signed) => self.ins().smul_overflow(lhs, rhs),
            (_, Signedness::Unsigned) => self.ins().umul_overflow(lhs, rhs),
        }
        .into()
    }

    fn saturating(
        &mut self,
        op: BinaryOp,
        signedness: Signedness,
        width: u32,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> ir::Value {
        let (held, [result, wrapped]) =
            (self.type_of(lhs), self.overflowing(op, signedness, width, lhs, rhs));
        let limit = match (signedness, op) {
            // A signed result can only overflow on the side of its first operand.
            (Signedness::Signed, _) => {
                let greatest = self.int(held, (low_bits(width) as u128 >> 1) as i128);
                let is_negative = self.shift_right(lhs, width - 1);
                self.ins().iadd(greatest, is_negative)
            }
            (_, BinaryOp::Add) => self.int(held, low_bits(width)),
            _ => self.int(held, 0),
        };
        self.ins().select(wrapped, limit, result)
    }
}

//! Integers of more than 128 bits, in 64-bit limbs. Front ends make them for long runs of bit-fields.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{BinaryOp, CastOp, Intrinsic, Op, Predicate, Signedness, Type};
use smallvec::smallvec;

use super::{Lowering, Parts, shape};
use crate::error::{Refusal, refuse};

/// The code for a product grows with the square of the width.
const WIDEST_PRODUCT: u32 = 2048;

impl Lowering<'_> {
    pub(super) fn wide_operation(
        &mut self,
        op: &Op,
        ty: Type,
        from: Type,
        operands: &[Parts],
    ) -> Result<Parts, Refusal> {
        let (width, first, last) = (self.width(from), &operands[0][..], &operands[operands.len() - 1][..]);
        let is_too_wide = |op| op == BinaryOp::Mul && width > WIDEST_PRODUCT;
        let unsupported = |name| refuse(format_args!("`{name}` with more than 128 bits"));
        Ok(match *op {
            Op::Binary { op, .. } if op.is_division() || is_too_wide(op) => return unsupported(op.keyword()),
            Op::Binary { op, .. } => {
                let limbs = self.binary_in_limbs(op, width, first, last);
                self.narrowed(width, limbs)
            }
            Op::Compare { predicate, .. } => smallvec![self.compare_limbs(predicate, width, first, last)],
            Op::Cast { op, .. } if ty.is_float() || from.is_float() => return unsupported(op.keyword()),
            Op::Cast { op, .. } => {
                let signedness = if op == CastOp::SExt { Signedness::Signed } else { Signedness::Unsigned };
                let limbs = self.widened(first, width, signedness, self.width(ty).div_ceil(64));
                self.narrowed(self.width(ty), limbs)
            }
            Op::Intrinsic { intrinsic: Intrinsic::Expect, .. } => first.into(),
            Op::Intrinsic { intrinsic, .. } => match intrinsic.overflowing() {
                Some((op, signedness)) if !is_too_wide(op) => {
                    let (mut parts, wrapped) = self.overflowing_in_limbs(op, signedness, width, first, last);
                    parts.push(wrapped);
                    parts
                }
                _ => return unsupported(intrinsic.keyword()),
            },
            _ => unreachable!("{op:?} takes no wide integer"),
        })
    }

    /// The one or two limbs of an integer of at most 128 bits.
    pub(crate) fn limbs(&mut self, value: ir::Value) -> Parts {
        match self.type_of(value) {
            types::I128 => <[_; 2]>::from(self.ins().isplit(value))[..].into(),
            _ => smallvec![self.resize(types::I64, value)],
        }
    }

    /// The integer of `width` bits that has these `parts`, extended or truncated to `count` whole limbs.
    fn widened(&mut self, parts: &[ir::Value], width: u32, signedness: Signedness, count: u32) -> Parts {
        let mut limbs: Parts = parts.iter().flat_map(|&part| self.limbs(part)).collect();
        let top = limbs.len() - 1;
        let filler = if signedness == Signedness::Signed {
            limbs[top] = self.signed(limbs[top], width - 64 * top as u32);
            self.ins().sshr_imm_u(limbs[top], 63)
        } else {
            self.int(types::I64, 0)
        };
        limbs.resize(count as usize, filler);
        limbs
    }

    /// The parts of the integer that the low `width` bits of `limbs` make.
    fn narrowed(&mut self, width: u32, mut limbs: Parts) -> Parts {
        let top = (width - 1) as usize / 64;
        limbs.truncate(top + 1);
        limbs[top] = self.clean(limbs[top], width - 64 * top as u32);
        match limbs[..] {
            [only] => smallvec![self.resize(shape::integer(width), only)],
            [low, high] => smallvec![self.ins().iconcat(low, high)],
            _ => limbs,
        }
    }

    fn binary_in_limbs(&mut self, op: BinaryOp, width: u32, lhs: &[ir::Value], rhs: &[ir::Value]) -> Parts {
        match op {
            BinaryOp::Add | BinaryOp::Sub => self.carry_through(op, lhs, rhs).0,
            BinaryOp::Mul => self.multiply_limbs(lhs, rhs),
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => self.shift_limbs(op, width, lhs, rhs[0]),
            _ => lhs
                .iter()
                .zip(rhs)
                .map(|(&a, &b)| self.integer_binary(op, Default::default(), 64, a, b))
                .collect(),
        }
    }

    /// A sum or difference, and the carry or borrow that leaves its top.
    fn carry_through(&mut self, op: BinaryOp, lhs: &[ir::Value], rhs: &[ir::Value]) -> (Parts, ir::Value) {
        let mut carry = self.int(types::I8, 0);
        let limbs = lhs.iter().zip(rhs).map(|(&a, &b)| {
            let [partial, first] = self.overflowing(op, Signedness::Unsigned, 64, a, b);
            let carried = self.resize(types::I64, carry);
            let [limb, second] = self.overflowing(op, Signedness::Unsigned, 64, partial, carried);
            carry = self.ins().bor(first, second);
            limb
        });
        (limbs.collect(), carry)
    }

    fn multiply_limbs(&mut self, lhs: &[ir::Value], rhs: &[ir::Value]) -> Parts {
        let zero = self.int(types::I64, 0);
        let mut product: Parts = smallvec![zero; lhs.len()];
        for (place, &digit) in rhs.iter().enumerate() {
            let mut carry = zero;
            for (sum, &limb) in product[place..].iter_mut().zip(lhs) {
                let [digit, limb, old, carried] =
                    [digit, limb, *sum, carry].map(|it| self.resize(types::I128, it));
                let term = self.ins().imul(digit, limb);
                let total = [old, carried].into_iter().fold(term, |total, more| self.ins().iadd(total, more));
                (*sum, carry) = self.ins().isplit(total);
            }
        }
        product
    }

    /// A shift by an unknown amount is one by each power of two that the amount has.
    fn shift_limbs(&mut self, op: BinaryOp, width: u32, value: &[ir::Value], amount: ir::Value) -> Parts {
        let signedness = if op == BinaryOp::AShr { Signedness::Signed } else { Signedness::Unsigned };
        let mut limbs = self.widened(value, width, signedness, value.len() as u32 + 1);
        let filler = limbs.pop().expect("one limb was added");
        if let Some(amount) = self.known(amount) {
            return self.shift_limbs_by(op, &limbs, filler, amount.min(width.into()) as i64);
        }
        for step in (0..=width.ilog2()).map(|bit| 1 << bit) {
            let (shifted, is_wanted) =
                (self.shift_limbs_by(op, &limbs, filler, step), self.ins().band_imm_u(amount, step));
            limbs = self.select_parts(is_wanted, &shifted, &limbs);
        }
        limbs
    }

    fn shift_limbs_by(&mut self, op: BinaryOp, limbs: &[ir::Value], filler: ir::Value, amount: i64) -> Parts {
        let rightwards = if op == BinaryOp::Shl { -amount } else { amount };
        let (whole, bits) = (rightwards.div_euclid(64), rightwards.rem_euclid(64));
        let limb =
            |at: i64| usize::try_from(at + whole).ok().and_then(|at| limbs.get(at)).map_or(filler, |&it| it);
        let shifted = (0..limbs.len() as i64).map(|at| {
            if bits == 0 {
                return limb(at);
            }
            let (low, high) =
                (self.ins().ushr_imm_u(limb(at), bits), self.ins().ishl_imm_u(limb(at + 1), 64 - bits));
            self.ins().bor(low, high)
        });
        shifted.collect()
    }

    fn compare_limbs(
        &mut self,
        predicate: Predicate,
        width: u32,
        lhs: &[ir::Value],
        rhs: &[ir::Value],
    ) -> ir::Value {
        let (signedness, count) = (predicate.signedness(), width.div_ceil(64));
        let [lhs, rhs] = [lhs, rhs].map(|parts| self.widened(parts, width, signedness, count));
        // The highest limbs that differ decide, and only the top ones have a sign.
        let mut verdict = self.int(types::I8, predicate.accepts(std::cmp::Ordering::Equal).into());
        for ((&a, &b), place) in lhs.iter().zip(&rhs).zip(1..) {
            let order =
                if place == count { predicate } else { predicate.with_signedness(Signedness::Unsigned) };
            let (own, is_tied) = (self.compare(order, 64, a, b), self.ins().icmp(IntCC::Equal, a, b));
            verdict = self.ins().select(is_tied, verdict, own);
        }
        verdict
    }

    /// Computes in twice the width, where nothing wraps, and sees whether the result survives being cut back.
    pub(super) fn overflowing_in_limbs(
        &mut self,
        op: BinaryOp,
        signedness: Signedness,
        width: u32,
        lhs: &[ir::Value],
        rhs: &[ir::Value],
    ) -> (Parts, ir::Value) {
        let count = (2 * width).div_ceil(64);
        let [lhs, rhs] = [lhs, rhs].map(|parts| self.widened(parts, width, signedness, count));
        let exact = self.binary_in_limbs(op, 64 * count, &lhs, &rhs);
        let result = self.narrowed(width, exact.clone());
        let again = self.widened(&result, width, signedness, count);
        (result, self.compare_limbs(Predicate::Ne, 64 * count, &exact, &again))
    }
}

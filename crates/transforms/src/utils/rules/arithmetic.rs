//! Rules for sums, products and quotients, and those that all binary operations share.

use midge_ir::BinaryOp::{self, *};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{CastOp, Constant, Flags, Int, Op, Value, eval};

use super::{Outcome, Rewriter};

impl Rewriter<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, flags: Flags, lhs: Value, rhs: Value) -> Outcome {
        let (left, right) = (self.op(lhs), self.op(rhs));
        if matches!(left, Op::Poison) || matches!(right, Op::Poison) {
            return self.is_constant(Constant::poison(self.ty));
        }
        if op.is_commutative() && left.is_constant() && !right.is_constant() {
            return self.becomes(Op::Binary { op, flags, lhs: rhs, rhs: lhs });
        }
        if op.is_float() {
            return self.float_binary(op, lhs, rhs);
        }
        if !self.ty.is_int() {
            return self.binary_on_lanes(op, lhs, rhs);
        }
        let Some(constant) = self.int(rhs) else {
            return match op {
                Add | Sub => self.sum(op, lhs, rhs),
                And | Or | Xor => self.logic(op, lhs, rhs),
                Mul => None,
                _ if self.int(lhs).is_some_and(|zero| zero.is_zero()) => self.is(lhs),
                _ => None,
            };
        };
        if let Some((condition, if_true, if_false)) = self.choice_of_constants(lhs)
            && let Ok(if_true) = eval::int_binary(op, flags, &if_true, &constant)
            && let Ok(if_false) = eval::int_binary(op, flags, &if_false, &constant)
        {
            let choice = self.choose(condition, if_true, if_false);
            return self.becomes(choice);
        }
        match op {
            Add | Sub => self.sum_with_constant(op, flags, lhs, constant),
            Mul => self.product_with_constant(flags, lhs, constant),
            And | Or | Xor => self.logic_with_constant(op, lhs, constant),
            Shl | LShr | AShr => self.shift_by_constant(op, flags, lhs, constant),
            _ => self.quotient_by_constant(op, flags, lhs, constant),
        }
    }

    fn sum(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Outcome {
        let is_zero = |value| self.int(value).is_some_and(|int| int.is_zero());
        match (op, self.op(lhs), self.op(rhs)) {
            (Sub, ..) if lhs == rhs => self.is_constant(Constant::zero(self.ty)),
            (Add, Op::Binary { op: Sub, lhs: a, rhs: b, .. }, _) if b == rhs => self.is(a),
            (Add, _, Op::Binary { op: Sub, lhs: a, rhs: b, .. }) if b == lhs => self.is(a),
            (Sub, Op::Binary { op: Add, lhs: a, rhs: b, .. }, _) if rhs == a || rhs == b => {
                self.is(if rhs == a { b } else { a })
            }
            (Sub, _, Op::Binary { op: Sub, lhs: a, rhs: b, .. }) if a == lhs => self.is(b),
            (_, _, Op::Binary { op: Sub, lhs: zero, rhs: b, .. }) if is_zero(zero) => {
                self.becomes(Op::binary(if op == Add { Sub } else { Add }, lhs, b))
            }
            (Sub, Op::Binary { op: Add, lhs: a, rhs: b, .. }, Op::Binary { op: Add, lhs: c, rhs: d, .. })
                if a == c =>
            {
                self.becomes(Op::binary(Sub, b, d))
            }
            (Sub, Op::Binary { op: Sub, lhs: a, rhs: b, .. }, Op::Binary { op: Sub, lhs: c, rhs: d, .. })
                if a == c || b == d =>
            {
                self.becomes(if a == c { Op::binary(Sub, d, b) } else { Op::binary(Sub, a, c) })
            }
            (
                Sub,
                Op::Cast { op: CastOp::PtrToInt, value: end, .. },
                Op::Cast { op: CastOp::PtrToInt, value: start, .. },
            ) => self.distance(end, start),
            _ => None,
        }
    }

    fn sum_with_constant(&mut self, op: BinaryOp, flags: Flags, lhs: Value, constant: Int) -> Outcome {
        if constant.is_zero() {
            return self.is(lhs);
        }
        if op == Sub {
            let negates = constant != Int::least(constant.width(), Signed);
            return self.becomes_binary(
                Add,
                if negates { flags & Flags::NSW } else { Flags::empty() },
                lhs,
                constant.neg(),
            );
        }
        match self.op(lhs) {
            Op::Binary { op: Add, flags: inner, lhs: x, rhs } if let Some(first) = self.int(rhs) => {
                let mut flags = flags & inner;
                flags.set(Flags::NSW, flags.contains(Flags::NSW) && !first.add_overflows(&constant, Signed));
                self.becomes_binary(Add, flags, x, first.add(&constant))
            }
            Op::Binary { op: Sub, lhs: first, rhs: x, .. } if let Some(first) = self.int(first) => {
                let total = self.function.constant(first.add(&constant));
                self.becomes(Op::binary(Sub, total, x))
            }
            _ => None,
        }
    }

    fn product_with_constant(&mut self, flags: Flags, lhs: Value, constant: Int) -> Outcome {
        let width = constant.width();
        match (self.with_constant(lhs), constant.exact_log2()) {
            _ if constant.is_zero() => self.is_constant(constant),
            _ if constant.is_one() => self.is(lhs),
            (Some((UDiv | SDiv, inner, x, divisor)), _)
                if inner.contains(Flags::EXACT) && divisor == constant =>
            {
                self.is(x)
            }
            (Some((Mul, _, x, first)), _) => {
                self.becomes_binary(Mul, Flags::empty(), x, first.mul(&constant))
            }
            (_, Some(log)) => {
                let flags = if log == width - 1 { flags & Flags::NUW } else { flags };
                self.becomes_binary(Shl, flags, lhs, Int::new(width, log.into()))
            }
            _ if constant.is_all_ones() => {
                let zero = self.function.zero(self.ty);
                self.becomes(Op::Binary { op: Sub, flags: flags & Flags::NSW, lhs: zero, rhs: lhs })
            }
            _ => None,
        }
    }

    fn quotient_by_constant(&mut self, op: BinaryOp, flags: Flags, lhs: Value, divisor: Int) -> Outcome {
        let width = divisor.width();
        let signedness = if matches!(op, SDiv | SRem) { Signed } else { Unsigned };
        if divisor.is_zero() || signedness == Signed && divisor.is_negative() {
            return None;
        }
        let log = divisor.exact_log2().map(|log| Int::new(width, log.into()));
        match (op, self.with_constant(lhs), log) {
            (UDiv | SDiv, ..) if divisor.is_one() => self.is(lhs),
            (URem | SRem, ..) if divisor.is_one() => self.is_constant(Int::new(width, 0)),
            (UDiv | SDiv, Some((Mul, inner, x, factor)), _)
                if factor == divisor && inner.contains(Flags::no_wrap(signedness)) =>
            {
                self.is(x)
            }
            (UDiv, _, Some(log)) => self.becomes_binary(LShr, flags, lhs, log),
            (SDiv, _, Some(log)) if flags.contains(Flags::EXACT) => {
                self.becomes_binary(AShr, flags, lhs, log)
            }
            (URem, _, Some(_)) => self.becomes_binary(And, Flags::empty(), lhs, divisor.offset(-1)),
            (SDiv | SRem, ..) if self.is_non_negative(lhs) => {
                self.becomes_binary(if op == SDiv { UDiv } else { URem }, flags, lhs, divisor)
            }
            _ => None,
        }
    }
}

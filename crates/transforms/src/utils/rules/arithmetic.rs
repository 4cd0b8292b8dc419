//! Rules for sums, products and quotients, and those that all binary operations share.

use midge_analysis::is_never_negative;
use midge_ir::BinaryOp::{self, *};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{CastOp, Constant, Flags, Int, Op, Value, eval};

use super::{Outcome, Rewriter};
use crate::require;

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
        let whole = Op::Binary { op, flags, lhs, rhs };
        let Some(constant) = self.int(rhs) else {
            return match op {
                Add | Sub => self.sum(op, lhs, rhs).or_else(|| self.collect_terms(whole)),
                And | Or | Xor => self.logic(op, lhs, rhs),
                Mul => self.product(lhs, rhs).or_else(|| self.product(rhs, lhs)),
                _ if self.int(lhs).is_some_and(|zero| zero.is_zero()) => self.is(lhs),
                UDiv | SDiv => self.quotient(op, lhs, rhs),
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
        let outcome = match op {
            Add | Sub => self.sum_with_constant(op, flags, lhs, constant),
            Mul => self.product_with_constant(flags, lhs, constant),
            And | Or | Xor => self.logic_with_constant(op, lhs, constant),
            Shl | LShr | AShr => self.shift_by_constant(op, flags, lhs, constant),
            _ => self.quotient_by_constant(op, flags, lhs, constant),
        };
        outcome.or_else(|| self.collect_terms(whole))
    }

    fn sum(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Outcome {
        match (op, self.op(lhs), self.op(rhs)) {
            (Sub, ..) if lhs == rhs => self.is_constant(Constant::zero(self.ty)),
            // The bits that two numbers share, and those that they do not, make up the bits of either.
            (
                _,
                Op::Binary { op: first @ (Add | And | Or | Xor), lhs: a, rhs: b, .. },
                Op::Binary { op: second, lhs: c, rhs: d, .. },
            ) if [a, b] == [c, d] || [a, b] == [d, c] => {
                let joined = match (op, first, second) {
                    (Add, And, Or) | (Add, Or, And) => Add,
                    (Add, And, Xor) | (Add, Xor, And) => Or,
                    (Sub, Or, And) => Xor,
                    (Sub, Or, Xor) | (Sub, Add, Or) => And,
                    (Sub, Add, And) => Or,
                    _ => return None,
                };
                self.becomes(Op::binary(joined, a, b))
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
            // `(x | c) - c` is `x & ~c`, as when a tag is set and then subtracted.
            Op::Binary { op: Or, lhs: x, rhs, .. } if self.int(rhs) == Some(constant.neg()) => {
                self.becomes_binary(And, Flags::empty(), x, constant.neg().not())
            }
            _ => None,
        }
    }

    fn product(&mut self, value: Value, factor: Value) -> Outcome {
        let is = |value, number| self.function.as_u64(value) == Some(number);
        match (self.op(value), self.op(factor)) {
            // A Mul by a Shl.
            (_, Op::Binary { op: Shl, lhs, rhs: count, .. }) if is(lhs, 1) => {
                self.becomes(Op::binary(Shl, value, count))
            }
            (Op::Binary { op: Sub, lhs, rhs: a, .. }, Op::Binary { op: Sub, lhs: same, rhs: b, .. })
                if lhs == same && is(lhs, 0) =>
            {
                self.becomes(Op::binary(Mul, a, b))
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

    fn quotient(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Outcome {
        if let (UDiv, Op::Binary { op: Shl, lhs: one, rhs: count, .. }) = (op, self.op(rhs))
            && self.function.as_u64(one) == Some(1)
        {
            return self.becomes(Op::binary(LShr, lhs, count));
        }
        let Op::Binary { op: Mul, flags, lhs: a, rhs: b } = self.op(lhs) else { return None };
        require(
            flags.contains(Flags::no_wrap(if op == SDiv { Signed } else { Unsigned }))
                && [a, b].contains(&rhs),
        )?;
        // An SDiv or UDiv of a Mul.
        self.is(if a == rhs { b } else { a })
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
                if inner.contains(Flags::no_wrap(signedness))
                    && factor.rem(&divisor, signedness).is_zero() =>
            {
                self.becomes_binary(Mul, Flags::no_wrap(signedness), x, factor.div(&divisor, signedness))
            }
            (UDiv | SDiv, Some((inner, _, x, first)), None)
                if inner == op && !first.is_negative() && !first.mul_overflows(&divisor, signedness) =>
            {
                self.becomes_binary(op, Flags::empty(), x, first.mul(&divisor))
            }
            (UDiv, _, Some(log)) => self.becomes_binary(LShr, flags, lhs, log),
            (SDiv, _, Some(log)) if flags.contains(Flags::EXACT) => {
                self.becomes_binary(AShr, flags, lhs, log)
            }
            (URem, _, Some(_)) => self.becomes_binary(And, Flags::empty(), lhs, divisor.offset(-1)),
            (SDiv | SRem, ..) if is_never_negative(self.module, self.function, lhs) => {
                self.becomes_binary(if op == SDiv { UDiv } else { URem }, flags, lhs, divisor)
            }
            _ => None,
        }
    }
}

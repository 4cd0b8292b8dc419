//! Rules for `and`, `or`, `xor` and shifts.

use midge_analysis::evident_facts;
use midge_ir::BinaryOp::{self, *};
use midge_ir::Signedness::Unsigned;
use midge_ir::{CastOp, Constant, Flags, Int, Intrinsic, Op, Type, Value, eval};

use super::{Outcome, Rewriter};

impl Rewriter<'_> {
    pub(super) fn logic(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Outcome {
        if lhs == rhs {
            return if op == Xor { self.is_constant(Constant::zero(self.ty)) } else { self.is(lhs) };
        }
        if self.ty == Type::BOOL
            && let joined @ Some(_) = self.by_cases(Op::binary(op, lhs, rhs))
        {
            return joined;
        }
        self.ordered_logic(op, lhs, rhs)
            .or_else(|| self.ordered_logic(op, rhs, lhs))
            .or_else(|| self.by_truth_table(op, lhs, rhs))
    }

    /// The rules that are tried with the operands in both orders.
    fn ordered_logic(&mut self, op: BinaryOp, a: Value, b: Value) -> Outcome {
        let width = self.ty.int_width()?;
        match (op, self.op(a), self.op(b)) {
            (And | Or, _, Op::Undef) => self.is(a),
            (
                Or,
                Op::Binary { op: And, lhs: x, rhs: first, .. },
                Op::Binary { op: And, lhs: y, rhs: second, .. },
            ) if x == y => {
                let mask = self.int(first)?.or(&self.int(second)?);
                self.becomes_binary(And, Flags::empty(), x, mask)
            }
            (
                Or,
                Op::Binary { op: Shl, lhs: x, rhs: left, .. },
                Op::Binary { op: LShr, lhs: y, rhs: right, .. },
            ) if x == y && self.are_complementary_amounts(left, right, width) => {
                self.becomes(Op::intrinsic(Intrinsic::FunnelLeft, &[x, x, left]))
            }
            _ => None,
        }
    }

    /// Whether two shift amounts add up to `width`.
    fn are_complementary_amounts(&self, left: Value, right: Value, width: u32) -> bool {
        let amount = |value| self.function.as_u64(value);
        let is_rest_of = |value, other| matches!(self.op(value), Op::Binary { op: Sub, lhs, rhs, .. } if rhs == other && amount(lhs) == Some(width.into()));
        amount(left)
            .zip(amount(right))
            .is_some_and(|(left, right)| left.checked_add(right) == Some(width.into()))
            || is_rest_of(left, right)
            || is_rest_of(right, left)
    }

    pub(super) fn logic_with_constant(&mut self, op: BinaryOp, lhs: Value, mask: Int) -> Outcome {
        match (op, self.op(lhs)) {
            (Or | Xor, _) if mask.is_zero() => self.is(lhs),
            (Or, _) if mask.is_all_ones() => self.is_constant(mask),
            (_, Op::Binary { op: inner, lhs: x, rhs, .. })
                if inner == op
                    && let Some(first) = self.int(rhs) =>
            {
                let both = eval::int_binary(op, Flags::empty(), &first, &mask).ok()?;
                self.becomes_binary(op, Flags::empty(), x, both)
            }
            // `(x | c) ^ c` is `x & ~c`, as when a tag is set and then removed.
            (Xor, Op::Binary { op: inner @ (Or | Add), lhs: x, rhs, .. })
                if self.int(rhs).as_ref() == Some(&mask)
                    && (inner == Or || self.possible_bits(x)?.and(&mask).is_zero()) =>
            {
                self.becomes_binary(And, Flags::empty(), x, mask.not())
            }
            (Xor, Op::Compare { predicate, flags, lhs, rhs }) => {
                self.becomes(Op::Compare { predicate: predicate.negated(), flags, lhs, rhs })
            }
            (Xor, Op::FloatCompare { predicate, flags, lhs, rhs }) => {
                self.becomes(Op::FloatCompare { predicate: predicate.negated(), flags, lhs, rhs })
            }
            (And, _) => self.mask(lhs, mask),
            (Xor, _) if mask.is_all_ones() => {
                let ones = self.function.constant(mask);
                self.by_truth_table(op, lhs, ones)
            }
            _ => None,
        }
    }

    fn mask(&mut self, value: Value, mask: Int) -> Outcome {
        let possible = self.possible_bits(value)?;
        let is_set = |bits: u64| {
            evident_facts(self.module, self.function, value).is_some_and(|facts| bits & !facts.ones() == 0)
        };
        match self.op(value) {
            _ if possible.and(&mask).is_zero() => self.is_constant(Constant::zero(self.ty)),
            _ if possible.and(&mask) == possible => self.is(value),
            Op::Binary { op: Or | Add, .. } if possible.and(&mask).to_u64().is_some_and(is_set) => {
                self.is_constant(possible.and(&mask))
            }
            // An And of an Or, a Xor, an Add or a Sub.
            _ => self.becomes_binary(And, Flags::empty(), self.with_same_bits(value, &mask)?, mask),
        }
    }

    pub(super) fn shift_by_constant(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        value: Value,
        amount: Int,
    ) -> Outcome {
        let width = amount.width();
        let as_count =
            |amount: &Int| amount.to_u64().filter(|&count| count < width.into()).map(|count| count as u32);
        let Some(count) = as_count(&amount) else { return self.is_constant(Constant::poison(self.ty)) };
        if count == 0 {
            return self.is(value);
        }
        let (all, none) = (Int::signed(width, -1), Flags::empty());
        if let Some((inner, inner_flags, x, first)) = self.with_constant(value) {
            let lossless = inner_flags.contains(match op {
                Shl => Flags::EXACT,
                LShr => Flags::NUW,
                _ => Flags::NSW,
            });
            match (op, inner, as_count(&first)) {
                (Shl, LShr | AShr, Some(first)) | (LShr | AShr, Shl, Some(first))
                    if first == count && lossless =>
                {
                    return self.is(x);
                }
                (Shl, LShr | AShr, Some(first)) if first == count => {
                    return self.becomes_binary(And, none, x, all.shl(count));
                }
                (LShr, Shl, Some(first)) if first == count => {
                    return self.becomes_binary(And, none, x, all.shr(count, Unsigned));
                }
                (_, _, Some(first)) if inner == op && first + count < width => {
                    return self.becomes_binary(
                        op,
                        flags & inner_flags,
                        x,
                        Int::new(width, (first + count).into()),
                    );
                }
                // A field that was taken out of an integer goes back where it was.
                (Shl, And, _) if matches!(self.with_constant(x), Some((LShr, _, _, by)) if by == amount) => {
                    let (_, _, whole, _) = self.with_constant(x)?;
                    return self.becomes_binary(And, none, whole, first.shl(count));
                }
                _ => {}
            }
        }
        let is_shifted_out =
            |other| self.possible_bits(other).is_some_and(|bits| bits.shr(count, Unsigned).is_zero());
        match (op, self.op(value)) {
            (LShr, _) if is_shifted_out(value) => self.is_constant(Constant::zero(self.ty)),
            (AShr, Op::Cast { op: CastOp::ZExt, .. } | Op::Binary { .. }) if self.is_non_negative(value) => {
                self.becomes_binary(LShr, flags, value, amount)
            }
            // The flags of a left shift describe the bits that it drops, and would be lost.
            (Shl, _) if !flags.is_empty() => None,
            _ => {
                let demanded = if op == Shl { all.shr(count, Unsigned) } else { all.shl(count) };
                // A Shl, LShr or AShr, of an And, an Or or a Xor.
                self.becomes_binary(op, none, self.with_same_bits(value, &demanded)?, amount)
            }
        }
    }
}

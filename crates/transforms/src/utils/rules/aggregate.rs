//! Rules for taking aggregates apart and putting them together.

use midge_ir::{BinaryOp, Int, Op, Predicate, Signedness, Value};

use super::{Outcome, Rewriter};

/// How many insertions are searched for a member.
const LONGEST_CHAIN: usize = 16;

impl Rewriter<'_> {
    pub(super) fn extract_value(&mut self, aggregate: Value, index: u32) -> Outcome {
        let mut origin = aggregate;
        for _ in 0..LONGEST_CHAIN {
            match self.op(origin) {
                Op::InsertValue { element, index: at, .. } if at == index => return self.is(element),
                Op::InsertValue { aggregate: earlier, .. } => origin = self.function.resolve(earlier),
                _ => break,
            }
        }
        match self.op(origin) {
            _ if origin != aggregate => self.becomes(Op::ExtractValue { aggregate: origin, index }),
            Op::Intrinsic { intrinsic, arguments: [lhs, rhs, _], .. } => {
                let (op, signedness) = intrinsic.overflowing()?;
                self.overflow_part(op, signedness, lhs, rhs, index)
            }
            _ => None,
        }
    }

    /// The result (0) or the flag (1) of a checked operation, where the check is trivial or only a comparison.
    fn overflow_part(
        &mut self,
        op: BinaryOp,
        signedness: Signedness,
        lhs: Value,
        rhs: Value,
        index: u32,
    ) -> Outcome {
        let constant = self.int(rhs)?;
        let is_trivial =
            constant.is_zero() || op == BinaryOp::Mul && constant.is_one() && !constant.is_negative();
        if !is_trivial && (op, signedness) != (BinaryOp::Mul, Signedness::Unsigned) {
            return None;
        }
        match index {
            0 => self.becomes(Op::binary(op, lhs, rhs)),
            _ if is_trivial => self.is_constant(Int::from_bool(false)),
            _ => {
                let limit =
                    self.function.constant(Int::signed(constant.width(), -1).div(&constant, signedness));
                self.becomes(Op::compare(Predicate::Ugt, lhs, limit))
            }
        }
    }

    /// An aggregate that is taken apart and put together again is the same aggregate.
    pub(super) fn insert_value(&mut self, aggregate: Value, element: Value, index: u32) -> Outcome {
        let Op::ExtractValue { aggregate: origin, index: from } = self.op(element) else { return None };
        if from != index || self.function.ty(origin) != self.ty {
            return None;
        }
        let is_other_half = |half| match self.op(half) {
            Op::InsertValue { element, index: at, .. } => {
                at != index && self.op(element) == Op::ExtractValue { aggregate: origin, index: at }
            }
            _ => false,
        };
        let is_whole = aggregate == origin
            || self.module.types.member_count(self.ty) == Some(2) && is_other_half(aggregate);
        if is_whole { self.is(origin) } else { None }
    }
}

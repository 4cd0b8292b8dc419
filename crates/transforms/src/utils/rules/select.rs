//! Rules for `select`.

use midge_analysis::is_well_defined;
use midge_ir::BinaryOp::{self, AShr, Add, And, LShr, Mul, Or, Shl, Sub, Xor};
use midge_ir::{CastOp, Flags, Intrinsic, Op, Predicate, Type, Value};

use super::{Outcome, Rewriter};
use crate::require;

impl Rewriter<'_> {
    pub(super) fn select(
        &mut self,
        flags: Flags,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Outcome {
        let is_defined = |value| is_well_defined(self.module, self.function, value);
        match (self.op(if_true), self.op(if_false)) {
            _ if let Some(holds) = self.function.as_u64(condition) => {
                self.is(if holds == 1 { if_true } else { if_false })
            }
            _ if if_true == if_false => self.is(if_true),
            (Op::Poison, _) => self.is(if_false),
            (_, Op::Poison) => self.is(if_true),
            (Op::Undef, _) if is_defined(if_false) => self.is(if_false),
            (_, Op::Undef) if is_defined(if_true) => self.is(if_true),
            _ if let Some(condition) = self.complement_of(condition) => {
                self.becomes(Op::Select { flags, condition, if_true: if_false, if_false: if_true })
            }
            (Op::Select { condition: inner, if_true, .. }, _) if inner == condition => {
                self.becomes(Op::Select { flags, condition, if_true, if_false })
            }
            (_, Op::Select { condition: inner, if_false, .. }) if inner == condition => {
                self.becomes(Op::Select { flags, condition, if_true, if_false })
            }
            (_, Op::Zero) if self.op(condition) == Op::compare(Predicate::Ne, if_true, if_false) => {
                self.is(if_true)
            }
            (Op::Zero, _) if self.op(condition) == Op::compare(Predicate::Eq, if_false, if_true) => {
                self.is(if_false)
            }
            _ if !self.ty.is_int() => None,
            // A Select of a flag, on a Trunc of that.
            (_, Op::Int(zero))
                if zero.get() == 0
                    && matches!(self.op(condition), Op::Cast { op: CastOp::Trunc, value, .. } if value == if_true)
                    && self.possible_bits(if_true).is_some_and(|bits| bits.is_one()) =>
            {
                self.is(if_true)
            }
            (Op::Int(_), Op::Int(_)) => self.select_constants(condition, if_true, if_false),
            _ if self.ty == Type::BOOL
                && let joined @ Some(_) = self.by_cases(Op::select(condition, if_true, if_false)) =>
            {
                joined
            }
            _ if self.ty == Type::BOOL && self.complement_of(if_true) == Some(if_false) => {
                self.becomes(Op::binary(BinaryOp::Xor, condition, if_false))
            }
            _ if let Some(general) = self.general_arm(condition, if_true, if_false) => self.is(general),
            _ => self.select_by_comparison(condition, if_true, if_false),
        }
    }

    /// If `condition` singles out the case that some value is zero, the arm for the other case, if it serves for both.
    fn general_arm(&self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let Op::Compare { predicate, lhs: zero, rhs, .. } = self.op(condition) else { return None };
        require(predicate.is_equality() && self.int(rhs)?.is_zero())?;
        let (special, general) =
            if predicate == Predicate::Eq { (if_true, if_false) } else { (if_false, if_true) };
        let is_defined = |value| is_well_defined(self.module, self.function, value);
        // A value that is `undef` may be zero in the test and not in the arm.
        require(is_defined(zero))?;
        let other = |a, b| if a == zero { Some(b) } else { (b == zero).then_some(a) };
        let vanishes = |a, b| {
            other(a, b).is_some_and(is_defined) && self.int(special).is_some_and(|result| result.is_zero())
        };
        let agrees = match self.op(general) {
            Op::Binary { op: Add | Or | Xor, lhs, rhs, .. } => other(lhs, rhs) == Some(special),
            Op::Binary { op: Sub | Shl | LShr | AShr, lhs, rhs, .. } => [lhs, rhs] == [special, zero],
            Op::Binary { op: Mul | And, lhs, rhs, .. } => vanishes(lhs, rhs),
            Op::Intrinsic { intrinsic: Intrinsic::FunnelLeft, arguments: [high, low, amount], .. } => {
                [high, amount] == [special, zero] && (low == high || is_defined(low))
            }
            Op::ExtractValue { aggregate, index: 1 } => {
                matches!(self.op(aggregate), Op::Intrinsic { intrinsic: Intrinsic::UMulOverflow, arguments: [a, b, _], .. } if vanishes(a, b))
            }
            _ => false,
        };
        agrees.then_some(general)
    }

    fn select_constants(&mut self, condition: Value, if_true: Value, if_false: Value) -> Outcome {
        match (self.function.as_u64(if_true)?, self.function.as_u64(if_false)?) {
            (1, 0) => self.becomes(self.resized(condition, CastOp::ZExt)),
            (0, 1) => {
                let not = self.not(condition);
                let not = self.emit(not, Type::BOOL);
                self.becomes(self.resized(not, CastOp::ZExt))
            }
            _ => None,
        }
    }

    pub(super) fn select_by_comparison(
        &mut self,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Outcome {
        let Op::Compare { predicate, lhs, rhs, .. } = self.op(condition) else { return None };
        let predicate = match (lhs, rhs) {
            _ if (lhs, rhs) == (if_true, if_false) => predicate,
            _ if (rhs, lhs) == (if_true, if_false) => predicate.swapped(),
            _ => return None,
        };
        match predicate {
            Predicate::Eq => self.is(if_false),
            Predicate::Ne => self.is(if_true),
            order => self.becomes(Op::intrinsic(Intrinsic::choosing(order)?, &[if_true, if_false])),
        }
    }
}

//! Rules for choices that will be made lane by lane. A select of vectors takes three instructions on SSE2, where a minimum,
//! a saturating sum or a mask may take one.

use midge_analysis::Comparison;
use midge_ir::BinaryOp::{Add, Or, Sub, Xor};
use midge_ir::Intrinsic::{SAddSaturating, SMax, SMin, SSubSaturating, UAddSaturating, UMin, USubSaturating};
use midge_ir::{CastOp, Facts, Int, Intrinsic, Op, Signedness, Type, Value};

use super::{Outcome, Rewrite, Rewriter, holds};
use crate::require;

/// The widest integers that the processor adds with saturation.
const WIDEST_SATURATING: u32 = 16;

impl Rewriter<'_> {
    /// The form of the scalar instruction at the anchor that suits vectors better, if there is one. The instructions that
    /// this makes are not rewritten in turn.
    pub fn prepare_for_lanes(&mut self) -> Option<Rewrite> {
        self.ty = self.function.ty(self.anchor);
        match self.op(self.anchor) {
            Op::Select { condition, if_true, if_false, .. } => self
                .integer_choice(condition, if_true, if_false)
                .or_else(|| self.unnest(condition, if_true, if_false))
                .or_else(|| self.mask_change(condition, if_true, if_false)),
            Op::Intrinsic { .. } => self.saturate().or_else(|| self.narrow_difference()),
            _ => None,
        }
    }

    fn integer_choice(&mut self, condition: Value, if_true: Value, if_false: Value) -> Outcome {
        // An extended value is compared in its own lanes, which its distance from the start of a range would not fit.
        let is_narrow = |test: Comparison| matches!(self.op(test.lhs), Op::Cast { .. });
        let test = Comparison::of(self.function, condition, true);
        require(self.ty.is_int() && !(self.ty == Type::BOOL && test.is_some_and(is_narrow)))?;
        self.select_by_comparison(condition, if_true, if_false)
            .or_else(|| self.clamp(test?, if_true, if_false))
            .or_else(|| self.clamp(test?.negated(), if_false, if_true))
            .or_else(|| self.recognise_idiom())
    }

    /// `x < high ? max(x, low) : high` is `min(max(x, low), high)`, and likewise the other way up.
    fn clamp(
        &mut self,
        Comparison { lhs, predicate, rhs }: Comparison,
        chosen: Value,
        otherwise: Value,
    ) -> Outcome {
        let (inner, value, other) = self.as_limited(chosen)?;
        require((value, otherwise) == (lhs, rhs) && Some(inner) == Intrinsic::choosing(predicate.swapped()))?;
        require(holds(predicate, &other, &self.int(rhs)?))?;
        self.becomes(Op::intrinsic(Intrinsic::choosing(predicate)?, &[chosen, otherwise]))
    }

    /// `a ? (b ? y : x) : x` is `a && b ? y : x`.
    fn unnest(&mut self, outer: Value, if_true: Value, if_false: Value) -> Outcome {
        let Op::Select { condition, if_true: then, if_false: otherwise, .. } = self.op(if_true) else {
            return None;
        };
        require(
            self.ty != Type::BOOL && [outer, condition].map(|it| self.function.ty(it)) == [Type::BOOL; 2],
        )?;
        let (inner, chosen) = if otherwise == if_false {
            (condition, then)
        } else {
            let test = Comparison::of(self.function, condition, false).filter(|_| then == if_false)?;
            (self.insert(Op::compare(test.predicate, test.lhs, test.rhs), Type::BOOL), otherwise)
        };
        let never = self.function.bool(false);
        let both = self.insert(Op::select(outer, inner, never), Type::BOOL);
        // A Select of another Select.
        self.becomes(Op::select(both, chosen, if_false))
    }

    /// `c ? x + k : x` is `x + (c ? k : 0)`, and a choice of zero is a mask.
    fn mask_change(&mut self, condition: Value, if_true: Value, if_false: Value) -> Outcome {
        let Op::Binary { op: op @ (Add | Sub | Or | Xor), lhs, rhs, .. } = self.op(if_true) else {
            return None;
        };
        require(lhs == if_false && !self.op(lhs).is_constant())?;
        let zero = self.function.zero(self.ty);
        let change = self.insert(Op::select(condition, rhs, zero), self.ty);
        // A Select of an Add, Sub, Or or Xor.
        self.becomes(Op::binary(op, lhs, change))
    }

    /// A wide sum or difference that is held to the range of its narrow operands is a saturating one.
    fn saturate(&mut self) -> Outcome {
        let (mut exact, mut least, mut greatest) = (self.anchor, None, None);
        while let Some((intrinsic, value, limit)) = self.as_limited(exact) {
            let is_plain_sum = exact == self.anchor && matches!(self.op(value), Op::Binary { op: Add, .. });
            let bound = match intrinsic {
                SMax => &mut least,
                SMin => &mut greatest,
                UMin if is_plain_sum => &mut greatest,
                _ => return None,
            };
            require(bound.replace(i128::from(limit.to_i64()?)).is_none())?;
            require(intrinsic != UMin || self.narrow_operands(value, CastOp::ZExt).is_some())?;
            exact = value;
        }
        let Op::Binary { op, .. } = self.op(exact) else { return None };
        let signed = || Some((CastOp::SExt, Signedness::Signed, self.narrow_operands(exact, CastOp::SExt)?));
        let unsigned =
            self.narrow_operands(exact, CastOp::ZExt).map(|it| (CastOp::ZExt, Signedness::Unsigned, it));
        let (extension, signedness, operands) = unsigned.or_else(signed)?;
        let narrow = self.function.ty(operands[0]);
        let width = narrow.int_width().filter(|width| (2..=WIDEST_SATURATING).contains(width))?;
        require(width + 2 <= self.ty.int_width()?)?;
        let (floor, ceiling) = Facts::limits(width, signedness);
        let intrinsic = match (op, signedness, least == Some(floor), greatest == Some(ceiling)) {
            (Add, Signedness::Signed, true, true) => SAddSaturating,
            (Sub, Signedness::Signed, true, true) => SSubSaturating,
            (Add, Signedness::Unsigned, _, true) if least.is_none_or(|least| least <= 0) => UAddSaturating,
            (Sub, Signedness::Unsigned, true, _) if greatest.is_none_or(|most| most >= ceiling) => {
                USubSaturating
            }
            _ => return None,
        };
        let saturated = self.insert(Op::intrinsic(intrinsic, &operands), narrow);
        self.becomes(Op::cast(extension, saturated))
    }

    /// `usub.sat(zext x, y)` is computed in the type of `x`, once `y` is clamped to the greatest value of that type.
    fn narrow_difference(&mut self) -> Outcome {
        let Op::Intrinsic { intrinsic: USubSaturating, arguments: [wide, taken, _], .. } =
            self.op(self.anchor)
        else {
            return None;
        };
        let Op::Cast { op: CastOp::ZExt, value, .. } = self.op(wide) else { return None };
        let narrow = self.function.ty(value);
        let width = narrow.int_width().filter(|&width| width <= WIDEST_SATURATING)?;
        let most = self.function.constant(Int::low_mask(self.ty.int_width()?, width));
        let taken = self.emit(Op::intrinsic(UMin, &[taken, most]), self.ty);
        let taken = self.emit(Op::cast(CastOp::Trunc, taken), narrow);
        let difference = self.insert(Op::intrinsic(USubSaturating, &[value, taken]), narrow);
        self.becomes(Op::cast(CastOp::ZExt, difference))
    }

    /// The operation and operands of `value`, if it is the minimum or maximum of something and a constant.
    pub(super) fn as_limited(&self, value: Value) -> Option<(Intrinsic, Value, Int)> {
        let Op::Intrinsic { intrinsic, arguments: [value, limit, _], .. } = self.op(value) else {
            return None;
        };
        (intrinsic <= Intrinsic::UMax).then_some((intrinsic, value, self.int(limit)?))
    }

    /// What the operands of the binary operation `value` are an `extension` of, if both are one from the same type.
    fn narrow_operands(&self, value: Value, extension: CastOp) -> Option<[Value; 2]> {
        let Op::Binary { lhs, rhs, .. } = self.op(value) else { return None };
        let narrow = |wide| match self.op(wide) {
            Op::Cast { op, value, .. } if op == extension => Some(value),
            _ => None,
        };
        Some([narrow(lhs)?, narrow(rhs)?]).filter(|&[a, b]| self.function.ty(a) == self.function.ty(b))
    }
}

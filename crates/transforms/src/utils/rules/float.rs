//! Rules for floating-point arithmetic. They are exact, and so need no fast-math flags.

use midge_analysis::{FloatClasses, Relations};
use midge_ir::BinaryOp::{self, *};
use midge_ir::Intrinsic::{Ceil, FAbs, FTrunc, Floor, Round, Sqrt};
use midge_ir::eval::{self, Float};
use midge_ir::{CastOp, Constant, ConstantKind, Flags, FloatKind, FloatPredicate, Int, Op, Type, Value};

use super::{Outcome, Rewriter};
use crate::require;

fn as_float(constant: &Constant) -> Option<Float> {
    let ConstantKind::Float(bits) = &constant.kind else { return None };
    Float::from_bits(constant.ty.float_kind()?, bits)
}

impl Rewriter<'_> {
    pub(super) fn float_binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Outcome {
        let lane = self.uniform(rhs)?;
        let (constant, kind) = (as_float(&lane)?, lane.ty.float_kind()?);
        let is_neutral = match op {
            // The sum of zeros of unlike sign is positive.
            FAdd | FSub => constant.is_zero() && constant.is_negative() == (op == FAdd),
            FMul | FDiv => {
                eval::int_to_float(CastOp::UiToFp, Flags::empty(), &Int::new(8, 1), kind)?.ok()?.to_bits()
                    == constant.to_bits()
            }
            _ => false,
        };
        if is_neutral { self.is(lhs) } else { None }
    }

    pub(super) fn negate(&mut self, value: Value) -> Outcome {
        match self.op(value) {
            Op::Negate { value: inner, .. } => self.is(inner),
            _ => None,
        }
    }

    pub(super) fn float_compare(
        &mut self,
        predicate: FloatPredicate,
        flags: Flags,
        lhs: Value,
        rhs: Value,
    ) -> Outcome {
        let compare = |predicate, lhs, rhs| Op::FloatCompare { predicate, flags, lhs, rhs };
        let possible = match lhs == rhs {
            true => Relations::EQUAL | Relations::UNORDERED,
            false => FloatClasses::of(self.function, lhs).relations(FloatClasses::of(self.function, rhs)),
        };
        match (self.op(lhs), self.op(rhs)) {
            _ if self.ty == Type::BOOL
                && let Some(outcome) = possible.is_among(Relations::of_float(predicate)) =>
            {
                self.is_constant(Int::from_bool(outcome))
            }
            (left, right) if left.is_constant() && !right.is_constant() => {
                self.becomes(compare(predicate.swapped(), rhs, lhs))
            }
            _ if lhs == rhs && self.ty == Type::BOOL => {
                let test = if predicate.accepts(None) { FloatPredicate::Uno } else { FloatPredicate::Ord };
                let zero = self.function.zero(self.function.ty(lhs));
                self.becomes(compare(test, lhs, zero))
            }
            (Op::Negate { value: a, .. }, Op::Negate { value: b, .. }) => {
                self.becomes(compare(predicate, b, a))
            }
            // Numbers that were widened compare as they did before.
            (Op::Cast { op: CastOp::FpExt, value: lhs, .. }, _) => {
                let rhs = self.narrowed(rhs, self.function.ty(lhs))?;
                self.becomes(compare(predicate, lhs, rhs))
            }
            _ => None,
        }
    }

    /// Rounding a whole number changes nothing.
    pub(super) fn round(&mut self, value: Value) -> Outcome {
        match self.op(value) {
            Op::Intrinsic { intrinsic: Floor | Ceil | FTrunc | Round, .. }
            | Op::Cast { op: CastOp::SiToFp | CastOp::UiToFp, .. } => self.is(value),
            _ => None,
        }
    }

    /// C computes `x * 0.5` and `floor(x)` in `double`, even if `x` and the result are `float`.
    pub(super) fn round_to_narrower(&mut self, value: Value) -> Outcome {
        // The root is an fp_trunc, and its operand's are each an fp_ext.
        if let Some(narrow) = self.narrowed(value, self.ty) {
            return self.is(narrow);
        }
        // Rounding twice does no harm if the first time keeps two bits more than twice the precision.
        let kind = |ty| self.module.types.lane(ty).float_kind();
        let formats = (kind(self.function.ty(value))?, kind(self.ty)?);
        require(matches!(
            formats,
            (FloatKind::Double, FloatKind::Single) | (FloatKind::Single, FloatKind::Half)
        ))?;
        // The narrow result may be infinite where the wide one is not.
        let flags = self.op(value).flags() - Flags::NO_INFINITIES;
        match self.op(value) {
            // An fp_trunc of two of fp_ext.
            Op::Binary { op: op @ (FAdd | FSub | FMul | FDiv), lhs, rhs, .. } => {
                let (lhs, rhs) = (self.narrowed(lhs, self.ty)?, self.narrowed(rhs, self.ty)?);
                self.becomes(Op::Binary { op, flags, lhs, rhs })
            }
            // An fp_trunc of one fp_ext.
            Op::Intrinsic {
                intrinsic: intrinsic @ (FAbs | Sqrt | Floor | Ceil | FTrunc | Round),
                arguments,
                ..
            } => {
                let argument = self.narrowed(arguments[0], self.ty)?;
                self.becomes(Op::intrinsic(intrinsic, &[argument]).with_flags(flags))
            }
            _ => None,
        }
    }

    /// The value of the narrower type `ty` that `wide` is exactly equal to.
    fn narrowed(&mut self, wide: Value, ty: Type) -> Option<Value> {
        if let Op::Cast { op: CastOp::FpExt, value, .. } = self.op(wide) {
            return Some(self.function.resolve(value)).filter(|&value| self.function.ty(value) == ty);
        }
        let constant = self.function.as_constant(wide)?;
        let convert = |op, from: &Constant, to| {
            eval::fold(&self.module.types, &Op::cast(op, wide), to, |_| Some(from.clone()))
        };
        let narrow = convert(CastOp::FpTrunc, &constant, ty)?;
        // Under `denormal-fp-math`, a subnormal lane may count as zero where the wide one did not.
        let mut is_exact = convert(CastOp::FpExt, &narrow, constant.ty)? == constant;
        narrow.walk(&mut |lane| is_exact &= !as_float(lane).is_some_and(Float::is_subnormal));
        is_exact.then(|| self.function.constant(narrow))
    }
}

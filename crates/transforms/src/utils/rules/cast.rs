//! Rules for conversions and `freeze`.

use midge_analysis::is_well_defined;
use midge_ir::CastOp::{self, *};
use midge_ir::{BinaryOp, Constant, Flags, Int, Op, Signedness, Value, eval};

use super::{Outcome, Rewriter};

impl Rewriter<'_> {
    pub(super) fn cast(&mut self, op: CastOp, flags: Flags, value: Value) -> Outcome {
        if op == Bitcast && self.function.ty(value) == self.ty {
            return self.is(value);
        }
        if let Op::Cast { op: first, flags: first_flags, value: origin } = self.op(value)
            && let Some(rewrite) = self.cast_of_cast(op, first, first_flags, origin, value)
        {
            return Some(rewrite);
        }
        match op {
            FpTrunc => return self.round_to_narrower(value),
            Trunc if self.ty.is_vector() => return self.truncate_lanes(value),
            _ => {}
        }
        let width = self.ty.int_width()?;
        if matches!(op, Trunc | ZExt | SExt)
            && let Some((condition, if_true, if_false)) = self.choice_of_constants(value)
        {
            let (if_true, if_false) = (
                eval::int_cast(op, flags, &if_true, width).ok()?,
                eval::int_cast(op, flags, &if_false, width).ok()?,
            );
            let choice = self.choose(condition, if_true, if_false);
            return self.becomes(choice);
        }
        match op {
            SExt if self.is_non_negative(value) => {
                self.becomes(Op::Cast { op: ZExt, flags: Flags::NON_NEGATIVE, value })
            }
            Trunc => self.truncate(value, width),
            _ => None,
        }
    }

    /// `op` of `middle`, which is `first` of `origin`.
    fn cast_of_cast(
        &mut self,
        op: CastOp,
        first: CastOp,
        first_flags: Flags,
        origin: Value,
        middle: Value,
    ) -> Outcome {
        let (from, through) = (self.function.ty(origin), self.function.ty(middle));
        let types = &self.module.types;
        let keeps_bits = from == self.ty && types.bits(through) >= types.bits(from);
        let casts_cancel = |ty| types.casts_cancel(types.lane(ty));
        match (op, first) {
            (Bitcast, Bitcast) => self.becomes(Op::cast(Bitcast, origin)),
            (IntToPtr, PtrToInt) if keeps_bits && casts_cancel(from) => self.is(origin),
            (PtrToInt, IntToPtr) if keeps_bits && casts_cancel(through) => self.is(origin),
            (ZExt | SExt, ZExt) | (SExt, SExt) => {
                self.becomes(Op::Cast { op: first, flags: first_flags, value: origin })
            }
            (Trunc, Trunc) => self.becomes(Op::cast(Trunc, origin)),
            (Trunc, ZExt | SExt) if from == self.ty => self.is(origin),
            _ if !self.ty.is_int() => None,
            (Trunc, ZExt | SExt) => self.becomes(self.resized(origin, first)),
            (ZExt, Trunc) if first_flags.contains(Flags::NUW) => self.becomes(self.resized(origin, ZExt)),
            (SExt, Trunc) if first_flags.contains(Flags::NSW) => self.becomes(self.resized(origin, SExt)),
            (ZExt, Trunc) if from == self.ty => {
                let mask = Int::low_mask(from.int_width()?, through.int_width()?);
                self.becomes_binary(BinaryOp::And, Flags::empty(), origin, mask)
            }
            _ => None,
        }
    }

    fn truncate(&mut self, value: Value, width: u32) -> Outcome {
        let Op::Binary { op, lhs, rhs, .. } = self.op(value) else { return None };
        let low = |int: Int| int.resize(width, Signedness::Unsigned);
        let is_cut_off = |other| self.possible_bits(other).is_some_and(|bits| low(bits).is_zero());
        // Arithmetic that C widened only to narrow the result again.
        let is_narrow = |other| match self.op(other) {
            Op::Cast { op: ZExt | SExt, value, .. } => self.function.ty(value) == self.ty,
            op => matches!(op, Op::Int(_)),
        };
        match op {
            // A Trunc of an And, an Or, a Xor, an Add or a Sub.
            _ if let Some(operand) =
                self.with_same_bits(value, &Int::low_mask(self.function.ty(value).int_width()?, width)) =>
            {
                self.becomes(Op::cast(Trunc, operand))
            }
            BinaryOp::Shl if is_cut_off(value) => self.is_constant(Constant::zero(self.ty)),
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor
                if is_narrow(lhs) && is_narrow(rhs) =>
            {
                let [lhs, rhs] = [lhs, rhs].map(|wide| self.emit(Op::cast(Trunc, wide), self.ty));
                self.becomes(Op::binary(op, lhs, rhs))
            }
            _ => None,
        }
    }

    pub(super) fn freeze(&mut self, value: Value) -> Outcome {
        if is_well_defined(self.module, self.function, value) { self.is(value) } else { None }
    }
}

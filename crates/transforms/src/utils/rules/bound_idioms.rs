//! Late rules that need use counts: a bound on a monotonic function of a value is a bound on that value, as `x / 10 < 5`
//! is `x < 50`.

use midge_ir::BinaryOp::{AShr, Add, LShr, Mul, SDiv, Shl, UDiv};
use midge_ir::Predicate::{self, Eq, Ne, Sgt, Slt, Uge, Ugt, Ult};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{Facts, Flags, Intrinsic, Op, Value};

use super::{Outcome, Rewriter, holds};
use crate::require;

impl Rewriter<'_> {
    /// Rewrites a comparison of a minimum or maximum with a constant that does not pass its limit: `min(x, 9) < 5` is `x < 5`.
    pub(super) fn bound_limited(&mut self, predicate: Predicate, result: Value, bound: Value) -> Outcome {
        let ((intrinsic, operand, limit), constant) = (self.as_limited(result)?, self.int(bound)?);
        let within =
            [Slt, Sgt, Ult, Ugt].into_iter().find(|&order| Intrinsic::choosing(order) == Some(intrinsic))?;
        let predicate = match predicate {
            _ if !predicate.is_equality() && predicate.signedness() != within.signedness() => return None,
            _ if holds(within, &constant, &limit) => predicate,
            _ if constant != limit => return None,
            Eq => within.negated(),
            Ne => within,
            _ => (predicate == within).then_some(within)?,
        };
        require(self.has_one_use(result))?;
        // A Compare of an SMin, SMax, UMin or UMax.
        self.becomes(Op::compare(predicate, operand, bound))
    }

    pub(super) fn bound_operand(&mut self, predicate: Predicate, result: Value, bound: Value) -> Outcome {
        let ((op, flags, value, constant), bound) = (self.with_constant(result)?, self.int(bound)?);
        let width = Some(bound.width()).filter(|&width| width <= 64)?;
        let signedness = match op {
            LShr | UDiv => Unsigned,
            AShr | SDiv => Signed,
            // A loop's exit test keeps using the incremented counter, which saves a register.
            Add if self.op(value).is_phi() => return None,
            Add | Mul | Shl if predicate.is_equality() => {
                if flags.contains(Flags::NSW) {
                    Signed
                } else {
                    Unsigned
                }
            }
            Add | Mul | Shl => predicate.signedness(),
            _ => return None,
        };
        require(predicate.is_equality() || predicate.signedness() == signedness)?;
        require(!matches!(op, Add | Mul | Shl) || flags.contains(Flags::no_wrap(signedness)))?;
        let number = |int: &midge_ir::Int| Some(Facts::exactly(width, int.to_u64()?).bounds(signedness).0);
        let constant = match op {
            Shl | LShr | AShr => 1 << constant.to_u64().filter(|&count| count < width.into())?,
            _ => number(&constant).filter(|&constant| op == Add || constant > 0)?,
        };
        // The least operand that gives at least `result`.
        let threshold = |result: i128| match op {
            Add => Some(result - constant),
            Mul | Shl => Some(-(-result).div_euclid(constant)),
            SDiv if result <= 0 => (result - 1).checked_mul(constant)?.checked_add(1),
            _ => result.checked_mul(constant),
        };
        let (first, end) = (threshold(number(&bound)?)?, threshold(number(&bound)? + 1)?);
        let (floor, ceiling) = Facts::limits(width, signedness);
        let (predicate, bound) = match predicate {
            Ult | Slt => (predicate, first),
            Ugt | Sgt => (predicate, end - 1),
            Eq | Ne if end - first == 1 => (predicate, first),
            Eq if first == floor => (Ult.with_signedness(signedness), end),
            Ne if first == floor => (Ugt.with_signedness(signedness), end - 1),
            Eq | Ne
                if !matches!(op, LShr | AShr)
                    && floor <= first
                    && first < end
                    && end <= ceiling
                    && self.has_one_use(result) =>
            {
                let ty = self.function.ty(value);
                let [shift, count] = [-first, end - first].map(|number| self.function.int(ty, number as i64));
                let distance = self.emit(Op::binary(Add, value, shift), ty);
                // A Compare of a UDiv or an SDiv.
                return self.becomes(Op::compare(if predicate == Eq { Ult } else { Uge }, distance, count));
            }
            _ => return None,
        };
        require((floor..=ceiling).contains(&bound) && self.has_one_use(result))?;
        let bound = self.function.int(self.function.ty(value), bound as i64);
        // A Compare of an Add, Mul, Shl, LShr, AShr, UDiv or SDiv.
        self.becomes(Op::compare(predicate, value, bound))
    }
}

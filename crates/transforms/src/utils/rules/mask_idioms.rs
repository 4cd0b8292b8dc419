//! Late rules for tests of some bits of a value, as of flags and bit fields.

use midge_analysis::Comparison;
use midge_ir::BinaryOp::{And, LShr, Or, Xor};
use midge_ir::{Function, Op, Predicate, Value};

use super::range_idioms::Conjunction;
use super::{Outcome, Rewriter};
use crate::require;

/// The test `value & mask == bits`.
#[derive(Clone, Copy)]
struct MaskTest {
    value: Value,
    mask: u64,
    bits: u64,
}

impl MaskTest {
    /// The test that holds exactly if `condition` is `truth`.
    fn of(function: &Function, condition: Value, truth: bool) -> Option<Self> {
        let Comparison { lhs, predicate, rhs } = Comparison::of(function, condition, truth)?;
        let Op::Binary { op: And, lhs: value, rhs: mask, .. } = *function.op(lhs) else { return None };
        let width = function.ty(value).int_width().filter(|&width| width <= 64)?;
        let (mask, bits) = (function.as_u64(mask)?, function.as_u64(rhs)?);
        let test = match predicate {
            _ if bits & !mask != 0 => return None,
            Predicate::Eq => Self { value, mask, bits },
            Predicate::Ne if mask.is_power_of_two() => Self { value, mask, bits: bits ^ mask },
            _ => return None,
        };
        let room = u64::from(mask.leading_zeros() - (64 - width));
        Some(match *function.op(value) {
            Op::Binary { op: LShr, lhs: value, rhs, .. }
                if let Some(count) = function.as_u64(rhs).filter(|&count| count <= room.min(63)) =>
            {
                Self { value, mask: test.mask << count, bits: test.bits << count }
            }
            _ => test,
        })
    }
}

impl Rewriter<'_> {
    /// Two tests of the bits of one value are one test.
    pub(super) fn mask_idiom(&mut self, Conjunction { parts, outcome }: Conjunction) -> Outcome {
        let [first, second] = parts.map(|(part, truth)| MaskTest::of(self.function, part, truth));
        let (a, b) = (first?, second?);
        require(a.value == b.value && (a.bits ^ b.bits) & a.mask & b.mask == 0)?;
        let ty = self.function.ty(a.value);
        let [mask, bits] =
            [a.mask | b.mask, a.bits | b.bits].map(|number| self.function.int(ty, number as i64));
        let masked = self.emit(Op::binary(And, a.value, mask), ty);
        self.becomes(Op::compare(if outcome { Predicate::Eq } else { Predicate::Ne }, masked, bits))
    }

    /// Two numbers differ in sign just if their `xor` is negative.
    pub(super) fn compare_signs(&mut self, lhs: Value, rhs: Value) -> Outcome {
        let negative = |condition| {
            let test = Comparison::of(self.function, condition, true)
                .filter(|test| test.predicate == Predicate::Slt)?;
            (self.int(test.rhs)?.is_zero() && self.has_one_use(condition)).then_some(test)
        };
        let (a, b) = (negative(lhs)?, negative(rhs)?);
        require(a.rhs == b.rhs)?;
        let differences = self.emit(Op::binary(Xor, a.lhs, b.lhs), self.function.ty(a.lhs));
        self.becomes(Op::compare(Predicate::Slt, differences, a.rhs))
    }

    /// Clearing a bit field after another has been set clears both at once: `(x & a | y) & b` is `x & a & b | y`, if `b`
    /// leaves `y` whole.
    pub(super) fn join_masks(&mut self, value: Value, mask: Value) -> Outcome {
        let (Op::Binary { op: Or, lhs, rhs, .. }, mask) = (self.op(value), self.int(mask)?) else {
            return None;
        };
        let (whole, first, field) = [(lhs, rhs), (rhs, lhs)].into_iter().find_map(|(cleared, field)| {
            let (And, _, whole, first) = self.with_constant(cleared)? else { return None };
            let is_kept = self.possible_bits(field)?.and(&mask.not()).is_zero();
            (is_kept && self.has_one_use(cleared) && self.has_one_use(value)).then_some((whole, first, field))
        })?;
        let both = self.function.constant(first.and(&mask));
        let cleared = self.emit(Op::binary(And, whole, both), self.ty);
        self.becomes(Op::binary(Or, cleared, field))
    }

    /// Setting or flipping a bit just if another value has it needs no test.
    pub(super) fn copy_bit(&mut self, condition: Value, if_true: Value, if_false: Value) -> Outcome {
        let test = MaskTest::of(self.function, condition, true).filter(|test| test.mask.is_power_of_two())?;
        let (if_set, if_clear) = if test.bits != 0 { (if_true, if_false) } else { (if_false, if_true) };
        let (op @ (Or | Xor), _, start, bit) = self.with_constant(if_set)? else { return None };
        require(
            start == if_clear && bit.to_u64() == Some(test.mask) && self.function.ty(test.value) == self.ty,
        )?;
        let bit = self.function.constant(bit);
        let copied = self.emit(Op::binary(And, test.value, bit), self.ty);
        self.becomes(Op::binary(op, start, copied))
    }
}

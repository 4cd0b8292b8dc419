//! Late rules for the selects that handle a special case separately, although one formula gives the result in all cases.

use midge_analysis::{Comparison, fold_with};
use midge_ir::BinaryOp::{AShr, Add, And, SDiv, SRem};
use midge_ir::{Flags, Int, Op, Predicate, Value};

use super::sums::Terms;
use super::{Outcome, Rewriter};
use crate::require;

/// The most operations between the value that is tested and the general arm.
const LONGEST_CHAIN: u32 = 3;

impl Rewriter<'_> {
    pub(super) fn merge_cases(&mut self, condition: Value, if_true: Value, if_false: Value) -> Outcome {
        let test = Comparison::of(self.function, condition, true)?;
        match test.predicate {
            Predicate::Eq => self.merge_special_case(test, if_true, if_false),
            Predicate::Ne => self.merge_special_case(test, if_false, if_true),
            Predicate::Slt => self.floor_quotient(test, if_true, if_false),
            _ => None,
        }
    }

    fn merge_special_case(&mut self, test: Comparison, special: Value, general: Value) -> Outcome {
        let case = self.int(test.rhs)?;
        let Some(expected) = self.int(special) else {
            require(case.is_zero())?;
            return self.round_up(test.lhs, special, general);
        };
        // `x == 0 ? 32 : cttz(x)`: the general arm gives the same, once it has no flags that make it poison there.
        require(self.evaluate_chain(general, test.lhs, &case, LONGEST_CHAIN)? == expected)?;
        let general = self.chain_without_flags(general, test.lhs);
        // A Select of a TrailingZeros or a LeadingZeros, on a Compare.
        self.is(general)
    }

    /// Evaluates `value`, ignoring flags, with `case` in place of `subject`. Fails unless it depends only on `subject`
    /// and constants.
    fn evaluate_chain(&self, value: Value, subject: Value, case: &Int, length: u32) -> Option<Int> {
        if value == subject {
            return Some(case.clone());
        }
        let (op, shorter) = (self.op(value).with_flags(Flags::empty()), length.checked_sub(1)?);
        // A select would not look at all its operands.
        require(!matches!(op, Op::Select { .. }))?;
        fold_with(op, self.function.ty(value).int_width()?, |operand| {
            self.int(operand).or_else(|| self.evaluate_chain(operand, subject, case, shorter))
        })
    }

    fn chain_without_flags(&mut self, value: Value, subject: Value) -> Value {
        if value == subject || self.op(value).is_constant() {
            return value;
        }
        let mut op = self.op(value).with_flags(Flags::empty());
        op.map_inline(|operand| self.chain_without_flags(operand, subject));
        if op == self.op(value) { value } else { self.insert(op, self.function.ty(value)) }
    }

    /// `x % 8 == 0 ? x : the next multiple of 8` is `x + 7` without its low bits.
    fn round_up(&mut self, residue: Value, value: Value, next: Value) -> Outcome {
        let (And, _, same, low) = self.with_constant(residue)? else { return None };
        let step = low.offset(1);
        require(same == value && step.exact_log2().is_some())?;
        let is_rounded_down =
            |result, operand| self.with_constant(result) == Some((And, Flags::empty(), operand, low.not()));
        let is_next = match self.with_constant(next) {
            Some((And, _, sum, _)) => {
                is_rounded_down(next, sum)
                    && matches!(self.with_constant(sum), Some((Add, _, x, added)) if x == value && added == step)
            }
            _ => {
                let mut sum = Terms::of(self.function, self.op(next), low.width())?;
                sum.expand_one(self.function, |term| term != value);
                Some(sum.constant) == step.to_i64().map(i128::from)
                    && match sum.terms[..] {
                        [(down, 1)] => is_rounded_down(down, value),
                        [a, b] => {
                            [a, b] == [(value, 1), (residue, -1)] || [b, a] == [(value, 1), (residue, -1)]
                        }
                        _ => false,
                    }
            }
        };
        require(is_next)?;
        let added = self.function.constant(low.clone());
        let sum = self.emit(Op::binary(Add, value, added), self.ty);
        self.becomes_binary(And, Flags::empty(), sum, low.not())
    }

    /// `x % 8 < 0 ? x / 8 - 1 : x / 8` is a shift.
    fn floor_quotient(&mut self, test: Comparison, lowered: Value, quotient: Value) -> Outcome {
        let (SDiv, _, value, divisor) = self.with_constant(quotient)? else { return None };
        let log = divisor.exact_log2().filter(|_| !divisor.is_negative())?;
        let is_lowered = matches!(self.with_constant(lowered), Some((Add, _, x, step)) if x == quotient && step.is_all_ones());
        let is_remainder =
            self.with_constant(test.lhs) == Some((SRem, Flags::empty(), value, divisor.clone()));
        require(is_lowered && is_remainder && self.int(test.rhs)?.is_zero())?;
        self.becomes_binary(AShr, Flags::empty(), value, Int::new(divisor.width(), log.into()))
    }
}

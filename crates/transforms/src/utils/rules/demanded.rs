//! Demanded bits: an operation that changes only bits which its user ignores is bypassed.

use midge_ir::BinaryOp::{Add, And, Or, Shl, Sub, Xor};
use midge_ir::{Int, Op, Value};

use super::Rewriter;

impl Rewriter<'_> {
    /// An operand of `value` that has the same `demanded` bits as it.
    pub(super) fn with_same_bits(&self, value: Value, demanded: &Int) -> Option<Value> {
        let Op::Binary { op, lhs, rhs, .. } = self.op(value) else { return None };
        let misses = |operand, bits: &Int| {
            self.possible_bits(operand).is_some_and(|possible| possible.and(bits).is_zero())
        };
        let other_than = |is_idle: &dyn Fn(Value) -> bool| match () {
            _ if is_idle(rhs) => Some(lhs),
            _ => (op != Sub && is_idle(lhs)).then_some(rhs),
        };
        match op {
            And => self.int(rhs).filter(|mask| mask.and(demanded) == *demanded).map(|_| lhs),
            Or | Xor => other_than(&|operand| misses(operand, demanded)),
            Add | Sub => {
                // A carry moves only upwards.
                let reach = Int::low_mask(demanded.width(), demanded.width() - demanded.leading_zeros());
                let is_scaled = |operand| matches!(self.op(operand), Op::Int(_) | Op::Binary { op: Shl, .. });
                other_than(&|operand| is_scaled(operand) && misses(operand, &reach))
            }
            _ => None,
        }
    }
}

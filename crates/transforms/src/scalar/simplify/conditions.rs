//! What dominating branches and assumptions say: which conditions hold, and which pointers are not null.

use std::cmp::Ordering;

use midge_analysis::{Comparison, Connective, is_non_null};
use midge_ir::{BinaryOp, Block, Function, Op, Predicate, SecondaryMap, Type, Value};

use super::Simplifier;
use crate::require;

/// For a condition, its truth; for a pointer or a number, that it is not zero. Each holds wherever its block dominates.
pub(super) type Conditions = SecondaryMap<Value, Option<(Block, bool)>>;

/// How many levels of `and` and `or` are taken apart.
const DEPTH: u32 = 3;

impl Simplifier<'_> {
    /// Notes that from here on, `condition` is `holds`.
    pub(super) fn learn(&mut self, function: &Function, condition: Value, holds: bool) {
        self.learn_within(function, function.resolve(condition), holds, DEPTH);
    }

    fn learn_within(&mut self, function: &Function, condition: Value, holds: bool, depth: u32) {
        self.record(function, condition, holds);
        let is_in_force = |block| self.dominators.dominates(block, self.block);
        self.pairs.assume(*function.op(condition), holds, self.block, is_in_force);
        if let Some(comparison) = Comparison::of(function, condition, holds) {
            // If `f(a) != f(b)`, then `a != b`.
            let unequal = Comparison { predicate: Predicate::Ne, ..comparison };
            let differ =
                !comparison.predicate.accepts(Ordering::Equal) && !function.op(comparison.rhs).is_constant();
            let further = std::iter::successors(differ.then_some(unequal), |test| {
                test.cancelled(self.module, function)
            });
            for Comparison { lhs, predicate, rhs } in further.skip(1).take(DEPTH as usize) {
                self.pairs.assume(Op::compare(predicate, lhs, rhs), true, self.block, is_in_force);
            }
            let excludes_zero = match (comparison.predicate, *function.op(comparison.rhs)) {
                (Predicate::Ne, Op::Zero) => true,
                (Predicate::Eq, Op::Int(number)) => number.get() != 0,
                _ => false,
            };
            if excludes_zero {
                self.record(function, comparison.lhs, true);
            }
        } else if depth > 0
            && let Some(parts) = Connective::implied_parts(function, condition, holds)
        {
            parts.into_iter().for_each(|part| self.learn_within(function, part, holds, depth - 1));
        }
    }

    fn record(&mut self, function: &Function, value: Value, holds: bool) {
        if !function.op(value).is_constant() && self.known_in(value, self.block).is_none() {
            self.conditions[value] = Some((self.block, holds));
        }
    }

    #[inline]
    fn known_in(&self, value: Value, block: Block) -> Option<bool> {
        self.conditions[value]
            .filter(|&(from, _)| self.dominators.dominates(from, block))
            .map(|(_, holds)| holds)
    }

    /// The truth of `value`, if it is a condition whose truth is known here.
    #[inline]
    pub(super) fn truth(&self, function: &Function, value: Value) -> Option<bool> {
        require(function.ty(value) == Type::BOOL)?;
        function.as_u64(value).map(|bit| bit == 1).or_else(|| self.known_in(value, self.block))
    }

    /// `op`, with constants for those of its operands whose truth is known.
    #[inline]
    pub(super) fn use_conditions(&self, function: &mut Function, inst: Value, mut op: Op) -> Op {
        // If-converting an arm that led to undefined behaviour leaves a select just before an assumption of its
        // condition.
        if let Op::Select { condition, .. } = &mut op
            && let Some(&Op::Assume { condition: assumed }) =
                function.next_inst(inst).map(|next| function.op(next))
            && function.resolve(assumed) == *condition
        {
            *condition = function.bool(true);
        }
        if matches!(
            op,
            Op::Select { .. }
                | Op::Cast { .. }
                | Op::Binary { op: BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, .. }
        ) {
            op.map_inline(|operand| {
                self.truth(function, operand).map_or(operand, |holds| function.bool(holds))
            });
        }
        op
    }

    /// The outcome of `op`, if it is a comparison that earlier ones of the same values decide, or a test for null of a pointer that is not.
    pub(super) fn decide_comparison(&mut self, function: &Function, op: Op) -> Option<bool> {
        let by_pairs =
            |this: &mut Self| this.pairs.decide(op, |block| this.dominators.dominates(block, this.block));
        let Op::Compare { predicate, lhs, rhs, .. } = op else { return by_pairs(self) };
        if predicate.is_equality()
            && matches!(function.op(rhs), Op::Zero)
            && self.is_non_null_in(function, lhs, self.block)
        {
            return Some(predicate == Predicate::Ne);
        }
        if predicate.is_equality()
            && function.as_u64(rhs) == Some(0)
            && self.known_in(lhs, self.block) == Some(true)
        {
            return Some(predicate == Predicate::Ne);
        }
        by_pairs(self)
    }

    /// Whether `pointer` is known not to be null at the end of `block`, or in the current block, so far.
    pub(super) fn is_non_null_in(&self, function: &Function, pointer: Value, block: Block) -> bool {
        is_non_null(self.module, function, pointer, |value| self.known_in(value, block) == Some(true))
    }
}

//! Reading conditions: the comparison that an edge shows to hold, and the parts of `a && b` and `a || b`.

use midge_ir::Signedness::Unsigned;
use midge_ir::{BinaryOp, Facts, Function, Op, Predecessor, Predicate, Value};

/// `lhs predicate rhs`, of integers or pointers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Comparison {
    /// The left operand.
    pub lhs: Value,
    /// How they are compared.
    pub predicate: Predicate,
    /// The right operand.
    pub rhs: Value,
}

impl Comparison {
    /// The comparison that holds if `condition` is one, and is `truth`.
    #[inline]
    pub fn of(function: &Function, condition: Value, truth: bool) -> Option<Self> {
        let Op::Compare { predicate, lhs, rhs, .. } = *function.op(condition) else { return None };
        Some(Self { lhs, predicate: if truth { predicate } else { predicate.negated() }, rhs })
    }

    /// The comparison that holds when `edge` is taken, if that leaves a branch on one.
    #[inline]
    pub fn on_edge(function: &Function, edge: Predecessor) -> Option<Self> {
        let Op::Branch { condition } = *function.op(function.terminator(edge.block)) else { return None };
        Self::of(function, function.resolve(condition), edge.index == 0)
    }

    /// The comparison that holds when this one does not.
    #[inline]
    pub fn negated(self) -> Self {
        Self { predicate: self.predicate.negated(), ..self }
    }

    /// The same comparison with its operands exchanged.
    #[inline]
    pub fn swapped(self) -> Self {
        Self { lhs: self.rhs, predicate: self.predicate.swapped(), rhs: self.lhs }
    }

    /// What the left operand can be, if the right one is an integer constant that some number satisfies.
    #[inline]
    pub fn range_of_lhs(self, function: &Function) -> Option<Facts> {
        crate::constant_facts(function, self.rhs)?.satisfying(self.predicate)
    }

    /// The comparison, which is no equality, as `low + gap ≤ high`.
    #[inline]
    pub(crate) fn as_order(self) -> (Value, i128, Value) {
        match self.predicate.with_signedness(Unsigned) {
            Predicate::Ult => (self.lhs, 1, self.rhs),
            Predicate::Ugt => (self.rhs, 1, self.lhs),
            Predicate::Uge => (self.rhs, 0, self.lhs),
            _ => (self.lhs, 0, self.rhs),
        }
    }
}

/// How two conditions are joined.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Connective {
    /// Both must hold.
    And,
    /// One must hold.
    Or,
}

impl Connective {
    /// The connective and the parts of the truth value `condition`. As a select, it ignores poison in the second part
    /// if the first decides it.
    #[inline]
    pub fn of(function: &Function, condition: Value) -> Option<(Self, [Value; 2])> {
        match *function.op(condition) {
            Op::Binary { op: BinaryOp::And, lhs, rhs, .. } => Some((Self::And, [lhs, rhs])),
            Op::Binary { op: BinaryOp::Or, lhs, rhs, .. } => Some((Self::Or, [lhs, rhs])),
            Op::Select { condition, if_true, if_false, .. } if function.as_u64(if_false) == Some(0) => {
                Some((Self::And, [condition, if_true]))
            }
            Op::Select { condition, if_true, if_false, .. } if function.as_u64(if_true) == Some(1) => {
                Some((Self::Or, [condition, if_false]))
            }
            _ => None,
        }
    }

    /// The parts of `condition`, if each of them is `truth` whenever the whole is.
    #[inline]
    pub fn implied_parts(function: &Function, condition: Value, truth: bool) -> Option<[Value; 2]> {
        Self::of(function, condition)
            .filter(|(connective, _)| connective.absorbing() != truth)
            .map(|(_, parts)| parts)
    }

    /// The outcome that either part can give the whole by itself.
    #[inline]
    pub fn absorbing(self) -> bool {
        self == Self::Or
    }
}

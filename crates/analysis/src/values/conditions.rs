//! Reading conditions: the comparison that an edge shows to hold, and the parts of `a && b` and `a || b`.

use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{
    BinaryOp, CastOp, Facts, Flags, Function, Intrinsic, Module, Op, Predecessor, Predicate, Value,
};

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

    /// A comparison of operands that has the same outcome, unless this one is poison. There is one if both sides end in
    /// the same invertible operation, or if a difference is compared with zero.
    #[inline]
    pub fn cancelled(self, module: &Module, function: &Function) -> Option<Self> {
        let predicate = self.predicate;
        match (*function.op(self.lhs), *function.op(self.rhs)) {
            (left, Op::Int(zero)) if zero.get() == 0 => self.cancelled_against_zero(function, left),
            (
                Op::Binary { op, flags, lhs: a, rhs: b },
                Op::Binary { op: same, flags: also, lhs: c, rhs: d },
            ) if op == same => {
                let (lhs, rhs, shared) = match () {
                    _ if b == d => (a, c, b),
                    _ if a == c && op == BinaryOp::Sub => (d, b, a),
                    _ if !op.is_commutative() => return None,
                    _ if a == c => (b, d, a),
                    _ if a == d => (b, c, a),
                    _ if b == c => (a, d, b),
                    _ => return None,
                };
                let operands = Self { lhs, predicate, rhs };
                if op == BinaryOp::Xor && function.as_int(shared).is_some_and(|mask| mask.is_all_ones()) {
                    return Some(operands.swapped_operands());
                }
                keeps_outcome(function, predicate, op, flags & also, shared).then_some(operands)
            }
            (Op::Cast { op, value: lhs, .. }, Op::Cast { op: same, value: rhs, .. })
                if op == same && function.ty(lhs) == function.ty(rhs) =>
            {
                let predicate = match op {
                    CastOp::ZExt => predicate.with_signedness(Unsigned),
                    CastOp::SExt => predicate,
                    CastOp::PtrToInt
                        if module.types.holds_address(function.ty(self.lhs), function.ty(lhs)) =>
                    {
                        predicate
                    }
                    _ => return None,
                };
                Some(Self { lhs, predicate, rhs })
            }
            (
                Op::Intrinsic {
                    intrinsic: intrinsic @ (Intrinsic::ByteSwap | Intrinsic::BitReverse),
                    arguments: [lhs, ..],
                    ..
                },
                Op::Intrinsic { intrinsic: same, arguments: [rhs, ..], .. },
            ) if intrinsic == same && predicate.is_equality() => Some(Self { lhs, predicate, rhs }),
            (
                Op::Address { flags, base, index: lhs, scale, offset },
                Op::Address { flags: also, base: same, index: rhs, scale: alike, offset: equal },
            ) if (base, scale, offset) == (same, alike, equal)
                && (flags & also).contains(Flags::NSW)
                && (predicate.is_equality() || predicate.signedness() == Unsigned) =>
            {
                Some(Self {
                    lhs: lhs.expand()?,
                    predicate: predicate.with_signedness(Signed),
                    rhs: rhs.expand()?,
                })
            }
            _ => None,
        }
    }

    fn swapped_operands(self) -> Self {
        Self { lhs: self.rhs, rhs: self.lhs, ..self }
    }

    fn cancelled_against_zero(self, function: &Function, left: Op) -> Option<Self> {
        use Intrinsic::{Abs, BitReverse, ByteSwap, CountOnes};
        let predicate = self.predicate;
        match left {
            Op::Binary { op: op @ (BinaryOp::Sub | BinaryOp::Xor), flags, lhs, rhs } => {
                let is_exact =
                    op == BinaryOp::Sub && flags.contains(Flags::NSW) && predicate.signedness() == Signed;
                (predicate.is_equality() || is_exact).then_some(Self { lhs, predicate, rhs })
            }
            Op::Binary { op: BinaryOp::Add | BinaryOp::Or, .. } => None,
            // The other operations give zero for zero.
            Op::Binary { op, flags, lhs, rhs } => {
                keeps_outcome(function, predicate, op, flags, rhs).then_some(Self { lhs, ..self })
            }
            Op::Intrinsic {
                intrinsic: Abs | BitReverse | ByteSwap | CountOnes,
                arguments: [lhs, ..],
                ..
            } if predicate.is_equality() => Some(Self { lhs, ..self }),
            _ => None,
        }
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

/// Whether `x op shared` and `y op shared`, with these `flags`, compare by `predicate` as `x` and `y` do.
fn keeps_outcome(
    function: &Function,
    predicate: Predicate,
    op: BinaryOp,
    flags: Flags,
    shared: Value,
) -> bool {
    let (is_equality, signedness) = (predicate.is_equality(), predicate.signedness());
    let is_exact = flags.intersects(if is_equality { Flags::NO_WRAP } else { Flags::no_wrap(signedness) });
    let is_positive =
        || function.as_int(shared).is_some_and(|factor| !factor.is_negative() && !factor.is_zero());
    match op {
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor => is_equality || is_exact,
        BinaryOp::Or => flags.contains(Flags::DISJOINT),
        BinaryOp::Shl => is_exact,
        BinaryOp::Mul => is_exact && is_positive(),
        BinaryOp::LShr | BinaryOp::UDiv => {
            flags.contains(Flags::EXACT) && (is_equality || signedness == Unsigned)
        }
        BinaryOp::AShr => flags.contains(Flags::EXACT),
        BinaryOp::SDiv => flags.contains(Flags::EXACT) && (is_equality || is_positive()),
        _ => false,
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

//! A late rule: two comparisons of one value with constants are one test of a range, as in `'a' <= c && c <= 'z'`.

use super::{Outcome, Rewriter};
use crate::require;

use midge_analysis::Comparison;
use midge_ir::{BinaryOp, Function, Op, Predicate, Type, Value};

/// A truth value that is `outcome` exactly if both its `parts` are as given.
#[derive(Clone, Copy)]
pub(super) struct Conjunction {
    pub parts: [(Value, bool); 2],
    pub outcome: bool,
}

impl Conjunction {
    pub fn of(function: &Function, op: Op) -> Option<Self> {
        let truth = |value| function.as_u64(value).map(|bit| bit == 1);
        let (parts, outcome) = match op {
            Op::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), lhs, rhs, .. } => {
                let outcome = op == BinaryOp::And;
                ([(lhs, outcome), (rhs, outcome)], outcome)
            }
            Op::Select { condition, if_true, if_false, .. } => match (truth(if_true), truth(if_false)) {
                (_, Some(otherwise)) => ([(condition, true), (if_true, !otherwise)], !otherwise),
                (Some(otherwise), _) => ([(condition, false), (if_false, !otherwise)], !otherwise),
                _ => return None,
            },
            _ => return None,
        };
        Some(Self { parts, outcome })
    }
}

/// The `count` numbers from `first` on, which may wrap round. They are neither none nor all.
#[derive(Clone, Copy)]
struct Run {
    first: u128,
    count: u128,
}

impl Rewriter<'_> {
    /// The one comparison that `conjunction` is.
    pub(super) fn range_idiom(&mut self, Conjunction { parts, outcome }: Conjunction) -> Outcome {
        // A conjunction fails where either part does.
        let [first, second] = parts.map(|(part, truth)| run_where(self.function, part, !truth));
        let ((value, one), (same, other)) = (first?, second?);
        let (ty, total) = (self.function.ty(value), total(self.function.ty(value))?);
        require(value == same)?;
        let (value, union) = match one.followed_by(other, total).or(other.followed_by(one, total)) {
            Some(union) => (value, union),
            // Two runs that differ in one bit, as the two cases of letters do, are one without that bit.
            None => {
                let bit = one.sole_difference(other, total)?;
                let others = self.function.int(ty, !bit as i64);
                (
                    self.insert(Op::binary(BinaryOp::And, value, others), ty),
                    Run { first: one.first & !bit, ..one },
                )
            }
        };
        require(union.count < total)?;
        let run = if outcome { union.complement(total) } else { union };
        let [shift, count] =
            [total - run.first, run.count].map(|number| self.function.int(ty, number as i64));
        let distance = self.insert(Op::binary(BinaryOp::Add, value, shift), ty);
        // And, Or or Select, of one Compare and another Compare.
        self.becomes(Op::compare(Predicate::Ult, distance, count))
    }
}

/// How many numbers `ty` has.
fn total(ty: Type) -> Option<u128> {
    ty.int_width().filter(|&width| width <= 64).map(|width| 1 << width)
}

/// The value that `condition` tests, and the numbers for which the condition is `truth`.
fn run_where(function: &Function, condition: Value, truth: bool) -> Option<(Value, Run)> {
    let test @ Comparison { lhs, .. } = Comparison::of(function, condition, truth)?;
    let ((first, span), total) =
        (test.range_of_lhs(function).filter(|range| !range.is_any())?.stretch(), total(function.ty(lhs))?);
    let run = Run { first: first.into(), count: u128::from(span) + 1 };
    Some(match *function.op(lhs) {
        Op::Binary { op: BinaryOp::Add, lhs, rhs, .. } if let Some(added) = function.as_u64(rhs) => {
            (lhs, Run { first: (run.first + total - u128::from(added)) % total, ..run })
        }
        _ => (lhs, run),
    })
}

impl Run {
    fn complement(self, total: u128) -> Self {
        Self { first: (self.first + self.count) % total, count: total - self.count }
    }

    /// The one bit in which each number of this run differs from its counterpart in `other`, if there is one.
    fn sole_difference(self, other: Self, total: u128) -> Option<u128> {
        let (bit, last) = (self.first ^ other.first, self.first + self.count - 1);
        (bit.is_power_of_two() && self.count == other.count && last < total && self.first ^ last < bit)
            .then_some(bit)
    }

    /// The union, if `next` starts within this run or just after it. Its count may exceed `total`.
    fn followed_by(self, next: Self, total: u128) -> Option<Self> {
        let distance = (next.first + total - self.first) % total;
        (distance <= self.count).then(|| Self { count: self.count.max(distance + next.count), ..self })
    }
}

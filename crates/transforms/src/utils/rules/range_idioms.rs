//! A late rule: two comparisons of one value with constants are one test of a range, as in `'a' <= c && c <= 'z'`.

use super::{Outcome, Rewriter};
use crate::require;

use midge_analysis::{Comparison, Connective};
use midge_ir::{BinaryOp, Function, Op, Predicate, Type, Value};

/// The `count` numbers from `first` on, which may wrap round. They are neither none nor all.
#[derive(Clone, Copy)]
struct Run {
    first: u128,
    count: u128,
}

impl Rewriter<'_> {
    /// The one comparison that the truths `a` and `b` are together.
    pub(super) fn range_idiom(&mut self, connective: Connective, [a, b]: [Value; 2]) -> Outcome {
        // A conjunction fails where either part does.
        let holds = connective.absorbing();
        let ((value, one), (same, other)) =
            (run_where(self.function, a, holds)?, run_where(self.function, b, holds)?);
        let (ty, total) = (self.function.ty(value), total(self.function.ty(value))?);
        require(value == same)?;
        let union = one
            .followed_by(other, total)
            .or(other.followed_by(one, total))
            .filter(|run| run.count < total)?;
        let run = if holds { union } else { union.complement(total) };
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

    /// The union, if `next` starts within this run or just after it. Its count may exceed `total`.
    fn followed_by(self, next: Self, total: u128) -> Option<Self> {
        let distance = (next.first + total - self.first) % total;
        (distance <= self.count).then(|| Self { count: self.count.max(distance + next.count), ..self })
    }
}

//! Rules for several comparisons of the same two values.

use midge_analysis::Relations;
use midge_ir::{Int, Op, Value};

use super::{Outcome, Rewriter};

impl Rewriter<'_> {
    /// Makes one comparison of `first` and `others`, which are constants or compare what it does. `combine` works on
    /// their sets of relations as the operation does on truths.
    pub(super) fn join_comparisons<const COUNT: usize>(
        &mut self,
        first: Value,
        others: [Value; COUNT],
        combine: impl Fn(Relations, [Relations; COUNT]) -> Relations,
    ) -> Outcome {
        let Op::Compare { predicate, lhs: a, rhs: b, .. } = self.op(first) else { return None };
        let mut sets = [Relations::empty(); COUNT];
        for (set, other) in sets.iter_mut().zip(others) {
            *set = match self.op(other) {
                Op::Compare { predicate, lhs, rhs, .. } if (lhs, rhs) == (a, b) => Relations::of(predicate),
                Op::Compare { predicate, lhs, rhs, .. } if (rhs, lhs) == (a, b) => {
                    Relations::of(predicate.swapped())
                }
                _ if self.function.as_u64(other)? == 1 => Relations::all(),
                _ => Relations::empty(),
            };
        }
        // And, Or, Xor or Select, of one Compare and another Compare.
        match combine(Relations::of(predicate), sets) {
            set if set.is_empty() || set.is_all() => self.is_constant(Int::from_bool(set.is_all())),
            set => self.becomes(Op::compare(set.as_predicate()?, a, b)),
        }
    }
}

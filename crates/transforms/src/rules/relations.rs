//! Rules for several comparisons of the same two values.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use midge_ir::{Int, Op, Predicate, Signedness, Value};

use super::{Outcome, Rewriter};

/// The ways in which two integers can stand to each other: as signed numbers, and as unsigned ones.
const RELATIONS: [(Ordering, Ordering); 5] =
    [(Equal, Equal), (Less, Less), (Less, Greater), (Greater, Less), (Greater, Greater)];

/// The relations in which `predicate` holds, as a bit each.
fn accepted_by(predicate: Predicate) -> u8 {
    RELATIONS.iter().fold(0, |set, &(signed, unsigned)| {
        let order = if predicate.signedness() == Signedness::Signed { signed } else { unsigned };
        set << 1 | u8::from(predicate.accepts(order))
    })
}

const ALL: u8 = (1 << RELATIONS.len()) - 1;

impl Rewriter<'_> {
    /// Makes one comparison of `first` and `others`, which are constants or compare what it does. `combine` works on
    /// their sets of relations as the operation does on truths.
    pub(super) fn join_comparisons<const COUNT: usize>(
        &mut self,
        first: Value,
        others: [Value; COUNT],
        combine: impl Fn(u8, [u8; COUNT]) -> u8,
    ) -> Outcome {
        let Op::Compare { predicate, lhs: a, rhs: b, .. } = self.op(first) else { return None };
        let mut sets = [0; COUNT];
        for (set, other) in sets.iter_mut().zip(others) {
            *set = match self.op(other) {
                Op::Compare { predicate, lhs, rhs, .. } if (lhs, rhs) == (a, b) => accepted_by(predicate),
                Op::Compare { predicate, lhs, rhs, .. } if (rhs, lhs) == (a, b) => {
                    accepted_by(predicate.swapped())
                }
                _ => ALL * self.function.as_u64(other)? as u8,
            };
        }
        // And, Or, Xor or Select, of one Compare and another Compare.
        match combine(accepted_by(predicate), sets) & ALL {
            set @ (0 | ALL) => self.is_constant(Int::from_bool(set == ALL)),
            set => {
                self.becomes(Op::compare(*Predicate::ALL.iter().find(|&&one| accepted_by(one) == set)?, a, b))
            }
        }
    }
}

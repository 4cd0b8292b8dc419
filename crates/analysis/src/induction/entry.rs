//! What the branches just above a loop say of the values that it starts with.

use midge_ir::{Function, Op, Predicate, Signedness, Value};

use super::{Induction, Linear};

/// How many dominators of the header are searched for conditions.
const NEAREST: usize = 12;

impl Induction<'_> {
    /// Whether the exact sum `goal` is at least zero whenever the loop is entered.
    pub fn is_non_negative_on_entry(&self, function: &Function, goal: &Linear) -> bool {
        let is_evident = |sum: &Linear| sum.bounds(self.module, function).0 >= 0;
        if goal.as_constant().is_some() || is_evident(goal) {
            return is_evident(goal);
        }
        let mut slacks = self.conditions_on_entry(function).filter_map(|(predicate, lhs, rhs)| {
            let is_zero = function.as_u64(rhs) == Some(0);
            self.slack(
                function,
                if predicate == Predicate::Ne && is_zero { Predicate::Ugt } else { predicate },
                lhs,
                rhs,
            )
        });
        slacks.any(|slack| goal.clone().minus(&slack).is_some_and(|rest| is_evident(&rest)))
    }

    /// Whether the order `predicate` holds of two values in the first iteration, unless one is poison.
    pub fn compares_on_entry(
        &self,
        function: &Function,
        predicate: Predicate,
        lhs: Value,
        rhs: Value,
    ) -> bool {
        self.slack(function, predicate, lhs, rhs)
            .is_some_and(|goal| self.is_non_negative_on_entry(function, &goal))
    }

    /// `sum`, with a constant for each term that the loop is only entered with one value of.
    pub(super) fn pinned_on_entry(&self, function: &Function, mut sum: Linear) -> Option<Linear> {
        if sum.as_constant().is_some() {
            return Some(sum);
        }
        for (_, value, pin) in self.conditions_on_entry(function).filter(|test| test.0 == Predicate::Eq) {
            let term = sum.terms().iter().copied().find(|(term, _)| term.value == value);
            let number = function
                .as_int(pin)
                .filter(|number| !number.is_negative())
                .and_then(|number| number.to_u64());
            if let Some(((term, coefficient), number)) = term.zip(number) {
                sum = sum.plus_times(coefficient, &Linear::from(i128::from(number)).minus(&term.into())?)?;
            }
        }
        Some(sum)
    }

    fn conditions_on_entry(&self, function: &Function) -> impl Iterator<Item = (Predicate, Value, Value)> {
        let above = std::iter::successors(Some(self.header()), |&block| self.dominators.parent(block));
        above.take(NEAREST).filter_map(|block| {
            let edge = match *function.incoming(block) {
                [edge] => edge,
                ref edges if block == self.header() => edges[1 - self.back_edge],
                _ => return None,
            };
            let Op::Branch { condition } = *function.op(function.terminator(edge.block)) else { return None };
            let Op::Compare { predicate, lhs, rhs, .. } = *function.op(function.resolve(condition)) else {
                return None;
            };
            Some((if edge.index == 0 { predicate } else { predicate.negated() }, lhs, rhs))
        })
    }

    /// A sum that is at least zero exactly if the order `predicate` holds of `lhs` and `rhs` in the first iteration.
    pub(super) fn slack(
        &self,
        function: &Function,
        predicate: Predicate,
        lhs: Value,
        rhs: Value,
    ) -> Option<Linear> {
        let (low, high, gap) = match predicate.with_signedness(Signedness::Unsigned) {
            Predicate::Ult => (lhs, rhs, 1),
            Predicate::Ule => (lhs, rhs, 0),
            Predicate::Ugt => (rhs, lhs, 1),
            Predicate::Uge => (rhs, lhs, 0),
            _ => return None,
        };
        let exact = |value| self.exact(function, value, predicate.signedness());
        exact(high)?.lead_over(function, &exact(low)?)?.offset(-gap)
    }
}

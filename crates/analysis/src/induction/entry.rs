//! What the branches just above a loop say of the values that it starts with.

use midge_ir::{Function, Predicate, Value};

use super::{Induction, Linear};
use crate::Comparison;

/// How many dominators of the header are searched for conditions.
const NEAREST: usize = 12;

impl Induction<'_> {
    /// Whether the exact sum `goal` is at least zero whenever the loop is entered.
    pub fn is_non_negative_on_entry(&self, function: &Function, goal: &Linear) -> bool {
        let is_evident = |sum: &Linear| sum.bounds(self.module, function).0 >= 0;
        if goal.as_constant().is_some() || is_evident(goal) {
            return is_evident(goal);
        }
        let mut slacks =
            self.conditions_on_entry(function).filter_map(|Comparison { lhs, predicate, rhs }| {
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

    /// `sum`, with each term replaced by a constant if a condition on entry to the loop makes it equal to one.
    pub(super) fn pinned_on_entry(&self, function: &Function, mut sum: Linear) -> Option<Linear> {
        if sum.as_constant().is_some() {
            return Some(sum);
        }
        for Comparison { lhs: value, rhs: pin, .. } in
            self.conditions_on_entry(function).filter(|test| test.predicate == Predicate::Eq)
        {
            let term = sum.terms().iter().copied().find(|(term, _)| term.value == value);
            let number = function
                .as_int(pin)
                .filter(|number| !number.is_negative())
                .and_then(|number| number.to_u64());
            if let Some(((term, coefficient), number)) = term.zip(number) {
                sum = sum
                    .plus_times(coefficient.into(), &Linear::from(i128::from(number)).minus(&term.into())?)?;
            }
        }
        Some(sum)
    }

    fn conditions_on_entry(&self, function: &Function) -> impl Iterator<Item = Comparison> {
        self.dominators.ancestors(self.header()).take(NEAREST).filter_map(|block| {
            match *function.incoming(block) {
                [edge] => Comparison::on_edge(function, edge),
                ref edges if block == self.header() => {
                    Comparison::on_edge(function, edges[1 - self.back_edge])
                }
                _ => None,
            }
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
        if predicate.is_equality() {
            return None;
        }
        let (low, gap, high) = Comparison { lhs, predicate, rhs }.as_order();
        let exact = |value| self.exact(function, value, predicate.signedness());
        Some(exact(high)?.lead_over(function, &exact(low)?)?.offset(-gap))
    }
}

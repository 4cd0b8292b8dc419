//! Values that are polynomials in the number of the iteration, such as the sum of a counter: the chains of recurrences of
//! Bachmann, Wang and Zima (1994).

use midge_ir::BinaryOp::{Add, Mul, Shl, Sub};
use midge_ir::{CastOp, Function, Op, Value};
use smallvec::SmallVec;

use super::Induction;

/// How many values one query may look at.
const BUDGET: u32 = 48;

impl Induction<'_> {
    /// A bound on the degree of `value` as a polynomial modulo 2^width, if it is one.
    ///
    /// It is then an invariant, follows a [recurrence](Self::recurrence), or is made from such polynomials by sums,
    /// differences, products, constant shifts, truncations, `freeze` and the header's phis.
    pub fn degree(&self, function: &Function, value: Value) -> Option<u32> {
        Search { induction: self, function, budget: BUDGET, sums: SmallVec::new() }.degree(value)
    }
}

struct Search<'a> {
    induction: &'a Induction<'a>,
    function: &'a Function,
    budget: u32,
    /// The phis whose steps are being examined, none of which may depend on them.
    sums: SmallVec<[Value; 4]>,
}

impl Search<'_> {
    fn degree(&mut self, value: Value) -> Option<u32> {
        let (function, value) = (self.function, self.function.resolve(value));
        self.budget = self.budget.checked_sub(1).filter(|_| !self.sums.contains(&value))?;
        if self.induction.is_invariant(function, value) {
            return Some(0);
        }
        if self.induction.recurrence(function, value).is_some() {
            return Some(1);
        }
        function.ty(value).int_width().filter(|&width| width <= 64)?;
        match *function.op(value) {
            Op::Binary { op: Add | Sub, lhs, rhs, .. } => Some(self.degree(lhs)?.max(self.degree(rhs)?)),
            Op::Binary { op: Mul, lhs, rhs, .. } => Some(self.degree(lhs)? + self.degree(rhs)?),
            Op::Binary { op: Shl, lhs, rhs, .. } if function.op(rhs).is_constant() => self.degree(lhs),
            Op::Cast { op: CastOp::Trunc, value, .. } | Op::Freeze { value } => self.degree(value),
            Op::Phi { .. } if function.block_of(value) == Some(self.induction.header()) => {
                self.sums.push(value);
                let step = self.step(self.induction.start_and_next(function, value).1, value);
                self.sums.pop();
                Some(step? + 1)
            }
            _ => None,
        }
    }

    /// The degree of what `next` adds to `phi`.
    fn step(&mut self, next: Value, phi: Value) -> Option<u32> {
        let next = self.function.resolve(next);
        self.budget = self.budget.checked_sub(1)?;
        match *self.function.op(next) {
            _ if next == phi => Some(0),
            Op::Binary { op: op @ (Add | Sub), lhs, rhs, .. } => {
                let orders = [(lhs, rhs), (rhs, lhs)].into_iter().take(if op == Add { 2 } else { 1 });
                orders.into_iter().find_map(|(sum, term)| Some(self.step(sum, phi)?.max(self.degree(term)?)))
            }
            _ => None,
        }
    }
}

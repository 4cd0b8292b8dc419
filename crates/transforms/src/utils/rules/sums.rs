//! Reassociation of sums: a tree of additions, subtractions and multiplications by constants is collected into terms, of
//! which some may then merge or cancel.

use midge_ir::BinaryOp::{Add, Mul, Shl, Sub, Xor};
use midge_ir::{Flags, Function, Op, Value};
use smallvec::SmallVec;

use super::{Outcome, Rewriter};
use crate::require;

/// How many operations below the root are taken apart.
pub(super) const MOST_OPERATIONS: usize = 8;

/// A constant plus multiples of some values, modulo 2^`width`. All its numbers are signed.
pub(super) struct Terms {
    pub terms: SmallVec<[(Value, i128); 6]>,
    pub constant: i128,
    width: u32,
    /// Whether it also holds over the unbounded integers, unless the tree is poison.
    is_exact: bool,
}

/// One operation, as a constant and at most two operands with their coefficients.
type Parts = (i128, [Option<(Value, i128)>; 2]);

fn parts(function: &Function, op: Op) -> Option<Parts> {
    let Op::Binary { op: op @ (Add | Sub | Mul | Shl | Xor), lhs, rhs, .. } = op else { return None };
    let number = || function.as_int(rhs)?.to_i64().map(i128::from);
    Some(match op {
        Add | Sub => (0, [Some((lhs, 1)), Some((rhs, if op == Add { 1 } else { -1 }))]),
        Mul => (0, [Some((lhs, number()?)), None]),
        Shl => (0, [Some((lhs, 1 << number().filter(|count| (0..63).contains(count))?)), None]),
        _ => (number().filter(|&mask| mask == -1)?, [Some((lhs, -1)), None]),
    })
}

impl Terms {
    /// The terms of the operands of `root`, which gives an integer of `width` bits.
    pub fn of(function: &Function, root: Op, width: u32) -> Option<Self> {
        let mut sum = Self { terms: SmallVec::new(), constant: 0, width, is_exact: true };
        require(width <= 64)?;
        sum.add(function, root, 1).map(|()| sum)
    }

    /// Replaces one term that `may_expand` accepts by its operands. A term waits for any that is made from it, since
    /// the two may cancel.
    pub fn expand_one(&mut self, function: &Function, may_expand: impl Fn(Value) -> bool) -> Option<()> {
        let operands =
            |value| parts(function, *function.op(value)).filter(|_| may_expand(value)).map(|parts| parts.1);
        let is_operand = |value| {
            self.terms
                .iter()
                .filter_map(|term| operands(term.0))
                .flatten()
                .flatten()
                .any(|operand| operand.0 == value)
        };
        let at = self.terms.iter().position(|&(value, _)| operands(value).is_some() && !is_operand(value))?;
        let (value, factor) = self.terms.remove(at);
        self.add(function, *function.op(value), factor)
    }

    fn add(&mut self, function: &Function, op: Op, factor: i128) -> Option<()> {
        let (constant, operands) = parts(function, op)?;
        self.is_exact &= op.flags().contains(Flags::NSW) || matches!(op, Op::Binary { op: Xor, .. });
        self.constant = self.wrap(self.constant + constant * factor);
        for (value, coefficient) in operands.into_iter().flatten() {
            let coefficient = self.wrap(coefficient * factor);
            if let Some(number) = function.as_int(value).and_then(|number| number.to_i64()) {
                self.constant = self.wrap(self.constant + coefficient * i128::from(number));
            } else if let Some(at) = self.terms.iter().position(|term| term.0 == value) {
                self.terms[at].1 = self.wrap(self.terms[at].1 + coefficient);
            } else {
                self.terms.push((value, coefficient));
            }
        }
        self.terms.retain(|term| term.1 != 0);
        Some(())
    }

    fn wrap(&mut self, number: i128) -> i128 {
        let wrapped = number << (128 - self.width) >> (128 - self.width);
        self.is_exact &= wrapped == number;
        wrapped
    }
}

impl Rewriter<'_> {
    /// The value or the one operation that the sum `root` comes to, if there is one.
    pub(super) fn collect_terms(&mut self, root: Op) -> Outcome {
        let Op::Binary { lhs, rhs, .. } = root else { return None };
        let is_sum = |operand| parts(self.function, self.op(operand)).is_some();
        require(is_sum(lhs) || is_sum(rhs))?;
        let mut sum = Terms::of(self.function, root, self.ty.int_width()?)?;
        for _ in 0..MOST_OPERATIONS / 2 {
            sum.expand_one(self.function, |_| true)?;
            if let outcome @ Some(_) = self.one_operation(&sum) {
                return outcome;
            }
        }
        None
    }

    fn one_operation(&mut self, sum: &Terms) -> Outcome {
        let flags = if sum.is_exact { Flags::NSW } else { Flags::empty() };
        let mut number = |number: i128| self.function.int(self.ty, number as i64);
        let (op, lhs, rhs) = match (&sum.terms[..], sum.constant) {
            (&[], constant) => {
                let constant = number(constant);
                // A Sub of an Add, or an Add of a Sub.
                return self.is(constant);
            }
            // An Add of a Sub, or a Sub of an Add.
            (&[(value, 1)], 0) => return self.is(value),
            (&[(value, 1)], constant) => (Add, value, number(constant)),
            (&[(value, -1)], constant) => (Sub, number(constant), value),
            (&[(value, factor)], 0) => (Mul, value, number(factor)),
            (&[(a, 1), (b, 1)], 0) => (Add, a, b),
            (&[(a, 1), (b, -1)] | &[(b, -1), (a, 1)], 0) => (Sub, a, b),
            _ => return None,
        };
        // Any of Add, Sub, Mul, Shl and Xor.
        self.becomes(Op::Binary { op, flags, lhs, rhs })
    }
}

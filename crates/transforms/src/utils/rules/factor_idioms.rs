//! A late rule that needs use counts: an operand that two terms share is factored out, as in `a × c + b × c`.

use midge_ir::BinaryOp::{AShr, Add, And, LShr, Mul, Or, Shl, Sub, Xor};
use midge_ir::{BinaryOp, Op, Value};

use super::{Outcome, Rewriter};
use crate::require;

/// Whether `(a inner c) outer (b inner c)` is `(a outer b) inner c`.
fn distributes(inner: BinaryOp, outer: BinaryOp) -> bool {
    matches!(
        (inner, outer),
        (Mul | Shl, Add | Sub) | (Shl | LShr | AShr, And | Or | Xor) | (And, Or | Xor) | (Or, And)
    )
}

impl Rewriter<'_> {
    /// Three operations become two, but only if nothing else needs the terms.
    pub(super) fn factor(&mut self, outer: BinaryOp, terms: [Value; 2]) -> Outcome {
        let [Op::Binary { op, lhs: a, rhs: shared, .. }, Op::Binary { op: alike, lhs: b, rhs: same, .. }] =
            terms.map(|term| self.op(term))
        else {
            return None;
        };
        require(op == alike && distributes(op, outer))?;
        let orders = [
            ([a, shared], [b, same]),
            ([shared, a], [same, b]),
            ([a, shared], [same, b]),
            ([shared, a], [b, same]),
        ];
        let mut allowed = orders.into_iter().take(if op.is_commutative() { orders.len() } else { 1 });
        let ([a, shared], [b, _]) = allowed.find(|([_, shared], [_, same])| shared == same)?;
        require(terms.into_iter().all(|term| self.has_one_use(term)))?;
        let joined = self.emit(Op::binary(outer, a, b), self.ty);
        // Add, Sub, And, Or or Xor, of two of Mul, Shl, LShr, AShr, And or Or.
        self.becomes(Op::binary(op, joined, shared))
    }
}

//! A late rule that needs use counts: a sum is computed from its [collected terms](super::sums), if that is shorter.

use midge_ir::BinaryOp::{Add, Mul, Sub};
use midge_ir::{Op, Value};

use super::sums::{MOST_OPERATIONS, Terms};
use super::{Outcome, Rewriter};
use crate::require;

impl Rewriter<'_> {
    /// Only the operations that nothing else needs are taken apart, since the others would stay.
    pub(super) fn reassociate(&mut self, root: Op) -> Outcome {
        let mut sum = Terms::of(self.function, root, self.ty.int_width()?)?;
        let expand = |_: &usize| sum.expand_one(self.function, |value| self.has_one_use(value)).is_some();
        let replaced = 1 + (0..MOST_OPERATIONS).take_while(expand).count();
        // With nothing to subtract from, the constant comes first.
        sum.terms.sort_by_key(|&(_, factor)| factor == -1);
        let starts_with_constant = sum.terms.first().is_none_or(|&(_, factor)| factor == -1);
        let operands = sum.terms.len() + usize::from(starts_with_constant || sum.constant != 0);
        let products = sum.terms.iter().filter(|(_, factor)| factor.abs() != 1).count();
        require(operands - 1 + products < replaced)?;

        let constant = self.function.int(self.ty, sum.constant as i64);
        let mut total: Option<Value> = starts_with_constant.then_some(constant);
        for (value, factor) in sum.terms {
            let (op, factor) = if factor == -1 { (Sub, 1) } else { (Add, factor) };
            let factor = self.function.int(self.ty, factor as i64);
            let term = self.emit(Op::binary(Mul, value, factor), self.ty);
            total = Some(total.map_or(term, |total| self.emit(Op::binary(op, total, term), self.ty)));
        }
        let total =
            if starts_with_constant { total? } else { self.emit(Op::binary(Add, total?, constant), self.ty) };
        // Any of Add, Sub, Mul, Shl and Xor.
        self.is(total)
    }
}

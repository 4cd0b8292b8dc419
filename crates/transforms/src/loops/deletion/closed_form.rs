//! The value of a polynomial in the last iteration, by Newton's forward differences.
//!
//! A polynomial of degree *d* is fixed by its values in the first *d* + 1 iterations, which are computed outright. In
//! iteration *n* it is `v + Δv·n + Δ²v·C(n, 2) + Δ³v·C(n, 3)`.

use midge_analysis::{Induction, TripCount};
use midge_ir::BinaryOp::{Add, LShr, Mul, Or, Sub};
use midge_ir::Signedness::Unsigned;
use midge_ir::{Flags, Function, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::loops::{Expander, Shape};

pub(super) const HIGHEST_DEGREE: u32 = 3;

/// The inverse of three modulo 2^64, and so modulo any smaller power of two.
const THIRD: i128 = 0xaaaa_aaaa_aaaa_aaab;

pub(super) struct ClosedForms<'a> {
    expander: Expander<'a>,
    induction: Induction<'a>,
    /// What has been computed of the first iterations.
    early: FxHashMap<(Value, u32), Value>,
}

impl<'a> ClosedForms<'a> {
    /// The `values` after `count` iterations, computed in the preheader, if all are polynomials.
    pub fn at_exit(
        function: &'a mut Function,
        module: &'a Module,
        induction: Induction<'a>,
        shape: &Shape,
        count: &TripCount,
        values: &[Value],
    ) -> Option<Vec<Value>> {
        let degree =
            |&value: &Value| induction.degree(function, value).filter(|&degree| degree <= HIGHEST_DEGREE);
        let degrees: Vec<u32> = values.iter().map(degree).collect::<Option<_>>()?;
        let last = shape.in_preheader(function, module).trip_count(count);
        let ends = |phi| [(induction.start_and_next(function, phi).1, phi), (phi, phi)];
        let phis: FxHashMap<Value, Value> = function.phis(shape.header).flat_map(ends).collect();
        let result = |(&value, degree): (&Value, u32)| {
            let expander = shape.in_preheader(function, module);
            if induction.is_invariant(expander.function, value) {
                return value;
            }
            if let Some(counter) = induction.recurrence(expander.function, value) {
                return expander.value_after(&counter, last);
            }
            let mut form =
                ClosedForms { expander: expander.freezing(), induction, early: FxHashMap::default() };
            // Leaving out the start of a sum spares it a `freeze`, which would hide the sum from the loop around.
            let sum = phis.get(&value).copied();
            let zero = form.expander.constant(0, form.expander.function.ty(value));
            form.early.extend(sum.map(|phi| ((phi, 0), zero)));
            let start = sum.map_or(zero, |phi| induction.start_and_next(form.expander.function, phi).0);
            let added = form.in_iteration(value, degree, last);
            form.expander.binary(Add, start, added)
        };
        Some(values.iter().zip(degrees).map(result).collect())
    }

    fn in_iteration(&mut self, value: Value, degree: u32, iteration: Value) -> Value {
        let mut differences: Vec<Value> =
            (0..=degree).map(|early| self.in_early_iteration(value, early)).collect();
        let (mut total, ty) = (differences[0], self.expander.function.ty(value));
        for order in 1..=degree {
            differences =
                differences.windows(2).map(|pair| self.expander.binary(Sub, pair[1], pair[0])).collect();
            let weight = self.binomial(iteration, order, ty);
            let term = self.expander.binary(Mul, weight, differences[0]);
            total = self.expander.binary(Add, total, term);
        }
        total
    }

    fn in_early_iteration(&mut self, value: Value, iteration: u32) -> Value {
        let (function, value) = (&*self.expander.function, self.expander.function.resolve(value));
        if let Some(&known) = self.early.get(&(value, iteration)) {
            return known;
        }
        let result = match *function.op(value) {
            _ if self.induction.is_invariant(function, value) => self.expander.leaf(value),
            _ if let Some(counter) = self.induction.recurrence(function, value) => {
                let iteration = self.expander.constant(iteration.into(), Type::I64);
                self.expander.value_at(&counter, iteration)
            }
            // Its operand is made from frozen values alone, and without flags.
            Op::Freeze { value } => self.in_early_iteration(value, iteration),
            Op::Phi { .. } => match (self.induction.start_and_next(function, value), iteration) {
                ((start, _), 0) => self.expander.leaf(start),
                ((_, next), _) => self.in_early_iteration(next, iteration - 1),
            },
            op => {
                let (mut op, ty) = (op.with_flags(Flags::empty()), function.ty(value));
                op.map_inline(|operand| self.in_early_iteration(operand, iteration));
                self.expander.emit(op, ty)
            }
        };
        self.early.insert((value, iteration), result);
        result
    }

    /// `C(count, order)`, wrapped to `ty`.
    fn binomial(&mut self, count: Value, order: u32, ty: Type) -> Value {
        let expander = &mut self.expander;
        let whole = expander.resize(count, Unsigned, ty);
        if order == 1 {
            return whole;
        }
        // Of n and n − 1, the even one is halved before anything can wrap.
        let half = expander.with_constant(LShr, count, 1);
        let (half, previous) = (expander.resize(half, Unsigned, ty), expander.with_constant(Add, whole, -1));
        let odd = expander.with_constant(Or, previous, 1);
        let pairs = expander.binary(Mul, half, odd);
        if order == 2 {
            return pairs;
        }
        let rest = expander.with_constant(Add, whole, -2);
        let thrice = expander.binary(Mul, pairs, rest);
        expander.with_constant(Mul, thrice, THIRD)
    }
}

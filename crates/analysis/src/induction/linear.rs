//! Sums of loop-invariant values with constant coefficients, and the recurrences made of two of them.

use std::cmp::Ordering;

use midge_ir::{Facts, Function, Module, Op, Signedness, Type, Value};

use crate::{Affine, evident_facts, possible_bits};

/// The number that an integer, or the address in a pointer, stands for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Term {
    /// The integer or pointer.
    pub value: Value,
    /// How its bits are read.
    pub signedness: Signedness,
}

impl Term {
    fn key(self) -> (Value, bool) {
        (self.value, self.signedness == Signedness::Signed)
    }
}

impl Ord for Term {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Term {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The filler for the unused terms of a sum.
impl Default for Term {
    fn default() -> Self {
        Self { value: Value::from_u32(0), signedness: Signedness::Unsigned }
    }
}

/// A sum of loop-invariant values with constant coefficients.
pub type Linear = Affine<Term>;

impl From<Term> for Linear {
    fn from(term: Term) -> Self {
        Self::of(term)
    }
}

impl Linear {
    /// The simplest sum that equals this one modulo 2^`width`. Its numbers are signed.
    pub fn wrapped(&self, function: &Function, width: u32) -> Self {
        let wrap = |number: i128| number << (128 - width) >> (128 - width);
        let merged = self.terms().iter().try_fold(Self::default(), |sum, &(mut term, coefficient)| {
            if function.ty(term.value).int_width().is_some_and(|own| own >= width) {
                term.signedness = Signedness::Unsigned;
            }
            sum.plus_times(coefficient.into(), &term.into())
        });
        let add = |sum: Self, &(term, coefficient): &(Term, i32)| {
            sum.plus_times(wrap(coefficient.into()), &term.into())
        };
        // Where a coefficient would not fit, the sum stays as it is.
        merged
            .and_then(|merged| merged.terms().iter().try_fold(wrap(self.constant).into(), add))
            .unwrap_or(*self)
    }

    /// The least and the greatest that the sum may be, by what is evident of each term.
    pub fn bounds(&self, module: &Module, function: &Function) -> (i128, i128) {
        self.terms().iter().fold((self.constant, self.constant), |(least, greatest), &(term, coefficient)| {
            let any = || Facts::any(module.types.scalar_bits(function.ty(term.value)));
            let (low, high) =
                evident_facts(module, function, term.value).unwrap_or_else(any).bounds(term.signedness);
            let [a, b] = [low, high].map(|end| end * i128::from(coefficient));
            (least + a.min(b), greatest + a.max(b))
        })
    }

    /// How many low bits of the sum are certainly zero.
    pub(crate) fn trailing_zeros(&self, module: &Module, function: &Function) -> u32 {
        let of_term = |&(term, coefficient): &(Term, i32)| {
            coefficient.trailing_zeros() + possible_bits(module, function, term.value).trailing_zeros()
        };
        self.terms().iter().map(of_term).fold(self.constant.trailing_zeros(), u32::min)
    }
}

/// A value that is `base + start + k × step` in iteration *k* of a loop, counting from zero.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Recurrence {
    /// The type of the value: an integer of at most 64 bits, or a pointer.
    pub ty: Type,
    /// For a pointer, the invariant pointer that it is derived from. The sums are then in bytes.
    pub base: Option<Value>,
    /// The value in the first iteration.
    pub start: Linear,
    /// What each iteration adds. It is zero for an invariant.
    pub step: Linear,
}

impl Recurrence {
    /// Whether the value is the same in every iteration.
    pub fn is_invariant(&self) -> bool {
        self.step.as_constant() == Some(0)
    }

    /// The value in the first iteration as a number, with a pointer's base as one of the terms.
    pub(crate) fn first(&self) -> Option<Linear> {
        let base = self.base.map(|value| Term { value, signedness: Signedness::Unsigned }.into());
        self.start.plus(&base.unwrap_or_default())
    }

    /// How far this is ahead of `other` in the first iteration.
    pub fn lead_over(&self, function: &Function, other: &Self) -> Option<Linear> {
        if let (Some(own), Some(theirs)) = (self.base, other.base)
            && let (&Op::Global { global, offset }, &Op::Global { global: same, offset: behind }) =
                (function.op(own), function.op(theirs))
            && global == same
        {
            return Some(self.start.minus(&other.start)?.offset(i128::from(offset) - i128::from(behind)));
        }
        self.first()?.minus(&other.first()?)
    }

    /// `self + factor × other`, where `other` is an integer.
    pub(super) fn plus_times(self, factor: i128, other: &Self) -> Option<Self> {
        let (start, step) =
            (self.start.plus_times(factor, &other.start)?, self.step.plus_times(factor, &other.step)?);
        Some(Self { start, step, ..self })
    }

    /// `self × factor`, for an integer.
    pub(super) fn times(&self, factor: &Linear) -> Option<Self> {
        Some(Self { start: self.start.product(factor)?, step: self.step.product(factor)?, ..*self })
    }
}

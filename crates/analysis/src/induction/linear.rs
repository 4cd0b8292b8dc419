//! Sums of loop-invariant values with constant coefficients, and the recurrences made of two of them.

use midge_ir::{Facts, Function, Module, Op, Signedness, Type, Value};
use smallvec::SmallVec;

use crate::possible_bits;

/// The most terms that a sum may have.
const MOST_TERMS: usize = 4;

/// The number that an integer, or the address in a pointer, stands for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Term {
    /// The integer or pointer.
    pub value: Value,
    /// How its bits are read.
    pub signedness: Signedness,
}

/// `constant + Σ coefficient × term`, over the unbounded integers. Equal sums compare equal.
///
/// An operation gives `None` if its result would have too many terms, or numbers beyond 128 bits.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Linear {
    constant: i128,
    /// In the order of their values, and with no coefficient of zero.
    terms: SmallVec<[(Term, i128); 2]>,
}

impl From<i128> for Linear {
    fn from(constant: i128) -> Self {
        Self { constant, terms: SmallVec::new() }
    }
}

impl From<Term> for Linear {
    fn from(term: Term) -> Self {
        Self { constant: 0, terms: SmallVec::from_slice(&[(term, 1)]) }
    }
}

impl Linear {
    /// The constant part.
    pub fn constant(&self) -> i128 {
        self.constant
    }

    /// The terms, each with its coefficient.
    pub fn terms(&self) -> &[(Term, i128)] {
        &self.terms
    }

    /// The number that this is, if it has no terms.
    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + factor × other`.
    pub fn plus_times(mut self, factor: i128, other: &Self) -> Option<Self> {
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        let key = |term: Term| (term.value, term.signedness == Signedness::Signed);
        for &(term, coefficient) in &other.terms {
            let added = coefficient.checked_mul(factor)?;
            match self.terms.binary_search_by_key(&key(term), |&(own, _)| key(own)) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.checked_add(added)?,
                Err(at) => self.terms.insert(at, (term, added)),
            }
        }
        self.terms.retain(|(_, coefficient)| *coefficient != 0);
        (self.terms.len() <= MOST_TERMS).then_some(self)
    }

    /// `self + other`.
    pub fn plus(self, other: &Self) -> Option<Self> {
        self.plus_times(1, other)
    }

    /// `self − other`.
    pub fn minus(self, other: &Self) -> Option<Self> {
        self.plus_times(-1, other)
    }

    /// `self + amount`.
    pub fn offset(self, amount: i128) -> Option<Self> {
        self.plus(&amount.into())
    }

    /// `factor × self`.
    pub fn times(&self, factor: i128) -> Option<Self> {
        Self::default().plus_times(factor, self)
    }

    /// `self × other`, if one of them is a constant.
    pub fn product(&self, other: &Self) -> Option<Self> {
        match other.as_constant() {
            Some(factor) => self.times(factor),
            None => other.times(self.as_constant()?),
        }
    }

    /// The simplest sum that equals this one modulo 2^`width`. Its numbers are signed.
    pub fn wrapped(&self, function: &Function, width: u32) -> Self {
        let wrap = |number: i128| number << (128 - width) >> (128 - width);
        let mut sum = Self::from(wrap(self.constant));
        for &(mut term, coefficient) in &self.terms {
            if function.ty(term.value).int_width().is_some_and(|own| own >= width) {
                term.signedness = Signedness::Unsigned;
            }
            sum = sum.plus_times(wrap(coefficient), &term.into()).expect("wrapping adds no terms");
        }
        sum.terms.iter_mut().for_each(|(_, coefficient)| *coefficient = wrap(*coefficient));
        sum.terms.retain(|(_, coefficient)| *coefficient != 0);
        sum
    }

    /// The least and the greatest that the sum may be, by what is evident of each term.
    pub fn bounds(&self, module: &Module, function: &Function) -> (i128, i128) {
        self.terms.iter().fold((self.constant, self.constant), |(least, greatest), &(term, coefficient)| {
            let width = module.types.scalar_bits(function.ty(term.value));
            let (floor, ceiling) = Facts::limits(width, term.signedness);
            let (low, high) = match i128::from(possible_bits(module, function, term.value)) {
                _ if let Some(facts) = function.facts(term.value) => facts.bounds(term.signedness),
                bits if bits <= ceiling => (0, bits),
                _ => (floor, ceiling),
            };
            let [a, b] = [low, high].map(|end| end.saturating_mul(coefficient));
            // A bound that has saturated stays so.
            let add = |sum: i128, part: i128, limit| {
                if sum == limit || part == limit { limit } else { sum.saturating_add(part) }
            };
            (add(least, a.min(b), i128::MIN), add(greatest, a.max(b), i128::MAX))
        })
    }

    /// How many low bits of the sum are certainly zero.
    pub(crate) fn trailing_zeros(&self, module: &Module, function: &Function) -> u32 {
        let of_term = |&(term, coefficient): &(Term, i128)| {
            coefficient.trailing_zeros() + possible_bits(module, function, term.value).trailing_zeros()
        };
        self.terms.iter().map(of_term).fold(self.constant.trailing_zeros(), u32::min)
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
        self.start.clone().plus(&base.unwrap_or_default())
    }

    /// How far this is ahead of `other` in the first iteration.
    pub fn lead_over(&self, function: &Function, other: &Self) -> Option<Linear> {
        if let (Some(own), Some(theirs)) = (self.base, other.base)
            && let (&Op::Global { global, offset }, &Op::Global { global: same, offset: behind }) =
                (function.op(own), function.op(theirs))
            && global == same
        {
            return self.start.clone().minus(&other.start)?.offset(i128::from(offset) - i128::from(behind));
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

//! Affine forms: short linear sums over unbounded integers, in which the prover and the induction analysis both reason.

const MOST_TERMS: usize = 5;

/// A constant plus multiples of at most [`Affine::MOST_TERMS`] unknowns. Arithmetic that would need more gives `None`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Affine<U> {
    /// The constant.
    pub constant: i128,
    /// In the order of their unknowns. The coefficients past `length` are zero, and no others are.
    terms: [(U, i32); MOST_TERMS],
    length: u8,
}

impl<U: Copy + Ord + Default> Affine<U> {
    /// The most unknowns in one sum.
    pub const MOST_TERMS: usize = MOST_TERMS;
    /// Constants stay below this, so that no sum of bounded terms can overflow.
    const LARGEST: i128 = 1 << 100;

    /// The unknowns, each with its coefficient.
    #[inline]
    pub fn terms(&self) -> &[(U, i32)] {
        &self.terms[..self.length.into()]
    }

    /// The sum that is just `unknown`.
    #[inline]
    pub fn of(unknown: U) -> Self {
        let mut sum = Self { length: 1, ..Self::default() };
        sum.terms[0] = (unknown, 1);
        sum
    }

    /// The number that this is, if it has no terms.
    #[inline]
    pub fn as_constant(&self) -> Option<i128> {
        (self.length == 0).then_some(self.constant)
    }

    /// This sum plus `amount`.
    #[inline]
    pub fn offset(self, amount: i128) -> Self {
        Self { constant: self.constant + amount, ..self }
    }

    /// The sum of the two.
    #[inline]
    pub fn plus(&self, other: &Self) -> Option<Self> {
        if other.length == 0 {
            return Self { constant: self.constant.checked_add(other.constant)?, ..*self }.unless_too_large();
        }
        self.combine(1, other, 1)
    }

    /// The difference of the two.
    #[inline]
    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.combine(1, other, -1)
    }

    /// This sum times `factor`.
    #[inline]
    pub fn times(&self, factor: i128) -> Option<Self> {
        match self.as_constant() {
            Some(constant) => Self::from(constant.checked_mul(factor)?).unless_too_large(),
            None => self.combine(factor.try_into().ok()?, &Self::default(), 0),
        }
    }

    /// This sum plus `factor` times `other`.
    #[inline]
    pub fn plus_times(&self, factor: i128, other: &Self) -> Option<Self> {
        self.plus(&other.times(factor)?)
    }

    /// The product of the two, if one of them is a constant.
    pub fn product(&self, other: &Self) -> Option<Self> {
        match other.as_constant() {
            Some(factor) => self.times(factor),
            None => other.times(self.as_constant()?),
        }
    }

    /// `a` times this sum plus `b` times `other`.
    pub fn combine(&self, a: i32, other: &Self, b: i32) -> Option<Self> {
        let constant = product(self.constant, a)?.checked_add(product(other.constant, b)?)?;
        let mut result = Self { constant, ..Self::default() };
        let scaled = |coefficient: i32, factor: i32| i64::from(coefficient) * i64::from(factor);
        let (mut left, mut right) = (self.terms(), other.terms());
        loop {
            let (unknown, coefficient) = match (left, right) {
                ([], []) => return result.unless_too_large(),
                ([(x, c), lefts @ ..], [(y, d), rights @ ..]) if x == y => {
                    (left, right) = (lefts, rights);
                    (*x, scaled(*c, a) + scaled(*d, b))
                }
                ([(x, c), rest @ ..], _) if right.first().is_none_or(|(y, _)| x < y) => {
                    left = rest;
                    (*x, scaled(*c, a))
                }
                _ => {
                    let (y, d) = right.split_off_first()?;
                    (*y, scaled(*d, b))
                }
            };
            if coefficient != 0 {
                *result.terms.get_mut(usize::from(result.length))? =
                    (unknown, i32::try_from(coefficient).ok().filter(|&c| c != i32::MIN)?);
                result.length += 1;
            }
        }
    }

    #[inline]
    fn unless_too_large(self) -> Option<Self> {
        (self.constant.unsigned_abs() < Self::LARGEST as u128).then_some(self)
    }

    /// The coefficient of `unknown`.
    #[inline]
    pub(crate) fn coefficient(&self, unknown: U) -> i32 {
        self.terms().iter().find(|term| term.0 == unknown).map_or(0, |term| term.1)
    }

    /// This sum with `value` in the place of the unknown of term number `at`.
    #[inline]
    pub(crate) fn substitute(mut self, at: usize, value: i128) -> Self {
        self.constant += value * i128::from(self.terms[at].1);
        self.terms.copy_within(at + 1.., at);
        self.terms[Self::MOST_TERMS - 1] = Default::default();
        self.length -= 1;
        self
    }

    /// The sum with the smallest coefficients that is at least zero exactly when this one is.
    #[inline]
    pub(crate) fn reduced(mut self) -> Self {
        if self.terms[0].1.abs() == 1 {
            return self;
        }
        let divisor = self.terms().iter().fold(0, |divisor, term| common_divisor(term.1.abs(), divisor));
        if divisor > 1 {
            self.terms.iter_mut().for_each(|term| term.1 /= divisor);
            self.constant = self.constant.div_euclid(divisor.into());
        }
        self
    }
}

/// `constant` times `factor`. Checking a multiplication of this width is slow, and most factors are units.
#[inline]
fn product(constant: i128, factor: i32) -> Option<i128> {
    match factor {
        1 => Some(constant),
        -1 => constant.checked_neg(),
        _ => constant.checked_mul(factor.into()),
    }
}

#[inline]
pub(crate) fn common_divisor(mut a: i32, mut b: i32) -> i32 {
    while b > 1 {
        (a, b) = (b, a % b);
    }
    if b == 1 { 1 } else { a }
}

impl<U: Copy + Ord + Default> From<i128> for Affine<U> {
    #[inline]
    fn from(constant: i128) -> Self {
        Self { constant, ..Self::default() }
    }
}

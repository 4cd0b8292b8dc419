//! What is known of a value wherever it is used: a range and known bits, each tightening the other.

use crate::{Predicate, Signedness};

/// A set of integers of at most 64 bits, or of addresses, that is never empty.
///
/// Its members lie in a range and agree on some bits. The range may wrap around, which makes it an
/// anti-range: everything but an interval. Known low bits of an address are its alignment and misalignment.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Facts {
    width: u32,
    first: u64,
    /// The distance from the first member up to the last.
    span: u64,
    zeros: u64,
    ones: u64,
}

#[inline]
fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

impl Facts {
    /// Every integer of `width` bits, from 1 to 64.
    #[inline]
    pub fn any(width: u32) -> Self {
        debug_assert!((1..=64).contains(&width));
        Self { width, first: 0, span: low_bits(width), zeros: 0, ones: 0 }
    }

    /// Only the low `width` bits of `value`.
    #[inline]
    pub fn exactly(width: u32, value: u64) -> Self {
        let value = value & low_bits(width);
        Self { width, first: value, span: 0, zeros: !value & low_bits(width), ones: value }
    }

    /// The integers from `first` up to `last`, wrapping around if need be.
    #[inline]
    pub fn range(width: u32, first: u64, last: u64) -> Self {
        let mask = low_bits(width);
        Self { first: first & mask, span: last.wrapping_sub(first) & mask, ..Self::any(width) }
            .with_shared_prefix()
    }

    /// The numbers from `least` to `greatest`, each taken modulo 2^`width`.
    #[inline]
    pub fn between(width: u32, least: i128, greatest: i128) -> Self {
        match greatest.checked_sub(least) {
            Some(span @ 0..) if span < low_bits(width).into() => {
                Self::range(width, least as u64, greatest as u64)
            }
            _ => Self::any(width),
        }
    }

    /// The least and the greatest number that `width` bits can stand for.
    #[inline]
    pub fn limits(width: u32, signedness: Signedness) -> (i128, i128) {
        match signedness {
            Signedness::Signed => (-1 << (width - 1), low_bits(width - 1).into()),
            Signedness::Unsigned => (0, low_bits(width).into()),
        }
    }

    /// Whether nothing at all is known.
    #[inline]
    pub fn is_any(self) -> bool {
        self.span == self.mask() && self.zeros | self.ones == 0
    }

    /// The number of bits.
    #[inline]
    pub fn width(self) -> u32 {
        self.width
    }

    /// All the bits of this width.
    #[inline]
    pub fn mask(self) -> u64 {
        low_bits(self.width)
    }

    /// The bits that are clear in every member.
    #[inline]
    pub fn zeros(self) -> u64 {
        self.zeros
    }

    /// The bits that are set in every member.
    #[inline]
    pub fn ones(self) -> u64 {
        self.ones
    }

    /// The first member, and how far up from it the last one is.
    #[inline]
    pub fn stretch(self) -> (u64, u64) {
        (self.first, self.span)
    }

    /// A number of low bits that are all known, and those bits. For an address: its alignment's logarithm, and its misalignment.
    #[inline]
    pub fn congruence(self) -> (u32, u64) {
        let count = (self.zeros | self.ones).trailing_ones();
        (count, self.ones & low_bits(count))
    }

    /// The only member, if there is just one.
    #[inline]
    pub fn as_constant(self) -> Option<u64> {
        (self.span == 0).then_some(self.first)
    }

    /// Whether the low bits of `value` are a member.
    #[inline]
    pub fn contains(self, value: u64) -> bool {
        value.wrapping_sub(self.first) & self.mask() <= self.span
            && value & self.zeros == 0
            && !value & self.ones == 0
    }

    /// Whether no member has its top bit set.
    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.zeros >> (self.width - 1) == 1
    }

    /// Numbers that no member is below and that none is above.
    #[inline]
    pub fn bounds(self, signedness: Signedness) -> (i128, i128) {
        // Flipping the top bit turns the signed order into the unsigned one.
        let flip = if signedness == Signedness::Signed { 1 << (self.width - 1) } else { 0 };
        let first = self.first ^ flip;
        let (mut least, mut greatest) =
            (self.ones & !flip | self.zeros & flip, self.mask() & !(self.zeros & !flip | self.ones & flip));
        if self.span <= self.mask() - first {
            (least, greatest) = (least.max(first), greatest.min(first + self.span));
        }
        (i128::from(least) - i128::from(flip), i128::from(greatest) - i128::from(flip))
    }

    /// The members whose `zeros` bits are clear and whose `ones` bits are set, if there are any.
    #[inline]
    pub fn with_bits(self, zeros: u64, ones: u64) -> Option<Self> {
        let (zeros, ones) = ((self.zeros | zeros) & self.mask(), (self.ones | ones) & self.mask());
        if (zeros, ones) == (self.zeros, self.ones) {
            Some(self)
        } else {
            Self { zeros, ones, ..self }.tightened()
        }
    }

    /// The members whose low `count` bits are those of `residue`, if there are any.
    #[inline]
    pub fn with_congruence(self, count: u32, residue: u64) -> Option<Self> {
        self.with_bits(!residue & low_bits(count), residue & low_bits(count))
    }

    /// A set that holds all that is in both, unless it can tell that nothing is.
    #[inline]
    pub fn intersect(self, other: Self) -> Option<Self> {
        if self.is_any() {
            return Some(other);
        }
        let (first, span) = self.overlap(other.first, other.span)?;
        let both = Self {
            first,
            span,
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            width: self.width,
        };
        if both == self || both == other { Some(both) } else { both.tightened() }
    }

    /// A set that holds all that is in either.
    pub fn union(self, other: Self) -> Self {
        if self.is_any() || other.is_any() {
            return Self::any(self.width);
        }
        let reach = |from: Self, to: Self| {
            u128::from(from.span)
                .max(u128::from(to.first.wrapping_sub(from.first) & from.mask()) + u128::from(to.span))
        };
        let (span, first) = (reach(self, other), self.first).min((reach(other, self), other.first));
        let range = if span < self.mask().into() {
            Self { first, span: span as u64, ..Self::any(self.width) }
        } else {
            Self::any(self.width)
        };
        Self { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, ..range }
            .tightened()
            .unwrap_or(range)
    }

    /// The integers `x` for which `x predicate y` holds of some member `y`, if there are any.
    pub fn satisfying(self, predicate: Predicate) -> Option<Self> {
        let ((least, greatest), (floor, ceiling)) =
            (self.bounds(predicate.signedness()), Self::limits(self.width, predicate.signedness()));
        let (from, to) = match predicate {
            Predicate::Eq => return Some(self),
            Predicate::Ne if self.span == 0 => (least + 1, least + ceiling),
            Predicate::Ne => (floor, ceiling),
            Predicate::Ult | Predicate::Slt => (floor, greatest - 1),
            Predicate::Ule | Predicate::Sle => (floor, greatest),
            Predicate::Ugt | Predicate::Sgt => (least + 1, ceiling),
            Predicate::Uge | Predicate::Sge => (least, ceiling),
        };
        (from <= to).then(|| Self::between(self.width, from, to))
    }

    /// The part of this range that is in another. Where they overlap at both ends, it is the shorter of the two.
    #[inline]
    fn overlap(self, first: u64, span: u64) -> Option<(u64, u64)> {
        let (ahead, behind) =
            (first.wrapping_sub(self.first) & self.mask(), self.first.wrapping_sub(first) & self.mask());
        match (ahead <= self.span, behind <= span) {
            (true, true) => Some(if self.span <= span { (self.first, self.span) } else { (first, span) }),
            (true, false) => Some((first, span.min(self.span - ahead))),
            (false, true) => Some((self.first, self.span.min(span - behind))),
            (false, false) => None,
        }
    }

    /// Narrows the range to what the bits allow, and then fixes the bits that the range does.
    fn tightened(mut self) -> Option<Self> {
        if self.zeros & self.ones != 0 {
            return None;
        }
        (self.first, self.span) = self.overlap(self.ones, (self.mask() & !self.zeros) - self.ones)?;
        let (count, residue) = self.congruence();
        let rise = residue.wrapping_sub(self.first) & low_bits(count);
        (self.first, self.span) =
            (self.first.wrapping_add(rise) & self.mask(), self.span.checked_sub(rise)? & !low_bits(count));
        Some(self.with_shared_prefix()).filter(|facts| facts.zeros & facts.ones == 0)
    }

    /// Fixes the leading bits that the two ends of the range share.
    #[inline]
    fn with_shared_prefix(mut self) -> Self {
        if self.span <= self.mask() - self.first {
            let shared =
                self.mask() & !low_bits(64 - (self.first ^ (self.first + self.span)).leading_zeros());
            (self.zeros, self.ones) = (self.zeros | !self.first & shared, self.ones | self.first & shared);
        }
        self
    }
}

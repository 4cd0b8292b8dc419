//! Two's complement integers of any fixed width.

use std::cmp::Ordering;
use std::sync::Arc;

use num_bigint::{BigInt, BigUint, Sign};

use crate::Type;

/// An integer of a fixed number of bits. Arithmetic wraps, and both operands must have one width.
///
/// Up to 64 bits it is a machine word, and only wider integers allocate.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int {
    width: u32,
    bits: Bits,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Bits {
    Word(u64),
    Wide(Arc<BigUint>),
}

/// Whether the top bit of an integer counts as negative.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Signedness {
    /// It does.
    Signed,
    /// It does not.
    Unsigned,
}

impl Int {
    /// The low `width` bits of `value`, zero-extended.
    #[inline]
    pub fn new(width: u32, value: u64) -> Self {
        if width <= 64 {
            Self { width, bits: Bits::Word(value & (u64::MAX >> (64 - width))) }
        } else {
            Self::from_big(width, &value.into())
        }
    }

    /// The low `width` bits of `value`, sign-extended.
    #[inline]
    pub fn signed(width: u32, value: i64) -> Self {
        if width <= 64 { Self::new(width, value as u64) } else { Self::from_big(width, &value.into()) }
    }

    /// The low `width` bits of `value` in two's complement.
    #[cold]
    pub fn from_big(width: u32, value: &BigInt) -> Self {
        let fits = value.sign() != Sign::Minus && value.bits() <= width.into();
        let low = if fits {
            value.magnitude().clone()
        } else {
            (value & ((BigInt::from(1) << width) - 1u32)).into_parts().1
        };
        let bits = match u64::try_from(&low) {
            Ok(word) if width <= 64 => Bits::Word(word),
            _ => Bits::Wide(Arc::new(low)),
        };
        Self { width, bits }
    }

    /// An `i1`.
    #[inline]
    pub fn from_bool(value: bool) -> Self {
        Self::new(1, value.into())
    }

    /// The integer whose low `count` bits are set.
    #[inline]
    pub fn low_mask(width: u32, count: u32) -> Self {
        Self::signed(width, -1).shl(count).not()
    }

    /// The least integer of `width` bits.
    #[inline]
    pub fn least(width: u32, signedness: Signedness) -> Self {
        Self::greatest(width, signedness).not()
    }

    /// The greatest integer of `width` bits.
    #[inline]
    pub fn greatest(width: u32, signedness: Signedness) -> Self {
        Self::low_mask(width, width - u32::from(signedness == Signedness::Signed))
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The type of this integer.
    #[inline]
    pub fn ty(&self) -> Type {
        Type::int(self.width)
    }

    /// The number that the bits stand for.
    #[cold]
    pub fn to_big(&self, signedness: Signedness) -> BigInt {
        let unsigned = match &self.bits {
            Bits::Word(word) => BigInt::from(*word),
            Bits::Wide(wide) => BigInt::from(BigUint::clone(wide)),
        };
        match signedness {
            Signedness::Signed if self.is_negative() => unsigned - (BigInt::from(1) << self.width),
            _ => unsigned,
        }
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        match &self.bits {
            Bits::Word(word) => Some(*word),
            Bits::Wide(wide) => u64::try_from(&**wide).ok(),
        }
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.bits {
            Bits::Word(word) => Some((word << (64 - self.width)) as i64 >> (64 - self.width)),
            Bits::Wide(_) => i64::try_from(self.to_big(Signedness::Signed)).ok(),
        }
    }

    /// Bit number `index`, counting from the least significant.
    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        match &self.bits {
            Bits::Word(word) => word.unbounded_shr(index) & 1 == 1,
            Bits::Wide(wide) => wide.bit(index.into()),
        }
    }

    /// Whether no bit is set.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_u64() == Some(0)
    }

    /// Whether only the lowest bit is set.
    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_u64() == Some(1)
    }

    /// Whether every bit is set.
    #[inline]
    pub fn is_all_ones(&self) -> bool {
        self.to_i64() == Some(-1)
    }

    /// Whether the top bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.bit(self.width - 1)
    }

    /// The position of the set bit, if there is exactly one.
    #[inline]
    pub fn exact_log2(&self) -> Option<u32> {
        (self.count_ones() == 1).then(|| self.trailing_zeros())
    }

    /// The number of set bits.
    #[inline]
    pub fn count_ones(&self) -> u32 {
        match &self.bits {
            Bits::Word(word) => word.count_ones(),
            Bits::Wide(wide) => wide.count_ones() as u32,
        }
    }

    /// The number of clear bits above the highest set bit.
    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Word(word) => word.leading_zeros() - (64 - self.width),
            Bits::Wide(wide) => self.width - wide.bits() as u32,
        }
    }

    /// The number of clear bits below the lowest set bit.
    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Word(word) => word.trailing_zeros().min(self.width),
            Bits::Wide(wide) => wide.trailing_zeros().map_or(self.width, |count| count as u32),
        }
    }

    /// Applies `word` to narrow operands, and `wide` to the numbers that wide ones stand for.
    #[inline]
    fn combine(
        &self,
        other: &Self,
        word: impl FnOnce(u64, u64) -> u64,
        signedness: Signedness,
        wide: fn(BigInt, BigInt) -> BigInt,
    ) -> Self {
        debug_assert_eq!(self.width, other.width);
        match (&self.bits, &other.bits) {
            (&Bits::Word(a), &Bits::Word(b)) => Self::new(self.width, word(a, b)),
            _ => Self::from_big(self.width, &wide(self.to_big(signedness), other.to_big(signedness))),
        }
    }

    /// The sum.
    #[inline]
    pub fn add(&self, other: &Self) -> Self {
        self.combine(other, u64::wrapping_add, Signedness::Unsigned, |a, b| a + b)
    }

    /// The difference.
    #[inline]
    pub fn sub(&self, other: &Self) -> Self {
        self.combine(other, u64::wrapping_sub, Signedness::Unsigned, |a, b| a - b)
    }

    /// The product.
    #[inline]
    pub fn mul(&self, other: &Self) -> Self {
        self.combine(other, u64::wrapping_mul, Signedness::Unsigned, |a, b| a * b)
    }

    /// The quotient, rounded towards zero. `other` must not be zero.
    pub fn div(&self, other: &Self, signedness: Signedness) -> Self {
        let word = |a, b| match signedness {
            Signedness::Signed => self.signed_word().wrapping_div(other.signed_word()) as u64,
            Signedness::Unsigned => a / b,
        };
        self.combine(other, word, signedness, |a, b| a / b)
    }

    /// The remainder, which has the sign of `self`. `other` must not be zero.
    pub fn rem(&self, other: &Self, signedness: Signedness) -> Self {
        self.sub(&self.div(other, signedness).mul(other))
    }

    /// The bits that are set in both.
    #[inline]
    pub fn and(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b, Signedness::Unsigned, |a, b| a & b)
    }

    /// The bits that are set in either.
    #[inline]
    pub fn or(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b, Signedness::Unsigned, |a, b| a | b)
    }

    /// The bits that are set in just one.
    #[inline]
    pub fn xor(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a ^ b, Signedness::Unsigned, |a, b| a ^ b)
    }

    /// The bits that are not set.
    #[inline]
    pub fn not(&self) -> Self {
        self.xor(&Self::signed(self.width, -1))
    }

    /// The negation.
    #[inline]
    pub fn neg(&self) -> Self {
        Self::new(self.width, 0).sub(self)
    }

    /// This integer plus a small signed `amount`.
    #[inline]
    pub fn offset(&self, amount: i64) -> Self {
        self.add(&Self::signed(self.width, amount))
    }

    /// Shifts left. An `amount` of the width or more gives zero.
    #[inline]
    pub fn shl(&self, amount: u32) -> Self {
        match self.bits {
            Bits::Word(word) => Self::new(self.width, word.unbounded_shl(amount)),
            Bits::Wide(_) => {
                Self::from_big(self.width, &(self.to_big(Signedness::Unsigned) << amount.min(self.width)))
            }
        }
    }

    /// Shifts right, filling with the sign if signed. An `amount` of the width or more leaves only the fill.
    #[inline]
    pub fn shr(&self, amount: u32, signedness: Signedness) -> Self {
        match (&self.bits, signedness) {
            (Bits::Word(word), Signedness::Unsigned) => Self::new(self.width, word.unbounded_shr(amount)),
            (Bits::Word(_), Signedness::Signed) => {
                Self::signed(self.width, self.signed_word().unbounded_shr(amount))
            }
            (Bits::Wide(_), _) => Self::from_big(self.width, &(self.to_big(signedness) >> amount)),
        }
    }

    /// Truncates or extends to `width` bits.
    #[inline]
    pub fn resize(&self, width: u32, signedness: Signedness) -> Self {
        match (&self.bits, signedness) {
            (&Bits::Word(word), Signedness::Unsigned) => Self::new(width, word),
            (Bits::Word(_), Signedness::Signed) => Self::signed(width, self.signed_word()),
            (Bits::Wide(_), _) => Self::from_big(width, &self.to_big(signedness)),
        }
    }

    /// Whether truncating to `width` bits and extending again gives this integer back.
    #[inline]
    pub fn fits(&self, width: u32, signedness: Signedness) -> bool {
        self.resize(width, signedness).resize(self.width, signedness) == *self
    }

    /// The order of the two numbers.
    #[inline]
    pub fn compare(&self, other: &Self, signedness: Signedness) -> Ordering {
        match (&self.bits, &other.bits, signedness) {
            (Bits::Word(a), Bits::Word(b), Signedness::Unsigned) => a.cmp(b),
            (Bits::Word(_), Bits::Word(_), Signedness::Signed) => {
                self.signed_word().cmp(&other.signed_word())
            }
            _ => self.to_big(signedness).cmp(&other.to_big(signedness)),
        }
    }

    /// Whether the exact sum does not fit.
    #[inline]
    pub fn add_overflows(&self, other: &Self, signedness: Signedness) -> bool {
        let falls = signedness == Signedness::Signed && other.is_negative();
        self.add(other).compare(self, signedness).is_lt() != falls
    }

    /// Whether the exact difference does not fit.
    #[inline]
    pub fn sub_overflows(&self, other: &Self, signedness: Signedness) -> bool {
        let rises = signedness == Signedness::Signed && other.is_negative();
        self.sub(other).compare(self, signedness).is_gt() != rises
    }

    /// Whether the exact product does not fit.
    pub fn mul_overflows(&self, other: &Self, signedness: Signedness) -> bool {
        if self.is_zero() {
            return false;
        }
        let negates_least = signedness == Signedness::Signed && self.is_all_ones();
        self.mul(other).div(self, signedness) != *other
            || negates_least && *other == Self::least(self.width, signedness)
    }

    #[inline]
    fn signed_word(&self) -> i64 {
        self.to_i64().expect("a word fits in 64 bits")
    }
}

/// Shows the signed value in decimal, as LLVM does.
impl std::fmt::Display for Int {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_big(Signedness::Signed).fmt(f)
    }
}

impl std::fmt::Debug for Int {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "i{} {self}", self.width)
    }
}

#[cfg(test)]
mod tests {
    use super::Signedness::{Signed, Unsigned};
    use super::*;

    fn samples(width: u32) -> Vec<Int> {
        let edges = [Int::new(width, 0), Int::least(width, Signed), Int::low_mask(width, width / 2)];
        edges.iter().flat_map(|edge| (-3..=3).map(|step| edge.offset(step))).collect()
    }

    #[test]
    fn arithmetic_and_overflow_agree_with_unbounded_integers() {
        for width in [1, 2, 3, 24, 63, 64, 65, 128, 200] {
            for (a, b) in samples(width).iter().flat_map(|a| samples(width).into_iter().map(move |b| (a, b)))
            {
                for sign in [Signed, Unsigned] {
                    let (x, y) = (a.to_big(sign), b.to_big(sign));
                    for (wrapped, overflows, exact) in [
                        (a.add(&b), a.add_overflows(&b, sign), &x + &y),
                        (a.sub(&b), a.sub_overflows(&b, sign), &x - &y),
                        (a.mul(&b), a.mul_overflows(&b, sign), &x * &y),
                    ] {
                        assert_eq!(wrapped, Int::from_big(width, &exact));
                        assert_eq!(overflows, wrapped.to_big(sign) != exact, "{a:?} {b:?} {sign:?}");
                    }
                    assert_eq!(a.compare(&b, sign), x.cmp(&y));
                    assert_eq!(a.shr(2, sign), Int::from_big(width, &(&x >> 2)));
                    if !b.is_zero() {
                        assert_eq!(a.rem(&b, sign), Int::from_big(width, &(&x % &y)));
                    }
                }
            }
        }
    }

    #[test]
    fn bits_are_counted_at_the_integers_own_width() {
        let counts = |int: Int| (int.leading_zeros(), int.count_ones(), int.trailing_zeros());
        assert_eq!(counts(Int::new(24, 0)), (24, 0, 24));
        assert_eq!(counts(Int::new(130, 6)), (127, 2, 1));
    }
}

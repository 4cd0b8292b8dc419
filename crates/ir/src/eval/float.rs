//! Floating-point operations, computed in software so that no result depends on the host.
//!
//! Rounding is to nearest, ties to even, and subnormal numbers are kept. A NaN result is a quietened
//! operand or the preferred NaN, which are among those that LLVM allows.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as _, FloatConvert, Round};

use super::{Fault, poison_if};
use crate::{
    BinaryOp, CastOp, Constant, ConstantKind, Flags, FloatKind, FloatPredicate, Int, Intrinsic, Signedness,
    Type,
};

/// A number in a format whose arithmetic is specified. Equality compares the bits.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Float {
    kind: FloatKind,
    bits: u128,
}

/// Evaluates `$body` with `$format` as the software type for `$kind`.
macro_rules! in_format {
    ($kind:expr, $format:ident => $body:expr) => {
        in_format!($kind, $format, $body, Half Half, BFloat BFloat, Single Single, Double Double,
            X87 X87DoubleExtended, Quad Quad)
    };
    ($kind:expr, $format:ident, $body:expr, $($variant:ident $software:ident),*) => {
        match $kind {
            $(FloatKind::$variant => {
                type $format = $software;
                $body
            })*
            FloatKind::DoubleDouble => unreachable!("no number is a double-double"),
        }
    };
}

impl Float {
    /// The number with these bits. There is none for `ppc_fp128`, whose arithmetic is up to a library, nor
    /// for an `x86_fp80` whose explicit leading bit contradicts its exponent.
    pub fn from_bits(kind: FloatKind, bits: &Int) -> Option<Self> {
        let bits = match bits.to_u64() {
            Some(word) => word.into(),
            None => u128::try_from(bits.to_big(Signedness::Unsigned)).ok()?,
        };
        let malformed = kind == FloatKind::X87 && (bits >> 63 & 1 == 1) != (bits >> 64 & 0x7fff != 0);
        (kind != FloatKind::DoubleDouble && !malformed).then_some(Self { kind, bits })
    }

    /// The bits, as a bitcast to an integer gives them.
    pub fn to_bits(self) -> Int {
        match u64::try_from(self.bits) {
            Ok(word) => Int::new(self.kind.bits(), word),
            Err(_) => Int::from_big(self.kind.bits(), &self.bits.into()),
        }
    }

    /// Whether this is a NaN.
    pub fn is_nan(self) -> bool {
        in_format!(self.kind, F => F::from_bits(self.bits).is_nan())
    }

    /// Whether this is an infinity.
    pub fn is_infinite(self) -> bool {
        in_format!(self.kind, F => F::from_bits(self.bits).is_infinite())
    }

    /// Whether this is a zero of either sign.
    pub fn is_zero(self) -> bool {
        self.bits & !self.sign_bit() == 0
    }

    /// Whether this is too small to have full precision, and so counts as zero on a processor that flushes such numbers.
    pub fn is_subnormal(self) -> bool {
        in_format!(self.kind, F => F::from_bits(self.bits).is_denormal())
    }

    /// Whether the sign bit is set.
    pub fn is_negative(self) -> bool {
        self.bits & self.sign_bit() != 0
    }

    /// The order of two numbers of one format, or `None` if either is a NaN.
    fn compare(self, other: Self) -> Option<Ordering> {
        in_format!(self.kind, F => F::from_bits(self.bits).partial_cmp(&F::from_bits(other.bits)))
    }

    /// This number, unless `nnan` or `ninf` makes it poison.
    pub fn promised(self, flags: Flags) -> Result<Self, Fault> {
        poison_if(flags.contains(Flags::NO_NANS) && self.is_nan())?;
        poison_if(flags.contains(Flags::NO_INFINITIES) && self.is_infinite())?;
        Ok(self)
    }

    fn sign_bit(self) -> u128 {
        1 << (self.kind.bits() - 1)
    }

    fn with_sign(self, negative: bool) -> Self {
        Self { bits: self.bits & !self.sign_bit() | if negative { self.sign_bit() } else { 0 }, ..self }
    }

    /// Every format converts exactly to the widest.
    fn widen(self) -> Quad {
        in_format!(self.kind, F => F::from_bits(self.bits).convert(&mut false).value)
    }

    fn narrow(kind: FloatKind, wide: Quad) -> Self {
        Self {
            kind,
            bits: in_format!(kind, F => FloatConvert::<F>::convert(wide, &mut false).value.to_bits()),
        }
    }

    /// The magnitude of a finite number, as an integer and a power of two.
    fn decompose(self) -> (BigUint, i32) {
        let wide = self.widen().abs();
        let exponent = if wide.is_zero() { 0 } else { wide.ilogb() + 1 - Quad::PRECISION as i32 };
        (wide.scalbn(-exponent).to_u128(128).value.into(), exponent)
    }

    /// The number nearest to `integer` × 2^`exponent`, which must not be subnormal.
    fn compose(kind: FloatKind, integer: &BigUint, exponent: i32) -> Self {
        // Two spare bits, the last of which says whether any was dropped, round as all of them would.
        let dropped = integer.bits().saturating_sub(in_format!(kind, F => F::PRECISION) as u64 + 2);
        let sticky = integer.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        let kept = u128::try_from(integer >> dropped).expect("no format has 126 bits of precision");
        Self::narrow(kind, Quad::from_u128(kept | u128::from(sticky)).value.scalbn(exponent + dropped as i32))
    }

    fn square_root(self) -> Self {
        if self.is_nan() {
            return Self::narrow(self.kind, self.widen());
        } else if self.is_negative() && !self.is_zero() {
            return Self::narrow(self.kind, Quad::NAN);
        } else if self.is_zero() || self.is_infinite() {
            return self;
        }
        let (integer, exponent) = self.decompose();
        let shift = 128 + (exponent & 1);
        let square = integer << shift;
        let root = square.sqrt();
        let inexact = &root * &root != square;
        Self::compose(self.kind, &((root << 1) + u32::from(inexact)), (exponent - shift) / 2 - 1)
    }

    fn round(self, direction: Round) -> Self {
        let bits =
            in_format!(self.kind, F => F::from_bits(self.bits).round_to_integral(direction).value.to_bits());
        Self { bits, ..self }
    }
}

impl From<Float> for Constant {
    fn from(float: Float) -> Self {
        Self { ty: Type::float(float.kind), kind: ConstantKind::Float(float.to_bits()) }
    }
}

/// Floating-point arithmetic.
///
/// # Panics
/// If `op` is for integers.
pub fn float_binary(op: BinaryOp, flags: Flags, lhs: Float, rhs: Float) -> Result<Float, Fault> {
    let bits = in_format!(lhs.kind, F => {
        let (a, b) = (F::from_bits(lhs.promised(flags)?.bits), F::from_bits(rhs.promised(flags)?.bits));
        let result = match op {
            BinaryOp::FAdd => a + b,
            BinaryOp::FSub => a - b,
            BinaryOp::FMul => a * b,
            BinaryOp::FDiv => a / b,
            BinaryOp::FRem => a.c_fmod(b),
            _ => panic!("{} is not a floating-point operation", op.keyword()),
        };
        result.value.to_bits()
    });
    Float { bits, ..lhs }.promised(flags)
}

/// `fneg`, which changes the sign bit and nothing else.
pub fn float_negate(flags: Flags, value: Float) -> Result<Float, Fault> {
    value.with_sign(!value.is_negative()).promised(flags)
}

/// `fcmp`.
pub fn float_compare(predicate: FloatPredicate, flags: Flags, lhs: Float, rhs: Float) -> Result<bool, Fault> {
    Ok(predicate.accepts(lhs.promised(flags)?.compare(rhs.promised(flags)?)))
}

/// `fptrunc` or `fpext`. There is no answer for `ppc_fp128`.
pub fn float_cast(flags: Flags, value: Float, to: FloatKind) -> Option<Result<Float, Fault>> {
    (to != FloatKind::DoubleDouble).then(|| Float::narrow(to, value.promised(flags)?.widen()).promised(flags))
}

/// `uitofp` or `sitofp`. There is no answer for `ppc_fp128`.
pub fn int_to_float(op: CastOp, flags: Flags, value: &Int, to: FloatKind) -> Option<Result<Float, Fault>> {
    (to != FloatKind::DoubleDouble).then(|| {
        poison_if(flags.contains(Flags::NON_NEGATIVE) && value.is_negative())?;
        let number = value.to_big(signedness_of(op));
        Ok(Float::compose(to, number.magnitude(), 0).with_sign(number.sign() == Sign::Minus))
    })
}

/// `fptoui` or `fptosi`, to `width` bits.
pub fn float_to_int(op: CastOp, value: Float, width: u32) -> Result<Int, Fault> {
    let (integer, exponent) = value.promised(Flags::NO_NANS | Flags::NO_INFINITIES)?.decompose();
    let magnitude = if exponent < 0 { integer >> -exponent } else { integer << exponent };
    let number = BigInt::from_biguint(if value.is_negative() { Sign::Minus } else { Sign::Plus }, magnitude);
    let result = Int::from_big(width, &number);
    poison_if(result.to_big(signedness_of(op)) != number)?;
    Ok(result)
}

fn signedness_of(op: CastOp) -> Signedness {
    if matches!(op, CastOp::SiToFp | CastOp::FpToSi) { Signedness::Signed } else { Signedness::Unsigned }
}

/// An intrinsic on floating-point numbers. Arguments past its arity are ignored.
///
/// `fmuladd` is rounded twice here; it may equally give what `fma` does.
///
/// # Panics
/// If the intrinsic is for integers.
pub fn float_intrinsic(intrinsic: Intrinsic, flags: Flags, arguments: [Float; 3]) -> Result<Float, Fault> {
    for argument in &arguments[..intrinsic.arity()] {
        argument.promised(flags)?;
    }
    let [a, b, c] = arguments;
    let result = match intrinsic {
        Intrinsic::FAbs => a.with_sign(false),
        Intrinsic::CopySign => a.with_sign(b.is_negative()),
        Intrinsic::Sqrt => a.square_root(),
        Intrinsic::Floor => a.round(Round::TowardNegative),
        Intrinsic::Ceil => a.round(Round::TowardPositive),
        Intrinsic::FTrunc => a.round(Round::TowardZero),
        Intrinsic::Round => a.round(Round::NearestTiesToAway),
        Intrinsic::Fma => in_format!(a.kind, F => {
            let [x, y, z] = arguments.map(|argument| F::from_bits(argument.bits));
            Float { bits: x.mul_add(y, z).value.to_bits(), ..a }
        }),
        Intrinsic::FMulAdd => {
            let product = float_binary(BinaryOp::FMul, Flags::empty(), a, b)?;
            float_binary(BinaryOp::FAdd, Flags::empty(), product, c)?
        }
        _ => panic!("{} is not a floating-point intrinsic", intrinsic.keyword()),
    };
    result.promised(flags)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn double(value: f64) -> Float {
        Float { kind: FloatKind::Double, bits: value.to_bits().into() }
    }

    fn scrambled_words() -> impl Iterator<Item = u64> {
        (0..2000u64).map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (index % 16))
    }

    #[test]
    fn square_roots_are_correctly_rounded() {
        let positive = scrambled_words().map(|word| f64::from_bits(word).abs());
        for value in positive.filter(|value| !value.is_nan()).chain([-0.0, 4.0, f64::INFINITY]) {
            assert_eq!(double(value).square_root(), double(value.sqrt()), "{value:e}");
        }
        assert!(double(-1.0).square_root().is_nan());
    }

    #[test]
    fn integers_are_rounded_once() {
        for word in scrambled_words() {
            let convert = |op| int_to_float(op, Flags::empty(), &Int::new(64, word), FloatKind::Double);
            assert_eq!(convert(CastOp::UiToFp), Some(Ok(double(word as f64))));
            assert_eq!(convert(CastOp::SiToFp), Some(Ok(double(word as i64 as f64))));
        }
    }

    #[test]
    fn a_number_that_does_not_fit_converts_to_poison() {
        assert_eq!(float_to_int(CastOp::FpToSi, double(-128.9), 8), Ok(Int::signed(8, -128)));
        assert_eq!(float_to_int(CastOp::FpToUi, double(-0.9), 8), Ok(Int::new(8, 0)));
        for value in [-1.0, 256.0, f64::INFINITY, f64::NAN] {
            assert_eq!(float_to_int(CastOp::FpToUi, double(value), 8), Err(Fault::Poison));
        }
    }
}

//! Which bits of a floating-point result are loose: a NaN's sign and payload, and whatever fast-math flags
//! leave to the optimiser.

use midge_ir::eval::{self, Fault, Float};
use midge_ir::{BinaryOp, CastOp, Flags, FloatKind, FloatPredicate, Int, Intrinsic, Signedness, Type};

use super::mixed_quality;
use crate::error::{Result, unsupported};
use crate::value::{Datum, Quality, Scalar};

/// The flags that allow a different number as the result.
const REWRITES: Flags =
    Flags::RECIPROCAL.union(Flags::CONTRACT).union(Flags::APPROXIMATE).union(Flags::REASSOCIATE);
const POISONS: Flags = Flags::NO_NANS.union(Flags::NO_INFINITIES);

pub(crate) fn as_float(ty: Type, scalar: &Scalar) -> Result<Float> {
    supported(ty.float_kind().and_then(|kind| Float::from_bits(kind, &scalar.bits)))
}

fn supported<T>(answer: Option<T>) -> Result<T> {
    answer.map_or_else(|| unsupported("ppc_fp128 and malformed x86_fp80 numbers"), Ok)
}

fn as_floats<const N: usize>(ty: Type, operands: [&Scalar; N]) -> Result<[Float; N]> {
    let mut numbers = [as_float(ty, operands[0])?; N];
    for at in 1..N {
        numbers[at] = as_float(ty, operands[at])?;
    }
    Ok(numbers)
}

/// The position of the bit that makes a NaN quiet.
fn quiet_bit(ty: Type) -> u32 {
    match ty.float_kind() {
        Some(FloatKind::Half) => 9,
        Some(FloatKind::BFloat) => 6,
        Some(FloatKind::Single) => 22,
        Some(FloatKind::Double) => 51,
        Some(FloatKind::X87) => 62,
        _ => 111,
    }
}

fn sign_bit(width: u32) -> Int {
    Int::least(width, Signedness::Signed)
}

/// Whether `scalar` is a quiet NaN in every execution.
fn is_surely_quiet(ty: Type, scalar: &Scalar) -> bool {
    let surely = Scalar::from(scalar.surely_set());
    surely.bits.bit(quiet_bit(ty)) && as_float(ty, &surely).is_ok_and(Float::is_nan)
}

/// The quality of anything computed from the numeric values of `operands`.
fn numeric_quality(flags: Flags, ty: Type, operands: &[&Scalar]) -> Quality {
    let loose = operands.iter().filter(|operand| !operand.is_exact() && !is_surely_quiet(ty, operand));
    match loose.fold(Quality::Exact, |quality, operand| quality.join(mixed_quality(&[operand]))) {
        quality if quality != Quality::Exact && flags.intersects(POISONS) => quality.max(Quality::Doubtful),
        quality => quality,
    }
}

/// The result, of type `ty`, of arithmetic on `operands` of type `from`.
fn arithmetic(
    result: std::result::Result<Float, Fault>,
    ty: Type,
    flags: Flags,
    from: Type,
    operands: &[&Scalar],
) -> Scalar {
    let width = ty.float_kind().map_or(1, FloatKind::bits);
    let Ok(number) = result else { return Scalar::poison(width) };
    let any = |test: &dyn Fn(Float, &Scalar) -> bool| {
        operands.iter().any(|operand| as_float(from, operand).is_ok_and(|number| test(number, operand)))
    };
    let (scalar, quality) = (Scalar::from(number.to_bits()), numeric_quality(flags, from, operands));
    if flags.intersects(REWRITES) {
        scalar.loosened(quality.max(Quality::Doubtful))
    } else if quality != Quality::Exact {
        scalar.loosened(quality)
    } else if number.is_nan() {
        // A signalling NaN may pass through unchanged.
        let signals = any(&|number, operand| number.is_nan() && !is_surely_quiet(from, operand));
        let payload = Int::low_mask(width, quiet_bit(ty) + u32::from(signals));
        let quality = if signals { Quality::Chosen } else { mixed_quality(operands).max(Quality::Chosen) };
        scalar.with_loose(payload.or(&sign_bit(width)), quality)
    } else if flags.contains(Flags::NO_SIGNED_ZEROS)
        && (number.is_zero() || any(&|number, _| number.is_zero()))
    {
        scalar.with_loose(sign_bit(width), Quality::Chosen)
    } else {
        scalar
    }
}

pub(crate) fn binary(op: BinaryOp, flags: Flags, ty: Type, operands: [&Scalar; 2]) -> Result<Scalar> {
    let [a, b] = as_floats(ty, operands)?;
    Ok(arithmetic(eval::float_binary(op, flags, a, b), ty, flags, ty, &operands))
}

pub(super) fn compare(
    predicate: FloatPredicate,
    flags: Flags,
    ty: Type,
    operands: [&Scalar; 2],
) -> Result<Scalar> {
    let [a, b] = as_floats(ty, operands)?;
    let result = Scalar::or_poison(eval::float_compare(predicate, flags, a, b).map(Int::from_bool), 1);
    let quality = if flags.intersects(REWRITES) { Quality::Doubtful } else { Quality::Exact };
    Ok(result.loosened(quality.max(numeric_quality(flags, ty, &operands))))
}

pub(super) fn cast(op: CastOp, flags: Flags, from: Type, value: &Scalar, to: Type) -> Result<Scalar> {
    match (to.float_kind(), to.int_width()) {
        (Some(kind), _) if from.is_float() => Ok(arithmetic(
            supported(eval::float_cast(flags, as_float(from, value)?, kind))?,
            to,
            flags,
            from,
            &[value],
        )),
        (Some(kind), _) => {
            let result = supported(eval::int_to_float(op, flags, &value.bits, kind))?.map(Float::to_bits);
            let may_be_poison = !flags.is_empty() && value.loose().is_negative();
            let quality =
                value.quality.blurred().max(if may_be_poison { Quality::Doubtful } else { Quality::Exact });
            Ok(Scalar::or_poison(result, kind.bits()).loosened(quality))
        }
        (_, width) => {
            let width = supported(width)?;
            let result = Scalar::or_poison(eval::float_to_int(op, as_float(from, value)?, width), width);
            Ok(result.loosened(numeric_quality(POISONS, from, &[value])))
        }
    }
}

/// The result of an operation that keeps all the bits of `value` but the sign, which `sign` supplies.
fn with_new_sign(
    result: std::result::Result<Float, Fault>,
    flags: Flags,
    ty: Type,
    value: &Scalar,
    sign: Option<&Scalar>,
) -> Result<Scalar> {
    let top = sign_bit(value.width());
    let result = Scalar::or_poison(result.map(Float::to_bits), value.width());
    let (sign_mask, sign_quality) = sign
        .map_or((Int::new(top.width(), 0), Quality::Exact), |sign| (sign.loose().and(&top), sign.quality));
    let result =
        result.with_loose(value.loose().and(&top.not()).or(&sign_mask), value.quality.join(sign_quality));
    let operands = [value, sign.unwrap_or(value)];
    let zero_has_a_say = flags.contains(Flags::NO_SIGNED_ZEROS) && as_float(ty, operands[1])?.is_zero();
    let doubt = !flags.is_empty() && (zero_has_a_say || mixed_quality(&operands) != Quality::Exact);
    keep_promises(flags, ty, &result.loosened(if doubt { Quality::Doubtful } else { Quality::Exact }))
}

pub(super) fn negate(flags: Flags, ty: Type, value: &Scalar) -> Result<Scalar> {
    with_new_sign(eval::float_negate(flags, as_float(ty, value)?), flags, ty, value, Some(value))
}

pub(crate) fn intrinsic(
    intrinsic: Intrinsic,
    flags: Flags,
    ty: Type,
    operands: [&Scalar; 3],
) -> Result<Scalar> {
    let numbers = as_floats(ty, operands)?;
    let result = eval::float_intrinsic(intrinsic, flags, numbers);
    match intrinsic {
        Intrinsic::FAbs => with_new_sign(result, flags, ty, operands[0], None),
        Intrinsic::CopySign => with_new_sign(result, flags, ty, operands[0], Some(operands[1])),
        Intrinsic::FMulAdd if result != eval::float_intrinsic(Intrinsic::Fma, flags, numbers) => {
            let quality = if flags.is_empty() { Quality::Chosen } else { Quality::Doubtful };
            Ok(arithmetic(result, ty, flags, ty, &operands).loosened(quality))
        }
        _ => Ok(arithmetic(result, ty, flags, ty, &operands)),
    }
}

fn keep_promises(flags: Flags, ty: Type, value: &Scalar) -> Result<Scalar> {
    if flags.is_empty() {
        return Ok(value.clone());
    }
    let number = as_float(ty, value)?;
    let quality = match number.promised(flags) {
        Err(_) => Quality::Poison,
        Ok(_) if flags.intersects(REWRITES) || !value.is_exact() => Quality::Doubtful,
        Ok(_) if flags.contains(Flags::NO_SIGNED_ZEROS) && number.is_zero() => {
            return Ok(value.clone().with_loose(sign_bit(value.width()), Quality::Chosen));
        }
        Ok(_) => Quality::Exact,
    };
    Ok(value.clone().loosened(quality))
}

/// What the fast-math flags of a phi, select or call make of its result, whose lanes have type `lane`.
#[inline]
pub(crate) fn promised(flags: Flags, lane: Type, value: Datum) -> Result<Datum> {
    match (flags.is_empty(), lane.is_float()) {
        (true, _) => Ok(value),
        (false, true) => value.try_map(&mut |scalar| keep_promises(flags, lane, scalar)),
        (false, false) => Ok(value.loosened(Quality::Doubtful)),
    }
}

//! Which bits of an integer operation's result are loose.
//!
//! The operations that move or mask bits follow each bit, so that a partly initialised integer is as good as
//! its initialised part. The others assume the worst.

use midge_ir::Signedness::{self, Signed, Unsigned};
use midge_ir::eval::{self, Fault};
use midge_ir::{BinaryOp, CastOp, Flags, Int, Intrinsic, Predicate};

use super::mixed_quality;
use crate::error::{Result, undefined};
use crate::value::{Quality, Scalar};

#[inline]
pub(crate) fn binary(op: BinaryOp, flags: Flags, lhs: &Scalar, rhs: &Scalar) -> Result<Scalar> {
    let quality = lhs.quality.join(rhs.quality);
    match eval::int_binary(op, flags, &lhs.bits, &rhs.bits) {
        Ok(bits) if quality == Quality::Exact => Ok(bits.into()),
        Ok(bits) => Ok(loose_binary(op, flags, lhs, rhs, bits.into())),
        Err(Fault::Poison) => Ok(Scalar::poison(lhs.width())),
        Err(Fault::Undefined) if rhs.bits.is_zero() => undefined("a division by zero"),
        Err(Fault::Undefined) => undefined("a signed division overflows"),
    }
}

fn loose_binary(op: BinaryOp, flags: Flags, lhs: &Scalar, rhs: &Scalar, result: Scalar) -> Scalar {
    use BinaryOp::*;
    let (quality, either) = (lhs.quality.join(rhs.quality), lhs.loose().or(&rhs.loose()));
    let is_shift = matches!(op, Shl | LShr | AShr);
    // These promises are hardest to keep when every loose bit is set.
    let keeps_flags = flags.is_empty()
        || (op == Or || is_shift)
            && !flags.contains(Flags::NSW)
            && eval::int_binary(op, flags, &lhs.possibly_set(), &rhs.possibly_set()).is_ok();
    if quality >= Quality::Doubtful || !keeps_flags || is_shift && !rhs.is_exact() {
        return result.loosened(quality.max(Quality::Doubtful));
    }
    let (mask, quality) = match op {
        And => (either.and(&lhs.possibly_set()).and(&rhs.possibly_set()), quality),
        Or => (either.and(&lhs.surely_set().or(&rhs.surely_set()).not()), quality),
        Xor => (either, quality),
        Shl => (lhs.loose().shl(rhs.word() as u32), quality),
        LShr => (lhs.loose().shr(rhs.word() as u32, Unsigned), quality),
        AShr => (lhs.loose().shr(rhs.word() as u32, Signed), with_sign_copied(lhs)),
        Add | Sub if lhs.loose().is_all_ones() || rhs.loose().is_all_ones() => (either, quality),
        // Carries only move upwards.
        Add | Sub | Mul => (Int::low_mask(either.width(), either.trailing_zeros()).not(), quality.blurred()),
        _ => return result.loosened(quality.blurred()),
    };
    result.with_loose(mask, quality)
}

/// Copies of an undef sign are not independent of each other.
fn with_sign_copied(value: &Scalar) -> Quality {
    if value.loose().is_negative() { value.quality.blurred() } else { value.quality }
}

#[inline]
pub(super) fn compare(predicate: Predicate, flags: Flags, lhs: &Scalar, rhs: &Scalar) -> Scalar {
    let result =
        Scalar::or_poison(eval::int_compare(predicate, flags, &lhs.bits, &rhs.bits).map(Int::from_bool), 1);
    let quality = lhs.quality.join(rhs.quality);
    if quality == Quality::Exact {
        return result;
    }
    let either = lhs.loose().or(&rhs.loose());
    if quality >= Quality::Doubtful || flags.contains(Flags::SAME_SIGN) && either.is_negative() {
        return result.loosened(quality.max(Quality::Doubtful));
    }
    let settled = if predicate.is_equality() {
        !lhs.bits.xor(&rhs.bits).and(&either.not()).is_zero()
    } else {
        let signedness = predicate.signedness();
        let ([a_least, a_most], [b_least, b_most]) = (bounds(lhs, signedness), bounds(rhs, signedness));
        predicate.accepts(a_least.compare(&b_most, signedness))
            == predicate.accepts(a_most.compare(&b_least, signedness))
    };
    if settled { result } else { result.loosened(quality) }
}

/// The least and the greatest number that `value` may be.
fn bounds(value: &Scalar, signedness: Signedness) -> [Int; 2] {
    let loose_sign = Int::least(value.width(), signedness).and(&value.loose());
    [value.surely_set().xor(&loose_sign), value.possibly_set().xor(&loose_sign)]
}

#[inline]
pub(super) fn cast(op: CastOp, flags: Flags, value: &Scalar, width: u32) -> Scalar {
    let result = Scalar::or_poison(eval::int_cast(op, flags, &value.bits, width), width);
    if value.is_exact() {
        result
    } else if flags.contains(Flags::NSW) || eval::int_cast(op, flags, &value.possibly_set(), width).is_err() {
        result.loosened(value.quality.max(Quality::Doubtful))
    } else if op == CastOp::SExt {
        result.with_loose(value.loose().resize(width, Signed), with_sign_copied(value))
    } else {
        result.with_loose(value.loose().resize(width, Unsigned), value.quality)
    }
}

pub(crate) fn intrinsic(intrinsic: Intrinsic, flags: Flags, operands: [&Scalar; 3], width: u32) -> Scalar {
    use Intrinsic::*;
    let [a, b, c] = operands;
    let evaluate = |arguments| eval::int_intrinsic(intrinsic, flags, arguments, width);
    let result = Scalar::or_poison(evaluate([&a.bits, &b.bits, &c.bits]), width);
    let quality = mixed_quality(&operands);
    let moves_bits = matches!(intrinsic, ByteSwap | BitReverse)
        || matches!(intrinsic, FunnelLeft | FunnelRight) && c.is_exact();
    if intrinsic == Expect {
        a.clone()
    } else if quality == Quality::Exact {
        result
    } else if flags.contains(Flags::EDGE_IS_POISON) {
        result.loosened(quality.max(Quality::Doubtful))
    } else if moves_bits && let Ok(mask) = evaluate([&a.loose(), &b.loose(), &c.bits]) {
        result.with_loose(mask, a.quality.join(b.quality))
    } else {
        result.loosened(quality)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WIDTH: u32 = 3;

    /// Every scalar with undef bits, and all the numbers that it may be.
    fn partly_undef() -> impl Iterator<Item = (Scalar, Vec<Scalar>)> + Clone {
        (0..64u64).map(|code| {
            let (bits, mask) = (code & 7, code >> 3);
            let choices =
                (0..8).filter(|choice| (choice ^ bits) & !mask == 0).map(|choice| Scalar::new(WIDTH, choice));
            (Scalar::new(WIDTH, bits).with_loose(Int::new(WIDTH, mask), Quality::Undef), choices.collect())
        })
    }

    /// Checks that the loose result bounds every execution, and that what it calls undef takes every value.
    fn check(name: &str, operation: impl Fn(&Scalar, &Scalar) -> Option<Scalar>) {
        for ((a, a_choices), (b, b_choices)) in
            partly_undef().flat_map(|a| partly_undef().map(move |b| (a.clone(), b)))
        {
            let Some(loose) = operation(&a, &b).filter(|loose| !loose.is_poison()) else { continue };
            let pairs = a_choices.iter().flat_map(|x| b_choices.iter().map(move |y| (x, y)));
            let results: Vec<Scalar> = pairs.filter_map(|(x, y)| operation(x, y)).collect();
            assert!(
                results.iter().all(|result| loose.admits(result)),
                "{name} of {a} and {b} is not just {loose}"
            );
            if loose.quality == Quality::Undef {
                let distinct: std::collections::HashSet<u64> = results.iter().map(Scalar::word).collect();
                assert_eq!(
                    distinct.len(),
                    1 << loose.loose().count_ones(),
                    "{name} of {a} and {b} is not {loose}"
                );
            }
        }
    }

    #[test]
    fn loose_bits_are_tracked_soundly() {
        let variants = |allowed: Flags| allowed.iter().chain([Flags::empty()]);
        for &op in BinaryOp::ALL.iter().filter(|op| !op.is_float()) {
            variants(op.allowed_flags())
                .for_each(|flags| check(op.keyword(), |a, b| binary(op, flags, a, b).ok()));
        }
        for &predicate in Predicate::ALL {
            variants(Flags::SAME_SIGN)
                .for_each(|flags| check(predicate.keyword(), |a, b| Some(compare(predicate, flags, a, b))));
        }
        for (op, width) in [(CastOp::Trunc, 2), (CastOp::ZExt, 5), (CastOp::SExt, 5)] {
            variants(op.allowed_flags())
                .for_each(|flags| check(op.keyword(), |a, _| Some(cast(op, flags, a, width))));
        }
    }
}

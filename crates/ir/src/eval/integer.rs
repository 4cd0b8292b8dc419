//! Integer operations, with the promises that their flags make. Up to 64 bits none allocates.

use super::{Fault, poison_if};
use crate::Signedness::{self, Signed, Unsigned};
use crate::{BinaryOp, CastOp, Flags, Int, Intrinsic, Predicate};

/// Integer arithmetic.
///
/// # Panics
/// If `op` is for floating-point numbers.
#[inline]
pub fn int_binary(op: BinaryOp, flags: Flags, lhs: &Int, rhs: &Int) -> Result<Int, Fault> {
    use BinaryOp::*;
    match op {
        Add | Sub | Mul => {
            let broken = |sign| flags.contains(Flags::no_wrap(sign)) && overflows(op, sign, lhs, rhs);
            poison_if(broken(Signed) || broken(Unsigned))?;
            Ok(wrapping(op, lhs, rhs))
        }
        UDiv => divide(flags, Unsigned, lhs, rhs),
        SDiv => divide(flags, Signed, lhs, rhs),
        URem => check_divisor(Unsigned, lhs, rhs).map(|()| lhs.rem(rhs, Unsigned)),
        SRem => check_divisor(Signed, lhs, rhs).map(|()| lhs.rem(rhs, Signed)),
        Shl => {
            let amount = shift_amount(rhs)?;
            let result = lhs.shl(amount);
            let broken = |sign| flags.contains(Flags::no_wrap(sign)) && result.shr(amount, sign) != *lhs;
            poison_if(broken(Signed) || broken(Unsigned))?;
            Ok(result)
        }
        LShr | AShr => {
            let amount = shift_amount(rhs)?;
            poison_if(flags.contains(Flags::EXACT) && lhs.trailing_zeros() < amount)?;
            Ok(lhs.shr(amount, if op == AShr { Signed } else { Unsigned }))
        }
        And => Ok(lhs.and(rhs)),
        Or => poison_if(flags.contains(Flags::DISJOINT) && !lhs.and(rhs).is_zero()).map(|()| lhs.or(rhs)),
        Xor => Ok(lhs.xor(rhs)),
        FAdd | FSub | FMul | FDiv | FRem => panic!("{} is not an integer operation", op.keyword()),
    }
}

#[inline]
fn wrapping(op: BinaryOp, lhs: &Int, rhs: &Int) -> Int {
    match op {
        BinaryOp::Add => lhs.add(rhs),
        BinaryOp::Sub => lhs.sub(rhs),
        _ => lhs.mul(rhs),
    }
}

#[inline]
fn overflows(op: BinaryOp, signedness: Signedness, lhs: &Int, rhs: &Int) -> bool {
    match op {
        BinaryOp::Add => lhs.add_overflows(rhs, signedness),
        BinaryOp::Sub => lhs.sub_overflows(rhs, signedness),
        _ => lhs.mul_overflows(rhs, signedness),
    }
}

#[inline]
fn check_divisor(signedness: Signedness, lhs: &Int, rhs: &Int) -> Result<(), Fault> {
    let overflows = signedness == Signed && rhs.is_all_ones() && *lhs == Int::least(lhs.width(), Signed);
    if rhs.is_zero() || overflows { Err(Fault::Undefined) } else { Ok(()) }
}

#[inline]
fn divide(flags: Flags, signedness: Signedness, lhs: &Int, rhs: &Int) -> Result<Int, Fault> {
    check_divisor(signedness, lhs, rhs)?;
    let quotient = lhs.div(rhs, signedness);
    poison_if(flags.contains(Flags::EXACT) && quotient.mul(rhs) != *lhs)?;
    Ok(quotient)
}

#[inline]
fn shift_amount(amount: &Int) -> Result<u32, Fault> {
    amount.to_u64().filter(|&bits| bits < amount.width().into()).map(|bits| bits as u32).ok_or(Fault::Poison)
}

/// `icmp`.
#[inline]
pub fn int_compare(predicate: Predicate, flags: Flags, lhs: &Int, rhs: &Int) -> Result<bool, Fault> {
    poison_if(flags.contains(Flags::SAME_SIGN) && lhs.is_negative() != rhs.is_negative())?;
    Ok(predicate.accepts(lhs.compare(rhs, predicate.signedness())))
}

/// A conversion to an integer of `width` bits. Any but `sext` fills with zeros, as the pointer casts do.
#[inline]
pub fn int_cast(op: CastOp, flags: Flags, value: &Int, width: u32) -> Result<Int, Fault> {
    let broken = |sign| flags.contains(Flags::no_wrap(sign)) && !value.fits(width, sign);
    poison_if(broken(Signed) || broken(Unsigned))?;
    poison_if(flags.contains(Flags::NON_NEGATIVE) && value.is_negative())?;
    Ok(value.resize(width, if op == CastOp::SExt { Signed } else { Unsigned }))
}

/// The two results of a `with.overflow` intrinsic, whose [operation](Intrinsic::overflowing) is given.
#[inline]
pub fn int_overflowing(op: BinaryOp, signedness: Signedness, lhs: &Int, rhs: &Int) -> (Int, bool) {
    (wrapping(op, lhs, rhs), overflows(op, signedness, lhs, rhs))
}

/// An intrinsic whose result is one integer of `width` bits. Arguments past its arity are ignored.
///
/// # Panics
/// If it is for floating-point numbers, or is `is.constant` or a [`with.overflow`](int_overflowing).
pub fn int_intrinsic(
    intrinsic: Intrinsic,
    flags: Flags,
    [a, b, c]: [&Int; 3],
    width: u32,
) -> Result<Int, Fault> {
    use Intrinsic::*;
    if let Some((op, signedness)) = intrinsic.saturating() {
        return Ok(saturate(op, signedness, a, b));
    }
    if flags.contains(Flags::EDGE_IS_POISON) {
        poison_if(if intrinsic == Abs { *a == Int::least(width, Signed) } else { a.is_zero() })?;
    }
    let pick = |first: bool| if first { a.clone() } else { b.clone() };
    Ok(match intrinsic {
        SMin => pick(a.compare(b, Signed).is_le()),
        SMax => pick(a.compare(b, Signed).is_ge()),
        UMin => pick(a.compare(b, Unsigned).is_le()),
        UMax => pick(a.compare(b, Unsigned).is_ge()),
        Abs if a.is_negative() => a.neg(),
        Abs | Expect => a.clone(),
        LeadingZeros => Int::new(width, a.leading_zeros().into()),
        TrailingZeros => Int::new(width, a.trailing_zeros().into()),
        CountOnes => Int::new(width, a.count_ones().into()),
        ByteSwap => reverse(a, 8),
        BitReverse => reverse(a, 1),
        FunnelLeft => funnel(a, b, rotation(c)),
        FunnelRight => funnel(a, b, width - rotation(c)),
        SCompare => Int::signed(width, a.compare(b, Signed) as i64),
        UCompare => Int::signed(width, a.compare(b, Unsigned) as i64),
        _ => panic!("{} does not map integers to one integer", intrinsic.keyword()),
    })
}

fn saturate(op: BinaryOp, signedness: Signedness, lhs: &Int, rhs: &Int) -> Int {
    let rises = (op == BinaryOp::Add) != (signedness == Signed && rhs.is_negative());
    match int_overflowing(op, signedness, lhs, rhs) {
        (result, false) => result,
        _ if rises => Int::greatest(lhs.width(), signedness),
        _ => Int::least(lhs.width(), signedness),
    }
}

/// Reverses the order of the groups of `group` bits, by exchanging halves.
fn reverse(value: &Int, group: u32) -> Int {
    let width = value.width();
    let half = width / group / 2 * group;
    if half == 0 {
        return value.clone();
    }
    let part = |bits: Int, count| reverse(&bits.resize(count, Unsigned), group).resize(width, Unsigned);
    part(value.clone(), half).shl(width - half).or(&part(value.shr(half, Unsigned), width - half))
}

fn rotation(amount: &Int) -> u32 {
    let width = Int::new(amount.width(), amount.width().into());
    amount.rem(&width, Unsigned).to_u64().expect("a remainder is less than its divisor") as u32
}

/// The high half of `high` and `low` side by side, shifted left.
fn funnel(high: &Int, low: &Int, amount: u32) -> Int {
    high.shl(amount).or(&low.shr(high.width() - amount, Unsigned))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn byte(value: u8) -> Int {
        Int::new(8, value.into())
    }

    fn byte_pairs() -> impl Iterator<Item = (u8, u8)> {
        (0..=255).flat_map(|a| (0..=255).map(move |b| (a, b)))
    }

    #[test]
    fn flags_are_broken_exactly_where_checked_arithmetic_fails() {
        use BinaryOp::*;
        for (a, b) in byte_pairs() {
            let (x, y) = (a as i8, b as i8);
            let run = |op, flags| int_binary(op, flags, &byte(a), &byte(b));
            let signed = |result: Option<i8>, fault| result.map(|value| byte(value as u8)).ok_or(fault);
            assert_eq!(run(Add, Flags::NSW), signed(x.checked_add(y), Fault::Poison));
            assert_eq!(run(Mul, Flags::NSW), signed(x.checked_mul(y), Fault::Poison));
            assert_eq!(run(Sub, Flags::NUW), a.checked_sub(b).map(byte).ok_or(Fault::Poison));
            assert_eq!(run(SDiv, Flags::empty()), signed(x.checked_div(y), Fault::Undefined));
            assert_eq!(run(SRem, Flags::empty()), signed(x.checked_rem(y), Fault::Undefined));
            let shifted = (b < 8).then(|| i8::try_from(i32::from(x) << b).ok()).flatten();
            assert_eq!(run(Shl, Flags::NSW), signed(shifted, Fault::Poison));
        }
    }

    #[test]
    fn intrinsics_agree_with_the_standard_library() {
        use Intrinsic::*;
        for (a, b) in byte_pairs() {
            let run = |intrinsic, [x, y, z]: [u8; 3]| {
                int_intrinsic(intrinsic, Flags::empty(), [&byte(x), &byte(y), &byte(z)], 8).unwrap()
            };
            assert_eq!(run(SSubSaturating, [a, b, a]), byte((a as i8).saturating_sub(b as i8) as u8));
            assert_eq!(run(UAddSaturating, [a, b, a]), byte(a.saturating_add(b)));
            assert_eq!(run(FunnelRight, [a, a, b]), byte(a.rotate_right(b.into())));
            assert_eq!(run(BitReverse, [a; 3]), byte(a.reverse_bits()));
        }
        assert_eq!(reverse(&Int::new(48, 0x0102_0304_0506), 8), Int::new(48, 0x0605_0403_0201));
    }
}

//! Transfer functions: what an operation's result may be given its operands, and the reverse.
//!
//! Going forwards, the answer holds every result that is not poison. Going backwards, it holds every operand
//! that gives one of the results, unless there is none. Each takes constant time.
//!
//! Of an operation that is seen to be poison always, nothing is said. Any claim would be true, but two such claims
//! can contradict each other, and code that only carries the poison around would then seem never to run.

use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{BinaryOp, CastOp, Facts, Flags, Intrinsic, Predicate, Signedness};

#[inline]
fn with_bits(facts: Facts, zeros: u64, ones: u64) -> Facts {
    facts.with_bits(zeros, ones).unwrap_or(Facts::any(facts.width()))
}

/// Those of the `wrapped` results that keep the no-wrap `flags`, given their `bounds` before wrapping.
#[inline]
fn unwrapped(
    wrapped: Facts,
    flags: Flags,
    bounds: impl Fn(Signedness) -> Option<(i128, i128)>,
) -> Option<Facts> {
    let mut promised =
        [Unsigned, Signed].into_iter().filter(|&signedness| flags.contains(Flags::no_wrap(signedness)));
    promised.try_fold(wrapped, |facts, signedness| {
        fitting(wrapped.width(), signedness, bounds(signedness)?)?.intersect(facts)
    })
}

/// The bounds of `op` of the two operands before any wrapping, for a sum, a difference, a product or a left shift.
pub fn exact_bounds(op: BinaryOp, signedness: Signedness, lhs: Facts, rhs: Facts) -> Option<(i128, i128)> {
    let ((a, b), (c, d)) = (lhs.bounds(signedness), rhs.bounds(signedness));
    let product = |c: i128, d: i128| {
        let corners = [a.saturating_mul(c), a.saturating_mul(d), b.saturating_mul(c), b.saturating_mul(d)];
        corners.into_iter().min().zip(corners.into_iter().max())
    };
    match op {
        BinaryOp::Add => Some((a + c, b + d)),
        BinaryOp::Sub => Some((a - d, b - c)),
        BinaryOp::Mul => product(c, d),
        BinaryOp::Shl => {
            let (least, greatest) = shift_amounts(rhs)?;
            product(1 << least, 1 << greatest)
        }
        _ => None,
    }
}

/// Whether a sum, difference, product or left shift of such operands never wraps.
pub fn never_wraps(op: BinaryOp, signedness: Signedness, lhs: Facts, rhs: Facts) -> bool {
    let (floor, ceiling) = Facts::limits(lhs.width(), signedness);
    exact_bounds(op, signedness, lhs, rhs)
        .is_some_and(|(least, greatest)| floor <= least && greatest <= ceiling)
}

/// The least and greatest of the shift amounts that do not give poison.
fn shift_amounts(amount: Facts) -> Option<(u32, u32)> {
    let (least, greatest) = amount.bounds(Unsigned);
    (least < amount.width().into())
        .then(|| (least as u32, greatest.min(i128::from(amount.width()) - 1) as u32))
}

/// The numbers between the bounds that `width` bits can stand for, if there are any.
fn fitting(width: u32, signedness: Signedness, (least, greatest): (i128, i128)) -> Option<Facts> {
    let (floor, ceiling) = Facts::limits(width, signedness);
    (least <= ceiling && floor <= greatest).then(|| clamped(width, signedness, (least, greatest)))
}

/// The numbers between the bounds, each moved to the nearest that `width` bits can stand for.
fn clamped(width: u32, signedness: Signedness, (least, greatest): (i128, i128)) -> Facts {
    let (floor, ceiling) = Facts::limits(width, signedness);
    Facts::between(width, least.clamp(floor, ceiling), greatest.clamp(floor, ceiling))
}

/// The result of integer arithmetic.
pub fn binary(op: BinaryOp, flags: Flags, lhs: Facts, rhs: Facts) -> Facts {
    let (width, any) = (lhs.width(), Facts::any(lhs.width()));
    if matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor)
        && (lhs.is_any() && rhs.is_any() || flags.is_empty() && (lhs.is_any() || rhs.is_any()))
    {
        return any;
    }
    let ((a, b), (c, d)) = (lhs.bounds(Unsigned), rhs.bounds(Unsigned));
    match op {
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl => {
            unwrapped(wrapping(op, lhs, rhs), flags, |signedness| exact_bounds(op, signedness, lhs, rhs))
                .unwrap_or(any)
        }
        BinaryOp::And => {
            with_bits(Facts::between(width, 0, b.min(d)), lhs.zeros() | rhs.zeros(), lhs.ones() & rhs.ones())
        }
        BinaryOp::Or => with_bits(
            Facts::between(width, a.max(c), any.mask().into()),
            lhs.zeros() & rhs.zeros(),
            lhs.ones() | rhs.ones(),
        ),
        BinaryOp::Xor => {
            let known = (lhs.zeros() | lhs.ones()) & (rhs.zeros() | rhs.ones());
            with_bits(any, known & !(lhs.ones() ^ rhs.ones()), known & (lhs.ones() ^ rhs.ones()))
        }
        BinaryOp::LShr | BinaryOp::AShr => {
            let Some((least, greatest)) = shift_amounts(rhs) else { return any };
            let (from, to) = lhs.bounds(if op == BinaryOp::AShr { Signed } else { Unsigned });
            let range = Facts::between(
                width,
                (from >> least).min(from >> greatest),
                (to >> least).max(to >> greatest),
            );
            if least == greatest {
                with_bits(range, lhs.zeros() >> least, lhs.ones() >> least)
            } else {
                range
            }
        }
        BinaryOp::UDiv if d > 0 => Facts::between(width, a / d, b / c.max(1)),
        BinaryOp::URem if b < c => lhs,
        BinaryOp::URem if d > 0 => Facts::between(width, 0, b.min(d - 1)),
        BinaryOp::SDiv | BinaryOp::SRem if rhs.is_non_negative() && d > 0 => {
            let ((from, to), c) = (lhs.bounds(Signed), c.max(1));
            match op {
                BinaryOp::SDiv => Facts::between(width, (from / c).min(from / d), (to / c).max(to / d)),
                _ => Facts::between(width, from.clamp(1 - d, 0), to.clamp(0, d - 1)),
            }
        }
        _ => any,
    }
}

/// A sum, difference, product or left shift that may wrap.
fn wrapping(op: BinaryOp, lhs: Facts, rhs: Facts) -> Facts {
    let width = lhs.width();
    let (((a, a_span), (b, b_span)), ((a_count, a_low), (b_count, b_low))) =
        ((lhs.stretch(), rhs.stretch()), (lhs.congruence(), rhs.congruence()));
    let from = |first: u64| {
        Facts::between(width, first.into(), i128::from(first) + i128::from(a_span) + i128::from(b_span))
    };
    let scaled = || {
        let fitting =
            [Unsigned, Signed].into_iter().find(|&signedness| never_wraps(op, signedness, lhs, rhs));
        fitting
            .and_then(|signedness| exact_bounds(op, signedness, lhs, rhs))
            .map_or(Facts::any(width), |(least, greatest)| Facts::between(width, least, greatest))
    };
    let (range, count, residue) = match (op, shift_amounts(rhs)) {
        (BinaryOp::Add, _) => (from(a.wrapping_add(b)), a_count.min(b_count), a_low.wrapping_add(b_low)),
        (BinaryOp::Sub, _) => {
            (from(a.wrapping_sub(b).wrapping_sub(b_span)), a_count.min(b_count), a_low.wrapping_sub(b_low))
        }
        (BinaryOp::Mul, _) => {
            let count = (a_count + rhs.zeros().trailing_ones()).min(b_count + lhs.zeros().trailing_ones());
            (scaled(), count, a_low.wrapping_mul(b_low))
        }
        (_, Some((least, greatest))) if least == greatest => {
            return with_bits(scaled(), !(!lhs.zeros() << least), lhs.ones() << least);
        }
        (_, amounts) => (scaled(), lhs.zeros().trailing_ones() + amounts.map_or(0, |(least, _)| least), 0),
    };
    range.with_congruence(count, residue).unwrap_or(range)
}

/// The result of a truncation or extension to `width` bits, or of a conversion between integers and pointers.
pub fn cast(op: CastOp, flags: Flags, value: Facts, width: u32) -> Facts {
    let range = match op {
        _ if width <= value.width() => {
            let (first, span) = value.stretch();
            let wrapped = Facts::between(width, first.into(), i128::from(first) + i128::from(span));
            unwrapped(wrapped, flags, |signedness| Some(value.bounds(signedness)))
        }
        CastOp::SExt => fitting(width, Signed, value.bounds(Signed)),
        _ if flags.contains(Flags::NON_NEGATIVE) => fitting(width, Unsigned, value.bounds(Signed)),
        _ => fitting(width, Unsigned, value.bounds(Unsigned)),
    };
    range.map_or(Facts::any(width), |range| with_bits(range, value.zeros(), value.ones()))
}

/// The result, of `width` bits, of an integer intrinsic whose first two arguments are `a` and `b`.
pub fn intrinsic(intrinsic: Intrinsic, flags: Flags, a: Facts, b: Facts, width: u32) -> Facts {
    let pick = |signedness, choose: fn(i128, i128) -> i128| {
        let ((p, q), (r, s)) = (a.bounds(signedness), b.bounds(signedness));
        Facts::between(width, choose(p, r), choose(q, s)).intersect(a.union(b)).unwrap_or(Facts::any(width))
    };
    let edge = i128::from(flags.contains(Flags::EDGE_IS_POISON));
    match intrinsic {
        Intrinsic::UMin => pick(Unsigned, i128::min),
        Intrinsic::UMax => pick(Unsigned, i128::max),
        Intrinsic::SMin => pick(Signed, i128::min),
        Intrinsic::SMax => pick(Signed, i128::max),
        Intrinsic::Abs => {
            let (least, greatest) = a.bounds(Signed);
            Facts::between(
                width,
                least.max(-greatest).max(0),
                greatest.max(-least).min((1 << (width - 1)) - edge),
            )
        }
        Intrinsic::LeadingZeros if a.as_constant() != Some(0) => {
            let (least, greatest) = a.bounds(Unsigned);
            let count = |number: i128| i128::from(number.leading_zeros() - (128 - width));
            Facts::between(width, count(greatest), count(least.max(edge)))
        }
        Intrinsic::LeadingZeros | Intrinsic::TrailingZeros => {
            Facts::between(width, 0, i128::from(width) - edge.max((!a.contains(0)).into()))
        }
        Intrinsic::CountOnes => {
            Facts::between(width, a.ones().count_ones().into(), (width - a.zeros().count_ones()).into())
        }
        Intrinsic::SCompare | Intrinsic::UCompare => Facts::between(width, -1, 1),
        _ => match intrinsic.saturating() {
            Some((op, signedness)) => exact_bounds(op, signedness, a, b)
                .map_or(Facts::any(width), |bounds| clamped(width, signedness, bounds)),
            None => Facts::any(width),
        },
    }
}

/// The outcome of a comparison, if all such operands give the same.
#[inline]
pub fn compare(predicate: Predicate, lhs: Facts, rhs: Facts) -> Option<bool> {
    if predicate.is_equality() {
        let equal = lhs
            .intersect(rhs)
            .map_or(Some(false), |_| lhs.as_constant().and(rhs.as_constant()).map(|_| true))?;
        return Some(equal == (predicate == Predicate::Eq));
    }
    let ((a, b), (c, d)) = (lhs.bounds(predicate.signedness()), rhs.bounds(predicate.signedness()));
    let (one_end, other_end) = (predicate.accepts(a.cmp(&d)), predicate.accepts(b.cmp(&c)));
    (one_end == other_end).then_some(one_end)
}

/// What the left operand of integer arithmetic may be, given the `result` and the right operand.
pub fn left_operand(op: BinaryOp, result: Facts, rhs: Facts) -> Option<Facts> {
    let (width, any, none) = (result.width(), Facts::any(result.width()), Flags::empty());
    let (least, greatest) = result.bounds(Unsigned);
    match (op, rhs.as_constant()) {
        (BinaryOp::Add, _) => Some(binary(BinaryOp::Sub, none, result, rhs)),
        (BinaryOp::Sub, _) => Some(binary(BinaryOp::Add, none, result, rhs)),
        (BinaryOp::Xor, _) => Some(binary(BinaryOp::Xor, none, result, rhs)),
        (BinaryOp::And, _) => Facts::between(width, least, any.mask().into())
            .with_bits(result.zeros() & rhs.ones(), result.ones()),
        (BinaryOp::Or, _) => {
            Facts::between(width, 0, greatest).with_bits(result.zeros(), result.ones() & rhs.zeros())
        }
        (BinaryOp::LShr, Some(amount)) if amount < width.into() => {
            Some(clamped(width, Unsigned, (least << amount, ((greatest + 1) << amount) - 1)))
        }
        (BinaryOp::UDiv, Some(divisor @ 1..0x1_0000_0000)) => {
            let divisor = i128::from(divisor);
            Some(clamped(width, Unsigned, (least * divisor, (greatest + 1) * divisor - 1)))
        }
        _ => Some(any),
    }
}

/// What the operand, of `width` bits, of a truncation, an extension or a conversion to or from a pointer may be.
pub fn cast_operand(op: CastOp, flags: Flags, result: Facts, width: u32) -> Option<Facts> {
    let exact = |signedness| {
        let (floor, ceiling) = Facts::limits(width, signedness);
        let possible = if width < result.width() {
            result.intersect(Facts::between(result.width(), floor, ceiling))?
        } else {
            result
        };
        Some(clamped(width, signedness, possible.bounds(signedness)))
    };
    let range = match op {
        _ if width == result.width() => result,
        CastOp::SExt => exact(Signed)?,
        _ if width < result.width() || flags.contains(Flags::NUW) => exact(Unsigned)?,
        _ if flags.contains(Flags::NSW) => exact(Signed)?,
        _ => Facts::any(width),
    };
    range.with_bits(result.zeros(), result.ones())
}

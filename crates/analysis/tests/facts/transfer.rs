//! Each transfer function allows all that the evaluator can give, for every operation and choice of flags.

use midge_analysis::transfer;
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{BinaryOp, CastOp, Facts, Flags, Int, Intrinsic, Predicate, eval};

use crate::samples::{WIDTHS, for_pairs, holds, members, numbers, read, samples};

fn subsets(flags: Flags) -> impl Iterator<Item = Flags> {
    (0..=flags.bits()).filter(move |bits| bits & !flags.bits() == 0).map(Flags::from_bits_retain)
}

fn integer_ops() -> impl Iterator<Item = BinaryOp> {
    BinaryOp::ALL.iter().copied().filter(|op| !op.is_float())
}

fn evaluate(op: BinaryOp, flags: Flags, width: u32, (x, y): (u64, u64)) -> Option<u64> {
    eval::int_binary(op, flags, &Int::new(width, x), &Int::new(width, y)).ok()?.to_u64()
}

#[test]
fn arithmetic_forwards() {
    let cases: Vec<_> =
        integer_ops().flat_map(|op| subsets(op.allowed_flags()).map(move |flags| (op, flags))).collect();
    for_pairs(|width, a, b| {
        for &(op, flags) in &cases {
            let found = transfer::binary(op, flags, a.facts, b.facts);
            for result in members(a, b).filter_map(|pair| evaluate(op, flags, width, pair)) {
                assert!(found.contains(result), "{op:?} {flags:?} {:?} {:?} lost {result}", a.facts, b.facts);
            }
        }
    });
}

#[test]
fn arithmetic_backwards() {
    for_pairs(|width, result, rhs| {
        let numbers = numbers(width);
        for op in integer_ops() {
            let found = transfer::left_operand(op, result.facts, rhs.facts);
            for &x in numbers.iter().filter(|&&x| !holds(found, x)) {
                let mut results =
                    rhs.members.iter().filter_map(|&y| evaluate(op, Flags::empty(), width, (x, y)));
                let is_possible = results.any(|z| result.facts.contains(z));
                assert!(!is_possible, "{x} {op:?} {:?} may be {:?}", rhs.facts, result.facts);
            }
        }
    });
}

#[test]
fn bounds_before_wrapping() {
    for_pairs(|width, a, b| {
        for (op, signedness) in integer_ops().flat_map(|op| [(op, Signed), (op, Unsigned)]) {
            let Some((least, greatest)) = transfer::exact_bounds(op, signedness, a.facts, b.facts) else {
                continue;
            };
            let never_wraps = transfer::never_wraps(op, signedness, a.facts, b.facts);
            let (floor, ceiling) = Facts::limits(width, signedness);
            for (x, y) in members(a, b) {
                let [left, right] = [x, y].map(|bits| read(width, signedness, bits));
                let exact = match op {
                    BinaryOp::Add => left + right,
                    BinaryOp::Sub => left - right,
                    BinaryOp::Mul => left.saturating_mul(right),
                    BinaryOp::Shl if y < width.into() => left << y,
                    BinaryOp::Shl => continue,
                    _ => panic!("{op:?} has no exact result here"),
                };
                assert!((least..=greatest).contains(&exact), "{op:?} {:?} {:?}", a.facts, b.facts);
                assert!(
                    !never_wraps || (floor..=ceiling).contains(&exact),
                    "{op:?} {:?} {:?}",
                    a.facts,
                    b.facts
                );
            }
        }
    });
}

#[test]
fn comparisons() {
    for_pairs(|width, a, b| {
        for &predicate in Predicate::ALL {
            let Some(outcome) = transfer::compare(predicate, a.facts, b.facts) else {
                assert!(a.facts.as_constant().and(b.facts.as_constant()).is_none());
                continue;
            };
            for (x, y) in members(a, b) {
                let actual =
                    eval::int_compare(predicate, Flags::empty(), &Int::new(width, x), &Int::new(width, y));
                assert_eq!(actual, Ok(outcome), "{:?} {predicate:?} {:?}", a.facts, b.facts);
            }
        }
    });
}

#[test]
fn intrinsics() {
    for_pairs(|width, a, b| {
        for &intrinsic in Intrinsic::ALL {
            let result_width = match intrinsic {
                Intrinsic::SCompare | Intrinsic::UCompare => 2,
                Intrinsic::ByteSwap if width % 16 != 0 => continue,
                // Of the one, nothing may be said. The others do not give an integer.
                Intrinsic::IsConstant => {
                    assert!(transfer::intrinsic(intrinsic, Flags::empty(), a.facts, b.facts, 1).is_any());
                    continue;
                }
                _ if intrinsic.is_float() || intrinsic.overflowing().is_some() => continue,
                _ => width,
            };
            for flags in
                subsets(if intrinsic.has_edge_argument() { Flags::EDGE_IS_POISON } else { Flags::empty() })
            {
                let found = transfer::intrinsic(intrinsic, flags, a.facts, b.facts, result_width);
                // Nothing is known of a third argument, so the result can only be anything.
                assert!(intrinsic.arity() < 3 || found.is_any());
                for (x, y) in members(a, b).take_while(|_| !found.is_any()) {
                    let [x, y] = [x, y].map(|bits| Int::new(width, bits));
                    let result = eval::int_intrinsic(intrinsic, flags, [&x, &y, &x], result_width);
                    let is_kept = result.ok().is_none_or(|result| found.contains(result.to_u64().unwrap()));
                    assert!(is_kept, "{intrinsic:?} {flags:?} {:?} {:?}", a.facts, b.facts);
                }
            }
        }
    });
}

/// Each conversion between integers or addresses of these widths, with each choice of flags.
fn casts(from: u32, to: u32) -> Vec<(CastOp, Flags)> {
    use CastOp::*;
    let applies = |op: &&CastOp| match op {
        Trunc => to < from,
        ZExt | SExt => to > from,
        PtrToInt | PtrToAddr | IntToPtr => true,
        FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp | Bitcast | AddrSpaceCast => false,
    };
    let with_flags = |&op: &CastOp| subsets(op.allowed_flags()).map(move |flags| (op, flags));
    CastOp::ALL.iter().filter(applies).flat_map(with_flags).collect()
}

#[test]
fn casts_forwards_and_backwards() {
    let all = WIDTHS.map(|width| (width, samples(width)));
    for ((from, operands), (to, results)) in all.iter().flat_map(|from| all.iter().map(move |to| (from, to)))
    {
        let numbers = numbers(*from);
        for (op, flags) in casts(*from, *to) {
            let convert = |x| eval::int_cast(op, flags, &Int::new(*from, x), *to).ok()?.to_u64();
            for operand in operands {
                let found = transfer::cast(op, flags, operand.facts, *to);
                let is_kept = operand.members.iter().filter_map(|&x| convert(x)).all(|y| found.contains(y));
                assert!(is_kept, "{op:?} {flags:?} {:?} to {to} bits", operand.facts);
            }
            for result in results {
                let found = transfer::cast_operand(op, flags, result.facts, *from);
                let mut possible =
                    numbers.iter().filter(|&&x| convert(x).is_some_and(|y| result.facts.contains(y)));
                assert!(
                    possible.all(|&x| holds(found, x)),
                    "{op:?} {flags:?} {from} bits to {:?}",
                    result.facts
                );
            }
        }
    }
}

//! No operation on `Facts` loses a member.

use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{Facts, Predicate};

use crate::samples::{Sample, WIDTHS, for_pairs, holds, numbers, read, samples};

#[test]
fn descriptions_are_true_of_every_member() {
    for width in WIDTHS {
        for Sample { facts, members } in samples(width) {
            let (count, residue) = facts.congruence();
            for &x in &members {
                for signedness in [Signed, Unsigned] {
                    let (least, greatest) = facts.bounds(signedness);
                    assert!((least..=greatest).contains(&read(width, signedness, x)), "{facts:?} has {x}");
                }
                assert_eq!(u128::from(x) % (1 << count), residue.into(), "{facts:?}");
                assert!(facts.as_constant().is_none_or(|only| only == x), "{facts:?} has {x}");
                assert!(!facts.is_non_negative() || read(width, Signed, x) >= 0, "{facts:?} has {x}");
            }
            assert!(!facts.is_any() || members == numbers(width), "{facts:?}");
        }
    }
}

#[test]
fn intersections_and_unions_keep_their_members() {
    for_pairs(|_, a, b| {
        let (both, either) = (a.facts.intersect(b.facts), a.facts.union(b.facts));
        for &x in a.members.iter().chain(&b.members) {
            assert!(either.contains(x), "{:?} or {:?} lost {x}", a.facts, b.facts);
            let is_shared = a.members.contains(&x) && b.members.contains(&x);
            assert!(!is_shared || holds(both, x), "{:?} and {:?} lost {x}", a.facts, b.facts);
        }
    });
}

#[test]
fn satisfying_has_all_that_compare_so_with_a_member() {
    for width in WIDTHS {
        let numbers = numbers(width);
        for Sample { facts, members } in samples(width) {
            for &predicate in Predicate::ALL {
                let (found, number) =
                    (facts.satisfying(predicate), |x| read(width, predicate.signedness(), x));
                for &x in &numbers {
                    let satisfies = members.iter().any(|&y| predicate.accepts(number(x).cmp(&number(y))));
                    assert!(!satisfies || holds(found, x), "{x} {predicate:?} {facts:?}");
                    let is_exact = facts.as_constant().is_some() && !members.is_empty();
                    assert!(!is_exact || satisfies == holds(found, x), "{x} {predicate:?} {facts:?}");
                }
            }
        }
    }
}

#[test]
fn a_congruence_keeps_the_congruent_and_no_others() {
    for width in 1..=4 {
        for Sample { facts, members } in samples(width) {
            for (count, residue) in (0..=width).flat_map(|count| (0..16).map(move |residue| (count, residue)))
            {
                let found = facts.with_congruence(count, residue);
                for x in 0..1 << width {
                    let is_right = match (x ^ residue) % (1 << count) {
                        0 => holds(found, x) || !members.contains(&x),
                        _ => !holds(found, x),
                    };
                    assert!(is_right, "{facts:?}, {count} bits of {residue}, {x}");
                }
            }
        }
    }
}

#[test]
fn between_is_exactly_the_numbers_wrapped() {
    for width in 1..=4 {
        for (least, greatest) in
            (-20..20).flat_map(|least| (least..20).map(move |greatest| (least, greatest)))
        {
            for x in 0..1u64 << width {
                let is_member = (least..=greatest).any(|y: i128| y.rem_euclid(1 << width) == x.into());
                assert_eq!(Facts::between(width, least, greatest).contains(x), is_member);
            }
        }
    }
    assert!(Facts::between(64, i128::MIN, i128::MAX).is_any());
}

#[test]
fn a_range_and_known_bits_tighten_each_other() {
    let range = Facts::range(8, 0x50, 0x5f);
    assert_eq!((range.zeros(), range.ones()), (0xa0, 0x50));
    assert_eq!(Facts::any(8).with_bits(0xa0, 0x50), Some(range));
    assert_eq!(Facts::range(8, 5, 11).with_congruence(2, 0), Some(Facts::exactly(8, 8)));
    assert_eq!(Facts::range(8, 5, 7).with_congruence(2, 0), None);
}

#[test]
fn an_anti_range_leaves_out_an_interval() {
    let outside = Facts::range(8, 20, 9);
    assert!((0..256).all(|x| outside.contains(x) != (10..20).contains(&x)));
    assert_eq!(outside.intersect(Facts::range(8, 12, 30)), Some(Facts::range(8, 20, 30)));
    assert_eq!(outside.intersect(Facts::range(8, 10, 19)), None);
}

#[test]
fn a_misalignment_survives_a_union() {
    let [a, b] =
        [(4, 12), (5, 4)].map(|(count, residue)| Facts::any(64).with_congruence(count, residue).unwrap());
    assert_eq!(a.congruence(), (4, 12));
    assert_eq!(a.union(b).congruence(), (3, 4));
    assert_eq!(a.intersect(b), None);
}

//! The sets that the tests try: all there are at small widths, and those around the edges at large ones.

use std::collections::BTreeMap;

use fastrand::Rng;
use midge_ir::Facts;

pub const WIDTHS: [u32; 6] = [1, 2, 3, 4, 63, 64];

/// How many pairs are drawn at a width that has too many to try.
const DRAWN: usize = 10_000;

/// A set, and its members among the [`numbers`] of its width.
pub struct Sample {
    pub facts: Facts,
    pub members: Vec<u64>,
}

/// Every number of a small width. Of a large one, those near zero, its extremes, its width and its square root.
pub fn numbers(width: u32) -> Vec<u64> {
    if width <= 4 {
        return (0..1 << width).collect();
    }
    let centres = [0, width.into(), 1 << 32, 1 << (width - 1)];
    let near =
        |centre: u64| (-2..=1).map(move |step| centre.wrapping_add_signed(step) & Facts::any(width).mask());
    centres.into_iter().flat_map(near).collect()
}

/// Every range between two of the numbers, with every choice of known bits among the lowest three and the highest.
pub fn samples(width: u32) -> Vec<Sample> {
    let (numbers, mask) = (numbers(width), Facts::any(width).mask());
    let patterns = || (0..16u64).map(|bits| (bits & 7 | (bits >> 3) << (width - 1)) & mask);
    let mut found = BTreeMap::new();
    for (&first, &last) in numbers.iter().flat_map(|first| numbers.iter().map(move |last| (first, last))) {
        for (zeros, ones) in patterns().flat_map(|zeros| patterns().map(move |ones| (zeros, ones))) {
            let in_range = |x| if first <= last { first <= x && x <= last } else { first <= x || x <= last };
            let is_member = |&x: &u64| in_range(x) && x & zeros == 0 && x & ones == ones;
            let wanted: Vec<_> = numbers.iter().copied().filter(is_member).collect();
            let facts = Facts::range(width, first, last).with_bits(zeros, ones);
            let members: Vec<_> = numbers.iter().copied().filter(|&x| holds(facts, x)).collect();
            // Only a range that wraps may give way to the one that the bits allow.
            let is_right = members == wanted || first > last && wanted.iter().all(|x| members.contains(x));
            assert!(is_right, "{first}..={last} with zeros {zeros} and ones {ones} gave {facts:?}");
            if let Some(facts) = facts {
                found.insert((facts.stretch(), facts.zeros(), facts.ones()), Sample { facts, members });
            }
        }
    }
    found.into_values().collect()
}

/// Calls `test` with every pair of samples of up to three bits, and with some pairs of each greater width.
pub fn for_pairs(mut test: impl FnMut(u32, &Sample, &Sample)) {
    let mut random = Rng::with_seed(0);
    for width in WIDTHS {
        let samples = samples(width);
        if width <= 3 {
            samples.iter().for_each(|a| samples.iter().for_each(|b| test(width, a, b)));
        } else {
            let mut draw = || &samples[random.usize(..samples.len())];
            (0..DRAWN).for_each(|_| test(width, draw(), draw()));
        }
    }
}

/// Each member of `a` with each of `b`.
pub fn members(a: &Sample, b: &Sample) -> impl Iterator<Item = (u64, u64)> {
    a.members.iter().flat_map(|&x| b.members.iter().map(move |&y| (x, y)))
}

/// Whether `facts` is a set that has `number`.
pub fn holds(facts: Option<Facts>, number: u64) -> bool {
    facts.is_some_and(|facts| facts.contains(number))
}

/// The number that `bits` stand for.
pub fn read(width: u32, signedness: midge_ir::Signedness, bits: u64) -> i128 {
    let is_negative = signedness == midge_ir::Signedness::Signed && bits >> (width - 1) == 1;
    i128::from(bits) - (i128::from(is_negative) << width)
}

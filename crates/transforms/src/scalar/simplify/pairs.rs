//! How the pairs of values that dominating branches have compared stand to each other.

use midge_analysis::{Comparison, Relations};
use midge_ir::{Block, Predicate, Value};
use rustc_hash::FxHashMap;

/// What is known of one pair wherever `block` dominates.
#[derive(Clone, Copy)]
struct Entry {
    block: Block,
    relations: Relations,
    /// The entry that this one narrows.
    outer: Option<u32>,
}

#[derive(Default)]
pub(super) struct Pairs {
    /// The latest entry for each pair, with the lower id first.
    latest: FxHashMap<(Value, Value), Option<u32>>,
    entries: Vec<Entry>,
}

/// `lhs predicate rhs`, with the lower id on the left.
fn ordered(Comparison { lhs, predicate, rhs }: Comparison) -> ((Value, Value), Predicate) {
    if lhs < rhs { ((lhs, rhs), predicate) } else { ((rhs, lhs), predicate.swapped()) }
}

impl Pairs {
    /// Notes that the comparison holds wherever `block`, the current one, dominates.
    pub fn assume(&mut self, comparison: Comparison, block: Block, is_in_force: impl Fn(Block) -> bool) {
        let (pair, predicate) = ordered(comparison);
        let latest = self.latest.entry(pair).or_default();
        let known = innermost(&self.entries, latest, is_in_force);
        let outer = latest.replace(self.entries.len() as u32);
        self.entries.push(Entry { block, relations: known & Relations::of(predicate), outer });
    }

    /// The outcome of the comparison, if the entries that are in force decide it.
    pub fn decide(&mut self, comparison: Comparison, is_in_force: impl Fn(Block) -> bool) -> Option<bool> {
        let (pair, predicate) = ordered(comparison);
        innermost(&self.entries, self.latest.get_mut(&pair)?, is_in_force).decide(predicate)
    }
}

/// The relations that the chain from `latest` allows. An entry that is not in force never will be again, and is dropped.
fn innermost(entries: &[Entry], latest: &mut Option<u32>, is_in_force: impl Fn(Block) -> bool) -> Relations {
    while let Some(entry) = latest.map(|at| entries[at as usize]) {
        if is_in_force(entry.block) {
            return entry.relations;
        }
        *latest = entry.outer;
    }
    Relations::all()
}

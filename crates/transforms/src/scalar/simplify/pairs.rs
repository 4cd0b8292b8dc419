//! The known relations, such as less or equal, between pairs of values that dominating branches have compared.

use midge_analysis::Relations;
use midge_ir::{Block, Op, Value};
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

/// The pair that `comparison` compares, with the lower id first, and the relations in which it is `truth`.
fn ordered(comparison: Op, truth: bool) -> Option<((Value, Value), Relations)> {
    let (lhs, rhs, accepted) = match comparison {
        Op::Compare { predicate, lhs, rhs, .. } => {
            let predicate = if truth { predicate } else { predicate.negated() };
            (lhs, rhs, Relations::of(if lhs < rhs { predicate } else { predicate.swapped() }))
        }
        Op::FloatCompare { predicate, lhs, rhs, .. } => {
            let predicate = if truth { predicate } else { predicate.negated() };
            (lhs, rhs, Relations::of_float(if lhs < rhs { predicate } else { predicate.swapped() }))
        }
        _ => return None,
    };
    Some(((lhs.min(rhs), lhs.max(rhs)), accepted))
}

impl Pairs {
    /// Notes that `comparison`, if it is one, is `truth` wherever `block`, the current one, dominates.
    pub fn assume(&mut self, comparison: Op, truth: bool, block: Block, is_in_force: impl Fn(Block) -> bool) {
        let Some((pair, relations)) = ordered(comparison, truth) else { return };
        let latest = self.latest.entry(pair).or_default();
        let known = innermost(&self.entries, latest, is_in_force);
        let outer = latest.replace(self.entries.len() as u32);
        self.entries.push(Entry { block, relations: known & relations, outer });
    }

    /// The outcome of `comparison`, if the entries that are in force decide it.
    pub fn decide(&mut self, comparison: Op, is_in_force: impl Fn(Block) -> bool) -> Option<bool> {
        let (pair, accepted) = ordered(comparison, true)?;
        innermost(&self.entries, self.latest.get_mut(&pair)?, is_in_force).is_among(accepted)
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

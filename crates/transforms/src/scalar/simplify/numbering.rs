//! Value numbering, or common subexpression elimination: finding an earlier instruction that computes the same thing.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use midge_ir::{Block, Flags, Function, Op, Value, spread_hash};
use rustc_hash::FxBuildHasher;

/// The pure instructions and phis seen so far, each with its hash.
pub(super) struct Numbering(HashTable<(u32, Value)>);

impl Numbering {
    pub fn new(function: &Function) -> Self {
        Self(HashTable::with_capacity(function.value_bound() / 3))
    }

    /// An instruction like `inst`, flags aside, whose block `is_usable`. If there is none, `inst` is entered.
    #[inline]
    pub fn find_or_add(
        &mut self,
        function: &Function,
        inst: Value,
        is_usable: impl Fn(Block) -> bool,
    ) -> Option<Value> {
        let hash = hash(function, inst);
        let Some((_, twin)) = self
            .0
            .find_mut(spread_hash(hash), |&(known, other)| known == hash && are_alike(function, inst, other))
        else {
            self.0.insert_unique(spread_hash(hash), (hash, inst), |&(hash, _)| spread_hash(hash));
            return None;
        };
        if function.block_of(*twin).is_some_and(is_usable) {
            return Some(*twin);
        }
        *twin = inst;
        None
    }
}

/// `op` without flags, and with operands that may be swapped in the order of their ids.
#[inline]
fn canonical(op: Op) -> Op {
    match op {
        Op::Binary { op, lhs, rhs, .. } if op.is_commutative() && lhs > rhs => Op::binary(op, rhs, lhs),
        Op::Compare { predicate, lhs, rhs, .. } if lhs > rhs => Op::compare(predicate.swapped(), rhs, lhs),
        _ => op.with_flags(Flags::empty()),
    }
}

/// A hash that is the same for instructions that [`are_alike`].
#[inline]
fn hash(function: &Function, inst: Value) -> u32 {
    let pair = |a: Value, b: Value| {
        u64::from(a.as_u32().min(b.as_u32())) << 32 | u64::from(a.as_u32().max(b.as_u32()))
    };
    // The commonest operations are hashed as one or two words.
    let hash = match *function.op(inst) {
        Op::Address { base, index, scale, offset, .. } => {
            FxBuildHasher.hash_one((pair(base, index.expand().unwrap_or(base)), offset, scale))
        }
        Op::Binary { op, lhs, rhs, .. } => FxBuildHasher.hash_one((pair(lhs, rhs), op)),
        Op::Compare { lhs, rhs, .. } => FxBuildHasher.hash_one(pair(lhs, rhs)),
        Op::Cast { value, .. } => FxBuildHasher.hash_one((value, function.ty(inst))),
        Op::Phi { .. } => FxBuildHasher.hash_one((function.block_of(inst), function.sources(inst))),
        op => FxBuildHasher.hash_one(canonical(op)),
    };
    hash as u32
}

#[inline]
fn are_alike(function: &Function, a: Value, b: Value) -> bool {
    function.ty(a) == function.ty(b)
        && match (*function.op(a), *function.op(b)) {
            (Op::Phi { .. }, Op::Phi { .. }) => {
                function.block_of(a) == function.block_of(b) && function.sources(a) == function.sources(b)
            }
            (a, b) => canonical(a) == canonical(b),
        }
}

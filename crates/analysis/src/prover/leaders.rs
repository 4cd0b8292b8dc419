//! Classes of equal values. The *leader* of a class is the value that replaces the others.
//!
//! Values are equal if a test says so, or if they lie on a cycle of `≤`, as in `x ≤ z ≤ y = x`.

use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{CastOp, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::Solver;

/// How long a chain of leaders is followed, and among how many of the latest orders a cycle is looked for.
const REACH: usize = 16;

type Values = SmallVec<[Value; 4]>;

impl Solver<'_> {
    /// The best of the values that `value` is known to equal: a constant, then a parameter, then the one that dominates.
    pub(super) fn leader(&self, value: Value) -> Value {
        let next = |&value: &Value| self.knowledge.get(value)?.leader.expand();
        std::iter::successors(Some(value), next).take(REACH).last().unwrap_or(value)
    }

    /// Gives two equal values, of which neither is poison, the same leader.
    pub(super) fn unite(&mut self, a: Value, b: Value) {
        let function = self.function;
        // An address as an integer may be turned back into a pointer, and must then still be based on its own.
        if [a, b].iter().any(|&value| matches!(function.op(value), Op::Cast { op: CastOp::PtrToInt, .. })) {
            return;
        }
        let [a, b] = [a, b].map(|value| self.leader(value));
        let rank = |value| {
            let depth = function.block_of(value).map(|block| self.dominators.depth(block));
            (!function.op(value).is_constant(), depth, value)
        };
        let (leader, follower) = if rank(a) < rank(b) { (a, b) } else { (b, a) };
        if leader != follower && !function.op(follower).is_constant() {
            self.knowledge.edit(follower).leader = leader.into();
            self.knowledge.equalities += 1;
        }
    }

    /// Unites `value` with all that are both at least and at most it.
    pub(super) fn unite_cycles(&mut self, value: Value) {
        if self.knowledge.at_most.len() < 2 {
            return;
        }
        for signedness in [Unsigned, Signed] {
            let recent =
                self.knowledge.at_most.iter().rev().take(REACH).filter(|order| order.2 == signedness);
            let orders: SmallVec<[[Value; 2]; REACH]> =
                recent.map(|&(low, high, _)| [self.leader(low), self.leader(high)]).collect();
            let start = self.leader(value);
            let above = reached(start, orders.iter().copied());
            let below = reached(start, orders.iter().map(|&[low, high]| [high, low]));
            above[1..]
                .iter()
                .filter(|other| below.contains(other))
                .for_each(|&other| self.unite(start, other));
        }
    }
}

/// `start`, and then the values that `edges` lead to from it.
fn reached(start: Value, edges: impl Iterator<Item = [Value; 2]> + Clone) -> Values {
    let (mut found, mut visited): (Values, _) = (smallvec![start], 0);
    while let Some(&value) = found.get(visited) {
        for [from, to] in edges.clone() {
            if from == value && !found.contains(&to) {
                found.push(to);
            }
        }
        visited += 1;
    }
    found
}

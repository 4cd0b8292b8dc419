//! Optimistic global value numbering of phis (Simpson's RPO algorithm, 1996). It merges the phis that are equal only
//! because they feed each other around a loop.
//!
//! ```text
//!   a = phi(x, c)    b = phi(x, d)        c = phi(a, y)    d = phi(b, y)
//! ```
//!
//! Here `a` equals `b` only if `c` equals `d`, and the other way round, so the [simplifier](crate::simplify), which is
//! pessimistic, merges neither. This pass numbers the phis optimistically: it assumes that a source which it has not yet
//! visited agrees with the others, and iterates to a fixed point. If `y` were the same as `x`, all four would become `x`.
//! Load elimination leaves many such cycles of phis.
//!
//! Time: O(sources of phis), for a bounded number of rounds. Preserves the control-flow graph.

use std::hash::{Hash, Hasher};

use midge_ir::{Block, Function, Kinds, PackedOption, SecondaryMap, Value};
use rustc_hash::{FxHashMap, FxHasher};

use crate::{Changed, Context, edit};

/// The most rounds. Each loop in a nest needs about one. Without a fixed point by then, the pass changes nothing.
const ROUNDS: usize = 10;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::PHI) {
        return Changed::No;
    }
    let order = context.analyses.order(function);
    let joins = order.reverse_postorder().iter().copied().filter(|&block| function.has_phis(block));

    if !joins.clone().any(|block| order.is_header(function, block)) {
        return Changed::No;
    }
    let joins: Vec<Block> = joins.collect();
    let mut numbering =
        Numbering { function, leaders: function.value_table(), met: FxHashMap::default(), found: Vec::new() };
    if !(0..ROUNDS).any(|_| numbering.go_round(&joins) == Changed::No) {
        return Changed::No;
    }
    let leaders = numbering.leaders;
    for block in joins {
        function.edit_phis(block, |function, phi| {
            let Some(leader) = leaders[phi].expand().filter(|&leader| leader != phi) else { return };
            if function.block_of(leader) == Some(block) {
                edit::keep_common_promises(function, context.module, leader, phi);
            }
            function.replace(phi, leader);
        });
    }
    edit::sweep(function)
}

struct Numbering<'a> {
    function: &'a Function,
    /// What each phi that has been seen is taken to be: itself, an earlier phi of its block, or its one source.
    leaders: SecondaryMap<Value, PackedOption<Value>>,
    /// The phis that are their own leaders in this round, by the hash of their block and sources.
    met: FxHashMap<u64, Value>,
    /// The new leaders of one block's phis, which all take their values at once.
    found: Vec<Value>,
}

impl Numbering<'_> {
    fn go_round(&mut self, joins: &[Block]) -> Changed {
        let (function, mut changed) = (self.function, Changed::No);
        self.met.clear();
        for &block in joins {
            for phi in function.phis(block) {
                let leader = self.only_source(phi).unwrap_or_else(|| self.twin(block, phi));
                self.found.push(leader);
            }
            for (phi, leader) in function.phis(block).zip(self.found.drain(..)) {
                changed |= Changed::when(self.leaders[phi] != leader.into());
                self.leaders[phi] = leader.into();
            }
        }
        changed
    }

    /// What each source of `phi` is taken to be, or nothing for a phi that has not been seen.
    fn sources(&self, phi: Value) -> impl Iterator<Item = Option<Value>> {
        self.function.sources(phi).iter().map(|&source| match self.function.op(source).is_phi() {
            true => self.leaders[source].expand(),
            false => Some(source),
        })
    }

    fn only_source(&self, phi: Value) -> Option<Value> {
        let mut seen = self.sources(phi).flatten();
        seen.next().filter(|&first| seen.all(|source| source == first))
    }

    /// The first phi of `block` that has the sources of `phi`.
    fn twin(&mut self, block: Block, phi: Value) -> Value {
        let mut hasher = FxHasher::default();
        block.hash(&mut hasher);
        self.sources(phi).for_each(|source| source.hash(&mut hasher));
        let first = *self.met.entry(hasher.finish()).or_insert(phi);
        let is_alike =
            || self.function.block_of(first) == Some(block) && self.sources(first).eq(self.sources(phi));
        if first == phi || is_alike() { first } else { phi }
    }
}

//! Block frequencies: how often each block runs, for one call of its function (Wu and Larus, 1994).
//!
//! A branch's probabilities come from its weights, or else from two guesses: exceptions are rare, and loops repeat.
//! One walk sends each block's share along its edges. Within a loop the header has a share of 1, so the share that does
//! not come back to it tells how often the loop repeats. All that enters a loop also leaves it.
//! A pass that needs only to tell hot from cold asks [`is_unlikely`] of an edge, or for the [`cold_blocks`].
//!
//! Time: O(blocks + edges).

use midge_ir::{Block, EntitySet, Function, Op, Predecessor, Predicate, SecondaryMap};
use smallvec::SmallVec;

use crate::{Analyses, BlockOrder, Comparison, Loop, Loops};

/// The guessed weights of an edge that leaves a loop, and of any other that is not exceptional.
const LEAVING: f32 = 1.0 / 15.0;
const USUAL: f32 = 1.0;
/// The guessed weight of an edge on which two values are equal.
const EQUAL: f32 = 0.4;

/// How far the weights are believed.
#[derive(Clone, Copy)]
struct Trust {
    /// The guessed weight of an edge to a throw or a failure.
    exceptional: f32,
    /// The most iterations that a loop is assumed to run.
    most_rounds: f32,
}

const GUESSED: Trust = Trust { exceptional: 1.0 / 2048.0, most_rounds: 4096.0 };
const MEASURED: Trust = Trust { exceptional: 1e-20, most_rounds: 1e9 };

/// Loops that are nested deeper count as running once. This bounds the work, and keeps the numbers finite.
const DEEPEST: u32 = 8;

/// An edge is unlikely if the other way from its branch is taken this many times as often.
const UNLIKELY: u64 = 32;

/// Whether edge number `index` out of `from` is one of two, and their weights say that it is seldom taken.
#[inline]
pub fn is_unlikely(function: &Function, from: Block, index: usize) -> bool {
    let edges = function.outgoing(from);
    edges.len() == 2 && u64::from(edges[index].weight) * UNLIKELY < edges[1 - index].weight.into()
}

/// Whether the edges out of `block` have weights.
#[inline]
pub fn is_weighed(function: &Function, block: Block) -> bool {
    function.outgoing(block).iter().any(|edge| edge.weight != 0)
}

/// The probability of each edge out of `block`, by their weights. Without any, they are all alike.
pub fn probabilities(function: &Function, block: Block) -> SmallVec<[f64; 4]> {
    let edges = function.outgoing(block);
    let total: f64 = edges.iter().map(|edge| f64::from(edge.weight)).sum();
    edges
        .iter()
        .map(|edge| if total == 0.0 { 1.0 / edges.len() as f64 } else { f64::from(edge.weight) / total })
        .collect()
}

/// The same, with guesses where there are no weights (Ball and Larus, 1993): control avoids the `cold` blocks, and a test for
/// equality mostly fails.
pub fn guessed_probabilities(
    function: &Function,
    block: Block,
    cold: &EntitySet<Block>,
) -> SmallVec<[f64; 4]> {
    if is_weighed(function, block) {
        return probabilities(function, block);
    }
    let weight = |(index, to): (usize, Block)| match Comparison::on_edge(
        function,
        Predecessor { block, index: index as u32 },
    ) {
        _ if cold.contains(to) => GUESSED.exceptional,
        Some(test) if test.predicate == Predicate::Eq => EQUAL,
        _ => USUAL,
    };
    let weights: SmallVec<[f64; 4]> =
        function.successors(block).enumerate().map(weight).map(f64::from).collect();
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

/// The blocks on error paths: those that lead only to a throw, and those that only exceptions and unlikely edges lead to.
pub fn cold_blocks(function: &Function, order: &BlockOrder) -> EntitySet<Block> {
    let mut cold = order.throw_blocks(function);
    // If the function does nothing else, this is no error path.
    if cold.contains(function.entry()) {
        cold.clear();
    }
    let mut cycles = function.block_table::<Option<Block>>();
    for (block, cycle) in order.with_cycles(function).skip(1) {
        cycles[block] = cycle;
        // A loop's exit is unlikely in each iteration, but is taken in the end.
        let is_rare = |&Predecessor { block: from, index }: &Predecessor| {
            cold.contains(from) || is_unlikely(function, from, index as usize) && cycles[from] == cycle
        };
        if function.op(function.first_non_phi(block)).is_pad() || function.incoming(block).iter().all(is_rare)
        {
            cold.insert(block);
        }
    }
    cold
}

/// How often each block of a function runs, if the entry runs once.
///
/// ```
/// use midge_analysis::{Analyses, BlockFrequencies};
///
/// let module = midge_llvm::read(br#"
///     define void @wait(i1 %again) {
///     entry:
///       br label %loop
///     loop:
///       br i1 %again, label %loop, label %done, !prof !{!"branch_weights", i32 3, i32 1}
///     done:
///       ret void
///     }"#)?;
/// let function = module.functions().next().unwrap();
/// let frequencies = BlockFrequencies::new(function, &mut Analyses::default());
/// assert!(function.blocks().map(|block| frequencies.of(block)).eq([1.0, 4.0, 1.0]));
/// # Ok::<(), midge_llvm::ReadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlockFrequencies(SecondaryMap<Block, f32>);

impl BlockFrequencies {
    /// Estimates the frequencies in `function`.
    pub fn new(function: &Function, analyses: &mut Analyses) -> Self {
        Self::with_trust(function, analyses, GUESSED)
    }

    /// The same, where the weights are a profile's. A loop may then run very often, and nothing is thought to throw.
    pub(crate) fn measured(function: &Function, analyses: &mut Analyses) -> Self {
        Self::with_trust(function, analyses, MEASURED)
    }

    fn with_trust(function: &Function, analyses: &mut Analyses, trust: Trust) -> Self {
        let (order, loops) = (analyses.order(function), analyses.loops(function));
        let blocks = loops.layout().unwrap_or(order.reverse_postorder());
        let mut walk = Walk {
            function,
            trust,
            loops: &loops,
            throwing: order.throw_blocks(function),
            shares: function.block_table(),
            owners: function.block_table(),
            factors: SecondaryMap::with_default(1.0),
            open: Vec::new(),
        };
        walk.shares[function.entry()] = 1.0;
        blocks.iter().for_each(|&block| walk.visit(block));
        walk.close_loops_without(function.entry());

        let Walk { mut shares, owners, mut factors, .. } = walk;
        for id in loops.outermost_first() {
            factors[id] = f32::MAX.min(factors[id] * loops.parent(id).map_or(1.0, |parent| factors[parent]));
        }
        blocks.iter().for_each(|&block| shares[block] *= owners[block].map_or(1.0, |id| factors[id]));
        Self(shares)
    }

    /// The frequency of `block`, which is zero if it is unreachable.
    #[inline]
    pub fn of(&self, block: Block) -> f32 {
        self.0[block]
    }
}

struct Walk<'a> {
    function: &'a Function,
    trust: Trust,
    loops: &'a Loops,
    throwing: EntitySet<Block>,
    /// How often each block runs per iteration of its owner, the innermost loop around it that is not nested too deeply
    /// to count.
    shares: SecondaryMap<Block, f32>,
    owners: SecondaryMap<Block, Option<Loop>>,
    /// How often each loop's header runs per iteration of the loop around it.
    factors: SecondaryMap<Loop, f32>,
    /// The loops around the block in hand, the innermost last.
    open: Vec<OpenLoop>,
}

struct OpenLoop {
    id: Loop,
    /// The share that entered it.
    entering: f32,
    /// The target of each exit edge, and how often that edge is taken per iteration.
    exits: Vec<(Block, f32)>,
}

impl Walk<'_> {
    fn visit(&mut self, block: Block) {
        self.close_loops_without(block);
        if let Some(id) = self.loops.innermost(block)
            && self.loops.header(id) == block
            && self.loops.depth(block) <= DEEPEST
        {
            let entering = std::mem::replace(&mut self.shares[block], 1.0);
            self.open.push(OpenLoop { id, entering, exits: Vec::new() });
        }
        self.owners[block] = self.open.last().map(|open| open.id);

        let edges = self.function.outgoing(block);
        let is_weighed = is_weighed(self.function, block);
        let weight = |this: &Self, edge: &midge_ir::Successor| match is_weighed {
            true => edge.weight as f32,
            false => this.guessed_weight(edge.block),
        };
        let unit = self.shares[block] / edges.iter().map(|edge| weight(self, edge)).sum::<f32>();
        edges.iter().for_each(|edge| self.send(edge.block, unit * weight(self, edge)));
    }

    fn guessed_weight(&self, to: Block) -> f32 {
        let first = self.function.op(self.function.first_non_phi(to));
        if self.throwing.contains(to) || matches!(first, Op::LandingPad { .. }) {
            self.trust.exceptional
        } else if self.open.last().is_some_and(|open| !self.loops.contains(open.id, to)) {
            LEAVING
        } else {
            USUAL
        }
    }

    /// Adds `share` to the block `to`, or keeps it until the loop that it leaves has been seen whole.
    fn send(&mut self, to: Block, share: f32) {
        match self.open.last_mut() {
            Some(open) if !self.loops.contains(open.id, to) => open.exits.push((to, share)),
            Some(open) if self.loops.header(open.id) == to => {}
            _ => {
                // An edge into the side of an irreducible loop counts as one to its header.
                let depth = self.loops.depth(to).min(DEEPEST) as usize;
                let around = std::iter::successors(self.loops.innermost(to), |&id| self.loops.parent(id));
                let entered = around.take(depth.saturating_sub(self.open.len())).last();
                self.shares[entered.map_or(to, |id| self.loops.header(id))] += share;
            }
        }
    }

    fn close_loops_without(&mut self, block: Block) {
        while let Some(open) = self.open.pop_if(|open| !self.loops.contains(open.id, block)) {
            let leaving: f32 = open.exits.iter().map(|exit| exit.1).sum();
            self.factors[open.id] = open.entering / leaving.max(1.0 / self.trust.most_rounds);
            for (to, share) in open.exits.into_iter().filter(|exit| exit.1 > 0.0) {
                self.send(to, open.entering * share / leaving);
            }
        }
    }
}

//! The inequality graph: assume relations between integers, ask for others, enter and leave scopes.
//!
//! An edge says that a short linear [`Sum`] is at least zero. Most join two unknowns, as `a ≤ b + c`, but an edge
//! may also say `a + b ≤ n` or `2q ≤ x`. The graph is never closed. A question is answered by a breadth-first
//! search that removes one unknown from it at a time, by an edge or by a bound, until only a constant is left.
//!
//! Assuming and leaving take constant time for each edge, and a search has a budget in steps.

use std::hash::BuildHasher;

use crate::values::affine::{Affine, common_divisor};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

/// How many of an unknown's edges a search follows, the newest first.
const MOST_EDGES: usize = 12;
/// How many goals one search may expand: differences of two unknowns, which only follow a chain, and others.
const MOST_DIFFERENCES: u32 = 2048;
const MOST_OTHERS: u32 = 32;

/// An integer that is known only through its bounds and the inequalities that mention it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub struct Unknown(u32);

impl Unknown {
    /// How many unknowns were made before this one.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A constant plus multiples of unknowns.
pub type Sum = Affine<Unknown>;

impl From<Unknown> for Sum {
    #[inline]
    fn from(unknown: Unknown) -> Self {
        Self::of(unknown)
    }
}

/// A set of inequalities, each with a `Reason`.
///
/// ```
/// use midge_analysis::Inequalities;
///
/// let mut graph = Inequalities::default();
/// let [i, n, length] = [(); 3].map(|()| graph.unknown(0, 1 << 62));
/// graph.assume_at_most(n, length, 0, "n is within the slice");
///
/// let scope = graph.enter();
/// graph.assume_at_most(i, n, -1, "the loop goes on");
/// assert!(graph.proves_at_most(i, length, -1));
/// assert_eq!(graph.reasons().count(), 2);
///
/// graph.leave(scope);
/// assert!(!graph.proves_at_most(i, length, -1));
/// ```
pub struct Inequalities<Reason> {
    nodes: Vec<Node>,
    edges: Vec<(Sum, Reason)>,
    log: Vec<Change>,
    /// Chains of the edges that bound one unknown on one side: an edge, and the previous link.
    links: Vec<(u32, Option<u32>)>,
    /// The goals of the latest search, any of which implies the first.
    goals: Vec<Goal>,
    /// For each hash of a goal's terms, the largest constant so far, which gives the easiest goal.
    seen: FxHashMap<u64, i128>,
    proof: Option<usize>,
    steps: u64,
}

/// An unknown's lower side, then its upper side.
type Node = [Side; 2];

#[derive(Clone, Copy)]
struct Side {
    bound: i128,
    newest_link: Option<u32>,
    edge_count: u32,
}

enum Change {
    Edge,
    Bound { unknown: Unknown, side: usize, old: i128 },
}

struct Goal {
    sum: Sum,
    /// The goal that this one implies, and the edge by which it does.
    origin: Option<(usize, Option<u32>)>,
}

/// A checkpoint to which the graph can be rolled back.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Scope(usize);

/// Which side of an unknown matters to a sum in which it has `coefficient`: a positive one needs a lower bound.
#[inline]
fn side_of(coefficient: i32) -> usize {
    usize::from(coefficient < 0)
}

impl<Reason> Default for Inequalities<Reason> {
    fn default() -> Self {
        Self {
            nodes: Vec::new(),
            edges: Vec::new(),
            log: Vec::new(),
            links: Vec::new(),
            goals: Vec::new(),
            seen: FxHashMap::default(),
            proof: None,
            steps: 0,
        }
    }
}

impl<Reason: Copy> Inequalities<Reason> {
    /// A new unknown between two bounds of at most 65 bits. It outlasts every scope.
    pub fn unknown(&mut self, least: i128, greatest: i128) -> Unknown {
        debug_assert!(-1 << 65 <= least && greatest <= 1 << 65);
        self.nodes.push([least, greatest].map(|bound| Side { bound, newest_link: None, edge_count: 0 }));
        Unknown(self.nodes.len() as u32 - 1)
    }

    /// Opens a scope.
    #[inline]
    pub fn enter(&self) -> Scope {
        Scope(self.log.len())
    }

    /// Forgets all that was assumed since `scope` was opened.
    #[inline]
    pub fn leave(&mut self, scope: Scope) {
        for change in self.log.drain(scope.0..).rev() {
            match change {
                Change::Bound { unknown, side, old } => self.nodes[unknown.index()][side].bound = old,
                Change::Edge => {
                    let (sum, _) = self.edges.pop().expect("each edge is logged");
                    for &(unknown, coefficient) in sum.terms().iter().rev() {
                        let side = &mut self.nodes[unknown.index()][side_of(coefficient)];
                        side.newest_link = self.links.pop().and_then(|(_, previous)| previous);
                        side.edge_count -= 1;
                    }
                }
            }
        }
    }

    /// Assumes that `unknown` is between `least` and `greatest`.
    #[inline]
    pub fn narrow(&mut self, unknown: Unknown, least: i128, greatest: i128) {
        let [lower, upper] = self.nodes[unknown.index()].map(|side| side.bound);
        // Crossed bounds would mean that the code is unreachable, so it is sound to clamp them until they meet.
        let least = least.clamp(lower, upper);
        for (side, old, new) in [(0, lower, least), (1, upper, greatest.clamp(least, upper))] {
            if new != old {
                self.log.push(Change::Bound { unknown, side, old });
                self.nodes[unknown.index()][side].bound = new;
            }
        }
    }

    /// Assumes that `sum` is at least zero.
    pub fn assume(&mut self, sum: Sum, reason: Reason) {
        let sum = sum.reduced();
        match *sum.terms() {
            [] => {}
            [(unknown, 1)] => self.narrow(unknown, -sum.constant, i128::MAX),
            [(unknown, _)] => self.narrow(unknown, i128::MIN, sum.constant),
            _ if self.bounds(&sum).0 >= 0 => {}
            _ => {
                for &(unknown, coefficient) in sum.terms() {
                    let side = &mut self.nodes[unknown.index()][side_of(coefficient)];
                    self.links
                        .push((self.edges.len() as u32, side.newest_link.replace(self.links.len() as u32)));
                    side.edge_count += 1;
                }
                self.edges.push((sum, reason));
                self.log.push(Change::Edge);
            }
        }
    }

    /// Assumes that `a ≤ b + offset`.
    pub fn assume_at_most(&mut self, a: impl Into<Sum>, b: impl Into<Sum>, offset: i128, reason: Reason) {
        if let Some(room) = b.into().minus(&a.into()) {
            self.assume(room.offset(offset), reason);
        }
    }

    /// Assumes that `a = b`.
    pub fn assume_equal(&mut self, a: Sum, b: Sum, reason: Reason) {
        self.assume_at_most(a, b, 0, reason);
        self.assume_at_most(b, a, 0, reason);
    }

    /// The sums that are now assumed to be at least zero, the oldest first.
    pub fn edges(&self) -> impl DoubleEndedIterator<Item = &Sum> {
        self.edges.iter().map(|(sum, _)| sum)
    }

    /// Whether any edge mentions `unknown`.
    #[inline]
    pub fn has_edges(&self, unknown: Unknown) -> bool {
        self.nodes[unknown.index()].iter().any(|side| side.edge_count > 0)
    }

    /// The least and greatest value of `sum`, by its unknowns' bounds alone.
    #[inline]
    pub fn bounds(&self, sum: &Sum) -> (i128, i128) {
        sum.terms().iter().fold((sum.constant, sum.constant), |(least, greatest), &(unknown, coefficient)| {
            let end = |side: usize| self.nodes[unknown.index()][side].bound * i128::from(coefficient);
            (least + end(side_of(coefficient)), greatest + end(1 - side_of(coefficient)))
        })
    }

    /// Whether `a ≤ b + offset` can be shown.
    pub fn proves_at_most(&mut self, a: impl Into<Sum>, b: impl Into<Sum>, offset: i128) -> bool {
        b.into().minus(&a.into()).is_some_and(|room| self.proves(room.offset(offset)))
    }

    /// Whether it can be shown that `sum` is at least zero.
    pub fn proves(&mut self, sum: Sum) -> bool {
        self.goals.clear();
        self.seen.clear();
        self.proof = None;
        self.offer(sum, None);
        let (mut at, mut differences, mut others) = (0, MOST_DIFFERENCES, MOST_OTHERS);
        while self.proof.is_none() && at < self.goals.len() {
            let is_difference = matches!(self.goals[at].sum.terms(), [(_, 1), (_, -1)] | [(_, -1), (_, 1)]);
            let budget = if is_difference { &mut differences } else { &mut others };
            if *budget > 0 {
                *budget -= 1;
                self.expand(at);
            }
            at += 1;
        }
        self.proof.is_some()
    }

    /// Offers each goal that has one unknown fewer than goal number `at`. Every unknown must go in the end, so
    /// it is enough to try one of them: the one that leaves the fewest choices.
    fn expand(&mut self, at: usize) {
        let sum = self.goals[at].sum;
        let side =
            |&(unknown, coefficient): &(Unknown, i32)| self.nodes[unknown.index()][side_of(coefficient)];
        let Some((position, side)) =
            sum.terms().iter().map(side).enumerate().min_by_key(|(_, side)| side.edge_count)
        else {
            return;
        };
        let (unknown, coefficient) = sum.terms()[position];
        let edges: SmallVec<[u32; MOST_EDGES]> = self.edges_for((unknown, coefficient)).collect();
        for edge in edges {
            let known = &self.edges[edge as usize].0;
            let (needed, given) = (coefficient.abs(), known.coefficient(unknown).abs());
            let divisor = common_divisor(needed, given);
            // For integers, `k × goal > -k` implies `goal ≥ 0`, so the scaled goal may be weakened by `k - 1`.
            if let Some(rest) = sum.combine(given / divisor, known, -needed / divisor) {
                self.offer(rest.offset(i128::from(given / divisor) - 1), Some((at, Some(edge))));
            }
            if self.proof.is_some() {
                return;
            }
        }
        self.offer(sum.substitute(position, side.bound), Some((at, None)));
    }

    fn offer(&mut self, sum: Sum, origin: Option<(usize, Option<u32>)>) {
        self.steps += 1;
        let sum = sum.reduced();
        let (least, greatest) = self.bounds(&sum);
        if least >= 0 {
            self.proof.get_or_insert(self.goals.len());
        } else if greatest < 0 && origin.is_some() || !self.is_new(&sum) {
            return;
        }
        self.goals.push(Goal { sum, origin });
    }

    /// Whether `sum` is easier to prove than any goal so far with the same terms.
    fn is_new(&mut self, sum: &Sum) -> bool {
        const FEW: usize = 16;
        if self.goals.len() < FEW {
            return !self
                .goals
                .iter()
                .any(|goal| goal.sum.terms() == sum.terms() && goal.sum.constant >= sum.constant);
        }
        let best = self.seen.entry(FxBuildHasher.hash_one(sum.terms())).or_insert(i128::MIN);
        std::mem::replace(best, sum.constant.max(*best)) < sum.constant
    }

    /// The reasons of the edges that the latest proof used.
    pub fn reasons(&self) -> impl Iterator<Item = Reason> {
        let steps = std::iter::successors(self.proof.and_then(|at| self.goals[at].origin), |&(at, _)| {
            self.goals[at].origin
        });
        steps.filter_map(|(_, edge)| Some(self.edges.get(edge? as usize)?.1))
    }

    /// The unknowns of which more would have to be known for the latest search to succeed, the nearest first, with repeats.
    pub fn met(&self) -> impl Iterator<Item = Unknown> {
        let first = self.goals.iter().take(1).flat_map(|goal| goal.sum.terms());
        let neighbours = first
            .clone()
            .flat_map(|&term| self.edges_for(term))
            .flat_map(|edge| self.edges[edge as usize].0.terms());
        first
            .chain(neighbours)
            .chain(self.goals.iter().skip(1).flat_map(|goal| goal.sum.terms()))
            .map(|&(unknown, _)| unknown)
    }

    /// The newest edges that can take a term out of a goal.
    fn edges_for(&self, (unknown, coefficient): (Unknown, i32)) -> impl Iterator<Item = u32> {
        let newest = self.nodes[unknown.index()][side_of(coefficient)].newest_link;
        let links = std::iter::successors(newest, |&link| self.links[link as usize].1);
        links.take(MOST_EDGES).map(|link| self.links[link as usize].0)
    }

    /// How much searching has been done so far.
    #[inline]
    pub fn steps(&self) -> u64 {
        self.steps
    }
}

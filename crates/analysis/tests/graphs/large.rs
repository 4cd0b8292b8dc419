//! Shapes on which a recursive algorithm would overflow its stack, and a quadratic one would take minutes.

use midge_analysis::{Analyses, CallGraph, IteratedFrontier, PostDominators};
use midge_ir::Global;

use super::*;

const N: usize = 100_000;

fn chain(length: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..length).map(|at| (at, at + 1))
}

/// Runs every analysis of the graph, and returns the greatest loop depth and the size of the iterated frontier of
/// all blocks.
fn measure(f: &Function) -> (u32, usize) {
    let mut analyses = Analyses::default();
    let (tree, loops, post) = (analyses.dominators(f), analyses.loops(f), PostDominators::new(f));
    for block in f.blocks() {
        assert_eq!(tree.common_dominator(block, f.entry()), f.entry());
        assert!(post.parent(block).is_none_or(|parent| post.post_dominates(parent, block)));
    }
    let mut joins = Vec::new();
    IteratedFrontier::default().compute(f, &tree, f.blocks(), &mut joins);
    (f.blocks().map(|block| loops.depth(block)).max().unwrap(), joins.len())
}

#[test]
fn a_deep_nest_of_loops() {
    let back_edges = (1..=N).map(|at| (2 * N + 1 - at, at));
    assert_eq!(measure(&graph(2 * N + 1, chain(2 * N).chain(back_edges))), (N as u32, N));
}

#[test]
fn a_deep_nest_with_many_entries_from_the_side() {
    let side = (1..=N).flat_map(|at| [(0, N + at), (N + at, N)]);
    let back_edges = (1..N).map(|at| (N, at));
    assert_eq!(measure(&graph(2 * N + 1, side.chain(chain(N)).chain(back_edges))), (N as u32 - 1, N));
}

#[test]
fn two_huge_switches_at_the_ends_of_a_chain() {
    let cases = (1..=N).flat_map(|at| [(0, N + at), (N, N + at)]);
    assert_eq!(measure(&graph(2 * N + 1, cases.chain(chain(N)))), (0, N));
}

#[test]
fn a_query_for_each_of_many_small_loops() {
    let f = graph(N + 1, chain(N).chain((1..=N).map(|at| (at, at))));
    let tree = Analyses::default().dominators(&f);
    let (mut iterated, mut joins) = (IteratedFrontier::default(), Vec::new());
    for block in f.blocks().skip(1) {
        iterated.compute(&f, &tree, [f.entry(), block], &mut joins);
        assert_eq!(joins, [block]);
    }
}

#[test]
fn a_long_chain_of_calls() {
    let globals = Vec::from_iter((0..N).map(Global::new));
    let calls = CallGraph::from_callees(N, |caller| {
        globals.get(caller.index() + 1..=caller.index() + 1).unwrap_or(&[])
    });
    assert!(calls.bottom_up().iter().eq(globals.iter().rev()));
}

//! Each analysis against its definition, evaluated by brute force on seeded random graphs.

mod calls;
mod cycles;
mod dominance;
mod large;
mod loops;
mod values;

use std::collections::BTreeSet;

use fastrand::Rng;
use midge_ir::{Block, EntityRef, Function, Module, Type};

type Blocks = BTreeSet<Block>;

/// A function of one `i32`, with `count` empty blocks and these edges.
fn graph(count: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Function {
    let mut module = Module::default();
    let global = module.declare_function(b"f", module.plain_signature(Type::VOID, &[Type::I32]));
    let mut function = Function::new(&module, global);
    for _ in 0..count {
        function.create_block();
    }
    for (from, to) in edges {
        function.add_edge(Block::new(from), Block::new(to));
    }
    function
}

/// A graph that may have duplicate edges, irreducible and endless cycles, and unreachable and removed blocks.
fn random_graph(rng: &mut Rng) -> Function {
    let count = rng.usize(1..24);
    let (spread, fan_out) = (rng.usize(1..=count), rng.usize(1..4));
    let mut edges = Vec::new();
    for from in 0..count {
        edges.extend((rng.u8(..8) > 0).then_some((from, from + 1)));
        for _ in 0..rng.usize(..=fan_out) {
            edges.push((from, rng.usize(from.saturating_sub(spread)..=from + spread)));
        }
    }
    edges.retain(|(_, to)| (1..count).contains(to));
    rng.shuffle(&mut edges);
    let mut function = graph(count, edges);
    for block in function.block_ids().skip(1) {
        if function.incoming(block).is_empty() && rng.bool() {
            function.remove_block(block);
        }
    }
    function
}

fn for_random_graphs(mut check: impl FnMut(Function, &mut Rng)) {
    for seed in 0..1000 {
        // Shown only if the test fails.
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        check(random_graph(&mut rng), &mut rng);
    }
}

/// The ends of the paths that start in `starts` and stay among the `allowed` blocks.
fn reach(f: &Function, starts: impl IntoIterator<Item = Block>, allowed: impl Fn(Block) -> bool) -> Blocks {
    let (mut seen, mut work) = (Blocks::new(), Vec::from_iter(starts));
    while let Some(block) = work.pop() {
        if allowed(block) && seen.insert(block) {
            work.extend(f.successors(block));
        }
    }
    seen
}

fn reachable(f: &Function) -> Blocks {
    reach(f, [f.entry()], |_| true)
}

/// The members of a list that must not repeat any.
fn set<T: Ord + Copy>(list: &[T]) -> BTreeSet<T> {
    let set = BTreeSet::from_iter(list.iter().copied());
    assert_eq!(set.len(), list.len(), "the list repeats a member");
    set
}

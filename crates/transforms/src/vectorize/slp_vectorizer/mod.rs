//! Vectorisation of straight-line code, by superword-level parallelism (SLP; Larsen and Amarasinghe, 2000).
//!
//! A run of stores to adjacent places is one vector store, if the values can be had as a vector. They can if they are
//! loaded from adjacent places, or computed alike from operands that can; any others are gathered lane by lane. The
//! vector code goes beside the scalar code, which stays as far as anything still needs it. So only accesses ever move.
//!
//! | Step | Module |
//! | --- | --- |
//! | Find the runs of stores, of the phis that add up adjacent numbers, and of the terms of a sum | `runs`, `sums`, `terms` |
//! | Find whether accesses may meet in one place | `layout` |
//! | Grow a graph of packs from those roots to their operands | `packs`, `likeness`, `prices` |
//! | Keep the parts of the graph that pay | `choice` |
//! | Make the code | `emit` |
//!
//! Time: O(instructions × log), since each scalar is tried in only a few packs. Preserves the control-flow graph.

mod choice;
mod emit;
mod layout;
mod likeness;
mod packs;
mod prices;
mod runs;
mod sums;
mod terms;

use midge_ir::Function;

use crate::opt_out::OptOut;
use crate::vectorize::common::target::Target;
use crate::{Changed, Context, dead_code};
use choice::Choice;
use layout::Layout;
use packs::{Graph, Recipe};
use runs::Run;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let module = context.module;
    if OptOut::Packing.is_stated(module, function.signature) {
        return Changed::No;
    }
    let (runs, sums, (terms, moved)) =
        (runs::find(module, function), sums::find(function), terms::find(function));
    let all = || runs.iter().chain(&sums).chain(&terms);
    let Some(target) = all().next().and_then(|_| Target::of(module, function)) else { return moved };
    let layout = Layout::new(module, function, &mut context.analyses, &runs);
    let mut graph = Graph::new(&layout, target);
    let choice = choose(&mut graph, all());
    if choice.roots.is_empty() {
        return moved;
    }
    for pack in choice.roots.iter().map(|&root| &graph.packs[root]) {
        let what = match pack.recipe {
            Recipe::Phi => "running totals",
            Recipe::Store(_) => "stores",
            _ => "terms",
        };
        context
            .remarks
            .done(function, pack.lanes[0], || format!("packed {} {what} into one", pack.lanes.len()));
    }
    let packs = graph.packs;
    emit::build(function, module, &packs, &choice);
    dead_code::remove(function, context.module);
    Changed::Yes
}

/// The widest roots that pay. Those that do not are tried once more, in halves.
fn choose<'a>(graph: &mut Graph, runs: impl Iterator<Item = &'a Run>) -> Choice {
    let wide = runs.flat_map(|run| graph.cover(run)).collect();
    let mut choice = Choice::of(graph, wide);
    let mut halves = Vec::new();
    for root in choice.sift(graph) {
        let lanes = graph.packs[root].lanes.clone();
        halves.extend(lanes.chunks(lanes.len() / 2).flat_map(|half| graph.cover(half)));
    }
    if !halves.is_empty() {
        choice = Choice::of(graph, [choice.roots, halves].concat());
        choice.sift(graph);
    }
    choice
}

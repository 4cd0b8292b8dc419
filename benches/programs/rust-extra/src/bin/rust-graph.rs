#[path = "../random.rs"]
mod random;
use petgraph::data::FromElements;
use petgraph::{algo, prelude::*};

const SIDE: u32 = 150;

fn main() {
    let mut random = random::Random(1);
    for _ in 0..32 {
        // A road map: shortest paths and a spanning tree.
        let mut roads = UnGraph::<(), u32>::default();
        let towns: Vec<_> = (0..SIDE * SIDE).map(|_| roads.add_node(())).collect();
        for at in 0..SIDE * SIDE {
            for next in [at + 1, at + SIDE] {
                if next < SIDE * SIDE && (next % SIDE != 0 || next == at + SIDE) {
                    roads.add_edge(at.into(), next.into(), 10 + random.below(30));
                }
            }
        }
        let distances: u64 =
            algo::dijkstra(&roads, towns[0], None, |e| *e.weight()).values().map(|&d| u64::from(d)).sum();
        let goal = random.below(SIDE * SIDE);
        let estimate = |n: NodeIndex| {
            let n = n.index() as u32;
            10 * ((n % SIDE).abs_diff(goal % SIDE) + (n / SIDE).abs_diff(goal / SIDE))
        };
        let (route, _) =
            algo::astar(&roads, towns[0], |n| n == goal.into(), |e| *e.weight(), estimate).unwrap();
        let tree = UnGraph::<(), u32>::from_elements(algo::min_spanning_tree(&roads));
        println!("{distances} {route} {}", tree.edge_weights().sum::<u32>());

        // A call graph: cycles, an order and dominators.
        let mut calls = DiGraphMap::<u32, ()>::new();
        for caller in 0..10_000 {
            calls.add_edge(random.below(caller + 1), caller + 1, ());
            calls.add_edge(caller, (caller + random.below(200)).saturating_sub(60), ());
        }
        let calls = calls.into_graph::<u32>();
        let dominators = algo::dominators::simple_fast(&calls, 0.into());
        let parents: usize =
            calls.node_indices().filter_map(|n| dominators.immediate_dominator(n)).map(|n| n.index()).sum();
        let cycles = algo::kosaraju_scc(&calls).len();
        let order = algo::toposort(&algo::condensation(calls, true), None).unwrap();
        println!("{parents} {cycles} {}", order[order.len() / 2].index());
    }
}

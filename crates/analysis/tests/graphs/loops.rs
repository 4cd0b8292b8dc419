//! The loop forest.

use midge_analysis::{Dominators, Loop, Loops};

use super::*;

/// Checks that the loops just inside `parent` are the cycles of `region`, and returns how many they hold in all.
fn check_region(
    f: &Function,
    tree: &Dominators,
    loops: &Loops,
    region: &Blocks,
    parent: Option<Loop>,
) -> usize {
    let onward = |block| reach(f, f.successors(block), |next| region.contains(&next));
    let (mut seen, mut count) = (Blocks::new(), 0);
    for &header in tree.order().reverse_postorder().iter().filter(|block| region.contains(block)) {
        if seen.contains(&header) {
            continue;
        }
        let mut body = Blocks::from_iter(onward(header).into_iter().filter(|&b| onward(b).contains(&header)));
        if body.is_empty() {
            assert_eq!(loops.innermost(header), parent);
            continue;
        }
        let id = loops.innermost(header).unwrap();
        assert_eq!((loops.header(id), loops.parent(id)), (header, parent));
        check_loop(f, tree, loops, id, &body);
        seen.extend(&body);
        body.remove(&header);
        count += 1 + check_region(f, tree, loops, &body, Some(id));
    }
    count
}

fn check_loop(f: &Function, tree: &Dominators, loops: &Loops, id: Loop, body: &Blocks) {
    let header = loops.header(id);
    assert_eq!(set(loops.blocks(id)), *body);
    assert_eq!(Blocks::from_iter(f.block_ids().filter(|&block| loops.contains(id, block))), *body);
    assert_eq!(loops.is_reducible(id), body.iter().all(|&block| tree.dominates(header, block)));

    let edges = || body.iter().flat_map(|&from| f.successors(from).map(move |to| (from, to)));
    let latches = edges().filter(|&(_, to)| to == header).map(|(from, _)| from);
    assert_eq!(Blocks::from_iter(loops.latches(f, id)), latches.collect());
    assert_eq!(
        BTreeSet::from_iter(loops.exits(f, id)),
        edges().filter(|(_, to)| !body.contains(to)).collect()
    );
}

#[test]
fn loops_are_the_cycles_that_remain_as_headers_are_taken_away() {
    let mut irreducible = 0;
    for_random_graphs(|f, _| {
        let tree = Dominators::new(&f);
        let loops = Loops::new(&f, &tree);
        assert_eq!(check_region(&f, &tree, &loops, &reachable(&f), None), loops.len());
        for block in f.block_ids() {
            let around = Vec::from_iter(loops.innermost_first().filter(|&id| loops.contains(id, block)));
            assert_eq!(
                Vec::from_iter(std::iter::successors(loops.innermost(block), |&id| loops.parent(id))),
                around
            );
            assert_eq!(loops.depth(block) as usize, around.len());
        }
        irreducible += loops.outermost_first().filter(|&id| !loops.is_reducible(id)).count();
    });
    assert!(irreducible > 100, "the random graphs are too tame");
}

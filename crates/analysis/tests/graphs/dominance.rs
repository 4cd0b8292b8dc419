//! Orders, dominators, post-dominators, frontiers, and the cache.

use std::rc::Rc;

use midge_analysis::{
    Analyses, BlockOrder, DominanceFrontiers, Dominators, IteratedFrontier, PostDominators,
};

use super::*;

#[test]
fn first_successors_come_first() {
    let f = graph(5, [(0, 3), (0, 1), (3, 2), (1, 2), (4, 2)]);
    assert_eq!(BlockOrder::new(&f).reverse_postorder(), [0, 3, 1, 2].map(Block::new));
}

#[test]
fn a_block_dominates_what_cannot_be_reached_without_it() {
    for_random_graphs(|f, _| {
        let (tree, live) = (Dominators::new(&f), reachable(&f));
        for a in f.block_ids() {
            let dominated = &live - &reach(&f, [f.entry()], |block| block != a);
            assert_eq!(set(tree.subtree(a)), dominated);
            for b in f.block_ids() {
                assert_eq!(tree.dominates(a, b), a == b || dominated.contains(&b));
            }
        }
    });
}

#[test]
fn the_shape_of_the_tree_follows_from_dominance() {
    for_random_graphs(|f, _| {
        let tree = Dominators::new(&f);
        let blocks = tree.order().reverse_postorder();
        let above = |block| blocks.iter().copied().filter(|&a| tree.dominates(a, block)).collect::<Vec<_>>();
        for &block in blocks {
            let chain = above(block);
            assert_eq!(tree.depth(block) as usize, chain.len() - 1);
            assert_eq!(tree.parent(block), chain.iter().copied().nth_back(1));
            assert!(
                tree.children(block).eq(blocks.iter().copied().filter(|&b| tree.parent(b) == Some(block)))
            );
            for &other in blocks {
                let nearest = chain.iter().copied().rfind(|&a| tree.dominates(a, other));
                assert_eq!(Some(tree.common_dominator(block, other)), nearest);
            }
        }
    });
}

#[test]
fn both_orders_go_backwards_only_to_close_a_cycle() {
    for_random_graphs(|f, _| {
        let tree = Dominators::new(&f);
        assert_eq!(set(tree.order().reverse_postorder()), reachable(&f));
        for (index, &from) in tree.preorder().iter().enumerate() {
            assert_eq!(tree.preorder_index(from) as usize, index);
            for to in f.successors(from) {
                if tree.order().is_retreating(from, to) {
                    assert!(reach(&f, [to], |_| true).contains(&from));
                } else {
                    assert!(tree.preorder_index(from) < tree.preorder_index(to));
                }
            }
        }
    });
}

#[test]
fn a_block_post_dominates_what_cannot_leave_without_it() {
    for_random_graphs(|f, _| {
        let tree = PostDominators::new(&f);
        let onward = Vec::from_iter(f.block_ids().map(|block| reach(&f, [block], |_| true)));
        // The exits are the last block of each component that nothing leaves.
        let is_exit = |&block: &Block| {
            onward[block.index()]
                .iter()
                .all(|&later| later <= block && onward[later.index()].contains(&block))
        };
        let exits = Blocks::from_iter(f.blocks().filter(is_exit));
        for b in f.blocks() {
            assert_eq!(tree.reaches_exit(b), onward[b.index()].iter().any(|&end| f.outgoing(end).is_empty()));
            let below = Blocks::from_iter(
                f.blocks().filter(|&a| reach(&f, [b], |block| block != a).is_disjoint(&exits)),
            );
            assert_eq!(Blocks::from_iter(f.blocks().filter(|&a| tree.post_dominates(a, b))), below);
            assert_eq!(Blocks::from_iter(std::iter::successors(Some(b), |&a| tree.parent(a))), below);
            assert_eq!(tree.depth(b) as usize, below.len() - 1);
        }
    });
}

fn frontier(f: &Function, tree: &Dominators, block: Block) -> Blocks {
    let targets = tree.subtree(block).iter().flat_map(|&source| f.successors(source));
    targets.filter(|&to| to == block || !tree.dominates(block, to)).collect()
}

fn check_frontiers(f: &Function, iterated: &mut IteratedFrontier, rng: &mut Rng) {
    let tree = Dominators::new(f);
    let listed = DominanceFrontiers::new(f, &tree);
    for block in f.block_ids() {
        assert_eq!(set(listed.of(block)), frontier(f, &tree, block));
    }
    let mut out = vec![f.entry()];
    for count in [1, 2, 0, 5, 1] {
        let definitions = Vec::from_iter((0..count).map(|_| Block::new(rng.usize(..f.block_bound()))));
        iterated.compute(f, &tree, definitions.iter().copied(), &mut out);
        let (mut closure, mut work) = (Blocks::new(), definitions.clone());
        while let Some(block) = work.pop() {
            work.extend(listed.of(block).iter().filter(|&&join| closure.insert(join)));
        }
        assert_eq!(set(&out), closure);

        let top = tree.preorder()[rng.usize(..tree.preorder().len())];
        iterated.compute_below(f, &tree, top, definitions, &mut out);
        closure.retain(|&join| join != top && tree.dominates(top, join));
        assert_eq!(set(&out), closure);
    }
}

#[test]
fn frontiers_are_where_dominance_ends() {
    for_random_graphs(|f, rng| check_frontiers(&f, &mut IteratedFrontier::default(), rng));
}

#[test]
fn iterated_frontiers_follow_a_graph_that_outgrows_their_lists() {
    for_random_graphs(|mut f, rng| {
        let mut iterated = IteratedFrontier::default();
        check_frontiers(&f, &mut iterated, rng);
        // In a ladder, each rung is in the frontier of all the blocks before it on the left side.
        let (mut left, mut right) = (f.entry(), f.entry());
        for _ in 0..40 {
            let (next_left, next_right) = (f.create_block(), f.create_block());
            f.add_edge(left, next_left);
            f.add_edge(right, next_right);
            f.add_edge(next_left, next_right);
            (left, right) = (next_left, next_right);
        }
        check_frontiers(&f, &mut iterated, rng);
    });
}

#[test]
fn the_cache_lasts_until_the_graph_changes() {
    let mut f = graph(2, [(0, 1)]);
    let mut analyses = Analyses::default();
    let (order, before) = (analyses.order(&f), analyses.dominators(&f));
    assert!(std::ptr::eq(&*order, before.order()));
    f.int(Type::I32, 1);
    assert!(Rc::ptr_eq(&before, &analyses.dominators(&f)));
    assert!(analyses.loops(&f).is_empty());

    let middle = f.create_block();
    f.redirect_edge(f.entry(), 0, middle);
    f.add_edge(middle, middle);
    assert!(!before.dominates(f.entry(), middle));
    assert_eq!(analyses.dominators(&f).parent(middle), Some(f.entry()));
    assert_eq!(analyses.loops(&f).len(), 1);
}

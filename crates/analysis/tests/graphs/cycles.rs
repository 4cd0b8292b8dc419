//! The cycles within a set of blocks.

use midge_analysis::cyclic_blocks;

use super::*;

#[test]
fn cyclic_blocks_come_after_a_cycle_and_before_one() {
    for_random_graphs(|f, rng| {
        let allowed = Blocks::from_iter(f.blocks().filter(|_| rng.u8(..5) > 0));
        let is_allowed = |block| allowed.contains(&block);
        let is_on_cycle = |&block: &Block| reach(&f, f.successors(block), is_allowed).contains(&block);
        let on_cycles = Blocks::from_iter(f.blocks().filter(is_on_cycle));
        let mut expected = reach(&f, on_cycles.iter().copied(), is_allowed);
        expected.retain(|&block| !reach(&f, [block], is_allowed).is_disjoint(&on_cycles));
        assert_eq!(set(&cyclic_blocks(&f, is_allowed)), expected);
    });
}

//! Phis that are passed through the frame, to keep the register allocator's time linear.
//!
//! The allocator joins a phi with each of its sources, and the result of a two-address instruction with its first operand,
//! into a *web*. Each join takes time for the whole web so far. So a phi that would make a web too large is not a
//! parameter of its block: each edge stores the source in a slot, and the block loads it.
//!
//! Time: nearly linear in the instructions, and only for a function with many sources of phis.

use midge_analysis::DisjointSets;
use midge_ir::{Block, Function, Op, Value};

/// The most sources of phis in one web.
const LARGEST_WEB: usize = 1024;

/// The phis to pass through the frame. Those in `blocks` have this many `sources` in all.
pub(super) fn oversized(function: &Function, blocks: &[Block], sources: usize) -> Vec<Value> {
    let mut oversized = Vec::new();
    if sources <= LARGEST_WEB {
        return oversized;
    }
    // The size of a web is kept for the value that stands for it.
    let (mut webs, mut sizes) = (DisjointSets::new(function.value_bound()), vec![0; function.value_bound()]);
    let index = |value: Value| value.as_u32() as usize;
    let is_held = |value: Value| !function.op(value).is_constant();
    for inst in blocks.iter().flat_map(|&block| function.insts(block)) {
        if let Op::Binary { lhs: first, .. } | Op::Select { if_false: first, .. } = *function.op(inst)
            && is_held(first)
        {
            webs.join(index(inst), index(first));
        }
    }
    for phi in blocks.iter().flat_map(|&block| function.phis(block)) {
        let sources = function.sources(phi);
        let members = sources.iter().copied().filter(|&source| is_held(source)).chain([phi]);
        let mut roots: Vec<_> = members.map(|member| webs.find(index(member))).collect();
        roots.sort_unstable();
        roots.dedup();
        let size = sources.len() + roots.iter().map(|&root| sizes[root]).sum::<usize>();
        if size > LARGEST_WEB {
            oversized.push(phi);
        } else {
            roots[1..].iter().for_each(|&root| webs.join(root, roots[0]));
            sizes[webs.find(roots[0])] = size;
        }
    }
    oversized
}

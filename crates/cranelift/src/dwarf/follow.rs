//! Follows a value that is in a register or a spill slot, beyond where the register allocator vouches for it.
//!
//! The allocator's range ends at the last use, and leaves out the cold blocks. But the value stays until it is overwritten,
//! and is at the start of any block if it is on every edge into that. A range also takes in the copies before the next
//! instruction, which may overwrite it. So it is trusted only up to the last instruction that is surely within it.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::target::{Holder, Layout, Placed, PlacedKind};

/// The instructions and edges that are looked at for one value in one holder.
const BUDGET: usize = 2048;

struct Follower<'a> {
    layout: &'a Layout,
    holder: Holder,
    found: Vec<Range<u32>>,
    /// The positions of the edges that carry the value, and how many of them lead to each instruction.
    carrying: FxHashSet<usize>,
    arrivals: FxHashMap<u32, u32>,
    reached: Vec<usize>,
    budget: usize,
}

/// The offsets at which `holder` has the value that the allocator put there for `ranges`.
pub(super) fn ranges(
    layout: &Layout,
    holder: Holder,
    ranges: impl Iterator<Item = Range<u32>>,
) -> Vec<Range<u32>> {
    let (all, (found, carrying, arrivals, reached)) = (&layout.instructions, Default::default());
    let mut follower = Follower { layout, holder, found, carrying, arrivals, reached, budget: BUDGET };
    for range in ranges {
        let [first, end] =
            [range.start, range.end].map(|offset| all.partition_point(|it| it.offset < offset));
        let mut present = (first..end).filter(|&at| all[at].offset < all[at + 1].offset);
        if let Some(first) = present.next() {
            follower.follow(first, present.rfind(|&at| all[at].kind != PlacedKind::Copy).unwrap_or(first));
        }
    }
    while let Some(start) = follower.reached.pop() {
        follower.follow(start, start);
    }
    follower.found
}

impl Follower<'_> {
    fn keeps(&self, instruction: &Placed) -> bool {
        match self.holder {
            Holder::Register(register) => instruction.keeps.unbounded_shr(register.into()) & 1 == 1,
            Holder::Frame(offset) => {
                instruction.keeps != 0 && instruction.stores.is_none_or(|it| !(it.0..it.1).contains(&offset))
            }
        }
    }

    /// Goes on from the instruction `sure`. The value is there before each from `first` to that.
    fn follow(&mut self, first: usize, sure: usize) {
        let Layout { instructions: all, edges, .. } = self.layout;
        let limit = (sure + self.budget).min(all.len() - 2);
        let last = (sure..limit).find(|&at| all[at].ends_run || !self.keeps(&all[at])).unwrap_or(limit);
        self.budget = self.budget.saturating_sub(last - sure + 1);
        // In a caller's frame, a debugger looks at the last byte of the call, by when the callee may have changed a register.
        let is_lost_in_call = all[last].kind == PlacedKind::Call && !self.keeps(&all[last]);
        self.found.push(all[first].offset..all[last + 1].offset - u32::from(is_lost_in_call));

        let start = edges.partition_point(|edge| (edge.from as usize) < first);
        for (position, edge) in edges.iter().enumerate().skip(start).take(self.budget) {
            if edge.from as usize > last {
                break;
            }
            self.budget -= 1;
            if self.keeps(&all[edge.from as usize]) && self.carrying.insert(position) {
                let arrivals = self.arrivals.entry(edge.to).or_default();
                *arrivals += 1;
                self.reached.extend((*arrivals == edge.ways_in).then_some(edge.to as usize));
            }
        }
    }
}

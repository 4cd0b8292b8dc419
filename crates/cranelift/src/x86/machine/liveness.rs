//! The registers and flags that may be read after each block before they are written.

use super::effects::{EVERYTHING, Effects, Registers};
use super::listing::Listing;

/// After this many passes over the blocks, everything is taken to be live. Real code needs one more than its loops nest.
const MOST_PASSES: usize = 12;

/// What is live at the end of each block.
pub(super) fn live_out(listing: &Listing) -> Vec<Registers> {
    let summaries = listing.labels().map(|block| {
        listing.lines_of(block).iter().rfold(Effects::default(), |later, line| Effects {
            reads: line.effects.live_before(later.reads),
            kills: later.kills | line.effects.kills,
            writes: 0,
        })
    });
    let summaries: Vec<_> = summaries.collect();
    let mut live = vec![0; summaries.len()];
    for _ in 0..MOST_PASSES {
        let mut has_changed = false;
        for block in listing.labels().rev() {
            let mut after = 0;
            listing.for_each_successor(block, |next| {
                after |= summaries[next as usize].live_before(live[next as usize]);
            });
            has_changed |= std::mem::replace(&mut live[block as usize], after) != after;
        }
        if !has_changed {
            return live;
        }
    }
    vec![EVERYTHING; live.len()]
}

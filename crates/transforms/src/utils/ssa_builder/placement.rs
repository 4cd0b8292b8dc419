//! Where a variable may need phis, and whether the function can afford them.
//!
//! The iterated dominance frontier is usually small. Where it is not, as in a chain of irreducible loops, the variable
//! is often live in few blocks, and the frontier is then followed through those alone. A variable for which both
//! searches are long draws on a budget that all share.
//!
//! Time: O(accesses) for each variable, plus O(values) for all of them.

use midge_analysis::{Dominators, FrontierSearch, IteratedFrontier};
use midge_ir::{Block, Function};
use rustc_hash::FxHashSet;

use crate::budget::PhiBudget;

/// What a variable may take for each of its accesses, without drawing on a shared budget.
const STEPS_PER_ACCESS: usize = 32;
const ENTRIES_PER_ACCESS: usize = 4;
/// The steps that all variables share, for each value of the function.
const SHARED_STEPS_PER_VALUE: usize = 16;

/// The blocks in which a variable is assigned and read.
#[derive(Clone, Copy)]
pub(crate) struct Accesses<'a> {
    /// The entry, or a block that assigns it. It dominates the reads.
    pub top: Block,
    pub assigning: &'a [Block],
    /// The blocks that may read the version which enters them.
    pub reading: &'a [Block],
}

/// Places the phis of one variable after another.
#[derive(Default)]
pub(super) struct Placement {
    /// The blocks in which the latest variable may need a phi.
    pub joins: Vec<Block>,
    /// Whether the joins at which it is dead have been left out.
    pub is_pruned: bool,
    pub entries: PhiBudget,
    frontier: IteratedFrontier,
    shared_steps_taken: usize,
}

impl Placement {
    /// Finds the joins of a variable that is defined in `assigning`, whatever that costs.
    pub fn place(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        top: Block,
        assigning: impl IntoIterator<Item = Block>,
    ) {
        self.is_pruned = false;
        self.frontier.compute_below(function, dominators, top, assigning, &mut self.joins);
    }

    /// Finds the joins of a variable, unless that or their phis would cost too much.
    pub fn try_place(&mut self, function: &Function, dominators: &Dominators, accesses: Accesses) -> bool {
        let count = accesses.assigning.len() + accesses.reading.len();
        let steps = STEPS_PER_ACCESS * count;
        let is_affordable = |this: &mut Self| {
            let entries = this.joins.iter().map(|&join| function.incoming(join).len()).sum();
            entries <= ENTRIES_PER_ACCESS * count || this.entries.allows(function, entries)
        };
        let is_short = self.search(function, dominators, accesses, None, steps).is_some();
        if is_short && is_affordable(self) {
            return true;
        }
        let live = live_blocks(function, accesses, steps);
        if is_short && live.is_none() {
            return false;
        }
        let shared =
            (SHARED_STEPS_PER_VALUE * function.value_bound()).saturating_sub(self.shared_steps_taken);
        let taken = self.search(function, dominators, accesses, live.as_ref(), steps + shared);
        self.shared_steps_taken += taken.map_or(shared, |taken| taken.saturating_sub(steps));
        taken.is_some() && is_affordable(self)
    }

    /// Finds the joins, or those among the `live` blocks. Gives the steps that this took, unless they were too many.
    fn search(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        Accesses { top, assigning, .. }: Accesses,
        live: Option<&FxHashSet<Block>>,
        most_steps: usize,
    ) -> Option<usize> {
        self.is_pruned = live.is_some();
        let search =
            FrontierSearch { top, most_steps, admits: |join| live.is_none_or(|live| live.contains(&join)) };
        self.frontier.search(function, dominators, search, assigning.iter().copied(), &mut self.joins)
    }
}

/// The blocks at whose start the variable may be live, unless finding them means following more than `steps` edges.
fn live_blocks(function: &Function, accesses: Accesses, mut steps: usize) -> Option<FxHashSet<Block>> {
    let assigning: FxHashSet<Block> = accesses.assigning.iter().copied().collect();
    let (mut live, mut work) = (FxHashSet::default(), accesses.reading.to_vec());
    while let Some(block) = work.pop() {
        if block != accesses.top && live.insert(block) {
            steps = steps.checked_sub(function.incoming(block).len())?;
            work.extend(function.predecessors(block).filter(|from| !assigning.contains(from)));
        }
    }
    Some(live)
}

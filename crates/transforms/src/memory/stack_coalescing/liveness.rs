//! Which bytes of an object may still be read, after each event.
//!
//! The bytes are grouped into cells, one bit for each. A search goes back from the reads only as far as they are
//! live, which lifetime markers keep short.

use midge_analysis::{Time, Timeline};
use midge_ir::{Block, Function, SecondaryMap};

use super::events::{Action, Event};

/// A set of cells. It has room for two [windows](Window) side by side.
pub(super) type Cells = u128;

/// The number of cells in one window. One more cell stands for all the bytes outside it.
const CELLS: u32 = 63;
/// All the cells of one window, and the cell for the bytes outside it.
pub(super) const ALL: Cells = u64::MAX as Cells;
/// The cells inside one window.
pub(super) const INSIDE: Cells = ALL >> 1;
/// All searches together may take this many steps for each value of the function.
const BUDGET: usize = 40;

/// The part of an object that is looked at.
#[derive(Clone, Copy)]
pub(super) struct Window {
    start: u32,
    size: u32,
    /// The bytes in a cell.
    grain: u32,
}

impl Window {
    pub fn new(start: u32, size: u32) -> Self {
        Self { start, size, grain: size.div_ceil(CELLS).next_power_of_two() }
    }

    fn clip(self, event: &Event) -> (u32, u32) {
        let clip = |at: u32| at.saturating_sub(self.start).min(self.size);
        (clip(event.start), clip(event.end))
    }

    fn cells(first: u32, end: u32) -> Cells {
        if first < end { (1 << end) - (1 << first) } else { 0 }
    }

    /// The cells of the window that `event` has a byte in.
    pub fn touched(self, event: &Event) -> Cells {
        let (start, end) = self.clip(event);
        if start < end { Self::cells(start / self.grain, end.div_ceil(self.grain)) } else { 0 }
    }

    /// What `event` does to the live cells.
    pub fn step(self, event: &Event) -> Step {
        let (start, end) = self.clip(event);
        let covered = Self::cells(
            start.div_ceil(self.grain),
            if end == self.size { end.div_ceil(self.grain) } else { end / self.grain },
        );
        let outside = Cells::from(event.start < self.start || event.end > self.start + self.size) << CELLS;
        let (read, killed) = match event.action {
            Action::Read => (self.touched(event) | outside, 0),
            Action::Kill if (event.start, event.end) == (0, u32::MAX) => (0, ALL),
            Action::Write | Action::Kill => (0, covered),
            Action::MayWrite => (0, 0),
        };
        Step { block: event.block, time: event.time, read, killed }
    }
}

/// What one event does to the live cells.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub block: Block,
    pub time: Time,
    pub read: Cells,
    pub killed: Cells,
}

/// The live cells.
pub(super) struct Flow {
    /// Just after each step.
    pub after: Vec<Cells>,
    /// Before the first step.
    pub at_first: Cells,
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    /// The search that the other fields are of.
    search: u32,
    live_out: Cells,
    killed: Cells,
}

/// Solves one problem after another on one function.
pub(super) struct Liveness<'a> {
    timeline: &'a Timeline,
    blocks: SecondaryMap<Block, BlockState>,
    searches: u32,
    budget: usize,
    work: Vec<(Block, Cells)>,
}

impl<'a> Liveness<'a> {
    pub fn new(function: &Function, timeline: &'a Timeline) -> Self {
        Self {
            timeline,
            blocks: function.block_table(),
            searches: 0,
            budget: BUDGET * function.value_bound(),
            work: Vec::new(),
        }
    }

    /// Takes `steps` from the budget, if it has that many.
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(steps);
        (self.budget > 0).then_some(())
    }

    fn state(&mut self, block: Block) -> &mut BlockState {
        let state = &mut self.blocks[block];
        if state.search != self.searches {
            *state = BlockState { search: self.searches, ..BlockState::default() };
        }
        state
    }

    /// The live cells around `steps`, which are in the order of their events, unless the budget runs out.
    pub fn solve(&mut self, function: &Function, steps: &[Step]) -> Option<Flow> {
        self.spend(steps.len())?;
        self.searches += 1;
        self.work.clear();
        let (first, mut at_first) = (steps.first()?.time, 0);
        let by_block = || steps.chunk_by(|a, b| a.block == b.block);
        for steps in by_block() {
            self.state(steps[0].block).killed = steps.iter().fold(0, |killed, step| killed | step.killed);
            self.work.push((
                steps[0].block,
                steps.iter().rev().fold(0, |live, step| live & !step.killed | step.read),
            ));
        }
        while let Some((block, live)) = self.work.pop() {
            if live == 0 {
                continue;
            }
            self.spend(function.incoming(block).len())?;
            at_first |= if block == function.entry() { live } else { 0 };
            for from in function.predecessors(block) {
                if self.timeline.latest(function.terminator(from)) < first {
                    at_first |= live;
                    continue;
                }
                let state = self.state(from);
                let new = live & !state.live_out;
                state.live_out |= new;
                let passing = new & !state.killed;
                self.work.push((from, passing));
            }
        }
        let mut after = Vec::with_capacity(steps.len());
        for steps in by_block().rev() {
            steps.iter().rev().fold(self.blocks[steps[0].block].live_out, |live, step| {
                after.push(live);
                live & !step.killed | step.read
            });
        }
        after.reverse();
        Some(Flow { after, at_first })
    }
}

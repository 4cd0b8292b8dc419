//! How far edits may multiply phi entries and debug records.
//!
//! A block with *p* phis and *e* incoming edges has *p* × *e* entries, so an edit that adds many of either can make a
//! function quadratic in size. Such an edit asks a [`PhiBudget`] first. The limit is on all the entries of the function,
//! in proportion to its other instructions, so that successive passes cannot each add their share.

use midge_ir::Function;

/// Any function may have this many phi entries, and [`ENTRIES_PER_INSTRUCTION`] more for each instruction that is no phi.
const BASE_ENTRIES: usize = 16_384;
const ENTRIES_PER_INSTRUCTION: usize = 2;
/// One run of a pass may add this many entries before the function is measured, which most never are.
const UNMEASURED_ENTRIES: usize = 1_024;

/// A copy of some code may have this many debug records, and [`RECORDS_PER_INSTRUCTION`] more for each instruction.
const BASE_RECORDS: usize = 512;
const RECORDS_PER_INSTRUCTION: usize = 32;

/// The phi entries that one run of a pass may add to a function.
#[derive(Default)]
pub(crate) struct PhiBudget {
    spent: usize,
    limit: Option<usize>,
}

impl PhiBudget {
    /// Whether `function` may get this many more entries.
    pub fn allows(&mut self, function: &Function, entries: usize) -> bool {
        let (spent, total) = (self.spent, self.spent + entries);
        total <= UNMEASURED_ENTRIES || total <= *self.limit.get_or_insert_with(|| spent + room_in(function))
    }

    /// Notes that this many entries have been added.
    pub fn spend(&mut self, entries: usize) {
        self.spent += entries;
    }

    /// Spends this many entries, if that is allowed.
    pub fn try_spend(&mut self, function: &Function, entries: usize) -> bool {
        let is_allowed = self.allows(function, entries);
        self.spend(if is_allowed { entries } else { 0 });
        is_allowed
    }
}

/// How many more entries `function` may have.
fn room_in(function: &Function) -> usize {
    let (mut limit, mut entries) = (BASE_ENTRIES, 0);
    for inst in function.instructions() {
        match function.op(inst).is_phi() {
            true => entries += function.sources(inst).len(),
            false => limit += ENTRIES_PER_INSTRUCTION,
        }
    }
    limit.saturating_sub(entries)
}

/// The most debug records that go into a copy of this many instructions. Records never decide whether code is copied.
pub(crate) fn most_records(instructions: usize) -> usize {
    BASE_RECORDS + RECORDS_PER_INSTRUCTION * instructions
}

//! What is written of a module, cut into runs for the threads.

use std::ops::Range;

use midge_ir::{Function, Global, GlobalData, GlobalKind};

use super::Selection;
use super::survey::UNUSED;
use crate::builtin::Builtin;
use crate::parallel;

/// Typical bytes of text for each value of a body, each global's own line and each metadata node.
const BYTES_PER_VALUE: usize = 48;
const BYTES_PER_LINE: usize = 128;
/// The bytes of text that a run aims for.
const BATCH_BYTES: usize = 48 << 10;

/// The globals that are written. Nothing here depends on the number of threads but that number.
pub struct Contents {
    pub globals: Vec<Global>,
    /// Runs of positions in `globals`.
    pub global_runs: Vec<Range<usize>>,
    pub threads: usize,
}

impl Contents {
    pub fn new(selection: Selection<'_>) -> Self {
        let (module, mut globals) = (selection.module, selection.globals());
        globals.retain(|&global| !is_declared_on_demand(selection.global(global)));
        let values = |at: usize| selection.body(globals[at]).map_or(0, Function::value_bound);
        let global_runs = runs(globals.len(), |at| BYTES_PER_LINE + values(at) * BYTES_PER_VALUE);
        let bytes =
            (global_runs.len().max(1) - 1) * BATCH_BYTES + module.metadata.listed_count() * BYTES_PER_LINE;
        // Parts are written side by side, each on one thread.
        let threads = if selection.part.is_some() { 1 } else { parallel::threads_for(bytes) };
        Self { globals, global_runs, threads }
    }
}

/// Runs of the handles of the listed nodes, which have these `numbers`.
pub fn node_runs(numbers: &[u32]) -> Vec<Range<usize>> {
    runs(numbers.len(), |at| if numbers[at] == UNUSED { 1 } else { BYTES_PER_LINE })
}

/// Whether `data` declares an intrinsic that is declared only if something written calls it.
pub fn is_declared_on_demand(data: &GlobalData) -> bool {
    data.name.bytes().starts_with(b"llvm.")
        && matches!(data.kind, GlobalKind::Function { defined: false, .. })
        && Builtin::from_name(data.name.bytes()).is_some()
}

/// Cuts `0..count` into runs of about [`BATCH_BYTES`].
fn runs(count: usize, bytes: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut total) = (Vec::new(), 0, 0);
    for at in 0..count {
        total += bytes(at);
        if total >= BATCH_BYTES || at + 1 == count {
            runs.push(start..at + 1);
            (start, total) = (at + 1, 0);
        }
    }
    runs
}

//! Counts of what the optimiser did.

use midge_ir::ValueStatistics;
use midge_transforms::Changed;
use midge_transforms::prove::Tally;

use crate::PASSES;

/// Counts of what the optimiser did to a module.
#[derive(Clone, Debug)]
pub struct Statistics {
    /// The functions with bodies in the input.
    pub functions_read: u64,
    /// Those in the output.
    pub functions_left: u64,
    /// The instructions in the input.
    pub instructions_read: u64,
    /// Those in the output.
    pub instructions_left: u64,
    /// The calls that were inlined.
    pub calls_inlined: u64,
    /// The early and late results that came from a cache.
    pub results_reused: u64,
    /// What happened to the value ids of all functions.
    pub values: ValueStatistics,
    /// What the prover did.
    pub proved: Tally,
    /// For each of [`PASSES`], how often it ran, and how often that changed something.
    pub runs: [(u64, u64); PASSES.len()],
}

/// An array of this length has no default of its own.
impl Default for Statistics {
    fn default() -> Self {
        Self {
            functions_read: 0,
            functions_left: 0,
            instructions_read: 0,
            instructions_left: 0,
            calls_inlined: 0,
            results_reused: 0,
            values: ValueStatistics::default(),
            proved: Tally::default(),
            runs: [(0, 0); PASSES.len()],
        }
    }
}

impl Statistics {
    /// Each count with a label.
    pub fn rows(&self) -> Vec<(String, u64)> {
        let totals = [
            ("functions read", self.functions_read),
            ("functions left", self.functions_left),
            ("instructions read", self.instructions_read),
            ("instructions left", self.instructions_left),
            ("calls inlined", self.calls_inlined),
            ("results reused from the cache", self.results_reused),
            ("value ids created", self.values.created),
            ("value ids reused", self.values.reused),
            ("value ids released", self.values.released),
            ("holes removed by compaction", self.values.holes_removed),
            ("uses substituted by the prover", self.proved.uses_substituted),
            ("instructions removed by the prover", self.proved.instructions_removed),
            ("simple replacements by the prover", self.proved.simple_replacements),
            ("blocks made unreachable by the prover", self.proved.blocks_made_unreachable),
        ];
        let passes = PASSES.iter().zip(self.runs).filter(|&(_, (runs, _))| runs > 0);
        let passes = passes.flat_map(|(pass, (runs, changes))| {
            [(format!("{}: runs", pass.name), runs), (format!("{}: changes", pass.name), changes)]
        });
        totals.into_iter().map(|(label, count)| (label.to_owned(), count)).chain(passes).collect()
    }

    /// Makes these the counts of this run and of a `later` one on its result.
    pub fn follow_with(&mut self, later: &Self) {
        self.add(&Self { functions_read: 0, instructions_read: 0, ..later.clone() });
        (self.functions_left, self.instructions_left) = (later.functions_left, later.instructions_left);
    }

    /// Adds a run of the pass at position `pass` in [`PASSES`].
    pub(crate) fn count_run(&mut self, pass: usize, changed: Changed) {
        self.runs[pass].0 += 1;
        self.runs[pass].1 += u64::from(changed == Changed::Yes);
    }

    /// Adds a function of `size` instructions that has just been read.
    pub(crate) fn count_input(&mut self, size: usize, values: ValueStatistics) {
        self.functions_read += 1;
        self.instructions_read += size as u64;
        self.count_values(ValueStatistics::default(), values);
    }

    /// Adds what happened to a function's ids between two moments.
    pub(crate) fn count_values(&mut self, before: ValueStatistics, after: ValueStatistics) {
        self.values.created += after.created - before.created;
        self.values.reused += after.reused - before.reused;
        self.values.released += after.released - before.released;
        self.values.holes_removed += after.holes_removed - before.holes_removed;
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.functions_read += other.functions_read;
        self.instructions_read += other.instructions_read;
        self.calls_inlined += other.calls_inlined;
        self.results_reused += other.results_reused;
        self.proved += other.proved;
        self.count_values(ValueStatistics::default(), other.values);
        for (own, other) in self.runs.iter_mut().zip(other.runs) {
            *own = (own.0 + other.0, own.1 + other.1);
        }
    }
}

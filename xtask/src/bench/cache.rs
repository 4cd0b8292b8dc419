//! What `--cache` saves after an edit to one function.
//!
//! The edit is a store to an outside variable as the function begins. That suits any function, outlasts
//! optimisation, and changes the effects that callers see, as a new line of logging would.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::process;
use crate::timing::{Stopwatch, Usage};

/// How many functions are edited, one at a time.
const EDITS: usize = 9;

/// The seed that picks them.
const SEED: u64 = 1;

/// A run that fills an empty cache, and the next one, after an edit.
#[derive(Clone, Copy)]
pub struct Runs {
    pub cold: Usage,
    pub warm: Usage,
}

impl Runs {
    /// The warm run's wall time over the cold one's.
    pub fn ratio(self) -> f64 {
        self.warm.wall_seconds / self.cold.wall_seconds
    }
}

/// The runs for the median edit of the module `text`, and for the worst. Fails if the cache changes an output.
pub fn measure(shell: &Shell, midge: &Path, text: &str, rounds: u32) -> Result<[Runs; 2]> {
    let stopwatch = Stopwatch::new(shell)?;
    let text = format!("{text}\n@edited = external global i32\n");
    shell.write_file("original.ll", &text)?;
    let starts = text.match_indices("\ndefine ").map(|(start, _)| start + 1);
    let mut all = Vec::new();
    for start in fastrand::Rng::with_seed(SEED).choose_multiple(starts, EDITS) {
        let (header, rest) = text[start..].split_once('\n').unwrap_or_default();
        let edited = format!("{}{header}\n  store i32 1, ptr @edited\n{rest}", &text[..start]);
        shell.write_file("edited.ll", edited)?;
        process::run(cmd!(shell, "{midge} opt edited.ll -o plain.ll"))?;
        let mut best = Runs { cold: Usage::UNMEASURED, warm: Usage::UNMEASURED };
        for _ in 0..rounds {
            shell.remove_path("cache")?;
            let cached = |input, output| cmd!(shell, "{midge} opt --cache cache {input} -o {output}");
            best.cold.improve(stopwatch.measure(cached("original.ll", "cold.ll"))?.0);
            best.warm.improve(stopwatch.measure(cached("edited.ll", "warm.ll"))?.0);
            let same = shell.read_binary_file("warm.ll")? == shell.read_binary_file("plain.ll")?;
            ensure!(same, "the cache changes the output after an edit to `{header}`");
        }
        all.push(best);
    }
    ensure!(!all.is_empty(), "the module has no function to edit");
    all.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
    Ok([all[all.len() / 2], all[all.len() - 1]])
}

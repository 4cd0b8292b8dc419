//! Runs a check on consecutive seeds, in parallel, and keeps the files of the cases that fail.
//!
//! A seed that gives no usable case is replaced by a later one, so the count is of real comparisons.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use xshell::Shell;

use crate::workspace;

/// How many seeds are run between reports of progress.
const BATCH: u64 = 500;

/// How many seeds in a row may be unusable before the generator counts as broken.
const PATIENCE: u64 = 100;

/// Which cases to run.
#[derive(Clone, Copy, clap::Args)]
pub struct Seeds {
    /// How many cases to check
    #[arg(long, default_value_t = 1000)]
    pub count: u64,
    /// The seed of the first case
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

/// How a case ended, if it did not fail.
pub enum Verdict {
    Passed,
    /// The case shows nothing about midge, for this reason.
    Unusable(&'static str),
}

#[derive(Default)]
struct Tally {
    passed: u64,
    failed: u64,
    unusable: BTreeMap<&'static str, u64>,
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)?;
        self.unusable.iter().try_for_each(|(reason, count)| write!(f, "; {count} replaced ({reason})"))
    }
}

/// Calls `check` with one seed after another, each time in an empty folder, until enough cases have counted.
pub fn run(suite: &str, seeds: Seeds, check: impl Fn(&Shell, u64) -> Result<Verdict> + Sync) -> Result<()> {
    let (mut tally, mut next, mut barren) = (Tally::default(), seeds.seed, 0);
    while let missing @ 1.. = seeds.count - tally.passed - tally.failed {
        let batch = next..next + missing.min(BATCH);
        next = batch.end;
        let verdicts: Vec<_> =
            batch.into_par_iter().map(|seed| run_case(suite, seed, &check)).collect::<Result<_>>()?;
        for verdict in verdicts {
            barren = if matches!(verdict, Some(Verdict::Unusable(_))) { barren + 1 } else { 0 };
            ensure!(barren < PATIENCE, "{suite}: {PATIENCE} seeds in a row gave no usable case: {tally}");
            match verdict {
                Some(Verdict::Passed) => tally.passed += 1,
                Some(Verdict::Unusable(reason)) => *tally.unusable.entry(reason).or_default() += 1,
                None => tally.failed += 1,
            }
        }
        if missing > BATCH {
            println!("{suite}, so far: {tally}");
        }
    }
    println!("{suite}, seeds {}..{next}: {tally}", seeds.seed);
    ensure!(tally.failed == 0, "{} {suite} cases failed", tally.failed);
    Ok(())
}

/// Returns the case's verdict, or `None` once its failure has been reported.
fn run_case(
    suite: &str,
    seed: u64,
    check: impl Fn(&Shell, u64) -> Result<Verdict>,
) -> Result<Option<Verdict>> {
    let (shell, _folder) = workspace::scratch()?;
    match check(&shell, seed) {
        Ok(verdict) => Ok(Some(verdict)),
        Err(error) => {
            let saved = workspace::target().join(format!("failures/{suite}-{seed}"));
            save(&shell, &saved)?;
            println!("FAILED {suite} seed {seed}, saved in {}: {error:#}", saved.display());
            Ok(None)
        }
    }
}

fn save(shell: &Shell, folder: &Path) -> Result<()> {
    shell.remove_path(folder)?;
    shell.create_dir(folder)?;
    Ok(shell.read_dir(".")?.iter().try_for_each(|file| shell.copy_file(file, folder))?)
}

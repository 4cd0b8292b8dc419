//! Checks generated modules for consecutive seeds. `cargo xtask test generated` runs this.

use std::io::Result;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use midge_generator::{Case, Choices, Features, MOST_FUNCTIONS};
use midge_interp::Coverage;
use rayon::prelude::*;

/// How many modules are checked between looks at the count.
const BATCH: u64 = 250;
/// How many functions are checked between reports of progress.
const MILESTONE: u64 = 100_000;
/// After this many failures, more would only be the same ones again.
const MOST_FAILURES: usize = 20;

/// Checks midge on generated modules.
#[derive(Parser)]
struct Arguments {
    /// How many functions to check, at least
    #[arg(long)]
    count: u64,
    /// The seed of the first module
    #[arg(long)]
    seed: u64,
    /// Where to save the modules that fail
    #[arg(long)]
    failures: PathBuf,
    /// A folder in which to save every module
    #[arg(long)]
    save: Option<PathBuf>,
    /// The features that every module has, such as 'ARRAYS|FLAGS'
    #[arg(long, value_parser = features, default_value = "")]
    with: Features,
    /// The passes that every module goes through, in place of -O2 and random lists
    #[arg(long)]
    passes: Option<String>,
}

fn features(names: &str) -> std::result::Result<Features, String> {
    bitflags::parser::from_str(names).map_err(|error| error.to_string())
}

#[derive(Default)]
struct Tally {
    functions: u64,
    failures: usize,
    runs: Coverage,
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { functions, failures, runs: Coverage { conclusive, inconclusive } } = *self;
        let share = 100.0 * conclusive as f64 / (conclusive + inconclusive).max(1) as f64;
        write!(
            f,
            "{functions} functions, {failures} modules failed; {conclusive} conclusive runs ({share:.1}%)"
        )
    }
}

fn main() -> Result<ExitCode> {
    let Arguments { count, seed: first, failures, save, with, passes } = Arguments::parse();
    let check = |seed| check(seed, with, passes.as_deref());
    let (mut tally, mut next) = (Tally::default(), first);
    while tally.functions < count && tally.failures < MOST_FAILURES {
        let before = tally.functions;
        let batch = next..next + BATCH.min((count - before).div_ceil(MOST_FUNCTIONS as u64));
        next = batch.end;
        for (seed, case, outcome) in batch.into_par_iter().map(check).collect::<Vec<_>>() {
            tally.functions += case.module.functions as u64;
            let save_in = |folder: &Path| {
                let path = folder.join(format!("generated-{seed}.ll"));
                std::fs::create_dir_all(folder)?;
                std::fs::write(&path, case.to_string()).map(|()| path)
            };
            save.as_deref().map(save_in).transpose()?;
            match outcome {
                Ok(runs) => tally.runs += runs,
                Err(failure) => {
                    tally.failures += 1;
                    println!(
                        "FAILED generated seed {seed}, saved in {}: {failure}",
                        save_in(&failures)?.display()
                    );
                }
            }
        }
        if tally.functions / MILESTONE > before / MILESTONE && tally.functions < count {
            println!("generated, so far: {tally}");
        }
    }
    println!("generated, seeds {first}..{next}: {tally}");
    Ok(if tally.failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check(
    seed: u64,
    required: Features,
    passes: Option<&str>,
) -> (u64, Case, std::result::Result<Coverage, String>) {
    let mut case = Case::focused(Choices::from_seed(seed), Features::all(), required);
    if let Some(passes) = passes {
        case = case.with_passes(passes);
    }
    let outcome = match catch_unwind(|| case.check()) {
        Ok(outcome) => outcome.map_err(|failure| failure.to_string()),
        Err(_) => Err("midge panicked".to_owned()),
    };
    (seed, case, outcome)
}

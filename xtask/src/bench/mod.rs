//! The benchmarks. Each prints a table in Markdown.

mod builds;
mod cache;
mod comparison;
mod interfaces;
mod kernels;
mod passes;
pub mod plot;
mod scaling;
mod schedule;
mod table;
mod tenfold;
mod trace;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::corpus::Corpus;
use crate::tools::{self, Tool};

/// What to measure.
#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    mode: Option<Mode>,
    #[command(flatten)]
    extent: Extent,
    #[command(flatten)]
    comparison: comparison::Options,
}

/// The benchmarks other than the comparison on real programs.
#[derive(clap::Subcommand)]
enum Mode {
    /// Compare whole builds with those of clang and Cargo
    #[command(long_flag = "builds")]
    Builds(builds::Options),
    /// Compare midge with `opt -O2` on small loops
    #[command(long_flag = "kernels")]
    Kernels,
    /// Measure what each pass costs, and what the output loses without it
    #[command(long_flag = "passes")]
    Passes,
    /// Predict the speed-up on more cores, from the times of midge's tasks
    #[command(long_flag = "scaling")]
    Scaling,
    /// Measure each way to call midge, on inputs of three sizes
    #[command(long_flag = "interfaces")]
    Interfaces,
    /// Measure ten copies of a large program beside one
    #[command(long_flag = "tenfold")]
    Tenfold,
}

/// How much of a benchmark to run.
#[derive(clap::Args)]
struct Extent {
    /// Measure only these inputs
    #[arg(long, global = true, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,
    /// How often to measure, keeping the best
    #[arg(long, global = true, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..), value_name = "N")]
    rounds: u32,
    /// Take the programs that midge is not tuned to
    #[arg(long, global = true)]
    held_out: bool,
}

impl Extent {
    /// The path of the chosen programs' `list`, from their folder.
    fn list(&self, list: &str) -> PathBuf {
        Path::new(if self.held_out { "held-out" } else { "" }).join(list)
    }

    fn corpus(&self) -> Result<Corpus> {
        Corpus::read(self.list("corpus.toml"))
    }

    /// The inputs that were asked for, of `all` that a benchmark has.
    fn choose(&self, all: Vec<String>) -> Result<Vec<String>> {
        ensure!(self.only.iter().all(|name| all.contains(name)), "the inputs are {}", all.join(", "));
        Ok(if self.only.is_empty() { all } else { self.only.clone() })
    }
}

impl Options {
    /// The tools that the chosen benchmark needs.
    pub fn needs(&self) -> &[&[Tool]] {
        match self.mode {
            None | Some(Mode::Scaling | Mode::Passes | Mode::Builds(_)) => {
                &[tools::LLVM, tools::TIME, tools::BENCH]
            }
            Some(Mode::Kernels | Mode::Interfaces | Mode::Tenfold) => &[tools::LLVM, tools::TIME],
        }
    }
}

/// Runs the chosen benchmark.
pub fn run(midge: &Path, Options { mode, extent, comparison }: &Options) -> Result<()> {
    ensure!(
        mode.is_none() || *comparison == comparison::Options::default(),
        "--debug-info, --no-run and --plot are only for the comparison on real programs"
    );
    ensure!(
        !extent.held_out || !matches!(mode, Some(Mode::Kernels | Mode::Interfaces | Mode::Tenfold)),
        "this benchmark has inputs of its own, so --held-out is not for it"
    );
    match mode {
        None => comparison::run(midge, extent, comparison),
        Some(Mode::Builds(options)) => builds::run(midge, extent, options),
        Some(Mode::Kernels) => kernels::run(midge, extent),
        Some(Mode::Passes) => passes::run(midge, extent),
        Some(Mode::Scaling) => scaling::run(midge, extent),
        Some(Mode::Interfaces) => interfaces::run(midge, extent),
        Some(Mode::Tenfold) => tenfold::run(midge, extent),
    }
}

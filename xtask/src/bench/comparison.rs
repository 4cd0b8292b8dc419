//! The comparison with `opt -O2` on real programs.
//!
//! Both optimisers turn the same text into text. Both results go through the same `llc -O2`, and must then do what
//! the unoptimised program does. The two sides take turns, and each keeps its best round.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::table::{self, Table};
use super::{Extent, plot};
use crate::corpus::Corpus;
use crate::llvm::{self, DebugInfo};
use crate::timing::{Stopwatch, Usage};
use crate::{process, workspace};

/// Two times, and then the ratios in the order of [`Row::ratios`]. The last three need machine code.
const COLUMNS: [&str; 8] =
    ["midge, s", "opt, s", "faster", "less CPU", "memory", "end to end", "run time", "code size"];

/// The files in which midge and `opt` leave their results.
pub const OUTPUTS: [&str; 2] = ["midge.ll", "opt.ll"];

/// How to compare.
#[derive(clap::Args, Default, PartialEq)]
#[group(id = "comparison")]
pub struct Options {
    /// Compile the programs with -g
    #[arg(long)]
    debug_info: bool,
    /// Time the optimisers only, and not the code that they make
    #[arg(long)]
    no_run: bool,
    /// Draw the table too
    #[arg(long, value_name = "OUT.svg", conflicts_with = "no_run")]
    plot: Option<PathBuf>,
}

/// The figures for one program.
struct Row {
    /// The wall time of midge and of `opt`.
    seconds: [f64; 2],
    ratios: Vec<f64>,
}

/// What `llc` makes of an optimiser's result.
struct Code {
    llc_seconds: f64,
    bytes: f64,
    program: PathBuf,
}

/// Prints a row for each program.
pub fn run(midge: &Path, extent: &Extent, options: &Options) -> Result<()> {
    let corpus = extent.corpus()?;
    let names = extent.choose(corpus.names())?;
    let mut table = Table::new("program", if options.no_run { &COLUMNS[..5] } else { &COLUMNS });
    let mut rows = Vec::new();
    for name in &names {
        match measure(midge, &corpus, name, extent.rounds, options) {
            Ok(Row { seconds, ratios }) => {
                let seconds = seconds.map(|seconds| format!("{seconds:.3}"));
                table.row(name, seconds.into_iter().chain(ratios.iter().copied().map(table::ratio)));
                rows.push(ratios);
            }
            Err(error) => eprintln!("FAILED {name}: {error:#}"),
        }
    }
    ensure!(rows.len() == names.len(), "{} of {} programs failed", names.len() - rows.len(), names.len());
    table.means(&rows);
    options.plot.as_ref().map_or(Ok(()), |path| plot::write(&table.markdown, path))
}

fn measure(midge: &Path, corpus: &Corpus, name: &str, rounds: u32, options: &Options) -> Result<Row> {
    let module =
        corpus.module(name, if options.debug_info { DebugInfo::With } else { DebugInfo::Without })?;
    let (shell, _scratch) = workspace::scratch()?;
    let [our_output, their_output] = OUTPUTS;
    let [ours, theirs] = Stopwatch::new(&shell)?.best(rounds, || {
        [
            cmd!(shell, "{midge} opt -O2 {module} -o {our_output}"),
            cmd!(shell, "opt-22 -O2 -S {module} -o {their_output}"),
        ]
    })?;
    llvm::verify(&shell, Path::new(our_output))?;

    let seconds = [ours.wall_seconds, theirs.wall_seconds];
    let mut ratios = vec![
        theirs.wall_seconds / ours.wall_seconds,
        theirs.cpu_seconds / ours.cpu_seconds,
        ours.peak_kib / theirs.peak_kib,
    ];
    if !options.no_run {
        let (our_code, their_code) =
            (compile(&shell, corpus, our_output)?, compile(&shell, corpus, their_output)?);
        ratios.extend([
            (theirs.wall_seconds + their_code.llc_seconds) / (ours.wall_seconds + our_code.llc_seconds),
            run_time(&shell, corpus, &module, [&our_code.program, &their_code.program], rounds)?,
            our_code.bytes / their_code.bytes,
        ]);
    }
    Ok(Row { seconds, ratios })
}

fn compile(shell: &Shell, corpus: &Corpus, output: &str) -> Result<Code> {
    let start = Instant::now();
    let object = llvm::compile(shell, Path::new(output), "-O2")?;
    let llc_seconds = start.elapsed().as_secs_f64();
    let program = llvm::link(shell, &object, &corpus.libraries)?;
    Ok(Code { llc_seconds, bytes: code_bytes(shell, &object)?, program })
}

/// The run time of the first of `programs` over that of the second. Both must do what `module` does.
fn run_time(shell: &Shell, corpus: &Corpus, module: &Path, programs: [&Path; 2], rounds: u32) -> Result<f64> {
    let (expected, stopwatch) = (corpus.expected_behaviour(shell, module)?, Stopwatch::new(shell)?);
    let mut best = [Usage::UNMEASURED; 2];
    for _ in 0..3 * rounds + 4 {
        for ((program, output), best) in programs.iter().zip(OUTPUTS).zip(&mut best) {
            let (usage, printed) = stopwatch.measure(cmd!(shell, "{program}"))?;
            ensure!(printed.as_bytes() == expected.printed, "{output} prints {printed:?}, not {expected}");
            best.improve(usage);
        }
    }
    Ok(best[0].wall_seconds / best[1].wall_seconds)
}

fn code_bytes(shell: &Shell, object: &Path) -> Result<f64> {
    let sections = process::read(cmd!(shell, "llvm-size-22 -A {object}"))?;
    let size = |line: &str| line.split_whitespace().nth(1)?.parse::<f64>().ok();
    let code = sections.lines().filter(|line| line.starts_with(".text"));
    code.map(size).sum::<Option<_>>().context("cannot understand the output of llvm-size")
}

//! The comparison with `opt -O2` on real programs.
//!
//! Both optimisers turn the same text into text. Both results go through the same `llc -O2`, and must then do what
//! the unoptimised program does. The two sides take turns, and each keeps its best round.

mod kernels;

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::corpus::Corpus;
use crate::llvm::{self, DebugInfo};
use crate::timing::{Stopwatch, Usage};
use crate::{process, workspace};

/// The ratios, in the order of [`Row::ratios`]. The last two need the programs to be run.
const COLUMNS: [&str; 5] = ["faster", "less CPU", "memory", "run time", "code size"];

/// The files in which midge and `opt` leave their results.
const OUTPUTS: [&str; 2] = ["midge.ll", "opt.ll"];

/// What to measure.
#[derive(clap::Args)]
pub struct Options {
    /// Measure only these programs
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,
    /// How often to run each optimiser
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..), value_name = "N")]
    rounds: u32,
    /// Compile the programs with -g
    #[arg(long)]
    debug_info: bool,
    /// Time the optimisers only, and not the code that they make
    #[arg(long)]
    no_run: bool,
    /// Measure the loop kernels instead of the programs
    #[arg(long, conflicts_with_all = ["only", "debug_info", "no_run"])]
    kernels: bool,
}

/// The figures for one program.
struct Row {
    /// The wall time of midge and of `opt`.
    seconds: [f64; 2],
    ratios: Vec<f64>,
}

/// Prints a table in Markdown, a row at a time.
pub fn run(midge: &Path, options: &Options) -> Result<()> {
    if options.kernels {
        return kernels::run(midge, options.rounds);
    }
    let corpus = Corpus::load()?;
    let names = if options.only.is_empty() { corpus.names() } else { options.only.clone() };
    let columns = &COLUMNS[..if options.no_run { 3 } else { 5 }];
    print_row("program", ["midge, s", "opt, s"].iter().chain(columns));
    print_row("---", std::iter::repeat_n("---:", 2 + columns.len()));

    let mut rows = Vec::new();
    for name in &names {
        match measure(midge, &corpus, name, options) {
            Ok(row) => {
                let seconds = row.seconds.map(|seconds| format!("{seconds:.3}"));
                print_row(
                    name,
                    seconds.into_iter().chain(row.ratios.iter().map(|ratio| format!("{ratio:.2}"))),
                );
                rows.push(row);
            }
            Err(error) => eprintln!("FAILED {name}: {error:#}"),
        }
    }
    ensure!(rows.len() == names.len(), "{} of {} programs failed", names.len() - rows.len(), names.len());
    let mean = |column| geometric_mean(rows.iter().map(|row| row.ratios[column]).collect());
    let means = (0..columns.len()).map(|column: usize| format!("{:.2}", mean(column)));
    print_row("geometric mean", [String::new(), String::new()].into_iter().chain(means));
    Ok(())
}

fn geometric_mean(ratios: Vec<f64>) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

fn print_row(name: &str, cells: impl Iterator<Item = impl std::fmt::Display>) {
    println!("| {name:17} |{}", cells.map(|cell| format!(" {cell:>9} |")).collect::<String>());
}

fn measure(midge: &Path, corpus: &Corpus, name: &str, options: &Options) -> Result<Row> {
    let module =
        corpus.module(name, if options.debug_info { DebugInfo::With } else { DebugInfo::Without })?;
    let (shell, _scratch) = workspace::scratch()?;
    let stopwatch = Stopwatch::new(&shell)?;
    let optimisers: [&[&OsStr]; 2] = [&[midge.as_ref(), "opt".as_ref()], &["opt-22".as_ref()]];
    let mut best = [Usage::UNMEASURED; 2];
    for _ in 0..options.rounds {
        for ((optimiser, output), best) in optimisers.iter().zip(OUTPUTS).zip(&mut best) {
            shell.remove_path(output)?;
            let arguments = ["-O2", "-S", "-o", output].map(OsStr::new);
            best.improve(stopwatch.measure(&[optimiser, &arguments[..], &[module.as_ref()]].concat())?.0);
        }
    }
    llvm::verify(&shell, Path::new(OUTPUTS[0]))?;

    let [ours, theirs] = best;
    let mut ratios = vec![
        theirs.wall_seconds / ours.wall_seconds,
        theirs.cpu_seconds / ours.cpu_seconds,
        ours.peak_kib / theirs.peak_kib,
    ];
    if !options.no_run {
        ratios.extend(compare_code(&shell, &stopwatch, corpus, &module, options.rounds)?);
    }
    Ok(Row { seconds: best.map(|usage| usage.wall_seconds), ratios })
}

/// The run time and the size of midge's code, each over that of `opt`'s.
fn compare_code(
    shell: &Shell,
    stopwatch: &Stopwatch,
    corpus: &Corpus,
    module: &Path,
    rounds: u32,
) -> Result<[f64; 2]> {
    let expected = corpus.expected_behaviour(shell, module)?;
    let (mut programs, mut sizes) = (Vec::new(), Vec::new());
    for output in OUTPUTS {
        let object = llvm::compile(shell, Path::new(output), "-O2")?;
        sizes.push(code_bytes(shell, &object)?);
        programs.push(llvm::link(shell, &object, &corpus.libraries)?);
    }
    let mut best = [Usage::UNMEASURED; 2];
    for _ in 0..3 * rounds + 4 {
        for ((program, output), best) in programs.iter().zip(OUTPUTS).zip(&mut best) {
            let (usage, printed) = stopwatch.measure(&[program.as_ref()])?;
            ensure!(printed.as_bytes() == expected.printed, "{output} prints {printed:?}, not {expected}");
            best.improve(usage);
        }
    }
    Ok([best[0].wall_seconds / best[1].wall_seconds, sizes[0] / sizes[1]])
}

fn code_bytes(shell: &Shell, object: &Path) -> Result<f64> {
    let sections = process::read(cmd!(shell, "llvm-size-22 -A {object}"))?;
    let size = |line: &str| line.split_whitespace().nth(1)?.parse::<f64>().ok();
    let code = sections.lines().filter(|line| line.starts_with(".text"));
    code.map(size).sum::<Option<_>>().context("cannot understand the output of llvm-size")
}

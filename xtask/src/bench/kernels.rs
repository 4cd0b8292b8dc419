//! The comparison with `opt -O2` on small loops, one at a time.
//!
//! The programs time their own kernels, and print a line for each: its name, a checksum and its best nanoseconds.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::Extent;
use super::comparison::OUTPUTS;
use super::table::{self, Table};
use crate::corpus::Corpus;
use crate::llvm::{self, DebugInfo};
use crate::{process, workspace};

/// One line of a program's report.
struct Timing {
    name: String,
    checksum: String,
    nanoseconds: f64,
}

/// Prints a row for each kernel.
pub fn run(midge: &Path, extent: &Extent) -> Result<()> {
    let corpus = Corpus::kernels()?;
    let names = extent.choose(corpus.names())?;
    let (mut table, mut rows) = (Table::new("kernel", &["midge, ns", "opt, ns", "run time"]), Vec::new());
    for name in names {
        let [ours, theirs] = measure(midge, &corpus, &name, extent.rounds)?;
        for (ours, theirs) in ours.iter().zip(&theirs) {
            let ratio = ours.nanoseconds / theirs.nanoseconds;
            let cells = [ours.nanoseconds.to_string(), theirs.nanoseconds.to_string(), table::ratio(ratio)];
            table.row(&ours.name, cells);
            rows.push(vec![ratio]);
        }
    }
    table.means(&rows);
    Ok(())
}

/// The best timings of one program's kernels, after midge and after `opt`.
fn measure(midge: &Path, corpus: &Corpus, name: &str, rounds: u32) -> Result<[Vec<Timing>; 2]> {
    let module = corpus.module(name, DebugInfo::Without)?;
    let (shell, _scratch) = workspace::scratch()?;
    let [ours, theirs] = OUTPUTS;
    process::run(cmd!(shell, "{midge} opt -O2 {module} -o {ours}"))?;
    process::run(cmd!(shell, "opt-22 -O2 -S {module} -o {theirs}"))?;
    let build = |output| -> Result<PathBuf> {
        llvm::link(&shell, &llvm::compile(&shell, Path::new(output), "-O2")?, &corpus.libraries)
    };
    let programs = [build(ours)?, build(theirs)?];
    let mut best = [timings(&shell, &programs[0])?, timings(&shell, &programs[1])?];
    ensure!(best[0].len() == best[1].len(), "{name} reports other kernels after midge than after opt");
    for (ours, theirs) in best[0].iter().zip(&best[1]) {
        ensure!(
            ours.checksum == theirs.checksum,
            "{} has other results after midge than after opt",
            ours.name
        );
    }
    for _ in 0..3 * rounds {
        for (program, best) in programs.iter().zip(&mut best) {
            for (best, again) in best.iter_mut().zip(timings(&shell, program)?) {
                best.nanoseconds = best.nanoseconds.min(again.nanoseconds);
            }
        }
    }
    Ok(best)
}

fn timings(shell: &Shell, program: &Path) -> Result<Vec<Timing>> {
    let parse = |line: &str| {
        let mut words = line.split(' ').map(str::to_owned);
        Some(Timing {
            name: words.next()?,
            checksum: words.next()?,
            nanoseconds: words.next()?.parse().ok()?,
        })
    };
    let printed = process::read(cmd!(shell, "{program}"))?;
    printed.lines().map(|line| parse(line).with_context(|| format!("cannot understand {line:?}"))).collect()
}

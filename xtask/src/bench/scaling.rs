//! The speed-up on more cores than the machine has, predicted by scheduling the tasks of a run on one thread.
//!
//! The model has no cost for sharing memory or waking threads, so the measured speed-up on two stands beside it.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::Extent;
use super::table::{self, Table};
use super::trace::Work;
use crate::llvm::DebugInfo;
use crate::timing::Stopwatch;
use crate::{process, workspace};

const CORES: [usize; 4] = [2, 8, 16, 64];

/// The traces, and the timed runs, in each round.
const RUNS: u32 = 3;

/// Prints a row for each program.
pub fn run(midge: &Path, extent: &Extent) -> Result<()> {
    let (corpus, (shell, _scratch)) = (extent.corpus()?, workspace::scratch()?);
    let (names, stopwatch) = (extent.choose(corpus.names())?, Stopwatch::new(&shell)?);
    let mut columns = ["serial", "critical path", "2, measured"].map(String::from).to_vec();
    columns.extend(CORES.map(|cores| format!("{cores} cores")));
    let (mut table, mut rows) = (Table::new("program", &columns), Vec::new());
    for name in names {
        let (module, runs) = (corpus.module(&name, DebugInfo::Without)?, RUNS * extent.rounds);
        let work = best_work(&shell, midge, &module, runs)?;
        let total = work.time_on(1) as f64;
        let shares = [work.serial, work.time_on(usize::MAX)];
        let shares = shares.map(|part| format!("{:.1}%", 100.0 * part as f64 / total));

        let on = |jobs| cmd!(shell, "{midge} opt --jobs {jobs} {module} -o out.ll");
        let [one, two] = stopwatch.best(runs, || [on("1"), on("2")])?;
        let mut speed_ups = vec![one.wall_seconds / two.wall_seconds];
        speed_ups.extend(CORES.map(|cores| total / work.time_on(cores) as f64));
        table.row(&name, shares.into_iter().chain(speed_ups.iter().copied().map(table::ratio)));
        rows.push(speed_ups);
    }
    table.means(&rows);
    Ok(())
}

fn best_work(shell: &Shell, midge: &Path, module: &Path, runs: u32) -> Result<Work> {
    let trace = || {
        // Replacing an older output would add the file system's work to the serial time.
        shell.remove_path("out.ll")?;
        process::run(cmd!(shell, "{midge} opt --jobs 1 {module} -o out.ll --trace trace.json"))?;
        Work::read(&shell.read_file("trace.json")?)
    };
    let mut best = trace()?;
    for _ in 1..runs {
        best.improve(&trace()?)?;
    }
    Ok(best)
}

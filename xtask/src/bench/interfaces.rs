//! The wall time and peak memory of each way to call midge, on C files of three sizes.

use std::path::Path;

use anyhow::Result;
use xshell::cmd;

use super::table::{self, Table};
use super::{Extent, cache};
use crate::corpus::{Corpus, Source};
use crate::llvm::UNOPTIMISED;
use crate::timing::Stopwatch;
use crate::{process, workspace};

/// The name of each file, the program that it is from, and whether it needs only the C library and so can be run.
const INPUTS: [(&str, Option<&str>, bool); 3] =
    [("ten-lines.c", None, true), ("lparser.c", Some("lua"), false), ("sqlite3.c", Some("sqlite"), true)];

/// With this added, `midge run` ends as soon as it has compiled everything.
const EMPTY_MAIN: &str = "define i32 @main() {\n  ret i32 0\n}\n";

/// The name of each row, and what it says of one input.
type Column = Vec<(&'static str, String)>;

/// Prints a row for each interface, and a column for each input.
pub fn run(midge: &Path, extent: &Extent) -> Result<()> {
    let (corpus, mut names) = (Corpus::load()?, Vec::new());
    let chosen = extent.choose(INPUTS.map(|(name, ..)| name.to_owned()).into())?;
    let mut columns = Vec::new();
    for (name, program, can_run) in INPUTS.into_iter().filter(|input| chosen.contains(&input.0.into())) {
        let source = match program {
            Some(program) => corpus.source(program, name)?,
            None => Source { path: workspace::root().join("benches").join(name), flags: Vec::new() },
        };
        columns.push(measure(midge, &source, can_run, extent.rounds)?);
        names.push(format!("{name:>20}"));
    }
    let mut table = Table::new("interface", &names);
    for (row, (name, _)) in columns[0].iter().enumerate() {
        table.row(name, columns.iter().map(|column| &column[row].1));
    }
    Ok(())
}

fn measure(midge: &Path, Source { path, flags }: &Source, can_run: bool, rounds: u32) -> Result<Column> {
    let (shell, _scratch) = workspace::scratch()?;
    let stopwatch = Stopwatch::new(&shell)?;
    process::run(cmd!(shell, "clang-22 {UNOPTIMISED...} {flags...} {path} -o unit.ll"))?;
    process::run(cmd!(shell, "clang-22 {UNOPTIMISED...} {flags...} {path} -g -o unit-g.ll"))?;
    let text = shell.read_file("unit.ll")?;
    shell.write_file("program.ll", format!("{text}{EMPTY_MAIN}"))?;

    let [opt, debug, remarks, build, cc, clang] = stopwatch.best(rounds, || {
        [
            cmd!(shell, "{midge} opt unit.ll -o out.ll"),
            cmd!(shell, "{midge} opt unit-g.ll -o out-g.ll"),
            cmd!(shell, "{midge} opt unit.ll -o remarked.ll --remarks"),
            cmd!(shell, "{midge} build -c unit.ll -o built.o"),
            cmd!(shell, "{midge} cc -O2 -c {flags...} {path} -o midge.o"),
            cmd!(shell, "clang-22 -O2 -c {flags...} {path} -o clang.o"),
        ]
    })?;
    let run = can_run.then(|| stopwatch.best(rounds, || [cmd!(shell, "{midge} run program.ll")]));
    let [median, worst] = cache::measure(&shell, midge, &text, rounds)?;
    Ok(vec![
        ("`opt`", opt.to_string()),
        ("`opt`, `-g` input", debug.to_string()),
        ("`opt --remarks`", remarks.to_string()),
        ("`--cache`, cold", median.cold.to_string()),
        ("`--cache`, warm", median.warm.to_string()),
        ("warm/cold, median", table::ratio(median.ratio())),
        ("warm/cold, worst", table::ratio(worst.ratio())),
        ("`build -c`", build.to_string()),
        ("`run`", run.transpose()?.map(|[usage]| usage.to_string()).unwrap_or_default()),
        ("`cc -O2 -c`", cc.to_string()),
        ("`clang -O2 -c`", clang.to_string()),
    ])
}

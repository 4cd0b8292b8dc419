//! The cost of ten copies of a large program in one module, over that of one copy.
//!
//! Each copy has its own names for all that it defines, `main` included, so all of them stay live.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::cmd;

use super::Extent;
use super::table::{self, Table};
use crate::corpus::Corpus;
use crate::llvm::DebugInfo;
use crate::timing::Stopwatch;
use crate::{process, workspace};

const PROGRAM: &str = "rust-regex";
const COPIES: usize = 10;

/// Prints a row for each module, and one of ratios.
pub fn run(midge: &Path, extent: &Extent) -> Result<()> {
    extent.choose(vec![PROGRAM.into()])?;
    let (shell, _scratch) = workspace::scratch()?;
    let text = shell.read_file(Corpus::load()?.module(PROGRAM, DebugInfo::Without)?)?;
    let copies: &Vec<_> = &(0..COPIES).map(|copy| format!("{copy}.ll")).collect();
    for (copy, file) in copies.iter().enumerate() {
        shell.write_file(file, renamed(&text, copy))?;
    }
    process::run(cmd!(shell, "llvm-link-22 -S {copies...} -o all.ll"))?;

    let optimise = |input, output| cmd!(shell, "{midge} opt {input} -o {output}");
    let commands = || [optimise("0.ll", "one.ll"), optimise("all.ll", "ten.ll")];
    let [one, ten] = Stopwatch::new(&shell)?.best(extent.rounds, commands)?;
    let functions = |output| anyhow::Ok(shell.read_file(output)?.matches("\ndefine ").count() as f64);
    let [one, ten] = [(one, functions("one.ll")?), (ten, functions("ten.ll")?)]
        .map(|(usage, functions)| [usage.wall_seconds, usage.cpu_seconds, usage.peak_mib(), functions]);
    let ratios: [f64; 4] = std::array::from_fn(|column| ten[column] / one[column]);

    let mut table = Table::new(PROGRAM, &["wall, s", "CPU, s", "memory, MiB", "functions left"]);
    for (name, [wall, cpu, memory, functions]) in [("one copy", one), ("ten copies", ten)] {
        table.row(
            name,
            [format!("{wall:.2}"), format!("{cpu:.2}"), format!("{memory:.0}"), functions.to_string()],
        );
    }
    table.row("ratio", ratios.map(table::ratio));
    ensure!(ratios[3].round() == COPIES as f64, "not every copy stayed live");
    Ok(())
}

/// The module `text`, with the number `copy` at the end of each name that it defines.
fn renamed(text: &str, copy: usize) -> String {
    let defines =
        |line: &&str| line.starts_with("define ") || (line.starts_with('@') && !line.contains(" = extern"));
    let names = text.lines().filter(defines).filter_map(|line| Some(split_name(line.split_once('@')?.1).0));
    let defined: HashSet<_> = names.collect();
    let rename = |piece| match split_name(piece) {
        // A name that is only a number is private, and the linker keeps it apart.
        (name, rest) if defined.contains(name) && name.parse::<u32>().is_err() => {
            format!("{name}.{copy}{rest}")
        }
        _ => piece.to_owned(),
    };
    text.split('@').map(rename).collect::<Vec<_>>().join("@")
}

/// Splits what follows an `@` at the end of the name, which is before any closing quote.
fn split_name(text: &str) -> (&str, &str) {
    let end = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map(|end| end + 1),
        None => text.find(|next: char| !next.is_alphanumeric() && !"-$._".contains(next)),
    };
    text.split_at(end.unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_definitions_are_renamed() {
        let module = |suffix| {
            format!(
                "@0 = private global ptr @\"a b{suffix}\"\n@out = external global ptr\n\
                 @in{suffix} = global ptr @out\ndeclare void @puts()\n\
                 define void @\"a b{suffix}\"() {{\n  call void @puts(ptr @in{suffix})\n}}\n"
            )
        };
        assert_eq!(super::renamed(&module(""), 3), module(".3"));
    }
}

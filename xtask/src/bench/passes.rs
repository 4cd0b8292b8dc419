//! What each pass costs, and what the output loses without it.
//!
//! Timing a program cannot show a change of a few parts in a thousand, so the instructions of the IR that it executes are
//! counted instead. Each block of the optimised text adds its own to a counter, and Cranelift compiles what it can of the result.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use xshell::cmd;

use super::Extent;
use super::table::Table;
use crate::corpus::Corpus;
use crate::llvm::{self, Behaviour, DebugInfo};
use crate::{process, workspace};

/// What `--time-passes` lists, though it is no pass.
const NOT_PASSES: [&str; 2] = ["verify", "compact"];

/// How the instructions start that need no machine instruction of their own.
const FREE: [&str; 12] = [
    "phi ",
    "alloca ",
    "br label",
    "trunc ",
    "bitcast ",
    "ptrtoint ",
    "inttoptr ",
    "freeze ",
    "extractvalue ",
    "insertvalue ",
    "call void @llvm.lifetime",
    "call void @llvm.assume",
];

const COUNTER: &str = r#"
#include <stdio.h>
unsigned long executed_instructions;
__attribute__((destructor)) static void report(void) { fprintf(stderr, "%lu\n", executed_instructions); }
"#;

/// What one optimised program comes to.
#[derive(Clone, Copy)]
struct Outcome {
    executed: u64,
    size: usize,
    bounds_checks: usize,
}

/// What one pass costs in one program, in percent of all passes' time, and what that program is without it and with it.
type Effect = (f64, Outcome, Outcome);

/// Prints a row for each pass of `-O2`.
pub fn run(midge: &Path, extent: &Extent) -> Result<()> {
    let corpus = extent.corpus()?;
    let names = extent.choose(corpus.names())?;
    let mut effects = BTreeMap::<String, Vec<(&str, Effect)>>::new();
    for name in &names {
        for (pass, effect) in measure(midge, &corpus, name).context(name.clone())? {
            effects.entry(pass).or_default().push((name, effect));
        }
    }
    let mut table = Table::new("pass", &["cost", "executed", "most", "size", "checks"]);
    for (pass, effects) in effects {
        let mean = |of: &dyn Fn(&Effect) -> f64| {
            effects.iter().map(|it| of(&it.1)).sum::<f64>() / names.len() as f64
        };
        let executed =
            |(_, without, with): &Effect| 100.0 * (without.executed as f64 / with.executed as f64 - 1.0);
        let size = |(_, without, with): &Effect| 100.0 * (without.size as f64 / with.size as f64 - 1.0);
        let most =
            effects.iter().max_by(|a, b| executed(&a.1).total_cmp(&executed(&b.1))).context("no program")?;
        let checks = effects
            .iter()
            .map(|(_, (_, without, with))| without.bounds_checks as i64 - with.bounds_checks as i64);
        let cells = [
            format!("{:.1}%", mean(&|effect| effect.0)),
            format!("{:+.2}%", mean(&executed)),
            format!("{:+.2}% {}", executed(&most.1), most.0),
            format!("{:+.2}%", mean(&size)),
            format!("{:+}", checks.sum::<i64>()),
        ];
        table.row(&format!("`{pass}`"), cells);
    }
    Ok(())
}

/// The effect of each pass that runs on the program `name`.
fn measure(midge: &Path, corpus: &Corpus, name: &str) -> Result<Vec<(String, Effect)>> {
    let (module, (shell, _scratch)) = (corpus.module(name, DebugInfo::Without)?, workspace::scratch()?);
    let timed = process::output(cmd!(shell, "{midge} opt -j1 --time-passes {module}"), process::TOOL_LIMIT)?;
    let (whole, report) = (String::from_utf8(timed.stdout)?, String::from_utf8(timed.stderr)?);
    let (with, expected) = count(midge, corpus, &whole)?;
    let shares = report.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [pass, _, share, _] if !NOT_PASSES.contains(&pass) => {
            Some((pass, share.strip_suffix('%')?.parse().ok()?))
        }
        _ => None,
    });
    let leave_out = |(pass, share): (&str, f64)| {
        let shell = workspace::shell()?;
        let text = process::read(cmd!(shell, "{midge} opt -j1 --disable-passes {pass} {module}"))?;
        if text.trim_end() == whole.trim_end() {
            return Ok((pass.to_owned(), (share, with, with)));
        }
        let (without, behaviour) = count(midge, corpus, &text)?;
        behaviour.must_be(&expected).with_context(|| format!("without {pass}"))?;
        Ok((pass.to_owned(), (share, without, with)))
    };
    shares.collect::<Vec<_>>().into_par_iter().with_max_len(1).map(leave_out).collect()
}

/// Runs the optimised module `text`.
fn count(midge: &Path, corpus: &Corpus, text: &str) -> Result<(Outcome, Behaviour)> {
    let (shell, _scratch) = workspace::scratch()?;
    shell.write_file("counted.ll", with_counters(text))?;
    shell.write_file("counter.c", COUNTER)?;
    process::run(cmd!(
        shell,
        "{midge} build -c -j1 --passes none --backend mixed --hot-share 0 counted.ll -o counted.o"
    ))?;
    process::run(cmd!(shell, "clang-22 -c -fPIC counter.c"))?;
    let program =
        llvm::link(&shell, Path::new("counted.o"), &[&corpus.libraries[..], &["counter.o".into()]].concat())?;
    let mut output = process::output(cmd!(shell, "{program}"), process::TOOL_LIMIT)?;
    let said = String::from_utf8(std::mem::take(&mut output.stderr))?;
    let executed = said.lines().last().context("the program gave no count")?.parse()?;
    // Each check passes its own source location, as its last argument.
    let checks = text.lines().filter(|line| line.contains("panic_bounds_check") && is_counted(line));
    let locations: BTreeSet<_> =
        checks.filter_map(|line| line.rsplit('@').next()?.split(')').next()).collect();
    let size = text.lines().filter(|line| is_counted(line)).count();
    Ok((Outcome { executed, size, bounds_checks: locations.len() }, output.into()))
}

/// The instruction that starts on `line`, without the name of its result.
fn instruction(line: &str) -> Option<&str> {
    let line = line.strip_prefix("  ").filter(|line| !line.starts_with([' ', ']']))?;
    Some(line.strip_prefix('%').and_then(|line| line.split_once(" = ")).map_or(line, |(_, rest)| rest))
}

fn is_counted(line: &str) -> bool {
    instruction(line).is_some_and(|text| !FREE.iter().any(|free| text.starts_with(free)))
}

/// `text`, with each block adding its number of instructions to the counter.
fn with_counters(text: &str) -> String {
    let (mut counted, lines) = (String::new(), text.lines().collect::<Vec<_>>());
    for (number, block) in lines.chunk_by(|_, next| next.starts_with(' ')).enumerate() {
        let size = block.iter().filter(|line| is_counted(line)).count();
        let is_ordinary = |line: &&str| is_counted(line) && !line.contains(" = landingpad ");
        let (head, rest) = block.split_at(block.iter().position(is_ordinary).unwrap_or(block.len()));
        head.iter().for_each(|line| _ = writeln!(counted, "{line}"));
        if !rest.is_empty() {
            let _ = writeln!(counted, "  %count.{number} = load i64, ptr @executed_instructions");
            let _ = writeln!(counted, "  %counted.{number} = add i64 %count.{number}, {size}");
            let _ = writeln!(counted, "  store i64 %counted.{number}, ptr @executed_instructions");
        }
        rest.iter().for_each(|line| _ = writeln!(counted, "{line}"));
    }
    counted + "@executed_instructions = external hidden global i64\n"
}

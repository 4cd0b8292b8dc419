//! The cases in `tests/behaviour`, small programs that a plausible but wrong rewrite would break, and in
//! `tests/proofs`, which have checks that must be proved away.
//!
//! Each must do the same natively before and after midge. A comment `stays: PATTERN` names text that the output
//! must still have, for what a run cannot show, such as a volatile access. A comment `gone: PATTERN` names text
//! that the input has and that the optimised output must not.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use xshell::{Shell, cmd};

use crate::llvm::{self, DebugInfo, UNOPTIMISED, UNOPTIMISED_RUST};
use crate::{checks, process, workspace};

/// The ways in which midge is run on each case.
pub const PIPELINES: [&[&str]; 2] = [&["--passes", "none"], OPTIMISED];
const OPTIMISED: &[&str] = &["-O2", "--verify-each"];

/// What a case's comments ask of the output.
struct Patterns {
    stays: Vec<Regex>,
    gone: Vec<Regex>,
}

/// Runs the cases whose names contain `filter`.
pub fn run(midge: &Path, filter: &str) -> Result<()> {
    let shell = workspace::shell()?;
    let files = [shell.read_dir("tests/behaviour")?, shell.read_dir("tests/proofs")?].concat();
    let cases: Vec<_> = files.iter().map(|case| (checks::name(case), case)).collect();
    checks::run_each("behaviour", &cases, filter, |shell, case| check(shell, midge, case))
}

fn check(shell: &Shell, midge: &Path, case: &Path) -> Result<()> {
    let patterns = Patterns::read(&process::read_lossy(case)?)?;
    let before = shell.current_dir().join("before.ll");
    let extension = case.extension().unwrap_or_default();
    if extension == "ll" {
        shell.copy_file(case, &before)?;
        return check_module(shell, midge, &before, &patterns);
    }
    // The directory that rustc runs in picks its toolchain.
    let root = workspace::shell()?;
    for debug in [DebugInfo::Without, DebugInfo::With].map(DebugInfo::flag) {
        process::run(if extension == "rs" {
            let library = ["--edition=2024", "--crate-type=lib", "--crate-name=case"];
            cmd!(root, "rustc {library...} {UNOPTIMISED_RUST...} {debug...} {case} -o {before}")
        } else {
            cmd!(shell, "clang-22 {UNOPTIMISED...} {debug...} {case} -o {before}")
        })?;
        check_module(shell, midge, &before, &patterns).context(debug.map_or("without -g", |_| "with -g"))?;
    }
    Ok(())
}

impl Patterns {
    fn read(source: &str) -> Result<Self> {
        let comments =
            source.lines().filter_map(|line| line.strip_prefix("; ").or_else(|| line.strip_prefix("// ")));
        let after = |label| {
            comments
                .clone()
                .filter_map(|comment| comment.strip_prefix(label))
                .map(Regex::new)
                .collect::<Result<_, _>>()
        };
        Ok(Self { stays: after("stays: ")?, gone: after("gone: ")? })
    }
}

fn check_module(shell: &Shell, midge: &Path, before: &Path, patterns: &Patterns) -> Result<()> {
    let input = canonical_text(shell, before)?;
    all_match(&input, &patterns.stays)
        .and(all_match(&input, &patterns.gone))
        .context("the case itself is wrong")?;
    let has_main = input.lines().any(|line| line.starts_with("define ") && line.contains("@main("));
    let observe = |module: &Path, level| llvm::behaviour(shell, module, level, &[]);
    let expected = has_main.then(|| observe(before, "-O0")).transpose()?;

    let after = before.with_file_name("after.ll");
    let check_pipeline = |pipeline: &[&str]| {
        process::run(cmd!(shell, "{midge} opt {pipeline...} {before} -o {after}"))?;
        let output = canonical_text(shell, &after)?;
        all_match(&output, &patterns.stays)?;
        for pattern in patterns.gone.iter().filter(|_| pipeline == OPTIMISED) {
            ensure!(!matches(&output, pattern), "something still matches /{pattern}/");
        }
        let Some(expected) = &expected else { return Ok(()) };
        observe(&after, "-O0")?.must_be(expected)?;
        llvm::check_believed(shell, [before, &after], expected, |module| observe(module, "-O2"))
    };
    PIPELINES.iter().try_for_each(|pipeline| check_pipeline(pipeline).with_context(|| pipeline.join(" ")))
}

/// `module` as LLVM prints it once it has verified it, so that patterns do not depend on anyone's spacing.
fn canonical_text(shell: &Shell, module: &Path) -> Result<String> {
    process::read(cmd!(shell, "opt-22 -disable-upgrade-debug-info -passes=verify -S {module}"))
}

fn all_match(text: &str, patterns: &[Regex]) -> Result<()> {
    for pattern in patterns {
        ensure!(matches(text, pattern), "nothing matches /{pattern}/");
    }
    Ok(())
}

fn matches(text: &str, pattern: &Regex) -> bool {
    text.lines().any(|line| !line.starts_with(';') && pattern.is_match(line))
}

//! The cases in `tests/behaviour`: small programs that a plausible but wrong rewrite would break.
//!
//! Each must do the same natively before and after midge. A comment `stays: PATTERN` names text that the output
//! must still have, for what a run cannot show, such as a volatile access.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use regex_lite::Regex;
use xshell::{Shell, cmd};

use crate::native::{self, DebugInfo, UNOPTIMISED};
use crate::{process, workspace};

/// The ways in which midge is run on each case.
const PIPELINES: [&[&str]; 2] = [&["--passes", "none"], &["-O2", "--verify-each"]];

/// Runs the cases whose names contain `filter`.
pub fn run(midge: &Path, filter: &str) -> Result<()> {
    let mut cases = workspace::shell()?.read_dir("tests/behaviour")?;
    cases.retain(|case| name(case).contains(filter));
    ensure!(!cases.is_empty(), "no case has `{filter}` in its name");
    let fails = |case: &&PathBuf| {
        check(midge, case).inspect_err(|error| println!("FAILED {}: {error:#}", name(case))).is_err()
    };
    let failed = cases.par_iter().filter(fails).count();
    println!("behaviour: {} passed, {failed} failed", cases.len() - failed);
    ensure!(failed == 0, "{failed} behaviour cases failed");
    Ok(())
}

fn name(case: &Path) -> String {
    case.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn check(midge: &Path, case: &Path) -> Result<()> {
    let (shell, folder) = workspace::scratch()?;
    let patterns = patterns(&process::read_lossy(case)?)?;
    let before = folder.path().join("before.ll");
    if case.extension().is_some_and(|extension| extension == "ll") {
        shell.copy_file(case, &before)?;
        return check_module(&shell, midge, &before, &patterns);
    }
    for debug in [DebugInfo::Without, DebugInfo::With].map(DebugInfo::flag) {
        process::run(cmd!(shell, "clang-22 {UNOPTIMISED...} {debug...} {case} -o {before}"))?;
        check_module(&shell, midge, &before, &patterns).context(debug.map_or("without -g", |_| "with -g"))?;
    }
    Ok(())
}

fn patterns(source: &str) -> Result<Vec<Regex>> {
    let pattern = |line| str::strip_prefix(line, "; stays: ").or_else(|| line.strip_prefix("// stays: "));
    Ok(source.lines().filter_map(pattern).map(Regex::new).collect::<Result<_, _>>()?)
}

fn check_module(shell: &Shell, midge: &Path, before: &Path, patterns: &[Regex]) -> Result<()> {
    let input = canonical_text(shell, before)?;
    check_patterns(&input, patterns).context("the case itself is wrong")?;
    let has_main = input.lines().any(|line| line.starts_with("define ") && line.contains("@main("));
    let observe = |module: &Path, level| native::behaviour(shell, module, level, &[]);
    let expected = has_main.then(|| observe(before, "-O0")).transpose()?;

    let after = before.with_file_name("after.ll");
    let check_pipeline = |pipeline: &[&str]| {
        process::run(cmd!(shell, "{midge} opt {pipeline...} {before} -o {after}"))?;
        check_patterns(&canonical_text(shell, &after)?, patterns)?;
        let Some(expected) = &expected else { return Ok(()) };
        observe(&after, "-O0")?.must_be(expected)?;
        native::check_believed(shell, [before, &after], expected, |module| observe(module, "-O2"))
    };
    PIPELINES.iter().try_for_each(|pipeline| check_pipeline(pipeline).with_context(|| pipeline.join(" ")))
}

/// `module` as LLVM prints it once it has verified it, so that patterns do not depend on anyone's spacing.
fn canonical_text(shell: &Shell, module: &Path) -> Result<String> {
    process::read(cmd!(shell, "opt-22 -disable-upgrade-debug-info -passes=verify -S {module}"))
}

fn check_patterns(text: &str, patterns: &[Regex]) -> Result<()> {
    for pattern in patterns {
        let found = text.lines().any(|line| !line.starts_with(';') && pattern.is_match(line));
        ensure!(found, "nothing matches /{pattern}/");
    }
    Ok(())
}

//! Running a suite that is a list of named checks.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use xshell::Shell;

use crate::{process, workspace};

/// A check of the binary at a path, with a shell in a folder of its own.
pub type Check = fn(&Shell, &Path) -> Result<()>;

/// Runs those of `checks` whose names contain `filter`.
pub fn run(suite: &str, checks: &[(&str, Check)], midge: &Path, filter: &str) -> Result<()> {
    run_each(suite, checks, filter, |shell, check| check(shell, midge))
}

/// Calls `check` on those of `cases` whose names contain `filter`, each with a shell in a folder of its own.
pub fn run_each<T: Sync>(
    suite: &str,
    cases: &[(impl AsRef<str> + Sync, T)],
    filter: &str,
    check: impl Fn(&Shell, &T) -> Result<()> + Sync,
) -> Result<()> {
    let chosen: Vec<_> = cases
        .iter()
        .map(|(name, case)| (name.as_ref(), case))
        .filter(|(name, _)| name.contains(filter))
        .collect();
    ensure!(!chosen.is_empty(), "no check has `{filter}` in its name");
    let fails = |(name, case): &&(&str, &T)| {
        let result = workspace::scratch().and_then(|(shell, _folder)| check(&shell, case));
        result.inspect_err(|error| println!("FAILED {name}: {error:#}")).is_err()
    };
    let failed = chosen.par_iter().filter(fails).count();
    println!("{suite}: {} passed, {failed} failed", chosen.len() - failed);
    ensure!(failed == 0, "{failed} {suite} checks failed");
    Ok(())
}

/// What the case in the file at `path` is called.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The path of a file in `tests/tools`.
pub fn source(name: &str) -> PathBuf {
    workspace::root().join("tests/tools").join(name)
}

/// The number of each line of `source` that has a comment `// KEY: TEXT`, and that text.
pub fn comments(source: &Path, key: &str) -> Result<Vec<(usize, String)>> {
    let (text, mark) = (process::read_lossy(source)?, format!("// {key}: "));
    let found =
        text.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once(&mark)?.1.into())));
    let found: Vec<_> = found.collect();
    ensure!(!found.is_empty(), "{} has no comment `{mark}`", source.display());
    Ok(found)
}

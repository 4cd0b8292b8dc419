//! A few of the smaller real programs, end to end: valid output, the same bytes for any number of threads, and
//! the same behaviour as before.

use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use xshell::cmd;

use crate::corpus::Corpus;
use crate::native::{self, DebugInfo};
use crate::{process, workspace};

const PROGRAMS: &[(&str, DebugInfo)] = &[
    ("lua", DebugInfo::Without),
    ("zlib", DebugInfo::With),
    ("rust-collections", DebugInfo::Without),
    ("rust-collections", DebugInfo::With),
];

/// Checks each of the programs.
pub fn run(midge: &Path) -> Result<()> {
    let corpus = Corpus::load()?;
    let fails = |&&(name, debug): &&(&str, DebugInfo)| {
        let flag = debug.flag().unwrap_or_default();
        check(midge, &corpus, name, debug)
            .inspect_err(|error| println!("FAILED {name}{flag}: {error:#}"))
            .is_err()
    };
    let failed = PROGRAMS.par_iter().filter(fails).count();
    println!("real programs: {} passed, {failed} failed", PROGRAMS.len() - failed);
    ensure!(failed == 0, "{failed} real programs failed");
    Ok(())
}

fn check(midge: &Path, corpus: &Corpus, name: &str, debug: DebugInfo) -> Result<()> {
    let module = corpus.module(name, debug)?;
    let (shell, _scratch) = workspace::scratch()?;
    let after = Path::new("after.ll");
    process::run(cmd!(shell, "{midge} opt --jobs 1 --verify-each {module} -o {after}"))?;
    for jobs in ["2", "16"] {
        process::run(cmd!(shell, "{midge} opt --jobs {jobs} {module} -o again.ll"))?;
        let same = shell.read_binary_file("again.ll")? == shell.read_binary_file(after)?;
        ensure!(same, "--jobs {jobs} gives other bytes than --jobs 1");
    }
    native::verify(&shell, after)?;
    let expected = corpus.expected_behaviour(&shell, &module)?;
    native::behaviour(&shell, after, "-O1", &corpus.libraries)?.must_be(&expected)
}

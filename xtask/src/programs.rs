//! A few of the smaller real programs, end to end: valid output, the same bytes for any number of threads, and
//! the same behaviour as before.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::corpus::Corpus;
use crate::llvm::{self, DebugInfo};
use crate::{checks, process};

const PROGRAMS: &[(&str, DebugInfo)] = &[
    ("lua", DebugInfo::Without),
    ("zlib", DebugInfo::With),
    ("rust-collections", DebugInfo::Without),
    ("rust-collections", DebugInfo::With),
];

/// Checks each of the programs.
pub fn run(midge: &Path) -> Result<()> {
    let corpus = Corpus::load()?;
    let cases: Vec<_> = PROGRAMS
        .iter()
        .map(|&(name, debug)| (format!("{name}{}", debug.flag().unwrap_or_default()), (name, debug)))
        .collect();
    checks::run_each("real program", &cases, "", |shell, &(name, debug)| {
        check(shell, midge, &corpus, name, debug)
    })
}

fn check(shell: &Shell, midge: &Path, corpus: &Corpus, name: &str, debug: DebugInfo) -> Result<()> {
    let module = corpus.module(name, debug)?;
    let after = Path::new("after.ll");
    process::run(cmd!(shell, "{midge} opt --jobs 1 --verify-each {module} -o {after}"))?;
    for jobs in ["2", "16"] {
        process::run(cmd!(shell, "{midge} opt --jobs {jobs} {module} -o again.ll"))?;
        let same = shell.read_binary_file("again.ll")? == shell.read_binary_file(after)?;
        ensure!(same, "--jobs {jobs} gives other bytes than --jobs 1");
    }
    llvm::verify(shell, after)?;
    let expected = corpus.expected_behaviour(shell, &module)?;
    llvm::behaviour(shell, after, "-O1", &corpus.libraries)?.must_be(&expected)
}

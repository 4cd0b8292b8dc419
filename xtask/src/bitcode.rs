//! Bitcode, with LLVM's tools as the oracle. Reading it must give the same optimised module as reading its text, and
//! writing it must give the same module as printing.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use crate::corpus::Corpus;
use crate::llvm::{self, DebugInfo};
use crate::seeds::{self, Seeds, Verdict};
use crate::{checks, process, stress, workspace};

/// The small modules, which between them have every kind of record.
const SAMPLES: [&str; 2] = ["crates/llvm/tests/text/snapshots/*.out.ll", "crates/llvm/tests/bitcode/*.ll"];

/// The programs and the crates of Rust's standard library that are checked unless all are asked for.
const PROGRAMS: [(&str, DebugInfo); 2] = [("zlib", DebugInfo::With), ("rust-collections", DebugInfo::With)];
const CRATES: [&str; 2] = ["liballoc-", "libpanic_unwind-"];

/// The command line of the suite.
#[derive(clap::Args, Default)]
pub struct Options {
    /// Run only the cases whose names contain this
    filter: Option<String>,
    /// Take every real program, with and without debug information, and all of Rust's standard library
    #[arg(long)]
    all: bool,
    /// Also take each module of text in this folder, such as those that `midge-generator --save` writes
    #[arg(long)]
    folder: Option<PathBuf>,
}

enum Case {
    Sample(PathBuf),
    Program(String, DebugInfo),
    /// An rlib, whose object files hold bitcode.
    Library(PathBuf),
}

/// Checks the samples, real programs and Rust's libraries.
pub fn run(midge: &Path, Options { filter, all, folder }: &Options) -> Result<()> {
    let (corpus, mut cases) = (Corpus::load()?, Vec::new());
    let more = folder.as_deref().map(std::path::absolute).transpose()?;
    let own = SAMPLES.into_iter().map(|pattern| (workspace::root(), pattern));
    for (folder, pattern) in own.chain(more.as_deref().map(|folder| (folder, "*.ll"))) {
        let samples = files(folder, pattern)?.into_iter();
        cases.extend(samples.map(|path| (checks::name(&path).to_owned(), Case::Sample(path))));
    }
    for name in corpus.names() {
        let wanted = [DebugInfo::Without, DebugInfo::With]
            .into_iter()
            .filter(|&debug| *all || PROGRAMS.contains(&(&name, debug)));
        cases.extend(wanted.map(|debug| {
            (format!("{name}{}", debug.flag().unwrap_or_default()), Case::Program(name.clone(), debug))
        }));
    }
    let shell = workspace::shell()?;
    for path in files(Path::new(process::read(cmd!(shell, "rustc --print target-libdir"))?.trim()), "*.rlib")?
    {
        let name = checks::name(&path).to_owned();
        cases.extend(
            (*all || CRATES.iter().any(|start| name.starts_with(start)))
                .then_some((name, Case::Library(path))),
        );
    }
    checks::run_each("bitcode", &cases, filter.as_deref().unwrap_or_default(), |shell, case| match case {
        Case::Sample(path) => {
            ["--passes=none", "-O2"].iter().try_for_each(|level| check_text(shell, midge, path, level))
        }
        Case::Program(name, debug) => check_program(shell, midge, &corpus, &corpus.module(name, *debug)?),
        Case::Library(path) => check_library(shell, midge, path),
    })
}

/// Checks a module from `llvm-stress` for each seed.
pub fn run_stress(midge: &Path, seeds: Seeds) -> Result<()> {
    seeds::run("bitcode-stress", seeds, |shell, seed| match stress::generate(shell, seed) {
        Some(module) => check_text(shell, midge, module, "-O2").map(|()| Verdict::Passed),
        None => Ok(Verdict::Unusable("llvm-stress crashed")),
    })
}

fn files(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let folder = glob::Pattern::escape(folder.to_str().context("a path is not UTF-8")?);
    Ok(glob::glob(&format!("{folder}/{pattern}"))?.collect::<Result<_, _>>()?)
}

fn check_text(shell: &Shell, midge: &Path, module: &Path, level: &str) -> Result<()> {
    process::run(cmd!(shell, "llvm-as-22 {module} -o in.bc"))?;
    check(shell, midge, Path::new("in.bc"), level)
}

/// The linker must also take what is written, and the program must behave as before.
fn check_program(shell: &Shell, midge: &Path, corpus: &Corpus, module: &Path) -> Result<()> {
    check_text(shell, midge, module, "-O2")?;
    let libraries = &corpus.libraries;
    process::run(cmd!(
        shell,
        "clang++-22 -fuse-ld=lld -flto -O0 out.bc -Wl,--as-needed {libraries...} -o linked"
    ))?;
    let found: llvm::Behaviour = process::output(cmd!(shell, "./linked"), process::TOOL_LIMIT)?.into();
    found.must_be(&corpus.expected_behaviour(shell, module)?)
}

fn check_library(shell: &Shell, midge: &Path, library: &Path) -> Result<()> {
    process::run(cmd!(shell, "llvm-ar-22 x {library}"))?;
    for object in files(&shell.current_dir(), "*.rcgu.o")? {
        process::run(cmd!(shell, "llvm-objcopy-22 --dump-section .llvmbc=in.bc {object} copy.o"))?;
        check(shell, midge, &object, "-O2").with_context(|| format!("in {}", checks::name(&object)))?;
    }
    Ok(())
}

/// Checks both directions on `input`, which is or holds `in.bc`. What midge writes is left in `out.bc`.
fn check(shell: &Shell, midge: &Path, input: &Path, level: &str) -> Result<()> {
    process::run(cmd!(shell, "llvm-dis-22 in.bc -o in.ll"))?;
    process::run(cmd!(shell, "{midge} opt {level} in.ll -o from-text.ll"))?;
    process::run(cmd!(shell, "{midge} opt {level} {input} -o out.bc"))?;
    process::run(cmd!(shell, "llvm-as-22 from-text.ll -o from-text.bc"))?;
    let [expected, found] = ["from-text.bc", "out.bc"].map(|module| canonical(shell, module));
    let (expected, found) = (expected?, found?);
    let mut lines = code(&expected).chain(["the end"]).zip(code(&found).chain(["the end"]));
    if let Some((expected, found)) = lines.find(|(expected, found)| expected != found) {
        bail!("through text, a line is\n{expected}\nbut through bitcode it is\n{found}");
    }
    Ok(())
}

/// The text that LLVM gives the bitcode `module`, which it verifies. Local things have no names, and metadata has LLVM's numbers.
fn canonical(shell: &Shell, module: &str) -> Result<String> {
    process::read(cmd!(shell, "opt-22 -passes=verify,strip-nondebug -S {module}"))
}

/// The lines of `text`, without the comments that depend on the file's name or on the order of uses. Empty lines of assembly
/// go too, since LLVM keeps them only in bitcode.
fn code(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !line.starts_with("; ModuleID") && *line != "module asm \"\"");
    lines.map(|line| line.split_once("; preds = ").map_or(line, |parts| parts.0))
}

//! The machine code of `midge run` and `midge build`, against clang's and against the interpreter.
//!
//! Each program runs with the optimiser and without it, since a back end then meets other shapes of code. A comment
//! `flags: ...` is for clang. One that says `shows: PATTERN` or `lacks: PATTERN` speaks of what `llvm-objdump` and
//! `llvm-readelf` print for the object file.

mod backends;
mod linking;
pub mod signatures;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use xshell::{Shell, cmd};

use crate::behaviour::PIPELINES;
use crate::checks::{self, name};
use crate::llvm::{self, Behaviour, UNOPTIMISED};
use crate::seeds::{self, Seeds, Verdict};
use crate::{csmith, process, workspace};

/// The behaviour cases that need what the back end lacks, each with what its error must name.
const REFUSED: &[(&str, &str)] =
    &[("pointer-null-is-valid.ll", "addrspace"), ("syntax-assembly-and-bundles.ll", "assembly")];

/// The seconds that midge and the program may take together.
const LIMIT: u32 = 60;

/// The steps that a Csmith program gets in the interpreter.
const FUEL: &str = "2000000";

/// The status with which the interpreter says that it stopped a program.
const STOPPED: i32 = 125;

/// Runs the programs in C, C++ and IR from `tests/native` and `tests/behaviour` whose names contain `filter`.
pub fn run_cases(midge: &Path, filter: &str) -> Result<()> {
    let (root, (shell, folder)) = (workspace::shell()?, workspace::scratch()?);
    let (source, partner) =
        (root.current_dir().join("tests/native/partner.c"), folder.path().join("partner.so"));
    process::run(cmd!(shell, "clang-22 -O2 -w -shared -fPIC {source} -o {partner}"))?;

    let files = [root.read_dir("tests/native")?, root.read_dir("tests/behaviour")?].concat();
    let is_program = |case: &&PathBuf| {
        case.extension().is_some_and(|extension| ["c", "cpp", "ll"].map(OsStr::new).contains(&extension))
            && process::read_lossy(case).is_ok_and(|text| text.contains("main("))
    };
    let programs = files.iter().filter(is_program).map(|case| (name(case), Case::Program(case)));
    let others =
        linking::CHECKS.iter().chain(backends::CHECKS).map(|&(name, check)| (name, Case::Other(check)));
    checks::run_each(
        "native",
        &programs.chain(others).collect::<Vec<_>>(),
        filter,
        |shell, case| match case {
            Case::Program(case) => check_case(shell, midge, &partner, case),
            Case::Other(check) => check(shell, midge),
        },
    )
}

enum Case<'a> {
    Program(&'a Path),
    Other(checks::Check),
}

/// What follows `key` in each comment of `source` that starts with it.
fn comments<'a>(source: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    source
        .lines()
        .filter_map(move |line| line.strip_prefix("; ").or(line.strip_prefix("// "))?.strip_prefix(key))
}

fn check_object(shell: &Shell, midge: &Path, pipeline: &[&str], source: &str) -> Result<()> {
    let wanted = comments(source, "shows: ").map(|pattern| (pattern, true));
    let patterns: Vec<_> =
        wanted.chain(comments(source, "lacks: ").map(|pattern| (pattern, false))).collect();
    if patterns.is_empty() {
        return Ok(());
    }
    process::run(cmd!(shell, "{midge} build -c {pipeline...} before.ll -o built.o"))?;
    let listing = process::read(cmd!(shell, "llvm-objdump-22 -dr built.o"))?
        + &process::read(cmd!(shell, "llvm-readelf-22 --all built.o"))?;
    patterns.into_iter().try_for_each(|(pattern, is_wanted)| {
        let verb = if is_wanted { "lacks" } else { "shows" };
        ensure!(Regex::new(pattern)?.is_match(&listing) == is_wanted, "the object {verb} /{pattern}/");
        Ok(())
    })
}

fn check_case(shell: &Shell, midge: &Path, partner: &Path, case: &Path) -> Result<()> {
    let source = process::read_lossy(case)?;
    if !name(case).ends_with(".ll") {
        let flags = comments(&source, "flags: ").flat_map(str::split_whitespace);
        process::run(cmd!(shell, "clang-22 {UNOPTIMISED...} {flags...} {case} -o before.ll"))?;
    } else {
        shell.copy_file(case, "before.ll")?;
    }
    if let Some((_, feature)) = REFUSED.iter().find(|(refused, _)| *refused == name(case)) {
        let refusal =
            process::run(cmd!(shell, "{midge} build -c --passes none before.ll -o refused.o")).err();
        let message = refusal.context("it was not refused")?.to_string();
        ensure!(message.contains(feature) && message.contains("is not supported"), "{message}");
    }
    let expected = llvm::behaviour(shell, Path::new("before.ll"), "-O0", &[partner.display().to_string()])?;
    let seed = format!("--shuffle-backends={}", source.len());
    build_and_run(shell, midge, &["--backend=llvm"], Some(partner))?.must_be(&expected).context("llvm")?;
    build_and_run(shell, midge, &["--backend=mixed", &seed], Some(partner))?
        .must_be(&expected)
        .context("mixed")?;
    if REFUSED.iter().any(|(refused, _)| *refused == name(case)) {
        return Ok(());
    }
    PIPELINES.into_iter().try_for_each(|pipeline| {
        check_object(shell, midge, pipeline, &source)?;
        let run = cmd!(shell, "{midge} run --jobs 2 {pipeline...} before.ll").env("LD_PRELOAD", partner);
        Behaviour::from(process::output(run, LIMIT)?).must_be(&expected).context("midge run")?;
        build_and_run(shell, midge, pipeline, Some(partner))?.must_be(&expected).context("midge build")
    })
}

fn build_and_run(
    shell: &Shell,
    midge: &Path,
    pipeline: &[&str],
    library: Option<&Path>,
) -> Result<Behaviour> {
    process::run(cmd!(
        shell,
        "{midge} build {pipeline...} before.ll -o built --linker clang++-22 -- {library...}"
    ))?;
    Ok(process::output(cmd!(shell, "./built"), LIMIT)?.into())
}

/// Checks that a Csmith program for each seed does natively what it does in the interpreter.
pub fn run_csmith(midge: &Path, seeds: Seeds) -> Result<()> {
    let (shell, _folder) = workspace::scratch()?;
    let header = csmith::precompile_header(&shell)?;
    seeds::run("native-csmith", seeds, |shell, seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        if let Err(reason) = csmith::generate(shell, &header, seed, &mut random)? {
            return Ok(Verdict::Unusable(reason));
        }
        let interpreted =
            process::output(cmd!(shell, "{midge} run --interpret --fuel {FUEL} before.ll"), LIMIT)?;
        if interpreted.status.code() == Some(STOPPED) {
            let is_slow = String::from_utf8_lossy(&interpreted.stderr).contains("fuel");
            return Ok(Verdict::Unusable(if is_slow { "out of fuel" } else { "stopped by the interpreter" }));
        }
        let expected = Behaviour::from(interpreted);
        ensure!(expected.printed.starts_with(b"checksum"), "the interpreter gave {expected}");
        for pipeline in PIPELINES {
            let run = process::output(cmd!(shell, "{midge} run --jobs 1 {pipeline...} before.ll"), LIMIT)?;
            Behaviour::from(run)
                .must_be(&expected)
                .with_context(|| format!("midge run {}", pipeline.join(" ")))?;
        }
        if random.u8(..5) == 0 {
            build_and_run(shell, midge, &[], None)?.must_be(&expected).context("midge build")?;
        }
        // Without inlining, more calls cross between the back ends.
        let (level, draw) = (if random.bool() { "-O0" } else { "-O2" }, format!("--shuffle-backends={seed}"));
        let mixed = ["--jobs=1", "--backend=mixed", level, &draw];
        build_and_run(shell, midge, &mixed, None)?.must_be(&expected).with_context(|| mixed.join(" "))?;
        Ok(Verdict::Passed)
    })
}

/// Runs the back end's own test of generated functions at full size, in an optimised build.
pub fn run_generated(seeds: Seeds, is_mixed: bool) -> Result<()> {
    let shell = workspace::shell()?;
    let test = cmd!(
        shell,
        "cargo test --package midge-cranelift --profile profiling --test native -- --nocapture generated::"
    );
    let test = test.env("NATIVE_MIXED", u8::from(is_mixed).to_string());
    Ok(test.env("NATIVE_COUNT", seeds.count.to_string()).env("NATIVE_SEED", seeds.seed.to_string()).run()?)
}

//! The machine code of `midge run` and `midge build`, against clang's and against the interpreter.
//!
//! Each program runs with the optimiser and without it, since a back end then meets other shapes of code. A comment
//! `flags: ...` is for clang, and `link: ...` for the linker. One that says `shows: PATTERN` or `lacks: PATTERN` speaks of what `llvm-objdump` and
//! `llvm-readelf` print for the object file, on x86-64 unless the comment `only: ARCHITECTURE` keeps the program to another.

mod backends;
mod linking;
mod platform;
pub mod signatures;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use xshell::{Shell, cmd};

pub use self::platform::{Platform, Subject};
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
pub fn run_cases(subject: Subject, filter: &str) -> Result<()> {
    let (Subject { platform, midge, .. }, target) = (subject, subject.platform.flags());
    let (root, (shell, folder)) = (workspace::shell()?, workspace::scratch()?);
    let (source, partner) =
        (root.current_dir().join("tests/native/partner.c"), folder.path().join("partner.so"));
    process::run(cmd!(shell, "clang-22 {target...} -O2 -w -shared -fPIC {source} -o {partner}"))?;

    let files = [root.read_dir("tests/native")?, root.read_dir("tests/behaviour")?].concat();
    let is_program = |case: &&PathBuf| {
        case.extension().is_some_and(|extension| ["c", "cpp", "ll"].map(OsStr::new).contains(&extension))
            && process::read_lossy(case).is_ok_and(|text| {
                text.contains("main(")
                    && comments(&text, "only: ").all(|name| platform.triple().starts_with(name))
            })
    };
    let programs = files.iter().filter(is_program).map(|case| (name(case), Case::Program(case)));
    let others = linking::CHECKS
        .iter()
        .chain(backends::CHECKS)
        .filter(|_| platform == Platform::X86)
        .map(|&(name, check)| (name, Case::Other(check)));
    checks::run_each(
        "native",
        &programs.chain(others).collect::<Vec<_>>(),
        filter,
        |shell, case| match case {
            Case::Program(case) => check_case(shell, subject, &partner, case),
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

fn check_case(shell: &Shell, subject: Subject, partner: &Path, case: &Path) -> Result<()> {
    let (source, Subject { platform, midge, .. }) = (process::read_lossy(case)?, subject);
    let target = platform.flags();
    if !name(case).ends_with(".ll") {
        let flags = comments(&source, "flags: ").flat_map(str::split_whitespace);
        process::run(cmd!(shell, "clang-22 {target...} {UNOPTIMISED...} {flags...} {case} -o before.ll"))?;
    } else {
        let lines = source.lines().filter(|line| !line.starts_with("target triple"));
        shell.write_file(
            "before.ll",
            format!("target triple = \"{}\"\n{}", platform.triple(), Vec::from_iter(lines).join("\n")),
        )?;
    }
    if let Some((_, feature)) = REFUSED.iter().find(|(refused, _)| *refused == name(case)) {
        let refusal =
            process::run(cmd!(shell, "{midge} build -c --passes none before.ll -o refused.o")).err();
        let message = refusal.context("it was not refused")?.to_string();
        ensure!(message.contains(feature) && message.contains("is not supported"), "{message}");
    }
    let object = llvm::compile(shell, Path::new("before.ll"), "-O0")?;
    process::run(cmd!(shell, "clang++-22 {target...} -fuse-ld=lld {object} {partner} -o reference"))?;
    let expected = Behaviour::from(process::output(platform.start(shell, "./reference", None), LIMIT)?);
    let (seed, partner) = (format!("--shuffle-backends={}", source.len()), Some(partner));
    let link =
        &Vec::from_iter(comments(&source, "link: ").map(OsStr::new).chain(partner.map(Path::as_os_str)));
    subject.check_built(shell, &["--backend=llvm"], link, &expected)?;
    subject.check_built(shell, &["--backend=mixed", &seed], link, &expected)?;
    if REFUSED.iter().any(|(refused, _)| *refused == name(case)) {
        return Ok(());
    }
    PIPELINES.into_iter().try_for_each(|pipeline| {
        if platform == Platform::X86 || comments(&source, "only: ").next().is_some() {
            check_object(shell, midge, pipeline, &source)?;
        }
        subject.check_jit(shell, &[&["--jobs=2"], pipeline].concat(), partner, &expected)?;
        subject.check_built(shell, pipeline, link, &expected)
    })
}

impl Subject<'_> {
    /// Checks that `before.ll` does what is `expected` when `midge build` has these `options`.
    fn check_built(
        self,
        shell: &Shell,
        options: &[&str],
        link: &[&OsStr],
        expected: &Behaviour,
    ) -> Result<()> {
        let (midge, target) = (self.midge, self.platform.flags());
        process::run(cmd!(
            shell,
            "{midge} build {options...} before.ll -o built --linker clang++-22 -- {target...} {link...}"
        ))?;
        let found = Behaviour::from(process::output(self.platform.start(shell, "./built", None), LIMIT)?);
        found.must_be(expected).with_context(|| format!("midge build {}", options.join(" ")))
    }

    /// The same for `midge run`.
    fn check_jit(
        self,
        shell: &Shell,
        options: &[&str],
        library: Option<&Path>,
        expected: &Behaviour,
    ) -> Result<()> {
        let Some(midge) = self.jit else { return Ok(()) };
        let run = self.platform.start(shell, midge, library).arg("run").args(options).arg("before.ll");
        Behaviour::from(process::output(run, LIMIT)?)
            .must_be(expected)
            .with_context(|| format!("midge run {}", options.join(" ")))
    }
}

/// Checks that a Csmith program for each seed does natively what it does in the interpreter.
pub fn run_csmith(subject: Subject, seeds: Seeds) -> Result<()> {
    let ((shell, _folder), midge) = (workspace::scratch()?, subject.midge);
    let header = csmith::Header::precompile(&shell, subject.platform)?;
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
            subject.check_jit(shell, &[&["--jobs=1"], pipeline].concat(), None, &expected)?;
        }
        if random.u8(..5) == 0 || subject.jit.is_none() {
            subject.check_built(shell, &["--jobs=1"], &[], &expected)?;
        }
        // Without inlining, more calls cross between the back ends.
        let (level, draw) = (if random.bool() { "-O0" } else { "-O2" }, format!("--shuffle-backends={seed}"));
        let mixed = ["--jobs=1", "--backend=mixed", level, &draw];
        subject.check_built(shell, &mixed, &[], &expected)?;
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

/// Builds midge for AArch64, and returns the binary's path.
pub fn build_for_aarch64() -> Result<PathBuf> {
    let (shell, triple) = (workspace::shell()?, Platform::AArch64.triple());
    let build = cmd!(shell, "cargo build --package midge --bin midge --target {triple}");
    build.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc").run()?;
    Ok(workspace::target().join(triple).join("debug/midge"))
}

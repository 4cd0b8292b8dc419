//! What debug information is for: it changes no code, it is valid, a debugger can use it, and coverage is exact.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::checks::{self, Check};
use crate::corpus::Corpus;
use crate::llvm::{self, DebugInfo};
use crate::{process, workspace};

/// The least share of `opt -O2`'s variable coverage that midge's must be.
const LEAST_SHARE: f64 = 0.9;

/// The same for the back end, beside `llc` on the same module.
const LEAST_NATIVE_SHARE: f64 = 0.7;

const CHECKS: &[(&str, Check)] = &[
    ("lua", |shell, midge| real_program(shell, midge, "lua")),
    ("rust-json", |shell, midge| real_program(shell, midge, "rust-json")),
    ("gdb", debugger_shows_frames_and_variables),
    ("native-gdb", debugger_shows_native_frames),
    ("jit-gdb", debugger_shows_jit_frames),
    ("native-variables", debugger_shows_native_variables),
    ("native-lua", |shell, midge| native_program(shell, midge, "lua")),
    ("native-rust-collections", |shell, midge| native_program(shell, midge, "rust-collections")),
    ("coverage-lines", lines_have_their_counts),
    ("coverage-lz4", |shell, midge| counts_are_unchanged(shell, midge, "lz4")),
];

/// Runs the checks whose names contain `filter`.
pub fn run(midge: &Path, filter: &str) -> Result<()> {
    checks::run("debug", CHECKS, midge, filter)
}

fn real_program(shell: &Shell, midge: &Path, name: &str) -> Result<()> {
    let (before, after) = (Path::new("before.ll"), Path::new("after.ll"));
    shell.copy_file(Corpus::load()?.module(name, DebugInfo::With)?, before)?;
    process::run(cmd!(shell, "{midge} opt {before} -o {after}"))?;
    llvm::verify(shell, after)?;

    let stripped = strip(shell, before)?;
    process::run(cmd!(shell, "{midge} opt {stripped} -o bare.ll"))?;
    // The first line names the file.
    let code = |module| {
        anyhow::Ok(shell.read_file(strip(shell, module)?)?.split_once('\n').map(|parts| parts.1.to_owned()))
    };
    ensure!(
        code(after)? == code(Path::new("bare.ll"))?,
        "stripping before midge and after it give different code"
    );

    let object = llvm::compile(shell, after, "-O2")?;
    process::run(cmd!(shell, "llvm-dwarfdump-22 --verify --quiet {object}"))?;
    let reference = llvm::compile(shell, &llvm::opt(shell, before, "-O2")?, "-O2")?;
    compare_coverage(shell, name, [&object, &reference], LEAST_SHARE)
}

/// Checks that the first of `objects` has at least `least_share` of the variable coverage of the second, which is LLVM's.
fn compare_coverage(shell: &Shell, name: &str, objects: [&Path; 2], least_share: f64) -> Result<()> {
    let [own, theirs] = objects.map(|object| variable_coverage(shell, object));
    for (what, (own, theirs)) in ["variables", "bytes in scope"].iter().zip(own?.into_iter().zip(theirs?)) {
        println!(
            "{name}: {:.1}% of {what} have a location, and {:.1}% with LLVM",
            100.0 * own,
            100.0 * theirs
        );
        ensure!(own >= least_share * theirs, "too few {what} have a location");
    }
    Ok(())
}

fn strip(shell: &Shell, module: &Path) -> Result<PathBuf> {
    let result = module.with_extension("stripped.ll");
    process::run(cmd!(shell, "opt-22 -strip-debug -S {module} -o {result}"))?;
    Ok(result)
}

/// The share of the source variables that have a location, and that of their scopes' bytes over which they have one.
fn variable_coverage(shell: &Shell, object: &Path) -> Result<[f64; 2]> {
    let text = process::read(cmd!(shell, "llvm-dwarfdump-22 --statistics {object}"))?;
    let statistics: serde_json::Value = serde_json::from_str(&text)?;
    let figure =
        |name: &str| statistics[name].as_f64().with_context(|| format!("there is no figure `{name}`"));
    let in_scope = |rest: &str| figure(&format!("sum_all_variables(#bytes in parent scope{rest})"));
    Ok([
        figure("#source variables with location")? / figure("#source variables")?,
        in_scope(" covered by DW_AT_location")? / in_scope("")?,
    ])
}

fn debugger_shows_frames_and_variables(shell: &Shell, midge: &Path) -> Result<()> {
    let source = checks::source("frames.c");
    process::run(cmd!(shell, "{midge} cc -O2 -g {source} -o program"))?;
    let script =
        ["break stop", "run", "backtrace", "up", "info locals"].into_iter().flat_map(|line| ["-ex", line]);
    let shown = process::read(cmd!(shell, "gdb -nx -batch {script...} program"))?;
    for (_, expected) in checks::comments(&source, "shows")? {
        ensure!(shown.contains(&expected), "gdb does not show `{expected}`:\n{shown}");
    }
    Ok(())
}

/// The back end's debug information is valid, changes no code, and covers most of what `llc`'s does.
fn native_program(shell: &Shell, midge: &Path, name: &str) -> Result<()> {
    let before = Path::new("before.ll");
    shell.copy_file(Corpus::load()?.module(name, DebugInfo::With)?, before)?;
    let code = |module: &Path| {
        process::run(cmd!(shell, "{midge} build -c {module} -o built.o"))?;
        process::read(cmd!(shell, "llvm-objdump-22 -dr built.o"))
    };
    ensure!(code(&strip(shell, before)?)? == code(before)?, "debug information changes the machine code");
    process::run(cmd!(shell, "llvm-dwarfdump-22 --verify --quiet built.o"))?;
    let entries = process::read(cmd!(shell, "llvm-dwarfdump-22 --debug-info built.o"))?;
    ensure!(entries.contains("DW_TAG_inlined_subroutine"), "no inlined call is described");
    process::run(cmd!(shell, "{midge} opt --backend cranelift {before} -o after.ll"))?;
    let reference = llvm::compile(shell, Path::new("after.ll"), "-O2")?;
    compare_coverage(shell, &format!("native-{name}"), [Path::new("built.o"), &reference], LEAST_NATIVE_SHARE)
}

/// In each source, gdb stops in `stop` and goes up to its caller. There it does what each `asks` says, and prints each `shows`.
fn debugger_shows_native_variables(shell: &Shell, midge: &Path) -> Result<()> {
    let (root, module) = (workspace::shell()?, shell.current_dir().join("program.ll"));
    let (unoptimised, rust) = (llvm::UNOPTIMISED, llvm::UNOPTIMISED_RUST);
    for (name, version) in
        [("variables.cpp", "-gdwarf-4"), ("variables.cpp", "-gdwarf-5"), ("variables.rs", "-g")]
    {
        let source = checks::source(name);
        if name.ends_with(".rs") {
            // The directory that rustc runs in picks its toolchain.
            process::run(cmd!(
                root,
                "rustc --edition=2024 -Cpanic=abort {version} {rust...} {source} -o {module}"
            ))?;
        } else {
            process::run(cmd!(shell, "clang-22 {unoptimised...} {version} {source} -o {module}"))?;
        }
        process::run(cmd!(shell, "{midge} build {module} -o program --linker clang++-22"))?;
        process::run(cmd!(shell, "llvm-dwarfdump-22 --verify --quiet program"))?;
        let questions = checks::comments(&source, "asks")?;
        let script =
            ["break stop", "run", "up"].into_iter().chain(questions.iter().map(|(_, line)| &line[..]));
        let script = script.flat_map(|line| ["-ex", line]);
        let shown = process::read(cmd!(shell, "gdb -nx -batch {script...} program"))?;
        for (_, expected) in checks::comments(&source, "shows")? {
            ensure!(
                shown.contains(&expected),
                "for {name} with {version}, gdb does not show `{expected}`:\n{shown}"
            );
        }
    }
    Ok(())
}

fn debugger_shows_native_frames(shell: &Shell, midge: &Path) -> Result<()> {
    let (source, unoptimised) = (checks::source("backtrace.c"), llvm::UNOPTIMISED);
    ["-gdwarf-4", "-gdwarf-5"].into_iter().try_for_each(|version| {
        process::run(cmd!(shell, "clang-22 {unoptimised...} {version} {source} -o program.ll"))?;
        process::run(cmd!(shell, "{midge} build program.ll -o program"))?;
        let script = ["break stop", "run", "backtrace"].into_iter().flat_map(|line| ["-ex", line]);
        let shown = process::read(cmd!(shell, "gdb -nx -batch {script...} program"))?;
        check_frames(&source, &shown).context(version)
    })
}

fn debugger_shows_jit_frames(shell: &Shell, midge: &Path) -> Result<()> {
    let (source, unoptimised) = (checks::source("backtrace.c"), llvm::UNOPTIMISED);
    process::run(cmd!(shell, "clang-22 {unoptimised...} -g {source} -o program.ll"))?;
    let script = ["set breakpoint pending on", "break backtrace.c:stop", "run", "backtrace"];
    let script = script.into_iter().flat_map(|line| ["-ex", line]);
    let shown = process::read(cmd!(shell, "gdb -nx -batch {script...} --args {midge} run program.ll"))?;
    ensure!(shown.contains("inner (count=2)"), "gdb does not show the argument of `inner`:\n{shown}");
    check_frames(&source, &shown)
}

/// Checks that the backtrace `shown` has each frame that a comment in `source` names, on the line of that comment.
fn check_frames(source: &Path, shown: &str) -> Result<()> {
    for (line, frame) in checks::comments(source, "frame")? {
        let (number, function) = frame.split_once(' ').context("a frame has a number and a function")?;
        let is_it =
            |it: &str| it.starts_with(number) && it.contains(function) && it.ends_with(&format!(".c:{line}"));
        ensure!(shown.lines().any(is_it), "gdb does not show {frame} on line {line}:\n{shown}");
    }
    Ok(())
}

fn lines_have_their_counts(shell: &Shell, midge: &Path) -> Result<()> {
    let source = checks::source("lines.c");
    process::run(cmd!(shell, "{midge} cc -O2 --midge-coverage {source} -o program"))?;
    process::run(cmd!(shell, "./program"))?;
    let counts = shell.read_file("lcov.info")?;
    for (line, count) in checks::comments(&source, "runs")? {
        ensure!(
            counts.contains(&format!("\nDA:{line},{count}\n")),
            "line {line} should count {count}:\n{counts}"
        );
    }
    process::run(cmd!(shell, "./program"))?;
    ensure!(shell.read_file("lcov.info")? == counts.repeat(2), "a second run does not append its counts");
    process::run(cmd!(shell, "genhtml lcov.info -o pages"))
}

fn counts_are_unchanged(shell: &Shell, midge: &Path, name: &str) -> Result<()> {
    let module = Corpus::load()?.module(name, DebugInfo::With)?;
    let counts = |level: &str| {
        process::run(cmd!(shell, "{midge} opt --coverage {level} {module} -o counting.ll"))?;
        let program = llvm::link(shell, &llvm::compile(shell, Path::new("counting.ll"), "-O0")?, &[])?;
        let file = format!("counts{level}.info");
        process::run(cmd!(shell, "{program}").env("MIDGE_COVERAGE", &file))?;
        anyhow::Ok(shell.read_file(file)?)
    };
    ensure!(counts("-O0")? == counts("-O2")?, "the optimised program counts differently");
    Ok(())
}

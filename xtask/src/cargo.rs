//! `midge cargo`, on the workspace in `tests/cargo`.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::checks::{self, Check};
use crate::{process, workspace};

const CHECKS: &[(&str, Check)] = &[
    ("each back end builds, runs and tests, apart from plain Cargo", back_ends),
    ("only what has changed is built again", rebuilds),
    ("the profile is followed", profiles),
    ("lto merges the crates", link_time),
    ("the user's flags, wrapper and linker count", users_settings),
    ("libraries for C", libraries),
    ("coverage and installation", coverage_and_installation),
    ("counts steer the next build, and new ones rebuild it", guided_by_counts),
    ("refusals are clear", refusals),
];

/// What the program prints.
const PRINTED: &str = "110 false\n";
const PROGRAM: &str = "target/midge/release/app";

/// Runs the checks whose names contain `filter`.
pub fn run(midge: &Path, filter: &str) -> Result<()> {
    checks::run_each("cargo", CHECKS, filter, |shell, check| {
        let root = workspace::root();
        let (sources, toolchain) = (root.join("tests/cargo/."), root.join("rust-toolchain.toml"));
        process::run(cmd!(shell, "cp -r {sources} {toolchain} ."))?;
        check(shell, midge)
    })
}

fn cargo<'a>(shell: &'a Shell, midge: &Path, line: &str) -> Cmd<'a> {
    shell.cmd(midge).arg("cargo").args(line.split(' ')).env_remove("CARGO_TARGET_DIR")
}

/// Runs `command`, which must end with `code`, and gives all that it printed.
fn said(command: Cmd, code: i32) -> Result<String> {
    let output = process::output(command, process::TOOL_LIMIT)?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.code() == Some(code), "{}: {text}", output.status);
    Ok(text)
}

fn must_say(command: Cmd, code: i32, wanted: &[&str]) -> Result<()> {
    let text = said(command, code)?;
    ensure!(wanted.iter().all(|part| text.contains(part)), "it does not say all of {wanted:?}: {text}");
    Ok(())
}

fn back_ends(shell: &Shell, midge: &Path) -> Result<()> {
    must_say(
        cargo(shell, midge, "run --release --remarks=backend"),
        0,
        &[PRINTED, "goes to Cranelift", "goes to LLVM"],
    )?;
    must_say(
        cargo(shell, midge, "test --release -p sums"),
        0,
        &["should panic ... ok", "total (line 1) ... ok"],
    )?;
    must_say(cargo(shell, midge, "run --release --backend llvm"), 0, &[PRINTED])?;
    must_say(
        cargo(shell, midge, "build --release --backend=cranelift"),
        101,
        &["inline assembly", "`mixed`"],
    )?;
    ensure!(
        shell.path_exists(PROGRAM) && !shell.path_exists("target/release"),
        "the artifacts are misplaced"
    );
    Ok(())
}

fn rebuilds(shell: &Shell, midge: &Path) -> Result<()> {
    let expect = |line, wanted: &[&str]| {
        let text = said(cargo(shell, midge, line), 0)?;
        let built = text.lines().filter_map(|line| line.trim().strip_prefix("Compiling ")?.split(' ').next());
        let mut built: Vec<_> = built.collect();
        built.sort_unstable();
        ensure!(built == wanted, "`{line}` built {built:?}, not {wanted:?}");
        Ok(())
    };
    expect("build --release", &["app", "macros", "sums"])?;
    expect("build --release", &[])?;
    expect("build --release --backend llvm", &["app", "sums"])?;
    shell.write_file("app/src/main.rs", shell.read_file("app/src/main.rs")?.replace("1..=", "2..="))?;
    expect("build --release --backend llvm", &["app"])?;
    must_say(cmd!(shell, "{PROGRAM}"), 0, &["108"])
}

fn guided_by_counts(shell: &Shell, midge: &Path) -> Result<()> {
    must_say(
        cargo(shell, midge, "run --release --profile-generate").env_remove("MIDGE_PROFILE"),
        0,
        &[PRINTED],
    )?;
    let guided = || cargo(shell, midge, "run --release --profile-use midge.profile --remarks=profile");
    let text = said(guided(), 0)?;
    ensure!(text.contains(PRINTED) && !text.contains("without counts"), "{text}");
    ensure!(!said(guided(), 0)?.contains("Compiling"), "the same counts have rebuilt a crate");
    shell.write_file("midge.profile", shell.read_binary_file("midge.profile")?.repeat(2))?;
    must_say(guided(), 0, &["Compiling sums", PRINTED])?;
    shell.write_file("midge.profile", "counts")?;
    must_say(guided(), 1, &["midge.profile: byte 0"])
}

fn profiles(shell: &Shell, midge: &Path) -> Result<()> {
    let build = |settings: &[(&str, &str)]| {
        let variables = settings.iter().map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value));
        said(cargo(shell, midge, "build --release").envs(variables), 0)
    };
    build(&[("DEBUG", "true"), ("OPT_LEVEL", "s")])?;
    must_say(
        cmd!(shell, "{PROGRAM} fail").env("RUST_BACKTRACE", "1"),
        101,
        &["sums::pick", "app/src/main.rs:10"],
    )?;
    build(&[("PANIC", "abort"), ("STRIP", "true"), ("OPT_LEVEL", "1")])?;
    ensure!(
        process::output(cmd!(shell, "{PROGRAM} fail"), process::TOOL_LIMIT)?.status.code().is_none(),
        "it unwound"
    );
    must_say(cmd!(shell, "llvm-nm-22 {PROGRAM}"), 0, &["no symbols"])
}

fn link_time(shell: &Shell, midge: &Path) -> Result<()> {
    // The build script links the very library that the program merges, once both are optimised alike.
    let variables = [("LTO", "thin"), ("BUILD_OVERRIDE_OPT_LEVEL", "3")];
    let command = cargo(shell, midge, "run --release --remarks=backend");
    let command = command.envs(variables.map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value)));
    must_say(command, 0, &[PRINTED, "`signal_handler` goes to"])
}

fn users_settings(shell: &Shell, midge: &Path) -> Result<()> {
    shell.write_file("wrapper", "#!/bin/sh\necho \"$@\" >> \"$0.log\"\nexec \"$@\"\n")?;
    shell.write_file("linker", "#!/bin/sh\necho \"$@\" >> \"$0.log\"\nexec cc \"$@\" -fuse-ld=bfd\n")?;
    process::run(cmd!(shell, "chmod +x wrapper linker"))?;
    let config = "build.rustc-wrapper = './wrapper'\ntarget.'cfg(unix)'.linker = './linker'\n";
    shell.write_file(".cargo/config.toml", config)?;
    let command = cargo(shell, midge, "run --release --target-dir elsewhere --target host-tuple");
    must_say(
        command.env("RUSTFLAGS", "--cfg flagged -Ctarget-cpu=native"),
        0,
        &["110 true", "elsewhere/midge/"],
    )?;
    ensure!(shell.read_file("wrapper.log")?.contains("--crate-name app"), "the wrapper was passed over");
    ensure!(shell.read_file("linker.log")?.contains("libsums"), "the linker was passed over");
    Ok(())
}

fn libraries(shell: &Shell, midge: &Path) -> Result<()> {
    said(cargo(shell, midge, "rustc --release -p sums --crate-type rlib,cdylib,staticlib"), 0)?;
    ["target/midge/release/libsums.a", "target/midge/release/libsums.so"].into_iter().try_for_each(
        |library| {
            process::run(cmd!(shell, "cc caller.c {library} -o caller"))?;
            process::run(cmd!(shell, "./caller"))
        },
    )
}

fn coverage_and_installation(shell: &Shell, midge: &Path) -> Result<()> {
    said(cargo(shell, midge, "run --coverage"), 0)?;
    let counts = shell.read_file("lcov.info")?;
    ensure!(counts.contains("sums/src/lib.rs") && counts.contains("DA:11,10\n"), "{counts}");
    said(cargo(shell, midge, "install --path app --root installed"), 0)?;
    must_say(cmd!(shell, "installed/bin/app"), 0, &[PRINTED])
}

fn refusals(shell: &Shell, midge: &Path) -> Result<()> {
    must_say(cargo(shell, midge, "build --release --target wasm32-wasip1"), 1, &["`wasm32-wasip1`"])?;
    must_say(
        cargo(shell, midge, "build --release").env("MIDGE_LIBLLVM", "./absent.so"),
        1,
        &["MIDGE_LIBLLVM"],
    )?;
    ensure!(!shell.path_exists("target/midge"), "something was built");
    let command = cargo(shell, midge, "build --release -p sums").env("RUSTFLAGS", "-Cinstrument-coverage");
    must_say(command, 101, &["cannot honour `-Cinstrument-coverage`"])
}

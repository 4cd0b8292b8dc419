//! `midge cc` and `midge c++`, on what builds ask of a compiler.

mod diagnostics;
mod instrumentation;
#[cfg(unix)]
mod launchers;
mod lto;
mod routes;

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::checks::{self, Check};
use crate::process::{self, TOOL_LIMIT};

const CHECKS: &[(&str, Check)] = &[
    ("several-sources", several_sources_are_compiled_and_linked),
    ("like-clang", all_but_the_code_is_as_from_clang),
    ("only-midge", only_midge_optimises),
    ("failure", a_failure_spares_the_other_sources),
    ("sanitizer", a_sanitizer_finds_an_overflow),
    ("instrumentation", instrumentation::each_is_honoured_reproducibly_or_refused),
    ("back-end-diagnostics", diagnostics::the_back_end_speaks_as_in_clang),
    ("frame-size", diagnostics::a_large_frame_has_its_place),
    ("colours", diagnostics::a_terminal_gets_colours),
    ("time-trace", diagnostics::a_time_trace_has_every_step),
    ("remarks", diagnostics::remarks_cover_every_source_and_overwrite_none),
    ("one-start", routes::clang_starts_once_for_a_source),
    ("back-ends", routes::each_back_end_makes_a_program_and_is_named),
    ("code-options", routes::options_reach_the_back_end),
    ("opt-outs", routes::optimisations_can_be_turned_off),
    ("lto", lto::the_whole_program_is_optimised),
    ("lto-libraries", lto::archives_libraries_and_machine_code_take_part),
    ("lto-others", lto::what_midge_cannot_do_is_left_to_lld),
    ("profile", a_profile_covers_each_source_once),
    ("counters", instrumentation::counters_are_exact_in_threads_and_work_before_loading_ends),
    ("coroutine", coroutines_and_exceptions_work),
    ("jobserver", make_gets_its_tokens_back),
    #[cfg(unix)]
    ("ccache", launchers::ccache_hits_the_second_time),
    #[cfg(unix)]
    ("distcc", launchers::distcc_compiles_on_a_server),
    ("variables survive setjmp on each route", second_returns),
];

/// Runs the checks whose names contain `filter`.
pub fn run(midge: &Path, filter: &str) -> Result<()> {
    checks::run("cc", CHECKS, midge, filter)
}

/// With `-flto` midge sees each function twice, and must count it once.
fn a_profile_covers_each_source_once(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    for options in [&[][..], &["-flto"]] {
        shell.remove_path("midge.profile")?;
        process::run(cmd!(
            shell,
            "{midge} cc -O2 {options...} --profile-generate main.c twice.c -o counting"
        ))?;
        process::run(cmd!(shell, "./counting").env_remove("MIDGE_PROFILE"))?;
        let text = process::read(cmd!(
            shell,
            "{midge} cc -O2 --profile-use midge.profile -S -emit-llvm twice.c -o -"
        ))?;
        ensure!(text.contains(r#""function_entry_count", i64 1}"#), "{text}");
        process::run(cmd!(
            shell,
            "{midge} cc -O2 {options...} --midge-profile-use=midge.profile main.c twice.c -o fast"
        ))?;
        ensure!(process::read(cmd!(shell, "./fast"))? == "42", "the program is wrong");
    }
    Ok(())
}

/// Writes a program of two files, which prints `42`, and overflows an array if it is given an argument.
fn write_program(shell: &Shell) -> Result<()> {
    shell.write_file("twice.h", "int twice(int);\n")?;
    shell.write_file(
        "twice.c",
        "static int add(int a, int b) { return a + b; }\nint twice(int x) { return add(x, x); }\n",
    )?;
    let main = "#include <stdio.h>\n#include \"twice.h\"\n\
                int main(int n, char **words) { int all[2] = {0, 21}; printf(\"%d\", twice(all[n])); }\n";
    Ok(shell.write_file("main.c", main)?)
}

fn must_print(shell: &Shell, program: &str, expected: &str) -> Result<()> {
    let printed = process::read(cmd!(shell, "./{program}"))?;
    ensure!(printed == expected, "{program} printed {printed:?}");
    Ok(())
}

/// What a command said on standard error, whether or not it failed.
fn complaints(command: xshell::Cmd) -> Result<String> {
    Ok(String::from_utf8_lossy(&process::output(command, TOOL_LIMIT)?.stderr).into_owned())
}

fn several_sources_are_compiled_and_linked(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    shell.write_file("arguments", "-O2 main.c twice.c -o 'a $program'")?;
    process::run(cmd!(shell, "ln -s {midge} midge-cc"))?;
    process::run(cmd!(shell, "./midge-cc @arguments"))?;
    must_print(shell, "a $program", "42")
}

fn all_but_the_code_is_as_from_clang(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    let probes =
        ["--version", "-dumpmachine", "-E main.c", "-MM main.c", "-c absent.c", "-c main.c -fno-such-flag"];
    let compiles =
        ["-O2 -c main.c -MMD -MP -MF -", "-O2 -c main.c -lm -Wextra -Wno-such-warning -MD -MF list"];
    for line in probes.into_iter().chain(compiles) {
        let words: &Vec<_> = &line.split(' ').collect();
        let own = process::output(cmd!(shell, "{midge} cc {words...}"), TOOL_LIMIT)?;
        let theirs = process::output(cmd!(shell, "clang-22 {words...}"), TOOL_LIMIT)?;
        ensure!(own == theirs, "`{line}` gives {own:?}, where clang gives {theirs:?}");
    }
    for (options, file) in [("-MD", "main.d"), ("-MMD -o a$.b.o", "a$.b.d"), ("-MD -MF list -MT t", "list")] {
        let list = |compiler: &[&std::ffi::OsStr]| {
            let words = options.split(' ');
            shell.remove_path(file)?;
            process::run(cmd!(shell, "env {compiler...} -c main.c {words...}"))?;
            anyhow::Ok(shell.read_file(file)?)
        };
        let (own, theirs) = (list(&[midge.as_ref(), "cc".as_ref()])?, list(&["clang-22".as_ref()])?);
        ensure!(own == theirs, "`{options}` lists {own}, where clang lists {theirs}");
    }
    Ok(())
}

fn only_midge_optimises(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    let has_helper = |option| {
        anyhow::Ok(process::read(cmd!(shell, "{midge} cc -O2 {option} -S twice.c -o -"))?.contains("\nadd:"))
    };
    ensure!(!has_helper("--midge-verify-each")?, "the helper is not inlined");
    ensure!(has_helper("--midge-passes=none")?, "something other than midge has inlined the helper");
    Ok(())
}

fn a_failure_spares_the_other_sources(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    shell.write_file("broken.c", "int x =")?;
    shell.write_file("broken.o", "stale")?;
    let said = complaints(cmd!(shell, "{midge} cc -c broken.c twice.c"))?;
    ensure!(
        said.contains("broken.c:1:8: error")
            && shell.path_exists("twice.o")
            && !shell.path_exists("broken.o"),
        "{said}"
    );
    ensure!(
        process::run(cmd!(shell, "{midge} cc broken.c main.c twice.c")).is_err()
            && !shell.path_exists("a.out")
    );
    Ok(())
}

fn a_sanitizer_finds_an_overflow(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    process::run(cmd!(shell, "{midge} cc -O2 -fsanitize=address main.c twice.c -o program"))?;
    let said = complaints(cmd!(shell, "./program argument"))?;
    ensure!(said.contains("stack-buffer-overflow"), "{said}");
    Ok(())
}

fn coroutines_and_exceptions_work(shell: &Shell, midge: &Path) -> Result<()> {
    let source = checks::source("coroutine.cpp");
    for option in ["-g", "-flto"] {
        process::run(cmd!(shell, "{midge} c++ -std=c++20 -O2 {option} {source} -o program"))?;
        must_print(shell, "program", "0 1 2 thrown\n")?;
    }
    Ok(())
}

fn make_gets_its_tokens_back(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    let rules = "program: main.o twice.o\n\t$(CC) $^ -o $@\n%.o: %.c\n\t+$(CC) -O2 --midge-jobs=8 -c $<\n";
    shell.write_file("Makefile", rules)?;
    // make complains if it ends with fewer tokens than it started with.
    let said = complaints(cmd!(shell, "make -j4").env("CC", format!("'{}' cc", midge.display())))?;
    ensure!(said.is_empty(), "{said}");
    must_print(shell, "program", "42")
}

fn second_returns(shell: &Shell, midge: &Path) -> Result<()> {
    let source = crate::workspace::root().join("tests/native/second-returns.c");
    // The second option calls for clang's own back end.
    ["-fno-addrsig", "-faddrsig"].into_iter().try_for_each(|option| {
        process::run(cmd!(shell, "{midge} cc -O2 {option} {source} -o program"))?;
        let printed = process::read(cmd!(shell, "./program"))?;
        ensure!(printed.trim() == "2 1.5", "with {option}, it prints {printed:?}");
        Ok(())
    })
}

//! The usual case, in which the back end runs in midge's own process.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::{complaints, must_print, write_program};
use crate::process;

pub fn clang_starts_once_for_a_source(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    shell.write_file("counter", "#!/bin/sh\necho \"$*\" >>starts\nexec clang-22 \"$@\"\n")?;
    process::run(cmd!(shell, "chmod +x counter"))?;
    shell.set_var("MIDGE_CLANG", "./counter");
    for (line, count) in [("-O2 -g -fPIC -MD -c main.c", 1), ("-E main.c", 1), ("main.o twice.c", 2)] {
        let words = line.split(' ');
        process::run(cmd!(shell, "{midge} cc {words...}"))?;
        let starts = shell.read_file("starts")?;
        ensure!(starts.lines().count() == count && !starts.contains("-###"), "`{line}` runs:\n{starts}");
        shell.remove_path("starts")?;
    }
    must_print(shell, "a.out", "42")?;

    // Without the library, clang makes the code. That shows that a probe has not asked for it.
    shell.set_var("MIDGE_LIBLLVM", "absent");
    shell.write_file("probe.c", "char getpid(); int main(void) { return getpid(); }")?;
    process::run(cmd!(shell, "{midge} cc -g -O2 -c probe.c"))?;
    ensure!(!shell.read_file("starts")?.contains("-###"), "a probe needs LLVM's back end");
    process::run(cmd!(shell, "{midge} cc -O2 main.o twice.c -o program"))?;
    must_print(shell, "program", "42")
}

pub fn each_back_end_makes_a_program_and_is_named(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    for backend in ["llvm", "mixed", "cranelift"] {
        shell.set_var("MIDGE_BACKEND", backend);
        process::run(cmd!(
            shell,
            "{midge} cc -O2 -g -fstack-protector-strong -fcf-protection main.c twice.c"
        ))?;
        must_print(shell, "a.out", "42")?;
        let comment = process::read(cmd!(shell, "llvm-readelf-22 -p .comment a.out"))?;
        ensure!(comment.contains("midge 0.") && comment.contains("clang"), "{backend}: {comment}");
    }
    let said = complaints(cmd!(shell, "{midge} cc -fsanitize=address -c twice.c"))?;
    ensure!(said.contains("`cranelift` cannot honour `-fsanitize=address`"), "{said}");
    shell.write_file(
        "old.c",
        "void old(void) __attribute__((warning(\"do not\")));\nvoid f(void) { old(); }",
    )?;
    for (backend, expected) in [("mixed", "old.c:2:16: warning"), ("cranelift", "calls `old`: do not")] {
        let said = complaints(cmd!(shell, "{midge} cc --midge-backend={backend} -c old.c"))?;
        ensure!(said.contains(expected), "{backend}: {said}");
    }
    let said = complaints(cmd!(shell, "{midge} cc -c twice.c").env("MIDGE_BACKEND", "gcc"))?;
    ensure!(said.contains("MIDGE_BACKEND is `gcc`"), "{said}");
    Ok(())
}

pub fn options_reach_the_back_end(shell: &Shell, midge: &Path) -> Result<()> {
    let source = "extern int other; int own = 1, zero = 0; int *f(void) { return &other; }\n\
                  __attribute__((constructor)) void start(void) { own = 2; }";
    shell.write_file("a.c", source)?;
    for (option, sign) in [
        ("-fPIC", "R_X86_64_REX_GOTPCRELX"),
        ("-fno-pic", "R_X86_64_32 "),
        ("-O3", " .init_array"),
        ("-ffunction-sections", ".text.f"),
        ("-fdata-sections", ".data.own"),
        ("-gdwarf-4", ".debug_str "),
        ("-faddrsig", ".llvm_addrsig"),
        ("-fno-use-init-array", ".ctors"),
    ] {
        process::run(cmd!(shell, "{midge} cc -O2 {option} -c a.c"))?;
        let listing = process::read(cmd!(shell, "llvm-readelf-22 -Sr a.o"))?;
        ensure!(listing.contains(sign), "`{option}` leaves no {sign}:\n{listing}");
    }
    Ok(())
}

pub fn optimisations_can_be_turned_off(shell: &Shell, midge: &Path) -> Result<()> {
    for (option, body, sign) in [
        ("-fno-vectorize", "for (long i = 0; i < n; i++) a[i] += b[i];", "paddd"),
        ("-fno-slp-vectorize", "a[0] += b[0]; a[1] += b[1]; a[2] += b[2]; a[3] += b[3];", "paddd"),
        ("-fno-unroll-loops", "int i = 0; again: g(i + 40); if (++i < 3) goto again;", "$0x2a"),
    ] {
        shell.write_file(
            "a.c",
            format!("void g(int); void f(int *restrict a, int *b, long n) {{ {body} }}"),
        )?;
        // A loop that is unrolled could still be packed.
        let base = (option == "-fno-vectorize").then_some("-fno-slp-vectorize");
        for option in [None, Some(option)] {
            process::run(cmd!(shell, "{midge} cc -O2 {base...} {option...} -c a.c"))?;
            let code = process::read(cmd!(shell, "llvm-objdump-22 -d a.o"))?;
            ensure!(code.contains(sign) == option.is_none(), "with {option:?}:\n{code}");
        }
    }
    Ok(())
}

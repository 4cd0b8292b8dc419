//! Link-time optimisation.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::{complaints, must_print, write_program};
use crate::process;

fn defines(shell: &Shell, file: &str, symbol: &str) -> Result<bool> {
    let symbols = process::read(cmd!(shell, "llvm-nm-22 --defined-only --just-symbol-name {file}"))?;
    Ok(symbols.lines().any(|line| line == symbol))
}

pub fn the_whole_program_is_optimised(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    for (option, is_inlined) in [
        ("-g", true),
        ("--midge-backend=mixed", true),
        ("-fsanitize=undefined", true),
        ("--midge-passes=none", false),
    ] {
        process::run(cmd!(shell, "{midge} cc -O2 -flto=thin {option} main.c twice.c -o program"))?;
        must_print(shell, "program", "42")?;
        ensure!(
            defines(shell, "program", "twice")? != is_inlined,
            "with `{option}`, `twice` is wrongly treated"
        );
    }
    Ok(())
}

pub fn archives_libraries_and_machine_code_take_part(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    shell.write_file(
        "twice.c",
        "int sum(int, int); int twice(int x) { return sum(x, x); } int zero(void) { return 0; }",
    )?;
    shell.write_file("sum.c", "int zero(void); int sum(int a, int b) { return a + b + zero(); }")?;
    shell.write_file(
        "start.c",
        "#include <stdio.h>\n__attribute__((constructor)) static void start(void) { putchar('>'); }",
    )?;
    process::run(cmd!(shell, "{midge} cc -O2 -fPIC -flto -c main.c twice.c start.c"))?;
    process::run(cmd!(shell, "{midge} cc -O2 -fPIC -c sum.c"))?;
    process::run(cmd!(shell, "llvm-ar-22 rc 'lib[a]=(b).a' twice.o sum.o start.o"))?;
    process::run(cmd!(shell, "llvm-ar-22 rcT thin.a twice.o sum.o start.o"))?;
    process::run(cmd!(shell, "{midge} cc -flto -shared twice.o sum.o -o shared.so"))?;
    for (line, expected) in [
        ("twice.o sum.o", "42"),
        ("-L. -l[a]=(b)", "42"),
        ("-Wl,--whole-archive thin.a -Wl,--no-whole-archive", ">42"),
        ("./shared.so", "42"),
    ] {
        let words = line.split(' ');
        process::run(cmd!(shell, "{midge} cc -flto main.o {words...} -o program"))?;
        must_print(shell, "program", expected)?;
        ensure!(!defines(shell, "program", "twice")?, "with `{line}`, `twice` is not inlined");
    }
    let said = complaints(cmd!(shell, "{midge} cc -flto main.o -o program"))?;
    ensure!(said.contains("undefined symbol: twice") && !shell.path_exists("program"), "{said}");
    Ok(())
}

pub fn what_midge_cannot_do_is_left_to_lld(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    process::run(cmd!(shell, "clang-22 -O2 -flto=thin -c twice.c"))?;
    let refusal = process::run(cmd!(shell, "{midge} cc -O2 -flto main.c twice.o")).err();
    ensure!(
        refusal.is_some_and(|it| it.to_string().contains("twice.o was compiled for ThinLTO")),
        "LLVM optimised it"
    );
    for (line, expected) in [
        ("twice.c -ffat-lto-objects", "ignores `-flto`"),
        ("twice.c -fuse-ld=bfd", "`-fuse-ld=bfd` is ignored"),
        ("twice.c -Wl,-mllvm,-align-all-functions=8", ""),
    ] {
        let words = line.split(' ');
        shell.remove_path("a.out")?;
        let said = complaints(cmd!(shell, "{midge} cc -O2 -flto main.c {words...}"))?;
        ensure!(said.contains(expected), "`{line}`: {said}");
        must_print(shell, "a.out", "42")?;
    }
    let symbols = process::read(cmd!(shell, "llvm-nm-22 a.out"))?;
    ensure!(symbols.contains("00 T main"), "the option for LLVM's back end is lost:\n{symbols}");
    Ok(())
}

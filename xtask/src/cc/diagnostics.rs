//! What `midge cc` says, and the files that describe its work.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::{complaints, write_program};
use crate::process::{self, TOOL_LIMIT};

/// Sources on which only the back end has something to say, each with the options to try.
const SOURCES: [(&str, &[&str]); 4] = [
    (
        "void bad(void) __attribute__((error(\"too big\")));\n#define BAD bad()\n\
         static void g(void) { BAD; }\nvoid (*table[])(void) = {g};\n\
         __asm__(\"label:\");\nvoid h(void) { __asm__(\"frobnicate %rax\"); }\n",
        &["-O0", "-O2", "-g -fcolor-diagnostics", "-xc++"],
    ),
    (
        "void old(void) __attribute__((warning(\"do not use\")));\nstatic void helper(void) {}\nint count = 1;\n\
         void f(void) {\n#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wattribute-warning\"\n\
         old();\n#pragma GCC diagnostic pop\nhelper();\n#ifdef LOUD\nold();\n#endif\n}\n",
        &["-Wall -Werror", "-DLOUD", "-DLOUD -Werror", "-DLOUD -Werror -Wno-attribute-warning", "-DLOUD -w"],
    ),
    (
        "void old(void) __attribute__((warning(\"do not use\")));\n\
         #pragma GCC diagnostic error \"-Wattribute-warning\"\nvoid f(void) { old(); }\n",
        &["-Wno-attribute-warning"],
    ),
    (
        "void old(int) __attribute__((warning(\"do not use\")));\n\
         template <class T> static void t(T x) { old(x); }\nauto f() { t(1); }\n",
        &["-xc++"],
    ),
];

pub fn the_back_end_speaks_as_in_clang(shell: &Shell, midge: &Path) -> Result<()> {
    for (source, all_options) in SOURCES {
        shell.write_file("a.c", source)?;
        for options in all_options {
            let words: &Vec<_> = &options.split(' ').collect();
            let own = process::output(cmd!(shell, "{midge} cc -O2 {words...} -c a.c"), TOOL_LIMIT)?;
            ensure!(shell.path_exists("a.o") == own.status.success(), "`{options}` gives {own:?}");
            let theirs = process::output(cmd!(shell, "clang-22 -O2 {words...} -c a.c -o b.o"), TOOL_LIMIT)?;
            ensure!(own == theirs, "`{options}` gives {own:?}, where clang gives {theirs:?}");
        }
    }
    Ok(())
}

pub fn a_large_frame_has_its_place(shell: &Shell, midge: &Path) -> Result<()> {
    shell.write_file("a.c", "void use(char *);\nvoid k(void) { char b[3000]; use(b); }\n")?;
    for (source, place) in [("a.c", "a.c:2: "), ("-xc - <a.c", "<stdin>:2: ")] {
        let script = format!("\"$0\" cc -O2 -Wframe-larger-than=1024 -c {source}");
        let said = complaints(cmd!(shell, "sh -c {script} {midge}"))?;
        ensure!(
            said.starts_with(&format!("{place}warning: stack frame size")) && said.contains("'k'"),
            "{said}"
        );
    }
    Ok(())
}

pub fn a_terminal_gets_colours(shell: &Shell, midge: &Path) -> Result<()> {
    shell.write_file("a.c", "int main(void) { int unused; }\n")?;
    for (option, has_colours) in
        [("", true), ("-fdiagnostics-color=auto", true), ("-fno-color-diagnostics", false)]
    {
        let line = format!("\"$MIDGE\" cc -Wall {option} -c a.c");
        let script = cmd!(shell, "script -qec {line} /dev/null").env("MIDGE", midge).env("TERM", "xterm");
        let said = process::read(script.env_remove("NO_COLOR"))?;
        ensure!(
            said.contains("unused variable") && said.contains("\x1b[") == has_colours,
            "`{option}`: {said:?}"
        );
    }
    Ok(())
}

pub fn a_time_trace_has_every_step(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    process::run(cmd!(shell, "{midge} cc -O2 -ftime-trace -ftime-trace-granularity=0 -c main.c"))?;
    let trace = shell.read_file("main.json")?;
    for step in ["Frontend", "midge", "CodeGenPasses"] {
        ensure!(trace.contains(&format!("\"name\":\"{step}\"")), "the trace lacks {step}");
    }
    Ok(())
}

pub fn remarks_cover_every_source_and_overwrite_none(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    process::run(cmd!(shell, "{midge} cc -O2 --midge-remarks-json=remarks twice.c main.c"))?;
    ensure!(shell.read_file("remarks")?.contains("twice.c"), "the first source's remarks are lost");
    for path in ["./twice.c", "twice.o"] {
        let said = complaints(cmd!(shell, "{midge} cc -O2 --midge-remarks-json={path} -c twice.c"))?;
        ensure!(said.contains("--remarks-json would") && !shell.path_exists("twice.o"), "{path}: {said}");
    }
    Ok(())
}

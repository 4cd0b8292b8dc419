//! What only shows when midge's object files meet a linker, a loader or another compiler's code.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::checks::Check;
use crate::llvm::{UNOPTIMISED, UNOPTIMISED_RUST};
use crate::{process, workspace};

pub const CHECKS: &[(&str, Check)] = &[
    ("linking: comdats are kept once", comdats),
    ("linking: unused sections are discarded, unless retained", garbage_collection),
    ("linking: a variadic function can be interposed", interposition),
    ("linking: exceptions pass to and from clang's code", foreign_exceptions),
    ("linking: the stack unwinds from every instruction", single_steps),
    ("linking: Rust panics", rust_panics),
    ("linking: an overflow trips the stack protector", stack_protector),
];

pub const LINKERS: [&str; 2] = ["-fuse-ld=bfd", "-fuse-ld=lld"];

fn source(name: &str) -> std::path::PathBuf {
    workspace::root().join("tests/native/linking").join(name)
}

/// Has midge compile the source file `name` to `object`, with `flags` for clang and `options` for midge.
pub fn compile(
    shell: &Shell,
    midge: &Path,
    name: &str,
    flags: &[&str],
    options: &[&str],
    object: &str,
) -> Result<()> {
    let source = source(name);
    process::run(cmd!(shell, "clang-22 {UNOPTIMISED...} {flags...} {source} -o module.ll"))?;
    process::run(cmd!(shell, "{midge} build -c {options...} module.ll -o {object}"))
}

/// How often `text` is in the file `program`.
pub fn occurrences(shell: &Shell, text: &str) -> Result<usize> {
    Ok(String::from_utf8_lossy(&shell.read_binary_file("program")?).matches(text).count())
}

fn comdats(shell: &Shell, midge: &Path) -> Result<()> {
    compile(shell, midge, "comdats.cpp", &["-g"], &[], "first.o")?;
    compile(shell, midge, "comdats.cpp", &["-g", "-DSECOND"], &[], "second.o")?;
    LINKERS.into_iter().try_for_each(|linker| {
        process::run(cmd!(shell, "clang++-22 {linker} -Wl,--fatal-warnings first.o second.o -o program"))?;
        ensure!(occurrences(shell, "ONE-COPY")? == 1, "{linker} kept another copy");
        process::run(cmd!(shell, "./program"))
    })
}

fn garbage_collection(shell: &Shell, midge: &Path) -> Result<()> {
    compile(shell, midge, "sections.c", &[], &["--function-sections", "--data-sections"], "part.o")?;
    LINKERS.into_iter().try_for_each(|linker| {
        process::run(cmd!(shell, "clang-22 {linker} -Wl,--gc-sections part.o -o program"))?;
        let found = [occurrences(shell, "RETAINED")?, occurrences(shell, "DISCARDED")?];
        ensure!(found == [1, 0], "{linker} left {found:?} copies of the retained and the unused text");
        process::run(cmd!(shell, "./program"))
    })
}

fn interposition(shell: &Shell, midge: &Path) -> Result<()> {
    let source = source("variadic.c");
    compile(shell, midge, "variadic.c", &["-fPIC", "-DLIBRARY"], &[], "part.o")?;
    process::run(cmd!(shell, "clang-22 -shared part.o -o libpart.so"))?;
    process::run(cmd!(shell, "clang-22 -O2 {source} ./libpart.so -o program"))?;
    process::run(cmd!(shell, "./program"))
}

fn foreign_exceptions(shell: &Shell, midge: &Path) -> Result<()> {
    let source = source("thrower.cpp");
    compile(shell, midge, "cleanups.c", &["-fexceptions"], &[], "part.o")?;
    process::run(cmd!(shell, "clang++-22 -O2 {source} part.o -o program"))?;
    process::run(cmd!(shell, "./program"))
}

fn single_steps(shell: &Shell, midge: &Path) -> Result<()> {
    [&[][..], &["-fcf-protection", "-fstack-protector-all"]].into_iter().try_for_each(|flags| {
        compile(shell, midge, "steps.c", flags, &[], "part.o")?;
        process::run(cmd!(shell, "clang-22 -Wl,-z,now part.o -o program"))?;
        process::run(cmd!(shell, "./program"))
    })
}

fn rust_panics(shell: &Shell, midge: &Path) -> Result<()> {
    // The directory that rustc runs in picks its toolchain.
    let (root, module, source) =
        (workspace::shell()?, shell.current_dir().join("module.ll"), source("panics.rs"));
    process::run(cmd!(
        root,
        "rustc --edition=2024 -Cprefer-dynamic {UNOPTIMISED_RUST...} {source} -o {module}"
    ))?;
    let folder = process::read(cmd!(root, "rustc --print target-libdir"))?.trim().to_owned();
    let library = glob::glob(&format!("{}/libstd-*.so", glob::Pattern::escape(&folder)))?.flatten().next();
    let library = library.ok_or_else(|| anyhow::anyhow!("{folder} has no shared standard library"))?;
    process::run(cmd!(shell, "{midge} build module.ll -o program -- {library} -Wl,-rpath,{folder}"))?;
    process::run(cmd!(shell, "./program"))?;
    process::run(cmd!(shell, "{midge} run module.ll").env("LD_PRELOAD", library))
}

fn stack_protector(shell: &Shell, midge: &Path) -> Result<()> {
    ["-fstack-protector", "-fstack-protector-strong", "-fstack-protector-all"].into_iter().try_for_each(
        |flag| {
            compile(shell, midge, "overflow.c", &[flag], &[], "part.o")?;
            process::run(cmd!(shell, "clang-22 part.o -o program"))?;
            process::run(cmd!(shell, "./program"))?;
            for overflow in [cmd!(shell, "./program overflow"), cmd!(shell, "{midge} run module.ll overflow")]
            {
                let message = process::excerpt(&process::output(overflow, super::LIMIT)?.stderr);
                ensure!(message.contains("stack smashing detected"), "with {flag}, it said {message:?}");
            }
            Ok(())
        },
    )
}

//! The back ends `llvm` and `mixed`: what could go wrong when a module is compiled in pieces.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::linking::{LINKERS, compile, occurrences};
use crate::checks::Check;
use crate::process;

pub const CHECKS: &[(&str, Check)] = &[
    ("backends: the pieces make one object, whatever the threads", pieces),
    ("backends: a shared library reaches its own symbols", shared_library),
    ("backends: unused sections are discarded", garbage_collection),
    ("backends: remarks say which went where", remarks),
    ("backends: the cache gives the same bytes", cache),
    ("backends: errors say what to do", errors),
];

/// Ways to share out the functions.
const SHARINGS: [&[&str]; 5] = [
    &["--backend=llvm"],
    &["--backend=mixed"],
    &["--backend=mixed", "--shuffle-backends=1"],
    &["--backend=mixed", "--shuffle-backends=2"],
    &["--backend=mixed", "--shuffle-backends=3"],
];

fn pieces(shell: &Shell, midge: &Path) -> Result<()> {
    SHARINGS.into_iter().try_for_each(|sharing| {
        compile(
            shell,
            midge,
            "pieces.cpp",
            &["-g", "-fcf-protection"],
            &[sharing, &["-j3"]].concat(),
            "part.o",
        )?;
        process::run(cmd!(shell, "{midge} build -c {sharing...} -j1 module.ll -o alone.o"))?;
        ensure!(
            shell.read_binary_file("part.o")? == shell.read_binary_file("alone.o")?,
            "the threads matter"
        );
        let listing = process::read(cmd!(shell, "llvm-readelf-22 --symbols --notes part.o"))?;
        let is_exported = |line: &str| line.contains("_ZL") && !line.contains("LOCAL");
        ensure!(!listing.lines().any(is_exported), "a static symbol is exported: {listing}");
        ensure!(listing.matches("IBT, SHSTK").count() == 1, "the note is not there once: {listing}");
        process::run(cmd!(shell, "llvm-dwarfdump-22 --verify part.o"))?;
        LINKERS.into_iter().try_for_each(|linker| {
            process::run(cmd!(shell, "clang++-22 {linker} -Wl,--fatal-warnings part.o -o program"))?;
            process::run(cmd!(shell, "./program")).with_context(|| format!("{sharing:?} {linker}"))
        })
    })
}

fn shared_library(shell: &Shell, midge: &Path) -> Result<()> {
    SHARINGS.into_iter().try_for_each(|sharing| {
        compile(shell, midge, "pieces.cpp", &["-fPIC", "-fno-semantic-interposition"], sharing, "part.o")?;
        process::run(cmd!(shell, "clang++-22 -shared -Wl,--fatal-warnings part.o -o libpart.so"))?;
        process::run(cmd!(shell, "clang++-22 ./libpart.so -o program"))?;
        process::run(cmd!(shell, "./program")).with_context(|| format!("{sharing:?}"))
    })
}

fn garbage_collection(shell: &Shell, midge: &Path) -> Result<()> {
    SHARINGS.into_iter().try_for_each(|sharing| {
        let options = [sharing, &["--function-sections", "--data-sections"]].concat();
        compile(shell, midge, "sections.c", &[], &options, "part.o")?;
        process::run(cmd!(shell, "clang-22 -Wl,--gc-sections part.o -o program"))?;
        let found = [occurrences(shell, "RETAINED")?, occurrences(shell, "DISCARDED")?];
        ensure!(found == [1, 0], "{sharing:?} left {found:?} copies of the retained and the unused text");
        process::run(cmd!(shell, "./program"))
    })
}

const EACH_KIND: &str = r#"
define void @hot(ptr %p) {
entry:
  br label %loop
loop:
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %done
done:
  ret void
}
define void @calling(ptr %p) {
entry:
  br label %loop
loop:
  call void @elsewhere()
  call void @elsewhere()
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %done
done:
  ret void
}
declare void @elsewhere()
define i32 @cold() { ret i32 1 }
define void @special() { call void asm sideeffect "nop", ""() ret void }
"#;

fn remarks(shell: &Shell, midge: &Path) -> Result<()> {
    shell.write_file("module.ll", EACH_KIND)?;
    let command = cmd!(shell, "{midge} build -c --backend=mixed --remarks=backend module.ll -o part.o");
    let said = String::from_utf8(process::output(command, process::TOOL_LIMIT)?.stderr)?;
    let remarks = [
        "`hot` goes to LLVM: it is hot, with rank 1",
        "`calling` goes to LLVM: it is hot, with rank 2",
        "`cold` goes to Cranelift: it is not hot",
        "`special` goes to LLVM: it is tied to assembly",
    ];
    ensure!(remarks.iter().all(|remark| said.contains(remark)), "it said: {said}");
    Ok(())
}

fn cache(shell: &Shell, midge: &Path) -> Result<()> {
    [&[][..], &["-DEDITED"], &[]].into_iter().try_for_each(|flags| {
        compile(shell, midge, "pieces.cpp", flags, &["--backend=llvm", "--cache=cache"], "cached.o")?;
        process::run(cmd!(shell, "{midge} build -c --backend=llvm module.ll -o fresh.o"))?;
        ensure!(
            shell.read_binary_file("cached.o")? == shell.read_binary_file("fresh.o")?,
            "{flags:?} differs"
        );
        Ok(())
    })
}

fn errors(shell: &Shell, midge: &Path) -> Result<()> {
    shell.write_file("module.ll", EACH_KIND)?;
    shell.write_file("wrong.ll", EACH_KIND.replace("nop", "nonsense"))?;
    shell.write_file("part.o", "earlier")?;
    let build = |words: &[&str]| shell.cmd(midge).args(["build", "-c", "-o", "part.o"]).args(words);
    let failures = [
        (build(&["module.ll"]), "`mixed`"),
        (build(&["--backend=mixed", "module.ll"]).env("MIDGE_LIBLLVM", "./absent.so"), "set MIDGE_LIBLLVM"),
        (build(&["--backend=llvm", "wrong.ll"]), "invalid instruction mnemonic 'nonsense'"),
    ];
    failures.into_iter().try_for_each(|(command, advice)| {
        let output = process::output(command, process::TOOL_LIMIT)?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.code() == Some(1) && said.contains(advice), "{}: {said}", output.status);
        ensure!(shell.read_file("part.o")? == "earlier", "the output was touched");
        Ok(())
    })
}

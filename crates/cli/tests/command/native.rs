//! `midge run` and `midge build`. Linking is done by `cc`, as it is for Rust itself.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::{ECHO, EXAMPLE, Folder, Run, large_module};

#[test]
fn the_example_runs_with_and_without_the_optimiser() {
    let folder = Folder::with(EXAMPLE);
    for options in ["", "-O0", "--passes none", "--backend llvm"] {
        assert_eq!(folder.midge(&format!("run {options} in.ll")).printed(), "144 385\n");
    }
}

#[test]
fn arguments_go_in_and_the_exit_code_comes_out() {
    let folder = Folder::with(ECHO);
    let run = folder.midge("run in.ll --interpret b c");
    assert_eq!((run.code, run.stdout.as_str()), (Some(4), "--interpret\n"), "{}", run.stderr);
}

#[test]
fn a_program_dies_when_its_reader_leaves() {
    let folder = Folder::with(
        "declare i32 @putchar(i32)
         define i32 @main() {\n br label %again\nagain:\n call i32 @putchar(i32 121)\n br label %again\n}",
    );
    let mut child = folder.command("run in.ll").stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().signal(), Some(nix::sys::signal::SIGPIPE as i32));
}

#[test]
fn a_built_program_runs() {
    let folder = Folder::with(EXAMPLE);
    std::fs::write(folder.path("program"), "not executable").unwrap();
    folder.midge("build in.ll -o program").printed();
    assert_eq!(Run::of(&mut Command::new(folder.path("program"))).printed(), "144 385\n");
}

#[test]
fn an_object_file_is_the_same_for_any_number_of_threads() {
    let folder = Folder::with(large_module());
    let [one, many] = [1, 4].map(|jobs| {
        folder.midge(&format!("build -c in.ll -o out.o --jobs {jobs}")).printed();
        std::fs::read(folder.path("out.o")).unwrap()
    });
    assert!(one == many);
}

#[test]
fn what_cannot_be_compiled_or_linked_is_named_and_the_output_is_kept() {
    let calling = |call| {
        Folder::with(format!("declare void @absent()\ndefine i32 @main() {{\n {call}\n ret i32 0\n}}"))
    };
    let (assembly, absent) =
        (calling(r#"call void asm sideeffect "nop", ""()"#), calling("call void @absent()"));
    for (folder, command, phrases) in [
        (&assembly, "run in.ll", &["@main", "inline assembly", "in.ll:2:"][..]),
        (&assembly, "build in.ll -o out", &["@main", "inline assembly", "in.ll:2:"]),
        (&absent, "run in.ll", &["nothing defines @absent", "in.ll:1:"]),
        (&absent, "build in.ll -o out", &["absent", "the linker cc failed"]),
        (&absent, "build in.ll -o out --linker ./missing", &["cannot run the linker ./missing"]),
        (&Folder::with("declare void @f()"), "run in.ll", &["does not define @main"]),
    ] {
        std::fs::write(folder.path("out"), "old").unwrap();
        folder.midge(command).assert_fails(1, phrases);
        assert_eq!(folder.read("out"), "old");
    }
}

#[test]
fn the_interpreter_s_options_and_the_optimiser_s_do_not_mix() {
    let folder = Folder::with(EXAMPLE);
    folder.midge("run --fuel 5 in.ll").assert_fails(2, &["--interpret"]);
    folder.midge("run --interpret -O1 in.ll").assert_fails(2, &["cannot be used with"]);
}

#[test]
fn an_object_is_for_the_triple_of_the_option_or_else_of_the_module() {
    const BODY: &str = "define i32 @f() {\n ret i32 1\n}";
    let (x86, aarch64) = (62, 183);
    let with_triple = |triple| Folder::with(format!("target triple = \"{triple}\"\n{BODY}"));
    for (folder, option, machine) in [
        (Folder::with(BODY), "--target aarch64-linux-gnu", aarch64),
        (Folder::with(BODY), "--target x86_64-linux-gnu", x86),
        (with_triple("aarch64-unknown-linux-gnu"), "", aarch64),
    ] {
        folder.midge(&format!("build -c in.ll -o out.o {option}")).printed();
        assert_eq!(std::fs::read(folder.path("out.o")).unwrap()[18], machine, "ELF's `e_machine`");
    }
    let folder = with_triple("x86_64-unknown-linux-gnu");
    folder
        .midge("build -c in.ll -o out.o --target aarch64-linux-gnu")
        .assert_fails(1, &["in.ll is for `x86_64-"]);
    folder
        .midge("build -c in.ll -o out.o --target riscv64-linux-gnu")
        .assert_fails(2, &["x86-64 or AArch64 Linux"]);
}

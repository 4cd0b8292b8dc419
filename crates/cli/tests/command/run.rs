//! `midge run --interpret`.

use crate::{ECHO, EXAMPLE, Folder};

#[test]
fn the_example_prints_the_same_before_and_after() {
    let folder = Folder::with(EXAMPLE);
    folder.midge("opt in.ll -o out.ll").printed();
    for file in ["in.ll", "out.ll"] {
        assert_eq!(folder.midge(&format!("run --interpret --fuel 100000 {file}")).printed(), "144 385\n");
    }
}

#[test]
fn arguments_go_in_and_the_exit_code_comes_out() {
    let folder = Folder::with(ECHO);
    let run = folder.midge("run --interpret in.ll --help b c");
    assert_eq!((run.code, run.stdout.as_str()), (Some(4), "--help\n"), "{}", run.stderr);
}

#[test]
fn undefined_behaviour_is_reported_with_its_place() {
    let folder = Folder::with(
        "define i32 @divide(i32 %by) {
           %quotient = sdiv i32 1, %by
           ret i32 %quotient
         }
         define i32 @main() {
           %result = call i32 @divide(i32 0)
           ret i32 %result
         }",
    );
    folder
        .midge("run --interpret in.ll")
        .assert_fails(125, &["undefined behaviour", "in.ll:2:", "sdiv i32 1, %by"]);
}

#[test]
fn fuel_stops_an_endless_program() {
    let folder = Folder::with("define i32 @main() {\n br label %again\nagain:\n br label %again\n}");
    folder.midge("run --interpret --fuel 1000 in.ll").assert_fails(125, &["fuel"]);
}

#[test]
fn a_module_without_main_is_bad_input() {
    Folder::with("declare void @f()").midge("run --interpret in.ll").assert_fails(1, &["main"]);
}

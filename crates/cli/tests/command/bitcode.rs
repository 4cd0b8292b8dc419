//! Bitcode as an input and as an output.

use std::fs;

use crate::{EXAMPLE, Folder};

#[test]
fn the_name_or_an_option_chooses_the_form_of_the_output() {
    let folder = Folder::with(EXAMPLE);
    for (options, name, is_bitcode) in [
        ("", "a.bc", true),
        ("", "b.ll", false),
        ("--emit bitcode", "c.o", true),
        ("--emit text", "d.bc", false),
        ("-S", "e.bc", false),
    ] {
        folder.midge(&format!("opt in.ll {options} -o {name}")).printed();
        assert_eq!(fs::read(folder.path(name)).unwrap().starts_with(b"BC\xC0\xDE"), is_bitcode, "{name}");
    }
    folder.midge("opt in.ll -S --emit bitcode").assert_fails(2, &["-S", "--emit"]);
}

#[test]
fn commands_read_bitcode_as_they_read_text() {
    let folder = Folder::with(EXAMPLE);
    folder.midge("opt in.ll --passes none -o plain.ll").printed();
    folder.midge("opt in.ll --passes none --emit bitcode -o plain").printed();
    for command in ["opt", "interpret", "costs"] {
        let [text, bitcode] = ["plain.ll", "plain"].map(|input| folder.midge(&format!("{command} {input}")));
        assert_eq!((bitcode.code, bitcode.stdout), (text.code, text.stdout), "{command}");
    }
}

#[test]
fn damaged_bitcode_is_refused_with_its_place() {
    let folder = Folder::with(EXAMPLE);
    folder.midge("opt in.ll -o whole.bc").printed();
    fs::write(folder.path("cut.bc"), &fs::read(folder.path("whole.bc")).unwrap()[..100]).unwrap();
    folder.midge("opt cut.bc").assert_fails(1, &["cut.bc: byte ", "cut short"]);
}

#[test]
fn bodies_that_are_left_out_make_no_difference() {
    let folder = Folder::with(
        r#"define internal void @hook() { call void @outside() ret void }
        define internal void @dead() "instrument-function-exit"="second" { call void @deader() ret void }
        define internal void @deader() { call void @outside() ret void }
        define internal void @unused() { ret void }
        define void @root() "instrument-function-entry"="hook" { ret void }
        define void @other() "instrument-function-entry"="first" "instrument-function-exit"="second" { ret void }
        declare void @outside()"#,
    );
    folder.midge("opt in.ll --passes none -o in.bc").printed();
    for options in ["-O0", "-O2", "-Os", "--passes simplify", "--bisect 9", "--strip-debug"] {
        let [text, bitcode] =
            ["in.ll", "in.bc"].map(|input| folder.midge(&format!("opt {input} {options}")).printed());
        assert_eq!(bitcode, text, "{options}");
    }
}

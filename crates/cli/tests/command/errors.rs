//! Bad input and bad command lines.

use crate::{EXAMPLE, Folder};

fn rejects(text: impl AsRef<[u8]>, phrases: &[&str]) {
    let folder = Folder::with(text);
    for command in ["opt in.ll", "opt --passes none in.ll", "run --interpret in.ll"] {
        folder.midge(command).assert_fails(1, phrases);
    }
}

#[test]
fn a_syntax_error_shows_its_place_and_text() {
    let text = "define i32 @f() {\n  %x = frobnicate i32 1\n  ret i32 %x\n}\n";
    for text in [text.to_owned(), text.replace('\n', "\r\n"), format!("\u{feff}{text}")] {
        rejects(text, &["in.ll:2:8", "%x = frobnicate i32 1\n", " ^^^^^^^^^^"]);
    }
}

#[test]
fn a_body_that_does_not_verify_shows_the_instruction() {
    let text = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n";
    rejects(text, &["in.ll:2:", "%a = add i32 %b, 1"]);
}

#[test]
fn a_global_that_does_not_verify_shows_its_definition() {
    rejects("\n@a = alias i8, ptr @a\n", &["in.ll:2:", "@a = alias"]);
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let run = Folder::with(b"\x1b]0;title\x07\xff\x00").midge("opt in.ll");
    run.assert_fails(1, &["in.ll:1:1"]);
    assert!(!run.stderr.contains(|c: char| c.is_control() && c != '\n'), "{:?}", run.stderr);
}

#[test]
fn colour_codes_are_named() {
    rejects(format!("\x1b[32m{EXAMPLE}"), &["in.ll:1:1", "colour code"]);
}

#[test]
fn a_file_cut_short_is_an_error_and_leaves_the_output_alone() {
    let folder = Folder::with(&EXAMPLE[..EXAMPLE.find("step:").unwrap()]);
    std::fs::write(folder.path("out.ll"), "old").unwrap();
    folder.midge("opt in.ll -o out.ll").assert_fails(1, &["in.ll:"]);
    assert_eq!(folder.read("out.ll"), "old");
}

#[test]
fn paths_that_do_not_work_are_named() {
    let folder = Folder::with(EXAMPLE);
    folder.midge("opt absent.ll").assert_fails(1, &["cannot read absent.ll"]);
    folder.midge("opt .").assert_fails(1, &["cannot read ."]);
    folder.midge("opt in.ll -o absent/out.ll").assert_fails(1, &["cannot write absent/out.ll"]);
    folder.midge("opt in.ll -o .").assert_fails(1, &["cannot write ."]);
}

#[test]
fn a_bad_command_line_exits_2() {
    let folder = Folder::with(EXAMPLE);
    folder.midge("opt in.ll --passes frobnicate").assert_fails(2, &["frobnicate"]);
    folder.midge("opt in.ll --jobs 0").assert_fails(2, &["--jobs"]);
    folder.midge("opt in.ll -O7").assert_fails(2, &["7"]);
    folder.midge("opt in.ll -O1 --passes none").assert_fails(2, &["--passes"]);
}

#[test]
fn wide_text_is_named_with_the_command_that_converts_it() {
    let encode =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let marked = format!("\u{feff}{EXAMPLE}");
    rejects(encode(&marked, u16::to_le_bytes), &["in.ll", "iconv -f UTF-16 "]);
    rejects(encode(&marked, u16::to_be_bytes), &["iconv -f UTF-16 "]);
    rejects(encode(EXAMPLE, u16::to_le_bytes), &["iconv -f UTF-16LE"]);
    rejects(encode(EXAMPLE, u16::to_be_bytes), &["iconv -f UTF-16BE"]);
}

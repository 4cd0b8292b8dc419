//! `midge reduce`, with shell scripts as the failing commands.

use crate::{EXAMPLE, Folder, MIDGE, Run};

/// Reduces `in.ll` to `out.ll` while `script`, which finds the candidate in `$1` and midge in `$0`, fails.
fn reduce(folder: &Folder, options: &str, script: &str) -> Run {
    Run::of(folder.command(&format!("reduce in.ll -o out.ll {options} -- sh -c")).args([script, MIDGE]))
}

fn instructions(text: &str) -> Vec<&str> {
    text.lines().filter(|line| line.starts_with("  ")).collect()
}

#[test]
fn only_what_the_failure_needs_is_left() {
    let folder = Folder::with(EXAMPLE);
    reduce(&folder, "", r#""$0" opt -O0 "$1" >/dev/null || touch invalid; ! grep -q 'add nsw' "$1""#)
        .printed();
    let reduced = folder.read("out.ll");
    assert_eq!(instructions(&reduced).len(), 2, "{reduced}");
    assert!(reduced.contains("add nsw") && reduced.matches('@').count() == 1, "{reduced}");
    assert!(!folder.path("invalid").exists(), "the command was given an invalid module");
}

#[test]
fn switches_invokes_and_metadata_are_reduced() {
    let folder = Folder::with(
        "%unused = type { i8 }
         declare i32 @throws()
         declare i32 @personality(...)
         define i32 @f(i32 %x) nounwind personality ptr @personality {
         entry:
           switch i32 %x, label %join [i32 1, label %join  i32 22, label %try  i32 3, label %join], !note !0
         try:
           %got = invoke i32 @throws() to label %join unwind label %pad
         pad:
           %caught = landingpad { ptr, i32 } cleanup
           resume { ptr, i32 } %caught
         join:
           %result = phi i32 [0, %entry], [0, %entry], [0, %entry], [%got, %try]
           ret i32 %result
         }
         !notes = !{!0}
         !0 = !{}",
    );
    reduce(&folder, "", r#"! grep -q 'i32 22, label' "$1""#).printed();
    let reduced = folder.read("out.ll");
    assert!(reduced.contains("i32 22, label"), "{reduced}");
    for gone in ["%unused", "i32 1,", "i32 3,", "@throws", "landingpad", "phi", "nounwind", "!"] {
        assert!(!reduced.contains(gone), "`{gone}` is left in:\n{reduced}");
    }
}

#[test]
fn another_failure_does_not_count() {
    let by_code = r#"grep -q mul "$1" && exit 3; exit 4"#;
    let by_text = r#"grep -q mul "$1" && echo culprit >&2; exit 3"#;
    let by_hanging = r#"grep -q mul "$1" && exit 3; [ -e hung ] || { touch hung; sleep 600; }"#;
    for (options, script) in [("", by_code), ("--match culprit", by_text), ("", by_hanging)] {
        let folder = Folder::with(EXAMPLE);
        reduce(&folder, options, script).printed();
        let reduced = folder.read("out.ll");
        assert!(reduced.contains("mul") && instructions(&reduced).len() == 2, "{reduced}");
    }
}

#[test]
fn the_path_goes_where_the_braces_are() {
    let folder = Folder::with(EXAMPLE);
    let reduced = Run::of(folder.command("reduce in.ll -- sh -c").arg("! grep -q icmp '{}'")).printed();
    assert!(reduced.contains("icmp") && instructions(&reduced).len() == 2, "{reduced}");
}

#[test]
fn there_must_be_a_failure_to_keep() {
    let folder = Folder::with(EXAMPLE);
    reduce(&folder, "", "true").assert_fails(1, &["succeeds"]);
    reduce(&folder, "--match absent", "false").assert_fails(1, &["does not print `absent`"]);
    folder.midge("reduce in.ll -- ./absent").assert_fails(1, &["cannot run ./absent"]);
    assert!(!folder.path("out.ll").exists());
}

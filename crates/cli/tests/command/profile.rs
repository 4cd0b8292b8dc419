//! `--profile-generate` and `--profile-use`.

use std::fs;
use std::process::{Command, Stdio};

use crate::{Folder, Run};

const PROGRAM: &str = include_str!("profile.ll");

/// What one run of that program wrote, in version 1 of the format. Every later midge must read it.
const STORED: &[u8] = include_bytes!("version-1.profile");

fn counting(options: &str) -> Folder {
    let folder = Folder::with(PROGRAM);
    folder.midge(&format!("build in.ll --profile-generate --verify-each {options} -o counting")).printed();
    folder
}

fn program(folder: &Folder, name: &str) -> Command {
    let mut command = Command::new(folder.path(name));
    command.current_dir(folder.path("")).env_remove("MIDGE_PROFILE");
    command
}

fn stored() -> Folder {
    let folder = Folder::with(PROGRAM);
    fs::write(folder.path("midge.profile"), STORED).unwrap();
    folder
}

/// The entry count of `function`, and its body with the counts.
fn annotated(folder: &Folder, function: &str) -> (Option<u64>, String) {
    let text = folder.midge("opt in.ll --passes none --profile-use midge.profile").printed();
    let module = midge_llvm::read(text.as_bytes()).unwrap();
    let global = module.find_global(function.as_bytes()).unwrap();
    (module.entry_count(global), midge_llvm::function_to_string(&module, module.body(global).unwrap()))
}

fn check_counts(folder: &Folder, runs: u64) {
    let counts =
        ["often", "seldom", "never", "rounds", "leave", "main"].map(|name| annotated(folder, name).0);
    assert_eq!(counts, [180_000, 20_000, 0, 2, 2, 1].map(|count| Some(count * runs)));
    let (_, rounds) = annotated(folder, "rounds");
    assert!(rounds.contains(&format!("i32 {}, i32 {}}}", 199_998 * runs, 2 * runs)), "{rounds}");
    assert!(rounds.contains("invoke i64 @often(") && rounds.contains("invoke i64 %callee("), "{rounds}");
}

#[test]
fn counts_are_exact_across_threads_forks_and_concurrent_runs() {
    for level in ["-O0", "-O2"] {
        let folder = counting(level);
        let runs = Vec::from_iter(
            (0..8).map(|_| program(&folder, "counting").stdout(Stdio::piped()).spawn().unwrap()),
        );
        runs.into_iter().for_each(|run| assert_eq!(run.wait_with_output().unwrap().stdout, b"1090000\n"));
        check_counts(&folder, 8);
        assert_eq!(fs::read(folder.path("midge.profile")).unwrap().len(), STORED.len());
    }
}

#[test]
fn a_program_that_runs_in_memory_counts_too() {
    let folder = Folder::with(PROGRAM);
    Run::of(folder.command("run --profile-generate in.ll").env_remove("MIDGE_PROFILE")).printed();
    check_counts(&folder, 1);
}

#[test]
fn a_stored_profile_is_read_and_several_may_be_concatenated() {
    let folder = stored();
    check_counts(&folder, 1);
    fs::write(folder.path("midge.profile"), STORED.repeat(3)).unwrap();
    check_counts(&folder, 3);
}

#[test]
fn a_frequent_target_is_inlined_and_the_program_does_the_same() {
    let folder = stored();
    let run = folder
        .midge("build in.ll --profile-use midge.profile --verify-each --remarks=profile,inline -o fast");
    assert!(
        run.stderr.contains("direct call to `often`") && run.stderr.contains("inlined `often`"),
        "{}",
        run.stderr
    );
    assert_eq!(Run::of(&mut program(&folder, "fast")).printed(), "1090000\n");
}

#[test]
fn the_environment_names_the_file() {
    let folder = counting("");
    Run::of(program(&folder, "counting").env("MIDGE_PROFILE", "other")).printed();
    assert!(folder.path("other").exists() && !folder.path("midge.profile").exists());
    let run = Run::of(program(&folder, "counting").env("MIDGE_PROFILE", "no/such"));
    assert!(run.code == Some(0) && run.stderr.contains("no counts were added to no/such"), "{}", run.stderr);
}

#[test]
fn only_a_changed_function_loses_its_counts() {
    let folder = stored();
    fs::write(
        folder.path("in.ll"),
        PROGRAM.replace("%y = add i64 %x, 100", "br label %new new: %y = add i64 %x, 100"),
    )
    .unwrap();
    assert_eq!(["often", "seldom"].map(|name| annotated(&folder, name).0), [Some(180_000), None]);
    let remarks = folder.midge("opt in.ll --profile-use midge.profile --remarks=profile").stderr;
    assert!(
        remarks.matches("stale").count() == 1 && remarks.contains("`seldom` is optimised without"),
        "{remarks}"
    );
}

#[test]
fn any_damage_is_an_error_and_is_not_written_over() {
    let folder = counting("");
    let flip = |at: usize| [&STORED[..at], &[STORED[at] ^ 4], &STORED[at + 1..]].concat();
    let flipped = (0..STORED.len()).step_by(24).map(flip);
    for damaged in flipped.chain([0, 7, 40, STORED.len() - 8].map(|length| STORED[..length].to_vec())) {
        fs::write(folder.path("midge.profile"), damaged).unwrap();
        folder
            .midge("opt in.ll --profile-use midge.profile -o out.ll")
            .assert_fails(1, &["midge.profile: byte 0"]);
        assert!(!folder.path("out.ll").exists());
    }
    for foreign in [b"notes".to_vec(), b"notes".repeat(20), flip(STORED.len() - 1)] {
        fs::write(folder.path("midge.profile"), &foreign).unwrap();
        let run = Run::of(&mut program(&folder, "counting"));
        assert!(run.code == Some(0) && run.stderr.contains("is no profile"), "{}", run.stderr);
        assert_eq!(fs::read(folder.path("midge.profile")).unwrap(), foreign);
    }
}

#[test]
fn what_cannot_be_done_is_refused() {
    let folder = stored();
    folder.midge("opt in.ll --profile-use missing").assert_fails(1, &["missing"]);
    folder
        .midge("opt in.ll --profile-use midge.profile --profile-generate")
        .assert_fails(2, &["--profile-generate"]);
    folder
        .midge("opt in.ll --profile-use midge.profile --remarks-json midge.profile")
        .assert_fails(2, &["midge.profile"]);
    let foreign = Folder::with("target triple = \"i686-pc-windows-msvc\" define void @f() { ret void }");
    foreign.midge("opt in.ll --profile-generate").assert_fails(1, &["i686-pc-windows-msvc"]);
}

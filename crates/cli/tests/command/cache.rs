//! `--cache`: whatever happens to the folder, the output is that of a run without it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use crate::{EXAMPLE, Folder, MIDGE, Run};

const ARGUMENTS: &str = "opt in.ll --cache cache --stats";

/// Checks the output of a cached run, and gives how many results it reused.
fn reused(folder: &Folder, run: &Run) -> u32 {
    assert_eq!((run.code, &run.stdout), (Some(0), &folder.midge("opt in.ll").stdout), "{}", run.stderr);
    let line = run.stderr.lines().find(|line| line.contains("results reused")).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

fn run(folder: &Folder) -> u32 {
    reused(folder, &folder.midge(ARGUMENTS))
}

fn files(folder: &Folder) -> Vec<PathBuf> {
    fs::read_dir(folder.path("cache")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn an_edit_redoes_only_what_it_affects() {
    let folder = Folder::with(EXAMPLE);
    assert_eq!([run(&folder), run(&folder)], [0, 5]);
    fs::write(folder.path("in.ll"), EXAMPLE.replace("@square(i32 12)", "@square(i32 13)")).unwrap();
    assert_eq!(run(&folder), 3);
    fs::write(folder.path("in.ll"), EXAMPLE.replace("mul nsw", "add nsw")).unwrap();
    assert_eq!(run(&folder), 0);
    // Only the early results of the two callers have been overwritten since.
    fs::write(folder.path("in.ll"), EXAMPLE).unwrap();
    assert_eq!(run(&folder), 3);
}

#[test]
fn a_damaged_file_is_ignored_and_replaced() {
    let folder = Folder::with(EXAMPLE);
    run(&folder);
    let path = files(&folder).remove(0);
    let sound = fs::read(&path).unwrap();
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    for damaged in [&flipped[..], &sound[..sound.len() - 1], &[]] {
        fs::write(&path, damaged).unwrap();
        assert_eq!([run(&folder), run(&folder)], [0, 5]);
    }
}

#[test]
fn another_build_of_midge_reuses_nothing() {
    let folder = Folder::with(EXAMPLE);
    run(&folder);
    // A child does the copying, since a file that this process has open for writing could not be run.
    assert!(Command::new("cp").arg(MIDGE).arg(folder.path("other")).status().unwrap().success());
    let other =
        Run::of(Command::new(folder.path("other")).args(ARGUMENTS.split(' ')).current_dir(folder.path("")));
    assert_eq!(reused(&folder, &other), 0);
}

#[test]
fn a_folder_that_cannot_be_written_costs_a_warning() {
    let folder = Folder::with(EXAMPLE);
    fs::write(folder.path("cache"), "a file").unwrap();
    let run = folder.midge(ARGUMENTS);
    assert_eq!(reused(&folder, &run), 0);
    assert!(run.stderr.contains("cannot use the cache in cache"), "{}", run.stderr);
}

#[test]
fn runs_on_different_versions_may_overlap() {
    let folder = Folder::with(EXAMPLE);
    let start = |number: u32| {
        let name = format!("{number}.ll");
        fs::write(folder.path(&name), EXAMPLE.replace("i32 12", &format!("i32 {}", number % 3))).unwrap();
        (folder.command(&format!("opt {name} --cache cache")).stdout(Stdio::piped()).spawn().unwrap(), name)
    };
    for (child, name) in (0..12).map(start).collect::<Vec<_>>() {
        assert_eq!(
            child.wait_with_output().unwrap().stdout,
            folder.midge(&format!("opt {name}")).stdout.as_bytes()
        );
    }
    assert_eq!(files(&folder).len(), 1);
}

#[test]
fn the_oldest_files_and_those_of_killed_runs_go_and_nothing_else() {
    let folder = Folder::with(EXAMPLE);
    fs::create_dir(folder.path("cache")).unwrap();
    for (name, hours) in
        [("old.midge-cache", 3), ("new.midge-cache", 2), (".midge-dead", 2), (".midge-live", 0), ("notes", 9)]
    {
        let file = File::create(folder.path("cache").join(name)).unwrap();
        file.set_len(600 << 10).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(3600 * hours)).unwrap();
    }
    assert_eq!(reused(&folder, &folder.midge(&format!("{ARGUMENTS} --cache-size 1"))), 0);
    let stays = ["old.midge-cache", "new.midge-cache", ".midge-dead", ".midge-live", "notes"];
    assert_eq!(stays.map(|name| folder.path("cache").join(name).exists()), [false, true, false, true, true]);
    assert_eq!(run(&folder), 5);
}

#[test]
fn remarks_are_made_all_the_same() {
    let folder = Folder::with(EXAMPLE);
    run(&folder);
    let [cached, plain] =
        ["--cache cache", ""].map(|cache| folder.midge(&format!("opt in.ll --remarks {cache}")).stderr);
    assert!(cached == plain && !plain.is_empty());
}

//! Several outputs of one command, and what is left when the command cannot finish.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::{EXAMPLE, Folder, MIDGE, Run, large_module};

/// The names in `folder`, in order.
fn names(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(folder.path(".")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The command `midge ARGUMENTS`, after a shell has run `setup`. Temporary files go to `folder`.
fn after(folder: &Folder, setup: &str, arguments: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{setup}; exec \"$0\" {arguments}"), MIDGE]);
    command.current_dir(folder.path(".")).env("TMPDIR", folder.path("."));
    command
}

#[test]
fn a_closed_pipe_ends_only_its_own_stream() {
    let folder = Folder::with(EXAMPLE);
    for (options, expected) in
        [("--remarks-json - -o out", "define"), ("--trace - -o out", "define"), ("--report out", "<html")]
    {
        fs::write(folder.path("out"), "old").unwrap();
        let (_, writer) = std::io::pipe().unwrap();
        Run::of(folder.command(&format!("opt in.ll {options}")).stdout(writer)).printed();
        assert!(folder.read("out").contains(expected), "{options}");
    }
}

#[test]
fn two_outputs_cannot_share_a_file_under_any_spelling() {
    let folder = Folder::with(EXAMPLE);
    fs::write(folder.path("old"), "old").unwrap();
    fs::hard_link(folder.path("old"), folder.path("hard")).unwrap();
    symlink("new", folder.path("soft")).unwrap();
    symlink(".", folder.path("here")).unwrap();
    let pairs = [
        ("new", "./new"),
        ("new", "soft"),
        ("here/new", "new"),
        ("old", "hard"),
        ("-", "-"),
        ("-", "/dev/fd/1"),
    ];
    for (first, second) in pairs {
        for (command, one, other) in [
            ("opt", "-o", "--report"),
            ("opt -o /dev/null", "--trace", "--remarks-json"),
            ("build -c", "-o", "--trace"),
        ] {
            let run = folder.midge(&format!("{command} in.ll {one} {first} {other} {second}"));
            run.assert_fails(2, &[one, other, "would both write"]);
        }
    }
    folder.midge("costs in.ll main --remarks-json -").assert_fails(2, &["would both write"]);
    let redirected = File::options().append(true).open(folder.path("old")).unwrap();
    Run::of(folder.command("opt in.ll --trace old").stdout(redirected)).assert_fails(2, &["--trace"]);
    assert_eq!((folder.read("old"), folder.path("new").exists()), ("old".into(), false));
    folder.midge("opt in.ll -o /dev/null --trace /dev/null").printed();
}

#[test]
fn a_side_output_cannot_replace_the_input() {
    let folder = Folder::with(EXAMPLE);
    symlink("in.ll", folder.path("link")).unwrap();
    for command in [
        "opt in.ll --report in.ll",
        "opt - --trace in.ll",
        "build in.ll -o out --trace link",
        "run --remarks-json link in.ll",
        "costs link main --remarks-json in.ll",
    ] {
        let run = Run::of(folder.command(command).stdin(File::open(folder.path("in.ll")).unwrap()));
        run.assert_fails(2, &["would overwrite the input"]);
    }
    assert_eq!(folder.read("in.ll"), EXAMPLE);
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_is_replaced_unless_everything_can_be() {
    let folder = Folder::with(EXAMPLE);
    fs::write(folder.path("old"), "old").unwrap();
    for command in [
        "opt in.ll -o old --report absent/page",
        "opt in.ll -o old --report page/",
        "opt in.ll -o old --report /dev/full",
        "opt in.ll -o /dev/full --remarks-json old",
        "build in.ll -o new --remarks-json old --linker false",
    ] {
        folder.midge(command).assert_fails(1, &[]);
        assert_eq!((folder.read("old"), names(&folder)), ("old".into(), vec!["in.ll".into(), "old".into()]));
    }
}

#[test]
fn a_signal_leaves_no_temporary_file() {
    let folder = Folder::with(large_module());
    // The first waits for its full pipe to be read, with a file unfinished. The second has a folder, and a child.
    let commands = [
        "opt in.ll --remarks-json out",
        "reduce in.ll -- sh -c 'echo >&3; sleep 30; echo survived >&3' 3>&1",
    ];
    for (command, signal) in commands.into_iter().zip([Signal::SIGTERM, Signal::SIGUSR1]) {
        let mut midge = after(&folder, "trap '' HUP", command).stdout(Stdio::piped()).spawn().unwrap();
        let mut printed = BufReader::new(midge.stdout.take().unwrap());
        printed.fill_buf().unwrap();
        assert_eq!(names(&folder).len(), 2);
        for signal in [Signal::SIGHUP, signal] {
            kill(Pid::from_raw(midge.id().cast_signed()), signal).unwrap();
        }
        assert_eq!(midge.wait().unwrap().signal(), Some(signal as i32));
        assert_eq!(names(&folder), ["in.ll"]);
        // The pipe ends only when the child has gone too.
        assert!(!std::io::read_to_string(printed).unwrap().contains("survived"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn jobs_have_a_limit_and_never_outgrow_the_address_space() {
    let folder = Folder::with(EXAMPLE);
    folder.midge("opt in.ll -j 1025").assert_fails(2, &["1 to 1024"]);
    let run = Run::of(&mut after(&folder, "ulimit -v 4194304", "opt in.ll -j 1024"));
    assert!(run.stderr.contains("no room for 1024 threads"), "{}", run.stderr);
    assert_eq!(run.printed(), folder.midge("opt in.ll").printed());
}

//! What `-o` does to the things that a path can name.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::{Command, Stdio};

use crate::{EXAMPLE, Folder, Run, large_module};

fn mode(folder: &Folder, name: &str) -> u32 {
    folder.path(name).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own() {
    let folder = Folder::with(EXAMPLE);
    folder.midge("opt in.ll -o out.ll").printed();
    assert_eq!(mode(&folder, "out.ll"), mode(&folder, "in.ll"));
    fs::set_permissions(folder.path("out.ll"), Permissions::from_mode(0o640)).unwrap();
    folder.midge("opt in.ll -o out.ll").printed();
    assert_eq!(mode(&folder, "out.ll"), 0o640);
    assert_eq!(fs::read_dir(folder.path(".")).unwrap().count(), 2);
}

#[test]
fn the_input_can_be_replaced_while_someone_reads_it() {
    let folder = Folder::with(EXAMPLE);
    let (expected, reader) = (folder.midge("opt in.ll").printed(), File::open(folder.path("in.ll")).unwrap());
    folder.midge("opt in.ll -o in.ll").printed();
    assert_eq!(folder.read("in.ll"), expected);
    assert_eq!(std::io::read_to_string(reader).unwrap(), EXAMPLE);
}

#[test]
fn links_are_followed_whether_or_not_their_target_exists() {
    let folder = Folder::with(EXAMPLE);
    fs::create_dir(folder.path("inner")).unwrap();
    symlink("inner/link.ll", folder.path("out.ll")).unwrap();
    symlink("real.ll", folder.path("inner/link.ll")).unwrap();
    for options in ["-O0", "-O2"] {
        folder.midge(&format!("opt {options} in.ll -o out.ll")).printed();
        assert_eq!(folder.read("inner/real.ll"), folder.midge(&format!("opt {options} in.ll")).printed());
        assert!(folder.path("out.ll").is_symlink() && folder.path("inner/link.ll").is_symlink());
    }
    symlink("cycle.ll", folder.path("cycle.ll")).unwrap();
    folder.midge("opt in.ll -o cycle.ll").assert_fails(1, &["cannot write cycle.ll"]);
}

#[test]
fn a_named_pipe_is_written_and_not_replaced() {
    let folder = Folder::with(EXAMPLE);
    assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    let mut midge = folder.command("opt in.ll -o pipe").spawn().unwrap();
    assert_eq!(folder.read("pipe"), folder.midge("opt in.ll").printed());
    assert!(midge.wait().unwrap().success());
    assert!(folder.path("pipe").metadata().unwrap().file_type().is_fifo());
}

#[test]
fn a_name_for_an_open_file_appends_to_it() {
    let folder = Folder::with(EXAMPLE);
    fs::write(folder.path("log"), "earlier\n").unwrap();
    let log = File::options().append(true).open(folder.path("log")).unwrap();
    Run::of(folder.command("opt in.ll -o /dev/fd/1").stdout(log)).printed();
    assert_eq!(folder.read("log"), format!("earlier\n{}", folder.midge("opt in.ll").printed()));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with(large_module());
    let mut midge =
        folder.command("opt in.ll").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    midge.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = midge.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

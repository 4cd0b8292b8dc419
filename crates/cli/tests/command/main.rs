//! End-to-end tests: each runs the binary in a folder of its own.

#[cfg(unix)]
mod bitcode;
mod cache;
mod errors;
#[cfg(unix)]
mod files;
mod inspect;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod native;
mod opt;
#[cfg(unix)]
mod outputs;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod profile;
#[cfg(unix)]
mod reduce;
mod run;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

const MIDGE: &str = env!("CARGO_BIN_EXE_midge");
const EXAMPLE: &str = include_str!("../../../../examples/squares.ll");

/// A program that prints its first argument, and exits with the number of words in its command.
const ECHO: &str = "
    declare i32 @puts(ptr)
    define i32 @main(i32 %count, ptr %arguments) {
      %slot = getelementptr ptr, ptr %arguments, i64 1
      %first = load ptr, ptr %slot
      call i32 @puts(ptr %first)
      ret i32 %count
    }";

/// A folder that holds `in.ll`.
struct Folder(tempfile::TempDir);

/// How a run of midge ended.
#[derive(Debug)]
struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(input: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::write(folder.path("in.ll"), input).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The command `midge ARGUMENTS`, which are separated by spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(MIDGE);
        command.args(arguments.split_whitespace()).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        command
    }

    fn midge(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }

    /// What a successful run printed.
    #[track_caller]
    fn printed(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Checks that the run failed with `code`, printed no result, and said each of `phrases`.
    #[track_caller]
    fn assert_fails(&self, code: i32, phrases: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(code), ""), "{}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no `{phrase}` in:\n{}", self.stderr);
        }
    }
}

/// The example, with enough copies of a function to keep several threads busy and to overfill a pipe.
fn large_module() -> String {
    let function =
        &EXAMPLE[EXAMPLE.find("define i32 @sum").unwrap()..EXAMPLE.find("define i32 @main").unwrap()];
    let copies = (0..1500).map(|index| function.replace("@sum_of_squares", &format!("@copy{index}")));
    std::iter::once(EXAMPLE.to_owned()).chain(copies).collect()
}

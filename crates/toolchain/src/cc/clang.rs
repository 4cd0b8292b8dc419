//! Running clang and the programs that it would run.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::{Error, Result};

/// Which of clang's two drivers to stand in for.
#[derive(Clone, Copy)]
pub enum Driver {
    /// `clang`.
    C,
    /// `clang++`.
    Cxx,
}

/// clang's driver, with its arguments.
pub struct Clang {
    pub driver: Driver,
    pub words: Vec<OsString>,
}

impl Clang {
    /// The command, with `first` ahead of the arguments.
    pub fn command(&self, first: &[&str]) -> Command {
        let mut command = Command::new(std::env::var_os("MIDGE_CLANG").unwrap_or("clang-22".into()));
        command.args(matches!(self.driver, Driver::Cxx).then_some("--driver-mode=g++"));
        command.args(first).args(&self.words);
        command
    }

    /// Adds an option that overrides the others.
    pub fn add(&mut self, option: &str) {
        let end = self.words.iter().position(|word| word == "--").unwrap_or(self.words.len());
        self.words.insert(end, option.into());
    }
}

/// The error for a `command` of clang's driver that did not start.
pub fn cannot_run(command: &Command, error: io::Error) -> Error {
    Error::NoClang { program: command.get_program().into(), error }
}

/// Whether the user sees what a step says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Messages {
    Shown,
    Held,
}

impl Messages {
    /// The standard error of such a step.
    pub fn stream(self) -> Stdio {
        match self {
            Self::Shown => Stdio::inherit(),
            Self::Held => Stdio::piped(),
        }
    }
}

/// The standard input of a step that is to read `file`, if any.
pub fn input_from(file: Option<&Path>) -> Result<Stdio> {
    let Some(path) = file else { return Ok(Stdio::inherit()) };
    Ok(File::open(path).map_err(|error| Error::io("read", path, &error))?.into())
}

/// How a step ended.
pub struct Ending {
    pub code: i32,
    /// The messages that were held.
    pub said: Vec<u8>,
    /// Its standard output, if that was piped.
    pub printed: Vec<u8>,
}

impl Ending {
    /// The ending of `command`. It is an error if a signal caused it, since then nothing has said why.
    pub fn of(command: &Command, Output { status, stdout, stderr }: Output) -> Result<Self> {
        let killed = || Error::Other(format!("{} ended with {status}", command.get_program().display()));
        Ok(Self { code: status.code().ok_or_else(killed)?, said: stderr, printed: stdout })
    }

    /// Shows the messages, and fails if the step did.
    pub fn heed(self) -> Result<Vec<u8>> {
        let _ = io::stderr().write_all(&self.said);
        if self.code == 0 { Ok(self.printed) } else { Err(Error::Reported(self.code)) }
    }

    /// The same, but the messages are only shown if the step failed.
    pub fn require_success(self) -> Result<Vec<u8>> {
        if self.code == 0 { Ok(self.printed) } else { self.heed() }
    }
}

//! What clang would run for a command line, as `clang -###` tells it.
//!
//! By then clang has expanded response files, named the outputs and dependency files, and found the linker.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

use super::{Clang, cannot_run};
use crate::diagnostic;
use crate::failure::{self, Failure};

/// The actions of `clang -cc1` that go through LLVM's optimiser.
const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

/// The jobs for one command line.
pub struct Plan {
    /// The jobs, in order.
    pub jobs: Vec<Job>,
    /// All that clang said.
    transcript: Vec<u8>,
    /// The part of that which is warnings.
    warnings: Vec<u8>,
}

/// A program and its arguments.
#[derive(Clone, PartialEq, Debug)]
pub struct Job(pub Vec<OsString>);

/// Where the words of a job that makes code say what to do, and to what.
#[derive(Clone, Copy)]
pub struct Stage {
    /// The position of the action.
    pub action: usize,
    /// The position of `-x`, which the language and the source follow.
    pub source: usize,
}

impl Plan {
    /// Asks for the plan, with its temporary files in `scratch`. There is none if clang finds fault with the arguments.
    pub fn ask(clang: &Clang, scratch: &Path) -> Result<Option<Self>, Failure> {
        let mut command = clang.command(&["-###"]);
        let answer = command.env("TMPDIR", scratch).output();
        let answer = answer.map_err(|error| cannot_run(command.get_program(), &error))?;
        Ok(answer.status.success().then(|| Self::parse(answer.stderr)))
    }

    fn parse(transcript: Vec<u8>) -> Self {
        let (mut jobs, mut warnings, mut rest) = (Vec::new(), Vec::new(), &transcript[..]);
        while !rest.is_empty() {
            let words: Vec<_> = std::iter::from_fn(|| take_word(&mut rest)).collect();
            let (line, after) = rest.split_at(memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
            if !words.is_empty() {
                jobs.push(Job(words));
            } else if ["warning: ", "note: "]
                .iter()
                .any(|mark| memchr::memmem::find(line, mark.as_bytes()).is_some())
            {
                warnings.extend(line);
            }
            rest = after;
        }
        Self { jobs, warnings, transcript }
    }

    /// Whether any job makes code.
    pub fn makes_code(&self) -> bool {
        self.jobs.iter().any(|job| job.stage().is_some())
    }

    /// Whether any job leaves its code for the linker to optimise.
    pub fn prepares_lto(&self) -> bool {
        self.jobs.iter().any(|job| job.stage().is_some() && job.has_prefix("-flto"))
    }

    /// Says what clang would have before it started.
    pub fn announce(&self, is_verbose: bool) {
        let _ = std::io::stderr().write_all(if is_verbose { &self.transcript } else { &self.warnings });
    }
}

/// Takes a space and a word in double quotes, within which a backslash protects the next byte.
fn take_word(rest: &mut &[u8]) -> Option<OsString> {
    let (mut bytes, mut word) = (rest.strip_prefix(b" \"")?.iter(), Vec::new());
    loop {
        match *bytes.next()? {
            b'"' => break,
            b'\\' => word.push(*bytes.next()?),
            byte => word.push(byte),
        }
    }
    *rest = bytes.as_slice();
    Some(OsString::from_vec(word))
}

impl Job {
    /// Where its parts are, if it is one that makes code with LLVM's optimiser.
    pub fn stage(&self) -> Option<Stage> {
        let is_ours = self.0.get(1)? == "-cc1" && !self.mentions("-disable-llvm-passes".as_ref());
        let action = self.0.iter().position(|word| CODE_ACTIONS.iter().any(|action| word == action))?;
        let source = self.0.iter().rposition(|word| word == "-x").filter(|at| at + 2 < self.0.len())?;
        is_ours.then_some(Stage { action, source })
    }

    /// Whether `word` is one of its words.
    pub fn mentions(&self, word: &OsStr) -> bool {
        self.0.iter().any(|own| own == word)
    }

    /// Whether any of its words starts with `prefix`.
    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.0.iter().any(|word| word.as_encoded_bytes().starts_with(prefix.as_bytes()))
    }

    /// The file that it writes.
    pub fn output(&self) -> Option<&OsStr> {
        self.0.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| &*pair[1])
    }

    /// The command that runs it.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    /// Runs it, and gives its exit code.
    pub fn run(&self) -> Result<i32, Failure> {
        self.exit_code(self.command().status())
    }

    /// The exit code for a run of it that ended so.
    pub fn exit_code(&self, ending: std::io::Result<ExitStatus>) -> Result<i32, Failure> {
        let status = ending.map_err(|error| Failure::io("run", self.0[0].as_ref(), &error))?;
        // A program that chose to fail has said why.
        Ok(status.code().unwrap_or_else(|| {
            failure::note(diagnostic::plain(&format!("{} ended with {status}", self.0[0].display()), &[]));
            1
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transcript_gives_its_jobs_and_warnings() {
        let plan = Plan::parse(
            b"clang version 22\nclang: warning: -lm: 'linker' input unused\n (in-process)\n \
              \"clang\" \"-cc1\" \"-emit-obj\" \"-o\" \"a \\\"\\$\\\\\n.o\" \"-x\" \"c\" \"\xff.c\"\n \"ld\" \"\"\n"
                .to_vec(),
        );
        let [compile, link] = &plan.jobs[..] else { panic!("{:?}", plan.jobs) };
        assert_eq!(compile.output().unwrap(), "a \"$\\\n.o");
        assert_eq!(compile.0[compile.stage().unwrap().source + 2].as_encoded_bytes(), b"\xff.c");
        assert_eq!(*link, Job(vec!["ld".into(), "".into()]));
        assert_eq!(plan.warnings, b"clang: warning: -lm: 'linker' input unused\n");
        assert!(plan.makes_code() && !plan.prepares_lto() && link.stage().is_none());
    }
}

//! What clang would run for a command line, as `clang -###` tells it.
//!
//! By then clang has expanded response files, named the outputs and dependency files, and found the linker.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::termios;

use super::Result;
use super::clang::{Clang, cannot_run};
use super::job::Job;

/// The jobs for one command line.
pub struct Plan {
    /// The jobs, in order.
    pub jobs: Vec<Job>,
    /// All that clang said.
    transcript: Vec<u8>,
    /// The part of that which is warnings.
    warnings: Vec<u8>,
}

impl Plan {
    /// Asks for the plan, with its temporary files in `scratch`. There is none if clang finds fault with the arguments.
    pub fn ask(clang: &Clang, scratch: &Path) -> Result<Option<Self>> {
        let mut command = clang.command(&["-###"]);
        let transcript = transcribe(command.env("TMPDIR", scratch));
        Ok(transcript.map_err(|error| cannot_run(&command, error))?.map(Self::parse))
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
        self.jobs.iter().any(|job| job.makes_code())
    }

    /// Says what clang would have before it started.
    pub fn announce(&self, is_verbose: bool) {
        let _ = io::stderr().write_all(if is_verbose { &self.transcript } else { &self.warnings });
    }
}

/// What `command` says on standard error, if it succeeds.
fn transcribe(command: &mut Command) -> io::Result<Option<Vec<u8>>> {
    let (reader, writer) = channel_like_stderr()?;
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(writer).spawn()?;
    // The reader sees no end while `command` holds the writer.
    command.stderr(Stdio::null());
    let mut transcript = Vec::new();
    // A terminal reports its end as an error.
    let _ = File::from(reader).read_to_end(&mut transcript);
    Ok(child.wait()?.success().then_some(transcript))
}

/// The two ends of a terminal if standard error is one, and else of a pipe. clang's driver chooses colours and the
/// width of messages by what its standard error is.
fn channel_like_stderr() -> io::Result<(OwnedFd, OwnedFd)> {
    if io::stderr().is_terminal()
        && let Ok(mut mode) = termios::tcgetattr(io::stderr())
    {
        termios::cfmakeraw(&mut mode);
        if let Ok(terminal) = nix::pty::openpty(None, &mode) {
            return Ok((terminal.master, terminal.slave));
        }
    }
    io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))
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
        assert_eq!(compile.source().as_encoded_bytes(), b"\xff.c");
        assert_eq!(*link, Job(vec!["ld".into(), "".into()]));
        assert_eq!(plan.warnings, b"clang: warning: -lm: 'linker' input unused\n");
        assert!(plan.makes_code() && !link.makes_code());
    }
}

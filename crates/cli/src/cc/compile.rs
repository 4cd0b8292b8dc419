//! One job of clang's that makes code, with midge in the place of LLVM's optimiser.
//!
//! ```text
//!   source ─ clang's front end ─ (instrumentation) ─ midge ─ LLVM's back end ─ object
//! ```
//!
//! Each of clang's steps gets the job's own arguments, so that it sees the target and options as it would have.
//! Sanitizers, profile counters and coroutines exist only as passes of LLVM's. For those, its `-O0` pipeline runs before
//! midge: that adds or lowers what it must and optimises nothing, and leaves plain code that midge keeps the meaning of.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::Stdio;

use midge_driver::Level;

use super::plan::{Job, Stage};
use super::threads::Budget;
use crate::failure::Failure;
use crate::input::Input;
use crate::pool;
use crate::settings::Settings;

/// The starts of the options that only LLVM's passes can honour.
const INSTRUMENTING: [&str; 9] = [
    "-fsanitize=",
    "-fsanitize-coverage",
    "-fprofile-instrument",
    "-fprofile-sample-use",
    "-coverage-notes-file",
    "-finstrument-function",
    "-fmemory-profile",
    "-fenable-matrix",
    "-fpass-plugin",
];

/// The options, each with a value, by which the front end writes files that a later step would write over.
const FRONT_END_FILES: [&str; 3] = ["-dependency-file", "-serialize-diagnostic-file", "-header-include-file"];

const NO_PASSES: &str = "-disable-llvm-passes";

/// What all the jobs of one command share.
pub struct Compiler<'a> {
    /// How to optimise, but for the level, which each job states.
    pub settings: Settings,
    /// The threads that may be used.
    pub budget: Budget,
    /// A folder for the IR between the steps.
    pub scratch: &'a Path,
}

impl Compiler<'_> {
    /// Does what `job` would, and gives the exit code.
    pub fn compile(&mut self, job: &Job, stage: Stage) -> Result<i32, Failure> {
        let (parsed, lowered) = (self.scratch.join("parsed.ll"), self.scratch.join("lowered.ll"));
        let load = |path| std::fs::read(path).map_err(|error| Failure::io("read", path, &error));
        let code = emitting_ir(job.clone(), stage, &parsed, NO_PASSES).run()?;
        if code != 0 {
            return Ok(code);
        }
        let mut text = load(&parsed)?;
        if INSTRUMENTING.iter().any(|option| job.has_prefix(option))
            || memchr::memmem::find(&text, b"@llvm.coro.").is_some()
        {
            match emitting_ir(reading_ir(job, stage, parsed.as_ref()), stage, &lowered, "-O0").run()? {
                0 => text = load(&lowered)?,
                code => return Ok(code),
            }
        }
        self.settings.level = level(job);
        let name = format!("the IR of {}", job.0[stage.source + 2].display());
        let mut back_end = reading_ir(job, stage, "-".as_ref());
        back_end.0.push(NO_PASSES.into());
        let optimised = self.optimise(Input::made(name, text))?;
        feed(&back_end, &optimised)
    }

    fn optimise(&self, mut input: Input) -> Result<Vec<u8>, Failure> {
        let share = self.budget.claim(pool::threads_for(self.settings.jobs, input.text.len()));
        let pool = pool::start(share.threads(), |pool| pool.build())?;
        let (mut text, settings) = (Vec::new(), &self.settings);
        pool.install(|| {
            let result = settings.optimise(&mut input, Vec::new(), |module| {
                midge_llvm::print(module, &mut text).map_err(|error| Failure::stdout(&error))
            });
            result.map(|result| drop(ManuallyDrop::into_inner(result.module)))
        })?;
        Ok(text)
    }
}

/// The level of `midge opt` for the last `-O` of `job`.
fn level(job: &Job) -> Level {
    let mut levels = job.0.iter().rev().filter_map(|word| word.to_str()?.strip_prefix("-O"));
    match levels.next() {
        None | Some("0") => Level::O0,
        Some("" | "1" | "g") => Level::O1,
        Some(_) => Level::O2,
    }
}

/// `job`, writing IR text to `output`, with one more `option`.
fn emitting_ir(Job(mut words): Job, stage: Stage, output: &Path, option: &str) -> Job {
    words[stage.action] = "-emit-llvm".into();
    // Of two such options, the later counts.
    words.extend([option.into(), "-o".into(), output.into()]);
    Job(words)
}

/// `job`, starting from the IR in `input`. The action stays where it is.
fn reading_ir(Job(words): &Job, stage: Stage, input: &OsStr) -> Job {
    let mut words = words.clone();
    words.splice(stage.source + 1..=stage.source + 2, [OsString::from("ir"), input.into()]);
    for option in FRONT_END_FILES {
        if let Some(at) = (stage.action..words.len() - 1).find(|&at| words[at] == option) {
            words.drain(at..at + 2);
        }
    }
    // The front end has warned of these already.
    words.push("-Wno-unknown-warning-option".into());
    Job(words)
}

/// Runs `job` with `text` as its standard input.
fn feed(job: &Job, text: &[u8]) -> Result<i32, Failure> {
    let ending = job.command().stdin(Stdio::piped()).spawn().and_then(|mut child| {
        // If it stops reading, its exit code tells why.
        let _ = child.stdin.take().map(|mut pipe| pipe.write_all(text));
        child.wait()
    });
    job.exit_code(ending)
}

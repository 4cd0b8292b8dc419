//! One job of clang's that makes code, with midge in the place of LLVM's optimiser.
//!
//! ```text
//!   source ─ clang's front end ─ (instrumentation) ─ midge ─ LLVM's back end ─ object
//! ```
//!
//! Each of clang's steps gets the job's own arguments, so that it sees the target and options as it would have. No step
//! learns the name of a temporary file that it reads, since that could end up in the object.

use std::fs::{self, File};
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use midge_driver::Level;
use midge_transforms::size::Goal;
use serde_json::json;

use super::job::{BACK_END_FILES, FRONT_END_FILES, Job, NO_PASSES};
use super::threads::Budget;
use super::trace::Trace;
use super::{instrumentation, replay};
use crate::failure::Failure;
use crate::input::Input;
use crate::output::Outputs;
use crate::pool;
use crate::settings::Settings;

/// What all the jobs of one command share.
pub struct Compiler<'a> {
    /// How to optimise, but for the level, which each job states.
    pub settings: Settings,
    /// The threads that may be used.
    pub budget: Budget,
    /// A folder for the IR between the steps.
    pub scratch: &'a Path,
    /// The files that midge's own options ask for.
    pub outputs: Outputs,
}

/// Why a job did not get to its end.
enum Stop {
    /// One of clang's steps has said why, and ended with this code.
    Clang(i32),
    Midge(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Midge(failure)
    }
}

/// Whether the user sees what a step says.
#[derive(Clone, Copy)]
enum Messages {
    Shown,
    Held,
}

/// How a step ended.
struct Ending {
    code: i32,
    /// The messages that were held.
    said: Vec<u8>,
}

impl Ending {
    /// Shows the messages, and stops the job if the step failed.
    fn heed(self) -> Result<(), Stop> {
        let _ = io::stderr().write_all(&self.said);
        if self.code == 0 { Ok(()) } else { Err(Stop::Clang(self.code)) }
    }

    /// Stops the job if the step failed, and shows nothing.
    fn require_success(self) -> Result<(), Stop> {
        Self { said: Vec::new(), ..self }.heed()
    }
}

impl Compiler<'_> {
    /// Does what `job` would, and gives the exit code.
    pub fn compile(&mut self, job: &Job) -> Result<i32, Failure> {
        match self.run_steps(job) {
            Ok(()) => Ok(0),
            Err(Stop::Clang(code)) => Ok(code),
            Err(Stop::Midge(failure)) => Err(failure),
        }
    }

    fn run_steps(&mut self, job: &Job) -> Result<(), Stop> {
        instrumentation::check(job)?;
        if job.source() == "-" {
            // A replay reads the source again.
            let copy =
                File::create(self.path("source")).and_then(|mut file| io::copy(&mut io::stdin(), &mut file));
            copy.map_err(|error| Failure::io("copy", "<stdin>".as_ref(), &error))?;
        }
        let mut trace = Trace::of(job);
        let optimised = self.optimised_ir(job, Messages::Shown, &mut trace)?;
        // Whether a warning is an error may depend on a pragma, so the first run takes none for one.
        let back_end = job.clone().reading_ir("-").with([NO_PASSES]);
        let lenient = trace.follow(back_end.clone().keeping_warnings(|_| false), self.path("back-end.json"));
        let mut ending = run(&lenient, Some(&optimised), Messages::Held)?;
        if replay::has_diagnostic(&ending.said) {
            ending = match self.replay(job, &optimised) {
                Ok(Some(replayed)) if ending.code == 0 || replayed.code != 0 => replayed,
                Err(Stop::Midge(failure)) => return Err(failure.into()),
                // The user's options still count, though places and pragmas are lost.
                _ if ending.code == 0 => run(
                    &back_end.without(BACK_END_FILES).with(["-o", "/dev/null"]),
                    Some(&optimised),
                    Messages::Held,
                )?,
                _ => ending,
            };
        }
        ending.heed()?;
        Ok(trace.finish()?)
    }

    /// Runs the steps before the back end, and gives the file that has their result.
    fn optimised_ir(&mut self, job: &Job, messages: Messages, trace: &mut Trace) -> Result<PathBuf, Stop> {
        let (parsed, lowered) = (self.path("parsed.ll"), self.path("lowered.ll"));
        self.run_on_source(&job.clone().emitting("-emit-llvm", &parsed).with([NO_PASSES]), messages)?
            .require_success()?;
        let mut text = load(&parsed)?;
        if instrumentation::needs_passes(job, &text) {
            let passes = self.reading_as_source(job, &parsed)?.emitting("-emit-llvm", &lowered).with(["-O0"]);
            run(&trace.follow(passes, self.path("passes.json")), Some(&parsed), messages)?
                .require_success()?;
            text = load(&lowered)?;
        }
        // For `-Os` and `-Oz`, the front end has marked the functions.
        self.settings.level = (level(job), Goal::Speed);
        let input = Input::made(format!("the IR of {}", job.source().display()), text);
        let optimised = trace.time(|| self.optimise(input))?;
        Ok(self.save("optimised.ll", &optimised)?)
    }

    /// `job`, reading the IR in `file` under the source's name, which sanitizers put in the object and in their reports.
    /// A name that cannot be mapped to `file` gives way to standard input.
    fn reading_as_source(&self, job: &Job, file: &Path) -> Result<Job, Failure> {
        let source = std::path::absolute(job.source()).ok().filter(|_| job.source() != "-");
        let Some((source, file)) = source.as_deref().and_then(Path::to_str).zip(file.to_str()) else {
            return Ok(job.clone().reading_ir("-"));
        };
        let entry = json!({ "type": "file", "name": source, "external-contents": file });
        let overlay = json!({ "version": 0, "use-external-names": false, "roots": [entry] });
        let overlay = self.save("overlay.json", overlay.to_string().as_bytes())?;
        Ok(job.clone().reading_ir(job.source()).with(["-ivfsoverlay".as_ref(), &*overlay]))
    }

    fn optimise(&mut self, mut input: Input) -> Result<Vec<u8>, Failure> {
        let share = self.budget.claim(pool::threads_for(self.settings.jobs, input.text.len()));
        let pool = pool::start(share.threads(), |pool| pool.build())?;
        let (mut text, Self { settings, outputs, .. }) = (Vec::new(), self);
        pool.install(|| {
            let result = settings.optimise(&mut input, Vec::new(), outputs, |module, _| {
                midge_llvm::print(module, &mut text).map_err(|error| Failure::stdout(&error))
            });
            result.map(|result| drop(ManuallyDrop::into_inner(result.module)))
        })?;
        Ok(text)
    }

    /// [Replays](replay) the back end on the IR in `optimised`, if the source allows that.
    fn replay(&mut self, job: &Job, optimised: &Path) -> Result<Option<Ending>, Stop> {
        if job.reads_ir() || job.source() != "-" && !Path::new(job.source()).is_file() {
            return Ok(None);
        }
        // These runs must leave the files of the real ones alone.
        let job = &job.clone().without(FRONT_END_FILES).without(BACK_END_FILES);
        let mut text = load(optimised)?;
        if !job.has_prefix("-debug-info-kind=") && !self.settings.needs_lines() {
            // A diagnostic about a whole function gets its place from the line table, which never changes the code.
            let with_lines = job.clone().with(["-debug-info-kind=line-tables-only"]);
            text = load(&self.optimised_ir(&with_lines, Messages::Held, &mut Trace::of(&with_lines))?)?;
        }
        let mut module = Input::made("midge's own output".into(), text).read()?;
        replay::make_linkable(&mut module);
        let (linkable, bitcode) =
            (self.save("linkable.ll", midge_llvm::to_string(&module).as_bytes())?, self.path("linkable.bc"));
        let assemble = job.clone().reading_ir("-").emitting("-emit-llvm-bc", &bitcode).with([NO_PASSES]);
        run(&assemble, Some(&linkable), Messages::Held)?.require_success()?;
        let Ending { code, said } = self.run_on_source(&replay::job(job, &bitcode), Messages::Held)?;
        Ok(replay::diagnostics(&said).map(|said| Ending { code, said }))
    }

    fn run_on_source(&self, job: &Job, messages: Messages) -> Result<Ending, Failure> {
        run(job, (job.source() == "-").then(|| self.path("source")).as_deref(), messages)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.join(name)
    }

    fn save(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Failure> {
        let path = self.path(name);
        fs::write(&path, bytes).map_err(|error| Failure::io("write", &path, &error))?;
        Ok(path)
    }
}

fn load(path: &Path) -> Result<Vec<u8>, Failure> {
    fs::read(path).map_err(|error| Failure::io("read", path, &error))
}

/// Runs `job` with the file `input`, if any, as its standard input. From a pipe, the back end would take half a module
/// for a whole one if midge were killed.
fn run(job: &Job, input: Option<&Path>, messages: Messages) -> Result<Ending, Failure> {
    let stdin = match input {
        Some(path) => File::open(path).map_err(|error| Failure::io("read", path, &error))?.into(),
        None => Stdio::inherit(),
    };
    let stderr = match messages {
        Messages::Shown => Stdio::inherit(),
        Messages::Held => Stdio::piped(),
    };
    let output = job.command().stdin(stdin).stdout(Stdio::inherit()).stderr(stderr).output();
    let output = output.map_err(|error| job.cannot_run(&error))?;
    Ok(Ending { code: job.exit_code(output.status), said: output.stderr })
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

//! One job of clang's that makes code, with midge in the place of LLVM's optimiser.
//!
//! ```text
//!   source ─ clang's front end ─ (instrumentation) ─ midge ─ LLVM's back end ─ object
//! ```
//!
//! Each of clang's steps gets the job's own arguments, so that it sees the target and options as it would have. No step
//! learns the name of a temporary file that it reads, since that could end up in the object.

use std::path::{Path, PathBuf};

use midge_driver::Level;
use serde_json::json;

use super::arguments::level_of;
use super::clang::{Ending, Messages};
use super::job::{BACK_END_FILES, FRONT_END_FILES, Job, NO_PASSES};
use super::planned::Attempt;
use super::trace::Trace;
use super::{Error, Result, Session, Unit, instrumentation, load, replay};

/// The action of `clang -cc1` that writes bitcode.
const EMIT_BITCODE: &str = "-emit-llvm-bc";

impl Session<'_> {
    /// Does what `job` would.
    pub(super) fn split(&mut self, job: &Job, attempt: Attempt) -> Result<()> {
        instrumentation::check(job)?;
        if job.reads_ir() && self.arguments.opt_outs().next().is_some() {
            self.host.warn("`-fno-vectorize` and its like have no effect on a source that is IR");
        }
        let mut trace = Trace::of(job);
        let optimised = self.optimised_ir(job, attempt, &mut trace)?;
        // Whether a warning is an error may depend on a pragma, so the first run takes none for one.
        let back_end = job.clone().reading_ir("-").with([NO_PASSES]);
        let lenient =
            trace.follow(back_end.clone().keeping_warnings(|_| false), self.temporary("back-end.json")?);
        let mut ending = lenient.run(Some(&optimised), Messages::Held)?;
        if replay::has_diagnostic(&ending.said) {
            ending = match self.replay(job, &optimised)? {
                Some(replayed) if ending.code == 0 || replayed.code != 0 => replayed,
                // The user's options still count, though places and pragmas are lost.
                _ if ending.code == 0 => back_end
                    .without(BACK_END_FILES)
                    .with(["-o", "/dev/null"])
                    .run(Some(&optimised), Messages::Held)?,
                _ => ending,
            };
        }
        ending.heed()?;
        trace.finish(self.host)
    }

    /// Runs the steps before the back end, and gives the file that has their result.
    fn optimised_ir(&mut self, job: &Job, attempt: Attempt, trace: &mut Trace) -> Result<PathBuf> {
        let (parsed, lowered) = (self.temporary("parsed.bc")?, self.temporary("lowered.bc")?);
        let front_end = job.clone().emitting(EMIT_BITCODE, &parsed).with([NO_PASSES]);
        self.run_on_source(&front_end, attempt.messages())?.require_success()?;
        let mut bitcode = load(&parsed)?;
        if instrumentation::needs_passes(job, &bitcode) {
            let passes = self.reading_as_source(job, &parsed)?.emitting(EMIT_BITCODE, &lowered).with(["-O0"]);
            let passes = trace.follow(passes, self.temporary("passes.json")?);
            passes.run(Some(&parsed), attempt.messages())?.require_success()?;
            bitcode = load(&lowered)?;
        }
        let level = job.0.iter().rev().find_map(|word| level_of(word.to_str()?)).unwrap_or(Level::O0);
        let name = format!("the IR of {}", job.source().display());
        let unit = Unit { name, bitcode, level, is_repeat: attempt == Attempt::Optimised };
        let optimised = trace.time(|| self.host.optimise(unit))?;
        self.save("optimised.bc", &optimised)
    }

    /// `job`, reading the IR in `file` under the source's name, which sanitizers put in the object and in their reports.
    /// A name that cannot be mapped to `file` gives way to standard input.
    fn reading_as_source(&mut self, job: &Job, file: &Path) -> Result<Job> {
        let source = std::path::absolute(job.source()).ok().filter(|_| job.source() != "-");
        let Some((source, file)) = source.as_deref().and_then(Path::to_str).zip(file.to_str()) else {
            return Ok(job.clone().reading_ir("-"));
        };
        let entry = json!({ "type": "file", "name": source, "external-contents": file });
        let overlay = json!({ "version": 0, "use-external-names": false, "roots": [entry] });
        let overlay = self.save("overlay.json", overlay.to_string().as_bytes())?;
        Ok(job.clone().reading_ir(job.source()).with(["-ivfsoverlay".as_ref(), &*overlay]))
    }

    /// [Replays](replay) the back end on the IR in `optimised`, if the source allows that.
    fn replay(&mut self, job: &Job, optimised: &Path) -> Result<Option<Ending>> {
        if job.reads_ir() || job.source() != "-" && !Path::new(job.source()).is_file() {
            return Ok(None);
        }
        // These runs must leave the files of the real ones alone.
        let job = &job.clone().without(FRONT_END_FILES).without(BACK_END_FILES);
        let bitcode = if job.has_prefix("-debug-info-kind=") {
            load(optimised)?
        } else {
            // A diagnostic about a whole function gets its place from the line table, which never changes the code.
            let with_lines = job.clone().with(["-debug-info-kind=line-tables-only"]);
            load(&self.optimised_ir(&with_lines, Attempt::Optimised, &mut Trace::of(&with_lines))?)?
        };
        let invalid =
            |error: &dyn std::error::Error| Error::Other(format!("midge's own output is not valid: {error}"));
        let (mut module, mut linkable) =
            (midge_llvm::read(&bitcode).map_err(|error| invalid(&error))?, Vec::new());
        replay::make_linkable(&mut module);
        midge_llvm::write_bitcode(&module, &mut linkable).map_err(|error| invalid(&error))?;
        let replay = replay::job(job, &self.save("linkable.bc", &linkable)?);
        let ending = self.run_on_source(&replay, Messages::Held)?;
        Ok(replay::diagnostics(&ending.said).map(|said| Ending { said, ..ending }))
    }

    fn run_on_source(&mut self, job: &Job, messages: Messages) -> Result<Ending> {
        job.run(self.standard_input_for(job.source().as_ref())?.as_deref(), messages)
    }
}

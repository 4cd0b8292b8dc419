//! The general case: midge asks clang for its [plan](super::plan), and carries that out with each job that makes code
//! [split in three](super::split).

use std::path::Path;
use std::process::Child;

use super::clang::{Clang, Ending, Messages, cannot_run};
use super::job::Job;
use super::plan::Plan;
use super::{Error, Outcome, Result, Session, remove_stale};

/// How far the direct route has got with a source. What was said on the way is not said again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attempt {
    None,
    Parsed,
    Optimised,
}

impl Attempt {
    /// What becomes of the messages of the driver and the front end.
    pub fn messages(self) -> Messages {
        if self == Self::None { Messages::Shown } else { Messages::Held }
    }
}

impl Session<'_> {
    /// Carries out the plan of `clang`, which `obstacle` has kept from the direct route.
    pub(super) fn run_as_planned(
        &mut self,
        mut clang: Clang,
        obstacle: &str,
        attempt: Attempt,
    ) -> Result<Outcome> {
        let (arguments, links) = (self.arguments, attempt == Attempt::None && self.arguments.links());
        clang.words.splice(..0, self.front_end_words());
        if arguments.wants_lto() {
            clang.add("-flto=full");
            if links {
                self.choose_lld(&mut clang);
            }
        } else if arguments.has_lto_option() {
            self.host.warn("midge makes no fat objects, so with `-ffat-lto-objects` it ignores `-flto`");
            clang.add("-fno-lto");
        }
        let links_bitcode = links && arguments.wants_lto();
        let plan = Plan::ask(&clang, &self.host.scratch()?)?;
        let Some(plan) = plan
            .filter(|plan| plan.makes_code() || links_bitcode && plan.jobs.iter().any(Job::links_with_lto))
        else {
            return Ok(Outcome::LeftTo(clang.command(&[])));
        };
        if plan.jobs.iter().any(|job| job.makes_code() && !job.emits_ir()) {
            self.require_llvm(obstacle)?;
        }
        if attempt == Attempt::None {
            self.check_jobs(&plan.jobs)?;
            plan.announce(arguments.has("-v"));
        }
        if arguments.has("-MJ*") {
            // The driver itself writes the compilation database, but not while it only plans.
            let _ = clang.command(&["-fdriver-only"]).output();
        }
        Ok(Outcome::Ended(self.carry_out(&plan, attempt, links_bitcode)))
    }

    /// Compiles the one source of `clang`, which the direct route has given up on.
    pub(super) fn compile_again(&mut self, clang: Clang, attempt: Attempt) -> Result<()> {
        match self.run_as_planned(clang, "coroutines, or other intrinsics that only LLVM lowers", attempt)? {
            Outcome::Ended(0) => Ok(()),
            Outcome::Ended(code) => Err(Error::Reported(code)),
            Outcome::LeftTo(_) => {
                Err(Error::Other("clang has no plan for a source that it has just parsed".into()))
            }
        }
    }

    /// Runs `clang`, which has no source for midge, and links.
    pub(super) fn link(&mut self, clang: Clang) -> Result<Outcome> {
        if self.arguments.wants_lto() {
            return self.run_as_planned(clang, "this link", Attempt::None);
        }
        let mut command = clang.command(&[]);
        let output =
            command.spawn().and_then(Child::wait_with_output).map_err(|error| cannot_run(&command, error))?;
        Ok(Outcome::Ended(Ending::of(&command, output)?.code))
    }

    /// Refuses an output of the host's that is also a file of some job.
    fn check_jobs(&self, jobs: &[Job]) -> Result<()> {
        let outputs = jobs.iter().flat_map(Job::outputs).map(|(option, path)| (option, Path::new(path)));
        let words = jobs.iter().flat_map(|job| &job.0).filter(|&word| word != "-");
        self.host.check_outputs(&Vec::from_iter(words.map(Path::new)), &Vec::from_iter(outputs))
    }

    /// Runs the jobs as clang does: all but those that need what a failed one should have made.
    fn carry_out(&mut self, plan: &Plan, attempt: Attempt, links_bitcode: bool) -> i32 {
        let (mut missing, mut first_code) = (Vec::new(), None);
        for job in &plan.jobs {
            if missing.iter().any(|&file| job.mentions(file)) {
                missing.extend(job.output());
                continue;
            }
            let result = match job {
                _ if job.makes_code() => self.split(job, attempt),
                _ if links_bitcode && job.links_with_lto() => self.link_bitcode(job),
                _ => job.run(None, Messages::Shown).and_then(Ending::heed).map(drop),
            };
            if let Err(error) = result {
                first_code.get_or_insert(self.host.report(error));
                missing.extend(job.output());
                job.output().into_iter().for_each(|output| remove_stale(output.as_ref()));
            }
        }
        first_code.unwrap_or(0)
    }
}

//! `midge cc` and `midge c++`: stand-ins for the compiler in a build.
//!
//! midge does not interpret the command line. It asks clang for its [`plan`], and carries that out with each job that
//! makes code [split in three](compile): clang parses, midge optimises, and LLVM's back end makes the code. A plan
//! with no such job, as for linking or preprocessing, is left to clang altogether.

mod compile;
mod instrumentation;
mod job;
mod plan;
mod replay;
mod threads;
mod trace;

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use clap::Parser;

use self::compile::Compiler;
use self::job::Job;
use self::plan::Plan;
use self::threads::Budget;
use crate::diagnostic;
use crate::failure::{self, Failure};
use crate::output::Outputs;
use crate::settings::Settings;
use crate::temporary::Temporary;

/// What starts the options that are midge's own.
const OWN_PREFIX: &str = "--midge-";

const EXAMPLES: &str = "\
The arguments are clang's. Those of `midge opt` are written --midge-OPTION[=VALUE].
MIDGE_CLANG names the clang to use, which is clang-22 by default.

Examples:
  midge cc -O2 main.c util.c -o program
  midge cc -O2 --midge-remarks=inline -c main.c
  make CC=\"midge cc\"
  CC=\"midge cc\" CXX=\"midge c++\" cmake -B build";

/// The command line of `midge cc` and `midge c++`.
#[derive(clap::Args)]
#[command(disable_help_flag = true, after_help = EXAMPLES)]
pub struct Arguments {
    /// What clang would be given
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGUMENTS")]
    words: Vec<OsString>,
}

/// The options that start with [`OWN_PREFIX`], without it.
#[derive(Parser)]
#[command(name = "midge cc", no_binary_name = true, args_override_self = true)]
struct Own {
    #[command(flatten)]
    settings: Settings,
}

/// Which of clang's two drivers to stand in for.
#[derive(Clone, Copy)]
pub enum Driver {
    /// `clang`.
    C,
    /// `clang++`.
    Cxx,
}

/// clang, with the user's arguments.
struct Clang {
    driver: Driver,
    words: Vec<OsString>,
}

impl Clang {
    /// The command, with `first` ahead of the user's arguments.
    fn command(&self, first: &[&str]) -> Command {
        let mut command = Command::new(std::env::var_os("MIDGE_CLANG").unwrap_or("clang-22".into()));
        command.args(matches!(self.driver, Driver::Cxx).then_some("--driver-mode=g++"));
        command.args(first).args(&self.words);
        command
    }

    fn is_given(&self, word: &str) -> bool {
        self.words.iter().any(|given| given == word)
    }

    /// Becomes clang, and so returns only if that fails.
    fn take_over(&self) -> Failure {
        let mut command = self.command(&[]);
        let error = command.exec();
        cannot_run(command.get_program(), &error)
    }
}

fn cannot_run(program: &OsStr, error: &std::io::Error) -> Failure {
    let message = format!("cannot run {}: {error}", program.display());
    Failure::Input(diagnostic::plain(&message, &["midge needs clang 22 here, which MIDGE_CLANG may name"]))
}

/// Runs the command, and returns the exit code.
pub fn run(arguments: Arguments, driver: Driver) -> Result<i32, Failure> {
    let budget = Budget::inherit();
    let (settings, words) = separate(arguments.words);
    let mut clang = Clang { driver, words };
    if settings.needs_lines() {
        // Any `-g` of the user's comes later, and wins.
        let lines = ["--start-no-unused-arguments", "-gline-tables-only", "--end-no-unused-arguments"];
        clang.words.splice(..0, lines.map(Into::into));
    }
    let scratch = Temporary::folder()?;
    let Some(plan) = plan_without_lto(&mut clang, scratch.path())? else {
        drop(scratch);
        return Err(clang.take_over());
    };
    check_outputs(&plan, &settings)?;
    plan.announce(clang.is_given("-v"));
    if clang.words.iter().any(|word| word.as_encoded_bytes().starts_with(b"-MJ")) {
        // The driver itself writes the compilation database, but not while it only plans.
        let _ = clang.command(&["-fdriver-only"]).output();
    }
    let mut compiler = Compiler { settings, budget, scratch: scratch.path(), outputs: Outputs::default() };
    let code = carry_out(&plan, &mut compiler)?;
    if code == 0 {
        compiler.outputs.commit()?;
    }
    Ok(code)
}

/// Refuses an output of midge's own that is also a file of some job.
fn check_outputs(plan: &Plan, settings: &Settings) -> Result<(), Failure> {
    if settings.outputs().is_empty() {
        return Ok(());
    }
    let jobs = plan.jobs.iter();
    for (option, path) in jobs.clone().flat_map(Job::outputs) {
        settings.check_outputs(&[], Some((option, path.as_ref())), &[])?;
    }
    let words = jobs.flat_map(|job| &job.0).filter(|&word| word != "-");
    let files: Vec<_> = words.map(Path::new).filter(|path| path.is_file()).collect();
    settings.check_outputs(&files, None, &[])
}

/// Takes midge's own options out of `words`.
fn separate(words: Vec<OsString>) -> (Settings, Vec<OsString>) {
    let (own, others): (Vec<_>, Vec<_>) =
        words.into_iter().partition(|word| word.as_encoded_bytes().starts_with(OWN_PREFIX.as_bytes()));
    let own = own.iter().map(|word| word.to_string_lossy().replacen(OWN_PREFIX, "--", 1));
    // Other compilers of a parallel build share the terminal.
    (Own::parse_from(own.chain(["--no-progress".into()])).settings, others)
}

/// The plan, if it has work for midge. With link-time optimisation, LLVM would do that work again and its own way.
fn plan_without_lto(clang: &mut Clang, scratch: &Path) -> Result<Option<Plan>, Failure> {
    let plan = Plan::ask(clang, scratch)?.filter(|plan| plan.makes_code() && !clang.is_given("-###"));
    if !plan.as_ref().is_some_and(Plan::prepares_lto) {
        return Ok(plan);
    }
    failure::note(diagnostic::warning("midge has no link-time optimisation, so `-flto` is ignored"));
    let end = clang.words.iter().position(|word| word == "--").unwrap_or(clang.words.len());
    clang.words.insert(end, "-fno-lto".into());
    Plan::ask(clang, scratch)
}

/// Runs the jobs as clang does: all but those that need what a failed one should have made.
fn carry_out(plan: &Plan, compiler: &mut Compiler) -> Result<i32, Failure> {
    let (mut missing, mut first_code) = (Vec::new(), 0);
    for job in &plan.jobs {
        if missing.iter().any(|&file| job.mentions(file)) {
            missing.extend(job.output());
            continue;
        }
        let code = match job.makes_code() {
            true => compiler.compile(job).unwrap_or_else(Failure::report),
            false => job.run()?,
        };
        if code != 0 {
            first_code = if first_code == 0 { code } else { first_code };
            missing.extend(job.output());
            job.output().into_iter().for_each(remove_stale);
        }
    }
    Ok(first_code)
}

/// Removes an earlier result, which would pass for that of the job that has failed.
fn remove_stale(output: &OsStr) {
    if output != "-" && std::fs::symlink_metadata(output).is_ok_and(|metadata| metadata.is_file()) {
        let _ = std::fs::remove_file(output);
    }
}

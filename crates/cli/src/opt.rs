//! `midge opt`: read, optimise, print.

use std::mem::ManuallyDrop;
use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use midge_driver::{Error, Level, Optimizer, Options, Pipeline, Statistics};

use crate::failure::{self, Failure};
use crate::input::Input;
use crate::output;
use crate::timing::Timings;

/// The command line of `midge opt`.
#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Arguments {
    /// The module to read, or - for standard input
    #[arg(default_value = "-", value_name = "IN.ll")]
    input: PathBuf,
    /// Where to write the result, or - for standard output
    #[arg(short, long, default_value = "-", value_name = "OUT.ll")]
    output: PathBuf,
    /// How much to optimise. 3, s and z mean 2
    #[arg(short = 'O', default_value = "2", value_parser = ["0", "1", "2", "3", "s", "z"])]
    level: String,
    /// Run just these passes, in order. With `none`, only read, verify and print
    #[arg(long, value_name = "A,B,C", value_parser = check_passes, conflicts_with = "level")]
    passes: Option<String>,
    /// The number of threads, which never changes the output [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroU16>,
    /// Verify a function after each pass that runs on it
    #[arg(long)]
    verify_each: bool,
    /// Interpret a function before and after each pass, and check that the pass kept its meaning
    #[arg(long)]
    validate: bool,
    /// Stop optimising after the Nth run of a pass
    #[arg(long, value_name = "N")]
    bisect: Option<u64>,
    /// Print the time that each pass took
    #[arg(long)]
    time_passes: bool,
    /// Print what the passes did
    #[arg(long)]
    stats: bool,
    /// Write text, as midge always does
    #[arg(short = 'S')]
    text: bool,
}

fn check_passes(list: &str) -> Result<String, String> {
    Pipeline::parse(list).map(|_| list.into()).map_err(|error| error.to_string())
}

impl Arguments {
    fn options(&self) -> Options {
        let pipeline = match (&self.passes, self.level.as_str()) {
            (Some(list), _) => Pipeline::parse(list).expect("the list was checked with the command line"),
            (None, "0") => Pipeline::for_level(Level::O0),
            (None, "1") => Pipeline::for_level(Level::O1),
            (None, _) => Pipeline::for_level(Level::O2),
        };
        Options { pipeline, verify_each: self.verify_each, validate: self.validate, bisect: self.bisect }
    }

    /// The words that would choose the same [`Self::options`] again.
    fn option_words(&self) -> Vec<String> {
        let pipeline =
            self.passes.as_ref().map_or(format!("-O{}", self.level), |list| format!("--passes='{list}'"));
        let others = [
            self.verify_each.then(|| "--verify-each".into()),
            self.validate.then(|| "--validate".into()),
            self.bisect.map(|runs| format!("--bisect={runs}")),
        ];
        std::iter::once(pipeline).chain(others.into_iter().flatten()).collect()
    }

    fn internal_error(&self, message: &str, input: &Input) -> Failure {
        Failure::internal(message, &input.text, &self.option_words())
    }
}

/// Runs the command.
pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let timings = arguments.time_passes.then(Timings::start);
    // The process is about to end, so nothing large is freed.
    let mut input = ManuallyDrop::new(step("load", || Input::load(&arguments.input, arguments.jobs))?);
    let statistics = catch_unwind(AssertUnwindSafe(|| optimise(arguments, &mut input)))
        .unwrap_or_else(|_| Err(arguments.internal_error("a panic outside any pass", input.restore())))?;
    if arguments.stats {
        statistics.rows().iter().for_each(|(name, count)| failure::note(format_args!("{count:>10}  {name}")));
    }
    if let Some(timings) = timings {
        failure::note(timings);
    }
    Ok(())
}

fn optimise(arguments: &Arguments, input: &mut Input) -> Result<Statistics, Failure> {
    let optimizer = Optimizer::new(arguments.options());
    let read = || input.read_with(|module, function| optimizer.prepare(module, function));
    let mut module = ManuallyDrop::new(step("read", read)?);
    input.release();
    let statistics = step("optimise", || optimizer.finish(&mut module)).map_err(|error| match error {
        Error::Invalid(error) => input.restore().invalid(&module, &error),
        Error::Internal(error) => arguments.internal_error(&error.to_string(), input.restore()),
    })?;
    step("print", || output::write(&arguments.output, |out| midge_llvm::print(&module, out)))?;
    Ok(statistics)
}

fn step<T>(name: &str, work: impl FnOnce() -> T) -> T {
    tracing::trace_span!("step", name).in_scope(work)
}

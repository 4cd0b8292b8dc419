//! The options of the optimiser, which every command that optimises shares, and the run that they describe.

use std::mem::ManuallyDrop;
use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use midge_driver::{Backend, Error, Level, Observer, Optimizer, Options, Pipeline, Statistics};
use midge_ir::Module;
use midge_transforms::coverage;

use crate::failure::{self, Failure};
use crate::input::Input;
use crate::output::{self, Named, Outputs};
use crate::progress::Progress;
use crate::timing::step;
use crate::{cache, diagnostic, pool, remarks};

/// The words for the values of an option. A value's first is its own.
type Words<T> = &'static [(&'static str, T)];

const LEVELS: Words<Level> = &[
    ("0", Level::O0),
    ("1", Level::O1),
    ("2", Level::O2),
    ("3", Level::O2),
    ("s", Level::O2),
    ("z", Level::O2),
];
const BACKENDS: Words<Backend> = &[("llvm", Backend::Llvm), ("cranelift", Backend::Cranelift)];

/// Accepts one of `words`, for a type of the libraries, which know nothing of the command line.
pub fn one_of<T: Copy + Send + Sync>(words: Words<T>) -> impl TypedValueParser<Value = T> {
    let value =
        move |word: String| words.iter().find(|entry| entry.0 == word).expect("the word is possible").1;
    PossibleValuesParser::new(words.iter().map(|entry| entry.0)).map(value)
}

fn word_for<T: PartialEq>(words: Words<T>, value: T) -> &'static str {
    words.iter().find(|entry| entry.1 == value).expect("each value has a word").0
}

/// How to optimise. A command takes these with `#[command(flatten)]`.
#[derive(clap::Args)]
#[command(next_help_heading = "Optimiser")]
pub struct Settings {
    /// How much to optimise. 3, s and z mean 2
    #[arg(short = 'O', default_value = "2", value_parser = one_of(LEVELS))]
    pub level: Level,
    /// Run just these passes, in order. With `none`, only read, verify and print
    #[arg(long, value_name = "A,B,C", value_parser = check_passes, conflicts_with = "level")]
    passes: Option<String>,
    /// The back end to optimise for [default: cranelift for run and build, or else llvm]
    #[arg(long, value_parser = one_of(BACKENDS), conflicts_with = "passes")]
    backend: Option<Backend>,
    /// What the command will give the result to.
    #[arg(skip)]
    pub consumer: Backend,
    /// The number of threads, from 1 to 1024, which never changes the output [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = pool::parse_jobs)]
    pub jobs: Option<NonZeroU16>,
    /// Verify a function after each pass that runs on it
    #[arg(long)]
    verify_each: bool,
    /// Interpret a function before and after each pass, and check that the pass kept its meaning
    #[arg(long)]
    validate: bool,
    /// Stop optimising after the Nth run of a pass
    #[arg(long, value_name = "N")]
    bisect: Option<u64>,
    /// Count how often each source line runs. The program appends the counts to lcov.info, or to $MIDGE_COVERAGE
    #[arg(long)]
    coverage: bool,
    #[command(flatten)]
    cache: cache::Location,
    #[command(flatten)]
    remarks: remarks::Requests,
    /// Show no progress bar during a long run
    #[arg(long)]
    no_progress: bool,
}

/// What a run of the optimiser leaves.
pub struct Optimised<T> {
    /// The module. It is not freed unless someone asks, since the process is usually about to end.
    pub module: ManuallyDrop<Module>,
    /// What was done to it.
    pub statistics: Statistics,
    /// What was made of it.
    pub emitted: T,
}

fn check_passes(list: &str) -> Result<String, String> {
    Pipeline::parse(list).map(|_| list.into()).map_err(|error| error.to_string())
}

impl Settings {
    /// [Checks](output::check) a command's outputs together with those that these settings ask for.
    pub fn check_outputs(
        &self,
        inputs: &[&Path],
        result: Option<Named>,
        others: &[Named],
    ) -> Result<(), Failure> {
        output::check(inputs, result, &[others, &self.outputs()].concat())
    }

    /// The files that these settings ask for.
    pub fn outputs(&self) -> Vec<Named<'_>> {
        self.remarks.output().into_iter().collect()
    }

    /// Reads and optimises `input` under the eyes of `observers`, and has `emit` make something of the module.
    /// Remarks for a file are added to `outputs`.
    ///
    /// A panic anywhere in that becomes an internal error, with a reproducer.
    pub fn optimise<T>(
        &self,
        input: &mut Input,
        observers: Vec<Arc<dyn Observer>>,
        outputs: &mut Outputs,
        emit: impl FnOnce(&mut Module, &mut Outputs) -> Result<T, Failure>,
    ) -> Result<Optimised<T>, Failure> {
        let work = || {
            let (log, progress) = (self.remarks.log(), Progress::start_unless(self.no_progress));
            // Those who want to see passes run would see none on a function from the cache.
            let may_reuse = log.is_none() && observers.is_empty() && !self.validate && self.bisect.is_none();
            let own = [log.clone().map(|log| log as _), progress.as_ref().map(Progress::observer)];
            let observers = observers.into_iter().chain(own.into_iter().flatten());
            let optimizer = observers.fold(Optimizer::new(self.options()), Optimizer::with_observer);
            let (mut module, statistics, entry) =
                self.run(optimizer, input, may_reuse.then_some(&self.cache))?;
            drop(progress);
            log.map_or(Ok(()), |log| self.remarks.show(&module, &log, outputs))?;
            let emitted = rayon::in_place_scope(|scope| {
                entry.into_iter().for_each(|entry| scope.spawn(|_| entry.close()));
                emit(&mut module, outputs)
            });
            emitted.map(|emitted| Optimised { module, statistics, emitted })
        };
        catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|_| Err(self.internal_error("a panic outside any pass", input.restore())))
    }

    /// Whether these settings have a use for source lines.
    pub fn needs_lines(&self) -> bool {
        self.coverage || self.remarks.are_any()
    }

    fn run(
        &self,
        optimizer: Optimizer,
        input: &mut Input,
        cache: Option<&cache::Location>,
    ) -> Result<(ManuallyDrop<Module>, Statistics, Option<cache::Entry>), Failure> {
        let read = || match self.coverage {
            true => read_for_coverage(input),
            false => input.read_with(|module, function| optimizer.prepare(module, function)),
        };
        let mut module = ManuallyDrop::new(step("read", read)?);
        input.release();
        let entry = cache.and_then(|cache| cache.open(&module, &self.options().pipeline));
        let optimizer =
            entry.iter().map(|entry| Arc::clone(&entry.cache)).fold(optimizer, Optimizer::with_cache);
        let finish = if self.coverage { Optimizer::optimize } else { Optimizer::finish };
        let statistics =
            step("optimise", || finish(optimizer, &mut module)).map_err(|error| match error {
                Error::Invalid(error) => input.restore().invalid(&module, &error),
                Error::Internal(error) => self.internal_error(&error.to_string(), input.restore()),
            })?;
        Ok((module, statistics, entry))
    }

    fn options(&self) -> Options {
        let pipeline = match &self.passes {
            Some(list) => Pipeline::parse(list).expect("the list was checked with the command line"),
            None => Pipeline::for_backend(self.level, self.backend.unwrap_or(self.consumer)),
        };
        Options { pipeline, verify_each: self.verify_each, validate: self.validate, bisect: self.bisect }
    }

    /// The subcommand and the words that would choose the same [`Self::options`] again.
    fn option_words(&self) -> Vec<String> {
        let pipeline = self
            .passes
            .as_ref()
            .map_or(format!("-O{}", word_for(LEVELS, self.level)), |list| format!("--passes='{list}'"));
        let others = [
            self.backend.map(|backend| format!("--backend={}", word_for(BACKENDS, backend))),
            self.verify_each.then(|| "--verify-each".into()),
            self.coverage.then(|| "--coverage".into()),
            self.validate.then(|| "--validate".into()),
            self.bisect.map(|runs| format!("--bisect={runs}")),
        ];
        [if self.consumer == Backend::Cranelift { "build -c" } else { "opt" }.into(), pipeline]
            .into_iter()
            .chain(others.into_iter().flatten())
            .collect()
    }

    /// The failure for a bug that these settings show on `input`.
    pub fn internal_error(&self, message: &str, input: &Input) -> Failure {
        Failure::internal(message, &input.text, &self.option_words())
    }
}

/// Reads the whole module before any pass runs, and adds the counters.
fn read_for_coverage(input: &Input) -> Result<Module, Failure> {
    let mut module = input.read()?;
    if coverage::instrument(&mut module) == 0 && module.functions().next().is_some() {
        let message = format!("{} has no source lines to count: compile it with `-g`", input.name);
        failure::note(diagnostic::warning(&message));
    }
    Ok(module)
}

/// Accepts the name of a pass.
pub fn pass_name(name: &str) -> Result<String, String> {
    let is_known = midge_driver::PASSES.iter().any(|pass| pass.name == name);
    is_known.then(|| name.into()).ok_or_else(|| midge_driver::UnknownPass(name.into()).to_string())
}

//! The options of the optimiser, which every command that optimises shares, and the run that they describe.

use std::mem::ManuallyDrop;
use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use midge_driver::{Backend, Error, Observer, Optimizer, Options, Pipeline, Statistics};
use midge_ir::Module;
use midge_toolchain::backend::{self, Choice};
use midge_transforms::remark::Remark;
use midge_transforms::size::{self, Goal};
use midge_transforms::{coverage, strip_debug};

use crate::failure::{self, Failure};
use crate::input::Input;
use crate::output::{self, Named, Outputs};
use crate::passes::{PRESETS, Preset, Request, Round};
use crate::progress::Progress;
use crate::timing::step;
use crate::{cache, diagnostic, pool, profile, remarks};

/// The words for the values of an option. A value's first is its own.
pub type Words<T> = &'static [(&'static str, T)];

/// The back ends.
pub const BACKENDS: Words<Backend> =
    &[("llvm", Backend::Llvm), ("mixed", Backend::Mixed), ("cranelift", Backend::Cranelift)];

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
    /// How much to optimise. 3 means 2, s favours small code, and z the smallest
    #[arg(short = 'O', default_value = "2", value_parser = one_of(PRESETS))]
    pub level: Preset,
    /// Run just these passes, in order: midge's, LLVM's or `default<O2>`. With `none`, only read, verify and print
    #[arg(short, long, value_name = "A,B,C", value_parser = Request::parse, conflicts_with = "level")]
    passes: Option<Request>,
    /// Leave these passes out
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = pass_name)]
    disable_passes: Vec<String>,
    /// Remove debug information first
    #[arg(long, conflicts_with = "coverage")]
    strip_debug: bool,
    /// Who makes the machine code: Cranelift, LLVM, or LLVM for hot functions only [default: cranelift for run and build, or else llvm]
    #[arg(long, value_parser = one_of(BACKENDS))]
    pub backend: Option<Backend>,
    /// With `--backend mixed`, the share of the instructions that LLVM gets for being hot [default: 12, or 25 for cargo]
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(..=100))]
    hot_share: Option<u8>,
    /// With `--backend mixed`, draw each function's back end at random, to look for faults
    #[arg(long, value_name = "SEED", conflicts_with = "hot_share")]
    shuffle_backends: Option<u64>,
    /// What the command will give the result to.
    #[arg(skip)]
    pub consumer: Backend,
    /// The triple of the machine that the command is told to compile for.
    #[arg(skip)]
    pub target: Option<String>,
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
    pub coverage: bool,
    #[command(flatten)]
    pub profile: profile::Request,
    #[command(flatten)]
    pub cache: cache::Location,
    /// Which remarks to show.
    #[command(flatten)]
    pub remarks: remarks::Requests,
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

impl Settings {
    /// [Checks](output::check) a command's outputs together with those that these settings ask for.
    pub fn check_outputs(
        &self,
        inputs: &[&Path],
        result: Option<Named>,
        others: &[Named],
    ) -> Result<(), Failure> {
        output::check(
            &[inputs, self.profile.file.as_deref().as_slice()].concat(),
            result,
            &[others, &self.outputs()].concat(),
        )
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
        self.optimise_and(input, observers, outputs, |module, outputs, remarks| {
            self.remarks.show(module, &remarks, outputs)?;
            emit(module, outputs)
        })
    }

    /// These settings, with `percent` as the `--hot-share` unless the user has said how to choose functions for LLVM.
    pub fn or_hot_share(self, percent: u8) -> Self {
        Self { hot_share: self.hot_share.or(self.shuffle_backends.is_none().then_some(percent)), ..self }
    }

    /// As [`Self::optimise`], and compiles the module to an object file. These settings decide all of `options` but for
    /// the library, the relocations and the kind of object file.
    pub fn compile(
        &self,
        input: &mut Input,
        observers: Vec<Arc<dyn Observer>>,
        outputs: &mut Outputs,
        options: &backend::Options,
    ) -> Result<Optimised<Result<Vec<u8>, backend::Error>>, Failure> {
        let Optimised { module, statistics, emitted } =
            self.compile_quietly(input, observers, outputs, options)?;
        let emitted = emitted.map(|compiled| {
            compiled.warnings.iter().for_each(|warning| failure::note(diagnostic::warning(warning)));
            compiled.object
        });
        Ok(Optimised { module, statistics, emitted })
    }

    /// As [`Self::compile`], but the back end's warnings are left to the caller.
    pub fn compile_quietly(
        &self,
        input: &mut Input,
        observers: Vec<Arc<dyn Observer>>,
        outputs: &mut Outputs,
        options: &backend::Options,
    ) -> Result<Optimised<Result<backend::Compiled, backend::Error>>, Failure> {
        self.optimise_and(input, observers, outputs, |module, outputs, mut remarks| {
            let entry = self.cache.open(module, &self.backend());
            let mut options = options.clone();
            (options.backend, options.level) = (self.backend(), self.level.0);
            options.choice = self
                .shuffle_backends
                .map(Choice::Random)
                .or(self.hot_share.map(Choice::Hottest))
                .unwrap_or_default();
            (options.cache, options.makes_remarks) =
                (entry.as_ref().map(|it| &*it.cache), self.remarks.include(backend::REMARKS));
            let mut compiled = step("compile", || backend::compile(module, &options));
            entry.into_iter().for_each(cache::Entry::close);
            compiled.iter_mut().for_each(|compiled| remarks.append(&mut compiled.remarks));
            self.remarks.show(module, &remarks, outputs).map(|()| compiled)
        })
    }

    /// As [`Self::optimise`], for an `emit` that shows the remarks.
    fn optimise_and<T>(
        &self,
        input: &mut Input,
        observers: Vec<Arc<dyn Observer>>,
        outputs: &mut Outputs,
        emit: impl FnOnce(&mut Module, &mut Outputs, Vec<Remark>) -> Result<T, Failure>,
    ) -> Result<Optimised<T>, Failure> {
        let work = || {
            let (log, progress) = (self.remarks.log(), Progress::start_unless(self.no_progress));
            // Those who want to see passes run would see none on a function from the cache.
            let may_reuse = log.is_none() && observers.is_empty() && !self.validate && self.bisect.is_none();
            let own = [log.clone().map(|log| log as _), progress.as_ref().map(Progress::observer)];
            let observers: Vec<_> = observers.into_iter().chain(own.into_iter().flatten()).collect();
            let mut remarks = Vec::new();
            let (mut module, statistics, entry) =
                self.run(&observers, input, may_reuse.then_some(&self.cache), &mut remarks)?;
            drop(progress);
            remarks.extend(log.into_iter().flat_map(|log| log.take()));
            let emitted = rayon::in_place_scope(|scope| {
                entry.into_iter().for_each(|entry| scope.spawn(|_| entry.close()));
                emit(&mut module, outputs, remarks)
            })?;
            Ok(Optimised { module, statistics, emitted })
        };
        catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|_| Err(self.internal_error("a panic outside any pass", input.restore())))
    }

    /// Whether these settings have a use for source lines.
    pub fn needs_lines(&self) -> bool {
        self.coverage || self.remarks.are_any()
    }

    /// Reads `input` and takes it through all the rounds, of which the first may use `cache`. That is
    /// absent if passes must be seen to run on every function. `remarks` gets those that no pass makes.
    fn run(
        &self,
        observers: &[Arc<dyn Observer>],
        input: &mut Input,
        cache: Option<&cache::Location>,
        remarks: &mut Vec<Remark>,
    ) -> Result<(ManuallyDrop<Module>, Statistics, Option<cache::Entry>), Failure> {
        let rounds =
            self.passes.as_ref().map_or(vec![Round::Preset(self.level)], |request| request.rounds.clone());
        let optimizer_for = |round, earlier: &Statistics| {
            observers
                .iter()
                .cloned()
                .fold(Optimizer::new(self.options(round, earlier)), Optimizer::with_observer)
        };
        let (first, optimizer) = (&rounds[0], optimizer_for(&rounds[0], &Statistics::default()));
        // Otherwise the first passes run on each body as soon as it is parsed.
        let has_counts = self.coverage || self.profile.is_any();
        let edits_first = has_counts || self.strip_debug || first.goal() != Goal::Speed;
        // Counters, remarks and views cover even the functions that nothing calls.
        let roots = |module: &Module| match has_counts || cache.is_none() {
            true => module.globals.keys().collect(),
            false => optimizer.roots(module),
        };
        let read = || match edits_first {
            true => {
                input.read_reachable(roots).and_then(|module| self.edit(module, input, first.goal(), remarks))
            }
            false => input.read_with(roots, |module, function| optimizer.prepare(module, function)),
        };
        let mut module = ManuallyDrop::new(step("read", read)?);
        self.target.iter().try_for_each(|triple| crate::target::set(&mut module, triple, &input.name))?;
        input.release();
        let entry = cache.and_then(|cache| cache.open(&module, &self.pipeline(first)));
        let optimizer =
            entry.iter().map(|entry| Arc::clone(&entry.cache)).fold(optimizer, Optimizer::with_cache);
        let finish = if edits_first { Optimizer::optimize } else { Optimizer::finish };
        let mut statistics =
            step("optimise", || finish(optimizer, &mut module)).map_err(|error| match error {
                Error::Invalid(error) => input.restore().invalid(&module, &error),
                Error::Internal(error) => self.internal_error(&error.to_string(), input.restore()),
            })?;
        for round in &rounds[1..] {
            size::favour(&mut module, round.goal());
            let later = step("optimise", || optimizer_for(round, &statistics).optimize(&mut module));
            statistics.follow_with(
                &later.map_err(|error| self.internal_error(&error.to_string(), input.restore()))?,
            );
        }
        Ok((module, statistics, entry))
    }

    /// Makes the changes that come before any pass.
    fn edit(
        &self,
        mut module: Module,
        input: &Input,
        goal: Goal,
        remarks: &mut Vec<Remark>,
    ) -> Result<Module, Failure> {
        if self.strip_debug {
            strip_debug::run(&mut module);
        }
        remarks.extend(self.profile.carry_out(&mut module, self.remarks.include(profile::REMARKS))?);
        if self.coverage && coverage::instrument(&mut module) == 0 && module.functions().next().is_some() {
            let message = format!("{} has no source lines to count: compile it with `-g`", input.name);
            failure::note(diagnostic::warning(&message));
        }
        size::favour(&mut module, goal);
        Ok(module)
    }

    /// The back end that is asked for, or else the command's own.
    pub fn backend(&self) -> Backend {
        self.backend.unwrap_or(self.consumer)
    }

    fn pipeline(&self, round: &Round) -> Pipeline {
        let mut names = self.disable_passes.iter();
        let pipeline =
            names.try_fold(round.pipeline(self.backend()), |pipeline, name| pipeline.without(name));
        pipeline.expect("the names were checked with the command line")
    }

    /// The options for `round`, after the rounds that `earlier` counts.
    fn options(&self, round: &Round, earlier: &Statistics) -> Options {
        Options {
            pipeline: self.pipeline(round),
            verify_each: self.verify_each || self.passes.as_ref().is_some_and(|request| request.verifies),
            validate: self.validate,
            bisect: self.bisect.map(|runs| runs.saturating_sub(earlier.runs.iter().map(|pass| pass.0).sum())),
        }
    }

    /// The subcommand and the words that would choose the same [`Self::options`] again.
    fn option_words(&self) -> Vec<String> {
        let pipeline = match &self.passes {
            Some(request) => format!("--passes='{}'", request.text),
            None => format!("-O{}", word_for(PRESETS, self.level)),
        };
        let others = [
            self.backend.map(|backend| format!("--backend={}", word_for(BACKENDS, backend))),
            self.hot_share.map(|percent| format!("--hot-share={percent}")),
            self.shuffle_backends.map(|seed| format!("--shuffle-backends={seed}")),
            (!self.disable_passes.is_empty())
                .then(|| format!("--disable-passes={}", self.disable_passes.join(","))),
            self.verify_each.then(|| "--verify-each".into()),
            self.strip_debug.then(|| "--strip-debug".into()),
            self.coverage.then(|| "--coverage".into()),
            self.profile.option_word(),
            self.validate.then(|| "--validate".into()),
            self.bisect.map(|runs| format!("--bisect={runs}")),
            self.target.as_ref().map(|triple| format!("--target={triple}")),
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

/// Accepts the name of a pass.
pub fn pass_name(name: &str) -> Result<String, String> {
    let is_known = midge_driver::PASSES.iter().any(|pass| pass.name == name);
    is_known.then(|| name.into()).ok_or_else(|| midge_driver::UnknownPass(name.into()).to_string())
}

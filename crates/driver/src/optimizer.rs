//! Taking a module through the three phases.

use std::sync::Arc;

use midge_analysis::{VerifyError, verify_function, verify_globals};
use midge_ir::{Function, Global, Module, SecondaryMap};
use midge_transforms::inline::InlinePolicy;
use midge_transforms::{Context, ee_instrument, globaldce};
use rayon::prelude::*;

use crate::late::Finished;
use crate::pipeline::{Declared, Phase};
use crate::progress::Progress;
use crate::runner::Runner;
use crate::task_log::ReadResult;
use crate::use_counts::{Keep, Mentions, UseCounts};
use crate::{Cache, Error, Observer, Pipeline, Statistics, early, late};

/// How to optimise.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The passes to run.
    pub pipeline: Pipeline,
    /// Whether to verify each function after each pass, and that a pass which reports no change has made none.
    pub verify_each: bool,
    /// Whether to run each function before and after each pass, and compare.
    pub validate: bool,
    /// Stop after this many runs of a pass on a function. The runs then happen on one thread, in a fixed order.
    pub bisect: Option<u64>,
}

/// Optimises one module.
pub struct Optimizer {
    runner: Runner,
}

impl Optimizer {
    /// An optimiser that will work on the current rayon pool.
    pub fn new(options: Options) -> Self {
        Self { runner: Runner::new(options) }
    }

    /// Makes `policy` decide which calls are worth inlining, in the place of the default cost model.
    pub fn with_policy(mut self, policy: impl InlinePolicy + Send + 'static) -> Self {
        self.runner.policy = Box::new(policy);
        self
    }

    /// Has `observer` told of each pass that runs, as well as any earlier observers.
    pub fn with_observer(mut self, observer: Arc<dyn Observer>) -> Self {
        self.runner.observers.push(observer);
        self
    }

    /// Takes what results it can from `cache`, and leaves the others there. Validating and bisecting ignore it.
    pub fn with_cache(mut self, cache: Arc<Cache>) -> Self {
        self.runner.cache = Some(cache);
        self
    }

    /// Verifies and optimises `module`.
    pub fn optimize(self, module: &mut Module) -> Result<Statistics, Error> {
        let verdicts: Vec<_> = module.edit_bodies(|module, bodies| {
            bodies.par_iter_mut().map(|body| self.prepare(module, body)).collect()
        });
        verdicts.into_iter().collect::<Result<(), _>>()?;
        self.finish(module)
    }

    /// The globals whose bodies the optimiser needs even if nothing [reaches](midge_ir::Reach) them. A reader may leave
    /// out any other body that neither these nor the module's own roots reach, and the result is the same.
    pub fn roots(&self, module: &Module) -> Vec<Global> {
        match self.runner.keep() {
            Keep::Reachable if !self.defers_read_phase() => ee_instrument::participants(module),
            _ => module.globals.keys().collect(),
        }
    }

    /// Verifies one body, and takes it through the read phase. A reader calls this on each body that it has just
    /// parsed, and then [`Self::finish`].
    pub fn prepare(&self, module: &Module, function: &mut Function) -> Result<(), VerifyError> {
        let mut context = self.runner.context(module, None);
        tracing::trace_span!("pass", name = "verify")
            .in_scope(|| verify_function(module, function, &mut context.analyses))?;
        let size = function.instructions().count();
        self.runner.log.entries().statistics.count_input(size, function.statistics());
        if !self.runner.options.pipeline.is_empty() && !self.defers_read_phase() {
            self.read_phase(function, &mut context);
        }
        Ok(())
    }

    /// Takes `module` through the other phases.
    ///
    /// # Panics
    /// Unless each of its bodies has been [prepared](Self::prepare), once.
    pub fn finish(mut self, module: &mut Module) -> Result<Statistics, Error> {
        let read = self.runner.log.statistics();
        assert_eq!(read.functions_read, module.functions().count() as u64, "each body is prepared once");
        verify_globals(module)?;
        // A reader may have added declarations since the first body was prepared.
        self.runner.declared = Declared::by(module).into();
        if self.runner.options.pipeline.is_empty() {
            return Ok(Statistics {
                functions_left: read.functions_read,
                instructions_left: read.instructions_read,
                ..read
            });
        }
        if self.runner.options.validate {
            self.runner.originals = module.bodies.clone();
        }
        if self.defers_read_phase() {
            module.edit_bodies(|module, bodies| {
                bodies
                    .iter_mut()
                    .for_each(|body| self.read_phase(body, &mut self.runner.context(module, None)))
            });
        }
        self.runner.log.check()?;
        let published = early::run(&mut self.runner, module);
        self.runner.log.check()?;
        let results = late::run(&mut self.runner, module, published);
        self.runner.log.check()?;
        Ok(self.install(module, results))
    }

    /// Runs the late passes alone on those functions of an optimised `module` that are `wanted`. This is for a
    /// [lowering](Pipeline::lowering) pipeline, once each function's back end has been chosen.
    pub fn lower(self, module: &mut Module, wanted: impl Fn(Global) -> bool + Sync) -> Result<(), Error> {
        module.edit_bodies(|module, bodies| {
            bodies.par_iter_mut().filter(|body| wanted(body.global())).for_each(|body| {
                let mut context = self.runner.context(module, None);
                let mut progress = Progress { is_compact: true, ..Progress::new(body, &context) };
                self.runner.run(Phase::Late, body, &mut progress, &mut context, |_, _| ());
            })
        });
        Ok(self.runner.log.check()?)
    }

    pub(crate) fn into_runner(self) -> Runner {
        self.runner
    }

    /// Whether the read phase must wait for the whole module: to run in a fixed order, or to call other bodies.
    fn defers_read_phase(&self) -> bool {
        self.runner.options.bisect.is_some() || self.runner.options.validate
    }

    fn read_phase(&self, function: &mut Function, context: &mut Context) {
        let mut progress = Progress::new(function, context);
        if let Some(mentions) =
            self.runner.run(Phase::Read, function, &mut progress, context, |body, context| {
                Mentions::of(body, context.module)
            })
        {
            self.runner
                .log
                .entries()
                .read_results
                .push((function.global(), ReadResult { progress, mentions }));
        }
    }

    /// Puts the finished bodies back, and removes what they no longer need.
    fn install(&self, module: &mut Module, results: Vec<Finished>) -> Statistics {
        let mut mentions = SecondaryMap::<Global, Mentions>::with_capacity(module.globals.len());
        for Finished { body, mentions: own, .. } in results {
            mentions[body.global()] = own;
            module.define(body);
        }
        let live = UseCounts::new(module, self.runner.keep(), |global| Some(&mentions[global])).live;
        globaldce::remove_all_but(module, &live);
        let sizes = || module.functions().map(|function| mentions[function.global()].size as u64);
        Statistics {
            functions_left: sizes().count() as u64,
            instructions_left: sizes().sum(),
            ..self.runner.log.statistics()
        }
    }
}

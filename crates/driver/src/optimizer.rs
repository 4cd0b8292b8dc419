//! Taking a module through the three phases.

use std::sync::{Mutex, MutexGuard};

use midge_analysis::{VerifyError, verify_function, verify_globals};
use midge_ir::{Attribute, Comdat, EntityRef, EntitySet, Function, Global, GlobalData, Module, SecondaryMap};
use midge_transforms::inline::Summary;
use midge_transforms::{Context, dead_globals};
use rayon::prelude::*;

use crate::census::{Census, Keep, Mentions};
use crate::pipeline::Phase;
use crate::published::{Board, Earlier, Published, View, granted_by_all};
use crate::runner::{Progress, Runner};
use crate::schedule::Schedule;
use crate::{Error, InternalError, Pipeline, Statistics};

/// The late phase inlines calls that were indirect or recursive before, but only to functions of at most this many instructions.
const LARGEST_LATE_CALLEE: usize = 150;

/// How to optimise.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The passes to run.
    pub pipeline: Pipeline,
    /// Whether to verify each function after each pass.
    pub verify_each: bool,
    /// Whether to run each function before and after each pass, and compare.
    pub validate: bool,
    /// Stop after this many runs of a pass on a function. The runs then happen on one thread, in a fixed order.
    pub bisect: Option<u64>,
}

/// Optimises one module.
pub struct Optimizer {
    runner: Runner,
    /// What each thread has gathered, apart so that the threads do not contend.
    ledgers: Vec<Ledger>,
}

#[derive(Default)]
#[repr(align(128))]
struct Ledger(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    statistics: Statistics,
    read: Vec<(Global, Outline)>,
    errors: Vec<(Global, InternalError)>,
}

/// Bodies that are out of their module. They stay boxed, so that the serial steps move only pointers.
type Detached = Vec<Box<Function>>;

/// What the serial steps know of a function.
#[derive(Default)]
struct Outline {
    progress: Progress,
    mentions: Mentions,
}

impl Optimizer {
    /// An optimiser that will work on the current rayon pool.
    pub fn new(options: Options) -> Self {
        Self {
            runner: Runner::new(options),
            ledgers: (0..rayon::current_num_threads()).map(|_| Ledger::default()).collect(),
        }
    }

    /// Verifies and optimises `module`.
    pub fn optimize(self, module: &mut Module) -> Result<Statistics, Error> {
        let mut bodies = take_bodies(module);
        let verdicts: Vec<_> = bodies.par_iter_mut().map(|body| self.prepare(module, body)).collect();
        bodies.into_iter().for_each(|body| module.define(body));
        verdicts.into_iter().collect::<Result<(), _>>()?;
        self.finish(module)
    }

    /// Verifies one body, and takes it through the read phase. A reader calls this on each body that it has just
    /// parsed, and then [`Self::finish`].
    pub fn prepare(&self, module: &Module, function: &mut Function) -> Result<(), VerifyError> {
        let mut context = Context::new(module);
        tracing::trace_span!("pass", name = "verify")
            .in_scope(|| verify_function(module, function, &mut context.analyses))?;
        let size = function.values().filter(|&value| function.block_of(value).is_some()).count();
        let statistics = Statistics {
            functions_read: 1,
            instructions_read: size as u64,
            values: function.statistics(),
            ..Statistics::default()
        };
        if self.runner.options.pipeline.is_empty() || self.defers_read_phase() {
            self.entries().statistics.add(&statistics);
        } else {
            self.read_phase(function, &mut context, statistics);
        }
        Ok(())
    }

    /// Takes a module whose bodies have all been [prepared](Self::prepare) through the other phases.
    pub fn finish(mut self, module: &mut Module) -> Result<Statistics, Error> {
        verify_globals(module)?;
        if self.runner.options.pipeline.is_empty() {
            let read = self.statistics();
            return Ok(Statistics {
                functions_left: read.functions_read,
                instructions_left: read.instructions_read,
                ..read
            });
        }
        if self.runner.options.validate {
            self.runner.originals = module.bodies.clone();
        }
        let mut bodies = take_bodies(module);
        if self.defers_read_phase() {
            bodies
                .iter_mut()
                .for_each(|body| self.read_phase(body, &mut Context::new(module), Statistics::default()));
        }
        self.check()?;
        let early = self.early_phase(module, bodies);
        self.check()?;
        let results = self.late_phase(module, early);
        self.check()?;
        Ok(self.install(module, results))
    }

    /// Whether the read phase must wait for the whole module: to run in a fixed order, or to call other bodies.
    fn defers_read_phase(&self) -> bool {
        self.runner.options.bisect.is_some() || self.runner.options.validate
    }

    fn keep(&self) -> Keep {
        if self.runner.options.pipeline.removes_dead_globals() { Keep::Reachable } else { Keep::All }
    }

    fn read_phase(&self, function: &mut Function, context: &mut Context, mut statistics: Statistics) {
        let mut progress = Progress::new(function, context);
        let outcome =
            self.runner.run(Phase::Read, (function, &mut progress), context, &mut statistics, list_mentions);
        if let Some(mentions) = self.record(function.global(), outcome, &statistics) {
            self.entries().read.push((function.global(), Outline { progress, mentions }));
        }
    }

    fn early_phase(&self, module: &Module, bodies: Detached) -> Vec<Option<Published>> {
        let count = module.globals.len();
        let mut outlines: Vec<Option<Outline>> = (0..count).map(|_| None).collect();
        for (global, outline) in self.drain(|entries| &mut entries.read) {
            outlines[global.index()] = Some(outline);
        }
        let mentions = |global: Global| outlines[global.index()].as_ref().map(|outline| &outline.mentions);
        let census = Census::take(module, self.keep(), mentions);
        let schedule =
            Schedule::new(count, |global| mentions(global).filter(|_| census.live.contains(global)));

        let mut inputs: Vec<Mutex<Option<Box<Function>>>> = (0..count).map(|_| Mutex::default()).collect();
        for body in bodies {
            let global = body.global();
            inputs[global.index()] = Mutex::new(Some(body));
        }
        let board = Board::new(claims(module, &schedule, self.keep(), mentions).into_iter());
        let task = |global: Global| {
            let body = inputs[global.index()].lock().ok().and_then(|mut input| input.take());
            let (Some(mut body), Some(&Outline { mut progress, .. })) =
                (body, outlines[global.index()].as_ref())
            else {
                return;
            };
            let awaited =
                Earlier(schedule.awaited(global).iter().filter_map(|&other| board.claim(other)).collect());
            let view = View::of_guaranteed(&census, &awaited);
            let mut context = view.context(module);
            if let Some(summary) =
                self.run(Phase::Early, (&mut body, &mut progress), &mut context, &view, Summary::new)
            {
                let granted = context.contracts.granted;
                let mentions = Mentions::of(&body);
                board.publish(Published {
                    earlier: view.share(&mentions),
                    body,
                    summary,
                    mentions,
                    progress,
                    granted,
                });
            }
        };
        match self.runner.options.bisect {
            Some(_) => schedule.order.iter().copied().for_each(task),
            None => schedule.run(count, task),
        }
        board.into_results()
    }

    fn late_phase(
        &self,
        module: &Module,
        mut early: Vec<Option<Published>>,
    ) -> Vec<(Box<Function>, Mentions)> {
        let census = Census::take(module, self.keep(), |global| {
            early[global.index()].as_ref().map(|result| &result.mentions)
        });
        let given = granted_by_all(&early, &census);
        // A body that may yet be inlined is copied, so that it stays as it is. The others are edited in place.
        let mut survivors = Vec::new();
        for (global, slot) in module.globals.keys().zip(&mut early) {
            let Some(result) = slot.as_ref().filter(|_| census.live.contains(global)) else { continue };
            let is_wanted = result.summary.size <= LARGEST_LATE_CALLEE
                || census.has_one_call(global)
                || module.function_attributes(result.body.signature).has(Attribute::AlwaysInline);
            survivors.push((
                result.summary.size,
                global,
                result.progress,
                slot.take_if(|_| !is_wanted).map(|result| result.body),
            ));
        }
        survivors.sort_by_key(|&(size, ..)| std::cmp::Reverse(size));
        let task = |(_, global, mut progress, body): (_, Global, _, Option<Box<Function>>)| {
            let mut body = body.or_else(|| Some(early[global.index()].as_ref()?.body.clone()))?;
            let view = View::of_finished(&census, &early);
            let mut context = view.context(module);
            context.contracts.given = given.get(&global).cloned().unwrap_or_default();
            let mentions =
                self.run(Phase::Late, (&mut body, &mut progress), &mut context, &view, list_mentions)?;
            Some((body, mentions))
        };
        let results = match self.runner.options.bisect {
            Some(_) => survivors.into_iter().filter_map(task).collect(),
            // The largest go first, one at a time, so that no thread is left with a long tail.
            None => survivors.into_iter().par_bridge().filter_map(task).collect(),
        };
        early.into_par_iter().for_each(drop);
        results
    }

    /// Puts the finished bodies back, and removes what they no longer need.
    fn install(&self, module: &mut Module, results: Vec<(Box<Function>, Mentions)>) -> Statistics {
        let mut mentions = SecondaryMap::<Global, Mentions>::with_capacity(module.globals.len());
        for (body, own) in results {
            mentions[body.global()] = own;
            module.define(body);
        }
        let live = Census::take(module, self.keep(), |global| Some(&mentions[global])).live;
        dead_globals::remove_all_but(module, &live);
        let sizes = || module.functions().map(|function| mentions[function.global()].size as u64);
        Statistics {
            functions_left: sizes().count() as u64,
            instructions_left: sizes().sum(),
            ..self.statistics()
        }
    }

    /// Runs a phase on a function that may consult `view`. If it fails, the error is in the ledger.
    fn run<T>(
        &self,
        phase: Phase,
        (function, progress): (&mut Function, &mut Progress),
        context: &mut Context,
        view: &View,
        finish: impl FnOnce(&Function, &mut Context) -> T,
    ) -> Option<T> {
        let mut statistics = Statistics::default();
        let outcome = self.runner.run(phase, (function, progress), context, &mut statistics, finish);
        statistics.calls_inlined = view.inlined.get();
        self.record(function.global(), outcome, &statistics)
    }

    fn record<T>(
        &self,
        global: Global,
        outcome: Result<T, InternalError>,
        statistics: &Statistics,
    ) -> Option<T> {
        let mut entries = self.entries();
        entries.statistics.add(statistics);
        outcome.map_err(|error| entries.errors.push((global, error))).ok()
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.ledgers[rayon::current_thread_index().unwrap_or(0) % self.ledgers.len()].lock()
    }

    fn drain<T>(&self, list: fn(&mut Entries) -> &mut Vec<T>) -> impl Iterator<Item = T> {
        self.ledgers.iter().flat_map(move |ledger| std::mem::take(list(&mut ledger.lock())))
    }

    /// Fails with the error of the first function that has one.
    fn check(&self) -> Result<(), InternalError> {
        self.drain(|entries| &mut entries.errors)
            .min_by_key(|&(global, _)| global)
            .map_or(Ok(()), |(_, error)| Err(error))
    }

    fn statistics(&self) -> Statistics {
        let mut total = Statistics::default();
        self.ledgers.iter().for_each(|ledger| total.add(&ledger.lock().statistics));
        total
    }
}

impl Ledger {
    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().expect("no pass runs under the lock")
    }
}

/// How often each global's result will be claimed. One that may be needed in any other way gets a claim that never comes.
fn claims<'a>(
    module: &Module,
    schedule: &Schedule,
    keep: Keep,
    mentions: impl Fn(Global) -> Option<&'a Mentions>,
) -> Vec<u32> {
    let is_pinned = |data: &GlobalData| matches!(keep, Keep::All) || !data.linkage.is_discardable();
    let mut claims: Vec<u32> = module.globals.values().map(|data| is_pinned(data).into()).collect();
    let mut groups = SecondaryMap::<Comdat, u32>::new();
    for data in module.globals.values() {
        data.constants().for_each(|constant| constant.for_each_global(|global| claims[global.index()] += 1));
        data.comdat.into_iter().for_each(|comdat| groups[comdat] += 1);
    }
    for (global, data) in &module.globals {
        claims[global.index()] += u32::from(data.comdat.is_some_and(|comdat| groups[comdat] > 1));
    }
    let mut is_earlier = EntitySet::with_capacity(claims.len());
    for &global in &schedule.order {
        let later =
            mentions(global).into_iter().flat_map(Mentions::all).filter(|&other| !is_earlier.contains(other));
        later.chain(schedule.awaited(global).iter().copied()).for_each(|other| claims[other.index()] += 1);
        is_earlier.insert(global);
    }
    claims
}

fn take_bodies(module: &mut Module) -> Detached {
    module.bodies.values_mut().filter_map(Option::take).collect()
}

fn list_mentions(function: &Function, _: &mut Context) -> Mentions {
    Mentions::of(function)
}

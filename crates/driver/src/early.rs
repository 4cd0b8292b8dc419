//! The early phase: optimises every live function, callees first.

use std::sync::Mutex;

use midge_ir::{Comdat, EntityRef, EntitySet, Global, GlobalData, Module, SecondaryMap};
use midge_transforms::inline::Summary;
use midge_transforms::{Context, ee_instrument, inferattrs};

use crate::cache::{Task, Tasks};
use crate::module_passes::{LiveFunction, ModulePasses};
use crate::pipeline::{Phase, Place, steps};
use crate::results::{Earlier, EarlyResult, ResultTable, View};
use crate::runner::Runner;
use crate::schedule::Schedule;
use crate::task_log::ReadResult;
use crate::use_counts::{Keep, Mentions, UseCounts};

/// Takes the bodies out of `module`, and gives the results that are still mentioned, each under its global's index.
pub(crate) fn run(runner: &mut Runner, module: &mut Module) -> Vec<Option<EarlyResult>> {
    let mut read: Vec<_> = runner.log.take_read_results().collect();
    // These change declarations, and may add some, so they come before the globals are counted.
    if runner.options.pipeline.has(steps::INFERATTRS) && runner.may_run_another() {
        inferattrs::run(module);
    }
    if runner.options.pipeline.has(steps::EE_INSTRUMENT) {
        call_hooks(module, &mut read);
    }
    let count = module.globals.len();
    let mut bodies: Vec<_> = module.globals.keys().map(|global| module.bodies[global].take()).collect();
    let mut read_results: Vec<Option<ReadResult>> = (0..count).map(|_| None).collect();
    read.into_iter().for_each(|(global, read)| read_results[global.index()] = Some(read));

    let use_counts = UseCounts::new(module, runner.keep(), |global| {
        Some(&read_results[global.index()].as_ref()?.mentions)
    });
    let functions = bodies.iter_mut().zip(&mut read_results).filter_map(|(body, read)| {
        let (body, ReadResult { progress, mentions }) = (body.as_deref_mut()?, read.as_mut()?);
        use_counts.live.contains(body.global()).then_some(LiveFunction { body, progress, mentions })
    });
    ModulePasses { runner, module, functions: functions.collect() }.run(Place::BeforeEarly, &use_counts);

    let (runner, bodies) = (&*runner, bodies.into_iter().map(Mutex::new).collect::<Vec<_>>());
    let mentions = |global: Global| read_results[global.index()].as_ref().map(|read| &read.mentions);
    let schedule =
        Schedule::new(count, |global| mentions(global).filter(|_| use_counts.live.contains(global)));
    let table = ResultTable::new(readers(module, &schedule, runner.keep(), mentions).into_iter());

    let tasks = Tasks::new(runner, module, Phase::Early);
    let optimise = |global: Global| {
        let mut body = bodies[global.index()].lock().ok()?.take()?;
        let mut progress = read_results[global.index()].as_ref()?.progress;
        let awaited =
            Earlier(schedule.awaited(global).iter().filter_map(|&other| table.take(other)).collect());
        let view = View::of_guaranteed(&use_counts, &awaited, &runner.log);
        let may_defer_inlining =
            runner.options.pipeline.inlines_late() && use_counts.is_only_inlined(module, &body);
        let mut context = Context {
            may_add_globals: true,
            may_defer_inlining,
            has_many_calls: use_counts.has_many_calls(global),
            ..runner.context(module, Some(&view))
        };
        let task = Task {
            body: &mut body,
            progress: &mut progress,
            context: &mut context,
            view: &view,
            revision: None,
        };
        let (summary, fingerprint) = tasks.run(task, Summary::new)?;
        let (satisfied, mentions) = (context.contracts.satisfied, Mentions::of(&body, module));
        Some(EarlyResult {
            earlier: view.share(&mentions),
            body,
            summary,
            mentions,
            progress,
            satisfied,
            fingerprint,
        })
    };
    let task = |global| {
        let _span = tracing::trace_span!("task", name = "early", ?global, after = ?schedule.awaited(global))
            .entered();
        optimise(global).into_iter().for_each(|result| table.publish(result))
    };
    match runner.options.bisect {
        Some(_) => schedule.order.iter().copied().for_each(task),
        None => schedule.run(count, task),
    }
    table.into_results()
}

/// Makes the functions that ask for entry and exit hooks call them.
fn call_hooks(module: &mut Module, read_results: &mut [(Global, ReadResult)]) {
    let wants_hooks =
        |global| module.body(global).is_some_and(|body| ee_instrument::are_wanted(module, body));
    let mut wanting: Vec<_> = read_results.iter_mut().filter(|(global, _)| wants_hooks(*global)).collect();
    wanting.sort_by_key(|(global, _)| *global);
    for (global, read) in wanting {
        let mut body = module.bodies[*global].take().expect("only a body has been read");
        ee_instrument::run(&mut body, module);
        read.progress.disturb();
        read.progress.compact(&mut body);
        read.mentions = Mentions::of(&body, module);
        module.define(body);
    }
}

/// How many tasks will take each global's result. A result that must outlive the phase is counted once more, so that
/// its count never reaches zero.
fn readers<'a>(
    module: &Module,
    schedule: &Schedule,
    keep: Keep,
    mentions: impl Fn(Global) -> Option<&'a Mentions>,
) -> Vec<u32> {
    let is_pinned = |data: &GlobalData| matches!(keep, Keep::All) || !data.linkage.is_discardable();
    let mut readers: Vec<u32> = module.globals.values().map(|data| is_pinned(data).into()).collect();
    let mut groups = SecondaryMap::<Comdat, u32>::new();
    for data in module.globals.values() {
        data.constants().for_each(|constant| constant.for_each_global(|global| readers[global.index()] += 1));
        data.comdat.into_iter().for_each(|comdat| groups[comdat] += 1);
    }
    for (global, data) in &module.globals {
        readers[global.index()] += u32::from(data.comdat.is_some_and(|comdat| groups[comdat] > 1));
    }
    let mut is_earlier = EntitySet::with_capacity(readers.len());
    for &global in &schedule.order {
        let later =
            mentions(global).into_iter().flat_map(Mentions::all).filter(|&other| !is_earlier.contains(other));
        later.chain(schedule.awaited(global).iter().copied()).for_each(|other| readers[other.index()] += 1);
        is_earlier.insert(global);
    }
    readers
}

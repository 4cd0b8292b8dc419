//! The early phase: every needed function, callees first.

use std::sync::Mutex;

use midge_ir::{Comdat, EntityRef, EntitySet, Global, GlobalData, Module, SecondaryMap};
use midge_transforms::inline::Summary;
use midge_transforms::{Context, ee_instrument, inferattrs};

use crate::cache::{Task, Tasks};
use crate::census::{Census, Keep, Mentions};
use crate::ledger::Outline;
use crate::module_passes::{LiveFunction, ModulePasses};
use crate::pipeline::{Phase, Place, steps};
use crate::published::{Board, Earlier, Published, View};
use crate::runner::Runner;
use crate::schedule::Schedule;

/// Takes the bodies out of `module`, and gives the results that are still mentioned, each under its global's index.
pub(crate) fn run(runner: &mut Runner, module: &mut Module) -> Vec<Option<Published>> {
    let mut outlined: Vec<_> = runner.ledger.take_outlines().collect();
    // These change declarations, and may add some, so they come before the globals are counted.
    if runner.options.pipeline.has(steps::INFERATTRS) && runner.may_run_another() {
        inferattrs::run(module);
    }
    if runner.options.pipeline.has(steps::EE_INSTRUMENT) {
        call_hooks(module, &mut outlined);
    }
    let count = module.globals.len();
    let mut bodies: Vec<_> = module.globals.keys().map(|global| module.bodies[global].take()).collect();
    let mut outlines: Vec<Option<Outline>> = (0..count).map(|_| None).collect();
    outlined.into_iter().for_each(|(global, outline)| outlines[global.index()] = Some(outline));

    let census =
        Census::take(module, runner.keep(), |global| Some(&outlines[global.index()].as_ref()?.mentions));
    let functions = bodies.iter_mut().zip(&mut outlines).filter_map(|(body, outline)| {
        let (body, Outline { progress, mentions }) = (body.as_deref_mut()?, outline.as_mut()?);
        census.live.contains(body.global()).then_some(LiveFunction { body, progress, mentions })
    });
    ModulePasses { runner, module, functions: functions.collect() }.run(Place::BeforeEarly, &census);

    let (runner, bodies) = (&*runner, bodies.into_iter().map(Mutex::new).collect::<Vec<_>>());
    let mentions = |global: Global| outlines[global.index()].as_ref().map(|outline| &outline.mentions);
    let schedule = Schedule::new(count, |global| mentions(global).filter(|_| census.live.contains(global)));
    let board = Board::new(claims(module, &schedule, runner.keep(), mentions).into_iter());

    let tasks = Tasks::new(runner, module, Phase::Early);
    let optimise = |global: Global| {
        let mut body = bodies[global.index()].lock().ok()?.take()?;
        let mut progress = outlines[global.index()].as_ref()?.progress;
        let awaited =
            Earlier(schedule.awaited(global).iter().filter_map(|&other| board.claim(other)).collect());
        let view = View::of_guaranteed(&census, &awaited, &runner.ledger);
        let may_defer_inlining =
            runner.options.pipeline.inlines_late() && census.is_only_inlined(module, &body);
        let mut context =
            Context { may_add_globals: true, may_defer_inlining, ..runner.context(module, Some(&view)) };
        let task = Task {
            body: &mut body,
            progress: &mut progress,
            context: &mut context,
            view: &view,
            revision: None,
        };
        let (summary, stamp) = tasks.run(task, Summary::new)?;
        let (satisfied, mentions) = (context.contracts.satisfied, Mentions::of(&body, module));
        Some(Published {
            earlier: view.share(&mentions),
            body,
            summary,
            mentions,
            progress,
            satisfied,
            stamp,
        })
    };
    let task = |global| {
        let _span = tracing::trace_span!("task", name = "early", ?global, after = ?schedule.awaited(global))
            .entered();
        optimise(global).into_iter().for_each(|result| board.publish(result))
    };
    match runner.options.bisect {
        Some(_) => schedule.order.iter().copied().for_each(task),
        None => schedule.run(count, task),
    }
    board.into_results()
}

/// Makes the functions that ask for entry and exit hooks call them.
fn call_hooks(module: &mut Module, outlines: &mut [(Global, Outline)]) {
    let wants_hooks =
        |global| module.body(global).is_some_and(|body| ee_instrument::are_wanted(module, body));
    let mut wanting: Vec<_> = outlines.iter_mut().filter(|(global, _)| wants_hooks(*global)).collect();
    wanting.sort_by_key(|(global, _)| *global);
    for (global, outline) in wanting {
        let mut body = module.bodies[*global].take().expect("an outline is of a body");
        ee_instrument::run(&mut body, module);
        outline.progress.disturb();
        outline.progress.compact(&mut body);
        outline.mentions = Mentions::of(&body, module);
        module.define(body);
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

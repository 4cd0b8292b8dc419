//! The late phase: the functions that are still needed, each on its own.

use std::cmp::Reverse;

use midge_analysis::prover::Relation;
use midge_ir::{Attribute, EntityRef, Function, Global, Module};
use midge_transforms::{Context, Decisions, LARGEST_LATE_CALLEE};

use midge_transforms::inline::Summary;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::cache::{Task, Tasks};
use crate::census::{Census, Mentions};
use crate::module_passes::{LiveFunction, ModulePasses};
use crate::pipeline::{Phase, Place};
use crate::progress::Progress;
use crate::published::{Published, View};
use crate::runner::Runner;
use crate::transcript::Revision;

/// For each function that has preconditions, those that every call to it grants.
type Given = FxHashMap<Global, Vec<Relation>>;

struct Survivor {
    global: Global,
    size: usize,
    progress: Progress,
    revision: Revision,
    /// Its body, unless that must stay as it is for others to inline, and so has to be copied.
    body: Option<Box<Function>>,
}

/// A function that has been through all the phases.
pub(crate) struct Finished {
    pub body: Box<Function>,
    pub progress: Progress,
    pub mentions: Mentions,
}

/// The finished functions, in the module's order.
pub(crate) fn run(
    runner: &mut Runner,
    module: &mut Module,
    mut early: Vec<Option<Published>>,
) -> Vec<Finished> {
    let census =
        Census::take(module, runner.keep(), |global| Some(&early[global.index()].as_ref()?.mentions));
    let mut given = satisfied_by_all(&early, &census);
    let rounds = reshape(runner, module, &census, &mut early, &mut given);
    let mut results = optimise_survivors(runner, module, &census, early, &given, &rounds);
    results.sort_unstable_by_key(|result| result.body.global());
    let functions = results.iter_mut().map(|Finished { body, progress, mentions }| LiveFunction {
        body,
        progress,
        mentions,
    });
    ModulePasses { runner, module, functions: functions.collect() }.run(Place::AfterLate, &census);
    results
}

/// Runs the passes on the whole module, and restates what is known of the functions whose parameters they change.
fn reshape(
    runner: &mut Runner,
    module: &mut Module,
    census: &Census,
    early: &mut [Option<Published>],
    given: &mut Given,
) -> Vec<Decisions> {
    let live = early.iter_mut().flatten().filter(|result| census.live.contains(result.body.global()));
    let functions =
        live.map(|Published { body, progress, mentions, .. }| LiveFunction { body, progress, mentions });
    let rounds =
        ModulePasses { runner, module, functions: functions.collect() }.run(Place::BeforeLate, census);
    let reshaped = |global| {
        rounds.iter().find_map(|round| round.interface(global)).filter(|interface| interface.changes_values())
    };
    for (interface, relations) in
        given.iter_mut().filter_map(|(&global, given)| Some((reshaped(global)?, given)))
    {
        *relations = relations.iter().filter_map(|&relation| interface.relation(relation)).collect();
    }
    let stale: Vec<_> = early
        .iter_mut()
        .flatten()
        .filter_map(|result| Some((reshaped(result.body.global())?, result)))
        .collect();
    stale.into_par_iter().for_each(|(interface, Published { body, summary, progress, .. })| {
        let _span = tracing::trace_span!("task", name = "summarise").entered();
        let mut context = runner.context(module, None);
        context.contracts.own = interface.contract(&summary.contract);
        progress.compact(body);
        *summary = Summary::new(body, &mut context);
    });
    rounds
}

fn optimise_survivors(
    runner: &Runner,
    module: &Module,
    census: &Census,
    mut early: Vec<Option<Published>>,
    given: &Given,
    rounds: &[Decisions],
) -> Vec<Finished> {
    let tasks = Tasks::new(runner, module, Phase::Late);
    // What was worked out on demand depends on which tasks ran, and may not be what the bodies now give.
    early.iter_mut().flatten().for_each(|result| result.summary.forget_memos());
    tasks.revise(&mut early, rounds);
    let slots = module.globals.keys().zip(&mut early).filter(|&(global, _)| census.live.contains(global));
    let mut survivors: Vec<Survivor> =
        slots.filter_map(|(global, slot)| survivor(module, census, global, slot)).collect();
    // The largest go first, so that no thread is left with a long tail.
    survivors.sort_by_key(|survivor| Reverse(survivor.size));

    let task = |Survivor { global, mut progress, body, revision, .. }| {
        let _span = tracing::trace_span!("task", name = "late").entered();
        let mut body = body.or_else(|| Some(early[global.index()].as_ref()?.body.clone()))?;
        let view = View::of_finished(census, &early, &runner.ledger);
        let mut context = Context { may_add_globals: true, ..runner.context(module, Some(&view)) };
        context.contracts.given = given.get(&global).cloned().unwrap_or_default();
        let task = Task {
            body: &mut body,
            progress: &mut progress,
            context: &mut context,
            view: &view,
            revision: Some(revision),
        };
        let (mentions, _) = tasks.run(task, |body, _| Mentions::of(body, module))?;
        Some(Finished { body, progress, mentions })
    };
    let results = match runner.options.bisect {
        Some(_) => survivors.into_iter().filter_map(task).collect(),
        None => survivors.into_iter().par_bridge().filter_map(task).collect(),
    };
    early.into_par_iter().for_each(drop);
    results
}

fn survivor(
    module: &Module,
    census: &Census,
    global: Global,
    slot: &mut Option<Published>,
) -> Option<Survivor> {
    let Published { body, summary, progress, stamp, .. } = slot.as_ref()?;
    let (size, progress, revision) = (summary.size, *progress, stamp.revision);
    let may_be_inlined = size <= LARGEST_LATE_CALLEE
        || census.has_one_call(global)
        || census.has_forced_call(global)
        || module.function_attributes(body.signature).has(Attribute::AlwaysInline);
    Some(Survivor {
        global,
        size,
        progress,
        revision,
        body: slot.take_if(|_| !may_be_inlined).map(|result| result.body),
    })
}

fn satisfied_by_all(results: &[Option<Published>], census: &Census) -> Given {
    let live = || results.iter().flatten().filter(|result| census.live.contains(result.body.global()));
    let candidates = live().filter(|result| {
        !result.summary.contract.preconditions.is_empty() && census.knows_all_calls(result.body.global())
    });
    let mut satisfied: FxHashMap<Global, u8> =
        candidates.map(|result| (result.body.global(), u8::MAX)).collect();
    if !satisfied.is_empty() {
        for (caller, callee) in
            live().flat_map(|caller| caller.mentions.calls.iter().map(move |callee| (caller, callee)))
        {
            satisfied
                .entry(*callee)
                .and_modify(|bits| *bits &= caller.satisfied.get(callee).copied().unwrap_or(0));
        }
    }
    let preconditions = |global: Global| {
        results[global.index()].iter().flat_map(|result| &result.summary.contract.preconditions).enumerate()
    };
    satisfied
        .into_iter()
        .map(|(global, bits)| {
            (
                global,
                preconditions(global)
                    .filter(|(at, _)| bits >> at & 1 == 1)
                    .map(|(_, &precondition)| precondition)
                    .collect(),
            )
        })
        .collect()
}

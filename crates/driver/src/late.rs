//! The late phase: optimises the functions that are still live, each independently of the others' late results.

use std::cmp::Reverse;

use midge_analysis::prover::Relation;
use midge_analysis::{Analyses, Workload};
use midge_ir::{Attribute, EntityRef, Function, Global, Module};
use midge_transforms::{Context, Decisions, LARGEST_LATE_CALLEE};

use midge_transforms::inline::{Callees, Ranking, Summary};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::cache::{Task, Tasks};
use crate::module_passes::{LiveFunction, ModulePasses};
use crate::pipeline::{Phase, Place};
use crate::progress::Progress;
use crate::results::{EarlyResult, View};
use crate::runner::Runner;
use crate::transcript::Revision;
use crate::use_counts::{Mentions, UseCounts};

/// For each function that has preconditions, those that every call to it satisfies.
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
    mut early: Vec<Option<EarlyResult>>,
) -> Vec<Finished> {
    let use_counts =
        UseCounts::new(module, runner.keep(), |global| Some(&early[global.index()].as_ref()?.mentions));
    let mut given = satisfied_by_all(&early, &use_counts);
    let rounds = reshape(runner, module, &use_counts, &mut early, &mut given);
    let mut results = optimise_survivors(runner, module, &use_counts, early, &given, &rounds);
    results.sort_unstable_by_key(|result| result.body.global());
    let functions = results.iter_mut().map(|Finished { body, progress, mentions }| LiveFunction {
        body,
        progress,
        mentions,
    });
    ModulePasses { runner, module, functions: functions.collect() }.run(Place::AfterLate, &use_counts);
    results
}

/// Runs the passes on the whole module, and restates what is known of the functions whose parameters they change.
fn reshape(
    runner: &mut Runner,
    module: &mut Module,
    use_counts: &UseCounts,
    early: &mut [Option<EarlyResult>],
    given: &mut Given,
) -> Vec<Decisions> {
    let live = early.iter_mut().flatten().filter(|result| use_counts.live.contains(result.body.global()));
    let functions =
        live.map(|EarlyResult { body, progress, mentions, .. }| LiveFunction { body, progress, mentions });
    let rounds =
        ModulePasses { runner, module, functions: functions.collect() }.run(Place::BeforeLate, use_counts);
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
    stale.into_par_iter().for_each(|(interface, EarlyResult { body, summary, progress, .. })| {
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
    use_counts: &UseCounts,
    mut early: Vec<Option<EarlyResult>>,
    given: &Given,
    rounds: &[Decisions],
) -> Vec<Finished> {
    let tasks = Tasks::new(runner, module, Phase::Late);
    // Which memos are filled depends on which tasks ran, and the module passes may have made them stale.
    early.iter_mut().flatten().for_each(|result| result.summary.forget_memos());
    tasks.revise(&mut early, rounds);
    let ranking = rank_calls(runner, module, use_counts, &early);
    let slots = module.globals.keys().zip(&mut early).filter(|&(global, _)| use_counts.live.contains(global));
    let mut survivors: Vec<Survivor> =
        slots.filter_map(|(global, slot)| survivor(module, use_counts, &ranking, global, slot)).collect();
    // The largest go first, so that no thread is left with a long tail.
    survivors.sort_by_key(|survivor| Reverse(survivor.size));

    let task = |Survivor { global, mut progress, body, revision, .. }| {
        let _span = tracing::trace_span!("task", name = "late").entered();
        let mut body = body.or_else(|| Some(early[global.index()].as_ref()?.body.clone()))?;
        let view = View::of_finished(use_counts, &early, &runner.log);
        let mut context = Context {
            may_add_globals: true,
            hotness: ranking.hotness(global),
            has_many_calls: use_counts.has_many_calls(global),
            ..runner.context(module, Some(&view))
        };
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

/// Finds the calls that are most worth inlining, if the late phase inlines by cost.
fn rank_calls(
    runner: &Runner,
    module: &Module,
    use_counts: &UseCounts,
    early: &[Option<EarlyResult>],
) -> Ranking {
    if !runner.options.pipeline.inlines_late_by_cost() {
        return Ranking::default();
    }
    let _span = tracing::trace_span!("pass", name = "inline").entered();
    let live = early.par_iter().flatten().filter(|result| use_counts.live.contains(result.body.global()));
    let workloads: Vec<_> = live
        .map(|result| {
            let _span = tracing::trace_span!("task", name = "weigh").entered();
            Workload::new(module, &result.body, &mut Analyses::default())
        })
        .collect();
    let view = View::of_finished(use_counts, early, &runner.log);
    Ranking::new(module, &workloads, |global| view.get(global))
}

fn survivor(
    module: &Module,
    use_counts: &UseCounts,
    ranking: &Ranking,
    global: Global,
    slot: &mut Option<EarlyResult>,
) -> Option<Survivor> {
    let EarlyResult { body, summary, progress, fingerprint, .. } = slot.as_ref()?;
    let (size, progress, revision) = (summary.size, *progress, fingerprint.revision);
    let may_be_inlined = size <= LARGEST_LATE_CALLEE
        || ranking.wants(global)
        || use_counts.has_one_call(global)
        || use_counts.has_forced_call(global)
        || module.function_attributes(body.signature).has(Attribute::AlwaysInline);
    Some(Survivor {
        global,
        size,
        progress,
        revision,
        body: slot.take_if(|_| !may_be_inlined).map(|result| result.body),
    })
}

fn satisfied_by_all(results: &[Option<EarlyResult>], use_counts: &UseCounts) -> Given {
    let live = || results.iter().flatten().filter(|result| use_counts.live.contains(result.body.global()));
    let candidates = live().filter(|result| {
        !result.summary.contract.preconditions.is_empty() && use_counts.knows_all_calls(result.body.global())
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

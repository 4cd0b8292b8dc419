//! Bringing some functions, and all that they need, up to date.

use std::sync::Arc;

use midge_analysis::verify_globals_from;
use midge_ir::{Attribute, Function, Global, Module, Op};
use midge_transforms::inline::{Callees, Summary};
use midge_transforms::{Changed, inferattrs};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::graph::State;
use super::record::{Early, Late, Record};
use super::{Version, World, Worlds};
use crate::pipeline::{Phase, steps};
use crate::progress::Progress;
use crate::transcript::Recorder;
use crate::{Error, InternalError};

/// What a back end must compile to catch up with the newest world.
#[must_use = "until an update is committed, later ones repeat it"]
pub struct Update<'a> {
    worlds: &'a mut Worlds,
    /// The globals that are needed and were not current.
    needed: Vec<Global>,
    /// The globals whose addresses those take.
    escaping: Vec<Global>,
    optimised: Vec<Global>,
}

impl Update<'_> {
    /// The bodies that are needed and that no committed update had.
    ///
    /// A function that is not among them may call one that is, so the back end must link it anew.
    pub fn bodies(&self) -> impl Iterator<Item = &Function> {
        let results = self.needed.iter().filter_map(|&global| self.worlds.graph.nodes[global].late.as_ref());
        results.filter(|late| !late.result.is_committed).map(|late| &*late.result.version.body)
    }

    /// The functions that passes ran on, whether or not they came out differently, in the module's order.
    pub fn optimised(&self) -> &[Global] {
        &self.optimised
    }

    /// Notes that the back end has the bodies, and gives their world.
    pub fn commit(self) -> World {
        let graph = &mut self.worlds.graph;
        for global in self.needed {
            let node = &mut graph.nodes[global];
            node.late_state = State::Current;
            node.late.iter_mut().for_each(|late| late.result.is_committed = true);
        }
        self.escaping.into_iter().for_each(|global| graph.nodes[global].has_escaped = true);
        graph.overdue.clear();
        self.worlds.world
    }
}

impl Worlds {
    /// Optimises `roots`, and the functions that they then still use, as far as that has not been done in this world.
    ///
    /// A function whose address an earlier update gave out is kept up to date too, since anything may call it.
    pub fn update(&mut self, module: &Module, roots: &[Global]) -> Result<Update<'_>, Error> {
        if self.verified != module.globals.len() {
            verify_globals_from(module, self.verified)?;
            self.adopt(module)?;
            self.verified = module.globals.len();
        }
        self.is_seen = true;
        let [mut needed, mut escaping, mut optimised] = [const { Vec::new() }; 3];
        let (mut seen, mut wanted) = (FxHashSet::default(), [roots, &self.graph.overdue].concat());
        // What a function needs is known only once it is finished, so each round goes one call deeper.
        while !wanted.is_empty() {
            wanted.retain(|&global| {
                self.graph.nodes[global].late_state != State::Current && seen.insert(global)
            });
            for wave in self.graph.waves(&wanted) {
                self.refresh_early(module, &wave, &mut optimised)?;
            }
            self.refresh_late(module, &wanted, &mut optimised)?;
            let round = std::mem::take(&mut wanted);
            round.iter().for_each(|&global| self.list_uses(module, global, &mut wanted, &mut escaping));
            needed.extend(round);
        }
        optimised.sort_unstable();
        optimised.dedup();
        Ok(Update { worlds: self, needed, escaping, optimised })
    }

    fn refresh_early(
        &mut self,
        module: &Module,
        wave: &[Global],
        optimised: &mut Vec<Global>,
    ) -> Result<(), InternalError> {
        let is_outdated = |global: &Global| {
            let node = &self.graph.nodes[*global];
            node.is_redefined || !self.holds(node.early.as_deref(), node.early_state)
        };
        let outdated: Vec<_> =
            wave.iter().copied().filter(is_outdated).filter_map(|global| module.body(global)).collect();
        let records: Vec<_> =
            outdated.par_iter().filter_map(|source| self.run_early(module, source)).collect();
        self.runner.log.check()?;
        for mut record in records {
            let global = record.result.body.global();
            let node = &mut self.graph.nodes[global];
            self.revision += 1;
            let same = node.early.as_ref().filter(|old| old.result.is_like(&record.result));
            record.result.revision = same.map_or(self.revision, |old| old.result.revision);
            node.early = Some(record);
            optimised.push(global);
        }
        for &global in wave {
            let node = &mut self.graph.nodes[global];
            (node.early_state, node.is_redefined) = (State::Current, false);
        }
        Ok(())
    }

    fn run_early(&self, module: &Module, source: &Function) -> Option<Box<Record<Early>>> {
        let (runner, recorder, mut body) = (&self.runner, Recorder::new(&self.graph), source.clone());
        let mut context = runner.context(module, None);
        let mut progress = Progress::new(&body, &context);
        runner.run(Phase::Read, &mut body, &mut progress, &mut context, |_, _| ())?;
        self.describe_library_calls(module, &mut body, &mut progress);
        let mut context = runner.context(module, Some(&recorder));
        // Such a function gets a late phase only if it is asked for by name or by address.
        context.may_defer_inlining = runner.options.pipeline.inlines_late()
            && module.function_attributes(body.signature).has(Attribute::AlwaysInline);
        let summary = runner.run(Phase::Early, &mut body, &mut progress, &mut context, Summary::new)?;
        Some(Box::new(Record {
            result: Early { body, summary, progress, revision: 0 },
            transcript: recorder.finish(),
        }))
    }

    fn refresh_late(
        &mut self,
        module: &Module,
        round: &[Global],
        optimised: &mut Vec<Global>,
    ) -> Result<(), InternalError> {
        let functions = round.iter().copied().filter(|&global| module.body(global).is_some());
        let (kept, outdated): (Vec<_>, Vec<_>) = functions.partition(|&global| {
            let node = &self.graph.nodes[global];
            self.holds(node.late.as_deref(), node.late_state)
        });
        let records: Vec<_> =
            outdated.par_iter().filter_map(|&global| self.run_late(module, global)).collect();
        self.runner.log.check()?;
        let kept: Vec<_> =
            kept.into_iter().filter_map(|global| self.graph.nodes[global].late.clone()).collect();
        records.into_iter().chain(kept).for_each(|record| self.publish(record));
        round.iter().for_each(|&global| self.graph.nodes[global].late_state = State::Uncommitted);
        optimised.extend(outdated);
        Ok(())
    }

    fn run_late(&self, module: &Module, global: Global) -> Option<Box<Record<Late>>> {
        let recorder = Recorder::new(&self.graph);
        // The late result depends on the early one as on any callee's.
        let (mut body, mut progress) =
            (recorder.get(global)?.body.clone(), self.graph.published(global)?.progress);
        // The early phase may have made more calls direct.
        self.describe_library_calls(module, &mut body, &mut progress);
        let mut context = self.runner.context(module, Some(&recorder));
        self.runner.run(Phase::Late, &mut body, &mut progress, &mut context, |_, _| ())?;
        let version =
            Version { body: Arc::new(body), dependencies: Vec::new(), first: self.world, last: None };
        Some(Box::new(Record {
            result: Late { version, is_committed: false },
            transcript: recorder.finish(),
        }))
    }

    /// Runs the pass `inferattrs` on the calls in `body`, since an update cannot change the module.
    fn describe_library_calls(&self, module: &Module, body: &mut Function, progress: &mut Progress) {
        if self.runner.options.pipeline.has(steps::INFERATTRS)
            && !progress.is_exempt
            && inferattrs::run_on_calls(body, module) == Changed::Yes
        {
            progress.disturb();
        }
    }

    /// Whether `record` is still right.
    fn holds<T>(&self, record: Option<&Record<T>>, state: State) -> bool {
        state != State::Stale && record.is_some_and(|record| record.transcript.replay(&self.graph))
    }

    /// Makes `record` the late result of its function in this world.
    fn publish(&mut self, mut record: Box<Record<Late>>) {
        let Record { result: Late { version, is_committed }, transcript } = &mut *record;
        let global = version.body.global();
        let node = &mut self.graph.nodes[global];
        let early = node.early.iter().flat_map(|early| early.transcript.consulted());
        version.dependencies = transcript.consulted().chain(early).filter(|&other| other != global).collect();
        version.dependencies.sort_unstable();
        version.dependencies.dedup();
        (version.first, version.last) = (self.world, None);
        if let Some(old) = node.late.take().map(|old| old.result) {
            let is_same = Arc::ptr_eq(&old.version.body, &version.body) || old.version.body == version.body;
            if is_same {
                (version.body, *is_committed) = (Arc::clone(&old.version.body), old.is_committed);
            }
            // Nothing is known of the worlds in which it was in doubt and was not needed.
            if is_same && old.version.last.is_none_or(|last| last.0 + 1 == self.world.0) {
                version.first = old.version.first;
            } else {
                self.retired.entry(global).or_default().push(old.version);
            }
        }
        node.late = Some(record);
    }

    /// Adds what the finished `global` mentions to `used`, and what it does not merely call to `escaping` as well.
    fn list_uses(&self, module: &Module, global: Global, used: &mut Vec<Global>, escaping: &mut Vec<Global>) {
        let start = escaping.len();
        for constant in module.globals[global].constants() {
            constant.for_each_global(|other| escaping.push(other));
        }
        if let Some(late) = &self.graph.nodes[global].late {
            let body = &late.result.version.body;
            body.for_each_global(|other| used.push(other));
            let mut escape = |operand| {
                body.as_constant(operand)
                    .into_iter()
                    .for_each(|constant| constant.for_each_global(|other| escaping.push(other)))
            };
            for inst in body.all_insts() {
                match *body.op(inst) {
                    Op::Call { operands, .. } => body.list(operands).iter().copied().for_each(&mut escape),
                    _ => body.for_each_operand(inst, &mut escape),
                }
            }
        }
        used.extend(&escaping[start..]);
    }
}

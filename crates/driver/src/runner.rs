//! Running one phase's passes on one function, with the checks that the options ask for.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use midge_analysis::{Analyses, verify_function};
use midge_interp::{Program, RefinementOptions, refines};
use midge_ir::{Attribute, Bodies, Function, Module, Op, Query};
use midge_transforms::inline::{Callees, CostModel, InlinePolicy};
use midge_transforms::{Changed, Context, edit, inline};

use crate::added::{AddedPass, Step};
use crate::census::Keep;
use crate::ledger::Ledger;
use crate::pipeline::{Action, PASSES, PassId, PassSet, Phase, Skipping};
use crate::{Cache, InternalError, Observer, Options, PassRun, Statistics, Visit};

/// What a function's earlier phases have established.
#[derive(Clone, Copy, PartialEq, Default)]
pub(crate) struct Progress {
    /// The passes that have seen the function as it is now, and so need not run again.
    pub settled: PassSet,
    /// Whether the function is to be changed only as far as `alwaysinline` demands.
    pub is_exempt: bool,
    /// Whether nothing has changed since the function was compacted.
    pub is_compact: bool,
}

impl Progress {
    pub fn new(function: &Function, context: &Context) -> Self {
        let attributes = context.module.function_attributes(function.signature);
        // Funclets tie blocks together in ways that the passes do not keep.
        let has_funclets = function.personality.is_some()
            && function.values().any(|value| matches!(function.op(value), Op::Funclet { .. }));
        let opts_out = [Attribute::OptimizeNone, Attribute::Naked, Attribute::PresplitCoroutine]
            .into_iter()
            .any(|attribute| attributes.has(attribute));
        Self { settled: 0, is_compact: false, is_exempt: has_funclets || opts_out }
    }

    /// Notes that the function has changed between phases.
    pub fn disturb(&mut self) {
        (self.settled, self.is_compact) = (0, false);
    }

    /// Compacts a function whose blocks are still in order.
    pub fn compact(&mut self, function: &mut Function) {
        function.compact();
        self.is_compact = true;
    }
}

/// What all tasks share.
pub(crate) struct Runner {
    pub options: Options,
    pub policy: Box<dyn InlinePolicy + Send>,
    pub ledger: Ledger,
    pub cache: Option<Arc<Cache>>,
    pub observers: Vec<Arc<dyn Observer>>,
    /// The passes run so far, if the options limit their number.
    runs: AtomicU64,
    /// The passes that are [pointwise](Action::Pointwise).
    pointwise: PassSet,
    /// The input's bodies, which validation runs as callees.
    pub originals: Bodies,
    /// Whether the module declares anything for the lowering passes to answer.
    pub has_queries: OnceLock<bool>,
}

impl Runner {
    pub fn new(options: Options) -> Self {
        let pointwise = PASSES
            .iter()
            .enumerate()
            .map(|(id, pass)| PassSet::from(matches!(pass.action, Action::Pointwise(_))) << id)
            .sum();
        Self {
            options,
            policy: Box::new(CostModel::DEFAULT),
            ledger: Ledger::default(),
            cache: None,
            observers: Vec::new(),
            pointwise,
            runs: AtomicU64::new(0),
            originals: Bodies::new(),
            has_queries: OnceLock::new(),
        }
    }

    /// Which globals count as needed.
    pub fn keep(&self) -> Keep {
        if self.options.pipeline.removes_dead_globals() { Keep::Reachable } else { Keep::All }
    }

    pub fn context<'a>(&'a self, module: &'a Module, callees: Option<&'a dyn Callees>) -> Context<'a> {
        Context { callees, policy: &*self.policy, ..Context::new(module) }
    }

    /// Runs the passes of `phase` on `function`, compacts it, and gives what `finish` makes of it. If that fails,
    /// the error is in the ledger.
    pub fn run<T>(
        &self,
        phase: Phase,
        function: &mut Function,
        progress: &mut Progress,
        context: &mut Context,
        finish: impl FnOnce(&Function, &mut Context) -> T,
    ) -> Option<T> {
        let statistics = &mut Statistics::default();
        let (name, before) = (&context.module.globals[function.global()].name, function.statistics());
        let _span = tracing::trace_span!("function", %name, %phase).entered();
        let mut current = "prune";
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for observer in &self.observers {
                observer.phase_starts(Visit { module: context.module, function, phase });
            }
            if phase == Phase::Read {
                edit::prune_unreachable(function, &mut context.analyses);
            }
            self.options.pipeline.try_each_step(phase, |step| {
                current = step.name();
                match step {
                    Step::Standard(id, factor) => {
                        self.run_pass(phase, (id, factor), function, progress, context, statistics)
                    }
                    Step::Added(pass) => self.run_added(phase, pass, function, progress, context),
                }
            })?;
            current = "compact";
            let span = tracing::trace_span!("pass", name = current).entered();
            if !std::mem::replace(&mut progress.is_compact, true) {
                edit::compact(function, &mut context.analyses);
            }
            let result = finish(function, context);
            drop(span);
            for observer in &self.observers {
                observer.phase_ends(Visit { module: context.module, function, phase });
            }
            Ok(result)
        }));
        statistics.proved = context.proved;
        statistics.count_values(before, function.statistics());
        let outcome = outcome.unwrap_or_else(|panic| {
            let text =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(format!("it panicked: {}", text.unwrap_or("for no stated reason")))
        });
        let mut entries = self.ledger.entries();
        entries.statistics.add(statistics);
        let error = |message| InternalError { function: name.to_string(), pass: current, message };
        outcome.map_err(|message| entries.errors.push((function.global(), error(message)))).ok()
    }

    fn run_pass(
        &self,
        phase: Phase,
        (id, factor): (PassId, u32),
        function: &mut Function,
        progress: &mut Progress,
        context: &mut Context,
        statistics: &mut Statistics,
    ) -> Result<(), String> {
        let run: &dyn Fn(&mut Function, &mut Context) -> Changed = match &PASSES[id].action {
            Action::Factored(run) if !progress.is_exempt => {
                &|function, context| run(function, context, factor)
            }
            Action::Local(run) | Action::Pointwise(run) | Action::Cleaning(run)
                if !progress.is_exempt && progress.settled & 1 << id == 0 =>
            {
                run
            }
            Action::Inlining(_) if progress.is_exempt => &inline::run_required,
            Action::Inlining(run) | Action::Survey(run) if !progress.is_exempt => run,
            Action::Lowering(run)
                if *self.has_queries.get_or_init(|| Query::any_declared_in(context.module)) =>
            {
                run
            }
            _ => return Ok(()),
        };
        if !matches!(PASSES[id].action, Action::Lowering(_)) && !self.may_run_another() {
            return Ok(());
        }
        let changed = self.run_checked(phase, PASSES[id].name, run, function, context)?;
        statistics.runs[id].0 += 1;
        progress.settled |= 1 << id;
        if changed == Changed::Yes {
            statistics.runs[id].1 += 1;
            progress.is_compact = false;
            progress.settled &= match (self.options.pipeline.skipping, PASSES[id].action) {
                (Skipping::Unchanged, _) => 0,
                (Skipping::Unpromising, Action::Cleaning(_)) => 1 << id | self.pointwise,
                (Skipping::Unpromising, _) => 1 << id,
            };
        }
        Ok(())
    }

    /// Runs one of the embedder's passes.
    fn run_added(
        &self,
        phase: Phase,
        pass: &AddedPass,
        function: &mut Function,
        progress: &mut Progress,
        context: &mut Context,
    ) -> Result<(), String> {
        if self.may_run_another()
            && self.run_checked(phase, pass.name, &*pass.run, function, context)? == Changed::Yes
        {
            progress.disturb();
        }
        Ok(())
    }

    /// Runs a pass before the eyes of the observers, and checks its result as far as the options ask.
    fn run_checked(
        &self,
        phase: Phase,
        pass: &'static str,
        run: &dyn Fn(&mut Function, &mut Context) -> Changed,
        function: &mut Function,
        context: &mut Context,
    ) -> Result<Changed, String> {
        let before = (self.options.verify_each || self.options.validate).then(|| function.clone());
        // With facts from its callers, a function need not behave as it did for arguments that they never pass.
        let validates = self.options.validate && context.contracts.given.is_empty();
        let module = context.module;
        if self
            .observers
            .iter()
            .any(|observer| observer.wants_remarks(Visit { module, function, phase }, pass))
        {
            context.remarks.listen_to(pass);
        }
        let changed = tracing::trace_span!("pass", name = pass).in_scope(|| run(function, context));
        if !self.observers.is_empty() {
            let run = PassRun { pass, changed, remarks: &context.remarks.finish() };
            self.observers
                .iter()
                .for_each(|observer| observer.pass_ran(Visit { module, function, phase }, run));
        }
        let Some(before) = before else { return Ok(changed) };
        verify_function(context.module, function, &mut Analyses::default())
            .map_err(|error| format!("its result is not valid: {}", error.message))?;
        match changed {
            Changed::No if !function.has_same_code(&before) => {
                Err("it changed the function, but reported no change".to_owned())
            }
            Changed::Yes if validates => self.validate(context, &before, function).map(|()| changed),
            _ => Ok(changed),
        }
    }

    /// Counts a run of a pass against the limit, if there is one.
    pub fn may_run_another(&self) -> bool {
        self.options.bisect.is_none_or(|limit| self.runs.fetch_add(1, Ordering::Relaxed) < limit)
    }

    fn validate(&self, context: &Context, before: &Function, after: &Function) -> Result<(), String> {
        let bodies = |version| {
            move |global| {
                if global == before.global() { Some(version) } else { self.originals[global].as_deref() }
            }
        };
        let (old, new, module) = (bodies(before), bodies(after), context.module);
        refines(
            Program { module, bodies: &old },
            Program { module, bodies: &new },
            before.global(),
            &RefinementOptions::default(),
        )
        .map(drop)
        .map_err(|counterexample| format!("its result does not refine what it was given\n{counterexample}"))
    }
}

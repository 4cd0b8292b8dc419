//! Running one phase's passes on one function, with the checks that the options ask for.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use midge_analysis::{Analyses, returns_twice, verify_function};
use midge_interp::{Program, RefinementOptions, refines};
use midge_ir::{Bodies, Function, Module};
use midge_transforms::inline::{CostModel, InlinePolicy};
use midge_transforms::{Callees, Changed, Context, Exposed, edit, inline};

use crate::pipeline::{Action, Anchor, Conditions, Declared, PASSES, Phase, Step, VariantId, steps};
use crate::progress::Progress;
use crate::task_log::TaskLog;
use crate::use_counts::Keep;
use crate::{Cache, InternalError, Observer, Options, PassRun, Statistics, Visit};

/// What all tasks share.
pub(crate) struct Runner {
    pub options: Options,
    pub policy: Box<dyn InlinePolicy + Send>,
    pub log: TaskLog,
    pub cache: Option<Arc<Cache>>,
    pub observers: Vec<Arc<dyn Observer>>,
    /// The passes run so far, if the options limit their number.
    runs: AtomicU64,
    /// The input's bodies, which validation runs as callees.
    pub originals: Bodies,
    /// What the module declares, once the first function has needed to know.
    pub declared: OnceLock<Declared>,
}

impl Runner {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            policy: Box::new(CostModel::DEFAULT),
            log: TaskLog::default(),
            cache: None,
            observers: Vec::new(),
            runs: AtomicU64::new(0),
            originals: Bodies::new(),
            declared: OnceLock::new(),
        }
    }

    /// Which globals count as needed.
    pub fn keep(&self) -> Keep {
        if self.options.pipeline.has(steps::GLOBALDCE) { Keep::Reachable } else { Keep::All }
    }

    pub fn context<'a>(&'a self, module: &'a Module, callees: Option<&'a dyn Callees>) -> Context<'a> {
        Context { callees, policy: &*self.policy, ..Context::new(module) }
    }

    /// Runs the passes of `phase` on `function`, compacts it, and gives what `finish` makes of it. If that fails,
    /// the error is in the log.
    pub fn run<T>(
        &self,
        phase: Phase,
        function: &mut Function,
        progress: &mut Progress,
        context: &mut Context,
        finish: impl FnOnce(&Function, &mut Context) -> T,
    ) -> Option<T> {
        let (module, global, before) = (context.module, function.global(), function.statistics());
        let name = &module.globals[global].name;
        let _span = tracing::trace_span!("function", %name, %phase).entered();
        let conditions =
            Conditions::new(*self.declared.get_or_init(|| Declared::by(module)), function, phase);
        let mut run = PhaseRun {
            runner: self,
            phase,
            function,
            progress,
            context,
            conditions,
            statistics: Statistics::default(),
            current: "prune",
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| run.run_phase(finish))).unwrap_or_else(|panic| {
            let text =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(format!("it panicked: {}", text.unwrap_or("for no stated reason")))
        });
        run.statistics.proved = run.context.proved;
        run.statistics.count_values(before, run.function.statistics());
        let mut entries = self.log.entries();
        entries.statistics.add(&run.statistics);
        let error = |message| InternalError { function: name.to_string(), pass: run.current, message };
        outcome.map_err(|message| entries.errors.push((global, error(message)))).ok()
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

/// One run of a phase on one function. An error says what is wrong with the `current` pass.
struct PhaseRun<'a, 'context> {
    runner: &'a Runner,
    phase: Phase,
    function: &'a mut Function,
    progress: &'a mut Progress,
    context: &'a mut Context<'context>,
    conditions: Conditions,
    statistics: Statistics,
    current: &'static str,
}

impl PhaseRun<'_, '_> {
    fn visit(&self) -> Visit<'_> {
        Visit { module: self.context.module, function: self.function, phase: self.phase }
    }

    fn run_phase<T>(&mut self, finish: impl FnOnce(&Function, &mut Context) -> T) -> Result<T, String> {
        let Runner { observers, options, .. } = self.runner;
        observers.iter().for_each(|observer| observer.phase_starts(self.visit()));
        if self.phase == Phase::Read {
            edit::prune_unreachable(self.function, &mut self.context.analyses);
        }
        self.run_added(Anchor::StartOf(self.phase))?;
        for steps in options.pipeline.stages_at(self.phase.into()) {
            self.run_group(steps, true)?;
        }
        self.run_added(Anchor::EndOf(self.phase))?;

        self.current = "compact";
        let span = tracing::trace_span!("pass", name = self.current).entered();
        if !std::mem::replace(&mut self.progress.is_compact, true) {
            edit::compact(self.function, &mut self.context.analyses);
        }
        let result = finish(self.function, self.context);
        drop(span);
        observers.iter().for_each(|observer| observer.phase_ends(self.visit()));
        Ok(result)
    }

    /// Goes through `steps` once, and says whether all their conditions held. After one that does not, or if the group
    /// is not `enabled`, only the embedder's passes run.
    fn run_group(&mut self, steps: &[Step], mut enabled: bool) -> Result<bool, String> {
        self.context.exposed = Exposed::default();
        for &step in steps {
            match step {
                _ if !enabled && !self.runner.options.pipeline.has_added() => break,
                Step::Run(variant, count) => {
                    if enabled {
                        self.run_pass(variant, count)?;
                    }
                    self.run_added(Anchor::After(variant.get().pass))?;
                }
                Step::OnlyIf(condition) => {
                    enabled = enabled && self.conditions.holds(condition, self.function, self.context)
                }
                Step::Repeat(rounds, steps) => {
                    for _ in 0..rounds {
                        if !self.run_group(steps, enabled)? {
                            break;
                        }
                    }
                }
            }
        }
        Ok(enabled)
    }

    /// Runs one of the standard passes, unless it can or must be skipped.
    fn run_pass(&mut self, id: VariantId, count: u32) -> Result<(), String> {
        let (variant, runner) = (id.get(), self.runner);
        let is_left_out = runner.options.pipeline.leaves_out(id);
        let inlines = || [steps::INLINE, steps::ALWAYS_INLINE].contains(&Step::Run(id, count));
        let run: &dyn Fn(&mut Function, &mut Context) -> Changed = match &variant.action {
            _ if (self.progress.is_exempt || is_left_out) && inlines() => &inline::run_required,
            _ if is_left_out => return Ok(()),
            Action::Mandatory(run) => run,
            _ if self.progress.is_exempt => return Ok(()),
            Action::Local(_) | Action::Pointwise(_) | Action::Cleaning(_) if self.progress.is_settled(id) => {
                return Ok(());
            }
            Action::Local(run)
            | Action::Pointwise(run)
            | Action::Cleaning(run)
            | Action::Interprocedural(run) => run,
            Action::Counted(run) => &|function, context| run(function, context, count),
            Action::Module(_) => unreachable!("a pass on the module stands between the phases"),
        };
        if matches!(variant.action, Action::Mandatory(_)) || runner.may_run_another() {
            self.current = variant.label;
            let changed = self.run_checked(PASSES[variant.pass].name, run)?;
            self.statistics.count_run(variant.pass, changed);
            self.progress.record(id, changed, runner.options.pipeline.skipping);
        }
        Ok(())
    }

    /// Runs the passes that the embedder has added at `anchor`.
    #[inline]
    fn run_added(&mut self, anchor: Anchor) -> Result<(), String> {
        let runner = self.runner;
        for pass in runner.options.pipeline.added_at(anchor) {
            self.current = pass.name;
            if runner.may_run_another() && self.run_checked(pass.name, &*pass.run)? == Changed::Yes {
                self.progress.disturb();
            }
        }
        Ok(())
    }

    /// Runs a pass, tells the observers, and checks its result as far as the options ask.
    fn run_checked(
        &mut self,
        pass: &'static str,
        run: &dyn Fn(&mut Function, &mut Context) -> Changed,
    ) -> Result<Changed, String> {
        let Runner { observers, options, .. } = self.runner;
        let before = (options.verify_each || options.validate).then(|| self.function.clone());
        // With facts from its callers, a function need not behave as it did for arguments that they never pass.
        // The interpreter returns from a call only once, and so cannot judge what is done for a second return.
        let validates = options.validate
            && self.context.contracts.given.is_empty()
            && !self
                .function
                .instructions()
                .any(|inst| returns_twice(self.context.module, self.function, inst));
        if observers.iter().any(|observer| observer.wants_remarks(self.visit(), pass)) {
            self.context.remarks.listen_to(pass);
        }
        let changed = tracing::trace_span!("pass", name = pass).in_scope(|| run(self.function, self.context));
        if !observers.is_empty() {
            let run = PassRun { pass, changed, remarks: &self.context.remarks.finish() };
            observers.iter().for_each(|observer| observer.pass_ran(self.visit(), run));
        }
        let Some(before) = before else { return Ok(changed) };
        verify_function(self.context.module, self.function, &mut Analyses::default())
            .map_err(|error| format!("its result is not valid: {}", error.message))?;
        match changed {
            Changed::No if !self.function.has_same_code(&before) => {
                Err("it changed the function, but reported no change".to_owned())
            }
            Changed::Yes if validates => {
                self.runner.validate(self.context, &before, self.function).map(|()| changed)
            }
            _ => Ok(changed),
        }
    }
}

//! The passes on the whole module, which run between the phases.
//!
//! Bodies are surveyed and rewritten in parallel. Only the decisions in between are serial.

use midge_analysis::{Analyses, verify_function};
use midge_interp::{RefinementOptions, module_refines};
use midge_ir::{EntitySet, Function, Global, Kinds, Module};
use midge_transforms::globalopt::{self, Accesses};
use midge_transforms::libcalls::Substitution;
use midge_transforms::signatures::{self, CallUses};
use midge_transforms::switches::Table;
use midge_transforms::{Changed, Decisions, NewGlobals, constmerge, dce};
use rayon::prelude::*;

use crate::InternalError;
use crate::pipeline::{ModulePass, PASSES, Place, VariantId};
use crate::progress::Progress;
use crate::runner::Runner;
use crate::use_counts::{Mentions, UseCounts};

/// A function that is still needed.
pub(crate) struct LiveFunction<'a> {
    pub body: &'a mut Function,
    pub progress: &'a mut Progress,
    pub mentions: &'a mut Mentions,
}

impl LiveFunction<'_> {
    /// The function itself, and the globals that it mentions.
    fn globals(&self) -> impl Iterator<Item = Global> {
        self.mentions.all().chain([self.body.global()])
    }
}

fn refresh(function: &mut LiveFunction, module: &Module) {
    function.progress.compact(function.body);
    *function.mentions = Mentions::of(function.body, module);
}

/// The module and its functions, in the module's order, while no phase has them.
pub(crate) struct ModulePasses<'a> {
    pub runner: &'a mut Runner,
    pub module: &'a mut Module,
    pub functions: Vec<LiveFunction<'a>>,
}

impl ModulePasses<'_> {
    /// Runs the passes that stand at `place`, and gives their decisions. Those before the late phase leave the
    /// functions uncompacted and their mentions out of date.
    pub fn run(mut self, place: Place, use_counts: &UseCounts) -> Vec<Decisions> {
        let mut rounds = Vec::new();
        for (variant, pass) in self.runner.options.pipeline.module_passes(place) {
            let decide: fn(&mut Self, &UseCounts) -> Decisions = match pass {
                ModulePass::ConstMerge => |this, use_counts| constmerge::run(this.module, &use_counts.live),
                ModulePass::GlobalOpt if place == Place::BeforeEarly => Self::settle_variables,
                ModulePass::GlobalOpt => |this, use_counts| this.settle_globals(&use_counts.live),
                ModulePass::Signatures => Self::change_signatures,
                ModulePass::StoreTables => {
                    self.run_checked(variant, Self::store_tables);
                    continue;
                }
                ModulePass::Libcalls => {
                    self.run_checked(variant, Self::substitute_calls);
                    continue;
                }
                // The first two run before the uses are counted. The last is that count itself, which leaves dead
                // globals out.
                ModulePass::InferAttrs | ModulePass::EeInstrument | ModulePass::GlobalDce => continue,
            };
            self.run_checked(variant, |this| {
                let decisions = rounds.push_mut(decide(this, use_counts));
                this.apply(decisions, if place == Place::BeforeEarly { refresh } else { |_, _| {} })
            });
        }
        rounds
    }

    /// Looks only at the variables that may turn out to be constants, which the early phase can then fold.
    fn settle_variables(&mut self, use_counts: &UseCounts) -> Decisions {
        self.settle_globals(
            &self.select(use_counts, |module, global| Accesses::can_settle(&module.globals[global])),
        )
    }

    fn settle_globals(&mut self, surveyed: &EntitySet<Global>) -> Decisions {
        let survey = |body: &Function| Accesses::of(body, self.module);
        let accesses = self.survey(surveyed, survey, |function| Accesses::unknown(function.mentions.all()));
        globalopt::run(self.module, surveyed, &accesses)
    }

    fn change_signatures(&mut self, use_counts: &UseCounts) -> Decisions {
        let candidates = self.select(use_counts, |module, global| {
            use_counts.knows_all_calls(global)
                && module.globals[global].signature().is_some_and(|own| CallUses::can_reshape(module, own))
        });
        let survey = |body: &Function| CallUses::of(body, self.module, &candidates);
        let uses = self.survey(&candidates, survey, |function| CallUses::unknown(function.globals()));
        signatures::run(self.module, &candidates, &uses)
    }

    fn store_tables(&mut self) -> Changed {
        let find = |LiveFunction { body, .. }: &LiveFunction, module: &Module| {
            let values = body.may_have(Kinds::LANE).then(|| body.values()).into_iter().flatten();
            values.filter_map(|value| Table::read_by(body, module, value)).collect()
        };
        self.add_globals(find, |table, body, new_globals| {
            let address = new_globals.constant(table.contents.clone());
            table.load_from(body, new_globals.module(), address);
        })
    }

    fn substitute_calls(&mut self) -> Changed {
        let find = |LiveFunction { body, mentions, .. }: &LiveFunction, module: &Module| {
            let is_concerned = mentions.calls.iter().any(|&callee| Substitution::concerns(module, callee));
            if is_concerned { Substitution::find(body, module) } else { Vec::new() }
        };
        self.add_globals(find, |substitution, body, new_globals| _ = substitution.make(body, new_globals))
    }

    /// The live globals that are `wanted`.
    fn select(&self, use_counts: &UseCounts, wanted: impl Fn(&Module, Global) -> bool) -> EntitySet<Global> {
        let mut selected = EntitySet::with_capacity(self.module.globals.len());
        selected.extend(use_counts.live.iter().filter(|&global| wanted(self.module, global)));
        selected
    }

    /// Surveys the functions that are, or mention, one of the `subjects`. Those that may not change are `unknown`.
    fn survey<T: Send>(
        &self,
        subjects: &EntitySet<Global>,
        survey: impl Fn(&Function) -> T + Sync,
        unknown: impl Fn(&LiveFunction) -> T + Sync,
    ) -> Vec<T> {
        let functions = self
            .functions
            .par_iter()
            .filter(|function| function.globals().any(|global| subjects.contains(global)));
        let task = |function: &LiveFunction| {
            let _span = tracing::trace_span!("task", name = "survey").entered();
            if function.progress.is_exempt { unknown(function) } else { survey(function.body) }
        };
        functions.map(task).collect()
    }

    /// Applies `decisions` to each function, and calls `finish` on those that change.
    fn apply(&mut self, decisions: &Decisions, finish: fn(&mut LiveFunction, &Module)) -> Changed {
        if decisions.is_empty() {
            return Changed::No;
        }
        self.functions.par_iter_mut().for_each(|function| {
            let _span = tracing::trace_span!("task", name = "apply").entered();
            let own = decisions.for_function(function.globals());
            if !own.0.is_empty() && own.apply(function.body, self.module) == Changed::Yes {
                function.progress.disturb();
                finish(function, self.module);
            }
        });
        Changed::Yes
    }

    /// Has `find` look for work in all functions at once, and then `fulfil` do each piece in order.
    fn add_globals<T: Send>(
        &mut self,
        find: impl Fn(&LiveFunction, &Module) -> Vec<T> + Sync,
        fulfil: impl Fn(T, &mut Function, &mut NewGlobals),
    ) -> Changed {
        let functions = self.functions.par_iter_mut().filter(|function| !function.progress.is_exempt);
        let mut work: Vec<_> = functions
            .map(|function| {
                (
                    tracing::trace_span!("task", name = "find").in_scope(|| find(function, self.module)),
                    function,
                )
            })
            .filter(|(found, _)| !found.is_empty())
            .collect();
        let mut new_globals = NewGlobals::new(self.module);
        for (found, function) in &mut work {
            found.drain(..).for_each(|piece| fulfil(piece, function.body, &mut new_globals));
        }
        work.par_iter_mut().for_each(|(_, function)| {
            let _span = tracing::trace_span!("task", name = "clean").entered();
            dce::run(function.body, &mut self.runner.context(self.module, None));
            function.progress.disturb();
            refresh(function, self.module);
        });
        Changed::when(!work.is_empty())
    }

    /// Does the `work` of a pass, with the checks that the options ask for.
    fn run_checked(&mut self, variant: VariantId, work: impl FnOnce(&mut Self) -> Changed) {
        if !self.runner.may_run_another() {
            return;
        }
        let (pass, before) = (variant.get().label, self.runner.options.validate.then(|| self.snapshot()));
        let changed =
            tracing::trace_span!("pass", name = PASSES[variant.get().pass].name).in_scope(|| work(self));
        let outcome = self.check(before);
        let mut entries = self.runner.log.entries();
        entries.statistics.count_run(variant.get().pass, changed);
        if let Err((global, message)) = outcome {
            let function = self.module.globals[global].name.to_string();
            entries.errors.push((global, InternalError { function, pass, message }));
        }
    }

    /// A copy of the module with the bodies in place.
    fn snapshot(&self) -> Module {
        let mut module = self.module.clone();
        self.functions.iter().for_each(|function| module.define(function.body.clone()));
        module
    }

    /// Verifies the bodies, and compares what other modules can see of them with what they were `before`.
    fn check(&mut self, before: Option<Module>) -> Result<(), (Global, String)> {
        if self.runner.options.verify_each || before.is_some() {
            for function in &self.functions {
                verify_function(self.module, function.body, &mut Analyses::default())
                    .map_err(|error| (error.global, format!("its result is not valid: {}", error.message)))?;
            }
        }
        let Some(before) = before else { return Ok(()) };
        let (after, options) =
            (self.snapshot(), RefinementOptions { compare_internal_variables: false, ..Default::default() });
        let verdict = module_refines(&before, &after, &options).map_err(|counterexample| {
            let is_subject =
                |body: &&Function| before.globals[body.global()].name.to_string() == counterexample.function;
            let subject = before.functions().find(is_subject).expect("a counterexample names a function");
            (subject.global(), format!("its result does not refine what it was given\n{counterexample}"))
        });
        // The input's bodies no longer fit the globals.
        self.runner.originals = after.bodies;
        verdict.map(drop)
    }
}

//! The passes on the whole module, which run between the phases.
//!
//! Bodies are surveyed and rewritten in parallel. Only the decisions in between are serial.

use midge_analysis::{Analyses, verify_function};
use midge_interp::{RefinementOptions, module_refines};
use midge_ir::{EntitySet, Function, Global, Module};
use midge_transforms::library::Substitution;
use midge_transforms::switches::Table;
use midge_transforms::whole::{Accesses, Decisions, Supplies, Traffic};
use midge_transforms::{Changed, dce};
use rayon::prelude::*;

use crate::InternalError;
use crate::census::{Census, Mentions};
use crate::pipeline::{ModulePass, PASSES};
use crate::runner::{Progress, Runner};

/// A function that is still needed.
pub(crate) struct Member<'a> {
    pub body: &'a mut Function,
    pub progress: &'a mut Progress,
    pub mentions: &'a mut Mentions,
}

impl Member<'_> {
    /// The function itself, and the globals that it mentions.
    fn globals(&self) -> impl Iterator<Item = Global> {
        self.mentions.all().chain([self.body.global()])
    }
}

fn refresh(member: &mut Member, module: &Module) {
    member.progress.compact(member.body);
    *member.mentions = Mentions::of(member.body, module);
}

/// The module and its functions, in the module's order, while no phase has them.
pub(crate) struct Interlude<'a> {
    pub runner: &'a mut Runner,
    pub module: &'a mut Module,
    pub members: Vec<Member<'a>>,
}

impl Interlude<'_> {
    /// Makes constants of what it can, so that the early phase folds them before it inlines.
    pub fn before_early(mut self, census: &Census) {
        self.run(ModulePass::MergeConstants, |this| {
            let mut decisions = Decisions::default();
            decisions.merge_constants(this.module, &census.live);
            this.apply(&decisions, refresh)
        });
        let variables = self.select(census, |module, global| Accesses::can_settle(&module.globals[global]));
        self.settle_globals(&variables, refresh);
    }

    /// Decides about all variables, and then about all functions. The mentions are then out of date.
    pub fn before_late(mut self, census: &Census) -> [Decisions; 2] {
        let settled = self.settle_globals(&census.live, |_, _| {});
        let candidates = self.select(census, |module, global| {
            let data = &module.globals[global];
            census.knows_all_calls(global)
                && data.signature().is_some_and(|own| Traffic::can_reshape(module, own))
        });
        let mut decisions = Decisions::default();
        self.run(ModulePass::ReshapeFunctions, |this| {
            let survey = |body: &Function| Traffic::of(body, this.module, &candidates);
            let traffic = this.survey(&candidates, survey, |member| Traffic::unknown(member.globals()));
            decisions.reshape_functions(this.module, &candidates, &traffic);
            this.apply(&decisions, |_, _| {})
        });
        [settled, decisions]
    }

    /// Adds the globals that the finished bodies need.
    pub fn after_late(mut self) {
        self.run(ModulePass::StoreTables, |this| {
            let find = |Member { body, .. }: &Member, module: &Module| {
                body.values().filter_map(|value| Table::read_by(body, module, value)).collect()
            };
            this.supply(find, |table, body, supplies| {
                let address = supplies.constant(table.contents.clone());
                table.load_from(body, supplies.module(), address);
            })
        });
        self.run(ModulePass::SubstituteCalls, |this| {
            let find = |Member { body, mentions, .. }: &Member, module: &Module| {
                let is_concerned =
                    mentions.calls.iter().any(|&callee| Substitution::concerns(module, callee));
                if is_concerned { Substitution::find(body, module) } else { Vec::new() }
            };
            this.supply(find, |substitution, body, supplies| _ = substitution.make(body, supplies))
        });
    }

    /// The live globals that are `wanted`.
    fn select(&self, census: &Census, wanted: impl Fn(&Module, Global) -> bool) -> EntitySet<Global> {
        let mut selected = EntitySet::with_capacity(self.module.globals.len());
        selected.extend(census.live.iter().filter(|&global| wanted(self.module, global)));
        selected
    }

    fn settle_globals(
        &mut self,
        surveyed: &EntitySet<Global>,
        finish: fn(&mut Member, &Module),
    ) -> Decisions {
        let mut decisions = Decisions::default();
        self.run(ModulePass::SettleGlobals, |this| {
            let survey = |body: &Function| Accesses::of(body, this.module);
            let accesses = this.survey(surveyed, survey, |member| Accesses::unknown(member.mentions.all()));
            decisions.settle_globals(this.module, surveyed, &accesses);
            this.apply(&decisions, finish)
        });
        decisions
    }

    /// Surveys the functions that are, or mention, one of the `subjects`. Those that may not change are `unknown`.
    fn survey<T: Send>(
        &self,
        subjects: &EntitySet<Global>,
        survey: impl Fn(&Function) -> T + Sync,
        unknown: impl Fn(&Member) -> T + Sync,
    ) -> Vec<T> {
        let members =
            self.members.par_iter().filter(|member| member.globals().any(|global| subjects.contains(global)));
        let task = |member: &Member| {
            let _span = tracing::trace_span!("task", name = "survey").entered();
            if member.progress.is_exempt { unknown(member) } else { survey(member.body) }
        };
        members.map(task).collect()
    }

    /// Brings each function into line with `decisions`, and has `finish` see those that this changes.
    fn apply(&mut self, decisions: &Decisions, finish: fn(&mut Member, &Module)) -> Changed {
        if decisions.is_empty() {
            return Changed::No;
        }
        self.members.par_iter_mut().for_each(|member| {
            let _span = tracing::trace_span!("task", name = "apply").entered();
            let premises = decisions.premises(member.globals());
            if !premises.0.is_empty() && premises.apply(member.body, self.module) == Changed::Yes {
                member.progress.disturb();
                finish(member, self.module);
            }
        });
        Changed::Yes
    }

    /// Has `find` look for work in all functions at once, and then `fulfil` do each piece in order.
    fn supply<T: Send>(
        &mut self,
        find: impl Fn(&Member, &Module) -> Vec<T> + Sync,
        fulfil: impl Fn(T, &mut Function, &mut Supplies),
    ) -> Changed {
        let members = self.members.par_iter_mut().filter(|member| !member.progress.is_exempt);
        let mut work: Vec<_> = members
            .map(|member| {
                (tracing::trace_span!("task", name = "find").in_scope(|| find(member, self.module)), member)
            })
            .filter(|(found, _)| !found.is_empty())
            .collect();
        let mut supplies = Supplies::new(self.module);
        for (found, member) in &mut work {
            found.drain(..).for_each(|piece| fulfil(piece, member.body, &mut supplies));
        }
        work.par_iter_mut().for_each(|(_, member)| {
            let _span = tracing::trace_span!("task", name = "clean").entered();
            dce::run(member.body, &mut self.runner.context(self.module, None));
            member.progress.disturb();
            refresh(member, self.module);
        });
        Changed::when(!work.is_empty())
    }

    /// Does `work` if the pipeline has `step`, with the checks that the options ask for.
    fn run(&mut self, step: ModulePass, work: impl FnOnce(&mut Self) -> Changed) {
        let Some(id) = self.runner.options.pipeline.find_step(step) else { return };
        if !self.runner.may_run_another() {
            return;
        }
        let (pass, before) = (PASSES[id].name, self.runner.options.validate.then(|| self.snapshot()));
        let changed = tracing::trace_span!("pass", name = pass).in_scope(|| work(self));
        let outcome = self.check(before);
        let mut entries = self.runner.ledger.entries();
        entries.statistics.runs[id].0 += 1;
        entries.statistics.runs[id].1 += u64::from(changed == Changed::Yes);
        if let Err((global, message)) = outcome {
            let function = self.module.globals[global].name.to_string();
            entries.errors.push((global, InternalError { function, pass, message }));
        }
    }

    /// A copy of the module with the bodies in place.
    fn snapshot(&self) -> Module {
        let mut module = self.module.clone();
        self.members.iter().for_each(|member| module.define(member.body.clone()));
        module
    }

    /// Verifies the bodies, and compares what other modules can see of them with what they were `before`.
    fn check(&mut self, before: Option<Module>) -> Result<(), (Global, String)> {
        if self.runner.options.verify_each || before.is_some() {
            for member in &self.members {
                verify_function(self.module, member.body, &mut Analyses::default())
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

//! The prover: decides the comparisons, bounds checks and overflow checks that the surrounding code settles.
//!
//! One walk of the dominator tree assumes each branch's condition on the way down and forgets it on the way up.
//! It keeps a [range and known bits](midge_ir::Facts) for each value, and relations between values in an
//! [inequality graph](midge_analysis::Inequalities). What it needs of a loop, it guesses, assumes at the header,
//! and keeps if every edge into the header upholds it. What it needs of a join, it shows for each way in.
//! Nothing is edited until the walk is over.
//!
//! Time: O(instructions). A nest of loops is walked a bounded number of times, and all searching draws on a
//! supply of steps that is proportional to the function's size.

mod cases;
mod conditions;
mod contracts;
mod decisions;
mod explain;
mod findings;
mod guesses;
mod interest;
mod invariants;
mod knowledge;
mod leaders;
mod linear;
mod origins;
mod ranges;
mod remarks;
mod verdicts;
mod walk;

use std::rc::Rc;

use midge_analysis::{Dominators, Inequalities};
use midge_ir::{Block, EntitySet, Facts, Function, Module, Value};

use crate::inline::Callees;
use crate::{Changed, Context};
pub use contracts::{Contract, Contracts, Relation, Term, When};
use decisions::Decision;
pub use decisions::Tally;
use explain::Explanations;
pub use explain::{Explanation, Verdict, explain};
pub use findings::{Findings, Inequality, findings};
use guesses::Guesses;
use interest::Interest;
pub(crate) use interest::{gives_up, is_failure};
use knowledge::Knowledge;
use linear::Unknowns;

/// Any function may spend this many steps on searching, and [`STEPS_PER_VALUE`] more for each value.
const BASE_STEPS: u64 = 8_000;
const STEPS_PER_VALUE: u64 = 2;
/// Each check that guards a panic or abort earns this many more, since those are what is most often provable.
const STEPS_PER_CHECK: u64 = 3_000;
/// A function with at most this many values is surveyed for the range of its result alone.
const TINY: usize = 40;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    if context.remarks.are_wanted() {
        remarks::make(function, context);
    }
    let interest = Interest::new(function, context);
    if !interest.is_any {
        return Changed::No;
    }
    let contracts = Contracts { given: context.contracts.of(function).given.clone(), ..Contracts::default() };
    let mut prover = Prover::new(function, context, interest, contracts);
    prover.walk();
    let decisions = prover.decisions;
    decisions::apply(function, context, decisions)
}

/// Works out the function's [`Contract`], and which of its callees' wishes it grants, into the context. Only the result's attributes change.
pub fn survey(function: &mut Function, context: &mut Context) -> Changed {
    let (module, earlier) = (context.module, context.contracts.of(function));
    (earlier.own, earlier.granted) = Default::default();
    let own = contracts::deserves_contract(function, module).then(|| Contract::draft(function, module));
    let has_wishes = |global| {
        context
            .callees
            .and_then(|callees| callees.get(global))
            .is_some_and(|callee| !callee.summary.contract.wishes.is_empty())
    };
    let own = own.filter(|draft| !draft.is_empty() || function.value_bound() <= TINY);
    if own.is_none() && !function.values().any(|value| function.as_global(value).is_some_and(has_wishes)) {
        return Changed::No;
    }
    let (interest, promises) = (Interest::new(function, context), own.is_some());
    let mut prover = Prover::new(
        function,
        context,
        interest,
        Contracts { own: own.unwrap_or_default(), ..Contracts::default() },
    );
    prover.is_survey = true;
    prover.walk();
    prover.withdraw_from_escaping();
    prover.contracts.own.result = prover.results.filter(|facts| promises && !facts.is_any());
    context.contracts = Contracts { subject: Some(function.global()), ..prover.contracts };
    context.contracts.own.state_result(function, module)
}

/// Whether the flags of an operation may be believed.
///
/// An operation that breaks its flags gives poison, of which anything could be said. Were that kept, a relation with a
/// value that is poison and never used would carry it over to values that are not. So all that the prover keeps is
/// true of the program *without its flags*, where no operation gives poison. The two programs agree on whatever
/// is not poison, and only there are flags believed: for what a branch has tested, and, until the question is
/// answered, for the operands of what is being decided.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trust {
    Flags,
    ProofsOnly,
}

/// What has been assumed cannot all be true, so the code at hand never runs.
struct Contradiction;

struct Prover<'a> {
    function: &'a Function,
    module: &'a Module,
    callees: Option<&'a dyn Callees>,
    dominators: Rc<Dominators>,
    /// Whether the walk is only for the contracts, and decides nothing.
    is_survey: bool,
    contracts: Contracts,
    /// What the returns so far may give.
    results: Option<Facts>,
    explanations: Option<Explanations>,
    /// The condition or phi that is being assumed.
    reason: Option<Value>,
    knowledge: Knowledge,
    /// Each edge's reason is the condition, phi or operation that it comes from.
    graph: Inequalities<Value>,
    unknowns: Unknowns,
    guesses: Guesses,
    interest: Interest,
    /// The block being visited.
    block: Block,
    dead: EntitySet<Block>,
    decisions: Vec<Decision>,
    /// Whether the current question deserves proofs by cases.
    is_thorough: bool,
    /// How many proofs and cases the current one is nested in.
    nesting: u32,
    /// The steps that are left, counting down as those of the graph count up.
    steps: u64,
}

impl<'a> Prover<'a> {
    fn new<'m: 'a>(
        function: &'a Function,
        context: &mut Context<'m>,
        interest: Interest,
        contracts: Contracts,
    ) -> Self {
        let dominators = context.analyses.dominators(function);
        let checks_result = !contracts.own.promises.is_empty();
        let checks = function.blocks().filter(|&block| interest::is_failure(function, block)).count();
        Self {
            function,
            module: context.module,
            callees: context.callees,
            is_survey: false,
            contracts,
            results: None,
            explanations: None,
            reason: None,
            guesses: Guesses::new(
                function,
                context.module,
                &dominators,
                &mut context.analyses,
                checks_result,
            ),
            dominators,
            knowledge: Knowledge::new(function),
            graph: Inequalities::default(),
            unknowns: Unknowns::new(function),
            interest,
            block: function.entry(),
            dead: EntitySet::new(),
            decisions: Vec::new(),
            is_thorough: false,
            nesting: 0,
            steps: BASE_STEPS
                + STEPS_PER_VALUE * function.value_bound() as u64
                + STEPS_PER_CHECK * checks as u64,
        }
    }

    /// Does `work` with proofs by cases allowed.
    fn thoroughly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.is_thorough, true);
        let result = work(self);
        self.is_thorough = before;
        result
    }

    /// Counts `amount` steps, and says whether there were that many left.
    #[inline]
    fn spend(&mut self, amount: u64) -> bool {
        self.steps = self.steps.saturating_sub(amount);
        self.steps > self.graph.steps()
    }
}

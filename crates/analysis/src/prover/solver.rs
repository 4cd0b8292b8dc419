//! The state of one walk of the prover. The other modules each add one kind of reasoning to it.

use std::rc::Rc;

use midge_ir::{Block, EntitySet, Facts, Function, Module, Value};

use super::candidates::Candidates;
use super::knowledge::Knowledge;
use super::linear::Unknowns;
use super::products::Products;
use super::{Conclusion, Contract, Explanations, Prover, Relevance, Satisfied};
use crate::{Analyses, Dominators, Inequalities, is_failure};

/// Any function may spend this many steps on searching, and [`STEPS_PER_VALUE`] more for each value.
const BASE_STEPS: u64 = 8_000;
const STEPS_PER_VALUE: u64 = 2;
/// Each check that guards a panic or abort earns this many more, since such checks are most often provable.
const STEPS_PER_CHECK: u64 = 3_000;

/// What a walk is to find.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// What can be simplified.
    Conclusions,
    /// The function's own contract, and which preconditions its calls satisfy.
    Contract,
    /// Only the answers to the caller's questions.
    Queries,
}

/// Whether the flags of an operation may be believed.
///
/// An operation that breaks its flags gives poison, of which any fact is true. If the prover kept such a fact, a relation
/// with an unused poison value could carry it over to values that are not poison. So every fact that is kept holds of the
/// program *without its flags*, where no operation gives poison. The two programs agree on each value that is not poison,
/// so flags are believed only for such values: those that a branch has tested, and, for the duration of a query, the
/// operands of the instruction being decided.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    Flags,
    ProofsOnly,
}

/// What has been assumed cannot all be true, so the code at hand never runs.
pub(super) struct Contradiction;

pub(super) struct Solver<'a> {
    pub prover: Prover<'a>,
    pub function: &'a Function,
    pub module: &'a Module,
    pub dominators: Rc<Dominators>,
    pub goal: Goal,
    pub relevance: Relevance,
    pub candidates: Candidates,

    /// The block being visited.
    pub block: Block,
    /// The blocks that have been shown to be unreachable.
    pub dead: EntitySet<Block>,
    /// The condition or phi that is being assumed.
    pub reason: Option<Value>,
    pub knowledge: Knowledge,
    /// Each edge's reason is the condition, phi or operation that it comes from.
    pub graph: Inequalities<Value>,
    pub unknowns: Unknowns,
    /// Found when a proof first meets a product.
    pub products: Option<Products>,

    /// Whether the current question deserves proofs by cases.
    pub is_thorough: bool,
    /// How many proofs and cases the current one is nested in.
    pub nesting: u32,
    /// The budget, less the steps that were spent outside the graph. The graph counts its own.
    steps: u64,

    pub conclusions: Vec<Conclusion>,
    /// What no return has refuted so far of the function's draft contract.
    pub contract: Contract,
    /// What the returns so far may give.
    pub results: Option<Facts>,
    pub satisfied: Satisfied,
    pub explanations: Option<Explanations>,
}

impl<'a> Solver<'a> {
    pub fn new(
        prover: Prover<'a>,
        analyses: &mut Analyses,
        goal: Goal,
        relevance: Relevance,
        contract: Contract,
    ) -> Self {
        let Prover { module, function, .. } = prover;
        let dominators = analyses.dominators(function);
        let checks = function.blocks().filter(|&block| is_failure(function, block)).count();
        Self {
            prover,
            function,
            module,
            goal,
            relevance,
            candidates: Candidates::new(
                function,
                module,
                &dominators,
                analyses,
                !contract.postconditions.is_empty(),
            ),
            dominators,
            block: function.entry(),
            dead: EntitySet::new(),
            reason: None,
            knowledge: Knowledge::new(function),
            graph: Inequalities::default(),
            unknowns: Unknowns::new(function),
            products: None,
            is_thorough: false,
            nesting: 0,
            steps: BASE_STEPS
                + STEPS_PER_VALUE * function.value_bound() as u64
                + STEPS_PER_CHECK * checks as u64,
            conclusions: Vec::new(),
            contract,
            results: None,
            satisfied: Satisfied::default(),
            explanations: None,
        }
    }

    /// Does `work` with proofs by cases allowed.
    pub fn thoroughly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.is_thorough, true);
        let result = work(self);
        self.is_thorough = before;
        result
    }

    /// Counts `amount` steps, and says whether there were that many left.
    #[inline]
    pub fn spend(&mut self, amount: u64) -> bool {
        self.steps = self.steps.saturating_sub(amount);
        self.steps > self.graph.steps()
    }
}

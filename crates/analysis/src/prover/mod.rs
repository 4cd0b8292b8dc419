//! The prover: value range propagation and relational reasoning, which decide the comparisons, bounds checks and overflow
//! checks that the surrounding code settles.
//!
//! One walk of the dominator tree assumes each branch's condition on the way down and forgets it on the way up. It keeps
//! a [range and known bits](Facts) for each value, and relations between values in an [inequality graph](Inequalities), as
//! in ABCD (Bodík, Gupta and Sarkar, 2000). For a loop it proposes candidate invariants, assumes them at the header, and
//! drops those that some edge into the header does not uphold, as in Houdini (Flanagan and Leino, 2001). What it needs of
//! a join, it shows for each incoming edge.
//!
//! Time: O(instructions). A nest of loops is walked a bounded number of times, and all searching draws on a
//! budget of steps that is proportional to the function's size.
//!
//! ```
//! use midge_analysis::prover::Prover;
//! use midge_analysis::{Analyses, Comparison};
//! use midge_ir::{Predicate, Signedness};
//!
//! let module = midge_llvm::read(b"
//!     define void @f(i32 %i, i32 %n) {
//!       %small = icmp ult i32 %n, 10
//!       %below = icmp ult i32 %i, %n
//!       %both = and i1 %small, %below
//!       br i1 %both, label %body, label %out
//!     body:
//!       ret void
//!     out:
//!       ret void
//!     }")?;
//! let function = module.functions().next().unwrap();
//! let (&[i, n], body) = (function.params(), function.outgoing(function.entry())[0].block) else { panic!() };
//! let (prover, analyses) = (Prover::new(&module, function), &mut Analyses::default());
//! let in_range = Comparison { lhs: i, predicate: Predicate::Ule, rhs: n };
//! assert_eq!(prover.decide(analyses, body, in_range), Some(true));
//! assert_eq!(prover.decide(analyses, function.entry(), in_range), None);
//! assert_eq!(prover.facts(analyses, body, n).unwrap().bounds(Signedness::Unsigned), (1, 9));
//! # Ok::<(), midge_llvm::ReadError>(())
//! ```

mod candidates;
mod cases;
mod conclusions;
mod conditions;
mod contracts;
mod explain;
mod findings;
pub(crate) mod inequalities;
mod invariants;
mod knowledge;
mod leaders;
mod linear;
mod origins;
mod products;
mod ranges;
mod relevance;
mod solver;
mod walk;

use midge_ir::{Block, Facts, Function, Global, Module, SignatureId, Value};

pub use conclusions::Conclusion;
pub use contracts::{CalleeContracts, Contract, Operand, Relation, Satisfied, When};
use explain::Explanations;
pub use explain::{Explanation, Verdict};
pub use findings::{Findings, Inequality};
use relevance::Relevance;
use solver::{Contradiction, Goal, Solver, Trust};

#[cfg(doc)]
use crate::Inequalities;
use crate::{Analyses, Comparison};

/// Answers questions about one function, which must be swept and have no unreachable blocks. Each method walks the
/// whole function, so many questions are better asked in one [`Self::for_each_block`].
#[derive(Clone, Copy)]
pub struct Prover<'a> {
    module: &'a Module,
    function: &'a Function,
    callees: Option<&'a dyn CalleeContracts>,
    given: &'a [Relation],
}

impl<'a> Prover<'a> {
    /// A prover that knows nothing of the callers and callees of `function`.
    pub fn new(module: &'a Module, function: &'a Function) -> Self {
        Self { module, function, callees: None, given: &[] }
    }

    /// Makes it rely on the postconditions of the function's callees.
    pub fn with_callees(self, callees: &'a dyn CalleeContracts) -> Self {
        Self { callees: Some(callees), ..self }
    }

    /// Makes it assume relations between the parameters, which every caller must satisfy.
    pub fn assuming(self, given: &'a [Relation]) -> Self {
        Self { given, ..self }
    }

    /// Calls `visit` with what is known at the end of each block that the prover cannot show to be unreachable.
    pub fn for_each_block(self, analyses: &mut Analyses, mut visit: impl FnMut(Point)) {
        let mut solver =
            Solver::new(self, analyses, Goal::Queries, Relevance::everything(self), Contract::default());
        solver.walk(&mut |solver| visit(Point(solver)));
    }

    /// [What `value` can be](Point::facts) at the end of `block`. There is no answer for an unreachable block.
    pub fn facts(self, analyses: &mut Analyses, block: Block, value: Value) -> Option<Facts> {
        self.ask(analyses, block, |point| point.facts(value))
    }

    /// [The outcome of a comparison](Point::decide) at the end of `block`. There is no answer for an unreachable block.
    pub fn decide(self, analyses: &mut Analyses, block: Block, comparison: Comparison) -> Option<bool> {
        self.ask(analyses, block, |mut point| point.decide(comparison))
    }

    /// All that can be simplified in the function. The conclusions stay true while they are carried out, in order.
    pub fn conclusions(self, analyses: &mut Analyses) -> Vec<Conclusion> {
        let relevance = Relevance::new(&self);
        if !relevance.is_any {
            return Vec::new();
        }
        let mut solver = Solver::new(self, analyses, Goal::Conclusions, relevance, Contract::default());
        solver.walk(&mut |_| {});
        solver.conclusions
    }

    /// The part of a [`draft`](Contract::draft) that the function keeps, and the preconditions that its calls satisfy.
    pub fn check_contract(self, analyses: &mut Analyses, draft: Contract) -> (Contract, Satisfied) {
        let mut solver = Solver::new(self, analyses, Goal::Contract, Relevance::new(&self), draft);
        solver.walk(&mut |_| {});
        solver.withdraw_from_escaping();
        (
            Contract { result: solver.results.filter(|facts| !facts.is_any()), ..solver.contract },
            solver.satisfied,
        )
    }

    /// Why each comparison that a branch tests is decided or not, and all that was found on the way, for tools to show.
    pub fn explain(self, analyses: &mut Analyses) -> (Vec<Explanation>, Findings) {
        let mut solver =
            Solver::new(self, analyses, Goal::Conclusions, Relevance::new(&self), Contract::default());
        solver.explanations = Some(Explanations::default());
        solver.walk(&mut |_| {});
        let explanations = solver.explanations.unwrap_or_default();
        (explanations.finished, explanations.findings)
    }

    fn ask<T>(
        self,
        analyses: &mut Analyses,
        block: Block,
        question: impl Fn(Point) -> Option<T>,
    ) -> Option<T> {
        let mut answer = None;
        self.for_each_block(analyses, |point| {
            if point.block() == block {
                answer = question(point);
            }
        });
        answer
    }

    fn contract_of(&self, callee: Global) -> Option<(&'a Contract, SignatureId)> {
        self.callees?.contract(callee).filter(|(contract, _)| !contract.is_empty())
    }
}

/// What is known just before the terminator of one block. The values that are asked about must be available there, and
/// each answer holds unless one of them is poison.
pub struct Point<'s, 'a>(&'s mut Solver<'a>);

impl Point<'_, '_> {
    /// The block.
    pub fn block(&self) -> Block {
        self.0.block
    }

    /// The range and known bits of `value`, if it is an integer or pointer of at most 64 bits.
    pub fn facts(&self, value: Value) -> Option<Facts> {
        self.0.believed(value)
    }

    /// The outcome of comparing two values of one type, if it can be shown.
    pub fn decide(&mut self, comparison: Comparison) -> Option<bool> {
        self.0.thoroughly(|solver| solver.decide(comparison, Trust::Flags))
    }
}

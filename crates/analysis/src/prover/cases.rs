//! Proof by cases: what the graph cannot show outright may hold for each thing that a phi or select can be.
//!
//! A case of a phi assumes the conditions on the path from its block's immediate dominator to that edge. Their operands
//! cannot have been recomputed since, or else the phi would have been too.

use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{Block, Facts, Intrinsic, Op, Predecessor, Predicate, Type, Value};
use smallvec::SmallVec;

use super::relevance::subjects_of;
use super::{Contradiction, Solver, Trust};
use crate::{Comparison, Connective, Sum, is_failure};

/// How deeply proofs may nest, each within a case or a side condition of another.
const DEEPEST: u32 = 3;
/// How many of the values that a failed search met are tried as cases.
const ATTEMPTS: usize = 2;
/// How many blocks before an edge have their conditions assumed, and how many of a join's phis are bound.
const LONGEST_PATH: usize = 8;
const MOST_PHIS: usize = 16;
/// How far into each of those blocks assumptions are looked for.
const MOST_STATEMENTS: usize = 24;

impl Solver<'_> {
    /// Whether `goal` can be shown to be at least zero.
    pub(super) fn proves(&mut self, goal: Sum) -> bool {
        let (least, greatest) = self.graph.bounds(&goal);
        // Where the assumptions are contradictory, even a goal that its bounds rule out follows. That is worth a search
        // only within a case, or in a failure block.
        if least >= 0 || greatest < 0 && self.nesting == 0 && !self.is_in_failure_block() || !self.spend(1) {
            return least >= 0;
        }
        let proved = self.graph.proves(goal);
        if self.explanations.is_some() {
            self.trace_search(proved);
        }
        if proved {
            return true;
        }
        if self.nesting >= DEEPEST || !self.is_thorough {
            return false;
        }
        let mut choices: SmallVec<[Value; ATTEMPTS]> = SmallVec::new();
        for value in self.graph.met().take(24).filter_map(|unknown| self.unknowns.values[unknown.index()]) {
            if choices.len() < ATTEMPTS && self.has_cases(value) && !choices.contains(&value) {
                choices.push(value);
            }
        }
        self.nesting += 1;
        let proved = choices.into_iter().any(|value| self.proves_by_cases(value, goal));
        self.nesting -= 1;
        proved
    }

    /// Whether it is worth trying to show that the current block, being a failure, is never reached.
    pub(super) fn is_in_failure_block(&self) -> bool {
        self.is_thorough && is_failure(self.function, self.block)
    }

    fn has_cases(&self, value: Value) -> bool {
        let has_several = match *self.function.op(value) {
            Op::Phi { .. } => self.function.block_of(value).is_some_and(|block| self.is_small_join(block)),
            Op::Select { .. } | Op::Compare { .. } => true,
            Op::Intrinsic { intrinsic, .. } => {
                intrinsic <= Intrinsic::UMax || intrinsic == Intrinsic::USubSaturating
            }
            _ => false,
        };
        has_several && !self.knowledge.has(value, |known| known.is_split)
    }

    fn proves_by_cases(&mut self, value: Value, goal: Sum) -> bool {
        let count = if self.function.op(value).is_phi() { self.function.sources(value).len() } else { 2 };
        (0..count).all(|case| {
            self.spend(16)
                && self.in_scope(|this| {
                    this.knowledge.edit(value).is_split = true;
                    this.assume_case(value, case).is_err()
                        || this.proves(goal)
                        || this.splits_source(value, case, goal)
                })
        })
    }

    /// Also tries the cases of the source of `phi`, if only a contradiction can help. A search would not find that source,
    /// since it stops at bounds that rule out the goal, and no edge of the graph joins two constants.
    fn splits_source(&mut self, phi: Value, case: usize, goal: Sum) -> bool {
        let needs_contradiction = || self.graph.bounds(&goal).1 < 0 || self.is_in_failure_block();
        if self.nesting >= DEEPEST || !self.function.op(phi).is_phi() || !needs_contradiction() {
            return false;
        }
        let source = self.function.sources(phi)[case];
        self.nesting += 1;
        let proved = self.has_cases(source) && self.proves_by_cases(source, goal);
        self.nesting -= 1;
        proved
    }

    fn assume_case(&mut self, value: Value, case: usize) -> Result<(), Contradiction> {
        let function = self.function;
        match *function.op(value) {
            Op::Select { condition, if_true, if_false, .. } => {
                // The arm is read first, since the condition may speak of the remainder of a quotient in it.
                let arm = [if_true, if_false][case];
                self.linear(arm, Unsigned, Trust::ProofsOnly);
                self.suppose_condition(condition, case == 0)?;
                self.bind(value, arm)
            }
            Op::Compare { .. } => self.suppose_condition(value, case == 0),
            Op::Intrinsic { intrinsic, arguments: [lhs, rhs, _], .. } => {
                let predicate = match intrinsic {
                    Intrinsic::SMin => Predicate::Sle,
                    Intrinsic::SMax => Predicate::Sge,
                    Intrinsic::UMin => Predicate::Ule,
                    _ => Predicate::Uge,
                };
                let first = Comparison { lhs, predicate, rhs };
                self.assume([first, first.negated()][case], Trust::ProofsOnly, value)?;
                if intrinsic != Intrinsic::USubSaturating {
                    return self.bind(value, [lhs, rhs][case]);
                }
                if let [Some(own), Some(lhs), Some(rhs)] =
                    [value, lhs, rhs].map(|value| self.linear(value, Unsigned, Trust::ProofsOnly))
                    && let Some(result) = [lhs.minus(&rhs), Some(0.into())][case]
                {
                    self.graph.assume_equal(own, result, value);
                }
                Ok(())
            }
            _ => function.block_of(value).map_or(Ok(()), |join| self.assume_way_in(join, case, &[value])),
        }
    }

    /// The outcome of `condition`, if it is the same on every incoming edge of a nearby join whose paths test the same
    /// values.
    pub(super) fn decide_by_arrivals(&mut self, condition: Value) -> Option<bool> {
        let (function, subjects) = (self.function, subjects_of(self.function, condition));
        let is_informative = |block| match *function.op(function.terminator(block)) {
            Op::Branch { condition } => {
                subjects_of(function, condition).iter().any(|other| subjects.contains(other))
            }
            Op::Switch { value, .. } => subjects.contains(&value),
            _ => false,
        };
        let join = self.dominators.ancestors(self.block).take(LONGEST_PATH).find(|&join| {
            let edges = function.incoming(join);
            let tests_on_the_way = |edge: &Predecessor| self.way_to(join, edge.block).any(is_informative);
            edges.len() > 1
                && self.is_small_join(join)
                && (edges.iter().any(tests_on_the_way)
                    || function.phis(join).take(MOST_PHIS).any(|phi| {
                        subjects.contains(&phi)
                            || self.knowledge.has(phi, |known| known.narrowed_by.is_some())
                    }) && self.dominators.parent(join).is_some_and(is_informative))
        })?;
        let mut outcome = None;
        self.nesting += 1;
        let agree = (0..function.incoming(join).len()).all(|case| {
            self.spend(16)
                && self.in_scope(|this| {
                    this.assume_way_in(join, case, &subjects).is_err()
                        || this
                            .decide_parts(condition, DEEPEST)
                            .is_some_and(|holds| *outcome.get_or_insert(holds) == holds)
                })
        });
        self.nesting -= 1;
        outcome.filter(|_| agree)
    }

    /// The outcome of `condition`, from those of the comparisons that it is made of.
    fn decide_parts(&mut self, condition: Value, depth: u32) -> Option<bool> {
        let Some((connective, parts)) = Connective::of(self.function, condition).filter(|_| depth > 0) else {
            return self.outcome(condition);
        };
        let [first, second] = parts.map(|part| self.decide_parts(part, depth - 1));
        if [first, second].contains(&Some(connective.absorbing())) {
            Some(connective.absorbing())
        } else {
            first.and(second)
        }
    }

    /// Assumes that control came into `join` by edge number `case`, and binds the `wanted` phis and those in use.
    fn assume_way_in(&mut self, join: Block, case: usize, wanted: &[Value]) -> Result<(), Contradiction> {
        let function = self.function;
        self.assume_arrival(join, case)?;
        let is_wanted = |this: &Self, phi| {
            wanted.contains(&phi)
                || this.knowledge.get(phi).is_some()
                || [Unsigned, Signed]
                    .iter()
                    .any(|&signedness| this.unknowns.reading(phi, signedness).is_some())
        };
        for phi in function.phis(join).take(MOST_PHIS) {
            if is_wanted(self, phi) {
                self.knowledge.edit(phi).is_split = true;
                self.bind(phi, function.sources(phi)[case])?;
            }
        }
        Ok(())
    }

    /// Assumes that `condition` is `holds`. No branch has tested it, so it may be poison.
    fn suppose_condition(&mut self, condition: Value, holds: bool) -> Result<(), Contradiction> {
        if self.function.ty(condition) != Type::BOOL {
            return Ok(());
        }
        self.refine(condition, Facts::exactly(1, holds.into()), Trust::ProofsOnly)?;
        Comparison::of(self.function, condition, holds)
            .map_or(Ok(()), |comparison| self.assume(comparison, Trust::ProofsOnly, condition))
    }

    /// Assumes that control came into `join` by its edge number `index`.
    pub(super) fn assume_arrival(&mut self, join: Block, index: usize) -> Result<(), Contradiction> {
        let edge = self.function.incoming(join)[index];
        if self.dead.contains(edge.block) {
            return Err(Contradiction);
        }
        let path: SmallVec<[Block; LONGEST_PATH]> = self.way_to(join, edge.block).collect();
        for block in path.into_iter().rev() {
            self.assume_entry(block)?;
            self.assume_stated(block)?;
        }
        self.assume_edge(edge.block, edge.index as usize)
    }

    /// Assumes what `llvm.assume` states in `block`, if the current question deserves it.
    fn assume_stated(&mut self, block: Block) -> Result<(), Contradiction> {
        let (function, reach) = (self.function, if self.is_thorough { MOST_STATEMENTS } else { 0 });
        function.insts(block).take(reach).try_for_each(|inst| match *function.op(inst) {
            Op::Assume { condition } if self.spend(4) => self.assume_condition(condition, true),
            _ => Ok(()),
        })
    }

    /// The blocks that control has passed since the dominator of `join` if it comes `from` there, the last first.
    fn way_to(&self, join: Block, from: Block) -> impl Iterator<Item = Block> {
        let top = self.dominators.parent(join);
        self.dominators.ancestors(from).take_while(move |&block| Some(block) != top).take(LONGEST_PATH)
    }

    /// Assumes that `value` is `source`.
    fn bind(&mut self, value: Value, source: Value) -> Result<(), Contradiction> {
        let (Some(own), Some(given)) = (self.facts(value), self.facts(source)) else { return Ok(()) };
        if matches!(self.function.op(source), Op::Undef | Op::Poison) {
            return Ok(());
        }
        self.refine(source, own, Trust::ProofsOnly)?;
        for signedness in [Unsigned, Signed] {
            if let Some(unknown) = self.unknowns.reading(value, signedness)
                && let Some(sum) = self.linear(source, signedness, Trust::ProofsOnly)
            {
                // A constant becomes a bound, and the graph does not notice when bounds contradict its edges.
                if sum.terms().is_empty()
                    && (self.graph.proves_at_most(sum, unknown, -1)
                        || self.graph.proves_at_most(unknown, sum, -1))
                {
                    return Err(Contradiction);
                }
                self.graph.assume_equal(unknown.into(), sum, value);
            }
        }
        self.refine(value, given, Trust::ProofsOnly)
    }
}

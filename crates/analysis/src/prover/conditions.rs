//! Assuming and deciding comparisons, and the conditions that are made of them.

use crate::{Comparison, Connective, Sum, transfer};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{BinaryOp, Block, CallKind, Facts, Op, Predicate, Signedness, Value};

use super::{Contradiction, Solver, Trust, When};

/// How many of the latest facts of the form `a ≠ b` are searched.
const RECENT: usize = 16;
/// The default of a switch with more cases than this gets no facts from them.
const MOST_CASES: usize = 32;

impl Solver<'_> {
    /// Assumes what taking edge number `index` out of `from` shows.
    pub(super) fn assume_edge(&mut self, from: Block, index: usize) -> Result<(), Contradiction> {
        let function = self.function;
        match *function.op(function.terminator(from)) {
            Op::Branch { condition } => self.assume_condition(condition, index == 0),
            Op::Call { kind: CallKind::Invoke, .. } if index == 0 => {
                self.assume_postconditions(function.terminator(from), When::Always)
            }
            Op::Switch { value, cases } if index > 0 => {
                let case =
                    Comparison { lhs: value, predicate: Predicate::Eq, rhs: function.list(cases)[index - 1] };
                self.assume(case, Trust::Flags, value)
            }
            Op::Switch { value, cases } if cases.len() <= MOST_CASES => {
                // A range loses a number only at one of its ends, so the cases go from each end in turn.
                let mut cases: smallvec::SmallVec<[Value; 16]> = function.list(cases).into();
                cases.sort_unstable_by_key(|&case| function.as_u64(case));
                let Some(mut rest) = self.believed(value) else { return Ok(()) };
                for &case in cases.iter().chain(cases.iter().rev()) {
                    let others = self.facts(case).and_then(|case| case.satisfying(Predicate::Ne));
                    rest = others.map_or(Some(rest), |others| rest.intersect(others)).ok_or(Contradiction)?;
                }
                self.knowledge.unequal.extend(cases.iter().map(|&case| (value, case)));
                self.refine(value, rest, Trust::Flags)
            }
            _ => Ok(()),
        }
    }

    /// Assumes that `condition`, which is not poison, is `holds`.
    pub(super) fn assume_condition(&mut self, condition: Value, holds: bool) -> Result<(), Contradiction> {
        if self.relevance.isolated.contains(condition) {
            return Ok(());
        }
        self.reason = Some(condition);
        self.refine(condition, Facts::exactly(1, holds.into()), Trust::Flags)
    }

    /// Assumes what follows from `condition` being `holds`.
    pub(super) fn follow_condition(
        &mut self,
        condition: Value,
        holds: bool,
        depth: u32,
    ) -> Result<(), Contradiction> {
        match *self.function.op(condition) {
            Op::Compare { predicate, lhs, rhs, .. } => {
                let predicate = if holds { predicate } else { predicate.negated() };
                self.assume_within(Comparison { lhs, predicate, rhs }, Trust::Flags, condition, depth - 1)
            }
            Op::ExtractValue { aggregate, index: 1 } if !holds => {
                if let Some((_, signedness, ..)) = self.checked_operation(aggregate) {
                    self.knowledge.edit(aggregate).is_exact[signedness as usize] = true;
                }
                Ok(())
            }
            _ => {
                if let Some((value, range)) = self.range_of_either(condition, holds) {
                    self.refine(value, range, Trust::Flags)?;
                }
                self.refine_operands(condition, Facts::exactly(1, holds.into()), depth - 1)
            }
        }
    }

    /// The range of a value, if `condition` being `holds` shows only that one of two tests of it against constants is.
    fn range_of_either(&self, condition: Value, holds: bool) -> Option<(Value, Facts)> {
        let function = self.function;
        let (_, parts) =
            Connective::of(function, condition).filter(|(connective, _)| connective.absorbing() == holds)?;
        let [a, b] = parts.map(|part| Comparison::of(function, part, holds));
        let (a, b) = a.zip(b).filter(|(a, b)| a.lhs == b.lhs)?;
        Some((a.lhs, a.range_of_lhs(function)?.union(b.range_of_lhs(function)?)))
    }

    /// Assumes `comparison`, because of `reason`.
    pub(super) fn assume(
        &mut self,
        comparison: Comparison,
        trust: Trust,
        reason: Value,
    ) -> Result<(), Contradiction> {
        self.assume_within(comparison, trust, reason, 3)
    }

    fn assume_within(
        &mut self,
        comparison: Comparison,
        trust: Trust,
        reason: Value,
        depth: u32,
    ) -> Result<(), Contradiction> {
        let Comparison { lhs, predicate, rhs } = comparison;
        self.reason = Some(reason);
        let (Some(left), Some(right)) = (self.facts_under(lhs, trust), self.facts_under(rhs, trust)) else {
            return Ok(());
        };
        self.refine_within(lhs, right.satisfying(predicate).ok_or(Contradiction)?, trust, depth)?;
        if self.function.op(rhs).is_constant() && right.as_constant().is_some() {
            if predicate == Predicate::Ne {
                self.knowledge.unequal.push((lhs, rhs));
                self.assume_unequal_to_constant(comparison, trust, reason);
            } else if predicate != Predicate::Eq
                && self
                    .facts_under(lhs, trust)
                    .is_some_and(|left| transfer::compare(predicate, left, right).is_none())
            {
                // The bound would cut the range in two, so only the graph can keep it.
                self.assume_order(comparison, trust, reason);
            }
            return Ok(());
        }
        self.refine_within(rhs, left.satisfying(predicate.swapped()).ok_or(Contradiction)?, trust, depth)?;
        match predicate {
            Predicate::Eq => self.assume_equal(lhs, rhs, trust, reason),
            Predicate::Ne => self.assume_unequal(lhs, rhs, trust, reason),
            _ => self.assume_order(comparison, trust, reason),
        }
        Ok(())
    }

    fn assume_order(&mut self, order: Comparison, trust: Trust, reason: Value) {
        let (low, gap, high) = order.as_order();
        let gap = gap.max(self.are_unequal(low, high).into());
        if let Some(room) = self.room(low, high, order.predicate.signedness(), trust) {
            self.graph.assume(room.offset(-gap), reason);
        }
        if gap == 0 && trust == Trust::Flags {
            self.knowledge.at_most.push((low, high, order.predicate.signedness()));
            self.unite_cycles(low);
        }
    }

    /// The difference `high − low`, as a sum.
    fn room(&mut self, low: Value, high: Value, signedness: Signedness, trust: Trust) -> Option<Sum> {
        let low = self.linear(low, signedness, trust)?;
        self.linear(high, signedness, trust)?.minus(&low)
    }

    /// The orders in which it is worth relating two values.
    fn orders_of(&self, a: Value, b: Value) -> &'static [Signedness] {
        let may_be_signed = |value| {
            self.function.ty(value).is_int()
                && self.believed(value).is_some_and(|facts| !facts.is_non_negative())
        };
        if self.unknowns.has_signed() && (may_be_signed(a) || may_be_signed(b)) {
            &[Unsigned, Signed]
        } else {
            &[Unsigned]
        }
    }

    fn assume_equal(&mut self, a: Value, b: Value, trust: Trust, reason: Value) {
        for &signedness in self.orders_of(a, b) {
            if let Some(difference) = self.room(a, b, signedness, trust) {
                self.graph.assume_equal(difference, 0.into(), reason);
            }
        }
        if trust == Trust::Flags {
            self.unite(a, b);
            self.unite_cycles(a);
        }
    }

    /// Values that differ are strictly ordered if they are ordered at all.
    fn assume_unequal(&mut self, a: Value, b: Value, trust: Trust, reason: Value) {
        self.knowledge.unequal.push((a, b));
        for &signedness in self.orders_of(a, b) {
            self.make_strict(a, b, signedness, trust, reason);
        }
    }

    /// Assumes `lhs ≠ rhs` for a constant `rhs`. The range of `lhs` has that already, but if `lhs` is a sum, the
    /// inequality graph can pass it on to the terms.
    fn assume_unequal_to_constant(
        &mut self,
        Comparison { lhs, rhs, .. }: Comparison,
        trust: Trust,
        reason: Value,
    ) {
        if matches!(self.function.op(lhs), Op::Binary { op: BinaryOp::Add, .. }) {
            self.make_strict(lhs, rhs, Unsigned, trust, reason);
        }
    }

    fn make_strict(&mut self, a: Value, b: Value, signedness: Signedness, trust: Trust, reason: Value) {
        let Some(room) = self.room(a, b, signedness, trust) else { return };
        if let Some(room) = [Some(room), room.times(-1)].into_iter().flatten().find(|&room| self.proves(room))
        {
            self.graph.assume(room.offset(-1), reason);
        }
    }

    fn are_unequal(&self, a: Value, b: Value) -> bool {
        self.knowledge.unequal.iter().rev().take(RECENT).any(|&pair| pair == (a, b) || pair == (b, a))
    }

    /// The outcome of `comparison`, if it can be shown.
    pub(super) fn decide(&mut self, comparison: Comparison, trust: Trust) -> Option<bool> {
        let Comparison { lhs, predicate, rhs } = comparison;
        let (left, right) = (self.facts_under(lhs, trust)?, self.facts_under(rhs, trust)?);
        if let Some(outcome) = transfer::compare(predicate, left, right) {
            return Some(outcome);
        }
        if predicate.is_equality() && self.are_unequal(lhs, rhs) {
            return Some(predicate == Predicate::Ne);
        }
        if let Some(outcome) = self.decide_by_origins(comparison) {
            return Some(outcome);
        }
        let is_null_test = matches!(self.function.op(rhs), Op::Zero);
        // A test for overflow compares a value with what is made from it.
        let are_related = [(lhs, rhs), (rhs, lhs)].into_iter().any(|(whole, part)| {
            matches!(*self.function.op(whole), Op::Binary { lhs, rhs, .. } if lhs == part || rhs == part)
        });
        if is_null_test
            || !self.spend(1)
            || !are_related && (self.is_unrelated(lhs) || self.is_unrelated(rhs))
        {
            return None;
        }
        self.in_scope(|this| match predicate {
            Predicate::Eq | Predicate::Ne => this.orders_of(lhs, rhs).iter().find_map(|&signedness| {
                let equal = this.decide_equality(lhs, rhs, signedness, trust)?;
                Some(equal == (predicate == Predicate::Eq))
            }),
            _ => {
                let (low, gap, high) = comparison.as_order();
                let room = this.room(low, high, predicate.signedness(), trust)?.offset(-gap);
                let holds = this.proves(room);
                (holds || this.proves(room.times(-1)?.offset(-1))).then_some(holds)
            }
        })
    }

    /// The outcome of a check against a constant length, if nothing that is too large can flow into it.
    fn decide_by_origins(&self, Comparison { lhs, predicate, rhs }: Comparison) -> Option<bool> {
        let bound = self.function.as_u64(rhs).filter(|_| {
            self.is_thorough && self.nesting == 0 && matches!(self.function.op(rhs), Op::Int(_))
        })?;
        let (limit, outcome) = match predicate {
            Predicate::Ult => (bound.checked_sub(1)?, true),
            Predicate::Ugt => (bound, false),
            _ => return None,
        };
        self.comes_from_at_most(lhs, limit).then_some(outcome)
    }

    fn decide_equality(&mut self, a: Value, b: Value, signedness: Signedness, trust: Trust) -> Option<bool> {
        let rise = self.room(a, b, signedness, trust)?;
        let (ordered, reverse) = [(rise, rise.times(-1)?), (rise.times(-1)?, rise)]
            .into_iter()
            .find(|&(room, _)| self.proves(room))?;
        if self.proves(ordered.offset(-1)) { Some(false) } else { self.proves(reverse).then_some(true) }
    }

    /// Whether `comparison`, which is an order, can be shown to hold.
    pub(super) fn proves_order(&mut self, comparison: Comparison, trust: Trust) -> bool {
        let Comparison { lhs, predicate, rhs } = comparison;
        let by_range = self
            .facts_under(lhs, trust)
            .zip(self.facts_under(rhs, trust))
            .and_then(|(left, right)| transfer::compare(predicate, left, right));
        by_range.filter(|&holds| holds || !self.is_in_failure_block()).unwrap_or_else(|| {
            let (low, gap, high) = comparison.as_order();
            self.in_scope(|this| {
                this.room(low, high, predicate.signedness(), trust)
                    .is_some_and(|room| this.proves(room.offset(-gap)))
            })
        })
    }
}

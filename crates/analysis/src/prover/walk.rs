//! The walk of the dominator tree, and the repeated walks that check the candidate invariants of a loop nest.

use midge_ir::{Block, CallKind, Facts, Flags, Op, Value};
use smallvec::SmallVec;

use super::conclusions::Conclusion;
use super::knowledge::Scope;
use super::{Contradiction, Goal, Solver, Trust, When};
use crate::Comparison;

/// Dropping one candidate may refute another. After this many rounds, all that are left are dropped.
const ROUNDS: usize = 5;
/// A block with more edges from one switch than this learns nothing from them.
const MOST_SHARED_CASES: usize = 16;

/// What visiting a block again costs, in steps of search.
const VISIT_STEPS: u64 = 8;

/// What a walk is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// To decide things, under candidates that have been verified.
    Decide,
    /// To verify the candidates of the loop with this header, and of those within it.
    Verify(Block),
}

impl Solver<'_> {
    /// Walks the function, and calls `at_end` at the end of each block that may be reached.
    pub(super) fn walk(&mut self, at_end: &mut dyn FnMut(&mut Self)) {
        self.assume_given(self.prover.given);
        self.walk_from(self.function.entry(), Purpose::Decide, at_end);
    }

    /// Visits what `root` dominates. Says whether every candidate that was assumed was also upheld.
    fn walk_from(&mut self, root: Block, purpose: Purpose, at_end: &mut dyn FnMut(&mut Self)) -> bool {
        let (dominators, loops) = (self.dominators.clone(), self.candidates.loops.clone());
        // What is assumed in a block holds only in those that it dominates.
        let is_skipped = |this: &Self, block| match (purpose, &loops) {
            (Purpose::Verify(header), Some(loops)) => {
                !this.candidates.checked.contains(block)
                    || !loops.innermost(header).is_some_and(|nest| loops.contains(nest, block))
            }
            _ => false,
        };
        let (mut scopes, mut upheld) = (SmallVec::<[Scope; 16]>::new(), true);
        let mut rest = dominators.subtree(root);
        while let Some(&block) = rest.first() {
            let depth = (dominators.depth(block) - dominators.depth(root)) as usize;
            if let Some(&scope) = scopes.get(depth) {
                self.leave(scope);
                scopes.truncate(depth);
            }
            scopes.push(self.enter());
            let reached = if is_skipped(self, block) {
                Err(Contradiction)
            } else {
                self.visit(block, purpose, &mut upheld)
            };
            if reached.is_ok() {
                at_end(self);
            }
            let (done, later) =
                rest.split_at(if reached.is_ok() { 1 } else { dominators.subtree(block).len() });
            if reached.is_err() && purpose == Purpose::Decide {
                self.dead.extend(done.iter().copied());
            }
            rest = later;
        }
        self.leave(scopes[0]);
        upheld
    }

    fn visit(&mut self, block: Block, purpose: Purpose, upheld: &mut bool) -> Result<(), Contradiction> {
        let function = self.function;
        self.block = block;
        if purpose == Purpose::Decide {
            if self.candidates.headers.get(&block).is_some_and(|header| !header.is_settled) {
                self.settle(block);
                self.block = block;
            }
            let is_cut_off = block != function.entry()
                && function.predecessors(block).all(|from| self.dead.contains(from));
            let entry = if is_cut_off { Err(Contradiction) } else { self.assume_entry(block) };
            entry.inspect_err(|_| self.conclusions.push(Conclusion::Unreachable(block)))?;
            if self.goal == Goal::Conclusions && function.has_phis(block) {
                self.conclude_of_header(block);
            }
            for inst in function.insts(block) {
                match (self.goal, *function.op(inst)) {
                    (Goal::Conclusions, _) => self.examine(inst),
                    (Goal::Contract, Op::Call { .. }) => self.check_preconditions(inst),
                    (Goal::Contract, Op::Return { value }) => self.check_return(block, value.expand()),
                    _ => {}
                }
                // A callee's postconditions hold once it has returned, so if they are contradictory, it never returns.
                let never = function
                    .next_inst(inst)
                    .filter(|_| matches!(function.op(inst), Op::Call { .. }))
                    .unwrap_or(inst);
                self.learn_from(inst).inspect_err(|_| self.conclusions.push(Conclusion::Undefined(never)))?;
            }
        } else {
            self.spend(VISIT_STEPS);
            self.assume_entry(block)?;
            function.insts(block).try_for_each(|inst| self.learn_from(inst))?;
        }
        if self.candidates.loops.is_some() {
            for index in 0..function.outgoing(block).len() {
                *upheld &= self.check_edge(block, index);
            }
        }
        Ok(())
    }

    /// Walks the loop at `header` until every candidate that is left in it has been upheld.
    fn settle(&mut self, header: Block) {
        let is_sound = (0..ROUNDS)
            .any(|_| self.spend(1) && self.walk_from(header, Purpose::Verify(header), &mut |_| {}));
        let loops = self.candidates.loops.clone().expect("the loops are found if any has candidates");
        for block in
            loops.innermost(header).map_or(&[][..], |nest| loops.blocks(nest)).iter().chain([&header])
        {
            if let Some(inner) = self.candidates.headers.get_mut(block) {
                inner.is_settled = true;
                inner.candidates.retain(|_| is_sound);
            }
        }
    }

    /// Assumes what holds on entry to `block`: what its one edge shows, or its loop's invariants.
    pub(super) fn assume_entry(&mut self, block: Block) -> Result<(), Contradiction> {
        let function = self.function;
        match function.incoming(block) {
            [] => Ok(()),
            [edge] => self.assume_edge(edge.block, edge.index as usize),
            edges @ [first, ..]
                if edges.len() <= MOST_SHARED_CASES
                    && edges.iter().all(|edge| edge.block == first.block && edge.index > 0) =>
            {
                let Op::Switch { value, cases } = *function.op(function.terminator(first.block)) else {
                    return Ok(());
                };
                let each = edges.iter().map(|edge| self.facts(function.list(cases)[edge.index as usize - 1]));
                each.reduce(|a, b| Some(a?.union(b?)))
                    .flatten()
                    .map_or(Ok(()), |any| self.refine(value, any, Trust::Flags))
            }
            _ if self.is_small_join(block) => self.assume_common_range(block),
            _ => self.assume_invariants(block),
        }
    }

    /// If every edge into `join` compares one value with a constant, assumes that one of those comparisons holds.
    fn assume_common_range(&mut self, join: Block) -> Result<(), Contradiction> {
        let function = self.function;
        let range_on = |&edge| {
            Comparison::on_edge(function, edge)
                .and_then(|test| Some((test.lhs, test.range_of_lhs(function)?)))
        };
        let unite = |a: Option<(Value, Facts)>, b: Option<(Value, Facts)>| {
            a.zip(b).filter(|(a, b)| a.0 == b.0).map(|(a, b)| (a.0, a.1.union(b.1)))
        };
        let common = function.incoming(join).iter().map(range_on).reduce(unite).flatten();
        common.map_or(Ok(()), |(value, facts)| self.refine(value, facts, Trust::Flags))
    }

    /// Assumes what having run `inst` shows.
    #[inline]
    fn learn_from(&mut self, inst: Value) -> Result<(), Contradiction> {
        let function = self.function;
        let non_zero = match *function.op(inst) {
            Op::Assume { condition } => return self.assume_condition(condition, true),
            Op::Call { kind: CallKind::Plain | CallKind::Tail | CallKind::NoTail, .. } => {
                return self.assume_postconditions(inst, When::Always);
            }
            Op::Binary { op, rhs, .. } if op.is_division() => rhs,
            Op::Load { address, access } | Op::Store { address, access, .. } if !access.volatile => {
                let base = match *function.op(address) {
                    Op::Address { flags, base, .. } if flags.contains(Flags::IN_BOUNDS) => base,
                    _ => address,
                };
                if !self.relevance.tested_for_null.contains(base)
                    || !crate::objects_avoid_null(self.module, function, function.ty(base))
                {
                    return Ok(());
                }
                base
            }
            _ => return Ok(()),
        };
        let Some(width) = super::ranges::width_of(self.module, function.ty(non_zero)) else { return Ok(()) };
        self.refine(non_zero, Facts::range(width, 1, u64::MAX), Trust::Flags)
    }
}

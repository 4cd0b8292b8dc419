//! The walk of the dominator tree, and the rounds in which a nest of loops has its guesses checked.

use midge_analysis::{Sum, Unknown};
use midge_ir::Signedness;
use midge_ir::{Block, CallKind, CastOp, Facts, Flags, Op, Predecessor, Predicate, Value};
use smallvec::SmallVec;

use super::conditions::Comparison;
use super::decisions::Decision;
use super::guesses::{Guess, Motion};
use super::knowledge::Scope;
use super::{Contradiction, Prover, Trust, When};

/// Dropping one guess may refute another. After this many rounds, all that are left are dropped.
const ROUNDS: usize = 5;
/// A block with more edges from one switch than this learns nothing from them.
const MOST_SHARED_CASES: usize = 16;

/// A header with more instructions than this is not searched for its test.
const LONGEST_HEADER: usize = 32;

/// What visiting a block again costs, in steps of search.
const VISIT_STEPS: u64 = 8;

/// What a walk is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// To decide things, under guesses that have been verified.
    Decide,
    /// To verify the guesses of the loop with this header, and of those within it.
    Verify(Block),
}

impl Prover<'_> {
    pub(super) fn walk(&mut self) {
        self.assume_given(&self.contracts.given.clone());
        self.walk_from(self.function.entry(), Purpose::Decide);
    }

    /// Visits what `root` dominates. Says whether every guess that was assumed was also upheld.
    fn walk_from(&mut self, root: Block, purpose: Purpose) -> bool {
        let (dominators, loops) = (self.dominators.clone(), self.guesses.loops.clone());
        let is_outside = |block| match (purpose, &loops) {
            (Purpose::Verify(header), Some(loops)) => {
                !loops.innermost(header).is_some_and(|nest| loops.contains(nest, block))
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
            let reached =
                if is_outside(block) { Err(Contradiction) } else { self.visit(block, purpose, &mut upheld) };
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
            if self.guesses.headers.get(&block).is_some_and(|header| !header.is_settled) {
                self.settle(block);
                self.block = block;
            }
            let is_cut_off = block != function.entry()
                && function.predecessors(block).all(|from| self.dead.contains(from));
            let entry = if is_cut_off { Err(Contradiction) } else { self.assume_entry(block) };
            entry.inspect_err(|_| self.decisions.push(Decision::Unreachable(block)))?;
            for inst in function.insts(block) {
                match *function.op(inst) {
                    _ if !self.is_survey => self.judge(inst),
                    Op::Call { .. } => self.consider_wishes(inst),
                    Op::Return { value } => self.check_return(block, value.expand()),
                    _ => {}
                }
                // A callee's promises speak of after it returns, so if they cannot be true, it does not.
                let never = function
                    .next_inst(inst)
                    .filter(|_| matches!(function.op(inst), Op::Call { .. }))
                    .unwrap_or(inst);
                self.learn_from(inst).inspect_err(|_| self.decisions.push(Decision::Undefined(never)))?;
            }
        } else {
            self.spend(VISIT_STEPS);
            self.assume_entry(block)?;
            function.insts(block).try_for_each(|inst| self.learn_from(inst))?;
        }
        if self.guesses.loops.is_some() {
            for index in 0..function.outgoing(block).len() {
                *upheld &= self.check_edge(block, index);
            }
        }
        Ok(())
    }

    /// Walks the loop at `header` until every guess that is left in it has been upheld.
    fn settle(&mut self, header: Block) {
        let is_sound = (0..ROUNDS).any(|_| self.spend(1) && self.walk_from(header, Purpose::Verify(header)));
        let loops = self.guesses.loops.clone().expect("the loops are found if any has guesses");
        for block in
            loops.innermost(header).map_or(&[][..], |nest| loops.blocks(nest)).iter().chain([&header])
        {
            if let Some(inner) = self.guesses.headers.get_mut(block) {
                inner.is_settled = true;
                inner.guesses.retain(|_| is_sound);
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
        let range_on = |edge: &Predecessor| {
            let Op::Branch { condition } = *function.op(function.terminator(edge.block)) else { return None };
            let Op::Compare { predicate, lhs, rhs, .. } = *function.op(condition) else { return None };
            let bound = Facts::exactly(
                function.ty(rhs).int_width().filter(|&width| width <= 64)?,
                function.as_u64(rhs)?,
            );
            Some((lhs, bound.satisfying(if edge.index == 0 { predicate } else { predicate.negated() })?))
        };
        let unite = |a: Option<(Value, Facts)>, b: Option<(Value, Facts)>| {
            a.zip(b).filter(|(a, b)| a.0 == b.0).map(|(a, b)| (a.0, a.1.union(b.1)))
        };
        let common = function.incoming(join).iter().map(range_on).reduce(unite).flatten();
        common.map_or(Ok(()), |(value, facts)| self.refine(value, facts, Trust::Flags))
    }

    fn assume_invariants(&mut self, block: Block) -> Result<(), Contradiction> {
        let function = self.function;
        // What the only way into a loop shows is true all through it.
        let mut entries =
            function.incoming(block).iter().filter(|edge| !self.dominators.dominates(block, edge.block));
        if let (Some(entry), None) = (entries.next(), entries.next()) {
            self.assume_edge(entry.block, entry.index as usize)?;
        }
        let Some(header) = self.guesses.headers.get(&block) else { return Ok(()) };
        let (motions, guesses) = (header.motions.clone(), header.guesses.clone());
        if !guesses.is_empty() {
            // The first trip has tested the starts.
            let start_of = |value| motions.iter().find(|motion| motion.phi == value)?.start;
            self.vouch_for_test(block, |value| {
                start_of(value).filter(|&start| !function.op(start).is_constant())
            });
        }
        for motion in motions {
            if let Some(facts) = self.evident_range(motion) {
                self.knowledge.set_range(motion.phi, facts, Some(motion.phi));
            }
        }
        for &guess in &guesses {
            if let Guess::Counter(phi, signedness) = guess {
                self.knowledge.edit(phi).is_exact[signedness as usize] = true;
                self.facts(phi)
                    .into_iter()
                    .for_each(|facts| self.assume_bounds(phi, facts, signedness, Trust::ProofsOnly));
            }
        }
        if !guesses.is_empty() {
            self.vouch_for_test(block, Some);
        }
        guesses.into_iter().try_for_each(|guess| match guess {
            Guess::Order(order) => self.assume(order, Trust::ProofsOnly, order.lhs),
            Guess::Share { used, left, whole } => {
                self.spare(used, left, whole).into_iter().for_each(|spare| self.graph.assume(spare, used));
                Ok(())
            }
            Guess::Counter(..) => Ok(()),
        })
    }

    /// `whole - used - left`.
    fn spare(&mut self, used: Value, left: Value, whole: Value) -> Option<Sum> {
        let [used, left, whole] =
            [used, left, whole].map(|value| self.linear(value, Signedness::Unsigned, Trust::ProofsOnly));
        whole?.minus(&used?.plus(&left?)?)
    }

    /// What follows from how a phi moves, without any guess: its low bits, and the side of its start that it stays on.
    fn evident_range(&self, motion: Motion) -> Option<Facts> {
        let start = self.facts(motion.start?)?;
        let (known, residue) = start.congruence();
        let mut facts = Facts::any(start.width()).with_congruence(known.min(motion.steady_bits), residue)?;
        let is_int = self.function.ty(motion.phi).is_int();
        let sides = [
            (Predicate::Uge, motion.flags.contains(Flags::NUW)),
            (Predicate::Sge, is_int && motion.flags.contains(Flags::NSW) && !motion.falls),
            (Predicate::Sle, is_int && motion.flags.contains(Flags::NSW) && !motion.rises),
        ];
        for (predicate, _) in sides.into_iter().filter(|&(_, holds)| holds) {
            facts = facts.intersect(start.satisfying(predicate)?)?;
        }
        Some(facts)
    }

    /// Whether the range of `next` leaves the one that flags give its phi. It may then be poison, and an order that
    /// holds by its range need not hold by the phi's.
    fn strays(&self, motion: Motion, next: Value) -> bool {
        let by_flags = motion.flags.intersects(Flags::NO_WRAP) && self.function.ty(next).is_int();
        let ranges = by_flags.then(|| self.evident_range(motion).zip(self.facts(next))).flatten();
        ranges.is_some_and(|(evident, next)| {
            let is_outside = |signedness| {
                let ((floor, ceiling), (least, greatest)) =
                    (evident.bounds(signedness), next.bounds(signedness));
                least < floor || greatest > ceiling
            };
            !next.is_any() && [Signedness::Unsigned, Signedness::Signed].into_iter().any(is_outside)
        })
    }

    /// The values that `header` compares and branches on, before any extension, each with the order in which it is
    /// read, if nothing can stop it from getting there. Neither is then poison.
    fn certain_test(&self, header: Block) -> Option<[(Value, Signedness); 2]> {
        let function = self.function;
        let Op::Branch { condition } = *function.op(function.terminator(header)) else { return None };
        let Op::Compare { predicate, lhs, rhs, .. } = *function.op(condition) else { return None };
        let runs_on = |(count, inst): (usize, Value)| {
            count < LONGEST_HEADER && !matches!(function.op(inst), Op::Call { .. })
        };
        let unextended = |side| match *function.op(side) {
            Op::Cast { op: op @ (CastOp::SExt | CastOp::ZExt), value, .. }
                if function.block_of(side) == Some(header) =>
            {
                (value, if op == CastOp::SExt { Signedness::Signed } else { Signedness::Unsigned })
            }
            _ => (side, predicate.signedness()),
        };
        function.insts(header).enumerate().all(runs_on).then(|| [lhs, rhs].map(unextended))
    }

    /// Believes the flags of what `header` is certain to test, as `arriving` renames it.
    fn vouch_for_test(&mut self, header: Block, arriving: impl Fn(Value) -> Option<Value>) {
        for (value, signedness) in self.certain_test(header).into_iter().flatten() {
            if (self.function.op(value).is_phi() || self.function.block_of(value) != Some(header))
                && let Some(value) = arriving(value)
                && let Some(facts) = self.facts(value)
            {
                self.assume_bounds(value, facts, signedness, Trust::Flags);
            }
        }
    }

    /// The start and step of the counter `phi`, and its loop's number of trips.
    pub(super) fn counter(&mut self, phi: Value) -> Option<(Value, i128, Unknown)> {
        let block = self.function.block_of(phi)?;
        let header = self.guesses.headers.get(&block)?;
        let motion = header.motions.iter().find(|motion| motion.phi == phi)?;
        let (start, step) = (motion.start?, motion.step?);
        let trips = header.trips.unwrap_or_else(|| self.new_unknown(None, (0, 1 << 65)));
        self.guesses.headers.get_mut(&block)?.trips = Some(trips);
        Some((start, step, trips))
    }

    /// Drops the guesses that edge number `index` out of `from` does not uphold. Says whether none of them had been assumed.
    fn check_edge(&mut self, from: Block, index: usize) -> bool {
        let (function, edge) = (self.function, self.function.outgoing(from)[index]);
        let Some(header) = self.guesses.headers.get(&edge.block).filter(|header| !header.is_settled) else {
            return true;
        };
        let mut guesses = header.guesses.clone();
        let (before, is_back) = (guesses.len(), self.dominators.dominates(edge.block, from));
        let arriving = |value| match function.block_of(value) == Some(edge.block) {
            true => function.sources(value).get(edge.index as usize).copied().unwrap_or(value),
            false => value,
        };
        self.supposing(|this| {
            if guesses.is_empty() || this.assume_edge(from, index).is_err() {
                return;
            }
            this.vouch_for_test(edge.block, |value| Some(arriving(value)));
            let motions = this.guesses.headers[&edge.block].motions.iter();
            for phi in motions
                .filter(|motion| is_back && this.strays(**motion, arriving(motion.phi)))
                .map(|motion| motion.phi)
            {
                guesses.retain(|guess| !guess.orders(phi));
            }
            this.is_thorough = true;
            guesses.retain(|guess| match *guess {
                Guess::Order(order) => this.upholds(
                    Comparison { lhs: arriving(order.lhs), rhs: arriving(order.rhs), ..order },
                    Trust::ProofsOnly,
                ),
                Guess::Share { used, left, whole } => {
                    this.spare(arriving(used), arriving(left), whole).is_some_and(|spare| this.proves(spare))
                }
                Guess::Counter(phi, signedness) => {
                    !is_back || this.stays_a_counter(edge.block, phi, signedness)
                }
            });
        });
        self.is_thorough = false;
        let upheld = !is_back || guesses.len() == before;
        self.guesses.headers.entry(edge.block).or_default().guesses = guesses;
        upheld
    }

    /// Whether the counter `phi` neither wraps nor, by a flag of its step, becomes poison without that being noticed.
    fn stays_a_counter(&mut self, header: Block, phi: Value, signedness: Signedness) -> bool {
        let Some(&motion) = self.guesses.headers[&header].motions.iter().find(|motion| motion.phi == phi)
        else {
            return false;
        };
        let is_tested =
            self.certain_test(header).is_some_and(|sides| sides.iter().any(|&(side, _)| side == phi));
        let relied_on =
            motion.some_flags & if self.function.ty(phi).is_int() { Flags::NO_WRAP } else { Flags::NUW };
        let is_one_way = !(motion.rises && motion.falls);
        if is_tested
            && is_one_way
            && self.function.ty(phi).is_int()
            && motion.flags.contains(Flags::no_wrap(signedness))
            && (signedness == Signedness::Signed || !motion.falls)
        {
            return true;
        }
        let is_needed = |other: Signedness| {
            other == signedness || !is_tested && relied_on.contains(Flags::no_wrap(other))
        };
        (is_tested || relied_on.is_empty() || is_one_way && !(motion.falls && relied_on.contains(Flags::NUW)))
            && [Signedness::Unsigned, Signedness::Signed]
                .into_iter()
                .filter(|&other| is_needed(other))
                .all(|other| self.steps_exactly(phi, other))
    }

    /// Whether one more step of the counter `phi` stays within its type, here at the end of a trip.
    fn steps_exactly(&mut self, phi: Value, signedness: Signedness) -> bool {
        let (Some((_, step, _)), Some(facts)) = (self.counter(phi), self.facts(phi)) else { return false };
        let ((floor, ceiling), (least, greatest)) =
            (Facts::limits(facts.width(), signedness), facts.bounds(signedness));
        if floor <= least + step && greatest + step <= ceiling {
            return true;
        }
        let next = self.linear(phi, signedness, Trust::ProofsOnly).map(|now| now.offset(step));
        let room = if step < 0 {
            next.map(|next| next.offset(-floor))
        } else {
            next.and_then(|next| next.times(-1)).map(|less| less.offset(ceiling))
        };
        room.is_some_and(|room| self.proves(room))
    }

    /// Assumes what having run `inst` shows.
    #[inline]
    fn learn_from(&mut self, inst: Value) -> Result<(), Contradiction> {
        let function = self.function;
        let non_zero = match *function.op(inst) {
            Op::Assume { condition } => return self.assume_condition(condition, true),
            Op::Call { kind: CallKind::Plain | CallKind::Tail | CallKind::NoTail, .. } => {
                return self.assume_promises(inst, When::Always);
            }
            Op::Binary { op, rhs, .. } if op.is_division() => rhs,
            Op::Load { address, access } | Op::Store { address, access, .. } if !access.volatile => {
                let base = match *function.op(address) {
                    Op::Address { flags, base, .. } if flags.contains(Flags::IN_BOUNDS) => base,
                    _ => address,
                };
                if !self.interest.tested_for_null.contains(base)
                    || !midge_analysis::objects_avoid_null(self.module, function, function.ty(base))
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

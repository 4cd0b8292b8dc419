//! Assuming a loop's [candidate invariants](super::candidates) at its header, and checking them on each edge that leads
//! there.

use midge_ir::{BinaryOp, Block, CastOp, Facts, Flags, Op, Predicate, Signedness, Value};

use super::candidates::{Candidate, Evolution};
use super::knowledge::both;
use super::origins::is_length_increment;
use super::{Contradiction, Solver, Trust};
use crate::{Comparison, Sum, Unknown};

/// A header with more instructions than this is not searched for its test.
const LONGEST_HEADER: usize = 32;

/// A bound on the trips of any loop, above the most that a 64-bit counter can count.
const MOST_TRIPS: i128 = 1 << 65;

impl Solver<'_> {
    /// Assumes the remaining candidate invariants of the loop whose header is `block`.
    pub(super) fn assume_invariants(&mut self, block: Block) -> Result<(), Contradiction> {
        let function = self.function;
        // What the only way into a loop shows is true all through it.
        let mut entries =
            function.incoming(block).iter().filter(|edge| !self.dominators.dominates(block, edge.block));
        if let (Some(entry), None) = (entries.next(), entries.next()) {
            self.assume_edge(entry.block, entry.index as usize)?;
        }
        let Some(header) = self.candidates.headers.get(&block) else { return Ok(()) };
        let (evolutions, candidates) = (header.evolutions.clone(), header.candidates.clone());
        if !candidates.is_empty() {
            // The first iteration has branched on the phis' initial values, so those are not poison.
            let start_of = |value| evolutions.iter().find(|evolution| evolution.phi == value)?.start;
            self.trust_tested_values(block, |value| {
                start_of(value).filter(|&start| !function.op(start).is_constant())
            });
        }
        evolutions.into_iter().for_each(|evolution| self.assume_evolution(evolution));
        for &candidate in &candidates {
            if let Candidate::Counter(phi, signedness) = candidate {
                self.knowledge.edit(phi).is_exact[signedness as usize] = true;
                self.facts(phi)
                    .into_iter()
                    .for_each(|facts| self.assume_bounds(phi, facts, signedness, Trust::ProofsOnly));
            }
        }
        if !candidates.is_empty() {
            self.trust_tested_values(block, Some);
        }
        candidates.into_iter().try_for_each(|candidate| match candidate {
            Candidate::Order(order) => self.assume(order, Trust::ProofsOnly, order.lhs),
            Candidate::BoundedSum { used, left, whole } => {
                self.spare(used, left, whole).into_iter().for_each(|spare| self.graph.assume(spare, used));
                Ok(())
            }
            Candidate::FewTrips(phi, more) => {
                if let Some((trips, most)) = self.trips_until_below(phi, 1) {
                    self.graph.assume_at_most(trips, most, more.into(), phi);
                }
                Ok(())
            }
            Candidate::Counter(..) => Ok(()),
        })
    }

    /// `whole - used - left`.
    fn spare(&mut self, used: Value, left: Value, whole: Value) -> Option<Sum> {
        let [used, left, whole] =
            [used, left, whole].map(|value| self.linear(value, Signedness::Unsigned, Trust::ProofsOnly));
        whole?.minus(&used?.plus(&left?)?)
    }

    /// Assumes the facts that need no proof by induction: the low bits that a phi's steps preserve, and the bound by its
    /// initial value that the no-wrap flags of those steps imply.
    fn assume_evolution(&mut self, evolution: Evolution) {
        let Some((start, believed)) =
            evolution.start.and_then(|start| self.facts(start).zip(self.believed(start)))
        else {
            return;
        };
        let (known, residue) = start.congruence();
        let Some(steady) =
            Facts::any(start.width()).with_congruence(known.min(evolution.steady_bits), residue)
        else {
            return;
        };
        self.knowledge.set_range(evolution.phi, steady, Some(evolution.phi));

        let is_signed = self.function.ty(evolution.phi).is_int() && evolution.flags.contains(Flags::NSW);
        let sides = [
            (Predicate::Uge, evolution.flags.contains(Flags::NUW)),
            (Predicate::Sge, is_signed && !evolution.falls),
            (Predicate::Sle, is_signed && !evolution.rises),
        ];
        let ranges = sides.into_iter().filter(|&(_, holds)| holds).map(|(side, _)| believed.satisfying(side));
        if let Some(range) = ranges.reduce(both).flatten() {
            self.knowledge.set_range_unless_poison(evolution.phi, range);
        }
    }

    /// The operands of the comparison that `header` branches on, before any extension, each with its signedness. There is
    /// an answer only if control is sure to reach the branch, so neither operand is poison.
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

    /// Assumes the ranges that the flags give to the operands of the test in `header`, since branching on poison is
    /// undefined. `arriving` maps a phi to its value on the edge in hand.
    fn trust_tested_values(&mut self, header: Block, arriving: impl Fn(Value) -> Option<Value>) {
        for (value, signedness) in self.certain_test(header).into_iter().flatten() {
            if (self.function.op(value).is_phi() || self.function.block_of(value) != Some(header))
                && let Some(value) = arriving(value)
                && let Some(facts) = self.believed(value)
            {
                if !self.function.op(value).is_constant() {
                    self.knowledge.set_range(value, facts, self.reason);
                }
                self.assume_bounds(value, facts, signedness, Trust::Flags);
            }
        }
    }

    /// The start and step of the counter `phi`, and its loop's number of trips.
    pub(super) fn counter(&mut self, phi: Value) -> Option<(Value, i128, Unknown)> {
        let evolution = self.evolution(phi)?;
        Some((evolution.start?, evolution.step?, self.trips(phi)?))
    }

    fn evolution(&self, phi: Value) -> Option<Evolution> {
        let header = self.candidates.headers.get(&self.function.block_of(phi)?)?;
        header.evolutions.iter().find(|evolution| evolution.phi == phi).copied()
    }

    /// How many trips the loop of `phi` has made.
    fn trips(&mut self, phi: Value) -> Option<Unknown> {
        let block = self.function.block_of(phi)?;
        let trips = self
            .candidates
            .headers
            .get(&block)?
            .trips
            .unwrap_or_else(|| self.new_unknown(None, (0, MOST_TRIPS)));
        self.candidates.headers.get_mut(&block)?.trips = Some(trips);
        Some(trips)
    }

    /// The trip counter of the loop that divides `phi` in each iteration, and the most trips after which `phi` can still
    /// be at least `least`.
    fn trips_until_below(&mut self, phi: Value, least: i128) -> Option<(Unknown, i128)> {
        let Evolution { start, divisor, .. } = self.evolution(phi)?;
        // The bound must be the same wherever it is asked for, so it does not rest on what is known of the start here.
        let (divisor, greatest) =
            (divisor?, Facts::limits(self.function.ty(start?).int_width()?, Signedness::Unsigned).1);
        let greatest = match *self.function.op(start?) {
            Op::Cast { op: CastOp::ZExt, value, .. } => {
                Facts::limits(self.function.ty(value).int_width()?, Signedness::Unsigned).1
            }
            _ => greatest,
        };
        Some((self.trips(phi)?, (greatest / least).checked_ilog(divisor.into())?.into()))
    }

    /// Bounds the trip counter by `facts`, the range of `phi`, if each iteration divides `phi` by a constant.
    pub(super) fn bound_trips(&mut self, phi: Value, facts: Facts) {
        // Signed division moves a negative value upwards, so the bound does not apply to one.
        let is_signed =
            |&source: &Value| matches!(self.function.op(source), Op::Binary { op: BinaryOp::SDiv, .. });
        let least = facts.bounds(Signedness::Unsigned).0;
        if least > 0
            && self.evolution(phi).is_some_and(|evolution| evolution.divisor.is_some())
            && (facts.is_non_negative() || !self.function.sources(phi).iter().any(is_signed))
            && let Some((trips, most)) = self.trips_until_below(phi, least)
        {
            self.graph.assume_at_most(trips, most, 0, phi);
        }
    }

    /// Drops the candidates that edge number `index` out of `from` does not uphold. Returns false if one had already been assumed.
    pub(super) fn check_edge(&mut self, from: Block, index: usize) -> bool {
        let (function, edge) = (self.function, self.function.outgoing(from)[index]);
        let Some(header) = self.candidates.headers.get(&edge.block).filter(|header| !header.is_settled)
        else {
            return true;
        };
        let mut candidates = header.candidates.clone();
        let (before, is_back) = (candidates.len(), self.dominators.dominates(edge.block, from));
        let arriving = |value| match function.block_of(value) == Some(edge.block) {
            true => function.sources(value).get(edge.index as usize).copied().unwrap_or(value),
            false => value,
        };
        self.in_scope(|this| {
            if candidates.is_empty() || this.assume_edge(from, index).is_err() {
                return;
            }
            this.trust_tested_values(edge.block, |value| Some(arriving(value)));
            this.thoroughly(|this| {
                candidates.retain(|candidate| match *candidate {
                    Candidate::Order(order) => this.proves_order(
                        Comparison { lhs: arriving(order.lhs), rhs: arriving(order.rhs), ..order },
                        Trust::ProofsOnly,
                    ),
                    Candidate::BoundedSum { used, left, whole } => this
                        .spare(arriving(used), arriving(left), whole)
                        .is_some_and(|spare| this.proves(spare)),
                    Candidate::FewTrips(phi, more) => {
                        let spare = this.trips_until_below(phi, 1).and_then(|(trips, most)| {
                            Sum::from(most + i128::from(more) - 1).minus(&trips.into())
                        });
                        !is_back || spare.is_some_and(|spare| this.proves(spare))
                    }
                    Candidate::Counter(phi, signedness) => {
                        let is_length = || {
                            signedness == Signedness::Unsigned
                                && is_length_increment(function, arriving(phi), phi)
                        };
                        !is_back || is_length() || this.stays_a_counter(edge.block, phi, signedness)
                    }
                })
            });
        });
        let upheld = !is_back || candidates.len() == before;
        self.candidates.headers.entry(edge.block).or_default().candidates = candidates;
        upheld
    }

    /// Whether the next step of the counter `phi` does not wrap.
    fn stays_a_counter(&mut self, header: Block, phi: Value, signedness: Signedness) -> bool {
        let is_tested =
            self.certain_test(header).is_some_and(|sides| sides.iter().any(|&(side, _)| side == phi));
        // The next iteration branches on `phi`, and branching on poison is undefined, so a step with a no-wrap flag has
        // not wrapped.
        let is_promised = |evolution: &Evolution| {
            let is_one_way = !evolution.falls || !evolution.rises && signedness == Signedness::Signed;
            evolution.phi == phi && is_one_way && evolution.flags.contains(Flags::no_wrap(signedness))
        };
        is_tested
            && self.function.ty(phi).is_int()
            && self.candidates.headers[&header].evolutions.iter().any(is_promised)
            || self.steps_exactly(phi, signedness)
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
}

//! Candidate invariants for loops, proposed from how their phis change and from what they are compared with.
//!
//! A phi that changes by a constant may be a *counter*: its start plus its step times the number of trips, if it never
//! wraps. Any phi may stay on one side of its start, of another phi of its header, or of what a check compares it with.

use std::rc::Rc;

use midge_ir::Signedness::{self, Signed, Unsigned};
use midge_ir::{
    BinaryOp, Block, CastOp, EntitySet, Flags, Function, Intrinsic, Module, Op, Predicate, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ranges::width_of;
use super::relevance::{deserves_effort, is_small};
use crate::{Analyses, Comparison, Dominators, Loops, Unknown, guards_failure};

/// The most candidates for one header, and the most of its phis that get any.
const MOST_CANDIDATES: usize = 24;
const MOST_PHIS: usize = 8;
/// How many values are looked at, to find how a phi moves or which phis a check depends on.
const SEARCH: usize = 16;

/// How a phi changes from one iteration to the next.
#[derive(Clone, Copy)]
pub(super) struct Evolution {
    pub phi: Value,
    /// Its value on entry, if all entries agree.
    pub start: Option<Value>,
    /// If the entries disagree, one of their values that is available on all of them.
    likely_start: Option<Value>,
    /// What each trip adds, if that is a constant.
    pub step: Option<i128>,
    /// What each trip divides it by, if that is a constant above one.
    pub divisor: Option<u64>,
    /// How many of its low bits never change.
    pub steady_bits: u32,
    /// Whether some trip may add to it, or take from it.
    pub rises: bool,
    pub falls: bool,
    /// The flags that all its steps have.
    pub flags: Flags,
    /// Whether some check compares it, for each signedness.
    is_compared: [bool; 2],
    /// Whether a check other than the loop's own test compares it.
    is_checked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Candidate {
    /// This phi is a counter in this signedness.
    Counter(Value, Signedness),
    /// The left side is a phi. The right is one too, or is defined outside the loop.
    Order(Comparison),
    /// `used + left ≤ whole`, where the phi `used` starts at zero and the phi `left` starts at `whole`.
    BoundedSum { used: Value, left: Value, whole: Value },
    /// Each iteration divides this phi by a constant. The trips so far are at most the logarithm, to that base, of its
    /// largest possible initial value, plus this number.
    FewTrips(Value, u32),
}

/// The phis of one loop, and its candidate invariants.
#[derive(Default)]
pub(super) struct Header {
    pub evolutions: SmallVec<[Evolution; 2]>,
    /// The candidates that no edge has refuted.
    pub candidates: SmallVec<[Candidate; 4]>,
    /// Whether every edge has upheld them.
    pub is_settled: bool,
    /// The number of trips that have been made.
    pub trips: Option<Unknown>,
}

pub(super) struct Candidates {
    pub headers: FxHashMap<Block, Header>,
    pub loops: Option<Rc<Loops>>,
    /// The blocks with an edge on which candidates are checked, and their dominators.
    pub checked: EntitySet<Block>,
}

impl Candidates {
    /// Makes the candidates for all loops. With `checks_result`, what the function returns counts as checked.
    pub fn new(
        function: &Function,
        module: &Module,
        dominators: &Dominators,
        analyses: &mut Analyses,
        checks_result: bool,
    ) -> Self {
        let mut candidates = Self { headers: FxHashMap::default(), loops: None, checked: EntitySet::new() };
        for &block in dominators.preorder().iter().filter(|&&block| function.has_phis(block)) {
            let mut retreating = function
                .predecessors(block)
                .filter(|&from| dominators.order().is_retreating(from, block))
                .peekable();
            if retreating.peek().is_some() && retreating.all(|from| dominators.dominates(block, from)) {
                let tracked = function
                    .phis(block)
                    .filter(|&phi| width_of(module, function.ty(phi)).is_some_and(|width| width > 1));
                let evolutions = tracked
                    .take(MOST_PHIS)
                    .map(|phi| Evolution::of(function, dominators, block, phi))
                    .collect();
                candidates.headers.insert(block, Header { evolutions, ..Header::default() });
            }
        }
        if candidates.headers.is_empty() {
            return candidates;
        }
        for inst in dominators.preorder().iter().flat_map(|&block| function.insts(block)) {
            match *function.op(inst) {
                Op::Compare { predicate, lhs, rhs, .. } => {
                    let check = Comparison { lhs, predicate, rhs };
                    [check, check.swapped()]
                        .into_iter()
                        .for_each(|check| candidates.note_check(function, dominators, inst, check));
                }
                Op::Intrinsic { intrinsic, arguments: [lhs, ..], .. }
                    if let Some((_, signedness)) = intrinsic.overflowing() =>
                {
                    let predicate = Predicate::Ule.with_signedness(signedness);
                    candidates.note_check(
                        function,
                        dominators,
                        inst,
                        Comparison { lhs, predicate, rhs: inst },
                    );
                }
                Op::Switch { value: lhs, cases } if !cases.is_empty() && deserves_effort(function, inst) => {
                    let greatest = function.list(cases).iter().max_by_key(|&&case| function.as_u64(case));
                    if let Some(&rhs) = greatest {
                        candidates.note_check(
                            function,
                            dominators,
                            inst,
                            Comparison { lhs, predicate: Predicate::Ule, rhs },
                        );
                    }
                }
                Op::Cast { value: lhs, .. }
                    if function.ty(inst) == Type::BOOL && function.op(lhs).is_phi() =>
                {
                    // A flag that is tested may never have left the constant that it starts as.
                    if let Some(&rhs) = function
                        .sources(lhs)
                        .iter()
                        .take(SEARCH)
                        .find(|&&source| function.op(source).is_constant())
                    {
                        candidates.note_check(
                            function,
                            dominators,
                            inst,
                            Comparison { lhs, predicate: Predicate::Ne, rhs },
                        );
                    }
                }
                Op::Return { value } if checks_result => {
                    let behind: SmallVec<[Value; 4]> =
                        value.expand().into_iter().flat_map(|value| phis_behind(function, value)).collect();
                    for phi in behind {
                        let header =
                            function.block_of(phi).and_then(|block| candidates.headers.get_mut(&block));
                        header
                            .into_iter()
                            .flat_map(|header| &mut header.evolutions)
                            .for_each(|evolution| evolution.is_checked |= evolution.phi == phi);
                    }
                }
                _ => {}
            }
        }
        candidates.headers.values_mut().for_each(|header| header.propose_from_evolutions(function));
        for (&header, _) in candidates.headers.iter().filter(|(_, header)| !header.is_settled) {
            for from in function.predecessors(header) {
                dominators.ancestors(from).all(|block| candidates.checked.insert(block));
            }
        }
        candidates.loops = (!candidates.checked.is_empty()).then(|| analyses.loops(function));
        candidates
    }

    /// Proposes that each phi which the left side of `check` is computed from stays within its right side.
    fn note_check(&mut self, function: &Function, dominators: &Dominators, inst: Value, check: Comparison) {
        for phi in phis_behind(function, check.lhs) {
            let Some((block, header)) =
                function.block_of(phi).and_then(|block| Some((block, self.headers.get_mut(&block)?)))
            else {
                continue;
            };
            let Some(evolution) = header.evolutions.iter_mut().find(|evolution| evolution.phi == phi) else {
                continue;
            };
            let by_flags = if evolution.flags & Flags::NO_WRAP == Flags::NSW && function.ty(phi).is_int() {
                Signed
            } else {
                Unsigned
            };
            let signedness =
                if check.predicate.is_equality() { by_flags } else { check.predicate.signedness() };
            let is_own_test = check.lhs == phi && is_loop_test(function, dominators, block, inst);
            evolution.is_compared[signedness as usize] = true;
            if !is_own_test && !deserves_effort(function, inst) {
                continue;
            }
            evolution.is_checked |= !is_own_test;
            let Evolution { rises, falls, start, step, .. } = *evolution;
            if check.predicate.is_equality()
                && start == Some(check.rhs)
                && step.is_none()
                && function.as_u64(check.rhs).is_some()
            {
                for predicate in [Predicate::Ule, Predicate::Uge] {
                    header.propose(Candidate::Order(Comparison { lhs: phi, predicate, rhs: check.rhs }));
                }
            }

            let is_outside = function.block_of(check.rhs).is_none_or(|home| {
                home != block && dominators.dominates(home, block) && !function.op(check.rhs).is_terminator()
            });
            let is_zero = matches!(function.op(check.rhs), Op::Zero | Op::Undef | Op::Poison)
                || function.as_u64(check.rhs) == Some(0) && signedness == Unsigned;
            if !is_outside || is_zero || function.ty(check.rhs) != function.ty(phi) {
                continue;
            }
            let is_floor = signedness == Signed || !function.op(check.rhs).is_constant() && !rises;
            let orders = [
                (Predicate::Ule, rises),
                (Predicate::Ult, rises && !is_own_test),
                (Predicate::Uge, falls && is_floor),
            ];
            for (predicate, _) in orders.into_iter().filter(|&(_, is_worthwhile)| is_worthwhile) {
                header.propose(Candidate::Order(Comparison {
                    lhs: phi,
                    predicate: predicate.with_signedness(signedness),
                    rhs: check.rhs,
                }));
            }
        }
    }
}

impl Header {
    fn propose(&mut self, candidate: Candidate) {
        if self.candidates.len() < MOST_CANDIDATES && !self.candidates.contains(&candidate) {
            self.candidates.push(candidate);
        }
    }

    fn propose_from_evolutions(&mut self, function: &Function) {
        let from_checks = std::mem::take(&mut self.candidates);
        self.is_settled = !self.evolutions.iter().any(|evolution| evolution.is_checked);
        if self.is_settled {
            return;
        }
        let evolutions = self.evolutions.clone();
        for (evolution, signedness) in evolutions
            .iter()
            .flat_map(|evolution| [Unsigned, Signed].map(|signedness| (evolution, signedness)))
        {
            if !evolution.is_compared[signedness as usize] {
                continue;
            }
            let order = |predicate: Predicate, rhs| {
                Candidate::Order(Comparison {
                    lhs: evolution.phi,
                    predicate: predicate.with_signedness(signedness),
                    rhs,
                })
            };
            match (evolution.start, evolution.step) {
                (Some(_), Some(_)) => self.propose(Candidate::Counter(evolution.phi, signedness)),
                (Some(start), None) if !matches!(function.op(start), Op::Undef | Op::Poison) => {
                    let is_floor = function.as_u64(start) == Some(0) && signedness == Unsigned;
                    let orders = [
                        (Predicate::Ule, evolution.falls && !is_floor),
                        (Predicate::Uge, evolution.rises && !is_floor),
                    ];
                    orders
                        .into_iter()
                        .filter(|order| order.1)
                        .for_each(|(predicate, _)| self.propose(order(predicate, start)));
                }
                (None, _)
                    if let Some(start) =
                        evolution.likely_start.filter(|&start| !function.op(start).is_constant()) =>
                {
                    self.propose(order(if evolution.rises { Predicate::Uge } else { Predicate::Ule }, start))
                }
                _ => {}
            }
            let siblings = evolutions.iter().filter(|other| {
                other.phi != evolution.phi
                    && other.is_compared[signedness as usize]
                    && function.ty(other.phi) == function.ty(evolution.phi)
            });
            for other in siblings
                .filter(|other| evolution.step.is_none() && (evolution.is_checked || other.is_checked))
            {
                self.propose(order(Predicate::Ule, other.phi));
                let [own, theirs] = [evolution, other]
                    .map(|evolution| evolution.start.and_then(|start| function.as_u64(start)));
                if own.is_some() && own < theirs {
                    self.propose(order(Predicate::Ult, other.phi));
                }
            }
        }
        from_checks.into_iter().for_each(|candidate| self.propose(candidate));
        for evolution in evolutions.iter().filter(|evolution| evolution.divisor.is_some()) {
            (0..2).for_each(|more| self.propose(Candidate::FewTrips(evolution.phi, more)));
        }

        let starts_at_zero =
            |evolution: &&Evolution| evolution.start.is_some_and(|start| function.as_u64(start) == Some(0));
        let is_difference =
            |&source: &Value| matches!(function.op(source), Op::Binary { op: BinaryOp::Sub, .. });
        for left in
            evolutions.iter().filter(|evolution| function.sources(evolution.phi).iter().any(is_difference))
        {
            for used in evolutions
                .iter()
                .filter(starts_at_zero)
                .filter(|used| used.is_checked && used.phi != left.phi)
            {
                if let Some(whole) = left.start {
                    self.propose(Candidate::BoundedSum { used: used.phi, left: left.phi, whole });
                }
            }
        }
    }
}

impl Evolution {
    fn of(function: &Function, dominators: &Dominators, header: Block, phi: Value) -> Self {
        let sources = || function.sources(phi).iter().copied().zip(function.predecessors(header));
        let mut entries =
            sources().filter(|&(_, from)| !dominators.dominates(header, from)).map(|(source, _)| source);
        let start = entries
            .next()
            .filter(|&first| entries.all(|other| other == first) && !function.op(first).is_terminator());
        let is_available = |&source: &Value| {
            !function.op(source).is_terminator()
                && function
                    .block_of(source)
                    .is_none_or(|home| home != header && dominators.dominates(home, header))
        };
        let mut evolution = Self {
            phi,
            start,
            likely_start: sources()
                .take(SEARCH)
                .filter(|&(_, from)| start.is_none() && !dominators.dominates(header, from))
                .map(|(source, _)| source)
                .find(is_available),
            step: None,
            divisor: None,
            steady_bits: 64,
            rises: false,
            falls: false,
            flags: Flags::all(),
            is_compared: [false; 2],
            is_checked: false,
        };

        // The values on the paths back from the latch to the phi, each with the sum of the steps that follow it.
        let around =
            sources().filter(|&(_, from)| dominators.dominates(header, from)).map(|(source, _)| (source, 0));
        let mut ways: SmallVec<[(Value, i128); SEARCH]> = around.take(SEARCH + 1).collect();
        if let [(next, _)] = ways[..]
            && let Op::Binary { op, lhs, rhs, .. } = *function.op(next)
            && lhs == phi
        {
            evolution.divisor = match op {
                BinaryOp::UDiv | BinaryOp::SDiv => function
                    .as_int(rhs)
                    .filter(|divisor| !divisor.is_negative())
                    .and_then(|divisor| divisor.to_u64()),
                BinaryOp::LShr => function
                    .as_u64(rhs)
                    .filter(|&count| count < function.ty(phi).int_width().unwrap_or(0).into())
                    .map(|count| 1 << count),
                _ => None,
            }
            .filter(|&divisor| divisor > 1);
        }
        let (mut at, mut totals) = (0, None::<(i128, i128)>);
        while let Some(&(value, total)) = ways.get(at) {
            at += 1;
            let (earlier, step): (&[Value], _) = match *function.op(value) {
                _ if ways.len() > SEARCH => return evolution.unknown(),
                _ if value == phi => {
                    totals =
                        Some(totals.map_or((total, total), |(least, greatest)| {
                            (least.min(total), greatest.max(total))
                        }));
                    continue;
                }
                Op::Binary { op: BinaryOp::Add, flags, lhs, rhs } => {
                    evolution.flags &= flags;
                    (&[lhs], evolution.add(function, rhs, 1))
                }
                Op::ExtractValue { aggregate, index: 0 }
                    if let Op::Intrinsic { intrinsic, arguments: [lhs, rhs, _], .. } =
                        *function.op(aggregate)
                        && let Some((op @ (BinaryOp::Add | BinaryOp::Sub), _)) = intrinsic.overflowing() =>
                {
                    evolution.flags = Flags::empty();
                    (&[lhs], evolution.add(function, rhs, if op == BinaryOp::Add { 1 } else { -1 }))
                }
                Op::Address { flags, base, index, scale, offset } => {
                    evolution.flags &= flags;
                    let indexed =
                        index.map(|index| evolution.add(function, index, scale.into())).unwrap_or(Some(0));
                    evolution.add_constant(offset.into());
                    (&[base], indexed.map(|step| step + i128::from(offset)))
                }
                Op::Select { if_true, if_false, .. } => (&[if_true, if_false], Some(0)),
                Op::Phi { sources, .. }
                    if sources.len() <= SEARCH
                        && function
                            .block_of(value)
                            .is_some_and(|home| home != header && dominators.dominates(header, home)) =>
                {
                    (function.list(sources), Some(0))
                }
                _ => return evolution.unknown(),
            };
            let total = step.map_or(i128::MAX, |step| total.saturating_add(step));
            for way in earlier.iter().map(|&value| (value, total)) {
                if !ways.contains(&way) {
                    ways.push(way);
                }
            }
        }
        evolution.step = totals
            .filter(|&(least, greatest)| least == greatest && least.abs() < 1 << 24)
            .map(|(step, _)| step);
        evolution
    }

    fn unknown(self) -> Self {
        Self { steady_bits: 0, rises: true, falls: true, flags: Flags::empty(), ..self }
    }

    /// Records a step of `amount` times `scale`, and returns the step if it is a constant.
    fn add(&mut self, function: &Function, amount: Value, scale: i128) -> Option<i128> {
        let constant = |value| function.as_int(value)?.to_i64().map(|constant| i128::from(constant) * scale);
        if let Some(step) = constant(amount) {
            self.add_constant(step);
            return Some(step);
        }
        let amount =
            if let Op::Cast { op: CastOp::SExt, value, .. } = *function.op(amount) { value } else { amount };
        let choices: &[Value] = match *function.op(amount) {
            Op::Select { if_true, if_false, .. } => &[if_true, if_false],
            Op::Phi { sources, .. } if sources.len() <= SEARCH => function.list(sources),
            _ => &[amount],
        };
        for &choice in choices {
            match (constant(choice), function.op(choice)) {
                (Some(step), _) => self.add_constant(step),
                (None, Op::Cast { op: CastOp::ZExt, .. }) => self.add_constant(scale),
                (None, _) => [scale, -scale].into_iter().for_each(|step| self.add_constant(step)),
            }
        }
        None
    }

    fn add_constant(&mut self, step: i128) {
        self.steady_bits = self.steady_bits.min(step.trailing_zeros());
        self.rises |= step > 0;
        self.falls |= step < 0;
    }
}

/// Whether `test` seems to be what ends the loop at `header`, rather than a check that happens to come first in it.
fn is_loop_test(function: &Function, dominators: &Dominators, header: Block, test: Value) -> bool {
    let tests_at_bottom =
        |from| from != header && dominators.dominates(header, from) && function.outgoing(from).len() > 1;
    *function.op(function.terminator(header)) == Op::Branch { condition: test }
        && !guards_failure(function, header)
        && !(is_small(function) && function.predecessors(header).any(tests_at_bottom))
}

/// The phis that `value` is made from by steps that may keep an order.
fn phis_behind(function: &Function, value: Value) -> impl Iterator<Item = Value> {
    let mut found: SmallVec<[Value; SEARCH]> = SmallVec::from_slice(&[value]);
    let mut at = 0;
    while let Some(&value) = found.get(at) {
        at += 1;
        let operands: &[Value] = match *function.op(value) {
            Op::Binary { op: BinaryOp::Xor | BinaryOp::URem | BinaryOp::SRem, .. } => &[],
            Op::Binary { lhs, rhs, .. } => &[lhs, rhs],
            Op::Cast { value, .. }
            | Op::ExtractValue { aggregate: value, index: 0 }
            | Op::Address { base: value, .. } => &[value],
            Op::Select { if_true, if_false, .. } => &[if_true, if_false],
            Op::Intrinsic { intrinsic, arguments: [a, b, _], .. }
                if intrinsic <= Intrinsic::UMax || intrinsic.overflowing().is_some() =>
            {
                &[a, b]
            }
            Op::Phi { sources, .. } if sources.len() <= SEARCH / 2 => function.list(sources),
            _ => &[],
        };
        for &operand in operands {
            if found.len() < SEARCH && function.op(operand).is_instruction() && !found.contains(&operand) {
                found.push(operand);
            }
        }
    }
    found.into_iter().filter(|&value| function.op(value).is_phi())
}

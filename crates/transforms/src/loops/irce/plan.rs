//! Choosing the loops to split, and the outcome that each comparison is to have in each prefix.

use std::cmp::Ordering;

use midge_analysis::{Induction, Linear, TripCount, intrinsic_name, possible_bits};
use midge_ir::{BinaryOp, Block, Function, Module, Op, Predicate, Value};

use crate::loops::common::counter_test::{CounterTest, inner_tests};
use crate::loops::common::form::is_failing_exit;
use crate::loops::{Exit, Form, Hints, Shape, Transformation};
use crate::region;
use crate::tuning::irce::{FEWEST_TRIPS, LARGEST, SIZE_FOR_VECTORS, SIZE_PER_TEST, SMALL_INDEX};

/// The most iterations that a counter may take to come up to zero from just below.
const MOST_SKIPPED: i128 = 4;

/// A comparison, and the outcome that it is to have.
#[derive(Clone)]
pub(super) struct Assumption {
    pub counter_test: CounterTest,
    pub holds: bool,
    /// The block that leaves the loop if it has the other outcome.
    exit: Option<Block>,
}

impl Assumption {
    /// What is to hold of the counter and the bound.
    pub fn predicate(&self) -> Predicate {
        if self.holds { self.counter_test.predicate } else { self.counter_test.predicate.negated() }
    }

    /// How many iterations the counter is below zero, where an unsigned test takes it to be huge.
    fn iterations_below_zero(&self) -> Option<u32> {
        let (start, stride) = (self.counter_test.start.as_constant()?, self.counter_test.stride()?);
        let is_just_below = stride > 0 && (-MOST_SKIPPED * stride..0).contains(&start);
        (is_just_below && self.predicate() == Predicate::Ult).then(|| ((stride - 1 - start) / stride) as u32)
    }
}

/// How to split one loop.
pub(super) struct Plan {
    /// The trip count of the latch's exit.
    pub count: Option<TripCount>,
    /// How many iterations run first, with nothing assumed.
    pub skipped: u32,
    /// What is assumed in each prefix after those.
    pub prefixes: Vec<Vec<Assumption>>,
}

impl Plan {
    pub fn new(module: &Module, function: &Function, form: &Form, shape: &Shape) -> Option<Self> {
        let is_costly = |(at, inst)| {
            at > 2 * LARGEST
                || matches!(*function.op(inst), Op::Call { callee, .. } if intrinsic_name(module, function, callee).is_none())
        };
        let is_straight = shape.blocks.len() == 1;
        if !shape.is_innermost() || is_straight || shape.insts(function).enumerate().any(is_costly) {
            return None;
        }
        let planner =
            Planner { module, function, form, shape, induction: form.induction(module, function, shape) };
        let count = planner.induction.trip_count(function, shape.latch);
        let mut assumptions = planner.checks(count.is_some());
        let turning = planner.add_conditions(count.as_ref(), &mut assumptions);
        let budget = planner.budget(count.is_some(), &assumptions, turning.is_some())?;
        let is_short =
            count.as_ref().and_then(TripCount::as_constant).is_some_and(|trips| trips < FEWEST_TRIPS);
        let is_bounded = count.is_some()
            || assumptions.iter().any(|assumption| assumption.counter_test.stride().is_some());
        if is_short
            || !is_bounded
            || region::size(module, function, &shape.blocks).ok()? > budget.min(LARGEST)
            || shape.is_cold
            || !Hints::of(module, function, shape.latch).allow_growth(function, Transformation::Version)
        {
            return None;
        }
        let prefixes = match turning {
            Some((block, counter_test)) => [Ordering::Less, Ordering::Greater]
                .map(|side| planner.one_side(block, &counter_test, side, &assumptions))
                .into(),
            None => vec![assumptions],
        };
        let skipped = prefixes[0].iter().filter_map(Assumption::iterations_below_zero).max().unwrap_or(0);
        Some(Self { count, skipped, prefixes })
    }

    pub fn describe(&self) -> String {
        let main = self.prefixes.last().map_or(&[][..], Vec::as_slice);
        let checks = main.iter().filter(|assumption| assumption.exit.is_some()).count();
        format!(
            "split: the main part runs without {checks} of its exits and {} of its conditions",
            main.len() - checks
        )
    }
}

struct Planner<'a> {
    module: &'a Module,
    function: &'a Function,
    form: &'a Form,
    shape: &'a Shape,
    induction: Induction<'a>,
}

impl Planner<'_> {
    /// How large the loop may be for these assumptions to be worth a copy, if they can be at all.
    fn budget(&self, is_counted: bool, assumptions: &[Assumption], turns: bool) -> Option<usize> {
        let (function, shape) = (self.function, self.shape);
        // Without a trip count, the copy's own counter is one more test.
        let saved = (assumptions.len() + usize::from(turns)).checked_sub(usize::from(!is_counted))?;
        let exits = shape.exits.iter().filter(|exit| !is_counted || exit.from != shape.latch);
        let (removed, kept): (Vec<&Exit>, Vec<_>) =
            exits.partition(|exit| assumptions.iter().any(|check| check.exit == Some(exit.from)));
        let is_check = |exit: &&Exit| is_failing_exit(function, exit.to);
        let stores = || shape.insts(function).any(|inst| matches!(function.op(inst), Op::Store { .. }));
        // A loop that searches, or only reads until its input runs out, tends to end too soon to repay the tests in front.
        if saved == 0 || !kept.iter().all(is_check) || !removed.iter().all(is_check) && !stores() {
            return None;
        }
        match kept.is_empty() && self.may_vectorize() {
            true => Some(saved * SIZE_PER_TEST + SIZE_FOR_VECTORS),
            // One test alone costs next to nothing.
            false => (saved > 1).then_some(saved * SIZE_PER_TEST),
        }
    }

    /// Whether the iterations seem to depend on each other only through counters and reductions.
    fn may_vectorize(&self) -> bool {
        use BinaryOp::{Add, And, FAdd, FMul, Mul, Or, Sub, Xor};
        let (function, induction) = (self.function, &self.induction);
        self.shape.insts(function).all(|inst| match *function.op(inst) {
            Op::Store { address, .. } => !induction.is_invariant(function, address),
            Op::Phi { .. } if function.block_of(inst) == Some(self.shape.header) => matches!(
                function.op(induction.start_and_next(function, inst).1),
                Op::Binary { op: Add | Sub | Mul | And | Or | Xor | FAdd | FMul, .. }
                    | Op::Address { .. }
                    | Op::Intrinsic { .. }
                    | Op::Select { .. }
                    | Op::Phi { .. }
            ),
            _ => true,
        })
    }

    /// The assumptions that the exits with predictable tests are not taken. A latch with a trip count is left out.
    fn checks(&self, is_counted: bool) -> Vec<Assumption> {
        let exits = self.shape.exits.iter().filter(|exit| !is_counted || exit.from != self.shape.latch);
        let mut checks = Vec::<Assumption>::new();
        for check in exits.filter_map(|&exit| self.check(exit)) {
            // Only the trip count keeps a step that is not a constant from wrapping unseen.
            let is_foreseen = check.counter_test.step.as_constant().is_some()
                || is_counted && check.predicate() == Predicate::Ult;
            if is_foreseen
                && checks.iter().all(|other| other.counter_test.compare != check.counter_test.compare)
            {
                checks.push(check);
            }
        }
        checks
    }

    fn check(&self, Exit { from, index, .. }: Exit) -> Option<Assumption> {
        let (function, holds) = (self.function, index == 1);
        let Op::Branch { condition } = *function.op(function.terminator(from)) else { return None };
        if self.induction.is_invariant(function, condition) {
            return self.invariant(condition, holds, from);
        }
        let counter_test = CounterTest::of(self.module, &self.induction, function, condition);
        let counter_test = counter_test.or_else(|| self.at_its_greatest(condition, holds))?;
        // A counter that moves is not equal to its bound for long.
        Some(Assumption { counter_test, holds, exit: Some(from) })
            .filter(|check| check.counter_test.stride().is_none() || check.predicate() != Predicate::Eq)
    }

    /// A test that has been moved out of the loop, as a comparison of its result with zero.
    fn invariant(&self, condition: Value, holds: bool, from: Block) -> Option<Assumption> {
        let start = self.induction.recurrence(self.function, condition)?.start;
        let (ty, operands) = (self.function.ty(condition), [condition; 2]);
        let counter_test = CounterTest {
            compare: condition,
            predicate: Predicate::Ne,
            operands,
            ty,
            start,
            step: 0.into(),
            bound: 0.into(),
        };
        Some(Assumption { counter_test, holds, exit: Some(from) })
    }

    /// A bounds check of a masked or narrow index, as a check of the greatest value that the index may have.
    fn at_its_greatest(&self, compare: Value, holds: bool) -> Option<CounterTest> {
        let (function, induction) = (self.function, &self.induction);
        let Op::Compare { predicate, lhs, rhs, .. } = *function.op(compare) else { return None };
        let (predicate, index, length) = if induction.is_invariant(function, lhs) {
            (predicate.swapped(), rhs, lhs)
        } else {
            (predicate, lhs, rhs)
        };
        let is_upper_bound = predicate == if holds { Predicate::Ult } else { Predicate::Uge };
        if !is_upper_bound || function.op(length).is_constant() || !function.ty(length).is_int() {
            return None;
        }
        let fixed = |value| {
            induction
                .recurrence(function, value)
                .filter(|found| found.is_invariant())
                .map(|found| found.start)
        };
        let start = match *function.op(index) {
            Op::Binary { op: BinaryOp::And, lhs, rhs, .. } => fixed(rhs).or_else(|| fixed(lhs))?,
            _ => i128::from(
                Some(possible_bits(self.module, function, index)).filter(|&most| most <= SMALL_INDEX)?,
            )
            .into(),
        };
        let (ty, operands) = (function.ty(index), [index, length]);
        Some(CounterTest { compare, predicate, operands, ty, start, step: 0.into(), bound: fixed(length)? })
    }

    /// Adds the assumption that each condition which changes its outcome near the loop's end still has its first outcome.
    /// Returns a condition that changes elsewhere, with the block that branches on it.
    fn add_conditions(
        &self,
        count: Option<&TripCount>,
        assumptions: &mut Vec<Assumption>,
    ) -> Option<(Block, CounterTest)> {
        let (function, count) = (self.function, count?);
        let mut turning = None;
        for counter_test in inner_tests(self.module, &self.induction, function, self.shape) {
            let branch = Op::Branch { condition: counter_test.compare };
            let block =
                self.shape.blocks.iter().find(|&&block| *function.op(function.terminator(block)) == branch);
            if self.turns_late(&counter_test, count) {
                assumptions.push(Assumption {
                    holds: counter_test.outcome(Ordering::Less),
                    counter_test,
                    exit: None,
                });
            } else if let Some(&block) = block.filter(|_| !counter_test.predicate.is_equality()) {
                turning.get_or_insert((block, counter_test));
            }
        }
        turning
    }

    /// Whether the counter seems to meet its bound near the last iteration.
    fn turns_late(&self, counter_test: &CounterTest, count: &TripCount) -> bool {
        let Some((gap, stride)) = counter_test.gap(self.function).zip(counter_test.stride()) else {
            return false;
        };
        let ends = |sum: &Linear| {
            sum.terms().iter().filter(|term| term.1 > 0).map(|term| term.0.value).collect::<Vec<_>>()
        };
        match gap.as_constant().zip(count.as_constant()) {
            Some((gap, trips)) => gap / stride.abs() > i128::from(trips - trips / 8).saturating_sub(2),
            None => ends(&gap).iter().any(|end| ends(&count.distance).contains(end)),
        }
    }

    /// The assumptions for the iterations on one `side` of the bound of `turning`, which `block` branches on.
    fn one_side(
        &self,
        block: Block,
        turning: &CounterTest,
        side: Ordering,
        common: &[Assumption],
    ) -> Vec<Assumption> {
        let holds = turning.outcome(side);
        let other_arm = self.function.outgoing(block)[usize::from(holds)].block;
        // A check that does not run on this side may well not hold there.
        let runs = |assumption: &&Assumption| {
            self.function.incoming(other_arm).len() > 1
                || assumption.exit.is_none_or(|exit| !self.form.dominators.dominates(other_arm, exit))
        };
        common
            .iter()
            .filter(runs)
            .cloned()
            .chain([Assumption { counter_test: turning.clone(), holds, exit: None }])
            .collect()
    }
}

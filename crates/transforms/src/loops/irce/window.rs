//! The code in front of a split loop, which works out for how many iterations some assumptions hold.
//!
//! An assumption must hold in the prefix's first iteration. It then does so until its counter meets the bound, or
//! the end of its type. That distance, over the step, is the number of the last iteration that it allows.

use midge_analysis::Linear;
use midge_ir::{BinaryOp, Facts, Function, Intrinsic, Module, Op, Predicate, Signedness, Type, Value};

use super::plan::{Assumption, Plan};
use crate::loops::common::prefix::Prefix;
use crate::loops::{Expander, Shape};

/// How far apart the indices may be that one test covers.
const WIDEST_SPREAD: i128 = 100;

/// The prefixes of `plan`, whose lengths are worked out in the loop's preheader.
pub(super) fn prefixes(function: &mut Function, module: &Module, shape: &Shape, plan: &Plan) -> Vec<Prefix> {
    let mut prefixes = Vec::from_iter((plan.skipped > 0).then(|| Prefix::first(function, plan.skipped)));
    let types = plan.prefixes.iter().flatten().map(|assumption| assumption.counter_test.ty);
    let types = types.chain(plan.count.as_ref().map(|count| count.ty));
    let ty = types.max_by_key(|ty| ty.int_width()).expect("a plan assumes something");
    let mut expander = shape.in_preheader(function, module).freezing();
    let trips = plan.count.as_ref().map(|count| {
        let trips = expander.trip_count(count);
        expander.resize(trips, Signedness::Unsigned, ty)
    });
    let mut done = expander.constant(plan.skipped.into(), ty);
    for (at, assumptions) in plan.prefixes.iter().enumerate() {
        let remaining = trips.map(|trips| expander.binary(BinaryOp::Sub, trips, done));
        let is_entered = expander.function.bool(true);
        let mut window = Window { expander: &mut expander, done, is_entered, last: remaining, length: None };
        tests(assumptions).iter().for_each(|test| window.narrow(test));
        let (last, is_entered) = (window.last(), window.is_entered);
        let is_main = at + 1 == plan.prefixes.len();
        if !is_main {
            done = window.iterations_done_afterwards(last);
        }
        prefixes.push(Prefix {
            is_entered,
            last,
            ends_loop: remaining
                .map(|remaining| expander.emit(Op::compare(Predicate::Eq, last, remaining), Type::BOOL)),
            outcomes: assumptions
                .iter()
                .map(|assumption| (assumption.counter_test.compare, assumption.holds))
                .collect(),
            is_likely_whole: is_main,
        });
    }
    prefixes
}

/// A test that `predicate` holds between `bound` and every number from the counter to the counter plus `spread`.
struct Test<'a> {
    predicate: Predicate,
    ty: Type,
    start: Linear,
    spread: i128,
    step: &'a Linear,
    bound: &'a Linear,
}

impl Test<'_> {
    /// Widens this to cover `other` too, if both are checks of nearby indices against one length.
    fn absorb(&mut self, other: &Self) -> Option<()> {
        let is_alike = [self.predicate, other.predicate] == [Predicate::Ult; 2]
            && (self.ty, self.step, self.bound) == (other.ty, other.step, other.bound)
            && self.ty.int_width() >= Some(8);
        let lead = other.start.minus(&self.start)?.as_constant().filter(|_| is_alike)?;
        let spread = Some(self.spread.max(lead) - lead.min(0)).filter(|&spread| spread <= WIDEST_SPREAD)?;
        (self.start, self.spread) = (self.start.offset(lead.min(0)), spread);
        Some(())
    }
}

/// As few tests as cover `assumptions`. Those whose steps are not constants come last.
fn tests(assumptions: &[Assumption]) -> Vec<Test<'_>> {
    let mut tests = Vec::<Test>::new();
    for assumption @ Assumption { counter_test, .. } in assumptions {
        let (predicate, start) = (assumption.predicate(), counter_test.start);
        let test = Test {
            predicate,
            ty: counter_test.ty,
            start,
            spread: 0,
            step: &counter_test.step,
            bound: &counter_test.bound,
        };
        if !tests.iter_mut().any(|earlier| earlier.absorb(&test).is_some()) {
            tests.push(test);
        }
    }
    tests.sort_by_key(|test| test.step.as_constant().is_none());
    tests
}

/// How far a counter may go.
enum Room {
    Below(Value),
    UpTo(Value),
}

/// The entry condition and the length of a prefix, which each added test restricts.
struct Window<'e, 'f> {
    expander: &'e mut Expander<'f>,
    /// How many iterations come before it.
    done: Value,
    is_entered: Value,
    /// Limits on the number of its last iteration, and on how many it has. The second saves a subtraction in each test.
    last: Option<Value>,
    length: Option<Value>,
}

impl Window<'_, '_> {
    fn narrow(&mut self, test: &Test) {
        let Test { predicate, ty, .. } = *test;
        let [start, step, bound] =
            [&test.start, test.step, test.bound].map(|sum| self.expander.linear(sum, ty));
        let done = self.expander.resize(self.done, Signedness::Unsigned, ty);
        let progress = self.expander.binary(BinaryOp::Mul, done, step);
        let lowest = self.expander.binary(BinaryOp::Add, start, progress);
        let highest = self.expander.with_constant(BinaryOp::Add, lowest, test.spread);
        self.require(predicate, highest, bound);
        if test.spread > 0 {
            let spread = self.expander.constant(test.spread, ty);
            self.require(Predicate::Uge, highest, spread);
        }
        match test.step.as_constant() {
            Some(0) => {}
            Some(speed) => {
                match self.room(predicate, if speed > 0 { highest } else { lowest }, bound, speed > 0) {
                    Room::Below(length) if speed.abs() == 1 => {
                        self.length = Some(self.least(self.length, length))
                    }
                    room => {
                        let (room, stride) = (self.furthest(room), self.expander.constant(speed.abs(), ty));
                        let last = self.expander.binary(BinaryOp::UDiv, room, stride);
                        self.last = Some(self.least(self.last, last));
                    }
                }
            }
            None => {
                let room = self.room(predicate, highest, bound, true);
                let room = self.furthest(room);
                self.require_all_within(step, room);
            }
        }
    }

    /// The number of the last iteration that the tests so far allow.
    fn last(&mut self) -> Value {
        if let Some(length) = self.length.take() {
            let last = self.expander.with_constant(BinaryOp::Add, length, -1);
            self.last = Some(self.least(self.last, last));
        }
        self.last.expect("a plan has a count or a counter")
    }

    /// How far `counter` may go up, or else down, while `predicate` keeps holding of it and `bound`.
    fn room(&mut self, predicate: Predicate, counter: Value, bound: Value, rises: bool) -> Room {
        let towards = if rises { predicate } else { predicate.swapped() };
        let (limit, room): (_, fn(_) -> _) = match towards.with_signedness(Signedness::Unsigned) {
            Predicate::Ult | Predicate::Ne => (bound, Room::Below),
            Predicate::Ule | Predicate::Eq => (bound, Room::UpTo),
            _ => (self.limits(predicate, bound)[usize::from(rises)], Room::UpTo),
        };
        let (high, low) = if rises { (limit, counter) } else { (counter, limit) };
        room(self.expander.binary(BinaryOp::Sub, high, low))
    }

    /// The greatest distance that `room` allows.
    fn furthest(&mut self, room: Room) -> Value {
        match room {
            Room::Below(distance) => self.expander.with_constant(BinaryOp::Add, distance, -1),
            Room::UpTo(distance) => distance,
        }
    }

    /// The least and the greatest number of the type of `operand`, as `predicate` orders them.
    fn limits(&mut self, predicate: Predicate, operand: Value) -> [Value; 2] {
        let ty = self.expander.function.ty(operand);
        let (least, greatest) =
            Facts::limits(ty.int_width().expect("a counter is an integer"), predicate.signedness());
        [least, greatest].map(|number| self.expander.constant(number, ty))
    }

    /// Requires that all the steps of the prefix together come to at most `room`. Dividing would take longer.
    fn require_all_within(&mut self, step: Value, room: Value) {
        let last = self.last();
        let ty = self.expander.function.ty(last);
        let [step, room] = [step, room].map(|value| self.expander.resize(value, Signedness::Unsigned, ty));
        // The product of two numbers of half the width does not wrap.
        let half = self.expander.constant(1 << (ty.int_width().expect("a count is an integer") / 2), ty);
        let both = self.expander.binary(BinaryOp::Or, last, step);
        self.require(Predicate::Ult, both, half);
        let distance = self.expander.binary(BinaryOp::Mul, last, step);
        self.require(Predicate::Ule, distance, room);
    }

    fn require(&mut self, predicate: Predicate, lhs: Value, rhs: Value) {
        let holds = self.expander.emit(Op::compare(predicate, lhs, rhs), Type::BOOL);
        self.is_entered = self.expander.binary(BinaryOp::And, self.is_entered, holds);
    }

    /// The lesser of two numbers of iterations.
    fn least(&mut self, so_far: Option<Value>, other: Value) -> Value {
        let ty = self.expander.function.ty(self.done);
        let other = self.expander.resize(other, Signedness::Unsigned, ty);
        so_far
            .map_or(other, |so_far| self.expander.emit(Op::intrinsic(Intrinsic::UMin, &[so_far, other]), ty))
    }

    fn iterations_done_afterwards(&mut self, last: Value) -> Value {
        let length = self.expander.with_constant(BinaryOp::Add, last, 1);
        let total = self.expander.binary(BinaryOp::Add, self.done, length);
        self.expander.emit(Op::select(self.is_entered, total, self.done), self.expander.function.ty(last))
    }
}

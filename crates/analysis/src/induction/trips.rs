//! Trip counts: after how many iterations a test that compares recurrences ends its loop.

use midge_ir::{Attribute, Block, Facts, Function, Op, Predicate, Signedness, Type, Value};

use super::{Induction, Linear, Recurrence};
use crate::CallEffects;

/// A comparison that runs once in each iteration, and ends the loop when it fails.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ExitTest {
    /// What holds of the operands while the loop goes on.
    pub stays: Predicate,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

impl ExitTest {
    /// The same test, with the operands exchanged.
    pub fn swapped(self) -> Self {
        Self { stays: self.stays.swapped(), lhs: self.rhs, rhs: self.lhs }
    }
}

/// A comparison of two sums, both wrapped to the type of a [`TripCount`].
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Condition {
    /// The comparison.
    pub predicate: Predicate,
    /// The left operand.
    pub lhs: Linear,
    /// The right operand.
    pub rhs: Linear,
}

/// How many times the back edge is taken before one exit is, unless the loop ends in another way first.
///
/// It is `distance ÷ stride + extra` in the unsigned arithmetic of `ty`, or zero if the `guard` fails. The exit's
/// block runs once more than that, which `ty` may be too narrow to count. The terms are sure not to be poison
/// only if the first iteration reaches the exit's test.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct TripCount {
    /// An integer type.
    pub ty: Type,
    /// What must hold for the back edge to be taken at all, unless that is known.
    pub guard: Option<Condition>,
    /// How far the counter has to go.
    pub distance: Linear,
    /// How far it goes in one iteration.
    pub stride: u64,
    /// Zero or one.
    pub extra: u64,
}

impl TripCount {
    /// The count, if it is a constant.
    pub fn as_constant(&self) -> Option<u64> {
        let distance = self.distance.as_constant().filter(|_| self.guard.is_none())?;
        let mask = u64::MAX >> (64 - self.ty.int_width()?);
        Some(((distance as u64 & mask) / self.stride).wrapping_add(self.extra) & mask)
    }
}

impl Induction<'_> {
    /// The test by which `block` leaves the loop, if it is a comparison that each iteration makes once.
    pub fn exit_test(&self, function: &Function, block: Block) -> Option<ExitTest> {
        let Op::Branch { condition } = *function.op(function.terminator(block)) else { return None };
        let Op::Compare { predicate, lhs, rhs, .. } = *function.op(function.resolve(condition)) else {
            return None;
        };
        let stays = match [0, 1].map(|way| self.loops.contains(self.id, function.outgoing(block)[way].block))
        {
            [true, false] => predicate,
            [false, true] => predicate.negated(),
            _ => return None,
        };
        let (lhs, rhs) = (function.resolve(lhs), function.resolve(rhs));
        self.runs_once_an_iteration(block).then_some(ExitTest { stays, lhs, rhs })
    }

    /// The trip count of the exit that leaves `block`.
    pub fn trip_count(&self, function: &Function, block: Block) -> Option<TripCount> {
        self.race(function, block)?.outcome()
    }

    /// The same count if it is a constant, which is quicker to rule out.
    pub fn constant_trip_count(&self, function: &Function, block: Block) -> Option<u64> {
        self.race(function, block)
            .filter(|race| race.test.stays == Predicate::Ne || race.distance.as_constant().is_some())?
            .outcome()?
            .as_constant()
    }

    fn race<'a>(&'a self, function: &'a Function, block: Block) -> Option<Race<'a>> {
        let test = self.exit_test(function, block)?;
        let test = match test.stays.with_signedness(Signedness::Unsigned) {
            Predicate::Eq => return None,
            Predicate::Ugt | Predicate::Uge => test.swapped(),
            _ => test,
        };
        let (low, high) = (self.recurrence(function, test.lhs)?, self.recurrence(function, test.rhs)?);
        let width = self.module.types.scalar_bits(low.ty);
        let speed = low.step.clone().minus(&high.step)?.wrapped(function, width).as_constant()?;
        let distance = high.lead_over(function, &low)?.wrapped(function, width);
        Some(Race { induction: self, function, test, low, high, width, speed, distance })
    }

    /// Whether one exit is the only way for the loop to end. A loop of many blocks is not examined.
    fn ends_only_at_one_exit(&self, function: &Function) -> bool {
        const MOST_BLOCKS: usize = 64;
        let returns = |inst| match *function.op(inst) {
            Op::Call { callee, signature, .. } => {
                let effects = CallEffects::of(self.module, function, callee, signature);
                !effects.may_throw() && effects.flags.has(Attribute::WillReturn)
            }
            Op::Store { access, .. } => !access.volatile,
            _ => true,
        };
        let is_plain = |&block: &Block| {
            self.loops.innermost(block) == Some(self.id) && function.insts(block).all(returns)
        };
        self.loops.blocks(self.id).len() <= MOST_BLOCKS
            && self.loops.exits(function, self.id).nth(1).is_none()
            && self.loops.blocks(self.id).iter().all(is_plain)
    }
}

/// An exit test whose left operand approaches its right operand by a constant in each iteration.
struct Race<'a> {
    induction: &'a Induction<'a>,
    function: &'a Function,
    test: ExitTest,
    low: Recurrence,
    high: Recurrence,
    width: u32,
    /// The amount by which `distance` shrinks in each iteration.
    speed: i128,
    /// The right operand less the left one, in the first iteration.
    distance: Linear,
}

impl Race<'_> {
    fn outcome(&self) -> Option<TripCount> {
        if self.test.stays == Predicate::Ne { self.until_equal() } else { self.until_past() }
    }

    fn count(&self, guard: Option<Condition>, distance: Linear, extra: u64) -> Option<TripCount> {
        let stride = u64::try_from(self.speed.abs()).ok()?;
        let (distance, extra) =
            if stride == 1 { (distance.offset(extra.into()), 0) } else { (distance, extra) };
        let distance = distance.wrapped(self.function, self.width);
        Some(TripCount { ty: Type::int(self.width), guard, distance, stride, extra })
    }

    /// Whether both operands have recurrences that do not wrap, and their exact steps differ by `speed`.
    fn is_exact(&self, signedness: Signedness) -> bool {
        let step = |value| self.induction.exact(self.function, value, signedness).map(|exact| exact.step);
        let speed = || step(self.test.lhs)?.minus(&step(self.test.rhs)?)?.as_constant();
        speed() == Some(self.speed)
    }

    fn until_equal(&self) -> Option<TripCount> {
        let (module, function) = (self.induction.module, self.function);
        let stride = Some(self.speed.unsigned_abs()).filter(|&stride| stride != 0)?;
        let distance = self.induction.pinned_on_entry(function, self.distance.times(self.speed.signum())?)?;
        let divides = match distance.as_constant() {
            Some(distance) => (distance.rem_euclid(1 << self.width) as u128).is_multiple_of(stride),
            None => stride.is_power_of_two() && distance.trailing_zeros(module, function) >= stride.ilog2(),
        };
        // A counter that stepped over its bound would go on until it became poison.
        let must_meet = || {
            (self.low.is_invariant() || self.high.is_invariant())
                && (self.is_exact(Signedness::Unsigned) || self.is_exact(Signedness::Signed))
                && self.induction.ends_only_at_one_exit(function)
        };
        (divides || must_meet()).then(|| self.count(None, distance, 0))?
    }

    fn until_past(&self) -> Option<TripCount> {
        let (induction, function, ExitTest { stays, lhs, rhs }) = (self.induction, self.function, self.test);
        let is_strict = stays.with_signedness(Signedness::Unsigned) == Predicate::Ult;
        if self.speed <= 0
            || !(self.has_room(is_strict) || self.is_exact(stays.signedness()) && self.count_fits(is_strict))
        {
            return None;
        }
        // The test passes `slack ÷ stride + 1` times.
        let slack = self.distance.offset(-i128::from(is_strict));
        let exact_slack =
            induction.slack(function, stays, lhs, rhs).or_else(|| self.constant_slack(is_strict));
        if let Some(exact) = exact_slack {
            if exact.as_constant().is_some_and(|slack| slack < 0) {
                return self.count(None, 0.into(), 0);
            }
            if induction.is_non_negative_on_entry(function, &exact) {
                return self.count(None, slack, 1);
            }
            // A rotated loop's guard says that the test would have passed one iteration earlier.
            let earlier = exact.offset(self.speed);
            let fits = self.speed == 1 || earlier.bounds(induction.module, function).1 < 1 << self.width;
            if fits && induction.is_non_negative_on_entry(function, &earlier) {
                return self.count(None, slack.offset(self.speed), 0);
            }
        }
        self.count(
            Some(Condition { predicate: stays, lhs: self.low.first()?, rhs: self.high.first()? }),
            slack,
            1,
        )
    }

    /// The first value of an operand, in the test's signedness, if it is a constant.
    fn number(&self, operand: &Recurrence) -> Option<i128> {
        let signed = operand.first()?.as_constant()?;
        Some(if self.test.stays.signedness() == Signedness::Signed {
            signed
        } else {
            signed.rem_euclid(1 << self.width)
        })
    }

    fn constant_slack(&self, is_strict: bool) -> Option<Linear> {
        Some((self.number(&self.high)? - self.number(&self.low)? - i128::from(is_strict)).into())
    }

    /// Whether one operand is invariant, and far enough from the end of the type's range for the other to pass it without
    /// wrapping.
    fn has_room(&self, is_strict: bool) -> bool {
        let signedness = self.test.stays.signedness();
        let (floor, ceiling) = Facts::limits(self.width, signedness);
        let overshoot = self.speed - i128::from(is_strict);
        let bounds = |value| {
            let exact =
                self.induction.exact(self.function, value, signedness).and_then(|exact| exact.first());
            exact.map_or((floor, ceiling), |exact| exact.bounds(self.induction.module, self.function))
        };
        match (self.low.is_invariant(), self.high.is_invariant()) {
            (false, false) => false,
            _ if overshoot == 0 => true,
            (_, true) => bounds(self.test.rhs).1 <= ceiling - overshoot,
            (true, _) => bounds(self.test.lhs).0 >= floor + overshoot,
        }
    }

    /// Whether the count is below 2^width. It is not for `i ≤ n` that runs through the whole range.
    fn count_fits(&self, is_strict: bool) -> bool {
        let ExitTest { stays, lhs, rhs } = self.test;
        let is_short =
            |slack: Linear| slack.bounds(self.induction.module, self.function).1 < (1 << self.width) - 1;
        is_strict
            || self.speed > 1
            || self.induction.slack(self.function, stays, lhs, rhs).is_some_and(is_short)
            || self.induction.ends_only_at_one_exit(self.function)
    }
}

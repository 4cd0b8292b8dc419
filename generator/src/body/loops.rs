//! Loops. Each ends after a few trips, because of its own test or else because it counts down its fuel.

use super::expressions::{NO_WRAP, PREDICATES};
use super::*;

/// The most trips that a loop makes, give or take one.
const TRIPS: usize = 7;
/// How many times its surroundings a loop's body is taken to run.
const TYPICAL_TRIPS: usize = 5;

impl Body<'_, '_, '_> {
    /// The statements of a loop's body, which may leave for `exit`.
    fn loop_body(&mut self, exit: Label) {
        self.frequency *= TYPICAL_TRIPS;
        self.scope.exits.push(exit);
        while self.module.wants(Features::RELATIONS, 55) {
            self.probe();
        }
        self.statements();
        self.frequency /= TYPICAL_TRIPS;
    }

    /// Leaves for `exit` if no `fuel` is left, and returns what remains otherwise.
    fn burn(&mut self, fuel: &Value, exit: Label) -> Value {
        let some = self.temporary(BOOL, Trust::Defined, format_args!("icmp ne {fuel:#}, 0"));
        self.guard(&some, exit, &[]);
        self.temporary(I8, Trust::Defined, format_args!("add {fuel:#}, -1"))
    }

    /// A loop as a front end writes it: up to a length or down to zero, tested first or last.
    pub(super) fn counted_loop(&mut self) {
        let ty = self.module.counting_type(I32);
        let constant = Value::int(ty, self.below(TRIPS) as i128);
        let (zero, length) =
            (Value::int(ty, 0), if self.percent(25) { constant } else { self.bounded(ty, TRIPS) });
        let (start, end, step, predicate) = match self.below(6) {
            0 => (length, zero, -1, self.pick(&["ne", "sgt", "ugt", "sge"])),
            1 => (zero, length, self.pick(&[2, 3]), self.pick(&["ult", "slt", "ule", "sle"])),
            _ => (zero, length, 1, self.pick(&["ne", "ult", "slt", "ule", "sle"])),
        };
        let flags = if step > 0 {
            self.flags(Trust::Doubtful, NO_WRAP)
        } else {
            self.flags(Trust::Doubtful, &[" nsw"])
        };
        let exit = self.block(&[], 2);
        let tested_last = self.percent(50);
        if tested_last {
            let entered = self.compare(predicate, &start, &end);
            self.guard(&entered, exit, &[]);
        }
        let header = self.block(&[ty], 2);
        self.jump(header, &[start]);
        let counter = self.enter(header).swap_remove(0);
        self.relate(&counter, &end);
        if !tested_last {
            let more = self.compare(predicate, &counter, &end);
            self.guard(&more, exit, &[]);
        }
        self.loop_body(exit);
        let next = define!(self, ty, Trust::Defined, "add{flags} {counter:#}, {step}");
        if tested_last {
            let more = self.compare(predicate, &next, &end);
            self.branch(&more, [(header, &[next]), (exit, &[])]);
        } else {
            self.jump(header, &[next]);
        }
        self.merge(exit);
    }

    /// A loop in which two bounds move, by strides or by halves, from anywhere and under any test.
    pub(super) fn converging_loop(&mut self) {
        let ty = self.module.int_type();
        let first = self.operand_or_constant(ty, Trust::Defined);
        let last = if self.percent(50) {
            let distance = self.bounded(ty, TRIPS);
            self.binary("add", &first, &distance)
        } else {
            self.operand_or_constant(ty, Trust::Defined)
        };
        let [exit, header] = [self.block(&[], 2), self.block(&[ty, ty, I8], 1)];
        let fuel = Value::int(I8, 1 + self.below(TRIPS) as i128);
        if self.percent(40) {
            let predicate = self.pick(&["ule", "sle", "ult", "slt"]);
            let ordered = self.compare(predicate, &first, &last);
            self.guard(&ordered, exit, &[]);
        }
        self.jump(header, &[first.clone(), last.clone(), fuel]);
        let params = self.enter(header);
        let (low, high) = (&params[0], &params[1]);
        let fuel = self.burn(&params[2], exit);
        for (a, b) in [(low, &first), (high, &last), (low, &last), (low, high)] {
            self.relate(a, b);
        }
        if self.module.wants(Features::RELATIONS, 50) {
            self.probe();
        }
        let predicate =
            if self.percent(70) { self.pick(&["ult", "slt", "ne"]) } else { self.pick(PREDICATES) };
        let more = self.compare(predicate, low, high);
        self.guard(&more, exit, &[]);
        let [low, high] = self.converge(low, high);
        self.loop_body(exit);
        self.jump(header, &[low, high, fuel]);
        self.merge(exit);
    }

    /// The bounds for the next trip.
    fn converge(&mut self, low: &Value, high: &Value) -> [Value; 2] {
        let ty = low.ty;
        let (one, stride) = (Value::int(ty, 1), Value::int(ty, self.pick(&[1, 1, 1, 2, 3, -1])));
        let flags = if self.module.wants(Features::FLAGS, 20) { self.pick(NO_WRAP) } else { "" };
        let ahead = define!(self, ty, Trust::Defined, "add{flags} {low:#}, {stride}");
        self.relate(&ahead, high);
        let moves = match self.below(6) {
            0 | 1 => {
                let middle = self.midpoint(low, high);
                let above = self.binary("add", &middle, &one);
                let below = if self.percent(70) { middle } else { self.binary("sub", &middle, &one) };
                [above, below]
            }
            2 => [ahead, self.binary("sub", high, &one)],
            3 if self.module.has(Features::INTRINSICS) => {
                let name = self.pick(&["umin", "smin", "umax", "smax"]);
                return [self.intrinsic(name, &[ahead, high.clone()]), high.clone()];
            }
            _ => return [ahead, high.clone()],
        };
        let up = self.condition();
        [self.select(&up, &moves[0], low), self.select(&up, high, &moves[1])]
    }

    /// The midpoint, by the formula that cannot wrap or by the one that can.
    fn midpoint(&mut self, low: &Value, high: &Value) -> Value {
        let (one, halve) = (Value::int(low.ty, 1), self.pick(&["lshr", "lshr", "ashr"]));
        let middle = if self.percent(50) {
            let sum = self.binary("add", low, high);
            self.binary(halve, &sum, &one)
        } else {
            let distance = self.binary("sub", high, low);
            let half = self.binary(halve, &distance, &one);
            self.binary("add", low, &half)
        };
        self.relate(&middle, low);
        self.relate(&middle, high);
        middle
    }

    /// Blocks that jump among each other at random, and can be entered at two places.
    pub(super) fn tangle(&mut self) {
        let exit = self.block(&[], 2);
        let knots: Vec<_> = (0..2 + self.below(3)).map(|_| self.block(&[I8], 2)).collect();
        let (condition, fuel) = (self.condition(), [Value::int(I8, 1 + self.below(TRIPS) as i128)]);
        let second = self.pick(&knots[1..]);
        self.branch(&condition, [(knots[0], &fuel), (second, &fuel)]);
        for (at, &knot) in knots.iter().enumerate() {
            let fuel = self.enter(knot).swap_remove(0);
            self.loop_body(exit);
            let (fuel, condition) = ([self.burn(&fuel, exit)], self.condition());
            let targets = [knots[(at + 1) % knots.len()], self.pick(&knots)];
            self.branch(&condition, targets.map(|target| (target, &fuel[..])));
        }
        self.merge(exit);
    }
}

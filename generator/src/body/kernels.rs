//! Counted loops over arrays, of the kinds that get hoisted from, unswitched, peeled, unrolled, turned into fills
//! and copies, and vectorised. Their bodies call nothing, since the arrays show what they did.

use super::arrays::{Array, STENCIL, Walk};
use super::expressions::PREDICATES;
use super::*;

/// A value that one trip leaves for the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Carried {
    /// It is combined with an element by this operation.
    Reduction(&'static str),
    /// An element of the trip before.
    Previous,
    /// From the second trip on, it is a constant.
    Settling,
    /// A second counter.
    Counter,
}

/// How the counter runs between its ends.
struct Counting {
    from: Value,
    to: Value,
    step: i128,
    /// What holds of the counter and `to` while the loop goes on.
    predicate: &'static str,
    /// What is added to the counter to give the trip's index.
    bias: i128,
    add: &'static str,
}

impl Body<'_, '_, '_> {
    pub(super) fn array_loop(&mut self) {
        let most = if self.frequency > 1 {
            self.pick(&[5, 11, 19])
        } else {
            self.pick(&[7, 19, 44, 44, 44, 75, 140])
        };
        let ty = self.pick(&[I64, I64, I64, I32, I32, if most < 100 { I8 } else { I16 }]);
        let is_checked = self.percent(35);
        let mut end = self.trip_count(ty, most);
        let mut elements = vec![self.element_type(most)];
        for _ in 0..self.below(3) {
            elements.push(if self.percent(70) { elements[0] } else { self.element_type(most) });
        }
        let arrays = Vec::from_iter(elements.into_iter().map(|element| match is_checked {
            true => {
                let length = self.length_near(&end, most);
                self.checked_array(element, length, most)
            }
            false => self.array(element, &end, most),
        }));
        let mut start = match self.below(6) {
            0 => self.bounded(ty, 3),
            1 => Value::int(ty, 1),
            _ => Value::int(ty, 0),
        };
        let mut shift = self.bounded(ty, STENCIL);
        // Where a failing check ends the loop, any of these may be so large that something wraps.
        let is_wild = is_checked && self.percent(35);
        for number in [&mut start, &mut end, &mut shift] {
            if is_wild && self.percent(45) {
                *number = self.operand_or_constant(ty, Trust::Defined);
            }
        }
        let counting = self.counting(start, end.clone(), is_wild);
        let outside = self.frequency;
        self.frequency *= most / 2;
        self.count_through(&counting, Walk { index: end.clone(), end, shift, arrays });
        self.frequency = outside;
    }

    /// A number from 0 to `most`, which is spread out even if the inputs are small.
    pub(super) fn trip_count(&mut self, ty: Type, most: usize) -> Value {
        match self.below(8) {
            0 | 1 => Value::int(ty, self.below(most + 1) as i128),
            2 => self.bounded(ty, most),
            _ => {
                let (seed, factor) =
                    (self.operand(ty, Trust::Defined), Value::int(ty, self.pick(&[7, 13, 37])));
                let spread = self.binary("mul", &seed, &factor);
                self.binary("urem", &spread, &Value::int(ty, most as i128 + 1))
            }
        }
    }

    /// The length of a checked array, which is mostly just enough, or just too little.
    fn length_near(&mut self, end: &Value, most: usize) -> Value {
        let ty = end.ty;
        match self.below(8) {
            0 => end.clone(),
            1 => self.trip_count(ty, most),
            2 | 3 => Value::int(ty, (most + STENCIL) as i128),
            _ => {
                let spare = self.bounded(ty, STENCIL);
                self.binary("add", end, &spare)
            }
        }
    }

    fn element_type(&mut self, most: usize) -> Type {
        let choices: &[Type] = if self.module.wants(Features::FLOATS, 35) {
            &[Type::Float, Type::Double]
        } else {
            &[I8, I16, I32, I32, I64]
        };
        let ty = self.pick(choices);
        if ty.size() * (most + STENCIL) < ARRAY_SIZE { ty } else { I8 }
    }

    /// A way to visit the indices from `start` up to `end`. Unless they are wild, neither is negative.
    fn counting(&mut self, start: Value, end: Value, is_wild: bool) -> Counting {
        let one = Value::int(end.ty, 1);
        let may_meet = is_wild || &*start.text == "0";
        let [less, greater] = match self.below(3) {
            0 if may_meet => ["ne"; 2],
            1 => ["slt", "sgt"],
            _ => ["ult", "ugt"],
        };
        let flagged = |body: &mut Self, adds: &[_]| if is_wild { "add" } else { body.pick(adds) };
        let (up, down) = (
            flagged(self, &["add", "add nsw", "add nuw", "add nuw nsw"]),
            flagged(self, &["add", "add nsw"]),
        );
        match self.below(16) {
            0 | 1 => Counting { from: end, to: start, step: -1, predicate: greater, bias: -1, add: down },
            2 => {
                let from = self.binary("sub", &end, &one);
                Counting { from, to: start, step: -1, predicate: "sge", bias: 0, add: down }
            }
            3 => {
                let to = self.binary("sub", &end, &one);
                let predicate = if is_wild { self.pick(&["ule", "sle"]) } else { "sle" };
                Counting { from: start, to, step: 1, predicate, bias: 0, add: up }
            }
            4 if less != "ne" => Counting {
                from: start,
                to: end,
                step: self.pick(&[2, 3, 4]),
                predicate: less,
                bias: 0,
                add: up,
            },
            _ => Counting { from: start, to: end, step: 1, predicate: less, bias: 0, add: up },
        }
    }

    /// The loop itself, tested first or last. Its counter and what it carries are observed afterwards.
    fn count_through(&mut self, counting: &Counting, mut walk: Walk) {
        let Counting { from, to, step, predicate, bias, add } = counting;
        let carried = Vec::from_iter((0..self.pick(&[0, 0, 0, 1, 1, 2])).map(|_| self.carried(&walk)));
        let mut first = vec![from.clone()];
        first.extend(carried.iter().map(|&(ty, _)| self.operand_or_constant(ty, Trust::Defined)));
        let types = Vec::from_iter(first.iter().map(|value| value.ty));
        let (exit, tested_last) = (self.block(&types, 0), self.percent(50));
        if tested_last {
            let entered = self.compare(predicate, from, to);
            self.guard(&entered, exit, &first);
        }
        let header = self.block(&types, 0);
        self.jump(header, &first);
        let current = self.enter(header);
        if !tested_last {
            let more = self.compare(predicate, &current[0], to);
            self.guard(&more, exit, &current);
        }
        walk.index = match bias {
            0 => current[0].clone(),
            _ => self.binary("add", &current[0], &Value::int(to.ty, *bias)),
        };
        for _ in 0..self.pick(&[1, 1, 1, 2, 3]) - usize::from(!carried.is_empty()) {
            self.kernel_statement(&walk, exit, &current);
        }
        let mut next = vec![self.binary(add, &current[0], &Value::int(to.ty, *step))];
        next.extend(
            carried.iter().zip(&current[1..]).map(|(&(_, kind), value)| self.carry(kind, value, &walk)),
        );
        if tested_last {
            let more = self.compare(predicate, &next[0], to);
            let last = if self.percent(85) { &next } else { &current };
            self.branch(&more, [(header, &next), (exit, last)]);
        } else {
            self.jump(header, &next);
        }
        let results = self.enter(exit);
        let skipped = usize::from(self.percent(70));
        results[skipped..].iter().for_each(|result| self.observe(result));
    }

    fn carried(&mut self, walk: &Walk) -> (Type, Carried) {
        let element = self.pick(&walk.arrays).element;
        let ty = if element.is_int() && self.percent(30) { self.pick(&[I32, I64]) } else { element };
        let operations: &[_] = match ty.is_int() {
            true => &["add", "add", "add", "sub", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"],
            false => &["fadd", "fmul", "fadd reassoc nsz", "fsub"],
        };
        match self.below(10) {
            0 => (ty, Carried::Previous),
            1 => (self.pick(&[BOOL, ty, walk.index.ty]), Carried::Settling),
            2 => (self.pick(&[I8, I32, I64]), Carried::Counter),
            _ => (ty, Carried::Reduction(self.pick(operations))),
        }
    }

    /// What the next trip gets in place of `value`.
    fn carry(&mut self, kind: Carried, value: &Value, walk: &Walk) -> Value {
        match kind {
            Carried::Previous => self.element_as(value.ty, walk),
            Carried::Settling => self.constant(value.ty, Trust::Defined),
            Carried::Counter => {
                let step = Value::int(value.ty, self.pick(&[1, 1, -1, 2, 7]));
                self.binary("add", value, &step)
            }
            Carried::Reduction(op) if self.percent(20) => {
                let (condition, join) = (self.kernel_condition(walk), self.block(&[value.ty], 0));
                self.guard(&condition, join, std::slice::from_ref(value));
                let total = self.combine(op, value, walk);
                self.jump(join, &[total]);
                self.enter(join).swap_remove(0)
            }
            Carried::Reduction(op) => self.combine(op, value, walk),
        }
    }

    fn combine(&mut self, op: &str, total: &Value, walk: &Walk) -> Value {
        let element = self.element_as(total.ty, walk);
        match op {
            "smin" | "smax" | "umin" | "umax" if self.percent(50) => {
                self.intrinsic(op, &[total.clone(), element])
            }
            "smin" | "smax" | "umin" | "umax" => {
                let better = self.compare(&op.replace("min", "lt").replace("max", "gt"), &element, total);
                self.select(&better, &element, total)
            }
            "add" if self.module.wants(Features::FLAGS, 25) => self.binary("add nsw", total, &element),
            _ => self.binary(op, total, &element),
        }
    }

    /// An element of some array, converted to `ty`.
    fn element_as(&mut self, ty: Type, walk: &Walk) -> Value {
        let array = self.pick(&walk.arrays);
        let value = self.load_element(walk, &array);
        if value.ty == ty {
            return value;
        }
        let bits = Type::Int(value.ty.width());
        let bits = if value.ty.is_int() {
            value
        } else {
            define!(self, bits, Trust::Defined, "bitcast {value:#} to {bits}")
        };
        if ty.is_int() {
            self.resize(&bits, ty)
        } else {
            define!(self, ty, Trust::Defined, "sitofp {bits:#} to {ty}")
        }
    }

    /// A condition on the counter, on the data, or on nothing that the loop changes.
    fn kernel_condition(&mut self, walk: &Walk) -> Value {
        let (ty, predicate) = (walk.index.ty, self.pick(PREDICATES));
        let near = Value::int(ty, self.below(4) as i128);
        match self.below(8) {
            0 | 1 => self.compare(predicate, &walk.index, &near),
            2 => {
                let late = self.binary("sub", &walk.end, &near);
                self.compare(predicate, &walk.index, &late)
            }
            3 => {
                let (index, other) =
                    (self.binary("add", &walk.index, &near), self.operand(ty, Trust::Defined));
                self.compare(predicate, &index, &other)
            }
            4 => self.compare(predicate, &walk.shift, &near),
            5 => self.operand(BOOL, Trust::Defined),
            _ => {
                let element = self.pick(&walk.arrays).element;
                self.element_as(element, walk);
                self.comparison(element, Trust::Defined)
            }
        }
    }

    fn kernel_statement(&mut self, walk: &Walk, exit: Label, current: &[Value]) {
        let array = self.pick(&walk.arrays);
        match self.below(20) {
            0..4 => {
                let condition = self.kernel_condition(walk);
                let join = self.block(&[], 1);
                let arms =
                    [100, 40].map(|chance| if self.percent(chance) { self.block(&[], 0) } else { join });
                self.branch(&condition, arms.map(|arm| (arm, &[][..])));
                for arm in arms.into_iter().filter(|&arm| arm != join) {
                    self.enter(arm);
                    self.assign_element(walk, &array);
                    self.jump(join, &[]);
                }
                self.enter(join);
            }
            4 => {
                let condition = self.kernel_condition(walk);
                self.guard(&condition, exit, current);
                self.assign_element(walk, &array);
            }
            5 => {
                // A total that is kept in memory.
                let place = self.pick(&["@shared", "@own", "@array0"]);
                let total = define!(self, I32, Trust::Defined, "load i32, ptr {place}");
                let total = self.combine("xor", &total, walk);
                emit!(self, "store {total:#}, ptr {place}");
            }
            6 if self.module.has(Features::TYPED) => self.access_record(),
            _ => self.assign_element(walk, &array),
        }
    }

    fn assign_element(&mut self, walk: &Walk, array: &Array) {
        let ty = array.element;
        let value = match self.below(10) {
            0 if ty.is_int() => Value::int(ty, self.pick(&[0, 0, -1, 0x0101_0101_0101_0101, 0x0101])),
            1 => self.operand_or_constant(ty, Trust::Defined),
            2 | 3 => self.element_as(ty, walk),
            4 if ty == I8 || ty == I16 => {
                // As C has it, in a type so wide that nothing wraps.
                let [a, b] = [(); 2].map(|()| {
                    let narrow = self.element_as(ty, walk);
                    self.resize(&narrow, I32)
                });
                let (op, amount) = (self.pick(&["add nsw", "sub nsw", "mul"]), self.pick(&[0, 1, 8]));
                let wide = self.binary(op, &a, &b);
                let scaled = self.binary("ashr", &wide, &Value::int(I32, amount));
                self.resize(&scaled, ty)
            }
            5 => {
                let condition = self.kernel_condition(walk);
                let (one, other) = (self.element_as(ty, walk), self.operand_or_constant(ty, Trust::Defined));
                self.select(&condition, &one, &other)
            }
            _ => {
                for _ in 0..1 + self.below(2) {
                    self.element_as(ty, walk);
                }
                if self.percent(40) {
                    self.expression(ty, Trust::Defined);
                }
                self.expression(ty, Trust::Defined)
            }
        };
        self.store_element(walk, array, &value);
    }
}

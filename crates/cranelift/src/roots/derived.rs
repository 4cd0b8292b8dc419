//! Splits each *derived* managed pointer into a base and an offset, and adds those up again at each use.
//!
//! A pointer is derived if it is an address within another, or is made from a number. The second kind has no base, so a collector
//! never sees a number that was computed ahead of its guard. A phi or select of derived pointers becomes one for the bases and one
//! for the offsets.
//!
//! Time: O(instructions + operands).

use midge_analysis::{Analyses, Uses};
use midge_ir::{BinaryOp, CastOp, Flags, Function, Op, SecondaryMap, Type, Value};

bitflags::bitflags! {
    /// What a managed pointer may be made of. Null is made of nothing.
    #[derive(Clone, Copy, PartialEq, Eq, Default)]
    struct Terms: u8 {
        const BASE = 1;
        const OFFSET = 2;
    }
}

/// A managed pointer as `base + index + constant`.
#[derive(Clone, Copy, Default)]
struct Sum {
    base: Option<Value>,
    index: Option<Value>,
    constant: i32,
}

/// A copy of `function` in which each derived pointer is computed from a base just before its one use.
pub(crate) fn with_bases_only(function: &Function) -> Function {
    let order = Analyses::default().order(function);
    let insts: Vec<_> = order.reverse_postorder().iter().flat_map(|&block| function.insts(block)).collect();
    let terms = terms(function, &insts);
    let is_derived = |value| terms[value].contains(Terms::OFFSET);
    let mut splitter = Splitter { function: function.clone(), sums: function.value_table() };

    let (definitions, users): (Vec<_>, Vec<_>) = insts.into_iter().partition(|&inst| is_derived(inst));
    definitions.iter().for_each(|&inst| splitter.split(inst, terms[inst].contains(Terms::BASE)));
    for &phi in definitions.iter().filter(|&&inst| function.op(inst).is_phi()) {
        let block = function.block_of(phi).expect("a phi is in a block");
        function.sources(phi).iter().zip(function.predecessors(block)).for_each(|(&source, from)| {
            splitter.add_source(phi, source, function.terminator(from));
        });
    }
    for user in users {
        let mut made = Vec::new();
        function.for_each_operand(user, |operand| {
            if is_derived(operand) && !function.op(operand).is_constant() {
                let op = splitter.total(splitter.sums[operand].expect("a definition comes before its uses"));
                made.push((operand, splitter.function.insert_op(user, op, Type::MANAGED)));
            }
        });
        splitter
            .function
            .map_operands(user, |_, old| made.iter().find(|it| it.0 == old).map_or(old, |it| it.1));
    }
    definitions.into_iter().for_each(|inst| splitter.retire(inst));
    splitter.function.sweep();
    splitter.function
}

/// The terms of each managed pointer.
fn terms(function: &Function, insts: &[Value]) -> SecondaryMap<Value, Terms> {
    let (uses, mut terms) = (Uses::new(function), function.value_table::<Terms>());
    let is_managed = |value: &Value| function.ty(*value) == Type::MANAGED;
    let outside = function.values().filter(|&value| !function.op(value).is_instruction());
    let mut work: Vec<_> = outside
        .chain(insts.iter().copied())
        .filter(is_managed)
        .map(|value| (value, own_terms(function.op(value))))
        .collect();
    while let Some((value, more)) = work.pop() {
        if !terms[value].contains(more) {
            terms[value] |= more;
            let users = uses.of(value).iter().copied().filter(is_managed);
            work.extend(
                users
                    .filter(|&user| !own_terms(function.op(user)).contains(Terms::BASE))
                    .map(|user| (user, more)),
            );
        }
    }
    terms
}

/// The terms that `op` adds to those of its operands.
fn own_terms(op: &Op) -> Terms {
    match op {
        Op::Phi { .. } | Op::Select { .. } | Op::Freeze { .. } | Op::Cast { op: CastOp::Bitcast, .. } => {
            Terms::empty()
        }
        Op::Zero | Op::Undef | Op::Poison | Op::Vacant | Op::Forward(_) => Terms::empty(),
        Op::Address { .. } | Op::Cast { .. } | Op::Constant(_) | Op::Global { .. } => Terms::OFFSET,
        _ => Terms::BASE,
    }
}

struct Splitter {
    function: Function,
    /// That of each derived pointer.
    sums: SecondaryMap<Value, Option<Sum>>,
}

impl Splitter {
    /// Computes the terms of the derived pointer `inst`. Those of a phi get their sources later.
    fn split(&mut self, inst: Value, has_base: bool) {
        let function = &mut self.function;
        let sum = match *function.op(inst) {
            Op::Phi { .. } => {
                let block = function.block_of(inst).expect("a phi is in a block");
                let base = has_base.then(|| function.create_phi(block, Type::MANAGED));
                Sum { base, index: Some(function.create_phi(block, Type::I64)), constant: 0 }
            }
            Op::Address { base, index, scale, offset, .. } => {
                let mut sum = self.sum_of(base, inst);
                if let Some(index) = index.expand() {
                    let scale = self.function.int(Type::I64, scale.into());
                    let step =
                        self.function.insert_op(inst, Op::binary(BinaryOp::Mul, index, scale), Type::I64);
                    sum.index = Some(self.plus(sum.index, step, inst));
                }
                match sum.constant.checked_add(offset) {
                    Some(constant) => Sum { constant, ..sum },
                    None => Sum { index: Some(self.offset_of(sum, inst)), constant: offset, ..sum },
                }
            }
            Op::Select { condition, if_true, if_false, .. } => {
                let arms = [if_true, if_false].map(|arm| self.sum_of(arm, inst));
                let ([a, b], [x, y]) =
                    (arms.map(|arm| self.base_of(arm)), arms.map(|arm| self.offset_of(arm, inst)));
                let base = has_base
                    .then(|| self.function.insert_op(inst, Op::select(condition, a, b), Type::MANAGED));
                Sum {
                    base,
                    index: Some(self.function.insert_op(inst, Op::select(condition, x, y), Type::I64)),
                    constant: 0,
                }
            }
            // Nothing is undefined in machine code.
            Op::Freeze { value } | Op::Cast { op: CastOp::Bitcast, value, .. } => self.sum_of(value, inst),
            Op::Cast { value, .. } => Sum { index: Some(self.number(value, inst)), ..Sum::default() },
            op => unreachable!("{op:?} gives a base"),
        };
        self.sums[inst] = Some(sum);
    }

    /// Gives the phis for the terms of `phi` those of `source`, which arrives from the block that `end` ends.
    fn add_source(&mut self, phi: Value, source: Value, end: Value) {
        let (own, sum) = (self.sums[phi].expect("the phi has been split"), self.sum_of(source, end));
        let (base, offset) = (self.base_of(sum), self.offset_of(sum, end));
        own.base.into_iter().for_each(|phi| self.function.push_source(phi, base));
        own.index.into_iter().for_each(|phi| self.function.push_source(phi, offset));
    }

    fn sum_of(&mut self, pointer: Value, anchor: Value) -> Sum {
        match self.sums[pointer] {
            Some(sum) => sum,
            None if own_terms(self.function.op(pointer)) == Terms::OFFSET => {
                Sum { index: Some(self.number(pointer, anchor)), ..Sum::default() }
            }
            None => {
                Sum { base: (!self.function.op(pointer).is_constant()).then_some(pointer), ..Sum::default() }
            }
        }
    }

    /// The integer or pointer `value` in 64 bits.
    fn number(&mut self, value: Value, anchor: Value) -> Value {
        let op = match self.function.ty(value).int_width() {
            Some(64) => return value,
            Some(..64) => CastOp::ZExt,
            Some(_) => CastOp::Trunc,
            None => CastOp::PtrToInt,
        };
        self.function.insert_op(anchor, Op::cast(op, value), Type::I64)
    }

    fn base_of(&mut self, sum: Sum) -> Value {
        sum.base.unwrap_or_else(|| self.function.zero(Type::MANAGED))
    }

    fn offset_of(&mut self, sum: Sum, anchor: Value) -> Value {
        let constant = self.function.int(Type::I64, sum.constant.into());
        sum.index.filter(|_| sum.constant == 0).unwrap_or_else(|| self.plus(sum.index, constant, anchor))
    }

    fn plus(&mut self, first: Option<Value>, second: Value, anchor: Value) -> Value {
        first.map_or(second, |first| {
            self.function.insert_op(anchor, Op::binary(BinaryOp::Add, first, second), Type::I64)
        })
    }

    /// The operation that adds up `sum`.
    fn total(&mut self, sum: Sum) -> Op {
        match sum {
            Sum { base: None, index: Some(number), constant: 0 } => Op::cast(CastOp::IntToPtr, number),
            Sum { index, constant: offset, .. } => Op::Address {
                flags: Flags::empty(),
                base: self.base_of(sum),
                index: index.into(),
                scale: index.is_some().into(),
                offset,
            },
        }
    }

    /// Leaves the derived pointer `inst`, which only debug records still mention, with no derived operand.
    fn retire(&mut self, inst: Value) {
        let total = self.total(self.sums[inst].expect("the pointer has been split"));
        if !self.function.op(inst).is_phi() {
            return self.function.set_op(inst, total);
        }
        let first = self.function.first_non_phi(self.function.block_of(inst).expect("a phi is in a block"));
        let anchor =
            self.function.next_inst(first).filter(|_| self.function.op(first).is_pad()).unwrap_or(first);
        let total = self.function.insert_op(anchor, total, Type::MANAGED);
        self.function.replace(inst, total);
    }
}

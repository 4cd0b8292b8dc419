//! Marking the instructions that are needed and removing the others, as [`dce`](crate::dce) describes.

use midge_analysis::{Object, is_removable};
use midge_ir::{BinaryOp, EntityRef, Function, Int, Module, Op, PackedOption, Predicate, Signedness, Value};
use rustc_hash::FxHashMap;

use crate::{Changed, edit};

/// Removes the instructions that nothing needs. The function need not have been swept.
pub(crate) fn remove(function: &mut Function, module: &Module) -> Changed {
    let mut marks = Marks::of_effects(function, module, |_| true);
    while marks.propagate(function).is_some() {}
    let changed = marks.remove_unmarked(function, |_| true);
    function.sweep_resolved();
    changed
}

/// The values that are known to be needed.
#[derive(Default)]
pub(crate) struct Marks {
    live: Vec<bool>,
    work: Vec<Value>,
    /// From each slot, a chain of the instructions that are needed once it is. Empty if there are none at all.
    dependants: Vec<PackedOption<Value>>,
    /// The needed results and overflow flags of checked arithmetic, each with the operation that computes it alone.
    halves: Vec<(Value, Op)>,
    /// For each of those operations, which half was needed first.
    first_half: FxHashMap<Value, u32>,
}

impl Marks {
    /// Marks the instructions that have effects and that `is_root` accepts.
    pub fn of_effects(function: &Function, module: &Module, is_root: impl Fn(&Op) -> bool) -> Self {
        let bound = function.value_bound();
        let mut marks = Self { live: vec![false; bound], work: Vec::with_capacity(bound), ..Self::default() };
        for inst in function.instructions() {
            if is_removable(module, function, inst) {
                continue;
            }
            if let Some(slot) = written_slot(function, inst) {
                marks.dependants.resize(bound, None.into());
                marks.dependants[inst.index()] =
                    std::mem::replace(&mut marks.dependants[slot.index()], inst.into());
            } else if is_root(function.op(inst)) {
                marks.mark(inst);
            }
        }
        marks
    }

    #[inline]
    pub fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.live[value.index()], true) {
            self.work.push(value);
        }
    }

    #[inline]
    pub fn is_marked(&self, value: Value) -> bool {
        self.live[value.index()]
    }

    /// Takes one newly marked value, marks what it needs, and returns it.
    #[inline]
    pub fn propagate(&mut self, function: &mut Function) -> Option<Value> {
        let value = self.work.pop()?;
        function.resolve_operands(value);
        if let Some(alone) = self.only_half(function, value) {
            alone.visit_inline(|operand| self.mark(operand));
            self.halves.push((value, alone));
        } else {
            function.for_each_operand(value, |operand| self.mark(operand));
        }
        if let Some(dependant) = self.dependants.get(value.index()).and_then(|next| next.expand()) {
            self.mark(dependant);
        }
        Some(value)
    }

    /// What computes `value` alone, if it is the only half of a checked operation that is needed so far.
    #[inline]
    fn only_half(&mut self, function: &mut Function, value: Value) -> Option<Op> {
        let Op::ExtractValue { aggregate, index } = *function.op(value) else { return None };
        let alone = half_alone(function, aggregate, index)?;
        // The limit of a comparison may be a new constant.
        self.live.resize(function.value_bound(), false);
        (*self.first_half.entry(aggregate).or_insert(index) == index).then_some(alone)
    }

    /// Removes the unmarked instructions that `may_go` accepts.
    pub fn remove_unmarked(&self, function: &mut Function, may_go: impl Fn(&Op) -> bool) -> Changed {
        let mut changed = Changed::No;
        for &(half, alone) in &self.halves {
            if matches!(*function.op(half), Op::ExtractValue { aggregate, .. } if !self.is_marked(aggregate))
            {
                edit::change_op(function, half, alone);
            }
        }
        for value in function.values().filter(|&value| !self.is_marked(value)) {
            if function.block_of(value).is_some() && may_go(function.op(value)) {
                function.remove(value);
                changed = Changed::Yes;
            }
        }
        changed
    }
}

/// The one operation that gives the result (0) or the flag (1) of `checked`, if that is checked arithmetic.
fn half_alone(function: &mut Function, checked: Value, index: u32) -> Option<Op> {
    let Op::Intrinsic { intrinsic, arguments, .. } = *function.op(checked) else { return None };
    let (op, signedness) = intrinsic.overflowing()?;
    let [lhs, rhs, _] = arguments.map(|argument| function.resolve(argument));
    match (index, op, signedness) {
        (0, ..) => Some(Op::binary(op, lhs, rhs)),
        (_, BinaryOp::Mul, _) => None,
        (_, BinaryOp::Sub, Signedness::Unsigned) => Some(Op::compare(Predicate::Ult, lhs, rhs)),
        _ => {
            let step = function.as_int(rhs)?;
            let rises = (op == BinaryOp::Add) != (signedness == Signedness::Signed && step.is_negative());
            let (predicate, edge) = match rises {
                true => (Predicate::Ugt, Int::greatest(step.width(), signedness)),
                false => (Predicate::Ult, Int::least(step.width(), signedness)),
            };
            let limit =
                function.constant(if op == BinaryOp::Add { edge.sub(&step) } else { edge.add(&step) });
            Some(Op::compare(predicate.with_signedness(signedness), lhs, limit))
        }
    }
}

/// The stack slot that is all that `inst` affects.
#[inline]
fn written_slot(function: &Function, inst: Value) -> Option<Value> {
    let address = match *function.op(inst) {
        Op::Store { address, access, .. } if access.is_plain() => address,
        Op::Copy { destination, .. } | Op::Fill { destination, .. } => destination,
        Op::Lifetime { slot, .. } => slot,
        _ => return None,
    };
    Object::of(function, address).as_slot(function)
}

//! Dead code elimination.
//!
//! Marks what effects and terminators depend on, then deletes the rest, so dead cycles of phis go too.
//! A write to a stack slot, or a marker of its lifetime, is needed only if the slot is.
//!
//! Time: O(instructions + operands). Preserves the control-flow graph.

use midge_analysis::{Object, is_removable};
use midge_ir::{EntityRef, Function, Module, Op, PackedOption, Value};

use crate::{Changed, Context};

/// Runs the pass. The function need not have been swept.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let mut marks = Marks::of_effects(function, context.module, |_| true);
    while marks.propagate(function).is_some() {}
    let changed = marks.remove_unmarked(function, |_| true);
    function.sweep_resolved();
    changed
}

/// The values that are known to be needed.
pub(crate) struct Marks {
    live: Vec<bool>,
    work: Vec<Value>,
    /// From each slot, a chain of the instructions that are needed once it is. Empty if there are none at all.
    dependants: Vec<PackedOption<Value>>,
}

impl Marks {
    /// Marks the instructions that have effects and that `is_root` accepts.
    pub fn of_effects(function: &Function, module: &Module, is_root: impl Fn(&Op) -> bool) -> Self {
        let bound = function.value_bound();
        let mut marks =
            Self { live: vec![false; bound], work: Vec::with_capacity(bound), dependants: Vec::new() };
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
        function.for_each_operand(value, |operand| self.mark(operand));
        if let Some(dependant) = self.dependants.get(value.index()).and_then(|next| next.expand()) {
            self.mark(dependant);
        }
        Some(value)
    }

    /// Removes the unmarked instructions that `may_go` accepts.
    pub fn remove_unmarked(&self, function: &mut Function, may_go: impl Fn(&Op) -> bool) -> Changed {
        let mut changed = Changed::No;
        for value in function.values().filter(|&value| !self.is_marked(value)) {
            if function.block_of(value).is_some() && may_go(function.op(value)) {
                function.remove(value);
                changed = Changed::Yes;
            }
        }
        changed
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
    match Object::of(function, address) {
        Object::Value(slot) if matches!(function.op(slot), Op::Alloca { .. }) => Some(slot),
        _ => None,
    }
}

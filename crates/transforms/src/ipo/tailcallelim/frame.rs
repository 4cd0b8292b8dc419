//! Which calls may be able to reach the caller's stack frame.

use midge_analysis::{Capture, Object, for_each_pointer_use, is_traceable_address, returns_twice};
use midge_ir::{Block, EntitySet, Function, Module, Op, PointeeRole, Value};

/// Where in a function an address in its stack frame may have escaped.
pub(super) struct Frame<'a> {
    module: &'a Module,
    /// The blocks by whose end such an address may have escaped.
    exposed: EntitySet<Block>,
}

impl<'a> Frame<'a> {
    pub fn new(function: &Function, module: &'a Module) -> Self {
        let mut frame = Self { module, exposed: EntitySet::new() };
        // A `va_list` points into the frame, `setjmp` may come back to it, and a stack trace may be meant to show it.
        let is_needed = module.function_type(function.signature).variadic
            || module.function_attributes(function.signature).string("disable-tail-calls") == Some(b"true");
        let mut work: Vec<_> = is_needed.then(|| function.entry()).into_iter().collect();
        let has_slots = function.values().any(|value| frame.is_slot(function, value));
        for inst in function.values() {
            if returns_twice(module, function, inst) {
                work.push(function.entry());
            } else if has_slots && frame.gives_away(function, inst) {
                work.extend(function.block_of(inst));
            }
        }
        while let Some(block) = work.pop() {
            if frame.exposed.insert(block) {
                work.extend(function.successors(block));
            }
        }
        frame
    }

    /// Whether `call`, the last in its block, cannot access the frame.
    pub fn is_hidden_from(&self, function: &Function, call: Value) -> bool {
        let Op::Call { signature, .. } = *function.op(call) else { return false };
        let mut is_hidden = function.block_of(call).is_some_and(|block| !self.exposed.contains(block));
        function.for_each_operand(call, |operand| is_hidden &= !self.may_hold(function, operand));
        is_hidden && self.module.signatures[signature].bundles.is_empty()
    }

    fn is_slot(&self, function: &Function, value: Value) -> bool {
        use PointeeRole::{ByValue, InAlloca, Preallocated};
        match *function.op(value) {
            Op::Alloca { .. } => true,
            Op::Param(index) => matches!(
                self.module.param_attributes(function.signature, index as usize).pointee,
                Some((ByValue | InAlloca | Preallocated, _))
            ),
            _ => false,
        }
    }

    /// Whether `value` is evidently within a slot. Arithmetic that this cannot follow counts as an escape of the slot.
    fn may_hold(&self, function: &Function, value: Value) -> bool {
        match Object::of(function, value) {
            Object::Value(object) => self.is_slot(function, object),
            Object::Global(_) | Object::Unknown => false,
        }
    }

    fn gives_away(&self, function: &Function, inst: Value) -> bool {
        let mut found = false;
        if !is_traceable_address(function, inst) {
            for_each_pointer_use(self.module, function, inst, |used| {
                found |= used.capture > Capture::Address && self.may_hold(function, used.pointer);
            });
        }
        found
    }
}

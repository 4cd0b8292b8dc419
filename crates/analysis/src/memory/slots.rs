//! Stack slots, and the addresses within them.

use midge_ir::{Function, Module, Op, SlotKind, Value};

use crate::Object;

impl Object {
    /// The `alloca`, if this is a stack slot.
    #[inline]
    pub fn as_slot(self, function: &Function) -> Option<Value> {
        match self {
            Self::Value(slot) if matches!(function.op(slot), Op::Alloca { .. }) => Some(slot),
            _ => None,
        }
    }
}

/// Whether `address` is known to point into a stack slot.
#[inline]
pub fn is_in_slot(function: &Function, address: Value) -> bool {
    Object::of(function, address).as_slot(function).is_some()
}

/// The size in bytes of `inst`, if it is an ordinary stack slot that is allocated once, on entry.
#[inline]
pub fn fixed_slot_size(function: &Function, module: &Module, inst: Value) -> Option<u64> {
    match *function.op(inst) {
        Op::Alloca { element, count, kind: SlotKind::Plain, .. }
            if function.block_of(inst) == Some(function.entry()) =>
        {
            module.types.size(element)?.checked_mul(function.as_u64(count)?)
        }
        _ => None,
    }
}

/// Whether `inst` is a slot that is part of the fixed frame: one of constant size, in the entry block.
pub fn is_in_frame(function: &Function, inst: Value) -> bool {
    matches!(*function.op(inst), Op::Alloca { count, kind: SlotKind::Plain, .. } if function.op(count).is_constant())
        && function.block_of(inst) == Some(function.entry())
}

/// Whether `inst` is address arithmetic that can be followed back to its object, and so hides no use of that.
#[inline]
pub fn is_traceable_address(function: &Function, inst: Value) -> bool {
    matches!(function.op(inst), Op::Address { .. })
        && function.ty(inst).is_pointer()
        && Object::of(function, inst) != Object::Unknown
}

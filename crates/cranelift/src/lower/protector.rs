//! Stack protectors. A secret word lies between a frame's slots and its return address, and is checked before the
//! function returns. Arrays are next to it, so that an overflow reaches it before any other slot.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, types};
use midge_ir::{Attribute, Op, Value};

use super::{Lowering, TRUSTED};
use crate::requests;

/// The least size of a buffer that `ssp` protects, unless the function states another.
const USUAL_BUFFER_SIZE: u64 = 8;

/// How likely a slot is to be overrun.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Risk {
    Scalar,
    SmallBuffer,
    LargeBuffer,
}

impl Lowering<'_> {
    /// The risk of `alloca`, whose `size` may be unknown. The optimiser may have changed its type, so every
    /// aggregate counts as a buffer.
    pub(super) fn risk(&self, alloca: Value, size: Option<u64>) -> Risk {
        let stated =
            self.module.function_attributes(self.function.signature).string("stack-protector-buffer-size");
        let large = stated.and_then(requests::number).unwrap_or(USUAL_BUFFER_SIZE);
        match *self.function.op(alloca) {
            Op::Alloca { element, count, .. }
                if !element.is_aggregate() && self.function.as_u64(count) == Some(1) =>
            {
                Risk::Scalar
            }
            _ if size.is_some_and(|size| size < large) => Risk::SmallBuffer,
            _ => Risk::LargeBuffer,
        }
    }

    /// Whether the function asks for a protector under any condition.
    pub(super) fn may_need_protector(&self) -> bool {
        self.needs_protector(Some(Risk::LargeBuffer))
    }

    /// Whether it needs one, if this is the `greatest` risk of its slots.
    pub(super) fn needs_protector(&self, greatest: Option<Risk>) -> bool {
        let attributes = self.module.function_attributes(self.function.signature);
        attributes.has(Attribute::StackProtectRequired)
            || attributes.has(Attribute::StackProtectStrong) && greatest.is_some()
            || attributes.has(Attribute::StackProtect) && greatest == Some(Risk::LargeBuffer)
    }

    /// Puts the secret above the slots so far.
    pub(super) fn add_protector(&mut self) {
        let (slot, secret) = (self.slot(8, 8), self.unit.target.stack_guard(self));
        self.store_part(TRUSTED, secret, slot);
        self.frame.protector = Some(slot);
    }

    pub(super) fn check_protector(&mut self) {
        let Some(slot) = self.frame.protector else { return };
        let (found, secret) = (self.load_part(TRUSTED, types::I64, slot), self.unit.target.stack_guard(self));
        let (is_intact, intact) = (self.ins().icmp(IntCC::Equal, found, secret), self.next_block());
        self.leave_if(is_intact, intact);
        self.call_for_good("__stack_chk_fail", &[]);
        self.cursor.goto_bottom(intact);
    }
}

//! Where the System V convention puts arguments and results.
//!
//! A front end has already split C's structs into scalars or marked them `byval`, so this deals only in the parts
//! of values.

use cranelift_codegen::ir::{self, types};
use midge_ir::{FloatKind, Type, Types};
use smallvec::SmallVec;

use crate::lower::shape::for_each_part;

pub(super) const INTEGER_REGISTERS: u32 = 6;
pub(super) const VECTOR_REGISTERS: u32 = 8;

/// The distance from the frame pointer to the first argument on the stack.
pub(super) const FIRST_STACK_ARGUMENT: i64 = 16;

/// How one part of a value travels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// In a general register, or two for 128 bits.
    Integer(ir::Type),
    /// In a vector register, as this type.
    Vector(ir::Type),
    /// On the stack as an argument, and in an x87 register as a result.
    LongDouble,
}

/// The class of each part of a value of type `ty`, and the type in which the part is held.
pub(super) fn classes(types: &Types, ty: Type) -> SmallVec<[(Class, ir::Type); 2]> {
    let mut classes = SmallVec::new();
    for_each_part(types, ty, &mut |owner, held| {
        let class = match owner.float_kind() {
            Some(FloatKind::X87) => Class::LongDouble,
            Some(FloatKind::Half) => Class::Vector(types::F16),
            Some(FloatKind::Quad) => Class::Vector(types::F128),
            _ if held.is_int() => Class::Integer(held),
            _ => Class::Vector(held),
        };
        classes.push((class, held));
    });
    classes
}

/// Whether a result is too large for registers, so that the caller passes the address of room for it.
pub(super) fn is_returned_in_memory(parts: &[(Class, ir::Type)]) -> bool {
    let mut needed = [0; 3];
    for (class, _) in parts {
        match class {
            Class::Integer(ty) => needed[0] += ty.bytes().div_ceil(8),
            Class::Vector(_) => needed[1] += 1,
            Class::LongDouble => needed[2] += 1,
        }
    }
    needed.into_iter().any(|registers| registers > 2)
}

/// What the arguments so far have used up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placer {
    pub(super) integers: u32,
    pub(super) vectors: u32,
    pub(super) stack: u32,
}

impl Placer {
    /// Finds a place for the next part: `None` for the next register of its class, or else an offset on the stack.
    pub(super) fn place(&mut self, class: Class) -> Option<u32> {
        let size = match class {
            Class::Integer(ty) if self.integers + ty.bytes().div_ceil(8) <= INTEGER_REGISTERS => {
                self.integers += ty.bytes().div_ceil(8);
                return None;
            }
            Class::Vector(_) if self.vectors < VECTOR_REGISTERS => {
                self.vectors += 1;
                return None;
            }
            Class::Integer(ty) | Class::Vector(ty) => ty.bytes(),
            Class::LongDouble => 16,
        };
        Some(self.reserve(size, size))
    }

    /// The offset of `size` more bytes on the stack.
    pub(super) fn reserve(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.stack.next_multiple_of(align.max(8));
        self.stack = offset + size.next_multiple_of(8);
        offset
    }
}

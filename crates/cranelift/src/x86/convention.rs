//! Where the System V convention puts arguments and results.
//!
//! A front end has already split C's structs into scalars or marked them `byval`, so this deals only in the parts
//! of values.

use cranelift_codegen::ir::{self, types};
use midge_ir::{FloatKind, Type, Types};
use smallvec::SmallVec;

use crate::lower::shape::{self, for_each_part};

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

impl Class {
    /// The type of its register, if Cranelift knows of that.
    pub fn register(self) -> Option<ir::Type> {
        match self {
            Self::Integer(ty) | Self::Vector(ty) => Some(ty),
            Self::LongDouble => None,
        }
    }

    /// The type in which a part of this class that is `held` so is loaded and stored.
    pub fn in_memory(self, held: ir::Type) -> ir::Type {
        match self.register() {
            Some(types::F16) => types::I16,
            Some(register) if register.bits() < held.bits() => register,
            _ => held,
        }
    }
}

/// The class of each part of a value of type `ty`, and the type in which the part is held.
pub(super) fn classes(types: &Types, ty: Type) -> SmallVec<[(Class, ir::Type); 2]> {
    let mut classes = SmallVec::new();
    for_each_part(types, ty, &mut |owner, held| {
        // A vector of one lane travels as that lane.
        let is_single = types.as_vector(owner).is_some_and(|it| it.lanes == 1 && it.element != Type::BOOL);
        let (owner, travels) = if is_single { (types.lane(owner), held.lane_type()) } else { (owner, held) };
        let class = match owner.float_kind() {
            Some(FloatKind::X87) => Class::LongDouble,
            Some(FloatKind::Half) => Class::Vector(types::F16),
            Some(FloatKind::Quad) => Class::Vector(types::F128),
            _ if travels.is_int() => Class::Integer(travels),
            _ => Class::Vector(travels),
        };
        classes.push((class, held));
    });
    classes
}

/// Whether `ty` is or holds a vector of more than 128 bits.
pub(super) fn has_wide_vector(types: &Types, ty: Type) -> bool {
    ty.is_vector() && types.bits(ty) > Some(128)
        || ty.is_aggregate() && shape::members(types, ty).any(|(member, _)| has_wide_vector(types, member))
}

/// Where a result is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Returned {
    /// In at most two registers of each class.
    Registers,
    /// In three or four vector registers, as LLVM returns one long vector without AVX.
    ManyVectors,
    /// In room whose address the caller passes.
    Memory,
}

impl Returned {
    pub fn of(types: &Types, ty: Type) -> Self {
        let mut needed = [0; 3];
        for (class, _) in classes(types, ty) {
            match class {
                Class::Integer(ty) => needed[0] += ty.bytes().div_ceil(8),
                Class::Vector(_) => needed[1] += 1,
                Class::LongDouble => needed[2] += 1,
            }
        }
        match needed {
            [..=2, ..=2, ..=2] => Self::Registers,
            [0, ..=4, 0] if ty.is_vector() => Self::ManyVectors,
            _ => Self::Memory,
        }
    }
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

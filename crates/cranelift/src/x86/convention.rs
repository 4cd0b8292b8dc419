//! Where the System V convention puts arguments and results.
//!
//! A front end has already split C's structs into scalars or marked them `byval`, so this deals only in the
//! [pieces] of values.

use cranelift_codegen::ir::{self, types};
use midge_ir::{Convention, Type, Types};

use super::pieces::{self, Pieces};

pub(super) const INTEGER_REGISTERS: u32 = 6;
pub(super) const VECTOR_REGISTERS: u32 = 8;

/// How one piece of a value travels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// In a general register, or two for 128 bits.
    Integer(ir::Type),
    /// In a vector register, as this type.
    Vector(ir::Type),
    /// On the stack as an argument, and in an x87 register as a result.
    X87,
}

impl Class {
    /// The type of its register, if Cranelift knows of that.
    pub fn register(self) -> Option<ir::Type> {
        match self {
            Self::Integer(ty) | Self::Vector(ty) => Some(ty),
            Self::X87 => None,
        }
    }

    /// The type in which a piece of this class that is `held` so is loaded and stored.
    pub fn in_memory(self, held: ir::Type) -> ir::Type {
        match self.register() {
            Some(types::F16) => types::I16,
            Some(register) if register.bits() < held.bits() => register,
            _ => held,
        }
    }
}

/// Where the pieces of a result are, if there are registers for them all.
pub(super) struct Results {
    pub pieces: Pieces,
    pub integers: u32,
    pub vectors: u32,
    pub x87: u32,
}

impl Results {
    /// The registers of a result of type `ty`, or `None` if it is in room whose address the caller passes.
    ///
    /// C needs no more than two registers of each kind. LLVM goes on to a third integer register, to as many vector
    /// registers as the type of the piece allows, and for `float` and `double` to the x87 stack.
    pub fn of(types: &Types, ty: Type, convention: Convention) -> Option<Self> {
        let (mut pieces, [mut integers, mut vectors, mut x87]) = (pieces::of(types, ty), [0; 3]);
        for (class, _) in &mut pieces {
            match *class {
                Class::Integer(ty) => integers += ty.bytes().div_ceil(8),
                Class::Vector(ty) if vectors < vector_results(ty, convention) => vectors += 1,
                Class::Vector(types::F32 | types::F64) | Class::X87 => (*class, x87) = (Class::X87, x87 + 1),
                Class::Vector(_) => return None,
            }
        }
        (integers <= 3 && x87 <= 2).then_some(Self { pieces, integers, vectors, x87 })
    }

    /// Whether there are more vectors than Cranelift's own System V convention can return.
    pub fn has_many_vectors(&self) -> bool {
        self.vectors > 2
    }
}

/// How many vector registers, from the first on, may hold a result of type `ty`.
fn vector_results(ty: ir::Type, convention: Convention) -> u32 {
    match ty {
        _ if ty.is_vector() => 4,
        types::F16 => 3,
        types::F32 | types::F64 if convention == Convention::Fast => 3,
        _ => 2,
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
    /// Finds a place for the next piece: `None` for the next register of its class, or else an offset on the stack.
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
            Class::X87 => 16,
        };
        Some(self.reserve(size, size))
    }

    /// The offset of `size` more bytes on the stack.
    pub(super) fn reserve(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.stack.next_multiple_of(align.max(8));
        self.stack = offset + size.max(1).next_multiple_of(8);
        offset
    }
}

//! The System V convention for x86-64.
//!
//! A struct of up to 16 bytes is cut into *eightbytes*. One that holds only floating-point members goes in a vector
//! register, and any other in an integer register. A larger struct goes in memory, and so does one whose eightbytes do
//! not all find a register.

use midge_ir::{PointeeRole, Type, Types};

use super::{Convention, EIGHTBYTE, Mode, Piece, members_by_word};

/// The registers that are left for arguments.
#[derive(Clone, Copy)]
pub struct Registers {
    integer: u32,
    vector: u32,
}

impl Registers {
    pub const ALL: Self = Self { integer: 6, vector: 8 };

    /// Those that are left after a `ty`, if it fits.
    fn after(self, types: &Types, ty: Type) -> Option<Self> {
        Some(if ty.is_float() || ty.is_vector() {
            Self { vector: self.vector.checked_sub(1)?, ..self }
        } else {
            Self { integer: self.integer.checked_sub(types.scalar_bits(ty).div_ceil(64))?, ..self }
        })
    }
}

impl Convention for Registers {
    fn result(&self, types: &Types, ty: Type) -> Mode {
        eightbytes(types, ty).map_or(Mode::Memory(PointeeRole::StructReturn), Mode::Pieces)
    }

    fn argument(&self, types: &Types, ty: Type) -> Mode {
        let all_fit = |pieces: &Vec<Piece>| {
            pieces.iter().try_fold(*self, |left, piece| left.after(types, piece.ty)).is_some()
        };
        eightbytes(types, ty).filter(all_fit).map_or(Mode::Memory(PointeeRole::ByValue), Mode::Pieces)
    }

    fn allocate(&mut self, types: &Types, ty: Type) {
        *self = self.after(types, ty).unwrap_or(*self);
    }
}

/// The pieces of `ty`, if it is small enough for registers. An integer of two eightbytes is one piece.
fn eightbytes(types: &Types, ty: Type) -> Option<Vec<Piece>> {
    let size = types.size(ty).filter(|&size| size <= 2 * EIGHTBYTE)?;
    let piece = |(start, members): (u64, Vec<(Type, u64)>)| {
        // These are the types that clang gives, so that its functions and the builder's can be inlined into each other.
        let ty = match members[..] {
            [(Type::BOOL, 0)] => Type::I8,
            [(only, 0)] => only,
            [(Type::F32, _), (Type::F32, _)] => types.vector(Type::F32, 2),
            _ => Type::int(8 * (size - start).min(EIGHTBYTE) as u32),
        };
        Piece { ty, members }
    };
    Some(members_by_word(types, ty, EIGHTBYTE).into_iter().map(piece).collect())
}

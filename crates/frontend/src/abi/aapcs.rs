//! The procedure call standard for AArch64, in the types that clang gives.
//!
//! A *homogeneous* struct, of up to four floating-point numbers or vectors of one size, goes in as many vector registers. Any other of
//! up to 16 bytes goes in integer registers. For a larger one, the caller passes the address of a copy.

use midge_ir::{PointeeRole, Type, Types};

use super::{Convention, EIGHTBYTE, Mode, Piece, members_by_word, scalars};

/// The back end sees to the registers that are left, since a struct is one argument.
pub struct Aapcs;

impl Convention for Aapcs {
    fn result(&self, types: &Types, ty: Type) -> Mode {
        match homogeneous(types, ty) {
            Some(_) => Mode::Whole,
            None => in_integers(types, ty, |size| Type::int(8 * size as u32))
                .unwrap_or(Mode::Memory(PointeeRole::StructReturn)),
        }
    }

    fn argument(&self, types: &Types, ty: Type) -> Mode {
        let is_pointers = || scalars(types, ty).iter().all(|scalar| scalar.0.is_pointer());
        let word = |_| if is_pointers() { Type::POINTER } else { Type::I64 };
        homogeneous(types, ty)
            .map(Mode::Array)
            .or_else(|| in_integers(types, ty, word))
            .unwrap_or(Mode::Memory(PointeeRole::ByReference))
    }

    fn allocate(&mut self, _: &Types, _: Type) {}
}

/// A piece for each member of `ty`, if that is homogeneous.
fn homogeneous(types: &Types, ty: Type) -> Option<Vec<Piece>> {
    types.size(ty).filter(|&size| size <= 4 * 16)?;
    let members = scalars(types, ty);
    let (first, kind) = (members.first()?.0, |ty: Type| (ty.is_vector(), ty.is_float(), types.size(ty)));
    let suits = first.is_float() || first.is_vector() && types.size(first) <= Some(16);
    (suits && members.len() <= 4 && members.iter().all(|member| kind(member.0) == kind(first)))
        .then(|| members.iter().map(|member| Piece { ty: first, members: vec![(member.0, 0)] }).collect())
}

/// How `ty` goes in integer registers, if it does. `word` gives the type of a register from the bytes that it holds.
fn in_integers(types: &Types, ty: Type, word: impl Fn(u64) -> Type) -> Option<Mode> {
    let size = types.size(ty).filter(|&size| size <= 2 * EIGHTBYTE)?;
    let pieces = |piece: Type| {
        let words = members_by_word(types, ty, types.size(piece).unwrap_or(0).max(EIGHTBYTE));
        words.into_iter().map(|(_, members)| Piece { ty: piece, members }).collect()
    };
    Some(match size {
        0 => Mode::Pieces(Vec::new()),
        1..=EIGHTBYTE => Mode::Pieces(pieces(word(size))),
        _ if types.align(ty).bytes() > EIGHTBYTE => Mode::Pieces(pieces(Type::int(128))),
        _ => Mode::Array(pieces(word(EIGHTBYTE))),
    })
}

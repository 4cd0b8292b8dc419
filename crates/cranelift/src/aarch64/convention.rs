//! Where the procedure call standard, AAPCS64, puts arguments and results.
//!
//! A front end has already turned C's structs into scalars, arrays or pointers. An array of words, or of one kind of floating-point
//! number or vector, is a *block*: it is wholly in registers or wholly on the stack.

use cranelift_codegen::ir::{self, types};
use midge_ir::{Compound, Type, Types};
use smallvec::SmallVec;

use crate::lower::call::Passing;
use crate::lower::pieces::{self, Form};
use crate::lower::shape::{self, REGISTER_BITS, Shape};

/// How many registers of each bank hold arguments, and results too.
pub(super) const REGISTERS: u32 = 8;

/// LLVM widens a vector to 64 or 128 bits, by more lanes or by wider ones, and splits a longer one. What is left goes lane by lane.
pub(super) fn form(types: &Types, ty: Type) -> Form {
    let Some(vector) = types.as_vector(ty) else { return Form::of_other(ty) };
    let (lanes, width) = (vector.lanes, types.scalar_bits(vector.element));
    let (bits, is_packed) =
        (lanes.next_power_of_two() * width, matches!(Shape::of(types, ty), Shape::Packed { .. }));
    let promoted = |bits| Form::Promoted(shape::register_of(shape::integer(bits / lanes)));
    match lanes {
        // A single half is the one lane that LLVM passes as a scalar.
        1 if vector.element.is_float() && width == 16 => Form::Members,
        _ if is_packed && (matches!(bits, 64 | REGISTER_BITS) || lanes == 1) => Form::Parts,
        _ if is_packed && lanes.is_power_of_two() && (bits > REGISTER_BITS || vector.element.is_float()) => {
            Form::Parts
        }
        2 | 4 | 8 if vector.element.is_int() && bits <= 64 => promoted(64),
        2 | 4 | 8 | 16 if vector.element.is_int() && bits <= REGISTER_BITS => promoted(REGISTER_BITS),
        _ if is_packed && width == 64 && !vector.element.is_float() => Form::Words,
        _ => Form::Members,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bank {
    General,
    Vector,
}

/// What one register or stack slot holds of a value.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// The scalar or vector that it is a piece of.
    whole: Type,
    pub bank: Bank,
    pub held: ir::Type,
    /// Its size in memory.
    pub bytes: u32,
    /// Whether it is the first of several words in general registers, and so needs an even register.
    starts_pair: bool,
}

impl Piece {
    /// The type that Cranelift is told of, so that it picks the right bank.
    pub fn register(self) -> ir::Type {
        if self.bank == Bank::Vector && self.held.is_int() { types::I64X2 } else { self.held }
    }
}

pub(super) type Pieces = SmallVec<[Piece; 2]>;

pub(super) fn pieces_of(types: &Types, ty: Type) -> Pieces {
    if ty.is_aggregate() {
        return shape::members(types, ty).flat_map(|(member, _)| pieces_of(types, member)).collect();
    }
    let mut all = Pieces::new();
    pieces::for_each(types, form, ty, &mut |owner, held| {
        let bytes = match types.as_vector(owner).filter(|_| held.is_vector()) {
            Some(vector) => (vector.lanes.next_power_of_two() * held.lane_bits() / 8).clamp(8, 16),
            None => held.bytes(),
        };
        let bank = if owner.is_int() || owner.is_pointer() { Bank::General } else { Bank::Vector };
        all.push(Piece { whole: ty, bank, held, bytes, starts_pair: false });
    });
    if let [first, _, ..] = &mut all[..] {
        first.starts_pair = first.bank == Bank::General && first.held == types::I64;
    }
    all
}

/// The pieces of a result of type `ty`, or `None` if it is in room whose address the caller passes in `x8`.
pub(super) fn results(types: &Types, ty: Type) -> Option<Pieces> {
    let pieces = pieces_of(types, ty);
    let fits = |bank| pieces.iter().filter(|piece| piece.bank == bank).count() <= REGISTERS as usize;
    (fits(Bank::General) && fits(Bank::Vector)).then_some(pieces)
}

/// Where a piece is.
#[derive(Clone, Copy)]
pub(super) enum Location {
    /// In the register of its bank that has this number.
    Register(u32),
    /// At this offset on the stack.
    Stack(u32),
}

/// What the arguments so far have used up.
#[derive(Clone, Copy, Default)]
pub(super) struct Placer {
    /// The registers of each [`Bank`].
    pub used: [u32; 2],
    pub stack: u32,
}

impl Placer {
    /// Finds a place for each piece of the next argument.
    pub fn place(&mut self, types: &Types, ty: Type, passing: Passing) -> SmallVec<[(Piece, Location); 2]> {
        let pieces = pieces_of(types, ty);
        if !is_block(types, ty, &pieces) {
            return pieces.into_iter().map(|piece| (piece, self.place_piece(piece))).collect();
        }
        let (Piece { bank, bytes, .. }, count) = (pieces[0], pieces.len() as u32);
        let first = self.used[bank as usize];
        self.used[bank as usize] = REGISTERS.min(first + count);
        if first + count <= REGISTERS {
            return pieces.into_iter().zip((first..).map(Location::Register)).collect();
        }
        let align =
            if let Passing::Aligned(align) = passing { align } else { types.align(ty).bytes() as u32 };
        let offsets = (self.reserve(count * bytes, align.min(16))..).step_by(bytes as usize);
        pieces.into_iter().zip(offsets.map(Location::Stack)).collect()
    }

    fn place_piece(&mut self, piece: Piece) -> Location {
        let used = &mut self.used[piece.bank as usize];
        if piece.starts_pair {
            *used = used.next_multiple_of(2);
        }
        if *used < REGISTERS {
            *used += 1;
            return Location::Register(*used - 1);
        }
        Location::Stack(self.reserve(piece.bytes, if piece.starts_pair { 16 } else { piece.bytes }))
    }

    /// The offset of `size` more bytes on the stack.
    pub fn reserve(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.stack.next_multiple_of(align.max(8));
        self.stack = offset + size.max(1).next_multiple_of(8);
        offset
    }
}

fn is_block(types: &Types, ty: Type, pieces: &[Piece]) -> bool {
    let kind = |piece: &Piece| if piece.whole.is_pointer() { Type::I64 } else { piece.whole };
    matches!(types.compound(ty), Some(Compound::Array { .. }))
        && pieces.first().is_some_and(|first| first.bank == Bank::Vector || first.held == types::I64)
        && pieces.iter().all(|piece| kind(piece) == kind(&pieces[0]))
}

//! Deciding where to cut a slot, and what type each piece has.
//!
//! Copies, fills and integer accesses can be cut anywhere. Pointers, floating-point numbers and vectors are
//! *rigid*: no cut falls inside one, and a narrower access there takes part of its bits, or some of its lanes.

use midge_ir::{Module, Type};

use super::accesses::{Use, UseKind};
use crate::reshape::{is_reshapable, lanes_at};
use crate::tuning::sroa::{LONGEST_IN_WORDS, WIDEST_INTEGER, WIDEST_VECTOR};

/// One access may be cut into no more than this many.
const MOST_CUTS: usize = 64;
const WORD: u32 = 8;

/// A range of bytes in a slot that becomes a slot of its own.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub start: u32,
    pub end: u32,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// Accessed whole, as this type.
    Scalar(Type),
    /// Left in memory.
    Memory,
    /// Never both written and read.
    Unused,
}

/// What the accesses that overlap one piece have in common.
#[derive(Clone, Copy, Default)]
struct Tally {
    read: bool,
    written: bool,
    typed: bool,
    /// The best type among the loads and stores that cover exactly the piece.
    whole: Option<Type>,
    /// Whether some access covers only a part of it.
    is_divided: bool,
    is_copied_to: bool,
    /// The union of the bits of the offsets and sizes of those parts, and of the sizes of stored lanes.
    joints: u32,
    /// Likewise, of the sizes of loaded lanes.
    loaded_joints: u32,
}

impl Use {
    fn ty(&self) -> Option<Type> {
        match self.kind {
            UseKind::Load(ty) | UseKind::Store(ty) => Some(ty),
            _ => None,
        }
    }

    fn is_rigid(&self) -> bool {
        self.ty()
            .is_some_and(|ty| ty.int_width().is_none_or(|width| width % 8 != 0 || width > 8 * WIDEST_INTEGER))
    }
}

/// The indices of the pieces that `access` overlaps.
pub(super) fn overlapped(pieces: &[Piece], access: &Use) -> std::ops::Range<usize> {
    let first = pieces.partition_point(|piece| piece.end <= access.start);
    let count = if access.start == access.end {
        0
    } else {
        pieces[first..].partition_point(|piece| piece.start < access.end)
    };
    first..first + count
}

/// The pieces for a slot with these uses, in order, unless it is best left as it is.
pub(super) fn plan(module: &Module, uses: &[Use]) -> Option<Vec<Piece>> {
    let accesses = || uses.iter().filter(|access| access.start < access.end);
    let mut pieces = cut_at_boundaries(accesses());
    let mut tallies = vec![Tally::default(); pieces.len()];
    for access in accesses() {
        let range = overlapped(&pieces, access);
        if range.len() > MOST_CUTS {
            return None;
        }
        for (piece, tally) in pieces[range.clone()].iter().zip(&mut tallies[range]) {
            tally.count(module, piece, access);
        }
    }
    for (piece, tally) in pieces.iter_mut().zip(&tallies) {
        piece.form = tally.form(module, piece.end - piece.start);
    }
    for access in accesses() {
        let range = overlapped(&pieces, access);
        for piece in &mut pieces[range] {
            if matches!(piece.form, Form::Scalar(ty) if !can_serve(module, piece, ty, access)) {
                piece.form = Form::Memory;
            }
        }
    }
    let pieces: Vec<Piece> =
        pieces.into_iter().zip(tallies).flat_map(|(piece, tally)| into_words(piece, tally)).collect();

    let markers = uses.iter().filter(|found| found.kind == UseKind::Lifetime).count();
    let affordable = markers * pieces.len() <= MOST_CUTS * uses.len();
    (affordable && !matches!(pieces[..], [Piece { form: Form::Memory, .. }])).then_some(pieces)
}

/// Whether each of `pieces` has the type that its `uses` give it, and none is held as bytes.
pub(super) fn keep_types(pieces: &[Piece], uses: &[Use]) -> bool {
    let is_typed =
        |found: &Use| found.ty().is_some() || matches!(found.kind, UseKind::Lifetime | UseKind::Derive);
    uses.iter().all(is_typed) && pieces.iter().all(|piece| piece.form != Form::Memory)
}

/// The ranges between the ends of accesses, ignoring ends that fall inside a rigid access.
fn cut_at_boundaries<'a>(accesses: impl Iterator<Item = &'a Use>) -> Vec<Piece> {
    let mut ends: Vec<(u32, u32)> = Vec::new();
    for access in accesses {
        ends.extend([(access.start, if access.is_rigid() { access.end } else { 0 }), (access.end, 0)]);
    }
    ends.sort_unstable();
    let (mut pieces, mut rigid_until) = (Vec::new(), 0);
    let mut start = ends.first().map_or(0, |&(at, _)| at);
    for (at, reach) in ends {
        if at > start && at >= rigid_until {
            pieces.push(Piece { start, end: at, form: Form::Memory });
            start = at;
        }
        rigid_until = rigid_until.max(reach);
    }
    pieces
}

impl Tally {
    fn count(&mut self, module: &Module, piece: &Piece, access: &Use) {
        match access.kind {
            UseKind::Load(_) | UseKind::CopyFrom => self.read = true,
            UseKind::Clear => {}
            _ => self.written = true,
        }
        if access.start > piece.start || access.end < piece.end {
            self.is_divided = true;
            self.joints |=
                access.start.saturating_sub(piece.start) | (access.end.min(piece.end) - piece.start);
        }
        self.is_copied_to |= access.kind == UseKind::CopyTo;
        let Some(ty) = access.ty() else { return };
        self.typed = true;
        if ty.is_vector() {
            let joints =
                if access.kind == UseKind::Store(ty) { &mut self.joints } else { &mut self.loaded_joints };
            *joints |= lane_bits(module, ty) / 8;
        }
        // The finest lanes keep poison apart, a pointer keeps its provenance, and an integer of odd width would lose bits.
        let rank = |ty: Type| {
            (
                lanes(module, ty),
                ty.is_pointer(),
                ty.int_width().is_none_or(|width| width % 8 == 0),
                !ty.is_int(),
            )
        };
        if (access.start, access.end) == (piece.start, piece.end)
            && self.whole.is_none_or(|known| rank(ty) > rank(known))
        {
            self.whole = Some(ty);
        }
    }

    fn form(&self, module: &Module, size: u32) -> Form {
        match self.whole {
            _ if !self.read || !self.written => Form::Unused,
            Some(ty)
                if ty.is_vector()
                    && self.is_divided
                    && size <= WIDEST_VECTOR
                    && is_reshapable(module, ty) =>
            {
                Form::Scalar(self.with_fitting_lanes(module, ty, size))
            }
            Some(ty) => Form::Scalar(ty),
            None if self.typed && size <= WIDEST_INTEGER => Form::Scalar(Type::int(8 * size)),
            None => Form::Memory,
        }
    }

    /// A vector as long as `ty`, with the widest lanes that no access divides.
    fn with_fitting_lanes(&self, module: &Module, ty: Type, size: u32) -> Type {
        // A copy may bring poison in any byte, which must not spread to a lane that is loaded beside it.
        let joints = self.joints | size | WORD | if self.is_copied_to { self.loaded_joints } else { 0 };
        let lane = 1 << joints.trailing_zeros();
        if 8 * lane == lane_bits(module, ty) {
            ty
        } else {
            module.types.vector(Type::int(8 * lane), size / lane)
        }
    }
}

fn lane_bits(module: &Module, ty: Type) -> u32 {
    module.types.scalar_bits(module.types.lane(ty))
}

fn lanes(module: &Module, ty: Type) -> u32 {
    module.types.as_vector(ty).map_or(1, |vector| vector.lanes)
}

/// Whether a piece held as `held` can give or take the part of `access` that overlaps it.
fn can_serve(module: &Module, piece: &Piece, held: Type, access: &Use) -> bool {
    let (start, end) = (access.start.max(piece.start), access.end.min(piece.end));
    let whole = (start, end) == (piece.start, piece.end);
    match access.ty() {
        Some(ty) if ty == held && (access.start, access.end) == (piece.start, piece.end) => true,
        None if whole && access.kind == UseKind::Clear => true,
        // Poison in one lane of what is stored must not spread to the next.
        Some(ty)
            if access.kind == UseKind::Store(ty)
                && lanes(module, ty) > 1
                && lane_bits(module, ty) < lane_bits(module, held) =>
        {
            false
        }
        // A copy must keep the bits that a type of odd width leaves out.
        _ if module.types.bits(held) != Some(8 * u64::from(piece.end - piece.start)) => false,
        None if whole && access.kind != UseKind::Fill => true,
        Some(ty) if !is_reshapable(module, ty) => false,
        // Taking a vector apart as an integer would spread one lane's poison to the others.
        _ => {
            is_reshapable(module, held)
                && (whole
                    || !held.is_vector()
                    || lanes_at(module, held, start - piece.start, end - start)
                        .is_some_and(|lanes| lanes.len() == 1 || piece.end - piece.start <= WIDEST_VECTOR))
        }
    }
}

/// Cuts a short piece that is only copied into integers, so that it too can live in registers.
fn into_words(piece: Piece, tally: Tally) -> impl Iterator<Item = Piece> {
    let in_words = piece.form == Form::Memory && !tally.typed && piece.end - piece.start <= LONGEST_IN_WORDS;
    let word = move |start: u32| {
        let size = (1 << start.trailing_zeros().min(WORD.ilog2())).min(1 << (piece.end - start).ilog2());
        Piece { start, end: start + size, form: Form::Scalar(Type::int(8 * size)) }
    };
    let first = if in_words { word(piece.start) } else { piece };
    std::iter::successors(Some(first), move |last| (last.end < piece.end).then(|| word(last.end)))
}

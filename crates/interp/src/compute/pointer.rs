//! Address arithmetic, and what can be learnt of an address that floats.

use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{Attribute, BinaryOp, Flags, Int, Predicate, Type, eval};

use super::mixed_quality;
use crate::error::{Result, unsupported};
use crate::machine::Machine;
use crate::memory::{Kind, Object, ObjectId, State};
use crate::value::{Quality, Scalar};

/// `address + step`, unless that breaks `nusw` or `nuw`.
fn advance(flags: Flags, address: &Int, step: &Int) -> Option<Int> {
    let moved = eval::int_binary(BinaryOp::Add, flags & Flags::NUW, address, step).ok()?;
    let wraps = moved.compare(address, Unsigned).is_lt() != step.is_negative();
    (!wraps || !flags.contains(Flags::NSW)).then_some(moved)
}

/// The addresses after the index step and after the offset step, unless either wraps against `flags`.
fn steps(flags: Flags, base: &Int, index: Option<(&Scalar, u32)>, offset: i32) -> Option<[Int; 2]> {
    let (width, no_wrap) = (base.width(), flags & Flags::NO_WRAP);
    let offset = Int::signed(width, offset.into());
    let Some((index, scale)) = index else { return Some([base.clone(), advance(flags, base, &offset)?]) };
    let scale = Int::new(width, scale.into());
    let scaled = eval::int_binary(BinaryOp::Mul, no_wrap, &index.bits.resize(width, Signed), &scale).ok()?;
    eval::int_binary(BinaryOp::Add, no_wrap, &scaled, &offset).ok()?;
    let middle = advance(flags, base, &scaled)?;
    let end = advance(flags, &middle, &offset)?;
    Some([middle, end])
}

impl Machine<'_> {
    #[inline]
    pub(super) fn address(
        &self,
        flags: Flags,
        ty: Type,
        base: &Scalar,
        index: Option<(&Scalar, u32)>,
        offset: i32,
    ) -> Result<Scalar> {
        let width = base.width();
        if self.types().index_type(ty) != Type::int(width) || width > 64 {
            return unsupported("pointers that are more than an address");
        }
        let Some([middle, end]) = steps(flags, &base.bits, index, offset) else {
            return Ok(Scalar::poison(width));
        };
        let mut quality = mixed_quality(&[base, index.map_or(base, |(index, _)| index)]);
        if quality != Quality::Exact && !flags.is_empty() {
            quality = quality.max(Quality::Doubtful);
        }
        let object = self.memory.find(base.origin, base.word());
        let inside = |object: &Object| {
            [&base.bits, &middle, &end]
                .iter()
                .all(|at| object.offset_of(at.to_u64().unwrap_or(0), 0).is_some())
        };
        let moves = middle != base.bits || end != base.bits;
        if moves && !flags.is_empty() && !object.is_some_and(inside) {
            quality = quality.max(self.stray_quality(flags, ty, base, object));
        }
        let mut result = Scalar::from(end).loosened(quality);
        result.origin = object.map_or(base.origin, |object| base.origin.within(object.id));
        Ok(result)
    }

    /// The quality of an address with flags that does not stay within a known object.
    fn stray_quality(&self, flags: Flags, ty: Type, base: &Scalar, object: Option<&Object>) -> Quality {
        let null_is_valid =
            || ty != Type::POINTER || self.frame().contract.has(Attribute::NullPointerIsValid);
        match object {
            // Whether it wraps depends on where the object is.
            _ if !flags.contains(Flags::IN_BOUNDS) => {
                if object.is_some_and(|object| object.id.floats()) {
                    Quality::Doubtful
                } else {
                    Quality::Exact
                }
            }
            Some(object) if self.has_known_size(object) => Quality::Poison,
            None if base.bits.is_zero() && !null_is_valid() => Quality::Poison,
            _ => Quality::Doubtful,
        }
    }

    fn has_known_size(&self, object: &Object) -> bool {
        match object.kind {
            Kind::Stack | Kind::Heap | Kind::Input => true,
            Kind::Variable(global) | Kind::Constant(global) => {
                !self.module().globals[global].is_declaration()
            }
            Kind::Function(_) | Kind::Block(..) => false,
        }
    }

    /// The address of `pointer` as a number. Of one that floats, only the alignment is exact.
    pub fn expose(&self, pointer: &Scalar) -> Scalar {
        let (address, id) = (pointer.moved(Int::clone), pointer.origin.object());
        if !id.floats() {
            return address;
        }
        let aligned = self.memory.get(id).map_or(0, |object| object.align.log2());
        address.with_loose(Int::low_mask(pointer.width(), aligned).not(), Quality::Chosen)
    }

    pub fn change_address_space(&self, pointer: &Scalar, width: u32) -> Result<Scalar> {
        if pointer.width() != width {
            return unsupported("casts between address spaces of different sizes");
        }
        Ok(pointer.clone().loosened(Quality::Chosen))
    }

    /// Whether comparing the two would give the same result wherever floating objects were placed.
    #[inline]
    pub(super) fn comparison_quality(
        &self,
        predicate: Predicate,
        flags: Flags,
        a: &Scalar,
        b: &Scalar,
    ) -> Quality {
        if !a.origin.object().floats() && !b.origin.object().floats() {
            return Quality::Exact;
        }
        let object = |pointer: &Scalar, size| {
            let object = self.memory.find(pointer.origin, pointer.word()).filter(|_| pointer.is_exact());
            object.filter(|object| object.offset_of(pointer.word(), size).is_some())
        };
        let is_null = |pointer: &Scalar| {
            pointer.is_exact() && pointer.bits.is_zero() && pointer.origin.object() == ObjectId::NONE
        };
        let is_alive = |object: &Object| matches!(object.state, State::Live | State::Pristine);
        let may_merge =
            |x: &Object, y: &Object| matches!((x.kind, y.kind), (Kind::Constant(_), Kind::Constant(_)));
        let settled = predicate.signedness() == Unsigned
            && match (object(a, 0), object(b, 0)) {
                (Some(x), Some(y)) if x.id == y.id => true,
                (Some(_), None) => is_null(b) && flags.is_empty(),
                (None, Some(_)) => is_null(a) && flags.is_empty(),
                _ => {
                    let apart = |(x, y)| is_alive(x) && is_alive(y) && !may_merge(x, y);
                    predicate.is_equality()
                        && flags.is_empty()
                        && object(a, 1).zip(object(b, 1)).is_some_and(apart)
                }
            };
        match (settled, flags.is_empty()) {
            (true, _) => Quality::Exact,
            (false, true) => Quality::Chosen,
            (false, false) => Quality::Doubtful,
        }
    }
}

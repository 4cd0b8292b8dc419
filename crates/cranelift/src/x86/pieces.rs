//! The [pieces] that LLVM makes of each type, for a processor without AVX.
//!
//! A vector is in whole registers if it fills them or can be widened to fill one, and otherwise is its lanes.

use cranelift_codegen::ir::{self, types};
use midge_ir::{FloatKind, Type, Types};
use smallvec::{SmallVec, smallvec};

use super::convention::Class;
use crate::lower::pieces::{self, Form};
use crate::lower::shape::{self, REGISTER_BITS, Shape};
use crate::lower::{Lowering, Parts};

/// The class of each piece of a value, and the type in which the piece is held.
pub(super) type Pieces = SmallVec<[(Class, ir::Type); 2]>;

fn form(types: &Types, ty: Type) -> Form {
    let Some(vector) = types.as_vector(ty) else { return Form::of_other(ty) };
    let (lanes, width) = (vector.lanes, types.scalar_bits(vector.element));
    let is_packed = matches!(Shape::of(types, ty), Shape::Packed { .. });
    match lanes {
        ..8 if vector.element == shape::HALF => Form::Parts,
        1 => Form::Members,
        _ if is_packed && (lanes.is_power_of_two() || lanes.next_power_of_two() * width == REGISTER_BITS) => {
            Form::Parts
        }
        2 | 4 | 8 | 16 if vector.element.is_int() && lanes * width <= REGISTER_BITS => {
            Form::Promoted(shape::register_of(shape::integer(REGISTER_BITS / lanes)))
        }
        _ => Form::Members,
    }
}

/// The pieces of an argument or a result of type `ty`.
pub(super) fn of(types: &Types, ty: Type) -> Pieces {
    if is_kept_whole(ty) {
        return smallvec![(Class::Integer(types::I128), types::I128)];
    }
    let mut all = Pieces::new();
    pieces::for_each(types, form, ty, &mut |owner, held| {
        let class = match owner.float_kind() {
            Some(FloatKind::X87) => Class::X87,
            Some(FloatKind::Half) => Class::Vector(types::F16),
            Some(FloatKind::Quad) => Class::Vector(types::F128),
            _ if held.is_int() => Class::Integer(held),
            _ => Class::Vector(held),
        };
        all.push((class, held));
    });
    all
}

/// An `i128` is either in two registers or wholly on the stack, but only if it is not a member of something.
fn is_kept_whole(ty: Type) -> bool {
    ty.int_width() == Some(128)
}

/// Whether `ty` is or holds a vector that AVX would have passed in another way.
pub(super) fn depends_on_avx(types: &Types, ty: Type) -> bool {
    match types.as_vector(ty) {
        Some(vector) => {
            let width = shape::integer(types.scalar_bits(vector.element)).bits();
            vector.lanes.next_power_of_two() * width > REGISTER_BITS
        }
        None => ty.is_aggregate() && shape::members(types, ty).any(|(it, _)| depends_on_avx(types, it)),
    }
}

/// The pieces of the value of type `ty` that has these settled `parts`.
pub(super) fn split(lower: &mut Lowering, ty: Type, parts: &[ir::Value]) -> Parts {
    if is_kept_whole(ty) { parts.into() } else { pieces::split(lower, form, ty, parts) }
}

/// The parts of the value of type `ty` that has these `pieces`, whose spare bits may hold anything.
pub(super) fn join(lower: &mut Lowering, ty: Type, pieces: Parts) -> Parts {
    if is_kept_whole(ty) { pieces } else { pieces::join(lower, form, ty, &mut pieces.into_iter()) }
}

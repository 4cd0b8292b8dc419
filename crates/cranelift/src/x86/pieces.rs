//! How LLVM cuts a value of any type into *pieces*, each of which is passed in one register or stack slot.
//!
//! C says nothing of most types of the IR, so these rules are those of LLVM's code generator for a processor without
//! AVX. An aggregate is its members, and a long integer its 64-bit limbs. A vector is in whole registers if
//! it fills them or can be widened to fill one, and otherwise is its lanes.

use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{FloatKind, Type, Types};
use smallvec::{SmallVec, smallvec};

use super::convention::Class;
use crate::lower::shape::{self, REGISTER_BITS, Shape};
use crate::lower::{Lowering, Parts};

/// The class of each piece of a value, and the type in which the piece is held.
pub(super) type Pieces = SmallVec<[(Class, ir::Type); 2]>;

/// How a value is passed.
#[derive(Clone, Copy)]
enum Form {
    /// Its pieces are its parts.
    Parts,
    /// An integer of 65 to 128 bits, in two words that need not stay together.
    Halves,
    /// An aggregate, or a vector that no register suits.
    Members,
    /// A vector of odd integers, whose lanes are widened to fill one register of this type.
    Promoted(ir::Type),
}

impl Form {
    fn of(types: &Types, ty: Type) -> Self {
        let Some(vector) = types.as_vector(ty) else {
            return match ty.int_width() {
                Some(65..=128) => Self::Halves,
                _ if ty.is_scalar() => Self::Parts,
                _ => Self::Members,
            };
        };
        let (lanes, width) = (vector.lanes, types.scalar_bits(vector.element));
        let is_packed = matches!(Shape::of(types, ty), Shape::Packed { .. });
        match lanes {
            ..8 if vector.element == shape::HALF => Self::Parts,
            1 => Self::Members,
            _ if is_packed
                && (lanes.is_power_of_two() || lanes.next_power_of_two() * width == REGISTER_BITS) =>
            {
                Self::Parts
            }
            2 | 4 | 8 | 16 if vector.element.is_int() && lanes * width <= REGISTER_BITS => {
                Self::Promoted(shape::register_of(shape::integer(REGISTER_BITS / lanes)))
            }
            _ => Self::Members,
        }
    }
}

/// The pieces of an argument or a result of type `ty`.
pub(super) fn of(types: &Types, ty: Type) -> Pieces {
    let mut pieces = Pieces::new();
    if is_kept_whole(ty) {
        pieces.push((Class::Integer(types::I128), types::I128));
    } else {
        add_pieces(types, ty, &mut pieces);
    }
    pieces
}

/// An `i128` is either in two registers or wholly on the stack, but only if it is not a member of something.
fn is_kept_whole(ty: Type) -> bool {
    ty.int_width() == Some(128)
}

fn add_pieces(types: &Types, ty: Type, pieces: &mut Pieces) {
    match Form::of(types, ty) {
        Form::Parts => shape::for_each_part(types, ty, &mut |_, held| {
            let class = match ty.float_kind() {
                Some(FloatKind::X87) => Class::X87,
                Some(FloatKind::Half) => Class::Vector(types::F16),
                Some(FloatKind::Quad) => Class::Vector(types::F128),
                _ if held.is_int() => Class::Integer(held),
                _ => Class::Vector(held),
            };
            pieces.push((class, held));
        }),
        Form::Halves => pieces.extend([(Class::Integer(types::I64), types::I64); 2]),
        Form::Members => shape::members(types, ty).for_each(|(member, _)| add_pieces(types, member, pieces)),
        Form::Promoted(register) => pieces.push((Class::Vector(register), register)),
    }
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
    if is_kept_whole(ty) { parts.into() } else { split_member(lower, ty, parts) }
}

fn split_member(lower: &mut Lowering, ty: Type, mut parts: &[ir::Value]) -> Parts {
    let types = &lower.module.types;
    match Form::of(types, ty) {
        Form::Parts => parts.into(),
        Form::Halves => lower.limbs(parts[0]),
        Form::Members => {
            let mut pieces = Parts::new();
            for ((member, _), index) in shape::members(types, ty).zip(0..) {
                let own: Parts = if ty.is_vector() {
                    smallvec![lower.lane(ty, parts, index)]
                } else {
                    let count = shape::part_count(types, member);
                    parts.split_off(..count).expect("each member has its parts").into()
                };
                pieces.extend(split_member(lower, member, &own));
            }
            pieces
        }
        Form::Promoted(register) => {
            let filled = (0..register.lane_count()).fold(lower.int(register, 0), |others, index| {
                let lane = lower.lane(ty, parts, index);
                let lane = lower.resize(register.lane_type(), lane);
                lower.ins().insertlane(others, lane, index as u8)
            });
            smallvec![filled]
        }
    }
}

/// The parts of the value of type `ty` that has these `pieces`, whose spare bits may hold anything.
pub(super) fn join(lower: &mut Lowering, ty: Type, pieces: Parts) -> Parts {
    if is_kept_whole(ty) { pieces } else { join_member(lower, ty, &mut pieces.into_iter()) }
}

fn join_member(lower: &mut Lowering, ty: Type, pieces: &mut impl Iterator<Item = ir::Value>) -> Parts {
    let types = &lower.module.types;
    let mut next = || pieces.next().expect("each piece has a value");
    let parts: Parts = match Form::of(types, ty) {
        Form::Parts => (0..shape::part_count(types, ty)).map(|_| next()).collect(),
        Form::Halves => smallvec![lower.ins().iconcat(next(), next())],
        Form::Members => {
            let members = shape::members(types, ty);
            let parts: Parts = members.flat_map(|(member, _)| join_member(lower, member, pieces)).collect();
            return if ty.is_vector() { lower.gather(ty, &parts) } else { parts };
        }
        Form::Promoted(register) => {
            let (piece, width) = (next(), lower.width(types.lane(ty)));
            let lanes = (0..register.lane_count()).map(|index| {
                let lane = lower.ins().extractlane(piece, index as u8);
                let lane = lower.resize(shape::integer(width), lane);
                lower.clean(lane, width)
            });
            let lanes: Parts = lanes.collect();
            return lower.gather(ty, &lanes);
        }
    };
    lower.cleaned(ty, parts)
}

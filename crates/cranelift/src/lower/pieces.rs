//! Cutting a value into *pieces*, each of which is passed in one register or stack slot.
//!
//! C says nothing of most types of the IR, so each target follows LLVM's code generator. An aggregate is its members, and a long
//! integer its 64-bit limbs. Targets differ in what they do with vectors.

use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{Type, Types};
use smallvec::smallvec;

use super::{Lowering, Parts, shape};

/// How a value is passed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// Its pieces are its parts.
    Parts,
    /// An integer of 65 to 128 bits, in two words.
    Halves,
    /// An aggregate, or a vector that no register suits.
    Members,
    /// A vector of words that no register suits, each of which is passed as a vector of one.
    Words,
    /// A vector of integers, whose lanes are widened to those of one register of this type.
    Promoted(ir::Type),
}

impl Form {
    /// That of a `ty` which is no vector.
    pub fn of_other(ty: Type) -> Self {
        match ty.int_width() {
            Some(65..=128) => Self::Halves,
            _ if ty.is_scalar() => Self::Parts,
            _ => Self::Members,
        }
    }
}

/// A target's choice of a form for each type.
pub(crate) type Rule = fn(&Types, Type) -> Form;

/// Calls `visit` on each piece of `ty`, with the scalar or vector type that it is a piece of and the type in which it is held.
pub(crate) fn for_each(types: &Types, rule: Rule, ty: Type, visit: &mut impl FnMut(Type, ir::Type)) {
    match rule(types, ty) {
        Form::Parts => shape::for_each_part(types, ty, visit),
        Form::Halves => (0..2).for_each(|_| visit(ty, types::I64)),
        Form::Members => {
            shape::members(types, ty).for_each(|(member, _)| for_each(types, rule, member, visit))
        }
        Form::Words => shape::members(types, ty).for_each(|_| visit(ty, types::I64)),
        Form::Promoted(register) => visit(ty, register),
    }
}

/// The pieces of the value of type `ty` that has these settled `parts`.
pub(crate) fn split(lower: &mut Lowering, rule: Rule, ty: Type, mut parts: &[ir::Value]) -> Parts {
    let types = &lower.module.types;
    match rule(types, ty) {
        Form::Parts => parts.into(),
        Form::Halves => lower.limbs(parts[0]),
        Form::Members | Form::Words => {
            let mut pieces = Parts::new();
            for ((member, _), index) in shape::members(types, ty).zip(0..) {
                let own: Parts = if ty.is_vector() {
                    smallvec![lower.lane(ty, parts, index)]
                } else {
                    let count = shape::part_count(types, member);
                    parts.split_off(..count).expect("each member has its parts").into()
                };
                pieces.extend(split(lower, rule, member, &own));
            }
            pieces
        }
        Form::Promoted(register) => {
            let filled = (0..lower.lane_count(ty)).fold(lower.int(register, 0), |others, index| {
                let lane = lower.lane(ty, parts, index);
                let lane = lower.resize(register.lane_type(), lane);
                lower.ins().insertlane(others, lane, index as u8)
            });
            smallvec![filled]
        }
    }
}

/// The parts of the value of type `ty` that has the next of `pieces`, whose spare bits may hold anything.
pub(crate) fn join(
    lower: &mut Lowering,
    rule: Rule,
    ty: Type,
    pieces: &mut impl Iterator<Item = ir::Value>,
) -> Parts {
    let types = &lower.module.types;
    let mut next = || pieces.next().expect("each piece has a value");
    let parts: Parts = match rule(types, ty) {
        Form::Parts => (0..shape::part_count(types, ty)).map(|_| next()).collect(),
        Form::Halves => smallvec![lower.ins().iconcat(next(), next())],
        Form::Members | Form::Words => {
            let members = shape::members(types, ty);
            let parts: Parts = members.flat_map(|(member, _)| join(lower, rule, member, pieces)).collect();
            return if ty.is_vector() { lower.gather(ty, &parts) } else { parts };
        }
        Form::Promoted(_) => {
            let (piece, width) = (next(), lower.width(types.lane(ty)));
            let lanes = (0..lower.lane_count(ty)).map(|index| {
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

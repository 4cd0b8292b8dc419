//! How a value of each type is held in *parts*, which are values of Cranelift's.
//!
//! An integer is held in the next size that Cranelift has, and the spare bits are always zero. A floating-point
//! format that Cranelift cannot compute in is held as an integer.

use std::ops::Range;

use cranelift_codegen::ir::{self, types};
use midge_ir::{Compound, FloatKind, Type, Types};

/// The bits in a vector register.
pub(crate) const REGISTER_BITS: u32 = 128;

/// Its lanes are held as integers, as the scalar is.
pub(crate) const HALF: Type = Type::float(FloatKind::Half);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// One part.
    Scalar(ir::Type),
    /// An integer of more than 128 bits, in 64-bit limbs from the lowest up.
    Wide,
    /// A vector in as many registers of this type as it needs. The lanes past its end hold anything.
    Packed { register: ir::Type, lanes: u32 },
    /// A vector of `i1`, packed as lanes of all ones or all zeros. They keep the width of the comparison that made
    /// them, until they are *settled* as bytes to go into a phi, an aggregate or a call.
    Mask { lanes: u32 },
    /// The parts of each member in turn: an aggregate, a vector of odd lanes, or `void`.
    Members,
}

impl Shape {
    pub fn of(types: &Types, ty: Type) -> Self {
        if ty.is_scalar() {
            return if is_wide(ty) { Self::Wide } else { Self::Scalar(container(types, ty)) };
        }
        let Some(vector) = types.as_vector(ty) else { return Self::Members };
        match vector.element {
            Type::BOOL => Self::Mask { lanes: vector.lanes },
            Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::POINTER | HALF | Type::F32 | Type::F64 => {
                Self::Packed { register: register_of(container(types, vector.element)), lanes: vector.lanes }
            }
            _ => Self::Members,
        }
    }
}

pub(super) fn is_wide(ty: Type) -> bool {
    ty.int_width().is_some_and(|width| width > 128)
}

/// The type of the one part of a scalar.
pub(super) fn container(types: &Types, ty: Type) -> ir::Type {
    match ty {
        Type::F32 => types::F32,
        Type::F64 => types::F64,
        _ => integer(types.scalar_bits(ty)),
    }
}

/// The smallest integer type with room for `width` bits.
pub(crate) fn integer(width: u32) -> ir::Type {
    match width {
        ..=8 => types::I8,
        9..=16 => types::I16,
        17..=32 => types::I32,
        33..=64 => types::I64,
        _ => types::I128,
    }
}

/// The vector type that fills a register with `lane`s.
pub(crate) fn register_of(lane: ir::Type) -> ir::Type {
    lane.by(REGISTER_BITS / lane.bits()).expect("a lane divides a register")
}

/// How many registers of type `register` it takes to hold `lanes`.
pub(super) fn registers_for(register: ir::Type, lanes: u32) -> usize {
    lanes.div_ceil(register.lane_count()) as usize
}

/// The type and byte offset of each member of `ty`.
pub(crate) fn members(types: &Types, ty: Type) -> impl Iterator<Item = (Type, u64)> {
    (0..).map_while(move |index| types.member(ty, index))
}

/// Calls `visit` on each part of a settled `ty`, with the scalar or vector type that it is a part of.
pub(crate) fn for_each_part(types: &Types, ty: Type, visit: &mut impl FnMut(Type, ir::Type)) {
    let (held, count) = match Shape::of(types, ty) {
        Shape::Scalar(held) => (held, 1),
        Shape::Wide => (types::I64, types.scalar_bits(ty).div_ceil(64) as usize),
        Shape::Packed { register, lanes } => (register, registers_for(register, lanes)),
        Shape::Mask { lanes } => (types::I8X16, registers_for(types::I8X16, lanes)),
        Shape::Members => {
            return members(types, ty).for_each(|(member, _)| for_each_part(types, member, visit));
        }
    };
    (0..count).for_each(|_| visit(ty, held));
}

pub(crate) fn part_count(types: &Types, ty: Type) -> usize {
    let mut count = 0;
    for_each_part(types, ty, &mut |_, _| count += 1);
    count
}

/// Where member number `index` is among the parts of `ty`.
pub(super) fn member_parts(types: &Types, ty: Type, index: u64) -> Range<usize> {
    let size = part_count(types, types.member(ty, index).expect("the member exists").0);
    let start = match types.compound(ty) {
        Some(Compound::Struct(shape)) => {
            shape.fields[..index as usize].iter().map(|&it| part_count(types, it)).sum()
        }
        _ => index as usize * size,
    };
    start..start + size
}

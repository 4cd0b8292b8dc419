//! Addresses, and loads and stores of any type.

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Opcode, types};
use midge_ir::{Access, Signedness, Type, Value};
use smallvec::smallvec;

use super::shape::{self, Shape};
use super::{Lowering, Parts};

/// An access that does not fault.
pub(crate) const TRUSTED: MemFlagsData = MemFlagsData::new().with_notrap();

/// Somewhere in memory.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(super) base: Base,
    pub(super) offset: i32,
}

#[derive(Clone, Copy)]
pub(super) enum Base {
    Address(ir::Value),
    Slot(ir::StackSlot),
}

impl Place {
    /// The place that is `offset` bytes further on, within the same value or slot.
    pub fn plus(self, offset: i64) -> Self {
        Self { offset: self.offset + offset as i32, ..self }
    }
}

impl From<ir::Value> for Place {
    fn from(address: ir::Value) -> Self {
        Self { base: Base::Address(address), offset: 0 }
    }
}

/// An aligned vector may be the operand of an arithmetic instruction, and a volatile access may fault.
fn flags_of(access: Access) -> MemFlagsData {
    match (access.volatile, access.align.bytes()) {
        (true, _) => MemFlagsData::new(),
        (_, 16..) => TRUSTED.with_aligned(),
        _ => TRUSTED,
    }
}

/// The sizes and offsets of the largest accesses that make up `length` bytes without overlapping.
fn pieces(length: u32) -> impl Iterator<Item = (u32, u32)> {
    let sizes = [16, 8, 4, 2, 1].into_iter().filter(move |size| length & size != 0);
    sizes.map(move |size| (size, length & !(2 * size - 1)))
}

impl Lowering<'_> {
    /// `base + index × scale + offset`, in the form that Cranelift turns into one operand.
    pub(super) fn address(
        &mut self,
        base: ir::Value,
        index: Option<ir::Value>,
        scale: u32,
        offset: i32,
    ) -> ir::Value {
        let (mut address, mut offset) = (base, i64::from(offset));
        if let Some(mut index) = index {
            if let Some([variable, step]) = self.operands_of(Opcode::Iadd, index)
                && let Some(step) = self.known(step).and_then(|step| i16::try_from(step as i64).ok())
            {
                (index, offset) = (variable, offset + i64::from(step) * i64::from(scale));
            }
            let scaled = self.multiply(index, scale.into());
            address = self.ins().iadd(base, scaled);
        }
        if offset == 0 { address } else { self.ins().iadd_imm_s(address, offset) }
    }

    pub(super) fn place(&mut self, address: Value) -> Place {
        self.place_in_frame(address).unwrap_or_else(|| self.get(address).into())
    }

    pub(crate) fn address_of(&mut self, place: Place) -> ir::Value {
        match place.base {
            Base::Slot(slot) => self.ins().stack_addr(types::I64, slot, place.offset),
            Base::Address(base) => self.address(base, None, 0, place.offset),
        }
    }

    pub(crate) fn load_part(&mut self, flags: MemFlagsData, ty: ir::Type, place: Place) -> ir::Value {
        let base = self.address_of(Place { offset: 0, ..place });
        self.ins().load(ty, flags, base, place.offset)
    }

    pub(crate) fn store_part(&mut self, flags: MemFlagsData, value: ir::Value, place: Place) {
        let base = self.address_of(Place { offset: 0, ..place });
        self.ins().store(flags, value, base, place.offset);
    }

    /// Loads exactly `length` bytes, as the low ones of a `ty`.
    pub(crate) fn load_bytes(
        &mut self,
        flags: MemFlagsData,
        ty: ir::Type,
        length: u32,
        place: Place,
    ) -> ir::Value {
        if length == ty.bytes() {
            return self.load_part(flags, ty, place);
        }
        let mut whole = None;
        for (size, offset) in pieces(length) {
            let piece = self.load_part(flags, shape::integer(8 * size), place.plus(offset.into()));
            let piece = self.resize(ty, piece);
            whole = Some(whole.map_or(piece, |lower| {
                let shifted = self.ins().ishl_imm_u(piece, i64::from(8 * offset));
                self.ins().bor(lower, shifted)
            }));
        }
        whole.expect("something is loaded")
    }

    /// Stores the low `length` bytes of `value`.
    fn store_bytes(&mut self, flags: MemFlagsData, value: ir::Value, length: u32, place: Place) {
        if length == self.type_of(value).bytes() {
            return self.store_part(flags, value, place);
        }
        for (size, offset) in pieces(length) {
            let rest = self.shift_right(value, 8 * offset);
            let piece = self.resize(shape::integer(8 * size), rest);
            self.store_part(flags, piece, place.plus(offset.into()));
        }
    }

    pub(super) fn load_instruction(&mut self, inst: Value, address: Value, access: Access) -> Parts {
        let ty = self.function.ty(inst);
        if access.ordering.is_some() {
            return smallvec![self.load_atomically(ty, address)];
        }
        let (flags, place) = (flags_of(access), self.place(address));
        let (Type::I8 | Type::I16 | Type::I32, Some(signedness)) = (ty, self.values.usage(inst).extension)
        else {
            return self.load(if ty.is_aggregate() { TRUSTED } else { flags }, ty, place);
        };
        // The load itself widens, and the user that asks for that will find the wide value behind the narrow one.
        let base = self.address_of(Place { offset: 0, ..place });
        let wide = match (ty, signedness) {
            (Type::I8, Signedness::Unsigned) => self.ins().uload8(types::I64, flags, base, place.offset),
            (Type::I8, Signedness::Signed) => self.ins().sload8(types::I64, flags, base, place.offset),
            (Type::I16, Signedness::Unsigned) => self.ins().uload16(types::I64, flags, base, place.offset),
            (Type::I16, Signedness::Signed) => self.ins().sload16(types::I64, flags, base, place.offset),
            (_, Signedness::Unsigned) => self.ins().uload32(flags, base, place.offset),
            (_, Signedness::Signed) => self.ins().sload32(flags, base, place.offset),
        };
        smallvec![self.resize(shape::integer(self.width(ty)), wide)]
    }

    pub(super) fn store_instruction(&mut self, address: Value, value: Value, access: Access) {
        if access.ordering.is_some() {
            return self.store_atomically(address, value, access);
        }
        let (ty, parts, place) = (self.function.ty(value), self.parts(value), self.place(address));
        self.store(if ty.is_aggregate() { TRUSTED } else { flags_of(access) }, ty, &parts, place);
    }

    fn stored_bytes(&self, ty: Type) -> u32 {
        self.module.types.store_size(ty).expect("a value has a size") as u32
    }

    /// Whether `ty` is a vector whose lanes share bytes in memory.
    fn is_bit_packed(&self, ty: Type) -> bool {
        ty.is_vector() && !self.width(self.module.types.lane(ty)).is_multiple_of(8)
    }

    pub(crate) fn load(&mut self, flags: MemFlagsData, ty: Type, place: Place) -> Parts {
        let length = self.stored_bytes(ty);
        let chunks = |size: u32| {
            (0..length).step_by(size as usize).map(move |at| (size.min(length - at), place.plus(at.into())))
        };
        let parts = match self.shape(ty) {
            Shape::Scalar(held) => smallvec![self.load_bytes(flags, held, length, place)],
            Shape::Wide => chunks(8).map(|(size, at)| self.load_bytes(flags, types::I64, size, at)).collect(),
            Shape::Packed { register, .. } => {
                let mut load = |(size, at)| match size {
                    16 => self.load_part(flags, register, at),
                    _ => {
                        let bits = self.load_bytes(flags, shape::integer(8 * size.max(4)), size, at);
                        self.register_from_bits(register, bits)
                    }
                };
                return chunks(16).map(&mut load).collect();
            }
            _ if self.is_bit_packed(ty) => {
                let bits = self.load_bytes(flags, shape::integer(8 * length), length, place);
                return self.unpack_bits(ty, bits);
            }
            _ => {
                let members = shape::members(&self.module.types, ty);
                return members
                    .flat_map(|(member, at)| self.load(flags, member, place.plus(at as i64)))
                    .collect();
            }
        };
        if self.width(ty).is_multiple_of(8) { parts } else { self.cleaned(ty, parts) }
    }

    pub(crate) fn store(&mut self, flags: MemFlagsData, ty: Type, mut parts: &[ir::Value], place: Place) {
        let (types, length) = (&self.module.types, self.stored_bytes(ty));
        if self.is_bit_packed(ty) {
            let bits = self.pack_bits(ty, parts);
            return self.store_bytes(flags, bits, length, place);
        }
        if self.shape(ty) == Shape::Members {
            for (member, at) in shape::members(types, ty) {
                let own =
                    parts.split_off(..shape::part_count(types, member)).expect("each member has its parts");
                self.store(flags, member, own, place.plus(at as i64));
            }
            return;
        }
        let mut at = 0;
        for &part in parts {
            let held = self.type_of(part);
            let size = held.bytes().min(length - at);
            let is_partial = held.is_vector() && size < held.bytes();
            let part = if is_partial { self.bits_of_register(shape::integer(8 * size), part) } else { part };
            self.store_bytes(flags, part, size, place.plus(at.into()));
            at += size;
        }
    }
}

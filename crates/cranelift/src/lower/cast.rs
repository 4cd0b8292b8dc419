//! Conversions between scalars, and reinterpreting the bits of any value.

use cranelift_codegen::ir::{self, Endianness, InstBuilder, MemFlagsData, types};
use midge_ir::{CastOp, Flags, FloatKind, Signedness, Type, Value};
use smallvec::smallvec;

use super::float::{is_native, mode};
use super::shape::{self, Shape};
use super::{Lowering, Parts, TRUSTED};

impl Lowering<'_> {
    /// The bits of `value` as a `ty` of the same size.
    pub(crate) fn reinterpret(&mut self, ty: ir::Type, value: ir::Value) -> ir::Value {
        if self.type_of(value) == ty {
            return value;
        }
        self.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    pub(super) fn bitcast(&mut self, ty: Type, value: Value) -> Parts {
        let (from, parts) = (self.function.ty(value), self.parts(value));
        match (self.shape(from), self.shape(ty)) {
            _ if from == ty => parts,
            (Shape::Scalar(_), Shape::Scalar(held))
            | (Shape::Packed { .. }, Shape::Packed { register: held, .. }) => {
                parts.into_iter().map(|part| self.reinterpret(held, part)).collect()
            }
            (Shape::Packed { .. }, Shape::Scalar(held)) if held.is_int() => {
                let bits = self.bits_of_register(held, parts[0]);
                smallvec![self.clean(bits, self.width(ty))]
            }
            (Shape::Scalar(held), Shape::Packed { register, .. }) if held.is_int() => {
                smallvec![self.register_from_bits(register, parts[0])]
            }
            (Shape::Mask { .. }, Shape::Scalar(held)) => {
                let bits = self.pack_bits(from, &parts);
                smallvec![self.reinterpret(held, bits)]
            }
            _ => {
                let slot = self.slot_for(from);
                self.store(TRUSTED, from, &parts, slot);
                self.load(TRUSTED, ty, slot)
            }
        }
    }

    pub(super) fn cast(
        &mut self,
        op: CastOp,
        flags: Flags,
        ty: Type,
        from: Type,
        value: ir::Value,
    ) -> ir::Value {
        let held = shape::container(&self.module.types, ty);
        let is_signed = matches!(op, CastOp::SExt | CastOp::SiToFp | CastOp::FpToSi)
            || op == CastOp::UiToFp && flags.contains(Flags::NON_NEGATIVE);
        let signedness = if is_signed { Signedness::Signed } else { Signedness::Unsigned };
        let converted = match (ty.float_kind(), from.float_kind()) {
            _ if op == CastOp::Bitcast => return self.reinterpret(held, value),
            (Some(to), Some(from)) => return self.convert_float(to, from, value),
            (Some(to), None) => return self.integer_to_float(to, self.width(from), signedness, value),
            (None, Some(from)) => self.float_to_integer(self.width(ty), from, signedness, value),
            (None, None) if !is_signed && self.width(ty) >= self.width(from) => {
                return self.resize(held, value);
            }
            (None, None) => self.extend(held, value, self.width(from), signedness),
        };
        self.clean(converted, self.width(ty))
    }

    pub(super) fn convert_float(&mut self, to: FloatKind, from: FloatKind, value: ir::Value) -> ir::Value {
        match (to, from) {
            _ if to == from => value,
            (FloatKind::Double, FloatKind::Single) => self.ins().fpromote(types::F64, value),
            (FloatKind::Single, FloatKind::Double) => self.ins().fdemote(types::F32, value),
            _ => {
                let verb = if to.bits() > from.bits() { "extend" } else { "trunc" };
                let name = format!("__{verb}{}{}2", mode(from), mode(to));
                self.call_library(&name, Type::float(to), &[(Type::float(from), value)])[0]
            }
        }
    }

    fn integer_to_float(
        &mut self,
        to: FloatKind,
        width: u32,
        signedness: Signedness,
        value: ir::Value,
    ) -> ir::Value {
        let is_signed = signedness == Signedness::Signed;
        if width > 64 || !is_native(to) {
            let value = self.extend(types::I128, value, width, signedness);
            let name = format!("__float{}ti{}", if is_signed { "" } else { "un" }, mode(to));
            return self.call_library(&name, Type::float(to), &[(Type::int(128), value)])[0];
        }
        let ty = shape::container(&self.module.types, Type::float(to));
        let value = self.extend(shape::integer(width.max(32)), value, width, signedness);
        if is_signed { self.ins().fcvt_from_sint(ty, value) } else { self.ins().fcvt_from_uint(ty, value) }
    }

    /// A number that is out of range gives poison, so this must not trap. The spare bits hold anything.
    pub(super) fn float_to_integer(
        &mut self,
        width: u32,
        from: FloatKind,
        signedness: Signedness,
        value: ir::Value,
    ) -> ir::Value {
        let is_signed = signedness == Signedness::Signed;
        let wide = match width + u32::from(!is_signed) {
            _ if width > 64 || !is_native(from) => {
                let name = format!("__fix{}{}ti", if is_signed { "" } else { "uns" }, mode(from));
                self.call_library(&name, Type::int(128), &[(Type::float(from), value)])[0]
            }
            65 => self.ins().fcvt_to_uint_sat(types::I64, value),
            with_sign => self.ins().fcvt_to_sint_sat(shape::integer(with_sign.max(32)), value),
        };
        self.resize(shape::integer(width), wide)
    }
}

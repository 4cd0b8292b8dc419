//! Reading the bytes of a value as another type, in whole or in part, without going through memory.

use midge_analysis::is_well_defined;
use midge_ir::{BinaryOp, CastOp, Endian, Flags, Function, Int, Module, Op, Type, Value};

/// Whether values of `ty` can be turned into integers and back.
pub(crate) fn is_reshapable(module: &Module, ty: Type) -> bool {
    let lane = module.types.lane(ty);
    match lane.address_space() {
        Some(space) => ty == lane && module.types.layout().pointer(space).integral,
        None => {
            ty.is_int()
                || module.types.scalar_bits(lane).is_power_of_two() && module.types.scalar_bits(lane) >= 8
        }
    }
}

/// The lane of the vector type `ty` that is exactly the `size` bytes at `offset`.
pub(super) fn lane_at(module: &Module, ty: Type, offset: u32, size: u32) -> Option<u32> {
    let bits = module.types.scalar_bits(module.types.as_vector(ty)?.element);
    (bits == 8 * size && offset.is_multiple_of(size)).then(|| offset / size)
}

/// Makes instructions just before `anchor`.
pub(crate) struct Reshaper<'a> {
    pub function: &'a mut Function,
    pub module: &'a Module,
    pub anchor: Value,
}

impl Reshaper<'_> {
    fn size(&self, ty: Type) -> u32 {
        self.module.types.store_size(ty).expect("only types of fixed size are reshaped") as u32
    }

    fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        if self.function.ty(value) == ty {
            value
        } else {
            self.function.insert_op(self.anchor, Op::cast(op, value), ty)
        }
    }

    fn binary(&mut self, op: BinaryOp, flags: Flags, lhs: Value, rhs: Value) -> Value {
        self.function.insert_op(self.anchor, Op::Binary { op, flags, lhs, rhs }, self.function.ty(lhs))
    }

    fn shift(&mut self, op: BinaryOp, flags: Flags, value: Value, bits: u32) -> Value {
        if bits == 0 {
            return value;
        }
        let amount = self.function.int(self.function.ty(value), bits.into());
        self.binary(op, flags, value, amount)
    }

    /// How far from the low end of a `total`-byte integer the `size` bytes at `offset` are, in bits.
    fn position(&self, total: u32, offset: u32, size: u32) -> u32 {
        8 * match self.module.types.layout().endian {
            Endian::Little => offset,
            Endian::Big => total - offset - size,
        }
    }

    /// The bytes that storing `value` would write, as an integer.
    fn bytes_of(&mut self, value: Value) -> Value {
        let ty = self.function.ty(value);
        let op = if ty.is_int() {
            CastOp::ZExt
        } else if ty.is_pointer() {
            CastOp::PtrToInt
        } else {
            CastOp::Bitcast
        };
        self.cast(op, value, Type::int(8 * self.size(ty)))
    }

    /// The bytes of `value` as `ty`, which has as many.
    pub fn convert(&mut self, value: Value, ty: Type) -> Value {
        let from = self.function.ty(value);
        if from == ty {
            return value;
        }
        let is_plain_bits = |ty: Type| !ty.is_int() && !ty.is_pointer();
        if is_plain_bits(from) && is_plain_bits(ty) {
            return self.cast(CastOp::Bitcast, value, ty);
        }
        let bytes = self.bytes_of(value);
        let op = if ty.is_int() {
            CastOp::Trunc
        } else if ty.is_pointer() {
            CastOp::IntToPtr
        } else {
            CastOp::Bitcast
        };
        self.cast(op, bytes, ty)
    }

    /// The bytes of `whole` from `offset` on, as `ty`.
    pub fn extract(&mut self, whole: Value, offset: u32, ty: Type) -> Value {
        let whole_type = self.function.ty(whole);
        let (total, size) = (self.size(whole_type), self.size(ty));
        let part = if size == total {
            whole
        } else if let Some(lane) = lane_at(self.module, whole_type, offset, size) {
            let index = self.function.int(Type::I64, lane.into());
            self.function.insert_op(
                self.anchor,
                Op::ExtractElement { vector: whole, index },
                self.module.types.lane(whole_type),
            )
        } else {
            let bytes = self.bytes_of(whole);
            let shifted =
                self.shift(BinaryOp::LShr, Flags::empty(), bytes, self.position(total, offset, size));
            self.cast(CastOp::Trunc, shifted, Type::int(8 * size))
        };
        self.convert(part, ty)
    }

    /// `whole` with the bytes of `part`, which has fewer, written at `offset`.
    pub fn overwrite(&mut self, whole: Value, offset: u32, part: Value) -> Value {
        let ty = self.function.ty(whole);
        let (total, size) = (self.size(ty), self.size(self.function.ty(part)));
        if let Some(lane) = lane_at(self.module, ty, offset, size) {
            let (element, index) =
                (self.convert(part, self.module.types.lane(ty)), self.function.int(Type::I64, lane.into()));
            return self.function.insert_op(
                self.anchor,
                Op::InsertElement { vector: whole, element, index },
                ty,
            );
        }
        // In memory, poison in either would not have spread to the other.
        let (whole, part) = (self.freeze(whole), self.freeze(part));
        let bytes = self.bytes_of(whole);
        let mask = Int::low_mask(8 * total, 8 * size).shl(self.position(total, offset, size)).not();
        let mask = self.function.constant(mask);
        let kept = self.binary(BinaryOp::And, Flags::empty(), bytes, mask);
        let bytes = self.concatenate(Some(kept), total, offset, part);
        self.convert(bytes, ty)
    }

    fn freeze(&mut self, value: Value) -> Value {
        if is_well_defined(self.module, self.function, value) {
            return value;
        }
        self.function.insert_op(self.anchor, Op::Freeze { value }, self.function.ty(value))
    }

    /// An integer of `total` bytes: `so_far`, which is zero there, with the bytes of `part` at `offset`.
    pub fn concatenate(&mut self, so_far: Option<Value>, total: u32, offset: u32, part: Value) -> Value {
        let position = self.position(total, offset, self.size(self.function.ty(part)));
        let bytes = self.bytes_of(part);
        let wide = self.cast(CastOp::ZExt, bytes, Type::int(8 * total));
        let placed = self.shift(BinaryOp::Shl, Flags::NUW, wide, position);
        so_far.map_or(placed, |so_far| self.binary(BinaryOp::Or, Flags::DISJOINT, so_far, placed))
    }
}

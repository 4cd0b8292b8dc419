//! Reading the bytes of a value as another type, in whole or in part, without going through memory.

use std::ops::Range;

use midge_analysis::is_well_defined;
use midge_ir::{BinaryOp, CastOp, Constant, Endian, Flags, Function, Int, Module, Op, Type, Value, eval};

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

/// The lanes of the vector type `ty` that are exactly the `size` bytes at `offset`, if a machine would move them as one.
pub(crate) fn lanes_at(module: &Module, ty: Type, offset: u32, size: u32) -> Option<Range<u32>> {
    let lane = module.types.scalar_bits(module.types.as_vector(ty)?.element) / 8;
    (size.is_power_of_two() && size.is_multiple_of(lane) && offset.is_multiple_of(size))
        .then(|| offset / lane..(offset + size) / lane)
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
        } else if let Some(lanes) = lanes_at(self.module, whole_type, offset, size) {
            if lanes.len() == 1 {
                self.lane(whole, lanes.start)
            } else if ty.is_scalar() && size <= 8 && total.is_multiple_of(size) {
                let coarser =
                    self.convert(whole, self.module.types.vector(Type::int(8 * size), total / size));
                self.lane(coarser, offset / size)
            } else {
                self.shuffle(whole, None, lanes.map(Some))
            }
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
        if let Some(lanes) = lanes_at(self.module, ty, offset, size) {
            return self.overwrite_lanes(whole, lanes, part);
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

    fn overwrite_lanes(&mut self, vector: Value, lanes: Range<u32>, part: Value) -> Value {
        let ty = self.function.ty(vector);
        let (lane, length) = (self.module.types.lane(ty), lanes.end - lanes.start);
        if length == 1 {
            let (element, index) =
                (self.convert(part, lane), self.function.int(Type::I64, lanes.start.into()));
            return self.function.insert_op(self.anchor, Op::InsertElement { vector, element, index }, ty);
        }
        // The two operands of a shuffle must be equally long.
        let count = self.size(ty) / self.size(lane);
        let short = self.convert(part, self.module.types.vector(lane, length));
        let long = self.shuffle(short, None, (0..count).map(|at| (at < length).then_some(at)));
        let pick = |at| Some(if lanes.contains(&at) { count + at - lanes.start } else { at });
        self.shuffle(vector, Some(long), (0..count).map(pick))
    }

    fn lane(&mut self, vector: Value, at: u32) -> Value {
        let (index, ty) =
            (self.function.int(Type::I64, at.into()), self.module.types.lane(self.function.ty(vector)));
        self.function.insert_op(self.anchor, Op::ExtractElement { vector, index }, ty)
    }

    /// The lanes of `lhs` and `rhs` that `picks` names. What is missing is poison.
    fn shuffle(&mut self, lhs: Value, rhs: Option<Value>, picks: impl Iterator<Item = Option<u32>>) -> Value {
        let (types, from) = (&self.module.types, self.function.ty(lhs));
        let index =
            |pick: Option<u32>| pick.map_or(Constant::poison(Type::I32), |at| Int::new(32, at.into()).into());
        let mask: Vec<Constant> = picks.map(index).collect();
        let ty = types.vector(types.lane(from), mask.len() as u32);
        let mask = self.function.constant(eval::aggregate(types, types.with_lane(ty, Type::I32), mask));
        let rhs = rhs.unwrap_or_else(|| self.function.poison(from));
        self.function.insert_op(self.anchor, Op::Shuffle { lhs, rhs, mask }, ty)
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

//! Taking vectors apart and putting them together, which is how any operation can be done lane by lane.

use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{Predicate, Signedness, Type, Value};
use smallvec::smallvec;

use super::shape::{self, Shape};
use super::{Lowering, Parts};

impl Lowering<'_> {
    pub(crate) fn lane_count(&self, ty: Type) -> u32 {
        self.module.types.as_vector(ty).map_or(1, |vector| vector.lanes)
    }

    /// Lane number `index` of the vector that has these parts.
    pub(crate) fn lane(&mut self, ty: Type, parts: &[ir::Value], index: u32) -> ir::Value {
        let shape = self.shape(ty);
        if shape == Shape::Members {
            return parts[index as usize];
        }
        let count = self.type_of(parts[0]).lane_count();
        let lane = self.ins().extractlane(parts[(index / count) as usize], (index % count) as u8);
        if let Shape::Mask { .. } = shape {
            let byte = self.resize(types::I8, lane);
            return self.clean(byte, 1);
        }
        lane
    }

    /// Replaces lane number `index` of the vector that has these parts.
    fn set_lane(&mut self, ty: Type, parts: &mut [ir::Value], index: u32, mut lane: ir::Value) {
        let register = self.type_of(parts[0]);
        match self.shape(ty) {
            Shape::Members => return parts[index as usize] = lane,
            Shape::Mask { .. } => lane = self.extend(register.lane_type(), lane, 1, Signedness::Signed),
            _ => {}
        }
        let part = &mut parts[(index / register.lane_count()) as usize];
        *part = self.ins().insertlane(*part, lane, (index % register.lane_count()) as u8);
    }

    /// All the lanes of `value`. A scalar stands for `count` lanes that are all the same.
    pub(super) fn scatter(&mut self, value: Value, count: u32) -> Parts {
        let ty = self.function.ty(value);
        if !ty.is_vector() {
            return smallvec![self.get(value); count as usize];
        }
        // Constant lanes are kept recognisable, for the sake of divisions.
        if let Some(constant) = self.function.as_constant(value) {
            let lanes = (0..).map_while(|index| constant.member(&self.module.types, index));
            return lanes.map(|lane| self.constant(&lane)[0]).collect();
        }
        let parts = self.parts(value);
        (0..count).map(|index| self.lane(ty, &parts, index)).collect()
    }

    /// The vector of type `ty` that has these lanes.
    pub(crate) fn gather(&mut self, ty: Type, lanes: &[ir::Value]) -> Parts {
        let mut parts = self.zero(ty);
        lanes.iter().zip(0..).for_each(|(&lane, index)| self.set_lane(ty, &mut parts, index, lane));
        parts
    }

    /// The vector of type `ty` whose lanes `compute` makes from those of `operands`, if it can.
    pub(super) fn try_lane_by_lane(
        &mut self,
        ty: Type,
        operands: &[Value],
        mut compute: impl FnMut(&mut Self, &[ir::Value]) -> Option<ir::Value>,
    ) -> Option<Parts> {
        let count = self.lane_count(ty);
        let operands: Vec<_> = operands.iter().map(|&operand| self.scatter(operand, count)).collect();
        let arguments =
            (0..count as usize).map(|index| operands.iter().map(|lanes| lanes[index]).collect::<Parts>());
        let lanes: Parts = arguments.map(|arguments| compute(self, &arguments)).collect::<Option<_>>()?;
        Some(self.gather(ty, &lanes))
    }

    /// The lane that `index` is sure to name in a vector of type `ty`. One past the end gives poison, so any will do.
    fn fixed_lane(&self, ty: Type, index: Value) -> Option<u32> {
        Some(self.function.as_u64(index)?.min(u64::from(self.lane_count(ty) - 1)) as u32)
    }

    fn is_lane(&mut self, index: Value, lane: u32) -> ir::Value {
        let index = self.get(index);
        let (index, lane) = (self.resize(types::I32, index), self.int(types::I32, lane.into()));
        self.compare(Predicate::Eq, 32, index, lane)
    }

    pub(super) fn extract_element(&mut self, vector: Value, index: Value) -> ir::Value {
        let (ty, parts) = (self.function.ty(vector), self.parts(vector));
        let fixed = self.fixed_lane(ty, index);
        let first = self.lane(ty, &parts, fixed.unwrap_or(0));
        (1..self.lane_count(ty)).filter(|_| fixed.is_none()).fold(first, |others, at| {
            let (is_wanted, lane) = (self.is_lane(index, at), self.lane(ty, &parts, at));
            self.ins().select(is_wanted, lane, others)
        })
    }

    pub(super) fn insert_element(&mut self, vector: Value, element: Value, index: Value) -> Parts {
        let (ty, mut parts, element) = (self.function.ty(vector), self.parts(vector), self.get(element));
        if let Some(at) = self.fixed_lane(ty, index) {
            self.set_lane(ty, &mut parts, at, element);
            return parts;
        }
        for at in 0..self.lane_count(ty) {
            let (is_wanted, old) = (self.is_lane(index, at), self.lane(ty, &parts, at));
            let new = self.ins().select(is_wanted, element, old);
            self.set_lane(ty, &mut parts, at, new);
        }
        parts
    }

    /// A `register` whose low bits are the integer `bits`.
    pub(super) fn register_from_bits(&mut self, register: ir::Type, bits: ir::Value) -> ir::Value {
        let held = shape::integer(self.type_of(bits).bits().max(32));
        let bits = self.resize(held, bits);
        let whole = if held == types::I128 {
            bits
        } else {
            self.ins().scalar_to_vector(shape::register_of(held), bits)
        };
        self.reinterpret(register, whole)
    }

    /// The low bits of `register`, as the integer type `ty`.
    pub(crate) fn bits_of_register(&mut self, ty: ir::Type, register: ir::Value) -> ir::Value {
        if ty == types::I128 {
            return self.reinterpret(ty, register);
        }
        let lanes = self.reinterpret(shape::register_of(ty), register);
        self.ins().extractlane(lanes, 0)
    }

    /// The low bits of `value` as a `ty`. If their sizes differ, the larger of the two is a vector.
    pub(crate) fn low_bits_as(&mut self, ty: ir::Type, value: ir::Value) -> ir::Value {
        let from = self.type_of(value);
        match ty.bits().cmp(&from.bits()) {
            std::cmp::Ordering::Equal => self.reinterpret(ty, value),
            std::cmp::Ordering::Less => {
                let bits = self.bits_of_register(shape::integer(ty.bits()), value);
                self.reinterpret(ty, bits)
            }
            std::cmp::Ordering::Greater => {
                let bits = self.reinterpret(shape::integer(from.bits()), value);
                self.register_from_bits(ty, bits)
            }
        }
    }

    /// The highest bit of each lane of `registers`, side by side in the integer type `ty`.
    pub(crate) fn sign_bits(&mut self, ty: ir::Type, registers: &[ir::Value]) -> ir::Value {
        let lanes = self.type_of(registers[0]).lane_count();
        let pieces = registers.iter().zip(0..).map(|(&register, index)| {
            let bits = self.ins().vhigh_bits(types::I32, register);
            let bits = self.resize(ty, bits);
            if index == 0 { bits } else { self.ins().ishl_imm_u(bits, i64::from(index * lanes)) }
        });
        let pieces: Parts = pieces.collect();
        pieces.into_iter().reduce(|low, high| self.ins().bor(low, high)).expect("a vector has registers")
    }

    /// The lanes of a vector of integers side by side in one integer, as memory has them.
    pub(super) fn pack_bits(&mut self, ty: Type, parts: &[ir::Value]) -> ir::Value {
        let (count, width) = (self.lane_count(ty), self.width(self.module.types.lane(ty)));
        let held = shape::integer(count * width);
        if width == 1 {
            let bits = self.sign_bits(held, parts);
            return self.clean(bits, count);
        }
        (0..count).fold(self.int(held, 0), |packed, index| {
            let lane = self.lane(ty, parts, index);
            let lane = self.resize(held, lane);
            let placed = self.ins().ishl_imm_u(lane, i64::from(index * width));
            self.ins().bor(packed, placed)
        })
    }

    pub(super) fn unpack_bits(&mut self, ty: Type, bits: ir::Value) -> Parts {
        let width = self.width(self.module.types.lane(ty));
        let lanes = (0..self.lane_count(ty)).map(|index| {
            let rest = self.shift_right(bits, index * width);
            let lane = self.resize(shape::integer(width), rest);
            self.clean(lane, width)
        });
        let lanes: Parts = lanes.collect();
        self.gather(ty, &lanes)
    }
}

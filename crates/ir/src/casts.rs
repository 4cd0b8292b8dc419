//! Which types each conversion joins.

use crate::{CastOp, Compound, TargetType, Type, Types};

impl Types {
    /// Whether `op` converts values of type `from` to type `to`.
    pub fn can_cast(&self, op: CastOp, from: Type, to: Type) -> bool {
        let (a, b) = (self.lane(from), self.lane(to));
        let narrower = |a, b| self.scalar_bits(a) < self.scalar_bits(b);
        let lanes_convert = match op {
            CastOp::Bitcast => return self.can_bitcast(from, to),
            CastOp::Trunc => a.is_int() && b.is_int() && narrower(b, a),
            CastOp::ZExt | CastOp::SExt => a.is_int() && b.is_int() && narrower(a, b),
            CastOp::FpTrunc => a.is_float() && b.is_float() && narrower(b, a),
            CastOp::FpExt => a.is_float() && b.is_float() && narrower(a, b),
            CastOp::FpToUi | CastOp::FpToSi => a.is_float() && b.is_int(),
            CastOp::UiToFp | CastOp::SiToFp => a.is_int() && b.is_float(),
            CastOp::PtrToInt => a.is_pointer() && b.is_int(),
            CastOp::PtrToAddr => a.is_pointer() && b == self.index_type(a),
            CastOp::IntToPtr => a.is_int() && b.is_pointer(),
            CastOp::AddrSpaceCast => a.is_pointer() && b.is_pointer() && a != b,
        };
        lanes_convert && self.with_lane(from, b) == to
    }

    fn can_bitcast(&self, from: Type, to: Type) -> bool {
        /// The bits in one tile of Intel's matrix extensions.
        const AMX_BITS: u64 = 8192;
        let size = |ty| match self.compound(ty) {
            Some(Compound::Vector(vector)) => {
                Some((u64::from(self.scalar_bits(vector.element)) * u64::from(vector.lanes), vector.scalable))
            }
            Some(Compound::Target(TargetType::Tile)) => Some((AMX_BITS, false)),
            _ => self.bits(ty).map(|bits| (bits, false)),
        };
        let space = |ty| self.lane(ty).address_space();
        match size(from) {
            Some(bits) => size(to) == Some(bits) && space(from) == space(to),
            None => from == to && matches!(self.compound(from), Some(Compound::Target(_))),
        }
    }
}

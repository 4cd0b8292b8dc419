//! What scalars and packs cost, in the units of the [cost model](crate::vectorize::common::cost).

use midge_ir::{BinaryOp, CastOp, Function, Intrinsic, Op, Type, Value};

use super::packs::Recipe;
use super::runs;
use crate::vectorize::common::cost::{BY_LANES, operation_cost, scalar_operation_cost, varied_shift_cost};
use crate::vectorize::common::operation::{Kind, bits};
use crate::vectorize::common::target::Target;

/// The cost of a branch, with a share of its mispredictions.
const BRANCH: i64 = 6;

pub(super) struct Prices<'a> {
    pub function: &'a Function,
    pub target: Target,
}

impl Prices<'_> {
    pub fn of_scalar(&self, lane: Value) -> i64 {
        match *self.function.op(lane) {
            Op::Phi { .. } => 0,
            // x86 has no conditional move for these, so they become a branch that was not known to be predictable.
            Op::Select { condition, .. }
                if self.function.ty(lane).is_float()
                    && self.target != Target::Neon
                    && !matches!(self.function.op(condition), Op::FloatCompare { .. }) =>
            {
                BRANCH
            }
            Op::ExtractElement { .. } => self.of_crossing(self.function.ty(lane)),
            op => Kind::of(op).map_or(1, |(kind, _)| scalar_operation_cost(self.target, kind) as i64),
        }
    }

    /// The cost of moving one scalar of type `ty` into or out of a vector.
    pub fn of_crossing(&self, ty: Type) -> i64 {
        match ty {
            Type::F32 | Type::F64 => 1,
            Type::BOOL => 4,
            Type::I8 if self.target == Target::Sse2 => 3,
            _ => 2,
        }
    }

    /// The cost of making `lanes` by `recipe`, from the lanes of its `operands`.
    pub fn of_pack(&self, recipe: Recipe, lanes: &[Value], operands: &[&[Value]]) -> i64 {
        let (function, ty) = (self.function, self.function.ty(lanes[0]));
        let types = operands.iter().map(|column| function.ty(column[0]));
        let width = types.chain([ty]).filter(|&ty| ty != Type::VOID).map(bits).fold(8, u32::max);
        let registers = self.target.registers(lanes.len() as u32, width) as i64;
        let shuffle =
            registers * if self.target == Target::Sse2 && width < 32 { 64 / width as i64 } else { 1 };
        match recipe {
            Recipe::Gather => match lanes.iter().filter(|&&lane| !function.op(lane).is_constant()).count() {
                0 => 0,
                _ if is_splat(lanes) => self.of_crossing(ty),
                count => count as i64 * self.of_crossing(ty),
            },
            Recipe::Shuffle(_) | Recipe::Permute => shuffle,
            Recipe::Load(_) => registers,
            // A small gain is not worth the risk that a load has to wait for narrower stores to reach the cache.
            Recipe::Store(first) => {
                match (lanes.len(), function.ty(runs::parts(function, first).1).is_float()) {
                    (2, true) => 3,
                    (2, false) => 7,
                    _ => 2,
                }
            }
            Recipe::Operation(kind) => registers * self.of_operation(kind, ty, operands, width) as i64,
            Recipe::Alternation(_) => 2 * registers + shuffle,
            Recipe::Phi => 0,
        }
    }

    fn of_operation(&self, kind: Kind, ty: Type, operands: &[&[Value]], width: u32) -> u32 {
        use BinaryOp::{AShr, LShr, Shl};
        let last = operands[operands.len() - 1];
        match kind {
            Kind::Binary(op, _)
                if op.is_division() && !(is_splat(last) && self.function.op(last[0]).is_constant()) =>
            {
                BY_LANES
            }
            Kind::Binary(Shl | LShr | AShr, _)
            | Kind::Intrinsic(Intrinsic::FunnelLeft | Intrinsic::FunnelRight, _)
                if !is_splat(last) =>
            {
                varied_shift_cost(self.target, width)
            }
            Kind::Cast(CastOp::FpToSi | CastOp::FpToUi) if bits(ty) < 32 => 3,
            Kind::Cast(CastOp::SiToFp | CastOp::UiToFp) if bits(self.function.ty(last[0])) < 32 => 2,
            Kind::Cast(CastOp::FpToSi | CastOp::FpToUi) => operation_cost(self.target, kind, bits(ty)),
            Kind::Cast(CastOp::SiToFp | CastOp::UiToFp) => {
                operation_cost(self.target, kind, bits(self.function.ty(last[0])))
            }
            _ => operation_cost(self.target, kind, width),
        }
    }
}

/// Whether all `lanes` are one value.
pub(super) fn is_splat(lanes: &[Value]) -> bool {
    lanes.iter().all(|&lane| lane == lanes[0])
}

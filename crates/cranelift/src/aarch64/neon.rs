//! The intrinsics of NEON that common libraries use. Front ends write most of its other instructions as plain vector operations.

use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{Intrinsic, Signedness, Type, Value};
use smallvec::{SmallVec, smallvec};

use crate::lower::shape::Shape;
use crate::lower::{Lowering, Parts};

/// The result of `llvm.aarch64.neon.NAME`, if that is supported for these types.
pub(super) fn lower(lower: &mut Lowering, name: &str, result: Type, operands: &[Value]) -> Option<Parts> {
    let (types, function) = (&lower.module.types, lower.function);
    let fills_register = |&operand: &Value| {
        let ty = function.ty(operand);
        matches!(Shape::of(types, ty), Shape::Packed { .. })
            && types.lane(ty).is_int()
            && matches!(types.bits(ty), Some(64 | 128))
    };
    let (&last, from) =
        operands.last().filter(|_| operands.iter().all(fills_register)).map(|it| (it, function.ty(*it)))?;
    let (values, lane): (Parts, _) =
        (operands.iter().map(|&operand| lower.get(operand)).collect(), types.lane(from));
    let is_uniform = operands.iter().all(|&operand| function.ty(operand) == from);
    let signedness = if name.starts_with('s') { Signedness::Signed } else { Signedness::Unsigned };
    Some(smallvec![match (name, &values[..]) {
        ("tbl1", &[table, indices])
            if result == from && lane == Type::I8 && function.ty(operands[0]) == types.vector(lane, 16) =>
        {
            lower.ins().swizzle(table, indices)
        }
        ("uaddv" | "saddv" | "umaxv" | "smaxv" | "uminv" | "sminv", [_])
            if matches!(result, Type::I32 | Type::I64) || result == lane =>
        {
            let join = if name.ends_with("addv") { "add" } else { &name[..4] };
            let joined = lower.reduce(join, lane, &[last])?;
            lower.extend(ir::Type::int(lower.width(result) as u16)?, joined, lower.width(lane), signedness)
        }
        ("umull" | "smull", &[lhs, rhs])
            if is_uniform
                && lane != Type::I64
                && types.bits(from) == Some(64)
                && result == types.with_lane(from, Type::int(2 * lower.width(lane))) =>
        {
            lower.whole_products(lhs, rhs, signedness)[0]
        }
        _ if !is_uniform || result != from => return None,
        ("abs", &[only]) => lower.ins().iabs(only),
        ("sqdmulh" | "sqrdmulh", &[lhs, rhs]) if matches!(lane, Type::I16 | Type::I32) => {
            let shift = lower.width(lane) - 1;
            let half = if name == "sqrdmulh" { 1 << (shift - 1) } else { 0 };
            let products = lower.whole_products(lhs, rhs, Signedness::Signed);
            let [low, high] = [products[0], products[1]].map(|product| {
                let ty = lower.type_of(product);
                let half = lower.ins().iconst(ty.lane_type(), half);
                let halves = lower.ins().splat(ty, half);
                let rounded = lower.ins().iadd(product, halves);
                lower.ins().sshr_imm_u(rounded, i64::from(shift))
            });
            lower.ins().snarrow(low, high)
        }
        ("addp" | "umaxp" | "smaxp" | "uminp" | "sminp", &[lhs, rhs]) if lower.lane_count(from) > 1 => {
            let [even, odd] =
                [0, 1].map(|first| alternate_lanes(lower, [lhs, rhs], lower.lane_count(from), first));
            lane_by_lane(lower, &name[..name.len() - 1], even, odd)?
        }
        (_, &[lhs, rhs]) if name != "add" => lane_by_lane(lower, name, lhs, rhs)?,
        _ => return None,
    }])
}

/// Every other one of the `lanes` of both `sources`, from the `first` on.
fn alternate_lanes(lower: &mut Lowering, sources: [ir::Value; 2], lanes: u32, first: u32) -> ir::Value {
    let count = lower.type_of(sources[0]).lane_count();
    let picks = (first..lanes).step_by(2).chain((count + first..count + lanes).step_by(2));
    lower.pick_lanes(sources, &picks.cycle().take(count as usize).collect::<SmallVec<[_; 16]>>())
}

fn lane_by_lane(lower: &mut Lowering, name: &str, lhs: ir::Value, rhs: ir::Value) -> Option<ir::Value> {
    Some(match name {
        "add" => lower.ins().iadd(lhs, rhs),
        "sqadd" => lower.ins().sadd_sat(lhs, rhs),
        "uqadd" => lower.ins().uadd_sat(lhs, rhs),
        "sqsub" => lower.ins().ssub_sat(lhs, rhs),
        "uqsub" => lower.ins().usub_sat(lhs, rhs),
        "urhadd" if lower.type_of(lhs) != types::I64X2 => lower.ins().avg_round(lhs, rhs),
        "umax" | "smax" | "umin" | "smin" => {
            lower.register_intrinsic(Intrinsic::from_keyword(name.as_bytes())?, &[lhs, rhs])?
        }
        _ => return None,
    })
}

//! The intrinsics of x86 that Cranelift has instructions for.
//!
//! Those of AVX2 that work within each half of their operands are done as two of SSE's.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32X4, F64X2, I8, I8X16, I16X8, I32, I32X4, I64, I64X2};
use cranelift_codegen::ir::{self, InstBuilder};
use midge_ir::{Signedness, Type, Value};
use smallvec::{SmallVec, smallvec};

use crate::lower::{Lowering, Parts, shape};

/// The result of the intrinsic whose name follows `llvm.x86.`, unless it is not supported.
pub(super) fn lower(lower: &mut Lowering, name: &str, result: Type, operands: &[Value]) -> Option<Parts> {
    let operands: SmallVec<[Parts; 3]> = operands.iter().map(|&it| lower.settled_parts(it)).collect();
    // The verifier knows nothing of these intrinsics' types, so each is checked here.
    let types: SmallVec<[_; 3]> =
        operands.iter().map(|parts| Some(lower.type_of(*parts.first()?))).collect::<Option<_>>()?;
    let (family, operation) = name.split_once('.')?;
    let parts = match family {
        "addcarry" | "subborrow" => with_carry(lower, family == "addcarry", &types, &operands)?,
        "sse" | "sse2" | "sse3" | "ssse3" | "sse41" | "avx" | "avx2" => {
            let operation = operation.trim_end_matches(".128").trim_end_matches(".256");
            without_result(lower, operation)
                .or_else(|| Some(smallvec![across_lanes(lower, operation, &types, &operands)?]))
                .or_else(|| by_register(lower, operation, &types, &operands))?
        }
        _ => return None,
    };
    let mut expected = SmallVec::<[ir::Type; 4]>::new();
    shape::for_each_part(&lower.module.types, result, &mut |_, held| expected.push(held));
    parts.iter().map(|&part| lower.type_of(part)).eq(expected).then_some(parts)
}

fn without_result(lower: &mut Lowering, operation: &str) -> Option<Parts> {
    match operation {
        "pause" => lower.emit_instruction(&[0xf3, 0x90], &[]),
        "lfence" => lower.emit_instruction(&[0x0f, 0xae, 0xe8], &[]),
        "sfence" => lower.emit_instruction(&[0x0f, 0xae, 0xf8], &[]),
        "mfence" => _ = lower.ins().fence(),
        // No code here leaves anything in the upper halves of the registers.
        "vzeroupper" => {}
        _ => return None,
    }
    Some(Parts::new())
}

fn with_carry(lower: &mut Lowering, adds: bool, types: &[ir::Type], operands: &[Parts]) -> Option<Parts> {
    let ([I8, I32, I32] | [I8, I64, I64]) = types else { return None };
    let carry = lower.ins().icmp_imm_u(IntCC::NotEqual, operands[0][0], 0);
    let carry = lower.resize(types[1], carry);
    let mut step = |lhs, rhs| {
        if adds { lower.ins().uadd_overflow(lhs, rhs) } else { lower.ins().usub_overflow(lhs, rhs) }
    };
    let (partial, first) = step(operands[1][0], operands[2][0]);
    let (whole, second) = step(partial, carry);
    Some(smallvec![lower.ins().bor(first, second), whole])
}

/// An operation that makes one number of whole vectors.
fn across_lanes(
    lower: &mut Lowering,
    operation: &str,
    types: &[ir::Type],
    operands: &[Parts],
) -> Option<ir::Value> {
    Some(match (operation, types) {
        ("pmovmskb" | "movmsk.ps" | "movmsk.pd", &[I8X16 | F32X4 | F64X2]) if operands[0].len() <= 2 => {
            lower.sign_bits(I32, &operands[0])
        }
        ("ptestz" | "ptestc", [I64X2, I64X2]) => {
            let pairs = operands[0].iter().zip(&operands[1]);
            let common = pairs.map(|(&lhs, &rhs)| {
                let lhs = if operation == "ptestc" { lower.ins().bnot(lhs) } else { lhs };
                lower.ins().band(lhs, rhs)
            });
            let common = common.collect::<Parts>().into_iter().reduce(|a, b| lower.ins().bor(a, b))?;
            let has_any = lower.ins().vany_true(common);
            let has_none = lower.ins().bxor_imm_u(has_any, 1);
            lower.resize(I32, has_none)
        }
        _ => return None,
    })
}

/// An operation on each register of its operands. A count serves them all.
fn by_register(
    lower: &mut Lowering,
    operation: &str,
    types: &[ir::Type],
    operands: &[Parts],
) -> Option<Parts> {
    let results = (0..operands.first()?.len()).map(|index| {
        let arguments: Parts = operands.iter().map(|parts| *parts.get(index).unwrap_or(&parts[0])).collect();
        on_integers(lower, operation, types, &arguments)
            .or_else(|| shift(lower, operation, types, &arguments))
            .or_else(|| on_floats(lower, operation, types, &arguments))
    });
    results.collect()
}

fn on_integers(
    lower: &mut Lowering,
    operation: &str,
    types: &[ir::Type],
    arguments: &[ir::Value],
) -> Option<ir::Value> {
    let (lhs, rhs) = (arguments[0], *arguments.get(1)?);
    Some(match (operation, types) {
        ("pshuf.b", [I8X16, I8X16]) => lower.ins().x86_pshufb(lhs, rhs),
        // Cranelift takes the signed bytes first.
        ("pmadd.ub.sw", [I8X16, I8X16]) => lower.ins().x86_pmaddubsw(rhs, lhs),
        ("pmul.hr.sw", [I16X8, I16X8]) => lower.ins().x86_pmulhrsw(lhs, rhs),
        ("pavg.b", [I8X16, I8X16]) | ("pavg.w", [I16X8, I16X8]) => lower.ins().avg_round(lhs, rhs),
        ("packsswb", [I16X8, I16X8]) | ("packssdw", [I32X4, I32X4]) => lower.ins().snarrow(lhs, rhs),
        ("packuswb", [I16X8, I16X8]) | ("packusdw", [I32X4, I32X4]) => lower.ins().unarrow(lhs, rhs),
        ("phadd.w", [I16X8, I16X8]) | ("phadd.d", [I32X4, I32X4]) => lower.ins().iadd_pairwise(lhs, rhs),
        ("pmadd.wd", [I16X8, I16X8]) => {
            let products = lower.whole_products(lhs, rhs, Signedness::Signed);
            lower.ins().iadd_pairwise(products[0], products[1])
        }
        ("pmulh.w" | "pmulhu.w", [I16X8, I16X8]) => {
            let signedness = if operation == "pmulh.w" { Signedness::Signed } else { Signedness::Unsigned };
            let products = lower.whole_products(lhs, rhs, signedness);
            let [low, high] = [0, 1].map(|half| lower.ins().sshr_imm_u(products[half], 16));
            lower.ins().snarrow(low, high)
        }
        ("pblendvb", [I8X16, I8X16, I8X16])
        | ("blendvps" | "blendv.ps", [F32X4, F32X4, F32X4])
        | ("blendvpd" | "blendv.pd", [F64X2, F64X2, F64X2]) => {
            let signs = lower.reinterpret(types[0].as_int(), arguments[2]);
            let zero = lower.int(types[0].as_int(), 0);
            let mask = lower.ins().icmp(IntCC::SignedLessThan, signs, zero);
            let mask = lower.reinterpret(types[0], mask);
            lower.ins().bitselect(mask, rhs, lhs)
        }
        _ => return None,
    })
}

/// A shift of every lane by one count, which unlike Cranelift's may be as large as the lane or larger.
fn shift(
    lower: &mut Lowering,
    operation: &str,
    types: &[ir::Type],
    arguments: &[ir::Value],
) -> Option<ir::Value> {
    let &[register @ (I16X8 | I32X4 | I64X2), count] = types else { return None };
    let (direction, value) = (operation.split_once('.')?.0, arguments[0]);
    let count = match (direction, count) {
        ("pslli" | "psrli" | "psrai", I32) => lower.resize(I64, arguments[1]),
        ("psll" | "psrl" | "psra", _) if count == register => lower.bits_of_register(I64, arguments[1]),
        _ => return None,
    };
    let greatest = u64::from(register.lane_bits() - 1);
    let is_in_range = lower.known(count).is_some_and(|count| count <= greatest);
    let greatest = lower.int(I64, greatest.into());
    if direction.starts_with("psra") {
        let count = if is_in_range { count } else { lower.ins().umin(count, greatest) };
        return Some(lower.ins().sshr(value, count));
    }
    let shifted = if direction.starts_with("psll") {
        lower.ins().ishl(value, count)
    } else {
        lower.ins().ushr(value, count)
    };
    if is_in_range {
        return Some(shifted);
    }
    let (is_beyond, zero) =
        (lower.ins().icmp(IntCC::UnsignedGreaterThan, count, greatest), lower.int(register, 0));
    Some(lower.ins().select(is_beyond, zero, shifted))
}

fn on_floats(
    lower: &mut Lowering,
    operation: &str,
    types: &[ir::Type],
    arguments: &[ir::Value],
) -> Option<ir::Value> {
    let (first, last) = (arguments[0], arguments[arguments.len() - 1]);
    Some(match (operation, types) {
        ("cvttps2dq" | "cvtt.ps2dq", [F32X4]) => lower.ins().x86_cvtt2dq(I32X4, first),
        // The second operand is the result unless the first is strictly better.
        ("min.ps" | "max.ps", [F32X4, F32X4]) | ("min.pd" | "max.pd", [F64X2, F64X2]) => {
            let (lesser, greater) = if operation.starts_with("min") { (first, last) } else { (last, first) };
            let mask = lower.ins().fcmp(FloatCC::LessThan, lesser, greater);
            let mask = lower.reinterpret(types[0], mask);
            lower.ins().bitselect(mask, first, last)
        }
        // The bit for 8 only silences an exception, and that for 4 asks for the current rounding mode.
        ("round.ps", [F32X4, I32]) | ("round.pd", [F64X2, I32]) => match lower.known(last)? & 7 {
            0 => lower.ins().nearest(first),
            1 => lower.ins().floor(first),
            2 => lower.ins().ceil(first),
            3 => lower.ins().trunc(first),
            _ => return None,
        },
        _ => return None,
    })
}

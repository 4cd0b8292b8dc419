//! The functions of `math.h`, and the intrinsics of the same names.
//!
//! Those with an exactly specified result share the meaning of the instruction. The others use the host's
//! library, and count as chosen, since another library may round differently. None sets `errno`.

use midge_ir::{BinaryOp, Flags, Intrinsic, Type};

use super::Call;
use crate::compute::{float_binary, float_intrinsic};
use crate::error::Result;
use crate::value::{Quality, Scalar};

/// The result of the call, if it is of one of these functions on floats or doubles.
pub(super) fn evaluate(name: &str, call: &Call) -> Option<Result<Scalar>> {
    let ty = call.contract.ty().result;
    let name = match (name.strip_prefix("llvm."), ty) {
        (Some(intrinsic), Type::F32 | Type::F64) => intrinsic.split_once('.')?.0,
        (None, Type::F32) => name.strip_suffix('f')?,
        (None, Type::F64) => name,
        _ => return None,
    };
    let scales = name == "ldexp" && call.types[..] == [ty, Type::I32];
    if call.types.is_empty() || !scales && call.types.iter().any(|&passed| passed != ty) {
        return None;
    }
    let operand = |at: usize| call.scalar(at.min(call.types.len() - 1));
    let exact = Intrinsic::from_keyword(name.as_bytes())
        .filter(|which| which.is_float() && which.arity() == call.types.len());
    if let Some(which) = exact {
        return Some(float_intrinsic(which, Flags::empty(), ty, [0, 1, 2].map(operand)));
    } else if name == "fmod" && call.types.len() == 2 {
        return Some(float_binary(BinaryOp::FRem, Flags::empty(), ty, [0, 1].map(operand)));
    }
    let number = |at| match ty {
        Type::F32 => f32::from_bits(operand(at).word() as u32).into(),
        _ => f64::from_bits(operand(at).word()),
    };
    let result = match call.types.len() {
        1 => unary(name)?(number(0)),
        2 if scales => scale(number(0), operand(1).word() as i32),
        2 => binary(name)?(number(0), number(1)),
        _ => return None,
    };
    let result = if ty == Type::F32 {
        Scalar::new(32, (result as f32).to_bits().into())
    } else {
        Scalar::new(64, result.to_bits())
    };
    Some(Ok(result.loosened(Quality::Chosen.join(operand(0).quality).join(operand(1).quality))))
}

fn unary(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "asin" => f64::asin,
        "acos" => f64::acos,
        "atan" => f64::atan,
        "sinh" => f64::sinh,
        "cosh" => f64::cosh,
        "tanh" => f64::tanh,
        "exp" => f64::exp,
        "exp2" => f64::exp2,
        "expm1" => f64::exp_m1,
        "log" => f64::ln,
        "log2" => f64::log2,
        "log10" => f64::log10,
        "log1p" => f64::ln_1p,
        "cbrt" => f64::cbrt,
        "rint" | "nearbyint" | "roundeven" => f64::round_ties_even,
        _ => return None,
    })
}

fn binary(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "pow" => f64::powf,
        "atan2" => f64::atan2,
        "hypot" => f64::hypot,
        "fmin" | "minnum" => f64::min,
        "fmax" | "maxnum" => f64::max,
        _ => return None,
    })
}

/// `value` × 2^`exponent`, in three steps so that no factor is out of range.
fn scale(value: f64, exponent: i32) -> f64 {
    let exponent = exponent.clamp(-2200, 2200);
    let power = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
    value * power(exponent / 3) * power(exponent / 3) * power(exponent - exponent / 3 * 2)
}

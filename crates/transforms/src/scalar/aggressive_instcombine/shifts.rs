//! Rotations and funnel shifts.

use midge_ir::BinaryOp::{self, AShr, And, LShr, Or, Shl, Sub};
use midge_ir::{CastOp, Function, Intrinsic, Op, Value};

/// The funnel shift that `a op b` is, if they are two shifts that fill each other's gaps.
pub(super) fn funnel(function: &Function, op: BinaryOp, a: Value, b: Value) -> Option<Op> {
    let ((high, left), (low, right)) = match (*function.op(a), *function.op(b)) {
        (
            Op::Binary { op: Shl, lhs: high, rhs: left, .. },
            Op::Binary { op: LShr, lhs: low, rhs: right, .. },
        )
        | (
            Op::Binary { op: LShr, lhs: low, rhs: right, .. },
            Op::Binary { op: Shl, lhs: high, rhs: left, .. },
        ) => ((high, left), (low, right)),
        _ => return None,
    };
    let width = u64::from(function.ty(a).int_width()?);
    let shift = |intrinsic, amount| Some(Op::intrinsic(intrinsic, &[high, low, amount]));
    // With masked amounts both shifts may be by zero, and then only `x | x` is a rotation.
    let is_rotation = op == Or && high == low && width.is_power_of_two();
    match (function.as_u64(left), function.as_u64(right)) {
        (Some(up), Some(down)) if up.checked_add(down) == Some(width) => shift(Intrinsic::FunnelLeft, left),
        _ if is_rotation && is_masked_negation(function, right, left, width) => {
            shift(Intrinsic::FunnelLeft, left)
        }
        _ if is_rotation && is_masked_negation(function, left, right, width) => {
            shift(Intrinsic::FunnelRight, right)
        }
        _ => None,
    }
}

/// The rotation that `inst` is, which truncates `a | b`, if those shift one extended value. This inserts the amount.
pub(super) fn narrow_rotation(function: &mut Function, inst: Value, a: Value, b: Value) -> Option<Op> {
    let ty = function.ty(inst);
    let shift = |value| match *function.op(value) {
        Op::Binary { op: op @ (Shl | LShr | AShr), lhs, rhs, .. } => match *function.op(lhs) {
            Op::Cast { op: CastOp::ZExt, value, .. } if function.ty(value) == ty => {
                Some((op == Shl, value, rhs))
            }
            _ => None,
        },
        _ => None,
    };
    let ((is_left, value, first), (other_is_left, same, second)) = (shift(a)?, shift(b)?);
    let (left, right) = if is_left { (first, second) } else { (second, first) };
    let width = ty.int_width().map(u64::from).filter(|_| value == same && is_left != other_is_left)?;
    let is_rest = |amount, other| match *function.op(amount) {
        Op::Binary { op: Sub, lhs, rhs, .. } => rhs == other && function.as_u64(lhs) == Some(width),
        _ => function
            .as_u64(amount)
            .zip(function.as_u64(other))
            .is_some_and(|(a, b)| a.checked_add(b) == Some(width)),
    };
    let (intrinsic, amount) = match () {
        _ if is_rest(right, left) => (Intrinsic::FunnelLeft, left),
        _ if is_rest(left, right) => (Intrinsic::FunnelRight, right),
        _ => return None,
    };
    let amount = function.insert_op(inst, Op::cast(CastOp::Trunc, amount), ty);
    Some(Op::intrinsic(intrinsic, &[value, value, amount]))
}

/// Whether `amount` is `-other` modulo `width`, a power of two.
fn is_masked_negation(function: &Function, amount: Value, other: Value, width: u64) -> bool {
    let widened = |value| match *function.op(value) {
        Op::Cast { op: CastOp::ZExt, value, .. } => value,
        _ => value,
    };
    let masked = |value| match *function.op(widened(value)) {
        Op::Binary { op: And, lhs, rhs, .. } if function.as_u64(rhs) == Some(width - 1) => Some(lhs),
        _ => None,
    };
    let Some(Op::Binary { op: Sub, lhs, rhs, .. }) = masked(amount).map(|value| *function.op(value)) else {
        return false;
    };
    let residue = |value| widened(masked(value).unwrap_or(value));
    function.as_u64(lhs).is_some_and(|from| from.is_multiple_of(width)) && residue(rhs) == residue(other)
}

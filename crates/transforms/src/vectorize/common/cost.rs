//! What an operation costs on scalars and on vectors: about the number of simple instructions that take as long.

use midge_ir::Signedness::Unsigned;
use midge_ir::{BinaryOp, CastOp, Intrinsic};

use super::operation::Kind;
use super::target::Target::{self, Avx2, Neon, Sse2};

/// An operation for which the back end takes the lanes apart.
pub(crate) const BY_LANES: u32 = 40;

/// The cost of `kind` on scalars.
pub(crate) fn scalar_operation_cost(target: Target, kind: Kind) -> u32 {
    match kind {
        _ if kind.is_resize() => 0,
        Kind::Binary(op, _) if op.is_division() => 4,
        Kind::Intrinsic(Intrinsic::CountOnes, _) if target == Sse2 => 12,
        _ if kind.preference().is_some() => 2,
        _ => slow_float_cost(target, kind).unwrap_or(1),
    }
}

/// The cost of `kind` on a register of lanes that have `width` bits.
pub(crate) fn operation_cost(target: Target, kind: Kind, width: u32) -> u32 {
    use BinaryOp::{AShr, FRem, LShr, Mul, Shl};
    use Intrinsic::*;
    let by_target = |sse2, later_x86, neon| match target {
        Sse2 => sse2,
        Neon => neon,
        _ => later_x86,
    };
    match (kind, width) {
        (Kind::Load(_) | Kind::Freeze | Kind::Cast(CastOp::Bitcast), _) => 0,
        (Kind::Previous(_), _) => by_target(3, 1, 1),
        (Kind::RunningSum(_), _) => 2 * (target.register_bits() / width).ilog2() + 2,
        (Kind::Binary(Mul, _), 8) => by_target(6, 5, 1),
        (Kind::Binary(Mul, _), 32) => by_target(6, 2, 1),
        (Kind::Binary(Mul, _), 64) => 8,
        (Kind::Binary(AShr, _), 8 | 64) => by_target(4, 4, 1),
        (Kind::Binary(Shl | LShr, _), 8) => by_target(2, 2, 1),
        (Kind::Binary(op, _), 16) if op.is_division() => 4,
        (Kind::Binary(op, _), ..64) if op.is_division() => by_target(14, 9, 5),
        (Kind::Binary(op, _), _) if op.is_division() || op == FRem => BY_LANES,
        (Kind::Compare(predicate), 64) => by_target(if predicate.is_equality() { 3 } else { 8 }, 2, 1),
        (Kind::Compare(predicate), _) if !predicate.is_equality() && predicate.signedness() == Unsigned => 2,
        (Kind::Select, 8..) => by_target(3, 2, 1),
        (Kind::Cast(CastOp::SiToFp | CastOp::UiToFp | CastOp::FpToSi | CastOp::FpToUi), 64) => {
            by_target(12, 16, 1)
        }
        (Kind::Cast(CastOp::UiToFp | CastOp::FpToUi), _) => by_target(6, 6, 1),
        (Kind::Intrinsic(intrinsic, _), _) => match (intrinsic, width) {
            (UMin | UMax, 8) | (SMin | SMax, 16) | (FAbs, _) => 1,
            (SMin | SMax | UMin | UMax | Abs, 64) => by_target(10, 4, 2),
            (SMin | SMax | UMin | UMax, _) => by_target(4, 1, 1),
            (Abs, _) => by_target(2, 1, 1),
            (_, ..32) if intrinsic.saturating().is_some() => 1,
            (ByteSwap, 16) | (FunnelLeft | FunnelRight | CopySign, _) => 3,
            (ByteSwap, _) => by_target(7, 1, 1),
            (CountOnes, _) => by_target(14, 8, 3),
            (Floor | Ceil | FTrunc, _) => by_target(BY_LANES, 1, 1),
            (Fma, _) if matches!(target, Avx2 | Neon) => 1,
            (Sqrt | FMulAdd, _) => slow_float_cost(target, kind).unwrap_or(1),
            _ if intrinsic.saturating().is_some() => by_target(10, 6, 1),
            _ => BY_LANES,
        },
        _ => slow_float_cost(target, kind).unwrap_or(1),
    }
}

/// The cost of shifting each lane of a register by an amount of its own.
pub(crate) fn varied_shift_cost(target: Target, width: u32) -> u32 {
    if target == Neon || target == Avx2 && width >= 32 { 2 } else { 14 }
}

/// The cost of an operation that takes as long for one lane as for a register.
fn slow_float_cost(target: Target, kind: Kind) -> Option<u32> {
    match kind {
        Kind::Binary(BinaryOp::FDiv, _) => Some(16),
        Kind::Intrinsic(Intrinsic::Sqrt, _) => Some(24),
        Kind::Intrinsic(Intrinsic::FMulAdd, _) if !target.may_fuse() => Some(2),
        _ => None,
    }
}

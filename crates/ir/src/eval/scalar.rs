//! Folding one lane of an operation.
//!
//! Poison operands are dealt with first, and then undef ones, each of which is taken to be zero.

use super::members::{is_poison, is_undef};
use super::*;
use crate::Signedness::{Signed, Unsigned};
use crate::{BinaryOp, CastOp, Constant, ConstantKind, Expression, ExpressionOp, Flags, Int, Intrinsic};
use crate::{Op, Predicate, Type, Types};

/// `None` if the result is not known.
type Folded = Option<Result<Constant, Fault>>;

/// A refinement of one lane of `op`, whose type is `ty` and whose operands in that lane are given in order.
pub(super) fn fold(types: &Types, op: &Op, ty: Type, operands: &[Constant]) -> Option<Constant> {
    match *op {
        Op::Select { .. } => return select(ty, &operands[0], &operands[1], &operands[2]),
        Op::Binary { op, .. } if op.is_division() && operands[1].as_int().is_none_or(Int::is_zero) => {
            return None;
        }
        _ => {}
    }
    if operands.iter().any(is_poison) {
        Some(Constant::poison(ty))
    } else if operands.iter().any(is_undef) {
        with_undef(types, op, ty, operands)
    } else {
        match defined(types, op, ty, operands)? {
            Ok(result) => Some(result),
            Err(Fault::Poison) => Some(Constant::poison(ty)),
            Err(Fault::Undefined) => None,
        }
    }
}

fn with_undef(types: &Types, op: &Op, ty: Type, operands: &[Constant]) -> Option<Constant> {
    let reaches_every_result = matches!(
        op,
        Op::Binary { op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor, .. }
            | Op::Cast { op: CastOp::Trunc, .. }
    );
    if reaches_every_result {
        return Some(Constant::undef(ty));
    }
    let choose =
        |operand: &Constant| if is_undef(operand) { Constant::zero(operand.ty) } else { operand.clone() };
    defined(types, op, ty, &operands.iter().map(choose).collect::<Vec<_>>())?.ok()
}

pub(super) fn select(
    ty: Type,
    condition: &Constant,
    if_true: &Constant,
    if_false: &Constant,
) -> Option<Constant> {
    let holds = match &condition.kind {
        ConstantKind::Poison => return Some(Constant::poison(ty)),
        ConstantKind::Undef => !is_poison(if_true),
        _ => condition.as_int()?.is_one(),
    };
    Some(if holds { if_true } else { if_false }.clone())
}

fn as_float(constant: &Constant) -> Option<Float> {
    match &constant.kind {
        ConstantKind::Float(bits) => Float::from_bits(constant.ty.float_kind()?, bits),
        _ => None,
    }
}

fn answer(result: Result<impl Into<Constant>, Fault>) -> Folded {
    Some(result.map(Into::into))
}

/// Folds operands that are neither undef nor poison.
fn defined(types: &Types, op: &Op, ty: Type, operands: &[Constant]) -> Folded {
    let int = |at: usize| operands[at].as_int();
    let float = |at: usize| as_float(&operands[at]);
    match *op {
        Op::Binary { op, flags, .. } if op.is_float() => {
            answer(float_binary(op, flags, float(0)?, float(1)?))
        }
        Op::Binary { op, flags, .. } => answer(int_binary(op, flags, int(0)?, int(1)?)),
        Op::Negate { flags, .. } => answer(float_negate(flags, float(0)?)),
        Op::Compare { predicate, flags, .. } => {
            answer(compare(types, predicate, flags, &operands[0], &operands[1])?.map(Int::from_bool))
        }
        Op::FloatCompare { predicate, flags, .. } => {
            answer(float_compare(predicate, flags, float(0)?, float(1)?).map(Int::from_bool))
        }
        Op::Cast { op, flags, .. } => cast(types, op, flags, &operands[0], ty),
        Op::Intrinsic { intrinsic, flags, .. } if intrinsic.is_float() => {
            let arguments = [float(0)?, float(1)?, float(2)?];
            let result = float_intrinsic(intrinsic, flags, arguments);
            // Where it matters, whether to fuse is left to the back end.
            if intrinsic == Intrinsic::FMulAdd && result != float_intrinsic(Intrinsic::Fma, flags, arguments)
            {
                return None;
            }
            answer(result)
        }
        Op::Intrinsic { intrinsic, flags, .. } => match intrinsic.overflowing() {
            Some((op, signedness)) => {
                let (result, wrapped) = int_overflowing(op, signedness, int(0)?, int(1)?);
                Some(Ok(aggregate(types, ty, vec![result.into(), Int::from_bool(wrapped).into()])))
            }
            None => answer(int_intrinsic(intrinsic, flags, [int(0)?, int(1)?, int(2)?], ty.int_width()?)),
        },
        Op::Address { scale, offset, .. } => {
            let width = types.index_type(ty).int_width()?;
            let index = operands.get(1).map_or(Some(Int::new(width, 0)), |index| index.as_int().cloned())?;
            let step = index.resize(width, Signed).mul(&Int::new(width, scale.into()));
            displace(&operands[0], &step.offset(offset.into())).map(Ok)
        }
        _ => None,
    }
}

/// The flags are dropped, which can only turn poison into an address.
fn displace(base: &Constant, distance: &Int) -> Option<Constant> {
    match base.kind {
        _ if distance.is_zero() => Some(base.clone()),
        ConstantKind::Global { global, offset } => {
            let offset = distance.offset(offset).to_i64()?;
            Some(Constant { ty: base.ty, kind: ConstantKind::Global { global, offset } })
        }
        _ => None,
    }
}

fn is_number(types: &Types, pointer: Type) -> bool {
    types.casts_cancel(pointer) && types.holds_address(types.index_type(pointer), pointer)
}

/// The number that an integer is, or that a pointer is if it was made from one.
fn number(types: &Types, constant: &Constant) -> Option<Int> {
    match &constant.kind {
        ConstantKind::Int(int) => Some(int.clone()),
        ConstantKind::Zero if constant.ty.is_pointer() => Some(Int::new(types.scalar_bits(constant.ty), 0)),
        ConstantKind::Expression(expression)
            if expression.op == ExpressionOp::Cast(CastOp::IntToPtr) && is_number(types, constant.ty) =>
        {
            Some(expression.operands.first()?.as_int()?.resize(types.scalar_bits(constant.ty), Unsigned))
        }
        _ => None,
    }
}

fn compare(
    types: &Types,
    predicate: Predicate,
    flags: Flags,
    lhs: &Constant,
    rhs: &Constant,
) -> Option<Result<bool, Fault>> {
    match (&lhs.kind, &rhs.kind) {
        (&ConstantKind::Global { global: a, offset: x }, &ConstantKind::Global { global: b, offset: y }) => {
            let width = types.index_type(lhs.ty).int_width()?;
            let same = Int::signed(width, x) == Int::signed(width, y);
            // Without the global's address, two places in it have no known order.
            (a == b && (same || predicate.is_equality())).then(|| Ok(predicate.accepts(true.cmp(&same))))
        }
        _ => Some(int_compare(predicate, flags, &number(types, lhs)?, &number(types, rhs)?)),
    }
}

/// What `constant` started as, if it is a pointer that went through an integer, or the other way round.
pub fn cancel_casts(types: &Types, constant: &Constant) -> Option<Constant> {
    let (op, middle) = as_cast(constant)?;
    match (op, as_cast(middle)?) {
        (CastOp::PtrToInt, (CastOp::IntToPtr, _)) => {
            cast(types, op, Flags::empty(), middle, constant.ty)?.ok()
        }
        (CastOp::IntToPtr, (CastOp::PtrToInt, origin)) => {
            let keeps_bits = middle.ty.int_width()? >= types.scalar_bits(origin.ty);
            (origin.ty == constant.ty && keeps_bits && is_number(types, origin.ty)).then(|| origin.clone())
        }
        _ => None,
    }
}

fn as_cast(constant: &Constant) -> Option<(CastOp, &Constant)> {
    let ConstantKind::Expression(expression) = &constant.kind else { return None };
    let ExpressionOp::Cast(op) = expression.op else { return None };
    Some((op, expression.operands.first()?))
}

fn cast(types: &Types, op: CastOp, flags: Flags, value: &Constant, ty: Type) -> Folded {
    use CastOp::*;
    match op {
        Trunc | ZExt | SExt => answer(int_cast(op, flags, value.as_int()?, ty.int_width()?)),
        FpTrunc | FpExt => answer(float_cast(flags, as_float(value)?, ty.float_kind()?)?),
        FpToUi | FpToSi => answer(float_to_int(op, as_float(value)?, ty.int_width()?)),
        UiToFp | SiToFp => answer(int_to_float(op, flags, value.as_int()?, ty.float_kind()?)?),
        PtrToInt | PtrToAddr if is_number(types, value.ty) => {
            answer(int_cast(op, flags, &number(types, value)?, ty.int_width()?))
        }
        IntToPtr if is_number(types, ty) => {
            let address = value.as_int()?.resize(types.scalar_bits(ty), Unsigned);
            if address.is_zero() {
                return Some(Ok(Constant::zero(ty)));
            }
            let expression = Expression { op: ExpressionOp::Cast(op), operands: [address.into()].into() };
            Some(Ok(Constant { ty, kind: ConstantKind::Expression(expression.into()) }))
        }
        PtrToInt | PtrToAddr | IntToPtr | Bitcast | AddrSpaceCast => None,
    }
}

//! Operations that work lane by lane, apart from their operands.

use midge_ir::{BinaryOp, CastOp, Flags, FloatPredicate, Intrinsic, Op, Predicate, Type, Value};
use smallvec::SmallVec;

use super::refusal::Refusal;

/// The position of a place among those that a loop accesses.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct PlaceId(pub usize);

/// The position of a phi among those of the loop's header.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct PhiId(pub usize);

/// What a node computes. The operations mean what they do in [`Op`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    /// An integer constant, sign-extended.
    Number(i64),
    /// Any other value from outside the loop.
    Invariant(Value),
    /// What a place in memory holds when the iteration starts.
    Load(PlaceId),
    /// A phi of the header. Once the carried values are known, only counters are left so.
    Phi(PhiId),
    /// What the operand was in the previous iteration, or at first what the phi starts as.
    Previous(PhiId),
    /// What the phi starts as, plus the operand in this iteration and in all earlier ones.
    RunningSum(PhiId),
    /// Something that has no vector form, which matters only if it is needed.
    Opaque(Refusal),
    Binary(BinaryOp, Flags),
    Negate(Flags),
    Compare(Predicate),
    FloatCompare(FloatPredicate, Flags),
    Cast(CastOp),
    Select,
    Freeze,
    Intrinsic(Intrinsic, Flags),
}

impl Kind {
    /// Integer arithmetic.
    pub const fn integer(op: BinaryOp) -> Self {
        Self::Binary(op, Flags::empty())
    }

    /// The lesser or the greater of two integers: the one of which `predicate` holds.
    pub fn extreme(predicate: Predicate) -> Option<Self> {
        Some(Self::Intrinsic(Intrinsic::choosing(predicate)?, Flags::empty()))
    }

    /// The reverse of [`Self::extreme`].
    pub fn preference(self) -> Option<Predicate> {
        [Predicate::Slt, Predicate::Sgt, Predicate::Ult, Predicate::Ugt]
            .into_iter()
            .find(|&predicate| Self::extreme(predicate) == Some(self))
    }

    /// The kind and operands of `op`, if it works lane by lane.
    pub fn of(op: Op) -> Option<(Self, SmallVec<[Value; 3]>)> {
        let flags = op.flags() & Flags::FAST;
        let kind = match op {
            Op::Binary { op, .. } => Self::Binary(op, flags),
            Op::Negate { .. } => Self::Negate(flags),
            Op::Compare { predicate, .. } => Self::Compare(predicate),
            Op::FloatCompare { predicate, .. } => Self::FloatCompare(predicate, flags),
            Op::Cast { op: CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr, .. } => return None,
            Op::Cast { op, .. } => Self::Cast(op),
            Op::Select { .. } => Self::Select,
            Op::Freeze { .. } => Self::Freeze,
            Op::Intrinsic { intrinsic: Intrinsic::Expect | Intrinsic::IsConstant, .. } => return None,
            Op::Intrinsic { intrinsic, arguments, .. } => {
                return Some((Self::Intrinsic(intrinsic, flags), arguments[..intrinsic.arity()].into()));
            }
            _ => return None,
        };
        let mut operands = SmallVec::new();
        op.visit_inline(|operand| operands.push(operand));
        Some((kind, operands))
    }

    /// The reverse of [`Self::of`].
    pub fn applied_to(self, operands: &[Value]) -> Op {
        match (self, operands) {
            (Self::Binary(op, flags), &[lhs, rhs]) => Op::Binary { op, flags, lhs, rhs },
            (Self::Negate(flags), &[value]) => Op::Negate { flags, value },
            (Self::Compare(predicate), &[lhs, rhs]) => Op::compare(predicate, lhs, rhs),
            (Self::FloatCompare(predicate, flags), &[lhs, rhs]) => {
                Op::FloatCompare { predicate, flags, lhs, rhs }
            }
            (Self::Cast(op), &[value]) => Op::cast(op, value),
            (Self::Select, &[condition, if_true, if_false]) => Op::select(condition, if_true, if_false),
            (Self::Freeze, &[value]) => Op::Freeze { value },
            (Self::Intrinsic(intrinsic, flags), _) => Op::intrinsic(intrinsic, operands).with_flags(flags),
            _ => unreachable!("{self:?} is no operation on {} operands", operands.len()),
        }
    }

    /// Whether this only changes the width of an integer.
    pub fn is_resize(self) -> bool {
        matches!(self, Self::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt))
    }
}

/// Whether vectors of `ty` are of any use.
pub(crate) fn is_lane_type(ty: Type) -> bool {
    matches!(
        ty,
        Type::BOOL | Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::POINTER
    )
}

/// The size of a [lane type](is_lane_type).
pub(crate) fn bits(ty: Type) -> u32 {
    ty.int_width().or(ty.float_kind().map(|kind| kind.bits())).unwrap_or(64)
}

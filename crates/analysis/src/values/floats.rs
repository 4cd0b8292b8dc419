//! The classes that a floating-point value may be in, as its definition and those of a few of its operands show.

use midge_ir::eval::Float;
use midge_ir::{BinaryOp, CastOp, ConstantKind, FloatKind, Function, Intrinsic, Op, Value};

use crate::Relations;

bitflags::bitflags! {
    /// A set of classes of floating-point numbers. Those other than NaN are in their numeric order.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct FloatClasses: u8 {
        /// Minus infinity.
        const NEGATIVE_INFINITY = 1;
        /// The finite numbers below zero.
        const NEGATIVE = 1 << 1;
        /// Both zeros.
        const ZERO = 1 << 2;
        /// The finite numbers above zero.
        const POSITIVE = 1 << 3;
        /// Plus infinity.
        const POSITIVE_INFINITY = 1 << 4;
        /// Any NaN.
        const NAN = 1 << 5;
    }
}

impl FloatClasses {
    const BELOW_ZERO: Self = Self::NEGATIVE_INFINITY.union(Self::NEGATIVE);
    const INFINITIES: Self = Self::NEGATIVE_INFINITY.union(Self::POSITIVE_INFINITY);

    /// The classes of the scalar `value`, unless it is poison.
    pub fn of(function: &Function, value: Value) -> Self {
        const DEPTH: u32 = 6;
        Self::within(function, value, DEPTH)
    }

    /// Whether no member is less than zero.
    pub fn is_never_negative(self) -> bool {
        !self.intersects(Self::BELOW_ZERO)
    }

    /// How a member of this set may compare with one of `other`.
    pub fn relations(self, other: Self) -> Relations {
        let relation = |a: Self, b: Self| match a.bits().cmp(&b.bits()) {
            _ if a == Self::NAN || b == Self::NAN => Relations::UNORDERED,
            std::cmp::Ordering::Less => Relations::LESS,
            std::cmp::Ordering::Greater => Relations::GREATER,
            _ if a == Self::NEGATIVE || a == Self::POSITIVE => {
                Relations::LESS | Relations::EQUAL | Relations::GREATER
            }
            _ => Relations::EQUAL,
        };
        self.iter().flat_map(|a| other.iter().map(move |b| relation(a, b))).collect()
    }

    fn negated(self) -> Self {
        Self::from_bits_retain((self - Self::NAN).bits().reverse_bits() >> 3) | self & Self::NAN
    }

    fn of_constant(number: Float) -> Self {
        let magnitude = match () {
            _ if number.is_nan() => Self::NAN,
            _ if number.is_infinite() => Self::POSITIVE_INFINITY,
            _ if number.is_zero() => Self::ZERO,
            // Under `denormal-fp-math`, a subnormal number may count as zero.
            _ if number.is_subnormal() => Self::ZERO | Self::POSITIVE,
            _ => Self::POSITIVE,
        };
        if number.is_negative() { magnitude.negated() } else { magnitude }
    }

    fn within(function: &Function, value: Value, depth: u32) -> Self {
        let of = |operand| {
            depth.checked_sub(1).map_or(Self::all(), |depth| Self::within(function, operand, depth))
        };
        let holds = |operand| of(operand).is_never_negative();
        let product = |a, b| a == b || holds(a) && holds(b);
        let unless = |is_never_negative| if is_never_negative { !Self::BELOW_ZERO } else { Self::all() };
        match *function.op(value) {
            Op::Constant(id) => match (function.ty(value).float_kind(), &function.constant_data(id).kind) {
                (Some(kind), ConstantKind::Float(bits)) => {
                    Float::from_bits(kind, bits).map_or(Self::all(), Self::of_constant)
                }
                _ => Self::all(),
            },
            Op::Negate { value, .. } => of(value).negated(),
            Op::Select { if_true, if_false, .. } => of(if_true) | of(if_false),
            Op::Binary { op: BinaryOp::FAdd, lhs, rhs, .. } => unless(holds(lhs) && holds(rhs)),
            Op::Binary { op: BinaryOp::FMul, lhs, rhs, .. } => unless(product(lhs, rhs)),
            Op::Intrinsic {
                intrinsic: Intrinsic::FMulAdd | Intrinsic::Fma, arguments: [a, b, c], ..
            } => unless(product(a, b) && holds(c)),
            Op::Intrinsic { intrinsic: Intrinsic::FAbs, arguments: [a, ..], .. } => {
                let signed = of(a);
                (signed | signed.negated()) - Self::BELOW_ZERO
            }
            Op::Intrinsic { intrinsic: Intrinsic::Sqrt, .. } => unless(true),
            Op::Cast { op: CastOp::FpExt, value, .. } => of(value),
            Op::Cast { op: CastOp::FpTrunc, value, .. } => unless(holds(value)),
            Op::Cast { op: op @ (CastOp::UiToFp | CastOp::SiToFp), value: integer, .. } => {
                let fits =
                    matches!(function.ty(value).float_kind(), Some(FloatKind::Single | FloatKind::Double))
                        && function.ty(integer).int_width().is_some_and(|width| width <= 64);
                unless(op == CastOp::UiToFp) - Self::NAN - if fits { Self::INFINITIES } else { Self::empty() }
            }
            _ => Self::all(),
        }
    }
}

//! The intrinsics that are pure functions of their arguments.
//!
//! These are operations like any other, with no declaration. All other intrinsics are ordinary calls.

use crate::{BinaryOp, Predicate, Signedness};

keywords! {
    /// A pure intrinsic. Its keyword is its name between `llvm.` and the type suffixes.
    Intrinsic {
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        /// The second argument is [`Flags::EDGE_IS_POISON`](crate::Flags::EDGE_IS_POISON).
        Abs = "abs",
        /// The second argument is [`Flags::EDGE_IS_POISON`](crate::Flags::EDGE_IS_POISON).
        LeadingZeros = "ctlz",
        /// The second argument is [`Flags::EDGE_IS_POISON`](crate::Flags::EDGE_IS_POISON).
        TrailingZeros = "cttz",
        CountOnes = "ctpop",
        ByteSwap = "bswap",
        BitReverse = "bitreverse",
        FunnelLeft = "fshl",
        FunnelRight = "fshr",
        SAddOverflow = "sadd.with.overflow",
        UAddOverflow = "uadd.with.overflow",
        SSubOverflow = "ssub.with.overflow",
        USubOverflow = "usub.with.overflow",
        SMulOverflow = "smul.with.overflow",
        UMulOverflow = "umul.with.overflow",
        SAddSaturating = "sadd.sat",
        UAddSaturating = "uadd.sat",
        SSubSaturating = "ssub.sat",
        USubSaturating = "usub.sat",
        /// Its name has the result's type and then the operands'.
        SCompare = "scmp",
        /// Its name has the result's type and then the operands'.
        UCompare = "ucmp",
        /// The first argument, which is probably equal to the second.
        Expect = "expect",
        /// False, unless the optimiser finds that the argument is a constant.
        IsConstant = "is.constant",
        FAbs = "fabs",
        CopySign = "copysign",
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        FTrunc = "trunc",
        Round = "round",
        Fma = "fma",
        /// A product and a sum, rounded once or twice as the back end prefers.
        FMulAdd = "fmuladd",
    }
}

impl Intrinsic {
    /// The minimum or maximum that gives its first operand when the order `predicate` holds of the two.
    pub fn choosing(predicate: Predicate) -> Option<Self> {
        match predicate {
            Predicate::Slt | Predicate::Sle => Some(Self::SMin),
            Predicate::Sgt | Predicate::Sge => Some(Self::SMax),
            Predicate::Ult | Predicate::Ule => Some(Self::UMin),
            Predicate::Ugt | Predicate::Uge => Some(Self::UMax),
            Predicate::Eq | Predicate::Ne => None,
        }
    }

    /// The number of arguments, which all have one type.
    #[inline]
    pub fn arity(self) -> usize {
        use Intrinsic::*;
        match self {
            Abs | LeadingZeros | TrailingZeros | CountOnes | ByteSwap | BitReverse | IsConstant => 1,
            FAbs | Sqrt | Floor | Ceil | FTrunc | Round => 1,
            FunnelLeft | FunnelRight | Fma | FMulAdd => 3,
            _ => 2,
        }
    }

    /// Whether the arguments are floating-point numbers.
    #[inline]
    pub fn is_float(self) -> bool {
        self >= Self::FAbs
    }

    /// Whether LLVM passes [`Flags::EDGE_IS_POISON`](crate::Flags::EDGE_IS_POISON) as one more argument.
    #[inline]
    pub fn has_edge_argument(self) -> bool {
        matches!(self, Self::Abs | Self::LeadingZeros | Self::TrailingZeros)
    }

    /// The operation behind a `with.overflow` intrinsic, which returns its result and whether it wrapped.
    #[inline]
    pub fn overflowing(self) -> Option<(BinaryOp, Signedness)> {
        Some(match self {
            Self::SAddOverflow => (BinaryOp::Add, Signedness::Signed),
            Self::UAddOverflow => (BinaryOp::Add, Signedness::Unsigned),
            Self::SSubOverflow => (BinaryOp::Sub, Signedness::Signed),
            Self::USubOverflow => (BinaryOp::Sub, Signedness::Unsigned),
            Self::SMulOverflow => (BinaryOp::Mul, Signedness::Signed),
            Self::UMulOverflow => (BinaryOp::Mul, Signedness::Unsigned),
            _ => return None,
        })
    }

    /// The operation behind a saturating intrinsic.
    #[inline]
    pub fn saturating(self) -> Option<(BinaryOp, Signedness)> {
        Some(match self {
            Self::SAddSaturating => (BinaryOp::Add, Signedness::Signed),
            Self::UAddSaturating => (BinaryOp::Add, Signedness::Unsigned),
            Self::SSubSaturating => (BinaryOp::Sub, Signedness::Signed),
            Self::USubSaturating => (BinaryOp::Sub, Signedness::Unsigned),
            _ => return None,
        })
    }
}

//! The small enums and flags that say which operation an instruction performs.

use crate::{Align, Signedness};

bitflags::bitflags! {
    /// Promises about an instruction. Most make the result poison when they are broken, so any of them may be dropped.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Flags: u16 {
        /// `nuw`: no unsigned wrap.
        const NUW = 1 << 0;
        /// `nsw`: no signed wrap. On an address this is `nusw`.
        const NSW = 1 << 1;
        /// `exact`: no remainder, and no set bit shifted out.
        const EXACT = 1 << 2;
        /// `disjoint`: the operands of an `or` share no set bit.
        const DISJOINT = 1 << 3;
        /// `nneg`: the operand of a cast is not negative.
        const NON_NEGATIVE = 1 << 4;
        /// `samesign`: the operands of a comparison have the same sign.
        const SAME_SIGN = 1 << 5;
        /// `inbounds`: an address stays within its object. It always comes with [`Self::NSW`].
        const IN_BOUNDS = 1 << 6;
        /// The constant argument of `ctlz`, `cttz` or `abs`: zero, or the least integer, gives poison.
        const EDGE_IS_POISON = 1 << 7;
        /// `nnan`: no operand or result is a NaN.
        const NO_NANS = 1 << 8;
        /// `ninf`: no operand or result is infinite.
        const NO_INFINITIES = 1 << 9;
        /// `nsz`: the sign of a zero does not matter.
        const NO_SIGNED_ZEROS = 1 << 10;
        /// `arcp`: a division may become a multiplication by the reciprocal.
        const RECIPROCAL = 1 << 11;
        /// `contract`: operations may be fused.
        const CONTRACT = 1 << 12;
        /// `afn`: library functions may be approximated.
        const APPROXIMATE = 1 << 13;
        /// `reassoc`: operations may be regrouped.
        const REASSOCIATE = 1 << 14;

        /// Both `nuw` and `nsw`.
        const NO_WRAP = Self::NUW.bits() | Self::NSW.bits();
        /// `fast`: all the floating-point flags.
        const FAST = 0x7f << 8;
    }
}

impl Flags {
    /// [`Self::NSW`] or [`Self::NUW`].
    #[inline]
    pub fn no_wrap(signedness: Signedness) -> Self {
        match signedness {
            Signedness::Signed => Self::NSW,
            Signedness::Unsigned => Self::NUW,
        }
    }
}

keywords! {
    /// An operation on two operands of the result's type.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        SRem = "srem",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        And = "and",
        Or = "or",
        Xor = "xor",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        FRem = "frem",
    }
}

impl BinaryOp {
    /// Whether the operands are floating-point numbers.
    #[inline]
    pub fn is_float(self) -> bool {
        self >= Self::FAdd
    }

    /// Whether the operands may be swapped.
    #[inline]
    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::FAdd | Self::FMul)
    }

    /// Whether this is an integer division or remainder, whose behaviour is undefined for some divisors.
    #[inline]
    pub fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    /// The flags that this operation can carry.
    #[inline]
    pub fn allowed_flags(self) -> Flags {
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::Shl => Flags::NO_WRAP,
            Self::UDiv | Self::SDiv | Self::LShr | Self::AShr => Flags::EXACT,
            Self::Or => Flags::DISJOINT,
            Self::URem | Self::SRem | Self::And | Self::Xor => Flags::empty(),
            Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FRem => Flags::FAST,
        }
    }
}

keywords! {
    /// A conversion to another type.
    CastOp {
        Trunc = "trunc",
        ZExt = "zext",
        SExt = "sext",
        FpTrunc = "fptrunc",
        FpExt = "fpext",
        FpToUi = "fptoui",
        FpToSi = "fptosi",
        UiToFp = "uitofp",
        SiToFp = "sitofp",
        PtrToInt = "ptrtoint",
        PtrToAddr = "ptrtoaddr",
        IntToPtr = "inttoptr",
        Bitcast = "bitcast",
        AddrSpaceCast = "addrspacecast",
    }
}

impl CastOp {
    /// The flags that this conversion can carry.
    #[inline]
    pub fn allowed_flags(self) -> Flags {
        match self {
            Self::Trunc => Flags::NO_WRAP,
            Self::ZExt | Self::UiToFp => Flags::NON_NEGATIVE,
            Self::FpTrunc | Self::FpExt => Flags::FAST,
            _ => Flags::empty(),
        }
    }
}

keywords! {
    /// A comparison of integers or pointers.
    Predicate {
        Eq = "eq",
        Ne = "ne",
        Ult = "ult",
        Ule = "ule",
        Ugt = "ugt",
        Uge = "uge",
        Slt = "slt",
        Sle = "sle",
        Sgt = "sgt",
        Sge = "sge",
    }
}

impl Predicate {
    /// The predicate that holds exactly when this one does not.
    #[inline]
    pub fn negated(self) -> Self {
        use Predicate::*;
        [Ne, Eq, Uge, Ugt, Ule, Ult, Sge, Sgt, Sle, Slt][self as usize]
    }

    /// The predicate that says the same of swapped operands.
    #[inline]
    pub fn swapped(self) -> Self {
        use Predicate::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][self as usize]
    }

    /// The same order in another signedness.
    #[inline]
    pub fn with_signedness(self, signedness: Signedness) -> Self {
        use Predicate::*;
        match signedness {
            Signedness::Signed => [Eq, Ne, Slt, Sle, Sgt, Sge, Slt, Sle, Sgt, Sge][self as usize],
            Signedness::Unsigned => [Eq, Ne, Ult, Ule, Ugt, Uge, Ult, Ule, Ugt, Uge][self as usize],
        }
    }

    /// Whether this is `eq` or `ne`.
    #[inline]
    pub fn is_equality(self) -> bool {
        self <= Self::Ne
    }

    /// How the operands are read. Equalities count as unsigned.
    #[inline]
    pub fn signedness(self) -> Signedness {
        if self >= Self::Slt { Signedness::Signed } else { Signedness::Unsigned }
    }

    /// Whether the predicate holds of operands that are so ordered in its signedness.
    #[inline]
    pub fn accepts(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Ult | Self::Slt => order.is_lt(),
            Self::Ule | Self::Sle => order.is_le(),
            Self::Ugt | Self::Sgt => order.is_gt(),
            Self::Uge | Self::Sge => order.is_ge(),
        }
    }
}

keywords! {
    /// A comparison of floating-point numbers. A variant's number is the set of outcomes that it
    /// accepts: equal (1), greater (2), less (4) and unordered (8).
    FloatPredicate {
        False = "false",
        Oeq = "oeq",
        Ogt = "ogt",
        Oge = "oge",
        Olt = "olt",
        Ole = "ole",
        One = "one",
        Ord = "ord",
        Uno = "uno",
        Ueq = "ueq",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Une = "une",
        True = "true",
    }
}

impl FloatPredicate {
    /// The predicate that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        Self::ALL[self as usize ^ 15]
    }

    /// The predicate that gives the same with the operands exchanged.
    pub fn swapped(self) -> Self {
        let set = self as usize;
        Self::ALL[set & 9 | set >> 1 & 2 | set << 1 & 4]
    }

    /// Whether the predicate holds of operands that are so ordered; `None` is unordered.
    pub fn accepts(self, order: Option<std::cmp::Ordering>) -> bool {
        use std::cmp::Ordering::*;
        let outcome = match order {
            Some(Equal) => 1,
            Some(Greater) => 2,
            Some(Less) => 4,
            None => 8,
        };
        self as u8 & outcome != 0
    }
}

keywords! {
    /// How an atomic access is ordered with those of other threads.
    AtomicOrdering {
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcquireRelease = "acq_rel",
        SequentiallyConsistent = "seq_cst",
    }
}

keywords! {
    /// How an `atomicrmw` combines the old value with its operand.
    AtomicOp {
        Exchange = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        Max = "max",
        Min = "min",
        UMax = "umax",
        UMin = "umin",
        FAdd = "fadd",
        FSub = "fsub",
        FMax = "fmax",
        FMin = "fmin",
        FMaximum = "fmaximum",
        FMinimum = "fminimum",
        IncrementWrap = "uinc_wrap",
        DecrementWrap = "udec_wrap",
        SubIfAtLeast = "usub_cond",
        SubSaturating = "usub_sat",
    }
}

/// The threads that an atomic access synchronises with: an index into
/// [`Module::sync_scopes`](crate::Module::sync_scopes). The default is all of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct SyncScope(u8);

impl crate::EntityRef for SyncScope {
    fn new(index: usize) -> Self {
        Self(u8::try_from(index).expect("a module has at most 256 synchronisation scopes"))
    }

    fn index(self) -> usize {
        self.0.into()
    }
}

/// How an instruction touches memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Access {
    /// The alignment that the address is promised to have.
    pub align: Align,
    /// Whether the access is itself an observable event.
    pub volatile: bool,
    /// The ordering, if the access is atomic.
    pub ordering: Option<AtomicOrdering>,
    /// Whom an atomic access synchronises with.
    pub scope: SyncScope,
}

impl Access {
    /// An access that is neither volatile nor atomic.
    #[inline]
    pub fn plain(align: Align) -> Self {
        Self { align, ..Self::default() }
    }

    /// Whether the access is neither volatile nor atomic.
    #[inline]
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering.is_none()
    }
}

/// How control leaves a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum CallKind {
    /// `call`.
    Plain,
    /// `tail call`: the callee does not touch the caller's stack slots.
    Tail,
    /// `musttail call`: the caller's frame must be reused, and a return follows at once.
    MustTail,
    /// `notail call`: the caller's frame must not be reused.
    NoTail,
    /// `invoke`: a terminator whose successors are the normal and the unwinding destination.
    Invoke,
    /// `callbr`: a terminator whose successors are the fall-through and the assembly's labels.
    Branch,
}

/// Whether the source and destination of a copy may overlap.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Overlap {
    /// `memcpy`: they are disjoint, or exactly the same.
    Forbidden,
    /// `memmove`.
    Allowed,
}

/// One end of a stack slot's lifetime.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum LifetimeMarker {
    /// The slot comes alive, uninitialised.
    Start,
    /// The slot dies.
    End,
}

/// What a stack slot is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum SlotKind {
    /// Ordinary data.
    Plain,
    /// `inalloca`: the outgoing arguments of a call.
    Arguments,
    /// `swifterror`: Swift's error register.
    SwiftError,
}

keywords! {
    /// An instruction of Windows or WebAssembly exception handling. The first operand of each is a token.
    FuncletOp {
        /// A terminator whose successors are its handlers.
        CatchSwitch = "catchswitch",
        /// A terminator whose successors are its handlers, and last the unwinding destination.
        CatchSwitchUnwinding = "catchswitch unwind",
        CatchPad = "catchpad",
        CleanupPad = "cleanuppad",
        /// A terminator with one successor.
        CatchReturn = "catchret",
        /// A terminator with a successor unless it unwinds to the caller.
        CleanupReturn = "cleanupret",
    }
}

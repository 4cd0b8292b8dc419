//! The arguments of the attributes that take some. Bit sets have the values that LLVM's bitcode gives them.

bitflags::bitflags! {
    /// The parts of a pointer that a callee may keep.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct PointerParts: u8 {
        /// Whether it is null.
        const ADDRESS_IS_NULL = 0b0001;
        /// Its numeric address.
        const ADDRESS = 0b0011;
        /// The right to read through it.
        const READ_PROVENANCE = 0b0100;
        /// The right to read and write through it.
        const PROVENANCE = 0b1100;
    }

    /// What an allocator's function does: the argument of `allockind`.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct AllocKind: u8 {
        /// It returns a new object.
        const ALLOC = 1;
        /// It resizes its `allocptr` argument.
        const REALLOC = 1 << 1;
        /// It frees its `allocptr` argument.
        const FREE = 1 << 2;
        /// The new bytes are undefined.
        const UNINITIALIZED = 1 << 3;
        /// The new bytes are zero.
        const ZEROED = 1 << 4;
        /// The object is aligned as its `allocalign` argument says.
        const ALIGNED = 1 << 5;
    }

    /// Classes of floating-point values, as in `nofpclass` and `llvm.is.fpclass`.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct FloatClasses: u16 {
        /// Signalling NaNs.
        const SIGNALLING_NAN = 1;
        /// Quiet NaNs.
        const QUIET_NAN = 1 << 1;
        /// −∞.
        const NEGATIVE_INFINITY = 1 << 2;
        /// Negative normal numbers.
        const NEGATIVE_NORMAL = 1 << 3;
        /// Negative subnormal numbers.
        const NEGATIVE_SUBNORMAL = 1 << 4;
        /// −0.
        const NEGATIVE_ZERO = 1 << 5;
        /// +0.
        const POSITIVE_ZERO = 1 << 6;
        /// Positive subnormal numbers.
        const POSITIVE_SUBNORMAL = 1 << 7;
        /// Positive normal numbers.
        const POSITIVE_NORMAL = 1 << 8;
        /// +∞.
        const POSITIVE_INFINITY = 1 << 9;
    }
}

/// What a callee may keep of a pointer argument: the `captures` attribute. The default allows everything.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Captures {
    /// What may leave through the callee's result.
    pub result: PointerParts,
    /// What may leave in any other way.
    pub other: PointerParts,
}

impl Captures {
    /// Nothing is kept.
    pub const NONE: Self = Self::anywhere(PointerParts::empty());
    /// Anything may be kept.
    pub const ALL: Self = Self::anywhere(PointerParts::all());

    /// The same `parts`, by whichever way they leave.
    pub const fn anywhere(parts: PointerParts) -> Self {
        Self { result: parts, other: parts }
    }
}

impl Default for Captures {
    fn default() -> Self {
        Self::ALL
    }
}

/// The arguments that give the size of an allocator's result: the `allocsize` attribute.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct AllocSize {
    /// The index of the argument that is the size of one element.
    pub element: u32,
    /// The index of the argument that counts the elements, if there may be several.
    pub count: Option<u32>,
}

keywords! {
    /// Where a function's unwind table must be right: the argument of `uwtable`.
    UnwindTable {
        /// At its calls.
        Synchronous = "sync",
        /// At every instruction.
        Asynchronous = "async",
    }
}

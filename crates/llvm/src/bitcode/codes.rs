//! The numbers of the bitcode format: its blocks, its records, and the enumerations in their operands.

use midge_ir::{AtomicOp, BinaryOp, CastOp, Flags, FloatKind, Linkage, Predicate, Region, Type};

/// What a stream starts with.
pub const MAGIC: &[u8] = b"BC\xC0\xDE";

/// The version of the records of DWARF expressions, which is above the lowest bit of their first operand.
pub const EXPRESSION_VERSION: u64 = 3;

/// The abbreviations that every block has.
pub mod abbreviation {
    pub const END_BLOCK: u64 = 0;
    pub const ENTER_BLOCK: u64 = 1;
    pub const DEFINE: u64 = 2;
    pub const NONE: u64 = 3;
    pub const FIRST_DEFINED: u64 = 4;
}

/// The kinds of block.
pub mod block {
    pub const INFO: u32 = 0;
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTE_LISTS: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const FUNCTION: u32 = 12;
    pub const IDENTIFICATION: u32 = 13;
    pub const NAMES: u32 = 14;
    pub const METADATA: u32 = 15;
    pub const ATTACHMENTS: u32 = 16;
    pub const TYPES: u32 = 17;
    pub const THIN_SUMMARY: u32 = 20;
    pub const BUNDLE_TAGS: u32 = 21;
    pub const ATTACHMENT_KINDS: u32 = 22;
    pub const STRING_TABLE: u32 = 23;
    pub const SYNC_SCOPES: u32 = 26;
}

/// The records of the blocks that have only one or two kinds.
pub mod single {
    pub const SET_BLOCK: u32 = 1;
    pub const PRODUCER: u32 = 1;
    pub const EPOCH: u32 = 2;
    pub const ATTRIBUTE_LIST: u32 = 2;
    pub const ATTRIBUTE_GROUP: u32 = 3;
    pub const VALUE_NAME: u32 = 1;
    pub const BLOCK_NAME: u32 = 2;
    pub const BUNDLE_TAG: u32 = 1;
    pub const SYNC_SCOPE: u32 = 1;
    pub const STRING_TABLE: u32 = 1;
}

/// The records of the module's own block.
pub mod module {
    pub const VERSION: u32 = 1;
    pub const TRIPLE: u32 = 2;
    pub const DATA_LAYOUT: u32 = 3;
    pub const ASSEMBLY: u32 = 4;
    pub const SECTION_NAME: u32 = 5;
    pub const VARIABLE: u32 = 7;
    pub const FUNCTION: u32 = 8;
    pub const COLLECTOR_NAME: u32 = 11;
    pub const COMDAT: u32 = 12;
    pub const NAMES_OFFSET: u32 = 13;
    pub const ALIAS: u32 = 14;
    pub const SOURCE_FILENAME: u32 = 16;
    pub const HASH: u32 = 17;
    pub const IFUNC: u32 = 18;
}

/// The records of types. Those that have no operands are in [`PLAIN_TYPES`].
pub mod ty {
    pub const COUNT: u32 = 1;
    pub const OPAQUE: u32 = 6;
    pub const INTEGER: u32 = 7;
    pub const TYPED_POINTER: u32 = 8;
    pub const ARRAY: u32 = 11;
    pub const VECTOR: u32 = 12;
    pub const X86_MMX: u32 = 17;
    pub const TUPLE: u32 = 18;
    pub const NAME: u32 = 19;
    pub const NAMED_STRUCT: u32 = 20;
    pub const FUNCTION: u32 = 21;
    pub const X86_AMX: u32 = 24;
    pub const POINTER: u32 = 25;
    pub const TARGET: u32 = 26;
}

/// The records of constants.
pub mod constant {
    pub const SET_TYPE: u32 = 1;
    pub const NULL: u32 = 2;
    pub const UNDEF: u32 = 3;
    pub const INTEGER: u32 = 4;
    pub const WIDE_INTEGER: u32 = 5;
    pub const FLOAT: u32 = 6;
    pub const AGGREGATE: u32 = 7;
    pub const STRING: u32 = 8;
    pub const C_STRING: u32 = 9;
    pub const BINARY: u32 = 10;
    pub const CAST: u32 = 11;
    pub const OLD_ADDRESS: u32 = 12;
    pub const SELECT: u32 = 13;
    pub const EXTRACT_ELEMENT: u32 = 14;
    pub const INSERT_ELEMENT: u32 = 15;
    pub const SHUFFLE: u32 = 16;
    pub const COMPARE: u32 = 17;
    pub const RESIZING_SHUFFLE: u32 = 19;
    pub const OLD_ADDRESS_IN_BOUNDS: u32 = 20;
    pub const BLOCK_ADDRESS: u32 = 21;
    pub const DATA: u32 = 22;
    pub const OLD_ADDRESS_IN_RANGE: u32 = 24;
    pub const NEGATE: u32 = 25;
    pub const POISON: u32 = 26;
    pub const LOCAL_EQUIVALENT: u32 = 27;
    pub const NO_CFI: u32 = 29;
    pub const ASSEMBLY: u32 = 30;
    pub const ADDRESS_IN_RANGE: u32 = 31;
    pub const ADDRESS: u32 = 32;
    pub const OLD_SIGNED_POINTER: u32 = 33;
    pub const SIGNED_POINTER: u32 = 34;
}

/// The records of metadata. Those of descriptions are with their [layouts](super::layouts).
pub mod metadata {
    pub const VALUE: u32 = 2;
    pub const TUPLE: u32 = 3;
    pub const NAME: u32 = 4;
    pub const DISTINCT_TUPLE: u32 = 5;
    pub const KIND: u32 = 6;
    pub const LOCATION: u32 = 7;
    pub const NAMED_LIST: u32 = 10;
    pub const ATTACHMENT: u32 = 11;
    pub const EXPRESSION: u32 = 29;
    pub const STRINGS: u32 = 35;
    pub const GLOBAL_ATTACHMENT: u32 = 36;
    pub const INDEX_OFFSET: u32 = 38;
    pub const INDEX: u32 = 39;
    pub const ARGUMENT_LIST: u32 = 46;
}

/// The records of a function.
pub mod body {
    pub const BLOCK_COUNT: u32 = 1;
    pub const BINARY: u32 = 2;
    pub const CAST: u32 = 3;
    pub const EXTRACT_ELEMENT: u32 = 6;
    pub const INSERT_ELEMENT: u32 = 7;
    pub const SHUFFLE: u32 = 8;
    pub const RETURN: u32 = 10;
    pub const BRANCH: u32 = 11;
    pub const SWITCH: u32 = 12;
    pub const INVOKE: u32 = 13;
    pub const UNREACHABLE: u32 = 15;
    pub const PHI: u32 = 16;
    pub const ALLOCA: u32 = 19;
    pub const LOAD: u32 = 20;
    pub const NEXT_ARGUMENT: u32 = 23;
    pub const EXTRACT_VALUE: u32 = 26;
    pub const INSERT_VALUE: u32 = 27;
    pub const COMPARE: u32 = 28;
    pub const SELECT: u32 = 29;
    pub const INDIRECT_JUMP: u32 = 31;
    pub const SAME_LOCATION: u32 = 33;
    pub const CALL: u32 = 34;
    pub const LOCATION: u32 = 35;
    pub const FENCE: u32 = 36;
    pub const RESUME: u32 = 39;
    pub const ATOMIC_LOAD: u32 = 41;
    pub const ADDRESS: u32 = 43;
    pub const STORE: u32 = 44;
    pub const ATOMIC_STORE: u32 = 45;
    pub const COMPARE_EXCHANGE: u32 = 46;
    pub const LANDING_PAD: u32 = 47;
    pub const CLEANUP_RETURN: u32 = 48;
    pub const CATCH_RETURN: u32 = 49;
    pub const CATCH_PAD: u32 = 50;
    pub const CLEANUP_PAD: u32 = 51;
    pub const CATCH_SWITCH: u32 = 52;
    pub const BUNDLE: u32 = 55;
    pub const NEGATE: u32 = 56;
    pub const CALL_BRANCH: u32 = 57;
    pub const FREEZE: u32 = 58;
    pub const ATOMIC: u32 = 59;
    pub const BLOCK_ADDRESS_USERS: u32 = 60;
    pub const RECORD_VALUE: u32 = 61;
    pub const RECORD_DECLARE: u32 = 62;
    pub const RECORD_ASSIGN: u32 = 63;
    pub const RECORD_SIMPLE_VALUE: u32 = 64;
    pub const RECORD_LABEL: u32 = 65;
    pub const RECORD_DECLARE_VALUE: u32 = 66;
}

/// The bits in the operand of a call that also holds its convention.
pub mod call {
    pub const TAIL: u64 = 1;
    pub const CONVENTION_SHIFT: u32 = 1;
    pub const MUST_TAIL: u64 = 1 << 14;
    pub const STATES_TYPE: u64 = 1 << 15;
    pub const NO_TAIL: u64 = 1 << 16;
    pub const HAS_FLAGS: u64 = 1 << 17;
    /// An invoke has its convention in the lowest bits, and only this above them.
    pub const INVOKE_STATES_TYPE: u64 = 1 << 13;
    /// In a bundle, this stands before an operand that is metadata.
    pub const METADATA_FOLLOWS: u64 = 1 << 31;
}

/// The bits in the operand of an `alloca` that also holds its alignment, whose low five bits are the lowest.
pub mod alloca {
    pub const ARGUMENTS: u64 = 1 << 5;
    pub const STATES_TYPE: u64 = 1 << 6;
    pub const SWIFT_ERROR: u64 = 1 << 7;
    pub const HIGH_ALIGNMENT_SHIFT: u32 = 8;
}

/// How an attribute is encoded in a group.
pub mod attribute {
    pub const FLAG: u64 = 0;
    pub const NUMBER: u64 = 1;
    pub const KEY: u64 = 3;
    pub const KEY_AND_VALUE: u64 = 4;
    pub const TYPE: u64 = 6;
    pub const RANGE: u64 = 7;
    pub const RANGE_LIST: u64 = 8;
    /// The position of a group that is for the function as a whole. The result's is zero.
    pub const OF_FUNCTION: u64 = u32::MAX as u64;
    /// Where `memory` has the version of its encoding.
    pub const MEMORY_VERSION_SHIFT: u32 = 56;
}

/// The keyword of each attribute, at its number.
#[rustfmt::skip]
pub const ATTRIBUTES: [&str; 106] = [
    "", "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias",
    "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone",
    "noreturn", "nounwind", "optsize", "readnone", "readonly", "returned", "returns_twice", "signext",
    "alignstack", "ssp", "sspreq", "sspstrong", "sret", "sanitize_address", "sanitize_thread",
    "sanitize_memory", "uwtable", "zeroext", "builtin", "cold", "optnone", "inalloca", "nonnull", "jumptable",
    "dereferenceable", "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself",
    "swifterror", "norecurse", "inaccessiblememonly", "inaccessiblemem_or_argmemonly", "allocsize",
    "writeonly", "speculatable", "strictfp", "sanitize_hwaddress", "nocf_check", "optforfuzzing",
    "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn", "nofree", "nosync",
    "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref", "mustprogress",
    "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage", "elementtype",
    "disable_sanitizer_instrumentation", "nosanitize_bounds", "allocalign", "allocptr", "allockind",
    "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile", "memory", "nofpclass", "optdebug", "writable",
    "coro_only_destroy_when_complete", "dead_on_unwind", "range", "sanitize_numerical_stability",
    "initializes", "hybrid_patchable", "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe",
    "noext", "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
    "nocreateundeforpoison",
];

/// The regions in a `memory` attribute since LLVM 22, from its low bits up. LLVM 21 has the first four.
pub const REGIONS: [Region; 6] =
    [Region::Arguments, Region::Inaccessible, Region::Errno, Region::Other, Region::Target0, Region::Target1];
/// The same before LLVM 21, in version zero of the encoding.
pub const OLD_REGIONS: [Region; 3] = [Region::Arguments, Region::Inaccessible, Region::Other];

/// The types whose records have no operands.
pub const PLAIN_TYPES: [(u32, Type); 11] = [
    (2, Type::VOID),
    (3, Type::F32),
    (4, Type::F64),
    (5, Type::LABEL),
    (10, Type::float(FloatKind::Half)),
    (13, Type::float(FloatKind::X87)),
    (14, Type::float(FloatKind::Quad)),
    (15, Type::float(FloatKind::DoubleDouble)),
    (16, Type::METADATA),
    (22, Type::TOKEN),
    (23, Type::float(FloatKind::BFloat)),
];

pub const LINKAGES: [(u64, Linkage); 11] = [
    (0, Linkage::External),
    (2, Linkage::Appending),
    (3, Linkage::Internal),
    (7, Linkage::ExternWeak),
    (8, Linkage::Common),
    (9, Linkage::Private),
    (12, Linkage::AvailableExternally),
    (16, Linkage::Weak),
    (17, Linkage::WeakOdr),
    (18, Linkage::LinkOnce),
    (19, Linkage::LinkOnceOdr),
];

// In these tables the position is the number. Where an enumeration of the IR has no table here, its own order is
// LLVM's: from zero for visibilities and floating-point predicates, and from one for the rest.

#[rustfmt::skip]
pub const BINARY_OPS: [BinaryOp; 13] = {
    use BinaryOp::*;
    [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor]
};

/// A floating-point operation has the number of its signed counterpart.
#[rustfmt::skip]
pub const FLOAT_OPS: [(BinaryOp, BinaryOp); 5] = {
    use BinaryOp::*;
    [(Add, FAdd), (Sub, FSub), (Mul, FMul), (SDiv, FDiv), (SRem, FRem)]
};

#[rustfmt::skip]
pub const CAST_OPS: [CastOp; 14] = {
    use CastOp::*;
    [Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr, Bitcast, AddrSpaceCast, PtrToAddr]
};

#[rustfmt::skip]
pub const ATOMIC_OPS: [AtomicOp; 21] = {
    use AtomicOp::*;
    [
        Exchange, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin, IncrementWrap,
        DecrementWrap, SubIfAtLeast, SubSaturating, FMaximum, FMinimum,
    ]
};

/// The number of the first integer predicate. Those below it are the floating-point ones.
pub const FIRST_PREDICATE: u64 = 32;
pub const PREDICATES: [Predicate; 10] = {
    use Predicate::*;
    [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
};

/// The flag that each bit stands for, from the lowest up, in an operation that allows the flags `allowed`.
#[inline]
fn flag_bits(allowed: Flags) -> &'static [Flags] {
    const FAST: [Flags; 8] = [
        Flags::FAST,
        Flags::NO_NANS,
        Flags::NO_INFINITIES,
        Flags::NO_SIGNED_ZEROS,
        Flags::RECIPROCAL,
        Flags::CONTRACT,
        Flags::APPROXIMATE,
        Flags::REASSOCIATE,
    ];
    const ADDRESS: [Flags; 3] = [Flags::IN_BOUNDS.union(Flags::NSW), Flags::NSW, Flags::NUW];
    match allowed {
        Flags::NO_WRAP => &[Flags::NUW, Flags::NSW],
        ADDRESS_FLAGS => &ADDRESS,
        Flags::FAST => &FAST,
        Flags::EXACT => &[Flags::EXACT],
        Flags::DISJOINT => &[Flags::DISJOINT],
        Flags::NON_NEGATIVE => &[Flags::NON_NEGATIVE],
        Flags::SAME_SIGN => &[Flags::SAME_SIGN],
        _ => &[],
    }
}

/// The flags that a `getelementptr` allows.
pub const ADDRESS_FLAGS: Flags = Flags::IN_BOUNDS.union(Flags::NO_WRAP);

/// The flags that `bits` stands for, in an operation that allows the flags `allowed`.
#[inline(always)]
pub fn decode_flags(allowed: Flags, bits: u64) -> Flags {
    if bits == 0 {
        return Flags::empty();
    }
    let each = flag_bits(allowed).iter().enumerate();
    each.fold(Flags::empty(), |all, (at, &flag)| {
        all | Flags::from_bits_retain(flag.bits() * (bits >> at & 1) as u16)
    })
}

/// The bits for `flags`, in an operation that allows the flags `allowed`.
#[inline]
pub fn encode_flags(allowed: Flags, flags: Flags) -> u64 {
    // The bit that stands for all the fast-math flags at once is only read.
    let is_set = |flag: Flags| flags.contains(flag) && flag != Flags::FAST;
    flag_bits(allowed).iter().rfold(0, |bits, &flag| bits << 1 | u64::from(is_set(flag)))
}

/// The position of `item` in one of the tables above.
#[inline]
pub fn position_in<T: PartialEq>(table: &[T], item: T) -> u64 {
    table.iter().position(|known| *known == item).expect("each table is complete") as u64
}

/// `number` with its sign in the lowest bit.
#[inline]
pub fn encode_signed(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}

/// The number that `bits` stands for where the sign is in the lowest bit.
#[inline]
pub fn decode_signed(bits: u64) -> i64 {
    match (bits >> 1, bits & 1) {
        (0, 1) => i64::MIN,
        (magnitude, 1) => -(magnitude as i64),
        (magnitude, _) => magnitude as i64,
    }
}

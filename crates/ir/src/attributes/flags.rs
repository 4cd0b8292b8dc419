//! The attributes that take no arguments.

keywords! {
    /// An attribute without arguments.
    Attribute {
        AllocatedAlignment = "allocalign",
        AllocatedPointer = "allocptr",
        AlwaysInline = "alwaysinline",
        Builtin = "builtin",
        Cold = "cold",
        Convergent = "convergent",
        CoroutineElideSafe = "coro_elide_safe",
        CoroutineOnlyDestroyWhenComplete = "coro_only_destroy_when_complete",
        DeadOnReturn = "dead_on_return",
        DeadOnUnwind = "dead_on_unwind",
        DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation",
        ReturnThunkExtern = "fn_ret_thunk_extern",
        Hot = "hot",
        HybridPatchable = "hybrid_patchable",
        ImmediateArgument = "immarg",
        InlineHint = "inlinehint",
        InRegister = "inreg",
        JumpTable = "jumptable",
        MinSize = "minsize",
        MustProgress = "mustprogress",
        Naked = "naked",
        Nest = "nest",
        NoAlias = "noalias",
        NoBuiltin = "nobuiltin",
        NoCallback = "nocallback",
        NoControlFlowCheck = "nocf_check",
        NoCreateUndefOrPoison = "nocreateundeforpoison",
        NoDivergenceSource = "nodivergencesource",
        NoDuplicate = "noduplicate",
        NoExtend = "noext",
        NoFree = "nofree",
        NoImplicitFloat = "noimplicitfloat",
        NoInline = "noinline",
        NoMerge = "nomerge",
        NonLazyBind = "nonlazybind",
        NonNull = "nonnull",
        NoOutline = "nooutline",
        NoProfile = "noprofile",
        NoRecurse = "norecurse",
        NoRedZone = "noredzone",
        NoReturn = "noreturn",
        NoSanitizeBounds = "nosanitize_bounds",
        NoSanitizeCoverage = "nosanitize_coverage",
        NoSync = "nosync",
        NoUndef = "noundef",
        NoUnwind = "nounwind",
        NullPointerIsValid = "null_pointer_is_valid",
        OptimizeDebug = "optdebug",
        OptimizeFuzzing = "optforfuzzing",
        OptimizeNone = "optnone",
        OptimizeSize = "optsize",
        PresplitCoroutine = "presplitcoroutine",
        /// Of a parameter. On a function, old IR's `readnone` is read as memory effects.
        ReadNone = "readnone",
        /// Of a parameter.
        ReadOnly = "readonly",
        Returned = "returned",
        ReturnsTwice = "returns_twice",
        SafeStack = "safestack",
        SanitizeAddress = "sanitize_address",
        SanitizeAllocToken = "sanitize_alloc_token",
        SanitizeHardwareAddress = "sanitize_hwaddress",
        SanitizeMemory = "sanitize_memory",
        SanitizeMemoryTag = "sanitize_memtag",
        SanitizeNumericalStability = "sanitize_numerical_stability",
        SanitizeRealtime = "sanitize_realtime",
        SanitizeRealtimeBlocking = "sanitize_realtime_blocking",
        SanitizeThread = "sanitize_thread",
        SanitizeType = "sanitize_type",
        ShadowCallStack = "shadowcallstack",
        SignExtend = "signext",
        SkipProfile = "skipprofile",
        Speculatable = "speculatable",
        SpeculativeLoadHardening = "speculative_load_hardening",
        StackProtect = "ssp",
        StackProtectRequired = "sspreq",
        StackProtectStrong = "sspstrong",
        StrictFloat = "strictfp",
        SwiftAsync = "swiftasync",
        SwiftError = "swifterror",
        SwiftSelf = "swiftself",
        WillReturn = "willreturn",
        Writable = "writable",
        /// Of a parameter.
        WriteOnly = "writeonly",
        ZeroExtend = "zeroext",
    }
}

/// A set of [`Attribute`]s.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct AttributeFlags(u128);

impl AttributeFlags {
    /// The attributes that ask for a sanitiser's checks.
    pub const SANITIZERS: Self = Self::of(&[
        Attribute::SanitizeAddress,
        Attribute::SanitizeAllocToken,
        Attribute::SanitizeHardwareAddress,
        Attribute::SanitizeMemory,
        Attribute::SanitizeMemoryTag,
        Attribute::SanitizeNumericalStability,
        Attribute::SanitizeRealtime,
        Attribute::SanitizeRealtimeBlocking,
        Attribute::SanitizeThread,
        Attribute::SanitizeType,
    ]);

    /// The set of `attributes`.
    pub const fn of(attributes: &[Attribute]) -> Self {
        match attributes {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    /// The attributes that are in either set.
    #[inline]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether some attribute is in both sets.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether `attribute` is in the set.
    #[inline]
    pub fn has(self, attribute: Attribute) -> bool {
        self.0 >> attribute as u32 & 1 == 1
    }

    /// Adds `attribute`.
    #[inline]
    pub const fn insert(&mut self, attribute: Attribute) {
        self.0 |= 1 << attribute as u32;
    }

    /// Takes `attribute` out.
    #[inline]
    pub fn remove(&mut self, attribute: Attribute) {
        self.0 &= !(1 << attribute as u32);
    }

    /// The attributes in the set.
    pub fn iter(self) -> impl Iterator<Item = Attribute> {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.map_while(|rest| Attribute::ALL.get(rest.trailing_zeros() as usize).copied())
    }
}

impl std::ops::BitOr for AttributeFlags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl std::ops::BitAnd for AttributeFlags {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

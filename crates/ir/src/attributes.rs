//! Attributes of functions, parameters and results, and the signatures that gather them.

use crate::{Align, Int, MemoryEffects, Text, Type};

keywords! {
    /// An attribute without arguments that some pass reads or writes.
    Attribute {
        AlwaysInline = "alwaysinline",
        Builtin = "builtin",
        Cold = "cold",
        Convergent = "convergent",
        DeadOnUnwind = "dead_on_unwind",
        Hot = "hot",
        ImmediateArgument = "immarg",
        InlineHint = "inlinehint",
        InRegister = "inreg",
        MinSize = "minsize",
        MustProgress = "mustprogress",
        Naked = "naked",
        Nest = "nest",
        NoAlias = "noalias",
        NoBuiltin = "nobuiltin",
        NoCallback = "nocallback",
        /// LLVM 21 and later write it as `captures(none)`.
        NoCapture = "nocapture",
        NoDuplicate = "noduplicate",
        NoFree = "nofree",
        NoImplicitFloat = "noimplicitfloat",
        NoInline = "noinline",
        NoMerge = "nomerge",
        NonNull = "nonnull",
        NoRecurse = "norecurse",
        NoReturn = "noreturn",
        NoSync = "nosync",
        NoUndef = "noundef",
        NoUnwind = "nounwind",
        NullPointerIsValid = "null_pointer_is_valid",
        OptimizeNone = "optnone",
        OptimizeSize = "optsize",
        PresplitCoroutine = "presplitcoroutine",
        /// Of a parameter. On a function, old IR's `readnone` is read as memory effects.
        ReadNone = "readnone",
        /// Of a parameter.
        ReadOnly = "readonly",
        Returned = "returned",
        ReturnsTwice = "returns_twice",
        SignExtend = "signext",
        Speculatable = "speculatable",
        StackProtect = "ssp",
        StackProtectRequired = "sspreq",
        StackProtectStrong = "sspstrong",
        StrictFloat = "strictfp",
        SwiftError = "swifterror",
        WillReturn = "willreturn",
        Writable = "writable",
        /// Of a parameter.
        WriteOnly = "writeonly",
        ZeroExtend = "zeroext",
    }
}

/// A set of [`Attribute`]s.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct AttributeFlags(u64);

impl AttributeFlags {
    /// Whether `attribute` is in the set.
    #[inline]
    pub fn has(self, attribute: Attribute) -> bool {
        self.0 >> attribute as u32 & 1 == 1
    }

    /// Adds `attribute`.
    #[inline]
    pub fn insert(&mut self, attribute: Attribute) {
        self.0 |= 1 << attribute as u32;
    }

    /// Takes `attribute` out.
    #[inline]
    pub fn remove(&mut self, attribute: Attribute) {
        self.0 &= !(1 << attribute as u32);
    }

    /// The attributes in the set.
    pub fn iter(self) -> impl Iterator<Item = Attribute> {
        Attribute::ALL.iter().copied().filter(move |&attribute| self.has(attribute))
    }
}

impl std::ops::BitOr for AttributeFlags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

keywords! {
    /// An attribute that says what type a pointer argument leads to.
    PointeeRole {
        /// The callee gets its own copy.
        ByValue = "byval",
        ByReference = "byref",
        StructReturn = "sret",
        InAlloca = "inalloca",
        Preallocated = "preallocated",
        ElementType = "elementtype",
    }
}

handle! {
    /// A set of [`Attributes`] in [`Module::attributes`](crate::Module::attributes).
    AttributesId, "attributes"
}

impl AttributesId {
    /// The empty set.
    pub const NONE: Self = Self(0);
}

/// The attributes of one function, call, parameter or result.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Attributes {
    /// Those without arguments.
    pub flags: AttributeFlags,
    /// `memory(...)`.
    pub memory: MemoryEffects,
    /// `align`.
    pub align: Option<Align>,
    /// `dereferenceable`, in bytes, or zero.
    pub dereferenceable: u64,
    /// `range`: the first value, and the one past the last.
    pub range: Option<(Int, Int)>,
    /// `byval`, `sret` and their like.
    pub pointee: Option<(PointeeRole, Type)>,
    /// Those that midge only keeps, each as LLVM spells it with its arguments.
    pub others: Vec<Text>,
    /// `"key"="value"` pairs, unescaped. A bare `"key"` has an empty value.
    pub strings: Vec<(Text, Text)>,
}

impl Attributes {
    /// Whether `attribute` is present.
    #[inline]
    pub fn has(&self, attribute: Attribute) -> bool {
        self.flags.has(attribute)
    }

    /// The value of the string attribute `key`.
    pub fn string(&self, key: &str) -> Option<&[u8]> {
        self.strings.iter().find(|(known, _)| **known == *key.as_bytes()).map(|(_, value)| &**value)
    }

    /// Sets the string attribute `key`, or with `None` removes it.
    pub fn set_string(&mut self, key: &str, value: Option<&[u8]>) {
        self.strings.retain(|(known, _)| **known != *key.as_bytes());
        self.strings.extend(value.map(|value| (key.as_bytes().into(), value.into())));
        self.strings.sort();
    }
}

/// A calling convention.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub enum Convention {
    /// The target's C convention.
    #[default]
    C,
    /// `fastcc`.
    Fast,
    /// Any other, as LLVM spells it.
    Other(Text),
}

handle! {
    /// A [`Signature`] in [`Module::signatures`](crate::Module::signatures).
    SignatureId, "signature"
}

/// How a function is called, as its declaration or one call site states it.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Signature {
    /// The function type.
    pub ty: Type,
    /// The calling convention.
    pub convention: Convention,
    /// The attributes of the function or call as a whole.
    pub function: AttributesId,
    /// The attributes of the result.
    pub result: AttributesId,
    /// The attributes of the parameters, or of a call's arguments. Those past the end have none.
    pub params: Box<[AttributesId]>,
    /// A call's operand bundles: the tag of each, and its number of operands.
    pub bundles: Box<[(Text, u32)]>,
}

impl Signature {
    /// The C convention with no attributes.
    pub fn plain(ty: Type) -> Self {
        let none = AttributesId::NONE;
        Self {
            ty,
            convention: Convention::C,
            function: none,
            result: none,
            params: [].into(),
            bundles: [].into(),
        }
    }

    /// The attributes of parameter number `index`.
    #[inline]
    pub fn param(&self, index: usize) -> AttributesId {
        self.params.get(index).copied().unwrap_or(AttributesId::NONE)
    }

    /// How many of a call's operands belong to its bundles.
    #[inline]
    pub fn bundle_operand_count(&self) -> usize {
        self.bundles.iter().map(|&(_, count)| count as usize).sum()
    }
}

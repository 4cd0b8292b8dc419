//! Attributes of functions, parameters and results, and the signatures that gather them.

mod flags;
mod signature;
mod values;

pub use flags::*;
pub use signature::*;
pub use values::*;

use crate::{Align, Int, MemoryEffects, Text, Type};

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
    /// `captures`.
    pub captures: Captures,
    /// `dereferenceable_or_null`, in bytes, or zero.
    pub dereferenceable_or_null: u64,
    /// `nofpclass`: the classes that the value is not in.
    pub excluded_classes: FloatClasses,
    /// `initializes`: the ranges of bytes, each from its start to just before its end, that are written before they are read.
    pub initializes: Box<[(i64, i64)]>,
    /// `allockind`, or the empty set.
    pub alloc_kind: AllocKind,
    /// `allocsize`.
    pub alloc_size: Option<AllocSize>,
    /// `alignstack`.
    pub stack_align: Option<Align>,
    /// `uwtable`.
    pub unwind_table: Option<UnwindTable>,
    /// `vscale_range`: the least `vscale`, and the greatest, or zero if there is no bound.
    pub vscale_range: Option<(u32, u32)>,
    /// `"key"="value"` pairs, unescaped. A bare `"key"` has an empty value.
    pub strings: Vec<(Text, Text)>,
}

impl Attributes {
    /// Whether `attribute` is present.
    #[inline]
    pub fn has(&self, attribute: Attribute) -> bool {
        self.flags.has(attribute)
    }

    /// Whether they are those of a function whose size matters more than its speed.
    pub fn prefer_small_code(&self) -> bool {
        [Attribute::Cold, Attribute::OptimizeSize, Attribute::MinSize].into_iter().any(|it| self.has(it))
    }

    /// Whether they are those of a function whose body the optimiser must neither change nor draw conclusions from.
    pub fn make_body_opaque(&self) -> bool {
        [Attribute::OptimizeNone, Attribute::Naked, Attribute::PresplitCoroutine]
            .into_iter()
            .any(|it| self.has(it))
    }

    /// The value of the string attribute `key`.
    pub fn string(&self, key: &str) -> Option<&[u8]> {
        self.strings.iter().find(|(known, _)| **known == *key.as_bytes()).map(|(_, value)| &**value)
    }

    /// Whether code with these attributes takes `name` to mean the C library's function.
    pub fn allows_builtin(&self, name: &[u8]) -> bool {
        let forbids = |key: &[u8]| key == b"no-builtins" || key.strip_prefix(b"no-builtin-") == Some(name);
        !self.has(Attribute::NoBuiltin) && !self.strings.iter().any(|(key, _)| forbids(key))
    }

    /// Sets the string attribute `key`, or with `None` removes it.
    pub fn set_string(&mut self, key: &str, value: Option<&[u8]>) {
        self.strings.retain(|(known, _)| **known != *key.as_bytes());
        self.strings.extend(value.map(|value| (key.as_bytes().into(), value.into())));
        self.strings.sort();
    }
}

//! What a front end may say that LLVM has no words for. The optimiser lowers the checks at every level.

use crate::{Attribute, Attributes, Function, MemoryEffects, Module, Op, SignatureId, Type, Value};

keywords! {
    /// A question that only the optimiser can answer. It is asked by calling a function of this name.
    Query {
        /// `i1 (ptr)`: whether the whole of a stack slot has been written since it was allocated or last met a lifetime marker.
        Assigned = "midge.assigned",
        /// `i1 ()`: true, unless the function has been inlined at a call that is [in bounds](Bounds::InBounds).
        ChecksBounds = "midge.checks.bounds",
    }
}

impl Query {
    fn params(self) -> &'static [Type] {
        match self {
            Self::Assigned => &[Type::POINTER],
            Self::ChecksBounds => &[],
        }
    }

    /// The signature with which to declare the function.
    pub fn signature(self, module: &Module) -> SignatureId {
        module.edit_function_attributes(module.plain_signature(Type::BOOL, self.params()), |attributes| {
            attributes.flags.insert(Attribute::NoUnwind);
            attributes.flags.insert(Attribute::WillReturn);
            if self == Self::ChecksBounds {
                attributes.memory = MemoryEffects::NONE;
            }
        })
    }

    /// The question that `inst` asks, if it is a call of the right name and type.
    #[inline]
    pub fn asked_by(module: &Module, function: &Function, inst: Value) -> Option<Self> {
        let op @ Op::Call { callee, signature, .. } = *function.op(inst) else { return None };
        let query = Self::from_keyword(module.globals[function.as_global(callee)?].name.bytes())?;
        let ty = module.function_type(signature);
        (ty.result == Type::BOOL && *ty.params == *query.params() && !op.is_terminator()).then_some(query)
    }

    /// Whether `module` declares any of these functions. This is a linear search.
    pub fn any_declared_in(module: &Module) -> bool {
        module.globals.values().any(|data| Self::from_keyword(data.name.bytes()).is_some())
    }
}

/// The attribute by which an allocator says how many bits its addresses have at most. The others are zero, and free for tags.
pub const ADDRESS_BITS: &str = "midge.address-bits";

/// What a call says of its callee's [marked bounds checks](Query::ChecksBounds).
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Bounds {
    /// They stay.
    #[default]
    Checked,
    /// `"midge.bounds"="inbounds"`: they cannot fail, and go if the call is inlined.
    InBounds,
    /// `"midge.bounds"="inherited"`: they go if those of the calling function do.
    Inherited,
}

impl Bounds {
    const KEY: &str = "midge.bounds";

    /// What a call with `signature` says.
    #[inline]
    pub fn of(module: &Module, signature: SignatureId) -> Self {
        match module.function_attributes(signature).string(Self::KEY) {
            Some(b"inbounds") => Self::InBounds,
            Some(b"inherited") => Self::Inherited,
            _ => Self::Checked,
        }
    }

    /// Makes the attributes of a call say this.
    pub fn state(self, attributes: &mut Attributes) {
        let value: Option<&[u8]> = match self {
            Self::Checked => None,
            Self::InBounds => Some(b"inbounds"),
            Self::Inherited => Some(b"inherited"),
        };
        attributes.set_string(Self::KEY, value);
    }
}

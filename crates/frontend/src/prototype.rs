//! How a function is called.

use std::collections::BTreeSet;

use midge_ir::{Attribute, Attributes, Convention, MemoryEffects, SignatureId, Signedness, Touch, Type};

use crate::abi::{self, Interface};
use crate::{Error, ModuleBuilder, Result};

/// What a function takes and gives, under the C calling convention.
///
/// An integer narrower than 32 bits is extended as a signed one, unless it is a `bool` or is said to be
/// [unsigned](Self::with_unsigned_parameter). A struct is passed and returned as C does on x86-64 and AArch64 outside Windows, and
/// an array as a struct that holds it. For any other target, or if they hold a managed pointer, they go member by member, so give C a pointer there.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Prototype {
    /// The type of the result, or [`Type::VOID`].
    pub(crate) result: Type,
    /// The types of the parameters.
    pub(crate) params: Vec<Type>,
    /// Whether the result is unsigned.
    has_unsigned_result: bool,
    /// The indices of the parameters that are unsigned.
    unsigned_params: BTreeSet<u32>,
    /// Whether more arguments may follow, as they do for `printf`.
    pub(crate) is_variadic: bool,
    /// How often a call returns.
    pub(crate) returns: Returns,
    /// What a call may do to memory, if it is also sure to return and to throw nothing.
    pub(crate) purity: Option<MemoryEffects>,
    /// Whether calls are rare.
    pub(crate) is_cold: bool,
    pub(crate) convention: Convention,
}

/// How often a call returns.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Returns {
    /// Once at most.
    #[default]
    Once,
    /// Never, as `exit` does.
    Never,
    /// Perhaps again later, as `setjmp` does. The caller's variables then have the values that they were last given,
    /// and for that they stay in memory.
    Twice,
}

/// What a front end wishes of the inliner. A call's wish wins over its callee's.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Inlining {
    /// The cost decides.
    #[default]
    ByCost,
    /// The cost decides, against a higher threshold.
    Favoured,
    /// Wherever it is possible, at every level.
    Always,
    /// Nowhere.
    Never,
}

impl Prototype {
    /// A function that takes just `params` and returns once.
    pub fn new(result: Type, params: &[Type]) -> Self {
        Self {
            result,
            params: params.into(),
            has_unsigned_result: false,
            unsigned_params: BTreeSet::new(),
            is_variadic: false,
            returns: Returns::Once,
            purity: None,
            is_cold: false,
            convention: Convention::C,
        }
    }

    /// The same, with the parameter at `index` an unsigned integer, such as C's `unsigned char`.
    pub fn with_unsigned_parameter(mut self, index: u32) -> Self {
        self.unsigned_params.insert(index);
        self
    }

    /// The same, with the result an unsigned integer.
    pub fn with_unsigned_result(self) -> Self {
        Self { has_unsigned_result: true, ..self }
    }

    /// The same, with any number of further arguments. Those are promoted as in C: a `float` to `double`, and a narrow
    /// integer to `i32`. That too takes all but a `bool` as signed, so convert an unsigned one first.
    pub fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }

    /// The same, returning as often as `returns` says.
    pub fn returning(self, returns: Returns) -> Self {
        Self { returns, ..self }
    }

    /// The same, with a result that depends on the arguments alone. A call touches no memory, throws nothing and returns, so it may be
    /// merged with another, moved or removed.
    pub fn pure(self) -> Self {
        Self { purity: Some(MemoryEffects::NONE), ..self }
    }

    /// As [`Self::pure`], but a call may read memory.
    pub fn read_only(self) -> Self {
        Self { purity: Some(MemoryEffects::everywhere(Touch::READ)), ..self }
    }

    /// The same, but seldom called, as for a slow path. The code that leads to a call is kept out of the way.
    pub fn cold(self) -> Self {
        Self { is_cold: true, ..self }
    }

    /// The same, under a convention in which a [tail call](crate::FunctionBuilder::tail_call) may have other parameters than its caller:
    /// LLVM's `tailcc`. Only code from the same back end can call such a function, or be called as one. The JIT's host may too.
    pub fn for_tail_calls(self) -> Self {
        Self { convention: Convention::Tail, ..self }
    }

    pub(crate) fn result_signedness(&self) -> Signedness {
        if self.has_unsigned_result { Signedness::Unsigned } else { Signedness::Signed }
    }

    pub(crate) fn param_signedness(&self, index: u32) -> Signedness {
        if self.unsigned_params.contains(&index) { Signedness::Unsigned } else { Signedness::Signed }
    }
}

impl Inlining {
    /// Makes the attributes of a function or call say this.
    pub(crate) fn state(self, attributes: &mut Attributes) {
        let wishes = [
            (Self::Favoured, Attribute::InlineHint),
            (Self::Always, Attribute::AlwaysInline),
            (Self::Never, Attribute::NoInline),
        ];
        attributes.flags.remove(Attribute::OptimizeNone);
        for (wish, attribute) in wishes {
            if wish == self { attributes.flags.insert(attribute) } else { attributes.flags.remove(attribute) }
        }
    }
}

impl ModuleBuilder {
    /// Checks `prototype`, and [lowers](abi::lower) it.
    pub(crate) fn lower(&self, prototype: &Prototype) -> Result<(SignatureId, Interface)> {
        let Prototype { result, params, unsigned_params, .. } = prototype;
        let mut types = params.iter().chain((*result != Type::VOID).then_some(result));
        types.try_for_each(|&ty| {
            match self.check_movable(ty).map(|()| abi::is_small_and_packed(&self.module.types, ty))? {
                true => {
                    Err(self.wrong_kind("a parameter or a result", ty, "a type whose members are aligned"))
                }
                false => Ok(()),
            }
        })?;
        match unsigned_params.last() {
            Some(&index) if index as usize >= params.len() => {
                Err(Error::NoSuchParameter { index, count: params.len() })
            }
            _ => Ok(abi::lower(&self.module, prototype)),
        }
    }
}

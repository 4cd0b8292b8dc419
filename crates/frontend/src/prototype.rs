//! How a function is called.

use midge_ir::{Attribute, Attributes, AttributesId, Compound, FunctionType, Signature, SignatureId, Type};

use crate::{ModuleBuilder, Result};

/// What a function takes and gives, under the C calling convention.
///
/// A struct or array is passed as LLVM passes one, member by member. Give C a pointer to it instead.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Prototype {
    /// The type of the result, or [`Type::VOID`].
    result: Type,
    /// The types of the parameters.
    params: Vec<Type>,
    /// Whether more arguments may follow, as they do for `printf`.
    is_variadic: bool,
    /// How often a call returns.
    returns: Returns,
}

/// How often a call returns.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Returns {
    /// Once at most.
    #[default]
    Once,
    /// Never, as `exit` does.
    Never,
    /// Perhaps again later, as `setjmp` does.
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
        Self { result, params: params.into(), is_variadic: false, returns: Returns::Once }
    }

    /// The same, with any number of further arguments.
    pub fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }

    /// The same, returning as often as `returns` says.
    pub fn returning(self, returns: Returns) -> Self {
        Self { returns, ..self }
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
    pub(crate) fn signature(&self, prototype: &Prototype) -> Result<SignatureId> {
        let &Prototype { result, ref params, is_variadic: variadic, returns } = prototype;
        let mut types = params.iter().chain((result != Type::VOID).then_some(&result));
        types.try_for_each(|&ty| self.check_movable(ty))?;
        let only = |attribute: Option<Attribute>| -> AttributesId {
            let mut attributes = Attributes::default();
            attribute.into_iter().for_each(|attribute| attributes.flags.insert(attribute));
            self.module.attributes.intern(attributes)
        };
        // C expects a `bool` to fill its register.
        let passing = |ty: Type| only((ty == Type::BOOL).then_some(Attribute::ZeroExtend));
        let ty = FunctionType { result, params: params[..].into(), variadic };
        Ok(self.module.signatures.intern(Signature {
            function: only(match returns {
                Returns::Once => None,
                Returns::Never => Some(Attribute::NoReturn),
                Returns::Twice => Some(Attribute::ReturnsTwice),
            }),
            result: passing(result),
            params: params.iter().copied().map(passing).collect(),
            ..Signature::plain(self.module.types.intern(Compound::Function(ty)))
        }))
    }
}

//! Calls to the C library that something cheaper can replace.
//!
//! The [simplifier](crate::simplify) folds those that need only instructions, such as `strlen` of a constant. A
//! [`Substitution`] calls another function instead, such as `puts` for `printf`. It needs new globals, and so waits
//! until the last phase is over.
//!
//! A name has its standard meaning only if the module declares it with the standard type and does not define it, and
//! neither `nobuiltin` nor the caller's `no-builtin` attributes say otherwise.
//!
//! Time: O(1) for each call, since only so much of a string is read.

mod fold;
mod substitute;

use midge_analysis::CallEffects;
use midge_ir::{Attribute, CallKind, ConstantKind, Function, Module, Op, Type, Value};
use smallvec::SmallVec;

use crate::declarations;
pub(crate) use fold::fold;
pub use substitute::Substitution;

/// The most bytes of a constant that are read.
const LONGEST_STRING: usize = 4096;

/// A call to a function that may be the library's.
struct LibraryCall<'a> {
    module: &'a Module,
    inst: Value,
    name: &'a [u8],
    arguments: SmallVec<[Value; 4]>,
}

impl<'a> LibraryCall<'a> {
    /// `inst`, if it is a plain call to a declaration whose name `is_wanted`.
    #[inline]
    fn of(
        function: &Function,
        module: &'a Module,
        inst: Value,
        is_wanted: fn(&[u8]) -> bool,
    ) -> Option<Self> {
        let Op::Call { kind: CallKind::Plain | CallKind::Tail, callee, operands, signature, .. } =
            *function.op(inst)
        else {
            return None;
        };
        let data = &module.globals[function.as_global(callee)?];
        let name = Some(data.name.bytes()).filter(|name| data.is_declaration() && is_wanted(name))?;
        let (site, flags) =
            (&module.signatures[signature], CallEffects::of(module, function, callee, signature).flags);
        let is_standard = site.ty == module.signatures[data.signature()?].ty
            && site.convention == Default::default()
            && site.bundles.is_empty()
            && (!flags.has(Attribute::NoBuiltin) || flags.has(Attribute::Builtin))
            && !flags.has(Attribute::StrictFloat)
            && allows_builtin(function, module, name);
        is_standard.then(|| Self { module, inst, name, arguments: function.list(operands).into() })
    }

    /// Whether the result and then the arguments have the types that `letters` spell: `p` for a pointer, `z` for
    /// `size_t`, `i` for any C integer and `f` for any floating-point number.
    fn has_shape(&self, function: &Function, letters: &str) -> bool {
        let fits = |(letter, ty): (u8, Type)| match letter {
            b'p' => ty == Type::POINTER,
            b'z' => ty == size_type(self.module),
            b'i' => matches!(ty.int_width(), Some(16 | 32 | 64)),
            _ => ty.is_float(),
        };
        let types =
            [self.inst].into_iter().chain(self.arguments.iter().copied()).map(|value| function.ty(value));
        letters.len() == 1 + self.arguments.len() && letters.bytes().zip(types).all(fits)
    }

    /// The constant bytes that argument number `index` points to, up to the end of their object.
    fn bytes(&self, function: &Function, index: usize) -> Option<&'a [u8]> {
        constant_bytes(function, self.module, *self.arguments.get(index)?)
    }

    /// The constant string that argument number `index` points to, without its terminator.
    fn string(&self, function: &Function, index: usize) -> Option<&'a [u8]> {
        terminated(self.bytes(function, index)?)
    }
}

fn size_type(module: &Module) -> Type {
    module.types.index_type(Type::POINTER)
}

/// Whether `function` was compiled to assume that `name` is the library's.
fn allows_builtin(function: &Function, module: &Module, name: &[u8]) -> bool {
    declarations::is_built_in(module.function_attributes(function.signature), name)
}

fn constant_bytes<'a>(function: &Function, module: &'a Module, pointer: Value) -> Option<&'a [u8]> {
    let Op::Global { global, offset } = *function.op(pointer) else { return None };
    let (contents, offset) = (module.constant_contents(global)?, usize::try_from(offset).ok()?);
    let bytes = match &contents.kind {
        ConstantKind::Bytes(bytes) => bytes.get(offset..)?,
        ConstantKind::Zero if (offset as u64) < module.types.size(contents.ty)? => &[0],
        _ => return None,
    };
    Some(&bytes[..bytes.len().min(LONGEST_STRING)])
}

/// What comes before the first zero of `bytes`.
fn terminated(bytes: &[u8]) -> Option<&[u8]> {
    Some(&bytes[..bytes.iter().position(|&byte| byte == 0)?])
}

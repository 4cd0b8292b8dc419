//! The operations that LLVM has only as intrinsics.

use midge_ir::{Align, Flags, FloatKind, Function, Intrinsic, Module, Op, Text, Type, Value};
use smallvec::SmallVec;

use crate::builtin::Builtin;
use crate::spelling::Spell;
use crate::type_to_string;

/// An operation, as a call of its intrinsic.
pub struct BuiltinCall {
    pub builtin: Builtin,
    pub arguments: SmallVec<[Value; 3]>,
    /// The alignment of each argument.
    pub aligns: [Align; 3],
    /// The argument of type `i1` that follows the others, if the intrinsic takes one.
    pub flag: Option<bool>,
    /// The types of the result and of `arguments`, and then void.
    pub types: [Type; 4],
}

impl BuiltinCall {
    /// The call for `op`, whose result has type `ty`, if it is such an operation.
    #[inline]
    pub fn new(function: &Function, op: &Op, ty: Type) -> Option<Self> {
        let (mut aligns, mut flag) = ([Align::BYTE; 3], None);
        let (builtin, arguments): (_, &[Value]) = match *op {
            Op::Intrinsic { intrinsic, flags, ref arguments } => {
                flag = intrinsic.has_edge_argument().then(|| flags.contains(Flags::EDGE_IS_POISON));
                (Builtin::Pure(intrinsic), &arguments[..intrinsic.arity()])
            }
            Op::Copy { destination, source, length, destination_align, source_align, overlap } => {
                (aligns[0], aligns[1], flag) = (destination_align, source_align, Some(false));
                (Builtin::Copy(overlap), &[destination, source, length])
            }
            Op::Fill { destination, byte, length, align } => {
                (aligns[0], flag) = (align, Some(false));
                (Builtin::Fill, &[destination, byte, length])
            }
            Op::Lifetime { marker, slot } => (Builtin::Lifetime(marker), &[slot]),
            Op::Assume { condition } => (Builtin::Assume, &[condition]),
            Op::StackSave => (Builtin::StackSave, &[]),
            Op::StackRestore { saved } => (Builtin::StackRestore, &[saved]),
            _ => return None,
        };
        let mut types = [ty, Type::VOID, Type::VOID, Type::VOID];
        for (ty, &argument) in types[1..].iter_mut().zip(arguments) {
            *ty = function.ty(argument);
        }
        Some(Self { builtin, arguments: SmallVec::from_slice(arguments), aligns, flag, types })
    }

    /// The types of the intrinsic's parameters.
    pub fn params(&self) -> SmallVec<[Type; 4]> {
        self.types[1..=self.arguments.len()].iter().copied().chain(self.flag.map(|_| Type::BOOL)).collect()
    }

    /// The intrinsic's name, with the suffixes for its types.
    pub fn name(&self, module: &Module) -> Text {
        let [result, first, second, third] = self.types;
        let overloads: &[Type] = match self.builtin {
            Builtin::Pure(Intrinsic::SCompare | Intrinsic::UCompare) => &[result, first],
            Builtin::Copy(_) => &[first, second, third],
            Builtin::Fill => &[first, third],
            Builtin::StackSave => &[result],
            Builtin::Assume | Builtin::Debug => &[],
            Builtin::Pure(_) | Builtin::Lifetime(_) | Builtin::StackRestore => &[first],
        };
        let mut name = Vec::new();
        name.put("llvm.").put(self.builtin.stem());
        overloads.iter().for_each(|&ty| mangle(module, name.put("."), ty));
        name.into()
    }
}

/// Appends the suffix that stands for `ty` in an intrinsic's name.
fn mangle(module: &Module, name: &mut Vec<u8>, ty: Type) {
    if let Some(vector) = module.types.as_vector(ty) {
        return mangle(
            module,
            name.put(if vector.scalable { "nxv" } else { "v" }).number(vector.lanes),
            vector.element,
        );
    }
    match (ty.address_space(), ty.float_kind()) {
        (Some(space), _) => name.put("p").number(space),
        (_, Some(FloatKind::BFloat)) => name.put("bf16"),
        (_, Some(FloatKind::DoubleDouble)) => name.put("ppcf128"),
        (_, Some(kind)) => name.put("f").number(kind.bits()),
        _ => name.put(type_to_string(module, ty)),
    };
}

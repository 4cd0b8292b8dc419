//! The classes of types that rules speak of, and how messages spell types.

use std::fmt::{self, Display};

use midge_ir::{BinaryOp, CastOp, Compound, Flags, Type, Types};
use rustc_hash::FxHashSet;

use super::Check;

/// A set of types that some rule asks for. The plural ones include vectors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Integer,
    Pointer,
    Integers,
    Floats,
    Pointers,
    IntegersOrPointers,
    Vector,
    /// What memory can hold, though its size may depend on the target.
    Sized,
    /// What a phi or a select can yield.
    Data,
}

impl Class {
    #[inline(always)]
    pub fn contains(self, types: &Types, ty: Type) -> bool {
        match self {
            Self::Integer => ty.is_int(),
            Self::Pointer => ty.is_pointer(),
            Self::Integers => types.lane(ty).is_int(),
            Self::Floats => types.lane(ty).is_float(),
            Self::Pointers => types.lane(ty).is_pointer(),
            Self::IntegersOrPointers => types.lane(ty).is_int() || types.lane(ty).is_pointer(),
            Self::Vector => ty.is_vector(),
            Self::Sized => {
                ty.is_scalar()
                    || types.store_size(ty).is_some()
                    || every_part(types, ty, |part| is_storable(types, part))
            }
            Self::Data => ty.is_scalar() || !matches!(types.compound(ty), None | Some(Compound::Function(_))),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Integer => "an integer type",
            Self::Pointer => "a pointer type",
            Self::Integers => "an integer or integer vector type",
            Self::Floats => "a floating-point or floating-point vector type",
            Self::Pointers => "a pointer or pointer vector type",
            Self::IntegersOrPointers => "an integer or pointer type, or a vector of them",
            Self::Vector => "a vector type",
            Self::Sized => "a sized type",
            Self::Data => "a first-class type other than token, label and metadata",
        }
    }

    #[inline(always)]
    pub fn expect(self, types: &Types, what: impl Display, ty: Type) -> Check {
        ensure!(
            self.contains(types, ty),
            "{what} must have {}, not '{}'",
            self.description(),
            show(types, ty)
        );
        Ok(())
    }
}

#[inline(always)]
pub(super) fn expect(types: &Types, what: impl Display, actual: Type, expected: Type) -> Check {
    ensure!(
        actual == expected,
        "{what} must have type '{}', not '{}'",
        show(types, expected),
        show(types, actual)
    );
    Ok(())
}

/// Whether memory can hold a type that has no fixed size, provided that it can hold the types inside it.
fn is_storable(types: &Types, part: Option<&Compound>) -> bool {
    match part {
        None | Some(Compound::Function(_)) => false,
        Some(Compound::Struct(shape)) => {
            // A scalable vector can share a struct only with more of its own type.
            let is_scalable = |&field: &Type| types.as_vector(field).is_some_and(|vector| vector.scalable);
            let is_uniform = shape.fields.iter().all(|&field| field == shape.fields[0]);
            !shape.opaque && (is_uniform || !shape.fields.iter().any(is_scalable))
        }
        Some(_) => true,
    }
}

/// Whether `ty` is or holds a scalable vector.
pub(super) fn is_scalable(types: &Types, ty: Type) -> bool {
    !every_part(types, ty, |part| !matches!(part, Some(Compound::Vector(vector)) if vector.scalable))
}

/// Whether `accept` holds of `ty` and of the types inside it, leaving out those that have a fixed size.
fn every_part(types: &Types, ty: Type, accept: impl Fn(Option<&Compound>) -> bool) -> bool {
    let (mut next, mut work, mut seen) = (Some(ty), Vec::new(), FxHashSet::default());
    while let Some(part) = next.take().or_else(|| work.pop()) {
        if types.store_size(part).is_some() || !seen.insert(part) {
            continue;
        }
        match types.compound(part) {
            compound if !accept(compound) => return false,
            Some(Compound::Struct(shape)) => work.extend(&shape.fields),
            Some(&Compound::Array { element, .. }) => work.push(element),
            _ => {}
        }
    }
    true
}

/// Whether neither type is a vector, or both are and have the same number of lanes.
#[inline]
pub(super) fn same_shape(types: &Types, a: Type, b: Type) -> bool {
    let shape = |ty| types.as_vector(ty).map(|vector| (vector.lanes, vector.scalable));
    shape(a) == shape(b)
}

/// Whether `ty` is `i1`, or a vector of them, as `shape` is.
#[inline]
pub(super) fn is_mask_for(types: &Types, ty: Type, shape: Type) -> bool {
    types.lane(ty) == Type::BOOL && same_shape(types, ty, shape)
}

/// The fields of `ty`, if it is a struct with no name that is not packed.
pub(super) fn tuple_fields(types: &Types, ty: Type) -> Option<&[Type]> {
    match types.compound(ty)? {
        Compound::Struct(shape) if shape.name.is_none() && !shape.packed => Some(&shape.fields),
        _ => None,
    }
}

/// Whether `ty` is `{ first, i1 }`, with a vector of `i1` if `first` is a vector.
pub(super) fn is_flagged(types: &Types, ty: Type, first: Type) -> bool {
    matches!(tuple_fields(types, ty), Some(&[value, flag]) if value == first && is_mask_for(types, flag, first))
}

/// Whether a phi, select or call that yields `ty` may have fast-math flags.
pub(super) fn takes_fast_math(types: &Types, mut ty: Type) -> bool {
    if let Some([first, rest @ ..]) = tuple_fields(types, ty) {
        return Class::Floats.contains(types, *first) && rest.iter().all(|field| field == first);
    }
    while let Some(&Compound::Array { element, .. }) = types.compound(ty) {
        ty = element;
    }
    Class::Floats.contains(types, ty)
}

#[inline]
pub(super) fn check_flags(what: &str, flags: Flags, allowed: Flags) -> Check {
    ensure!(allowed.contains(flags), "'{what}' cannot have {}", describe_flags(flags - allowed));
    Ok(())
}

fn describe_flags(flags: Flags) -> &'static str {
    const NAMES: [(Flags, &str); 8] = [
        (Flags::FAST, "fast-math flags"),
        (Flags::IN_BOUNDS, "the flag 'inbounds'"),
        (Flags::NUW, "the flag 'nuw'"),
        (Flags::NSW, "the flag 'nsw'"),
        (Flags::EXACT, "the flag 'exact'"),
        (Flags::DISJOINT, "the flag 'disjoint'"),
        (Flags::NON_NEGATIVE, "the flag 'nneg'"),
        (Flags::SAME_SIGN, "the flag 'samesign'"),
    ];
    NAMES.iter().find(|(flag, _)| flags.intersects(*flag)).map_or("that flag", |(_, name)| name)
}

/// The rule for arithmetic, in an instruction or a constant expression.
#[inline]
pub(super) fn check_binary(
    types: &Types,
    op: BinaryOp,
    flags: Flags,
    operands: [Type; 2],
    result: Type,
) -> Check {
    let what = fmt::from_fn(|f| write!(f, "the operands of '{}'", op.keyword()));
    let class = if op.is_float() { Class::Floats } else { Class::Integers };
    class.expect(types, &what, result)?;
    operands.into_iter().try_for_each(|operand| expect(types, &what, operand, result))?;
    check_flags(op.keyword(), flags, op.allowed_flags())
}

/// The rule for a conversion, in an instruction or a constant expression.
pub(super) fn check_cast(types: &Types, op: CastOp, from: Type, to: Type) -> Check {
    ensure!(
        types.can_cast(op, from, to),
        "cannot '{}' from '{}' to '{}'",
        op.keyword(),
        show(types, from),
        show(types, to)
    );
    Ok(())
}

/// Spells `ty` as LLVM does, with "..." for what lies deep inside it.
pub(super) fn show(types: &Types, ty: Type) -> impl Display {
    const DEPTH: u32 = 3;
    fmt::from_fn(move |f| write_type(f, types, ty, DEPTH))
}

fn write_type(f: &mut fmt::Formatter<'_>, types: &Types, ty: Type, depth: u32) -> fmt::Result {
    const LIST_LENGTH: usize = 8;
    let Some(compound) = types.compound(ty) else { return write!(f, "{ty:?}") };
    let Some(depth) = depth.checked_sub(1) else { return f.write_str("...") };
    let inner = |ty| fmt::from_fn(move |f| write_type(f, types, ty, depth));
    let list = |members: &[Type], more: bool| {
        let shown = members.iter().take(LIST_LENGTH).map(|&member| inner(member).to_string());
        shown
            .chain((more || members.len() > LIST_LENGTH).then(|| "...".into()))
            .collect::<Vec<_>>()
            .join(", ")
    };
    match compound {
        Compound::Vector(vector) => {
            let scale = if vector.scalable { "vscale x " } else { "" };
            write!(f, "<{scale}{} x {:?}>", vector.lanes, vector.element)
        }
        &Compound::Array { element, length } => write!(f, "[{length} x {}]", inner(element)),
        Compound::Struct(shape) => match &shape.name {
            Some(name) => write!(f, "%{name}"),
            None if shape.packed => write!(f, "<{{ {} }}>", list(&shape.fields, false)),
            None => write!(f, "{{ {} }}", list(&shape.fields, false)),
        },
        Compound::Function(function) => {
            write!(f, "{} ({})", inner(function.result), list(&function.params, function.variadic))
        }
        Compound::Target(target) => f.write_str(&String::from_utf8_lossy(target.name())),
    }
}

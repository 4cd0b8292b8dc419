//! Signatures: the types that they may mention, and the attributes that suit each type.

use midge_ir::{
    Attribute, Attributes, AttributesId, Captures, Global, Module, PointeeRole, Signature, SignatureId, Type,
    Types,
};

use super::Check;
use super::calls::is_intrinsic;
use super::types::{Class, show};

const FOR_INTEGERS: [Attribute; 2] = [Attribute::SignExtend, Attribute::ZeroExtend];

const FOR_POINTERS: [Attribute; 9] = [
    Attribute::DeadOnUnwind,
    Attribute::Nest,
    Attribute::NoAlias,
    Attribute::NonNull,
    Attribute::ReadNone,
    Attribute::ReadOnly,
    Attribute::SwiftError,
    Attribute::Writable,
    Attribute::WriteOnly,
];

/// Pairs that contradict each other on a parameter or result.
const RIVALS_ON_VALUES: [(Attribute, Attribute); 6] = [
    (Attribute::SignExtend, Attribute::ZeroExtend),
    (Attribute::ReadNone, Attribute::ReadOnly),
    (Attribute::ReadNone, Attribute::WriteOnly),
    (Attribute::ReadOnly, Attribute::WriteOnly),
    (Attribute::Writable, Attribute::ReadNone),
    (Attribute::Writable, Attribute::ReadOnly),
];

/// Pairs that contradict each other on a function or call.
const RIVALS_ON_FUNCTIONS: [(Attribute, Attribute); 3] = [
    (Attribute::NoInline, Attribute::AlwaysInline),
    (Attribute::OptimizeNone, Attribute::OptimizeSize),
    (Attribute::OptimizeNone, Attribute::MinSize),
];

/// Checks the signature that the function `global` has, or is about to get.
pub(super) fn check_declaration(module: &Module, global: Global, id: SignatureId) -> Check {
    let signature = &module.signatures[id];
    let Some(ty) = module.types.as_function(signature.ty) else { fail!("a function needs a function type") };
    ensure!(signature.bundles.is_empty(), "only a call can have operand bundles");
    check_signature(module, signature, ty.result, ty.params.iter().copied(), is_intrinsic(module, global))
}

/// Checks the signature of a declaration or a call, given the types that it takes and yields.
#[inline]
pub(super) fn check_signature(
    module: &Module,
    signature: &Signature,
    result: Type,
    params: impl ExactSizeIterator<Item = Type> + Clone,
    is_intrinsic: bool,
) -> Check {
    let types = &module.types;
    let may_pass = |ty| Class::Data.contains(types, ty) || (is_intrinsic && ty == Type::TOKEN);
    ensure!(
        result == Type::VOID || may_pass(result),
        "this function cannot return '{}'",
        show(types, result)
    );
    if signature.result != AttributesId::NONE {
        check_value(types, &module.attributes[signature.result], result)?;
    }
    let surplus = signature.params.get(params.len()..).unwrap_or_default();
    ensure!(
        surplus.iter().all(|&id| id == AttributesId::NONE),
        "there are attributes after the last parameter"
    );
    for (index, ty) in params.clone().enumerate() {
        ensure!(
            may_pass(ty) || (is_intrinsic && ty == Type::METADATA),
            "this function cannot take '{}'",
            show(types, ty)
        );
        if signature.param(index) != AttributesId::NONE {
            let attributes = &module.attributes[signature.param(index)];
            check_value(types, attributes, ty)?;
            let fits = !attributes.has(Attribute::Returned)
                || ty == result
                || (ty.is_vector() && types.bits(ty) == types.bits(result));
            ensure!(fits, "a 'returned' parameter must have the type of the result");
        }
    }
    let attributes = &module.attributes[signature.function];
    ensure!(
        !attributes.has(Attribute::OptimizeNone) || attributes.has(Attribute::NoInline),
        "attribute 'optnone' requires 'noinline'"
    );
    for index in attributes.alloc_size.iter().flat_map(|size| [Some(size.element), size.count]).flatten() {
        let ty = params.clone().nth(index as usize);
        ensure!(ty.is_some_and(Type::is_int), "attribute 'allocsize' must name integer parameters");
    }
    check_rivals(attributes, &RIVALS_ON_FUNCTIONS)
}

#[inline(always)]
fn check_rivals(attributes: &Attributes, rivals: &[(Attribute, Attribute)]) -> Check {
    for &(a, b) in rivals {
        ensure!(
            !(attributes.has(a) && attributes.has(b)),
            "attributes '{}' and '{}' are incompatible",
            a.keyword(),
            b.keyword()
        );
    }
    Ok(())
}

/// Checks the attributes of one parameter or result.
fn check_value(types: &Types, attributes: &Attributes, ty: Type) -> Check {
    if let Some(name) = find_misfit(types, attributes, ty) {
        fail!("attribute '{name}' does not apply to type '{}'", show(types, ty));
    }
    if let Some((role, pointee)) = attributes.pointee
        && !matches!(role, PointeeRole::ElementType | PointeeRole::StructReturn)
    {
        Class::Sized.expect(
            types,
            format_args!("what a '{}' argument points to", role.keyword()),
            pointee,
        )?;
    }
    check_rivals(attributes, &RIVALS_ON_VALUES)
}

/// The name of an attribute that makes no sense for `ty`.
fn find_misfit(types: &Types, attributes: &Attributes, ty: Type) -> Option<&'static str> {
    let for_integers = || first_of(attributes, &FOR_INTEGERS);
    let for_pointers = || {
        first_of(attributes, &FOR_POINTERS)
            .or(attributes.pointee.map(|(role, _)| role.keyword()))
            .or((attributes.captures != Captures::ALL).then_some("captures"))
            .or((attributes.dereferenceable > 0).then_some("dereferenceable"))
    };
    let lane = types.lane(ty);
    if attributes.range.as_ref().is_some_and(|(start, end)| start.ty() != lane || end.ty() != lane) {
        Some("range")
    } else if attributes.align.is_some() && !lane.is_pointer() {
        Some("align")
    } else if ty == Type::VOID && attributes.has(Attribute::NoUndef) {
        Some("noundef")
    } else if ty.is_pointer() {
        for_integers()
    } else if ty.is_int() {
        for_pointers()
    } else {
        for_integers().or_else(for_pointers)
    }
}

#[inline(always)]
fn first_of(attributes: &Attributes, list: &[Attribute]) -> Option<&'static str> {
    list.iter().find(|&&flag| attributes.has(flag)).map(|flag| flag.keyword())
}

//! The fields of a web's objects, as its accesses show them.

use std::collections::BTreeMap;

use midge_ir::{Op, Type, Types};

use super::{Action, Context, Holder, ObjectUse};

/// The most scalars that are copied one by one.
const MOST_FIELDS: usize = 32;

/// The type that `found` loads or stores, if it does.
fn accessed_type(Context { function, .. }: &Context, found: &ObjectUse) -> Option<Type> {
    match *function.op(found.user) {
        Op::Load { .. } => Some(function.ty(found.user)),
        Op::Store { value, .. } => Some(function.ty(value)),
        _ => None,
    }
}

fn accesses(holders: &[Holder]) -> impl Iterator<Item = &ObjectUse> {
    holders.iter().flat_map(|holder| &holder.uses).filter(|found| found.action == Action::Access)
}

/// Whether the objects are managed or hold managed pointers, and so must not be handled as bytes.
pub(super) fn need_fields(context: &Context, holders: &[Holder]) -> bool {
    context.function.ty(holders[0].value) == Type::MANAGED
        || accesses(holders)
            .filter_map(|found| accessed_type(context, found))
            .any(|ty| context.module.types.holds_managed(ty))
}

/// The bytes from the start of an object to the end of the furthest access.
pub(super) fn extent(context: &Context, holders: &[Holder]) -> u32 {
    let length = |found: &ObjectUse| match *context.function.op(found.user) {
        Op::Copy { length, .. } | Op::Fill { length, .. } => context.function.as_u64(length),
        _ => context.module.types.store_size(accessed_type(context, found)?),
    };
    let ends = accesses(holders).filter_map(|found| Some((found.position.offset + length(found)?) as u32));
    ends.chain(holders.iter().map(|holder| holder.allocation.size)).max().unwrap_or(0)
}

/// The offset and type of each field, if every access is to whole fields.
pub(super) fn fields(context: &Context, holders: &[Holder]) -> Option<Vec<(u32, Type)>> {
    let (types, mut fields) = (&context.module.types, BTreeMap::new());
    for found in accesses(holders) {
        let ty = accessed_type(context, found).filter(|_| found.position.index.is_none())?;
        add(types, &mut fields, found.position.offset as u32, ty)?;
    }
    let fields = Vec::from_iter(fields);
    let are_apart = |pair: &[(u32, Type)]| {
        types.size(pair[0].1).is_some_and(|size| size <= (pair[1].0 - pair[0].0).into())
    };
    fields.windows(2).all(are_apart).then_some(fields)
}

fn add(types: &Types, fields: &mut BTreeMap<u32, Type>, offset: u32, ty: Type) -> Option<()> {
    if ty.is_aggregate() {
        let count = types.member_count(ty).filter(|&count| count <= MOST_FIELDS as u64)?;
        let mut members = (0..count).filter_map(|index| types.member(ty, index));
        return members.try_for_each(|(member, at)| add(types, fields, offset + at as u32, member));
    }
    // A copy as another type would lose a pointer's provenance, spread a lane's poison, or drop the spare bits of an odd integer.
    let known = *fields.entry(offset).or_insert(ty);
    let is_word = |ty| [Type::I64, Type::F64].contains(&ty);
    ((known == ty || is_word(known) && is_word(ty)) && fields.len() <= MOST_FIELDS).then_some(())
}

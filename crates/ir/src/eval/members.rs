//! Taking aggregates and vectors apart and putting them together, up to a fixed size.

use crate::{Compound, Constant, ConstantKind, Type, Types};

/// The most members that folding spells out, so that its cost does not grow with a type.
const MAX_MEMBERS: u64 = 256;

/// The number of members of `ty`, if they are few enough to spell out.
pub(super) fn small_count(types: &Types, ty: Type) -> Option<u64> {
    types.member_count(ty).filter(|&count| count <= MAX_MEMBERS)
}

/// The constant of type `ty` whose member number *i* is `member(i)`.
pub(super) fn build(
    types: &Types,
    ty: Type,
    member: impl FnMut(u64) -> Option<Constant>,
) -> Option<Constant> {
    Some(aggregate(types, ty, (0..small_count(types, ty)?).map(member).collect::<Option<_>>()?))
}

/// The struct, array or vector of type `ty` with these members, in its shortest form.
pub fn aggregate(types: &Types, ty: Type, members: Vec<Constant>) -> Constant {
    let all = |make: fn(Type) -> Constant| members.iter().all(|member| *member == make(member.ty));
    let bytes = || members.iter().map(|member| Some(member.as_int()?.to_u64()? as u8)).collect();
    let kind = match types.compound(ty) {
        _ if all(Constant::zero) => ConstantKind::Zero,
        _ if all(Constant::poison) => ConstantKind::Poison,
        _ if all(Constant::undef) => ConstantKind::Undef,
        Some(Compound::Vector(_)) if members.iter().all(|member| *member == members[0]) => {
            ConstantKind::Splat(members[0].clone().into())
        }
        Some(Compound::Array { element: Type::I8, .. }) if let Some(bytes) = bytes() => {
            ConstantKind::Bytes(bytes)
        }
        _ => ConstantKind::Aggregate(members.into()),
    };
    Constant { ty, kind }
}

#[inline]
pub(super) fn is_poison(constant: &Constant) -> bool {
    matches!(constant.kind, ConstantKind::Poison)
}

#[inline]
pub(super) fn is_undef(constant: &Constant) -> bool {
    matches!(constant.kind, ConstantKind::Undef)
}

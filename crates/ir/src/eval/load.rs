//! Reading from a constant initialiser.
//!
//! A read descends to the member that holds it. Only if that is not the answer are its bytes gathered, each
//! by a descent of its own, so the cost does not depend on the initialiser's size.

use super::fold::{bits_of, from_bits};
use super::members::{build, is_poison, is_undef};
use crate::Signedness::Unsigned;
use crate::{Constant, ConstantKind, Endian, Int, Type, Types};

/// The most bytes that one read gathers.
const MAX_GATHERED: u64 = 256;

/// A refinement of what a load of `ty` reads, `offset` bytes into memory that holds `contents`.
///
/// There is no answer if it is out of bounds, or reads an address other than whole and as a pointer.
pub fn load(types: &Types, contents: &Constant, offset: u64, ty: Type) -> Option<Constant> {
    let size = types.store_size(ty)?;
    if offset.checked_add(size)? > types.size(contents.ty)? {
        return None;
    }
    let (mut holder, mut offset) = (contents.clone(), offset);
    while holder.ty != ty || offset != 0 {
        match member_holding(types, &holder, offset, size) {
            Some(inner) => (holder, offset) = inner,
            None => return reinterpret(types, &holder, offset, ty, size),
        }
    }
    Some(holder)
}

/// The distance between the lanes of a vector, if they are whole bytes.
fn lane_size(types: &Types, vector: Type) -> Option<u64> {
    let bits = types.scalar_bits(types.lane(vector));
    bits.is_multiple_of(8).then_some(u64::from(bits / 8))
}

/// The member that holds all `size` bytes at `offset`, and their offset within it.
fn member_holding(types: &Types, whole: &Constant, offset: u64, size: u64) -> Option<(Constant, u64)> {
    let index = if whole.ty.is_vector() {
        offset / lane_size(types, whole.ty)?
    } else {
        types.member_at(whole.ty, offset)?
    };
    let (ty, start) = types.member(whole.ty, index)?;
    if offset - start + size > types.store_size(ty)? {
        return None;
    }
    Some((whole.member(types, index)?, offset - start))
}

/// Reads what is not exactly one member of `holder`.
fn reinterpret(types: &Types, holder: &Constant, offset: u64, ty: Type, size: u64) -> Option<Constant> {
    if matches!(holder.kind, ConstantKind::Zero) || size == 0 {
        return Some(Constant::zero(ty));
    } else if is_undef(holder) || is_poison(holder) && holder.ty.is_scalar() {
        let in_padding = offset + size > types.store_size(holder.ty)?;
        return Some(if in_padding { Constant::undef(ty) } else { Constant { ty, ..holder.clone() } });
    } else if size > MAX_GATHERED {
        return None;
    } else if !ty.is_scalar() {
        if ty.is_vector() {
            lane_size(types, ty)?;
        }
        return build(types, ty, |at| {
            let (member, start) = types.member(ty, at)?;
            load(types, holder, offset + start, member)
        });
    }
    let mut bits = Int::new(size as u32 * 8, 0);
    for at in 0..size {
        let byte = Int::new(bits.width(), byte_at(types, holder, offset + at)?);
        bits = bits.or(&byte.shl(bit_position(types, at, size)));
    }
    let width = types.scalar_bits(ty);
    from_bits(ty, bits.fits(width, Unsigned).then(|| bits.resize(width, Unsigned))?)
}

/// Where byte number `at` in memory stands in a number of `size` bytes.
fn bit_position(types: &Types, at: u64, size: u64) -> u32 {
    8 * if types.layout().endian == Endian::Big { size - 1 - at } else { at } as u32
}

/// One byte of `contents`. Zero stands in for padding, undef and poison.
fn byte_at(types: &Types, contents: &Constant, offset: u64) -> Option<u64> {
    if let Some((member, offset)) = member_holding(types, contents, offset, 1) {
        return byte_at(types, &member, offset);
    }
    match contents.kind {
        ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => Some(0),
        ConstantKind::Aggregate(_) | ConstantKind::Bytes(_) if contents.ty.is_aggregate() => Some(0),
        _ => {
            let bits = bits_of(contents).filter(|bits| bits.width().is_multiple_of(8))?;
            let size = u64::from(bits.width() / 8);
            if offset >= size {
                return Some(0);
            }
            bits.shr(bit_position(types, offset, size), Unsigned).resize(8, Unsigned).to_u64()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::aggregate;
    use crate::{DataLayout, EntityRef, Global};

    #[test]
    fn a_read_may_straddle_members_in_either_byte_order() {
        for (layout, expected) in [("e", 0x0401), ("E", 0x0203)] {
            let types = Types::new(DataLayout::parse(layout).unwrap());
            let members = [0x0102, 0x0304].map(|value| Int::new(16, value).into());
            let contents = aggregate(&types, types.array(Type::I16, 2), members.into());
            assert_eq!(load(&types, &contents, 1, Type::I16), Some(Int::new(16, expected).into()));
            assert_eq!(load(&types, &contents, 3, Type::I16), None);
        }
    }

    #[test]
    fn an_address_is_read_only_whole() {
        let types = Types::default();
        let kind = ConstantKind::Global { global: Global::new(0), offset: 4 };
        let address = Constant { ty: Type::POINTER, kind };
        let huge = Constant::zero(types.array(Type::I8, 1 << 40));
        let contents = aggregate(&types, types.tuple(&[huge.ty, address.ty]), vec![huge, address.clone()]);
        assert_eq!(load(&types, &contents, 1 << 40, Type::POINTER), Some(address));
        assert_eq!(load(&types, &contents, 1 << 40, Type::I32), None);
        assert_eq!(load(&types, &contents, 1 << 30, Type::F64), Some(Constant::zero(Type::F64)));
    }
}

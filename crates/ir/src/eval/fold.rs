//! Folding a whole operation: vectors lane by lane, and the operations that rearrange members or bits.

use smallvec::SmallVec;

use super::members::{build, is_poison, is_undef, small_count};
use super::scalar;
use crate::Signedness::Unsigned;
use crate::{CastOp, Constant, ConstantKind, Endian, FloatKind, Int, Intrinsic, Op, Type, Types, Value};

type Operands = SmallVec<[Constant; 3]>;

/// A constant that refines `op`, of type `ty`, if `op` is pure and `operand` knows all its operands.
///
/// Undef never becomes poison. There is no answer if the behaviour is undefined, if the result depends on
/// where globals are placed, or if it would spell out more than a few hundred members.
pub fn fold(
    types: &Types,
    op: &Op,
    ty: Type,
    operand: impl Fn(Value) -> Option<Constant>,
) -> Option<Constant> {
    let (mut operands, mut known) = (Operands::new(), op.is_pure());
    op.visit_inline(|value| {
        known = known && operand(value).map(|constant| operands.push(constant)).is_some()
    });
    if known { fold_constants(types, op, ty, &operands) } else { None }
}

fn fold_constants(types: &Types, op: &Op, ty: Type, operands: &[Constant]) -> Option<Constant> {
    match (*op, operands) {
        (Op::Freeze { .. }, [value]) => freeze(types, value),
        (Op::Cast { op: CastOp::Bitcast, .. }, [value]) => bitcast(types, value, ty),
        (Op::Intrinsic { intrinsic: Intrinsic::IsConstant, .. }, [value, ..]) => {
            is_plain_data(value).then(|| Int::from_bool(true).into())
        }
        (Op::Select { .. }, [condition, if_true, if_false]) if condition.ty == Type::BOOL => {
            scalar::select(ty, condition, if_true, if_false)
        }
        (Op::ExtractValue { index, .. }, [aggregate]) => aggregate.member(types, index.into()),
        (Op::InsertValue { index, .. }, [aggregate, element]) => {
            insert(types, aggregate, element, index.into())
        }
        (Op::ExtractElement { .. }, [vector, index]) => lane_index(types, vector.ty, index)?
            .map_or(Some(Constant::poison(ty)), |at| vector.member(types, at)),
        (Op::InsertElement { .. }, [vector, element, index]) => lane_index(types, ty, index)?
            .map_or(Some(Constant::poison(ty)), |at| insert(types, vector, element, at)),
        (Op::Shuffle { .. }, [lhs, rhs, mask]) => shuffle(types, ty, lhs, rhs, mask),
        _ if ty.is_vector() => build(types, ty, |at| {
            let lane = |whole: &Constant| {
                if whole.ty.is_vector() { whole.member(types, at) } else { Some(whole.clone()) }
            };
            scalar::fold(types, op, types.lane(ty), &operands.iter().map(lane).collect::<Option<Operands>>()?)
        }),
        _ => scalar::fold(types, op, ty, operands),
    }
}

fn is_plain_data(constant: &Constant) -> bool {
    use ConstantKind::*;
    match &constant.kind {
        Int(_) | Float(_) | Zero | Undef | Poison | Bytes(_) => true,
        Aggregate(members) => members.iter().all(is_plain_data),
        Splat(lane) => is_plain_data(lane),
        _ => false,
    }
}

fn freeze(types: &Types, value: &Constant) -> Option<Constant> {
    match value.kind {
        ConstantKind::Undef | ConstantKind::Poison => {
            (value.ty.is_scalar() || types.member_count(value.ty).is_some()).then(|| Constant::zero(value.ty))
        }
        ConstantKind::Aggregate(_) | ConstantKind::Splat(_) => {
            build(types, value.ty, |at| freeze(types, &value.member(types, at)?))
        }
        // It may turn out to be poison.
        ConstantKind::Expression(_) => None,
        _ => Some(value.clone()),
    }
}

fn insert(types: &Types, whole: &Constant, element: &Constant, index: u64) -> Option<Constant> {
    build(types, whole.ty, |at| if at == index { Some(element.clone()) } else { whole.member(types, at) })
}

/// The lane that `index` picks, where `Some(None)` is no lane, and so poison.
fn lane_index(types: &Types, vector: Type, index: &Constant) -> Option<Option<u64>> {
    let count = types.member_count(vector)?;
    Some(match index.kind {
        ConstantKind::Poison => None,
        ConstantKind::Undef => Some(0),
        _ => index.as_int()?.to_u64().filter(|&at| at < count),
    })
}

fn shuffle(types: &Types, ty: Type, lhs: &Constant, rhs: &Constant, mask: &Constant) -> Option<Constant> {
    let count = types.member_count(lhs.ty)?;
    build(types, ty, |at| match mask.member(types, at)?.kind {
        // In a mask, undef is only an old spelling of poison.
        ConstantKind::Undef | ConstantKind::Poison => Some(Constant::poison(types.lane(ty))),
        ConstantKind::Int(index) => match index.to_u64()? {
            index if index < count => lhs.member(types, index),
            index => rhs.member(types, index - count),
        },
        _ => None,
    })
}

fn bitcast(types: &Types, value: &Constant, ty: Type) -> Option<Constant> {
    if value.ty == ty {
        return Some(value.clone());
    }
    let total = u32::try_from(types.bits(ty)?).ok().filter(|&bits| bits <= Type::MAX_INT_WIDTH)?;
    if is_poison(value) || is_undef(value) {
        return Some(Constant { ty, ..value.clone() });
    }
    // Where lane number `at` of a value of type `whole` starts, and its width.
    let place = |whole: Type, at: u64| {
        let width = types.scalar_bits(types.lane(whole));
        let start = at as u32 * width;
        (if types.layout().endian == Endian::Big { total - width - start } else { start }, width)
    };
    let (mut bits, mut poisoned) = (Int::new(total, 0), Int::new(total, 0));
    for at in 0..if value.ty.is_vector() { small_count(types, value.ty)? } else { 1 } {
        let lane = if value.ty.is_vector() { value.member(types, at)? } else { value.clone() };
        let (start, width) = place(value.ty, at);
        match lane.kind {
            ConstantKind::Undef => {}
            ConstantKind::Poison => poisoned = poisoned.or(&Int::low_mask(total, width).shl(start)),
            _ => bits = bits.or(&bits_of(&lane)?.resize(total, Unsigned).shl(start)),
        }
    }
    let lane = |at| {
        let (start, width) = place(ty, at);
        let [bits, poisoned] = [&bits, &poisoned].map(|all| all.shr(start, Unsigned).resize(width, Unsigned));
        if poisoned.is_zero() {
            from_bits(types.lane(ty), bits)
        } else {
            Some(Constant::poison(types.lane(ty)))
        }
    };
    if ty.is_vector() { build(types, ty, lane) } else { lane(0) }
}

/// The halves of a double-double keep their order in memory whatever the byte order, so it is left alone.
fn has_plain_bits(ty: Type) -> bool {
    ty.float_kind() != Some(FloatKind::DoubleDouble)
}

/// The bits of a scalar number.
pub(super) fn bits_of(constant: &Constant) -> Option<&Int> {
    match &constant.kind {
        ConstantKind::Int(bits) | ConstantKind::Float(bits) if has_plain_bits(constant.ty) => Some(bits),
        _ => None,
    }
}

/// The scalar of type `ty` that has these bits. The only such pointer is null.
pub(super) fn from_bits(ty: Type, bits: Int) -> Option<Constant> {
    if ty.is_int() {
        Some(bits.into())
    } else if ty.is_float() {
        has_plain_bits(ty).then_some(Constant { ty, kind: ConstantKind::Float(bits) })
    } else {
        (ty.is_pointer() && bits.is_zero()).then(|| Constant::zero(ty))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::aggregate;
    use crate::{BinaryOp, DataLayout, EntityRef, Flags};

    fn run(
        types: &Types,
        make: impl Fn([Value; 3]) -> Op,
        ty: Type,
        operands: &[Constant],
    ) -> Option<Constant> {
        fold(types, &make([0, 1, 2].map(Value::new)), ty, |value| operands.get(value.index()).cloned())
    }

    fn byte(value: u64) -> Constant {
        Int::new(8, value).into()
    }

    #[test]
    fn undef_stays_only_where_every_result_is_possible() {
        let types = Types::default();
        let binary = |op, a, b| run(&types, |[x, y, _]| Op::binary(op, x, y), Type::I8, &[a, b]);
        let (undef, poison) = (|| Constant::undef(Type::I8), || Constant::poison(Type::I8));
        assert_eq!(binary(BinaryOp::Add, undef(), byte(2)), Some(undef()));
        assert_eq!(binary(BinaryOp::Mul, undef(), byte(2)), Some(byte(0)));
        assert_eq!(binary(BinaryOp::Shl, byte(3), undef()), Some(byte(3)));
        assert_eq!(binary(BinaryOp::And, poison(), byte(0)), Some(poison()));
        for divisor in [undef(), poison(), byte(0)] {
            assert_eq!(binary(BinaryOp::UDiv, poison(), divisor), None);
        }
    }

    #[test]
    fn poison_stays_in_its_lane() {
        let types = Types::default();
        let ty = types.vector(Type::I8, 2);
        let vector = aggregate(&types, ty, vec![byte(1), byte(200)]);
        let add = |[lhs, rhs, _]: [Value; 3]| Op::Binary { op: BinaryOp::Add, flags: Flags::NUW, lhs, rhs };
        let expected = aggregate(&types, ty, vec![byte(2), Constant::poison(Type::I8)]);
        assert_eq!(run(&types, add, ty, &[vector.clone(), vector]), Some(expected));
    }

    #[test]
    fn bitcasts_follow_the_byte_order() {
        for (layout, expected) in [("e", 0x0201), ("E", 0x0102)] {
            let types = Types::new(DataLayout::parse(layout).unwrap());
            let vector = aggregate(&types, types.vector(Type::I8, 2), vec![byte(1), byte(2)]);
            let number = Constant::from(Int::new(16, expected));
            assert_eq!(bitcast(&types, &vector, Type::I16).as_ref(), Some(&number));
            assert_eq!(bitcast(&types, &number, vector.ty), Some(vector));
        }
    }

    #[test]
    fn a_huge_aggregate_is_not_spelt_out() {
        let types = Types::default();
        let huge = Constant::zero(types.array(Type::I8, 1 << 40));
        assert_eq!(insert(&types, &huge, &byte(1), 7), None);
    }
}

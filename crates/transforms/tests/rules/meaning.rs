//! What an operation may give. Each use of undef may be any value, so a result is a set of constants.

use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::eval::{self, Float};
use midge_ir::{CastOp, Constant, ConstantKind, EntityRef, Flags, Int, Op, Type};
use smallvec::{SmallVec, smallvec};

use crate::UNIVERSE;
use crate::term::digit;
use crate::universe::OBJECT;

/// The results that are possible. None has undef in it, and a pointer is the number of its address.
pub type Possible = SmallVec<[Constant; 1]>;

/// What a use of `constant` may see.
pub fn of_constant(constant: &Constant) -> Possible {
    match constant.kind {
        ConstantKind::Undef => UNIVERSE.domains[&constant.ty].defined.as_slice().into(),
        ConstantKind::Zero if constant.ty.is_pointer() => smallvec![Int::new(64, 0).into()],
        _ if let Some(address) = constant.as_address_number() => {
            smallvec![address.resize(64, Unsigned).into()]
        }
        _ if matches!(constant.kind, ConstantKind::Aggregate(_)) => {
            let members = (0..).map_while(|at| constant.member(&UNIVERSE.module.types, at));
            let members: Vec<_> = members.map(|member| of_constant(&member)).collect();
            let whole = |members: &[&Constant]| {
                Some(eval::aggregate(
                    &UNIVERSE.module.types,
                    constant.ty,
                    members.iter().copied().cloned().collect(),
                ))
            };
            product(&Vec::from_iter(&members), whole).unwrap()
        }
        _ => smallvec![constant.clone()],
    }
}

/// All the results of `apply` on one constant from each of `sets`, unless one is missing.
fn product(sets: &[&Possible], mut apply: impl FnMut(&[&Constant]) -> Option<Constant>) -> Option<Possible> {
    let mut results = Possible::new();
    for mut number in 0..sets.iter().map(|set| set.len()).product() {
        let chosen: SmallVec<[_; 3]> = sets.iter().map(|set| digit(&mut number, set)).collect();
        let result = apply(&chosen)?;
        if !results.contains(&result) {
            results.push(result);
        }
    }
    Some(results)
}

/// What `op` may give, or `None` if its behaviour may be undefined. Its operands are indices into `operands`.
pub fn of_operation(op: &Op, ty: Type, operands: &[&Possible], work: &mut usize) -> Option<Possible> {
    if let Op::Freeze { .. } = op {
        let is_possible = |value: &&Constant| operands[0].iter().any(|source| refines(value, source));
        let defined = operands[0].iter().filter(|value| ty.is_scalar() && value.kind != ConstantKind::Poison);
        let mut results: Possible = defined.cloned().collect();
        if results.len() < operands[0].len() {
            results = UNIVERSE.domains[&ty].defined.iter().filter(is_possible).cloned().collect();
        }
        return Some(results);
    }
    product(operands, |operands| {
        *work += 1;
        match *op {
            Op::Address { flags, scale, offset, .. } => {
                Some(address(flags, operands, scale, offset).map_or(Constant::poison(ty), Into::into))
            }
            Op::Cast { op: CastOp::PtrToInt | CastOp::IntToPtr, .. } => {
                let resized =
                    operands[0].as_int().map(|int| int.resize(ty.int_width().unwrap_or(64), Unsigned));
                Some(resized.map_or(Constant::poison(ty), Into::into))
            }
            Op::Cast { op: CastOp::Bitcast, .. } if ty.is_pointer() => Some(operands[0].clone()),
            _ => eval::fold(&UNIVERSE.module.types, op, ty, |value| Some(operands[value.index()].clone())),
        }
    })
}

/// The address that two steps lead to, unless it is poison. The folder drops the flags, so it cannot say.
fn address(flags: Flags, operands: &[&Constant], scale: u32, offset: i32) -> Option<Int> {
    let index = operands.get(1).map_or(Some(Int::new(64, 0)), |index| index.as_int().cloned())?;
    let scaled =
        eval::int_binary(midge_ir::BinaryOp::Mul, flags, &index, &Int::new(64, scale.into())).ok()?;
    let mut address = operands[0].as_int()?.clone();
    for step in [scaled, Int::signed(64, offset.into())] {
        let start = i128::from(address.to_u64()?);
        let end = start + i128::from(step.resize(64, Signed).to_i64()?);
        let leaves = !(step.is_zero() || OBJECT.contains(&start) && OBJECT.contains(&end));
        if flags.contains(Flags::NUW) && address.add_overflows(&step, Unsigned)
            || flags.contains(Flags::NSW) && u64::try_from(end).is_err()
            || flags.contains(Flags::IN_BOUNDS) && leaves
        {
            return None;
        }
        address = address.add(&step);
    }
    Some(address)
}

/// Whether `target` may stand in for `source`.
pub fn refines(target: &Constant, source: &Constant) -> bool {
    let is_nan = |constant: &Constant| match &constant.kind {
        ConstantKind::Float(bits) => {
            Float::from_bits(constant.ty.float_kind().unwrap(), bits).unwrap().is_nan()
        }
        _ => false,
    };
    let types = &UNIVERSE.module.types;
    if source.kind == ConstantKind::Poison || source == target {
        true
    } else if source.ty.is_scalar() {
        is_nan(source) && is_nan(target)
    } else {
        let mut pairs = (0..).map_while(|at| target.member(types, at).zip(source.member(types, at)));
        pairs.all(|(target, source)| refines(&target, &source))
    }
}

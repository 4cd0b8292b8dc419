//! What the back end refuses, found before any code is made, so that the rest can assume it away.
//!
//! Intrinsics, inline assembly and operations on very wide integers are refused later, where they are told apart.

use midge_analysis::{BlockOrder, intrinsic_name};
use midge_ir::{
    CastOp, Compound, Constant, ConstantKind, ExpressionOp, FloatKind, Function, Module, Op, PointeeRole,
    SignatureId, SlotKind, Type, Types, Value,
};
use rustc_hash::FxHashSet;

use super::shape;
use crate::error::{Refusal, quoted, refuse};
use crate::requests;
use crate::target::Preserved;
use crate::unit::Unit;

/// The most members, lanes and limbs that one value may have, at all levels together.
const MOST_MEMBERS: u64 = 4096;

/// The most bytes that the arguments of one call may copy.
const LARGEST_COPIES: u64 = 1 << 26;

fn instructions(function: &Function, order: &BlockOrder) -> impl Iterator<Item = Value> {
    order.reverse_postorder().iter().flat_map(|&block| function.insts(block))
}

/// What `function` and its calls [ask for](crate::requests) and cannot have.
pub(super) fn requests(unit: &Unit, function: &Function, order: &BlockOrder) -> Vec<Refusal> {
    let (module, mut refusals, mut seen) = (unit.module, Vec::new(), FxHashSet::default());
    requests::of_global(module, function.global(), &mut refusals);
    requests::of_signature(module, unit.target, function.signature, &mut refusals);
    let convention = module.signatures[function.signature].convention;
    if unit.target.convention(convention) == Some(Preserved::More)
        && !unit.has_only_own_callers(function.global())
    {
        refusals.push(requests::of_convention(convention));
    }
    for inst in instructions(function, order) {
        let Op::Call { callee, signature, .. } = *function.op(inst) else { continue };
        let declared = function.as_global(callee).and_then(|global| module.globals[global].signature());
        // An intrinsic has no convention, and the bundles of an assumption are promises.
        if intrinsic_name(module, function, callee).is_some() {
            requests::of_attributes(module.function_attributes(signature), &mut refusals);
        } else if seen.insert((signature, declared)) {
            requests::of_signature(module, unit.target, signature, &mut refusals);
            declared.into_iter().for_each(|it| requests::of_callee(module, unit.target, it, &mut refusals));
        }
    }
    refusals
}

/// The values in `function` that have no form in machine code, and the operations on them that have none.
pub(super) fn values(module: &Module, function: &Function, order: &BlockOrder) -> Vec<Refusal> {
    let own = function.params().iter().map(|&param| function.ty(param));
    let own =
        own.chain([module.function_type(function.signature).result]).map(|ty| check_type(&module.types, ty));
    let others = instructions(function, order).map(|inst| check_instruction(module, function, inst));
    own.chain([check_copies(module, function.signature)]).chain(others).filter_map(Result::err).collect()
}

fn check_instruction(module: &Module, function: &Function, inst: Value) -> Result<(), Refusal> {
    let (types, ty) = (&module.types, function.ty(inst));
    match *function.op(inst) {
        Op::Funclet { .. } => return refuse("a funclet"),
        Op::Call { callee, signature, .. } => {
            let declared = function.as_global(callee).and_then(|global| module.globals[global].signature());
            declared.into_iter().chain([signature]).try_for_each(|it| check_copies(module, it))?;
        }
        Op::Alloca { kind: SlotKind::Arguments | SlotKind::SwiftError, .. } => {
            return refuse("`inalloca` or `swifterror`");
        }
        Op::Alloca { element, .. } if types.size(element).is_none() => {
            return refuse("a slot of no fixed size");
        }
        Op::Load { access, .. } => check_access(types, ty, access.ordering.is_some())?,
        Op::Store { value, access, .. } => {
            check_access(types, function.ty(value), access.ordering.is_some())?
        }
        Op::Atomic { value, .. } | Op::CompareExchange { expected: value, .. } => {
            check_access(types, function.ty(value), true)?;
        }
        Op::Cast { op: CastOp::Bitcast, value, .. } => {
            [ty, function.ty(value)].into_iter().try_for_each(|ty| check_access(types, ty, false))?;
        }
        Op::Intrinsic { arguments: [first, ..], .. }
            if ty.is_aggregate() && function.ty(first).is_vector() =>
        {
            return refuse("an overflow check on vectors");
        }
        Op::Switch { value, .. } if shape::is_wide(function.ty(value)) => {
            return refuse("a switch on more than 128 bits");
        }
        _ => {}
    }
    let mut verdict = check_type(types, ty);
    function.for_each_operand(inst, |operand| {
        if verdict.is_ok() && function.op(operand).is_constant() {
            verdict = check_constant(types, function, operand);
        }
    });
    verdict
}

fn check_constant(types: &Types, function: &Function, value: Value) -> Result<(), Refusal> {
    let Op::Constant(id) = *function.op(value) else { return check_type(types, function.ty(value)) };
    let mut verdict = Ok(());
    function.constant_data(id).walk(&mut |Constant { ty, kind }| {
        if verdict.is_ok() {
            verdict = match kind {
                ConstantKind::Assembly(_) => Ok(()),
                // Only intrinsics take these, and those that are supported ignore them.
                ConstantKind::Metadata(_) => Ok(()),
                ConstantKind::Expression(expression)
                    if expression.op == ExpressionOp::PointerAuthentication
                        || expression.operands.iter().map(|it| it.ty).chain([*ty]).any(is_not_one_part) =>
                {
                    refuse("a constant expression on anything but numbers and plain pointers")
                }
                _ => check_type(types, *ty),
            };
        }
    });
    verdict
}

fn is_not_one_part(ty: Type) -> bool {
    !ty.is_scalar() || shape::is_wide(ty)
}

fn check_access(types: &Types, ty: Type, is_atomic: bool) -> Result<(), Refusal> {
    check_type(types, ty)?;
    if is_atomic && (is_not_one_part(ty) || !matches!(types.scalar_bits(ty), 8 | 16 | 32 | 64 | 128)) {
        return refuse("an atomic access of this type");
    }
    let has_odd_lanes = |ty| ty != types.lane(ty) && !types.scalar_bits(types.lane(ty)).is_multiple_of(8);
    if has_odd_lanes(ty) && types.bits(ty) > Some(128) {
        return refuse("a vector in memory with more than 128 bits in lanes that are not whole bytes");
    }
    if ty.is_aggregate() {
        shape::members(types, ty).try_for_each(|(member, _)| check_access(types, member, false))?;
    }
    Ok(())
}

fn check_copies(module: &Module, signature: SignatureId) -> Result<(), Refusal> {
    let mut copied = 0u64;
    for attributes in module.signatures[signature].params.iter().map(|&id| &module.attributes[id]) {
        if let Some((PointeeRole::ByValue, ty)) = attributes.pointee {
            if module.types.holds_managed(ty) {
                return refuse("a managed pointer in a `byval` argument");
            }
            copied = copied.saturating_add(module.types.size(ty).unwrap_or(u64::MAX));
            if copied > LARGEST_COPIES || attributes.align.unwrap_or(module.types.align(ty)).bytes() > 16 {
                return refuse("a `byval` argument of over 64 MiB, or aligned to more than 16 bytes");
            }
        }
    }
    Ok(())
}

#[inline]
fn check_type(types: &Types, ty: Type) -> Result<(), Refusal> {
    match ty {
        Type::VOID | Type::BOOL | Type::I8 | Type::I32 | Type::I64 | Type::POINTER => Ok(()),
        _ => check_members(types, ty, &mut { MOST_MEMBERS }),
    }
}

fn check_members(types: &Types, ty: Type, budget: &mut u64) -> Result<(), Refusal> {
    let cost = types.member_count(ty).unwrap_or(0).saturating_add(u64::from(types.scalar_bits(ty) / 129) * 2);
    let Some(left) = budget.checked_sub(cost) else {
        return refuse(format_args!("a value with more than {MOST_MEMBERS} members"));
    };
    *budget = left;
    match types.compound(ty) {
        Some(Compound::Vector(vector)) if vector.scalable => refuse("a scalable vector"),
        Some(Compound::Vector(vector)) if vector.element == Type::MANAGED => {
            refuse("a vector of managed pointers")
        }
        Some(Compound::Vector(vector)) if shape::is_wide(vector.element) => {
            refuse("a lane of more than 128 bits")
        }
        Some(Compound::Target(target)) => refuse(format_args!("the type {}", quoted(target.name()))),
        Some(_) => shape::members(types, ty).try_for_each(|(member, _)| check_members(types, member, budget)),
        None if ty == Type::TOKEN
            || ty.address_space().is_some_and(|space| space != 0 && ty != Type::MANAGED)
            || matches!(ty.float_kind(), Some(FloatKind::BFloat | FloatKind::DoubleDouble)) =>
        {
            refuse(format_args!("the type `{ty:?}`"))
        }
        None => Ok(()),
    }
}

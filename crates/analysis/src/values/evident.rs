//! Facts that are evident from a value's definition and those of a few of its operands, or that the prover has left on a phi.
//!
//! Each query looks at a bounded number of values. Its answer holds unless the value is poison. Nothing
//! is evident of a phi that has no sources, since it is still being built.

use crate::transfer;
use midge_ir::{
    ADDRESS_BITS, Align, Attribute, Attributes, BinaryOp, CastOp, Constant, ConstantKind, Facts, Flags,
    Function, GlobalKind, Int, Intrinsic, KnownAttachment, Linkage, MetadataOperand, Module, Op, Signedness,
    Type, Value, eval,
};
use smallvec::SmallVec;

/// The attributes that describe `value`: those of a parameter, or of a call's result.
pub(crate) fn attributes<'a>(
    module: &'a Module,
    function: &Function,
    value: Value,
) -> impl Iterator<Item = &'a Attributes> {
    let sets = match *function.op(value) {
        Op::Param(index) => [Some(module.signatures[function.signature].param(index as usize)), None],
        Op::Call { callee, signature, .. } => {
            let site = &module.signatures[signature];
            let declared = function.as_global(callee).and_then(|global| module.globals[global].signature());
            let declared = declared
                .map(|declared| &module.signatures[declared])
                .filter(|declared| declared.ty == site.ty);
            [Some(site.result), declared.map(|declared| declared.result)]
        }
        _ => [None, None],
    };
    sets.into_iter().flatten().map(|set| &module.attributes[set])
}

fn has_attachment(module: &Module, function: &Function, value: Value, kind: KnownAttachment) -> bool {
    module.metadata.attached(function.notes(value).attachments, kind).is_some()
}

/// The range that attributes or metadata state for `value`: its first value, and the one past its last.
pub fn stated_range(module: &Module, function: &Function, value: Value) -> Option<(Int, Int)> {
    let from_metadata = || {
        let node = module.metadata.attached(function.notes(value).attachments, KnownAttachment::Range)?;
        let [MetadataOperand::Constant(first), MetadataOperand::Constant(end)] =
            module.metadata.operands(node)?
        else {
            return None;
        };
        Some((first.as_int()?.clone(), end.as_int()?.clone()))
    };
    let range =
        from_metadata().or_else(|| attributes(module, function, value).find_map(|set| set.range.clone()));
    range.filter(|(first, end)| first != end && [first.ty(), end.ty()] == [function.ty(value); 2])
}

/// The alignment that the pointer `value` is made with, or that attributes state for it.
pub fn stated_align(module: &Module, function: &Function, value: Value) -> Align {
    match *function.op(value) {
        Op::Alloca { align, .. } => align,
        Op::Global { global, offset }
            if matches!(module.globals[global].kind, GlobalKind::Variable { .. }) =>
        {
            module.globals[global].align.unwrap_or_default().at_offset(offset as u64)
        }
        _ => attributes(module, function, value).filter_map(|set| set.align).max().unwrap_or_default(),
    }
}

/// How many bits the address `value` has at most, if it comes from an allocator that states so.
pub(crate) fn stated_address_bits(module: &Module, function: &Function, value: Value) -> Option<u32> {
    let Op::Call { callee, .. } = *function.op(value) else { return None };
    let declared = module.globals[function.as_global(callee)?].signature()?;
    let text = str::from_utf8(module.function_attributes(declared).string(ADDRESS_BITS)?).ok()?;
    text.parse().ok().filter(|bits| (16..64).contains(bits))
}

/// The constant bytes that `pointer` leads to: those up to the end of their object, but only a few thousand.
pub fn constant_bytes<'a>(module: &'a Module, function: &Function, pointer: Value) -> Option<&'a [u8]> {
    const MOST_BYTES: usize = 4096;
    let Op::Global { global, offset } = *function.op(pointer) else { return None };
    let (contents, offset) = (module.constant_contents(global)?, usize::try_from(offset).ok()?);
    let bytes = match &contents.kind {
        ConstantKind::Bytes(bytes) => bytes.get(offset..)?,
        ConstantKind::Zero if (offset as u64) < module.types.size(contents.ty)? => &[0],
        _ => return None,
    };
    Some(&bytes[..bytes.len().min(MOST_BYTES)])
}

/// What a load of `ty` from `address` gives, if that is within a constant.
#[inline]
pub fn constant_at(module: &Module, function: &Function, address: Value, ty: Type) -> Option<Constant> {
    let Op::Global { global, offset } = *function.op(address) else { return None };
    eval::load(&module.types, module.constant_contents(global)?, u64::try_from(offset).ok()?, ty)
}

/// The constant C string that `pointer` leads to, without its terminator.
pub fn constant_string<'a>(module: &'a Module, function: &Function, pointer: Value) -> Option<&'a [u8]> {
    let bytes = constant_bytes(module, function, pointer)?;
    Some(&bytes[..bytes.iter().position(|&byte| byte == 0)?])
}

/// Whether `value` is never undef or poison.
pub fn is_well_defined(module: &Module, function: &Function, value: Value) -> bool {
    match *function.op(value) {
        Op::Int(_) | Op::Global { .. } | Op::Zero | Op::Alloca { .. } | Op::Freeze { .. } => true,
        Op::Constant(_) => function.as_int(value).is_some(),
        Op::Load { .. } => has_attachment(module, function, value, KnownAttachment::NoUndef),
        _ => attributes(module, function, value).any(|set| set.has(Attribute::NoUndef)),
    }
}

/// Whether no object that pointers of type `ty` can reach is at address zero.
#[inline]
pub fn objects_avoid_null(module: &Module, function: &Function, ty: Type) -> bool {
    ty.address_space() == Some(0)
        && !module.function_attributes(function.signature).has(Attribute::NullPointerIsValid)
}

/// Whether the pointer `value` is not null, given that those which `known` accepts are not.
pub fn is_non_null(
    module: &Module,
    function: &Function,
    value: Value,
    known: impl Fn(Value) -> bool,
) -> bool {
    const BUDGET: usize = 12;
    let objects_avoid_null = objects_avoid_null(module, function, function.ty(value));
    // Every value in the list must be non-null. Meeting one again closes a cycle, which proves it by induction.
    let mut needed: SmallVec<[(Value, bool); BUDGET]> =
        SmallVec::from_slice(&[(function.resolve(value), false)]);
    let mut at = 0;
    while let Some(&(value, behind_phi)) = needed.get(at) {
        at += 1;
        // `known` may describe a later iteration of a loop than the one that a phi's source comes from.
        if !behind_phi && known(value) {
            continue;
        }
        let (pair, behind_phi) = (&mut [value; 2], behind_phi || function.op(value).is_phi());
        let sources: &[Value] = match *function.op(value) {
            Op::Phi { sources, .. } if (1..=BUDGET).contains(&sources.len()) => function.list(sources),
            Op::Select { if_true, if_false, .. } => {
                *pair = [if_true, if_false];
                pair
            }
            Op::Address { flags, base, .. }
                if flags.contains(Flags::NUW) || flags.contains(Flags::IN_BOUNDS) && objects_avoid_null =>
            {
                pair[0] = base;
                &pair[..1]
            }
            _ if is_born_non_null(module, function, value, objects_avoid_null) => &[],
            _ => return false,
        };
        for source in sources.iter().map(|&source| (function.resolve(source), behind_phi)) {
            if !needed.contains(&source) {
                needed.push(source);
            }
        }
        if needed.len() > BUDGET {
            return false;
        }
    }
    true
}

fn is_born_non_null(module: &Module, function: &Function, value: Value, objects_avoid_null: bool) -> bool {
    match *function.op(value) {
        Op::Alloca { .. } => objects_avoid_null,
        Op::Poison => true,
        Op::Global { global, offset } => {
            let data = &module.globals[global];
            let size = match data.kind {
                GlobalKind::Variable { ty, .. } => module.types.size(ty).unwrap_or(0),
                GlobalKind::Function { .. } => 0,
                _ => return false,
            };
            objects_avoid_null
                && data.linkage != Linkage::ExternWeak
                && u64::try_from(offset).is_ok_and(|at| at <= size)
        }
        Op::Constant(id) => function.constant_data(id).as_address_number().is_some_and(|number| {
            !number.resize(module.types.scalar_bits(function.ty(value)), Signedness::Unsigned).is_zero()
        }),
        Op::Load { .. } => has_attachment(module, function, value, KnownAttachment::NonNull),
        _ => attributes(module, function, value)
            .any(|set| set.has(Attribute::NonNull) || set.dereferenceable > 0 && objects_avoid_null),
    }
}

/// Whether the integer `value` is never negative. Unlike [`evident_facts`], this follows values around loops.
pub fn is_never_negative(module: &Module, function: &Function, value: Value) -> bool {
    const BUDGET: usize = 12;
    // No value in the list may be negative. Meeting one again closes a cycle, which proves it by induction.
    let (mut needed, mut at) = (SmallVec::<[Value; BUDGET]>::from_slice(&[value]), 0);
    while let Some(&value) = needed.get(at) {
        at += 1;
        let operands: &[Value] = match *function.op(value) {
            _ if evident_facts(module, function, value).is_some_and(Facts::is_non_negative) => &[],
            Op::Phi { sources, .. } if (1..=BUDGET).contains(&sources.len()) => function.list(sources),
            Op::Select { if_true, if_false, .. } => &[if_true, if_false],
            Op::Binary { op: BinaryOp::SRem | BinaryOp::AShr, lhs, .. } => &[lhs],
            Op::Binary { op: BinaryOp::Shl, flags, lhs, .. } if flags.contains(Flags::NSW) => &[lhs],
            Op::Binary { op: BinaryOp::SDiv | BinaryOp::Or | BinaryOp::Xor, lhs, rhs, .. } => &[lhs, rhs],
            Op::Binary { op: BinaryOp::Add | BinaryOp::Mul, flags, lhs, rhs }
                if flags.contains(Flags::NSW) =>
            {
                &[lhs, rhs]
            }
            Op::Cast { op: CastOp::SExt, value, .. } => &[value],
            _ => return false,
        };
        for operand in operands.iter().map(|&operand| function.resolve(operand)) {
            if !needed.contains(&operand) {
                needed.push(operand);
            }
        }
        if needed.len() > BUDGET {
            return false;
        }
    }
    true
}

/// The range that attributes or metadata state for the integer `value`.
pub(crate) fn stated_facts(module: &Module, function: &Function, value: Value) -> Option<Facts> {
    let (first, end) = stated_range(module, function, value).filter(|(first, _)| first.width() <= 64)?;
    Some(Facts::range(first.width(), first.to_u64()?, end.to_u64()?.wrapping_sub(1)))
}

/// The range and known bits of `value`, if it is an integer of at most 64 bits. This is the cheap tier below the
/// [prover](crate::prover), with the same [transfer functions](transfer).
#[inline]
pub fn evident_facts(module: &Module, function: &Function, value: Value) -> Option<Facts> {
    const DEPTH: u32 = 3;
    facts_within(module, function, value, DEPTH)
}

/// The bits of `value`, an integer of at most 64 bits, that may be set. For any other type, all bits.
#[inline]
pub fn possible_bits(module: &Module, function: &Function, value: Value) -> u64 {
    evident_facts(module, function, value).map_or(u64::MAX, |facts| !facts.zeros() & facts.mask())
}

fn facts_within(module: &Module, function: &Function, value: Value, depth: u32) -> Option<Facts> {
    const MOST_SOURCES: usize = 4;
    let width = function.ty(value).int_width().filter(|&width| width <= 64)?;
    let within = |operand, depth| facts_within(module, function, operand, depth);
    let operand = |operand| within(operand, depth.saturating_sub(1));
    let derive = || match *function.op(value) {
        Op::Int(word) => Some(Facts::exactly(width, word.get())),
        Op::Param(_) | Op::Load { .. } | Op::Call { .. } => stated_facts(module, function, value),
        Op::Phi { .. } if let Some(&facts) = function.facts(value) => Some(facts),
        Op::Cast { op: op @ CastOp::ZExt, value, .. } => {
            Some(transfer::cast(op, Flags::empty(), operand(value)?, width))
        }
        Op::Cast { op: CastOp::PtrToInt, value, .. } => {
            let bits = stated_address_bits(module, function, value).filter(|&bits| bits < width);
            let range = bits.map_or(Facts::any(width), |bits| Facts::range(width, 0, (1 << bits) - 1));
            range.with_congruence(stated_align(module, function, value).log2(), 0)
        }
        _ if depth == 0 => None,
        Op::Intrinsic { intrinsic, arguments: [a, b, _], .. } => {
            Some(transfer::intrinsic(intrinsic, Flags::empty(), operand(a)?, operand(b)?, width))
        }
        Op::Cast { op: op @ (CastOp::Trunc | CastOp::SExt), value, .. } => {
            Some(transfer::cast(op, Flags::empty(), operand(value)?, width))
        }
        Op::Binary { op, lhs, rhs, .. } => {
            Some(transfer::binary(op, Flags::empty(), operand(lhs)?, operand(rhs)?))
        }
        Op::Select { if_true, if_false, .. } => Some(operand(if_true)?.union(operand(if_false)?)),
        Op::Phi { sources, .. } if sources.len() <= MOST_SOURCES => {
            let each = function.list(sources).iter().map(|&source| within(source, (depth - 1).min(1)));
            each.reduce(|a, b| Some(a?.union(b?)))?
        }
        _ => None,
    };
    Some(derive().unwrap_or(Facts::any(width)))
}

/// The one number that `value` can be, if it is an integer constant of at most 64 bits.
#[inline]
pub fn constant_facts(function: &Function, value: Value) -> Option<Facts> {
    Some(Facts::exactly(
        function.ty(value).int_width().filter(|&width| width <= 64)?,
        function.as_u64(value)?,
    ))
}

/// The result of `op`, an integer of `width` bits, if `known` gives the operands that it needs and the result is not poison.
#[inline]
pub fn fold_with(op: Op, width: u32, known: impl Fn(Value) -> Option<Int>) -> Option<Int> {
    match op {
        Op::Compare { predicate, flags, lhs, rhs } => {
            eval::int_compare(predicate, flags, &known(lhs)?, &known(rhs)?).ok().map(Int::from_bool)
        }
        Op::Binary { op, flags, lhs, rhs } if !op.is_float() => {
            eval::int_binary(op, flags, &known(lhs)?, &known(rhs)?).ok()
        }
        Op::Cast { op: op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt), flags, value } => {
            eval::int_cast(op, flags, &known(value)?, width).ok()
        }
        Op::Select { condition, if_true, if_false, .. } => {
            known(if known(condition)?.is_one() { if_true } else { if_false })
        }
        Op::Intrinsic { intrinsic, flags, arguments } if intrinsic < Intrinsic::Expect => {
            let given: SmallVec<[Int; 3]> = arguments[..intrinsic.arity()]
                .iter()
                .map(|&argument| known(argument))
                .collect::<Option<_>>()?;
            eval::int_intrinsic(
                intrinsic,
                flags,
                [0, 1, 2].map(|at| given.get(at).unwrap_or(&given[0])),
                width,
            )
            .ok()
        }
        _ => None,
    }
}

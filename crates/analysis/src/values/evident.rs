//! Facts that are evident from a value's definition and those of a few of its operands, or that the prover has left on a phi.
//!
//! Each query looks at a bounded number of values. Its answer holds unless the value is poison. Nothing
//! is evident of a phi that has no sources, since it is still being built.

use midge_ir::{
    Align, Attribute, Attributes, BinaryOp, CastOp, ConstantKind, Facts, Flags, Function, GlobalKind, Int,
    Intrinsic, KnownAttachment, Linkage, MetadataOperand, Module, Op, Signedness, Type, Value, eval,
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
        // What is known here may be of a later round of a loop than the one that a phi's source comes from.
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

/// The bits of `value`, an integer of at most 64 bits, that may be set. For any other type, all bits.
#[inline]
pub fn possible_bits(module: &Module, function: &Function, value: Value) -> u64 {
    bits_within(module, function, value, 3)
}

fn bits_within(module: &Module, function: &Function, value: Value, depth: u32) -> u64 {
    let Some(width @ ..=64) = function.ty(value).int_width() else { return u64::MAX };
    let all = u64::MAX >> (64 - width);
    let bits = |operand| bits_within(module, function, operand, depth - 1);
    let up_to = |greatest: u64| u64::MAX.unbounded_shr(greatest.leading_zeros());
    all & match *function.op(value) {
        Op::Int(word) => word.get(),
        Op::Param(_) | Op::Load { .. } | Op::Call { .. } => match stated_range(module, function, value) {
            Some((first, end)) if first.compare(&end, Signedness::Unsigned).is_lt() => {
                end.to_u64().map_or(all, |end| up_to(end - 1))
            }
            _ => all,
        },
        Op::Intrinsic {
            intrinsic: Intrinsic::LeadingZeros | Intrinsic::TrailingZeros | Intrinsic::CountOnes,
            ..
        } => up_to(width.into()),
        Op::Phi { .. } if let Some(facts) = function.facts(value) => !facts.zeros(),
        Op::Cast { op: CastOp::ZExt, value, .. } if depth == 0 => bits_within(module, function, value, 0),
        _ if depth == 0 => all,
        Op::Cast { op: CastOp::ZExt | CastOp::Trunc, value, .. } => bits(value),
        Op::Select { if_true, if_false, .. } => bits(if_true) | bits(if_false),
        Op::Phi { sources, .. } if (1..=4).contains(&sources.len()) => function
            .list(sources)
            .iter()
            .fold(0, |so_far, &source| so_far | bits_within(module, function, source, (depth - 1).min(1))),
        Op::Binary { op, lhs, rhs, .. } => match (op, function.as_u64(rhs)) {
            (BinaryOp::And, _) => bits(lhs) & bits(rhs),
            (BinaryOp::Or | BinaryOp::Xor, _) => bits(lhs) | bits(rhs),
            (BinaryOp::Shl, Some(amount @ ..64)) => bits(lhs) << amount,
            (BinaryOp::LShr, Some(amount @ ..64)) => bits(lhs) >> amount,
            (BinaryOp::LShr, _) => up_to(bits(lhs)),
            (BinaryOp::UDiv, Some(divisor @ 1..)) => up_to(bits(lhs) / divisor),
            (BinaryOp::URem, Some(divisor @ 1..)) => up_to(divisor - 1),
            (BinaryOp::Add, _) => match bits(lhs) {
                left if left == all => all,
                left => left.checked_add(bits(rhs)).map_or(all, up_to),
            },
            _ => all,
        },
        _ => all,
    }
}

/// The one number that `value` can be, if it is an integer constant of at most 64 bits.
#[inline]
pub fn constant_facts(function: &Function, value: Value) -> Option<Facts> {
    Some(Facts::exactly(
        function.ty(value).int_width().filter(|&width| width <= 64)?,
        function.as_u64(value)?,
    ))
}

/// The result of the integer operation `inst`, if `known` gives the operands that it needs and the result is not poison.
#[inline]
pub fn fold_with(function: &Function, inst: Value, known: impl Fn(Value) -> Option<Int>) -> Option<Int> {
    match *function.op(inst) {
        Op::Compare { predicate, flags, lhs, rhs } => {
            eval::int_compare(predicate, flags, &known(lhs)?, &known(rhs)?).ok().map(Int::from_bool)
        }
        Op::Binary { op, flags, lhs, rhs } if !op.is_float() => {
            eval::int_binary(op, flags, &known(lhs)?, &known(rhs)?).ok()
        }
        Op::Cast { op: op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt), flags, value } => {
            eval::int_cast(op, flags, &known(value)?, function.ty(inst).int_width()?).ok()
        }
        Op::Select { condition, if_true, if_false, .. } => {
            known(if known(condition)?.is_one() { if_true } else { if_false })
        }
        _ => None,
    }
}

//! Which memory may be read although the program does not read it.

use midge_ir::{
    Align, AttributeFlags, Function, GlobalKind, KnownAttachment, Linkage, MetadataOperand, Module, Op,
    PointeeRole, Value,
};

use crate::evident::attributes;
use crate::stated_align;

/// How many constant offsets are followed back from an address.
const DEPTH: usize = 6;

/// Whether a sanitiser will check the accesses of `function`, and so might report one that the program does not make.
pub fn is_sanitised(module: &Module, function: &Function) -> bool {
    module.function_attributes(function.signature).flags.intersects(AttributeFlags::SANITIZERS)
}

/// If `size` bytes at `address` can be read wherever `address` is defined, the alignment that it is known to have.
pub fn dereferenceable_align(
    module: &Module,
    function: &Function,
    address: Value,
    size: u64,
) -> Option<Align> {
    let (mut base, mut offset) = (function.resolve(address), 0u64);
    for _ in 0..DEPTH {
        let Op::Address { base: inner, scale: 0, offset: step, .. } = *function.op(base) else { break };
        (base, offset) = (function.resolve(inner), offset + u64::try_from(step).ok()?);
    }
    let stated = |kind| {
        let node = module.metadata.attached(function.notes(base).attachments, kind)?;
        let [MetadataOperand::Constant(number)] = module.metadata.operands(node)? else { return None };
        number.as_int()?.to_u64()
    };
    let available = match *function.op(base) {
        Op::Alloca { element, count, .. } if function.block_of(base) == Some(function.entry()) => {
            module.types.size(element)?.checked_mul(function.as_u64(count)?)?
        }
        Op::Global { global, offset } => match module.globals[global].kind {
            GlobalKind::Variable { ty, .. } if module.globals[global].linkage != Linkage::ExternWeak => {
                module.types.size(ty)?.checked_sub(offset.try_into().ok()?)?
            }
            _ => return None,
        },
        Op::Load { .. } => stated(KnownAttachment::Dereferenceable)?,
        _ => attributes(module, function, base)
            .map(|set| match set.pointee {
                Some((PointeeRole::ByValue, ty)) => module.types.size(ty).unwrap_or(0),
                _ => set.dereferenceable,
            })
            .max()?,
    };
    let align = stated(KnownAttachment::Align)
        .and_then(Align::new)
        .unwrap_or_else(|| stated_align(module, function, base));
    (offset.checked_add(size)? <= available && !is_sanitised(module, function))
        .then(|| align.at_offset(offset))
}

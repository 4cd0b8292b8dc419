//! Which memory may be read although the program does not read it.
//!
//! Slots and variables always may. The attribute `dereferenceable` and its metadata speak only of the moment when
//! the pointer is defined, since a C++ object may be deleted through a reference to it. So they count as long as
//! nothing can have freed the object since then, or since the program last accessed it.

use midge_ir::{
    Align, Attribute, AttributeFlags, Block, Function, GlobalKind, KnownAttachment, Linkage, MetadataOperand,
    Module, Op, PointeeRole, Value,
};
use smallvec::SmallVec;

use super::{Aliases, Extent, Object};
use crate::values::evident::attributes;
use crate::{CallEffects, stated_align};

/// How many constant offsets are followed back from an address.
const DEPTH: usize = 6;
/// How many instructions and edges are searched for something that may free an object.
const BUDGET: usize = 256;

/// Whether a sanitiser will check the accesses of `function`, and so might report one that the program does not make.
pub fn is_sanitised(module: &Module, function: &Function) -> bool {
    module.function_attributes(function.signature).flags.intersects(AttributeFlags::SANITIZERS)
}

impl Aliases<'_> {
    /// If `size` bytes at `address` can be read just before `anchor`, the alignment that `address` is known to have.
    pub fn dereferenceable_align(
        &self,
        function: &Function,
        address: Value,
        size: u64,
        anchor: Value,
    ) -> Option<Align> {
        let module = self.module;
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
        let promised = || match function.op(base) {
            Op::Load { .. } => stated(KnownAttachment::Dereferenceable),
            _ => attributes(module, function, base).map(|set| set.dereferenceable).max(),
        };
        let end = offset.checked_add(size)?;
        let is_readable = match lasting_size(module, function, base) {
            Some(available) => end <= available,
            None => end <= promised()? && self.is_still_allocated(function, base, anchor),
        };
        let align = stated(KnownAttachment::Align)
            .and_then(Align::new)
            .unwrap_or_else(|| stated_align(module, function, base));
        (is_readable && !is_sanitised(module, function)).then(|| align.at_offset(offset))
    }

    /// Whether the object that `base` led into when it was defined is still there just before `anchor`.
    fn is_still_allocated(&self, function: &Function, base: Value, anchor: Value) -> bool {
        let object = Extent::new(function, base, None);
        if self.is_immutable(function, object.object) {
            return true;
        }
        let shows_object = |inst| match *function.op(inst) {
            _ if inst == base => true,
            Op::Load { address, .. } | Op::Store { address, .. } => {
                Object::of(function, address) == Object::Value(base)
            }
            _ => false,
        };
        let (mut budget, mut entered) = (BUDGET, SmallVec::<[Block; 16]>::new());
        // Each entry is a block, and the last of its instructions that has yet to be examined.
        let mut work = SmallVec::<[_; 8]>::new();
        work.extend(function.block_of(anchor).map(|block| (block, function.previous_inst(anchor))));
        'paths: while let Some((block, last)) = work.pop() {
            for inst in std::iter::successors(last, |&inst| function.previous_inst(inst)) {
                if inst != base && (budget == 0 || self.may_free(function, inst, &object)) {
                    return false;
                } else if shows_object(inst) {
                    continue 'paths;
                }
                budget -= 1;
            }
            let Some(left) = budget.checked_sub(function.incoming(block).len()) else { return false };
            budget = left;
            for from in function.predecessors(block) {
                if !entered.contains(&from) {
                    entered.push(from);
                    work.push((from, function.last_inst(from)));
                }
            }
        }
        true
    }

    /// Whether `inst` may free `object`, or let another thread do so. To free an object counts as writing to it.
    fn may_free(&self, function: &Function, inst: Value, object: &Extent) -> bool {
        let is_suspect = match *function.op(inst) {
            Op::Call { callee, signature, .. } => {
                let flags = CallEffects::of(self.module, function, callee, signature).flags;
                !(flags.has(Attribute::NoFree) && flags.has(Attribute::NoSync))
            }
            Op::Load { access, .. } | Op::Store { access, .. } => !access.is_plain(),
            Op::Atomic { .. } | Op::CompareExchange { .. } | Op::Fence { .. } | Op::Funclet { .. } => true,
            _ => false,
        };
        is_suspect && self.may_clobber(function, inst, object)
    }
}

/// How many bytes there are at `base`, if it leads to an object that lasts as long as the function runs.
fn lasting_size(module: &Module, function: &Function, base: Value) -> Option<u64> {
    match *function.op(base) {
        Op::Alloca { element, count, .. } if function.block_of(base) == Some(function.entry()) => {
            module.types.size(element)?.checked_mul(function.as_u64(count)?)
        }
        Op::Global { global, offset } => match module.globals[global].kind {
            GlobalKind::Variable { ty, .. } if module.globals[global].linkage != Linkage::ExternWeak => {
                module.types.size(ty)?.checked_sub(offset.try_into().ok()?)
            }
            _ => None,
        },
        Op::Param(index) => match module.param_attributes(function.signature, index as usize).pointee? {
            (PointeeRole::ByValue, ty) => module.types.size(ty),
            _ => None,
        },
        _ => None,
    }
}

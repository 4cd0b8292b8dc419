//! What a load reads, given the earlier operation that shows its bytes.

use midge_analysis::{HeapAction, HeapCall, Object, is_in_slot};
use midge_ir::{
    Access, AttachmentKind, Constant, ConstantKind, Flags, Function, KnownAttachment, LifetimeMarker, Module,
    Op, Type, Value, eval,
};

use crate::reshape::{Reshaper, is_reshapable};

/// The most bytes that are read from a fill.
const WIDEST: u64 = 64;

/// How to get a loaded value without the load.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Contents {
    Constant(Constant),
    /// The result of another load.
    Loaded(Value),
    /// The result of a new load.
    Reloaded,
    /// The bytes of a stored value, from an offset on.
    Stored(Value, u32),
    /// The bytes that the copy at a position in the index read, from an offset on.
    Copied {
        copy: Value,
        position: u32,
        offset: u32,
    },
}

impl Contents {
    /// What a load of `ty` reads from `offset` on in the bytes that `witness` accessed or brought into being.
    pub fn shown_by(
        module: &Module,
        function: &Function,
        witness: Value,
        position: u32,
        offset: u32,
        ty: Type,
    ) -> Option<Self> {
        match *function.op(witness) {
            Op::Store { value, .. } => {
                let stored = function.ty(value);
                // An integer has lost the provenance of a pointer, and one lane of a vector may be poison alone.
                let is_whole_bytes =
                    |ty| module.types.bits(ty) == module.types.store_size(ty).map(|size| 8 * size);
                let is_plain = |ty: Type| ty.is_scalar() && is_reshapable(module, ty) && is_whole_bytes(ty);
                let converts = is_plain(stored) && is_plain(ty) && !(ty.is_pointer() && stored.is_pointer());
                (stored == ty || converts).then_some(Self::Stored(value, offset))
            }
            Op::Fill { byte, .. } if *function.op(byte) == Op::Undef => {
                Some(Self::Constant(Constant::undef(ty)))
            }
            Op::Fill { byte, .. } => {
                let size = module.types.store_size(ty).filter(|&size| size <= WIDEST)?;
                let bytes = vec![function.as_u64(function.resolve(byte))? as u8; size as usize];
                let filled = Constant {
                    ty: module.types.array(Type::I8, size),
                    kind: ConstantKind::Bytes(bytes.into()),
                };
                eval::load(&module.types, &filled, 0, ty).map(Self::Constant)
            }
            // Reading the source instead pays only if the copy may then go, or the read fold.
            Op::Copy { destination, source, .. } => {
                let is_constant = matches!(Object::of(function, source), Object::Global(global) if module.constant_contents(global).is_some());
                ((is_constant || is_in_slot(function, destination)) && offset <= i32::MAX as u32)
                    .then_some(Self::Copied { copy: witness, position, offset })
            }
            Op::Lifetime { marker, .. } => {
                (marker == LifetimeMarker::Start).then(|| Self::Constant(Constant::undef(ty)))
            }
            Op::Call { .. } => match HeapCall::of(module, function, witness)?.action {
                HeapAction::Allocate => Some(Self::Constant(Constant::undef(ty))),
                HeapAction::AllocateZeroed if ty.is_scalar() => Some(Self::Constant(Constant::zero(ty))),
                _ => None,
            },
            _ => Some(Self::Loaded(witness)),
        }
    }

    /// The value that stands for `load`. What has to be computed goes before `anchor`, and a new load before its copy.
    pub fn materialise(self, module: &Module, function: &mut Function, load: Value, anchor: Value) -> Value {
        let ty = function.ty(load);
        match self {
            Self::Constant(constant) => function.constant(constant),
            Self::Loaded(earlier) => {
                let earlier = function.resolve(earlier);
                drop_promises(function, module, earlier);
                earlier
            }
            Self::Reloaded => {
                let Op::Load { address, access } = *function.op(load) else { unreachable!("it is a load") };
                let address = match *function.op(function.resolve(address)) {
                    op @ Op::Address { .. } => function.insert_op(anchor, op, function.ty(address)),
                    _ => function.resolve(address),
                };
                function.insert_op(anchor, Op::Load { address, access }, ty)
            }
            Self::Stored(value, offset) => match function.resolve(value) {
                value if function.ty(value) == ty => value,
                value => Reshaper { function, module, anchor }.extract(value, offset, ty),
            },
            Self::Copied { copy, offset, .. } => {
                let Op::Copy { source, source_align, .. } = *function.op(copy) else {
                    unreachable!("it was a copy")
                };
                let address = step(function, copy, source, offset);
                function.insert_op(
                    copy,
                    Op::Load { address, access: Access::plain(source_align.at_offset(offset.into())) },
                    ty,
                )
            }
        }
    }
}

/// Drops the metadata by which a load that will stand for others might give poison where they would not.
pub(super) fn drop_promises(function: &mut Function, module: &Module, load: Value) {
    use KnownAttachment::{Align, NoUndef, NonNull, Range};
    let own = function.notes(load).attachments;
    if module.metadata.attached(own, NoUndef).is_none() {
        let is_kept = |kind, _| !matches!(kind, AttachmentKind::Known(Align | NonNull | Range));
        let kept = module.metadata.filter(own, is_kept);
        if kept != own {
            function.notes_mut(load).attachments = kept;
            function.set_facts(load, None);
        }
    }
}

/// The address `offset` bytes on from `base`, within the same object, computed before `anchor`.
pub(super) fn step(function: &mut Function, anchor: Value, base: Value, offset: u32) -> Value {
    let op = Op::offset(base, offset as i32, Flags::IN_BOUNDS | Flags::NO_WRAP);
    if offset == 0 { base } else { function.insert_op(anchor, op, function.ty(base)) }
}

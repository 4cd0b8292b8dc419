//! What is checked and normalised outside instructions: types, attributes and metadata.

use midge_ir::{
    AttachmentKind, AttachmentsId, Attributes, AttributesId, FieldValue, Int, MemoryEffects, MetadataOperand,
    Module, Node, NodeData, Region, Touch, Type,
};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::{Fault, Result, fault, show};
use crate::limits;

/// Checks that values can have the type `ty`, which stands at `at`.
#[inline(always)]
pub fn check_value_type(module: &Module, at: usize, ty: Type) -> Result<()> {
    if !ty.is_scalar()
        && (matches!(ty, Type::VOID | Type::LABEL | Type::METADATA) || module.types.as_function(ty).is_some())
    {
        return Err(no_value(module, at, ty));
    }
    Ok(())
}

#[cold]
fn no_value(module: &Module, at: usize, ty: Type) -> Box<Fault> {
    fault(at, format!("no value can have type {}", show(module, ty)))
}

/// The fault of the type, constant or node at `at`, which is beyond [`limits::NESTING`].
#[cold]
pub fn too_deep(at: usize) -> Box<Fault> {
    fault(at, format!("this nests more than {} levels deep, or contains itself", limits::NESTING))
}

/// The effects that an attribute from before `memory(...)` allows a function.
pub fn old_effects(word: &[u8]) -> Option<MemoryEffects> {
    let only = |region| MemoryEffects::NONE.with(region, Touch::all());
    Some(match word {
        b"readnone" => MemoryEffects::NONE,
        b"readonly" => MemoryEffects::everywhere(Touch::READ),
        b"writeonly" => MemoryEffects::everywhere(Touch::WRITE),
        b"argmemonly" => only(Region::Arguments),
        b"inaccessiblememonly" => only(Region::Inaccessible),
        b"inaccessiblemem_or_argmemonly" => only(Region::Arguments) | only(Region::Inaccessible),
        _ => return None,
    })
}

/// The handle of `attributes`, whose strings may be in any order.
pub fn intern_attributes(module: &Module, mut attributes: Attributes) -> AttributesId {
    // Of two values for one key, the later holds.
    attributes.strings.reverse();
    attributes.strings.sort_by(|a, b| a.0.cmp(&b.0));
    attributes.strings.dedup_by(|a, b| a.0 == b.0);
    module.attributes.intern(attributes)
}

/// `number` as the field of a debug node.
pub fn integer_field(module: &Module, number: &BigInt) -> FieldValue<'static> {
    let fitted =
        u64::try_from(number).map(FieldValue::Number).or(i64::try_from(number).map(FieldValue::Negative));
    fitted.unwrap_or_else(|_| {
        let leaf = MetadataOperand::Constant(Int::from_big(number.bits() as u32 + 1, number).into());
        FieldValue::Node(module.metadata.intern(NodeData::Leaf(Box::new(leaf))))
    })
}

/// The sets of attachments that one thread has interned. Looking here takes no lock and allocates nothing.
#[derive(Default)]
pub struct AttachmentCache {
    singles: FxHashMap<(AttachmentKind, Node), AttachmentsId>,
    others: FxHashMap<Box<[(AttachmentKind, Node)]>, AttachmentsId>,
}

impl AttachmentCache {
    #[inline]
    pub fn intern(&mut self, module: &Module, set: &[(AttachmentKind, Node)]) -> AttachmentsId {
        let attachments = &module.metadata.attachments;
        match *set {
            [] => AttachmentsId::NONE,
            [only] => *self.singles.entry(only).or_insert_with(|| attachments.intern(set.into())),
            _ if let Some(&known) = self.others.get(set) => known,
            _ => *self.others.entry(set.into()).or_insert(attachments.intern(set.into())),
        }
    }
}

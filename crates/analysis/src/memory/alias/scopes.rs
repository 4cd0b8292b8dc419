//! Alias scopes: what `noalias` parameters said of the accesses in a function that has been inlined.
//!
//! Each such parameter has a scope. An access lists under `!alias.scope` the one that it goes through, and under
//! `!noalias` those that it does not. That holds for one run of the copy, so scopes are made only for a copy that runs
//! at most once in a call of its function. Scopes from elsewhere may not be like that, and are ignored.

use midge_ir::{AttachmentKind, AttachmentsId, KnownAttachment, Metadata, MetadataOperand, Node, NodeData};

const PREFIX: &str = "midge.scope.";

/// One `noalias` parameter of one inlined call. Its number is its own within the function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct AliasScope(pub u32);

impl AliasScope {
    /// The scopes that accesses with `attachments` go through, or with [`KnownAttachment::NoAlias`], do not.
    pub fn listed(
        metadata: &Metadata,
        attachments: AttachmentsId,
        kind: KnownAttachment,
    ) -> impl Iterator<Item = Self> {
        let list = metadata.attached(attachments, kind).and_then(|list| metadata.operands(list));
        list.into_iter().flatten().filter_map(|scope| {
            let [MetadataOperand::String(name), _] = metadata.operands(scope.as_node()?)? else {
                return None;
            };
            str::from_utf8(name.strip_prefix(PREFIX.as_bytes())?).ok()?.parse().ok().map(Self)
        })
    }

    /// `attachments`, for an access that goes `through` one scope and is `apart` from others.
    pub fn attach(
        metadata: &Metadata,
        attachments: AttachmentsId,
        through: Option<Self>,
        apart: &[Self],
    ) -> AttachmentsId {
        let lists = [(KnownAttachment::AliasScope, through.as_slice()), (KnownAttachment::NoAlias, apart)];
        let added = lists.into_iter().filter(|(_, scopes)| !scopes.is_empty()).map(|(kind, scopes)| {
            (
                AttachmentKind::Known(kind),
                tuple(metadata, scopes.iter().map(|scope| scope.node(metadata)).collect()),
            )
        });
        metadata.attachments.intern(metadata.attachments[attachments].iter().copied().chain(added).collect())
    }

    fn node(self, metadata: &Metadata) -> MetadataOperand {
        let name = |suffix: &dyn std::fmt::Display| {
            MetadataOperand::String(format!("{PREFIX}{suffix}").as_bytes().into())
        };
        let domain = tuple(metadata, [name(&"domain")].into());
        MetadataOperand::Node(tuple(metadata, [name(&self.0), MetadataOperand::Node(domain)].into()))
    }
}

fn tuple(metadata: &Metadata, operands: Box<[MetadataOperand]>) -> Node {
    metadata.intern(NodeData::Tuple { operands, distinct: false })
}

/// Whether one access goes through a scope that the other does not.
#[inline]
pub(super) fn are_apart(metadata: &Metadata, a: AttachmentsId, b: AttachmentsId) -> bool {
    [(a, b), (b, a)].into_iter().any(|(own, other)| {
        let list = |set, kind| metadata.operands(metadata.attached(set, kind)?);
        let Some([scope]) = list(own, KnownAttachment::AliasScope) else { return false };
        list(other, KnownAttachment::NoAlias).is_some_and(|apart| apart.contains(scope))
            && AliasScope::listed(metadata, own, KnownAttachment::AliasScope).next().is_some()
    })
}

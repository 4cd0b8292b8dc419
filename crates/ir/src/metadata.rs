//! Module-level metadata, and the sets of it that are attached to instructions and globals.

use crate::{Constant, Interner, PrimaryMap, Symbol, Text};

handle! {
    /// A metadata node of a module.
    Node, "node"
}

/// An operand of a metadata tuple.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum MetadataOperand {
    /// `null`.
    Null,
    /// Another node.
    Node(Node),
    /// A string, unescaped.
    String(Text),
    /// A constant.
    Constant(Constant),
}

/// The metadata nodes of a module.
#[derive(Clone, Default)]
pub struct Metadata {
    tuples: PrimaryMap<Node, Box<[MetadataOperand]>>,
    /// The named lists, such as `llvm.module.flags`.
    pub named: Vec<(Text, Vec<Node>)>,
    /// The distinct sets of attachments.
    pub attachments: Attachments,
}

impl Metadata {
    /// Adds a tuple.
    pub fn add_tuple(&mut self, operands: Box<[MetadataOperand]>) -> Node {
        self.tuples.push(operands)
    }

    /// The operands of `node`, if it is a tuple.
    pub fn operands(&self, node: Node) -> Option<&[MetadataOperand]> {
        self.tuples.get(node).map(|operands| &**operands)
    }

    /// The node of one kind in a set of attachments.
    #[inline]
    pub fn attached(&self, set: AttachmentsId, kind: KnownAttachment) -> Option<Node> {
        if set == AttachmentsId::NONE {
            return None;
        }
        self.attachments[set].iter().find(|entry| entry.0 == AttachmentKind::Known(kind)).map(|entry| entry.1)
    }

    /// The attachments of `set` that `keep` accepts.
    #[inline]
    pub fn filter(&self, set: AttachmentsId, keep: impl Fn(AttachmentKind, Node) -> bool) -> AttachmentsId {
        if set == AttachmentsId::NONE || self.attachments[set].iter().all(|&(kind, node)| keep(kind, node)) {
            return set;
        }
        self.attachments
            .intern(self.attachments[set].iter().copied().filter(|&(kind, node)| keep(kind, node)).collect())
    }

    /// The attachments that both sets have.
    #[inline]
    pub fn common(&self, a: AttachmentsId, b: AttachmentsId) -> AttachmentsId {
        if a == b { a } else { self.filter(a, |kind, node| self.attachments[b].contains(&(kind, node))) }
    }
}

keywords! {
    /// A kind of attachment that some pass understands.
    KnownAttachment {
        Tbaa = "tbaa",
        TbaaStruct = "tbaa.struct",
        Range = "range",
        NonNull = "nonnull",
        NoUndef = "noundef",
        Align = "align",
        Dereferenceable = "dereferenceable",
        InvariantLoad = "invariant.load",
        AliasScope = "alias.scope",
        NoAlias = "noalias",
        SourceLocation = "srcloc",
        AssignId = "DIAssignID",
    }
}

/// The role of an attached node.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AttachmentKind {
    /// One that some pass understands.
    Known(KnownAttachment),
    /// Any other, by name.
    Other(Symbol),
}

handle! {
    /// A set of attachments in [`Metadata::attachments`].
    AttachmentsId, "attachments"
}

impl AttachmentsId {
    /// The empty set.
    pub const NONE: Self = Self(0);
}

/// The table of attachment sets.
#[derive(Clone)]
pub struct Attachments(Interner<AttachmentsId, Box<[(AttachmentKind, Node)]>>);

impl Default for Attachments {
    fn default() -> Self {
        Self(Interner::starting_with([].into()))
    }
}

impl std::ops::Deref for Attachments {
    type Target = Interner<AttachmentsId, Box<[(AttachmentKind, Node)]>>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

//! Module-level metadata, and the sets of it that are attached to instructions and globals.
//!
//! A node is either *listed*, with a place in the module's order, or *inline*: interned by content,
//! which any thread may do, and written out in full wherever it is used.

use crate::{
    Constant, DebugExpression, Description, DescriptionKind, EntityRef, FieldValue, Interner, LocationData,
    PackedOption, Symbol, Text,
};

handle! {
    /// A metadata node of a module.
    Node, "node"
}

impl Node {
    const INLINE: u32 = 1 << 31;

    /// Whether the node is known by its content alone. Such handles follow no dependable order.
    #[inline]
    pub fn is_inline(self) -> bool {
        self.0 & Self::INLINE != 0
    }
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

impl MetadataOperand {
    /// The node, if this is one.
    #[inline]
    pub fn as_node(&self) -> Option<Node> {
        match *self {
            Self::Node(node) => Some(node),
            _ => None,
        }
    }
}

/// What a [`Node`] holds.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum NodeData {
    /// A list of operands.
    Tuple {
        /// The operands.
        operands: Box<[MetadataOperand]>,
        /// Whether it differs from every other tuple with the same operands.
        distinct: bool,
    },
    /// A `DILocation`. Those that instructions use are copied into their functions.
    Location(LocationData<Node>),
    /// A `DIExpression`.
    Expression(Box<DebugExpression>),
    /// Any other piece of debug information.
    Description(Description),
    /// A string or constant in a place that takes only nodes. It is always [inline](Node::is_inline).
    Leaf(Box<MetadataOperand>),
}

impl NodeData {
    fn local_scope(&self) -> Option<Node> {
        if let Self::Description(description) = self { description.local_scope() } else { None }
    }

    /// Calls `visit` on each node that this one refers to.
    pub fn for_each_node(&self, mut visit: impl FnMut(Node)) {
        match self {
            Self::Tuple { operands, .. } => {
                operands.iter().filter_map(MetadataOperand::as_node).for_each(visit)
            }
            Self::Location(location) => {
                visit(location.scope);
                location.inlined_at.map(visit);
            }
            Self::Expression(_) => {}
            Self::Description(description) => {
                for (_, value) in description.fields() {
                    if let FieldValue::Node(node) = value {
                        visit(node);
                    }
                }
            }
            Self::Leaf(operand) => operand.as_node().into_iter().for_each(visit),
        }
    }
}

/// The metadata nodes of a module.
#[derive(Clone, Default)]
pub struct Metadata {
    listed: Vec<NodeData>,
    /// For each listed node that lies in a local scope, the outermost scope around it.
    outermost: Vec<PackedOption<Node>>,
    inline: Interner<Node, NodeData>,
    /// The named lists, such as `llvm.module.flags`.
    pub named: Vec<(Text, Vec<Node>)>,
    /// The distinct sets of attachments.
    pub attachments: Attachments,
}

impl Metadata {
    /// The nodes of the list called `name`, which is empty if there is none.
    pub fn list_named(&self, name: &str) -> &[Node] {
        self.named.iter().find(|(list, _)| **list == *name.as_bytes()).map_or(&[], |(_, nodes)| nodes)
    }

    /// Makes `nodes` the listed nodes, each with its position as its handle.
    pub fn set_nodes(&mut self, nodes: Vec<NodeData>) {
        self.outermost = nodes.iter().map(|data| data.local_scope().into()).collect();
        self.listed = nodes;
        // Point each scope straight at the outermost one. Cutting each link on the way up ends any cycle.
        let mut path = Vec::new();
        for start in 0..self.listed.len() {
            let mut outer = Node::new(start);
            while let Some(next) = self.outermost.get_mut(outer.index()).and_then(PackedOption::take) {
                path.push(std::mem::replace(&mut outer, next));
            }
            for inner in path.drain(..).filter(|&inner| inner != outer) {
                self.outermost[inner.index()] = outer.into();
            }
        }
    }

    /// The number of listed nodes, whose handles run from zero.
    #[inline]
    pub fn listed_count(&self) -> usize {
        self.listed.len()
    }

    /// Adds a listed tuple.
    pub fn add_tuple(&mut self, operands: Box<[MetadataOperand]>) -> Node {
        self.add(NodeData::Tuple { operands, distinct: false })
    }

    /// Adds a listed node, which unlike an [interned](Self::intern) one may be distinct.
    pub fn add(&mut self, data: NodeData) -> Node {
        let beyond = |scope: Node| self.outermost.get(scope.index()).and_then(|outer| outer.expand());
        let outer = data.local_scope().map(|scope| beyond(scope).unwrap_or(scope));
        self.outermost.push(outer.into());
        self.listed.push(data);
        Node::new(self.listed.len() - 1)
    }

    /// Gives the listed `node` other contents, which must lie in the same local scope, if any.
    pub fn replace(&mut self, node: Node, data: NodeData) {
        debug_assert_eq!(self.listed[node.index()].local_scope(), data.local_scope());
        self.listed[node.index()] = data;
    }

    /// The [inline](Node::is_inline) node that holds `data`, which may not be distinct.
    pub fn intern(&self, data: NodeData) -> Node {
        Node(self.inline.intern(data).0 | Node::INLINE)
    }

    /// What `node` holds.
    #[inline]
    pub fn node(&self, node: Node) -> &NodeData {
        if node.is_inline() { &self.inline[Node(node.0 & !Node::INLINE)] } else { &self.listed[node.index()] }
    }

    /// The operands of `node`, if it is a tuple.
    #[inline]
    pub fn operands(&self, node: Node) -> Option<&[MetadataOperand]> {
        match self.node(node) {
            NodeData::Tuple { operands, .. } => Some(operands),
            _ => None,
        }
    }

    /// The `DISubprogram` that `scope` is or lies in. It also answers for a local variable or a label.
    pub fn subprogram_of(&self, mut scope: Node) -> Option<Node> {
        // A listed scope is one step from its subprogram; only inline ones, which are rare, take more.
        for _ in 0..64 {
            scope = match self.outermost.get(scope.index()).map(|outer| outer.expand()) {
                Some(Some(outer)) => outer,
                _ if self.description(scope)?.kind == DescriptionKind::Subprogram => return Some(scope),
                Some(None) => break,
                None => self.node(scope).local_scope()?,
            };
        }
        None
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

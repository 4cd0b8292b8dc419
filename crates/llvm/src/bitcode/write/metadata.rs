//! The module's nodes, and mentions of metadata.

use midge_ir::{AttachmentKind, AttachmentsId, LocationData, MetadataOperand, Node, NodeData};
use smallvec::SmallVec;

use super::draft::{Draft, Id, Symbol};
use super::piece::Piece;
use crate::bitcode::codes::{EXPRESSION_VERSION, metadata};
use crate::lower::Mention;

impl<'a> Piece<'a> {
    /// The id of `node`. A leaf that names a global which has been removed has none.
    #[inline]
    pub fn optional_node(&mut self, node: Node) -> Option<Id> {
        self.marker.mark(Mention::Node(node));
        if !node.is_inline() {
            return Some(Id::of_listed(node));
        }
        match self.module.metadata.node(node) {
            NodeData::Leaf(operand) => self.operand(operand),
            _ => Some(self.symbols.id(Symbol::Node(node))),
        }
    }

    /// The same where there must be an id, for which an empty tuple will do.
    #[inline]
    pub fn node(&mut self, node: Node) -> Id {
        self.optional_node(node).unwrap_or_else(|| {
            let empty = self.module.metadata.intern(NodeData::Tuple { operands: [].into(), distinct: false });
            self.symbols.id(Symbol::Node(empty))
        })
    }

    pub fn operand(&mut self, operand: &'a MetadataOperand) -> Option<Id> {
        match operand {
            &MetadataOperand::Node(node) => self.optional_node(node),
            MetadataOperand::String(text) => Some(self.symbols.id(Symbol::Text(text))),
            MetadataOperand::Constant(constant) if !self.selection.is_dangling(constant) => {
                Some(self.symbols.id(Symbol::Constant(constant.clone())))
            }
            MetadataOperand::Constant(_) | MetadataOperand::Null => None,
        }
    }

    /// Drafts the record of `node`.
    pub fn define_node(&mut self, draft: &mut Draft, node: Node) {
        match self.selection.node(node) {
            NodeData::Tuple { operands, distinct } => {
                operands.iter().for_each(|operand| _ = draft.optional(self.operand(operand)));
                draft.end(if *distinct { metadata::DISTINCT_TUPLE } else { metadata::TUPLE });
            }
            NodeData::Location(data) => {
                let call = data.inlined_at.map(|call| self.node(call));
                self.define_location(draft, data, call);
            }
            NodeData::Expression(expression) => {
                draft.number(EXPRESSION_VERSION << 1);
                for operation in expression.all_operations() {
                    draft
                        .number(operation.op.0)
                        .numbers(operation.arguments.into_iter().take(operation.op.arity()));
                }
                draft.end(metadata::EXPRESSION);
            }
            NodeData::Description(description) => self.define_description(draft, description),
            NodeData::Leaf(_) => self.refuse("a string or a constant as a listed node"),
        }
    }

    /// Drafts the node for a location that is inlined at `call`.
    pub fn define_location<Call: midge_ir::ReservedValue>(
        &mut self,
        draft: &mut Draft,
        data: &LocationData<Call>,
        call: Option<Id>,
    ) {
        draft.number(data.distinct).number(data.line).number(data.column).id(self.node(data.scope));
        draft.optional(call).number(data.implicit).end(metadata::LOCATION);
    }

    /// Drafts a kind of attachment and the id of what is attached.
    pub fn attach(&mut self, draft: &mut Draft, kind: &'a [u8], id: Id) {
        draft.id(self.symbols.id(Symbol::AttachmentKind(kind))).id(id);
    }

    /// The same for each attachment in `set`.
    #[inline]
    pub fn attachments(&mut self, draft: &mut Draft, set: AttachmentsId) {
        match self.sets.get(&set) {
            Some(ids) => _ = ids.iter().copied().fold(draft, Draft::id),
            None => self.new_attachments(draft, set),
        }
    }

    fn new_attachments(&mut self, draft: &mut Draft, set: AttachmentsId) {
        let (module, mut ids) = (self.module, SmallVec::new());
        for &(kind, node) in &module.metadata.attachments[set] {
            let name = match kind {
                AttachmentKind::Known(kind) => kind.keyword().as_bytes(),
                AttachmentKind::Other(name) => &module.symbols[name],
            };
            ids.extend([self.symbols.id(Symbol::AttachmentKind(name)), self.node(node)]);
        }
        self.sets.entry(set).or_insert(ids).iter().copied().fold(draft, Draft::id);
    }
}

//! Metadata nodes and attachments.

use midge_ir::{
    AttachmentKind, AttachmentsId, KnownAttachment, LocationData, MetadataOperand, Node, NodeData, Text,
};

use super::cursor::Result;
use super::parser::Parser;
use crate::spelling::unescape;

impl<'a> Parser<'a> {
    /// A `!0 = ...` item.
    pub fn node_definition(&mut self) -> Result<NodeData> {
        self.id()?;
        self.expect(b'=')?;
        let distinct = self.eat_word("distinct");
        self.node_data(distinct)
    }

    /// A `!name = !{...}` item.
    pub fn named_list(&mut self) -> Result<(Text, Vec<Node>)> {
        let name = unescape(self.metadata_name()?).into();
        b"=!{".iter().try_for_each(|&byte| self.expect(byte))?;
        Ok((name, self.list(b'}', Self::node)?))
    }

    /// A node, by number or written out.
    #[inline(always)]
    pub fn node(&mut self) -> Result<Node> {
        if self.peek() == b'!'
            && let Some((number, length)) = self.peek_digits(1)
        {
            let node = number.try_into().ok().and_then(|number| self.index.node(number));
            let node = node.ok_or_else(|| self.blame(self.at, "is not defined"))?;
            self.advance(length);
            return Ok(node);
        }
        self.inline_node()
    }

    fn inline_node(&mut self) -> Result<Node> {
        // Most debug records have this one.
        const EMPTY: &[u8] = b"!DIExpression()";
        let is_empty = self.rest().starts_with(EMPTY);
        if let (true, Some(node)) = (is_empty, self.caches.empty_expression) {
            self.advance(EMPTY.len());
            return Ok(node);
        }
        let data = self.nested(|parser| parser.node_data(false))?;
        let metadata = &self.module.metadata;
        let node = *self.caches.nodes.entry(data).or_insert_with_key(|data| metadata.intern(data.clone()));
        if is_empty {
            self.caches.empty_expression = Some(node);
        }
        Ok(node)
    }

    fn node_data(&mut self, distinct: bool) -> Result<NodeData> {
        let start = self.at;
        if self.peek() != b'!' {
            return Err(self.expected("a metadata node"));
        } else if !self.peek_second().is_ascii_alphabetic() {
            self.advance(1);
            return self.tuple(distinct);
        }
        let name = self.metadata_name()?;
        if name == b"DIArgList" || !(name.starts_with(b"DI") || name == b"GenericDINode") {
            return Err(self.blame(start, "is not a kind of node that can stand here"));
        }
        self.expect(b'(')?;
        match name {
            b"DILocation" => self.location_fields(start, distinct),
            b"DIExpression" => self.dwarf_expression(start),
            _ => self.description(name, distinct),
        }
    }

    /// Operands between braces.
    pub fn tuple(&mut self, distinct: bool) -> Result<NodeData> {
        self.expect(b'{')?;
        let operands: Vec<_> = self.list(b'}', Self::metadata_operand)?;
        Ok(NodeData::Tuple { operands: operands.into(), distinct })
    }

    fn metadata_operand(&mut self) -> Result<MetadataOperand> {
        Ok(match (self.peek(), self.peek_second()) {
            (b'!', b'"') => {
                self.at += 1;
                MetadataOperand::String(self.string()?)
            }
            (b'!', _) => MetadataOperand::Node(self.node()?),
            _ if self.eat_word("null") => MetadataOperand::Null,

            _ => MetadataOperand::Constant(self.typed_constant()?),
        })
    }

    /// A node, string or constant, as a node.
    pub fn metadata_argument(&mut self) -> Result<Node> {
        Ok(match self.metadata_operand()? {
            MetadataOperand::Node(node) => node,
            leaf => self.module.metadata.intern(NodeData::Leaf(Box::new(leaf))),
        })
    }

    fn location_fields(&mut self, start: usize, distinct: bool) -> Result<NodeData> {
        let (mut line, mut column, mut implicit, mut scope, mut inlined_at) = (0, 0, false, None, None);
        self.list::<(), _>(b')', |parser| {
            let field_start = parser.at;
            match parser.eat_field().unwrap_or_default() {
                b"line" => line = parser.number()?,
                b"column" => column = parser.number()?,
                b"scope" => scope = Some(parser.node()?),
                b"inlinedAt" if parser.eat_word("null") => {}
                b"inlinedAt" => inlined_at = Some(parser.node()?),
                b"isImplicitCode" => implicit = parser.truth()?,
                b"atomGroup" | b"atomRank" => _ = parser.number::<u64>()?,
                _ => return Err(parser.blame(field_start, "is not a field of a location")),
            }
            Ok(())
        })?;
        let scope = scope.ok_or_else(|| self.error(start, "this location has no scope"))?;
        Ok(NodeData::Location(LocationData {
            line,
            column,
            implicit,
            distinct,
            scope,
            inlined_at: inlined_at.into(),
        }))
    }

    /// The kind of attachment that is spelt `!name`.
    #[inline]
    pub fn attachment_kind(&mut self, name: &'a [u8]) -> AttachmentKind {
        KnownAttachment::from_keyword(name).map(AttachmentKind::Known).unwrap_or_else(|| {
            let intern = || self.module.symbols.intern(unescape(name).into());
            AttachmentKind::Other(*self.caches.attachment_kinds.entry(name).or_insert_with(intern))
        })
    }

    #[inline]
    pub fn intern_attachments(&mut self, set: &[(AttachmentKind, Node)]) -> AttachmentsId {
        self.caches.attachments.intern(self.module, set)
    }
}

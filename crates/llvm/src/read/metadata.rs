//! Metadata nodes and attachments.
//!
//! Tuples and locations are decoded. Every other debug node is copied field by field, with LLVM's
//! spacing, into a template that the printer fills in.

use midge_ir::{
    AttachmentKind, AttachmentsId, Description, DescriptionKind, FloatKind, KnownAttachment, LocationData,
    MetadataOperand, Node, NodeData, Text,
};

use super::cursor::Result;
use super::parser::Parser;
use crate::spelling::{Spell, all, needs_no_escape, unescape};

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
            self.expect(b'{')?;
            let operands: Vec<_> = self.list(b'}', Self::metadata_operand)?;
            return Ok(NodeData::Tuple { operands: operands.into(), distinct });
        }
        let kind = self.metadata_name()?;
        if kind == b"DIArgList" || !(kind.starts_with(b"DI") || kind == b"GenericDINode") {
            return Err(self.blame(start, "is not a kind of node that can stand here"));
        }
        self.expect(b'(')?;
        if kind == b"DILocation" {
            return self.location_fields(start, distinct);
        }
        let mark = self.templates.len();
        let kind = self.description_fields(kind, distinct);
        let template = self.templates[mark..].into();
        self.templates.truncate(mark);
        Ok(NodeData::Description(Description { kind: kind?, template }))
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
                b"isImplicitCode" => {
                    implicit =
                        parser.known("`true` or `false`", |word| str::from_utf8(word).ok()?.parse().ok())?;
                }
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

    fn description_fields(&mut self, name: &[u8], distinct: bool) -> Result<DescriptionKind> {
        let is_local =
            matches!(name, b"DILexicalBlock" | b"DILexicalBlockFile" | b"DILocalVariable" | b"DILabel");
        let mut kind =
            if name == b"DISubprogram" { DescriptionKind::Subprogram } else { DescriptionKind::Other };
        self.templates.put(if distinct { "distinct !" } else { "!" }).put(name).put("(");
        let empty = self.templates.len();
        self.list::<(), _>(b')', |parser| {
            let (before, field) = (parser.templates.len(), parser.eat_field());
            if before > empty {
                parser.templates.put(", ");
            }
            if let Some(field) = field {
                parser.templates.put(field).put(": ");
            }
            match (parser.field_value()?, field) {
                (Some(scope), Some(b"scope")) if is_local => kind = DescriptionKind::Within(scope),
                // Locations lose their atoms, so the line table must not rely on them.
                (_, Some(b"keyInstructions")) => parser.templates.truncate(before),
                _ => {}
            }
            Ok(())
        })?;
        self.templates.push(b')');
        Ok(kind)
    }

    /// Copies the value of a field, and returns it if it is a node.
    #[inline]
    fn field_value(&mut self) -> Result<Option<Node>> {
        let node = match self.peek() {
            b'!' if self.peek_second() != b'"' => self.node()?,
            b'"' => {
                match self.raw_string()? {
                    plain if all(plain, needs_no_escape) => self.templates.put("\"").put(plain).put("\""),
                    escaped => self.templates.string(&unescape(escaped)),
                };
                return Ok(None);
            }
            b'{' => return self.nested(Self::operand_list).map(|()| None),
            b'!' | b'%' | b'[' | b'<' => self.metadata_argument()?,
            b'a'..=b'z' if self.sees_scalar_type() => self.metadata_argument()?,
            _ => return self.copy_words().map(|()| None),
        };
        Description::push_hole(&mut self.templates, node);
        Ok(Some(node))
    }

    fn sees_scalar_type(&self) -> bool {
        let word = self.peek_word();
        matches!(word, b"ptr" | [b'i', b'0'..=b'9', ..]) || FloatKind::from_keyword(word).is_some()
    }

    /// The `{...}` of a `GenericDINode`.
    fn operand_list(&mut self) -> Result<()> {
        self.advance(1);
        let mut separator = "";
        self.templates.push(b'{');
        self.list::<(), _>(b'}', |parser| {
            parser.templates.put(std::mem::replace(&mut separator, ", "));
            parser.field_value().map(drop)
        })?;
        self.templates.push(b'}');
        Ok(())
    }

    /// Copies a number or a keyword, or several with `|` between them.
    #[inline]
    fn copy_words(&mut self) -> Result<()> {
        loop {
            let word = self.known("the value of a field", |word| (!word.is_empty()).then_some(word))?;
            self.templates.put(word);
            if !self.eat(b'|') {
                return Ok(());
            }
            self.templates.put(" | ");
        }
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
        let attachments = &self.module.metadata.attachments;
        match *set {
            [] => AttachmentsId::NONE,
            [only] => {
                *self.caches.single_attachments.entry(only).or_insert_with(|| attachments.intern(set.into()))
            }
            _ if let Some(&known) = self.caches.attachments.get(set) => known,
            _ => *self.caches.attachments.entry(set.into()).or_insert(attachments.intern(set.into())),
        }
    }
}

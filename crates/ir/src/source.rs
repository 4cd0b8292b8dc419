//! Looking inside debug information: names, files, sizes and expressions.
//!
//! A [`Description`] is kept as text, so each question scans one. Only tools and debug records ask.

use std::borrow::Cow;
use std::ops::Range;

use crate::{Description, DescriptionKind, Metadata, Node, NodeData};

/// How many typedefs and qualifiers are looked through to find a size.
const DEEPEST_TYPE: usize = 32;

/// The bytes that the inside of one of LLVM's quoted strings stands for.
#[inline]
pub fn unescape(escaped: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', escaped).is_none() {
        return escaped.into();
    }
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(escaped.len());
    let mut rest = escaped;
    loop {
        let (byte, length) = match rest {
            [] => return bytes.into(),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high << 4 | low) as u8, 3)
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

impl Description {
    /// What follows `name: ` in the run of text that holds that field, and the node after that run.
    fn after_field(&self, name: &str) -> Option<(&[u8], Option<Node>)> {
        self.parts().find_map(|(text, node)| {
            let mut at = 0;
            loop {
                at += memchr::memchr2(b':', b'"', &text[at..])? + 1;
                match text[at - 1] {
                    b'"' => at += memchr::memchr(b'"', &text[at..])? + 1,
                    _ if matches!(text[..at - 1].strip_suffix(name.as_bytes()), Some([.., b'(' | b' '])) => {
                        return Some((text[at..].trim_ascii_start(), node));
                    }
                    _ => {}
                }
            }
        })
    }
}

impl Metadata {
    fn description(&self, node: Node) -> Option<&Description> {
        match self.node(node) {
            NodeData::Description(description) => Some(description),
            _ => None,
        }
    }

    /// The field `name` of the debug node `node`, if it is another node.
    pub fn node_field(&self, node: Node, name: &str) -> Option<Node> {
        let (text, next) = self.description(node)?.after_field(name)?;
        next.filter(|_| text.is_empty())
    }

    /// The same for a number.
    pub fn number_field(&self, node: Node, name: &str) -> Option<u64> {
        let (text, _) = self.description(node)?.after_field(name)?;
        str::from_utf8(text.split(|byte| !byte.is_ascii_digit()).next()?).ok()?.parse().ok()
    }

    /// The same for a string.
    pub fn string_field(&self, node: Node, name: &str) -> Option<Cow<'_, [u8]>> {
        let (text, _) = self.description(node)?.after_field(name)?;
        text.strip_prefix(b"\"")?.split(|&byte| byte == b'"').next().map(unescape)
    }

    /// The file that `scope` lies in.
    pub fn source_file(&self, scope: Node) -> Option<SourceFile<'_>> {
        let file =
            self.node_field(scope, "file").or_else(|| self.node_field(self.subprogram_of(scope)?, "file"))?;
        let folder = self.string_field(file, "directory").unwrap_or_default();
        Some(SourceFile { folder, name: self.string_field(file, "filename")? })
    }

    /// The size of a source variable, in bits.
    pub fn variable_bits(&self, variable: Node) -> Option<u64> {
        let mut ty = self.node_field(variable, "type")?;
        for _ in 0..DEEPEST_TYPE {
            if let Some(bits @ 1..) = self.number_field(ty, "size") {
                return Some(bits);
            }
            let is_derived = self.description(ty)?.template.starts_with(b"!DIDerivedType(");
            ty = self.node_field(ty, "baseType").filter(|_| is_derived)?;
        }
        None
    }

    /// The parts of `node`, if it is a `DIExpression`.
    pub fn expression(&self, node: Node) -> Option<DebugExpression<'_>> {
        let all = self.description(node)?.template.strip_prefix(b"!DIExpression(")?.strip_suffix(b")")?;
        if all.is_empty() {
            return Some(DebugExpression::default());
        }
        let all = str::from_utf8(all).ok()?;
        let mut words = all.rsplitn(4, ',').map(str::trim_ascii_start);
        let [Some(size), Some(start), Some("DW_OP_LLVM_fragment"), rest] = [(); 4].map(|()| words.next())
        else {
            return Some(DebugExpression { operations: all, fragment: None });
        };
        let start: u64 = start.parse().ok()?;
        let fragment = Some(start..start.checked_add(size.parse().ok()?)?);
        Some(DebugExpression { operations: rest.unwrap_or_default(), fragment })
    }

    /// The node for `expression`.
    pub fn intern_expression(&self, expression: &DebugExpression) -> Node {
        let template = expression.to_string().into_bytes().into();
        self.intern(NodeData::Description(Description { kind: DescriptionKind::Other, template }))
    }
}

/// A source file, as the front end names it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SourceFile<'a> {
    /// The folder that the front end ran in.
    pub folder: Cow<'a, [u8]>,
    /// The path from there, unless it is absolute.
    pub name: Cow<'a, [u8]>,
}

/// What a debugger does to the operands of a record, and which part of the variable the result is.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct DebugExpression<'a> {
    /// DWARF operations as LLVM spells them, with commas between them.
    pub operations: &'a str,
    /// The variable's bits that are described, unless all are.
    pub fragment: Option<Range<u64>>,
}

/// As LLVM spells it.
impl std::fmt::Display for DebugExpression<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "!DIExpression({}", self.operations)?;
        if let Some(Range { start, end }) = self.fragment {
            let comma = if self.operations.is_empty() { "" } else { ", " };
            write!(f, "{comma}DW_OP_LLVM_fragment, {start}, {}", end - start)?;
        }
        f.write_str(")")
    }
}

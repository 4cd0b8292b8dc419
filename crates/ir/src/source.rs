//! Looking inside debug information: names, files, sizes and expressions.

use crate::{DebugExpression, Description, DescriptionKind, Field, FieldValue, Metadata, Node, NodeData};

/// How many typedefs and qualifiers are looked through to find a size.
const DEEPEST_TYPE: usize = 32;

impl Metadata {
    /// What `node` holds, if it is a description.
    #[inline]
    pub fn description(&self, node: Node) -> Option<&Description> {
        match self.node(node) {
            NodeData::Description(description) => Some(description),
            _ => None,
        }
    }

    /// A field of the debug node `node`, if that holds another node.
    pub fn node_field(&self, node: Node, field: Field) -> Option<Node> {
        self.description(node)?.node(field)
    }

    /// The same for a number.
    pub fn number_field(&self, node: Node, field: Field) -> Option<u64> {
        if let FieldValue::Number(number) = self.description(node)?.get(field)? { Some(number) } else { None }
    }

    /// The same for a string.
    pub fn string_field(&self, node: Node, field: Field) -> Option<&[u8]> {
        if let FieldValue::Text(text) = self.description(node)?.get(field)? { Some(text) } else { None }
    }

    /// The file that `scope` lies in.
    pub fn source_file(&self, scope: Node) -> Option<SourceFile<'_>> {
        let file_of = |node| self.node_field(node, Field::File);
        let file = file_of(scope).or_else(|| file_of(self.subprogram_of(scope)?))?;
        let folder = self.string_field(file, Field::Directory).unwrap_or_default();
        Some(SourceFile { folder, name: self.string_field(file, Field::Filename)? })
    }

    /// The size of a source variable, in bits.
    pub fn variable_bits(&self, variable: Node) -> Option<u64> {
        let mut ty = self.node_field(variable, Field::Type)?;
        for _ in 0..DEEPEST_TYPE {
            if let Some(bits @ 1..) = self.number_field(ty, Field::Size) {
                return Some(bits);
            }
            ty = self
                .description(ty)
                .filter(|ty| ty.kind == DescriptionKind::DerivedType)?
                .node(Field::BaseType)?;
        }
        None
    }

    /// What `node` holds, if it is an expression.
    #[inline]
    pub fn expression(&self, node: Node) -> Option<&DebugExpression> {
        match self.node(node) {
            NodeData::Expression(expression) => Some(expression),
            _ => None,
        }
    }

    /// The node for `expression`.
    pub fn intern_expression(&self, expression: DebugExpression) -> Node {
        self.intern(NodeData::Expression(Box::new(expression)))
    }
}

/// A source file, as the front end names it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct SourceFile<'a> {
    /// The folder that the front end ran in.
    pub folder: &'a [u8],
    /// The path from there, unless it is absolute.
    pub name: &'a [u8],
}

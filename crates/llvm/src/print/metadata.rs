//! Metadata nodes and attachments.

use midge_ir::{
    AttachmentKind, AttachmentsId, EntityRef, Function, LocationData, MetadataOperand, Node, NodeData,
    ReservedValue,
};

use super::printer::Printer;
use crate::lower::{LocalNode, LocalNodes, Selection};
use crate::spelling::{Spell, is_name_byte};

impl Printer<'_> {
    /// A mention of `node`.
    #[inline]
    pub fn node(&mut self, node: Node) -> &mut Self {
        if node.is_inline() {
            return self.node_data(self.module.metadata.node(node));
        }
        let number = self.node_numbers.get(node.index()).copied().unwrap_or(node.as_u32());
        self.put("!").number(number)
    }

    /// The definition of the listed node at `position`.
    pub fn listed_node(&mut self, position: usize) {
        let (node, module) = (Node::new(position), self.module);
        self.node(node).put(" = ").node_data(module.metadata.node(node)).put("\n");
    }

    fn node_data(&mut self, data: &NodeData) -> &mut Self {
        match data {
            NodeData::Tuple { operands, distinct } => {
                self.put_if(*distinct, "distinct ").put("!{").list(operands, Self::metadata_operand).put("}")
            }
            NodeData::Location(location) => self.location(location, Self::node),
            NodeData::Expression(expression) => self.dwarf_expression(expression),
            NodeData::Description(description) => self.description(description),
            NodeData::Leaf(operand) => self.metadata_operand(operand),
        }
    }

    pub fn metadata_operand(&mut self, operand: &MetadataOperand) -> &mut Self {
        match operand {
            &MetadataOperand::Node(node) => self.node(node),
            MetadataOperand::String(text) => self.put("!").string(text),
            MetadataOperand::Constant(constant) if !Selection::from(self.module).is_dangling(constant) => {
                self.typed_constant(constant)
            }
            MetadataOperand::Constant(_) | MetadataOperand::Null => self.put("null"),
        }
    }

    #[inline]
    fn location<Call: ReservedValue + Copy>(
        &mut self,
        location: &LocationData<Call>,
        print_call: impl FnOnce(&mut Self, Call) -> &mut Self,
    ) -> &mut Self {
        self.put_if(location.distinct, "distinct ").put("!DILocation(line: ").number(location.line);
        if location.column != 0 {
            self.put(", column: ").number(location.column);
        }
        self.put(", scope: ").node(location.scope);
        if let Some(call) = location.inlined_at.expand() {
            print_call(self.put(", inlinedAt: "), call);
        }
        self.put_if(location.implicit, ", isImplicitCode: true").put(")")
    }

    /// The definitions of the nodes that `function` owns.
    pub fn local_nodes(&mut self, function: &Function, nodes: &LocalNodes) {
        for (number, &node) in (nodes.first..).zip(&nodes.order) {
            self.put("!").number(number).put(" = ");
            match node {
                LocalNode::Location(location) => {
                    self.location(&function.locations[location], |printer, call| {
                        printer.put("!").number(nodes.location(call))
                    });
                }
                LocalNode::Loop(id) => {
                    self.put("distinct !{!").number(number);
                    for &location in &function.loop_hints[id].range {
                        self.put(", !").number(nodes.location(location));
                    }
                    for &property in &function.loop_hints[id].properties {
                        self.put(", ").node(property);
                    }
                    self.put("}");
                }
            }
            self.put("\n");
        }
    }

    fn metadata_name(&mut self, name: &[u8]) -> &mut Self {
        let (first, rest) = name.split_at(name.len().min(1));
        self.out
            .put("!")
            .escaped(first, |byte| is_name_byte(byte) && !byte.is_ascii_digit())
            .escaped(rest, is_name_byte);
        self
    }

    /// Each attachment in `set`, after `separator`.
    pub fn attachments(&mut self, separator: &str, set: AttachmentsId) -> &mut Self {
        let module = self.module;
        for &(kind, node) in &module.metadata.attachments[set] {
            match kind {
                AttachmentKind::Known(kind) => self.put(separator).put("!").put(kind.keyword()),
                AttachmentKind::Other(name) => self.put(separator).metadata_name(&module.symbols[name]),
            };
            self.put(" ").node(node);
        }
        self
    }

    /// The attachments after an instruction. The same few sets recur, so their text is kept.
    pub fn instruction_attachments(&mut self, set: AttachmentsId) {
        if let Some(text) = self.attachment_texts.get(&set) {
            self.out.put(text);
        } else {
            let start = self.out.len();
            self.attachments(", ", set);
            self.attachment_texts.insert(set, self.out[start..].into());
        }
    }

    pub fn named_lists(&mut self) {
        let metadata = &self.module.metadata;
        self.put_if(!metadata.named.is_empty() || self.node_numbers.contains(&0), "\n");
        for (name, nodes) in &metadata.named {
            self.metadata_name(name).put(" = !{").list(nodes.iter().copied(), Self::node).put("}\n");
        }
    }
}

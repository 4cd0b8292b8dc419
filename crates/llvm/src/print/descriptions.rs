//! The fields of debug nodes, and DWARF expressions.

use midge_ir::{
    DebugExpression, Description, DescriptionKind, DwarfOp, Field, FieldValue, MetadataOperand, Node,
    NodeData,
};

use super::printer::Printer;
use crate::dwarf::{ENCODINGS, Names, Notation, OPERATIONS};

impl Printer<'_> {
    pub fn description(&mut self, description: &Description) -> &mut Self {
        let mut fields = description.fields().peekable();
        let kind = match fields.next_if(|&(field, _)| field == Field::UnknownKind) {
            Some((_, FieldValue::Word(name))) => name,
            _ => description.kind.keyword().as_bytes(),
        };
        let named = std::iter::from_fn(|| match fields.next()? {
            (Field::UnknownName, FieldValue::Word(name)) => Some((name, fields.next()?)),
            entry => Some((entry.0.keyword().as_bytes(), entry)),
        });
        self.put_if(description.distinct, "distinct ").put("!").put(kind).put("(");
        self.list(named, |printer, (name, (field, value))| {
            printer.put(name).put(": ");
            match value {
                FieldValue::Null => printer.put("null"),
                FieldValue::Node(node) if node.is_inline() => {
                    printer.inline_field(description.kind, field, node)
                }
                FieldValue::Node(node) => printer.node(node),
                FieldValue::Number(number) => printer.field_number(Notation::of(field), number),
                FieldValue::Negative(number) => printer.number(number),
                FieldValue::Text(text) => printer.string(text),
                FieldValue::Word(word) => printer.put(word),
            }
        })
        .put(")")
    }

    /// An inline node in a field. A wide integer and a list of operands have notations of their own.
    fn inline_field(&mut self, kind: DescriptionKind, field: Field, node: Node) -> &mut Self {
        let is_integer = matches!(field, Field::Numerator | Field::Denominator)
            || (kind, field) == (DescriptionKind::Enumerator, Field::Value);
        match self.module.metadata.node(node) {
            NodeData::Tuple { operands, .. } if field == Field::Operands => {
                self.put("{").list(operands, Self::metadata_operand).put("}")
            }
            NodeData::Leaf(leaf)
                if is_integer
                    && let MetadataOperand::Constant(constant) = &**leaf
                    && let Some(int) = constant.as_int() =>
            {
                self.int(int)
            }
            _ => self.node(node),
        }
    }

    #[inline]
    fn field_number(&mut self, notation: Notation, number: u64) -> &mut Self {
        match notation {
            Notation::Truth => self.put(if number == 0 { "false" } else { "true" }),
            Notation::Named(names) => self.named(names, number),
            Notation::Flags(names, masks) if number != 0 => {
                let mut rest = number;
                while rest != 0 {
                    let lowest = rest & rest.wrapping_neg();
                    let part =
                        masks.iter().find(|&mask| mask & lowest != 0).map_or(lowest, |mask| rest & mask);
                    self.put_if(rest != number, " | ").named(names, part);
                    rest ^= part;
                }
                self
            }
            _ => self.number(number),
        }
    }

    #[inline]
    fn named(&mut self, names: &Names, number: u64) -> &mut Self {
        match names.name(number) {
            Some(name) => self.put(names.prefix).put(name),
            None => self.number(number),
        }
    }

    pub fn dwarf_expression(&mut self, expression: &DebugExpression) -> &mut Self {
        self.put("!DIExpression(").list(expression.all_operations(), |printer, operation| {
            printer.named(&OPERATIONS, operation.op.0.into());
            match (operation.op, &operation.arguments[..operation.op.arity()]) {
                (DwarfOp::CONVERT, &[bits, encoding]) => {
                    printer.put(", ").number(bits).put(", ").named(&ENCODINGS, encoding)
                }
                (_, arguments) => {
                    arguments.iter().fold(printer, |printer, &number| printer.put(", ").number(number))
                }
            }
        });
        self.put(")")
    }
}

//! The fields of debug nodes, by their [layouts](crate::bitcode::layouts).

use midge_ir::{
    DebugExpression, Description, DescriptionKind, DwarfOp, Field, FieldValue, Int, MetadataOperand,
    NodeData, Signedness,
};

use super::draft::{Draft, Id, Symbol, words};
use super::piece::Piece;
use crate::bitcode::layouts::{Form, LANGUAGE_NAME, LONGEST, layout};

/// One operand of a description's record.
#[derive(Clone, Copy)]
enum Operand {
    Number(u64),
    Metadata(Id),
}

impl<'a> Piece<'a> {
    /// Drafts the record of `description`.
    pub fn define_description(&mut self, draft: &mut Draft, description: &'a Description) {
        let (kind, layout) = (description.kind, layout(description.kind));
        let mut operands = [Operand::Number(0); LONGEST];
        operands[0] =
            Operand::Number(u64::from(description.distinct) | layout.version | layout.sizes_are_metadata);
        for &(_, position, form) in layout.fields {
            if let Form::Unless(default) | Form::Always(default) = form {
                operands[position] = Operand::Number(default);
            }
        }
        let mut has_flags = false;
        for (field, value) in description.fields() {
            if let FieldValue::Word(word) = value {
                return self.refuse(format_args!("`{}` in debug information", word.escape_ascii()));
            }
            has_flags |= field == Field::SubprogramFlags;
            let fits = match layout.fields.iter().find(|entry| entry.0 == field) {
                Some(&(_, position, form)) => {
                    self.field(&mut operands[position], field, form, value).is_some()
                }
                None => is_held_apart(kind, field),
            };
            if !fits {
                self.refuse(format_args!("this `{}` in a `{}`", field.keyword(), kind.keyword()));
            }
        }
        let mut set = |field, number| {
            let entries = layout.fields.iter().filter(|entry| entry.0 == field);
            entries.for_each(|entry| operands[entry.1] = Operand::Number(number));
        };
        if kind == DescriptionKind::Subprogram && !has_flags {
            set(Field::SubprogramFlags, old_subprogram_flags(description));
        }
        let value = (kind == DescriptionKind::Enumerator).then(|| self.integer(description, Field::Value));
        value.iter().for_each(|value| operands[1] = Operand::Number(value.width().into()));

        for operand in &operands[..layout.length] {
            match *operand {
                Operand::Number(number) => draft.number(number),
                Operand::Metadata(id) => draft.optional(Some(id)),
            };
        }
        value.iter().for_each(|value| _ = draft.wide_int(value));
        self.tail(draft, description);
        draft.end(layout.code);
    }

    /// Drafts the ratio of a fixed-point type, or the operands of a generic node.
    fn tail(&mut self, draft: &mut Draft, description: &'a Description) {
        if description.kind == DescriptionKind::FixedPointType {
            for int in [Field::Numerator, Field::Denominator].map(|field| self.integer(description, field)) {
                draft.number((words(&int).len() as u64) << 32 | u64::from(int.width())).wide_int(&int);
            }
        } else if description.kind == DescriptionKind::Generic {
            let operands =
                description.node(Field::Operands).and_then(|tuple| self.module.metadata.operands(tuple));
            operands.unwrap_or_default().iter().for_each(|operand| _ = draft.optional(self.operand(operand)));
        }
    }

    /// Puts `value` in `operand`, if it suits `form`.
    #[inline]
    fn field(
        &mut self,
        operand: &mut Operand,
        field: Field,
        form: Form,
        value: FieldValue<'a>,
    ) -> Option<()> {
        let Operand::Number(known) = *operand else { return None };
        let bits = match value {
            FieldValue::Number(number) => Some(number),
            FieldValue::Negative(number) => Some(number.cast_unsigned()),
            _ => None,
        };
        let takes_nodes =
            matches!(form, Form::Node | Form::RequiredNode | Form::Size | Form::Bound | Form::Expression);
        *operand = match (form, value) {
            (Form::Unless(_) | Form::Always(_) | Form::Language, FieldValue::Number(number)) => {
                Operand::Number(number)
            }
            (Form::LanguageName, FieldValue::Number(number)) => Operand::Number(number | LANGUAGE_NAME),
            (Form::PlusOne, FieldValue::Number(number)) => Operand::Number(number.checked_add(1)?),
            (Form::Bits(lowest, count), FieldValue::Number(number)) if number >> count == 0 => {
                Operand::Number(known | number << lowest)
            }
            (Form::Signed, _) => Operand::Number(bits?),
            // An empty string is no string, except that a file's source may be empty.
            (Form::Text | Form::RequiredText, FieldValue::Text([])) if field != Field::Source => {
                Operand::Number(0)
            }
            (Form::Text | Form::RequiredText, FieldValue::Text(text)) => {
                Operand::Metadata(self.symbols.id(Symbol::Text(text)))
            }
            (_, FieldValue::Null) if takes_nodes => Operand::Number(0),
            (_, FieldValue::Node(node)) if takes_nodes => {
                self.optional_node(node).map_or(Operand::Number(0), Operand::Metadata)
            }
            (Form::Size | Form::Bound, _) => {
                Operand::Metadata(self.symbols.id(Symbol::Constant(Int::new(64, bits?).into())))
            }
            (Form::Expression, _) => {
                let expression =
                    DebugExpression { operations: vec![DwarfOp::CONSTS.with(bits?)], fragment: None };
                Operand::Metadata(self.node(self.module.metadata.intern_expression(expression)))
            }
            _ => return None,
        };
        Some(())
    }

    /// The integer in `field`, with at least 64 bits, or else zero.
    fn integer(&mut self, description: &Description, field: Field) -> Int {
        let is_signed =
            field == Field::Value && description.get(Field::IsUnsigned) != Some(FieldValue::Number(1));
        match description.get(field) {
            None => Int::new(64, 0),
            Some(FieldValue::Number(number)) => {
                Int::new(64 + u32::from(is_signed && number >> 63 == 1), number)
            }
            Some(FieldValue::Negative(number)) => Int::signed(64, number),
            Some(FieldValue::Node(node))
                if let NodeData::Leaf(leaf) = self.module.metadata.node(node)
                    && let MetadataOperand::Constant(constant) = &**leaf
                    && let Some(int) = constant.as_int() =>
            {
                // A leaf has a bit for the sign, which an unsigned number does without.
                int.resize((int.width() - u32::from(!is_signed)).max(64), Signedness::Signed)
            }
            Some(_) => {
                self.refuse(format_args!("this `{}` in a `{}`", field.keyword(), description.kind.keyword()));
                Int::new(64, 0)
            }
        }
    }
}

/// Whether a `kind` has `field`, though not in an operand that its layout lists.
fn is_held_apart(kind: DescriptionKind, field: Field) -> bool {
    match kind {
        DescriptionKind::Enumerator => field == Field::Value,
        DescriptionKind::FixedPointType => matches!(field, Field::Numerator | Field::Denominator),
        DescriptionKind::Generic => field == Field::Operands,
        DescriptionKind::Subprogram => OLD_SUBPROGRAM_FIELDS.iter().any(|entry| entry.0 == field),
        _ => false,
    }
}

/// The fields that text may have instead of a subprogram's flags, each with its lowest bit there and its default.
const OLD_SUBPROGRAM_FIELDS: [(Field, u32, u64); 4] = [
    (Field::Virtuality, 0, 0),
    (Field::IsLocal, 2, 0),
    (Field::IsDefinition, 3, 1),
    (Field::IsOptimized, 4, 0),
];

fn old_subprogram_flags(subprogram: &Description) -> u64 {
    OLD_SUBPROGRAM_FIELDS.iter().fold(0, |flags, &(field, lowest, default)| match subprogram.get(field) {
        Some(FieldValue::Number(number)) => flags | number << lowest,
        _ => flags | default << lowest,
    })
}

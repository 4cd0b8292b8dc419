//! The fields of debug nodes, by their [layouts](crate::bitcode::layouts).

use midge_ir::{Description, DescriptionKind, Field, FieldStack, FieldValue, Signedness};

use super::metadata::{Item, Nodes};
use super::record::Record;
use crate::bitcode::codes::decode_signed;
use crate::bitcode::layouts::{Form, LANGUAGE_NAME, layout};
use crate::build::{Result, fault, integer_field};
use crate::limits;

impl<'a> Nodes<'a> {
    /// The description that `record` defines.
    pub fn description(
        &self,
        record: Record<'_>,
        kind: DescriptionKind,
        fields: &mut FieldStack,
    ) -> Result<Description> {
        let (layout, mark) = (layout(kind), fields.start());
        let Some(&head) = record.operands.first().filter(|&head| head & layout.version == layout.version)
        else {
            return Err(record
                .fault(format!("this `{}` is in a form that LLVM 15 to 22 do not write", kind.keyword())));
        };
        for &(field, position, form) in layout.fields {
            let form = if form == Form::Size && head & layout.sizes_are_metadata == 0 {
                Form::Unless(0)
            } else {
                form
            };
            if let Some(&operand) = record.operands.get(position)
                && let Some(value) = self.field(record.at, form, operand)?
            {
                fields.push(field, value);
            }
        }
        let mut tail =
            Record { operands: record.operands.get(layout.length..).unwrap_or_default(), ..record };
        match kind {
            DescriptionKind::Enumerator => {
                let signedness = if head & 2 == 0 { Signedness::Signed } else { Signedness::Unsigned };
                let width = record.operands.get(1).copied().unwrap_or(0);
                fields.push(Field::Value, self.integer(tail, width, signedness)?);
            }
            DescriptionKind::FixedPointType => {
                for field in [Field::Numerator, Field::Denominator] {
                    let sizes = tail.next()?;
                    let value = self.integer(
                        tail.take(sizes >> 32)?,
                        sizes & u64::from(u32::MAX),
                        Signedness::Unsigned,
                    )?;
                    if value != FieldValue::Number(0) {
                        fields.push(field, value);
                    }
                }
            }
            DescriptionKind::Generic if !tail.is_empty() => {
                fields.push(
                    Field::Operands,
                    FieldValue::Node(self.module.metadata.intern(self.tuple(tail, false)?)),
                );
            }
            _ => {}
        }
        Ok(fields.finish(mark, kind, head & 1 == 1))
    }

    /// The value that `operand` holds, unless the field is not to be stated.
    #[inline(always)]
    fn field(&self, at: usize, form: Form, operand: u64) -> Result<Option<FieldValue<'a>>> {
        let number = |number: u64| Some(FieldValue::Number(number));
        Ok(match (form, operand) {
            (Form::Unless(default), _) => number(operand).filter(|_| operand != default),
            (Form::Always(_), _) | (Form::Language, ..LANGUAGE_NAME) => number(operand),
            (Form::LanguageName, LANGUAGE_NAME..) => number(operand - LANGUAGE_NAME),
            (Form::RequiredText, 0) => Some(FieldValue::Text(&[])),
            (Form::RequiredNode, 0) => Some(FieldValue::Null),
            (Form::Language | Form::LanguageName, _) | (_, 0) => None,
            (Form::Signed, _) => Some(FieldValue::signed((operand as i32).into())),
            (Form::PlusOne, _) => number(operand - 1),
            (Form::Bits(lowest, count), _) => {
                Some(operand >> lowest & ((1 << count) - 1)).filter(|&bits| bits != 0).map(FieldValue::Number)
            }
            (Form::Text | Form::RequiredText, _) => match self.item(at, operand - 1)?.0 {
                Item::Text(text) => Some(FieldValue::Text(self.constants.budget.copy(text)?)),
                _ => return Err(fault(at, "a record needs a string, and names other metadata")),
            },
            (Form::Size, _)
                if let Some(size) = self.constant(at, operand - 1)?.and_then(|int| int.to_u64()) =>
            {
                number(size).filter(|_| size != 0)
            }
            (Form::Bound, _)
                if let Some(bound) = self.constant(at, operand - 1)?.and_then(|int| int.to_i64()) =>
            {
                Some(FieldValue::signed(bound))
            }
            _ => Some(FieldValue::Node(self.any(at, operand - 1)?)),
        })
    }

    /// The integer that the metadata `id` is, if it is one.
    fn constant(&self, at: usize, id: u64) -> Result<Option<&'a midge_ir::Int>> {
        let Item::Value(value, _) = self.item(at, id)?.0 else { return Ok(None) };
        Ok(self.constants.find(value.into())?.and_then(|term| term.as_constant()?.as_int()))
    }

    /// The integer of `width` bits whose words are the operands of `words`.
    fn integer(&self, words: Record<'_>, width: u64, signedness: Signedness) -> Result<FieldValue<'static>> {
        let Ok(width @ 1..=limits::INT_WIDTH) = u32::try_from(width) else {
            return Err(words.invalid("width"));
        };
        if let (&[word], ..=64) = (words.operands, width) {
            let (bits, spare) = (decode_signed(word) << (64 - width), 64 - width);
            return Ok(match signedness {
                Signedness::Signed => FieldValue::signed(bits >> spare),
                Signedness::Unsigned => FieldValue::Number(bits.cast_unsigned() >> spare),
            });
        }
        Ok(integer_field(self.module, &words.wide_int(width).to_big(signedness)))
    }
}

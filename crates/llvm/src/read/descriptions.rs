//! The fields of debug nodes, and DWARF expressions.

use midge_ir::{DebugExpression, DescriptionKind, Field, FieldValue, FloatKind, NodeData};
use num_bigint::BigInt;
use smallvec::SmallVec;

use super::cursor::Result;
use super::parser::Parser;
use crate::build::integer_field;
use crate::dwarf::{ENCODINGS, Notation, OPERATIONS};
use crate::limits;
use crate::spelling::unescape;

impl Parser<'_> {
    /// The fields of a description of the kind called `name`, up to the closing parenthesis.
    pub fn description(&mut self, name: &[u8], distinct: bool) -> Result<NodeData> {
        let mark = self.fields.start();
        let kind = DescriptionKind::from_keyword(name).unwrap_or_else(|| {
            self.fields.push(Field::UnknownKind, FieldValue::Word(name));
            DescriptionKind::Unknown
        });
        let parsed = self.list(b')', Self::field);
        let description = self.fields.finish(mark, kind, distinct);
        parsed.map(|()| NodeData::Description(description))
    }

    #[inline]
    fn field(&mut self) -> Result<()> {
        let field = match self.eat_field() {
            Some(name) if let Some(field) = Field::from_keyword(name) => field,
            // Locations lose their atoms, so the line table must not rely on them.
            Some(b"keyInstructions") => return self.truth().map(drop),
            Some(name @ [_, ..]) => {
                self.fields.push(Field::UnknownName, FieldValue::Word(name));
                Field::UnknownValue
            }
            _ => return Err(self.expected("the name of a field")),
        };
        let value = match self.peek() {
            b'"' => {
                let text = unescape(self.raw_string()?);
                self.fields.push(field, FieldValue::Text(&text));
                return Ok(());
            }
            b'!' if self.peek_second() != b'"' => FieldValue::Node(self.node()?),
            b'0'..=b'9' | b'-' if matches!(Notation::of(field), Notation::Decimal) => self.integer_value()?,
            b'{' if field == Field::Operands => {
                let operands = self.nested(|parser| parser.tuple(false))?;
                FieldValue::Node(self.module.metadata.intern(operands))
            }
            b'n' if self.eat_word("null") => FieldValue::Null,
            b'!' | b'%' | b'[' | b'<' | b'{' => FieldValue::Node(self.metadata_argument()?),
            b'a'..=b'z' if self.sees_scalar_type() => FieldValue::Node(self.metadata_argument()?),
            _ => {
                let start = self.cursor;
                let Ok(number) = self.word_value(Notation::of(field)) else {
                    self.cursor = start;
                    return self.unknown_words(field);
                };
                FieldValue::Number(number)
            }
        };
        self.fields.push(field, value);
        Ok(())
    }

    /// Gives `field` the words that come next, with `|` between them, since not all of them are known.
    #[cold]
    fn unknown_words(&mut self, field: Field) -> Result<()> {
        let mut words = Vec::new();
        while words.is_empty() || self.eat(b'|') {
            words.push(self.known("a value", |word| (!word.is_empty()).then_some(word))?);
        }
        self.fields.push(field, FieldValue::Word(&words.join(&b" | "[..])));
        Ok(())
    }

    fn sees_scalar_type(&self) -> bool {
        let word = self.peek_word();
        matches!(word, b"ptr" | [b'i', b'0'..=b'9', ..]) || FloatKind::from_keyword(word).is_some()
    }

    /// An integer of any size.
    #[inline]
    fn integer_value(&mut self) -> Result<FieldValue<'static>> {
        if let Some(small) = self.eat_small_int() {
            return Ok(FieldValue::signed(small));
        }
        let read =
            |word: &[u8]| BigInt::parse_bytes(word, 10).filter(|big| big.bits() < limits::INT_WIDTH.into());
        let big = self.known("a number", |word| (word.len() <= limits::DIGITS).then(|| read(word))?)?;
        Ok(integer_field(self.module, &big))
    }

    /// A number or a name for one, or for flags several with `|` between them.
    #[inline]
    fn word_value(&mut self, notation: Notation) -> Result<u64> {
        let mut bits = 0;
        loop {
            bits |= match notation {
                Notation::Truth => self.truth()?.into(),
                Notation::Named(names) | Notation::Flags(names, _) if !self.peek().is_ascii_digit() => {
                    self.known("a value of this field", |word| names.number(word))?
                }
                _ => self.number::<u64>()?,
            };
            if !matches!(notation, Notation::Flags(..)) || !self.eat(b'|') {
                return Ok(bits);
            }
        }
    }

    pub fn truth(&mut self) -> Result<bool> {
        self.known("`true` or `false`", |word| matches!(word, b"true" | b"false").then_some(word == b"true"))
    }

    /// The elements of the `DIExpression` at `start`, up to the closing parenthesis.
    pub fn dwarf_expression(&mut self, start: usize) -> Result<NodeData> {
        let elements: SmallVec<[u64; 8]> = self.list(b')', |parser| match parser.peek() {
            b'0'..=b'9' => parser.number(),
            _ => parser.known("a DWARF operation", |word| {
                OPERATIONS.number(word).or_else(|| ENCODINGS.number(word))
            }),
        })?;
        let expression = DebugExpression::from_elements(&elements);
        Ok(NodeData::Expression(Box::new(expression.ok_or_else(|| self.blame(start, "is malformed"))?)))
    }
}

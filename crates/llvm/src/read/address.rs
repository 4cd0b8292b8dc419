//! `getelementptr`, as an instruction and as a constant.

use midge_ir::{Flags, Op, Type};

use super::body::Body;
use super::cursor::Result;
use super::parser::Parser;
use crate::build::{Index, Operator, Term};

impl Parser<'_> {
    #[inline]
    fn address_flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        loop {
            flags |= match self.peek() {
                b'i' if self.eat_word("inbounds") => Flags::IN_BOUNDS | Flags::NSW,
                b'n' if self.eat_word("nuw") => Flags::NUW,
                b'n' if self.eat_word("nusw") => Flags::NSW,
                _ => return flags,
            };
        }
    }

    /// A constant `getelementptr` after its keyword.
    pub fn constant_address(&mut self) -> Result<(Operator, Vec<Term>)> {
        self.address_flags();
        if self.eat_word("inrange") {
            self.expect(b'(')?;
            self.list::<(), _>(b')', |parser| parser.int(Type::I64).map(drop))?;
        }
        self.expect(b'(')?;
        let source = self.ty()?;
        self.expect(b',')?;
        let operands = self.list(b')', |parser| {
            parser.eat_word("inrange");
            parser.typed_term()
        })?;
        Ok((Operator::Address(source), operands))
    }
}

impl Body<'_, '_> {
    /// A `getelementptr` after its keyword.
    pub fn address(&mut self) -> Result<(Op, Type)> {
        let (flags, source) = (self.address_flags(), self.ty()?);
        self.expect(b',')?;
        let (start, base) = (self.at, self.operand()?);
        let mut chain = self.parser.placed(self.builder.start_address(start, flags, source, base))?;
        while self.eat_operand_comma() {
            let (start, ty) = (self.at, self.value_type()?);
            let index = self.address_index(ty)?;
            self.parser.placed(self.builder.add_index(&mut chain, start, ty, index))?;
        }
        Ok(self.builder.end_address(chain))
    }

    /// An index of type `ty`.
    #[inline]
    fn address_index(&mut self, ty: Type) -> Result<Index> {
        if self.peek() == b'%' {
            return self.local(ty).map(Index::Value);
        } else if let Some(width) = ty.int_width()
            && let Some(int) = self.eat_small_int()
        {
            return Ok(Index::number(int, width));
        }
        let term = self.term(ty)?;
        Index::of(&term).map_or_else(|| self.parser.placed(self.builder.term(term)).map(Index::Value), Ok)
    }
}

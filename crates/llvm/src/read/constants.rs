//! Constants. Aggregates get one canonical form, and addresses become a global and an offset.

use midge_ir::eval::aggregate;
use midge_ir::{
    BinaryOp, CastOp, Compound, Constant, ConstantKind, ExpressionOp, Flags, FloatPredicate, Global, Int,
    Module, Predicate, Symbol, Type,
};
use num_bigint::BigInt;

use super::cursor::{Id, Result};
use super::parser::Parser;
use crate::build::{Operator, Term, byte_string, expression};
use crate::spelling::{ASSEMBLY_FLAGS, FLAGS, assembly_with, unescape};
use crate::{float, limits};

/// The symbol by which constants refer to the block called `id`.
pub fn label_symbol(module: &Module, id: &Id<'_>) -> Symbol {
    module.symbols.intern(match id {
        Id::Number(number) => format!("taken.{number}").into_bytes().into(),
        Id::Text(name) => name[..].into(),
    })
}

impl Parser<'_> {
    /// A type and a constant of that type.
    pub fn typed_constant(&mut self) -> Result<Constant> {
        let ty = self.value_type()?;
        self.constant(ty)
    }

    /// A constant of type `ty`.
    pub fn constant(&mut self, ty: Type) -> Result<Constant> {
        let (start, term) = (self.at, self.term(ty)?);
        self.placed(term.into_constant(start))
    }

    /// A type and a term of that type.
    pub fn typed_term(&mut self) -> Result<Term> {
        let ty = self.value_type()?;
        self.term(ty)
    }

    /// A constant of type `ty`, which may be one that instructions must compute.
    pub fn term(&mut self, ty: Type) -> Result<Term> {
        let start = self.at;
        let kind = match self.peek() {
            _ if ty == Type::METADATA => ConstantKind::Metadata(self.metadata_argument()?),
            b'@' => ConstantKind::Global { global: self.global(ty)?, offset: 0 },
            b'0'..=b'9' | b'-' | b'+' => return self.number_constant(ty).map(Term::from),
            b'u' | b's' if self.peek_second() == b'0' => return self.number_constant(ty).map(Term::from),
            b'c' if self.peek_second() == b'"' => return self.bytes(ty).map(Term::from),
            b'[' | b'{' | b'<' => return self.nested(|parser| parser.aggregate(ty)),
            _ if self.eat_word("undef") => ConstantKind::Undef,
            _ if self.eat_word("poison") => ConstantKind::Poison,
            _ if self.eat_word("zeroinitializer") => return Ok(Constant::zero(ty).into()),
            _ if ty.is_pointer() && self.eat_word("null") => ConstantKind::Zero,
            _ if ty == Type::TOKEN && self.eat_word("none") => ConstantKind::Zero,
            _ if ty == Type::BOOL && self.eat_word("true") => ConstantKind::Int(Int::from_bool(true)),
            _ if ty == Type::BOOL && self.eat_word("false") => ConstantKind::Int(Int::from_bool(false)),
            _ => {
                let term = self.nested(|parser| parser.constant_expression(ty))?;
                self.check_type(start, term.ty(), ty)?;
                return Ok(term);
            }
        };
        Ok(Constant { ty, kind }.into())
    }

    fn not_a_constant<T>(&self, ty: Type) -> Result<T> {
        Err(self.expected(&format!("a value of type {}", self.show(ty))))
    }

    /// The name of a global whose address has type `ty`.
    pub fn global(&mut self, ty: Type) -> Result<Global> {
        let start = self.at;
        let id = self.id()?;
        let &(global, _) = self.index.globals.get(&id).ok_or_else(|| self.blame(start, "is not defined"))?;
        match self.module.globals.get(global) {
            Some(data) => self.check_type(start, data.pointer_type, ty)?,
            None => self.unchecked.push((global, ty, start)),
        }
        Ok(global)
    }

    /// Passes a decimal integer whose magnitude fits in 63 bits, if one comes next.
    #[inline(always)]
    pub fn eat_small_int(&mut self) -> Option<i64> {
        let is_negative = self.peek() == b'-';
        let (magnitude, length) = self.peek_digits(is_negative.into())?;
        let magnitude = i64::try_from(magnitude).ok()?;
        if matches!(self.text.get(self.at + length), Some(b'.' | b'x')) {
            return None;
        }
        self.advance(length);
        Some(if is_negative { -magnitude } else { magnitude })
    }

    /// An integer of type `ty`. As in LLVM, one that is too large loses its high bits.
    pub fn int(&mut self, ty: Type) -> Result<Int> {
        let Some(width) = ty.int_width() else { return self.not_a_constant(ty) };
        if let Some(small) = self.eat_small_int() {
            return Ok(Int::signed(width, small));
        }
        let word = self.peek_word();
        if word.len() > limits::DIGITS {
            return Err(self.error(self.at, format!("this number has more than {} digits", limits::DIGITS)));
        }
        let value = match word {
            b"true" | b"false" => Some(BigInt::from(word == b"true")),
            [b'u', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16),
            // LLVM takes the highest bit that is set for the sign.
            [b's', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16).map(|value| {
                if value.bits() == 0 { value } else { &value - (BigInt::from(1) << value.bits()) }
            }),
            _ => BigInt::parse_bytes(word, 10),
        };
        let Some(value) = value else { return self.not_a_constant(ty) };
        self.advance(word.len());
        Ok(Int::from_big(width, &value))
    }

    fn number_constant(&mut self, ty: Type) -> Result<Constant> {
        let Some(kind) = ty.float_kind() else { return self.int(ty).map(Constant::from) };
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-');
        let literal = &self.rest()[..self.rest().iter().take_while(is_part).count()];
        let Some(bits) = str::from_utf8(literal).ok().and_then(|literal| float::parse(kind, literal)) else {
            return Err(self.blame(self.at, &format!("is not exactly a value of type {}", self.show(ty))));
        };
        self.advance(literal.len());
        Ok(Constant { ty, kind: ConstantKind::Float(bits) })
    }

    fn bytes(&mut self, ty: Type) -> Result<Constant> {
        let start = self.at;
        self.at += 1;
        let bytes = unescape(self.raw_string()?);
        if self.module.types.compound(ty)
            != Some(&Compound::Array { element: Type::I8, length: bytes.len() as u64 })
        {
            let message = format!("this string has type `[{} x i8]`, not {}", bytes.len(), self.show(ty));
            return Err(self.error(start + 1, message));
        }
        Ok(byte_string(ty, &bytes))
    }

    fn aggregate(&mut self, ty: Type) -> Result<Term> {
        let (start, types) = (self.at, &self.module.types);
        let (open, close): (&[u8], &[u8]) = match types.compound(ty) {
            Some(Compound::Array { .. }) => (b"[", b"]"),
            Some(Compound::Vector(vector)) if !vector.scalable => (b"<", b">"),
            Some(Compound::Struct(shape)) if shape.packed => (b"<{", b"}>"),
            Some(Compound::Struct(shape)) if !shape.opaque => (b"{", b"}"),
            _ => return self.not_a_constant(ty),
        };
        open.iter().try_for_each(|&byte| self.expect(byte))?;
        let mut members = Vec::new();
        while self.has_item(members.is_empty(), close[0])? {
            let written = self.value_type()?;
            if let Some((wanted, _)) = types.member(ty, members.len() as u64) {
                self.check_type(self.at, written, wanted)?;
            }
            members.push(self.term(written)?);
        }
        close[1..].iter().try_for_each(|&byte| self.expect(byte))?;
        if types.member_count(ty) != Some(members.len() as u64) {
            return Err(
                self.error(start, format!("this is the wrong number of members for {}", self.show(ty)))
            );
        }
        self.placed(Term::apply(self.module, start, Operator::Aggregate(ty), members))
    }

    /// Any of the flags in `allowed`.
    #[inline]
    pub fn flags(&mut self, allowed: Flags) -> Flags {
        let mut flags = Flags::empty();
        // No flag starts as the commonest types, predicates and attributes do.
        while !matches!(self.window(), Some([b'i' | b'p' | b'v' | b'u' | b'{' | b'z', _] | b"no"))
            && let Some(flag) = self.eat_known(|word| {
                FLAGS.iter().find(|entry| allowed.contains(entry.1) && entry.0.as_bytes() == word)
            })
        {
            flags |= flag.1;
        }
        flags
    }

    /// A constant that starts with a keyword. Those that do not state their own type get `ty`.
    pub fn constant_expression(&mut self, ty: Type) -> Result<Term> {
        let mut start = self.at;
        let (operator, operands) = if self.eat_word("getelementptr") {
            self.constant_address()?
        } else if let Some(op) = self.eat_known(CastOp::from_keyword) {
            self.expect(b'(')?;
            start = self.at;
            let operand = self.typed_term()?;
            self.expect_word("to")?;
            let to = self.value_type()?;
            self.expect(b')')?;
            (Operator::Cast(op, to), vec![operand])
        } else if let Some(operator) = self.operator()? {
            self.expect(b'(')?;
            (operator, self.list(b')', Self::typed_term)?)
        } else {
            return self.special_constant(ty).map(Term::from);
        };
        self.placed(Term::apply(self.module, start, operator, operands))
    }

    /// The keywords of an expression whose operands are a plain list, if one comes next.
    fn operator(&mut self) -> Result<Option<Operator>> {
        Ok(if let Some(op) = self.eat_known(BinaryOp::from_keyword) {
            Some(Operator::Binary(op, self.flags(op.allowed_flags())))
        } else if self.eat_word("icmp") {
            Some(Operator::Compare(self.known("an integer predicate", Predicate::from_keyword)?))
        } else if self.eat_word("fcmp") {
            Some(Operator::FloatCompare(
                self.known("a floating-point predicate", FloatPredicate::from_keyword)?,
            ))
        } else {
            self.eat_known(|word| match word {
                b"fneg" => Some(Operator::Negate),
                b"select" => Some(Operator::Select),
                b"extractelement" => Some(Operator::ExtractElement),
                b"insertelement" => Some(Operator::InsertElement),
                b"shufflevector" => Some(Operator::Shuffle),
                _ => None,
            })
        })
    }

    fn special_constant(&mut self, ty: Type) -> Result<Constant> {
        let start = self.at;
        if ty.is_vector() && self.eat_word("splat") {
            let lane = self.parenthesised(Self::typed_constant)?;
            self.check_type(start, lane.ty, self.module.types.lane(ty))?;
            Ok(aggregate(&self.module.types, ty, vec![lane]))
        } else if !ty.is_pointer() {
            self.not_a_constant(ty)
        } else if self.eat_word("blockaddress") {
            let (function, block) = self.block_address_operands()?;
            let undefined = || self.error(start, "this names a function that is not defined");
            let &(function, _) = self
                .index
                .globals
                .get(&function)
                .filter(|entry| self.index.labels.contains_key(&entry.0))
                .ok_or_else(undefined)?;
            Ok(Constant {
                ty,
                kind: ConstantKind::BlockAddress { function, label: label_symbol(self.module, &block) },
            })
        } else if self.eat_word("dso_local_equivalent") {
            Ok(expression(ty, ExpressionOp::LocalEquivalent, [self.constant(ty)?]))
        } else if self.eat_word("no_cfi") {
            Ok(expression(ty, ExpressionOp::NoCfi, [self.constant(ty)?]))
        } else if self.eat_word("ptrauth") {
            self.expect(b'(')?;
            let operands: Vec<_> = self.list(b')', Self::typed_constant)?;
            if operands.len() < 2 || operands[0].ty != ty {
                return Err(self.blame(start, "takes a pointer and a key"));
            }
            Ok(expression(ty, ExpressionOp::PointerAuthentication, operands))
        } else {
            self.not_a_constant(ty)
        }
    }

    /// What follows `asm`, as a callee of type `ty`.
    pub fn inline_assembly(&mut self, ty: Type) -> Result<Constant> {
        let flags = ASSEMBLY_FLAGS.map(|flag| self.eat_word(flag));
        let template = self.string()?;
        self.expect(b',')?;
        let assembly = assembly_with(flags, template, self.string()?);
        Ok(Constant { ty, kind: ConstantKind::Assembly(assembly.into()) })
    }
}

//! Instructions and their operands.

use midge_ir::{
    Access, Align, AtomicOp, AtomicOrdering, BinaryOp, CallKind, CastOp, Compound, Flags, FloatPredicate,
    FuncletOp, Op, Predicate, SlotKind, SyncScope, Type, Value,
};
use smallvec::SmallVec;

use super::body::Body;
use super::cursor::Result;
use super::parser::Parser;
use crate::limits;

impl Parser<'_> {
    /// Passes a comma, unless it is the one before an instruction's attachments.
    #[inline(always)]
    pub fn eat_operand_comma(&mut self) -> bool {
        let mut ahead = self.cursor;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            self.at = ahead.at;
        }
        found
    }

    /// The `, align N` of an access, or else `default`.
    #[inline(always)]
    fn access_alignment(&mut self, default: impl FnOnce() -> Align) -> Result<Align> {
        if let Some([start @ .., digit @ (b'1' | b'2' | b'4' | b'8'), b',' | b'\n']) = self.window::<10>()
            && start == b", align "
            && let Some(align) = Align::new((digit - b'0').into())
        {
            self.advance(", align 8".len());
            return Ok(align);
        } else if self.eat_operand_comma() {
            self.expect_word("align")?;
        } else {
            return Ok(default());
        }
        self.alignment()
    }

    fn ordering(&mut self) -> Result<AtomicOrdering> {
        self.known("an atomic ordering", AtomicOrdering::from_keyword)
    }

    /// An atomic access with the scope and ordering that come next.
    fn atomic_access(&mut self, volatile: bool) -> Result<Access> {
        let scope = if self.eat_word("syncscope") {
            self.parenthesised(Self::sync_scope)?
        } else {
            SyncScope::default()
        };
        Ok(Access { align: Align::BYTE, volatile, scope, ordering: Some(self.ordering()?) })
    }

    fn sync_scope(&mut self) -> Result<SyncScope> {
        let (start, name, scopes) = (self.at, self.string()?, &self.module.sync_scopes);
        let _alone = self.index.adding_scope.lock();
        if scopes.count() == limits::SYNC_SCOPES && scopes.iter().all(|(_, known)| *known != name) {
            return Err(self.error(
                start,
                format!("a module has at most {} synchronisation scopes", limits::SYNC_SCOPES),
            ));
        }
        Ok(scopes.intern(name))
    }

    /// Whether a load or store is atomic, and whether it is volatile.
    #[inline(always)]
    fn marks(&mut self) -> (bool, bool) {
        if matches!(self.peek(), b'a' | b'v') {
            (self.eat_word("atomic"), self.eat_word("volatile"))
        } else {
            (false, false)
        }
    }

    /// What follows the address in a load or store of `ty`.
    #[inline(always)]
    fn access(&mut self, ty: Type, (atomic, volatile): (bool, bool)) -> Result<Access> {
        let access =
            if atomic { self.atomic_access(volatile)? } else { Access { volatile, ..Access::default() } };
        let types = &self.module.types;
        Ok(Access { align: self.access_alignment(|| types.align(ty))?, ..access })
    }

    /// The alignment of a read-modify-write of `ty`, which is its size unless stated.
    fn atomic_alignment(&mut self, ty: Type) -> Result<Align> {
        let size = self.module.types.store_size(ty).unwrap_or(1);
        self.access_alignment(|| Align::covering(size))
    }

    /// The indices that lead to a member, each with its position.
    fn member_path(&mut self) -> Result<SmallVec<[(usize, u32); 4]>> {
        let mut path = SmallVec::new();
        while path.is_empty() || self.eat_operand_comma() {
            path.push((self.at, self.number()?));
        }
        Ok(path)
    }
}

impl Body<'_, '_> {
    /// A value of type `ty`.
    #[inline(always)]
    pub fn value(&mut self, ty: Type) -> Result<Value> {
        if self.peek() == b'%' { self.local(ty) } else { self.constant_value(ty) }
    }

    #[inline(never)]
    fn constant_value(&mut self, ty: Type) -> Result<Value> {
        if ty.is_int()
            && let Some(int) = self.eat_small_int()
        {
            return Ok(self.builder.function.int(ty, int));
        }
        let term = self.term(ty)?;
        self.parser.placed(self.builder.term(term))
    }

    /// A type and a value of that type.
    #[inline(never)]
    pub fn operand(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.value(ty)
    }

    #[inline(always)]
    pub fn operand_and_comma(&mut self) -> Result<Value> {
        let value = self.operand()?;
        self.expect(b',')?;
        Ok(value)
    }

    /// Two values of one type, which is written once.
    #[inline]
    fn operand_pair(&mut self) -> Result<(Value, Value, Type)> {
        let lhs = self.operand_and_comma()?;
        let ty = self.builder.function.ty(lhs);
        Ok((lhs, self.value(ty)?, ty))
    }

    /// `N` operands with commas between them.
    fn operands<const N: usize>(&mut self) -> Result<[Value; N]> {
        let mut values = [self.operand()?; N];
        for value in &mut values[1..] {
            self.expect(b',')?;
            *value = self.operand()?;
        }
        Ok(values)
    }

    /// An instruction from its keyword up to its attachments. A call that stands for a debug record gives none.
    #[inline(always)]
    pub fn instruction(&mut self) -> Result<Option<(Op, Type)>> {
        let start = self.at;
        // The commonest keywords are known without looking for where they end.
        let word: &[u8] = match self.window::<6>() {
            Some([b'l', b'o', b'a', b'd', b' ', _]) => b"load",
            Some(b"store ") => b"store",
            Some([b'b', b'r', b' ', ..]) => b"br",
            Some([b'c', b'a', b'l', b'l', b' ', _]) => b"call",
            _ => self.peek_word(),
        };
        self.advance(word.len());
        Ok(Some(match word {
            b"load" => {
                let marks = self.marks();
                let ty = self.value_type()?;
                self.expect(b',')?;
                (Op::Load { address: self.operand()?, access: self.access(ty, marks)? }, ty)
            }
            b"store" => {
                let marks = self.marks();
                let value = self.operand_and_comma()?;
                let ty = self.builder.function.ty(value);
                (Op::Store { value, address: self.operand()?, access: self.access(ty, marks)? }, Type::VOID)
            }
            b"br" => (self.branch()?, Type::VOID),
            b"call" => return self.call(CallKind::Plain),
            b"getelementptr" => self.address()?,
            b"alloca" => self.alloca()?,
            b"icmp" => {
                let flags = if self.eat_word("samesign") { Flags::SAME_SIGN } else { Flags::empty() };
                let predicate = self.known("an integer predicate", Predicate::from_keyword)?;
                let (lhs, rhs, ty) = self.operand_pair()?;
                (Op::Compare { predicate, flags, lhs, rhs }, self.module.types.with_lane(ty, Type::BOOL))
            }
            b"ret" => {
                let (start, ty) = (self.at, self.ty()?);
                self.check_result_type(start, ty)?;
                let value = if ty == Type::VOID { None } else { Some(self.value(ty)?) };
                (Op::Return { value: value.into() }, Type::VOID)
            }
            _ => return self.rarer_instruction(start, word),
        }))
    }

    #[inline(never)]
    fn rarer_instruction(&mut self, start: usize, word: &[u8]) -> Result<Option<(Op, Type)>> {
        let types = &self.module.types;
        Ok(Some(match word {
            b"extractvalue" => {
                let (aggregate, path) = (self.operand_and_comma()?, self.member_path()?);
                self.parser.placed(self.builder.extract_value(aggregate, &path))?
            }
            b"insertvalue" => {
                let (aggregate, element) = (self.operand_and_comma()?, self.operand_and_comma()?);
                let path = self.member_path()?;
                self.parser.placed(self.builder.insert_value(aggregate, element, &path))?
            }
            b"phi" => self.phi()?,
            b"unreachable" => (Op::Unreachable, Type::VOID),
            b"invoke" => return self.call(CallKind::Invoke),
            b"callbr" => return self.call(CallKind::Branch),
            b"tail" => return self.marked_call(CallKind::Tail),
            b"musttail" => return self.marked_call(CallKind::MustTail),
            b"notail" => return self.marked_call(CallKind::NoTail),
            b"select" => {
                let (flags, [condition, if_true, if_false]) = (self.flags(Flags::FAST), self.operands()?);
                (Op::Select { flags, condition, if_true, if_false }, self.builder.function.ty(if_true))
            }
            _ if let Some(op) = BinaryOp::from_keyword(word) => {
                let (flags, (lhs, rhs, ty)) = (self.flags(op.allowed_flags()), self.operand_pair()?);
                (Op::Binary { op, flags, lhs, rhs }, ty)
            }
            _ if let Some(op) = CastOp::from_keyword(word) => {
                let (flags, value) = (self.flags(op.allowed_flags()), self.operand()?);
                self.expect_word("to")?;
                (Op::Cast { op, flags, value }, self.value_type()?)
            }
            b"fcmp" => {
                let flags = self.flags(Flags::FAST);
                let predicate = self.known("a floating-point predicate", FloatPredicate::from_keyword)?;
                let (lhs, rhs, ty) = self.operand_pair()?;
                (Op::FloatCompare { predicate, flags, lhs, rhs }, types.with_lane(ty, Type::BOOL))
            }
            b"fneg" => {
                let (flags, value) = (self.flags(Flags::FAST), self.operand()?);
                (Op::Negate { flags, value }, self.builder.function.ty(value))
            }
            b"freeze" => {
                self.operand().map(|value| (Op::Freeze { value }, self.builder.function.ty(value)))?
            }
            b"switch" => (self.switch()?, Type::VOID),
            b"indirectbr" => {
                let address = self.operand_and_comma()?;
                self.successor_list()?;
                (Op::IndirectJump { address }, Type::VOID)
            }
            b"resume" => (Op::Resume { value: self.operand()? }, Type::VOID),
            b"landingpad" => self.landing_pad()?,
            b"extractelement" => {
                let [vector, index] = self.operands()?;
                self.placed(self.builder.extract_element(start, vector, index))?
            }
            b"insertelement" => {
                let [vector, element, index] = self.operands()?;
                (Op::InsertElement { vector, element, index }, self.builder.function.ty(vector))
            }
            b"shufflevector" => {
                let operands = self.operands()?;
                self.placed(self.builder.shuffle(start, operands))?
            }
            b"atomicrmw" => self.read_modify_write()?,
            b"cmpxchg" => self.compare_exchange()?,
            b"fence" => (Op::Fence { access: self.atomic_access(false)? }, Type::VOID),
            b"va_arg" => (Op::NextArgument { list: self.operand_and_comma()? }, self.value_type()?),
            _ if let Some(op) = FuncletOp::from_keyword(word) => self.funclet(op)?,
            [] if self.peek() == b'}' || self.text.get(self.token_at(start).end) == Some(&b':') => {
                return Err(self.error(start, "the block before this does not end with a terminator"));
            }
            [] => return Err(self.expected("an instruction")),
            _ => return Err(self.blame(start, "is not an instruction")),
        }))
    }

    fn marked_call(&mut self, kind: CallKind) -> Result<Option<(Op, Type)>> {
        self.expect_word("call")?;
        self.call(kind)
    }

    fn alloca(&mut self) -> Result<(Op, Type)> {
        let kind = match self.peek() {
            b'i' if self.eat_word("inalloca") => SlotKind::Arguments,
            b's' if self.eat_word("swifterror") => SlotKind::SwiftError,
            _ => SlotKind::Plain,
        };
        let element = self.value_type()?;
        let (mut count, mut align, mut ty) = (None, None, Type::POINTER);
        while self.eat_operand_comma() {
            if self.eat_word("align") {
                align = Some(self.alignment()?);
            } else if let Some(pointer) = self.address_space()? {
                ty = pointer;
            } else if count.is_none() && align.is_none() {
                count = Some(self.operand()?);
            } else {
                return Err(self.expected("`align` or `addrspace`"));
            }
        }
        let count = count.unwrap_or_else(|| self.builder.function.int(Type::I32, 1));
        Ok((
            Op::Alloca {
                element,
                count,
                align: align.unwrap_or_else(|| self.module.types.align(element)),
                kind,
            },
            ty,
        ))
    }

    fn landing_pad(&mut self) -> Result<(Op, Type)> {
        let (ty, cleanup) = (self.value_type()?, self.eat_word("cleanup"));
        let mut clauses = SmallVec::<[Value; 4]>::new();
        while let Some(keyword) = self.eat_known(|word| matches!(word, b"catch" | b"filter").then_some(word))
        {
            let (start, clause) = (self.at, self.typed_constant()?);
            if matches!(self.module.types.compound(clause.ty), Some(Compound::Array { .. }))
                != (keyword == b"filter")
            {
                return Err(self.error(start, "a `filter` takes an array, and a `catch` does not"));
            }
            clauses.push(self.builder.function.constant(clause));
        }
        Ok((Op::LandingPad { cleanup, clauses: self.builder.function.create_list(&clauses) }, ty))
    }

    fn read_modify_write(&mut self) -> Result<(Op, Type)> {
        let volatile = self.eat_word("volatile");
        let op = self.known("an atomic operation", AtomicOp::from_keyword)?;
        let [address, value] = self.operands()?;
        let (access, ty) = (self.atomic_access(volatile)?, self.builder.function.ty(value));
        Ok((
            Op::Atomic { op, address, value, access: Access { align: self.atomic_alignment(ty)?, ..access } },
            ty,
        ))
    }

    fn compare_exchange(&mut self) -> Result<(Op, Type)> {
        let (weak, volatile) = (self.eat_word("weak"), self.eat_word("volatile"));
        let [address, expected, replacement] = self.operands()?;
        let (access, failure, ty) =
            (self.atomic_access(volatile)?, self.ordering()?, self.builder.function.ty(expected));
        let access = Access { align: self.atomic_alignment(ty)?, ..access };
        let op = Op::CompareExchange { address, expected, replacement, access, failure, weak };
        Ok((op, self.tuple_type(&[ty, Type::BOOL])))
    }
}

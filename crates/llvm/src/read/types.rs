//! Types.

use midge_ir::{Compound, FloatKind, FunctionType, Name, StructType, TargetType, Type, VectorType};
use smallvec::SmallVec;

use super::cursor::Result;
use super::parser::{NamedType, Parser};
use crate::{build, limits, type_to_string};

type TypeList = SmallVec<[Type; 8]>;

impl Parser<'_> {
    /// Any type.
    #[inline(always)]
    pub fn ty(&mut self) -> Result<Type> {
        match self.eat_common_type() {
            Some(ty) => Ok(ty),
            None => self.any_type(),
        }
    }

    /// Passes one of the commonest types, if one comes next and nothing after it can make it another.
    #[inline(always)]
    fn eat_common_type(&mut self) -> Option<Type> {
        let window = self.window::<5>()?;
        let (ty, length) = match window {
            [b'p', b't', b'r', ..] => (Type::POINTER, 3),
            [b'i', b'6', b'4', ..] => (Type::I64, 3),
            [b'i', b'3', b'2', ..] => (Type::I32, 3),
            [b'i', b'8', ..] => (Type::I8, 2),
            [b'i', b'1', ..] => (Type::BOOL, 2),
            _ => return None,
        };
        self.at += match (window[length], window[length + 1]) {
            (b',', _) => length,
            (b' ', b'%' | b'@' | b'-' | b'0'..=b'9' | b'b'..=b'z') => length + 1,
            (b' ', b'a') if self.text.get(self.at + length + 2) != Some(&b'd') => length + 1,
            _ => return None,
        };
        Some(ty)
    }

    #[inline(never)]
    fn any_type(&mut self) -> Result<Type> {
        let ty = self.base_type()?;
        if matches!(self.peek(), b'a' | b'*' | b'(') { self.type_suffixes(ty) } else { Ok(ty) }
    }

    #[inline(always)]
    fn passing(&mut self, length: usize, ty: Type) -> Type {
        self.advance(length);
        ty
    }

    /// A type that values can have.
    #[inline(always)]
    pub fn value_type(&mut self) -> Result<Type> {
        match self.eat_common_type() {
            Some(ty) => Ok(ty),
            None => self.any_value_type(),
        }
    }

    #[inline(never)]
    fn any_value_type(&mut self) -> Result<Type> {
        let (start, ty) = (self.at, self.any_type()?);
        self.check_value_type(start, ty).map(|()| ty)
    }

    /// The type of a parameter or argument, which may also be `metadata`.
    #[inline(always)]
    pub fn argument_type(&mut self) -> Result<Type> {
        if self.peek() == b'm' && self.eat_word("metadata") { Ok(Type::METADATA) } else { self.value_type() }
    }

    #[inline]
    fn check_value_type(&self, start: usize, ty: Type) -> Result<()> {
        self.placed(build::check_value_type(self.module, start, ty))
    }

    fn base_type(&mut self) -> Result<Type> {
        let start = self.at;
        match self.peek() {
            b'i' if let Some((width, length)) = self.peek_digits(1) => {
                if !(1..=limits::INT_WIDTH.into()).contains(&width) {
                    return Err(
                        self.error(start, format!("an integer has from 1 to {} bits", limits::INT_WIDTH))
                    );
                }
                Ok(self.passing(length, Type::int(width as u32)))
            }
            b'%' => self.named_type(),
            b'[' if let Some((length, end)) = self.peek_digits(1)
                && self.rest()[end..].starts_with(b" x i8]") =>
            {
                // rustc describes nearly all memory this way.
                self.reach(start, 1)?;
                self.advance(end + " x i8]".len());
                Ok(self.array_of(Type::I8, length))
            }
            b'[' => self.nested(Self::array_type),
            b'{' => self.nested(|parser| parser.struct_type(None)),
            b'<' if self.sees_packed_struct() => self.nested(|parser| parser.struct_type(None)),
            b'<' => self.nested(Self::vector_type),
            _ if self.eat_word("ptr") => Ok(self.address_space()?.unwrap_or(Type::POINTER)),
            _ if self.eat_word("void") => Ok(Type::VOID),
            _ if self.eat_word("target") => self.nested(Self::target_type),
            _ if self.eat_word("x86_amx") => Ok(self.module.types.intern(Compound::Target(TargetType::Tile))),
            _ => self.known("a type", |word| match word {
                b"label" => Some(Type::LABEL),
                b"metadata" => Some(Type::METADATA),
                b"token" => Some(Type::TOKEN),
                _ => FloatKind::from_keyword(word).map(Type::float),
            }),
        }
    }

    /// Applies what may follow a type: an address space, a list of parameters, or the `*` of a typed pointer.
    #[inline(never)]
    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            let start = self.at;
            if let Some(pointer) = self.address_space()? {
                self.expect(b'*')?;
                ty = pointer;
            } else if self.eat(b'*') {
                ty = Type::POINTER;
            } else if self.eat(b'(') {
                self.check_result_type(start, ty)?;
                ty = self.nested(|parser| parser.function_type(ty))?;
            } else {
                return Ok(ty);
            }
        }
    }

    #[inline]
    pub fn check_result_type(&self, start: usize, ty: Type) -> Result<()> {
        if ty == Type::VOID { Ok(()) } else { self.check_value_type(start, ty) }
    }

    /// The pointer type that `addrspace(...)` names, if that comes next.
    #[inline]
    pub fn address_space(&mut self) -> Result<Option<Type>> {
        if self.eat_word("addrspace") {
            self.parenthesised(Self::address_space_number).map(Some)
        } else {
            Ok(None)
        }
    }

    fn address_space_number(&mut self) -> Result<Type> {
        let (start, layout) = (self.at, self.module.types.layout());
        let space = if self.peek() == b'"' {
            let letter =
                str::from_utf8(self.raw_string()?).ok().filter(|letter| ["A", "G", "P"].contains(letter));
            let letter = letter.ok_or_else(|| self.blame(start, "is not an address space"))?;
            layout.text().split('-').find_map(|spec| spec.strip_prefix(letter)?.parse().ok()).unwrap_or(0)
        } else {
            self.number()?
        };
        if space > Type::MAX_ADDRESS_SPACE {
            return Err(self.error(start, "an address space must be less than 2^24"));
        }
        Ok(Type::pointer(space))
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        let (mut params, mut variadic) = (Vec::new(), false);
        while !variadic && self.has_item(params.is_empty(), b')')? {
            variadic = self.eat_ellipsis()?;
            if !variadic {
                params.push(self.argument_type()?);
            }
        }
        Ok(self.module.types.intern(Compound::Function(FunctionType {
            result,
            params: params.into(),
            variadic,
        })))
    }

    /// Passes the `...)` that ends a variadic parameter list, if that comes next.
    #[inline]
    pub fn eat_ellipsis(&mut self) -> Result<bool> {
        if self.eat_word("...") { self.expect(b')').map(|()| true) } else { Ok(false) }
    }

    fn member_type(&mut self) -> Result<Type> {
        let start = self.at;
        if self.has_typed_pointers
            && let Some(pointer) = self.eat_typed_pointer()?
        {
            return Ok(pointer);
        }
        match self.value_type()? {
            Type::TOKEN => Err(self.blame(start, "cannot be part of an aggregate")),
            ty => Ok(ty),
        }
    }

    /// Passes a member's type if it is a typed pointer. Its pointee is not looked at, as it may hold the struct itself.
    fn eat_typed_pointer(&mut self) -> Result<Option<Type>> {
        let (start, mut depth) = (self.cursor, 0usize);
        let (mut pointer, mut space) = (None, None);
        while !self.is_at_end() && (depth > 0 || !matches!(self.peek(), b',' | b'}' | b']')) {
            if let Some(stated) = self.address_space()? {
                space = Some(stated);
                continue;
            }
            let byte = self.peek();
            depth =
                (depth + usize::from(b"([{<".contains(&byte))).saturating_sub(b")]}>".contains(&byte).into());
            pointer = (byte == b'*').then_some(space.take().unwrap_or(Type::POINTER));
            self.skip_token();
        }
        if pointer.is_none() {
            self.cursor = start;
        }
        Ok(pointer)
    }

    fn array_type(&mut self) -> Result<Type> {
        self.expect(b'[')?;
        let length = self.number()?;
        self.expect_word("x")?;
        let element = self.member_type()?;
        self.expect(b']')?;
        Ok(self.array_of(element, length))
    }

    #[inline]
    fn array_of(&mut self, element: Type, length: u64) -> Type {
        let types = &self.module.types;
        *self.caches.arrays.entry((element, length)).or_insert_with(|| types.array(element, length))
    }

    fn vector_type(&mut self) -> Result<Type> {
        self.expect(b'<')?;
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let start = self.at;
        let lanes = self.number()?;
        if !(1..=limits::VECTOR_LANES).contains(&lanes) {
            return Err(self.error(start, format!("a vector has from 1 to {} lanes", limits::VECTOR_LANES)));
        }
        self.expect_word("x")?;
        let start = self.at;
        let element = self.ty()?;
        if !element.is_scalar() {
            return Err(self.error(start, "a lane must be an integer, a floating-point number or a pointer"));
        }
        self.expect(b'>')?;
        Ok(self.module.types.intern(Compound::Vector(VectorType { element, lanes, scalable })))
    }

    fn sees_packed_struct(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.eat(b'<') && ahead.peek() == b'{'
    }

    fn struct_type(&mut self, name: Option<Name>) -> Result<Type> {
        let packed = self.eat(b'<');
        self.expect(b'{')?;
        let fields: TypeList = self.list(b'}', Self::member_type)?;
        if packed {
            self.expect(b'>')?;
        } else if name.is_none() {
            return Ok(self.tuple_type(&fields));
        }
        let shape = StructType { name, fields: fields[..].into(), packed, opaque: false };
        Ok(self.module.types.intern(Compound::Struct(shape)))
    }

    pub fn tuple_type(&mut self, fields: &[Type]) -> Type {
        self.caches.tuples.get(fields).copied().unwrap_or_else(|| {
            *self.caches.tuples.entry(fields.into()).or_insert(self.module.types.tuple(fields))
        })
    }

    fn target_type(&mut self) -> Result<Type> {
        let start = self.at;
        self.expect(b'(')?;
        let (name, mut types, mut numbers) = (self.string()?, Vec::new(), Vec::new());
        while self.has_item(false, b')')? {
            match self.peek().is_ascii_digit() || !numbers.is_empty() {
                true => numbers.push(self.number()?),
                false => types.push(self.ty()?),
            }
            self.check_spelling(start, types.len() + numbers.len())?;
        }
        let target = TargetType::Extension { name, types: types.into(), numbers: numbers.into() };
        let ty = self.module.types.intern(Compound::Target(target));
        self.check_spelling(start, type_to_string(self.module, ty).len()).map(|()| ty)
    }

    /// Types that are spelt out at each use must be short, or each could be twice as long as the one before.
    fn check_spelling(&self, start: usize, length: usize) -> Result<()> {
        if length > limits::TYPE_SPELLING {
            return Err(self.error(start, format!("this type is over {} bytes long", limits::TYPE_SPELLING)));
        }
        Ok(())
    }

    fn named_type(&mut self) -> Result<Type> {
        let (start, index) = (self.at, self.index);
        let id = self.id()?;
        let named = index.types.get(&id).ok_or_else(|| self.blame(start, "is not a defined type"))?;
        let (ty, levels) = self.resolve(named)?;
        self.reach(start, levels)?;
        Ok(ty)
    }

    /// The type that `named` defines, and how deeply it nests.
    #[inline]
    pub fn resolve(&mut self, named: &NamedType) -> Result<(Type, u32)> {
        if let Some(&resolved) = named.resolved.get() {
            return Ok(resolved);
        }
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        let has_star = memchr::memchr(b'*', &self.index.text[named.item.clone()]).is_some();
        let had_star = std::mem::replace(&mut self.has_typed_pointers, has_star);
        let ty = self.within(&named.item, |parser| parser.nested(Self::type_definition))?;
        self.has_typed_pointers = had_star;
        let levels = std::mem::replace(&mut self.deepest, outer) - self.depth;
        Ok(*named.resolved.get_or_init(|| (ty, levels)))
    }

    fn type_definition(&mut self) -> Result<Type> {
        let name = Some(self.id()?.into());
        self.expect(b'=')?;
        self.expect_word("type")?;
        if self.eat_word("opaque") {
            Ok(self.module.types.intern(Compound::Struct(StructType {
                name,
                opaque: true,
                ..Default::default()
            })))
        } else if self.peek() == b'{' || self.sees_packed_struct() {
            self.struct_type(name)
        } else {
            let (start, ty) = (self.at, self.ty()?);
            self.check_spelling(start, type_to_string(self.module, ty).len()).map(|()| ty)
        }
    }
}

//! Attributes and calling conventions.
//!
//! A module has few distinct lists of attributes, each used many times. So a list is first only
//! passed over, and its text looked up; it is parsed when that text is new.

use midge_ir::{
    AllocSize, Attribute, Attributes, AttributesId, Captures, Convention, FloatClasses, MemoryEffects,
    PointeeRole, PointerParts, Region, Text, Touch, Type, UnwindTable,
};

use super::cursor::{Cursor, Result};
use super::parser::Parser;
use crate::build::{intern_attributes, old_effects};
use crate::limits;
use crate::spelling::{ALLOC_KINDS, FLOAT_CLASSES, POINTER_PARTS, Spell, is_name_byte, look_up};

/// How far ahead the end of an argument's attributes is looked for.
const LOOKAHEAD: usize = 128;

/// What a list of attributes belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// A parameter, argument or result.
    Value,
    /// A function or call. A function's `align` is not an attribute.
    Function,
}

/// Whether `word` starts an attribute, in LLVM 17 to 22.
#[rustfmt::skip]
fn is_attribute(word: &[u8]) -> bool {
    Attribute::from_keyword(word).is_some()
        || PointeeRole::from_keyword(word).is_some()
        || matches!(
            word,
            b"align" | b"alignstack" | b"allockind" | b"allocsize" | b"argmemonly" | b"captures" | b"dereferenceable"
                | b"dereferenceable_or_null" | b"inaccessiblemem_or_argmemonly" | b"inaccessiblememonly"
                | b"initializes" | b"memory" | b"nocapture" | b"nofpclass" | b"range" | b"uwtable" | b"vscale_range"
        )
}

impl<'a> Cursor<'a> {
    /// Passes the attributes that come next without looking into them, and returns their text.
    fn skip_attributes(&mut self, owner: Owner) -> &'a [u8] {
        let (start, mut end) = (self.at, self.at);
        loop {
            end = match self.peek() {
                b'#' if owner == Owner::Function && self.peek_second().is_ascii_digit() => self.skip_token(),
                b'"' if self.text.get(self.token_at(self.at).end) != Some(&b':') => {
                    let key_end = self.skip_token();
                    if self.eat(b'=') { self.skip_token() } else { key_end }
                }
                b'a'..=b'z'
                    if let word = self.peek_word()
                        && is_attribute(word)
                        && (owner == Owner::Value || word != b"align") =>
                {
                    let word_end = self.at + word.len();
                    self.advance(word.len());
                    match self.peek() {
                        b'(' => self.skip_parentheses(),
                        _ if word == b"align" => self.skip_token(),
                        _ => word_end,
                    }
                }
                _ => return &self.text[start..end],
            };
        }
    }

    /// Returns where they end.
    fn skip_parentheses(&mut self) -> usize {
        let mut depth = 0usize;
        loop {
            depth = depth + usize::from(self.peek() == b'(') - usize::from(self.peek() == b')');
            let end = self.skip_token();
            if depth == 0 || self.is_at_end() {
                return end;
            }
        }
    }

    /// Appends any parentheses that come next, and what they hold, spaced as LLVM does.
    pub fn copy_parentheses(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let mut depth = usize::from(self.eat(b'('));
        out.put(&"("[..depth]);
        while depth > 0 {
            match self.peek() {
                b'"' => _ = out.string(&self.string()?),
                mark @ (b'(' | b')' | b',') => {
                    depth = depth + usize::from(mark == b'(') - usize::from(mark == b')');
                    out.put([mark]).put(if mark == b',' { " " } else { "" });
                    self.advance(1);
                }
                _ if let Some(field) = self.eat_field() => _ = out.put(field).put(": "),
                _ => {
                    let word = self.known("`)`", |word| (!word.is_empty()).then_some(word))?;
                    let follows_word = out.last().is_some_and(|&byte| is_name_byte(byte));
                    out.put(if follows_word { " " } else { "" }).put(word);
                }
            }
        }
        Ok(())
    }

    /// Whether one of the commonest types comes next, and so no attribute or convention.
    #[inline(always)]
    fn sees_plain_type(&self) -> bool {
        matches!(self.window(), Some(b"voi" | b"ptr" | [b'i', b'0'..=b'9', _]))
    }

    /// The calling convention, if one is stated.
    #[inline]
    pub fn convention(&mut self) -> Result<Convention> {
        if self.sees_plain_type() || self.peek() == b'n' {
            return Ok(Convention::C);
        }
        self.stated_convention()
    }

    fn stated_convention(&mut self) -> Result<Convention> {
        let word = self.peek_word();
        let is_numbered = word.strip_prefix(b"cc").is_some_and(|rest| rest.iter().all(u8::is_ascii_digit));
        let families = ["amdgpu_", "ptx_", "spir_", "riscv_vls_cc", "aarch64_", "cheriot_"];
        if !is_numbered
            && !word.ends_with(b"cc")
            && !families.iter().any(|family| word.starts_with(family.as_bytes()))
        {
            return Ok(Convention::C);
        }
        let start = self.at;
        self.advance(word.len());
        let mut text = word.to_vec();
        if word == b"cc" {
            text.number(self.number::<u32>()?);
        }
        self.copy_parentheses(&mut text)?;
        let number = || str::from_utf8(text.strip_prefix(b"cc")?).ok()?.parse().ok();
        match &text[..] {
            // LLVM 17 was the last to have a name for this one.
            b"webkit_jscc" => Some(Convention::from_number(12)),
            b"riscv_vls_cc" => Convention::from_keyword(b"riscv_vls_cc(128)"),
            _ => Convention::from_keyword(&text).or_else(|| number().map(Convention::from_number)),
        }
        .ok_or_else(|| self.error(start, "this is not a calling convention"))
    }
}

impl Parser<'_> {
    /// The attributes that come next, if any.
    #[inline(always)]
    pub fn attributes(&mut self, owner: Owner) -> Result<AttributesId> {
        if matches!(self.peek(), b'a'..=b'z' | b'#' | b'"') && !self.sees_plain_type() {
            self.attribute_list(owner)
        } else {
            Ok(AttributesId::NONE)
        }
    }

    fn attribute_list(&mut self, owner: Owner) -> Result<AttributesId> {
        let start = self.at;
        // An argument's attributes usually reach to a sigil. If that text is known, it need not even be passed over.
        if let (Owner::Value, Some(ahead)) = (owner, self.window::<LOOKAHEAD>())
            && let Some(length) = memchr::memchr2(b'%', b'@', ahead)
            && let Some(&id) =
                ahead[..length].strip_suffix(b" ").and_then(|text| self.caches.attributes.get(text))
        {
            self.at += length;
            return Ok(id);
        }
        let text = self.skip_attributes(owner);
        if text.is_empty() {
            return Ok(AttributesId::NONE);
        }
        let (values, functions) = (&self.caches.attributes, &self.caches.function_attributes);
        if let Some(&id) = (if owner == Owner::Value { values } else { functions }).get(text) {
            return Ok(id);
        }
        let mut attributes = Attributes::default();
        self.within(&(start..self.at), |parser| {
            while !parser.is_at_end() {
                parser.attribute(owner, &mut attributes)?;
            }
            Ok(())
        })?;
        let id = intern_attributes(self.module, attributes);
        let (values, functions) = (&mut self.caches.attributes, &mut self.caches.function_attributes);
        (if owner == Owner::Value { values } else { functions }).insert(text, id);
        Ok(id)
    }

    pub fn merge_attributes(&self, first: AttributesId, second: AttributesId) -> AttributesId {
        if second == AttributesId::NONE {
            return first;
        }
        let mut attributes = self.module.attributes[first].clone();
        merge(&mut attributes, &self.module.attributes[second]);
        intern_attributes(self.module, attributes)
    }

    /// An `attributes #0 = { ... }` item.
    pub fn attribute_group(&mut self) -> Result<(u32, Attributes)> {
        self.expect_word("attributes")?;
        self.expect(b'#')?;
        let number = self.number()?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let mut attributes = Attributes::default();
        while !self.eat(b'}') {
            self.attribute(Owner::Function, &mut attributes)?;
        }
        Ok((number, attributes))
    }

    /// Adds the attribute, or the group of them, that comes next to `set`.
    pub fn attribute(&mut self, owner: Owner, set: &mut Attributes) -> Result<()> {
        if self.peek() == b'"' {
            let key = self.string()?;
            set.strings.push((key, if self.eat(b'=') { self.string()? } else { Text::default() }));
            return Ok(());
        } else if self.eat(b'#') {
            // LLVM takes a group that is not defined for an empty one.
            let (start, number) = (self.at, self.number()?);
            self.index.groups.get(&number).into_iter().for_each(|group| merge(set, group));
            let strings = set.strings.iter().map(|(key, value)| key.len() + value.len() + 1);
            if strings.sum::<usize>() > limits::GROUP_ATTRIBUTE_BYTES {
                return Err(self.error(
                    start,
                    format!("these attributes take over {} bytes", limits::GROUP_ATTRIBUTE_BYTES),
                ));
            }
            return Ok(());
        }
        let start = self.at;
        let word = self.known("an attribute", |word| is_attribute(word).then_some(word))?;
        match word {
            _ if let (Owner::Function, Some(effects)) = (owner, old_effects(word)) => {
                set.memory = set.memory & effects
            }
            _ if let Some(flag) = Attribute::from_keyword(word) => set.flags.insert(flag),
            _ if let Some(role) = PointeeRole::from_keyword(word) => {
                set.pointee = Some((role, self.parenthesised(Self::ty)?));
            }
            b"align" if self.peek() == b'(' => {
                set.align = Some(self.parenthesised(|parser| parser.alignment())?)
            }
            b"align" => {
                self.eat(b'=');
                set.align = Some(self.alignment()?);
            }
            b"dereferenceable" => set.dereferenceable = self.parenthesised(|parser| parser.number())?,
            b"memory" => set.memory = self.memory_effects()?,
            b"range" => self.parenthesised(|parser| parser.range(set))?,
            b"dereferenceable_or_null" => {
                set.dereferenceable_or_null = self.parenthesised(|parser| parser.number())?
            }
            b"alignstack" if self.eat(b'=') => set.stack_align = Some(self.alignment()?),
            b"alignstack" => set.stack_align = Some(self.parenthesised(|parser| parser.alignment())?),
            b"allockind" => self.parenthesised(|parser| parser.alloc_kind(set))?,
            b"allocsize" => {
                let (element, count) = self.one_or_two_numbers()?;
                set.alloc_size = Some(AllocSize { element, count });
            }
            b"vscale_range" => {
                let (least, greatest) = self.one_or_two_numbers()?;
                set.vscale_range = Some((least, greatest.unwrap_or(least)));
            }
            b"uwtable" if self.peek() == b'(' => {
                let kind = self
                    .parenthesised(|parser| parser.known("`sync` or `async`", UnwindTable::from_keyword))?;
                set.unwind_table = Some(kind);
            }
            b"uwtable" => set.unwind_table = Some(UnwindTable::Asynchronous),
            b"nocapture" => set.captures = Captures::NONE,
            b"captures" => set.captures = self.captures()?,
            b"nofpclass" => set.excluded_classes = self.parenthesised(Self::float_classes)?,
            b"initializes" => set.initializes = self.byte_ranges()?,
            _ => return Err(self.error(start, "this attribute is for functions only")),
        }
        Ok(())
    }

    fn one_or_two_numbers(&mut self) -> Result<(u32, Option<u32>)> {
        self.parenthesised(|parser| {
            Ok((parser.number()?, parser.eat(b',').then(|| parser.number()).transpose()?))
        })
    }

    fn alloc_kind(&mut self, set: &mut Attributes) -> Result<()> {
        let (start, kinds) = (self.at, self.string()?);
        for word in kinds.split(|&byte| byte == b',') {
            set.alloc_kind |= look_up(ALLOC_KINDS, word)
                .ok_or_else(|| self.error(start, "this is not a kind of allocation"))?;
        }
        Ok(())
    }

    fn captures(&mut self) -> Result<Captures> {
        let (mut other, mut result) = (PointerParts::empty(), None);
        self.expect(b'(')?;
        let () = self.list(b')', |parser| {
            if parser.peek_run() == b"ret" {
                parser.advance("ret".len());
                parser.expect(b':')?;
                result = Some(PointerParts::empty());
            }
            *result.as_mut().unwrap_or(&mut other) |=
                parser.known("a part of a pointer", |word| match word {
                    b"none" => Some(PointerParts::empty()),
                    _ => look_up(POINTER_PARTS, word),
                })?;
            Ok(())
        })?;
        Ok(Captures { other, result: result.unwrap_or(other) })
    }

    fn float_classes(&mut self) -> Result<FloatClasses> {
        if self.peek().is_ascii_digit() {
            let (start, mask) = (self.at, self.number()?);
            return FloatClasses::from_bits(mask)
                .ok_or_else(|| self.error(start, "this mask has too many bits"));
        }
        let mut classes = FloatClasses::empty();
        while classes.is_empty() || self.peek() != b')' {
            classes |= self.known("a class of floating-point values", |word| look_up(FLOAT_CLASSES, word))?;
        }
        Ok(classes)
    }

    fn byte_ranges(&mut self) -> Result<Box<[(i64, i64)]>> {
        let offset =
            |parser: &mut Self| parser.int(Type::I64).map(|int| int.to_i64().expect("it has 64 bits"));
        self.expect(b'(')?;
        let ranges: Vec<_> = self.list(b')', |parser| {
            parser.parenthesised(|parser| {
                let first = offset(parser)?;
                parser.expect(b',')?;
                Ok((first, offset(parser)?))
            })
        })?;
        Ok(ranges.into())
    }

    fn range(&mut self, set: &mut Attributes) -> Result<()> {
        let (start, ty) = (self.at, self.ty()?);
        let first = self.int(ty)?;
        self.expect(b',')?;
        let end = self.int(ty)?;
        if first == end && !first.is_zero() {
            return Err(self.error(start, format!("this range of {} has equal ends", self.show(ty))));
        }
        set.range = Some((first, end));
        Ok(())
    }

    fn memory_effects(&mut self) -> Result<MemoryEffects> {
        let mut effects = MemoryEffects::NONE;
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let word = parser.peek_run();
            let region = Region::from_keyword(word);
            if region.is_some() {
                parser.advance(word.len());
                parser.expect(b':')?;
            }
            let touch = parser.known("`none`, `read`, `write` or `readwrite`", |word| match word {
                b"none" => Some(Touch::empty()),
                b"read" => Some(Touch::READ),
                b"write" => Some(Touch::WRITE),
                b"readwrite" => Some(Touch::all()),
                _ => None,
            })?;
            effects = region.map_or(MemoryEffects::everywhere(touch), |region| effects.with(region, touch));
            Ok(())
        })
        .map(|()| effects)
    }
}

/// Adds the attributes of a function that `group` has to `set`.
fn merge(set: &mut Attributes, group: &Attributes) {
    set.flags = set.flags | group.flags;
    set.memory = set.memory & group.memory;
    set.align = group.align.or(set.align);
    set.pointee = group.pointee.or(set.pointee);
    set.alloc_kind |= group.alloc_kind;
    set.alloc_size = group.alloc_size.or(set.alloc_size);
    set.stack_align = group.stack_align.or(set.stack_align);
    set.unwind_table = group.unwind_table.or(set.unwind_table);
    set.vscale_range = group.vscale_range.or(set.vscale_range);
    set.strings.extend_from_slice(&group.strings);
}

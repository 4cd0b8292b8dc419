//! Attributes and calling conventions.
//!
//! A module has few distinct lists of attributes, each used many times. So a list is first only
//! passed over, and its text looked up; it is parsed when that text is new.

use midge_ir::{
    Attribute, Attributes, AttributesId, Convention, MemoryEffects, PointeeRole, Region, Text, Touch,
};

use super::cursor::{Cursor, Result};
use super::parser::Parser;
use crate::limits;
use crate::spelling::{Spell, is_name_byte};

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
            b"align" | b"alignstack" | b"allocalign" | b"allockind" | b"allocptr" | b"allocsize" | b"argmemonly"
                | b"captures" | b"coro_elide_safe" | b"coro_only_destroy_when_complete" | b"dead_on_return"
                | b"dereferenceable" | b"dereferenceable_or_null" | b"disable_sanitizer_instrumentation"
                | b"fn_ret_thunk_extern" | b"hybrid_patchable" | b"inaccessiblemem_or_argmemonly"
                | b"inaccessiblememonly" | b"initializes" | b"jumptable" | b"memory" | b"nocf_check"
                | b"nocreateundeforpoison" | b"nodivergencesource" | b"noext" | b"nofpclass" | b"nonlazybind"
                | b"nooutline" | b"noprofile" | b"noredzone" | b"nosanitize_bounds" | b"nosanitize_coverage"
                | b"optdebug" | b"optforfuzzing" | b"range" | b"safestack" | b"sanitize_address"
                | b"sanitize_alloc_token" | b"sanitize_hwaddress" | b"sanitize_memory" | b"sanitize_memtag"
                | b"sanitize_numerical_stability" | b"sanitize_realtime" | b"sanitize_realtime_blocking"
                | b"sanitize_thread" | b"sanitize_type" | b"shadowcallstack" | b"skipprofile"
                | b"speculative_load_hardening" | b"swiftasync" | b"swiftself" | b"uwtable" | b"vscale_range"
        )
}

/// The effects that an attribute from before `memory(...)` allows a function.
fn old_effects(word: &[u8]) -> Option<MemoryEffects> {
    let only = |region| MemoryEffects::NONE.with(region, Touch::all());
    Some(match word {
        b"readnone" => MemoryEffects::NONE,
        b"readonly" => MemoryEffects::everywhere(Touch::READ),
        b"writeonly" => MemoryEffects::everywhere(Touch::WRITE),
        b"argmemonly" => only(Region::Arguments),
        b"inaccessiblememonly" => only(Region::Inaccessible),
        b"inaccessiblemem_or_argmemonly" => only(Region::Arguments) | only(Region::Inaccessible),
        _ => return None,
    })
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
        self.advance(word.len());
        let mut text = word.to_vec();
        if word == b"cc" {
            text.number(self.number::<u32>()?);
        }
        self.copy_parentheses(&mut text)?;
        Ok(match &text[..] {
            b"ccc" | b"cc0" => Convention::C,
            b"fastcc" | b"cc8" => Convention::Fast,
            _ => Convention::Other(text.into()),
        })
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
        let id = self.intern_attributes(attributes);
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
        self.intern_attributes(attributes)
    }

    pub fn intern_attributes(&self, mut attributes: Attributes) -> AttributesId {
        attributes.others.sort();
        attributes.others.dedup();
        // Of two values for one key, the later holds.
        attributes.strings.reverse();
        attributes.strings.sort_by(|a, b| a.0.cmp(&b.0));
        attributes.strings.dedup_by(|a, b| a.0 == b.0);
        self.module.attributes.intern(attributes)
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
            if set.others.iter().map(|other| other.len()).chain(strings).sum::<usize>()
                > limits::GROUP_ATTRIBUTE_BYTES
            {
                return Err(self.error(
                    start,
                    format!("these attributes take over {} bytes", limits::GROUP_ATTRIBUTE_BYTES),
                ));
            }
            return Ok(());
        }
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
            _ => {
                let mut text = word.to_vec();
                if self.eat(b'=') {
                    text.put("(").number(self.number::<u32>()?).put(")");
                } else {
                    self.copy_parentheses(&mut text)?;
                }
                match &text[..] {
                    b"captures(none)" => set.flags.insert(Attribute::NoCapture),
                    _ => set.others.push(text.into()),
                }
            }
        }
        Ok(())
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

fn merge(set: &mut Attributes, group: &Attributes) {
    set.flags = set.flags | group.flags;
    set.memory = set.memory & group.memory;
    set.align = group.align.or(set.align);
    set.pointee = group.pointee.or(set.pointee);
    set.others.extend_from_slice(&group.others);
    set.strings.extend_from_slice(&group.strings);
}

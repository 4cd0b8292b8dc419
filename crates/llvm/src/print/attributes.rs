//! Attributes and calling conventions.
//!
//! Keywords are written in place. A function's string attributes are long and shared, so they go in a group, with the
//! keywords that a compiler's options put on every function.

use midge_ir::{
    AllocSize, Attribute, AttributeFlags, Attributes, AttributesId, Captures, Convention, Global,
    MemoryEffects, Module, PointerParts, Region, Text, Touch, UnwindTable,
};
use rustc_hash::FxHashMap;

use super::printer::Printer;
use crate::spelling::{ALLOC_KINDS, FLOAT_CLASSES, POINTER_PARTS, Spell, spell_set};

/// The keywords that go in a group: requests for instrumentation and hardening.
const GROUPED: AttributeFlags = AttributeFlags::SANITIZERS.union(AttributeFlags::of(&[
    Attribute::NoImplicitFloat,
    Attribute::NoRedZone,
    Attribute::NullPointerIsValid,
    Attribute::SafeStack,
    Attribute::ShadowCallStack,
    Attribute::SpeculativeLoadHardening,
    Attribute::StackProtect,
    Attribute::StackProtectRequired,
    Attribute::StackProtectStrong,
]));

/// The attribute groups of a module, numbered in the order of the functions that first use them.
#[derive(Default)]
pub struct Groups<'a> {
    contents: Vec<(AttributeFlags, &'a [(Text, Text)])>,
    numbers: FxHashMap<AttributesId, usize>,
}

impl<'a> Groups<'a> {
    pub fn new(module: &'a Module, globals: &[Global]) -> Self {
        let (mut groups, mut by_content) = (Self::default(), FxHashMap::default());
        let signature = |&global: &Global| {
            module.body(global).map(|body| body.signature).or(module.globals[global].signature())
        };
        for id in globals.iter().filter_map(signature).map(|signature| module.signatures[signature].function)
        {
            let (flags, strings) =
                (module.attributes[id].flags & GROUPED, &module.attributes[id].strings[..]);
            if (flags != AttributeFlags::default() || !strings.is_empty())
                && !groups.numbers.contains_key(&id)
            {
                let number = *by_content.entry((flags, strings)).or_insert_with(|| {
                    groups.contents.push((flags, strings));
                    groups.contents.len() - 1
                });
                groups.numbers.insert(id, number);
            }
        }
        groups
    }
}

impl Printer<'_> {
    /// The convention, after a space, unless it is C's.
    #[inline]
    pub fn convention(&mut self, convention: &Convention) -> &mut Self {
        match convention {
            Convention::C => self,
            Convention::Fast => self.put(" fastcc"),
            other => self.put(" ").put(other.to_string()),
        }
    }

    /// Each attribute in the set `id`, after a space.
    #[inline]
    pub fn attributes(&mut self, id: AttributesId) -> &mut Self {
        if id == AttributesId::NONE {
            return self;
        }
        if let Some(text) = self.attribute_texts.get(&id) {
            self.out.put(text);
        } else {
            let (start, set) = (self.out.len(), &self.module.attributes[id]);
            self.keywords(set.flags.iter()).valued_attributes(set).string_attributes(&set.strings);
            self.attribute_texts.insert(id, self.out[start..].into());
        }
        self
    }

    /// As [`Self::attributes`], for a function's header.
    pub fn function_attributes(&mut self, id: AttributesId) -> &mut Self {
        match self.groups.and_then(|groups| groups.numbers.get(&id)) {
            Some(&number) => {
                let set = &self.module.attributes[id];
                self.keywords(set.flags.iter().filter(|&flag| !GROUPED.has(flag)))
                    .valued_attributes(set)
                    .put(" #")
                    .number(number)
            }
            None => self.attributes(id),
        }
    }

    /// The definitions of the groups.
    pub fn attribute_groups(&mut self) -> &mut Self {
        for (number, (flags, strings)) in
            self.groups.into_iter().flat_map(|groups| &groups.contents).enumerate()
        {
            self.put_if(number == 0, "\n")
                .put("attributes #")
                .number(number)
                .put(" = {")
                .keywords(flags.iter())
                .string_attributes(strings)
                .put(" }\n");
        }
        self
    }

    fn keywords(&mut self, flags: impl Iterator<Item = Attribute>) -> &mut Self {
        flags.fold(self, |printer, flag| printer.put(" ").put(flag.keyword()))
    }

    fn valued_attributes(&mut self, set: &Attributes) -> &mut Self {
        if set.captures != Captures::ALL {
            self.put(" captures(").captures(set.captures).put(")");
        }
        if let Some(align) = set.stack_align {
            self.put(" alignstack(").number(align.bytes()).put(")");
        }
        if !set.alloc_kind.is_empty() {
            self.put(" allockind(\"").put(spell_set(ALLOC_KINDS, set.alloc_kind, ",")).put("\")");
        }
        match set.alloc_size {
            Some(AllocSize { element, count: Some(count) }) => {
                self.put(format!(" allocsize({element}, {count})"))
            }
            Some(AllocSize { element, count: None }) => self.put(format!(" allocsize({element})")),
            None => self,
        };
        if set.dereferenceable_or_null != 0 {
            self.put(" dereferenceable_or_null(").number(set.dereferenceable_or_null).put(")");
        }
        if !set.initializes.is_empty() {
            let ranges: Vec<_> =
                set.initializes.iter().map(|(first, end)| format!("({first}, {end})")).collect();
            self.put(" initializes(").put(ranges.join(", ")).put(")");
        }
        if !set.excluded_classes.is_empty() {
            self.put(" nofpclass(").put(spell_set(FLOAT_CLASSES, set.excluded_classes, " ")).put(")");
        }
        if let Some(kind) = set.unwind_table {
            self.put(" uwtable").put_if(kind == UnwindTable::Synchronous, "(sync)");
        }
        if let Some((least, greatest)) = set.vscale_range {
            self.put(format!(" vscale_range({least}, {greatest})"));
        }
        if let Some((role, ty)) = set.pointee {
            self.put(" ").put(role.keyword()).put("(").ty(ty).put(")");
        }
        if let Some(align) = set.align {
            self.put(" align ").number(align.bytes());
        }
        if set.dereferenceable != 0 {
            self.put(" dereferenceable(").number(set.dereferenceable).put(")");
        }
        if let Some((first, end)) = set.range.as_ref().filter(|(first, end)| first != end || first.is_zero())
        {
            self.put(" range(").ty(first.ty()).put(" ").int(first).put(", ").int(end).put(")");
        }
        if set.memory != MemoryEffects::ANY {
            self.put(" memory(").memory_effects(set.memory).put(")");
        }
        self
    }

    fn captures(&mut self, Captures { other, result }: Captures) -> &mut Self {
        let spell = |parts: PointerParts| match parts.is_empty() {
            true => "none".to_owned(),
            false => spell_set(POINTER_PARTS, parts, ", "),
        };
        match (other == result, other.is_empty()) {
            (true, _) => self.put(spell(other)),
            (false, true) => self.put("ret: ").put(spell(result)),
            (false, false) => self.put(spell(other)).put(", ret: ").put(spell(result)),
        }
    }

    fn string_attributes(&mut self, strings: &[(Text, Text)]) -> &mut Self {
        for (key, value) in strings {
            self.put(" ").string(key);
            if !value.is_empty() {
                self.put("=").string(value);
            }
        }
        self
    }

    fn memory_effects(&mut self, effects: MemoryEffects) -> &mut Self {
        let default = effects.on(Region::Other);
        let keyword = |touch: Touch| ["none", "read", "write", "readwrite"][usize::from(touch.bits())];
        let is_default_stated = !default.is_empty() || effects == MemoryEffects::NONE;
        let exceptions = Region::ALL.iter().copied().filter(|&region| effects.on(region) != default);
        self.put_if(is_default_stated, keyword(default));
        for (position, region) in exceptions.enumerate() {
            self.put_if(is_default_stated || position > 0, ", ");
            self.put(region.keyword()).put(": ").put(keyword(effects.on(region)));
        }
        self
    }
}

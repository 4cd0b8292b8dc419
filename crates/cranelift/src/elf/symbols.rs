//! The symbol table. A symbol is made when something first mentions it.

use std::borrow::Cow;

use midge_ir::{Comdat, Global, GlobalKind, Linkage, Module, SecondaryMap, Visibility};
use object::write::{self, SectionId, SymbolId, SymbolSection};
use object::{SymbolFlags, SymbolKind, SymbolScope, elf};
use rustc_hash::FxHashMap;

use super::sections::Content;
use super::{Position, Writer};
use crate::chunk::{Chunk, Symbol, is_emitted, linker_name};
use crate::data::Encoder;
use crate::error::Error;

/// A symbol for a place in something else: an alias, or an `ifunc`, whose symbol is at its resolver.
#[derive(Clone, Copy)]
pub(super) struct Alias {
    global: Global,
    base: Global,
    offset: i64,
    is_indirect: bool,
}

impl Alias {
    pub fn of(encoder: &Encoder, global: Global) -> Result<Self, Error> {
        let (base, offset) = encoder.follow_aliases(global)?;
        let resolver = encoder.resolver_of(base)?;
        Ok(Self { global, base: resolver.unwrap_or(base), offset, is_indirect: resolver.is_some() })
    }
}

pub(super) struct Symbols<'a> {
    globals: SecondaryMap<Global, Option<SymbolId>>,
    aliases: FxHashMap<Global, Alias>,
    /// The globals that other files can name, since a library routine or a comdat's signature may be one of them.
    public: FxHashMap<&'a [u8], Global>,
    others: FxHashMap<Symbol, SymbolId>,
    /// The words that hold the addresses of symbols.
    words: FxHashMap<Symbol, SymbolId>,
}

impl<'a> Symbols<'a> {
    pub fn new(module: &'a Module, aliases: &[Alias]) -> Self {
        let globals = module.globals.iter();
        let public =
            globals.filter(|(_, data)| !matches!(data.kind, GlobalKind::Removed) && !data.linkage.is_local());
        Self {
            globals: SecondaryMap::new(),
            aliases: aliases.iter().map(|&alias| (alias.global, alias)).collect(),
            public: public.map(|(global, _)| (linker_name(module, global), global)).collect(),
            others: FxHashMap::default(),
            words: FxHashMap::default(),
        }
    }

    pub fn is_chosen_when_loaded(&self, global: Global) -> bool {
        self.aliases.get(&global).is_some_and(|alias| alias.is_indirect)
    }

    pub fn has_indirect_functions(&self) -> bool {
        self.aliases.values().any(|alias| alias.is_indirect)
    }
}

pub(super) fn symbol_name(module: &Module, global: Global) -> Cow<'_, [u8]> {
    match linker_name(module, global) {
        [] => format!("__unnamed_{}", global.as_u32()).into_bytes().into(),
        name => name.into(),
    }
}

impl Writer<'_> {
    pub(super) fn symbol(&mut self, symbol: &Symbol) -> SymbolId {
        let id = match symbol {
            &Symbol::Global(global) => return self.global(global),
            _ if let Some(&known) = self.symbols.others.get(symbol) => return known,
            Symbol::Library(name) => match self.symbols.public.get(name.as_bytes()) {
                Some(&global) => self.global(global),
                None => self.declare(name.as_bytes(), SymbolKind::Unknown, SymbolScope::Dynamic),
            },
            Symbol::Stub(stub) => {
                let id =
                    self.declare(stub.to_string().as_bytes(), SymbolKind::Text, SymbolScope::Compilation);
                let text = self.usual_section(Content::Code);
                self.define_routine(id, text, stub.routine());
                id
            }
            Symbol::Instruction(_) => unreachable!("the target has put the instruction in its place"),
        };
        self.symbols.others.insert(symbol.clone(), id);
        id
    }

    /// A word that holds the address of `symbol`.
    pub(super) fn word_holding(&mut self, symbol: &Symbol) -> SymbolId {
        if let Some(&known) = self.symbols.words.get(symbol) {
            return known;
        }
        let section = self.usual_section(Content::Relocated);
        let start = self.place(section, &Chunk::pointer_to(symbol.clone()));
        let name = format!("midge.address.{}", self.symbols.words.len());
        let id = self.declare(name.as_bytes(), SymbolKind::Data, SymbolScope::Compilation);
        self.object.set_symbol_data(id, section, start.offset, 8);
        *self.symbols.words.entry(symbol.clone()).or_insert(id)
    }

    pub(super) fn global(&mut self, global: Global) -> SymbolId {
        if let Some(known) = self.symbols.globals[global] {
            return known;
        }
        let module = self.unit.module;
        let (data, alias) = (&module.globals[global], self.symbols.aliases.get(&global).copied());
        let kind = match module.globals[alias.map_or(global, |alias| alias.base)].kind {
            _ if data.thread_local.is_some() => SymbolKind::Tls,
            _ if !is_emitted(module, global) => SymbolKind::Unknown,
            GlobalKind::Function { .. } => SymbolKind::Text,
            _ => SymbolKind::Data,
        };
        let is_local = data.linkage.is_local();
        let scope = if is_local { SymbolScope::Compilation } else { SymbolScope::Dynamic };
        let binding = match data.linkage {
            _ if is_local => elf::STB_LOCAL,
            Linkage::External | Linkage::AvailableExternally => elf::STB_GLOBAL,
            Linkage::Common if data.thread_local.is_none() => elf::STB_GLOBAL,
            _ => elf::STB_WEAK,
        };
        let ty = match kind {
            _ if alias.is_some_and(|alias| alias.is_indirect) => elf::STT_GNU_IFUNC,
            SymbolKind::Tls => elf::STT_TLS,
            SymbolKind::Text => elf::STT_FUNC,
            SymbolKind::Data => elf::STT_OBJECT,
            _ => elf::STT_NOTYPE,
        };
        let st_other = match data.visibility {
            Visibility::Hidden if !is_local => elf::STV_HIDDEN,
            Visibility::Protected if !is_local => elf::STV_PROTECTED,
            _ => elf::STV_DEFAULT,
        };
        let id = self.declare(&symbol_name(module, global), kind, scope);
        self.object.symbol_mut(id).flags = SymbolFlags::Elf { st_info: binding << 4 | ty, st_other };
        *self.symbols.globals[global].insert(id)
    }

    pub(super) fn define_alias(&mut self, alias: &Alias) {
        let [symbol, base] = [alias.global, alias.base].map(|global| self.global(global));
        let &write::Symbol { value, size, section, .. } = self.object.symbol(base);
        let symbol = self.object.symbol_mut(symbol);
        (symbol.value, symbol.section) = (value.wrapping_add_signed(alias.offset), section);
        symbol.size = size.saturating_sub(alias.offset as u64);
    }

    /// The symbol by whose name a linker knows the group of `comdat`, which has `section` in it.
    pub(super) fn signature_of(&mut self, comdat: Comdat, section: SectionId) -> SymbolId {
        let module = self.unit.module;
        let name = &*module.comdats[comdat].name;
        if let Some(&global) = self.symbols.public.get(name).filter(|&&it| is_emitted(module, it)) {
            return self.global(global);
        }
        let id = self.declare(name, SymbolKind::Label, SymbolScope::Compilation);
        self.object.symbol_mut(id).section = SymbolSection::Section(section);
        id
    }

    pub(super) fn add_mapping_symbols(&mut self, start: Position, code: &[u8]) {
        for (offset, name) in self.unit.target.mapping_symbols(code) {
            let id = self.declare(name.as_bytes(), SymbolKind::Label, SymbolScope::Compilation);
            self.object.set_symbol_data(id, start.section, start.offset + offset as u64, 0);
        }
    }

    fn declare(&mut self, name: &[u8], kind: SymbolKind, scope: SymbolScope) -> SymbolId {
        let (name, section, flags) = (name.into(), SymbolSection::Undefined, SymbolFlags::None);
        self.object.add_symbol(write::Symbol {
            name,
            value: 0,
            size: 0,
            kind,
            scope,
            weak: false,
            section,
            flags,
        })
    }
}

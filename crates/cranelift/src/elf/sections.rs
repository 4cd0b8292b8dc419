//! The section of each global, and the groups of sections that comdats become.

use std::collections::BTreeMap;

use midge_ir::{Comdat, ComdatSelection, EntitySet, Global, GlobalKind, Module};
use object::write::{self, SectionId};
use object::{ComdatKind, SectionFlags, SectionKind, elf};
use rustc_hash::{FxHashMap, FxHashSet};

use super::symbols::symbol_name;
use super::{ObjectOptions, Writer};
use crate::data::Contents;

/// What a section holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Code,
    Constant,
    /// Constants that hold addresses, which the loader writes.
    Relocated,
    Data,
    Zeros,
    ThreadData,
    ThreadZeros,
}

impl Content {
    pub fn of_variable(module: &Module, variable: Global, contents: &Contents) -> Self {
        let data = &module.globals[variable];
        let is_constant = matches!(data.kind, GlobalKind::Variable { constant: true, .. });
        let has_addresses = contents.chunk.relocations.iter().any(|hole| hole.reference.is_absolute());
        match (data.thread_local.is_some(), contents.chunk.bytes.is_empty()) {
            (true, true) => Self::ThreadZeros,
            (true, false) => Self::ThreadData,
            _ if is_constant && has_addresses => Self::Relocated,
            _ if is_constant => Self::Constant,
            (false, true) => Self::Zeros,
            (false, false) => Self::Data,
        }
    }

    fn usual_name(self) -> &'static [u8] {
        match self {
            Self::Code => b".text",
            Self::Constant => b".rodata",
            Self::Relocated => b".data.rel.ro",
            Self::Data => b".data",
            Self::Zeros => b".bss",
            Self::ThreadData => b".tdata",
            Self::ThreadZeros => b".tbss",
        }
    }

    fn flags(self) -> u32 {
        elf::SHF_ALLOC
            | match self {
                Self::Code => elf::SHF_EXECINSTR,
                Self::Constant => 0,
                Self::Relocated | Self::Data | Self::Zeros => elf::SHF_WRITE,
                Self::ThreadData | Self::ThreadZeros => elf::SHF_WRITE | elf::SHF_TLS,
            }
    }
}

/// The type that ELF gives the sections of this name.
fn type_of(name: &[u8]) -> u32 {
    const SPECIAL: [(&[u8], u32); 6] = [
        (b".bss", elf::SHT_NOBITS),
        (b".tbss", elf::SHT_NOBITS),
        (b".init_array", elf::SHT_INIT_ARRAY),
        (b".fini_array", elf::SHT_FINI_ARRAY),
        (b".preinit_array", elf::SHT_PREINIT_ARRAY),
        (b".note", elf::SHT_NOTE),
    ];
    let is_of = |family| matches!(name.strip_prefix(family), Some([] | [b'.', ..]));
    SPECIAL.into_iter().find(|&(family, _)| is_of(family)).map_or(elf::SHT_PROGBITS, |(_, ty)| ty)
}

pub(super) struct Sections<'a> {
    options: ObjectOptions,
    /// The globals that `llvm.used` lists, which a linker must keep.
    retained: EntitySet<Global>,
    /// The named sections with something to write to. Their constants are there too, so that a table keeps its order.
    writable: FxHashSet<&'a [u8]>,
    known: FxHashMap<(Vec<u8>, u32, Option<Comdat>), SectionId>,
    groups: BTreeMap<Comdat, Vec<SectionId>>,
}

impl<'a> Sections<'a> {
    pub fn new(module: &'a Module, options: ObjectOptions, variables: &[(Global, Contents)]) -> Self {
        let mut retained = EntitySet::new();
        for list in module.find_global(b"llvm.used").iter().flat_map(|&it| module.globals[it].constants()) {
            list.for_each_global(|global| _ = retained.insert(global));
        }
        let writable = variables.iter().filter_map(|(global, contents)| {
            let name = module.globals[*global].section.as_deref()?;
            (Content::of_variable(module, *global, contents) != Content::Constant).then_some(name)
        });
        Self {
            options,
            retained,
            writable: writable.collect(),
            known: FxHashMap::default(),
            groups: BTreeMap::new(),
        }
    }

    pub fn retains_any(&self) -> bool {
        !self.retained.is_empty() || self.known.keys().any(|(_, flags, _)| flags & elf::SHF_GNU_RETAIN != 0)
    }
}

impl Writer<'_> {
    pub(super) fn section_of(&mut self, global: Global, content: Content) -> SectionId {
        let (module, Sections { options, retained, writable, .. }) = (self.unit.module, &self.sections);
        let (data, is_retained) = (&module.globals[global], retained.contains(global));
        let is_split =
            if content == Content::Code { options.function_sections } else { options.data_sections };
        let (name, content) = match data.section.as_deref() {
            Some(name) if content == Content::Constant && writable.contains(name) => {
                (name.into(), Content::Data)
            }
            Some(name) => (name.into(), content),
            None if is_split || is_retained || data.comdat.is_some() => {
                ([content.usual_name(), b".", &symbol_name(module, global)].concat(), content)
            }
            None => return self.usual_section(content),
        };
        let (ty, retain) = (type_of(&name), if is_retained { elf::SHF_GNU_RETAIN } else { 0 });
        self.section(name, ty, content.flags() | retain, data.comdat)
    }

    /// A function's jump tables refer to its code, so they must be discarded whenever that is.
    pub(super) fn section_for_constants_of(&mut self, function: Global) -> SectionId {
        let (module, content) = (self.unit.module, Content::Constant);
        let data = &module.globals[function];
        if !self.sections.options.function_sections && data.comdat.is_none() && data.section.is_none() {
            return self.usual_section(content);
        }
        let name = [content.usual_name(), b".", &symbol_name(module, function)].concat();
        self.section(name, elf::SHT_PROGBITS, content.flags(), data.comdat)
    }

    pub(super) fn usual_section(&mut self, content: Content) -> SectionId {
        self.plain_section(content.usual_name(), type_of(content.usual_name()), content.flags())
    }

    pub(super) fn plain_section(&mut self, name: &[u8], ty: u32, flags: u32) -> SectionId {
        self.section(name.into(), ty, flags, None)
    }

    pub(super) fn section(
        &mut self,
        name: Vec<u8>,
        ty: u32,
        flags: u32,
        comdat: Option<Comdat>,
    ) -> SectionId {
        // Every copy of a `nodeduplicate` comdat is kept, as sections outside any group are.
        let group =
            comdat.filter(|&comdat| self.unit.module.comdats[comdat].selection == ComdatSelection::Any);
        let Sections { known, groups, .. } = &mut self.sections;
        *known.entry((name, flags, group)).or_insert_with_key(|(name, ..)| {
            let kind = match ty {
                elf::SHT_NOBITS => SectionKind::UninitializedData,
                _ if flags & elf::SHF_STRINGS != 0 => SectionKind::OtherString,
                _ => SectionKind::Elf(ty),
            };
            let section = self.object.add_section(Vec::new(), name.clone(), kind);
            let sh_flags = (flags | group.map_or(0, |_| elf::SHF_GROUP)).into();
            self.object.section_mut(section).flags = SectionFlags::Elf { sh_flags };
            if let Some(group) = group {
                groups.entry(group).or_default().push(section);
            }
            section
        })
    }

    pub(super) fn write_groups(&mut self) {
        for (comdat, sections) in std::mem::take(&mut self.sections.groups) {
            let symbol = self.signature_of(comdat, sections[0]);
            self.object.add_comdat(write::Comdat { kind: ComdatKind::Any, symbol, sections });
        }
    }
}

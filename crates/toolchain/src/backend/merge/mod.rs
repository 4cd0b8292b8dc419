//! Merging the object files of a module's pieces into one, as `ld -r` would.
//!
//! Sections of one name and kind are joined end to end, unless they are in groups or were made to stand alone. Symbols of one
//! name become one, and those that were local in the module become local again.
//!
//! Time: linear in the files.

mod write;

use std::borrow::Cow;

use midge_ir::{Linkage, Text};
use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian, SectionIndex, SymbolIndex};
use rustc_hash::FxHashMap;

use super::Error;
use super::locals::Locals;

/// The name of a group whose members only wanted sections of their own. It is dissolved.
pub const OWN_SECTIONS: &[u8] = b"midge.sections";

/// What a piece calls its private symbols, before their numbers.
pub const PRIVATE: &str = "midge.private.";

const ENDIAN: LittleEndian = LittleEndian;

type Header = FileHeader64<LittleEndian>;

/// The object file of one piece.
#[derive(Default)]
pub struct Input {
    pub bytes: Vec<u8>,
    /// The module's name for each of its private symbols, by number.
    pub private_names: Vec<Text>,
    pub warnings: Vec<String>,
}

impl From<Vec<u8>> for Input {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }
}

/// The one object file that `inputs` come to. There is at least one.
pub fn merge(inputs: &[Input], locals: &Locals) -> Result<Vec<u8>, Error> {
    let mut merged = Merged::default();
    inputs.iter().try_for_each(|input| merged.add(input)).map_err(internal)?;
    merged.restore(locals);
    merged.keep_common_properties(inputs.len());
    write::write(&merged).map_err(internal)
}

/// `object` with `bitcode` in the section where link-time optimisation looks for it, and which linkers leave out.
pub fn with_bitcode(object: Vec<u8>, bitcode: &[u8]) -> Result<Vec<u8>, Error> {
    let (input, mut merged) = (Input::from(object), Merged::default());
    merged.add(&input).map_err(internal)?;
    merged.sections.push(Section {
        name: b".llvmbc",
        ty: elf::SHT_PROGBITS,
        flags: elf::SHF_EXCLUDE.into(),
        align: 4,
        size: bitcode.len() as u64,
        chunks: vec![(0, bitcode)],
        ..Section::default()
    });
    write::write(&merged).map_err(internal)
}

fn internal(error: impl std::error::Error) -> Error {
    Error::Internal(format!("merging object files: {error}"))
}

#[derive(Default)]
struct Merged<'a> {
    machine: u16,
    os_abi: u8,
    sections: Vec<Section<'a>>,
    symbols: Vec<Symbol<'a>>,
    groups: Vec<Group>,
    /// The sections that others are joined to, by name, type, flags and entry size.
    shared: FxHashMap<(&'a [u8], u32, u64, u64), usize>,
    /// The symbols that are not local, and the groups of which a linker keeps one, by name.
    globals: FxHashMap<&'a [u8], usize>,
    comdats: FxHashMap<&'a [u8], usize>,
}

#[derive(Default)]
struct Section<'a> {
    name: &'a [u8],
    ty: u32,
    flags: u64,
    align: u64,
    entry_size: u64,
    size: u64,
    /// The contents, each at its offset.
    chunks: Vec<(u64, &'a [u8])>,
    /// The section that it is kept or discarded with.
    link: Option<usize>,
    /// The symbols here are positions in [`Merged::symbols`], plus one.
    relocations: Vec<object::write::elf::Rel>,
    symbol: Option<usize>,
}

#[derive(Clone, Default)]
struct Symbol<'a> {
    name: Cow<'a, [u8]>,
    binding: u8,
    ty: u8,
    visibility: u8,
    /// Its section, or else what ELF has in the place of one.
    section: Option<usize>,
    special: u16,
    value: u64,
    size: u64,
}

impl Symbol<'_> {
    fn is_defined(&self) -> bool {
        self.section.is_some() || self.special != elf::SHN_UNDEF
    }
}

struct Group {
    flags: u32,
    signature: usize,
    sections: Vec<usize>,
}

/// Where a section of an input has gone.
#[derive(Clone, Copy)]
struct Place {
    section: usize,
    offset: u64,
    /// Whether an earlier input had the same, which stands for it.
    is_repeat: bool,
}

/// An input that is being added.
struct File<'a> {
    input: &'a Input,
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    places: Vec<Option<Place>>,
}

impl<'a> File<'a> {
    fn name(&self, symbol: &Sym64<LittleEndian>) -> object::Result<&'a [u8]> {
        let name = self.symbols.symbol_name(ENDIAN, symbol)?;
        let number =
            name.strip_prefix(PRIVATE.as_bytes()).and_then(|it| str::from_utf8(it).ok()?.parse().ok());
        Ok(number.and_then(|number: usize| self.input.private_names.get(number)).map_or(name, |name| name))
    }
}

impl<'a> Merged<'a> {
    fn add(&mut self, input: &'a Input) -> object::Result<()> {
        let (data, header) = (&*input.bytes, Header::parse(&*input.bytes)?);
        (self.machine, self.os_abi) = (header.e_machine(ENDIAN), self.os_abi.max(header.e_ident.os_abi));
        let sections = header.sections(ENDIAN, data)?;
        let symbols = sections.symbols(ENDIAN, data, elf::SHT_SYMTAB)?;
        let mut file = File { input, sections, symbols, places: vec![None; sections.len()] };

        // A group comes before its members, whose order must be kept: it is that of the constructors.
        let (mut groups, mut earlier_groups) = (Vec::new(), FxHashMap::default());
        let mut dissolved = rustc_hash::FxHashSet::default();
        for section in sections.iter() {
            let Some((flags, members)) = section.group(ENDIAN, data)? else { continue };
            let (signature, members) = (
                SymbolIndex(section.sh_info(ENDIAN) as usize),
                members.iter().map(|it| it.get(ENDIAN) as usize),
            );
            let name = symbols.symbol_name(ENDIAN, symbols.symbol(signature)?)?;
            if name == OWN_SECTIONS {
                dissolved.extend(members);
            } else if let Some(&earlier) = self.comdats.get(name).filter(|_| flags == elf::GRP_COMDAT) {
                earlier_groups.extend(members.map(|member| (member, earlier)));
            } else {
                self.comdats
                    .extend((flags == elf::GRP_COMDAT).then_some((name, self.groups.len() + groups.len())));
                groups.push((flags, signature, members));
            }
        }
        for (SectionIndex(at), section) in sections.enumerate() {
            let is_rebuilt = matches!(
                section.sh_type(ENDIAN),
                elf::SHT_NULL
                    | elf::SHT_SYMTAB
                    | elf::SHT_SYMTAB_SHNDX
                    | elf::SHT_STRTAB
                    | elf::SHT_RELA
                    | elf::SHT_GROUP
            );
            if !is_rebuilt {
                let name = sections.section_name(ENDIAN, section)?;
                let members = earlier_groups.get(&at).map_or(&[][..], |&group| &self.groups[group].sections);
                let place = match members.iter().find(|&&member| self.sections[member].name == name) {
                    Some(&section) => Place { section, offset: 0, is_repeat: true },
                    None => self.add_section(name, section, section.data(ENDIAN, data)?),
                };
                if dissolved.contains(&at) {
                    self.sections[place.section].flags &= !u64::from(elf::SHF_GROUP);
                }
                file.places[at] = Some(place);
            }
        }
        let symbols = self.add_symbols(&file)?;
        for (flags, signature, members) in groups {
            let sections = members.filter_map(|member| Some(file.places[member]?.section)).collect();
            self.groups.extend(symbols[signature.0].map(|(signature, _)| Group {
                flags,
                signature,
                sections,
            }));
        }
        self.add_references(&file, &symbols)
    }

    fn add_section(
        &mut self,
        name: &'a [u8],
        header: &SectionHeader64<LittleEndian>,
        bytes: &'a [u8],
    ) -> Place {
        let (ty, flags, entry_size) =
            (header.sh_type(ENDIAN), header.sh_flags(ENDIAN), header.sh_entsize(ENDIAN));
        // Back ends give the unwinder's table different types, and a gap in it would end it.
        let is_frames = name == b".eh_frame";
        let (new, key) = (self.sections.len(), (name, if is_frames { 0 } else { ty }, flags, entry_size));
        let stands_alone = flags & u64::from(elf::SHF_GROUP | elf::SHF_LINK_ORDER) != 0;
        let at = if stands_alone { new } else { *self.shared.entry(key).or_insert(new) };
        if at == new {
            self.sections.push(Section { name, ty, flags, entry_size, ..Section::default() });
        }
        let (section, align) = (&mut self.sections[at], header.sh_addralign(ENDIAN).max(1));
        let offset = if is_frames { section.size } else { section.size.next_multiple_of(align) };
        (section.size, section.align) = (offset + header.sh_size(ENDIAN), section.align.max(align));
        section.chunks.push((offset, bytes));
        Place { section: at, offset, is_repeat: false }
    }

    /// Adds the symbols of `file`. Returns what each has become, and what must be added to that.
    fn add_symbols(&mut self, file: &File<'a>) -> object::Result<Vec<Option<(usize, u64)>>> {
        let add = |(index, input): (SymbolIndex, &Sym64<LittleEndian>)| {
            let place = file.symbols.symbol_section(ENDIAN, input, index)?.and_then(|it| file.places[it.0]);
            let (name, own) = (file.name(input)?, place.filter(|place| !place.is_repeat || input.is_local()));
            let symbol = Symbol {
                name: name.into(),
                binding: input.st_bind(),
                ty: input.st_type(),
                visibility: input.st_other(),
                section: own.map(|place| place.section),
                special: if place.is_some() { elf::SHN_UNDEF } else { input.st_shndx(ENDIAN) },
                value: input.st_value(ENDIAN) + own.map_or(0, |place| place.offset),
                size: input.st_size(ENDIAN),
            };
            let new = self.symbols.len();
            let (at, addend) = match (symbol.ty, place) {
                (elf::STT_SECTION, Some(place)) => {
                    (*self.sections[place.section].symbol.get_or_insert(new), place.offset)
                }
                _ if index.0 == 0 || name == OWN_SECTIONS || symbol.ty == elf::STT_SECTION => {
                    return Ok(None);
                }
                (elf::STT_FILE, _) => (*self.globals.entry(b"").or_insert(new), 0),
                _ if input.is_local() => (new, 0),
                _ => (*self.globals.entry(name).or_insert(new), 0),
            };
            match self.symbols.get_mut(at) {
                Some(known) => known.resolve(symbol),
                None => self.symbols.push(Symbol { value: symbol.value - addend, ..symbol }),
            }
            Ok(Some((at, addend)))
        };
        file.symbols.enumerate().map(add).collect()
    }

    /// Adds the relocations of `file`, and the links between its sections.
    fn add_references(&mut self, file: &File<'a>, symbols: &[Option<(usize, u64)>]) -> object::Result<()> {
        let place =
            |index: u32| file.places.get(index as usize).copied().flatten().filter(|it| !it.is_repeat);
        for (SectionIndex(at), section) in file.sections.enumerate() {
            if let Some(own) = place(at as u32) {
                self.sections[own.section].link = place(section.sh_link(ENDIAN)).map(|other| other.section);
            } else if let Some((relocations, _)) = section.rela(ENDIAN, &*file.input.bytes)?
                && let Some(Place { section, offset, .. }) = place(section.sh_info(ENDIAN))
            {
                self.sections[section].relocations.extend(relocations.iter().map(|hole| {
                    let target = symbols[hole.r_sym(ENDIAN, false) as usize];
                    object::write::elf::Rel {
                        r_offset: hole.r_offset(ENDIAN) + offset,
                        r_sym: target.map_or(0, |(symbol, _)| symbol as u32 + 1),
                        r_type: hole.r_type(ENDIAN, false),
                        r_addend: hole.r_addend(ENDIAN) + target.map_or(0, |(_, addend)| addend as i64),
                    }
                }));
            }
        }
        Ok(())
    }

    /// Makes the symbols that were local in the module local again.
    fn restore(&mut self, locals: &Locals) {
        for symbol in self.symbols.iter_mut().filter(|symbol| symbol.binding != elf::STB_LOCAL) {
            let Some(linkage) = locals.linkage(&symbol.name) else { continue };
            (symbol.binding, symbol.visibility) = (elf::STB_LOCAL, elf::STV_DEFAULT);
            // One that no piece has emitted, such as the text of an annotation, is not referred to either.
            symbol.special = if symbol.is_defined() { symbol.special } else { elf::SHN_ABS };
            if linkage == Linkage::Private {
                symbol.name = [b".L", &*symbol.name].concat().into();
            }
        }
    }

    /// Leaves one note of the properties, such as that branch targets are marked, if all the inputs have the same.
    fn keep_common_properties(&mut self, inputs: usize) {
        for section in self.sections.iter_mut().filter(|section| section.name == b".note.gnu.property") {
            let first = section.chunks[0].1;
            let is_common = section.chunks.iter().filter(|chunk| chunk.1 == first).count() == inputs;
            section.chunks.truncate(is_common.into());
            section.size = if is_common { first.len() as u64 } else { 0 };
        }
    }
}

impl Symbol<'_> {
    /// Takes in `other`, which has the same name.
    fn resolve(&mut self, other: Self) {
        let visibility = if self.visibility == elf::STV_DEFAULT { other.visibility } else { self.visibility };
        if !self.is_defined() && other.is_defined() {
            *self = other;
        } else if !self.is_defined() && other.binding == elf::STB_GLOBAL {
            self.binding = elf::STB_GLOBAL;
        }
        self.visibility = visibility;
    }
}

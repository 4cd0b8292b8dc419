//! The tree of one compile unit's entries, and its bytes in `.debug_info` and `.debug_abbrev`.
//!
//! Inlined calls make very many entries. gimli's tree allocates for each, which costs a compilation with `-g` a tenth of its time and
//! up to a third of its memory, so this one lies in flat arrays.

use cranelift_codegen::entity::{PrimaryMap, SecondaryMap, entity_impl};
use cranelift_codegen::packed_option::PackedOption;
use gimli::leb128::write::Leb128;
use gimli::{DwAt, DwForm, DwTag, SectionId};
use midge_ir::Global;
use rustc_hash::FxHashMap;

use super::{Referent, SectionWriter};

/// A debugging information entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Entry(u32);
entity_impl!(Entry);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Attribute(u32);
entity_impl!(Attribute);

/// Bytes that a [`Tree`] keeps.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    start: u32,
    end: u32,
}

/// The value of an attribute.
#[derive(Clone, Copy)]
pub(super) enum Value {
    /// A flag that is set.
    Present,
    Unsigned(u64),
    Signed(i64),
    Block(Bytes),
    Entry(Entry),
    /// An offset in another section, such as that of a string or a list.
    Offset(SectionId, usize),
    Null,
    /// The address at this offset from a function's start.
    Address(Referent, u32),
    Expression(Bytes),
    /// An expression that starts with the address of a variable.
    FromVariable(Global, Bytes),
}

impl Value {
    fn form(self) -> DwForm {
        match self {
            Self::Present => gimli::DW_FORM_flag_present,
            Self::Unsigned(_) => gimli::DW_FORM_udata,
            Self::Signed(_) => gimli::DW_FORM_sdata,
            Self::Block(_) => gimli::DW_FORM_block,
            Self::Entry(_) => gimli::DW_FORM_ref4,
            Self::Offset(SectionId::DebugStr, _) => gimli::DW_FORM_strp,
            Self::Offset(..) => gimli::DW_FORM_sec_offset,
            Self::Null | Self::Address(..) => gimli::DW_FORM_addr,
            Self::Expression(_) | Self::FromVariable(..) => gimli::DW_FORM_exprloc,
        }
    }
}

struct EntryData {
    tag: DwTag,
    depth: u16,
    first_child: PackedOption<Entry>,
    last_child: PackedOption<Entry>,
    next_sibling: PackedOption<Entry>,
    first_attribute: PackedOption<Attribute>,
}

struct AttributeData {
    name: DwAt,
    value: Value,
    next: PackedOption<Attribute>,
}

pub(super) struct Tree {
    entries: PrimaryMap<Entry, EntryData>,
    attributes: PrimaryMap<Attribute, AttributeData>,
    bytes: Vec<u8>,
}

impl Tree {
    /// The entry of the unit itself.
    pub const ROOT: Entry = Entry(0);

    pub fn new() -> Self {
        let mut tree = Self { entries: PrimaryMap::new(), attributes: PrimaryMap::new(), bytes: Vec::new() };
        tree.new_entry(gimli::DW_TAG_compile_unit, 1);
        tree
    }

    fn new_entry(&mut self, tag: DwTag, depth: u16) -> Entry {
        let (first_child, last_child, next_sibling, first_attribute) = Default::default();
        self.entries.push(EntryData { tag, depth, first_child, last_child, next_sibling, first_attribute })
    }

    /// Gives `parent` a new last child.
    pub fn add(&mut self, parent: Entry, tag: DwTag) -> Entry {
        let child = self.new_entry(tag, self.entries[parent].depth.saturating_add(1));
        match std::mem::replace(&mut self.entries[parent].last_child, child.into()).expand() {
            Some(sibling) => self.entries[sibling].next_sibling = child.into(),
            None => self.entries[parent].first_child = child.into(),
        }
        child
    }

    pub fn is_empty(&self) -> bool {
        self.entries[Self::ROOT].first_child.is_none()
    }

    pub fn tag(&self, entry: Entry) -> DwTag {
        self.entries[entry].tag
    }

    /// The number of entries from the root to `entry`, both included.
    pub fn depth(&self, entry: Entry) -> usize {
        self.entries[entry].depth.into()
    }

    /// Gives `entry` an attribute, in the place of any of the same `name`.
    pub fn set(&mut self, entry: Entry, name: DwAt, value: Value) {
        let new = self.attributes.next_key();
        let mut link = &mut self.entries[entry].first_attribute;
        while let Some(attribute) = link.expand() {
            let data = &mut self.attributes[attribute];
            if data.name == name {
                data.value = value;
                return;
            }
            link = &mut data.next;
        }
        *link = new.into();
        self.attributes.push(AttributeData { name, value, next: None.into() });
    }

    /// Keeps `bytes` for a [`Value`].
    pub fn keep(&mut self, bytes: &[u8]) -> Bytes {
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(bytes);
        Bytes { start, end: self.bytes.len() as u32 }
    }

    fn attributes(&self, entry: Entry) -> impl Iterator<Item = &AttributeData> {
        let at = |attribute: PackedOption<Attribute>| Some(&self.attributes[attribute.expand()?]);
        std::iter::successors(at(self.entries[entry].first_attribute), move |data| at(data.next))
    }

    /// Appends the entries to `info`, whose unit has its header at `start`, and their table of `abbreviations`.
    pub fn write(&self, start: usize, info: &mut SectionWriter, abbreviations: &mut SectionWriter) {
        let mut table =
            Abbreviations { section: abbreviations, codes: FxHashMap::default(), key: Vec::new() };
        let (mut offsets, mut references) = (SecondaryMap::with_capacity(self.entries.len()), Vec::new());
        // The next entry at each level, or none if only the end of that level is left.
        let mut pending = vec![Some(Self::ROOT)];
        while let Some(next) = pending.pop() {
            let Some(entry) = next else {
                info.append(&[0]);
                continue;
            };
            offsets[entry] = (info.position() - start) as u32;
            info.unsigned(table.code(self, entry));
            self.attributes(entry).for_each(|data| self.write_value(data.value, info, &mut references));
            let data = &self.entries[entry];
            pending.extend((entry != Self::ROOT).then_some(data.next_sibling.expand()));
            pending.extend(data.first_child.expand().map(Some));
        }
        references.into_iter().for_each(|(position, entry)| info.patch(position, offsets[entry]));
        abbreviations.append(&[0]);
    }

    /// Notes in `references` where the offset of an entry must go, since that entry may come later.
    fn write_value(&self, value: Value, info: &mut SectionWriter, references: &mut Vec<(usize, Entry)>) {
        let kept = |Bytes { start, end }| &self.bytes[start as usize..end as usize];
        match value {
            Value::Present => {}
            Value::Unsigned(number) => info.unsigned(number),
            Value::Signed(number) => info.append(Leb128::signed(number).bytes()),
            Value::Block(bytes) | Value::Expression(bytes) => info.counted(kept(bytes)),
            Value::Entry(entry) => {
                references.push((info.position(), entry));
                info.append(&[0; 4]);
            }
            Value::Offset(section, offset) => info.offset(section, offset),
            Value::Null => info.append(&[0; 8]),
            Value::Address(start, offset) => info.address(start.address(offset)),
            Value::FromVariable(variable, rest) => {
                info.unsigned((1 + 8 + kept(rest).len()) as u64);
                info.append(&[gimli::DW_OP_addr.0]);
                info.address(Referent::Variable(variable).address(0));
                info.append(kept(rest));
            }
        }
    }
}

/// The abbreviations of a unit, each written when the first entry needs it.
struct Abbreviations<'a> {
    section: &'a mut SectionWriter,
    /// By an entry's tag, whether it has children, and the name and form of each attribute.
    codes: FxHashMap<Vec<u16>, u64>,
    key: Vec<u16>,
}

impl Abbreviations<'_> {
    fn code(&mut self, tree: &Tree, entry: Entry) -> u64 {
        self.key.clear();
        self.key.extend([tree.tag(entry).0, tree.entries[entry].first_child.is_some().into()]);
        tree.attributes(entry).for_each(|data| self.key.extend([data.name.0, data.value.form().0]));
        if let Some(&known) = self.codes.get(&self.key) {
            return known;
        }
        let code = self.codes.len() as u64 + 1;
        self.section.unsigned(code);
        self.key.iter().chain(&[0, 0]).for_each(|&number| self.section.unsigned(number.into()));
        self.codes.insert(self.key.clone(), code);
        code
    }
}

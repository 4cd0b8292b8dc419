//! The entries and the line table of one compile unit.

use std::ops::Range;

use gimli::write::{
    self, Address, AttributeValue, FileId, LineProgram, LineString, RangeList, StringTable, UnitEntryId,
};
use gimli::{DwAt, DwLang, Encoding, Format, LineEncoding};
use midge_ir::{DescriptionKind, Field, LocationData, Metadata, Node, SourceFile};
use rustc_hash::FxHashMap;

use super::{Code, inlined};

/// How many namespaces and types around a function are named.
const DEEPEST_SCOPE: usize = 64;

/// LLVM's flag for a subprogram that other units cannot see.
const LOCAL_TO_UNIT: u64 = 1 << 2;

pub(super) struct CompileUnit<'a> {
    metadata: &'a Metadata,
    unit: write::Unit,
    ranges: Vec<write::Range>,
    /// The file of each scope.
    files: FxHashMap<Node, FileId>,
    namespaces: FxHashMap<Node, UnitEntryId>,
    /// The entry that stands for each inlined subprogram, apart from any copy of its code.
    origins: FxHashMap<Node, UnitEntryId>,
}

/// `text` as a string of DWARF's, which a zero byte ends.
fn terminated(text: &[u8]) -> Vec<u8> {
    text.iter().copied().take_while(|&byte| byte != 0).collect()
}

/// The folder and the name of the file that `scope` lies in. A line table cannot hold an empty name.
fn path_of(metadata: &Metadata, scope: Node) -> [Vec<u8>; 2] {
    let SourceFile { folder, name } =
        metadata.source_file(scope).unwrap_or(SourceFile { folder: b"", name: b"" });
    [
        terminated(folder),
        Some(terminated(name)).filter(|name| !name.is_empty()).unwrap_or(b"<unknown>".into()),
    ]
}

impl<'a> CompileUnit<'a> {
    pub fn new(metadata: &'a Metadata, node: Node, version: u16) -> Self {
        let (encoding, [folder, name]) =
            (Encoding { address_size: 8, format: Format::Dwarf32, version }, path_of(metadata, node));
        let [in_folder, of_name] = [&folder, &name].map(|text| LineString::String(text.clone()));
        let lines = LineProgram::new(encoding, LineEncoding::default(), in_folder, None, of_name, None);
        let mut unit = write::Unit::new(encoding, lines);
        let root = unit.get_mut(unit.root());
        let producer = terminated(metadata.string_field(node, Field::Producer).unwrap_or_default());
        for (attribute, text) in
            [(gimli::DW_AT_producer, producer), (gimli::DW_AT_name, name), (gimli::DW_AT_comp_dir, folder)]
        {
            root.set(attribute, AttributeValue::String(text));
        }
        if let Some(language) = metadata.number_field(node, Field::Language) {
            root.set(gimli::DW_AT_language, AttributeValue::Language(DwLang(language as u16)));
        }
        let (files, namespaces, origins) = Default::default();
        Self { metadata, unit, ranges: Vec::new(), files, namespaces, origins }
    }

    /// Describes `code`, which is that of `subprogram` and starts at `symbol`.
    pub fn add_function(&mut self, strings: &mut StringTable, subprogram: Node, symbol: usize, code: &Code) {
        self.ranges.push(write::Range::StartLength { begin: address(symbol, 0), length: code.length.into() });
        self.add_lines(subprogram, symbol, code);
        let function = self.add_subprogram(strings, subprogram);
        self.set_ranges(function, symbol, std::slice::from_ref(&(0..code.length)));
        let mut entries = Vec::new();
        for call in inlined::calls(self.metadata, code) {
            let parent = call.parent.map_or(function, |position| entries[position]);
            let entry = self.unit.add(parent, gimli::DW_TAG_inlined_subroutine);
            let (origin, file) = (self.origin(strings, call.callee), self.file(call.site.scope));
            self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
            self.set_ranges(entry, symbol, &call.ranges);
            self.set(entry, gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
            self.set(entry, gimli::DW_AT_call_line, AttributeValue::Udata(call.site.line.into()));
            self.set(entry, gimli::DW_AT_call_column, AttributeValue::Udata(call.site.column.into()));
            entries.push(entry);
        }
    }

    pub fn finish(mut self) -> write::Unit {
        let (root, ranges) =
            (self.unit.root(), self.unit.ranges.add(RangeList(std::mem::take(&mut self.ranges))));
        self.set(root, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        self.set(root, gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        self.unit
    }

    fn add_lines(&mut self, subprogram: Node, symbol: usize, code: &Code) {
        let number = |field| self.metadata.number_field(subprogram, field);
        let line = number(Field::ScopeLine).or(number(Field::Line)).unwrap_or(0) as u32;
        let opening = LocationData { line, ..LocationData::unknown(subprogram) };
        let body = code.lines.iter().map(|&(offset, location)| (offset, code.function.locations[location]));
        self.unit.line_program.begin_sequence(Some(address(symbol, 0)));
        let mut previous = None;
        for (index, (offset, location)) in [(0, opening)].into_iter().chain(body).enumerate() {
            let file = self.file(location.scope);
            let row = self.unit.line_program.row();
            (row.address_offset, row.file) = (offset.into(), file);
            (row.line, row.column) = (location.line.into(), location.column.into());
            // A debugger stops at a function's breakpoint after the prologue, and at a line once for each visit.
            row.prologue_end = index == 1;
            row.is_statement = location.line != 0
                && (previous.replace((file, location.line)) != Some((file, location.line)) || index == 1);
            self.unit.line_program.generate_row();
        }
        self.unit.line_program.end_sequence(code.length.into());
    }

    fn file(&mut self, scope: Node) -> FileId {
        *self.files.entry(scope).or_insert_with(|| {
            let ([folder, name], lines) = (path_of(self.metadata, scope), &mut self.unit.line_program);
            let folder = if folder.is_empty() {
                lines.default_directory()
            } else {
                lines.add_directory(LineString::String(folder))
            };
            lines.add_file(LineString::String(name), folder, None)
        })
    }

    fn origin(&mut self, strings: &mut StringTable, subprogram: Node) -> UnitEntryId {
        if let Some(&known) = self.origins.get(&subprogram) {
            return known;
        }
        let entry = self.add_subprogram(strings, subprogram);
        self.set(entry, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
        *self.origins.entry(subprogram).or_insert(entry)
    }

    fn add_subprogram(&mut self, strings: &mut StringTable, node: Node) -> UnitEntryId {
        let (parent, file) = (self.scope_around(strings, node), self.file(node));
        let (entry, number) = (self.unit.add(parent, gimli::DW_TAG_subprogram), |field| {
            self.metadata.number_field(node, field)
        });
        let (line, flags) = (number(Field::Line).unwrap_or(0), number(Field::SubprogramFlags).unwrap_or(0));
        self.copy_string(strings, entry, gimli::DW_AT_name, node, Field::Name);
        self.copy_string(strings, entry, gimli::DW_AT_linkage_name, node, Field::LinkageName);
        self.set(entry, gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
        self.set(entry, gimli::DW_AT_decl_line, AttributeValue::Udata(line));
        if flags & LOCAL_TO_UNIT == 0 {
            self.set(entry, gimli::DW_AT_external, AttributeValue::FlagPresent);
        }
        entry
    }

    /// The entry that gives `node` its qualified name. A type is written as a namespace, since only its name matters.
    fn scope_around(&mut self, strings: &mut StringTable, node: Node) -> UnitEntryId {
        let metadata = self.metadata;
        let outer = |&node: &Node| {
            let scope = metadata.node_field(node, Field::Scope)?;
            matches!(
                metadata.description(scope)?.kind,
                DescriptionKind::Namespace | DescriptionKind::CompositeType
            )
            .then_some(scope)
        };
        let scopes: Vec<_> = std::iter::successors(outer(&node), outer).take(DEEPEST_SCOPE).collect();
        scopes.into_iter().rfold(self.unit.root(), |parent, scope| {
            self.namespaces.get(&scope).copied().unwrap_or_else(|| {
                let entry = self.unit.add(parent, gimli::DW_TAG_namespace);
                self.copy_string(strings, entry, gimli::DW_AT_name, scope, Field::Name);
                *self.namespaces.entry(scope).or_insert(entry)
            })
        })
    }

    fn copy_string(
        &mut self,
        strings: &mut StringTable,
        entry: UnitEntryId,
        attribute: DwAt,
        node: Node,
        field: Field,
    ) {
        if let Some(text) = self.metadata.string_field(node, field) {
            self.set(entry, attribute, AttributeValue::StringRef(strings.add(terminated(text))));
        }
    }

    /// Says that `entry` has the code at these offsets from `symbol`.
    fn set_ranges(&mut self, entry: UnitEntryId, symbol: usize, ranges: &[Range<u32>]) {
        if let [only] = ranges {
            self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(address(symbol, only.start)));
            return self.set(entry, gimli::DW_AT_high_pc, AttributeValue::Udata(only.len() as u64));
        }
        let pairs =
            ranges.iter().map(|it| write::Range::OffsetPair { begin: it.start.into(), end: it.end.into() });
        let list = [write::Range::BaseAddress { address: address(symbol, 0) }].into_iter().chain(pairs);
        let list = self.unit.ranges.add(RangeList(list.collect()));
        self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.unit.get_mut(entry).set(attribute, value);
    }
}

fn address(symbol: usize, offset: u32) -> Address {
    Address::Symbol { symbol, addend: offset.into() }
}

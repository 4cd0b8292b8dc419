//! One compile unit while it is written, and its line table.

use gimli::write::{
    self, Address, AttributeValue, FileId, LineProgram, LineString, RangeList, StringTable, UnitEntryId,
};
use gimli::{DwAt, DwLang, Encoding, Format, LineEncoding};
use midge_ir::{Field, Function, LocationData, Metadata, Module, Node, SourceFile};
use rustc_hash::FxHashMap;

use super::{CodeMap, Referent};

pub(super) struct CompileUnit<'a> {
    pub module: &'a Module,
    pub metadata: &'a Metadata,
    pub strings: &'a mut StringTable,
    pub unit: write::Unit,
    pub ranges: Vec<write::Range>,
    /// The entry of each type, namespace, declaration and global variable.
    pub entries: FxHashMap<Node, UnitEntryId>,
    /// The entries that have no attributes yet.
    pub unfilled: Vec<(UnitEntryId, Node)>,
    /// The entry of each subprogram that has code of its own.
    pub definitions: FxHashMap<Node, UnitEntryId>,
    /// The abstract entry of each inlined subprogram, and of its blocks and variables.
    pub origins: FxHashMap<Node, UnitEntryId>,
    /// The number of each `DIFile`.
    files: FxHashMap<Option<Node>, FileId>,
}

/// `text` as a string of DWARF's, which a zero byte ends.
pub(super) fn terminated(text: &[u8]) -> Vec<u8> {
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
    pub fn new(module: &'a Module, node: Node, strings: &'a mut StringTable) -> Self {
        let (metadata, version) =
            (&module.metadata, module.flag("Dwarf Version").unwrap_or(4).clamp(4, 5) as u16);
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
        let (ranges, entries, unfilled, definitions, origins, files) = Default::default();
        Self { module, metadata, strings, unit, ranges, entries, unfilled, definitions, origins, files }
    }

    /// The unit for `node`, unless none of its functions and variables are here.
    pub fn finish(mut self, node: Node) -> Option<write::Unit> {
        let root = self.unit.root();
        self.unit.get(root).children().next()?;
        self.add_listed(node);
        while let Some((entry, node)) = self.unfilled.pop() {
            self.fill(entry, node);
        }
        if !self.ranges.is_empty() {
            let ranges = self.unit.ranges.add(RangeList(std::mem::take(&mut self.ranges)));
            self.set(root, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
            self.set(root, gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }
        Some(self.unit)
    }

    pub fn add_lines(&mut self, start: Referent, function: &Function, code: &CodeMap) {
        let subprogram = code.subprogram;
        let number = |field| self.metadata.number_field(subprogram, field);
        let line = number(Field::ScopeLine).or(number(Field::Line)).unwrap_or(0) as u32;
        let opening = LocationData { line, ..LocationData::unknown(subprogram) };
        let body = code.lines.iter().map(|&(offset, location)| (offset, function.locations[location]));
        self.unit.line_program.begin_sequence(Some(start.address(0)));
        let mut previous = None;
        for (index, (offset, location)) in [(0, opening)].into_iter().chain(body).enumerate() {
            let file = self.file(location.scope);
            let row = self.unit.line_program.row();
            (row.address_offset, row.file) = (offset.into(), file);
            (row.line, row.column) = (location.line.into(), location.column.into());
            // A debugger stops at a function's breakpoint after the prologue, unless a call may return before that, and
            // at a line once for each visit.
            row.prologue_end = index == usize::from(!code.exits_early);
            row.is_statement = location.line != 0
                && (previous.replace((file, location.line)) != Some((file, location.line)) || index == 1);
            self.unit.line_program.generate_row();
        }
        self.unit.line_program.end_sequence(code.length.into());
    }

    /// The file that `scope` lies in.
    pub fn file(&mut self, scope: Node) -> FileId {
        *self.files.entry(self.metadata.node_field(scope, Field::File)).or_insert_with(|| {
            let ([folder, name], lines) = (path_of(self.metadata, scope), &mut self.unit.line_program);
            let folder = if folder.is_empty() {
                lines.default_directory()
            } else {
                lines.add_directory(LineString::String(folder))
            };
            lines.add_file(LineString::String(name), folder, None)
        })
    }

    pub fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.unit.get_mut(entry).set(attribute, value);
    }
}

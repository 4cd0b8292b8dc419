//! One compile unit while it is written, and its line table.

use gimli::write::{FileId, LineProgram, LineString, LineStringTable};
use gimli::{DwAt, Encoding, Format, LineEncoding, SectionId};
use midge_ir::{Field, Function, LocationData, Metadata, Module, Node, SourceFile};
use rustc_hash::FxHashMap;

use super::expression::Expression;
use super::tree::{Entry, Tree, Value};
use super::{CodeMap, Output, Referent, Version};

pub(super) struct CompileUnit<'a> {
    pub module: &'a Module,
    pub metadata: &'a Metadata,
    pub output: &'a mut Output,
    pub tree: Tree,
    lines: LineProgram,
    /// The start and the length of each function.
    pub functions: Vec<(Referent, u32)>,
    /// The entry of each type, namespace, declaration and global variable.
    pub entries: FxHashMap<Node, Entry>,
    /// The entries that have no attributes yet.
    pub unfilled: Vec<(Entry, Node)>,
    /// The entry of each subprogram that has code of its own.
    pub definitions: FxHashMap<Node, Entry>,
    /// The abstract entry of each inlined subprogram, and of its blocks and variables.
    pub origins: FxHashMap<Node, Entry>,
    /// The entry in the line table for each `DIFile`.
    files: FxHashMap<Option<Node>, FileId>,
    /// The position of each of those entries, which gimli keeps to itself.
    positions: FxHashMap<FileId, u64>,
}

/// `text` as a string of DWARF's, which a zero byte ends.
fn terminated(text: &[u8]) -> Vec<u8> {
    text[..memchr::memchr(0, text).unwrap_or(text.len())].into()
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
    pub fn new(module: &'a Module, node: Node, output: &'a mut Output) -> Self {
        let (metadata, version) = (&module.metadata, output.version as u16);
        let (encoding, [folder, name]) =
            (Encoding { address_size: 8, format: Format::Dwarf32, version }, path_of(metadata, node));
        let [in_folder, of_name] = [folder, name].map(LineString::String);
        let lines = LineProgram::new(encoding, LineEncoding::default(), in_folder, None, of_name, None);
        let (tree, positions) = (Tree::new(), lines.files().map(|(file, ..)| file).zip(0..).collect());
        let (functions, entries, unfilled, definitions, origins, files) = Default::default();
        Self {
            module,
            metadata,
            output,
            tree,
            lines,
            functions,
            entries,
            unfilled,
            definitions,
            origins,
            files,
            positions,
        }
    }

    /// Writes the unit for `node`, unless none of its functions and variables are here.
    pub fn finish(mut self, node: Node) -> gimli::write::Result<()> {
        if self.tree.is_empty() {
            return Ok(());
        }
        self.add_listed(node);
        while let Some((entry, node)) = self.unfilled.pop() {
            self.fill(entry, node);
        }
        self.fill_root(node)?;

        let Output { version, abbreviations, info, .. } = self.output;
        let start = info.position();
        info.append(&[0, 0, 0, 0, *version as u8, 0]);
        info.append(if *version == Version::Five { &[gimli::DW_UT_compile.0, 8] } else { &[] });
        info.offset(SectionId::DebugAbbrev, abbreviations.position());
        info.append(if *version == Version::Four { &[8] } else { &[] });
        self.tree.write(start, info, abbreviations);
        info.set_length(start);
        Ok(())
    }

    /// Gives the unit's own entry its attributes, and writes the line table that it refers to.
    fn fill_root(&mut self, node: Node) -> gimli::write::Result<()> {
        let (metadata, [folder, name]) = (self.metadata, path_of(self.metadata, node));
        let producer = metadata.string_field(node, Field::Producer).unwrap_or_default();
        self.set_text(Tree::ROOT, gimli::DW_AT_producer, producer);
        self.set_text(Tree::ROOT, gimli::DW_AT_name, &name);
        self.set_text(Tree::ROOT, gimli::DW_AT_comp_dir, &folder);
        if let Some(language) = metadata.number_field(node, Field::Language) {
            self.set(Tree::ROOT, gimli::DW_AT_language, Value::Unsigned(language));
        }
        if !self.functions.is_empty() {
            let ranges = self.output.ranges.add_functions(&self.functions);
            self.set(Tree::ROOT, gimli::DW_AT_low_pc, Value::Null);
            self.set(Tree::ROOT, gimli::DW_AT_ranges, ranges);
        }
        let Output { lines, strings, .. } = self.output;
        let table =
            self.lines.write(lines, self.lines.encoding(), &mut LineStringTable::default(), strings)?;
        self.set(Tree::ROOT, gimli::DW_AT_stmt_list, Value::Offset(SectionId::DebugLine, table.0));
        Ok(())
    }

    pub fn add_lines(&mut self, start: Referent, function: &Function, code: &CodeMap) {
        let subprogram = code.subprogram;
        let number = |field| self.metadata.number_field(subprogram, field);
        let line = number(Field::ScopeLine).or(number(Field::Line)).unwrap_or(0) as u32;
        let opening = LocationData { line, ..LocationData::unknown(subprogram) };
        let body = code.lines.iter().map(|&(offset, location)| (offset, function.locations[location]));
        self.lines.begin_sequence(Some(start.address(0)));
        let mut previous = None;
        for (index, (offset, location)) in [(0, opening)].into_iter().chain(body).enumerate() {
            let file = self.file(location.scope);
            let row = self.lines.row();
            (row.address_offset, row.file) = (offset.into(), file);
            (row.line, row.column) = (location.line.into(), location.column.into());
            // A debugger stops at a function's breakpoint after the prologue, unless a call may return before that, and
            // at a line once for each visit.
            row.prologue_end = index == usize::from(!code.exits_early);
            row.is_statement = location.line != 0
                && (previous.replace((file, location.line)) != Some((file, location.line)) || index == 1);
            self.lines.generate_row();
        }
        self.lines.end_sequence(code.length.into());
    }

    /// The file that `scope` lies in.
    fn file(&mut self, scope: Node) -> FileId {
        *self.files.entry(self.metadata.node_field(scope, Field::File)).or_insert_with(|| {
            let ([folder, name], lines) = (path_of(self.metadata, scope), &mut self.lines);
            let folder = if folder.is_empty() {
                lines.default_directory()
            } else {
                lines.add_directory(LineString::String(folder))
            };
            let (file, next) = (lines.add_file(LineString::String(name), folder, None), self.positions.len());
            self.positions.entry(file).or_insert(next as u64);
            file
        })
    }

    pub fn set(&mut self, entry: Entry, attribute: DwAt, value: Value) {
        self.tree.set(entry, attribute, value);
    }

    /// Sets `attribute` to the number of the file that `scope` lies in. DWARF 4 counts from one.
    pub fn set_file(&mut self, entry: Entry, attribute: DwAt, scope: Node) {
        let (file, first) = (self.file(scope), u64::from(self.output.version == Version::Four));
        self.set(entry, attribute, Value::Unsigned(first + self.positions[&file]));
    }

    pub fn set_text(&mut self, entry: Entry, attribute: DwAt, text: &[u8]) {
        let string = self.output.strings.add(terminated(text));
        self.set(entry, attribute, Value::Offset(SectionId::DebugStr, self.output.strings.offset(string).0));
    }

    pub fn set_expression(&mut self, entry: Entry, attribute: DwAt, expression: &Expression) {
        let bytes = self.tree.keep(expression.bytes());
        self.set(entry, attribute, Value::Expression(bytes));
    }
}

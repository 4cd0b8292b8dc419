//! Debug information: lines, functions, inlined calls, lexical blocks, types and variables.
//!
//! A [`CodeMap`] is made for each function as it is compiled. [`sections`] then writes one unit for each of the module's,
//! with the types that its functions and variables mention.
//!
//! Time: linear in the source locations and in what is written.

mod code;
mod entries;
mod expression;
mod follow;
mod functions;
mod globals;
mod lists;
mod places;
mod scopes;
mod tree;
mod types;
mod unit;
mod variables;
mod writer;

use std::cell::LazyCell;

use gimli::SectionId;
use gimli::write::{DebugLine, DebugStr, Relocation, StringTable};
use midge_ir::{Field, Function, Global, Module, Node};
use rustc_hash::FxHashMap;

pub(crate) use self::code::CodeMap;
use self::lists::Lists;
use self::unit::CompileUnit;
pub(crate) use self::writer::SectionWriter;
use crate::error::Error;

/// LLVM's number for a compile unit that asks for no debug information.
const NO_DEBUG: u64 = 0;

/// A function, and the map of its code if it has debug information.
pub(crate) type Code<'a> = (&'a Function, Option<Box<CodeMap>>);

/// What the symbol of a hole in a [`Section`] stands for.
#[derive(Clone, Copy)]
pub(crate) enum Referent {
    /// The [`Code`] at this position.
    Code(u32),
    Variable(Global),
}

impl Referent {
    pub fn of(symbol: usize) -> Self {
        if symbol.is_multiple_of(2) {
            Self::Code((symbol / 2) as u32)
        } else {
            Self::Variable(Global::from_u32((symbol / 2) as u32))
        }
    }

    fn address(self, offset: u32) -> gimli::write::Address {
        let symbol = match self {
            Self::Code(position) => 2 * position as usize,
            Self::Variable(global) => 2 * global.as_u32() as usize + 1,
        };
        gimli::write::Address::Symbol { symbol, addend: offset.into() }
    }
}

/// A section of debug information.
pub(crate) struct Section {
    pub id: SectionId,
    pub bytes: Vec<u8>,
    pub holes: Vec<Relocation>,
}

/// Whether the global variables are described too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Globals {
    Described,
    Omitted,
}

/// The sections that describe `functions`, if `module` has debug information.
pub(crate) fn sections(module: &Module, functions: &[Code], globals: Globals) -> Result<Vec<Section>, Error> {
    let metadata = &module.metadata;
    let units = metadata.list_named("llvm.dbg.cu");
    if units.is_empty() {
        return Ok(Vec::new());
    }
    let mut code_of = FxHashMap::<Node, Vec<_>>::default();
    for (position, (function, map)) in functions.iter().enumerate() {
        if let Some(map) = map
            && let Some(unit) = metadata.node_field(map.subprogram, Field::Unit)
        {
            code_of.entry(unit).or_default().push((Referent::Code(position as u32), *function, &**map));
        }
    }
    let version = if module.flag("Dwarf Version") >= Some(5) { Version::Five } else { Version::Four };
    let (mut output, storage) =
        (Output::new(version), LazyCell::new(|| module.described_variables().collect()));
    for &node in units
        .iter()
        .filter(|&&it| metadata.number_field(it, Field::EmissionKind).is_some_and(|it| it != NO_DEBUG))
    {
        let mut unit = CompileUnit::new(module, node, &mut output);
        for (start, function, map) in code_of.remove(&node).unwrap_or_default() {
            unit.add_function(start, function, map);
        }
        if globals == Globals::Described && metadata.node_field(node, Field::Globals).is_some() {
            unit.add_globals(node, &storage);
        }
        unit.finish(node).map_err(refusal)?;
    }
    output.finish().map_err(refusal)
}

fn refusal(error: gimli::write::Error) -> Error {
    Error::Target(format!("debug information like this ({error})"))
}

/// The version of DWARF.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    Four = 4,
    Five = 5,
}

/// The sections while they are written.
struct Output {
    version: Version,
    abbreviations: SectionWriter,
    info: SectionWriter,
    lines: DebugLine<SectionWriter>,
    ranges: Lists,
    locations: Lists,
    strings: StringTable,
}

impl Output {
    fn new(version: Version) -> Self {
        let (ranges, locations) = (Lists::of_ranges(version), Lists::of_locations(version));
        let (abbreviations, info, lines, strings) = Default::default();
        Self { version, abbreviations, info, lines: DebugLine(lines), ranges, locations, strings }
    }

    fn finish(self) -> gimli::write::Result<Vec<Section>> {
        let mut strings = DebugStr(SectionWriter::default());
        self.strings.write(&mut strings)?;
        let writers = [
            (SectionId::DebugAbbrev, self.abbreviations),
            (SectionId::DebugStr, strings.0),
            (SectionId::DebugLine, self.lines.0),
            self.ranges.finish(),
            self.locations.finish(),
            (SectionId::DebugInfo, self.info),
        ];
        let section = |(id, writer): (_, SectionWriter)| {
            let (bytes, holes) = writer.into_parts();
            u32::try_from(bytes.len()).map_err(|_| gimli::write::Error::ValueTooLarge)?;
            Ok(Section { id, bytes, holes })
        };
        writers.into_iter().filter(|(_, writer)| writer.position() > 0).map(section).collect()
    }
}

//! Debug information: the source line of each instruction, the functions, and the calls that were inlined in them.
//!
//! That is what a backtrace, a profiler and a breakpoint need. Types and variables are not described.
//!
//! Time: linear in the source locations and in what is written.

mod inlined;
mod unit;
mod writer;

use gimli::SectionId;
use gimli::write::{Dwarf, Relocation, Sections};
use midge_ir::{Field, Function, Location, Module};
use rustc_hash::FxHashMap;

use self::unit::CompileUnit;
pub(crate) use self::writer::SectionWriter;
use crate::error::Error;

/// LLVM's number for a compile unit that asks for no debug information.
const NO_DEBUG: u64 = 0;

/// The code of a function.
pub(crate) struct Code<'a> {
    pub function: &'a Function,
    pub length: u32,
    /// Each offset at which the source location changes, in order.
    pub lines: Vec<(u32, Location)>,
}

/// A section of debug information. The symbol of a hole is the position of some [`Code`].
pub(crate) struct Section {
    pub id: SectionId,
    pub bytes: Vec<u8>,
    pub holes: Vec<Relocation>,
}

/// The sections that describe `functions`. There are none if no function has a subprogram.
pub(crate) fn sections(module: &Module, functions: &[Code]) -> Result<Vec<Section>, Error> {
    let version = module.flag("Dwarf Version").unwrap_or(4).clamp(4, 5) as u16;
    let (mut dwarf, mut units, mut positions) = (Dwarf::new(), Vec::new(), FxHashMap::default());
    for (symbol, code) in functions.iter().enumerate() {
        if let Some(subprogram) = code.function.subprogram
            && let Some(node) = module.metadata.node_field(subprogram, Field::Unit)
            && module.metadata.number_field(node, Field::EmissionKind).is_some_and(|kind| kind != NO_DEBUG)
        {
            let position = *positions.entry(node).or_insert_with(|| {
                units.push(CompileUnit::new(&module.metadata, node, version));
                units.len() - 1
            });
            units[position].add_function(&mut dwarf.strings, subprogram, symbol, code);
        }
    }
    units.into_iter().for_each(|unit| _ = dwarf.units.add(unit.finish()));

    let (mut writers, mut sections) = (Sections::new(SectionWriter::default()), Vec::new());
    let written = dwarf.write(&mut writers).and_then(|()| {
        writers.for_each_mut(|id, writer| {
            let (bytes, holes) = std::mem::take(writer).into_parts();
            sections.extend((!bytes.is_empty()).then_some(Section { id, bytes, holes }));
            Ok(())
        })
    });
    written
        .map(|()| sections)
        .map_err(|error| Error::Target(format!("debug information like this ({error})")))
}

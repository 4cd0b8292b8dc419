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
mod places;
mod scopes;
mod types;
mod unit;
mod variables;
mod writer;

use std::cell::LazyCell;

use gimli::SectionId;
use gimli::write::{Dwarf, Relocation, Sections};
use midge_ir::{Field, Function, Global, Module, Node};
use rustc_hash::FxHashMap;

pub(crate) use self::code::CodeMap;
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
    Code(usize),
    Variable(Global),
}

impl Referent {
    pub fn of(symbol: usize) -> Self {
        if symbol.is_multiple_of(2) {
            Self::Code(symbol / 2)
        } else {
            Self::Variable(Global::from_u32((symbol / 2) as u32))
        }
    }

    fn address(self, offset: u32) -> gimli::write::Address {
        let symbol = match self {
            Self::Code(position) => 2 * position,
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
            code_of.entry(unit).or_default().push((Referent::Code(position), *function, &**map));
        }
    }
    let (mut dwarf, storage) = (Dwarf::new(), LazyCell::new(|| module.described_variables().collect()));
    for &node in units
        .iter()
        .filter(|&&it| metadata.number_field(it, Field::EmissionKind).is_some_and(|it| it != NO_DEBUG))
    {
        let mut unit = CompileUnit::new(module, node, &mut dwarf.strings);
        for (start, function, map) in code_of.remove(&node).unwrap_or_default() {
            unit.add_function(start, function, map);
        }
        if globals == Globals::Described && metadata.node_field(node, Field::Globals).is_some() {
            unit.add_globals(node, &storage);
        }
        unit.finish(node).into_iter().for_each(|unit| _ = dwarf.units.add(unit));
    }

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

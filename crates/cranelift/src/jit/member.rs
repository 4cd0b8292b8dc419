//! One definition of a function, which may be linked into any number of images.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use midge_ir::{Function, Global, Module, Node};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::deferred::Deferred;
use crate::chunk::{Routine, Symbol, linker_name};
use crate::dwarf::{self, CodeMap, Globals, Section};
use crate::error::Error;

/// How many functions are described to a debugger together. They share their types, and linking one again copies all that.
const GROUP: usize = 64;

/// The place in the source that some machine code comes from.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Line {
    /// Where that code starts, in bytes from the start of its function. It lasts until the next one's offset.
    pub offset: u32,
    /// The file. For inlined code, this and the rest are the callee's.
    pub file: Arc<Path>,
    /// The line, or zero for none.
    pub line: u32,
    /// The column, or zero for none.
    pub column: u16,
}

pub(super) struct Member {
    pub global: Global,
    pub name: Box<[u8]>,
    pub routine: Routine,
    pub has_labels: bool,
    pub lines: Vec<Line>,
    /// The debug information of its group, and its position there.
    pub debug: Option<(Arc<[Section]>, usize)>,
    /// What it calls first, if it only stands in for a function that has not been compiled.
    pub deferred: Option<Arc<Deferred>>,
}

impl Member {
    /// The members for `bodies`, which have been compiled to `routines`.
    pub fn all(
        module: &Module,
        bodies: &[&Function],
        mut routines: Vec<Routine>,
    ) -> Result<Vec<Self>, Error> {
        let code: Vec<dwarf::Code> =
            bodies.iter().zip(&mut routines).map(|(&body, it)| (body, it.debug.take())).collect();
        let describe = |(number, group): (usize, &[dwarf::Code])| {
            let globals = if number == 0 { Globals::Described } else { Globals::Omitted };
            let is_described = group.iter().any(|(_, map)| map.is_some());
            is_described.then(|| dwarf::sections(module, group, globals).map(Arc::from)).transpose()
        };
        let groups: Vec<Option<Arc<[Section]>>> =
            code.par_chunks(GROUP).enumerate().map(describe).collect::<Result<_, _>>()?;
        let mut files = FxHashMap::default();
        let members = code.iter().zip(routines).enumerate().map(|(at, ((body, map), routine))| Self {
            global: body.global(),
            name: linker_name(module, body.global()).into(),
            routine,
            has_labels: body.blocks().any(|block| body.label(block).is_some()),
            lines: map.as_ref().map_or(Vec::new(), |map| lines(module, body, map, &mut files)),
            debug: groups[at / GROUP].clone().map(|sections| (sections, at % GROUP)),
            deferred: None,
        });
        Ok(members.collect())
    }

    /// The functions that it calls directly.
    pub fn callees(&self) -> impl Iterator<Item = Global> {
        self.routine.code.relocations.iter().filter_map(|relocation| match relocation.symbol {
            Symbol::Global(callee) if relocation.reference.is_call() => Some(callee),
            _ => None,
        })
    }
}

/// The lines of `body`. `files` has the file of each scope so far.
fn lines(
    module: &Module,
    body: &Function,
    map: &CodeMap,
    files: &mut FxHashMap<Node, Arc<Path>>,
) -> Vec<Line> {
    let path = |scope| {
        let parts = module.metadata.source_file(scope).into_iter().flat_map(|file| [file.folder, file.name]);
        PathBuf::from_iter(parts.map(|part| String::from_utf8_lossy(part).into_owned())).into()
    };
    let line = |&(offset, location)| {
        let location = body.locations[location];
        let file = Arc::clone(files.entry(location.scope).or_insert_with(|| path(location.scope)));
        Line { offset, file, line: location.line, column: location.column }
    };
    map.lines.iter().map(line).collect()
}

//! What each counter counts, and how an lcov file says so.

use crate::require;

use std::collections::BTreeMap;

use midge_ir::{Function, LocationData, Module, Node, SourceFile};
use rustc_hash::FxHashMap;

/// A position in the array of counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Counter(pub u32);

/// What is counted in a file, in the order of an lcov record.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Counted {
    Function { line: u64, name: Vec<u8> },
    Line(u32),
}

/// The counters of a module.
#[derive(Default)]
pub(super) struct Table {
    /// The number of each file, by its path.
    paths: BTreeMap<Vec<u8>, usize>,
    scopes: FxHashMap<Node, Option<usize>>,
    files: Vec<BTreeMap<Counted, Counter>>,
    count: u32,
}

impl Table {
    /// The number of counters.
    pub fn len(&self) -> usize {
        self.count as usize
    }

    /// The counter of the line at `location`, if it names one.
    pub fn line(&mut self, module: &Module, location: &LocationData) -> Option<Counter> {
        require(location.line != 0)?;
        self.counter(module, location.scope, Counted::Line(location.line))
    }

    /// The counter of the calls of `function`, if it has a place in the source.
    pub fn function(&mut self, module: &Module, function: &Function) -> Option<Counter> {
        let subprogram = function.subprogram?;
        let line = module.metadata.number_field(subprogram, midge_ir::Field::Line).unwrap_or(1);
        let name = literal(module.globals[function.global()].name.to_string().replace(',', "_").as_bytes());
        self.counter(module, subprogram, Counted::Function { line, name })
    }

    fn counter(&mut self, module: &Module, scope: Node, counted: Counted) -> Option<Counter> {
        let Self { paths, scopes, files, count } = self;
        let file = scopes.entry(scope).or_insert_with(|| {
            let SourceFile { folder, name } = module.metadata.source_file(scope)?;
            let is_complete = folder.is_empty() || name.starts_with(b"/");
            let path = if is_complete { name.to_vec() } else { [folder, name].join(&b'/') };
            Some(*paths.entry(literal(&path)).or_insert_with(|| {
                files.push(BTreeMap::new());
                files.len() - 1
            }))
        });
        Some(*files[(*file)?].entry(counted).or_insert_with(|| {
            *count += 1;
            Counter(*count - 1)
        }))
    }

    /// Each counter, with a format for `printf`. Together, in this order, they make an lcov file.
    pub fn formats(&self) -> Vec<(Counter, Vec<u8>)> {
        let mut formats: Vec<(Counter, Vec<u8>)> = Vec::new();
        for (path, &file) in &self.paths {
            let first = formats.len();
            formats.extend(self.files[file].iter().map(|(counted, &counter)| match counted {
                Counted::Function { line, name } => {
                    (counter, [format!("FN:{line},").as_bytes(), name, b"\nFNDA:%llu,", name, b"\n"].concat())
                }
                Counted::Line(line) => (counter, format!("DA:{line},%llu\n").into_bytes()),
            }));
            formats[first].1.splice(..0, [b"SF:", &path[..], b"\n"].concat());
            formats.last_mut().expect("a file has a counter").1.extend(b"end_of_record\n");
        }
        formats
    }
}

/// A format that prints `name`, on one line.
fn literal(name: &[u8]) -> Vec<u8> {
    let spelling = |byte| match byte {
        &b'%' => &b"%%"[..],
        0..b' ' => b"?",
        _ => std::slice::from_ref(byte),
    };
    name.iter().flat_map(spelling).copied().collect()
}

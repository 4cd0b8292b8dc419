//! Named sections. If one's name is a C identifier, a linker defines `__start_NAME` and `__stop_NAME` around it, and
//! a program can walk its variables as a table.

use midge_ir::{Global, GlobalKind, Module};
use rustc_hash::FxHashMap;

use crate::chunk::{is_emitted, linker_name};
use crate::error::{Error, Refusal, quoted};

/// An end of a section.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bound {
    Start,
    Stop,
}

impl Bound {
    /// The end and the section that the declaration `global` stands for, if it is named so.
    pub fn named_by(module: &Module, global: Global) -> Option<(Self, &[u8])> {
        let name = Some(linker_name(module, global)).filter(|_| module.globals[global].is_declaration())?;
        let after = |prefix: &[u8], bound| Some((bound, name.strip_prefix(prefix)?));
        after(b"__start_", Self::Start).or_else(|| after(b"__stop_", Self::Stop))
    }
}

/// The section of `global`, if it is one that has bounds.
pub(super) fn with_bounds(module: &Module, global: Global) -> Option<&[u8]> {
    let is_identifier = |name: &&[u8]| name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    module.globals[global].section.as_deref().filter(is_identifier)
}

/// What each section with bounds holds. The module is scanned when the first is asked for.
pub(super) struct Members<'a> {
    module: &'a Module,
    sections: Option<FxHashMap<&'a [u8], Section>>,
}

#[derive(Default)]
struct Section {
    variables: Vec<Global>,
    /// A function or a thread-local variable, which the JIT keeps elsewhere.
    stray: Option<Global>,
}

impl<'a> Members<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, sections: None }
    }

    fn section(&mut self, name: &'a [u8]) -> &mut Section {
        let module = self.module;
        let sections = self.sections.get_or_insert_with(|| {
            let mut sections = FxHashMap::<_, Section>::default();
            for (global, data) in module.globals.iter().filter(|&(global, _)| is_emitted(module, global)) {
                let Some(name) = with_bounds(module, global) else { continue };
                let section = sections.entry(name).or_default();
                match data.kind {
                    GlobalKind::Variable { .. } if data.thread_local.is_none() => {
                        section.variables.push(global)
                    }
                    _ => section.stray = Some(global),
                }
            }
            sections
        });
        sections.entry(name).or_default()
    }

    /// The variables of the section `name`, or none if they have been taken before.
    pub fn take_variables(&mut self, name: &'a [u8]) -> Vec<Global> {
        std::mem::take(&mut self.section(name).variables)
    }

    /// Fails if the bounds of the section `name` would not enclose all of it.
    pub fn check_bounds(&mut self, name: &'a [u8]) -> Result<(), Error> {
        self.section(name).stray.map_or(Ok(()), |global| {
            let feature =
                format!("in the JIT, code or a thread-local variable in the section {}", quoted(name));
            Err(Refusal(feature).of(self.module, global))
        })
    }
}

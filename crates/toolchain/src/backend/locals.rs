//! Local symbols, which are hidden ones for as long as the module is in pieces.

use midge_ir::{EntitySet, Global, GlobalKind, Linkage, Module, Name, Text, Visibility};
use rustc_hash::FxHashMap;

/// The globals that were local.
#[derive(Default)]
pub struct Locals {
    /// Those whose names mean nothing.
    pub private: EntitySet<Global>,
    /// The linkage that each had, by its name for a linker.
    linkages: FxHashMap<Text, Linkage>,
}

impl Locals {
    /// Gives each global of `module` a name, and makes each local one hidden.
    pub fn expose(module: &mut Module) -> Self {
        let mut locals = Self::default();
        for (global, data) in module.globals.iter_mut().filter(|it| !matches!(it.1.kind, GlobalKind::Removed))
        {
            if data.name.bytes().is_empty() {
                data.name = Name::Text(format!("__unnamed_{}", global.as_u32()).as_bytes().into());
            }
            if data.linkage.is_local() {
                locals.private.extend((data.linkage == Linkage::Private).then_some(global));
                locals.linkages.insert(data.name.for_linker().into(), data.linkage);
                (data.linkage, data.visibility, data.dso_local) =
                    (Linkage::External, Visibility::Hidden, true);
            }
        }
        locals
    }

    /// The linkage of the symbol `name`, if it was local.
    pub fn linkage(&self, name: &[u8]) -> Option<Linkage> {
        self.linkages.get(name).copied()
    }
}

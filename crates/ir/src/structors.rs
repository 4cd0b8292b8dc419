//! The functions that run before a program starts and after it ends.

use crate::{ConstantKind, Global, Module};

/// When the functions on a list are called.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Moment {
    /// Before `main`: they are constructors.
    Start,
    /// After it: they are destructors.
    Exit,
}

impl Moment {
    /// The name of the variable that lists them.
    pub fn list(self) -> &'static [u8] {
        match self {
            Self::Start => b"llvm.global_ctors",
            Self::Exit => b"llvm.global_dtors",
        }
    }

    /// The ELF section that has the addresses of those with `priority`.
    pub fn section(self, priority: u64) -> String {
        const USUAL_PRIORITY: u64 = 65535;
        let name = if self == Self::Start { ".init_array" } else { ".fini_array" };
        if priority == USUAL_PRIORITY { name.into() } else { format!("{name}.{priority:05}") }
    }
}

/// A constructor or a destructor.
#[derive(Clone, Copy, Debug)]
pub struct Structor {
    /// Constructors with lower numbers run sooner, and destructors later.
    pub priority: u64,
    /// What is called.
    pub function: Global,
    /// The global that it is for, if it is for just one. It is kept or discarded with that.
    pub key: Option<Global>,
}

impl Module {
    /// The constructors or destructors, the lowest priority first. Those for a global that another module emits are left to that.
    pub fn structors(&self, moment: Moment) -> Vec<Structor> {
        let list = self.find_global(moment.list()).and_then(|list| self.globals[list].constants().next());
        let types = &self.types;
        let entries = (0..).map_while(|index| list?.member(types, index)).map_while(|entry| {
            let global_at = |index| match entry.member(types, index)?.kind {
                ConstantKind::Global { global, .. } => Some(global),
                _ => None,
            };
            let priority = entry.member(types, 0)?.as_int()?.to_u64()?;
            Some(Structor { priority, function: global_at(1)?, key: global_at(2) })
        });
        let is_own = |entry: &Structor| entry.key.is_none_or(|key| self.globals[key].is_emitted());
        let mut entries: Vec<_> = entries.filter(is_own).collect();
        entries.sort_by_key(|entry| entry.priority);
        entries
    }
}

//! Which globals of a module are needed.
//!
//! The roots are the definitions that another module may use. A comdat lives or dies as a whole.
//!
//! Time: O(globals + references).

use crate::{Comdat, EntitySet, Global, GlobalKind, Module, SecondaryMap};

/// A search for the globals that are needed.
///
/// It follows initialisers, aliases and comdats itself. The caller [adds](Self::add) what each body mentions, so a body
/// need not exist until the search has reached its function.
pub struct Reach {
    reached: EntitySet<Global>,
    /// The members of each comdat that has not been reached.
    members: SecondaryMap<Comdat, Vec<Global>>,
    work: Vec<Global>,
}

impl Reach {
    /// A search from the roots of `module`.
    pub fn new(module: &Module) -> Self {
        let (mut members, mut work) = (SecondaryMap::<Comdat, Vec<Global>>::new(), Vec::new());
        for (global, data) in &module.globals {
            if let Some(comdat) = data.comdat {
                members[comdat].push(global);
            }
            if !data.linkage.is_discardable()
                && !data.is_declaration()
                && !matches!(data.kind, GlobalKind::Removed)
            {
                work.push(global);
            }
        }
        Self { reached: EntitySet::with_capacity(module.globals.len()), members, work }
    }

    /// Notes that `global` is needed.
    #[inline]
    pub fn add(&mut self, global: Global) {
        if !self.reached.contains(global) {
            self.work.push(global);
        }
    }

    /// A global that is needed, and that no earlier call has returned.
    pub fn advance(&mut self, module: &Module) -> Option<Global> {
        let global = std::iter::from_fn(|| self.work.pop()).find(|&global| self.reached.insert(global))?;
        let data = &module.globals[global];
        data.constants().for_each(|constant| constant.for_each_global(|other| self.add(other)));
        if let Some(comdat) = data.comdat {
            self.work.append(&mut self.members[comdat]);
        }
        Some(global)
    }

    /// The globals that [`Self::advance`] has returned.
    pub fn reached(&self) -> &EntitySet<Global> {
        &self.reached
    }

    /// Ends the search, and gives those globals.
    pub fn into_reached(self) -> EntitySet<Global> {
        self.reached
    }
}

//! The table of a module's globals, which finds one by its name.

use std::hash::BuildHasher;
use std::ops::{Deref, Index, IndexMut};
use std::sync::OnceLock;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::{Global, GlobalData, GlobalKind, PrimaryMap};

/// The functions, variables and aliases of a module. It is read as a [`PrimaryMap`].
#[derive(Clone, Default)]
pub struct Globals {
    table: PrimaryMap<Global, GlobalData>,
    /// Each global under the hash of each name that it has had. The first search makes it.
    by_name: OnceLock<HashTable<(u64, Global)>>,
    /// The global that was last lent for editing, whose name the index may therefore lack.
    lent: Option<Global>,
}

impl Globals {
    /// The first global called `name` that has not been removed. This takes constant time.
    pub fn find(&self, name: &[u8]) -> Option<Global> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashTable::with_capacity(self.table.len());
            self.table.iter().for_each(|(global, data)| enter(&mut by_name, global, data));
            by_name
        });
        let is_named = |&global: &Global| {
            self.table[global].name.bytes() == name && !matches!(self.table[global].kind, GlobalKind::Removed)
        };
        let entered = by_name.iter_hash(FxBuildHasher.hash_one(name)).map(|entry| entry.1);
        entered.chain(self.lent).filter(is_named).min()
    }

    /// Adds a global.
    pub fn push(&mut self, data: GlobalData) -> Global {
        let global = self.table.push(data);
        self.update_index(global);
        global
    }

    /// Makes room for this many more globals.
    pub fn reserve(&mut self, count: usize) {
        self.table.reserve(count);
    }

    /// Every global with its handle, for editing.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Global, &mut GlobalData)> {
        self.by_name.take();
        self.table.iter_mut()
    }

    /// Every global, for editing.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut GlobalData> {
        self.iter_mut().map(|entry| entry.1)
    }

    fn update_index(&mut self, global: Global) {
        if let Some(by_name) = self.by_name.get_mut() {
            enter(by_name, global, &self.table[global]);
        }
    }
}

fn enter(by_name: &mut HashTable<(u64, Global)>, global: Global, data: &GlobalData) {
    if !data.name.bytes().is_empty() {
        let entry = (FxBuildHasher.hash_one(data.name.bytes()), global);
        by_name.entry(entry.0, |&known| known == entry, |known| known.0).or_insert(entry);
    }
}

impl Deref for Globals {
    type Target = PrimaryMap<Global, GlobalData>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.table
    }
}

impl Index<Global> for Globals {
    type Output = GlobalData;

    #[inline]
    fn index(&self, global: Global) -> &GlobalData {
        &self.table[global]
    }
}

impl IndexMut<Global> for Globals {
    #[inline]
    fn index_mut(&mut self, global: Global) -> &mut GlobalData {
        if let Some(returned) = self.lent.replace(global) {
            self.update_index(returned);
        }
        &mut self.table[global]
    }
}

impl<'a> IntoIterator for &'a Globals {
    type Item = (Global, &'a GlobalData);
    type IntoIter = cranelift_entity::Iter<'a, Global, GlobalData>;

    fn into_iter(self) -> Self::IntoIter {
        self.table.iter()
    }
}

#[cfg(test)]
mod tests {
    use crate::{GlobalKind, Module, Name, Type};

    #[test]
    fn the_index_follows_additions_renamings_and_removals() {
        let mut module = Module::default();
        let signature = module.plain_signature(Type::VOID, &[]);
        let first = module.declare_function(b"a", signature);
        assert_eq!((module.find_global(b"a"), module.find_global(b"b")), (Some(first), None));

        let second = module.declare_function(b"b", signature);
        module.globals[first].name = Name::Text(b"c"[..].into());
        assert_eq!(
            [b"a", b"b", b"c"].map(|name| module.find_global(name)),
            [None, Some(second), Some(first)]
        );

        module.globals[second].kind = GlobalKind::Removed;
        assert_eq!([b"b", b"c"].map(|name| module.find_global(name)), [None, Some(first)]);

        module.globals.values_mut().for_each(|data| data.name = Name::Text(b"d"[..].into()));
        assert_eq!([b"c", b"d"].map(|name| module.find_global(name)), [None, Some(first)]);
    }
}

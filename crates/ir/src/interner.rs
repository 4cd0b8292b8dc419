//! Tables that give equal things one handle, and that can grow behind a shared reference.

use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::ops::Index;
use std::sync::RwLock;

use cranelift_entity::EntityRef;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// An append-only table of distinct items. Reading an item takes no lock.
///
/// Which item gets which handle depends on which thread came first, so nothing that reaches the
/// output may be ordered by these handles.
pub struct Interner<K, T> {
    items: boxcar::Vec<T>,
    index: RwLock<HashTable<(u64, u32)>>,
    key: PhantomData<K>,
}

impl<K: EntityRef, T: Hash + Eq> Interner<K, T> {
    /// A table in which `first` has handle zero.
    pub(crate) fn starting_with(first: T) -> Self {
        let interner = Self::default();
        interner.intern(first);
        interner
    }

    /// The handle of `item`, which is added if it is new.
    pub fn intern(&self, item: T) -> K {
        let hash = FxBuildHasher.hash_one(&item);
        let find = |index: &HashTable<(u64, u32)>| {
            let same = |&(known, at): &(u64, u32)| known == hash && self.items[at as usize] == item;
            index.find(hash, same).map(|&(_, at)| K::new(at as usize))
        };
        if let Some(key) = find(&self.index.read().expect("interning does not panic")) {
            return key;
        }
        let mut index = self.index.write().expect("interning does not panic");
        if let Some(key) = find(&index) {
            return key;
        }
        let at = self.items.push(item);
        index.insert_unique(hash, (hash, at as u32), |&(hash, _)| hash);
        K::new(at)
    }

    /// Every item with its handle, in no dependable order.
    pub fn iter(&self) -> impl Iterator<Item = (K, &T)> {
        self.items.iter().map(|(at, item)| (K::new(at), item))
    }

    /// One more than the highest handle so far.
    pub fn count(&self) -> usize {
        self.items.count()
    }
}

impl<K, T> Default for Interner<K, T> {
    fn default() -> Self {
        Self { items: boxcar::Vec::new(), index: RwLock::default(), key: PhantomData }
    }
}

impl<K, T: Clone> Clone for Interner<K, T> {
    fn clone(&self) -> Self {
        let index = self.index.read().expect("interning does not panic");
        Self { items: self.items.clone(), index: RwLock::new(index.clone()), key: PhantomData }
    }
}

impl<K: EntityRef, T> Index<K> for Interner<K, T> {
    type Output = T;

    #[inline]
    fn index(&self, key: K) -> &T {
        &self.items[key.index()]
    }
}

/// Spreads a hash that is stored in 32 bits over both ends of a word, which is where a hash table looks.
#[inline]
pub fn spread_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

handle! {
    /// A string in [`Module::symbols`](crate::Module::symbols).
    Symbol, "symbol"
}

/// A name or other piece of text. LLVM allows any bytes in these.
pub type Text = Box<[u8]>;

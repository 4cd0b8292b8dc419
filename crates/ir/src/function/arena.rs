//! An array whose ids are reused and renumbered, and which in debug builds catches the handles that this makes stale.
//!
//! Each element has a generation, which changes when its id passes to another element. A handle carries the generation
//! in its high bits, and indexing compares the two. A release build stores and compares nothing.

use std::fmt::Display;
use std::ops::{Index, IndexMut};

use crate::{EntityRef, PrimaryMap};

/// Whether handles carry generations.
const IS_CHECKED: bool = cfg!(debug_assertions);

/// How many low bits of a handle hold its index, if it carries a generation.
const INDEX_BITS: u32 = 26;

/// The bits of a handle that hold its index.
pub(crate) const INDEX_MASK: u32 = if IS_CHECKED { (1 << INDEX_BITS) - 1 } else { u32::MAX };

/// When an id was given out. Generations repeat, so about one stale handle in sixty is missed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Generation(u8);

impl Generation {
    /// That of a handle made from a bare number, which is never taken to be stale.
    const UNKNOWN: Self = Self(0);
    const FIRST: Self = Self(1);
    /// The one above this belongs to the reserved handle.
    const LAST: Self = Self((u32::MAX >> INDEX_BITS) as u8 - 1);

    fn next(self) -> Self {
        if self == Self::LAST { Self::FIRST } else { Self(self.0 + 1) }
    }

    /// The generation in the `bits` of a handle.
    #[inline]
    pub fn of(bits: u32) -> Self {
        Self((bits >> INDEX_BITS) as u8)
    }

    /// The bits of a handle with this generation.
    #[inline]
    pub fn stamp(self, index: u32) -> u32 {
        index | u32::from(self.0) << INDEX_BITS
    }
}

/// A handle with room for a generation, as `generational_handle!` declares.
pub(crate) trait Generational: EntityRef + Display {
    fn generation(self) -> Generation;
    fn with_generation(self, generation: Generation) -> Self;
}

#[derive(Clone)]
pub(super) struct Arena<K: Generational, V> {
    items: PrimaryMap<K, V>,
    /// The generation of each item. It stays empty in a release build.
    generations: Vec<Generation>,
    /// The generation that the next item gets.
    current: Generation,
}

/// `key` with the generation that `generations` has for it.
#[inline]
fn stamped<K: Generational>(generations: &[Generation], key: K) -> K {
    if IS_CHECKED { key.with_generation(generations[key.index()]) } else { key }
}

impl<K: Generational, V> Arena<K, V> {
    pub fn new() -> Self {
        Self { items: PrimaryMap::new(), generations: Vec::new(), current: Generation::FIRST }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn reserve(&mut self, more: usize) {
        self.items.reserve(more);
    }

    #[inline]
    pub fn push(&mut self, item: V) -> K {
        if IS_CHECKED {
            self.generations.push(self.current);
        }
        stamped(&self.generations, self.items.push(item))
    }

    /// Gives the id of `old` to `item`, which makes `old` stale.
    #[inline]
    pub fn reuse(&mut self, old: K, item: V) -> K {
        self.items[old] = item;
        if IS_CHECKED {
            self.generations[old.index()] = self.current;
        }
        stamped(&self.generations, old)
    }

    /// Starts a generation, as must happen before ids are reused or renumbered.
    pub fn start_generation(&mut self) {
        self.current = self.current.next();
    }

    /// The handle that the item of `old` will have once it has been [renumbered](Self::renumber) to `index`.
    #[inline]
    pub fn renumbered(&self, old: K, index: usize) -> K {
        match IS_CHECKED {
            true if old.index() == index => stamped(&self.generations, old),
            true => K::new(index).with_generation(self.current),
            false => K::new(index),
        }
    }

    /// Replaces the contents by `items`, which until now had the handles `old`.
    pub fn renumber(&mut self, old: &[K], items: Vec<V>) {
        if IS_CHECKED {
            let handles = old.iter().enumerate().map(|(index, &old)| self.renumbered(old, index));
            self.generations = handles.map(K::generation).collect();
        }
        self.items = items.into();
    }

    /// In a debug build, panics if the id of `key` has passed to another item.
    #[inline]
    #[track_caller]
    pub fn check(&self, key: K) {
        if IS_CHECKED
            && key.generation() != Generation::UNKNOWN
            && self.generations.get(key.index()) != Some(&key.generation())
        {
            report_stale(&key);
        }
    }

    /// The handle that the id of `key` has now.
    #[inline]
    pub fn handle(&self, key: K) -> K {
        stamped(&self.generations, key)
    }

    /// The handles of the items so far. The arena may be edited meanwhile, and the `free` ids reused.
    #[inline]
    pub fn keys(&self, free: &[K]) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        let mut generations = Vec::new();
        if IS_CHECKED {
            generations.clone_from(&self.generations);
            free.iter().for_each(|key| generations[key.index()] = Generation::UNKNOWN);
        }
        (0..self.items.len()).map(move |index| stamped(&generations, K::new(index)))
    }

    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.items.iter().map(|(key, item)| (self.handle(key), item))
    }

    #[inline]
    pub fn values(&self) -> std::slice::Iter<'_, V> {
        self.items.values()
    }

    #[inline]
    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, V> {
        self.items.values_mut()
    }
}

#[cold]
#[track_caller]
fn report_stale(key: &dyn Display) -> ! {
    panic!("{key} is stale: it was kept across a sweep or a compaction, or belongs to another function")
}

impl<K: Generational, V> Index<K> for Arena<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.check(key);
        &self.items[key]
    }
}

impl<K: Generational, V> IndexMut<K> for Arena<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        self.check(key);
        &mut self.items[key]
    }
}

impl<K: Generational, V: PartialEq> PartialEq for Arena<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.items == other.items
    }
}

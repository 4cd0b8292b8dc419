//! A list for each handle, with all the lists in one array.

use std::marker::PhantomData;

use midge_ir::EntityRef;

/// An immutable map from handles to lists.
#[derive(Clone, Debug)]
pub(crate) struct Groups<K, T> {
    /// Where each list starts, and then where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<K>,
}

impl<K: EntityRef, T: Copy> Groups<K, T> {
    /// Groups `pairs` by their keys, which are below `bound`, with a stable counting sort.
    pub fn new(bound: usize, pairs: &[(K, T)]) -> Self {
        let Some(&(_, filler)) = pairs.first() else {
            return Self { starts: Vec::new(), items: Vec::new(), key: PhantomData };
        };
        let mut starts = vec![0; bound + 1];
        for (key, _) in pairs {
            starts[key.index()] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        // Each list is filled from its end, which leaves its cursor at its start.
        let mut items = vec![filler; pairs.len()];
        for &(key, item) in pairs.iter().rev() {
            starts[key.index()] -= 1;
            items[starts[key.index()] as usize] = item;
        }
        Self { starts, items, key: PhantomData }
    }

    /// The list of `key`. A key beyond the bound has an empty one.
    #[inline]
    pub fn get(&self, key: K) -> &[T] {
        match self.starts.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}

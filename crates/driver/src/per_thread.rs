//! A value for each thread, so that the threads do not contend.

use std::sync::{Mutex, MutexGuard};

/// A `T` for each thread of the current rayon pool.
pub(crate) struct PerThread<T>(Vec<Page<T>>);

/// No two share a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Page<T>(Mutex<T>);

impl<T> Page<T> {
    fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().expect("no pass runs under the lock")
    }
}

impl<T: Default> Default for PerThread<T> {
    fn default() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| Page::default()).collect())
    }
}

impl<T> PerThread<T> {
    /// The current thread's.
    pub fn own(&self) -> MutexGuard<'_, T> {
        self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()].lock()
    }

    /// Each thread's in turn.
    pub fn all(&self) -> impl Iterator<Item = MutexGuard<'_, T>> {
        self.0.iter().map(Page::lock)
    }
}

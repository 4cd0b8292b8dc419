//! What the tasks of a phase leave for the serial step after it.

use std::sync::{Mutex, MutexGuard};

use midge_ir::Global;

use crate::census::Mentions;
use crate::runner::Progress;
use crate::{InternalError, Statistics};

/// A page for each thread, so that the threads do not contend.
pub(crate) struct Ledger(Vec<Page>);

#[derive(Default)]
#[repr(align(128))]
struct Page(Mutex<Entries>);

#[derive(Default)]
pub(crate) struct Entries {
    pub statistics: Statistics,
    pub outlines: Vec<(Global, Outline)>,
    pub errors: Vec<(Global, InternalError)>,
}

/// What the read phase has made of a function.
pub(crate) struct Outline {
    pub progress: Progress,
    pub mentions: Mentions,
}

impl Page {
    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().expect("no pass runs under the lock")
    }
}

impl Ledger {
    pub fn new() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| Page::default()).collect())
    }

    /// The current thread's entries.
    pub fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()].lock()
    }

    /// Takes all the outlines, in no dependable order.
    pub fn take_outlines(&self) -> impl Iterator<Item = (Global, Outline)> {
        self.0.iter().flat_map(|page| std::mem::take(&mut page.lock().outlines))
    }

    /// Fails with the error of the first function that has one.
    pub fn check(&self) -> Result<(), InternalError> {
        let errors = self.0.iter().flat_map(|page| std::mem::take(&mut page.lock().errors));
        errors.min_by_key(|&(global, _)| global).map_or(Ok(()), |(_, error)| Err(error))
    }

    pub fn statistics(&self) -> Statistics {
        let mut total = Statistics::default();
        self.0.iter().for_each(|page| total.add(&page.lock().statistics));
        total
    }
}

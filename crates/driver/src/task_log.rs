//! What the tasks of a phase leave for the serial step after it.

use std::sync::MutexGuard;

use midge_ir::Global;

use crate::per_thread::PerThread;
use crate::progress::Progress;
use crate::use_counts::Mentions;
use crate::{InternalError, Statistics};

/// The entries of all threads.
#[derive(Default)]
pub(crate) struct TaskLog(PerThread<Entries>);

#[derive(Default)]
pub(crate) struct Entries {
    pub statistics: Statistics,
    pub read_results: Vec<(Global, ReadResult)>,
    pub errors: Vec<(Global, InternalError)>,
}

/// What the read phase has made of a function.
pub(crate) struct ReadResult {
    pub progress: Progress,
    pub mentions: Mentions,
}

impl TaskLog {
    /// The current thread's entries.
    pub fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.own()
    }

    /// Takes the results of the read phase, in no dependable order.
    pub fn take_read_results(&self) -> impl Iterator<Item = (Global, ReadResult)> {
        self.0.all().flat_map(|mut entries| std::mem::take(&mut entries.read_results))
    }

    /// Fails with the error of the first function that has one.
    pub fn check(&self) -> Result<(), InternalError> {
        let errors = self.0.all().flat_map(|mut entries| std::mem::take(&mut entries.errors));
        errors.min_by_key(|&(global, _)| global).map_or(Ok(()), |(_, error)| Err(error))
    }

    pub fn statistics(&self) -> Statistics {
        let mut total = Statistics::default();
        self.0.all().for_each(|entries| total.add(&entries.statistics));
        total
    }
}

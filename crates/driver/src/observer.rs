//! Watching the optimiser at work: remarks, dumps and progress all start here.

use std::sync::{Mutex, MutexGuard, PoisonError};

use midge_ir::{Function, Global, Module};
use midge_transforms::Changed;
use midge_transforms::remark::Remark;

use crate::pipeline::Phase;

/// A function in the hands of the optimiser.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    /// The module, whose bodies may be missing.
    pub module: &'a Module,
    /// The function as it is now.
    pub function: &'a Function,
    /// The phase that it is in.
    pub phase: Phase,
}

/// One finished run of a pass on a function.
#[derive(Clone, Copy)]
pub struct PassRun<'a> {
    /// The pass's name.
    pub pass: &'static str,
    /// Whether it changed the function.
    pub changed: Changed,
    /// What it said, if any observer [wanted](Observer::wants_remarks) that.
    pub remarks: &'a [Remark],
}

/// Is told what happens to each function, and changes nothing.
///
/// The calls for one function come in order, but those for different functions come from any thread at any time.
/// A [`Journal`] puts what they yield into an order that does not depend on the threads.
pub trait Observer: Send + Sync {
    /// Whether `pass` should make remarks.
    fn wants_remarks(&self, _visit: Visit, _pass: &str) -> bool {
        false
    }

    /// A phase is about to run its passes on a function.
    fn phase_starts(&self, _visit: Visit) {}

    /// A pass has run.
    fn pass_ran(&self, _visit: Visit, _run: PassRun) {}

    /// A phase has finished with a function, and has compacted it.
    fn phase_ends(&self, _visit: Visit) {}
}

/// Entries about functions, written from any thread.
pub struct Journal<T>(Mutex<Vec<(Global, T)>>);

impl<T> Default for Journal<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Journal<T> {
    fn entries(&self) -> MutexGuard<'_, Vec<(Global, T)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds an entry about `function`.
    pub fn push(&self, function: Global, entry: T) {
        self.entries().push((function, entry));
    }

    /// Takes the entries: function by function in the module's order, and each function's as they were written.
    pub fn take(&self) -> Vec<T> {
        let mut entries = std::mem::take(&mut *self.entries());
        entries.sort_by_key(|&(function, _)| function);
        entries.into_iter().map(|(_, entry)| entry).collect()
    }
}

/// An observer that keeps remarks.
#[derive(Default)]
pub struct RemarkLog {
    passes: Vec<String>,
    journal: Journal<Remark>,
}

impl RemarkLog {
    /// A log of the remarks of these passes, or of all if there are none.
    pub fn new(passes: Vec<String>) -> Self {
        Self { passes, journal: Journal::default() }
    }

    /// Takes the remarks, in an order that does not depend on the threads.
    pub fn take(&self) -> Vec<Remark> {
        self.journal.take()
    }
}

impl Observer for RemarkLog {
    fn wants_remarks(&self, _: Visit, pass: &str) -> bool {
        self.passes.is_empty() || self.passes.iter().any(|wanted| wanted == pass)
    }

    fn pass_ran(&self, visit: Visit, run: PassRun) {
        if self.wants_remarks(visit, run.pass) {
            run.remarks.iter().for_each(|remark| self.journal.push(remark.function, remark.clone()));
        }
    }
}

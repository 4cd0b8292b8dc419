//! The results of the early phase, and each task's view of them.
//!
//! Most functions of a Rust or C++ module are inlined everywhere and then needed no more. A result is therefore
//! counted by reference, and goes as soon as no unfinished function and no other result mentions it.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use midge_ir::{EntityRef, Function, Global};
use midge_transforms::inline::{Callee, Callees, Summary};
use rustc_hash::FxHashMap;

use crate::cache::Fingerprint;
use crate::progress::Progress;
use crate::task_log::TaskLog;
use crate::transcript::{Revised, Revision};
use crate::use_counts::{Mentions, UseCounts};

/// A function that has been through the early phase. It never changes again.
pub(crate) struct EarlyResult {
    pub body: Box<Function>,
    pub summary: Summary,
    pub mentions: Mentions,
    pub progress: Progress,
    /// For each callee with preconditions, those that this function's calls satisfy.
    pub satisfied: FxHashMap<Global, u8>,
    pub earlier: Earlier,
    pub fingerprint: Fingerprint,
}

/// The results that a function mentions and that were sure to be published before it.
#[derive(Default)]
pub(crate) struct Earlier(pub Vec<Arc<EarlyResult>>);

/// A chain of calls may be too long to be dropped by recursion.
impl Drop for Earlier {
    fn drop(&mut self) {
        while let Some(result) = self.0.pop() {
            if let Some(mut last) = Arc::into_inner(result) {
                self.0.append(&mut last.earlier.0);
            }
        }
    }
}

/// An entry for each global's result.
pub(crate) struct ResultTable(Vec<Mutex<Entry>>);

#[derive(Default)]
struct Entry {
    result: Weak<EarlyResult>,
    /// A strong reference to it, for as long as it has readers to come.
    held: Option<Arc<EarlyResult>>,
    readers: u32,
}

impl ResultTable {
    /// A table that holds each result until it has been taken as often as `readers` says.
    pub fn new(readers: impl Iterator<Item = u32>) -> Self {
        Self(readers.map(|readers| Mutex::new(Entry { readers, ..Entry::default() })).collect())
    }

    fn entry(&self, global: Global) -> MutexGuard<'_, Entry> {
        self.0[global.index()].lock().expect("no pass runs under the lock")
    }

    pub fn publish(&self, result: EarlyResult) {
        let mut entry = self.entry(result.body.global());
        let result = Arc::new(result);
        (entry.result, entry.held) = (Arc::downgrade(&result), Some(result));
    }

    /// The result for `global`, unless its task failed.
    pub fn take(&self, global: Global) -> Option<Arc<EarlyResult>> {
        let mut entry = self.entry(global);
        entry.readers -= 1;
        if entry.readers == 0 { entry.held.take() } else { entry.held.clone() }
    }

    /// The results that are still mentioned, each under its global's index.
    pub fn into_results(self) -> Vec<Option<EarlyResult>> {
        let shared: Vec<_> =
            (0..self.0.len()).map(|index| self.entry(Global::new(index)).result.upgrade()).collect();
        drop(self);
        // A result is free of other owners once those that mention it have let go, and they form no cycle.
        let mut results: Vec<Option<EarlyResult>> = shared.iter().map(|_| None).collect();
        let mut owners = Earlier(shared.into_iter().flatten().collect());
        while let Some(result) = owners.0.pop() {
            if let Some(mut last) = Arc::into_inner(result) {
                owners.0.append(&mut last.earlier.0);
                let index = last.body.global().index();
                results[index] = Some(last);
            }
        }
        results
    }
}

/// The results that one task may consult.
pub(crate) struct View<'a> {
    use_counts: &'a UseCounts,
    source: Source<'a>,
    /// Where to count the calls that are inlined.
    log: Option<&'a TaskLog>,
}

#[derive(Clone)]
enum Source<'a> {
    /// Those that are sure to be there whatever the other threads do.
    Guaranteed(RefCell<FxHashMap<Global, &'a Arc<EarlyResult>>>),
    /// Those of a phase that is over, each under its global's index.
    Finished(&'a [Option<EarlyResult>]),
}

impl<'a> View<'a> {
    /// A view of `awaited`, which grows by what those of them that are inlined mention.
    pub fn of_guaranteed(use_counts: &'a UseCounts, awaited: &'a Earlier, log: &'a TaskLog) -> Self {
        let results = awaited.0.iter().map(|result| (result.body.global(), result)).collect();
        Self { use_counts, source: Source::Guaranteed(RefCell::new(results)), log: Some(log) }
    }

    pub fn of_finished(
        use_counts: &'a UseCounts,
        results: &'a [Option<EarlyResult>],
        log: &'a TaskLog,
    ) -> Self {
        Self { use_counts, source: Source::Finished(results), log: Some(log) }
    }

    /// A copy in which to try a transcript, without counting its inlined calls.
    pub fn dry_run(&self) -> Self {
        Self { use_counts: self.use_counts, source: self.source.clone(), log: None }
    }

    /// References to those of the guaranteed results that are among `mentions`, which keep them alive.
    pub fn share(self, mentions: &Mentions) -> Earlier {
        let Source::Guaranteed(results) = self.source else { return Earlier::default() };
        let mut results = results.into_inner();
        Earlier(mentions.all().filter_map(|global| results.remove(&global).cloned()).collect())
    }

    fn result(&self, global: Global) -> Option<&'a EarlyResult> {
        match &self.source {
            Source::Guaranteed(results) => results.borrow().get(&global).map(|&result| &**result),
            Source::Finished(results) => results[global.index()].as_ref(),
        }
    }
}

impl Callees for View<'_> {
    fn get(&self, global: Global) -> Option<Callee<'_>> {
        let EarlyResult { body, summary, .. } = self.result(global)?;
        Some(Callee { body, summary, has_one_call: self.use_counts.has_one_call(global) })
    }

    fn inlined(&self, global: Global) {
        self.log.iter().for_each(|log| log.entries().statistics.calls_inlined += 1);
        if let (Source::Guaranteed(results), Some(inlined)) = (&self.source, self.result(global)) {
            results
                .borrow_mut()
                .extend(inlined.earlier.0.iter().map(|result| (result.body.global(), result)));
        }
    }
}

impl Revised for View<'_> {
    fn revision(&self, global: Global) -> Option<Revision> {
        Some(self.result(global)?.fingerprint.revision ^ Revision::from(self.use_counts.has_one_call(global)))
    }
}

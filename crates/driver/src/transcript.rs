//! What a task asked about other functions, and what it was told.
//!
//! A pass learns of another function only through [`Callees`], so recording there covers every kind of fact. A task
//! that starts from the same body and gets the same answers makes the same result, which worlds and the cache rely on.

use std::cell::RefCell;

use midge_ir::Global;
use midge_transforms::inline::{Callee, Callees};
use rustc_hash::FxHashMap;

/// Stands for all that is said of one function, and differs if any of that does.
pub(crate) type Revision = u128;

/// Callees that can say which revision of each they give.
pub(crate) trait Revised: Callees {
    fn revision(&self, global: Global) -> Option<Revision>;
}

#[derive(Clone, Copy)]
pub(crate) enum Event {
    Asked(Global, Option<Revision>),
    /// This may make more functions visible.
    Inlined(Global),
}

#[derive(Clone, Default)]
pub(crate) struct Transcript(pub Vec<Event>);

impl Transcript {
    /// Goes through the events again, and says whether `callees` answer as they were answered.
    pub fn replay(&self, callees: &dyn Revised) -> bool {
        self.0.iter().all(|&event| match event {
            Event::Asked(global, answer) => callees.revision(global) == answer,
            Event::Inlined(global) => {
                callees.inlined(global);
                true
            }
        })
    }

    /// The functions that were given.
    pub fn consulted(&self) -> impl Iterator<Item = Global> {
        self.0.iter().filter_map(|&event| match event {
            Event::Asked(global, Some(_)) => Some(global),
            _ => None,
        })
    }
}

/// One task's view of some callees, which writes a transcript.
pub(crate) struct Recorder<'a> {
    callees: &'a dyn Revised,
    notes: RefCell<Notes>,
}

#[derive(Default)]
struct Notes {
    transcript: Transcript,
    copies: usize,
    /// For each function, up to how many copies its last answer is sure to hold.
    answered: FxHashMap<Global, usize>,
}

impl<'a> Recorder<'a> {
    pub fn new(callees: &'a dyn Revised) -> Self {
        Self { callees, notes: RefCell::default() }
    }

    pub fn finish(&self) -> Transcript {
        self.notes.take().transcript
    }
}

impl Callees for Recorder<'_> {
    fn get(&self, global: Global) -> Option<Callee<'_>> {
        let Notes { transcript, copies, answered } = &mut *self.notes.borrow_mut();
        if answered.get(&global).is_none_or(|until| until < copies) {
            let answer = self.callees.revision(global);
            answered.insert(global, if answer.is_some() { usize::MAX } else { *copies });
            transcript.0.push(Event::Asked(global, answer));
        }
        self.callees.get(global)
    }

    fn inlined(&self, global: Global) {
        let notes = &mut *self.notes.borrow_mut();
        notes.copies += 1;
        notes.transcript.0.push(Event::Inlined(global));
        self.callees.inlined(global);
    }
}

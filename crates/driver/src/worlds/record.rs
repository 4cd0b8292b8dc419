//! Results, and the record of what each depended on.
//!
//! A pass learns of another function only through [`Callees`], so recording there covers every kind of fact.

use std::cell::RefCell;

use midge_ir::{Function, Global};
use midge_transforms::inline::{Callee, Callees, Summary};
use rustc_hash::FxHashMap;

use super::Version;
use super::graph::{Graph, State};
use crate::runner::Progress;

/// A result, and the answers that it was made from.
#[derive(Clone)]
pub(super) struct Record<T> {
    pub result: T,
    pub answers: Answers,
}

/// For each function that was asked for, the revision of the early result that was given, if one was.
#[derive(Clone, Default)]
pub(super) struct Answers(FxHashMap<Global, Option<u64>>);

/// A function after the early phase.
#[derive(Clone)]
pub(super) struct Early {
    pub body: Function,
    pub summary: Summary,
    pub progress: Progress,
    /// Changes when any of the others does.
    pub revision: u64,
}

/// A function after the late phase.
#[derive(Clone)]
pub(super) struct Late {
    pub version: Version,
    /// Whether the back end has this body.
    pub is_committed: bool,
}

impl Early {
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.body, &self.summary, self.progress) == (&other.body, &other.summary, other.progress)
    }
}

impl Graph {
    /// The early result of `global`, if it may be consulted.
    fn published(&self, global: Global) -> Option<&Early> {
        let node = &self.nodes[global];
        node.early.as_ref().filter(|_| node.early_state == State::Current).map(|record| &record.result)
    }
}

impl Answers {
    /// Whether asking again would give the same.
    pub fn still_hold(&self, graph: &Graph) -> bool {
        self.0
            .iter()
            .all(|(&global, &revision)| graph.published(global).map(|early| early.revision) == revision)
    }

    /// The functions that were given.
    pub fn consulted(&self) -> impl Iterator<Item = Global> {
        self.0.iter().filter_map(|(&global, revision)| revision.map(|_| global))
    }
}

/// One task's view of the other functions, which notes all that it gives.
pub(super) struct Recorder<'a> {
    graph: &'a Graph,
    answers: RefCell<Answers>,
}

impl<'a> Recorder<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, answers: RefCell::default() }
    }

    pub fn consult(&self, global: Global) -> Option<&'a Early> {
        let early = self.graph.published(global);
        self.answers.borrow_mut().0.insert(global, early.map(|early| early.revision));
        early
    }

    pub fn finish<T>(&self, result: T) -> Box<Record<T>> {
        Box::new(Record { result, answers: self.answers.take() })
    }
}

impl Callees for Recorder<'_> {
    fn get(&self, global: Global) -> Option<Callee<'_>> {
        let Early { body, summary, .. } = self.consult(global)?;
        Some(Callee { body, summary, has_one_call: false })
    }

    fn inlined(&self, _: Global) {}
}

//! Results, each with the [transcript](crate::transcript) of what it depended on.

use midge_ir::{Function, Global};
use midge_transforms::inline::{Callee, Callees, Summary};

use super::Version;
use super::graph::{Graph, State};
use crate::progress::Progress;
use crate::transcript::{Revised, Revision, Transcript};

/// A result, and the answers that it was made from.
#[derive(Clone)]
pub(super) struct Record<T> {
    pub result: T,
    pub transcript: Transcript,
}

/// A function after the early phase.
#[derive(Clone)]
pub(super) struct Early {
    pub body: Function,
    pub summary: Summary,
    pub progress: Progress,
    /// Changes when any of the others does.
    pub revision: Revision,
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
    pub fn published(&self, global: Global) -> Option<&Early> {
        let node = &self.nodes[global];
        node.early.as_ref().filter(|_| node.early_state == State::Current).map(|record| &record.result)
    }
}

impl Callees for Graph {
    fn get(&self, global: Global) -> Option<Callee<'_>> {
        let Early { body, summary, .. } = self.published(global)?;
        Some(Callee { body, summary, has_one_call: false })
    }

    fn inlined(&self, _: Global) {}
}

impl Revised for Graph {
    fn revision(&self, global: Global) -> Option<Revision> {
        Some(self.published(global)?.revision)
    }
}

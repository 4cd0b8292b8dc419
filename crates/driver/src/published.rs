//! The results of the early phase, and each task's view of them.

use std::cell::{Cell, RefCell};
use std::sync::OnceLock;

use midge_ir::{EntityRef, Function, Global};
use midge_transforms::inline::{Callee, Callees, Summary};
use rustc_hash::FxHashSet;

use crate::census::{Census, Mentions};
use crate::runner::Progress;

/// A function that has been through the early phase. It never changes again.
pub(crate) struct Published {
    pub body: Box<Function>,
    pub summary: Summary,
    pub mentions: Mentions,
    pub progress: Progress,
    /// The functions that it mentions and that were sure to be published before it.
    pub earlier: Vec<Global>,
}

/// A place for each global's result.
pub(crate) struct Board(pub Vec<OnceLock<Box<Published>>>);

impl Board {
    pub fn get(&self, global: Global) -> Option<&Published> {
        self.0[global.index()].get().map(|published| &**published)
    }
}

/// The part of the board that one task may consult.
pub(crate) struct View<'a> {
    board: &'a Board,
    census: &'a Census,
    /// The functions that are sure to be there whatever the other threads do. Without a set, all are.
    guaranteed: Option<RefCell<FxHashSet<Global>>>,
    pub inlined: Cell<u64>,
}

impl<'a> View<'a> {
    pub fn new(board: &'a Board, census: &'a Census, guaranteed: Option<&[Global]>) -> Self {
        let guaranteed = guaranteed.map(|globals| RefCell::new(globals.iter().copied().collect()));
        Self { board, census, guaranteed, inlined: Cell::new(0) }
    }

    pub fn is_guaranteed(&self, global: Global) -> bool {
        self.guaranteed.as_ref().is_none_or(|guaranteed| guaranteed.borrow().contains(&global))
    }
}

impl Callees for View<'_> {
    fn get(&self, global: Global) -> Option<Callee<'_>> {
        let published = self.board.get(global).filter(|_| self.is_guaranteed(global))?;
        Some(Callee {
            body: &published.body,
            summary: &published.summary,
            has_one_call: self.census.has_one_call(global),
        })
    }

    fn inlined(&self, global: Global) {
        self.inlined.update(|count| count + 1);
        if let (Some(guaranteed), Some(published)) = (&self.guaranteed, self.board.get(global)) {
            guaranteed.borrow_mut().extend(&published.earlier);
        }
    }
}

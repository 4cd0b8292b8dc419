//! A bound on how much a module may grow as it is read.
//!
//! Bitcode refers to types, constants and strings by number, where the IR and its text spell them out at each use. A
//! small file could so stand for a module of any size.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::build::{Result, fault};
use crate::limits::{EXPANSION, FREE_EXPANSION};

/// What costs no more than this is about as small as the record that asks for it, and is not counted.
const NEGLIGIBLE: usize = 16;

/// The words that are left. Whether they run out does not depend on the order in which threads spend them.
pub struct Budget(AtomicUsize);

impl Budget {
    /// The budget for a file of `bytes`.
    pub fn new(bytes: usize) -> Self {
        Self(FREE_EXPANSION.saturating_add(bytes.saturating_mul(EXPANSION)).into())
    }

    #[inline(always)]
    pub fn spend(&self, words: usize) -> Result<()> {
        if words <= NEGLIGIBLE { Ok(()) } else { self.spend_many(words) }
    }

    fn spend_many(&self, words: usize) -> Result<()> {
        let spent = self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(words));
        // The fault is put at the start, since which record meets it depends on the threads.
        spent
            .map(drop)
            .map_err(|_| fault(0, "this repeats types, constants or strings too often for its size"))
    }

    /// Pays for a copy of `text`.
    #[inline(always)]
    pub fn copy<'t>(&self, text: &'t [u8]) -> Result<&'t [u8]> {
        self.spend(text.len() / 8).map(|()| text)
    }
}

/// How large something is once all that it refers to is spelt out.
#[derive(Clone, Copy)]
pub struct Bulk {
    pub words: usize,
    pub levels: u32,
}

impl Bulk {
    pub const LEAF: Self = Self { words: 1, levels: 0 };

    /// Counts `part` as one of this thing's parts.
    #[inline]
    pub fn include(&mut self, part: Self) {
        self.words = self.words.saturating_add(part.words);
        self.levels = self.levels.max(part.levels + 1);
    }
}

/// Checks that the thing at `at` nests no more than `levels` deep.
#[inline]
pub fn check_nesting(at: usize, levels: u32) -> Result<()> {
    if levels > crate::limits::NESTING { Err(crate::build::too_deep(at)) } else { Ok(()) }
}

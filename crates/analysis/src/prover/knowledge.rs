//! What has been assumed or shown of single values, in scopes that are undone in turn.

use std::cell::Cell;

use midge_ir::{EntityRef, Facts, Function, PackedOption, SecondaryMap, Signedness, Value};

use super::{Solver, Trust};

/// How many ranges are remembered between assumptions.
const CACHED: usize = 32;

/// What is known of one value in the current scope. The pairs are indexed by signedness.
#[derive(Clone, Copy, Default)]
pub(super) struct Known {
    pub facts: Option<Facts>,
    /// A narrower range that relies on flags, and so holds only if the value is not poison.
    pub unless_poison: Option<Facts>,
    /// The condition or phi that narrowed them last.
    pub narrowed_by: PackedOption<Value>,
    /// Whether the value is an operation that does not wrap, or a counter that has not wrapped so far.
    pub is_exact: [bool; 2],
    /// Whether the graph has the bounds of the quotient that it stands for.
    pub has_quotient: bool,
    /// Whether the graph has the inequalities between the value and its operands.
    pub is_compared: bool,
    /// Whether the graph has the equality between the value's unknown and its linear expansion.
    pub is_linked: [bool; 2],
    /// Whether the current proof is within one of its cases.
    pub is_split: bool,
    /// An equal value that is better to use.
    pub leader: PackedOption<Value>,
}

impl Known {
    #[inline]
    pub fn range(&self, trust: Trust) -> Option<Facts> {
        if trust == Trust::Flags { both(self.facts, self.unless_poison) } else { self.facts }
    }
}

/// What two sources of facts say together. If they contradict each other, the first will do.
#[inline]
pub(super) fn both(a: Option<Facts>, b: Option<Facts>) -> Option<Facts> {
    a.zip(b).and_then(|(a, b)| a.intersect(b)).or(a).or(b)
}

pub(super) struct Knowledge {
    /// For each value, one more than the position of its newest entry.
    newest: SecondaryMap<Value, u32>,
    /// Each entry, with its value and what `newest` was before.
    entries: Vec<(Known, Value, u32)>,
    /// Ranges that were worked out lately, each with its value and the `version` that it holds for.
    ranges: [Cell<Option<(u32, Value, Facts)>>; CACHED],
    /// Changes whenever a range might.
    version: u32,
    /// The pairs of values that differ.
    pub unequal: Vec<(Value, Value)>,
    /// The pairs in which a test has found the first to be at most the second.
    pub at_most: Vec<(Value, Value, Signedness)>,
    /// How many values have been found equal to another or to a constant.
    pub equalities: u32,
}

/// A checkpoint to which the prover can be rolled back.
#[derive(Clone, Copy)]
#[must_use]
pub(super) struct Scope {
    graph: crate::Scope,
    entries: usize,
    unequal: usize,
    at_most: usize,
    equalities: u32,
}

impl Knowledge {
    pub fn new(function: &Function) -> Self {
        Self {
            newest: function.value_table(),
            entries: Vec::with_capacity(32),
            ranges: Default::default(),
            version: 0,
            unequal: Vec::new(),
            at_most: Vec::new(),
            equalities: 0,
        }
    }

    #[inline]
    pub fn get(&self, value: Value) -> Option<&Known> {
        self.newest[value].checked_sub(1).map(|at| &self.entries[at as usize].0)
    }

    #[inline]
    pub fn has(&self, value: Value, test: impl FnOnce(&Known) -> bool) -> bool {
        self.get(value).is_some_and(test)
    }

    /// The range of `value`: the cached one if nothing has been assumed since it was computed, and otherwise the result
    /// of `work_out`.
    #[inline]
    pub fn range(
        &self,
        value: Value,
        trust: Trust,
        work_out: impl FnOnce() -> Option<Facts>,
    ) -> Option<Facts> {
        let cell = &self.ranges[(2 * value.index() + trust as usize) % CACHED];
        let cached = cell.get().filter(|&(version, of, _)| (version, of) == (self.version, value));
        cached
            .map(|(.., facts)| facts)
            .or_else(|| work_out().inspect(|&facts| cell.set(Some((self.version, value, facts)))))
    }

    /// Narrows the range of `value` until the current scope ends.
    #[inline]
    pub fn set_range(&mut self, value: Value, facts: Facts, reason: Option<Value>) {
        let known = self.edit(value);
        (known.facts, known.narrowed_by) = (Some(facts), reason.into());
        self.version += 1;
    }

    /// As [`Self::set_range`], for a range that relies on flags.
    pub fn set_range_unless_poison(&mut self, value: Value, facts: Facts) {
        let known = self.edit(value);
        (known.unless_poison, known.narrowed_by) = (Some(facts), value.into());
        self.version += 1;
    }

    /// What is known of `value`, to add to until the current scope ends.
    #[inline]
    pub fn edit(&mut self, value: Value) -> &mut Known {
        let known = self.get(value).copied().unwrap_or_default();
        let before = std::mem::replace(&mut self.newest[value], self.entries.len() as u32 + 1);
        &mut self.entries.push_mut((known, value, before)).0
    }
}

impl Solver<'_> {
    #[inline]
    pub(super) fn enter(&self) -> Scope {
        let Knowledge { entries, unequal, at_most, equalities, .. } = &self.knowledge;
        Scope {
            graph: self.graph.enter(),
            entries: entries.len(),
            unequal: unequal.len(),
            at_most: at_most.len(),
            equalities: *equalities,
        }
    }

    #[inline]
    pub(super) fn leave(&mut self, scope: Scope) {
        self.graph.leave(scope.graph);
        self.knowledge.version += u32::from(self.knowledge.entries.len() > scope.entries);
        for (_, value, before) in self.knowledge.entries.drain(scope.entries..).rev() {
            self.knowledge.newest[value] = before;
        }
        self.knowledge.unequal.truncate(scope.unequal);
        self.knowledge.at_most.truncate(scope.at_most);
        self.knowledge.equalities = scope.equalities;
    }

    /// Does `work`, and forgets what it assumed.
    #[inline]
    pub(super) fn in_scope<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.enter();
        let result = work(self);
        self.leave(scope);
        result
    }
}

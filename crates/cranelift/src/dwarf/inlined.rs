//! Which code comes from which inlined call.
//!
//! One walk along the code keeps a stack of the calls that it is inside. Each step closes and opens only the calls that
//! differ, so the time is that of writing their ranges.

use std::ops::Range;

use midge_ir::{Function, Location, LocationData, Metadata, Node, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Code;

/// The code of a call that is nested deeper counts as its caller's, since writers and readers of DWARF recurse.
const DEEPEST_CALL: usize = 256;

/// An inlined call.
pub(super) struct Call {
    pub callee: Node,
    pub site: LocationData,
    /// The position of the call that this one is inside, which is an earlier one.
    pub parent: Option<usize>,
    pub ranges: Vec<Range<u32>>,
    depth: usize,
}

/// The calls that have some of `code`.
pub(super) fn calls(metadata: &Metadata, code: &Code) -> Vec<Call> {
    let mut finder = Finder {
        metadata,
        function: code.function,
        calls: Vec::new(),
        known: FxHashMap::default(),
        innermost: SecondaryMap::new(),
    };
    let mut open = Vec::new();
    let steps = code.lines.iter().map(|&(offset, location)| (offset, Some(location)));
    for (offset, location) in steps.chain([(code.length, None)]) {
        let (mut next, mut entered) =
            (location.and_then(|location| finder.call_around(location)), Vec::new());
        let calls = &mut finder.calls;
        while let Some(call) = next.filter(|&call| open.get(calls[call].depth) != Some(&call)) {
            entered.push(call);
            next = calls[call].parent;
        }
        for left in open.drain(next.map_or(0, |call| calls[call].depth + 1)..) {
            calls[left].ranges.last_mut().expect("an open call has a range").end = offset;
        }
        entered.iter().for_each(|&call| calls[call].ranges.push(offset..offset));
        open.extend(entered.into_iter().rev());
    }
    finder.calls
}

struct Finder<'a> {
    metadata: &'a Metadata,
    function: &'a Function,
    calls: Vec<Call>,
    /// The position of the call with each site and callee.
    known: FxHashMap<(Location, Node), usize>,
    /// The answers of [`Self::call_around`] so far.
    innermost: SecondaryMap<Location, Option<Option<usize>>>,
}

impl Finder<'_> {
    /// The position of the innermost call that `location` is inside.
    fn call_around(&mut self, location: Location) -> Option<usize> {
        let locations = &self.function.locations;
        let outwards = std::iter::successors(Some(location), |&inner| locations[inner].inlined_at.expand());
        let unseen: Vec<_> = outwards.take_while(|&it| self.innermost[it].is_none()).collect();
        for inner in unseen.into_iter().rev() {
            let call = locations[inner]
                .inlined_at
                .expand()
                .and_then(|site| self.call_at(site, locations[inner].scope));
            self.innermost[inner] = Some(call);
        }
        self.innermost[location].flatten()
    }

    fn call_at(&mut self, site: Location, scope: Node) -> Option<usize> {
        let parent = self.innermost[site].flatten();
        let depth = parent.map_or(0, |parent| self.calls[parent].depth + 1);
        let Some(callee) = self.metadata.subprogram_of(scope).filter(|_| depth < DEEPEST_CALL) else {
            return parent;
        };
        Some(*self.known.entry((site, callee)).or_insert_with(|| {
            self.calls.push(Call {
                callee,
                site: self.function.locations[site],
                parent,
                ranges: Vec::new(),
                depth,
            });
            self.calls.len() - 1
        }))
    }
}

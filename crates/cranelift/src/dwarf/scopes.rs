//! Which code lies in which lexical block and inlined call.
//!
//! One walk along the code keeps a stack of the scopes that it is inside. Each step closes and opens only the scopes that
//! differ, so the time is that of writing their ranges.

use std::ops::Range;

use midge_ir::{DescriptionKind, Field, Function, Location, Metadata, Node};
use rustc_hash::FxHashMap;

/// The code of a scope that is nested deeper counts as that of the one around it, since writers and readers of DWARF recurse.
const DEEPEST_SCOPE: usize = 256;

/// A subprogram or a lexical block, and the call through which it was inlined.
pub(super) type Key = (Node, Option<Location>);

pub(super) struct Scope {
    pub key: Key,
    /// The position of the scope around it, which is an earlier one. The first scope is the function, and its own parent.
    pub parent: usize,
    pub ranges: Vec<Range<u32>>,
    depth: usize,
}

pub(super) struct Scopes<'a> {
    metadata: &'a Metadata,
    function: &'a Function,
    pub list: Vec<Scope>,
    known: FxHashMap<Key, usize>,
}

impl<'a> Scopes<'a> {
    /// The scopes of `function`, whose code has `length` bytes and these `lines`.
    pub fn new(
        metadata: &'a Metadata,
        function: &'a Function,
        subprogram: Node,
        lines: &[(u32, Location)],
        length: u32,
    ) -> Self {
        let whole =
            Scope { key: (subprogram, None), parent: 0, ranges: Vec::from_iter(Some(0..length)), depth: 0 };
        let mut this = Self { metadata, function, list: vec![whole], known: FxHashMap::default() };
        let (mut open, mut entered) = (vec![0], Vec::new());
        let steps = lines.iter().map(|&(offset, location)| (offset, Some(location)));
        for (offset, location) in steps.chain([(length, None)]) {
            let mut next = location.map_or(0, |location| this.around(location));
            let list = &mut this.list;
            while open.get(list[next].depth) != Some(&next) {
                entered.push(next);
                next = list[next].parent;
            }
            for left in open.drain(list[next].depth + 1..) {
                list[left].ranges.last_mut().expect("an open scope has a range").end = offset;
            }
            entered.iter().for_each(|&scope| list[scope].ranges.push(offset..offset));
            open.extend(entered.drain(..).rev());
        }
        this
    }

    fn key_of(&self, location: Location) -> Key {
        let location = self.function.locations[location];
        (location.scope, location.inlined_at.expand())
    }

    /// The position of the innermost scope around `location`.
    pub fn around(&mut self, location: Location) -> usize {
        self.find(self.key_of(location))
    }

    /// The position of the scope `key`, or of the nearest one around it that is described.
    pub fn find(&mut self, mut key: Key) -> usize {
        let (mut unseen, mut position) = (Vec::new(), 0);
        loop {
            if let Some(&known) = self.known.get(&key) {
                position = known;
                break;
            }
            // This also ends a cycle of scopes.
            self.known.insert(key, 0);
            let kind = self.metadata.description(key.0).map(|description| description.kind);
            let outer = match kind {
                Some(DescriptionKind::Subprogram) => key.1.map(|site| self.key_of(site)),
                _ => self.metadata.node_field(key.0, Field::Scope).map(|scope| (scope, key.1)),
            };
            let Some(outer) = outer else { break };
            unseen.push((std::mem::replace(&mut key, outer), kind));
        }
        for (key, kind) in unseen.into_iter().rev() {
            let depth = self.list[position].depth + 1;
            if depth < DEEPEST_SCOPE
                && matches!(kind, Some(DescriptionKind::Subprogram | DescriptionKind::LexicalBlock))
            {
                self.list.push(Scope { key, parent: position, ranges: Vec::new(), depth });
                position = self.list.len() - 1;
            }
            self.known.insert(key, position);
        }
        position
    }
}

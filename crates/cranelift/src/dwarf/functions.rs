//! The entries of a function's code: its inlined calls, lexical blocks and local variables.
//!
//! What the copies of an inlined function have in common is said once, in *abstract* entries that each copy refers to.

use std::ops::Range;

use gimli::write::{self, AttributeValue, Location, LocationList, RangeList, UnitEntryId};
use midge_ir::{Description, DescriptionKind, Field, Function, Node};
use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::{flag, number, tag_of};
use super::expression::Expression;
use super::unit::CompileUnit;
use super::{CodeMap, Referent};

/// LLVM's flag for a subprogram that other units cannot see.
const LOCAL_TO_UNIT: u64 = 1 << 2;

/// How many lexical blocks around an abstract variable are described.
const DEEPEST_BLOCK: usize = 128;

/// A variable, with its locations.
type Local<'a> = (Node, &'a [(Range<u32>, Expression)]);

impl<'a> CompileUnit<'a> {
    /// Describes the code of `function`, which is at `start`.
    pub fn add_function(&mut self, start: Referent, function: &Function, map: &CodeMap) {
        self.ranges.push(write::Range::StartLength { begin: start.address(0), length: map.length.into() });
        self.add_lines(start, function, map);
        let whole = self.add_subprogram(map.subprogram);
        self.definitions.insert(map.subprogram, whole);
        let mut frame_base = write::Expression::new();
        frame_base.op(gimli::DW_OP_call_frame_cfa);
        self.set(whole, gimli::DW_AT_frame_base, AttributeValue::Exprloc(frame_base));

        let mut entries = Vec::with_capacity(map.scopes.len());
        for (scope, locals) in map.scopes.iter().zip(self.locals_by_scope(map)) {
            let ((node, site), parent) = (scope.key, entries.get(scope.parent).copied());
            let entry = match (parent, site) {
                (None, _) => whole,
                (Some(parent), Some(site)) if !scope.ranges.is_empty() && self.is_subprogram(node) => {
                    self.add_call(parent, function, site)
                }
                (Some(parent), _) if !locals.is_empty() => self.unit.add(parent, gimli::DW_TAG_lexical_block),
                (Some(parent), _) => {
                    entries.push(parent);
                    continue;
                }
            };
            entries.push(entry);
            self.set_ranges(entry, start, &scope.ranges);
            if site.is_some() {
                let origin = self.abstract_scope(node);
                self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
            }
            for (variable, locations) in locals {
                let local = if site.is_some() {
                    self.add_copy(entry, variable)
                } else {
                    self.add_local(entry, variable)
                };
                local.into_iter().for_each(|local| self.set_locations(local, start, map.length, locations));
            }
        }
        let prototype = self.metadata.node_field(map.subprogram, Field::Type);
        if self.prototype(prototype).skip(1).last() == Some(None) {
            self.unit.add(whole, gimli::DW_TAG_unspecified_parameters);
        }
    }

    fn is_subprogram(&self, node: Node) -> bool {
        self.metadata.description(node).is_some_and(|it| it.kind == DescriptionKind::Subprogram)
    }

    /// The variables that `subprogram` has, even where no code is left for them, with the parameters first and in order.
    fn retained(&self, subprogram: Node) -> Vec<Node> {
        let is_variable = |&node: &Node| {
            self.metadata.description(node).is_some_and(|it| it.kind == DescriptionKind::LocalVariable)
        };
        let mut variables: Vec<_> = self.list(subprogram, Field::RetainedNodes).filter(is_variable).collect();
        variables.sort_by_cached_key(|&variable| self.rank(variable));
        variables
    }

    fn rank(&self, variable: Node) -> u64 {
        self.metadata.number_field(variable, Field::Argument).unwrap_or(0).wrapping_sub(1)
    }

    /// The variables of each scope. Those of an inlined call that have no records are left to the abstract entries.
    fn locals_by_scope<'m>(&self, map: &'m CodeMap) -> Vec<Vec<Local<'m>>> {
        let mut locals = vec![Vec::new(); map.scopes.len()];
        map.variables.iter().for_each(|it| locals[it.scope].push((it.node, &it.locations[..])));
        let is_own = |scope: usize| map.scopes[scope].key.1.is_none() && !map.scopes[scope].ranges.is_empty();
        let located: FxHashSet<_> =
            map.variables.iter().filter(|it| is_own(it.scope)).map(|it| it.node).collect();
        let scopes: FxHashMap<_, _> =
            (0..locals.len()).filter(|&at| is_own(at)).map(|at| (map.scopes[at].key.0, at)).collect();
        for variable in self.retained(map.subprogram).into_iter().filter(|it| !located.contains(it)) {
            if let Some(&at) = self.metadata.node_field(variable, Field::Scope).and_then(|it| scopes.get(&it))
            {
                locals[at].push((variable, &[]));
            }
        }
        locals.iter_mut().for_each(|own| own.sort_by_cached_key(|&(variable, _)| self.rank(variable)));
        locals
    }

    fn add_subprogram(&mut self, node: Node) -> UnitEntryId {
        let declaration = self.metadata.node_field(node, Field::Declaration);
        let parent = if declaration.is_some() { self.unit.root() } else { self.scope_around(node) };
        let entry = self.unit.add(parent, gimli::DW_TAG_subprogram);
        let Some(description) = self.metadata.description(node) else { return entry };
        self.refer(entry, gimli::DW_AT_specification, declaration);
        self.declare(entry, node, description);
        self.set_external(entry, description);
        let result = self.prototype(description.node(Field::Type)).next().flatten();
        self.refer(entry, gimli::DW_AT_type, result);
        self.add_children(entry, node, Field::TemplateParams);
        entry
    }

    pub(super) fn set_external(&mut self, entry: UnitEntryId, subprogram: &Description) {
        if number(subprogram, Field::SubprogramFlags) & LOCAL_TO_UNIT == 0 {
            self.set(entry, gimli::DW_AT_external, AttributeValue::FlagPresent);
        }
    }

    fn add_call(
        &mut self,
        parent: UnitEntryId,
        function: &Function,
        site: midge_ir::Location,
    ) -> UnitEntryId {
        let (entry, site) =
            (self.unit.add(parent, gimli::DW_TAG_inlined_subroutine), function.locations[site]);
        let file = self.file(site.scope);
        self.set(entry, gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
        self.set(entry, gimli::DW_AT_call_line, AttributeValue::Udata(site.line.into()));
        self.set(entry, gimli::DW_AT_call_column, AttributeValue::Udata(site.column.into()));
        entry
    }

    fn add_local(&mut self, scope: UnitEntryId, variable: Node) -> Option<UnitEntryId> {
        let entry = self.new_entry(scope, variable)?;
        let is_this = self
            .metadata
            .number_field(variable, Field::Flags)
            .is_some_and(|it| it & flag::OBJECT_POINTER != 0);
        if is_this && self.unit.get(scope).tag() == gimli::DW_TAG_subprogram {
            self.set(scope, gimli::DW_AT_object_pointer, AttributeValue::UnitRef(entry));
        }
        Some(entry)
    }

    /// Adds the entry of `variable` in one copy of an inlined function.
    fn add_copy(&mut self, scope: UnitEntryId, variable: Node) -> Option<UnitEntryId> {
        let origin = self.abstract_variable(variable)?;
        let entry = self.unit.add(scope, tag_of(self.metadata.description(variable)?)?);
        self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        Some(entry)
    }

    fn abstract_variable(&mut self, variable: Node) -> Option<UnitEntryId> {
        if let Some(&known) = self.origins.get(&variable) {
            return Some(known);
        }
        let scope = self.abstract_scope(self.metadata.node_field(variable, Field::Scope)?);
        let entry = self.origins.get(&variable).copied().or_else(|| self.add_local(scope, variable))?;
        Some(*self.origins.entry(variable).or_insert(entry))
    }

    /// The abstract entry of a subprogram or a lexical block.
    fn abstract_scope(&mut self, scope: Node) -> UnitEntryId {
        if let Some(&known) = self.origins.get(&scope) {
            return known;
        }
        let (metadata, subprogram) = (self.metadata, self.metadata.subprogram_of(scope).unwrap_or(scope));
        if !self.origins.contains_key(&subprogram) {
            let entry = self.add_subprogram(subprogram);
            self.set(entry, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            self.origins.insert(subprogram, entry);
            self.retained(subprogram)
                .into_iter()
                .filter(|&it| metadata.subprogram_of(it) == Some(subprogram))
                .for_each(|it| _ = self.abstract_variable(it));
        }
        let outwards = std::iter::successors(Some(scope), |&inner| metadata.node_field(inner, Field::Scope));
        let blocks = outwards.take_while(|&it| it != subprogram).take(DEEPEST_BLOCK);
        let is_block = |&node: &Node| {
            metadata.description(node).is_some_and(|it| it.kind == DescriptionKind::LexicalBlock)
        };
        let blocks: Vec<_> = blocks.filter(is_block).collect();
        blocks.into_iter().rfold(self.origins[&subprogram], |parent, block| {
            self.origins.get(&block).copied().unwrap_or_else(|| {
                let entry = if self.has_room_in(parent) {
                    self.unit.add(parent, gimli::DW_TAG_lexical_block)
                } else {
                    parent
                };
                *self.origins.entry(block).or_insert(entry)
            })
        })
    }

    /// Says that `entry` has the code at these offsets from `start`.
    fn set_ranges(&mut self, entry: UnitEntryId, start: Referent, ranges: &[Range<u32>]) {
        if let [only] = ranges {
            self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(start.address(only.start)));
            return self.set(entry, gimli::DW_AT_high_pc, AttributeValue::Udata(only.len() as u64));
        }
        let pairs =
            ranges.iter().map(|it| write::Range::OffsetPair { begin: it.start.into(), end: it.end.into() });
        let list = [write::Range::BaseAddress { address: start.address(0) }].into_iter().chain(pairs);
        let list = self.unit.ranges.add(RangeList(list.collect()));
        self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    fn set_locations(
        &mut self,
        entry: UnitEntryId,
        start: Referent,
        length: u32,
        locations: &[(Range<u32>, Expression)],
    ) {
        let location = match locations {
            [] => return,
            [(Range { start: 0, end: u32::MAX }, only)] => AttributeValue::Exprloc(only.to_gimli()),
            _ => {
                let pairs =
                    locations.iter().filter(|(range, _)| range.start < length).map(|(range, location)| {
                        Location::OffsetPair {
                            begin: range.start.into(),
                            end: range.end.min(length).into(),
                            data: location.to_gimli(),
                        }
                    });
                let list = [Location::BaseAddress { address: start.address(0) }].into_iter().chain(pairs);
                AttributeValue::LocationListRef(self.unit.locations.add(LocationList(list.collect())))
            }
        };
        self.set(entry, gimli::DW_AT_location, location);
    }
}

//! The entries of a function's code: its inlined calls, lexical blocks and local variables.
//!
//! What the copies of an inlined function have in common is said once, in *abstract* entries that each copy refers to.

use std::ops::Range;

use midge_ir::{Description, DescriptionKind, Field, Function, Node};
use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::{flag, number, tag_of};
use super::expression::Expression;
use super::tree::{Entry, Tree, Value};
use super::unit::CompileUnit;
use super::{CodeMap, Referent};

/// LLVM's flag for a subprogram that other units cannot see.
const LOCAL_TO_UNIT: u64 = 1 << 2;

/// How many lexical blocks around an abstract variable are described.
const DEEPEST_BLOCK: usize = 128;

type Locations = [(Range<u32>, Expression)];

/// A variable, with its locations.
type Local<'a> = (Node, &'a Locations);

/// The code of the function that is being described, and its lists so far. Nested calls and their parameters often share one.
struct Code<'a> {
    start: Referent,
    length: u32,
    range_lists: FxHashMap<&'a [Range<u32>], Value>,
    location_lists: FxHashMap<&'a Locations, Value>,
}

impl<'a> CompileUnit<'a> {
    /// Describes the code of `function`, which is at `start`.
    pub fn add_function(&mut self, start: Referent, function: &Function, map: &CodeMap) {
        self.functions.push((start, map.length));
        self.add_lines(start, function, map);
        let whole = self.add_subprogram(map.subprogram);
        self.definitions.insert(map.subprogram, whole);
        self.set_expression(whole, gimli::DW_AT_frame_base, &Expression::frame_base());

        let (range_lists, location_lists) = Default::default();
        let mut code = Code { start, length: map.length, range_lists, location_lists };
        let mut entries = Vec::with_capacity(map.scopes.len());
        for (scope, locals) in map.scopes.iter().zip(self.locals_by_scope(map)) {
            let ((node, site), parent) = (scope.key, entries.get(scope.parent).copied());
            let entry = match (parent, site) {
                (None, _) => whole,
                (Some(parent), Some(site)) if !scope.ranges.is_empty() && self.is_subprogram(node) => {
                    self.add_call(parent, function, site)
                }
                (Some(parent), _) if !locals.is_empty() => self.tree.add(parent, gimli::DW_TAG_lexical_block),
                (Some(parent), _) => {
                    entries.push(parent);
                    continue;
                }
            };
            entries.push(entry);
            self.set_ranges(entry, &mut code, &scope.ranges);
            if site.is_some() {
                let origin = self.abstract_scope(node);
                self.set(entry, gimli::DW_AT_abstract_origin, Value::Entry(origin));
            }
            for (variable, locations) in locals {
                let local = if site.is_some() {
                    self.add_copy(entry, variable)
                } else {
                    self.add_local(entry, variable)
                };
                local.into_iter().for_each(|local| self.set_locations(local, &mut code, locations));
            }
        }
        let prototype = self.metadata.node_field(map.subprogram, Field::Type);
        if self.prototype(prototype).skip(1).last() == Some(None) {
            self.tree.add(whole, gimli::DW_TAG_unspecified_parameters);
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

    fn add_subprogram(&mut self, node: Node) -> Entry {
        let declaration = self.metadata.node_field(node, Field::Declaration);
        let parent = if declaration.is_some() { Tree::ROOT } else { self.scope_around(node) };
        let entry = self.tree.add(parent, gimli::DW_TAG_subprogram);
        let Some(description) = self.metadata.description(node) else { return entry };
        self.refer(entry, gimli::DW_AT_specification, declaration);
        self.declare(entry, node, description);
        self.set_external(entry, description);
        let result = self.prototype(description.node(Field::Type)).next().flatten();
        self.refer(entry, gimli::DW_AT_type, result);
        self.add_children(entry, node, Field::TemplateParams);
        entry
    }

    pub(super) fn set_external(&mut self, entry: Entry, subprogram: &Description) {
        if number(subprogram, Field::SubprogramFlags) & LOCAL_TO_UNIT == 0 {
            self.set(entry, gimli::DW_AT_external, Value::Present);
        }
    }

    fn add_call(&mut self, parent: Entry, function: &Function, site: midge_ir::Location) -> Entry {
        let (entry, site) =
            (self.tree.add(parent, gimli::DW_TAG_inlined_subroutine), function.locations[site]);
        self.set_file(entry, gimli::DW_AT_call_file, site.scope);
        self.set(entry, gimli::DW_AT_call_line, Value::Unsigned(site.line.into()));
        self.set(entry, gimli::DW_AT_call_column, Value::Unsigned(site.column.into()));
        entry
    }

    fn add_local(&mut self, scope: Entry, variable: Node) -> Option<Entry> {
        let entry = self.new_entry(scope, variable)?;
        let is_this = self
            .metadata
            .number_field(variable, Field::Flags)
            .is_some_and(|it| it & flag::OBJECT_POINTER != 0);
        if is_this && self.tree.tag(scope) == gimli::DW_TAG_subprogram {
            self.set(scope, gimli::DW_AT_object_pointer, Value::Entry(entry));
        }
        Some(entry)
    }

    /// Adds the entry of `variable` in one copy of an inlined function.
    fn add_copy(&mut self, scope: Entry, variable: Node) -> Option<Entry> {
        let origin = self.abstract_variable(variable)?;
        let entry = self.tree.add(scope, tag_of(self.metadata.description(variable)?)?);
        self.set(entry, gimli::DW_AT_abstract_origin, Value::Entry(origin));
        Some(entry)
    }

    fn abstract_variable(&mut self, variable: Node) -> Option<Entry> {
        if let Some(&known) = self.origins.get(&variable) {
            return Some(known);
        }
        let scope = self.abstract_scope(self.metadata.node_field(variable, Field::Scope)?);
        let entry = self.origins.get(&variable).copied().or_else(|| self.add_local(scope, variable))?;
        Some(*self.origins.entry(variable).or_insert(entry))
    }

    /// The abstract entry of a subprogram or a lexical block.
    fn abstract_scope(&mut self, scope: Node) -> Entry {
        if let Some(&known) = self.origins.get(&scope) {
            return known;
        }
        let (metadata, subprogram) = (self.metadata, self.metadata.subprogram_of(scope).unwrap_or(scope));
        if !self.origins.contains_key(&subprogram) {
            let entry = self.add_subprogram(subprogram);
            self.set(entry, gimli::DW_AT_inline, Value::Unsigned(gimli::DW_INL_inlined.0.into()));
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
                    self.tree.add(parent, gimli::DW_TAG_lexical_block)
                } else {
                    parent
                };
                *self.origins.entry(block).or_insert(entry)
            })
        })
    }

    /// Says that `entry` has these `ranges` of `code`.
    fn set_ranges<'m>(&mut self, entry: Entry, code: &mut Code<'m>, ranges: &'m [Range<u32>]) {
        if let [only] = ranges {
            self.set(entry, gimli::DW_AT_low_pc, Value::Address(code.start, only.start));
            return self.set(entry, gimli::DW_AT_high_pc, Value::Unsigned(only.len() as u64));
        }
        let write = || self.output.ranges.add(code.start, ranges.iter().map(|range| (range.clone(), None)));
        let list = *code.range_lists.entry(ranges).or_insert_with(write);
        self.set(entry, gimli::DW_AT_ranges, list);
    }

    fn set_locations<'m>(&mut self, entry: Entry, code: &mut Code<'m>, locations: &'m Locations) {
        match locations {
            [] => {}
            [(Range { start: 0, end: u32::MAX }, only)] => {
                self.set_expression(entry, gimli::DW_AT_location, only)
            }
            _ => {
                let entries =
                    locations.iter().map(|(range, it)| (range.start..range.end.min(code.length), Some(it)));
                let write = || self.output.locations.add(code.start, entries);
                let list = *code.location_lists.entry(locations).or_insert_with(write);
                self.set(entry, gimli::DW_AT_location, list);
            }
        }
    }
}

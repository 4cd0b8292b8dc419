//! The location of each source variable along the code.
//!
//! A debug record holds until the next one for the same bits of its variable, and after a join only if it holds on
//! every way in. That is solved for each variable alone, over the blocks from the first to the last of its scope. Each
//! stretch in which a record holds is then cut wherever one of its operands moves.
//!
//! Time: linear in the function, by a budget, apart from sorting. Variables beyond the budget have no location.

use std::ops::Range;

use midge_ir::{
    Block, DebugExpression, DebugOperand, DebugRecord, DwarfOperation, Field, Function, Module, Node,
    PlainRecord, RecordKind, SecondaryMap,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::Segment;
use super::expression::{Expression, Meaning};
use super::places::{self, Place, Places, Timeline, append};
use super::scopes::Scopes;

/// The blocks and segments that may be visited, for each of those and for each record that the function has.
const STEPS_PER_ITEM: usize = 256;

/// Further fragments of a variable are left out.
const MOST_FRAGMENTS: usize = 32;

pub(super) struct Variable {
    pub node: Node,
    /// The position of its scope.
    pub scope: usize,
    /// A range that never ends means that it is in one place throughout.
    pub locations: Timeline<Expression>,
}

/// A record, with its place among the records and the position of its block.
#[derive(Clone, Copy)]
struct Assignment<'a> {
    record: &'a DebugRecord,
    expression: &'a DebugExpression,
    number: u32,
    block: usize,
}

/// Which assignment holds, by its position among those of the variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holding {
    /// No way here has been seen yet.
    Unvisited,
    One(usize),
    Nothing,
}

struct Solver<'a> {
    module: &'a Module,
    function: &'a Function,
    places: &'a Places,
    blocks: &'a [Block],
    positions: SecondaryMap<Block, Option<usize>>,
    /// The code of each block, with the number of records that come before it.
    code: Vec<Timeline<u32>>,
    budget: usize,
}

/// The variables that have records and whose scopes have code, in the order of their first records.
pub(super) fn of(
    module: &Module,
    function: &Function,
    blocks: &[Block],
    segments: &[Segment],
    scopes: &mut Scopes,
    places: &Places,
) -> Vec<Variable> {
    if !function.has_records() {
        return Vec::new();
    }
    let (metadata, mut positions, mut records_before) =
        (&module.metadata, function.block_table(), function.value_table());
    let (mut found, mut known, mut number) = (Vec::<(Node, usize, Vec<_>)>::new(), FxHashMap::default(), 0);
    for (position, &block) in blocks.iter().enumerate() {
        positions[block] = Some(position);
        for inst in function.insts(block) {
            for record in function.records(inst) {
                let Some(expression) = record.expression.expand().and_then(|it| metadata.expression(it))
                else {
                    continue;
                };
                let (node, site) = (record.variable, function.locations[record.location].inlined_at.expand());
                let at = *known.entry((node, site)).or_insert_with(|| {
                    let scope = scopes.find((metadata.node_field(node, Field::Scope)?, site));
                    let (around, call) = scopes.list[scope].key;
                    let is_its_own =
                        call == site && metadata.subprogram_of(around) == metadata.subprogram_of(node);
                    (is_its_own && !scopes.list[scope].ranges.is_empty()).then(|| {
                        found.push((node, scope, Vec::new()));
                        found.len() - 1
                    })
                });
                at.into_iter().for_each(|at| {
                    found[at].2.push(Assignment { record, expression, number, block: position })
                });
                number += 1;
            }
            records_before[inst] = number;
        }
    }
    let (mut code, mut spans) = (vec![Vec::new(); blocks.len()], vec![(usize::MAX, 0); scopes.list.len()]);
    for (range, point) in segments {
        let Some(block) = function.block_of(point.first).and_then(|block| positions[block]) else { continue };
        code[block].push((range.clone(), records_before[point.first]));
        let span = &mut spans[point.location.map_or(0, |location| scopes.around(location))];
        *span = hull(*span, (block, block));
    }
    for (at, scope) in scopes.list.iter().enumerate().rev() {
        spans[scope.parent] = hull(spans[scope.parent], spans[at]);
    }
    let budget = STEPS_PER_ITEM * (blocks.len() + segments.len() + number as usize);
    let mut solver = Solver { module, function, places, blocks, positions, code, budget };
    let variables = found.into_iter().map(|(node, scope, assignments)| {
        let (first, last) =
            hull(spans[scope], (assignments[0].block, assignments[assignments.len() - 1].block));
        Variable { node, scope, locations: solver.locations(&assignments, first..last + 1) }
    });
    variables.collect()
}

fn hull(a: (usize, usize), b: (usize, usize)) -> (usize, usize) {
    (a.0.min(b.0), a.1.max(b.1))
}

fn overlap(a: &Option<Range<u64>>, b: &Option<Range<u64>>) -> bool {
    a.as_ref().zip(b.as_ref()).is_none_or(|(a, b)| a.start < b.end && b.start < a.end)
}

impl Assignment<'_> {
    /// Whether it says where the variable is for all of its scope.
    fn is_permanent(&self) -> bool {
        matches!(self.record.kind, RecordKind::Declare | RecordKind::DeclareValue)
    }

    fn says_the_same(&self, other: &Self) -> bool {
        let (own, other) = (self.record, other.record);
        (own.kind, own.expression, &own.operands) == (other.kind, other.expression, &other.operands)
    }
}

impl Solver<'_> {
    fn locations(&mut self, assignments: &[Assignment], span: Range<usize>) -> Timeline<Expression> {
        let mut fragments = SmallVec::<[&Option<Range<u64>>; 4]>::new();
        for Assignment { expression, .. } in assignments {
            if fragments.len() < MOST_FRAGMENTS && !fragments.contains(&&expression.fragment) {
                fragments.push(&expression.fragment);
            }
        }
        fragments.sort_by_key(|fragment| fragment.as_ref().map(|bits| (bits.start, bits.end)));
        let timelines = fragments
            .into_iter()
            .map(|fragment| (fragment, self.fragment(assignments, fragment, span.clone())));
        let mut timelines: Vec<_> = timelines.collect();
        match &mut timelines[..] {
            [(None, whole)] => std::mem::take(whole),
            _ => put_together(&timelines),
        }
    }

    /// The locations of one `fragment` of the variable that has `assignments`.
    fn fragment(
        &mut self,
        assignments: &[Assignment],
        fragment: &Option<Range<u64>>,
        span: Range<usize>,
    ) -> Timeline<Expression> {
        let relevant: Vec<_> =
            assignments.iter().filter(|it| overlap(&it.expression.fragment, fragment)).copied().collect();
        let is_own = |at: usize| relevant[at].expression.fragment == *fragment;
        let mut stretches = Timeline::new();
        if relevant.iter().all(|it| it.is_permanent() && it.says_the_same(&relevant[0])) {
            stretches.extend((!relevant.is_empty()).then_some((0..u32::MAX, 0)));
        } else if let Some(on_entry) = self.on_entry(&relevant, span.clone()) {
            for (block, holding) in span.zip(on_entry) {
                for (range, records_before) in &self.code[block] {
                    let last = relevant.partition_point(|it| it.number < *records_before).checked_sub(1);
                    match (last.filter(|&at| relevant[at].block == block), holding) {
                        (Some(at), _) | (None, Holding::One(at)) if is_own(at) => {
                            stretches.push((range.clone(), at))
                        }
                        _ => {}
                    }
                }
            }
            stretches.sort_by_key(|(range, _)| range.start);
        }
        let mut joined = Timeline::new();
        stretches.into_iter().for_each(|(range, at)| append(&mut joined, range, at));
        let mut timeline = Timeline::new();
        joined.into_iter().for_each(|(range, at)| self.follow(&relevant[at], range, &mut timeline));
        timeline
    }

    /// What holds at the start of each block in `span`, unless the budget runs out.
    fn on_entry(&mut self, assignments: &[Assignment], span: Range<usize>) -> Option<Vec<Holding>> {
        self.budget = self.budget.checked_sub(span.len())?;
        let (mut on_entry, mut last_in) = (vec![Holding::Unvisited; span.len()], vec![None; span.len()]);
        assignments
            .iter()
            .enumerate()
            .for_each(|(at, it)| last_in[it.block - span.start] = Some(Holding::One(at)));
        let meet = |a, b| match (a, b) {
            (Holding::Unvisited, other) | (other, Holding::Unvisited) => other,
            (Holding::One(a), Holding::One(b)) if a == b || assignments[a].says_the_same(&assignments[b]) => {
                Holding::One(a)
            }
            _ => Holding::Nothing,
        };
        loop {
            let (mut has_changed, mut has_back_edge) = (false, false);
            for block in span.clone() {
                let own = on_entry[block - span.start];
                let mut holding = if block == 0 { Holding::Nothing } else { own };
                let predecessors = self.function.predecessors(self.blocks[block]);
                self.budget = self.budget.checked_sub(predecessors.len() + self.code[block].len())?;
                for from in predecessors.filter_map(|from| self.positions[from]) {
                    has_back_edge |= from >= block;
                    let at = span.contains(&from).then(|| from - span.start);
                    holding =
                        meet(holding, at.map_or(Holding::Nothing, |at| last_in[at].unwrap_or(on_entry[at])));
                }
                has_changed |= holding != own;
                on_entry[block - span.start] = holding;
            }
            if !(has_changed && has_back_edge) {
                return Some(on_entry);
            }
        }
    }

    /// Adds the locations that `assignment` gives over `range`.
    fn follow(&self, assignment: &Assignment, range: Range<u32>, timeline: &mut Timeline<Expression>) {
        let plain = PlainRecord::new(self.module, self.function, assignment.record);
        let is_in_slot = matches!(self.places.find(plain.address, 0).0, Some(Place::FrameAddress(_)));
        let (meaning, operations, operands): (_, &[DwarfOperation], SmallVec<[&DebugOperand; 2]>) =
            match assignment.record.kind {
                RecordKind::Assign { address_expression, .. }
                    if is_in_slot
                        && let Some(expression) = self.module.metadata.expression(address_expression) =>
                {
                    (Meaning::Address, &expression.operations, [plain.address].into_iter().collect())
                }
                kind => (
                    if kind == RecordKind::Declare { Meaning::Address } else { Meaning::Value },
                    &plain.computation.as_ref().unwrap_or(assignment.expression).operations,
                    plain.values().collect(),
                ),
            };
        let mut start = range.start;
        while start < range.end {
            let found: SmallVec<[_; 2]> =
                operands.iter().map(|operand| self.places.find(operand, start)).collect();
            let end = found.iter().map(|it| it.1).fold(range.end, u32::min);
            let places: Option<SmallVec<[_; 2]>> = found.iter().map(|it| it.0).collect();
            if let Some(location) = places.and_then(|places| Expression::new(meaning, operations, &places)) {
                append(timeline, start..end, location);
            }
            start = end;
        }
    }
}

/// The locations of a variable, from those of its `fragments`, which are in order.
fn put_together(fragments: &[(&Option<Range<u64>>, Timeline<Expression>)]) -> Timeline<Expression> {
    let (mut timeline, mut start) = (Timeline::new(), 0);
    while start < u32::MAX {
        let (mut whole, mut covered, mut end) = (Expression::default(), 0, u32::MAX);
        for (fragment, own) in fragments {
            let (location, until) = places::at(own, start);
            end = end.min(until);
            match (fragment, location) {
                (None, Some(location)) => (whole, covered) = (location.clone(), u64::MAX),
                (Some(bits), Some(_)) if bits.start >= covered => {
                    if bits.start > covered {
                        whole.add_piece(None, bits.start - covered);
                    }
                    whole.add_piece(location, bits.end - bits.start);
                    covered = bits.end;
                }
                _ => {}
            }
        }
        if covered > 0 {
            append(&mut timeline, start..end, whole);
        }
        start = end;
    }
    timeline
}

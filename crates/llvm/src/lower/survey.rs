//! Finding the metadata that is in use, and numbering it.
//!
//! The module's nodes come first, in the order of their handles. Then come each function's own
//! locations and loops, in the order of their first uses. No number depends on the input's.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use midge_ir::{
    AttachmentsId, ConstantKind, EntityRef, EntitySet, Function, Global, Location, LocationData, LoopId,
    Node, Op, PackedOption, PrimaryMap, RecordKind, Type, Value,
};
use rustc_hash::FxHashMap;

use super::Selection;
use crate::parallel;

/// The number of a node that is not written.
pub const UNUSED: u32 = u32::MAX;

/// What a function mentions of the module's metadata.
pub enum Mention {
    Node(Node),
    Set(AttachmentsId),
}

/// The numbers of all the metadata that is printed.
pub struct Survey {
    /// The number of each listed node.
    pub numbers: Vec<u32>,
    /// The own nodes of each global that is printed.
    pub local_nodes: Vec<LocalNodes>,
}

impl Survey {
    /// Surveys `globals`, giving each of `runs` of them to one thread.
    pub fn new(selection: Selection<'_>, globals: &[Global], runs: &[Range<usize>], threads: usize) -> Self {
        let marks = Marks::new(selection);
        // The named lists reach a great deal, so they are a job of their own.
        let jobs: Vec<_> = std::iter::once(None).chain(runs.iter().map(Some)).collect();
        let found = parallel::map(
            threads,
            &jobs,
            || marks.marker(),
            |marker, job| {
                let _span = tracing::trace_span!("task", name = "number").entered();
                let Some(run) = *job else {
                    selection
                        .named()
                        .iter()
                        .flat_map(|list| &list.1)
                        .for_each(|&node| marker.mark(Mention::Node(node)));
                    return Vec::new();
                };
                let survey_global = |&global: &Global| {
                    marker.mark(Mention::Set(selection.global(global).attachments));
                    selection
                        .body(global)
                        .map(|body| LocalNodes::find(body, |mention| marker.mark(mention)))
                        .unwrap_or_default()
                };
                globals[run.clone()].iter().map(survey_global).collect()
            },
        );

        let numbers = marks.number();
        let mut next = numbers.iter().filter(|&&number| number != UNUSED).count() as u32;
        let place = |nodes: LocalNodes| {
            next += nodes.order.len() as u32;
            LocalNodes { first: next - nodes.order.len() as u32, ..nodes }
        };
        Self { numbers, local_nodes: found.into_iter().flatten().map(place).collect() }
    }
}

/// Which listed nodes are in use, as far as any thread has found.
pub struct Marks<'a> {
    selection: Selection<'a>,
    marks: Vec<AtomicBool>,
}

impl<'a> Marks<'a> {
    pub fn new(selection: Selection<'a>) -> Self {
        let marks = (0..selection.module.metadata.listed_count()).map(|_| AtomicBool::new(false));
        Self { selection, marks: marks.collect() }
    }

    pub fn marker(&self) -> Marker<'_> {
        Marker { selection: self.selection, marks: &self.marks, stack: Vec::new(), sets: EntitySet::new() }
    }

    /// The number of each listed node among those that are marked, or else [`UNUSED`].
    pub fn number(&self) -> Vec<u32> {
        let mut numbers = 0..;
        self.marks
            .iter()
            .map(|mark| mark.load(Relaxed).then(|| numbers.next()).flatten().unwrap_or(UNUSED))
            .collect()
    }
}

/// One thread's search. Threads share the marks; two may visit one node, which does no harm.
pub struct Marker<'a> {
    selection: Selection<'a>,
    marks: &'a [AtomicBool],
    stack: Vec<Node>,
    /// The sets of attachments that this thread has been through.
    sets: EntitySet<AttachmentsId>,
}

impl Marker<'_> {
    /// Marks all that `mention` leads to.
    #[inline]
    pub fn mark(&mut self, mention: Mention) {
        let (selection, metadata) = (self.selection, &self.selection.module.metadata);
        match mention {
            Mention::Node(node) => self.reach(node),
            Mention::Set(set) if !self.sets.insert(set) => return,
            Mention::Set(set) => metadata.attachments[set].iter().for_each(|entry| self.reach(entry.1)),
        }
        while let Some(node) = self.stack.pop() {
            selection.node(node).for_each_node(|node| self.reach(node));
        }
    }

    #[inline]
    fn reach(&mut self, node: Node) {
        match self.marks.get(node.index()) {
            Some(mark) if mark.load(Relaxed) => return,
            Some(mark) => mark.store(true, Relaxed),
            None => debug_assert!(node.is_inline()),
        }
        self.stack.push(node);
    }
}

/// A node that a function owns.
#[derive(Clone, Copy)]
pub enum LocalNode {
    Location(Location),
    Loop(LoopId),
}

/// The locations and loops that one function uses.
#[derive(Default)]
pub struct LocalNodes {
    /// The number of the first.
    pub first: u32,
    pub order: Vec<LocalNode>,
    /// The position in `order` of each location, and then of each loop.
    positions: Vec<u32>,
    location_count: usize,
    /// For each location, the first that equals it. Passes may make several, which are one node to LLVM.
    representatives: PrimaryMap<Location, Location>,
}

fn find_representatives(function: &Function) -> PrimaryMap<Location, Location> {
    let count = function.locations.len();
    let mut representatives = PrimaryMap::<Location, Location>::with_capacity(count);
    let mut known = FxHashMap::with_capacity_and_hasher(count, Default::default());
    for (location, &data) in &function.locations {
        let inlined_at = data.inlined_at.map(|call| representatives[call]).into();
        representatives.push(match data.distinct {
            true => location,
            false => *known.entry(LocationData { inlined_at, ..data }).or_insert(location),
        });
    }
    representatives
}

impl LocalNodes {
    /// Finds those of `function`, and calls `visit` on what it uses of the module's metadata.
    pub fn find(function: &Function, mut visit: impl FnMut(Mention)) -> Self {
        let location_count = function.locations.len();
        let positions = vec![UNUSED; location_count + function.loop_hints.len()];
        let mut nodes = Self {
            first: 0,
            order: Vec::new(),
            positions,
            location_count,
            representatives: find_representatives(function),
        };
        function.subprogram.into_iter().for_each(|node| visit(Mention::Node(node)));
        for block in function.blocks() {
            for inst in function.insts(block) {
                nodes.find_in_instruction(function, inst, &mut visit);
            }
            if let Some(id) = function.loop_id(block)
                && nodes.add(location_count + id.index(), LocalNode::Loop(id))
            {
                let hints = &function.loop_hints[id];
                hints
                    .range
                    .iter()
                    .for_each(|&location| nodes.add_location(function, location.into(), &mut visit));
                hints.properties.iter().for_each(|&node| visit(Mention::Node(node)));
            }
        }
        nodes
    }

    #[inline]
    fn find_in_instruction(&mut self, function: &Function, inst: Value, visit: &mut impl FnMut(Mention)) {
        if function.has_records() {
            for record in function.records(inst) {
                self.add_location(function, record.location.into(), visit);
                let assignment = match record.kind {
                    RecordKind::Assign { id, address_expression } => [Some(id), Some(address_expression)],
                    _ => [None, None],
                };
                let nodes = [Some(record.variable), record.expression.expand()].into_iter().chain(assignment);
                nodes.flatten().for_each(|node| visit(Mention::Node(node)));
            }
        }
        let notes = function.notes(inst);
        self.add_location(function, notes.location, visit);
        if notes.attachments != AttachmentsId::NONE {
            visit(Mention::Set(notes.attachments));
        }
        if let Op::Call { operands, .. } | Op::Funclet { operands, .. } = *function.op(inst) {
            for &operand in
                function.list(operands).iter().filter(|&&operand| function.ty(operand) == Type::METADATA)
            {
                if let Some(ConstantKind::Metadata(node)) =
                    function.as_constant(operand).map(|constant| constant.kind)
                {
                    visit(Mention::Node(node));
                }
            }
        }
    }

    #[inline]
    fn add_location(
        &mut self,
        function: &Function,
        mut next: PackedOption<Location>,
        visit: &mut impl FnMut(Mention),
    ) {
        while let Some(location) = next.map(|location| self.representatives[location])
            && self.add(location.index(), LocalNode::Location(location))
        {
            visit(Mention::Node(function.locations[location].scope));
            next = function.locations[location].inlined_at;
        }
    }

    /// Says whether `node` is new.
    #[inline]
    fn add(&mut self, key: usize, node: LocalNode) -> bool {
        let is_new = self.positions[key] == UNUSED;
        if is_new {
            self.positions[key] = self.order.len() as u32;
            self.order.push(node);
        }
        is_new
    }

    #[inline]
    pub fn location(&self, location: Location) -> u32 {
        self.first + self.positions[self.representatives[location].index()]
    }

    pub fn loop_id(&self, id: LoopId) -> u32 {
        self.first + self.positions[self.location_count + id.index()]
    }
}

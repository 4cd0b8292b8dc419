//! Source locations, loop hints and debug records, which are copied into the function that uses them.

use std::hash::BuildHasher;

use hashbrown::hash_table::Entry;
use midge_ir::{
    Block, DebugOperand, DebugRecord, Location, LocationData, LoopHints, LoopId, MetadataOperand, Node,
    NodeData, Value,
};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Builder, Result, Term, blame, fault};

impl Builder<'_> {
    /// Gives each instruction of the statement in hand `location`.
    #[inline(always)]
    pub fn locate(&mut self, location: Location) {
        for &(inst, _) in &self.tables.positions[self.first_position..] {
            self.function.notes_mut(inst).location = location.into();
        }
    }

    /// The function's handle for `data`. Equal locations share one, unless they are distinct.
    #[inline(always)]
    fn intern_location(&mut self, data: LocationData) -> Location {
        if data.distinct {
            return self.function.locations.push(data);
        }
        let (known, locations) = (&mut self.tables.locations, &mut self.function.locations);
        let is_same = |&location: &Location| locations[location] == data;
        match known.entry(hash(&data), is_same, |&location| hash(&locations[location])) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(locations.push(data)).get(),
        }
    }

    /// The function's copy of `data`, which is no node of its own and stands at `at`.
    #[inline(always)]
    pub fn copy_location(&mut self, at: usize, data: &LocationData<Node>) -> Result<Location> {
        let call = data.inlined_at.map(|call| self.location(at, call)).transpose()?;
        Ok(self.intern_location(inlined_at(data, call)))
    }

    /// The function's copy of `node`, which the input mentions at `at`.
    #[inline]
    pub fn location(&mut self, at: usize, node: Node) -> Result<Location> {
        match self.module.metadata.node(node) {
            NodeData::Location(data) if !data.distinct && data.inlined_at.is_none() => {
                Ok(self.intern_location(inlined_at(data, None)))
            }
            _ => self.inlined_location(at, node),
        }
    }

    /// The calls around `node` are copied first.
    fn inlined_location(&mut self, at: usize, node: Node) -> Result<Location> {
        let mut chain = SmallVec::<[(Node, &LocationData<Node>); 8]>::new();
        let (mut next, mut outer) = (Some(node), None);
        let wrong = |predicate| Err(blame(at, "a node", predicate));
        while let Some(node) = next {
            match (self.tables.location_nodes.get(&node).copied(), self.module.metadata.node(node)) {
                (Some(None), _) => return wrong("is inlined into itself"),
                (Some(copy), _) => (next, outer) = (None, copy),
                (None, NodeData::Location(data)) => {
                    chain.push((node, data));
                    next = data.inlined_at.expand();
                    // A short chain needs no marks: if it is a cycle, it soon stops being short.
                    if chain.spilled() {
                        self.tables.location_nodes.insert(node, None);
                    }
                }
                _ if chain.is_empty() => return wrong("is not a location"),
                _ => return wrong("is inlined at something that is not a location"),
            }
        }
        for &(node, data) in chain.iter().rev() {
            outer = Some(self.intern_location(inlined_at(data, outer)));
            self.tables.location_nodes.insert(node, outer);
        }
        Ok(outer.expect("the chain starts with a location"))
    }

    /// Makes `block` a latch of the loop that the `!llvm.loop` node at `at` describes.
    pub fn set_loop(&mut self, block: Block, at: usize, node: Node) -> Result<()> {
        let id = self.loop_id(at, node)?;
        // A node that has only locations is debug information, which must not sway any pass.
        let says_anything = !self.function.loop_hints[id].properties.is_empty();
        self.function.set_loop_id(block, says_anything.then_some(id));
        Ok(())
    }

    fn loop_id(&mut self, at: usize, node: Node) -> Result<LoopId> {
        if let Some(&id) = self.loops.get(&node) {
            return Ok(id);
        }
        let (metadata, mut hints) = (&self.module.metadata, LoopHints::default());
        let operands = metadata.operands(node).unwrap_or_default();
        for hint in operands.iter().filter_map(MetadataOperand::as_node).filter(|&hint| hint != node) {
            match metadata.node(hint) {
                NodeData::Location(_) => hints.range.push(self.location(at, hint)?),
                _ => hints.properties.push(hint),
            }
        }
        Ok(*self.loops.entry(node).or_insert(self.function.loop_hints.push(hints)))
    }

    /// `term` as the operand of a record. It gets no value, since debug information must not change value ids.
    pub fn debug_constant(term: Term) -> DebugOperand {
        match term {
            Term::Constant(constant) => DebugOperand::Constant(Box::new(constant)),
            Term::Computed(_) => DebugOperand::Gone,
        }
    }

    /// Puts `record`, which stands at `at`, before the statement in hand, which has ended.
    pub fn precede_statement(&mut self, at: usize, record: DebugRecord) -> Result<()> {
        let first = self.tables.positions.get(self.first_position);
        let &(first, _) = first.ok_or_else(|| fault(at, "a debug record belongs to no instruction"))?;
        self.check_takes_records(first)?;
        self.function.push_record(first, record);
        Ok(())
    }

    pub(super) fn check_takes_records(&self, inst: Value) -> Result<()> {
        let op = self.function.op(inst);
        if op.is_phi() || op.is_pad() {
            return Err(fault(self.at, "a debug record cannot stand before a phi or a pad"));
        }
        Ok(())
    }

    pub(super) fn place_records(&mut self, inst: Value) {
        self.records.drain(..).for_each(|record| self.function.push_record(inst, record));
    }
}

/// Nearly every instruction has a location to look up, so the fields are hashed as two words.
#[inline(always)]
fn hash(data: &LocationData) -> u64 {
    let call = data.inlined_at.expand().map_or(0, Location::as_u32);
    let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    FxBuildHasher.hash_one((pair(data.column.into(), data.line), pair(call, data.scope.as_u32())))
}

/// `data`, with `call` as the call that it was inlined at.
#[inline]
fn inlined_at(data: &LocationData<Node>, call: Option<Location>) -> LocationData {
    let &LocationData { line, column, implicit, distinct, scope, .. } = data;
    LocationData { line, column, implicit, distinct, scope, inlined_at: call.into() }
}

//! Copying a callee's body into a caller, simplifying it on the way.
//!
//! Blocks are copied in reverse postorder, and only once a live edge reaches them. One that only a single live
//! edge reaches needs no phis.

use midge_analysis::fixed_slot_size;

use midge_ir::{
    AttachmentKind, Block, CallKind, DebugOperand, DebugRecord, EntityRef, Function, KnownAttachment,
    Location, LoopHints, LoopId, Module, Notes, Op, PackedOption, RecordKind, SecondaryMap, Type, Value,
};
use smallvec::SmallVec;

use super::Callee;
use super::locations::Locations;
use crate::rules::{Rewrite, Rewriter};
use crate::{budget, edit, region};

/// What one copy leaves for its call site to connect, and the tables that are reused from copy to copy.
#[derive(Default)]
pub(super) struct BodyCopy {
    /// The blocks that would return, each with its result. Their terminators are placeholders.
    pub returns: Vec<(Block, Option<Value>)>,
    /// The copied calls, and whether each leads only to a throw.
    pub calls: Vec<(Value, bool)>,
    pub landing_pads: Vec<Value>,
    pub resumes: Vec<Value>,
    /// The fixed stack slots that have no lifetime markers.
    pub unmarked_slots: Vec<Value>,

    values: Vec<PackedOption<Value>>,
    arrivals: Vec<Arrivals>,
    /// The live edges, in the order in which they were added: the callee's destination, and the position there.
    edges: Vec<(Block, u32)>,
    locations: Locations,
    loops: SecondaryMap<LoopId, PackedOption<LoopId>>,
    marked_slots: Vec<Value>,
}

/// The live edges into one of the callee's blocks.
#[derive(Clone, Copy, Default)]
struct Arrivals {
    copy: PackedOption<Block>,
    count: u32,
    /// The position of the latest among the block's predecessors in the callee.
    position: u32,
}

/// Where in the caller a copy goes.
pub(super) struct Destination<'a> {
    /// The instruction before which the callee's entry block goes. If that block has successors, this is a
    /// placeholder that ends a block, and becomes its terminator.
    pub anchor: Value,
    pub arguments: &'a [Value],
    /// The location of the call.
    pub location: Option<Location>,
    /// The strongest mark of a tail call that stays true: `MustTail`, `Tail` or `Plain`.
    pub tail_calls: CallKind,
    /// If only a [fast path](super::fast_path) is to be copied: its blocks, and the call that replaces the slow path.
    pub part: Option<(&'a [Block], Value)>,
}

struct Copier<'a> {
    caller: &'a mut Function,
    module: &'a Module,
    callee: Callee<'a>,
    body: &'a Function,
    copy: &'a mut BodyCopy,
    /// What the callee's outermost locations are inlined at.
    call_location: Option<Location>,
    tail_calls: CallKind,
    /// The only blocks to be copied, and the caller's block that stands for all others.
    part: Option<(&'a [Block], Block)>,
}

impl BodyCopy {
    /// Copies `callee` into `caller`.
    pub fn make(&mut self, caller: &mut Function, module: &Module, callee: Callee, destination: Destination) {
        let body = callee.body;
        self.reset(body);
        body.params()
            .iter()
            .zip(destination.arguments)
            .for_each(|(param, &argument)| self.values[param.index()] = argument.into());
        let call_location = destination.location.map(|location| match body.subprogram {
            Some(_) => self.locations.start(caller, location, callee.summary.size),
            None => location,
        });
        let part = destination.part.map(|(blocks, call)| (blocks, self.repeat_call(caller, call)));
        let mut copier = Copier {
            part,
            caller,
            module,
            callee,
            body,
            copy: self,
            call_location,
            tail_calls: destination.tail_calls,
        };
        copier.copy_block(body.entry(), destination.anchor);
        for block in body.blocks().skip(1) {
            // In an irreducible loop, the first live edge may come from further on.
            if let Some(copy) = if callee.summary.is_irreducible {
                Some(copier.block(block))
            } else {
                copier.copy.arrivals[block.index()].copy.expand()
            } {
                copier.copy_block(block, copier.caller.terminator(copy));
            }
        }
        copier.fill_phis();
        self.marked_slots.sort_unstable();
        self.unmarked_slots.retain(|slot| self.marked_slots.binary_search(slot).is_err());
    }

    /// Makes the slow path of a partial copy: a block that repeats `call`, and is treated as one of the copy's returns.
    fn repeat_call(&mut self, caller: &mut Function, call: Value) -> Block {
        let (block, again) = (caller.create_block(), caller.copy(call));
        if matches!(caller.op(call), Op::Call { kind: CallKind::Invoke, .. }) {
            edit::set_call_kind(caller, again, CallKind::Plain);
        }
        caller.append(block, again);
        caller.append_op(block, Op::Unreachable, Type::VOID);
        self.returns.push((block, Some(again).filter(|_| caller.ty(call) != Type::VOID)));
        self.calls.push((again, false));
        block
    }

    /// The caller's value for one of the callee's, if that was copied.
    pub fn of(&self, value: Value) -> Option<Value> {
        self.values[value.index()].expand()
    }

    fn reset(&mut self, body: &Function) {
        self.returns.clear();
        self.calls.clear();
        self.landing_pads.clear();
        self.resumes.clear();
        self.unmarked_slots.clear();
        self.marked_slots.clear();
        self.edges.clear();
        self.loops.clear();
        self.values.clear();
        self.values.resize(body.value_bound(), None.into());
        self.arrivals.clear();
        self.arrivals.resize(body.block_bound(), Arrivals::default());
    }
}

impl Copier<'_> {
    /// The caller's value for one of the callee's, which is a constant or has been copied.
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        let mapped = &mut self.copy.values[value.index()];
        if mapped.is_none() {
            *mapped = self.caller.import_constant(self.body, value).into();
        }
        mapped.unwrap()
    }

    /// The caller's block for one of the callee's. A new one has a placeholder for its terminator.
    fn block(&mut self, block: Block) -> Block {
        let mapped = &mut self.copy.arrivals[block.index()].copy;
        if mapped.is_none() {
            *mapped = self.caller.create_block().into();
            self.caller.append_op(mapped.unwrap(), Op::Unreachable, Type::VOID);
        }
        mapped.unwrap()
    }

    /// The position of the only live edge into `block`, if there will never be another.
    fn only_arrival(&self, block: Block) -> Option<usize> {
        let arrivals = self.copy.arrivals[block.index()];
        let is_final =
            || !self.callee.summary.is_irreducible && self.body.predecessors(block).all(|from| from < block);
        (arrivals.count == 1 && is_final()).then_some(arrivals.position as usize)
    }

    fn copy_block(&mut self, block: Block, anchor: Value) {
        let (body, only_arrival) = (self.body, self.only_arrival(block));
        let is_cold = self.callee.summary.throw_blocks.contains(block);
        for inst in body.insts(block) {
            let op = *body.op(inst);
            if body.has_records() {
                self.copy_records(inst, anchor);
            }
            let copied = match (op, only_arrival) {
                (Op::Phi { .. }, Some(position)) => Some(self.value(body.sources(inst)[position])),
                (Op::Phi { flags, .. }, None) => {
                    Some(self.place(inst, Op::Phi { flags, sources: Default::default(), room: 0 }, anchor))
                }
                _ if op.is_terminator() => self.copy_terminator(block, inst, anchor),
                _ => self.copy_inst(inst, anchor),
            };
            self.copy.values[inst.index()] = copied.into();
            if let (Op::Call { .. }, Some(call)) = (op, copied) {
                self.copy.calls.push((call, is_cold));
            }
        }
    }

    /// The operation of `inst`, on the caller's values.
    #[inline]
    fn translate(&mut self, inst: Value) -> Op {
        let mut op = *self.body.op(inst);
        if let Some(list) = op.map_inline(|operand| self.value(operand)) {
            let operands: SmallVec<[Value; 8]> =
                self.body.list(*list).iter().map(|&operand| self.value(operand)).collect();
            *list = self.caller.create_list(&operands);
        }
        op
    }

    #[inline]
    fn copy_inst(&mut self, inst: Value, anchor: Value) -> Option<Value> {
        let mut op = self.translate(inst);
        match &mut op {
            op if op.is_pure() => {
                if self.call_location.is_some() {
                    // The rules give what they make the anchor's location.
                    self.caller.notes_mut(anchor).location = self.notes(inst).location;
                }
                match Rewriter::new(self.caller, self.module, anchor).simplify(*op, self.body.ty(inst)) {
                    Rewrite::Value(value) => return Some(value),
                    Rewrite::Op(simpler) => *op = simpler,
                }
            }
            Op::Alloca { .. } if fixed_slot_size(self.body, self.module, inst).is_some() => {
                let slot = self.caller.create(op, self.body.ty(inst));
                self.caller.prepend(self.caller.entry(), slot);
                self.copy.unmarked_slots.push(slot);
                return Some(slot);
            }
            Op::Lifetime { slot, .. } => self.copy.marked_slots.push(*slot),
            Op::Assume { condition } if self.caller.as_u64(*condition) == Some(1) => return None,
            // The callee's alias scopes speak of one run of it, and are not copied.
            Op::Call { .. } if region::declares_scopes(self.module, self.body, inst) => return None,
            Op::Call { kind: kind @ (CallKind::Tail | CallKind::MustTail), .. }
                if self.tail_calls != CallKind::MustTail =>
            {
                *kind = self.tail_calls
            }
            _ => {}
        }
        let copy = self.place(inst, op, anchor);
        if matches!(op, Op::LandingPad { .. }) {
            self.copy.landing_pads.push(copy);
        }
        Some(copy)
    }

    #[inline]
    fn place(&mut self, inst: Value, op: Op, anchor: Value) -> Value {
        let copy = self.caller.create(op, self.body.ty(inst));
        *self.caller.notes_mut(copy) = self.notes(inst);
        self.caller.insert_before(anchor, copy);
        if self.body.has_records() {
            self.caller.move_records(anchor, copy);
        }
        copy
    }

    /// Turns `placeholder` into a copy of the terminator of `block`, and adds the edges that can be taken.
    fn copy_terminator(&mut self, block: Block, terminator: Value, placeholder: Value) -> Option<Value> {
        let from = self.caller.block_of(placeholder).expect("the anchor is in a block");
        let (mut op, mut edges) = (self.translate(terminator), self.body.outgoing(block));
        match op {
            // A call that is still `musttail` must return at once.
            Op::Return { .. }
                if self.caller.previous_inst(placeholder).is_some_and(|last| {
                    matches!(self.caller.op(last), Op::Call { kind: CallKind::MustTail, .. })
                }) => {}
            Op::Return { value } => {
                self.copy.returns.push((from, value.expand()));
                return None;
            }
            Op::Resume { .. } => self.copy.resumes.push(placeholder),
            Op::Branch { condition: decider } | Op::Switch { value: decider, .. }
                if !self.callee.summary.is_irreducible =>
            {
                if let Some(taken) = edit::edge_taken(self.caller, &op, decider) {
                    (op, edges) = (Op::Jump, &edges[taken..=taken]);
                }
            }
            _ => {}
        }
        self.caller.set_op(placeholder, op);
        self.caller.set_type(placeholder, self.body.ty(terminator));
        *self.caller.notes_mut(placeholder) = self.notes(terminator);
        for (index, edge) in edges.iter().enumerate() {
            let left_out = self.part.filter(|(blocks, _)| !blocks.contains(&edge.block));
            let to = left_out.map_or_else(|| self.block(edge.block), |(_, slow_path)| slow_path);
            self.caller.add_edge(from, to);
            self.caller.set_weight(from, index, if edges.len() > 1 { edge.weight } else { 0 });
            if left_out.is_some() {
                continue;
            }
            self.copy.edges.push((edge.block, edge.index));
            let arrivals = &mut self.copy.arrivals[edge.block.index()];
            (arrivals.count, arrivals.position) = (arrivals.count + 1, edge.index);
        }
        let hints = self.body.loop_id(block).map(|id| self.loop_id(id));
        self.caller.set_loop_id(from, hints);
        Some(placeholder)
    }

    fn fill_phis(&mut self) {
        let body = self.body;
        for at in 0..self.copy.edges.len() {
            let (block, position) = self.copy.edges[at];
            if body.has_phis(block) && self.only_arrival(block).is_none() {
                for phi in body.phis(block) {
                    let (copy, source) = (self.value(phi), self.value(body.sources(phi)[position as usize]));
                    self.caller.push_source(copy, source);
                }
            }
        }
    }

    #[inline]
    fn notes(&mut self, inst: Value) -> Notes {
        use KnownAttachment::{AliasScope, AssignId, NoAlias};
        let notes = self.body.notes(inst);
        let location = match (self.call_location, self.body.subprogram) {
            (Some(_), Some(_)) => notes.location.map(|location| self.location(location)),
            _ => None,
        };
        let needs_one = self.body.subprogram.is_none() || matches!(self.body.op(inst), Op::Call { .. });
        let attachments = self.module.metadata.filter(notes.attachments, |kind, _| {
            !matches!(kind, AttachmentKind::Known(AliasScope | NoAlias | AssignId))
        });
        Notes {
            location: location.or(self.call_location.filter(|_| needs_one)).into(),
            attachments,
            variable: None.into(),
        }
    }

    /// `location`, with the call added to the end of its chain of inlined calls.
    fn location(&mut self, location: Location) -> Location {
        self.copy.locations.translate(self.caller, self.body, location)
    }

    /// A fresh identity for the copy of a loop.
    fn loop_id(&mut self, id: LoopId) -> LoopId {
        if self.copy.loops[id].is_none() {
            let hints = &self.body.loop_hints[id];
            let located = self.call_location.is_some() && self.body.subprogram.is_some();
            let range = hints.range.iter().filter(|_| located).map(|&end| self.location(end)).collect();
            self.copy.loops[id] =
                self.caller.loop_hints.push(LoopHints { range, properties: hints.properties.clone() }).into();
        }
        self.copy.loops[id].unwrap()
    }

    fn copy_records(&mut self, inst: Value, anchor: Value) {
        // With only some of its records, a variable would seem to keep an old value.
        let are_too_many = self.body.record_bound() > budget::most_records(self.callee.summary.size);
        if self.call_location.is_none() || self.body.subprogram.is_none() || are_too_many {
            return;
        }
        for record in self.body.records(inst) {
            let mut record = DebugRecord { location: self.location(record.location), ..record.clone() };
            if let RecordKind::Assign { .. } = record.kind {
                record.kind = RecordKind::Value;
                record.operands.pop();
            }
            record.map_values(|value| {
                let copy = self.copy.values[value.index()].expand();
                copy.map_or(DebugOperand::Gone, |copy| self.caller.debug_operand(copy))
            });
            self.caller.push_record(anchor, record);
        }
    }
}

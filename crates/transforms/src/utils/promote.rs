//! Promotion of stack slots to SSA values, which is the algorithm of [`mem2reg`](crate::mem2reg).
//!
//! A slot qualifies if it is only loaded and stored, whole and as one type. One walk gathers each slot's
//! accesses; a load that follows a store in its block takes that value, and the [SSA builder](crate::ssa_builder)
//! finds the rest. The start of a slot's lifetime assigns it `undef`. A slot stays if its phis would break the
//! function's budget for them.
//!
//! Time: O(instructions × log), plus the phis. Preserves the control-flow graph.

use midge_analysis::{Dominators, fixed_slot_size, is_non_null};
use midge_ir::{
    Block, Function, KnownAttachment, LifetimeMarker, Module, Op, Predicate, SecondaryMap, Type, Value,
};

use crate::slot_variables::SlotVariables;
use crate::ssa_builder::{Accesses, SsaBuilder};

use crate::{Changed, Context};

/// A slot that may be promoted, and the chain of its accesses in dominator order.
struct Slot {
    alloca: Value,
    size: u64,
    /// The type of its accesses, once one has been seen.
    ty: Option<Type>,
    promotable: bool,
    first_access: Option<Value>,
    last_access: Option<Value>,
}

/// For an alloca, its number among the slots. For an access, the next access to the same slot.
#[derive(Clone, Copy, Default)]
enum Link {
    #[default]
    None,
    Slot(u32),
    Next(Value),
}

/// Promotes the slots that qualify. This may leave dead phis.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let module = context.module;
    let mut slots: Vec<Slot> =
        function.insts(function.entry()).filter_map(|inst| Slot::new(function, module, inst)).collect();
    if slots.is_empty() {
        return Changed::No;
    }
    let mut links = function.value_table();
    for (number, slot) in (0..).zip(&slots) {
        links[slot.alloca] = Link::Slot(number);
    }
    let dominators = context.analyses.dominators(function);
    gather_accesses(function, module, &dominators, &mut slots, &mut links);
    if !slots.iter().any(|slot| slot.promotable) {
        return Changed::No;
    }

    let mut promoter = Promoter {
        module,
        variables: SlotVariables::find(function, module),
        dominators: &dominators,
        builder: SsaBuilder::new(&dominators),
        assigning: Vec::new(),
        reading: Vec::new(),
        definitions: Vec::new(),
        exposed: Vec::new(),
        promises: Vec::new(),
        last_phis: SecondaryMap::new(),
    };
    let mut changed = Changed::No;
    for slot in slots.iter().filter(|slot| slot.promotable) {
        changed |= promoter.promote(function, slot, &links);
    }
    promoter.builder.finish(function);
    for assume in promoter.promises {
        drop_if_evident(function, module, assume);
    }
    function.sweep();
    changed
}

impl Slot {
    fn new(function: &Function, module: &Module, alloca: Value) -> Option<Self> {
        let size = fixed_slot_size(function, module, alloca)?;
        Some(Self { alloca, size, ty: None, promotable: true, first_access: None, last_access: None })
    }
}

fn gather_accesses(
    function: &Function,
    module: &Module,
    dominators: &Dominators,
    slots: &mut [Slot],
    links: &mut SecondaryMap<Value, Link>,
) {
    for inst in dominators.preorder().iter().flat_map(|&block| function.insts(block)) {
        let mut escape = |operand: Value| {
            if let Link::Slot(number) = links[operand] {
                slots[number as usize].promotable = false;
            }
        };
        let (address, ty) = match *function.op(inst) {
            Op::Load { address, access } if access.is_plain() => (address, Some(function.ty(inst))),
            Op::Store { address, value, access } if access.is_plain() => {
                escape(value);
                (address, Some(function.ty(value)))
            }
            Op::Lifetime { slot, .. } => (slot, None),
            _ => {
                function.for_each_operand(inst, escape);
                continue;
            }
        };
        let Link::Slot(number) = links[address] else { continue };
        let slot = &mut slots[number as usize];
        if let Some(ty) = ty.filter(|_| ty != slot.ty) {
            slot.promotable &=
                slot.ty.is_none() && module.types.store_size(ty).is_some_and(|size| size <= slot.size);
            slot.ty = Some(ty);
        }
        match slot.last_access.replace(inst) {
            Some(previous) => links[previous] = Link::Next(inst),
            None => slot.first_access = Some(inst),
        }
    }
}

struct Promoter<'a> {
    module: &'a Module,
    variables: SlotVariables<'a>,
    dominators: &'a Dominators,
    builder: SsaBuilder<'a>,
    /// The blocks that assign the current slot, and those that load it before they do, in preorder.
    assigning: Vec<Block>,
    reading: Vec<Block>,
    /// Its value at the end of each block that assigns it.
    definitions: Vec<(Block, Value)>,
    /// Its loads that no store precedes in their block.
    exposed: Vec<(Block, Value)>,
    /// The assumptions that stand in for `!nonnull` on loads that have gone.
    promises: Vec<Value>,
    /// The last phi of each block in which a debugger has been told of one. New phis go before it.
    last_phis: SecondaryMap<Block, Option<Value>>,
}

/// Where a slot's loads get their values, if no store precedes them in their block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// They read undef, since the function has only one block.
    Nowhere,
    /// From the last block that assigns it.
    LastAssignment,
    /// From the SSA builder.
    Builder,
}

impl Promoter<'_> {
    fn promote(
        &mut self,
        function: &mut Function,
        slot: &Slot,
        links: &SecondaryMap<Value, Link>,
    ) -> Changed {
        let next = |&inst: &Value| if let Link::Next(next) = links[inst] { Some(next) } else { None };
        let accesses = std::iter::successors(slot.first_access, next);
        let Some(origin) = self.plan(function, accesses.clone()) else { return Changed::No };
        self.definitions.clear();
        self.exposed.clear();
        accesses.for_each(|inst| self.visit_access(function, slot, inst));
        if let (Some(ty), false) = (slot.ty, self.exposed.is_empty()) {
            self.resolve_exposed(function, slot, ty, origin);
        }
        function.remove(slot.alloca);
        Changed::Yes
    }

    /// How the slot with these `accesses` can be promoted, unless it needs too many phis.
    fn plan(&mut self, function: &Function, accesses: impl Iterator<Item = Value>) -> Option<Origin> {
        if function.block_bound() == 1 {
            return Some(Origin::Nowhere);
        }
        self.assigning.clear();
        self.reading.clear();
        for inst in accesses {
            let block = function.block_of(inst).expect("an access is in a block");
            match function.op(inst) {
                _ if self.assigning.last() == Some(&block) => {}
                Op::Load { .. } => self.reading.push(block),
                Op::Lifetime { marker: LifetimeMarker::End, .. } => {}
                _ => self.assigning.push(block),
            }
        }
        // Most variables are assigned once. The last definition in preorder dominates no other, so it is alone in
        // reaching whatever it dominates, and no frontier is needed.
        let is_above = |a: Block, b: Block| a != b && self.dominators.dominates(a, b);
        if self.reading.iter().all(|&block| self.assigning.last().is_some_and(|&last| is_above(last, block)))
        {
            return Some(Origin::LastAssignment);
        }
        let top = self.top().unwrap_or(function.entry());
        let accesses = Accesses { top, assigning: &self.assigning, reading: &self.reading };
        self.builder.try_place(function, accesses).then_some(Origin::Builder)
    }

    fn visit_access(&mut self, function: &mut Function, slot: &Slot, inst: Value) {
        let block = function.block_of(inst).expect("an access is in a block");
        let current = self.definitions.last().filter(|&&(last, _)| last == block).map(|&(_, value)| value);
        let value = match (*function.op(inst), slot.ty) {
            (Op::Load { .. }, _) => {
                return match current {
                    Some(value) => self.replace_load(function, inst, value),
                    None => self.exposed.push((block, inst)),
                };
            }
            (Op::Store { value, .. }, _) => {
                let value = function.resolve(value);
                if function.op(value).is_instruction() && function.notes(value).variable.is_none() {
                    function.notes_mut(value).variable = function.notes(slot.alloca).variable;
                }
                self.describe(function, slot, inst, value);
                value
            }
            (Op::Lifetime { marker: LifetimeMarker::Start, .. }, Some(ty)) => function.undef(ty),
            _ => return function.remove(inst),
        };
        if current.is_some() {
            self.definitions.pop();
        }
        self.definitions.push((block, value));
        function.remove(inst);
    }

    fn resolve_exposed(&mut self, function: &mut Function, slot: &Slot, ty: Type, origin: Origin) {
        let earlier_phis = self.builder.phis().len();
        if origin == Origin::Builder {
            self.builder.start_placed(ty, function.notes(slot.alloca).variable.expand(), &self.definitions);
        }
        for at in 0..self.exposed.len() {
            let (block, load) = self.exposed[at];
            let value = match origin {
                Origin::Nowhere => function.undef(ty),
                Origin::LastAssignment => self.definitions[self.definitions.len() - 1].1,
                Origin::Builder => self.builder.read_at_entry(function, block),
            };
            self.replace_load(function, load, value);
        }
        if self.variables.are_in(slot.alloca) {
            for at in earlier_phis..self.builder.phis().len() {
                let phi = self.builder.phis()[at];
                if let Some(anchor) = self.place_after_phis(function, phi) {
                    self.describe(function, slot, anchor, phi);
                }
            }
        }
    }

    /// The first instruction after `phi` before which a debug record may stand.
    fn place_after_phis(&mut self, function: &Function, phi: Value) -> Option<Value> {
        let block = function.block_of(phi).expect("a new phi is in a block");
        let last = *self.last_phis[block].get_or_insert_with(|| function.phis(block).last().unwrap_or(phi));
        let first = function.next_inst(last)?;
        if function.op(first).is_pad() { function.next_inst(first) } else { Some(first) }
    }

    /// The last assignment above all the exposed loads. No phi outside what it dominates can reach them.
    fn top(&self) -> Option<Block> {
        let (first, last) = (*self.reading.first()?, *self.reading.last()?);
        self.assigning.iter().rev().copied().find(|&block| {
            block != first && [first, last].iter().all(|&load| self.dominators.dominates(block, load))
        })
    }

    fn replace_load(&mut self, function: &mut Function, load: Value, value: Value) {
        let attachments = function.notes(load).attachments;
        let has = |kind| self.module.metadata.attached(attachments, kind).is_some();
        if function.ty(load).is_pointer() && has(KnownAttachment::NonNull) && has(KnownAttachment::NoUndef) {
            let null = function.zero(function.ty(load));
            let condition = function.insert_op(load, Op::compare(Predicate::Ne, value, null), Type::BOOL);
            self.promises.push(function.insert_op(load, Op::Assume { condition }, Type::VOID));
        }
        function.replace(load, value);
    }

    /// Tells the debugger, before `anchor`, that the slot's variables now have `value`.
    fn describe(&self, function: &mut Function, slot: &Slot, anchor: Value, value: Value) {
        if self.variables.are_in(slot.alloca) {
            let is_whole = self.module.types.size(function.ty(value)) == Some(slot.size);
            self.variables.assign_whole(function, slot.alloca, is_whole.then_some(value), anchor);
        }
    }
}

/// Removes an assumption that a pointer is not null, if that can be seen without it.
fn drop_if_evident(function: &mut Function, module: &Module, assume: Value) {
    if let Op::Assume { condition } = *function.op(assume)
        && let Op::Compare { lhs, .. } = *function.op(condition)
        && is_non_null(module, function, lhs, |_| false)
    {
        function.remove(assume);
        function.remove(condition);
    }
}

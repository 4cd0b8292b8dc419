//! Creating, changing, replacing and recycling values.

use super::version::CurrentVersion;
use crate::{
    AttachmentsId, Block, EntityRef, Facts, Function, Kinds, List, Location, Op, PackedOption, SecondaryMap,
    Type, Value, Variable, Version,
};

/// What is noted beside a value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Notes {
    /// Where it comes from in the source.
    pub location: PackedOption<Location>,
    /// Its metadata.
    pub attachments: AttachmentsId,
    /// The variable that it is a version of.
    pub variable: PackedOption<Variable>,
}

impl Default for Notes {
    #[inline]
    fn default() -> Self {
        Self { location: None.into(), attachments: AttachmentsId::NONE, variable: None.into() }
    }
}

/// Where a value stands, and its notes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Place {
    pub block: PackedOption<Block>,
    pub previous: PackedOption<Value>,
    pub next: PackedOption<Value>,
    pub notes: Notes,
}

/// What has happened to a function's value ids.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct ValueStatistics {
    /// Values that got a new id.
    pub created: u64,
    /// Values that got a released id.
    pub reused: u64,
    /// Ids that were released.
    pub released: u64,
    /// Unused ids that compaction closed up.
    pub holes_removed: u64,
}

#[derive(Clone, Default)]
pub(super) struct Recycler {
    /// Removed since the last sweep, and so perhaps still mentioned.
    pub waiting: Vec<Value>,
    pub free: Vec<Value>,
    /// Whether any of those waiting is a forwarding.
    pub forwarded: bool,
    pub version: CurrentVersion,
    pub statistics: ValueStatistics,
}

impl Function {
    /// One more than the highest value id: the size that a table of all values needs.
    #[inline]
    pub fn value_bound(&self) -> usize {
        self.definitions.len()
    }

    /// A table with `T`'s default for every value so far.
    #[inline]
    pub fn value_table<T: Clone + Default>(&self) -> SecondaryMap<Value, T> {
        let mut table = SecondaryMap::new();
        table.resize(self.value_bound());
        table
    }

    /// Every id below [`Self::value_bound`], vacant ones too.
    #[inline]
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        self.definitions.keys(&self.ids.free)
    }

    /// The version of the value ids, which changes when a sweep frees some or compaction renumbers them. Until then,
    /// a table that is indexed by values stays right for those that it knows.
    #[inline]
    pub fn ids_version(&self) -> &Version {
        self.ids.version.get()
    }

    #[inline]
    pub(super) fn place(&self, value: Value) -> &Place {
        self.definitions.check(value);
        &self.places[value]
    }

    #[inline]
    pub(super) fn place_mut(&mut self, value: Value) -> &mut Place {
        self.definitions.check(value);
        &mut self.places[value]
    }

    /// In a debug build, panics if an operand of `op` is stale. Those in a list were checked when that was made.
    #[inline]
    fn check_operands(&self, op: &Op) {
        if cfg!(debug_assertions) {
            op.visit_inline(|operand| self.definitions.check(operand));
        }
    }

    /// What `value` is.
    #[inline]
    pub fn op(&self, value: Value) -> &Op {
        &self.definitions[value].0
    }

    /// Whether the function may have an operation of one of these `kinds`. One that has been removed counts until the
    /// next [compaction](Self::compact).
    #[inline]
    pub fn may_have(&self, kinds: Kinds) -> bool {
        self.kinds.intersects(kinds)
    }

    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.definitions[value].1
    }

    /// Makes a value that is in no block yet. Constants come from [`Self::constant`] instead.
    #[inline(always)]
    pub fn create(&mut self, op: Op, ty: Type) -> Value {
        self.check_operands(&op);
        self.kinds |= Kinds::of(&op);
        if let Some(free) = self.ids.free.pop() {
            self.ids.statistics.reused += 1;
            self.places[free] = Place::default();
            self.definitions.reuse(free, (op, ty))
        } else {
            self.ids.statistics.created += 1;
            self.places.push(Place::default());
            self.definitions.push((op, ty))
        }
    }

    /// Makes a second instruction like `inst`, in no block, with the same variable and other notes but no facts.
    pub fn copy(&mut self, inst: Value) -> Value {
        let mut op = *self.op(inst);
        if let Some(list) = op.map_inline(|operand| operand) {
            let start = self.pool.len() as u32;
            self.pool.extend_from_within(list.range());
            list.start = start;
        }
        if let Op::Phi { sources, room, .. } = &mut op {
            *room = sources.length;
        }
        let copy = self.create(op, self.ty(inst));
        *self.notes_mut(copy) = self.notes(inst);
        copy
    }

    /// As [`Self::copy`], with the facts too. The duplicate must run only where the original would have.
    pub fn duplicate(&mut self, inst: Value) -> Value {
        let copy = self.copy(inst);
        if let Some(facts) = self.facts.get(&inst).cloned() {
            self.facts.insert(copy, facts);
        }
        copy
    }

    /// Changes what an instruction does, but not its place, type or notes. Its facts are forgotten, unless `op` is
    /// what it did already.
    #[inline]
    pub fn set_op(&mut self, inst: Value, op: Op) {
        self.check_operands(&op);
        self.kinds |= Kinds::of(&op);
        if !self.facts.is_empty() && *self.op(inst) != op {
            self.forget_facts(inst);
        }
        self.definitions[inst].0 = op;
    }

    /// Changes the type of an instruction. Its facts are forgotten.
    #[inline]
    pub fn set_type(&mut self, inst: Value, ty: Type) {
        self.forget_facts(inst);
        self.definitions[inst].1 = ty;
    }

    /// The notes of `value`.
    #[inline]
    pub fn notes(&self, value: Value) -> Notes {
        self.place(value).notes
    }

    /// The notes of `value`, to change.
    #[inline]
    pub fn notes_mut(&mut self, value: Value) -> &mut Notes {
        &mut self.place_mut(value).notes
    }

    /// What is known of `value`.
    pub fn facts(&self, value: Value) -> Option<&Facts> {
        self.definitions.check(value);
        self.facts.get(&value)
    }

    /// Records what is known of `value`, or with `None` forgets it. Any edit of what `value` computes forgets it too.
    pub fn set_facts(&mut self, value: Value, facts: Option<Facts>) {
        self.definitions.check(value);
        match facts {
            Some(facts) => self.facts.insert(value, facts),
            None => self.facts.remove(&value),
        };
    }

    #[inline]
    pub(super) fn forget_facts(&mut self, value: Value) {
        if !self.facts.is_empty() {
            self.set_facts(value, None);
        }
    }

    /// Puts operands in the pool. A list belongs to one instruction.
    #[inline]
    pub fn create_list(&mut self, operands: &[Value]) -> List {
        operands.iter().for_each(|&operand| self.definitions.check(operand));
        let start = self.pool.len() as u32;
        self.pool.extend_from_slice(operands);
        List { start, length: operands.len() as u32 }
    }

    /// The operands in `list`.
    #[inline]
    pub fn list(&self, list: List) -> &[Value] {
        &self.pool[list.range()]
    }

    /// The operands in `list`, to change. The facts of the instruction that has the list are forgotten.
    #[inline]
    pub fn list_mut(&mut self, list: List) -> &mut [Value] {
        self.facts.retain(|&value, _| self.definitions[value].0.visit_inline(|_| {}) != Some(list));
        &mut self.pool[list.range()]
    }

    /// Visits each operand of `inst`. One that is used twice may be visited more often than that.
    #[inline(always)]
    pub fn for_each_operand(&self, inst: Value, mut visit: impl FnMut(Value)) {
        if let Some(list) = self.op(inst).visit_inline(&mut visit) {
            self.list(list).iter().copied().for_each(visit);
        }
    }

    /// Rewrites each operand of `inst`. `map` must give one answer for one operand. If any changes, the facts of
    /// `inst` are forgotten.
    #[inline(always)]
    pub fn map_operands(&mut self, inst: Value, mut map: impl FnMut(&Self, Value) -> Value) {
        let mut has_changed = false;
        self.rewrite_operands(inst, |function, old| {
            let new = map(function, old);
            function.definitions.check(new);
            has_changed |= new != old;
            new
        });
        if has_changed {
            self.forget_facts(inst);
        }
    }

    #[inline(always)]
    fn rewrite_operands(&mut self, inst: Value, mut map: impl FnMut(&Self, Value) -> Value) {
        let mut op = *self.op(inst);
        if let Some(list) = op.map_inline(|operand| map(self, operand)) {
            for at in list.range() {
                self.pool[at] = map(self, self.pool[at]);
            }
        }
        self.definitions[inst].0 = op;
    }

    /// The value that `value` has been replaced by since the last sweep, or else `value` itself.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Op::Forward(next) = *self.op(value) {
            value = next;
        }
        value
    }

    /// Points the operands of `inst` past any forwardings.
    #[inline]
    pub fn resolve_operands(&mut self, inst: Value) {
        if self.ids.forwarded {
            self.rewrite_operands(inst, Self::resolve);
        }
    }

    #[inline]
    fn has_forwarded_operand(&self, inst: Value) -> bool {
        let mut found = false;
        self.for_each_operand(inst, |operand| found |= matches!(self.op(operand), Op::Forward(_)));
        found
    }

    /// Removes `old`, and makes its uses stand for `new`. An instruction without a variable takes `old`'s.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert!(old != new && !self.op(old).is_constant(), "{old} cannot be replaced by {new}");
        let variable = self.notes(old).variable;
        if variable.is_some() && self.notes(new).variable.is_none() && self.op(new).is_instruction() {
            self.notes_mut(new).variable = variable;
        }
        self.retire(old, Op::Forward(new));
        self.ids.forwarded = true;
    }

    /// Removes an instruction that will have no uses at the next sweep, which frees its id.
    ///
    /// Removing one twice does nothing, and nor does removing a parameter or constant.
    #[inline]
    pub fn remove(&mut self, inst: Value) {
        if self.op(inst).is_instruction() {
            if self.has_records() && self.block_of(inst).is_some() {
                self.records.remains.keep(inst, self.definitions[inst].0);
            }
            self.retire(inst, Op::Vacant);
        }
    }

    #[inline]
    fn retire(&mut self, value: Value, remains: Op) {
        self.unlink(value);
        self.definitions[value].0 = remains;
        self.ids.waiting.push(value);
    }

    /// Whether anything has been removed or replaced since the last sweep.
    #[inline]
    pub fn needs_sweep(&self) -> bool {
        !self.ids.waiting.is_empty()
    }

    /// Finishes a round of edits: resolves all forwardings, and frees the ids of what was removed.
    pub fn sweep(&mut self) {
        if self.ids.forwarded {
            self.follow_forwardings();
        }
        self.sweep_resolved();
    }

    /// As [`Self::sweep`], for a pass that has itself [resolved](Self::resolve_operands) every instruction's operands.
    pub fn sweep_resolved(&mut self) {
        if !self.needs_sweep() {
            return;
        }
        debug_assert!(self.all_insts().all(|inst| !self.has_forwarded_operand(inst)));
        self.sweep_records();
        self.ids.forwarded = false;
        self.ids.version.advance();
        self.definitions.start_generation();
        self.ids.statistics.released += self.ids.waiting.len() as u64;
        self.ids.free.reserve(self.ids.waiting.len());
        for value in self.ids.waiting.drain(..).rev() {
            self.definitions[value].0 = Op::Vacant;
            self.ids.free.push(value);
            if !self.facts.is_empty() {
                self.facts.remove(&value);
            }
        }
    }

    /// Points every operand past the forwardings. Rewriting them all from a table is quicker than asking which need it.
    fn follow_forwardings(&mut self) {
        let mut targets: Vec<Value> = self.values().collect();
        // Each forwarding leads to a value that was alive when it was made, so it depends only on later ones.
        for &value in self.ids.waiting.iter().rev() {
            if let Op::Forward(next) = &mut self.definitions[value].0 {
                *next = targets[next.index()];
                targets[value.index()] = *next;
            }
        }
        let target = |value: Value| targets.get(value.index()).copied().unwrap_or(value);
        for (op, _) in self.definitions.values_mut() {
            op.map_inline(target);
        }
        self.pool.iter_mut().for_each(|operand| *operand = target(*operand));
    }

    /// What has happened to the value ids so far.
    pub fn statistics(&self) -> ValueStatistics {
        self.ids.statistics
    }
}

//! Where debug records stand: each instruction has a list of those just before it.

use super::salvage::Remains;
use crate::{DebugOperand, DebugRecord, Function, Op, PackedOption, PrimaryMap, SecondaryMap, Value};

handle! {
    /// A debug record of one function, until that is compacted.
    RecordId, "record"
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Records {
    links: PrimaryMap<RecordId, (DebugRecord, PackedOption<RecordId>)>,
    /// The first and last link of each list. It stays empty in a function without records.
    lists: SecondaryMap<Value, Option<(RecordId, RecordId)>>,
    pub remains: Remains,
}

impl Records {
    /// Hands the records of an instruction that is leaving to the one after it, in constant time.
    #[inline]
    pub fn slide(&mut self, from: Value, to: Option<Value>) {
        let Some((first, last)) = self.lists[from] else { return };
        self.lists[from] = None;
        let Some(to) = to else { return };
        self.links[last].1 = self.lists[to].map(|(next, _)| next).into();
        self.lists[to] = Some((first, self.lists[to].map_or(last, |(_, last)| last)));
    }

    fn push(&mut self, inst: Value, record: DebugRecord) {
        let link = self.links.push((record, None.into()));
        let first = self.lists[inst].map_or(link, |(first, last)| {
            self.links[last].1 = link.into();
            first
        });
        self.lists[inst] = Some((first, link));
    }

    /// Puts `record` ahead of those before `inst`, unless the first few of them speak of the same thing.
    pub fn push_first(&mut self, inst: Value, record: DebugRecord) {
        const NEARBY: usize = 32;
        let subject = |record: &DebugRecord| (record.variable, record.expression, record.location);
        if self.before(inst).take(NEARBY).all(|link| subject(&self.links[link].0) != subject(&record)) {
            let link = self.links.push((record, self.lists[inst].map(|(first, _)| first).into()));
            self.lists[inst] = Some((link, self.lists[inst].map_or(link, |(_, last)| last)));
        }
    }

    fn before(&self, inst: Value) -> impl Iterator<Item = RecordId> {
        std::iter::successors(self.lists[inst].map(|(first, _)| first), |&link| self.links[link].1.expand())
    }

    /// The same records for renumbered values, without those that stand nowhere or that `keep` refuses.
    pub fn renumbered(&self, map: &[PackedOption<Value>], keep: impl Fn(&DebugRecord) -> bool) -> Self {
        let mut new = Self::default();
        for (old, inst) in self.lists.keys().zip(map).filter_map(|(old, inst)| Some((old, inst.expand()?))) {
            for link in self.before(old).filter(|&link| keep(&self.links[link].0)) {
                let mut record = self.links[link].0.clone();
                record.map_values(|value| {
                    map[value.as_u32() as usize].expand().map_or(DebugOperand::Gone, DebugOperand::Value)
                });
                new.push(inst, record);
            }
        }
        new
    }
}

impl Function {
    /// Whether the function has had any debug records since it was last compacted.
    #[inline]
    pub fn has_records(&self) -> bool {
        !self.records.links.is_empty()
    }

    /// How many debug records it has had since then.
    #[inline]
    pub fn record_bound(&self) -> usize {
        self.records.links.len()
    }

    /// Puts `record` just before `inst`, after any that are there. `inst` may not be a phi or a pad.
    pub fn push_record(&mut self, inst: Value, record: DebugRecord) {
        self.definitions.check(inst);
        self.records.push(inst, record);
    }

    /// The records just before `inst`.
    pub fn records(&self, inst: Value) -> impl Iterator<Item = &DebugRecord> {
        self.records_with_ids(inst).map(|(_, record)| record)
    }

    /// The same, each with its handle.
    pub fn records_with_ids(&self, inst: Value) -> impl Iterator<Item = (RecordId, &DebugRecord)> {
        self.definitions.check(inst);
        self.records.before(inst).map(|link| (link, &self.records.links[link].0))
    }

    /// A record, to change.
    pub fn record_mut(&mut self, id: RecordId) -> &mut DebugRecord {
        &mut self.records.links[id].0
    }

    /// Takes away the records just before `inst`.
    pub fn take_records(&mut self, inst: Value) -> Vec<DebugRecord> {
        let records: Vec<_> = self.records(inst).cloned().collect();
        self.records.slide(inst, None);
        records
    }

    /// Moves the records just before `from` to just before `to`, ahead of any that are there.
    #[inline]
    pub fn move_records(&mut self, from: Value, to: Value) {
        [from, to].into_iter().for_each(|inst| self.definitions.check(inst));
        self.records.slide(from, Some(to));
    }

    /// How a record refers to `value`.
    pub fn debug_operand(&self, value: Value) -> DebugOperand {
        let value = self.resolve(value);
        match self.as_constant(value) {
            Some(constant) => DebugOperand::Constant(Box::new(constant)),
            None if matches!(self.op(value), Op::Vacant) => DebugOperand::Gone,
            None => DebugOperand::Value(value),
        }
    }

    /// Makes sure that no record mentions an id that is about to be freed.
    pub(super) fn sweep_records(&mut self) {
        let mut links = std::mem::take(&mut self.records.links);
        let remains = std::mem::take(&mut self.records.remains).sorted();
        let is_stale = |operand: &DebugOperand| matches!(*operand, DebugOperand::Value(value) if matches!(self.op(value), Op::Forward(_) | Op::Vacant));
        for (record, _) in links.values_mut().filter(|(record, _)| record.operands.iter().any(is_stale)) {
            self.salvage(record, &remains);
        }
        self.records.links = links;
    }
}

//! Dropping the debug records that no debugger would ever see, and those that have lost their place.
//!
//! Most small inlined functions leave no instruction behind. There is then no place at which their variables are in
//! scope, but their records would be copied on into every caller.
//!
//! Time: O(instructions + locations + records).

use crate::{Block, DebugOperand, DebugRecord, EntitySet, Function, Location, RecordKind};

/// How many of a removed block's records are withdrawn, and from how many successors. They may be handed down a chain.
const MOST_WITHDRAWN: usize = 16;

impl Function {
    /// Says at the start of each successor of `block`, which is about to go, that the variables which it assigned
    /// have no known value. Otherwise a debugger would go on showing the values that they had before it.
    pub(super) fn withdraw_records(&mut self, block: Block) {
        let assignments = self.insts(block).flat_map(|inst| self.records(inst));
        let is_plain = |record: &&DebugRecord| record.kind == RecordKind::Value && !record.is_list;
        let unknown =
            |record: &DebugRecord| DebugRecord { operands: [DebugOperand::Gone].into(), ..record.clone() };
        let withdrawn: Vec<_> = assignments.filter(is_plain).take(MOST_WITHDRAWN).map(unknown).collect();
        for index in 0..if withdrawn.is_empty() { 0 } else { self.outgoing(block).len().min(MOST_WITHDRAWN) }
        {
            let mut insts = self.insts(self.outgoing(block)[index].block);
            if let Some(start) = insts.find(|&inst| !self.op(inst).is_phi() && !self.op(inst).is_pad()) {
                withdrawn.iter().for_each(|record| self.records.push_first(start, record.clone()));
            }
        }
    }

    /// A test of whether a record of this function can still matter.
    pub(super) fn record_filter(&self) -> impl Fn(&DebugRecord) -> bool {
        let call_of = |location: Location| self.locations.get(location)?.inlined_at.expand();
        let mut calls_with_code = EntitySet::with_capacity(self.locations.len());
        for place in self.places.values().filter(|place| place.block.is_some()) {
            let mut next = place.notes.location.expand().and_then(call_of);
            while let Some(call) = next.filter(|&call| calls_with_code.insert(call)) {
                next = call_of(call);
            }
        }
        move |record| {
            call_of(record.location).is_none_or(|call| calls_with_code.contains(call))
                && !(record.kind == RecordKind::Declare && record.operands[..] == [DebugOperand::Gone])
        }
    }
}

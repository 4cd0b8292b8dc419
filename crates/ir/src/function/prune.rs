//! Dropping the debug records that no debugger would ever see.
//!
//! Most small inlined functions leave no instruction behind. There is then no place at which their variables are in
//! scope, but their records would be copied on into every caller.
//!
//! Time: O(instructions + locations + records).

use crate::{DebugOperand, DebugRecord, EntitySet, Function, Location, RecordKind};

impl Function {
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

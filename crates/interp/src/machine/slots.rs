//! Stack slots and their lifetimes.

use midge_ir::{Align, LifetimeMarker, Type, Value};

use super::Machine;
use crate::error::Result;
use crate::memory::{Byte, Kind, ObjectId, State};
use crate::value::{Datum, Quality};

impl Machine<'_> {
    pub(super) fn stack_slot(
        &mut self,
        element: Type,
        count: Value,
        align: Align,
        ty: Type,
    ) -> Result<Datum> {
        let stride = self.types().align(element).round_up(self.size_of(element)?);
        let size = stride.saturating_mul(self.required(count, "the size of a stack slot")?);
        let id = self.allocate(Kind::Stack, size, align)?;
        if self.frame().plan.dormant.contains(self.frame().inst) {
            self.set_lifetime(id, LifetimeMarker::End)?;
        }
        Ok(self.pointer_to(id, ty).into())
    }

    pub(super) fn release_slots(&mut self, kept: usize) {
        for id in self.slots.drain(kept.min(self.slots.len())..) {
            self.memory.destroy(id);
        }
    }

    pub(super) fn mark_lifetime(&mut self, marker: LifetimeMarker, slot: Value) -> Result<()> {
        let id = self.operand(slot)?.scalar().origin.object();
        match self.memory.get(id).filter(|object| object.kind == Kind::Stack && object.state != State::Dead) {
            Some(object) => self.set_lifetime(object.id, marker),
            None => Ok(()),
        }
    }

    fn set_lifetime(&mut self, id: ObjectId, marker: LifetimeMarker) -> Result<()> {
        let (state, contents) = match marker {
            LifetimeMarker::Start => (State::Live, Quality::Undef),
            LifetimeMarker::End => (State::Dormant, Quality::Poison),
        };
        self.memory[id].state = state;
        self.memory[id].bytes.fill(Byte::loose(contents));
        self.burn_bytes(self.memory[id].size)
    }
}

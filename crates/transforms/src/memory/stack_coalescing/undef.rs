//! Keeping bytes undef when their slot moves.
//!
//! What has not been written since a slot came to life reads as undef. In a merged slot it would be whatever was there
//! before, which may be poison. So a start of life that goes is replaced by a fill with undef, which costs no code.

use midge_analysis::Time;
use midge_ir::{Align, Flags, Function, LifetimeMarker, Module, Op, Type, Value};

use super::events::{Action, Event, MemoryObject, marker};
use super::liveness::{ALL, Flow, INSIDE};
use super::merge::Side;
use crate::require;

/// The bytes of the host that have to be made undef.
#[derive(Default)]
pub(super) struct UndefFills {
    /// The fills that replace lifetime markers. Each names its marker as its instruction, and is made only if that is
    /// removed.
    at_markers: Vec<Event>,
    /// The range of bytes to fill when the function starts, if any.
    on_entry: Option<(u32, u32)>,
}

impl UndefFills {
    /// Finds the fills for a `guest` at `offset` in `host`, unless one would overwrite bytes that the other object
    /// still needs.
    pub fn find(
        function: &Function,
        (guest, host, offset): (&MemoryObject, &MemoryObject, u32),
        events: &[(Side, Event)],
        flow: &Flow,
    ) -> Option<Self> {
        let (mut undef, end) = (Self::default(), offset + guest.size);
        if !host.is_slot(function) && flow.at_first & INSIDE != 0 {
            require(host.is_writable && flow.at_first >> Side::Host.shift() & INSIDE == 0)?;
            undef.on_entry = Some((offset, end));
        }
        let first_write = |object: &MemoryObject| {
            let writes = |event: &&Event| matches!(event.action, Action::Write | Action::MayWrite);
            let first = object.events.iter().find(writes).map_or(Time::NEVER, |event| event.time);
            if object.is_slot(function) { first } else { Time::START }
        };
        let (host_written, guest_written) = (first_write(host), first_write(guest));
        for (&(side, event), &live) in events.iter().zip(&flow.after) {
            if event.action != Action::Kill || marker(function, &event) == Some(LifetimeMarker::End) {
                continue;
            }
            let (own, others) = (live >> side.shift() & ALL, live >> side.other().shift());
            let mut clear = |start, end| {
                let fill = Event { action: Action::Write, start, end, ..event };
                marker(function, &event).map(|_| undef.at_markers.extend((start < end).then_some(fill)))
            };
            if own & INSIDE != 0 && host_written.min(guest_written) <= event.time {
                let escape = if side == Side::Guest { host.escape } else { guest.escape };
                require(host.is_writable && others & INSIDE == 0 && event.time < escape)?;
                clear(offset, end)?;
            }
            if side == Side::Host && own & !INSIDE != 0 && host_written <= event.time {
                clear(0, offset)?;
                clear(end, host.size)?;
            }
        }
        undef.at_markers.sort_by_key(|fill| fill.inst);
        Some(undef)
    }

    /// Makes the fills that take the place of `marker`, and gives their events.
    pub fn fill_for(
        &self,
        function: &mut Function,
        module: &Module,
        host: Value,
        marker: Value,
    ) -> Vec<Event> {
        let first = self.at_markers.partition_point(|clear| clear.inst < marker);
        let own = self.at_markers[first..].iter().take_while(|clear| clear.inst == marker);
        own.map(|&clear| Event {
            inst: fill(function, module, marker, host, (clear.start, clear.end)),
            ..clear
        })
        .collect()
    }

    /// Makes the fill on entry. It precedes every event, so it needs none of its own.
    pub fn fill_on_entry(&self, function: &mut Function, module: &Module, host: Value) {
        if let Some(bytes) = self.on_entry {
            fill(function, module, function.first_non_phi(function.entry()), host, bytes);
        }
    }
}

fn fill(
    function: &mut Function,
    module: &Module,
    before: Value,
    host: Value,
    (start, end): (u32, u32),
) -> Value {
    let pointer = function.ty(host);
    let destination = match start {
        0 => host,
        _ => function.insert_op(
            before,
            Op::offset(host, start as i32, Flags::IN_BOUNDS | Flags::NO_WRAP),
            pointer,
        ),
    };
    let byte = function.undef(Type::I8);
    let length = function.int(module.types.index_type(pointer), (end - start).into());
    function.insert_op(before, Op::Fill { destination, byte, length, align: Align::BYTE }, Type::VOID)
}

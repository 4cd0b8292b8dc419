//! Coalescing one slot with a range of bytes in another object: the test for interference, and the rewrite.

use midge_analysis::Time;
use midge_ir::{Flags, Function, KnownAttachment, LifetimeMarker, Module, Op, Value};

use super::events::{Action, Event, MemoryObject, ObjectId, ObjectUses, marker};
use super::liveness::{ALL, Cells, INSIDE, Liveness, Step, Window};
use super::undef::UndefFills;
use crate::{edit, require};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Guest,
    Host,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Guest { Self::Host } else { Self::Guest }
    }

    /// The position of its cells in a set that holds those of both objects.
    pub fn shift(self) -> u32 {
        64 * self as u32
    }
}

/// An event of the guest or the host, with the cells of the other object that are live after it.
type Entry = (Side, Event, Cells);

#[derive(Clone, Copy)]
struct Plan {
    guest: ObjectId,
    host: ObjectId,
    offset: u32,
}

/// Merges the two ends of `copy`, if one is a whole slot and they do not interfere.
pub(super) fn across(
    function: &mut Function,
    module: &Module,
    uses: &mut ObjectUses,
    liveness: &mut Liveness,
    copy: Value,
) -> Option<()> {
    let Op::Copy { destination, source, length, .. } = *function.op(copy) else { return None };
    let (to, from, length) = (uses.locate(destination)?, uses.locate(source)?, function.as_u64(length)?);
    let fits = |&((guest, start), (host, offset)): &((ObjectId, u32), (ObjectId, u32))| {
        let (own, other) = (&uses.objects[guest], &uses.objects[host]);
        let is_aligned = own.align
            <= if other.is_slot(function) { own.align } else { other.align }.at_offset(offset.into());
        own.is_slot(function)
            && (start, u64::from(own.size)) == (0, length)
            && u64::from(offset) + length <= other.size.into()
            && is_aligned
            && function.ty(own.address) == function.ty(other.address)
            && !(own.is_observed && other.is_observed)
            && guest != host
    };
    let ((guest, _), (host, offset)) = [(from, to), (to, from)].into_iter().find(fits)?;
    let plan = Plan { guest, host, offset };
    let (events, undef) = plan.combine(function, uses, liveness)?;
    plan.forget_distinctions(function, module, uses);
    let survivor = if guest == to.0 { Side::Guest } else { Side::Host };
    plan.carry_out(function, module, uses, liveness, (events, undef), survivor);
    Some(())
}

impl Plan {
    fn object(self, uses: &ObjectUses, side: Side) -> &MemoryObject {
        &uses.objects[if side == Side::Guest { self.guest } else { self.host }]
    }

    /// Whether `inst` copies bytes between the two that would come to be the same bytes.
    fn is_idle_copy(self, function: &Function, uses: &ObjectUses, inst: Value) -> bool {
        let Op::Copy { destination, source, .. } = *function.op(inst) else { return false };
        let in_host = |address| match uses.locate(address)? {
            (id, at) if id == self.guest => at.checked_add(self.offset),
            (id, at) => (id == self.host).then_some(at),
        };
        in_host(destination).is_some_and(|at| Some(at) == in_host(source))
    }

    /// The events of both, and the bytes that must be kept undef, unless they interfere.
    fn combine(
        self,
        function: &Function,
        uses: &ObjectUses,
        liveness: &mut Liveness,
    ) -> Option<(Vec<Entry>, UndefFills)> {
        let (guest, host) = (self.object(uses, Side::Guest), self.object(uses, Side::Host));
        liveness.spend(guest.events.len() + host.events.len())?;
        let window = |side| Window::new(if side == Side::Guest { 0 } else { self.offset }, guest.size);
        let sided = |side| self.object(uses, side).events.iter().map(move |&event| (side, event));
        let mut events: Vec<_> = sided(Side::Guest).chain(sided(Side::Host)).collect();
        events.sort_by_key(|(_, event)| event.number);
        let writes = |event: &Event| {
            matches!(event.action, Action::Write | Action::MayWrite)
                && !self.is_idle_copy(function, uses, event.inst)
        };
        // An object that has escaped may be accessed at any moment, so nothing may touch the other after that.
        let is_safe = |(side, event): &(Side, Event)| {
            let other = self.object(uses, side.other());
            event.action == Action::Kill
                || window(*side).touched(event) == 0
                || (event.time < other.escape || other.is_immutable)
                    && (*side == Side::Host || host.is_writable || !writes(event))
        };
        require(events.iter().all(is_safe))?;

        let step = |(side, event): &(Side, Event)| {
            let step = window(*side).step(event);
            Step { read: step.read << side.shift(), killed: step.killed << side.shift(), ..step }
        };
        let steps: Vec<_> = events.iter().map(step).collect();
        let flow = liveness.solve(function, &steps)?;
        let (mut combined, mut read_here) = (Vec::with_capacity(events.len()), 0);
        for (at, &(side, event)) in events.iter().enumerate() {
            let is_same_inst = at > 0 && events[at - 1].1.inst == event.inst;
            read_here = steps[at].read | if is_same_inst { read_here } else { 0 };
            let others = (flow.after[at] | read_here) >> side.other().shift() & ALL;
            if writes(&event) && others & window(side).touched(&event) != 0 {
                return None;
            }
            combined.push((side, event, others));
        }
        Some((combined, UndefFills::find(function, (guest, host, self.offset), &events, &flow)?))
    }

    /// Drops the types and scopes by which accesses to the two, soon to be the same bytes, may be told apart.
    ///
    /// The host keeps its own unless a callee or another pointer reaches the guest, where nothing can be dropped.
    fn forget_distinctions(self, function: &mut Function, module: &Module, uses: &ObjectUses) {
        use KnownAttachment::{AliasScope, NoAlias, Tbaa, TbaaStruct};
        let (guest, host) = (self.object(uses, Side::Guest), self.object(uses, Side::Host));
        let is_lent = guest.escape != Time::NEVER
            || guest.events.iter().any(|event| matches!(function.op(event.inst), Op::Call { .. }));
        let window = Window::new(self.offset, guest.size);
        let shared = host.events.iter().filter(|event| is_lent && window.touched(event) != 0);
        for event in guest.events.iter().chain(shared) {
            edit::drop_metadata(function, module, event.inst, &[AliasScope, NoAlias, Tbaa, TbaaStruct]);
        }
    }

    /// Moves the guest. `survivor` is the side that is copied to, and so lives longer.
    fn carry_out(
        self,
        function: &mut Function,
        module: &Module,
        uses: &mut ObjectUses,
        liveness: &mut Liveness,
        (mut events, undef): (Vec<Entry>, UndefFills),
        survivor: Side,
    ) {
        events
            .retain(|(_, event, _)| function.block_of(event.inst).is_some() || event.action == Action::Kill);
        let idle: Vec<_> = events
            .iter()
            .map(|(_, event, _)| event.inst)
            .filter(|&inst| self.is_idle_copy(function, uses, inst))
            .collect();
        idle.into_iter().for_each(|copy| function.remove(copy));
        let (guest, host) = (self.object(uses, Side::Guest), self.object(uses, Side::Host));
        let (slot, base, size, align) = (guest.address, host.address, guest.size, guest.align);
        let (escape, is_observed) = (guest.escape, guest.is_observed);
        let ender = if size == host.size { survivor } else { Side::Host };
        let mut fills = Vec::new();
        for marker in self.settle_markers(function, uses, liveness, &events, ender) {
            fills.extend(undef.fill_for(function, module, base, marker));
            function.remove(marker);
        }
        undef.fill_on_entry(function, module, base);

        // Slots may be anywhere in the entry block, so the host moves to its start.
        if let Op::Alloca { element, count, align: own, kind } = *function.op(base) {
            function.set_op(base, Op::Alloca { element, count, align: own.max(align), kind });
            function.unlink(base);
            function.prepend(function.entry(), base);
        }
        if self.offset == 0 {
            function.replace(slot, base);
        } else {
            edit::change_op(
                function,
                slot,
                Op::offset(base, self.offset as i32, Flags::IN_BOUNDS | Flags::NO_WRAP),
            );
        }

        let is_kept = |&(_, event, others): &Entry| match event.action {
            Action::Kill => others & INSIDE == 0,
            _ => function.block_of(event.inst).is_some(),
        };
        let moved = |(side, event, _): Entry| match side {
            Side::Guest => Event {
                start: event.start.min(size) + self.offset,
                end: event.end.min(size) + self.offset,
                ..event
            },
            Side::Host => event,
        };
        uses.objects[self.guest].events.clear();
        uses.objects[self.guest].host = Some((self.host, self.offset));
        let host = &mut uses.objects[self.host];
        if host.is_slot(function) {
            host.align = host.align.max(align);
        }
        if !host.is_immutable {
            host.events = events.into_iter().filter(is_kept).map(moved).chain(fills).collect();
            host.events.sort_by_key(|event| event.number);
        }
        (host.escape, host.is_observed) = (host.escape.min(escape), host.is_observed || is_observed);
    }

    /// Keeps the lifetime markers at which none of the other object's bytes are live, provided that they still enclose
    /// every access, and else keeps none. Gives the markers to remove.
    fn settle_markers(
        self,
        function: &mut Function,
        uses: &ObjectUses,
        liveness: &mut Liveness,
        events: &[Entry],
        ender: Side,
    ) -> Vec<Value> {
        let host = self.object(uses, Side::Host);
        let escape = |side: Side| self.object(uses, side).escape;
        let stays = |function: &Function, &(side, event, others): &Entry| match marker(function, &event) {
            Some(LifetimeMarker::Start) => others == 0 && event.time < escape(side.other()),
            Some(LifetimeMarker::End) => others == 0 && side == ender && escape(side.other()) == Time::NEVER,
            None => false,
        };
        // Liveness of a single cell shows whether an access can be reached with no start of a lifetime before it. A
        // start that is removed counts as an access.
        let step = |entry @ (_, event, _): &Entry| {
            let (starts, stays) =
                (marker(function, event) == Some(LifetimeMarker::Start), stays(function, entry));
            let is_access = event.action != Action::Kill || starts && !stays;
            Step {
                block: event.block,
                time: event.time,
                read: is_access.into(),
                killed: (starts && stays).into(),
            }
        };
        let steps: Vec<_> = events.iter().map(step).collect();
        let encloses = host.is_slot(function)
            && liveness.solve(function, &steps).is_some_and(|flow| {
                let ends_early = |(entry, &live): (&Entry, &Cells)| {
                    live != 0
                        && marker(function, &entry.1) == Some(LifetimeMarker::End)
                        && stays(function, entry)
                };
                flow.at_first == 0 && !events.iter().zip(&flow.after).any(ends_early)
            });
        let mut going = Vec::new();
        for entry @ (_, event, _) in events {
            match marker(function, event) {
                Some(marker) if encloses && stays(function, entry) => {
                    function.set_op(event.inst, Op::Lifetime { marker, slot: host.address })
                }
                Some(_) => going.push(event.inst),
                None => {}
            }
        }
        going
    }
}

//! The objects that nothing else can reach at first, each with its *events*: its reads, writes and lifetime markers.

use crate::require;

use midge_analysis::{
    Capture, PointerUse, Time, Timeline, fixed_slot_size, for_each_pointer_use, returns_twice, stated_align,
};
use midge_ir::{
    Align, Attribute, Block, Function, GlobalKind, LifetimeMarker, Module, Op, PointeeRole, SecondaryMap,
    Touch, Value,
};

/// Through how many hosts in a row an address is followed.
const MOST_MOVES: usize = 32;

/// What an instruction does to some bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Action {
    Read,
    /// Writes all of them.
    Write,
    /// May write any of them.
    MayWrite,
    /// Makes them undefined, as a lifetime marker does.
    Kill,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    pub inst: Value,
    pub block: Block,
    /// Its place in an order of all events that keeps those of a block together. An instruction reads first.
    pub number: u32,
    pub time: Time,
    pub action: Action,
    pub start: u32,
    pub end: u32,
}

/// The number of a [`MemoryObject`].
pub(super) type ObjectId = usize;

/// A slot, an argument that nothing else aliases, or a constant.
pub(super) struct MemoryObject {
    pub address: Value,
    /// How many of its bytes are sure to exist.
    pub size: u32,
    pub align: Align,
    /// Whether it may be written where the program would not write it, as long as those bytes are dead.
    pub is_writable: bool,
    /// Whether nothing at all writes to it.
    pub is_immutable: bool,
    /// Whether its address may be compared with another.
    pub is_observed: bool,
    /// The time at which its address escapes.
    pub escape: Time,
    /// In the order of their numbers.
    pub events: Vec<Event>,
    /// The object and offset that it has been merged into.
    pub host: Option<(ObjectId, u32)>,
}

impl MemoryObject {
    pub fn is_slot(&self, function: &Function) -> bool {
        matches!(function.op(self.address), Op::Alloca { .. })
    }

    /// An object at `address`, if that is the start of a suitable object.
    fn at(function: &Function, module: &Module, address: Value) -> Option<Self> {
        let (size, is_writable, is_immutable) = match *function.op(address) {
            // A collector finds the managed pointers in a slot by its type.
            Op::Alloca { element, .. } if module.types.holds_managed(element) => return None,
            Op::Alloca { .. } => (fixed_slot_size(function, module, address)?, true, false),
            Op::Param(index) => {
                let attributes = module.param_attributes(function.signature, index as usize);
                let (role, size) =
                    attributes.pointee.map(|(role, ty)| (role, module.types.size(ty).unwrap_or(0))).unzip();
                let has = |attribute| attributes.has(attribute);
                require(has(Attribute::NoAlias) || role == Some(PointeeRole::ByValue))?;
                let is_writable = has(Attribute::Writable) && has(Attribute::DeadOnUnwind);
                (
                    attributes.dereferenceable.max(size.unwrap_or(0)),
                    is_writable,
                    has(Attribute::NoAlias) && has(Attribute::ReadOnly),
                )
            }
            Op::Global { global, offset: 0 } if module.globals[global].thread_local.is_none() => {
                let GlobalKind::Variable { ty, .. } = module.globals[global].kind else { return None };
                (module.constant_contents(global).and(module.types.size(ty))?, false, true)
            }
            _ => return None,
        };
        Some(Self {
            address,
            size: i32::try_from(size).ok().filter(|&size| size > 0)? as u32,
            align: stated_align(module, function, address),
            is_writable,
            is_immutable,
            is_observed: !matches!(function.op(address), Op::Alloca { .. }),
            escape: Time::NEVER,
            events: Vec::new(),
            host: None,
        })
    }
}

/// An address within an object, at an offset that may be unknown.
#[derive(Clone, Copy)]
struct Pointer {
    object: u32,
    offset: Option<u32>,
}

/// The objects of a function.
pub(super) struct ObjectUses {
    pub objects: Vec<MemoryObject>,
    pointers: SecondaryMap<Value, Option<Pointer>>,
    /// The copies from one object to another, in order.
    pub copies: Vec<Value>,
    events: u32,
}

impl ObjectUses {
    /// Gathers the events, unless control can come back into the function in ways that its graph does not show.
    pub fn find(function: &Function, module: &Module, timeline: &Timeline) -> Option<Self> {
        let mut uses =
            Self { objects: Vec::new(), pointers: function.value_table(), copies: Vec::new(), events: 0 };
        for address in function.values().filter(|&value| function.ty(value).is_pointer()) {
            if let Some(object) = MemoryObject::at(function, module, address) {
                uses.pointers[address] = Some(Pointer { object: uses.objects.len() as u32, offset: Some(0) });
                uses.objects.push(object);
            }
        }
        // The caller reads a writable argument after the return. Only one such return slot is tracked.
        let mut outputs = uses
            .objects
            .iter_mut()
            .enumerate()
            .filter(|(_, object)| object.is_writable && !object.is_slot(function));
        let return_slot = outputs.next().map(|(id, _)| id);
        outputs.for_each(|(_, object)| object.is_writable = false);
        for &block in timeline.blocks() {
            for inst in function.insts(block) {
                let event = Event {
                    inst,
                    block,
                    number: 0,
                    time: timeline.latest(inst),
                    action: Action::Read,
                    start: 0,
                    end: u32::MAX,
                };
                match *function.op(inst) {
                    Op::Return { .. } => return_slot.into_iter().for_each(|id| uses.push(id, event)),
                    Op::Call { .. } if returns_twice(module, function, inst) => return None,
                    _ => {}
                }
                uses.visit(function, module, event);
            }
        }
        // What is done through a phi is not followed, and a phi may come before the address that it uses.
        let phis = timeline.blocks().iter().flat_map(|&block| function.phis(block));
        for pointer in phis.flat_map(|phi| function.sources(phi)).filter_map(|&source| uses.pointers[source])
        {
            let object = &mut uses.objects[pointer.object as usize];
            (object.escape, object.is_observed) = (Time::START, true);
        }
        Some(uses)
    }

    fn visit(&mut self, function: &Function, module: &Module, event: Event) {
        let inst = event.inst;
        match *function.op(inst) {
            Op::Address { base, index, offset: step, .. } if function.ty(inst).is_pointer() => {
                let moved = |offset: u32| {
                    offset.checked_add_signed(step).filter(|&sum| {
                        index.is_none() && module.types.can_index(function.ty(inst), sum.into())
                    })
                };
                self.pointers[inst] = self.pointers[base]
                    .map(|pointer| Pointer { offset: pointer.offset.and_then(moved), ..pointer });
            }
            Op::Lifetime { slot, .. } => {
                if let Some(pointer) = self.pointers[slot] {
                    self.push(pointer.object as usize, Event { action: Action::Kill, ..event });
                }
            }
            Op::Phi { .. } => {}
            op => {
                if matches!(op, Op::Copy { destination, source, .. } if self.pointers[destination].is_some() && self.pointers[source].is_some())
                {
                    self.copies.push(inst);
                }
                let mut writes = smallvec::SmallVec::<[_; 2]>::new();
                for_each_pointer_use(module, function, inst, |used| {
                    writes.extend(self.record(&op, used, event))
                });
                writes.into_iter().for_each(|(id, event)| self.push(id, event));
            }
        }
    }

    /// Records what `used` reads and captures, and gives the event for what it writes.
    fn record(&mut self, op: &Op, used: PointerUse, event: Event) -> Option<(ObjectId, Event)> {
        let pointer = self.pointers[used.pointer]?;
        let (id, escapes) = (pointer.object as usize, used.capture > Capture::Address);
        let object = &mut self.objects[id];
        object.is_observed |= used.capture > Capture::None;
        if escapes {
            object.escape = object.escape.min(event.time);
        }
        let bytes = pointer
            .offset
            .zip(used.size)
            .and_then(|(start, size)| Some((start, u32::try_from(size).ok()?.checked_add(start)?)));
        let (start, end) = bytes.filter(|_| !escapes).unwrap_or((0, u32::MAX));
        let (event, is_call) = (Event { start, end, ..event }, matches!(op, Op::Call { .. }));
        // A call that only writes counts as a reader too, since it may read back what it wrote.
        if escapes || used.touch.contains(Touch::READ) || is_call && !used.touch.is_empty() {
            self.push(id, event);
        }
        let action = if bytes.is_some() && !is_call && !escapes { Action::Write } else { Action::MayWrite };
        (used.capture == Capture::Full || used.touch.contains(Touch::WRITE))
            .then_some((id, Event { action, ..event }))
    }

    fn push(&mut self, id: ObjectId, event: Event) {
        self.events += 1;
        if !self.objects[id].is_immutable {
            self.objects[id].events.push(Event { number: self.events, ..event });
        }
    }

    /// The object that `address` lies in now, and its offset there.
    pub fn locate(&self, address: Value) -> Option<(ObjectId, u32)> {
        let pointer = self.pointers[address]?;
        let first = (pointer.object as usize, pointer.offset?);
        let moved = |&(id, offset): &(ObjectId, u32)| {
            self.objects[id].host.map(|(host, start)| (host, offset.saturating_add(start)))
        };
        std::iter::successors(Some(first), moved)
            .take(MOST_MOVES)
            .find(|&(id, _)| self.objects[id].host.is_none())
    }
}

/// The marker that `event` stands for, if that is still in the function.
pub(super) fn marker(function: &Function, event: &Event) -> Option<LifetimeMarker> {
    match *function.op(event.inst) {
        Op::Lifetime { marker, .. } => Some(marker),
        _ => None,
    }
}

//! Finding the slots whose every access is at a known offset, and keeping track of those accesses.

use midge_analysis::{BlockOrder, fixed_slot_size};
use midge_ir::{Access, Flags, Function, Module, Op, SecondaryMap, Type, Value};

/// An aggregate with more members than this is not loaded or stored member by member.
const MOST_MEMBERS: u64 = 16;
/// A slot that could not be cut is looked at again when a neighbour's cut gives it new accesses, but not without end.
const ATTEMPTS: u8 = 4;

/// The number of a slot among those that may be cut.
pub(super) type SlotId = usize;

/// One use of a slot's address.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub inst: Value,
    pub start: u32,
    pub end: u32,
    pub kind: UseKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UseKind {
    Load(Type),
    Store(Type),
    CopyFrom,
    CopyTo,
    Fill,
    /// A fill with undef, which is what a copy of bytes that were never written becomes.
    Clear,
    Lifetime,
    /// Address arithmetic, which goes when the slot does.
    Derive,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Accessed, if at all, only whole and as one type, which promotion can deal with.
    Simple,
    /// Only copied so far, so no load or store shows where to cut it yet.
    Shapeless,
    /// To be cut.
    Waiting,
    /// Looked at, and left whole until it gets a new access.
    Settled,
    /// Used in an unknown way, or gone.
    Closed,
}

struct Slot {
    alloca: Value,
    size: u32,
    state: State,
    /// How many more times it may be looked at.
    attempts: u8,
    /// The type of its latest load or store.
    ty: Option<Type>,
    /// The end of its chain in `Slots::uses`.
    last_use: Option<u32>,
}

/// The slots of a function, their uses, and the order in which to cut them.
pub(super) struct Slots {
    slots: Vec<Slot>,
    uses: Vec<(Use, Option<u32>)>,
    /// For each address within a slot: the slot and the offset.
    addresses: SecondaryMap<Value, Option<(u32, u32)>>,
    waiting: Vec<SlotId>,
    shapeless: Vec<SlotId>,
}

impl Slots {
    /// The function's fixed slots, if it has any.
    pub fn find(function: &Function, module: &Module) -> Option<Self> {
        let mut slots = Self {
            slots: Vec::new(),
            uses: Vec::new(),
            addresses: SecondaryMap::new(),
            waiting: Vec::new(),
            shapeless: Vec::new(),
        };
        for inst in function.insts(function.entry()) {
            if let Some(size) =
                fixed_slot_size(function, module, inst).and_then(|size| i32::try_from(size).ok())
            {
                if slots.slots.is_empty() {
                    slots.addresses.resize(function.value_bound());
                }
                slots.add(inst, size as u32);
            }
        }
        (!slots.slots.is_empty()).then_some(slots)
    }

    pub fn add(&mut self, alloca: Value, size: u32) {
        self.addresses[alloca] = Some((self.slots.len() as u32, 0));
        self.slots.push(Slot {
            alloca,
            size,
            state: State::Simple,
            attempts: ATTEMPTS,
            ty: None,
            last_use: None,
        });
    }

    /// Records every use of a slot in the function.
    pub fn gather(&mut self, function: &mut Function, module: &Module, order: &BlockOrder) {
        for &block in order.reverse_postorder() {
            function.edit_insts(block, |function, inst| self.record(function, module, inst));
        }
        // A phi may come before the address that it uses.
        for &block in order.reverse_postorder() {
            function.phis(block).flat_map(|phi| function.sources(phi)).for_each(|&source| self.close(source));
        }
    }

    /// Records how `inst` uses slots.
    #[inline]
    pub fn record(&mut self, function: &mut Function, module: &Module, inst: Value) {
        match *function.op(inst) {
            Op::Load { address, access } if access.is_plain() => {
                if self.addresses[address].is_some() {
                    self.record_typed(function, module, inst, address, access, function.ty(inst));
                }
            }
            Op::Store { address, value, access } if access.is_plain() => {
                self.close(value);
                if self.addresses[address].is_some() {
                    self.record_typed(function, module, inst, address, access, function.ty(value));
                }
            }
            Op::Address { base, scale: 0, offset, .. } if function.ty(inst).is_pointer() => {
                let Some((slot, start)) = self.addresses[base] else { return };
                match start.checked_add_signed(offset).filter(|&at| at <= self.slots[slot as usize].size) {
                    Some(at) => {
                        self.addresses[inst] = Some((slot, at));
                        self.push(inst, base, Some(0), UseKind::Derive);
                    }
                    None => self.close(base),
                }
            }
            Op::Copy { destination, source, length, .. } => {
                let slot_of = |address: Value| self.addresses[address].map(|(slot, _)| slot);
                let length = function.as_u64(length).filter(|_| slot_of(destination) != slot_of(source));
                self.push(inst, destination, length, UseKind::CopyTo);
                self.push(inst, source, length, UseKind::CopyFrom);
            }
            Op::Fill { destination, byte, length, .. } if *function.op(byte) == Op::Undef => {
                self.push(inst, destination, function.as_u64(length), UseKind::Clear);
            }
            Op::Fill { destination, byte, length, .. } => {
                self.push(
                    inst,
                    destination,
                    function.as_u64(byte).and(function.as_u64(length)),
                    UseKind::Fill,
                );
            }
            Op::Lifetime { slot, .. } => self.push(inst, slot, Some(0), UseKind::Lifetime),
            Op::Phi { .. } => {}
            _ => function.for_each_operand(inst, |operand| self.close(operand)),
        }
    }

    fn record_typed(
        &mut self,
        function: &mut Function,
        module: &Module,
        inst: Value,
        address: Value,
        access: Access,
        ty: Type,
    ) {
        let size = module.types.store_size(ty);
        if ty.is_aggregate() {
            let fits = size.is_some_and(|size| size <= i32::MAX as u64);
            let mut budget = 4 * MOST_MEMBERS;
            return match fits && is_small(module, ty, &mut budget) {
                true => self.split_aggregate(function, module, inst, address, access, ty),
                false => self.close(address),
            };
        }
        let kind =
            if matches!(function.op(inst), Op::Load { .. }) { UseKind::Load(ty) } else { UseKind::Store(ty) };
        self.push(inst, address, size, kind);
    }

    /// Replaces the load or store of an aggregate by one for each member.
    fn split_aggregate(
        &mut self,
        function: &mut Function,
        module: &Module,
        inst: Value,
        base: Value,
        access: Access,
        ty: Type,
    ) {
        let stored = if let Op::Store { value, .. } = *function.op(inst) { Some(value) } else { None };
        let mut aggregate = stored.unwrap_or_else(|| function.poison(ty));
        for (index, (member, offset)) in
            (0..).map_while(|index: u32| Some((index, module.types.member(ty, index.into())?)))
        {
            let access = Access::plain(access.align.at_offset(offset));
            let address = self.insert(
                function,
                module,
                inst,
                Op::offset(base, offset as i32, Flags::empty()),
                function.ty(base),
            );
            if stored.is_some() {
                let value = function.insert_op(inst, Op::ExtractValue { aggregate, index }, member);
                self.insert(function, module, inst, Op::Store { address, value, access }, Type::VOID);
            } else {
                let load = function.insert_op(inst, Op::Load { address, access }, member);
                aggregate = function.insert_op(inst, Op::InsertValue { aggregate, element: load, index }, ty);
                self.record(function, module, load);
            }
        }
        if stored.is_some() { function.remove(inst) } else { function.replace(inst, aggregate) }
    }

    /// Makes an instruction before `anchor`, and records how it uses slots.
    pub fn insert(
        &mut self,
        function: &mut Function,
        module: &Module,
        anchor: Value,
        op: Op,
        ty: Type,
    ) -> Value {
        let inst = function.insert_op(anchor, op, ty);
        self.record(function, module, inst);
        inst
    }

    /// Gives up on the slot that `address` points into, if any.
    #[inline]
    fn close(&mut self, address: Value) {
        if let Some((slot, _)) = self.addresses[address] {
            self.slots[slot as usize].state = State::Closed;
        }
    }

    #[inline]
    fn push(&mut self, inst: Value, address: Value, size: Option<u64>, kind: UseKind) {
        let Some((number, start)) = self.addresses[address] else { return };
        let slot = &mut self.slots[number as usize];
        if slot.state == State::Closed {
            return;
        }
        let Some(end) =
            size.and_then(|size| size.checked_add(start.into())).filter(|&end| end <= slot.size.into())
        else {
            return self.close(address);
        };
        self.uses.push((Use { inst, start, end: end as u32, kind }, slot.last_use));
        slot.last_use = Some(self.uses.len() as u32 - 1);

        let state = match (slot.state, kind) {
            (State::Waiting, _) | (_, UseKind::Lifetime) => return,
            (State::Simple, UseKind::Load(ty) | UseKind::Store(ty))
                if slot.ty.replace(ty).is_none_or(|known| known == ty) =>
            {
                return;
            }
            (_, UseKind::Load(_) | UseKind::Store(_)) => State::Waiting,
            (State::Simple, _) if slot.ty.is_some() => State::Waiting,
            (State::Simple, _) => State::Shapeless,
            _ => return,
        };
        slot.state = state;
        if state == State::Waiting { &mut self.waiting } else { &mut self.shapeless }.push(number as usize);
    }

    /// The next slot to cut. Those with loads and stores come first, since their cuts show where to cut those that are
    /// only copied.
    pub fn next_to_cut(&mut self) -> Option<SlotId> {
        loop {
            let number = self.waiting.pop().or_else(|| self.shapeless.pop())?;
            let slot = &mut self.slots[number];
            if matches!(slot.state, State::Waiting | State::Shapeless) && slot.attempts > 0 {
                (slot.state, slot.attempts) = (State::Settled, slot.attempts - 1);
                return Some(number);
            }
        }
    }

    /// Whether some slot can be promoted as it is.
    pub fn has_simple(&self) -> bool {
        self.slots.iter().any(|slot| slot.state == State::Simple)
    }

    /// The uses of `slot` that still exist, in the order in which they were recorded.
    pub fn uses_of(&self, function: &Function, slot: SlotId) -> Vec<Use> {
        let chain = std::iter::successors(self.slots[slot].last_use, |&at| self.uses[at as usize].1);
        let mut uses: Vec<Use> = chain
            .map(|at| self.uses[at as usize].0)
            .filter(|found| function.block_of(found.inst).is_some())
            .collect();
        uses.reverse();
        uses
    }

    /// Whether the type of `slot` contains pointers that a garbage collector manages.
    pub fn holds_managed(&self, function: &Function, module: &Module, slot: SlotId) -> bool {
        matches!(*function.op(self.slots[slot].alloca), Op::Alloca { element, .. } if module.types.holds_managed(element))
    }

    /// Closes `slot`, which is being replaced, and returns its alloca.
    pub fn retire(&mut self, slot: SlotId) -> Value {
        self.slots[slot].state = State::Closed;
        self.slots[slot].alloca
    }

    /// Notes that `alloca` is a piece that would only be cut into itself, until it gets a new access.
    pub fn settle(&mut self, alloca: Value) {
        if let Some((slot, _)) = self.addresses[alloca] {
            self.slots[slot as usize].state = State::Settled;
        }
    }
}

/// Whether `ty` has few enough members, at all depths together, to be accessed one by one.
fn is_small(module: &Module, ty: Type, budget: &mut u64) -> bool {
    let count = if ty.is_aggregate() { module.types.member_count(ty).unwrap_or(u64::MAX) } else { 0 };
    let Some(left) = budget.checked_sub(count).filter(|_| count <= MOST_MEMBERS) else { return false };
    *budget = left;
    (0..count).all(|index| {
        module.types.member(ty, index).is_some_and(|(member, _)| is_small(module, member, budget))
    })
}

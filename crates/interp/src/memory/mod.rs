//! Objects, and the provenance by which pointers reach them.
//!
//! Every object has real addresses, with gaps between them, and no address is used twice. The record of a dead
//! object is kept for a while and then reused under a new generation, so memory does not grow with time.

mod bytes;
mod promises;

use std::collections::VecDeque;

use midge_ir::{Align, Global, Symbol};

pub(crate) use bytes::{Byte, decode, encode, encode_scalar, has_bit_lanes};
pub(crate) use promises::{Access, Promises};

use crate::error::{Problem, Result, fail};

/// Names an object: its record, that record's generation, and whether the object floats.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct ObjectId(u32);

impl ObjectId {
    pub const NONE: Self = Self(0);
    const RECORDS: u32 = 1 << 22;
    const FLOATS: u32 = 1 << 31;

    #[inline]
    fn record(self) -> usize {
        (self.0 % Self::RECORDS) as usize
    }

    fn next_generation(self) -> Self {
        Self((self.0 & !Self::FLOATS).wrapping_add(Self::RECORDS) & !Self::FLOATS)
    }

    /// Whether an optimised program may have the object at another address.
    #[inline]
    pub fn floats(self) -> bool {
        self.0 & Self::FLOATS != 0
    }
}

/// A pointer's provenance. One without an object may reach whichever is at its address.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(Rust, packed(2))]
pub(crate) struct Origin {
    object: ObjectId,
    /// The latest parameter that the pointer is based on, as numbered by [`Promises`], or zero.
    loan: u16,
}

impl Origin {
    pub const NONE: Self = Self { object: ObjectId::NONE, loan: 0 };

    #[inline]
    pub fn object(self) -> ObjectId {
        self.object
    }

    #[inline]
    pub fn within(self, object: ObjectId) -> Self {
        Self { object, ..self }
    }
}

/// What an object is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    Stack,
    Heap,
    /// Memory that the refinement check's caller owns.
    Input,
    Variable(Global),
    Constant(Global),
    Function(Global),
    Block(Global, Symbol),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum State {
    /// Alive, with contents that have not been needed yet.
    Pristine,
    Live,
    /// A stack slot outside its lifetime markers. It reads as poison.
    Dormant,
    Dead,
}

#[derive(Debug)]
pub(crate) struct Object {
    pub id: ObjectId,
    pub kind: Kind,
    pub state: State,
    pub base: u64,
    pub size: u64,
    pub align: Align,
    pub bytes: Vec<Byte>,
    /// Whether it has been written since it was last pristine.
    pub written: bool,
    /// The event of the refinement check that last replaced its contents, or zero.
    pub epoch: usize,
}

impl Object {
    /// The offset of `address`, if it and `size` more bytes are in bounds.
    #[inline]
    pub fn offset_of(&self, address: u64, size: u64) -> Option<usize> {
        let offset = address.checked_sub(self.base)?;
        (offset.checked_add(size)? <= self.size).then_some(offset as usize)
    }
}

/// Hands out addresses, each aligned no better than it must be, so that false claims of alignment show.
#[derive(Clone, Copy)]
pub(crate) struct AddressRange {
    pub next: u64,
    pub end: u64,
}

impl AddressRange {
    const GAP: u64 = 64;

    pub fn take(&mut self, size: u64, align: Align) -> Result<u64> {
        let base = align.round_up(self.next) | align.bytes();
        match base.checked_add(size).and_then(|end| end.checked_add(Self::GAP)) {
            Some(next) if next <= self.end => self.next = next,
            _ => return fail(Problem::OutOfMemory),
        }
        Ok(base)
    }
}

/// All the objects of a run.
pub(crate) struct Memory {
    records: Vec<Object>,
    dead: VecDeque<ObjectId>,
    /// Objects by address. Dead ones are weeded out now and then.
    places: Vec<(u64, ObjectId)>,
    pub addresses: AddressRange,
    /// How many more bytes the program may use.
    room: u64,
}

impl Memory {
    /// Floating objects start here; below are those whose addresses two runs agree on.
    pub const FIRST_FLOATING: u64 = 0x5a00_0000;
    /// How many dead objects are remembered, to say what a dangling pointer led to.
    const REMEMBERED: usize = 1 << 12;
    /// What a record counts as against the limit, in bytes.
    const RECORD_COST: u64 = 16;

    pub fn new(pointer_bits: u32, room: u64) -> Self {
        let addresses = AddressRange { next: Self::FIRST_FLOATING, end: 1 << (pointer_bits.min(64) - 1) };
        Self { records: Vec::new(), dead: VecDeque::new(), places: Vec::new(), addresses, room }
    }

    /// Counts `bytes` against the limit.
    pub fn reserve(&mut self, bytes: u64) -> Result<()> {
        let Some(room) = self.room.checked_sub(bytes) else { return fail(Problem::OutOfMemory) };
        self.room = room;
        Ok(())
    }

    /// Makes a pristine object, which floats unless its address is given.
    pub fn create(&mut self, kind: Kind, size: u64, align: Align, address: Option<u64>) -> Result<ObjectId> {
        self.reserve(Self::RECORD_COST)?;
        let base = address.map_or_else(|| self.addresses.take(size, align), Ok)?;
        let reused = if self.dead.len() > Self::REMEMBERED { self.dead.pop_front() } else { None };
        if reused.is_none() && self.records.len() + 1 >= ObjectId::RECORDS as usize {
            return fail(Problem::OutOfMemory);
        }
        let id = reused.map_or(ObjectId(self.records.len() as u32 + 1), ObjectId::next_generation);
        let id = ObjectId(id.0 | if address.is_none() { ObjectId::FLOATS } else { 0 });
        let (state, bytes) = (State::Pristine, Vec::new());
        let object = Object { id, kind, state, base, size, align, bytes, written: false, epoch: 0 };
        match reused {
            Some(_) => self[id] = object,
            None => self.records.push(object),
        }
        self.add_place(base, id);
        Ok(id)
    }

    fn add_place(&mut self, base: u64, id: ObjectId) {
        if self.places.len() > 2 * self.records.len() {
            let mut places = std::mem::take(&mut self.places);
            places.retain(|&(_, id)| self.get(id).is_some());
            self.places = places;
        }
        match self.places.last() {
            Some(&(last, _)) if last > base => {
                self.places.insert(self.places.partition_point(|&(start, _)| start < base), (base, id));
            }
            _ => self.places.push((base, id)),
        }
    }

    /// Brings a pristine object to life, with `byte` everywhere.
    pub fn materialise(&mut self, id: ObjectId, byte: Byte) -> Result<&mut [Byte]> {
        self.reserve(self[id].size)?;
        let object = &mut self[id];
        (object.bytes, object.state) = (vec![byte; object.size as usize], State::Live);
        Ok(&mut object.bytes)
    }

    /// Drops an object's contents, and leaves it pristine.
    pub fn reset(&mut self, id: ObjectId) {
        self.room += std::mem::take(&mut self[id].bytes).len() as u64;
        (self[id].state, self[id].written) = (State::Pristine, false);
    }

    pub fn destroy(&mut self, id: ObjectId) {
        self.reset(id);
        self[id].state = State::Dead;
        self.room += Self::RECORD_COST;
        self.dead.push_back(id);
    }

    /// The object, unless it died long ago or there is none.
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.records.get(id.record().wrapping_sub(1)).filter(|object| object.id == id)
    }

    /// The object that a pointer leads to: its own, or else the one that its address is in or just past.
    #[inline]
    pub fn find(&self, origin: Origin, address: u64) -> Option<&Object> {
        if origin.object() != ObjectId::NONE {
            return self.get(origin.object());
        }
        let after = self.places.partition_point(|&(base, _)| base <= address);
        self.get(self.places[after.checked_sub(1)?].1).filter(|object| object.offset_of(address, 0).is_some())
    }

    /// The addresses of the inputs that have been freed.
    pub fn dead_inputs(&self) -> impl Iterator<Item = u64> {
        self.dead
            .iter()
            .map(|&id| &self[id])
            .filter(|object| object.kind == Kind::Input)
            .map(|object| object.base)
    }

    /// The objects that are not dead.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.records.iter().filter(|object| object.state != State::Dead)
    }
}

impl std::ops::Index<ObjectId> for Memory {
    type Output = Object;

    #[inline]
    fn index(&self, id: ObjectId) -> &Object {
        &self.records[id.record() - 1]
    }
}

impl std::ops::IndexMut<ObjectId> for Memory {
    #[inline]
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.records[id.record() - 1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_reused_but_names_are_not() {
        let mut memory = Memory::new(64, 1 << 10);
        let first = memory.create(Kind::Heap, 8, Align::BYTE, None).unwrap();
        memory.destroy(first);
        for _ in 0..10 * Memory::REMEMBERED {
            let id = memory.create(Kind::Stack, 8, Align::BYTE, None).unwrap();
            assert_eq!(memory.find(Origin::NONE, memory[id].base + 8).map(|object| object.id), Some(id));
            memory.destroy(id);
        }
        assert!(memory.get(first).is_none());
        assert!(memory.records.len() + memory.places.len() < 4 * Memory::REMEMBERED);
    }
}

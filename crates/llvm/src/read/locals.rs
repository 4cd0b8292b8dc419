//! The names of one body's values and blocks, which may be used before they are defined.

use midge_ir::{Block, Type, Value};
use rustc_hash::FxHashMap;

use super::body::Body;
use super::cursor::{Id, Result};
use crate::ReadError;
use crate::build::{self, Target};
use crate::parallel::recycle;

/// What a local name stands for so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Local {
    Unknown,
    /// A value that has been used but not defined. It already has its handle and its type.
    Promised(Value),
    Value(Value),
    Block(Block),
}

/// A local name's place in the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot(usize);

/// The table of local names. Numbers take the even places, with no hashing, and other names the odd ones.
#[derive(Default)]
pub struct Locals<'a> {
    table: Vec<Local>,
    /// Most names fit in two words, which are quicker to hash and compare than text.
    short_names: FxHashMap<[u64; 2], Slot>,
    names: FxHashMap<Id<'a>, Slot>,
    /// Numbers from here on are treated as names, so that a gap cannot make the table large.
    dense_bound: usize,
    next_number: u64,
    /// The first use of each value that was promised.
    promises: Vec<(Slot, usize)>,
}

/// Two words that differ for any two names of from 1 to 15 bytes: the two ends, which may overlap, and the length.
#[inline]
fn packed(name: &[u8]) -> [u64; 2] {
    let length = name.len() as u64;
    if let (Some(&first), Some(&last)) = (name.first_chunk(), name.last_chunk()) {
        [u64::from_le_bytes(first), u64::from_le_bytes(last) & !0xff | length]
    } else if let (Some(&first), Some(&last)) = (name.first_chunk(), name.last_chunk()) {
        [u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last)), length]
    } else {
        [u32::from_le_bytes([name[0], name[name.len() / 2], name[name.len() - 1], 0]).into(), length]
    }
}

impl<'a> Locals<'a> {
    /// Forgets everything, ready for a body of `bytes`.
    pub fn reset(&mut self, bytes: usize) {
        self.table.clear();
        self.promises.clear();
        recycle(&mut self.short_names, bytes / 16);
        recycle(&mut self.names, bytes / 16);
        (self.dense_bound, self.next_number) = (bytes, 0);
    }

    #[inline(always)]
    pub fn slot(&mut self, id: Id<'a>) -> Slot {
        let slot = match id {
            Id::Number(number) if (number as usize) < self.dense_bound => Slot(2 * number as usize),
            _ => self.named_slot(id),
        };
        if slot.0 >= self.table.len() {
            self.table.resize(slot.0 + 64, Local::Unknown);
        }
        slot
    }

    #[inline]
    fn named_slot(&mut self, id: Id<'a>) -> Slot {
        let fresh = Slot(2 * (self.short_names.len() + self.names.len()) + 1);
        match id {
            Id::Text(name) if (1..16).contains(&name.len()) => {
                *self.short_names.entry(packed(&name)).or_insert(fresh)
            }
            _ => *self.names.entry(id).or_insert(fresh),
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Local {
        self.table[slot.0]
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, local: Local) {
        self.table[slot.0] = local;
    }

    /// Where the first value that was used but never defined stands.
    pub fn first_broken_promise(&self) -> Option<usize> {
        self.promises
            .iter()
            .find(|promise| matches!(self.get(promise.0), Local::Promised(_)))
            .map(|promise| promise.1)
    }

    /// The block that `target` names, once all have been defined.
    #[inline]
    pub fn block_at(&self, target: Target) -> build::Result<Block> {
        match self.get(Slot(target.key)) {
            Local::Block(block) => Ok(block),
            Local::Value(_) => Err(build::blame(target.at, "a name", "is a value, not a block")),
            _ => Err(build::blame(target.at, "a name", "is not defined")),
        }
    }
}

impl<'a> Body<'a, '_> {
    /// A `%name` that stands for a value of type `ty`.
    #[inline(always)]
    pub fn local(&mut self, ty: Type) -> Result<Value> {
        let at = self.at;
        let slot = self.mention()?;
        match self.locals.get(slot) {
            Local::Value(value) | Local::Promised(value) => {
                self.check_type(at, self.builder.function.ty(value), ty)?;
                Ok(value)
            }
            Local::Unknown => Ok(self.promise(slot, at, ty)),
            Local::Block(_) => Err(self.blame(at, "is a block, not a value")),
        }
    }

    /// The slot of the `%name` that comes next.
    #[inline(always)]
    fn mention(&mut self) -> Result<Slot> {
        match self.eat_numbered() {
            Some(number) => Ok(self.locals.slot(Id::Number(number))),
            None => self.named_mention(),
        }
    }

    #[inline(never)]
    fn named_mention(&mut self) -> Result<Slot> {
        let id = self.id()?;
        Ok(self.locals.slot(id))
    }

    #[inline(never)]
    fn promise(&mut self, slot: Slot, at: usize, ty: Type) -> Value {
        let value = self.builder.promise(ty);
        self.locals.set(slot, Local::Promised(value));
        self.locals.promises.push((slot, at));
        value
    }

    /// A `%name` that stands for a block.
    #[inline]
    pub fn label(&mut self) -> Result<Target> {
        if self.peek() != b'%' {
            return Err(self.expected("the name of a block"));
        }
        Ok(Target { at: self.at, key: self.mention()?.0 })
    }

    /// The slot of a definition at `at`. One without a name takes the next number.
    #[inline(always)]
    pub fn declare(&mut self, at: usize, id: Option<Id<'a>>) -> Result<Slot> {
        let id = id.filter(|id| !id.is_empty()).unwrap_or(Id::Number(self.locals.next_number as u32));
        if let Id::Number(number) = id {
            if u64::from(number) < self.locals.next_number {
                return Err(self.out_of_order(at));
            }
            self.locals.next_number = u64::from(number) + 1;
        }
        let slot = self.locals.slot(id);
        match self.locals.get(slot) {
            Local::Unknown | Local::Promised(_) => Ok(slot),
            _ => Err(self.blame(at, "is defined twice")),
        }
    }

    #[cold]
    fn out_of_order(&self, at: usize) -> Box<ReadError> {
        self.blame(at, &format!("is out of order: the next free number is {}", self.locals.next_number))
    }
}

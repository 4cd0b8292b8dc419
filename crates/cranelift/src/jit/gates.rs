//! A *gate* is what stands for a function when its address is taken: a jump to its newest version.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::memory::{Executable, Pages, append};
use crate::error::Error;
use crate::target::{RESOLVER_ROOM, Target};

/// What a gate is aligned to, unless its function asks for more, and how many such gates are made at a time.
const ALIGN: u64 = 16;
const BATCH: usize = 256;

#[derive(Clone)]
pub(super) struct Gate {
    pub address: usize,
    /// Where it and its neighbours lead.
    targets: Arc<[AtomicUsize]>,
    position: usize,
}

impl Gate {
    pub fn lead_to(&self, address: usize) {
        self.targets[self.position].store(address, Ordering::Release);
    }
}

/// The gates of a program. Their code is written once, so that none is ever unusable while another is made.
#[derive(Default)]
pub(super) struct Gates {
    spare: Vec<Gate>,
    pages: Pages,
    owned: Vec<(Executable, Arc<[AtomicUsize]>)>,
}

fn words(count: usize) -> Arc<[AtomicUsize]> {
    (0..count).map(|_| AtomicUsize::new(0)).collect()
}

impl Gates {
    /// A new gate. Its address is the function's, so it has the function's alignment.
    pub fn take(&mut self, machine: &dyn Target, align: u64) -> Result<Gate, Error> {
        if align > ALIGN {
            return Ok(self.make(machine, 1, align)?.swap_remove(0));
        }
        if self.spare.is_empty() {
            self.spare = self.make(machine, BATCH, ALIGN)?;
        }
        Ok(self.spare.pop().expect("there is a spare gate"))
    }

    fn make(&mut self, machine: &dyn Target, count: usize, align: u64) -> Result<Vec<Gate>, Error> {
        let (targets, mut bytes) = (words(count), Vec::new());
        let add = |target: &AtomicUsize| {
            append(&mut bytes, &machine.gate(target.as_ptr().expose_provenance()), align)
        };
        let starts: Vec<_> = targets.iter().map(add).collect();
        let memory = self.pages.executable(&bytes, align)?;
        let base = memory.address;
        self.owned.push((memory, Arc::clone(&targets)));
        let gate =
            |(position, start)| Gate { address: base + start, targets: Arc::clone(&targets), position };
        Ok(starts.into_iter().enumerate().rev().map(gate).collect())
    }

    /// The address of a gate for an `ifunc`, which asks `resolver` on the first call.
    pub fn resolving(&mut self, machine: &dyn Target, resolver: usize) -> Result<usize, Error> {
        let room = words(RESOLVER_ROOM);
        let slot = room.as_ptr().expose_provenance();
        let mut bytes = machine.gate(slot);
        let first_call = append(&mut bytes, &machine.resolving_gate(slot, resolver), ALIGN);
        let memory = self.pages.executable(&bytes, ALIGN)?;
        let address = memory.address;
        room[0].store(address + first_call, Ordering::Release);
        self.owned.push((memory, room));
        Ok(address)
    }
}

//! Removes the loads of spill slots whose values are still in registers, and the stores of values that are already there.
//!
//! The register allocator works on each piece of a value's life alone, and so leaves many of both. This is one pass
//! in the order of the code, which knows nothing at the start of a block that a later one leads to.

use super::effects::{Registers, only};
use super::frame::Frame;
use super::instruction::{Instruction, Operand, Register, op};
use super::listing::{Flow, Line, Listing};

/// The widest spill slot.
const SLOT_SIZE: i32 = 16;

/// Which registers hold the same 64 bits as a spill slot.
#[derive(Clone, Copy, Default)]
struct Copies {
    known: Registers,
    /// The slot of each known register.
    slots: [i32; 16],
}

impl Copies {
    fn those(&self, is_wanted: impl Fn(usize) -> bool) -> Registers {
        (0..16).fold(0, |all, register| all | Registers::from(is_wanted(register)) << register) & self.known
    }

    fn of(&self, slot: i32) -> Registers {
        self.those(|register| self.slots[register] == slot)
    }

    fn add(&mut self, register: Register, slot: i32) {
        self.known |= only(register);
        self.slots[usize::from(register)] = slot;
    }

    fn meet(self, other: &Self) -> Self {
        Self { known: self.those(|it| self.slots[it] == other.slots[it]) & other.known, ..self }
    }

    fn visit(&mut self, line: &mut Line, frame: &Frame) {
        let Instruction { opcode, is_wide, register, operand, .. } = line.instruction;
        match (opcode, operand, frame.spill_slot(operand)) {
            (op::MOVE, _, Some(slot)) if is_wide => {
                match self.of(slot) {
                    0 => {}
                    holders if holders & only(register) != 0 => line.remove(),
                    holders => {
                        let operand = Operand::Register(holders.trailing_zeros() as Register);
                        line.replace(Instruction { operand, ..line.instruction });
                    }
                }
                self.add(register, slot);
            }
            (op::STORE, _, Some(slot)) if is_wide && self.of(slot) & only(register) != 0 => line.remove(),
            (op::MOVE, Operand::Register(source), _) if is_wide && self.known & only(source) != 0 => {
                self.add(register, self.slots[usize::from(source)]);
            }
            (op::STORE, _, Some(slot)) if is_wide => {
                self.known &= !self.of(slot);
                self.add(register, slot);
            }
            (.., Some(slot)) => {
                let overlapped = self.those(|it| (slot..slot + SLOT_SIZE).contains(&self.slots[it]));
                self.known &= !(overlapped | line.effects.writes);
            }
            _ if line.flow == Flow::Epilogue => self.known = 0,
            _ => self.known &= !line.effects.writes,
        }
    }
}

/// Removes each store whose slot is overwritten before any other is touched. Taking out a reload often leaves one.
fn remove_overwritten(lines: &mut [Line], frame: &Frame) {
    let mut stored_next = None;
    for line in lines.iter_mut().rev() {
        let is_store = line.instruction.opcode == op::STORE && line.instruction.is_wide;
        match frame.spill_slot(line.instruction.operand) {
            slot @ Some(_) if is_store && slot == stored_next => line.remove(),
            slot @ Some(_) => stored_next = slot.filter(|_| is_store),
            // A debugger may look at the slot from the callee's frame.
            None if matches!(line.flow, Flow::Call(_)) => stored_next = None,
            None => {}
        }
    }
}

pub(super) fn remove(listing: &mut Listing, frame: &Frame) {
    if !listing.lines.iter().any(|line| frame.spill_slot(line.instruction.operand).is_some()) {
        return;
    }
    let mut on_entry = vec![None; listing.blocks.len()];
    for block in listing.labels() {
        listing.for_each_successor(block, |next| {
            if next <= block {
                on_entry[next as usize] = Some(Copies::default());
            }
        });
    }
    for block in listing.labels() {
        let mut copies = on_entry[block as usize].unwrap_or_default();
        let lines = &mut listing.lines[listing.blocks[block as usize].clone()];
        lines.iter_mut().for_each(|line| copies.visit(line, frame));
        remove_overwritten(lines, frame);
        listing.for_each_successor(block, |next| {
            let known = &mut on_entry[next as usize];
            *known = Some(known.map_or(copies, |known| known.meet(&copies)));
        });
    }
}

//! What debug information is told of the finished code.

use super::assemble::DWARF_NUMBERS;
use super::frame::Frame;
use super::instruction::{Operand, op};
use super::listing::{Flow, Line, Listing};
use crate::target::{Layout, Placed, PlacedKind};
use crate::x86::convention::FIRST_STACK_ARGUMENT;

/// The layout of `listing`. The `offsets` are those of its lines and of its end, or there are none.
pub(super) fn of(listing: &Listing, frame: &Frame, offsets: impl Iterator<Item = u32>) -> Layout {
    let placed = offsets.enumerate().map(|(at, offset)| match listing.lines.get(at) {
        Some(line) => Placed { origin: line.origin, offset, keeps: keeps(line), kind: kind_of(line, frame) },
        None => Placed { origin: u32::MAX, offset, keeps: 0, kind: PlacedKind::Other },
    });
    let mut instructions: Vec<_> = placed.collect();
    if !instructions.is_empty() {
        // Where control can also come from elsewhere, nothing is known.
        let mut join =
            |next: u32| instructions[listing.blocks[next as usize].start.saturating_sub(1)].keeps = 0;
        for block in listing.labels() {
            listing.for_each_successor(block, |next| {
                if next != block + 1 {
                    join(next);
                }
            });
        }
    }
    Layout { instructions, frame_pointer: -FIRST_STACK_ARGUMENT }
}

fn keeps(line: &Line) -> u32 {
    if line.flow == Flow::Epilogue || !line.flow.falls_through() {
        return 0;
    }
    let kept =
        DWARF_NUMBERS.iter().enumerate().filter(|&(register, _)| line.effects.writes >> register & 1 == 0);
    kept.fold(0, |all, (_, number)| all | 1 << number)
}

fn kind_of(line: &Line, frame: &Frame) -> PlacedKind {
    let operand = line.instruction.operand;
    match (line.flow, line.instruction.opcode, operand) {
        (Flow::Call(_), ..) => PlacedKind::Call,
        (Flow::Next, op::MOVE | 0x0f6f, Operand::Register(_)) => PlacedKind::Copy,
        _ if frame.spill_slot(operand).is_some() => PlacedKind::Copy,
        _ => PlacedKind::Other,
    }
}

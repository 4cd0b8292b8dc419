//! What debug information is told of the finished code.

use super::assemble::DWARF_NUMBERS;
use super::frame::Frame;
use super::instruction::{Operand, op};
use super::listing::{Flow, Line, Listing};
use crate::lower::arguments::FIRST_STACK_ARGUMENT;
use crate::target::{Edge, Layout, Placed, PlacedKind};

/// The layout of `listing`. The `offsets` are those of its lines and of its end, or there are none.
pub(super) fn of(listing: &Listing, frame: &Frame, offsets: impl Iterator<Item = u32>) -> Layout {
    let placed = offsets.enumerate().map(|(at, offset)| {
        let line = listing.lines.get(at);
        Placed {
            origin: line.map_or(u32::MAX, |line| line.origin),
            offset,
            keeps: line.map_or(0, keeps),
            stores: line.and_then(|line| stores(line, frame)),
            ends_run: line.is_none_or(|line| !line.flow.falls_through()),
            kind: line.map_or(PlacedKind::Other, |line| kind_of(line, frame)),
        }
    });
    let mut instructions: Vec<_> = placed.collect();
    let edges = if instructions.is_empty() { Vec::new() } else { edges(listing, &mut instructions) };
    Layout {
        instructions,
        edges,
        frame_pointer: -FIRST_STACK_ARGUMENT,
        exits_early: frame.early_exit.is_some(),
    }
}

/// The edges of `listing`. A run of `instructions` is ended wherever one of them falls into a join.
fn edges(listing: &Listing, instructions: &mut [Placed]) -> Vec<Edge> {
    let (mut ways_in, mut edges) = (vec![0; listing.blocks.len()], Vec::new());
    listing.labels().for_each(|block| listing.for_each_successor(block, |next| ways_in[next as usize] += 1));
    for block in listing.labels() {
        let from = listing.blocks[block as usize].end - 1;
        let last = &mut instructions[from];
        last.ends_run |= ways_in.get(block as usize + 1) != Some(&1);
        listing.for_each_successor(block, |next| {
            if next != block + 1 || last.ends_run {
                let (to, ways_in) = (listing.blocks[next as usize].start as u32, ways_in[next as usize]);
                edges.push(Edge { from: from as u32, to, ways_in });
            }
        });
    }
    edges
}

fn stores(line: &Line, frame: &Frame) -> Option<(i64, i64)> {
    let start = i64::from(frame.spill_slot(line.instruction.operand)? - frame.size) - FIRST_STACK_ARGUMENT;
    match line.instruction.opcode {
        0x88 | op::STORE => Some((start, start + 8)),
        // The stores of vector registers.
        0x0f11 | 0x0f29 | 0x0f7e | 0x0f7f | 0x0fd6 => Some((start, start + 16)),
        _ => None,
    }
}

fn keeps(line: &Line) -> u32 {
    if line.flow == Flow::Epilogue {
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

//! What debug information is told of the finished code.
//!
//! Constants lie among the instructions. Nothing leads to one, so to take it for an instruction can only hide a variable.

use super::frames::POP_FRAME;
use super::words::{self, CALL, CALL_REGISTER, DISTANCE, JUMP, JUMP_TO_REGISTER, RETURN, SP};
use crate::lower::arguments::FIRST_STACK_ARGUMENT;
use crate::target::{Edge, Emitted, Layout, Placed, PlacedKind};

/// `x19` to `x29`.
const KEPT_BY_CALLS: u32 = 0x3ff8_0000;

/// The layout of `bytes`, which are the finished form of `emitted`. It has instructions only if it `is_described`.
pub(super) fn of(bytes: &[u8], emitted: &Emitted, is_described: bool) -> Layout {
    let mut layout = Layout {
        instructions: Vec::new(),
        edges: Vec::new(),
        frame_pointer: -FIRST_STACK_ARGUMENT,
        exits_early: false,
    };
    if !is_described {
        return layout;
    }
    let frame = emitted.code.buffer.frame_layout().expect("Cranelift describes each frame");
    let stack_pointer = layout.frame_pointer - i64::from(frame.frame_to_fp_offset);
    let all = (0..bytes.len()).step_by(4).map(|at| placed(words::read(bytes, at), at as u32, stack_pointer));
    layout.instructions =
        all.chain([Placed { origin: u32::MAX, ..placed(RETURN, bytes.len() as u32, 0) }]).collect();

    let to_pads = emitted
        .calls
        .iter()
        .filter_map(|call| Some((call.return_address as usize - 4, call.handler?.landing_pad as usize)));
    let jumps = (0..bytes.len()).step_by(4).flat_map(|at| targets(bytes, at).map(move |to| (at, to)));
    let mut ways: Vec<_> = jumps
        .chain(to_pads)
        .filter(|&(_, to)| to < bytes.len())
        .map(|(from, to)| (from / 4, to / 4))
        .collect();
    // A run ends where it falls into a join.
    for at in 0..ways.len() {
        if let Some(before) = ways[at].1.checked_sub(1)
            && !std::mem::replace(&mut layout.instructions[before].ends_run, true)
        {
            ways.push((before, before + 1));
        }
    }
    ways.sort_unstable();
    let mut ways_in = vec![0; layout.instructions.len()];
    ways.iter().for_each(|&(_, to)| ways_in[to] += 1);
    layout.edges = ways
        .into_iter()
        .map(|(from, to)| Edge { from: from as u32, to: to as u32, ways_in: ways_in[to] })
        .collect();
    layout
}

/// Where the instruction at `offset` may jump to. A jump through a register is followed by its table, if it has one.
fn targets(bytes: &[u8], offset: usize) -> impl Iterator<Item = usize> {
    let (word, table) = (words::read(bytes, offset), offset + 4);
    let end = if words::without_base(word) == JUMP_TO_REGISTER { bytes.len() } else { table };
    let entries = (table..end).step_by(4).map_while(move |at| {
        let to = table.checked_add_signed(words::read(bytes, at) as i32 as isize)?;
        (to < bytes.len() && to.is_multiple_of(4)).then_some(to)
    });
    words::target(word, offset).into_iter().chain(entries)
}

/// The instruction `word` at `offset`, in a frame whose `stack_pointer` is so far from the canonical frame address.
fn placed(word: u32, offset: u32, stack_pointer: i64) -> Placed {
    let (is_access, is_load) = (word >> 25 & 0b101 == 0b100, word >> 22 & 1 == 1);
    let (is_in_frame, but) = (is_access && words::base(word) == SP, |register: u32| !(1 << register));
    let is_call = word & !DISTANCE == CALL || words::without_base(word) == CALL_REGISTER;
    // A store of one register, to a scaled offset.
    let size =
        (word & 0x3b40_0000 == 0x3900_0000).then(|| if word >> 23 & 1 == 1 { 16 } else { 1 << (word >> 30) });
    let keeps = match word >> 25 & 0b1110 {
        _ if is_call => KEPT_BY_CALLS,
        _ if word == POP_FRAME || word & 0xff80_03ff == 0x9100_03ff => 0,
        0b1010 if word >> 20 != 0xd53 => u32::MAX,
        _ if is_access && size.is_some_and(|size| size < 16) => u32::MAX,
        // A pair has a second register, and an exclusive store has one for its status.
        _ if is_access && word >> 28 & 1 == 0 => {
            but(words::destination(word)) & but(words::second(word)) & but(word >> 16 & 31)
        }
        _ => but(words::destination(word)),
    };
    let stores = size.map_or((i64::MIN, i64::MAX), |size| {
        let start = stack_pointer + i64::from(word >> 10 & 0xfff) * size;
        (start, start + size)
    });
    Placed {
        origin: offset,
        offset,
        keeps,
        stores: (is_in_frame && !is_load).then_some(stores),
        ends_run: word == RETURN
            || word & !DISTANCE == JUMP
            || words::without_base(word) == JUMP_TO_REGISTER
            || word >> 16 == 0,
        kind: match () {
            _ if is_call => PlacedKind::Call,
            _ if is_in_frame || word & 0x7fe0_ffe0 == 0x2a00_03e0 || word & 0xffe0_fc00 == 0x4ea0_1c00 => {
                PlacedKind::Copy
            }
            _ => PlacedKind::Other,
        },
    }
}

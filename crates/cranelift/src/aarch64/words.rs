//! The few instructions that are written or recognised here. Each is one little-endian word.

use std::ops::Range;

pub(super) const NOP: u32 = 0xd503_201f;
pub(super) const RETURN: u32 = 0xd65f_03c0;

/// `b` and `bl`, without their distances.
pub(super) const JUMP: u32 = 0x1400_0000;
pub(super) const CALL: u32 = 0x9400_0000;
pub(super) const DISTANCE: u32 = 0x03ff_ffff;

/// `br` and `blr`, without their registers.
pub(super) const JUMP_TO_REGISTER: u32 = 0xd61f_0000;
pub(super) const CALL_REGISTER: u32 = 0xd63f_0000;

/// The number of the stack pointer as a base.
pub(super) const SP: u32 = 31;

pub(super) fn read(code: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(*code[offset..].first_chunk().expect("the instruction is within the code"))
}

pub(super) fn write(code: &mut [u8], offset: usize, word: u32) {
    code[offset..][..4].copy_from_slice(&word.to_le_bytes());
}

pub(super) fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The register that an instruction loads, stores or computes.
pub(super) fn destination(word: u32) -> u32 {
    word & 31
}

/// The register of its address, or its first operand.
pub(super) fn base(word: u32) -> u32 {
    word >> 5 & 31
}

/// The second register of a pair.
pub(super) fn second(word: u32) -> u32 {
    word >> 10 & 31
}

/// `word` with no [`base`].
pub(super) fn without_base(word: u32) -> u32 {
    word & !(31 << 5)
}

/// `mov x<to>, x<from>`
pub(super) fn copy(to: u32, from: u32) -> u32 {
    0xaa00_03e0 | from << 16 | to
}

/// Where the jump or conditional branch `word`, which is at `offset`, may go.
pub(super) fn target(word: u32, offset: usize) -> Option<usize> {
    let (lowest, bits) = match word >> 24 {
        0x14..=0x17 => (0, 26),
        // `b.cond`, `cbz` and `cbnz`
        0x54 | 0x34 | 0x35 | 0xb4 | 0xb5 => (5, 19),
        // `tbz` and `tbnz`
        0x36 | 0x37 | 0xb6 | 0xb7 => (5, 14),
        _ => return None,
    };
    let distance = (word << (32 - lowest - bits)) as i32 >> (32 - bits);
    offset.checked_add_signed(4 * distance as isize)
}

/// The words of the code that `word`, which has this `index` there, loads a constant from. Cranelift puts those further on.
pub(super) fn literal(word: u32, index: usize) -> Option<Range<usize>> {
    let length = match word >> 24 {
        0x18 | 0x1c => 1,
        0x58 | 0x5c => 2,
        0x9c => 4,
        _ => return None,
    };
    let start = index + (word >> 5 & 0x7ffff) as usize;
    Some(start..start + length)
}

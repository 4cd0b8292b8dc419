//! Filling the holes in machine code, and changing the instructions around them to suit where a symbol ends up.

use object::elf;

use crate::chunk::Reference;

/// How far from the code a symbol may end up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Within a 32-bit offset.
    Near,
    /// Anywhere, so that its address has to be loaded from a table.
    Far,
}

/// Makes the instruction whose offset is at `hole` load an address from that place, where it computed the place's.
pub(crate) fn load_address_instead(code: &mut [u8], hole: usize) {
    const LEA: u8 = 0x8d;
    const MOV: u8 = 0x8b;
    assert_eq!(std::mem::replace(&mut code[hole - 2], MOV), LEA);
}

/// Cranelift loads `memcpy`'s address as a 64-bit number to copy an argument, which is not position-independent.
/// This makes the instruction whose number is at `hole` compute the address, and gives its new hole and addend.
pub(crate) fn compute_address_instead(code: &mut [u8], hole: usize) -> (usize, i64) {
    let (is_high, register) = (code[hole - 2] & 1, code[hole - 1] & 7);
    // nop; lea register, [rip + offset]
    code[hole - 2..hole + 4].copy_from_slice(&[
        0x0f,
        0x1f,
        0x00,
        0x48 | is_high << 2,
        0x8d,
        5 | register << 3,
    ]);
    (hole + 4, -4)
}

/// Readies the instruction or data around `hole` for a linker, and gives the type of its relocation.
pub(crate) fn elf_relocation(bytes: &mut [u8], hole: usize, reference: Reference, reach: Reach) -> u32 {
    match (reference, reach) {
        (Reference::Call, _) => elf::R_X86_64_PLT32,
        (Reference::Address | Reference::CallThrough, Reach::Near) => elf::R_X86_64_PC32,
        (Reference::Address | Reference::CallThrough, Reach::Far) => {
            load_address_instead(bytes, hole);
            elf::R_X86_64_REX_GOTPCRELX
        }
        (Reference::ThreadLocal, _) => elf::R_X86_64_TLSGD,
        (Reference::Pointer, _) => elf::R_X86_64_64,
    }
}

/// Points the instruction whose offset is at `hole` at `target`, in the same `code`.
pub(crate) fn point_at(code: &mut [u8], hole: usize, target: usize, addend: i64) {
    let distance = i32::try_from(target as i64 + addend - hole as i64).expect("an image is under 2 GiB");
    code[hole..hole + 4].copy_from_slice(&distance.to_le_bytes());
}

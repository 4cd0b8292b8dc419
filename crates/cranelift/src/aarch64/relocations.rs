//! Filling the holes in machine code, and changing the instructions there to suit where a symbol ends up.
//!
//! Cranelift computes an address by `adrp` and `add`, the first of which has the hole.

use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, elf};

use super::AArch64;
use super::words::{self, CALL, CALL_REGISTER, DISTANCE, JUMP_TO_REGISTER, NOP, SP};
use crate::chunk::{Reference, Relocation};
use crate::target::{ElfRelocations, Linking, Reach, ThreadOffset};
use crate::unit::Unit;

const R_AARCH64_PLT32: u32 = 314;

/// The register that a call may change on its way.
const SCRATCH: u32 = 16;

/// Makes the pair of instructions at `hole` load a word from the place whose address it computed.
fn load_instead(code: &mut [u8], hole: usize) {
    words::write(code, hole + 4, 0xf940_0000 | words::read(code, hole + 4) & 0x3ff);
}

/// Makes that pair give a number of 32 bits, by `movz` and `movk`.
fn take_number_instead(code: &mut [u8], hole: usize) {
    let register = words::destination(words::read(code, hole));
    words::write(code, hole, 0xd2a0_0000 | register);
    words::write(code, hole + 4, 0xf280_0000 | register);
}

/// `ldr x16` from so many `words` further on.
fn load_scratch(words: u32) -> u32 {
    0x5800_0000 | words << 5 | SCRATCH
}

fn with_addresses(instructions: &[u32], addresses: &[usize]) -> Vec<u8> {
    words::bytes_of(instructions)
        .into_iter()
        .chain(addresses.iter().flat_map(|address| address.to_le_bytes()))
        .collect()
}

impl Linking for AArch64 {
    fn new_object(&self, _: &Unit) -> Object<'static> {
        Object::new(BinaryFormat::Elf, Architecture::Aarch64, Endianness::Little)
    }

    fn elf_machine(&self) -> u16 {
        elf::EM_AARCH64
    }

    fn describes_thread_locals(&self) -> bool {
        false
    }

    /// Linkers rewrite instructions around the errata of Cortex-A53, and must not take a constant for some. The entries of a
    /// jump table are too small to look like any that they rewrite.
    fn mapping_symbols(&self, code: &[u8]) -> Vec<(usize, &'static str)> {
        let (mut is_data, mut symbols) = (vec![false; code.len() / 4], Vec::new());
        for index in 0..is_data.len() {
            if index == 0 || is_data[index] != is_data[index - 1] {
                symbols.push((4 * index, if is_data[index] { "$d" } else { "$x" }));
            }
            if !is_data[index]
                && let Some(constant) = words::literal(words::read(code, 4 * index), index)
            {
                is_data[constant].fill(true);
            }
        }
        symbols
    }

    fn largest_image(&self) -> usize {
        1 << 27
    }

    fn data_relocation(&self, reference: Reference) -> u32 {
        match reference {
            Reference::Pointer => elf::R_AARCH64_ABS64,
            Reference::Distance | Reference::IndirectDistance => elf::R_AARCH64_PREL32,
            Reference::SectionOffset => elf::R_AARCH64_ABS32,
            Reference::LongDistance => elf::R_AARCH64_PREL64,
            _ => unreachable!("no data makes a reference like {reference:?}"),
        }
    }

    fn elf_relocation(&self, bytes: &mut [u8], hole: &Relocation, reach: Reach) -> ElfRelocations {
        let types: &[u32] = match (hole.reference, reach) {
            (Reference::Call, _) if words::read(bytes, hole.offset) == CALL => &[elf::R_AARCH64_CALL26],
            (Reference::Call, _) => &[elf::R_AARCH64_JUMP26],
            (Reference::Address | Reference::CallThrough, Reach::Near) => {
                &[elf::R_AARCH64_ADR_PREL_PG_HI21, elf::R_AARCH64_ADD_ABS_LO12_NC]
            }
            (Reference::Address | Reference::CallThrough, Reach::Far) => {
                load_instead(bytes, hole.offset);
                &[elf::R_AARCH64_ADR_GOT_PAGE, elf::R_AARCH64_LD64_GOT_LO12_NC]
            }
            (Reference::CallDistance, Reach::Near) => &[elf::R_AARCH64_PREL32],
            (Reference::CallDistance, Reach::Far) => &[R_AARCH64_PLT32],
            (Reference::ThreadLocal, _) => &[
                elf::R_AARCH64_TLSDESC_ADR_PAGE21,
                elf::R_AARCH64_TLSDESC_LD64_LO12,
                elf::R_AARCH64_TLSDESC_ADD_LO12,
                elf::R_AARCH64_TLSDESC_CALL,
            ],
            (Reference::ThreadOffset(ThreadOffset::Loaded), _) => {
                load_instead(bytes, hole.offset);
                &[elf::R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21, elf::R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC]
            }
            (Reference::ThreadOffset(ThreadOffset::Fixed), _) => {
                take_number_instead(bytes, hole.offset);
                &[elf::R_AARCH64_TLSLE_MOVW_TPREL_G1, elf::R_AARCH64_TLSLE_MOVW_TPREL_G0_NC]
            }
            (reference, _) => &[self.data_relocation(reference)],
        };
        (hole.offset..).step_by(4).zip(types).map(|(offset, &ty)| (offset, ty, hole.addend)).collect()
    }

    fn point_at(&self, image: &mut [u8], hole: usize, reference: Reference, place: usize) {
        let (word, distance) = (words::read(image, hole), place.wrapping_sub(hole) as u32);
        let filled = match reference {
            Reference::Call => word | distance >> 2 & DISTANCE,
            // An image starts at a page.
            Reference::Address => {
                load_instead(image, hole);
                words::write(
                    image,
                    hole + 4,
                    words::read(image, hole + 4) | (place as u32 & 0xfff) >> 3 << 10,
                );
                let pages = (place >> 12).wrapping_sub(hole >> 12) as u32;
                word | (pages & 3) << 29 | (pages >> 2 & 0x7_ffff) << 5
            }
            _ => distance,
        };
        words::write(image, hole, filled);
    }

    fn far_jump(&self, address: usize) -> Vec<u8> {
        with_addresses(&[load_scratch(2), JUMP_TO_REGISTER | SCRATCH << 5], &[address])
    }

    fn gate(&self, slot: usize) -> Vec<u8> {
        // The second is `ldar x16, [x16]`.
        with_addresses(&[load_scratch(4), 0xc8df_fe10, JUMP_TO_REGISTER | SCRATCH << 5, NOP], &[slot])
    }

    fn resolving_gate(&self, slot: usize, resolver: usize) -> Vec<u8> {
        const LOAD: u32 = 1 << 22;
        // `stp` of the registers that may hold arguments, and of the return address.
        let pair = |opcode: u32, [first, second]: [u32; 2], steps: u32| {
            opcode | steps << 15 | second << 10 | SP << 5 | first
        };
        let general = [[0, 1], [2, 3], [4, 5], [6, 7], [8, 30]]
            .into_iter()
            .zip(0..)
            .map(|(both, at)| pair(0xa900_0000, both, 2 * at));
        let stores: Vec<_> =
            general.chain((0..4).map(|at| pair(0xad00_0000, [2 * at, 2 * at + 1], 5 + 2 * at))).collect();
        let after = stores.len() as u32 + 2;
        let mut code = vec![0xd103_43ff]; // sub sp, sp, #208
        code.extend(&stores);
        // The resolver is told of no optional feature: `mov x0, #0`. The fifth is `stlr x0, [x16]`.
        code.extend([
            0xd280_0000,
            load_scratch(after + 6),
            CALL_REGISTER | SCRATCH << 5,
            load_scratch(after + 6),
            0xc89f_fe00,
            words::copy(SCRATCH, 0),
        ]);
        code.extend(stores.iter().map(|store| store | LOAD));
        code.extend([0x9103_43ff, JUMP_TO_REGISTER | SCRATCH << 5, NOP]); // add sp, sp, #208
        with_addresses(&code, &[resolver, slot])
    }
}

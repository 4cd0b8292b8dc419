//! Filling the holes in machine code, and changing the instructions around them to suit where a symbol ends up.

use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, elf};
use smallvec::smallvec;

use super::{X86, stubs};
use crate::chunk::{Reference, Relocation};
use crate::target::{ElfRelocations, Linking, Reach, ThreadOffset};
use crate::unit::Unit;

const LEA: u8 = 0x8d;

/// Makes the instruction whose offset is at `hole` load a word from that place, where it computed the place's address.
fn load_instead(code: &mut [u8], hole: usize) {
    assert_eq!(std::mem::replace(&mut code[hole - 2], 0x8b), LEA);
}

/// Makes that instruction give the number in the hole.
fn take_number_instead(code: &mut [u8], hole: usize) {
    let [prefix, LEA, operands] = code[hole - 3..hole] else {
        unreachable!("an address is computed by `lea`")
    };
    code[hole - 3..hole].copy_from_slice(&[0x48 | prefix >> 2 & 1, 0xc7, 0xc0 | operands >> 3 & 7]);
}

impl Linking for X86 {
    fn new_object(&self, unit: &Unit) -> Object<'static> {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        // Every return matches a call, so a shadow stack needs nothing but this note.
        let has_shadow_stack = unit.module.flag("cf-protection-return").is_some_and(|value| value != 0);
        let features = (u32::from(unit.marks_branch_targets) * elf::GNU_PROPERTY_X86_FEATURE_1_IBT)
            | (u32::from(has_shadow_stack) * elf::GNU_PROPERTY_X86_FEATURE_1_SHSTK);
        if features != 0 {
            object.add_elf_gnu_property_u32(elf::GNU_PROPERTY_X86_FEATURE_1_AND, features);
        }
        object
    }

    fn elf_machine(&self) -> u16 {
        elf::EM_X86_64
    }

    fn describes_thread_locals(&self) -> bool {
        true
    }

    fn mapping_symbols(&self, _: &[u8]) -> Vec<(usize, &'static str)> {
        Vec::new()
    }

    fn largest_image(&self) -> usize {
        1 << 31
    }

    fn data_relocation(&self, reference: Reference) -> u32 {
        match reference {
            Reference::Pointer => elf::R_X86_64_64,
            Reference::Distance | Reference::IndirectDistance => elf::R_X86_64_PC32,
            Reference::ThreadLocalOffset => elf::R_X86_64_DTPOFF64,
            Reference::SectionOffset => elf::R_X86_64_32,
            Reference::LongDistance => elf::R_X86_64_PC64,
            _ => unreachable!("only instructions make a reference like {reference:?}"),
        }
    }

    fn elf_relocation(&self, bytes: &mut [u8], hole: &Relocation, reach: Reach) -> ElfRelocations {
        let ty = match (hole.reference, reach) {
            (Reference::Call | Reference::CallDistance, _) => elf::R_X86_64_PLT32,
            (Reference::CallFromTable, _) => elf::R_X86_64_GOTPCRELX,
            (Reference::Address | Reference::CallThrough, Reach::Near) => elf::R_X86_64_PC32,
            (Reference::Address | Reference::CallThrough, Reach::Far) => {
                load_instead(bytes, hole.offset);
                elf::R_X86_64_REX_GOTPCRELX
            }
            (Reference::ThreadLocal, _) => elf::R_X86_64_TLSGD,
            (Reference::ThreadOffset(ThreadOffset::Loaded), _) => {
                load_instead(bytes, hole.offset);
                elf::R_X86_64_GOTTPOFF
            }
            (Reference::ThreadOffset(ThreadOffset::Fixed), _) => {
                take_number_instead(bytes, hole.offset);
                return smallvec![(hole.offset, elf::R_X86_64_TPOFF32, 0)];
            }
            (reference, _) => self.data_relocation(reference),
        };
        smallvec![(hole.offset, ty, hole.addend)]
    }

    fn point_at(&self, image: &mut [u8], hole: usize, reference: Reference, place: usize) {
        if reference == Reference::Address {
            load_instead(image, hole);
        }
        let distance = i32::try_from(place.wrapping_sub(hole) as isize).expect("an image is under 2 GiB");
        image[hole..hole + 4].copy_from_slice(&distance.to_le_bytes());
    }

    fn far_jump(&self, address: usize) -> Vec<u8> {
        // mov r11, address; jmp r11
        [&[0x49, 0xbb][..], &address.to_le_bytes(), &[0x41, 0xff, 0xe3]].concat()
    }

    fn gate(&self, slot: usize) -> Vec<u8> {
        // mov r11, slot; jmp [r11]
        [&[0x49, 0xbb][..], &slot.to_le_bytes(), &[0x41, 0xff, 0x23]].concat()
    }

    fn resolving_gate(&self, slot: usize, resolver: usize) -> Vec<u8> {
        // pop rsi; pop rsi; pop rdi
        let finish = [&[0x5e, 0x5e, 0x5f][..], &self.gate(slot)].concat();
        [
            // push rdi; push rsi; push rsi, which aligns the stack
            &[0x57, 0x56, 0x56][..],
            &[0x48, 0xbf], // mov rdi, resolver
            &resolver.to_le_bytes(),
            &[0x48, 0xbe], // mov rsi, slot
            &slot.to_le_bytes(),
            &[0xe8, finish.len() as u8, 0, 0, 0], // call the stub that follows
            &finish,
            &stubs::preserving(0).routine().code.bytes,
        ]
        .concat()
    }
}

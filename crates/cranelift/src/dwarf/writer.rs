//! A section of DWARF while it is written, with the holes that are left for addresses.

use gimli::leb128::write::Leb128;
use gimli::write::{Address, EndianVec, RelocateWriter, Relocation, Writer};
use gimli::{LittleEndian, SectionId};

const HAS_ROOM: &str = "a vector has room";

#[derive(Clone)]
pub(crate) struct SectionWriter {
    bytes: EndianVec<LittleEndian>,
    holes: Vec<Relocation>,
}

impl SectionWriter {
    pub fn into_parts(self) -> (Vec<u8>, Vec<Relocation>) {
        (self.bytes.into_vec(), self.holes)
    }

    pub(super) fn position(&self) -> usize {
        self.len()
    }

    pub(super) fn append(&mut self, bytes: &[u8]) {
        self.write(bytes).expect(HAS_ROOM);
    }

    pub(super) fn unsigned(&mut self, number: u64) {
        self.append(Leb128::unsigned(number).bytes());
    }

    /// Appends `bytes` after their number.
    pub(super) fn counted(&mut self, bytes: &[u8]) {
        self.unsigned(bytes.len() as u64);
        self.append(bytes);
    }

    pub(super) fn address(&mut self, address: Address) {
        self.write_address(address, 8).expect(HAS_ROOM);
    }

    pub(super) fn offset(&mut self, section: SectionId, offset: usize) {
        self.write_offset(offset, section, 4).expect(HAS_ROOM);
    }

    pub(super) fn patch(&mut self, position: usize, word: u32) {
        self.write_u32_at(position, word).expect("the word has been written");
    }

    /// Fills in the length in the header at `start`, whose contents end here.
    pub(super) fn set_length(&mut self, start: usize) {
        self.patch(start, (self.len() - start - 4) as u32);
    }
}

impl Default for SectionWriter {
    fn default() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), holes: Vec::new() }
    }
}

impl RelocateWriter for SectionWriter {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, hole: Relocation) {
        self.holes.push(hole);
    }
}

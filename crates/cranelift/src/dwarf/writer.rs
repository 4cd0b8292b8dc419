//! A section that gimli writes, with the holes that it leaves for addresses.

use gimli::LittleEndian;
use gimli::write::{EndianVec, RelocateWriter, Relocation};

#[derive(Clone)]
pub(crate) struct SectionWriter {
    bytes: EndianVec<LittleEndian>,
    holes: Vec<Relocation>,
}

impl SectionWriter {
    pub fn into_parts(self) -> (Vec<u8>, Vec<Relocation>) {
        (self.bytes.into_vec(), self.holes)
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

//! DWARF, as gimli writes it.

mod writer;

pub(crate) use writer::SectionWriter;

//! Range lists and location lists. Each is written when it is made, in the encoding of DWARF 4 or 5.

use std::ops::Range;

use gimli::SectionId;

use super::expression::Expression;
use super::tree::Value;
use super::{Referent, SectionWriter, Version};

/// The lists of one kind. All units share them.
pub(super) struct Lists {
    id: SectionId,
    version: Version,
    section: SectionWriter,
}

impl Lists {
    pub fn of_ranges(version: Version) -> Self {
        let id = if version == Version::Four { SectionId::DebugRanges } else { SectionId::DebugRngLists };
        Self { id, version, section: SectionWriter::default() }
    }

    pub fn of_locations(version: Version) -> Self {
        let id = if version == Version::Four { SectionId::DebugLoc } else { SectionId::DebugLocLists };
        Self { id, version, section: SectionWriter::default() }
    }

    /// Adds a list of ranges in the function at `start`. Those of a location list have expressions.
    pub fn add<'a>(
        &mut self,
        start: Referent,
        entries: impl Iterator<Item = (Range<u32>, Option<&'a Expression>)>,
    ) -> Value {
        let (list, section) = (self.begin(), &mut self.section);
        match self.id {
            SectionId::DebugRngLists => section.append(&[gimli::DW_RLE_base_address.0]),
            SectionId::DebugLocLists => section.append(&[gimli::DW_LLE_base_address.0]),
            _ => section.append(&u64::MAX.to_le_bytes()),
        }
        section.address(start.address(0));
        for (range, expression) in entries.filter(|(range, _)| !range.is_empty()) {
            let (ends, bytes) = ([range.start, range.end].map(u64::from), expression.map(Expression::bytes));
            if self.version == Version::Five {
                // Both kinds of list have the same code for this.
                section.append(&[gimli::DW_RLE_offset_pair.0]);
                ends.into_iter().for_each(|offset| section.unsigned(offset));
                bytes.into_iter().for_each(|bytes| section.counted(bytes));
            } else if let Ok(length) = u16::try_from(bytes.map_or(0, <[u8]>::len)) {
                section.append(ends.map(u64::to_le_bytes).as_flattened());
                if let Some(bytes) = bytes {
                    section.append(&length.to_le_bytes());
                    section.append(bytes);
                }
            }
        }
        self.end();
        list
    }

    /// Adds the list of whole `functions`, each with its length. Both ends of a range are relocated, so that it is empty if the linker
    /// discards its function.
    pub fn add_functions(&mut self, functions: &[(Referent, u32)]) -> Value {
        let (list, section) = (self.begin(), &mut self.section);
        for &(start, length) in functions {
            if self.version == Version::Five {
                section.append(&[gimli::DW_RLE_start_length.0]);
                section.address(start.address(0));
                section.unsigned(length.into());
            } else {
                [0, length].into_iter().for_each(|offset| section.address(start.address(offset)));
            }
        }
        self.end();
        list
    }

    fn begin(&mut self) -> Value {
        if self.version == Version::Five && self.section.position() == 0 {
            // The length, the version, the sizes of an address and of a segment, and the number of offsets.
            self.section.append(&[0, 0, 0, 0, 5, 0, 8, 0, 0, 0, 0, 0]);
        }
        Value::Offset(self.id, self.section.position())
    }

    fn end(&mut self) {
        self.section.append(if self.version == Version::Five { &[0] } else { &[0; 16] });
    }

    pub fn finish(mut self) -> (SectionId, SectionWriter) {
        if self.version == Version::Five && self.section.position() > 0 {
            self.section.set_length(0);
        }
        (self.id, self.section)
    }
}

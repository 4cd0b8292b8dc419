//! `.eh_frame`: for each instruction of each routine, where the caller's registers are.

use gimli::write::{Address, EhFrame, FrameDescriptionEntry, FrameTable, RelocationTarget};
use gimli::{DW_EH_PE_indirect, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DwEhPe};
use rustc_hash::FxHashMap;

use crate::chunk::{Routine, Symbol};
use crate::dwarf::SectionWriter;
use crate::target::Target;

/// A pointer that is a 32-bit distance from where it is stored.
const DISTANCE: DwEhPe = DwEhPe(DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0);

/// The same, to a word that holds the address.
pub(super) const INDIRECT_DISTANCE: DwEhPe = DwEhPe(DW_EH_PE_indirect.0 | DISTANCE.0);

/// What the table holds the distance to.
#[derive(Clone, Copy)]
pub(crate) enum Referent<'a> {
    /// The code of the routine at this position.
    Code(usize),
    /// The table of handlers of the routine at this position.
    Handlers(usize),
    /// A word that holds the address of this personality function.
    Personality(&'a Symbol),
}

/// The table for `routines`, and the offset of each 32-bit distance that has to be filled in.
pub(crate) fn frame_table<'a>(
    target: &dyn Target,
    routines: impl IntoIterator<Item = &'a Routine>,
) -> (Vec<u8>, Vec<(usize, Referent<'a>)>) {
    let (mut table, mut referents, mut common) = (FrameTable::default(), Vec::new(), FxHashMap::default());
    let mut address = |referent| {
        referents.push(referent);
        Address::Symbol { symbol: referents.len() - 1, addend: 0 }
    };
    for (position, routine) in routines.into_iter().enumerate() {
        let personality = routine.handlers.as_ref().map(|(personality, _)| personality);
        let shared = *common.entry(personality).or_insert_with(|| {
            let mut entry = target.entry_rules();
            entry.fde_address_encoding = DISTANCE;
            entry.personality = personality.map(|it| (INDIRECT_DISTANCE, address(Referent::Personality(it))));
            entry.lsda_encoding = personality.map(|_| DISTANCE);
            table.add_cie(entry)
        });
        let mut entry =
            FrameDescriptionEntry::new(address(Referent::Code(position)), routine.code.bytes.len() as u32);
        entry.lsda = personality.map(|_| address(Referent::Handlers(position)));
        routine.frame.iter().for_each(|(offset, rule)| entry.add_instruction(*offset, rule.clone()));
        table.add_fde(shared, entry);
    }
    let mut section = EhFrame(SectionWriter::default());
    table.write_eh_frame(&mut section).expect("every rule has an encoding");
    let (bytes, holes) = section.0.into_parts();
    let holes = holes.into_iter().map(|hole| match hole.target {
        RelocationTarget::Symbol(index) => (hole.offset, referents[index]),
        RelocationTarget::Section(_) => unreachable!("`.eh_frame` refers to no section"),
    });
    (bytes, holes.collect())
}

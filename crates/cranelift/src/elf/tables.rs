//! The sections that the loader, the unwinder and debuggers read.

use gimli::write::RelocationTarget;
use midge_ir::{Global, Moment, Structor};
use object::elf;

use super::{Position, Writer};
use crate::chunk::{Chunk, Reference, Symbol};
use crate::dwarf;
use crate::unwind::{Referent, frame_table};

impl Writer<'_> {
    pub(super) fn list_structors(&mut self) {
        let module = self.unit.module;
        for (moment, ty) in [(Moment::Start, elf::SHT_INIT_ARRAY), (Moment::Exit, elf::SHT_FINI_ARRAY)] {
            for Structor { priority, function, key } in module.structors(moment) {
                let name = moment.section(priority);
                let comdat = key.and_then(|key| module.globals[key].comdat);
                let section = self.section(name.into(), ty, elf::SHF_ALLOC | elf::SHF_WRITE, comdat);
                self.place(section, &Chunk::pointer_to(Symbol::Global(function)));
            }
        }
    }

    /// Adds the `record` of the stack map of `function`, which is at `code`.
    pub(super) fn add_stack_map(&mut self, function: Global, record: &[u8], code: Position) {
        let (flags, comdat) =
            (elf::SHF_ALLOC | elf::SHF_GNU_RETAIN, self.unit.module.globals[function].comdat);
        let section = self.section(crate::roots::SECTION.into(), elf::SHT_PROGBITS, flags, comdat);
        let offset = self.object.append_section_data(section, record, 4);
        self.refer(Position { section, offset }, Reference::Distance, code);
    }

    pub(super) fn write_unwind_tables(&mut self) {
        let routines = std::mem::take(&mut self.routines);
        let (bytes, holes) = frame_table(self.unit.target, routines.iter().map(|(_, routine)| routine));
        let section = self.plain_section(b".eh_frame", elf::SHT_PROGBITS, elf::SHF_ALLOC);
        let start = self.object.append_section_data(section, &bytes, 8);
        for (offset, referent) in holes {
            let hole = Position { section, offset: start + offset as u64 };
            let to = match referent {
                Referent::Code(at) => routines[at].0,
                Referent::Handlers(at) => {
                    let (_, table) = routines[at].1.handlers.as_ref().expect("the routine has handlers");
                    let section = self.plain_section(b".gcc_except_table", elf::SHT_PROGBITS, elf::SHF_ALLOC);
                    self.place(section, table)
                }
                Referent::Personality(personality) => {
                    let word = self.word_holding(personality);
                    let word = self.object.symbol(word);
                    Position { section: word.section.id().expect("the word is defined"), offset: word.value }
                }
            };
            self.refer(hole, Reference::Distance, to);
        }
    }

    /// Writes `sections`, which describe the functions at `starts`.
    pub(super) fn write_debug_information(&mut self, sections: Vec<dwarf::Section>, starts: &[Position]) {
        let section_for = |this: &mut Self, id: gimli::SectionId| {
            let has_strings = matches!(id, gimli::SectionId::DebugStr | gimli::SectionId::DebugLineStr);
            let flags = if has_strings { elf::SHF_MERGE | elf::SHF_STRINGS } else { 0 };
            this.plain_section(id.name().as_bytes(), elf::SHT_PROGBITS, flags)
        };
        for dwarf::Section { id, bytes, holes } in sections {
            let section = section_for(self, id);
            let start = self.object.append_section_data(section, &bytes, 1);
            for hole in holes {
                let at = Position { section, offset: start + hole.offset as u64 };
                let (reference, base) = match hole.target {
                    RelocationTarget::Symbol(symbol) => match dwarf::Referent::of(symbol) {
                        dwarf::Referent::Code(function) => (Reference::Pointer, starts[function as usize]),
                        dwarf::Referent::Variable(variable) => {
                            self.refer_to_variable(at, variable);
                            continue;
                        }
                    },
                    RelocationTarget::Section(id) => {
                        (Reference::SectionOffset, Position { section: section_for(self, id), offset: 0 })
                    }
                };
                self.refer(at, reference, base.plus(hole.addend));
            }
        }
    }

    fn refer_to_variable(&mut self, hole: Position, variable: Global) {
        let is_shared = self.unit.module.globals[variable].thread_local.is_none();
        let reference = if is_shared { Reference::Pointer } else { Reference::ThreadLocalOffset };
        let symbol = self.global(variable);
        self.relocate(hole, self.unit.target.data_relocation(reference), symbol, 0);
    }

    /// Makes `hole` refer to `to` by way of its section, so that a linker sees when that has been discarded.
    pub(super) fn refer(&mut self, hole: Position, reference: Reference, to: Position) {
        let symbol = self.object.section_symbol(to.section);
        self.relocate(hole, self.unit.target.data_relocation(reference), symbol, to.offset as i64);
    }
}

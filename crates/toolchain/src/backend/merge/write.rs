//! Writing the merged sections and symbols as a relocatable ELF file.

use object::write::elf::{FileHeader, Rel, SectionHeader, Sym, Writer};
use object::write::{Result, StringId};
use object::{Endianness, elf};

use super::Merged;

pub fn write(merged: &Merged) -> Result<Vec<u8>> {
    let Merged { sections, symbols, groups, .. } = merged;
    let table_names: Vec<_> = sections.iter().map(|section| [b".rela", section.name].concat()).collect();
    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut bytes);

    // The writer takes two rounds in one order: the first gives everything its number and its offset.
    writer.reserve_file_header();
    let group_name = (!groups.is_empty()).then(|| writer.add_section_name(b".group"));
    groups.iter().for_each(|_| _ = writer.reserve_section_index());
    let mut numbers = Vec::with_capacity(sections.len());
    for (section, table_name) in sections.iter().zip(&table_names) {
        let mut reserve = |name| (writer.reserve_section_index(), writer.add_section_name(name));
        numbers.push((reserve(section.name), (!section.relocations.is_empty()).then(|| reserve(table_name))));
    }
    let index_of = |section: usize| numbers[section].0.0;
    let members = |group: &super::Group| {
        Vec::from_iter(group.sections.iter().flat_map(|&it| [Some(numbers[it].0), numbers[it].1]).flatten())
    };
    let group_offsets: Vec<_> =
        groups.iter().map(|group| writer.reserve_comdat(members(group).len())).collect();
    let stored =
        |section: &super::Section| if section.ty == elf::SHT_NOBITS { 0 } else { section.size as usize };
    let offsets: Vec<_> =
        sections.iter().map(|it| writer.reserve(stored(it), it.align.min(16) as usize)).collect();

    let mut order: Vec<usize> = (0..symbols.len()).collect();
    order.sort_by_key(|&at| (symbols[at].binding != elf::STB_LOCAL, symbols[at].ty != elf::STT_FILE));
    let mut entries: Vec<(u32, Option<StringId>)> = vec![(0, None); symbols.len()];
    writer.reserve_null_symbol_index();
    for &at in &order {
        let name = (!symbols[at].name.is_empty()).then(|| writer.add_string(&symbols[at].name));
        entries[at] = (writer.reserve_symbol_index(symbols[at].section.map(index_of)).0, name);
    }
    let symbol_table = writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    if writer.symtab_shndx_needed() {
        writer.reserve_symtab_shndx_section_index();
    }
    writer.reserve_symtab_shndx();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab();
    let table_offsets: Vec<_> =
        sections.iter().map(|it| writer.reserve_relocations(it.relocations.len(), true)).collect();
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let (os_abi, e_machine) = (merged.os_abi, merged.machine);
    writer.write_file_header(&FileHeader {
        os_abi,
        abi_version: 0,
        e_type: elf::ET_REL,
        e_machine,
        e_entry: 0,
        e_flags: 0,
    })?;
    for (group, &offset) in groups.iter().zip(&group_offsets) {
        writer.pad_until(offset);
        writer.write(&group.flags.to_le_bytes());
        members(group).into_iter().for_each(|(index, _)| writer.write_comdat_entry(index));
    }
    for (section, &start) in sections.iter().zip(&offsets) {
        for &(offset, bytes) in section.chunks.iter().filter(|_| stored(section) > 0) {
            writer.pad_until(start + offset as usize);
            writer.write(bytes);
        }
        writer.pad_until(start + stored(section));
    }
    writer.write_null_symbol();
    for &at in &order {
        let symbol = &symbols[at];
        writer.write_symbol(&Sym {
            name: entries[at].1,
            section: symbol.section.map(index_of),
            st_info: symbol.binding << 4 | symbol.ty,
            st_other: symbol.visibility,
            st_shndx: symbol.special,
            st_value: symbol.value,
            st_size: symbol.size,
        });
    }
    writer.write_symtab_shndx();
    writer.write_strtab();
    for (section, &offset) in sections.iter().zip(&table_offsets) {
        writer.pad_until(offset);
        for hole in &section.relocations {
            let r_sym = hole.r_sym.checked_sub(1).map_or(0, |symbol| entries[symbol as usize].0);
            writer.write_relocation(true, &Rel { r_sym, ..hole.clone() });
        }
    }
    writer.write_shstrtab();

    writer.write_null_section_header();
    let blank = SectionHeader {
        name: None,
        sh_type: 0,
        sh_flags: 0,
        sh_addr: 0,
        sh_offset: 0,
        sh_size: 0,
        sh_link: symbol_table.0,
        sh_info: 0,
        sh_addralign: 0,
        sh_entsize: 0,
    };
    for (group, &offset) in groups.iter().zip(&group_offsets) {
        writer.write_section_header(&SectionHeader {
            name: group_name,
            sh_type: elf::SHT_GROUP,
            sh_offset: offset as u64,
            sh_size: 4 * (1 + members(group).len() as u64),
            sh_info: entries[group.signature].0,
            sh_addralign: 4,
            sh_entsize: 4,
            ..blank
        });
    }
    for (at, (section, &((index, name), table))) in sections.iter().zip(&numbers).enumerate() {
        writer.write_section_header(&SectionHeader {
            name: Some(name),
            sh_type: section.ty,
            sh_flags: section.flags,
            sh_offset: offsets[at] as u64,
            sh_size: section.size,
            sh_link: section.link.map_or(0, |other| index_of(other).0),
            sh_addralign: section.align,
            sh_entsize: section.entry_size,
            ..blank
        });
        let Some((_, name)) = table else { continue };
        let entry_size = size_of::<elf::Rela64<Endianness>>() as u64;
        writer.write_section_header(&SectionHeader {
            name: Some(name),
            sh_type: elf::SHT_RELA,
            sh_flags: u64::from(elf::SHF_INFO_LINK) | section.flags & u64::from(elf::SHF_GROUP),
            sh_offset: table_offsets[at] as u64,
            sh_size: section.relocations.len() as u64 * entry_size,
            sh_info: index.0,
            sh_addralign: 8,
            sh_entsize: entry_size,
            ..blank
        });
    }
    writer.write_symtab_section_header(
        1 + symbols.iter().filter(|it| it.binding == elf::STB_LOCAL).count() as u32,
    );
    writer.write_symtab_shndx_section_header();
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(bytes)
}

//! Finding the bitcode in a file: all of it, or what a wrapper header points at, or a section of an object file.

use std::ops::Range;

use object::{Object, ObjectSection};

use super::codes::MAGIC;

/// The header that Apple's targets put in front of bitcode starts with this.
const WRAPPER: &[u8] = b"\xDE\xC0\x17\x0B";

/// What ELF files, 64-bit Mach-O files, and COFF files for x86-64 and AArch64 start with.
const OBJECTS: [&[u8]; 4] = [b"\x7FELF", b"\xCF\xFA\xED\xFE", b"\x64\x86", b"\x64\xAA"];

/// What a static library or an rlib starts with.
const ARCHIVE: &[u8] = b"!<arch>\n";

/// The sections that `-fembed-bitcode`, rustc and `-ffat-lto-objects` put bitcode in.
const SECTIONS: [&str; 3] = [".llvmbc", "__bitcode", ".llvm.lto"];

/// Whether `bytes` starts as bitcode does, or as a file that may hold some. Anything else is taken for text.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    [MAGIC, WRAPPER, ARCHIVE].iter().chain(&OBJECTS).any(|magic| bytes.starts_with(magic))
}

/// Where in `file` the stream is, from its magic number on.
pub fn find_stream(file: &[u8]) -> Result<Range<usize>, String> {
    if file.starts_with(ARCHIVE) {
        return Err("this is an archive; take out its members with `ar x`".into());
    }
    let is_object = OBJECTS.iter().any(|magic| file.starts_with(magic));
    let mut range = if is_object { find_section(file)? } else { 0..file.len() };
    if file[range.clone()].starts_with(WRAPPER) {
        let word =
            |at: usize| Some(u32::from_le_bytes(*file[range.clone()].get(at..)?.first_chunk()?) as usize);
        let wrapped =
            word(8).zip(word(12)).filter(|&(offset, size)| offset.saturating_add(size) <= range.len());
        let (offset, size) = wrapped.ok_or("the wrapper header points past the end of the file")?;
        range = range.start + offset..range.start + offset + size;
    }
    if file[range.clone()].starts_with(MAGIC) {
        Ok(range)
    } else {
        Err("this holds no bitcode where it should".into())
    }
}

fn find_section(file: &[u8]) -> Result<Range<usize>, String> {
    let object =
        object::File::parse(file).map_err(|error| format!("this object file is damaged: {error}"))?;
    let section = SECTIONS.iter().find_map(|name| object.section_by_name(name));
    let section =
        section.ok_or("this object file has no bitcode; compile it with `-fembed-bitcode` or `-flto`")?;
    let fits = |&(offset, size): &(u64, u64)| offset.saturating_add(size) <= file.len() as u64;
    let (offset, size) =
        section.file_range().filter(fits).ok_or("the section of bitcode is not all in the file")?;
    Ok(offset as usize..(offset + size) as usize)
}

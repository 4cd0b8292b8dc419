//! Telling a debugger of each image, through gdb's interface for JITs, which lldb knows too.
//!
//! The debugger looks for a list and a function by their names. It stops in the function, and then reads the ELF file that the list
//! has gained. Such a file has only symbols, unwind tables and debug information.

use std::ops::Range;
use std::ptr::{NonNull, null_mut};
use std::sync::{Arc, Mutex};

use gimli::SectionId;
use gimli::write::RelocationTarget;
use midge_ir::Global;
use object::elf;
use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};
use rustc_hash::FxHashMap;

use super::member::Member;
use crate::dwarf::{Referent, Section};
use crate::target::Target;

/// What a debugger is told of one image.
pub(super) struct Symbols<'a> {
    pub code: Range<usize>,
    /// The address and the contents of `.eh_frame`.
    pub frames: (usize, &'a [u8]),
    /// Each function, with its address.
    pub functions: Vec<(&'a Member, usize)>,
    pub variable: &'a dyn Fn(Global) -> Option<usize>,
}

impl Symbols<'_> {
    /// The ELF file.
    pub fn file(&self, target: &dyn Target) -> Vec<u8> {
        let (debug, mut file) = (self.debug_sections(), Vec::new());
        let mut writer = Writer::new(object::Endianness::Little, true, &mut file);
        writer.reserve_file_header();
        let (code, (frames_at, frames)) = (&self.code, self.frames);
        let loaded = [
            (".text", elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR, code.start, code.len(), &[][..]),
            (".eh_frame", elf::SHT_PROGBITS, elf::SHF_ALLOC, frames_at, frames.len(), frames),
        ];
        let unloaded =
            debug.iter().map(|(id, bytes)| (id.name(), elf::SHT_PROGBITS, 0, 0, bytes.len(), &bytes[..]));
        let mut sections = Vec::new();
        for (name, sh_type, flags, address, size, bytes) in loaded.into_iter().chain(unloaded) {
            let header = SectionHeader {
                name: Some(writer.add_section_name(name.as_bytes())),
                sh_type,
                sh_flags: flags.into(),
                sh_addr: address as u64,
                sh_offset: writer.reserve(bytes.len(), 1) as u64,
                sh_size: size as u64,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: 1,
                sh_entsize: 0,
            };
            sections.push((writer.reserve_section_index(), header, bytes));
        }
        let section = Some(sections[0].0);
        let symbols = self.functions.iter().map(|&(member, address)| {
            writer.reserve_symbol_index(section);
            Sym {
                name: Some(
                    writer.add_string(member.name.split(|&byte| byte == 0).next().unwrap_or_default()),
                ),
                section,
                st_info: elf::STB_GLOBAL << 4 | elf::STT_FUNC,
                st_other: 0,
                st_shndx: 0,
                st_value: address as u64,
                st_size: member.routine.code.bytes.len() as u64,
            }
        });
        let symbols: Vec<_> = symbols.collect();
        writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();

        let header = FileHeader {
            os_abi: 0,
            abi_version: 0,
            e_type: elf::ET_EXEC,
            e_machine: target.elf_machine(),
            e_entry: 0,
            e_flags: 0,
        };
        writer.write_file_header(&header).expect("a vector has room");
        sections.iter().for_each(|(.., bytes)| writer.write(bytes));
        writer.write_null_symbol();
        symbols.iter().for_each(|symbol| writer.write_symbol(symbol));
        writer.write_strtab();
        writer.write_shstrtab();
        writer.write_null_section_header();
        sections.iter().for_each(|(_, header, _)| writer.write_section_header(header));
        writer.write_symtab_section_header(1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        file
    }

    /// The debug information of all the functions' groups, one after the other. What is not in this image is at the address zero,
    /// as is code that a linker has discarded.
    fn debug_sections(&self) -> FxHashMap<SectionId, Vec<u8>> {
        let mut groups = FxHashMap::<*const Section, (&Arc<[Section]>, FxHashMap<usize, usize>)>::default();
        for &(member, address) in &self.functions {
            if let Some((group, position)) = &member.debug {
                groups
                    .entry(group.as_ptr())
                    .or_insert((group, FxHashMap::default()))
                    .1
                    .insert(*position, address);
            }
        }
        let mut joined = FxHashMap::<SectionId, Vec<u8>>::default();
        for (group, addresses) in groups.into_values() {
            let starts: FxHashMap<_, _> = joined.iter().map(|(&id, bytes)| (id, bytes.len())).collect();
            for Section { id, bytes, holes } in group.iter() {
                let all = joined.entry(*id).or_default();
                all.extend(bytes);
                for hole in holes {
                    let base = match hole.target {
                        RelocationTarget::Section(id) => Some(*starts.get(&id).unwrap_or(&0)),
                        RelocationTarget::Symbol(symbol) => match Referent::of(symbol) {
                            Referent::Code(position) => addresses.get(&(position as usize)).copied(),
                            Referent::Variable(global) => (self.variable)(global),
                        },
                    };
                    let (value, size) = (
                        base.map_or(0, |base| base.wrapping_add_signed(hole.addend as isize)),
                        hole.size.into(),
                    );
                    all[starts.get(id).unwrap_or(&0) + hole.offset..][..size]
                        .copy_from_slice(&value.to_le_bytes()[..size]);
                }
            }
        }
        joined
    }
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    size: u64,
}

#[repr(u32)]
enum Action {
    Register = 1,
    Unregister = 2,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

/// The protocol has one list for the whole process.
#[unsafe(no_mangle)]
static mut __jit_debug_descriptor: Descriptor =
    Descriptor { version: 1, action: 0, relevant: null_mut(), first: null_mut() };

/// Held while the list is changed and announced.
static LIST: Mutex<()> = Mutex::new(());

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __jit_debug_register_code() {
    // Only the debugger reads the list, so the compiler must be kept from dropping the writes and the call.
    std::hint::black_box(&raw const __jit_debug_descriptor);
}

/// A file that is on the list until this is dropped.
pub(super) struct Registration {
    entry: NonNull<Entry>,
    _file: Vec<u8>,
}

// SAFETY: the entry is touched only with the lock held.
unsafe impl Send for Registration {}
// SAFETY: a shared reference gives no access to it.
unsafe impl Sync for Registration {}

impl Registration {
    pub fn new(file: Vec<u8>) -> Self {
        let _list = LIST.lock();
        // SAFETY: the lock is held, and every entry on the list is alive.
        unsafe {
            let next = __jit_debug_descriptor.first;
            let entry = NonNull::from(Box::leak(Box::new(Entry {
                next,
                previous: null_mut(),
                file: file.as_ptr(),
                size: file.len() as u64,
            })));
            if let Some(next) = next.as_mut() {
                next.previous = entry.as_ptr();
            }
            __jit_debug_descriptor.first = entry.as_ptr();
            announce(Action::Register, entry);
            Self { entry, _file: file }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _list = LIST.lock();
        // SAFETY: as above. The entry came from a box, and is freed once it is off the list.
        unsafe {
            let Entry { next, previous, .. } = *self.entry.as_ptr();
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => __jit_debug_descriptor.first = next,
            }
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            announce(Action::Unregister, self.entry);
            drop(Box::from_raw(self.entry.as_ptr()));
        }
    }
}

/// # Safety
/// The lock must be held.
unsafe fn announce(action: Action, entry: NonNull<Entry>) {
    // SAFETY: the caller holds the lock.
    unsafe {
        (__jit_debug_descriptor.action, __jit_debug_descriptor.relevant) = (action as u32, entry.as_ptr())
    };
    __jit_debug_register_code();
}

//! Object files: a module's chunks in the sections of a relocatable ELF file, for a system linker.
//!
//! The code is position-independent. There is no debug information, and there are no unwind tables.

use midge_ir::{Function, Global, GlobalKind, Linkage, Module, SecondaryMap, Visibility};
use object::write::{self, Object, SectionId, StandardSection, SymbolId, SymbolSection};
use object::{
    BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf,
};
use rustc_hash::FxHashMap;

use crate::chunk::{Chunk, Reference, Relocation, Symbol, is_emitted, linker_name};
use crate::compiler::Compiler;
use crate::data::{Contents, Encoder, Labels, Moment, structors};
use crate::error::{Error, Refusal};
use crate::{Processor, x86};

/// The priority of a constructor that states none.
const USUAL_PRIORITY: u64 = 65535;

/// Compiles `module` to the bytes of an object file.
///
/// ```
/// use midge_cranelift::{Processor, object_file};
///
/// let module = midge_llvm::read(b"define i32 @main() {\n ret i32 0\n }")?;
/// assert!(object_file(&module, Processor::Portable)?.starts_with(b"\x7fELF"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn object_file(module: &Module, processor: Processor) -> Result<Vec<u8>, Error> {
    let bodies: Vec<&Function> =
        module.functions().filter(|body| is_emitted(module, body.global())).collect();
    let mut labels = Labels::default();
    bodies.iter().for_each(|body| labels.add(body));
    let chunks = Compiler::new(processor)?.compile(module, &bodies, &labels)?;

    let mut writer = Writer::new(module)?;
    for (body, chunk) in bodies.iter().zip(chunks) {
        let size = chunk.bytes.len() as u64;
        writer.define(body.global(), StandardSection::Text, Contents { chunk, size });
    }
    writer.define_variables(&Encoder { module, labels: &labels })?;
    writer.list_structors(Moment::Start, ".init_array", elf::SHT_INIT_ARRAY);
    writer.list_structors(Moment::Exit, ".fini_array", elf::SHT_FINI_ARRAY);
    // Without this section, a linker makes the stack executable.
    writer.object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Elf(elf::SHT_PROGBITS));
    writer.object.write().map_err(|error| Error::Target(format!("an object file like this ({error})")))
}

struct Writer<'a> {
    module: &'a Module,
    object: Object<'static>,
    globals: SecondaryMap<Global, Option<SymbolId>>,
    /// The globals that other files can name, since a library routine may be one of them.
    public: FxHashMap<&'a [u8], Global>,
    others: FxHashMap<Symbol, SymbolId>,
    sections: FxHashMap<Vec<u8>, SectionId>,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module) -> Result<Self, Error> {
        let mut public = FxHashMap::default();
        for (global, data) in
            module.globals.iter().filter(|(_, data)| !matches!(data.kind, GlobalKind::Removed))
        {
            if data.name.bytes().iter().chain(data.section.as_deref().unwrap_or(&[])).any(|&byte| byte == 0) {
                return Err(Refusal("a name with a zero byte".into()).of(module, global));
            }
            if !data.linkage.is_local() {
                public.insert(linker_name(module, global), global);
            }
        }
        Ok(Self {
            module,
            object: Object::new(BinaryFormat::Elf, x86::ARCHITECTURE, Endianness::Little),
            globals: SecondaryMap::new(),
            public,
            others: FxHashMap::default(),
            sections: FxHashMap::default(),
        })
    }

    fn define_variables(&mut self, encoder: &Encoder) -> Result<(), Error> {
        let module = self.module;
        let emitted = || module.globals.iter().filter(|&(global, _)| is_emitted(module, global));
        for (global, data) in emitted() {
            let GlobalKind::Variable { initializer: Some(value), constant, .. } = &data.kind else {
                continue;
            };
            let contents = encoder.contents(global, value)?;
            let is_zero = contents.chunk.bytes.is_empty();
            let section = match (data.thread_local.is_some(), *constant) {
                (true, _) if is_zero => StandardSection::UninitializedTls,
                (true, _) => StandardSection::Tls,
                (_, true) if contents.chunk.relocations.is_empty() => StandardSection::ReadOnlyData,
                (_, true) => StandardSection::ReadOnlyDataWithRel,
                _ if is_zero && data.section.is_none() => StandardSection::UninitializedData,
                _ => StandardSection::Data,
            };
            self.define(global, section, contents);
        }
        emitted().try_for_each(|(global, _)| self.define_alias(encoder, global))
    }

    fn define_alias(&mut self, encoder: &Encoder, alias: Global) -> Result<(), Error> {
        let (target, offset) = encoder.follow_aliases(alias)?;
        if target != alias {
            let [alias, target] = [alias, target].map(|global| self.global(global));
            let &write::Symbol { value, size, kind, section, .. } = self.object.symbol(target);
            let symbol = self.object.symbol_mut(alias);
            (symbol.value, symbol.kind, symbol.section) = (value.wrapping_add_signed(offset), kind, section);
            symbol.size = size.saturating_sub(offset as u64);
        }
        Ok(())
    }

    fn define(&mut self, global: Global, usual: StandardSection, contents: Contents) {
        let Contents { mut chunk, size } = contents;
        let (data, symbol) = (&self.module.globals[global], self.global(global));
        if data.linkage == Linkage::Common && data.thread_local.is_none() {
            let symbol = self.object.symbol_mut(symbol);
            (symbol.section, symbol.size, symbol.value) = (SymbolSection::Common, size, chunk.align);
            return;
        }
        let section = match (&data.section, usual) {
            (None, _) => self.object.section_id(usual),
            // The linker joins sections by name, so all that may go into one must find it suitable.
            (Some(name), StandardSection::Text) => self.named_section(name, SectionKind::Text),
            (Some(name), _) if data.thread_local.is_some() => self.named_section(name, SectionKind::Tls),
            (Some(name), _) => self.named_section(name, SectionKind::Data),
        };
        // Even an empty variable has an address of its own, unless it is part of a table in a section.
        let room = size.max(data.section.is_none().into());
        let start = if self.object.section(section).is_bss() {
            self.object.append_section_bss(section, room, chunk.align)
        } else {
            chunk.bytes.resize(room as usize, 0);
            self.place(section, chunk)
        };
        self.object.set_symbol_data(symbol, section, start, size);
    }

    fn named_section(&mut self, name: &[u8], kind: SectionKind) -> SectionId {
        let section = self.sections.entry(name.into());
        *section.or_insert_with(|| self.object.add_section(Vec::new(), name.into(), kind))
    }

    /// Appends `chunk` to `section`, and says where it starts.
    fn place(&mut self, section: SectionId, chunk: Chunk) -> u64 {
        let start = self.object.append_section_data(section, &chunk.bytes, chunk.align);
        for Relocation { offset, reference, symbol, addend } in chunk.relocations {
            let (offset, reach) = (start + offset as u64, self.reach(&symbol));
            let symbol = self.symbol(symbol);
            let bytes = self.object.section_mut(section).data_mut();
            let flags = RelocationFlags::Elf {
                r_type: x86::elf_relocation(bytes, offset as usize, reference, reach),
            };
            let added =
                self.object.add_relocation(section, write::Relocation { offset, symbol, addend, flags });
            added.expect("an ELF relocation needs no translation");
        }
        start
    }

    fn reach(&self, symbol: &Symbol) -> x86::Reach {
        let is_near = match *symbol {
            Symbol::Global(global) => {
                let data = &self.module.globals[global];
                is_emitted(self.module, global)
                    && (data.dso_local || data.linkage.is_local() || data.visibility != Visibility::Default)
            }
            Symbol::Library(_) => false,
            Symbol::Stub(_) => true,
        };
        if is_near { x86::Reach::Near } else { x86::Reach::Far }
    }

    fn symbol(&mut self, symbol: Symbol) -> SymbolId {
        let id = match &symbol {
            &Symbol::Global(global) => return self.global(global),
            _ if let Some(&known) = self.others.get(&symbol) => return known,
            Symbol::Library(name) => match self.public.get(name.as_bytes()) {
                Some(&global) => self.global(global),
                None => self.declare(name.as_bytes(), SymbolKind::Unknown, SymbolScope::Dynamic),
            },
            Symbol::Stub(stub) => {
                let id = self.declare(stub.name().as_bytes(), SymbolKind::Text, SymbolScope::Compilation);
                let text = self.object.section_id(StandardSection::Text);
                self.object.add_symbol_data(id, text, &stub.code(), 1);
                id
            }
        };
        self.others.insert(symbol, id);
        id
    }

    fn global(&mut self, global: Global) -> SymbolId {
        if let Some(known) = self.globals[global] {
            return known;
        }
        let (data, is_here) = (&self.module.globals[global], is_emitted(self.module, global));
        let kind = match data.kind {
            _ if data.thread_local.is_some() => SymbolKind::Tls,
            _ if !is_here => SymbolKind::Unknown,
            GlobalKind::Function { .. } => SymbolKind::Text,
            _ => SymbolKind::Data,
        };
        let scope = match data.visibility {
            _ if data.linkage.is_local() => SymbolScope::Compilation,
            Visibility::Hidden => SymbolScope::Linkage,
            _ => SymbolScope::Dynamic,
        };
        let numbered = format!("__unnamed_{}", global.as_u32());
        let name = Some(linker_name(self.module, global)).filter(|name| !name.is_empty());
        let id = self.declare(name.unwrap_or(numbered.as_bytes()), kind, scope);
        // Comdats are not written. The linker picks one of several weak copies, and keeps the others unused.
        self.object.symbol_mut(id).weak = match data.linkage {
            Linkage::External => is_here && data.comdat.is_some(),
            Linkage::Common => data.thread_local.is_some(),
            Linkage::Private | Linkage::Internal | Linkage::AvailableExternally => false,
            _ => true,
        };
        if data.visibility == Visibility::Protected
            && let SymbolFlags::Elf { st_other, .. } = self.object.symbol_flags_mut(id)
        {
            *st_other = elf::STV_PROTECTED;
        }
        *self.globals[global].insert(id)
    }

    fn declare(&mut self, name: &[u8], kind: SymbolKind, scope: SymbolScope) -> SymbolId {
        let (section, flags) = (SymbolSection::Undefined, SymbolFlags::None);
        let name = name.into();
        self.object.add_symbol(write::Symbol {
            name,
            value: 0,
            size: 0,
            kind,
            scope,
            weak: false,
            section,
            flags,
        })
    }

    fn list_structors(&mut self, moment: Moment, name: &str, section_type: u32) {
        for (priority, global) in structors(self.module, moment) {
            let name = if priority == USUAL_PRIORITY { name.into() } else { format!("{name}.{priority:05}") };
            let section = self.named_section(name.as_bytes(), SectionKind::Elf(section_type));
            let sh_flags = (elf::SHF_ALLOC | elf::SHF_WRITE).into();
            self.object.section_mut(section).flags = object::SectionFlags::Elf { sh_flags };
            let entry = Relocation {
                offset: 0,
                reference: Reference::Pointer,
                symbol: Symbol::Global(global),
                addend: 0,
            };
            self.place(section, Chunk { bytes: vec![0; 8], align: 8, relocations: vec![entry] });
        }
    }
}

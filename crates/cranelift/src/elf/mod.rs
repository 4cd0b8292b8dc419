//! Object files: a module's chunks in the sections of a relocatable ELF file, for a system linker.
//!
//! The code is position-independent.

mod sections;
mod symbols;
mod tables;

use midge_ir::{Function, Global, GlobalKind, Linkage, MetadataOperand, Module};
use object::write::{self, Object, SectionId, SymbolId, SymbolSection};
use object::{RelocationFlags, elf};

use self::sections::{Content, Sections};
use self::symbols::Symbols;
use crate::chunk::{Chunk, Constants, Reference, Relocation, Routine, Symbol, is_emitted};
use crate::compiler::Compiler;
use crate::data::{Contents, Encoder, Labels};
use crate::error::{Error, Obstacles, Refusal};
use crate::reuse::CodeCache;
use crate::target::{Processor, Reach};
use crate::unit::{Destination, Unit};
use crate::{dwarf, requests};

/// How to make an object file. A [`Processor`] converts to the default options for it.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct ObjectOptions {
    /// The processors that the code is for.
    pub processor: Processor,
    /// Whether each function has a section of its own, which a linker can discard.
    pub function_sections: bool,
    /// The same for each variable.
    pub data_sections: bool,
}

impl From<Processor> for ObjectOptions {
    fn from(processor: Processor) -> Self {
        Self { processor, ..Self::default() }
    }
}

/// Compiles `module` to the bytes of an object file.
///
/// ```
/// use midge_cranelift::{Processor, object_file};
///
/// let module = midge_llvm::read(b"define i32 @main() {\n ret i32 0\n }")?;
/// assert!(object_file(&module, Processor::Portable)?.starts_with(b"\x7fELF"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn object_file(module: &Module, options: impl Into<ObjectOptions>) -> Result<Vec<u8>, Error> {
    Compiled::new(module, options, |_| true)?.object_file(module)
}

/// The machine code and data of some of a module's globals, for a caller that has another back end for the rest.
///
/// ```
/// use midge_cranelift::{Compiled, Processor};
///
/// let mut module = midge_llvm::read(b"
///     define void @plain() { ret void }
///     define void @special() { call void asm \"nop\", \"\"() ret void }")?;
/// let compiled = Compiled::new(&module, Processor::Portable, |_| true)?;
/// let refused: Vec<_> = compiled.refusals().filter_map(|(global, _)| global).collect();
/// assert_eq!(refused, [module.find_global(b"special").unwrap()]);
///
/// refused.into_iter().for_each(|global| module.undefine(global));
/// assert!(compiled.object_file(&module)?.starts_with(b"\x7fELF"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Compiled {
    options: ObjectOptions,
    labels: Labels,
    routines: Vec<(Global, Routine)>,
    variables: Vec<(Global, Contents)>,
    aliases: Vec<(Global, symbols::Alias)>,
    /// What stands in the way of each global that is in none of those lists, or of the whole module.
    errors: Vec<(Option<Global>, Error)>,
}

impl Compiled {
    /// Compiles each definition in `module` that `is_wanted`. This fails only for a target that is not served.
    pub fn new(
        module: &Module,
        options: impl Into<ObjectOptions>,
        is_wanted: impl Fn(Global) -> bool,
    ) -> Result<Self, Error> {
        Self::with_cache(module, options, is_wanted, None)
    }

    /// The same, but a function whose code is in `cache` is not compiled again. That changes nothing in the result.
    pub fn with_cache(
        module: &Module,
        options: impl Into<ObjectOptions>,
        is_wanted: impl Fn(Global) -> bool,
        cache: Option<&dyn CodeCache>,
    ) -> Result<Self, Error> {
        let (options, is_wanted) = (options.into(), |global| is_wanted(global) && is_emitted(module, global));
        let bodies: Vec<&Function> = module.functions().filter(|body| is_wanted(body.global())).collect();
        let mut labels = Labels::default();
        bodies.iter().for_each(|body| labels.add(body));
        let (mut unit, encoder) =
            (Unit::new(module, &labels, Destination::ObjectFile)?, Encoder::new(module, &labels));
        unit.cache = cache;

        let of_module = requests::of_module(module).into_iter().map(|why| (None, Error::Target(why.0)));
        let mut errors: Vec<_> = of_module.collect();
        let results = Compiler::new(unit.target, options.processor)?.compile_each(&unit, &bodies);
        let (mut routines, mut variables, mut aliases) = (Vec::new(), Vec::new(), Vec::new());
        for (global, result) in bodies.iter().map(|body| body.global()).zip(results) {
            errors.extend(result.map(|it| routines.push((global, it))).err().map(|why| (Some(global), why)));
        }
        for (global, data) in module.globals.iter() {
            let result = check_names(module, global).and_then(|()| match &data.kind {
                _ if !is_wanted(global) => Ok(()),
                GlobalKind::Variable { initializer: Some(value), .. } => {
                    encoder.contents(global, value).map(|it| variables.push((global, it)))
                }
                GlobalKind::Alias { .. } | GlobalKind::IndirectFunction { .. } => {
                    symbols::Alias::of(&encoder, global).map(|it| aliases.push((global, it)))
                }
                _ => Ok(()),
            });
            errors.extend(result.err().map(|why| (Some(global), why)));
        }
        Ok(Self { options, labels, routines, variables, aliases, errors })
    }

    /// Each feature that was refused, with the global that needs it, unless the module as a whole does.
    pub fn refusals(&self) -> impl Iterator<Item = (Option<Global>, &str)> {
        self.errors.iter().flat_map(|(global, error)| error.features().into_iter().map(|it| (*global, it)))
    }

    /// The object file of `module`, in which each global that was refused or not wanted has become a declaration. Others
    /// may have too.
    pub fn object_file(self, module: &Module) -> Result<Vec<u8>, Error> {
        let Self { options, labels, mut routines, mut variables, aliases, errors } = self;
        let (mut obstacles, remains) = (Obstacles::default(), |global| is_emitted(module, global));
        for (global, error) in errors {
            let is_moot = global.is_some_and(|it| !remains(it) && check_names(module, it).is_ok());
            obstacles.extend((!is_moot).then_some(error));
        }
        obstacles.into_result()?;
        routines.retain(|entry| remains(entry.0));
        variables.retain(|entry| remains(entry.0));
        let aliases: Vec<_> = aliases.into_iter().filter(|entry| remains(entry.0)).map(|it| it.1).collect();

        let unit = Unit::new(module, &labels, Destination::ObjectFile)?;
        let mut writer = Writer {
            unit: &unit,
            object: unit.target.new_object(&unit),
            sections: Sections::new(module, options, &variables),
            symbols: Symbols::new(module, &aliases),
            routines: Vec::new(),
        };
        let placed = routines.into_iter().map(|(global, routine)| {
            writer.define_function(module.body(global).expect("it has been compiled"), routine)
        });
        let (starts, functions): (Vec<_>, Vec<_>) = placed.unzip();
        variables.into_iter().try_for_each(|(global, contents)| writer.define_variable(global, contents))?;
        aliases.iter().for_each(|alias| writer.define_alias(alias));
        writer.list_structors();
        writer.name_makers(module);
        writer.write_unwind_tables();
        writer.write_debug_information(
            dwarf::sections(module, &functions, dwarf::Globals::Described)?,
            &starts,
        );
        writer.finish()
    }
}

fn check_names(module: &Module, global: Global) -> Result<(), Error> {
    const KNOWN: [&[u8]; 4] =
        [b"llvm.used", b"llvm.compiler.used", b"llvm.global_ctors", b"llvm.global_dtors"];
    let data = &module.globals[global];
    let (name, section) = (data.name.bytes(), data.section.as_deref().unwrap_or_default());
    let comdat = data.comdat.map_or(&[][..], |comdat| &module.comdats[comdat].name);
    let feature = match data.kind {
        GlobalKind::Removed => return Ok(()),
        _ if [name, section, comdat].iter().any(|text| text.contains(&0)) => "a name with a zero byte",
        GlobalKind::Variable { initializer: Some(_), .. }
            if name.starts_with(b"llvm.") && !KNOWN.contains(&name) && section != b"llvm.metadata" =>
        {
            "this variable of LLVM's own"
        }
        _ => return Ok(()),
    };
    Err(Refusal(feature.into()).of(module, global))
}

/// Somewhere in the file.
#[derive(Clone, Copy)]
struct Position {
    section: SectionId,
    offset: u64,
}

impl Position {
    fn plus(self, offset: i64) -> Self {
        Self { offset: self.offset.wrapping_add_signed(offset), ..self }
    }
}

struct Writer<'a> {
    unit: &'a Unit<'a>,
    object: Object<'static>,
    sections: Sections<'a>,
    symbols: Symbols<'a>,
    /// The functions and stubs that have been placed.
    routines: Vec<(Position, Routine)>,
}

impl Writer<'_> {
    fn define_function<'f>(
        &mut self,
        function: &'f Function,
        mut routine: Routine,
    ) -> (Position, dwarf::Code<'f>) {
        let (global, code) = (function.global(), (function, routine.debug.take()));
        let (symbol, section) = (self.global(global), self.section_of(global, Content::Code));
        let constants = std::mem::take(&mut routine.constants);
        let record =
            (!routine.stack_map.is_empty()).then(|| routine.stack_map.record(routine.code.bytes.len()));
        let start = self.define_routine(symbol, section, routine);
        if !constants.bytes.is_empty() {
            self.define_constants(global, &constants, start);
        }
        record.into_iter().for_each(|record| self.add_stack_map(global, &record, start));
        (start, code)
    }

    fn define_constants(&mut self, function: Global, constants: &Constants, code: Position) {
        let section = self.section_for_constants_of(function);
        let offset = self.object.append_section_data(section, &constants.bytes, constants.align);
        let data = Position { section, offset };
        for (distances, from, to) in [(&constants.uses, code, data), (&constants.entries, data, code)] {
            for &(offset, addend) in distances {
                self.refer(from.plus(offset as i64), Reference::Distance, to.plus(addend));
            }
        }
    }

    fn define_routine(&mut self, symbol: SymbolId, section: SectionId, routine: Routine) -> Position {
        let start = self.place(section, &routine.code);
        self.object.set_symbol_data(symbol, section, start.offset, routine.code.bytes.len() as u64);
        self.add_mapping_symbols(start, &routine.code.bytes);
        self.routines.push((start, routine));
        start
    }

    fn define_variable(&mut self, global: Global, contents: Contents) -> Result<(), Error> {
        let (module, symbol) = (self.unit.module, self.global(global));
        let (data, content) = (&module.globals[global], Content::of_variable(module, global, &contents));
        let Contents { mut chunk, size } = contents;
        if data.linkage == Linkage::Common && data.thread_local.is_none() {
            let symbol = self.object.symbol_mut(symbol);
            (symbol.section, symbol.size, symbol.value) = (SymbolSection::Common, size, chunk.align);
            return Ok(());
        }
        // Even an empty variable has an address of its own, unless it is part of a table in a section.
        let (section, room) = (self.section_of(global, content), size.max(data.section.is_none().into()));
        let start = if !self.object.section(section).is_bss() {
            chunk.bytes.resize(room as usize, 0);
            self.place(section, &chunk).offset
        } else if chunk.relocations.is_empty() && chunk.bytes.iter().all(|&byte| byte == 0) {
            self.object.append_section_bss(section, room, chunk.align)
        } else {
            return Err(Refusal("an initial value in a section of zeros".into()).of(module, global));
        };
        self.object.set_symbol_data(symbol, section, start, size);
        Ok(())
    }

    /// Appends `chunk` to `section`, and says where it starts.
    fn place(&mut self, section: SectionId, chunk: &Chunk) -> Position {
        let offset = self.object.append_section_data(section, &chunk.bytes, chunk.align);
        for hole in &chunk.relocations {
            let symbol = match hole.reference {
                Reference::IndirectDistance => self.word_holding(&hole.symbol),
                _ => self.symbol(&hole.symbol),
            };
            let hole = Relocation { offset: offset as usize + hole.offset, ..hole.clone() };
            let (reach, bytes) = (self.reach(&hole.symbol), self.object.section_mut(section).data_mut());
            for (offset, r_type, addend) in self.unit.target.elf_relocation(bytes, &hole, reach) {
                self.relocate(Position { section, offset: offset as u64 }, r_type, symbol, addend);
            }
        }
        Position { section, offset }
    }

    fn relocate(&mut self, hole: Position, r_type: u32, symbol: SymbolId, addend: i64) {
        let (offset, flags) = (hole.offset, RelocationFlags::Elf { r_type });
        let added =
            self.object.add_relocation(hole.section, write::Relocation { offset, symbol, addend, flags });
        added.expect("an ELF relocation needs no translation");
    }

    fn reach(&self, symbol: &Symbol) -> Reach {
        let is_near = match *symbol {
            Symbol::Global(global) => {
                self.unit.is_near(global) && !self.symbols.is_chosen_when_loaded(global)
            }
            Symbol::Library(_) => false,
            Symbol::Stub(_) | Symbol::Instruction(_) => true,
        };
        if is_near { Reach::Near } else { Reach::Far }
    }

    /// Writes the names in `llvm.ident` to the section `.comment`.
    fn name_makers(&mut self, module: &Module) {
        let mut text = Vec::new();
        for &node in module.metadata.list_named("llvm.ident") {
            if let Some([MetadataOperand::String(name)]) = module.metadata.operands(node) {
                text.extend(name.iter().chain(&[0]));
            }
        }
        if !text.is_empty() {
            let section =
                self.object.add_section(Vec::new(), b".comment".into(), object::SectionKind::OtherString);
            self.object.set_section_data(section, text, 1);
        }
    }

    fn finish(mut self) -> Result<Vec<u8>, Error> {
        self.write_groups();
        // Without this section, a linker makes the stack executable.
        self.plain_section(b".note.GNU-stack", elf::SHT_PROGBITS, 0);
        if self.sections.retains_any() || self.symbols.has_indirect_functions() {
            self.object.flags =
                object::FileFlags::Elf { os_abi: elf::ELFOSABI_GNU, abi_version: 0, e_flags: 0 };
        }
        self.object.write().map_err(|error| Error::Target(format!("an object file like this ({error})")))
    }
}

//! Bytes that have no address yet: what compiling gives, and what the object writer and the JIT place.

use gimli::write::CallFrameInstruction;
use midge_ir::{Align, Global, Module, Visibility};

use crate::dwarf::CodeMap;
use crate::error::{Error, Refusal};
use crate::roots::StackMap;
use crate::target::ThreadOffset;

/// The routine that finds the current thread's copy of a variable. The JIT has its own.
pub(crate) const THREAD_LOCAL_FINDER: &str = "__tls_get_addr";

/// The code of a function or the contents of a variable.
#[derive(Default)]
pub(crate) struct Chunk {
    pub bytes: Vec<u8>,
    pub align: u64,
    pub relocations: Vec<Relocation>,
}

impl Chunk {
    /// A word that holds the address of `symbol`.
    pub fn pointer_to(symbol: Symbol) -> Self {
        let hole = Relocation { offset: 0, reference: Reference::Pointer, symbol, addend: 0 };
        Self { bytes: vec![0; 8], align: 8, relocations: vec![hole] }
    }
}

/// A function or a stub, with what it takes to unwind through it.
#[derive(Default)]
pub(crate) struct Routine {
    pub code: Chunk,
    pub constants: Constants,
    pub frame: Vec<FrameRule>,
    /// Its personality function and the table that this reads, if exceptions stop here.
    pub handlers: Option<(Symbol, Chunk)>,
    pub debug: Option<Box<CodeMap>>,
    pub stack_map: StackMap,
}

impl Routine {
    /// The symbols that it mentions, and how.
    pub fn references(&self) -> impl Iterator<Item = (&Symbol, Reference)> {
        let tables = self.handlers.iter().map(|(_, table)| table);
        let holes = [&self.code].into_iter().chain(tables).flat_map(|chunk| &chunk.relocations);
        let personality = self.handlers.iter().map(|(symbol, _)| (symbol, Reference::IndirectDistance));
        holes.map(|hole| (&hole.symbol, hole.reference)).chain(personality)
    }
}

/// The numbers and jump tables that a routine reads, which are placed apart from its code.
#[derive(Default)]
pub(crate) struct Constants {
    pub bytes: Vec<u8>,
    pub align: u64,
    /// Each 32-bit distance in the code: its offset, and the offset in `bytes` that it leads to.
    pub uses: Vec<(usize, i64)>,
    /// Each one in `bytes`: its offset, and the offset in the code that it leads to.
    pub entries: Vec<(usize, i64)>,
}

/// A change in how to find the caller's registers, after the offset in the code from which it holds.
pub(crate) type FrameRule = (u32, CallFrameInstruction);

/// A call in a [`Routine`].
pub(crate) struct CallSite {
    pub return_address: u32,
    /// The same in the code as Cranelift emitted it.
    pub origin: u32,
    pub handler: Option<Handler>,
}

/// Where a call's exceptions land, and the [action](crate::unwind::Handlers::action) that says which do.
#[derive(Clone, Copy)]
pub(crate) struct Handler {
    pub landing_pad: u32,
    pub action: u32,
}

/// A routine that a target writes in machine code. It is copied into each object file or image that calls it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stub {
    /// No two ways to make a stub have the same name.
    pub name: &'static str,
    pub parameter: u32,
    pub make: fn(u32) -> Routine,
}

impl Stub {
    pub fn routine(self) -> Routine {
        (self.make)(self.parameter)
    }
}

impl PartialEq for Stub {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.parameter) == (other.name, other.parameter)
    }
}

impl Eq for Stub {}

impl std::hash::Hash for Stub {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.name, self.parameter).hash(state);
    }
}

/// What a debugger calls it.
impl std::fmt::Display for Stub {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "midge.{}.{}", self.name, self.parameter)
    }
}

/// A hole in a [`Chunk`] for something's address.
#[derive(Clone)]
pub(crate) struct Relocation {
    pub offset: usize,
    pub reference: Reference,
    pub symbol: Symbol,
    pub addend: i64,
}

/// How a [`Relocation`] uses its symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Reference {
    /// An instruction calls it.
    Call,
    /// An instruction calls the address that the loader has put in a table.
    CallFromTable,
    /// An instruction computes its address, but only for a stub to call it.
    CallThrough,
    /// An instruction computes its address.
    Address,
    /// An instruction asks for the current thread's copy of it.
    ThreadLocal,
    /// An instruction gets the offset of that copy from the thread pointer.
    ThreadOffset(ThreadOffset),
    /// A word of data holds its address.
    Pointer,
    /// A word of debug information holds its offset among its module's thread-local variables.
    ThreadLocalOffset,
    /// 32 bits of debug information hold its offset in its section.
    SectionOffset,
    /// 32 bits of data hold the distance from themselves to it.
    Distance,
    /// The same in 64 bits.
    LongDistance,
    /// 32 bits of data hold the distance to it, or to code that jumps there.
    CallDistance,
    /// 32 bits of data hold the distance to a word that holds its address.
    IndirectDistance,
}

impl Reference {
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::CallFromTable | Self::CallThrough)
    }

    /// Whether the hole's contents depend on where the program is loaded.
    pub fn is_absolute(self) -> bool {
        self == Self::Pointer
    }
}

/// Something that has an address.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Symbol {
    Global(Global),
    /// A routine of the C library or the compiler's runtime, which the module need not declare.
    Library(String),
    Stub(Stub),
    /// Not an address: the target puts these bytes in the place of the instruction that mentions it.
    Instruction(&'static [u8]),
}

/// Whether `global` is defined here, and not just declared or described for the optimiser's sake.
pub(crate) fn is_emitted(module: &Module, global: Global) -> bool {
    let data = &module.globals[global];
    data.is_emitted()
        && !data.name.bytes().starts_with(b"llvm.")
        && data.section.as_deref() != Some(b"llvm.metadata")
}

/// Whether `global` is defined here, and no other shared object's definition can take its place.
pub(crate) fn is_bound_locally(module: &Module, global: Global) -> bool {
    let data = &module.globals[global];
    is_emitted(module, global)
        && (data.dso_local || data.linkage.is_local() || data.visibility != Visibility::Default)
}

/// The alignment in bytes that `global` states, if any. A vast one would be all padding, and is refused.
pub(crate) fn stated_align(module: &Module, global: Global) -> Result<Option<u64>, Error> {
    match module.globals[global].align.map(Align::bytes) {
        Some(bytes) if bytes > 1 << 24 => {
            Err(Refusal(format!("an alignment of {bytes} bytes")).of(module, global))
        }
        stated => Ok(stated),
    }
}

/// The name by which a linker knows `global`.
pub(crate) fn linker_name(module: &Module, global: Global) -> &[u8] {
    module.globals[global].name.for_linker()
}

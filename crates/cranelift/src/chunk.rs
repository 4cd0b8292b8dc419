//! Bytes that have no address yet: what compiling gives, and what the object writer and the JIT place.

use midge_ir::{Align, Global, GlobalKind, Linkage, Module};

use crate::error::{Error, Refusal};
use crate::x86::Stub;

/// The code of a function or the contents of a variable.
#[derive(Default)]
pub(crate) struct Chunk {
    pub bytes: Vec<u8>,
    pub align: u64,
    pub relocations: Vec<Relocation>,
}

/// A hole in a [`Chunk`] for something's address.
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
    /// An instruction computes its address, but only for a stub to call it.
    CallThrough,
    /// An instruction computes its address.
    Address,
    /// An instruction asks for the current thread's copy of it.
    ThreadLocal,
    /// A word of data holds its address.
    Pointer,
}

impl Reference {
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::CallThrough)
    }
}

/// Something that has an address.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Symbol {
    Global(Global),
    /// A routine of the C library or the compiler's runtime, which the module need not declare.
    Library(String),
    Stub(Stub),
}

/// Whether `global` is defined here, and not just declared or described for the optimiser's sake.
pub(crate) fn is_emitted(module: &Module, global: Global) -> bool {
    let data = &module.globals[global];
    !data.is_declaration()
        && !matches!(data.kind, GlobalKind::Removed)
        && data.linkage != Linkage::AvailableExternally
        && !data.name.bytes().starts_with(b"llvm.")
        && data.section.as_deref() != Some(b"llvm.metadata")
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

/// The name by which a linker knows `global`. A leading 1 only asks that the rest be left as it is.
pub(crate) fn linker_name(module: &Module, global: Global) -> &[u8] {
    let name = module.globals[global].name.bytes();
    name.strip_prefix(b"\x01").unwrap_or(name)
}

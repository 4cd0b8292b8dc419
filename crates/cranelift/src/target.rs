//! What the rest of the crate asks of an architecture. Each one is a module that implements these traits.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::{self, LibCall};
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use gimli::write::CommonInformationEntry;
use midge_ir::{Convention, Endian, Function, Module, Type, Value};
use object::write::Object;
use smallvec::SmallVec;

use crate::chunk::{CallSite, Reference, Relocation, Routine, Stub};
use crate::error::{Error, Refusal, quoted};
use crate::lower::call::Call;
use crate::lower::{Lowering, Parts, Place};
use crate::unit::Unit;

const TARGETS: &[&dyn Target] = &[&crate::x86::X86, &crate::aarch64::AArch64];

/// The processors that code is for.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Processor {
    /// Any of the target's common ones: x86-64-v2, which has SSE4.2 and POPCNT, or Armv8.0.
    #[default]
    Portable,
    /// The one that is compiling.
    Host,
}

/// An architecture, under Linux.
pub(crate) trait Target: Processors + Abi + Instructions + Encoding + Linking + Sync {}

/// The target that `module` was written for. One that names none is for this machine, or if that is not served, for the first.
pub(crate) fn of(module: &Module) -> Result<&'static dyn Target, Error> {
    let (triple, layout) = (module.triple.as_deref().unwrap_or_default(), module.types.layout());
    let target = if triple.is_empty() { Some(host().unwrap_or(TARGETS[0])) } else { named(triple) };
    let target = target.ok_or_else(|| Error::Target(format!("the target {}", quoted(triple))))?;
    if layout.endian != Endian::Little || (layout.pointer(0).bits, layout.pointer(0).index_bits) != (64, 64) {
        return Err(Error::Target(format!("the data layout {}", quoted(layout.text().as_bytes()))));
    }
    Ok(target)
}

fn named(triple: &[u8]) -> Option<&'static dyn Target> {
    let parts = || triple.split(|&byte| byte == b'-');
    let is_named = |target: &&dyn Target| {
        parts().next() == Some(target.name().as_bytes()) && parts().any(|part| part == b"linux")
    };
    TARGETS.iter().copied().find(is_named)
}

/// Whether this back end makes code for the architecture and the system that `triple` names.
pub fn serves(triple: &str) -> bool {
    named(triple.as_bytes()).is_some()
}

/// The target that this process runs on.
pub(crate) fn host() -> Result<&'static dyn Target, Error> {
    use std::env::consts::{ARCH, OS};
    let found = TARGETS.iter().find(|target| target.name() == ARCH && OS == "linux");
    found.copied().ok_or_else(|| Error::Target(format!("a host that is {ARCH} {OS}")))
}

/// The processors of an architecture, and their features as LLVM names them.
pub(crate) trait Processors {
    /// The first part of its triples.
    fn name(&self) -> &'static str;

    /// Cranelift's code generator, with the `shared` settings.
    fn isa(
        &self,
        processor: Processor,
        shared: cranelift_codegen::settings::Flags,
    ) -> Result<OwnedTargetIsa, Error>;

    /// Whether turning `feature` on only permits more instructions, and so asks for nothing.
    fn is_extension(&self, feature: &[u8]) -> bool;

    /// Whether even portable code needs `feature`.
    fn is_baseline(&self, feature: &[u8]) -> bool;

    /// Whether `isa` may use `feature`, which is beyond the baseline.
    fn uses(&self, isa: &dyn TargetIsa, feature: &[u8]) -> bool;

    /// Whether every store has release ordering and every load has acquire ordering.
    fn has_total_store_order(&self) -> bool;
}

/// Adds to `builder` what the `processor` of `target` has beyond the baseline.
pub(crate) fn add_features(
    target: &dyn Target,
    processor: Processor,
    builder: &mut isa::Builder,
) -> Result<(), Error> {
    match processor {
        Processor::Portable => Ok(()),
        Processor::Host if host()?.name() != target.name() => {
            Err(Error::Target(format!("compiling {} code for this machine's processor", target.name())))
        }
        Processor::Host => {
            cranelift_native::infer_native_flags(builder).map_err(|why| Error::Target(why.into()))
        }
    }
}

/// Whether `isa` has the setting that `settings` list for LLVM's `feature`.
pub(crate) fn is_set(isa: &dyn TargetIsa, settings: &[(&str, &str)], feature: &[u8]) -> bool {
    settings.iter().find(|(known, _)| known.as_bytes() == feature).is_some_and(|&(_, setting)| {
        isa.isa_flags().iter().any(|flag| flag.name == setting && flag.as_bool() == Some(true))
    })
}

/// The registers that a callee must leave as they were.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Preserved {
    AsInC,
    /// Others too. Such a function can be called like any other, but Cranelift's own would not keep the promise.
    More,
}

/// The C calling convention, as LLVM extends it to all types.
pub(crate) trait Abi {
    /// What `convention` preserves, if its arguments and results can be placed.
    fn convention(&self, convention: Convention) -> Option<Preserved>;

    /// Whether `alignstack` on a parameter is honoured.
    fn aligns_arguments_as_stated(&self) -> bool;

    /// Refuses a value of type `ty` that code from other compilers would expect somewhere else.
    fn check_passing(&self, lower: &Lowering, ty: Type) -> Result<(), Refusal>;

    /// Gives the function its signature and its parameters their values.
    fn receive_parameters(&self, lower: &mut Lowering);

    /// Ends the block by returning `result`.
    fn return_value(&self, lower: &mut Lowering, result: Option<Value>);

    /// Whether some argument of `call` goes on the stack.
    fn needs_stack(&self, lower: &Lowering, call: &Call) -> bool;

    /// Makes `call`, and gives the parts of its result.
    fn call(&self, lower: &mut Lowering, call: Call) -> Parts;

    /// `va_copy`.
    fn copy_argument_list(&self, lower: &mut Lowering, destination: Place, source: Place);

    /// `va_arg`, for the types that front ends leave to it.
    fn next_argument(&self, lower: &mut Lowering, ty: Type, list: ir::Value) -> Result<Parts, Refusal>;
}

/// How a thread's copy of a variable is found without a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum ThreadOffset {
    /// The loader puts its offset from the thread pointer in a table: the initial-exec model.
    Loaded,
    /// The linker knows that offset: the local-exec model.
    Fixed,
}

/// The routine that compares and swaps 128 bits. A target has a [stand-in](Instructions::stand_in) for it if Cranelift has no atomics
/// of that size there.
pub(crate) const WIDE_SWAP: &str = "__sync_val_compare_and_swap_16";

/// What Cranelift has no portable instruction for.
pub(crate) trait Instructions {
    /// The result of the target's own intrinsic whose name follows `llvm.`, unless it is not supported.
    fn intrinsic(&self, lower: &mut Lowering, name: &str, result: Type, operands: &[Value]) -> Option<Parts>;

    /// What the offsets of the current thread's variables count from.
    fn thread_pointer(&self, lower: &mut Lowering) -> ir::Value;

    /// The secret that a stack protector puts in a frame.
    fn stack_guard(&self, lower: &mut Lowering) -> ir::Value;

    /// Rewrites or refuses what Cranelift cannot compile for this target, once the whole function has been translated.
    fn legalise(&self, lower: &mut Lowering);

    /// The stub that does the work of the library routine `name`, if no library has it.
    fn stand_in(&self, name: &str) -> Option<Stub>;
}

/// The last touches to the machine code that Cranelift emits.
pub(crate) trait Encoding {
    /// The name of a routine that Cranelift calls of its own accord.
    fn library_name(&self, call: LibCall) -> &'static str;

    /// How to unwind from the first instruction of any routine.
    fn entry_rules(&self) -> CommonInformationEntry;

    /// The final form of the code that has been `emitted` for `function`.
    fn finish(&self, unit: &Unit, function: &Function, emitted: Emitted) -> Finished;
}

/// What Cranelift has made of a function.
pub(crate) struct Emitted<'a> {
    pub clif: &'a ir::Function,
    pub code: &'a CompiledCode,
    /// The holes in the code, in order.
    pub holes: Vec<Hole<'a>>,
    pub calls: Vec<CallSite>,
    /// An empty slot, after which come the register allocator's.
    pub last_slot: ir::StackSlot,
}

/// A place where emitted code mentions a symbol.
pub(crate) struct Hole<'a> {
    pub relocation: Relocation,
    /// The signature with which it is called, if the lowering made the call.
    pub signature: Option<&'a ir::Signature>,
    pub is_variadic: bool,
}

/// A function's code, without its handlers and debug information.
pub(crate) struct Finished {
    pub routine: Routine,
    pub calls: Vec<CallSite>,
    pub layout: Layout,
}

/// What debug information needs to know of finished code.
pub(crate) struct Layout {
    /// Each instruction in order, and then the end. This is empty unless the function has debug information.
    pub instructions: Vec<Placed>,
    /// The ways from one run of instructions to the start of another, in the order of where they leave.
    pub edges: Vec<Edge>,
    /// The distance from the canonical frame address to the frame pointer.
    pub frame_pointer: i64,
    /// Whether the function may return before its prologue.
    pub exits_early: bool,
}

/// An instruction that Cranelift emitted, as it ends up. It may have been removed, and then takes no bytes.
#[derive(Clone, Copy)]
pub(crate) struct Placed {
    /// The offset at which it was emitted.
    pub origin: u32,
    pub offset: u32,
    /// The registers that surely hold the same after it, as a bit for each of DWARF's numbers.
    pub keeps: u32,
    /// The offsets from the canonical frame address between which it may change spill slots.
    pub stores: Option<(i64, i64)>,
    /// Whether the next instruction is reached in any other way than only from this one.
    pub ends_run: bool,
    pub kind: PlacedKind,
}

/// A way from one instruction to another, by their positions.
pub(crate) struct Edge {
    pub from: u32,
    pub to: u32,
    /// How many edges lead to the same place.
    pub ways_in: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PlacedKind {
    /// It may be one of the register allocator's copies.
    Copy,
    Call,
    Other,
}

impl Layout {
    /// The position of the first instruction that was emitted at `origin` or later.
    pub fn position(&self, origin: u32) -> usize {
        self.instructions.partition_point(|it| it.origin < origin)
    }

    /// Where the code that was emitted from `origin` on now starts.
    pub fn moved(&self, origin: u32) -> u32 {
        self.instructions[self.position(origin)].offset
    }
}

/// Something that holds a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Holder {
    /// The register that DWARF gives this number.
    Register(u16),
    /// The word at this offset from the canonical frame address.
    Frame(i64),
}

/// How far from the code a symbol may end up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Within the offset that an instruction can hold.
    Near,
    /// Anywhere, so that its address has to be loaded from a table.
    Far,
}

/// The offset, type and addend of each relocation for one hole.
pub(crate) type ElfRelocations = SmallVec<[(usize, u32, i64); 4]>;

/// Placing code in an object file or in memory.
pub(crate) trait Linking {
    /// An object file with nothing in it but the notes that `unit` needs.
    fn new_object(&self, unit: &Unit) -> Object<'static>;

    /// ELF's number for the architecture.
    fn elf_machine(&self) -> u16;

    /// Whether linkers fill in the place of a thread-local variable in debug information.
    fn describes_thread_locals(&self) -> bool;

    /// The offsets and names of the symbols by which the ABI tells instructions from data in the `code` of a routine.
    fn mapping_symbols(&self, code: &[u8]) -> Vec<(usize, &'static str)>;

    /// The bytes across which a call reaches.
    fn largest_image(&self) -> usize;

    /// The type of relocation for a `reference` from data.
    fn data_relocation(&self, reference: Reference) -> u32;

    /// Readies the instruction or data around `hole` for a linker, and says what that must fill in.
    fn elf_relocation(&self, bytes: &mut [u8], hole: &Relocation, reach: Reach) -> ElfRelocations;

    /// Fills the `hole` in `image` from `place`, which is there too. That is where a call goes or a distance ends, and
    /// otherwise a word that holds the symbol's address.
    fn point_at(&self, image: &mut [u8], hole: usize, reference: Reference, place: usize);

    /// Code that jumps to `address`. Like a gate, it touches no register that may hold an argument.
    fn far_jump(&self, address: usize) -> Vec<u8>;

    /// Code that jumps to the address that is stored at `slot`.
    fn gate(&self, slot: usize) -> Vec<u8>;

    /// Code that calls `resolver`, stores the result at `slot` and jumps there. It may overwrite [`RESOLVER_ROOM`] words.
    fn resolving_gate(&self, slot: usize, resolver: usize) -> Vec<u8>;
}

/// The words from its slot on that belong to a [resolving gate](Linking::resolving_gate).
pub(crate) const RESOLVER_ROOM: usize = 8;

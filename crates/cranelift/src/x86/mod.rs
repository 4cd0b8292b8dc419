//! All that knows of x86-64: the processors, the relocations, the C calling convention, and the few routines
//! that Cranelift cannot express.

mod calls;
mod convention;
mod stubs;
mod variadic;

use cranelift_codegen::ir::LibCall;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use midge_ir::{Endian, Module};
use object::elf;

pub(crate) use stubs::{Stub, far_jump, gate};

use crate::chunk::Reference;
use crate::error::{Error, quoted};

pub(crate) const ARCHITECTURE: object::Architecture = object::Architecture::X86_64;

/// The C library's routine that finds the current thread's copy of a variable.
pub(crate) const FIND_THREAD_LOCAL: &str = "__tls_get_addr";

/// The processors that code is for.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Processor {
    /// Any at the level x86-64-v2, which has SSE4.2 and POPCNT.
    #[default]
    Portable,
    /// The one that is compiling.
    Host,
}

pub(crate) fn isa(processor: Processor) -> Result<OwnedTargetIsa, Error> {
    let mut shared = settings::builder();
    for (name, value) in [
        ("enable_verifier", "false"),
        ("unwind_info", "false"),
        // Arguments on the stack are found from the frame pointer.
        ("preserve_frame_pointers", "true"),
        ("enable_llvm_abi_extensions", "true"),
        ("use_colocated_libcalls", "true"),
        ("tls_model", "elf_gd"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        shared.set(name, value).expect("Cranelift has this setting");
    }
    let mut builder = isa::lookup_by_name("x86_64-unknown-linux-gnu").expect("this back end is built in");
    builder.enable("nehalem").expect("Cranelift has this preset");
    if processor == Processor::Host {
        if !cfg!(all(target_arch = "x86_64", target_os = "linux")) {
            return Err(Error::Target("a host other than x86-64 Linux".into()));
        }
        cranelift_native::infer_native_flags(&mut builder).map_err(|why| Error::Target(why.into()))?;
    }
    builder.finish(settings::Flags::new(shared)).map_err(|why| Error::Target(why.to_string()))
}

/// Refuses a module that was written for another kind of machine.
pub(crate) fn check_target(module: &Module) -> Result<(), Error> {
    let is_ours = |triple: &[u8]| {
        triple.is_empty()
            || triple.starts_with(b"x86_64-")
                && triple.split(|&byte| byte == b'-').any(|part| part == b"linux")
    };
    let (layout, pointer) = (module.types.layout(), module.types.layout().pointer(0));
    Err(Error::Target(match module.triple.as_deref() {
        Some(triple) if !is_ours(triple) => format!("the target {}", quoted(triple)),
        _ if layout.endian != Endian::Little || (pointer.bits, pointer.index_bits) != (64, 64) => {
            format!("the data layout {}", quoted(layout.text().as_bytes()))
        }
        _ if module.assembly.iter().any(|line| !line.is_empty()) => "module-level assembly".into(),
        _ => return Ok(()),
    }))
}

/// The name of a routine that Cranelift calls of its own accord.
pub(crate) fn library_name(call: LibCall) -> &'static str {
    match call {
        LibCall::Memcpy => "memcpy",
        LibCall::FmaF32 => "fmaf",
        LibCall::FmaF64 => "fma",
        LibCall::ElfTlsGetAddr => FIND_THREAD_LOCAL,
        _ => unreachable!("x86-64-v2 has instructions for {call}"),
    }
}

/// How far from the code a symbol may end up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Within a 32-bit offset.
    Near,
    /// Anywhere, so that its address has to be loaded from a table.
    Far,
}

/// Makes the instruction whose offset is at `hole` load an address from that place, where it computed the place's.
pub(crate) fn load_address_instead(code: &mut [u8], hole: usize) {
    const LEA: u8 = 0x8d;
    const MOV: u8 = 0x8b;
    assert_eq!(std::mem::replace(&mut code[hole - 2], MOV), LEA);
}

/// Cranelift loads `memcpy`'s address as a 64-bit number to copy an argument, which is not position-independent.
/// This makes the instruction whose number is at `hole` compute the address, and gives its new hole and addend.
pub(crate) fn compute_address_instead(code: &mut [u8], hole: usize) -> (usize, i64) {
    let (is_high, register) = (code[hole - 2] & 1, code[hole - 1] & 7);
    // nop; lea register, [rip + offset]
    code[hole - 2..hole + 4].copy_from_slice(&[
        0x0f,
        0x1f,
        0x00,
        0x48 | is_high << 2,
        0x8d,
        5 | register << 3,
    ]);
    (hole + 4, -4)
}

/// Readies the instruction or data around `hole` for a linker, and gives the type of its relocation.
pub(crate) fn elf_relocation(bytes: &mut [u8], hole: usize, reference: Reference, reach: Reach) -> u32 {
    match (reference, reach) {
        (Reference::Call, _) => elf::R_X86_64_PLT32,
        (Reference::Address | Reference::CallThrough, Reach::Near) => elf::R_X86_64_PC32,
        (Reference::Address | Reference::CallThrough, Reach::Far) => {
            load_address_instead(bytes, hole);
            elf::R_X86_64_REX_GOTPCRELX
        }
        (Reference::ThreadLocal, _) => elf::R_X86_64_TLSGD,
        (Reference::Pointer, _) => elf::R_X86_64_64,
    }
}

/// Points the instruction whose offset is at `hole` at `target`, in the same `code`.
pub(crate) fn point_at(code: &mut [u8], hole: usize, target: usize, addend: i64) {
    let distance = i32::try_from(target as i64 + addend - hole as i64).expect("an image is under 2 GiB");
    code[hole..hole + 4].copy_from_slice(&distance.to_le_bytes());
}

//! All that knows of x86-64: the processors, the relocations, the C calling convention, and the few routines
//! that Cranelift cannot express.

mod calls;
mod convention;
mod relocations;
mod stubs;
mod variadic;

use cranelift_codegen::ir::LibCall;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use midge_ir::{Endian, Module};

pub(crate) use relocations::{
    Reach, compute_address_instead, elf_relocation, load_address_instead, point_at,
};
pub(crate) use stubs::{Stub, far_jump, gate};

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

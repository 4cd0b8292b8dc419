//! All that knows of x86-64: the processors, the C calling convention, the intrinsics, the relocations, and the few
//! routines that Cranelift cannot express.

mod calls;
mod convention;
mod encoding;
mod instructions;
mod intrinsics;
mod machine;
mod pieces;
mod processors;
mod relocations;
mod results;
mod stubs;
mod variadic;

pub(crate) struct X86;

impl crate::target::Target for X86 {}

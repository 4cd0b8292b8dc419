//! All that knows of AArch64: the processors, the C calling convention, the intrinsics, the relocations, and the last touches to
//! Cranelift's code.

mod calls;
mod convention;
mod encoding;
mod frames;
mod instructions;
mod layout;
mod legalise;
mod neon;
mod processors;
mod relocations;
mod variadic;
mod words;

pub(crate) struct AArch64;

impl crate::target::Target for AArch64 {}

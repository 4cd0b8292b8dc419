//! Single instructions that Cranelift lacks. It emits a call or a constant, which is then replaced.

use cranelift_codegen::ir;
use midge_ir::{Type, Value};

use super::{X86, intrinsics, stubs};
use crate::chunk::{Reference, Stub, Symbol};
use crate::lower::{Lowering, Parts};
use crate::target::Instructions;

/// `mov rax, fs:[0]`
const THREAD_POINTER: &[u8] = &[0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0];

/// `mov rax, fs:[40]`
const STACK_GUARD: &[u8] = &[0x64, 0x48, 0x8b, 0x04, 0x25, 40, 0, 0, 0];

impl Instructions for X86 {
    fn intrinsic(&self, lower: &mut Lowering, name: &str, result: Type, operands: &[Value]) -> Option<Parts> {
        intrinsics::lower(lower, name.strip_prefix("x86.")?, result, operands)
    }

    fn thread_pointer(&self, lower: &mut Lowering) -> ir::Value {
        lower.symbol_address(Symbol::Instruction(THREAD_POINTER), Reference::Address)
    }

    fn stack_guard(&self, lower: &mut Lowering) -> ir::Value {
        lower.symbol_address(Symbol::Instruction(STACK_GUARD), Reference::Address)
    }

    fn legalise(&self, _: &mut Lowering) {}

    fn stand_in(&self, name: &str) -> Option<Stub> {
        stubs::long_double(name)
    }
}

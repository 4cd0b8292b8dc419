//! Single instructions that Cranelift lacks. It emits a call or a constant, which is then replaced.

use cranelift_codegen::ir::{self, AbiParam, InstBuilder};
use cranelift_codegen::isa::CallConv;
use midge_ir::{Global, Type, Value};

use super::{X86, intrinsics, stubs};
use crate::chunk::{Reference, Stub, Symbol};
use crate::lower::call::{Callee, Exit};
use crate::lower::{Lowering, Parts};
use crate::target::{Instructions, ThreadOffset};

/// `mov rax, fs:[0]`
const THREAD_POINTER: &[u8] = &[0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0];

/// `mov rax, fs:[40]`
const STACK_GUARD: &[u8] = &[0x64, 0x48, 0x8b, 0x04, 0x25, 40, 0, 0, 0];

impl Instructions for X86 {
    fn intrinsic(&self, lower: &mut Lowering, name: &str, result: Type, operands: &[Value]) -> Option<Parts> {
        intrinsics::lower(lower, name.strip_prefix("x86.")?, result, operands)
    }

    fn thread_local(&self, lower: &mut Lowering, variable: Global, offset: ThreadOffset) -> ir::Value {
        let thread = lower.symbol_address(Symbol::Instruction(THREAD_POINTER), Reference::Address);
        let offset = lower.symbol_address(Symbol::Global(variable), Reference::ThreadOffset(offset));
        lower.ins().iadd(thread, offset)
    }

    fn stack_guard(&self, lower: &mut Lowering) -> ir::Value {
        lower.symbol_address(Symbol::Instruction(STACK_GUARD), Reference::Address)
    }

    fn keep_alive(&self, lower: &mut Lowering, value: ir::Value) {
        emit(lower, &[], &[(AbiParam::new(lower.type_of(value)), value)]);
    }

    fn stand_in(&self, name: &str) -> Option<Stub> {
        stubs::long_double(name)
    }
}

/// Emits an `instruction`, or none, that changes no register.
pub(super) fn emit(lower: &mut Lowering, instruction: &'static [u8], arguments: &[(AbiParam, ir::Value)]) {
    let callee = Callee::Direct(Symbol::Instruction(instruction));
    lower.call_registers(callee, CallConv::PreserveAll, arguments, &[], Exit::Return);
}

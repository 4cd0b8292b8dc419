//! The routines that Cranelift's code calls, and how unwinding starts.

use cranelift_codegen::ir::LibCall;
use gimli::X86_64;
use gimli::write::{CallFrameInstruction as Rule, CommonInformationEntry};
use midge_ir::Function;

use super::{X86, machine};
use crate::chunk::THREAD_LOCAL_FINDER;
use crate::target::{Emitted, Encoding, Finished};
use crate::unit::Unit;

impl Encoding for X86 {
    fn library_name(&self, call: LibCall) -> &'static str {
        match call {
            LibCall::Memcpy => "memcpy",
            LibCall::FmaF32 => "fmaf",
            LibCall::FmaF64 => "fma",
            LibCall::ElfTlsGetAddr => THREAD_LOCAL_FINDER,
            _ => unreachable!("x86-64-v2 has instructions for {call}"),
        }
    }

    fn entry_rules(&self) -> CommonInformationEntry {
        let encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 1 };
        let mut entry = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
        entry.add_instruction(Rule::Cfa(X86_64::RSP, 8));
        entry.add_instruction(Rule::Offset(X86_64::RA, -8));
        entry
    }

    fn finish(&self, unit: &Unit, function: &Function, emitted: Emitted) -> Finished {
        machine::finish(unit, function, emitted)
    }
}

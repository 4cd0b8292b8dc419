//! Changes to the bytes that Cranelift emits, and the unwind rules that describe them.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{self, LibCall};
use cranelift_codegen::isa::CallConv;
use cranelift_codegen::isa::unwind::UnwindInst;
use gimli::write::{CallFrameInstruction as Rule, CommonInformationEntry};
use gimli::{Register, X86_64};
use midge_ir::{Attribute, Function};
use rustc_hash::FxHashMap;

use super::X86;
use crate::chunk::{CallSite, FrameRule, Reference, Relocation, Routine, Symbol};
use crate::target::{Encoding, Linking};
use crate::unit::Unit;

const CALL: u8 = 0xe8;
const JUMP: u8 = 0xe9;
const END_BRANCH: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];

/// The bytes of a direct call or jump.
const BRANCH_SIZE: usize = 5;

/// DWARF's number for each general register, in the order of their encodings.
const DWARF_NUMBERS: [u16; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];

impl Encoding for X86 {
    fn library_name(&self, call: LibCall) -> &'static str {
        match call {
            LibCall::Memcpy => "memcpy",
            LibCall::FmaF32 => "fmaf",
            LibCall::FmaF64 => "fma",
            LibCall::ElfTlsGetAddr => self.thread_local_finder(),
            _ => unreachable!("x86-64-v2 has instructions for {call}"),
        }
    }

    fn complete(&self, code: &mut [u8], kind: Reloc, hole: Relocation) -> Option<Relocation> {
        match (&hole.symbol, kind) {
            (Symbol::Instruction(load), Reloc::Abs8) => replace_number(code, hole.offset, load, 1),
            (Symbol::Instruction(bytes), _) => overwrite(&mut code[hole.offset - 1..][..BRANCH_SIZE], bytes),
            // Cranelift loads `memcpy`'s address as a number to copy an argument, which is not position-independent.
            (_, Reloc::Abs8) => {
                // lea rax, [rip + offset]
                replace_number(code, hole.offset, &[0x48, 0x8d, 0x05, 0, 0, 0, 0], 0);
                let offset = hole.offset + 1;
                return Some(Relocation { offset, reference: Reference::Address, addend: -4, ..hole });
            }
            _ => return Some(hole),
        }
        None
    }

    fn entry_rules(&self) -> CommonInformationEntry {
        let encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 1 };
        let mut entry = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
        entry.add_instruction(Rule::Cfa(X86_64::RSP, 8));
        entry.add_instruction(Rule::Offset(X86_64::RA, -8));
        entry
    }

    fn frame_rules(&self, code: &[u8], steps: &[(u32, UnwindInst)]) -> Vec<FrameRule> {
        let (mut rules, mut saved_below) = (Vec::from(FRAME_SETUP), 0);
        for (offset, step) in steps {
            match *step {
                UnwindInst::DefineNewFrame { offset_upward_to_caller_sp, offset_downward_to_clobbers } => {
                    saved_below = (offset_upward_to_caller_sp + offset_downward_to_clobbers) as i32;
                }
                UnwindInst::SaveReg { clobber_offset, reg } => {
                    let register = Register(DWARF_NUMBERS[usize::from(reg.hw_enc())]);
                    rules.push((*offset, Rule::Offset(register, clobber_offset as i32 - saved_below)));
                }
                _ => {}
            }
        }
        // Cranelift does not say where its epilogues are, so they are found by their bytes: `mov rsp, rbp; pop rbp`,
        // and then a return or a jump. A match inside a constant gives a rule for a byte that starts no instruction.
        for start in memchr::memmem::find_iter(code, &[0x48, 0x89, 0xec, 0x5d]) {
            if let Some(0xc3 | JUMP | 0x41) = code.get(start + 4).copied() {
                let exit = start as u32 + 4;
                rules.push((exit, Rule::Cfa(X86_64::RSP, 8)));
                rules.push((exit + 1, Rule::Cfa(X86_64::RBP, 16)));
            }
        }
        rules
    }

    fn finish(
        &self,
        unit: &Unit,
        function: &Function,
        clif: &ir::Function,
        routine: &mut Routine,
        calls: &mut [CallSite],
    ) {
        if clif.dfg.signatures.values().any(|signature| signature.call_conv == CallConv::Tail) {
            calls
                .iter()
                .for_each(|call| keep_arguments(&mut routine.code.bytes[call.return_address as usize..]));
        }
        if !unit.marks_branch_targets {
            return;
        }
        if !unit.module.function_attributes(function.signature).has(Attribute::NoControlFlowCheck) {
            // The constants after the code keep their alignment.
            let mut entry = [0; 16];
            overwrite(&mut entry, &END_BRANCH);
            routine.prepend(&entry, calls);
        }
        mark_landing_pads(&mut routine.code.bytes, calls);
        mark_second_returns(unit, routine);
    }
}

/// The rules for `push rbp; mov rbp, rsp`, with which every function starts.
pub(super) const FRAME_SETUP: [FrameRule; 3] =
    [(1, Rule::CfaOffset(16)), (1, Rule::Offset(X86_64::RBP, -16)), (4, Rule::CfaRegister(X86_64::RBP))];

/// Puts `instruction` at the start of `room`, and fills the rest with instructions that do nothing.
fn overwrite(room: &mut [u8], instruction: &[u8]) {
    const NOPS: [&[u8]; 7] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0x00],
        &[0x0f, 0x1f, 0x40, 0x00],
        &[0x0f, 0x1f, 0x44, 0x00, 0x00],
        &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
        &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    ];
    let (start, rest) = room.split_at_mut(instruction.len());
    start.copy_from_slice(instruction);
    rest.chunks_mut(NOPS.len()).for_each(|piece| piece.copy_from_slice(NOPS[piece.len() - 1]));
}

/// Replaces the `movabs` whose number is at `hole` with `load`, into the same register. `load` is written for `rax`,
/// with a one-byte opcode and its REX prefix at `prefix`.
fn replace_number(code: &mut [u8], hole: usize, load: &[u8], prefix: usize) {
    let room = &mut code[hole - 2..hole + 8];
    let (is_high, register) = (room[0] & 1, room[1] & 7);
    overwrite(room, load);
    room[prefix] |= is_high << 2;
    room[prefix + 2] |= register << 3;
}

/// Cranelift expects a callee in its `tail` convention to pop the arguments on the stack, and makes room for them
/// again after the call. These callees follow C in that, so this removes the subtraction that `code` may start with.
fn keep_arguments(code: &mut [u8]) {
    match code {
        [0x48, 0x83, 0xec, ..] => overwrite(&mut code[..4], &[]),
        [0x48, 0x81, 0xec, ..] => overwrite(&mut code[..7], &[]),
        _ => {}
    }
}

/// The jump from `from` to `to`.
fn jump(from: usize, to: usize) -> [u8; BRANCH_SIZE] {
    let [a, b, c, d] = (to.wrapping_sub(from + BRANCH_SIZE) as u32).to_le_bytes();
    [JUMP, a, b, c, d]
}

/// Appends a place that an indirect branch may go to, and that leads to `destination`.
fn append_marked_jump(code: &mut Vec<u8>, destination: usize) -> usize {
    let start = code.len();
    code.extend(END_BRANCH);
    code.extend(jump(code.len(), destination));
    start
}

/// The unwinder reaches a landing pad by an indirect jump.
fn mark_landing_pads(code: &mut Vec<u8>, calls: &mut [CallSite]) {
    let mut marked = FxHashMap::default();
    for handler in calls.iter_mut().filter_map(|call| call.handler.as_mut()) {
        let pad = marked.entry(handler.landing_pad);
        handler.landing_pad = *pad.or_insert_with_key(|&pad| append_marked_jump(code, pad as usize) as u32);
    }
}

/// So does `longjmp` reach the instruction after a call of `setjmp`. The call moves to the end, where there is room.
fn mark_second_returns(unit: &Unit, routine: &mut Routine) {
    let code = &mut routine.code.bytes;
    for hole in routine.code.relocations.iter_mut().filter(|hole| hole.reference == Reference::Call) {
        if let Symbol::Global(callee) = hole.symbol
            && unit.is_declared_to_return_twice(callee)
            && code[hole.offset - 1] == CALL
        {
            let (old, new) = (hole.offset - 1, code.len());
            code[old..][..BRANCH_SIZE].copy_from_slice(&jump(old, new));
            code.extend([CALL, 0, 0, 0, 0]);
            append_marked_jump(code, old + BRANCH_SIZE);
            hole.offset = new + 1;
        }
    }
}

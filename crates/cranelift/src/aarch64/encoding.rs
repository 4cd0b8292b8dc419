//! The last touches to Cranelift's code. Placeholders become the instructions that they stand for, and nothing moves.

use cranelift_codegen::ir::LibCall;
use gimli::AArch64 as Dwarf;
use gimli::write::{CallFrameInstruction as Rule, CommonInformationEntry};
use midge_ir::Function;

use super::words::{self, CALL, CALL_REGISTER, DISTANCE, JUMP, JUMP_TO_REGISTER, NOP, RETURN};
use super::{AArch64, frames, layout};
use crate::chunk::{Chunk, Reference, Routine, Symbol};
use crate::target::{Emitted, Encoding, Finished};
use crate::unit::Unit;

/// Not an instruction: it marks the call before it as a tail call.
pub(super) const TAIL_CALL: &[u8] = b"tail call";

/// A register that holds no argument, and that an epilogue leaves alone.
const SPARE: u32 = 17;

impl Encoding for AArch64 {
    fn library_name(&self, call: LibCall) -> &'static str {
        unreachable!("Armv8.0 has instructions for {call}")
    }

    fn entry_rules(&self) -> CommonInformationEntry {
        let encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 1 };
        let mut entry = CommonInformationEntry::new(encoding, 4, -8, Dwarf::X30);
        entry.add_instruction(Rule::Cfa(Dwarf::SP, 0));
        entry
    }

    fn finish(&self, _: &Unit, function: &Function, emitted: Emitted) -> Finished {
        let mut code =
            Chunk { bytes: emitted.code.code_buffer().to_vec(), align: 4, relocations: Vec::new() };
        let mut covered = 0;
        for hole in emitted.holes.iter().map(|hole| &hole.relocation) {
            match hole.symbol {
                // One hole here stands for all the instructions that compute an address.
                _ if hole.offset < covered => {}
                Symbol::Instruction(TAIL_CALL) => {
                    let before =
                        emitted.calls.partition_point(|call| call.return_address as usize <= hole.offset);
                    words::write(&mut code.bytes, hole.offset, NOP);
                    jump_instead(&mut code, emitted.calls[before - 1].return_address as usize - 4);
                }
                Symbol::Instruction([]) => words::write(&mut code.bytes, hole.offset, NOP),
                Symbol::Instruction(bytes) if hole.reference.is_call() => {
                    words::write(&mut code.bytes, hole.offset, words::read(bytes, 0))
                }
                // Cranelift loads the address from the hole, and then jumps over that.
                Symbol::Instruction(bytes) => {
                    let register = words::destination(words::read(&code.bytes, hole.offset - 8));
                    words::write(&mut code.bytes, hole.offset - 8, words::read(bytes, 0) | register);
                }
                _ => covered = code.relocations.push_mut(hole.clone()).offset + span(hole.reference),
            }
        }
        let layout = layout::of(&code.bytes, &emitted, function.subprogram.is_some());
        let frame = frames::rules(&code.bytes, emitted.code);
        Finished { routine: Routine { code, frame, ..Routine::default() }, calls: emitted.calls, layout }
    }
}

/// The bytes of the instructions that make a `reference`.
fn span(reference: Reference) -> usize {
    match reference {
        Reference::Call => 4,
        Reference::ThreadLocal => 16,
        _ => 8,
    }
}

/// Removes the call at the offset `call`, and makes the return after it jump to the callee.
fn jump_instead(code: &mut Chunk, call: usize) {
    let mut exit = call + 4;
    while let word = words::read(&code.bytes, exit)
        && word != RETURN
    {
        assert!(keeps_arguments(word), "{word:#x} stands between a tail call and its epilogue");
        exit = words::target(word, exit).unwrap_or(exit + 4);
    }
    let (first, last) = match words::read(&code.bytes, call) {
        CALL => {
            code.relocations.last_mut().expect("the callee has a hole").offset = exit;
            (NOP, JUMP)
        }
        word => {
            assert_eq!(words::without_base(word), CALL_REGISTER);
            (words::copy(SPARE, words::base(word)), JUMP_TO_REGISTER | SPARE << 5)
        }
    };
    words::write(&mut code.bytes, call, first);
    words::write(&mut code.bytes, exit, last);
}

/// Whether `word` is one of the instructions that may follow a tail call. A function puts back into `x8` what it was given there.
fn keeps_arguments(word: u32) -> bool {
    word == NOP
        || word & !DISTANCE == JUMP
        || frames::restored(word).is_some()
        || matches!(words::destination(word), 8 | 16 | 29 | words::SP)
}

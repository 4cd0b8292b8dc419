//! The rules for unwinding from each instruction.
//!
//! Every function starts by pushing the frame pointer and the return address, and each epilogue ends by popping them. Cranelift says
//! where the prologue saves the other registers, and the epilogues are recognised by their instructions.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::isa::unwind::UnwindInst;
use gimli::write::CallFrameInstruction as Rule;
use gimli::{AArch64 as Dwarf, Register};
use regalloc2::RegClass;

use super::words::{self, SP};
use crate::chunk::FrameRule;

/// `ldp x29, x30, [sp], #16`
pub(super) const POP_FRAME: u32 = 0xa8c1_7bfd;

/// The rules for `bytes`, which are the finished form of `code`.
pub(super) fn rules(bytes: &[u8], code: &CompiledCode) -> Vec<FrameRule> {
    let mut rules =
        vec![(4, Rule::CfaOffset(16)), (4, Rule::Offset(Dwarf::X29, -16)), (4, Rule::Offset(Dwarf::X30, -8))];
    rules.push((8, Rule::CfaRegister(Dwarf::X29)));
    let mut lowest = 0;
    for &(offset, ref step) in &code.buffer.unwind_info {
        match *step {
            UnwindInst::DefineNewFrame { offset_downward_to_clobbers, .. } => {
                lowest = -16 - offset_downward_to_clobbers as i32
            }
            UnwindInst::SaveReg { clobber_offset, reg } => {
                let first = if reg.class() == RegClass::Int { Dwarf::X0 } else { Dwarf::V0 };
                rules.push((
                    offset,
                    Rule::Offset(Register(first.0 + u16::from(reg.hw_enc())), lowest + clobber_offset as i32),
                ));
            }
            _ => {}
        }
    }
    // A constant that looks like an epilogue gets rules too, which nothing ever reads.
    for pop in (0..bytes.len() - 4).step_by(4).filter(|&at| words::read(bytes, at) == POP_FRAME) {
        let floor = rules[rules.len() - 1].0 as usize;
        let restores = (floor..pop)
            .step_by(4)
            .rev()
            .map_while(|at| Some((at as u32 + 4, restored(words::read(bytes, at))?)));
        let mut steps: Vec<_> = restores.collect();
        steps.reverse();
        steps.push((pop as u32 + 4, vec![Dwarf::X29, Dwarf::X30]));
        rules.push((steps[0].0, Rule::RememberState));
        for (offset, registers) in steps {
            rules.extend(registers.into_iter().map(|register| (offset, Rule::Restore(register))));
        }
        rules.extend([(pop as u32 + 4, Rule::Cfa(Dwarf::SP, 0)), (pop as u32 + 8, Rule::RestoreState)]);
    }
    rules
}

/// The registers that `word` pops, if it is such a step of an epilogue.
pub(super) fn restored(word: u32) -> Option<Vec<Register>> {
    let (first, count) = match (word & !0x7c1f, word & !0x1f) {
        _ if words::base(word) != SP || word == POP_FRAME => return None,
        (0xa8c1_03e0, _) => (Dwarf::X0, 2),
        (0x6cc1_03e0, _) => (Dwarf::V0, 2),
        (_, 0xf841_07e0) => (Dwarf::X0, 1),
        (_, 0xfc41_07e0) => (Dwarf::V0, 1),
        _ => return None,
    };
    Some(
        [words::destination(word), words::second(word)][..count]
            .iter()
            .map(|&it| Register(first.0 + it as u16))
            .collect(),
    )
}

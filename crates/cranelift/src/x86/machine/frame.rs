//! The frame, and the instructions that open and close it.
//!
//! Cranelift saves registers with stores and reaches every slot from the stack pointer. Here the frame keeps its
//! layout, but registers are pushed and popped, and a slot is reached from the frame pointer when that is shorter.

use cranelift_codegen::isa::unwind::UnwindInst;
use midge_ir::Attributes;
use smallvec::SmallVec;

use super::effects::only;
use super::instruction::{Address, Instruction, Operand, RBP, RSP, Register, op};
use super::listing::{Flow, Line, Listing};
use super::shrink_wrap::EarlyExit;
use crate::target::Emitted;

/// The number of instructions that set the frame pointer.
const POINTER_SETUP: usize = 2;

pub(super) struct Frame {
    /// The distance from the stack pointer up to the frame pointer.
    pub size: i32,
    /// The registers that are saved, from the frame pointer down.
    pub saved: SmallVec<[Register; 5]>,
    /// Whether the function makes no call and needs no stack, so that it does not even set the frame pointer.
    pub is_omitted: bool,
    /// The line of the prologue. Those before it set the frame pointer and probe the stack.
    pub prologue: usize,
    /// The return that comes before the frame is set up, if any.
    pub early_exit: Option<EarlyExit>,
    /// The offset of the first spill slot from the stack pointer.
    spills: i32,
}

impl Frame {
    /// Replaces the instructions of the prologue, and those of each epilogue, with one line.
    pub fn extract(listing: &mut Listing, emitted: &Emitted, attributes: &Attributes) -> Self {
        let (buffer, lines) = (&emitted.code.buffer, &mut listing.lines[..]);
        let layout = buffer.frame_layout().expect("Cranelift describes each frame");
        let (mut saved, mut start) = (SmallVec::new(), 0);
        for &(offset, ref step) in &buffer.unwind_info {
            match step {
                UnwindInst::DefineNewFrame { .. } => {
                    start = lines.partition_point(|line| line.origin < offset)
                }
                UnwindInst::SaveReg { reg, .. } => saved.push(reg.hw_enc()),
                _ => {}
            }
        }
        let size = layout.frame_to_fp_offset as i32;
        // Each end of the frame moves the stack pointer and the saved registers, and has two instructions for `rbp`.
        let length = usize::from(size > 0) + saved.len();
        let prologue = if size > 0 { start } else { 1 };
        lines[..POINTER_SETUP].iter_mut().for_each(Line::remove);
        collapse(&mut lines[prologue..start + length], Flow::Prologue);
        for at in prologue..lines.len() {
            if lines[at].instruction.opcode == op::POP {
                collapse(&mut lines[at - 1 - length..=at], Flow::Epilogue);
            }
        }
        let needs_frame = |line: &Line| {
            matches!(line.flow, Flow::Call(_)) || line.effects.reads & (only(RSP) | only(RBP)) != 0
        };
        let is_asked_for = attributes.string("frame-pointer") == Some(b"all");
        let is_omitted = size == 0 && !is_asked_for && !lines.iter().any(needs_frame);
        Self {
            size,
            saved,
            is_omitted,
            prologue,
            early_exit: None,
            spills: layout.stackslots[emitted.last_slot].offset as i32,
        }
    }

    /// Whether the stack is probed before the prologue.
    pub fn is_probed(&self) -> bool {
        self.prologue > POINTER_SETUP
    }

    /// The offset of `operand` from the stack pointer, if it is a spill slot. Only the code that names one can change it.
    pub fn spill_slot(&self, operand: Operand) -> Option<i32> {
        match operand {
            Operand::Memory(Address { base: RSP, index: None, offset, .. }) => {
                (self.spills..self.size).contains(&offset).then_some(offset)
            }
            _ => None,
        }
    }

    /// `instruction`, which is between the prologue and an epilogue, with its address in the fewest bytes.
    pub fn with_nearest_base(&self, instruction: &Instruction) -> Instruction {
        if let Operand::Memory(address @ Address { base: RSP, .. }) = instruction.operand
            && let Some(offset) = address.offset.checked_sub(self.size)
            && let other = (Address { base: RBP, offset, ..address })
            && other.size() < address.size()
            && instruction.has_plain_address()
        {
            return Instruction { operand: Operand::Memory(other), ..*instruction };
        }
        *instruction
    }
}

fn collapse(lines: &mut [Line], flow: Flow) {
    lines.iter_mut().for_each(Line::remove);
    lines[0].set_flow(flow);
}

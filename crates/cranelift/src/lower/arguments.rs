//! Parameters and arguments, once a target has found their places.
//!
//! Cranelift is told only of registers and of words on the stack. To reach the stack, a call first fills the general registers that
//! are left. A callee finds those words from its frame pointer.

use cranelift_codegen::ir::{self, AbiParam, ArgumentPurpose, InstBuilder, types};

use super::call::{Call, Exit};
use super::{Lowering, Place, TRUSTED};

/// The distance from the frame pointer to the first argument on the stack. The caller's frame pointer and the return address lie between.
pub(crate) const FIRST_STACK_ARGUMENT: i64 = 16;

impl Lowering<'_> {
    /// The value in the next register that suits `param`.
    pub(crate) fn parameter(&mut self, param: AbiParam) -> ir::Value {
        let clif = &mut *self.cursor.func;
        clif.signature.params.push(param);
        let entry = clif.layout.entry_block().expect("the blocks are laid out first");
        clif.dfg.append_block_param(entry, param.value_type)
    }

    /// The address that is `offset` bytes into the function's own arguments on the stack.
    pub(crate) fn stack_argument(&mut self, offset: u32) -> ir::Value {
        let frame = self.ins().get_frame_pointer(types::I64);
        self.ins().iadd_imm_s(frame, FIRST_STACK_ARGUMENT + i64::from(offset))
    }

    /// Where the callee of `call` is to put a result that does not fit the registers.
    pub(crate) fn room_for_result(&mut self, call: &Call) -> Place {
        match (call.exit, self.frame.result_address) {
            (Exit::Tail, Some(own)) => self.load_part(TRUSTED, types::I64, own).into(),
            _ => self.slot_for(call.result),
        }
    }

    /// Ends the block by returning these `registers`.
    pub(crate) fn return_registers(&mut self, registers: &[ir::Value]) {
        self.cursor.func.signature.returns =
            registers.iter().map(|&value| AbiParam::new(self.type_of(value))).collect();
        self.ins().return_(registers);
    }
}

/// The arguments of a call that go on the stack. They are added in the order of their offsets.
#[derive(Default)]
pub(crate) struct StackArguments {
    pub entries: Vec<(AbiParam, ir::Value)>,
    /// How many bytes those fill.
    filled: u32,
}

/// The size of what `param` points to, if that is copied to the stack.
fn copied_size(param: AbiParam) -> Option<u32> {
    if let ArgumentPurpose::StructArgument(size) = param.purpose { Some(size) } else { None }
}

impl StackArguments {
    /// Puts an argument at `offset`, after any padding that is needed.
    pub fn push(&mut self, lower: &mut Lowering, offset: u32, param: AbiParam, value: ir::Value) {
        for _ in (self.filled..offset).step_by(8) {
            self.entries.push((AbiParam::new(types::I64), lower.int(types::I64, 0)));
        }
        self.entries.push((param, value));
        self.filled = offset + copied_size(param).unwrap_or(8);
    }

    /// Puts the bits of `value` at `offset`. That may be in the last word so far, if the rest of that is free.
    pub fn push_bits(&mut self, lower: &mut Lowering, offset: u32, value: ir::Value) {
        let bits = ir::Type::int(lower.type_of(value).bits() as u16).expect("a part fits an integer");
        let value = lower.reinterpret(bits, value);
        if let Some((_, last)) = self.entries.last_mut().filter(|_| offset < self.filled) {
            let word = lower.resize(types::I64, value);
            let shifted = lower.ins().ishl_imm_u(word, i64::from(offset % 8 * 8));
            return *last = lower.ins().bor(*last, shifted);
        }
        for (word, at) in lower.limbs(value).into_iter().zip((offset..).step_by(8)) {
            self.push(lower, at, AbiParam::new(types::I64), word);
        }
    }

    /// Puts the `size` bytes at `source` at `offset`, word by word.
    pub fn push_bytes(&mut self, lower: &mut Lowering, offset: u32, source: Place, size: u32) {
        for at in (0..size).step_by(8) {
            let word = lower.load_bytes(TRUSTED, types::I64, (size - at).min(8), source.plus(at.into()));
            self.push(lower, offset + at, AbiParam::new(types::I64), word);
        }
    }

    /// Moves them to where the function's own are. A tail call has the caller's prototype, so they fit. What is copied may itself be
    /// one of those, so it is first set aside.
    pub fn overwrite_own(&mut self, lower: &mut Lowering) {
        for (param, source) in &mut self.entries {
            if let Some(size) = copied_size(*param) {
                let slot = lower.slot(size, 8);
                let aside = lower.address_of(slot);
                lower.copy_without_call(aside, std::mem::replace(source, aside), size);
            }
        }
        let mut offset = 0;
        for (param, value) in self.entries.drain(..) {
            let destination = lower.stack_argument(offset);
            match copied_size(param) {
                Some(size) => lower.copy_without_call(destination, value, size),
                None => lower.store_part(TRUSTED, value, destination.into()),
            }
            offset += copied_size(param).unwrap_or(8);
        }
    }
}

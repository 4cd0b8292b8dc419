//! Stack slots.
//!
//! Cranelift's frames have a fixed size. An `alloca` of unknown size, or in a loop, takes memory from `malloc`
//! instead. These pieces form a chain, whose newest link stands for the stack pointer: restoring an older one frees
//! those after it, and so does returning or unwinding.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, StackSlotData, StackSlotKind, types};
use midge_ir::{Align, Block, Op, Signedness, Type, Value};
use rustc_hash::FxHashMap;

use super::memory::Base;
use super::{Lowering, Place, TRUSTED};
use crate::error::{Refusal, refuse};

/// What a frame is aligned to.
const FRAME_ALIGN: u64 = 16;

/// The most bytes that the slots of one function may take.
const LARGEST_FRAME: u64 = 1 << 30;

/// What a function keeps in its frame for its own purposes.
#[derive(Default)]
pub(crate) struct Frame {
    /// The address at which the caller wants the result.
    pub result_address: Option<Place>,
    /// A `va_list` from which nothing has been read.
    pub first_arguments: Option<Place>,
    /// Room for the results of the calls that change no register.
    pub preserved_results: Option<Place>,
    /// The secret of the stack protector.
    pub(super) protector: Option<Place>,
    newest_link: Option<Place>,
    /// The slots that need more alignment than a frame has, each with room to spare.
    padded: FxHashMap<Value, Place>,
}

impl Frame {
    /// Whether the function takes memory from `malloc`.
    pub(super) fn allocates(&self) -> bool {
        self.newest_link.is_some()
    }
}

impl Lowering<'_> {
    /// A new slot. `align` is a power of two, and at most [`FRAME_ALIGN`].
    pub(crate) fn slot(&mut self, size: u32, align: u32) -> Place {
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, size.max(1), align.ilog2() as u8);
        Place { base: Base::Slot(self.cursor.func.create_sized_stack_slot(slot)), offset: 0 }
    }

    /// A new slot for a value of type `ty`.
    pub(crate) fn slot_for(&mut self, ty: Type) -> Place {
        self.slot(self.module.types.size(ty).expect("a value has a size") as u32, FRAME_ALIGN as u32)
    }

    /// The size of the `alloca` that is `inst`, if it is known and allocated at most once for each call.
    fn fixed_size(&self, inst: Value) -> Option<u64> {
        let Op::Alloca { element, count, .. } = *self.function.op(inst) else { return None };
        let size = self.module.types.size(element)?.saturating_mul(self.function.as_u64(count)?);
        self.loops.innermost(self.function.block_of(inst)?).is_none().then_some(size)
    }

    pub(super) fn open_frame(&mut self, blocks: &[Block]) -> Result<(), Refusal> {
        let (function, mut total) = (self.function, 0u64);
        let allocas = blocks.iter().flat_map(|&block| function.insts(block)).filter_map(|inst| {
            let Op::Alloca { align, .. } = *function.op(inst) else { return None };
            Some((inst, align, self.fixed_size(inst)))
        });
        let mut allocas: Vec<_> = allocas.collect();
        if self.may_need_protector() {
            // Cranelift puts later slots at higher addresses.
            allocas.sort_by_cached_key(|&(inst, _, size)| self.risk(inst, size));
        }
        for &(inst, align, size) in &allocas {
            let Op::Alloca { element, count, .. } = *function.op(inst) else {
                unreachable!("it is an alloca")
            };
            if self.module.types.holds_managed(element) && (size.is_none() || align.bytes() > FRAME_ALIGN) {
                return refuse(
                    "a managed pointer in a slot of no fixed size, or aligned to more than 16 bytes",
                );
            }
            let Some(size) = size else {
                self.start_chain();
                continue;
            };
            total = total.saturating_add(size).saturating_add(align.bytes());
            if total > LARGEST_FRAME {
                return refuse("a stack frame of more than 1 GiB");
            }
            if align.bytes() <= FRAME_ALIGN {
                let slot = self.slot(size as u32, align.bytes() as u32);
                self.define_in_frame(inst, slot);
                self.add_roots_in(slot, element, function.as_u64(count).unwrap_or(0));
            } else {
                let slot = self.slot((size + align.bytes()) as u32, FRAME_ALIGN as u32);
                self.frame.padded.insert(inst, slot);
            }
        }
        if self.needs_protector(allocas.last().map(|&(inst, _, size)| self.risk(inst, size))) {
            self.add_protector();
        }
        Ok(())
    }

    fn start_chain(&mut self) {
        if self.frame.newest_link.is_none() {
            let (slot, null) = (self.slot(8, 8), self.int(types::I64, 0));
            self.store_part(TRUSTED, null, slot);
            self.frame.newest_link = Some(slot);
        }
    }

    /// Readies the frame for a return or a tail call.
    pub(crate) fn close_frame(&mut self) {
        self.call_exit_hooks();
        self.check_protector();
        self.free_allocations();
    }

    pub(super) fn free_allocations(&mut self) {
        if self.frame.newest_link.is_some() {
            let null = self.int(types::I64, 0);
            self.restore_stack(null);
        }
    }

    /// Whether `inst` is a fixed address in the frame, and so needs no code. It is defined as such if so.
    pub(super) fn is_in_frame(&mut self, inst: Value) -> bool {
        if let Op::Address { base, scale: 0, offset, .. } = *self.function.op(inst)
            && let Some(place) = self.place_in_frame(base)
            && self.function.ty(inst).is_pointer()
            && (0..LARGEST_FRAME as i64 / 2).contains(&(i64::from(place.offset) + i64::from(offset)))
        {
            self.define_in_frame(inst, place.plus(offset.into()));
        }
        self.place_in_frame(inst).is_some()
    }

    /// Translates an `alloca` that an ordinary slot cannot serve.
    pub(super) fn allocate(&mut self, inst: Value, element: Type, count: Value, align: Align) -> ir::Value {
        let align = align.bytes().max(FRAME_ALIGN);
        let room = match self.frame.padded.get(&inst) {
            Some(&slot) => self.address_of(slot),
            None => self.add_link(element, count, align),
        };
        // This rounds up past at least one word, which is the link.
        let beyond = self.ins().iadd_imm_u(room, align as i64);
        self.ins().band_imm_s(beyond, -(align as i64))
    }

    fn add_link(&mut self, element: Type, count: Value, padding: u64) -> ir::Value {
        let (width, count) = (self.width(self.function.ty(count)), self.get(count));
        let count = self.extend(types::I64, count, width.min(64), Signedness::Unsigned);
        let size = self.multiply(count, self.module.types.size(element).expect("the element has a size"));
        let size = self.ins().iadd_imm_u(size, padding as i64);
        let link = self.call_library("malloc", Type::POINTER, &[(Type::I64, size)])[0];
        let previous = self.save_stack();
        self.store_part(TRUSTED, previous, link.into());
        self.store_part(TRUSTED, link, self.frame.newest_link.expect("the frame was opened with a chain"));
        link
    }

    pub(super) fn save_stack(&mut self) -> ir::Value {
        match self.frame.newest_link {
            Some(newest) => self.load_part(TRUSTED, types::I64, newest),
            None => self.int(types::I64, 0),
        }
    }

    pub(super) fn restore_stack(&mut self, saved: ir::Value) {
        let Some(newest) = self.frame.newest_link else { return };
        let [done, test] = [(); 2].map(|()| self.next_block());
        self.ins().jump(test, &[]);
        self.cursor.goto_bottom(test);
        let link = self.save_stack();
        let is_reached = self.ins().icmp(IntCC::Equal, link, saved);
        self.leave_if(is_reached, done);
        let previous = self.load_part(TRUSTED, types::I64, link.into());
        self.store_part(TRUSTED, previous, newest);
        self.call_library("free", Type::VOID, &[(Type::POINTER, link)]);
        self.ins().jump(test, &[]);
        self.cursor.goto_bottom(done);
    }
}

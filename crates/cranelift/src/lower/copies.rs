//! Copies and fills, of which the short ones need no call.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, types};
use midge_ir::{Overlap, Type, Value};
use smallvec::SmallVec;

use super::{Lowering, Place, TRUSTED, shape};

/// The most bytes that are copied or filled without a call.
const LONGEST_INLINE: u64 = 128;

/// The type and offsets of as few equal accesses as cover `length` bytes. The last may overlap the one before.
fn covering(length: u32) -> (ir::Type, impl Iterator<Item = i64> + Clone) {
    let size = 1 << length.clamp(1, 16).ilog2();
    let offsets = (0..length).step_by(size as usize).map(move |offset| offset.min(length - size).into());
    (if size == 16 { types::I8X16 } else { shape::integer(8 * size) }, offsets)
}

impl Lowering<'_> {
    fn short_length(&self, length: Value) -> Option<u32> {
        self.function.as_u64(length).filter(|&length| length <= LONGEST_INLINE).map(|length| length as u32)
    }

    fn length_argument(&mut self, length: Value) -> (Type, ir::Value) {
        let length = self.get(length);
        (Type::I64, self.resize(types::I64, length))
    }

    pub(super) fn copy(&mut self, destination: Value, source: Value, length: Value, overlap: Overlap) {
        if let Some(length) = self.short_length(length) {
            let [destination, source] = [destination, source].map(|address| self.place(address));
            return self.copy_inline(destination, source, length);
        }
        let [destination, source] = [destination, source].map(|address| (Type::POINTER, self.get(address)));
        let arguments = [destination, source, self.length_argument(length)];
        self.call_library(
            if overlap == Overlap::Allowed { "memmove" } else { "memcpy" },
            Type::VOID,
            &arguments,
        );
    }

    /// `llvm.memcpy.inline`, which may be part of `memcpy` itself.
    pub(super) fn copy_in_place_of_call(&mut self, destination: Value, source: Value, length: Value) {
        if self.short_length(length).is_some() {
            return self.copy(destination, source, length, Overlap::Allowed);
        }
        let ([destination, source], (_, length)) =
            ([destination, source].map(|it| self.get(it)), self.length_argument(length));
        self.copy_in_loops(destination, source, length);
    }

    /// Copies `length` bytes between places that do not overlap.
    pub(crate) fn copy_without_call(&mut self, destination: ir::Value, source: ir::Value, length: u32) {
        let length = self.int(types::I64, length.into());
        self.copy_in_loops(destination, source, length);
    }

    fn copy_in_loops(&mut self, destination: ir::Value, source: ir::Value, length: ir::Value) {
        self.store_in_loops(destination, length, |this, ty, offset| {
            let address = this.ins().iadd(source, offset);
            this.load_part(TRUSTED, ty, address.into())
        });
    }

    /// `llvm.memset.inline`.
    pub(super) fn fill_in_place_of_call(&mut self, destination: Value, byte: Value, length: Value) {
        if self.short_length(length).is_some() {
            return self.fill(destination, byte, length);
        }
        let ([destination, byte], (_, length)) =
            ([destination, byte].map(|it| self.get(it)), self.length_argument(length));
        let pattern = self.ins().splat(types::I8X16, byte);
        self.store_in_loops(destination, length, |_, ty, _| if ty.is_vector() { pattern } else { byte });
    }

    /// Writes `length` bytes as whole vectors and then one by one. `make` gives the value for a type and an offset.
    fn store_in_loops(
        &mut self,
        destination: ir::Value,
        length: ir::Value,
        make: impl Fn(&mut Self, ir::Type, ir::Value) -> ir::Value,
    ) {
        let mut offset = self.int(types::I64, 0);
        for ty in [types::I8X16, types::I8] {
            let end = self.ins().band_imm_s(length, -i64::from(ty.bytes()));
            let [done, test] = [(); 2].map(|()| self.next_block());
            self.ins().jump(test, &[BlockArg::Value(offset)]);
            self.cursor.goto_bottom(test);
            offset = self.cursor.func.dfg.append_block_param(test, types::I64);
            let is_done = self.ins().icmp(IntCC::Equal, offset, end);
            self.leave_if(is_done, done);
            let (value, address) = (make(self, ty, offset), self.ins().iadd(destination, offset));
            self.store_part(TRUSTED, value, address.into());
            let next = self.ins().iadd_imm_u(offset, i64::from(ty.bytes()));
            self.ins().jump(test, &[BlockArg::Value(next)]);
            self.cursor.goto_bottom(done);
        }
    }

    /// All is loaded before anything is stored, so the two places may overlap.
    pub(crate) fn copy_inline(&mut self, destination: Place, source: Place, length: u32) {
        let (ty, offsets) = covering(length);
        let loaded: SmallVec<[_; 8]> =
            offsets.clone().map(|at| self.load_part(TRUSTED, ty, source.plus(at))).collect();
        offsets.zip(loaded).for_each(|(at, value)| self.store_part(TRUSTED, value, destination.plus(at)));
    }

    pub(super) fn fill(&mut self, destination: Value, byte: Value, length: Value) {
        let byte = self.get(byte);
        let Some(length) = self.short_length(length) else {
            let byte = (Type::I32, self.resize(types::I32, byte));
            let arguments = [(Type::POINTER, self.get(destination)), byte, self.length_argument(length)];
            self.call_library("memset", Type::VOID, &arguments);
            return;
        };
        let ((ty, offsets), ones) = (covering(length), u128::MAX / 0xff);
        let pattern = match self.known(byte) {
            Some(byte) => self.number(ty, ones * u128::from(byte)),
            None if ty.is_vector() => self.ins().splat(ty, byte),
            None => {
                let byte = self.resize(ty, byte);
                self.multiply(byte, ones as u64)
            }
        };
        let destination = self.place(destination);
        offsets.for_each(|at| self.store_part(TRUSTED, pattern, destination.plus(at)));
    }
}

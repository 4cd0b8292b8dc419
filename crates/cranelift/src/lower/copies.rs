//! Copies and fills, of which the short ones need no call.

use cranelift_codegen::ir::{self, InstBuilder, types};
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

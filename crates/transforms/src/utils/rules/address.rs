//! Rules for address arithmetic.

use midge_ir::{BinaryOp, Flags, Global, GlobalKind, Int, Op, Value};

use super::{Outcome, Rewriter};

/// What a constant offset is added to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Base {
    Value(Value),
    Global(Global),
}

impl Rewriter<'_> {
    pub(super) fn address(
        &mut self,
        flags: Flags,
        base: Value,
        index: Option<Value>,
        scale: u32,
        offset: i32,
    ) -> Outcome {
        if !self.ty.is_pointer() {
            return None;
        }
        let Some(index) = index else {
            return match self.op(base) {
                _ if offset == 0 => self.is(base),
                Op::Address { flags: inner, base, scale: 0, offset: first, .. } => self.becomes(Op::offset(
                    base,
                    self.offset_sum(first, offset)?,
                    merged(flags & inner, first, offset),
                )),
                _ => None,
            };
        };
        // The end of the rest of a slice is the end of the slice: an address of an address, by a sub.
        if let Op::Binary { op: BinaryOp::Sub, lhs: length, rhs: skipped, .. } = self.op(index)
            && let Op::Address { flags: inner, base, index: first, scale: same, offset: 0 } = self.op(base)
            && (first.expand(), same) == (Some(skipped), scale)
            && (flags & inner).contains(Flags::IN_BOUNDS)
        {
            return self.becomes(Op::Address {
                flags: flags & inner,
                base,
                index: length.into(),
                scale,
                offset,
            });
        }
        let step = i32::try_from(self.int(index)?.to_i64()?.checked_mul(scale.into())?).ok()?;
        self.becomes(Op::offset(base, self.offset_sum(step, offset)?, merged(flags, step, offset)))
    }

    fn offset_sum(&self, a: i32, b: i32) -> Option<i32> {
        a.checked_add(b).filter(|&sum| self.module.types.can_index(self.ty, sum.into()))
    }

    /// `pointer` as a base and a constant offset.
    pub(super) fn base_and_offset(&self, pointer: Value) -> (Base, i32) {
        match self.op(pointer) {
            Op::Address { base, scale: 0, offset, .. } => (Base::Value(base), offset),
            Op::Global { global, offset } => (Base::Global(global), offset),
            _ => (Base::Value(pointer), 0),
        }
    }

    /// The same, but with no base if adding the offset may wrap round.
    pub(super) fn place_in_object(&self, pointer: Value) -> (Option<Base>, i32) {
        let (base, offset) = self.base_and_offset(pointer);
        let is_within = match self.op(pointer) {
            Op::Address { flags, scale: 0, .. } => flags.contains(Flags::NSW),
            Op::Global { global, .. } => match self.module.globals[global].kind {
                GlobalKind::Variable { ty, .. } => self
                    .module
                    .types
                    .size(ty)
                    .zip(u64::try_from(offset).ok())
                    .is_some_and(|(size, offset)| offset <= size),
                _ => false,
            },
            _ => true,
        };
        (is_within.then_some(base), offset)
    }

    /// The difference between two pointers that were turned into integers.
    pub(super) fn distance(&mut self, end: Value, start: Value) -> Outcome {
        let pointer = self.function.ty(end);
        let width = self.module.types.scalar_bits(pointer);
        if self.ty != self.module.types.index_type(pointer) || self.ty.int_width() != Some(width) {
            return None;
        }
        let ((a, a_offset), (b, b_offset)) = (self.base_and_offset(end), self.base_and_offset(start));
        match (self.op(end), self.op(start)) {
            _ if a == b => self.is_constant(Int::signed(width, i64::from(a_offset) - i64::from(b_offset))),
            (Op::Address { flags, base, index, scale, offset: 0 }, _) if base == start => {
                self.becomes_binary(BinaryOp::Mul, flags, index.expand()?, Int::new(width, scale.into()))
            }
            (
                Op::Address { base, index: last, scale: scale @ 1.., offset, flags },
                Op::Address { base: same, index: first, scale: alike, offset: equal, flags: also },
            ) if (base, scale, offset) == (same, alike, equal) => {
                let count = self.emit(Op::binary(BinaryOp::Sub, last.expand()?, first.expand()?), self.ty);
                // No object is so large that a distance within it overflows.
                let flags =
                    if (flags & also).contains(Flags::IN_BOUNDS) { Flags::NSW } else { Flags::empty() };
                self.becomes_binary(BinaryOp::Mul, flags, count, Int::new(width, scale.into()))
            }
            _ => None,
        }
    }
}

/// The flags of one step of `first + second` bytes, where each of the two steps had `flags`.
fn merged(flags: Flags, first: i32, second: i32) -> Flags {
    let mut merged = flags;
    if first < 0 || second < 0 {
        merged.remove(Flags::NUW);
    }
    merged
}

//! Atomic operations. Loads and stores are reads and assignments of an [atomic place](Place::Atomic).

use midge_ir::AtomicOrdering::{
    Acquire, AcquireRelease, Monotonic, Release, SequentiallyConsistent, Unordered,
};
use midge_ir::{Access, AtomicOp, AtomicOrdering, Op, Touch, Type};

use super::FunctionBuilder;
use super::access::Memory;
use crate::statics::Mutability;
use crate::{Error, Place, Result, Temporary};

impl FunctionBuilder<'_> {
    /// Combines `place` with `operand` in one step, and gives what it held before. The ordering is that of the place if that is
    /// atomic, and otherwise sequentially consistent.
    pub fn modify(
        &mut self,
        op: AtomicOp,
        place: impl Into<Place>,
        operand: impl Into<Place>,
    ) -> Result<Temporary> {
        use AtomicOp::*;
        let memory = self.modified(place.into())?;
        let expected = match op {
            Exchange => None,
            FAdd | FSub | FMax | FMin | FMaximum | FMinimum => {
                (!memory.ty.is_float()).then_some("a floating-point number")
            }
            _ => (!memory.ty.is_int()).then_some("an integer"),
        };
        expected.map_or(Ok(()), |expected| {
            Err(self.unit.wrong_kind(format_args!("what `{}` modifies", op.keyword()), memory.ty, expected))
        })?;
        let value = self.typed("the operand", operand, memory.ty)?;
        self.compute(
            Op::Atomic { op, address: memory.address, value, access: self.access(memory) },
            memory.ty,
        )
    }

    /// Gives the integer or pointer in `place` the value `new` in one step, if it is `expected`. This gives what it held before, and
    /// whether that was so. The ordering is as for [`Self::modify`].
    pub fn compare_exchange(
        &mut self,
        place: impl Into<Place>,
        expected: impl Into<Place>,
        new: impl Into<Place>,
    ) -> Result<[Temporary; 2]> {
        let memory @ Memory { address, ty, ordering, .. } = self.modified(place.into())?;
        if ty.is_float() {
            return Err(self.unit.wrong_kind(
                "what is compared and exchanged",
                ty,
                "an integer or a pointer",
            ));
        }
        let (expected, replacement) =
            (self.typed("the expected value", expected, ty)?, self.typed("the new value", new, ty)?);
        let failure = match ordering {
            Some(Monotonic | Release) => Monotonic,
            Some(Acquire | AcquireRelease) => Acquire,
            _ => SequentiallyConsistent,
        };
        let op = Op::CompareExchange {
            address,
            expected,
            replacement,
            access: self.access(memory),
            failure,
            weak: false,
        };
        let aggregate = self.emit(op, self.module().types.tuple(&[ty, Type::BOOL]));
        Ok([
            self.compute(Op::ExtractValue { aggregate, index: 0 }, ty)?,
            self.compute(Op::ExtractValue { aggregate, index: 1 }, Type::BOOL)?,
        ])
    }

    /// Orders the accesses before it and after it.
    pub fn fence(&mut self, ordering: AtomicOrdering) -> Result {
        if matches!(ordering, Unordered | Monotonic) {
            return Err(Error::WrongOrdering { access: "a fence", ordering: ordering.keyword() });
        }
        self.emit(Op::Fence { access: Access { ordering: Some(ordering), ..Access::default() } }, Type::VOID);
        Ok(())
    }

    fn modified(&mut self, place: Place) -> Result<Memory> {
        let mut memory = self.memory(&place, 0)?;
        memory.ordering.get_or_insert(SequentiallyConsistent);
        self.check_atomic(memory)?;
        self.check_ordering(memory, Touch::all())?;
        if memory.mutability == Mutability::ReadOnly { Err(Error::ReadOnly) } else { Ok(memory) }
    }

    pub(super) fn check_atomic(&self, memory: Memory) -> Result {
        let bits = self.module().types.scalar_bits(memory.ty);
        match bits {
            8 | 16 | 32 | 64 if 8 * self.access(memory).align.bytes() >= bits.into() => Ok(()),
            _ => Err(self.unit.wrong_kind(
                "an atomic place",
                memory.ty,
                "an aligned scalar of 8, 16, 32 or 64 bits",
            )),
        }
    }

    /// Checks that `memory`, if it is atomic, has an ordering that suits an access which does this `touch`.
    pub(super) fn check_ordering(&self, memory: Memory, touch: Touch) -> Result {
        let access = match memory.ordering {
            Some(Release | AcquireRelease) if touch == Touch::READ => "a load",
            Some(Acquire | AcquireRelease) if touch == Touch::WRITE => "a store",
            Some(Unordered) if touch == Touch::all() => "a modification",
            _ => return Ok(()),
        };
        Err(Error::WrongOrdering { access, ordering: memory.ordering.map_or("", AtomicOrdering::keyword) })
    }
}

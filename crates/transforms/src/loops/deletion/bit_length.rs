//! The trip count of a loop that halves a number until it is zero, which follows from the number's leading zeros.

use midge_analysis::{ExitTest, Induction, Term, TripCount};
use midge_ir::BinaryOp::{LShr, Sub};
use midge_ir::{Function, Intrinsic, Op, Predicate, Signedness, Value};

use crate::loops::{Expander, Shape};
use crate::require;

/// A loop that takes its back edge once for each significant bit of `start >> shift`.
pub(super) struct BitLength {
    /// The number that is halved.
    pub phi: Value,
    start: Value,
    shift: u32,
}

impl BitLength {
    pub fn of(function: &Function, induction: &Induction, shape: &Shape) -> Option<Self> {
        let ExitTest { stays, lhs, rhs } = induction.exit_test(function, shape.exits[0].from)?;
        let low_bits = match (stays, function.as_u64(rhs)?) {
            (Predicate::Ne, 0) => 0,
            (Predicate::Ugt, bound) if bound.checked_add(1)?.is_power_of_two() => bound.count_ones(),
            _ => return None,
        };
        let halved = |value| match *function.op(value) {
            Op::Binary { op: LShr, lhs, rhs, .. } if function.as_u64(rhs) == Some(1) => Some(lhs),
            _ => None,
        };
        let phi = halved(lhs).unwrap_or(lhs);
        require(function.op(phi).is_phi() && function.block_of(phi) == Some(shape.header))?;
        let ((start, next), shift) =
            (induction.start_and_next(function, phi), low_bits + u32::from(lhs != phi));
        let width = function.ty(phi).int_width().filter(|width| (8..=64).contains(width))?;
        (halved(next) == Some(phi) && shift < width).then_some(Self { phi, start, shift })
    }

    /// Emits the number of back edges, `width − ctlz(start >> shift)`.
    pub fn trip_count(&self, mut expander: Expander) -> TripCount {
        let ty = expander.function.ty(self.phi);
        let rest = expander.with_constant(LShr, self.start, self.shift.into());
        let zeros = expander.emit(Op::intrinsic(Intrinsic::LeadingZeros, &[rest]), ty);
        let width = expander.constant(ty.int_width().unwrap_or(0).into(), ty);
        let length = Term { value: expander.binary(Sub, width, zeros), signedness: Signedness::Unsigned };
        TripCount { ty, guard: None, distance: length.into(), stride: 1, extra: 0 }
    }
}

//! The pure operations, on values that may be loose.
//!
//! `midge_ir::eval` gives the bits of the result. What is added here is which of them are loose, and the
//! operations on pointers, which need to know about objects.

mod float;
mod integer;
mod lanes;
mod pointer;

use midge_ir::{BinaryOp, CastOp, Flags, Int, Intrinsic, Op, Type, Value, eval};

pub(crate) use float::{as_float, binary as float_binary, intrinsic as float_intrinsic, promised};
pub(crate) use integer::{binary, intrinsic};
pub(crate) use lanes::{join_lanes, split_lanes};

use crate::error::{Result, undefined};
use crate::machine::Machine;
use crate::value::{Datum, Quality, Scalar};

/// The quality of a result in which any bit may depend on any bit of the operands.
fn mixed_quality(operands: &[&Scalar]) -> Quality {
    operands.iter().fold(Quality::Exact, |quality, operand| quality.join(operand.quality.blurred()))
}

impl Machine<'_> {
    /// The result of the pure operation `op`, whose type is `ty`.
    #[inline]
    pub fn compute(&mut self, op: &Op, ty: Type) -> Result<Datum> {
        let (types, body) = (self.types(), self.frame().body);
        let lane = types.lane(ty);
        let width = types.scalar_bits(lane);
        let lane_of = |value: Value| types.lane(body.ty(value));
        match *op {
            Op::Binary { op, flags, lhs, rhs } if op.is_float() => {
                self.by_lane([lhs, rhs], |_, operands| float::binary(op, flags, lane, operands))
            }
            Op::Binary { op, flags, lhs, rhs } => self.by_lane([lhs, rhs], |machine, [a, b]| {
                if op.is_division() {
                    machine.check_division(op, a, b)?;
                }
                binary(op, flags, a, b)
            }),
            Op::Negate { flags, value } => self.by_lane([value], |_, [a]| float::negate(flags, lane, a)),
            Op::Compare { predicate, flags, lhs, rhs } => self.by_lane([lhs, rhs], |machine, [a, b]| {
                let result = integer::compare(predicate, flags, a, b);
                Ok(result.loosened(machine.comparison_quality(predicate, flags, a, b)))
            }),
            Op::FloatCompare { predicate, flags, lhs, rhs } => self
                .by_lane([lhs, rhs], |_, operands| float::compare(predicate, flags, lane_of(lhs), operands)),
            Op::Cast { op: CastOp::Bitcast, value, .. } => lanes::bitcast(types, self.operand(value)?, ty),
            Op::Cast { op, flags, value } => self.by_lane([value], |machine, [a]| match op {
                CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::IntToPtr => {
                    Ok(integer::cast(op, flags, a, width))
                }
                CastOp::PtrToInt | CastOp::PtrToAddr => {
                    Ok(integer::cast(op, flags, &machine.expose(a), width))
                }
                CastOp::AddrSpaceCast => machine.change_address_space(a, width),
                _ => float::cast(op, flags, lane_of(value), a, lane),
            }),
            Op::Select { flags, condition, if_true, if_false } => {
                let [condition, if_true, if_false] = self.operands([condition, if_true, if_false])?;
                promised(flags, lane, lanes::select(&condition, &if_true, &if_false)?)
            }
            Op::Freeze { value } => self.operand(value)?.try_map(&mut |scalar| Ok(self.freeze(scalar))),
            Op::Intrinsic { intrinsic, flags, arguments } => {
                self.compute_intrinsic(intrinsic, flags, arguments, lane)
            }
            Op::Address { flags, base, index, scale, offset } => match index.expand() {
                Some(index) => self.by_lane([base, index], |machine, [base, index]| {
                    machine.address(flags, lane, base, Some((index, scale)), offset)
                }),
                None => {
                    self.by_lane([base], |machine, [base]| machine.address(flags, lane, base, None, offset))
                }
            },
            _ => self.rearrange(op, ty),
        }
    }

    /// Applies `compute` to scalars, or to each lane of vectors. A scalar among vectors is in every lane.
    #[inline]
    fn by_lane<const N: usize>(
        &mut self,
        operands: [Value; N],
        compute: impl Fn(&Self, [&Scalar; N]) -> Result<Scalar>,
    ) -> Result<Datum> {
        let operands = self.operands(operands)?;
        let Some(vector) = operands.iter().find(|operand| matches!(operand, Datum::Members(_))) else {
            return compute(self, operands.each_ref().map(Datum::scalar)).map(Datum::Scalar);
        };
        self.burn(vector.members().len() as u64)?;
        let lane =
            |at: usize| operands.each_ref().map(|whole| whole.members().get(at).unwrap_or(whole).scalar());
        (0..vector.members().len()).map(|at| compute(self, lane(at)).map(Datum::Scalar)).collect()
    }

    fn compute_intrinsic(
        &mut self,
        which: Intrinsic,
        flags: Flags,
        arguments: [Value; 3],
        lane: Type,
    ) -> Result<Datum> {
        if which == Intrinsic::IsConstant {
            Ok(Scalar::new(1, 0).loosened(Quality::Chosen).into())
        } else if which.is_float() {
            self.by_lane(arguments, |_, operands| float::intrinsic(which, flags, lane, operands))
        } else if let Some((op, signedness)) = which.overflowing() {
            let operands = [arguments[0], arguments[1]];
            let result = self.by_lane(operands, |_, [a, b]| binary(op, Flags::empty(), a, b))?;
            let wrapped = self.by_lane(operands, |_, [a, b]| {
                let (_, wrapped) = eval::int_overflowing(op, signedness, &a.bits, &b.bits);
                Ok(Scalar::new(1, wrapped.into()).loosened(mixed_quality(&[a, b])))
            })?;
            Ok([result, wrapped].into_iter().collect())
        } else {
            let width = self.types().scalar_bits(lane);
            self.by_lane(arguments, |_, operands| Ok(intrinsic(which, flags, operands, width)))
        }
    }

    /// Deals with operands that are loose enough to make a division undefined.
    fn check_division(&self, op: BinaryOp, dividend: &Scalar, divisor: &Scalar) -> Result<()> {
        let may_be_zero = divisor.surely_set().is_zero();
        let may_overflow =
            matches!(op, BinaryOp::SDiv | BinaryOp::SRem) && divisor.possibly_set().is_all_ones();
        match divisor.quality {
            Quality::Poison => undefined("a divisor is poison"),
            Quality::Undef if may_be_zero => undefined("a divisor is undef"),
            Quality::Exact if dividend.is_exact() || !may_overflow => Ok(()),
            _ if may_be_zero || may_overflow => self.choose(),
            _ => Ok(()),
        }
    }

    fn freeze(&mut self, scalar: &Scalar) -> Scalar {
        match scalar.quality {
            Quality::Exact | Quality::Chosen => scalar.clone(),
            Quality::Undef | Quality::Poison => {
                let noise = Int::signed(scalar.width(), self.choices.i64(..)).and(&scalar.loose());
                Scalar::from(scalar.bits.xor(&noise)).with_loose(scalar.loose(), Quality::Chosen)
            }
            Quality::Unsure | Quality::Doubtful => {
                let mut frozen = scalar.clone();
                frozen.quality = Quality::Chosen;
                frozen
            }
        }
    }
}

//! Rules for vectors: following a lane to where it came from, and arithmetic with the same constant in every lane.

use midge_ir::BinaryOp::{self, *};
use midge_ir::{CastOp, Constant, ConstantKind, Int, Op, Predicate, Type, Value, eval};
use smallvec::SmallVec;

use super::{Outcome, Rewriter, holds};
use crate::require;

/// The most lanes that are followed for one vector, and the most steps that each is followed for.
const MOST_LANES: u64 = 32;

/// What one lane of a vector holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Poison,
    Scalar(Value),
    /// The lane with this number of another vector.
    Of(Value, u64),
}

impl Rewriter<'_> {
    pub(super) fn extract_element(&mut self, vector: Value, index: Value) -> Outcome {
        let start = Lane::Of(vector, self.function.as_u64(index)?);
        // The vector may be a shuffle or an insert_element.
        match self.origin(start) {
            Lane::Poison => self.is_constant(Constant::poison(self.ty)),
            Lane::Scalar(element) => self.is(element),
            lane if lane == start => None,
            Lane::Of(vector, at) => {
                let index = self.function.int(Type::I64, at as i64);
                self.becomes(Op::ExtractElement { vector, index })
            }
        }
    }

    /// The last of several insertions may complete a vector that takes fewer steps to make.
    pub(super) fn insert_element(&mut self, op: Op, earlier: Value, index: Value) -> Outcome {
        let (at, count) = (self.function.as_u64(index)?, self.module.types.member_count(self.ty)?);
        require(count > 1 && (at == 0 || at == count - 1))?;
        let Op::InsertElement { .. } = self.op(earlier) else { return None };
        let lanes = self.lanes(op)?;
        let poison = self.function.poison(self.ty);
        if let Lane::Scalar(element) = lanes[0]
            && lanes.iter().all(|&lane| lane == lanes[0])
        {
            let index = self.function.int(Type::I64, 0);
            let lhs = self.emit(Op::InsertElement { vector: poison, element, index }, self.ty);
            let mask = self.function.zero(self.module.types.with_lane(self.ty, Type::I32));
            return self.becomes(Op::Shuffle { lhs, rhs: poison, mask });
        }
        let shuffle = self.as_shuffle(&lanes)?;
        // Each element is an extract_element.
        self.becomes(shuffle)
    }

    /// A shuffle that puts every lane back where it was.
    pub(super) fn shuffle(&mut self, op: Op) -> Outcome {
        let lanes = self.lanes(op)?;
        let source = lanes
            .iter()
            .find_map(|&lane| if let Lane::Of(vector, _) = lane { Some(vector) } else { None })?;
        let is_in_place = |(&lane, at)| lane == Lane::Of(source, at) || lane == Lane::Poison;
        require(self.function.ty(source) == self.ty && lanes.iter().zip(0..).all(is_in_place))?;
        self.is(source)
    }

    /// The shuffle that gives `lanes`, if they come from no more than two vectors of one type.
    fn as_shuffle(&mut self, lanes: &[Lane]) -> Option<Op> {
        let (types, mut sources, mut mask) = (&self.module.types, SmallVec::<[Value; 2]>::new(), Vec::new());
        for &lane in lanes {
            mask.push(match lane {
                Lane::Poison => Constant::poison(Type::I32),
                Lane::Scalar(_) => return None,
                Lane::Of(vector, at) => {
                    if !sources.contains(&vector) {
                        sources.push(vector);
                    }
                    let ty = self.function.ty(vector);
                    let count = types.member_count(ty).filter(|&count| at < count)?;
                    require(sources.len() <= 2 && ty == self.function.ty(sources[0]))?;
                    Int::new(32, if vector == sources[0] { at } else { count + at }).into()
                }
            });
        }
        let lhs = *sources.first()?;
        let rhs = sources.get(1).copied().unwrap_or_else(|| self.function.poison(self.function.ty(lhs)));
        let mask = self.function.constant(eval::aggregate(types, types.with_lane(self.ty, Type::I32), mask));
        Some(Op::Shuffle { lhs, rhs, mask })
    }

    /// Where each lane of the result of `op` came from.
    fn lanes(&self, op: Op) -> Option<SmallVec<[Lane; 16]>> {
        let count = self.module.types.member_count(self.ty).filter(|&count| count <= MOST_LANES)?;
        let follow = |at| {
            let lane = self.origin(self.step_back(op, at)?);
            if let Lane::Scalar(element) = lane
                && let Op::ExtractElement { vector, index } = self.op(element)
                && let Some(at) = self.function.as_u64(index)
            {
                return Some(Lane::Of(self.function.resolve(vector), at));
            }
            Some(lane)
        };
        (0..count).map(follow).collect()
    }

    fn origin(&self, mut lane: Lane) -> Lane {
        for _ in 0..MOST_LANES {
            let Lane::Of(vector, at) = lane else { break };
            let Some(earlier) = self.step_back(self.op(vector), at) else { break };
            lane = earlier;
        }
        lane
    }

    /// Lane number `at` of the result of `op`, in terms of its operands.
    fn step_back(&self, op: Op, at: u64) -> Option<Lane> {
        let (types, resolve) = (&self.module.types, |value| self.function.resolve(value));
        Some(match op {
            Op::Poison => Lane::Poison,
            Op::InsertElement { vector, element, index } => match self.function.as_u64(index)? == at {
                true => Lane::Scalar(resolve(element)),
                false => Lane::Of(resolve(vector), at),
            },
            Op::Shuffle { lhs, rhs, mask } => {
                let count = types.member_count(self.function.ty(resolve(lhs)))?;
                match self.function.as_constant(mask)?.member(types, at)? {
                    Constant { kind: ConstantKind::Poison, .. } => Lane::Poison,
                    index => match index.as_int()?.to_u64()? {
                        index if index < count => Lane::Of(resolve(lhs), index),
                        index => Lane::Of(resolve(rhs), index - count),
                    },
                }
            }
            _ => return None,
        })
    }

    pub(super) fn binary_on_lanes(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Outcome {
        let lane = self.uniform(rhs)?;
        let constant = lane.as_int()?;
        match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if constant.is_zero() => self.is(lhs),
            And | Mul if constant.is_zero() => self.is(rhs),
            And if constant.is_all_ones() => self.is(lhs),
            _ => None,
        }
    }

    /// SIMD libraries widen each truth to a lane of ones or zeros, and compare that to get it back.
    pub(super) fn compare_lanes(&mut self, predicate: Predicate, lhs: Value, rhs: Value) -> Outcome {
        let Op::Cast { op: CastOp::SExt, value: truths, .. } = self.op(lhs) else { return None };
        let lane = self.uniform(rhs).filter(|_| self.function.ty(truths) == self.ty)?;
        let constant = lane.as_int()?;
        let outcomes = [-1, 0].map(|lane| holds(predicate, &Int::signed(constant.width(), lane), constant));
        if outcomes == [true, false] { self.is(truths) } else { None }
    }

    /// The sign bits of lanes, shifted down and truncated, are a comparison.
    pub(super) fn truncate_lanes(&mut self, value: Value) -> Outcome {
        let Op::Binary { op: LShr | AShr, lhs, rhs, .. } = self.op(value) else { return None };
        let lane = self.uniform(rhs).filter(|_| self.module.types.lane(self.ty) == Type::BOOL)?;
        let amount = lane.as_int()?;
        require(amount.to_u64()? == u64::from(amount.width() - 1))?;
        let zero = self.function.zero(self.function.ty(value));
        // The root is a trunc.
        self.becomes(Op::compare(Predicate::Slt, lhs, zero))
    }
}

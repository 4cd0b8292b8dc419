//! Reductions, which join the lanes of a vector into one scalar.

use cranelift_codegen::ir;
use midge_ir::{BinaryOp, Flags, Intrinsic, Type, Value};
use smallvec::SmallVec;

use super::float::Extreme;
use super::shape::Shape;
use super::{Lowering, Parts};

/// How a reduction of integers joins two of them.
#[derive(Clone, Copy)]
enum Join {
    Binary(BinaryOp),
    Extreme(Intrinsic),
}

impl Lowering<'_> {
    /// `llvm.vector.reduce.NAME`, whose result has type `ty`.
    pub(crate) fn reduce(&mut self, name: &str, ty: Type, operands: &[Value]) -> Option<ir::Value> {
        let (&vector, start) = operands.split_last()?;
        let (from, starts_well) =
            (self.function.ty(vector), start.iter().all(|&it| self.function.ty(it) == ty));
        (from.is_vector() && self.module.types.lane(from) == ty && starts_well).then_some(())?;
        let op = BinaryOp::from_keyword(name.as_bytes());
        let Some(kind) = ty.float_kind() else {
            let join = match (op, Intrinsic::from_keyword(name.as_bytes())) {
                (Some(op), _) if op.is_commutative() && !op.is_float() => Join::Binary(op),
                (_, Some(extreme)) if extreme <= Intrinsic::UMax => Join::Extreme(extreme),
                _ => return None,
            };
            return Some(self.reduce_integers(join, ty, vector));
        };
        // In order, which is right whether or not the call allows another.
        let mut lanes: Parts = start.iter().map(|&start| self.get(start)).collect();
        lanes.extend(self.scatter(vector, self.lane_count(from)));
        match (op, Extreme::called(name)) {
            (Some(op @ (BinaryOp::FAdd | BinaryOp::FMul)), _) => {
                lanes.into_iter().reduce(|a, b| self.float_binary(op, kind, a, b))
            }
            (_, Some(extreme)) => lanes.into_iter().reduce(|a, b| self.extreme(extreme, kind, a, b)),
            _ => None,
        }
    }

    fn reduce_integers(&mut self, join: Join, ty: Type, vector: Value) -> ir::Value {
        let (from, width) = (self.function.ty(vector), self.width(ty));
        let mut lanes = self.lane_count(from);
        let is_bitwise = matches!(join, Join::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor));
        let shape = self.shape(from);
        if !lanes.is_power_of_two() || shape == Shape::Members || width == 1 && !is_bitwise {
            let joined = self.scatter(vector, lanes).into_iter().reduce(|a, b| match join {
                Join::Binary(op) => self.integer_binary(op, Flags::empty(), width, a, b),
                Join::Extreme(extreme) => self.pure_intrinsic(extreme, ty, ty, &[a, b]),
            });
            return joined.expect("a vector has lanes");
        }
        let join = |this: &mut Self, a, b| {
            let joined = match join {
                Join::Binary(op) => this.register_binary(op, a, b),
                Join::Extreme(extreme) => this.register_intrinsic(extreme, &[a, b]),
            };
            joined.expect("each way of joining works on registers")
        };
        let mut whole =
            self.parts(vector).into_iter().reduce(|a, b| join(self, a, b)).expect("a vector has parts");
        let count = self.type_of(whole).lane_count();
        lanes = lanes.min(count);
        while lanes > 1 {
            lanes /= 2;
            let swapped: SmallVec<[_; 16]> = (0..count).map(|lane| lane ^ lanes).collect();
            let upper = self.pick_lanes([whole; 2], &swapped);
            whole = join(self, whole, upper);
        }
        self.lane(from, &[whole], 0)
    }
}

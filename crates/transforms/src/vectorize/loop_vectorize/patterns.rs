//! The forms of choices that suit vectors best.
//!
//! A select takes three instructions on SSE2, where a minimum, a saturating sum or a mask may take one.

use midge_ir::BinaryOp::{Add, Or, Sub, Xor};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{CastOp, Facts, Flags, Int, Intrinsic, Predicate, Signedness, Type};

use super::graph::{Graph, Kind, NodeId, bits};

impl Graph {
    /// Adds an operation, or others that do the same more cheaply.
    pub fn apply(&mut self, kind: Kind, ty: Type, operands: &[NodeId]) -> NodeId {
        match (kind, operands) {
            (Kind::Select, &[condition, if_true, if_false]) => self.select(condition, if_true, if_false),
            // Only 32-bit integers convert directly.
            (Kind::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp)), &[value]) if bits(self[value].ty) < 32 => {
                let extension = if op == CastOp::SiToFp { CastOp::SExt } else { CastOp::ZExt };
                let word = self.push(Kind::Cast(extension), Type::I32, &[value]);
                self.push(Kind::Cast(CastOp::SiToFp), ty, &[word])
            }
            _ => {
                let plain = self.push(kind, ty, operands);
                self.saturating(plain).unwrap_or(plain)
            }
        }
    }

    /// A choice between two nodes.
    pub fn select(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId) -> NodeId {
        if if_true == if_false {
            return if_true;
        }
        self.extreme(condition, if_true, if_false)
            .or_else(|| self.unnested(condition, if_true, if_false))
            .or_else(|| self.masked(condition, if_true, if_false))
            .or_else(|| self.range_test(condition, if_true, if_false))
            .unwrap_or_else(|| self.push(Kind::Select, self[if_true].ty, &[condition, if_true, if_false]))
    }

    fn as_int(&self, id: NodeId) -> Option<Int> {
        Some(Int::signed(bits(self[id].ty), self.as_number(id)?))
    }

    fn as_comparison(&self, id: NodeId) -> Option<(Predicate, NodeId, NodeId)> {
        match (self[id].kind, &*self[id].operands) {
            (Kind::Compare(predicate), &[lhs, rhs]) if self[lhs].ty.is_int() => Some((predicate, lhs, rhs)),
            _ => None,
        }
    }

    /// `id` as a value that is held to a constant: the order that it is kept in, the value and the constant.
    fn as_limited(&self, id: NodeId) -> Option<(Predicate, NodeId, Int)> {
        Some((self[id].kind.preference()?, self[id].operands[0], self.as_int(self[id].operands[1])?))
    }

    /// The minimum, maximum, clamp or absolute value that a choice amounts to.
    fn extreme(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId) -> Option<NodeId> {
        let (predicate, lhs, rhs) = self.as_comparison(condition)?;
        let ty = self[lhs].ty;
        for (predicate, then, otherwise) in
            [(predicate, if_true, if_false), (predicate.negated(), if_false, if_true)]
        {
            let kind = Kind::extreme(predicate)?;
            let is_clamp =
                self.as_limited(then).zip(self.as_int(rhs)).is_some_and(|((order, value, other), limit)| {
                    (value, Kind::extreme(order.swapped())) == (lhs, Some(kind))
                        && predicate.accepts(other.compare(&limit, predicate.signedness()))
                });
            if otherwise == rhs && (then == lhs || is_clamp) {
                return Some(self.apply(kind, ty, &[then, otherwise]));
            }
            let is_negative = matches!(
                (predicate, self.as_number(rhs)),
                (Predicate::Slt, Some(0 | 1)) | (Predicate::Sle, Some(-1 | 0))
            );
            if let (Kind::Binary(Sub, _), &[zero, negated]) = (self[then].kind, &*self[then].operands)
                && is_negative
                && (self.as_number(zero), negated, otherwise) == (Some(0), lhs, lhs)
            {
                return Some(self.push(Kind::Intrinsic(Intrinsic::Abs, Flags::empty()), ty, &[lhs]));
            }
        }
        None
    }

    /// `a ? (b ? y : x) : x` is `a && b ? y : x`.
    fn unnested(&mut self, outer: NodeId, if_true: NodeId, if_false: NodeId) -> Option<NodeId> {
        let (Kind::Select, &[inner, then, otherwise]) = (self[if_true].kind, &*self[if_true].operands) else {
            return None;
        };
        let is_same =
            |arm| arm == if_false || self.as_number(arm).is_some() && self[arm].kind == self[if_false].kind;
        if self[if_true].ty == Type::BOOL || !is_same(then) && !is_same(otherwise) {
            return None;
        }
        let (inner, chosen) = if is_same(otherwise) {
            (inner, then)
        } else {
            let (predicate, lhs, rhs) = self.as_comparison(inner)?;
            (self.push(Kind::Compare(predicate.negated()), Type::BOOL, &[lhs, rhs]), otherwise)
        };
        let never = self.number(Type::BOOL, 0);
        let both = self.select(outer, inner, never);
        Some(self.select(both, chosen, if_false))
    }

    /// `c ? x + k : x` is `x + (c ? k : 0)`, and a choice of zero is a mask.
    fn masked(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId) -> Option<NodeId> {
        let (kind, ty) = (self[if_true].kind, self[if_true].ty);
        match (kind, &*self[if_true].operands) {
            (Kind::Binary(Add | Sub | Or | Xor, _), &[same, change])
                if same == if_false && self.as_number(same).is_none() =>
            {
                let zero = self.number(ty, 0);
                let change = self.select(condition, change, zero);
                Some(self.push(kind, ty, &[same, change]))
            }
            _ => None,
        }
    }

    /// `low ≤ x && x ≤ high` is `x − low ≤ high − low`, unsigned.
    fn range_test(&mut self, first: NodeId, second: NodeId, otherwise: NodeId) -> Option<NodeId> {
        let bound = |id| {
            let (predicate, value, limit) = self.as_comparison(id).filter(|test| !test.0.is_equality())?;
            let limit = Facts::exactly(bits(self[value].ty), self.as_int(limit)?.to_u64()?);
            let signedness = predicate.signedness();
            Some((value, signedness, limit.satisfying(predicate)?.bounds(signedness)))
        };
        let ((value, signedness, a), (same, alike, b)) = (bound(first)?, bound(second)?);
        let (low, high, ty) = (a.0.max(b.0), a.1.min(b.1), self[value].ty);
        // An extended value is compared in its own lanes, which the difference would not fit.
        if (value, signedness, Some(0)) != (same, alike, self.as_number(otherwise))
            || low > high
            || self[value].kind.is_resize()
        {
            return None;
        }
        let [low, length] = [low, high - low].map(|number| self.number(ty, number as i64));
        let distance = self.push(Kind::integer(Sub), ty, &[value, low]);
        Some(self.push(Kind::Compare(Predicate::Ule), Type::BOOL, &[distance, length]))
    }

    /// A wide sum or difference that is held to the range of its narrow operands is a saturating one.
    fn saturating(&mut self, id: NodeId) -> Option<NodeId> {
        let (mut exact, mut least, mut greatest) = (id, i64::MIN, i64::MAX);
        for _ in 0..2 {
            let Some((order, value, limit)) = self.as_limited(exact) else { break };
            match (order, limit.to_i64()?) {
                (Predicate::Sgt, limit) if least == i64::MIN => least = limit,
                (Predicate::Slt, limit) if greatest == i64::MAX => greatest = limit,
                (Predicate::Ult, limit @ (0xff | 0xffff))
                    if exact == id && self[value].kind == Kind::integer(Add) =>
                {
                    greatest = limit;
                }
                _ => return None,
            }
            exact = value;
        }
        let (Kind::Binary(op, _), &[lhs, rhs]) = (self[exact].kind, &*self[exact].operands) else {
            return None;
        };
        let (intrinsic, signedness, narrow) = match (op, least, greatest) {
            (Add, -0x80, 0x7f) => (Intrinsic::SAddSaturating, Signed, Type::I8),
            (Sub, -0x80, 0x7f) => (Intrinsic::SSubSaturating, Signed, Type::I8),
            (Add, -0x8000, 0x7fff) => (Intrinsic::SAddSaturating, Signed, Type::I16),
            (Sub, -0x8000, 0x7fff) => (Intrinsic::SSubSaturating, Signed, Type::I16),
            (Add, ..=0, 0xff) => (Intrinsic::UAddSaturating, Unsigned, Type::I8),
            (Add, ..=0, 0xffff) => (Intrinsic::UAddSaturating, Unsigned, Type::I16),
            (Sub, 0, 0xff..) => (Intrinsic::USubSaturating, Unsigned, Type::I8),
            _ => return None,
        };
        let operands = [self.extended(lhs, signedness, narrow)?, self.extended(rhs, signedness, narrow)?];
        let saturated = self.push(Kind::Intrinsic(intrinsic, Flags::empty()), narrow, &operands);
        Some(self.push(self[lhs].kind, self[id].ty, &[saturated]))
    }

    /// The value of type `narrow` that `id` extends.
    fn extended(&self, id: NodeId, signedness: Signedness, narrow: Type) -> Option<NodeId> {
        let extension = Kind::Cast(if signedness == Signed { CastOp::SExt } else { CastOp::ZExt });
        self[id]
            .operands
            .first()
            .copied()
            .filter(|&from| self[id].kind == extension && self[from].ty == narrow)
    }
}

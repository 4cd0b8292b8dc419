//! Rules for comparisons of integers and pointers.

use std::cmp::Ordering;

use midge_analysis::{is_non_null, objects_avoid_null};
use midge_ir::Predicate::{self, *};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{BinaryOp, CastOp, Constant, Flags, Int, Intrinsic, Op, Type, Value};

use super::{Outcome, Rewriter, holds};
use crate::require;

/// If `result` is made from `start` and a step, and compares with `start` as that step does with zero: the step.
fn step_to(result: Op, start: Value, predicate: Predicate) -> Option<Value> {
    let Op::Binary { op, flags, lhs, rhs } = result else { return None };
    let is_faithful = match op {
        BinaryOp::Add => predicate.is_equality() || flags.contains(Flags::no_wrap(predicate.signedness())),
        BinaryOp::Sub | BinaryOp::Xor => predicate.is_equality(),
        _ => false,
    };
    let step = if lhs == start { Some(rhs) } else { (rhs == start && op.is_commutative()).then_some(lhs) };
    step.filter(|_| is_faithful)
}

impl Rewriter<'_> {
    pub(super) fn compare(&mut self, predicate: Predicate, flags: Flags, lhs: Value, rhs: Value) -> Outcome {
        let (left, right) = (self.op(lhs), self.op(rhs));
        if left.is_constant() && !right.is_constant() {
            return self.becomes(Op::Compare { predicate: predicate.swapped(), flags, lhs: rhs, rhs: lhs });
        }
        if self.ty != Type::BOOL {
            return self.compare_lanes(predicate, lhs, rhs);
        }
        if let Some(constant) = self.int(rhs) {
            return self.compare_with_constant(predicate, lhs, constant);
        }
        let signedness = predicate.signedness();
        match (left, right) {
            _ if lhs == rhs => self.is_constant(Int::from_bool(predicate.accepts(Ordering::Equal))),
            (_, Op::Poison) => self.is_constant(Constant::poison(self.ty)),
            (Op::Binary { op: BinaryOp::URem, rhs: divisor, .. }, _)
                if divisor == rhs && signedness == Unsigned =>
            {
                self.is_constant(Int::from_bool(predicate.accepts(Ordering::Less)))
            }
            (Op::Cast { op, value: a, .. }, Op::Cast { op: other, value: b, .. })
                if op == other && self.function.ty(a) == self.function.ty(b) =>
            {
                match op {
                    CastOp::ZExt => self.becomes(Op::compare(predicate.with_signedness(Unsigned), a, b)),
                    CastOp::SExt => self.becomes(Op::compare(predicate, a, b)),
                    CastOp::PtrToInt if self.is_whole_address(lhs, a) => {
                        self.becomes(Op::compare(predicate, a, b))
                    }
                    _ => None,
                }
            }
            _ if let Some(step) = step_to(left, rhs, predicate) => {
                self.becomes_comparison(predicate, step, Int::new(self.function.ty(step).int_width()?, 0))
            }
            _ if let Some(step) = step_to(right, lhs, predicate) => self.becomes_comparison(
                predicate.swapped(),
                step,
                Int::new(self.function.ty(step).int_width()?, 0),
            ),
            _ if predicate.is_equality() && self.function.ty(lhs).is_pointer() => {
                self.equate_pointers(predicate, lhs, rhs)
            }
            _ => None,
        }
    }

    /// Ends a rule: the operation compares `lhs` with the constant `rhs`.
    #[track_caller]
    fn becomes_comparison(&mut self, predicate: Predicate, lhs: Value, rhs: Int) -> Outcome {
        let rhs = self.function.constant(rhs);
        self.becomes(Op::compare(predicate, lhs, rhs))
    }

    /// Whether the integer `number` has exactly the bits of `pointer`.
    fn is_whole_address(&self, number: Value, pointer: Value) -> bool {
        let layout =
            self.function.ty(pointer).address_space().map(|space| self.module.types.layout().pointer(space));
        layout.is_some_and(|layout| {
            layout.integral && Some(layout.bits) == self.function.ty(number).int_width()
        })
    }

    fn equate_pointers(&mut self, predicate: Predicate, lhs: Value, rhs: Value) -> Outcome {
        if matches!(self.op(rhs), Op::Zero) {
            return match self.op(lhs) {
                Op::Cast { op: CastOp::IntToPtr, value, .. } if self.is_whole_address(value, lhs) => self
                    .becomes_comparison(predicate, value, Int::new(self.function.ty(value).int_width()?, 0)),
                Op::Select { condition, if_true, if_false, .. } if [if_true, if_false].contains(&rhs) => {
                    let other = if if_true == rhs { if_false } else { if_true };
                    require(is_non_null(self.module, self.function, other, |_| false))?;
                    self.becomes_comparison(predicate, condition, Int::from_bool(if_true == rhs))
                }
                _ if is_non_null(self.module, self.function, lhs, |_| false) => {
                    self.is_constant(Int::from_bool(predicate == Ne))
                }
                // An address that stays in bounds neither reaches null nor leaves it.
                Op::Address { flags, base, offset, .. }
                    if flags.contains(Flags::IN_BOUNDS)
                        && objects_avoid_null(self.module, self.function, self.function.ty(lhs)) =>
                {
                    if offset != 0 {
                        return self.is_constant(Int::from_bool(predicate == Ne));
                    }
                    self.becomes(Op::compare(predicate, base, rhs))
                }
                _ => None,
            };
        }
        let ((a, a_offset), (b, b_offset)) = (self.base_and_offset(lhs), self.base_and_offset(rhs));
        let width = self.module.types.index_type(self.function.ty(lhs)).int_width()?;
        if a == b {
            return self.is_constant(Int::from_bool(holds(
                predicate,
                &Int::signed(width, a_offset.into()),
                &Int::signed(width, b_offset.into()),
            )));
        }
        // The end of a slice is its start exactly when the slice is empty.
        [(lhs, rhs), (rhs, lhs)].into_iter().find_map(|(end, start)| match self.op(end) {
            Op::Address { flags, base, index, offset: 0, .. }
                if base == start && flags.intersects(Flags::NO_WRAP) =>
            {
                self.becomes_comparison(predicate, index.expand()?, Int::new(width, 0))
            }
            _ => None,
        })
    }

    fn compare_with_constant(&mut self, predicate: Predicate, value: Value, constant: Int) -> Outcome {
        let (width, signedness) = (constant.width(), predicate.signedness());
        let possible = self.possible_bits(value)?;
        let (least, greatest) = match signedness {
            Signed if possible.is_negative() => (Int::least(width, Signed), Int::greatest(width, Signed)),
            _ => (Int::new(width, 0), possible.clone()),
        };
        let (at_least, at_greatest) =
            (holds(predicate, &least, &constant), holds(predicate, &greatest, &constant));
        match predicate {
            Eq | Ne if constant.and(&possible) != constant => {
                self.is_constant(Int::from_bool(predicate == Ne))
            }
            Eq | Ne => self.equate_with_constant(predicate, value, constant),
            _ if at_least == at_greatest => self.is_constant(Int::from_bool(at_least)),
            Ule | Sle => self.becomes_comparison(Ult.with_signedness(signedness), value, constant.offset(1)),
            Uge | Sge => self.becomes_comparison(Ugt.with_signedness(signedness), value, constant.offset(-1)),
            Ult | Slt if constant == least.offset(1) => self.becomes_comparison(Eq, value, least),
            Ugt | Sgt if constant == least => self.becomes_comparison(Ne, value, least),
            // Rust tests for a value outside a range by shifting the range, even if it leaves out only one.
            Ult if constant.is_all_ones()
                && matches!(self.with_constant(value), Some((BinaryOp::Add, ..))) =>
            {
                self.becomes_comparison(Ne, value, constant)
            }
            _ => self.compare_through(predicate, value, constant),
        }
    }

    fn equate_with_constant(&mut self, predicate: Predicate, value: Value, constant: Int) -> Outcome {
        if constant.width() == 1 {
            let not = self.not(value);
            return if constant.is_one() == (predicate == Eq) { self.is(value) } else { self.becomes(not) };
        }
        match (self.op(value), self.with_constant(value)) {
            (_, Some((BinaryOp::Add, _, x, step))) if !self.op(x).is_phi() => {
                self.becomes_comparison(predicate, x, constant.sub(&step))
            }
            (_, Some((BinaryOp::Xor, _, x, mask))) => {
                self.becomes_comparison(predicate, x, constant.xor(&mask))
            }
            _ if !constant.is_zero() => self.compare_through(predicate, value, constant),
            (Op::Binary { op: BinaryOp::Sub | BinaryOp::Xor, lhs, rhs, .. }, _) => {
                self.becomes(Op::compare(predicate, lhs, rhs))
            }
            (
                Op::Binary {
                    op: BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr | BinaryOp::UDiv | BinaryOp::SDiv,
                    flags,
                    lhs,
                    ..
                },
                _,
            ) if !flags.is_empty() => self.becomes_comparison(predicate, lhs, constant),
            (_, Some((BinaryOp::Mul, flags, x, factor))) if !flags.is_empty() && !factor.is_zero() => {
                self.becomes_comparison(predicate, x, constant)
            }
            (Op::Cast { op: CastOp::PtrToInt, value: pointer, .. }, _)
                if self.is_whole_address(value, pointer) =>
            {
                let null = self.function.zero(self.function.ty(pointer));
                self.becomes(Op::compare(predicate, pointer, null))
            }
            _ => self.compare_through(predicate, value, constant),
        }
    }

    /// Compares what `value` is made from instead of `value` itself.
    fn compare_through(&mut self, predicate: Predicate, value: Value, constant: Int) -> Outcome {
        match self.op(value) {
            Op::Cast { op: op @ (CastOp::ZExt | CastOp::SExt), value: narrow, .. } => {
                let (width, extension) = (
                    self.function.ty(narrow).int_width()?,
                    if op == CastOp::ZExt { Unsigned } else { Signed },
                );
                let predicate =
                    if op == CastOp::ZExt { predicate.with_signedness(Unsigned) } else { predicate };
                require(constant.fits(width, extension))?;
                self.becomes_comparison(predicate, narrow, constant.resize(width, extension))
            }
            Op::Select { condition, if_true, if_false, .. } => {
                // An arm that is a choice of two constants itself compares as one truth, or as a constant.
                let is_choice = |arm| match self.op(arm) {
                    Op::Cast { op: CastOp::ZExt, value, .. } => self.function.ty(value) == Type::BOOL,
                    _ => self.choice_of_constants(arm).is_some(),
                };
                let is_decided_by = |a, b| self.int(a).is_some() && (self.int(b).is_some() || is_choice(b));
                require(is_decided_by(if_true, if_false) || is_decided_by(if_false, if_true))?;
                let rhs = self.function.constant(constant);
                let [if_true, if_false] =
                    [if_true, if_false].map(|arm| self.emit(Op::compare(predicate, arm, rhs), Type::BOOL));
                self.becomes(Op::select(condition, if_true, if_false))
            }
            Op::Intrinsic {
                intrinsic: intrinsic @ (Intrinsic::SCompare | Intrinsic::UCompare),
                arguments: [a, b, _],
                ..
            } => {
                let accepted = [-1, 0, 1]
                    .map(|order| holds(predicate, &Int::signed(constant.width(), order), &constant));
                let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
                let direct = Predicate::ALL
                    .iter()
                    .find(|direct| orders.map(|order| direct.accepts(order)) == accepted)?;
                self.becomes(Op::compare(
                    direct.with_signedness(if intrinsic == Intrinsic::SCompare { Signed } else { Unsigned }),
                    a,
                    b,
                ))
            }
            _ => None,
        }
    }
}

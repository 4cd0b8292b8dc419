//! Rules for comparisons of integers and pointers.

use std::cmp::Ordering;

use midge_analysis::{
    Comparison, HeapCall, evident_facts, fixed_slot_size, is_non_null, objects_avoid_null, transfer,
};
use midge_ir::Predicate::{self, *};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{BinaryOp, CastOp, Constant, Facts, Flags, Int, Intrinsic, Op, Type, Value};

use super::{Outcome, Rewriter, holds};
use crate::require;

/// The step, if `result` is made from `start` and a step, and comparing it with `start` is comparing the step with zero.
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
        let outcome = match self.int(rhs) {
            Some(constant) => self.compare_with_constant(predicate, lhs, constant),
            None => self.compare_values(predicate, lhs, rhs),
        };
        outcome
            .or_else(|| self.cancel(Comparison { lhs, predicate, rhs }))
            .or_else(|| self.by_cases(Op::compare(predicate, lhs, rhs)))
    }

    fn cancel(&mut self, comparison: Comparison) -> Outcome {
        let Comparison { lhs, predicate, rhs } = comparison.cancelled(self.module, self.function)?;
        // A loop that tested its counter from before the step would keep two registers for it.
        let is_step = |side| matches!(self.with_constant(side), Some((BinaryOp::Add, _, counter, _)) if self.op(counter).is_phi());
        require(!is_step(comparison.lhs) && !is_step(comparison.rhs))?;
        // Any of Add, Sub, Mul, Xor, Or, Shl, LShr, AShr, UDiv, SDiv, ZExt, SExt, Address, Abs and CountOnes.
        self.becomes(Op::compare(predicate, lhs, rhs))
    }

    fn compare_values(&mut self, predicate: Predicate, lhs: Value, rhs: Value) -> Outcome {
        let (left, right, signedness) = (self.op(lhs), self.op(rhs), predicate.signedness());
        match (left, right) {
            _ if lhs == rhs => self.is_constant(Int::from_bool(predicate.accepts(Ordering::Equal))),
            (_, Op::Poison) => self.is_constant(Constant::poison(self.ty)),
            (Op::Binary { op: BinaryOp::URem, rhs: divisor, .. }, _)
                if divisor == rhs && signedness == Unsigned =>
            {
                self.is_constant(Int::from_bool(predicate.accepts(Ordering::Less)))
            }
            _ if let Some(factors) = self.factors_of_test(Comparison { lhs, predicate, rhs }) => {
                self.test_product(factors)
            }
            (Op::Binary { op: BinaryOp::Add, lhs: start, rhs: step, .. }, _)
                if start == rhs
                    && signedness == Unsigned
                    && !predicate.is_equality()
                    && self.int(step).is_some_and(|step| step.is_all_ones()) =>
            {
                let wraps = predicate.accepts(Ordering::Greater);
                self.becomes_comparison(
                    if wraps { Eq } else { Ne },
                    start,
                    Int::new(self.function.ty(start).int_width()?, 0),
                )
            }
            _ if let Some(step) = step_to(left, rhs, predicate) => {
                self.becomes_comparison(predicate, step, Int::new(self.function.ty(step).int_width()?, 0))
            }
            _ if let Some(step) = step_to(right, lhs, predicate) => self.becomes_comparison(
                predicate.swapped(),
                step,
                Int::new(self.function.ty(step).int_width()?, 0),
            ),
            _ if !self.function.ty(lhs).is_pointer() => None,
            _ if predicate.is_equality() => self.equate_pointers(predicate, lhs, rhs),
            _ => {
                let [(a, a_offset), (b, b_offset)] = [lhs, rhs].map(|pointer| self.place_in_object(pointer));
                require(a? == b? && signedness == Unsigned)?;
                // Two of Address.
                self.is_constant(Int::from_bool(predicate.accepts(a_offset.cmp(&b_offset))))
            }
        }
    }

    /// The two factors, and whether their product is found to overflow, if `test` asks that by a division: as
    /// `MAX / a < b`, or as `a × b / a ≠ b`.
    fn factors_of_test(&self, test: Comparison) -> Option<([Value; 2], bool)> {
        [test, test.swapped()].into_iter().find_map(|Comparison { lhs, predicate, rhs: b }| {
            let Op::Binary { op: BinaryOp::UDiv, lhs: dividend, rhs: a, .. } = self.op(lhs) else {
                return None;
            };
            let is_test = match (predicate, self.op(dividend)) {
                (Ult | Uge, _) => self.int(dividend)?.is_all_ones(),
                (Eq | Ne, Op::Binary { op: BinaryOp::Mul, lhs, rhs, .. }) => {
                    [lhs, rhs] == [a, b] || [lhs, rhs] == [b, a]
                }
                _ => false,
            };
            is_test.then_some(([a, b], matches!(predicate, Ult | Ne)))
        })
    }

    fn test_product(&mut self, (factors, overflows): ([Value; 2], bool)) -> Outcome {
        let pair = self.module.types.tuple(&[self.function.ty(factors[0]), Type::BOOL]);
        let aggregate = self.emit(Op::intrinsic(Intrinsic::UMulOverflow, &factors), pair);
        let flag = self.emit(Op::ExtractValue { aggregate, index: 1 }, Type::BOOL);
        // A Compare of a UDiv.
        self.becomes_comparison(Eq, flag, Int::from_bool(overflows))
    }

    /// Ends a rule: the operation compares `lhs` with the constant `rhs`.
    #[track_caller]
    fn becomes_comparison(&mut self, predicate: Predicate, lhs: Value, rhs: Int) -> Outcome {
        let rhs = self.function.constant(rhs);
        self.becomes(Op::compare(predicate, lhs, rhs))
    }

    /// Whether the integer `number` has exactly the bits of `pointer`.
    fn is_whole_address(&self, number: Value, pointer: Value) -> bool {
        self.module.types.holds_address(self.function.ty(number), self.function.ty(pointer))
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
        if a == b || self.is_heap_and_slot(lhs, rhs) || self.is_heap_and_slot(rhs, lhs) {
            let are_equal =
                a == b && Int::signed(width, a_offset.into()) == Int::signed(width, b_offset.into());
            // One Address and another.
            return self.is_constant(Int::from_bool(are_equal == (predicate == Eq)));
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

    /// Whether `heap` is a fresh allocation and `stack` is within a slot, which no allocator hands out.
    fn is_heap_and_slot(&self, heap: Value, stack: Value) -> bool {
        let (slot, offset) = match self.op(stack) {
            Op::Address { base, scale: 0, offset, .. } => (base, offset),
            _ => (stack, 0),
        };
        let is_within = |size| u64::try_from(offset).is_ok_and(|offset| offset < size);
        matches!(self.op(slot), Op::Alloca { .. })
            && HeapCall::of(self.module, self.function, heap).is_some()
            && objects_avoid_null(self.module, self.function, self.function.ty(stack))
            && fixed_slot_size(self.function, self.module, slot).is_some_and(is_within)
    }

    fn compare_with_constant(&mut self, predicate: Predicate, value: Value, constant: Int) -> Outcome {
        let (width, signedness) = (constant.width(), predicate.signedness());
        let facts = evident_facts(self.module, self.function, value);
        let by_facts = || transfer::compare(predicate, facts?, Facts::exactly(width, constant.to_u64()?));
        let is_unsigned = signedness == Unsigned || facts.is_some_and(Facts::is_non_negative);
        let least = if is_unsigned { Int::new(width, 0) } else { Int::least(width, Signed) };
        let (at_least, at_greatest) = (
            holds(predicate, &least, &constant),
            holds(predicate, &Int::greatest(width, signedness), &constant),
        );
        match predicate {
            _ if let Some(outcome) = by_facts() => self.is_constant(Int::from_bool(outcome)),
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
            (_, Some((BinaryOp::Or, _, x, tag))) if self.possible_bits(x)?.and(&tag).is_zero() => {
                self.becomes_comparison(predicate, x, constant.xor(&tag))
            }
            (_, Some((BinaryOp::Shl, _, x, count)))
                if let Some(count) = count
                    .to_u64()
                    .filter(|&count| count < constant.width().into())
                    .map(|count| count as u32)
                    && self.possible_bits(x)?.leading_zeros().min(constant.trailing_zeros()) >= count =>
            {
                self.becomes_comparison(predicate, x, constant.shr(count, Unsigned))
            }
            (Op::Binary { op: BinaryOp::Shl, lhs: one, rhs: count, .. }, _)
                if self.function.as_u64(one) == Some(1)
                    && let Some(log) = constant.exact_log2() =>
            {
                self.becomes_comparison(predicate, count, Int::new(constant.width(), log.into()))
            }
            // A remainder that is not zero has the sign of its dividend.
            (_, Some((BinaryOp::SRem, _, x, divisor)))
                if !divisor.is_negative()
                    && divisor.exact_log2().is_some()
                    && constant.compare(&divisor, Unsigned).is_lt() =>
            {
                let sign =
                    if constant.is_zero() { constant.clone() } else { Int::least(constant.width(), Signed) };
                let mask = self.function.constant(divisor.offset(-1).or(&sign));
                let bits = self.emit(Op::binary(BinaryOp::And, x, mask), constant.ty());
                self.becomes_comparison(predicate, bits, constant)
            }
            _ if !constant.is_zero() => self.compare_through(predicate, value, constant),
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
                // If an arm itself chooses between two constants, its comparison folds to its condition or a constant.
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

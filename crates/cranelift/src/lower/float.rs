//! Floating-point arithmetic.
//!
//! Cranelift computes in `float` and `double`. `half` is computed as `double` and rounded, and the wider formats by
//! the routines of the compiler's runtime and the C library.

use std::cmp::Ordering::{Equal, Greater, Less};

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{BinaryOp, FloatKind, FloatPredicate, Intrinsic, Type};
use smallvec::SmallVec;

use super::integer::low_bits;
use super::{Lowering, Parts, shape};

/// Which of two numbers to take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extreme {
    /// The lesser, with -0 below 0, or a NaN if either is one.
    Lesser,
    Greater,
    /// The same, but a NaN only if both are.
    LesserNumber,
    GreaterNumber,
}

impl Extreme {
    /// The one that an intrinsic or a reduction of this name takes.
    pub fn called(name: &str) -> Option<Self> {
        Some(match name {
            "minimum" | "fminimum" => Self::Lesser,
            "maximum" | "fmaximum" => Self::Greater,
            "minnum" | "minimumnum" | "fmin" => Self::LesserNumber,
            "maxnum" | "maximumnum" | "fmax" => Self::GreaterNumber,
            _ => return None,
        })
    }
}

pub(super) fn is_native(kind: FloatKind) -> bool {
    matches!(kind, FloatKind::Single | FloatKind::Double)
}

/// What the runtime's names call a format.
pub(super) fn mode(kind: FloatKind) -> &'static str {
    match kind {
        FloatKind::Half => "hf",
        FloatKind::Single => "sf",
        FloatKind::Double => "df",
        FloatKind::X87 => "xf",
        _ => "tf",
    }
}

/// What the C library's names end in for a format.
pub(super) fn suffix(kind: FloatKind) -> &'static str {
    match kind {
        FloatKind::Single => "f",
        FloatKind::X87 => "l",
        FloatKind::Quad => "f128",
        _ => "",
    }
}

/// The condition for a predicate that is not always true or always false.
pub(super) fn condition_of(predicate: FloatPredicate) -> Option<FloatCC> {
    Some(match predicate {
        FloatPredicate::False | FloatPredicate::True => return None,
        FloatPredicate::Oeq => FloatCC::Equal,
        FloatPredicate::Ogt => FloatCC::GreaterThan,
        FloatPredicate::Oge => FloatCC::GreaterThanOrEqual,
        FloatPredicate::Olt => FloatCC::LessThan,
        FloatPredicate::Ole => FloatCC::LessThanOrEqual,
        FloatPredicate::One => FloatCC::OrderedNotEqual,
        FloatPredicate::Ord => FloatCC::Ordered,
        FloatPredicate::Uno => FloatCC::Unordered,
        FloatPredicate::Ueq => FloatCC::UnorderedOrEqual,
        FloatPredicate::Ugt => FloatCC::UnorderedOrGreaterThan,
        FloatPredicate::Uge => FloatCC::UnorderedOrGreaterThanOrEqual,
        FloatPredicate::Ult => FloatCC::UnorderedOrLessThan,
        FloatPredicate::Ule => FloatCC::UnorderedOrLessThanOrEqual,
        FloatPredicate::Une => FloatCC::NotEqual,
    })
}

impl Lowering<'_> {
    /// What `compute` makes of `operands`, which are `half`s, when it is given them as `double`s.
    fn by_way_of_double(
        &mut self,
        operands: &[ir::Value],
        compute: impl FnOnce(&mut Self, &[ir::Value]) -> ir::Value,
    ) -> ir::Value {
        let widened: Parts =
            operands.iter().map(|&it| self.convert_float(FloatKind::Double, FloatKind::Half, it)).collect();
        let result = compute(self, &widened);
        self.convert_float(FloatKind::Half, FloatKind::Double, result)
    }

    fn call_on_floats(
        &mut self,
        name: &str,
        result: Type,
        kind: FloatKind,
        operands: &[ir::Value],
    ) -> ir::Value {
        let arguments: SmallVec<[_; 3]> =
            operands.iter().map(|&operand| (Type::float(kind), operand)).collect();
        self.call_library(name, result, &arguments)[0]
    }

    /// Calls the C library's version for `kind` of the function `name`, which takes and returns that format.
    pub(super) fn call_mathematics(
        &mut self,
        name: &str,
        kind: FloatKind,
        operands: &[ir::Value],
    ) -> ir::Value {
        if kind == FloatKind::Half {
            return self.by_way_of_double(operands, |this, wide| {
                this.call_mathematics(name, FloatKind::Double, wide)
            });
        }
        self.call_on_floats(&format!("{name}{}", suffix(kind)), Type::float(kind), kind, operands)
    }

    /// The operands may be vectors, unless this is a remainder or the format is not native.
    pub(super) fn float_binary(
        &mut self,
        op: BinaryOp,
        kind: FloatKind,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> ir::Value {
        match op {
            BinaryOp::FRem => self.call_mathematics("fmod", kind, &[lhs, rhs]),
            _ if kind == FloatKind::Half => self.by_way_of_double(&[lhs, rhs], |this, wide| {
                this.float_binary(op, FloatKind::Double, wide[0], wide[1])
            }),
            _ if !is_native(kind) => {
                let name = format!("__{}{}3", &op.keyword()[1..], mode(kind));
                self.call_on_floats(&name, Type::float(kind), kind, &[lhs, rhs])
            }
            BinaryOp::FAdd => self.ins().fadd(lhs, rhs),
            BinaryOp::FSub => self.ins().fsub(lhs, rhs),
            BinaryOp::FMul => self.ins().fmul(lhs, rhs),
            _ => self.ins().fdiv(lhs, rhs),
        }
    }

    pub(super) fn negate(&mut self, kind: FloatKind, value: ir::Value) -> ir::Value {
        if is_native(kind) {
            return self.ins().fneg(value);
        }
        let sign = self.int(self.type_of(value), 1 << (kind.bits() - 1));
        self.ins().bxor(value, sign)
    }

    pub(super) fn float_compare(
        &mut self,
        predicate: FloatPredicate,
        kind: FloatKind,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> ir::Value {
        let Some(condition) = condition_of(predicate) else {
            return self.int(types::I8, (predicate == FloatPredicate::True).into());
        };
        if is_native(kind) || kind == FloatKind::Half {
            let wide = if kind == FloatKind::Half { FloatKind::Single } else { kind };
            let [lhs, rhs] = [lhs, rhs].map(|value| self.convert_float(wide, kind, value));
            return self.ins().fcmp(condition, lhs, rhs);
        }
        let [is_unordered, sign] = ["unord", "le"].map(|test| {
            self.call_on_floats(&format!("__{test}{}2", mode(kind)), Type::I32, kind, &[lhs, rhs])
        });
        let [if_unordered, less, equal, greater] = [None, Some(Less), Some(Equal), Some(Greater)]
            .map(|order| self.int(types::I8, predicate.accepts(order).into()));
        let is_negative = self.ins().icmp_imm_s(IntCC::SignedLessThan, sign, 0);
        let unequal = self.ins().select(is_negative, less, greater);
        let ordered = self.ins().select(sign, unequal, equal);
        self.ins().select(is_unordered, if_unordered, ordered)
    }

    /// The operands may be vectors, unless this is `round` or `copysign` or the format is not native.
    pub(super) fn float_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        kind: FloatKind,
        operands: &[ir::Value],
    ) -> ir::Value {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        match (intrinsic, is_native(kind)) {
            // Never fused, so that a program gives the same results on every processor.
            (Intrinsic::FMulAdd, _) => {
                let product = self.float_binary(BinaryOp::FMul, kind, first, operands[1]);
                self.float_binary(BinaryOp::FAdd, kind, product, last)
            }
            (Intrinsic::FAbs, true) => self.ins().fabs(first),
            (Intrinsic::FAbs, false) => self.clean(first, kind.bits() - 1),
            (Intrinsic::CopySign, true) => self.ins().fcopysign(first, last),
            (Intrinsic::CopySign, false) => {
                let magnitude = self.int(self.type_of(first), low_bits(kind.bits() - 1));
                self.ins().bitselect(magnitude, first, last)
            }
            (Intrinsic::Sqrt, true) => self.ins().sqrt(first),
            (Intrinsic::Floor, true) => self.ins().floor(first),
            (Intrinsic::Ceil, true) => self.ins().ceil(first),
            (Intrinsic::FTrunc, true) => self.ins().trunc(first),
            (Intrinsic::Fma, true) => self.ins().fma(first, operands[1], last),
            _ => self.call_mathematics(intrinsic.keyword(), kind, operands),
        }
    }

    pub(super) fn extreme(
        &mut self,
        extreme: Extreme,
        kind: FloatKind,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> ir::Value {
        let wants_less = matches!(extreme, Extreme::Lesser | Extreme::LesserNumber);
        let wants_number = matches!(extreme, Extreme::LesserNumber | Extreme::GreaterNumber);
        let order = if wants_less { FloatPredicate::Olt } else { FloatPredicate::Ogt };
        let is_better = self.float_compare(order, kind, lhs, rhs);
        let by_order = self.ins().select(is_better, lhs, rhs);

        // Equal numbers differ at most in the sign of a zero.
        let is_tied = self.float_compare(FloatPredicate::Oeq, kind, lhs, rhs);
        let by_sign = if wants_less { self.ins().bor(lhs, rhs) } else { self.ins().band(lhs, rhs) };
        let ordered = self.ins().select(is_tied, by_sign, by_order);

        // If either is a NaN, `ordered` is `rhs`.
        let suspect = if wants_number { rhs } else { lhs };
        let is_nan = self.float_compare(FloatPredicate::Uno, kind, suspect, suspect);
        self.ins().select(is_nan, lhs, ordered)
    }

    /// Whether `value` is in any of the `classes` of `llvm.is.fpclass`. Each class is a range of bit patterns.
    pub(super) fn is_in_class(&mut self, kind: FloatKind, value: ir::Value, classes: u64) -> ir::Value {
        let (width, held) = (kind.bits(), shape::integer(kind.bits()));
        // The x87 format stores the leading one of its significand, which the others leave out.
        let (exponent_bits, leading_bits) = match kind {
            FloatKind::Half => (5, 0),
            FloatKind::Single => (8, 0),
            FloatKind::Double => (11, 0),
            FloatKind::X87 => (15, 1),
            _ => (15, 0),
        };
        let (sign, normal) = (1u128 << (width - 1), 1u128 << (width - 1 - exponent_bits));
        let infinity = sign - (normal >> leading_bits);
        let quiet = infinity + (normal >> (leading_bits + 1));
        // From zero up, with the bit that stands for each class of positive and of negative numbers.
        let starts = [
            (0, [6, 5]),
            (1, [7, 4]),
            (normal, [8, 3]),
            (infinity, [9, 2]),
            (infinity + 1, [0, 0]),
            (quiet, [1, 1]),
        ];

        let (mut bits, mut verdict) = (self.reinterpret(held, value), self.int(types::I8, 0));
        if leading_bits > 0 {
            // With an exponent and without its leading one, an encoding is a signalling NaN to the processor.
            let (mask, leading) =
                (self.int(held, (sign - normal / 2) as i128), self.int(held, (normal / 2) as i128));
            let (high, nan) = (self.ins().band(bits, mask), self.int(held, infinity as i128 + 1));
            let (one, zero) = (self.ins().band(bits, leading), self.int(held, 0));
            let lacks_one = self.ins().icmp(IntCC::Equal, one, zero);
            let has_exponent = self.ins().icmp(IntCC::NotEqual, high, zero);
            let is_invalid = self.ins().band(lacks_one, has_exponent);
            bits = self.ins().select(is_invalid, nan, bits);
        }
        let mut was_wanted = false;
        for (side, offset) in [0, sign].into_iter().enumerate() {
            for (start, class) in starts {
                // The verdict flips at each border between a class that is wanted and one that is not.
                let is_wanted = classes >> class[side] & 1 == 1;
                if std::mem::replace(&mut was_wanted, is_wanted) != is_wanted {
                    let border = self.int(held, (offset + start) as i128);
                    let is_past = self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, bits, border);
                    verdict = self.ins().bxor(verdict, is_past);
                }
            }
        }
        verdict
    }
}

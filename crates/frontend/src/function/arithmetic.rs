//! Arithmetic, comparisons and conversions.

use std::cmp::Ordering;

use midge_ir::{BinaryOp, CastOp, Flags, FloatPredicate, Intrinsic, Op, Predicate, Signedness, Type, Value};

use super::FunctionBuilder;
use crate::layouts::Shape;
use crate::{Error, Place, Result, Temporary};

/// The types that an operation takes.
#[derive(Clone, Copy)]
enum Class {
    Integer,
    Float,
    IntegerOrPointer,
}

impl Class {
    fn of_numbers(is_float: bool) -> Self {
        if is_float { Self::Float } else { Self::Integer }
    }
}

impl FunctionBuilder<'_> {
    /// Arithmetic on two numbers of one type. Integers wrap.
    pub fn binary(
        &mut self,
        op: BinaryOp,
        lhs: impl Into<Place>,
        rhs: impl Into<Place>,
    ) -> Result<Temporary> {
        self.binary_with(op, Flags::empty(), lhs, rhs)
    }

    /// As [`Self::binary`], with promises such as that nothing wraps. Breaking one gives poison.
    pub fn binary_with(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        lhs: impl Into<Place>,
        rhs: impl Into<Place>,
    ) -> Result<Temporary> {
        if !op.allowed_flags().contains(flags) {
            return Err(Error::WrongFlags { operation: op.keyword() });
        }
        let (lhs, rhs) = self.pair(op.keyword(), Class::of_numbers(op.is_float()), lhs, rhs)?;
        self.compute(Op::Binary { op, flags, lhs, rhs }, self.function.ty(lhs))
    }

    /// Minus a number.
    pub fn negate(&mut self, operand: impl Into<Place>) -> Result<Temporary> {
        let value = self.operand(operand)?;
        let ty = self.function.ty(value);
        if ty.is_float() {
            return self.compute(Op::Negate { flags: Flags::empty(), value }, ty);
        }
        self.expect_class("negate", ty, Class::Integer)?;
        let zero = self.function.zero(ty);
        self.compute(Op::binary(BinaryOp::Sub, zero, value), ty)
    }

    /// The opposite of a truth value, or an integer with each bit flipped.
    pub fn not(&mut self, operand: impl Into<Place>) -> Result<Temporary> {
        let value = self.operand(operand)?;
        let ty = self.function.ty(value);
        self.expect_class("not", ty, Class::Integer)?;
        let ones = self.function.int(ty, -1);
        self.compute(Op::binary(BinaryOp::Xor, value, ones), ty)
    }

    /// Compares two integers or two pointers.
    pub fn compare(
        &mut self,
        predicate: Predicate,
        lhs: impl Into<Place>,
        rhs: impl Into<Place>,
    ) -> Result<Temporary> {
        let (lhs, rhs) = self.pair("compare", Class::IntegerOrPointer, lhs, rhs)?;
        self.compute(Op::compare(predicate, lhs, rhs), Type::BOOL)
    }

    /// Compares two floating-point numbers.
    pub fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        lhs: impl Into<Place>,
        rhs: impl Into<Place>,
    ) -> Result<Temporary> {
        let (lhs, rhs) = self.pair("compare_floats", Class::Float, lhs, rhs)?;
        self.compute(Op::FloatCompare { predicate, flags: Flags::empty(), lhs, rhs }, Type::BOOL)
    }

    /// One of two values, which are both read.
    pub fn select(
        &mut self,
        condition: impl Into<Place>,
        if_true: impl Into<Place>,
        if_false: impl Into<Place>,
    ) -> Result<Temporary> {
        let (condition, if_true) = (self.condition(condition)?, self.operand(if_true)?);
        let ty = self.function.ty(if_true);
        self.unit.check_movable(ty)?;
        let if_false = self.typed("the second choice", if_false, ty)?;
        self.compute(Op::select(condition, if_true, if_false), ty)
    }

    /// A number or pointer as another type. `signedness` is that of the integer, or of the source if both are.
    ///
    /// A narrower integer gets the low bits. A floating-point number that does not fit its integer gives poison.
    pub fn convert(
        &mut self,
        operand: impl Into<Place>,
        to: Type,
        signedness: Signedness,
    ) -> Result<Temporary> {
        self.unit.check_known(to)?;
        let value = self.operand(operand)?;
        let converted = self.cast(value, to, signedness)?;
        Ok(self.keep(converted))
    }

    /// The address that is a number of `bytes` from `pointer`.
    pub fn offset(&mut self, pointer: impl Into<Place>, bytes: impl Into<Place>) -> Result<Temporary> {
        let (base, bytes) = (self.typed("what is offset", pointer, Type::POINTER)?, self.operand(bytes)?);
        let index = self.as_word("an offset", bytes)?.into();
        self.compute(Op::Address { flags: Flags::empty(), base, index, scale: 1, offset: 0 }, Type::POINTER)
    }

    /// Applies an intrinsic to numbers of one type.
    ///
    /// Those that report overflow give a struct with the fields `value` and `overflowed`, and the three-way comparisons
    /// give an `i8`.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Place]) -> Result<Temporary> {
        let (name, expected) = (intrinsic.keyword(), intrinsic.arity());
        if arguments.len() != expected {
            return Err(Error::ArgumentCount { callee: name.into(), expected, found: arguments.len() });
        }
        let mut values = vec![self.value(&arguments[0], 0)?];
        let ty = self.function.ty(values[0]);
        self.expect_class(name, ty, Class::of_numbers(intrinsic.is_float()))?;
        for argument in &arguments[1..] {
            values.push(self.typed(format_args!("each operand of `{name}`"), argument, ty)?);
        }
        let result = match intrinsic {
            Intrinsic::ByteSwap if !self.module().types.scalar_bits(ty).is_multiple_of(16) => {
                return Err(self.unit.wrong_kind("the operand of `bswap`", ty, "an even number of bytes"));
            }
            Intrinsic::IsConstant => Type::BOOL,
            Intrinsic::SCompare | Intrinsic::UCompare => Type::I8,
            _ if intrinsic.overflowing().is_some() => self.unit.flagged(ty)?,
            _ => ty,
        };
        self.compute(Op::intrinsic(intrinsic, &values), result)
    }

    /// The bytes that a [counted array](crate::ModuleBuilder::counted_array) of `length` elements takes. If that is
    /// more than a word can hold, or the length is negative, it is the greatest word, which no allocator grants.
    pub fn array_size(&mut self, array: Type, length: impl Into<Place>) -> Result<Temporary> {
        let Some(&Shape::Counted { element }) = self.unit.shape(array) else {
            return Err(self.unit.wrong_kind("what is sized", array, "a counted array"));
        };
        let (word, length) = (self.unit.word(), self.operand(length)?);
        let (length, scale, header) =
            (self.as_word("a length", length)?, self.size_value(element), self.header_size(array));
        let greatest = u64::MAX >> (65 - self.module().types.scalar_bits(word).min(64));
        let longest = (greatest - header) / self.unit.size(element).max(1);
        let [header, longest, too_many] =
            [header as i64, longest as i64, -1].map(|number| self.function.int(word, number));
        let elements = self.emit(Op::binary(BinaryOp::Mul, length, scale), word);
        let bytes = self.emit(Op::binary(BinaryOp::Add, elements, header), word);
        let fits = self.emit(Op::compare(Predicate::Ule, length, longest), Type::BOOL);
        self.compute(Op::select(fits, bytes, too_many), word)
    }

    pub(super) fn cast(&mut self, value: Value, to: Type, signedness: Signedness) -> Result<Value> {
        use CastOp::*;
        let (from, types) = (self.function.ty(value), &self.module().types);
        let by_sign = |signed, unsigned| if signedness == Signedness::Signed { signed } else { unsigned };
        let op = match types.scalar_bits(from).cmp(&types.scalar_bits(to)) {
            _ if from == to => return Ok(value),
            Ordering::Less if from.is_int() && to.is_int() => by_sign(SExt, ZExt),
            Ordering::Greater if from.is_int() && to.is_int() => Trunc,
            Ordering::Less if from.is_float() && to.is_float() => FpExt,
            Ordering::Greater if from.is_float() && to.is_float() => FpTrunc,
            _ if from.is_int() && to.is_float() => by_sign(SiToFp, UiToFp),
            _ if from.is_float() && to.is_int() => by_sign(FpToSi, FpToUi),
            _ if from.is_pointer() && to.is_int() => PtrToInt,
            _ if from.is_int() && to.is_pointer() => IntToPtr,
            _ => {
                return Err(Error::NoConversion {
                    from: self.unit.type_name(from),
                    to: self.unit.type_name(to),
                });
            }
        };
        Ok(self.emit(Op::cast(op, value), to))
    }

    /// Two operands of `operation`, which have one type of `class`.
    fn pair(
        &mut self,
        operation: &str,
        class: Class,
        lhs: impl Into<Place>,
        rhs: impl Into<Place>,
    ) -> Result<(Value, Value)> {
        let lhs = self.operand(lhs)?;
        let ty = self.function.ty(lhs);
        self.expect_class(operation, ty, class)?;
        Ok((lhs, self.typed(format_args!("the second operand of `{operation}`"), rhs, ty)?))
    }

    fn expect_class(&self, operation: &str, ty: Type, class: Class) -> Result {
        let expected = match class {
            Class::Integer if !ty.is_int() => "an integer",
            Class::Float if !ty.is_float() => "a floating-point number",
            Class::IntegerOrPointer if !ty.is_int() && !ty.is_pointer() => "an integer or a pointer",
            _ => return Ok(()),
        };
        Err(self.unit.wrong_kind(format_args!("an operand of `{operation}`"), ty, expected))
    }
}

//! Arithmetic, comparisons and conversions.

use std::cmp::Ordering;

use midge_ir::{
    BinaryOp, CastOp, Constant, Flags, FloatPredicate, Int, Intrinsic, Op, Predicate, Signedness, Type,
    Value, eval,
};

use super::FunctionBuilder;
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
        if self.module().types.lane(ty).is_float() {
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
        let types = &self.unit.module.types;
        let lane = Constant::from(Int::signed(types.scalar_bits(types.lane(ty)), -1));
        let ones = types
            .as_vector(ty)
            .map_or(lane.clone(), |it| eval::aggregate(types, ty, vec![lane; it.lanes as usize]));
        let ones = self.function.constant(ones);
        self.compute(Op::binary(BinaryOp::Xor, value, ones), ty)
    }

    /// Compares two integers or two pointers. Vectors give a *mask*, which can only be a temporary.
    pub fn compare(
        &mut self,
        predicate: Predicate,
        lhs: impl Into<Place>,
        rhs: impl Into<Place>,
    ) -> Result<Temporary> {
        let (lhs, rhs) = self.pair("compare", Class::IntegerOrPointer, lhs, rhs)?;
        self.compute(Op::compare(predicate, lhs, rhs), self.shaped_like(lhs, Type::BOOL))
    }

    /// Compares two floating-point numbers.
    pub fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        lhs: impl Into<Place>,
        rhs: impl Into<Place>,
    ) -> Result<Temporary> {
        let (lhs, rhs) = self.pair("compare_floats", Class::Float, lhs, rhs)?;
        self.compute(
            Op::FloatCompare { predicate, flags: Flags::empty(), lhs, rhs },
            self.shaped_like(lhs, Type::BOOL),
        )
    }

    /// One of two values, which are both read. A mask chooses lane by lane.
    pub fn select(
        &mut self,
        condition: impl Into<Place>,
        if_true: impl Into<Place>,
        if_false: impl Into<Place>,
    ) -> Result<Temporary> {
        let (condition, if_true) = (self.operand(condition)?, self.operand(if_true)?);
        let (ty, found) = (self.function.ty(if_true), self.function.ty(condition));
        self.unit.expect_type(
            "a condition",
            found,
            if found.is_vector() { self.shaped_like(if_true, Type::BOOL) } else { Type::BOOL },
        )?;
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

    /// The bits of a number, a pointer, a vector or a mask, as another type that has as many. A managed pointer that is made so is
    /// no root, so use this only for what is no address, and [`Self::offset`] to add a tag to an address or take one off.
    pub fn bit_cast(&mut self, operand: impl Into<Place>, to: Type) -> Result<Temporary> {
        self.unit.check_known(to)?;
        let mut value = self.operand(operand)?;
        let (from, types) = (self.function.ty(value), &self.module().types);
        let Some(bits) = types.bits(from).filter(|&bits| {
            Some(bits) == types.bits(to) && !(from.is_pointer() && to.is_pointer() && from != to)
        }) else {
            return Err(self.no_conversion(from, to));
        };
        // A pointer becomes anything else by way of an integer.
        let number = Type::int(bits as u32);
        let steps = [(number, CastOp::PtrToInt, from.is_pointer()), (to, CastOp::IntToPtr, to.is_pointer())];
        for (ty, pointer_cast, is_pointer) in steps.into_iter().filter(|_| from != to) {
            if self.function.ty(value) != ty {
                value =
                    self.emit(Op::cast(if is_pointer { pointer_cast } else { CastOp::Bitcast }, value), ty);
            }
        }
        Ok(self.keep(value))
    }

    /// The address that is a number of `bytes` from `pointer`. If that is managed, the result follows its object when that moves.
    pub fn offset(&mut self, pointer: impl Into<Place>, bytes: impl Into<Place>) -> Result<Temporary> {
        let (base, bytes) = (self.pointer("what is offset", &pointer.into(), 0)?, self.operand(bytes)?);
        let index = self.as_word("an offset", bytes)?.into();
        self.compute(
            Op::Address { flags: Flags::empty(), base, index, scale: 1, offset: 0 },
            self.function.ty(base),
        )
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
            Intrinsic::ByteSwap
                if !self.module().types.scalar_bits(self.module().types.lane(ty)).is_multiple_of(16) =>
            {
                return Err(self.unit.wrong_kind("the operand of `bswap`", ty, "an even number of bytes"));
            }
            Intrinsic::SCompare | Intrinsic::UCompare => self.shaped_like(values[0], Type::I8),
            _ if ty.is_vector()
                && (intrinsic.overflowing().is_some()
                    || intrinsic >= Intrinsic::Expect && !intrinsic.is_float()) =>
            {
                return Err(self.unit.wrong_kind(format_args!("an operand of `{name}`"), ty, "a scalar"));
            }
            Intrinsic::IsConstant => Type::BOOL,
            _ if intrinsic.overflowing().is_some() => self.unit.flagged(ty)?,
            _ => ty,
        };
        self.compute(Op::intrinsic(intrinsic, &values), result)
    }

    /// The bytes that a [counted array](crate::ModuleBuilder::counted_array) of `length` elements takes, or a struct that ends in one. If that is
    /// more than a word can hold, or the length is negative, it is the greatest word, which no allocator grants.
    pub fn array_size(&mut self, array: Type, length: impl Into<Place>) -> Result<Temporary> {
        let Some((element, header)) = self.unit.counted_elements(array) else {
            return Err(self.unit.wrong_kind("what is sized", array, "a counted array"));
        };
        let (word, length) = (self.unit.word(), self.operand(length)?);
        let (length, scale) = (self.as_word("a length", length)?, self.size_value(element));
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
        let (whole, types) = ((self.function.ty(value), to), &self.module().types);
        let (from, to) = (types.lane(whole.0), types.lane(whole.1));
        let by_sign = |signed, unsigned| if signedness == Signedness::Signed { signed } else { unsigned };
        let op = match types.scalar_bits(from).cmp(&types.scalar_bits(to)) {
            _ if whole.0 == whole.1 => return Ok(value),
            _ if !to.is_scalar() || types.with_lane(whole.0, to) != whole.1 => {
                return Err(self.no_conversion(whole.0, whole.1));
            }
            Ordering::Less if from.is_int() && to.is_int() => by_sign(SExt, ZExt),
            Ordering::Greater if from.is_int() && to.is_int() => Trunc,
            Ordering::Less if from.is_float() && to.is_float() => FpExt,
            Ordering::Greater if from.is_float() && to.is_float() => FpTrunc,
            _ if from.is_int() && to.is_float() => by_sign(SiToFp, UiToFp),
            _ if from.is_float() && to.is_int() => by_sign(FpToSi, FpToUi),
            _ if from.is_pointer() && to.is_int() => PtrToInt,
            _ if from.is_int() && to.is_pointer() => IntToPtr,
            _ => return Err(self.no_conversion(whole.0, whole.1)),
        };
        Ok(self.emit(Op::cast(op, value), whole.1))
    }

    fn no_conversion(&self, from: Type, to: Type) -> Error {
        Error::NoConversion { from: self.unit.type_name(from), to: self.unit.type_name(to) }
    }

    /// `lane`, or if `value` is a vector, one of as many of those.
    fn shaped_like(&self, value: Value, lane: Type) -> Type {
        self.module().types.with_lane(self.function.ty(value), lane)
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
        let lane = self.module().types.lane(ty);
        let expected = match class {
            Class::Integer if !lane.is_int() => "an integer",
            Class::Float if !lane.is_float() => "a floating-point number",
            Class::IntegerOrPointer if !lane.is_int() && !lane.is_pointer() => "an integer or a pointer",
            _ => return Ok(()),
        };
        Err(self.unit.wrong_kind(format_args!("an operand of `{operation}`"), ty, expected))
    }
}

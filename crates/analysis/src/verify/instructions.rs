//! The types and flags of each operation. Its operands are known to exist.

use std::fmt;

use midge_ir::{Block, Constant, ConstantKind, Flags, Intrinsic, Op, Type, Value, VectorType};

use super::types::{self, Class, check_flags};
use super::{Check, Verifier};

impl Verifier<'_> {
    #[inline(always)]
    pub(super) fn check_instruction(&mut self, block: Block, inst: Value) -> Check {
        let function = self.function;
        let (op, ty) = (function.op(inst), function.ty(inst));
        let is_last = function.next_inst(inst).is_none();
        ensure!(is_last || !op.is_terminator(), "a terminator cannot be in the middle of a basic block");
        match *op {
            Op::Binary { op, flags, lhs, rhs } => {
                types::check_binary(self.types, op, flags, [self.ty(lhs), self.ty(rhs)], ty)
            }
            Op::Negate { flags, value } => {
                self.expect_class("the operand of 'fneg'", self.ty(value), Class::Floats)?;
                self.expect_result(ty, self.ty(value))?;
                check_flags("fneg", flags, Flags::FAST)
            }
            Op::Compare { flags, lhs, rhs, .. } => {
                self.check_comparison(Class::IntegersOrPointers, lhs, rhs, ty)?;
                check_flags("icmp", flags, Flags::SAME_SIGN)
            }
            Op::FloatCompare { flags, lhs, rhs, .. } => {
                self.check_comparison(Class::Floats, lhs, rhs, ty)?;
                check_flags("fcmp", flags, Flags::FAST)
            }
            Op::Cast { op, flags, value } => {
                types::check_cast(self.types, op, self.ty(value), ty)?;
                check_flags(op.keyword(), flags, op.allowed_flags())
            }
            Op::Select { flags, condition, if_true, if_false } => {
                self.check_select(condition, [if_true, if_false], ty)?;
                self.check_fast_math("select", flags, ty)
            }
            Op::Freeze { value } => self.expect_result(ty, self.ty(value)),
            Op::Intrinsic { intrinsic, flags, arguments } => {
                self.check_intrinsic(intrinsic, flags, arguments, ty)
            }
            Op::ExtractValue { aggregate, index } => {
                self.expect_result(ty, self.field_type(aggregate, index)?)
            }
            Op::InsertValue { aggregate, element, index } => {
                self.expect_type("the inserted value", self.ty(element), self.field_type(aggregate, index)?)?;
                self.expect_result(ty, self.ty(aggregate))
            }
            Op::ExtractElement { vector, index } => self.expect_result(ty, self.lane_type(vector, index)?),
            Op::InsertElement { vector, element, index } => {
                self.expect_type("the inserted element", self.ty(element), self.lane_type(vector, index)?)?;
                self.expect_result(ty, self.ty(vector))
            }
            Op::Shuffle { lhs, rhs, mask } => self.check_shuffle(lhs, rhs, mask, ty),
            Op::Phi { flags, .. } => {
                self.expect_class("a phi", ty, Class::Data)?;
                self.check_fast_math("phi", flags, ty)
            }

            Op::Address { flags, base, index, scale, .. } => {
                self.check_address(flags, base, index.expand(), scale, ty)
            }
            Op::Alloca { element, count, kind, .. } => self.check_alloca(element, count, kind, ty),
            Op::Load { address, access } => self.check_load(address, ty, access),
            Op::StackSave => self.expect_class("the result of 'llvm.stacksave'", ty, Class::Pointer),
            Op::Atomic { op, address, value, access } => {
                self.check_atomic_update(op, address, value, access)?;
                self.expect_result(ty, self.ty(value))
            }
            Op::CompareExchange { address, expected, replacement, access, failure, .. } => {
                self.check_compare_exchange(address, [expected, replacement], access, failure, ty)
            }
            Op::NextArgument { list } => {
                self.expect_class("the operand of 'va_arg'", self.ty(list), Class::Pointer)?;
                self.expect_class("the result of 'va_arg'", ty, Class::Data)
            }
            Op::Call { kind, flags, callee, operands, signature } => {
                self.check_call(callee, function.list(operands), signature, ty)?;
                self.check_call_kind(block, inst, kind, callee, signature)?;
                self.check_fast_math("call", flags, ty)
            }
            Op::LandingPad { cleanup, clauses } => {
                self.check_landing_pad(block, cleanup, function.list(clauses), ty)
            }
            Op::Funclet { op, operands } => self.check_funclet(block, op, function.list(operands), ty),
            _ => {
                self.check_statement(op)?;
                self.expect_result(ty, Type::VOID)
            }
        }
    }

    /// Checks an operation that has no result.
    #[inline]
    fn check_statement(&mut self, op: &Op) -> Check {
        match *op {
            Op::Store { address, value, access } => self.check_store(address, value, access),
            Op::Copy { destination, source, length, .. } => {
                self.expect_class("the source of a copy", self.ty(source), Class::Pointer)?;
                self.check_region(destination, length)
            }
            Op::Fill { destination, byte, length, .. } => {
                self.expect_type("the value of 'llvm.memset'", self.ty(byte), Type::I8)?;
                self.check_region(destination, length)
            }
            Op::Lifetime { slot, .. } => self.check_lifetime(slot),
            Op::Assume { condition } => {
                self.expect_type("the argument of 'llvm.assume'", self.ty(condition), Type::BOOL)
            }
            Op::StackRestore { saved } => {
                self.expect_class("the argument of 'llvm.stackrestore'", self.ty(saved), Class::Pointer)
            }
            Op::Fence { access } => Self::check_fence(access),
            Op::Jump | Op::Unreachable => Ok(()),
            Op::Branch { condition } => {
                self.expect_type("the condition of 'br'", self.ty(condition), Type::BOOL)
            }
            Op::Switch { value, cases } => self.check_switch(value, self.function.list(cases)),
            Op::IndirectJump { address } => {
                self.expect_class("the address of 'indirectbr'", self.ty(address), Class::Pointer)
            }
            Op::Return { value } => self.check_return(value.expand()),
            Op::Resume { value } => self.check_exception_type(self.ty(value)),
            _ => fail!("a basic block can hold only instructions"),
        }
    }

    #[inline]
    pub(super) fn expect_result(&self, actual: Type, expected: Type) -> Check {
        self.expect_type("the result", actual, expected)
    }

    #[inline]
    fn check_fast_math(&self, what: &str, flags: Flags, ty: Type) -> Check {
        ensure!(
            !flags.intersects(Flags::FAST) || types::takes_fast_math(self.types, ty),
            "a '{what}' with fast-math flags must have a floating-point type"
        );
        check_flags(what, flags, Flags::FAST)
    }

    fn check_comparison(&self, class: Class, lhs: Value, rhs: Value, result: Type) -> Check {
        let operand = self.ty(lhs);
        self.expect_class("the operands of this comparison", operand, class)?;
        self.expect_type("both operands of this comparison", self.ty(rhs), operand)?;
        ensure!(
            types::is_mask_for(self.types, result, operand),
            "a comparison must yield one 'i1' for each lane"
        );
        Ok(())
    }

    fn check_select(&self, condition: Value, choices: [Value; 2], result: Type) -> Check {
        let condition = self.ty(condition);
        ensure!(
            condition == Type::BOOL || types::is_mask_for(self.types, condition, result),
            "the condition of 'select' must be one 'i1', or one for each lane, not '{}'",
            self.show(condition)
        );
        self.expect_class("a 'select'", result, Class::Data)?;
        choices
            .into_iter()
            .try_for_each(|choice| self.expect_type("both values of 'select'", self.ty(choice), result))
    }

    fn field_type(&self, aggregate: Value, index: u32) -> Check<Type> {
        let ty = self.ty(aggregate);
        ensure!(ty.is_aggregate(), "expected a struct or an array, not '{}'", self.show(ty));
        match self.types.member(ty, index.into()) {
            Some((field, _)) => Ok(field),
            None => fail!("index {index} is out of range for '{}'", self.show(ty)),
        }
    }

    fn lane_type(&self, vector: Value, index: Value) -> Check<Type> {
        self.expect_class("the first operand", self.ty(vector), Class::Vector)?;
        self.expect_class("the index of an element", self.ty(index), Class::Integer)?;
        Ok(self.types.lane(self.ty(vector)))
    }

    fn check_shuffle(&self, lhs: Value, rhs: Value, mask: Value, result: Type) -> Check {
        self.expect_type("both vectors of 'shufflevector'", self.ty(rhs), self.ty(lhs))?;
        let Some(input) = self.types.as_vector(self.ty(lhs)) else {
            fail!("'shufflevector' needs vector operands")
        };
        let shape = self
            .types
            .as_vector(self.ty(mask))
            .filter(|shape| (shape.element, shape.scalable) == (Type::I32, input.scalable));
        let (Some(shape), Some(mask)) = (shape, self.function.as_constant(mask)) else {
            fail!("the mask of 'shufflevector' must be a constant vector of 'i32'")
        };
        let limit = if input.scalable { 1 } else { 2 * u64::from(input.lanes) };
        let picks_a_lane = |index: &Constant| match &index.kind {
            ConstantKind::Int(index) => index.to_u64().is_some_and(|index| index < limit),
            kind => matches!(kind, ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison),
        };
        let valid = match &mask.kind {
            ConstantKind::Aggregate(indices) => indices.iter().all(picks_a_lane),
            ConstantKind::Splat(index) => picks_a_lane(index),
            _ => picks_a_lane(&mask),
        };
        ensure!(valid, "the mask of 'shufflevector' picks a lane that does not exist");
        let expected = VectorType { element: input.element, ..shape };
        ensure!(
            self.types.as_vector(result) == Some(expected),
            "'shufflevector' must yield as many lanes as its mask has"
        );
        Ok(())
    }

    fn check_intrinsic(
        &self,
        intrinsic: Intrinsic,
        flags: Flags,
        arguments: [Value; 3],
        result: Type,
    ) -> Check {
        let what = fmt::from_fn(|f| write!(f, "the arguments of 'llvm.{}'", intrinsic.keyword()));
        let (given, unused) = arguments.split_at(intrinsic.arity());
        let ty = self.ty(given[0]);
        ensure!(
            unused.iter().all(|&value| value == given[0]),
            "the unused places among {what} must repeat the first"
        );
        given.iter().try_for_each(|&argument| self.expect_type(&what, self.ty(argument), ty))?;
        let (class, allowed) = match intrinsic {
            Intrinsic::IsConstant => (Class::Data, Flags::empty()),
            _ if intrinsic.is_float() => (Class::Floats, Flags::FAST),
            _ if intrinsic.has_edge_argument() => (Class::Integers, Flags::EDGE_IS_POISON),
            _ => (Class::Integers, Flags::empty()),
        };
        self.expect_class(&what, ty, class)?;
        check_flags(intrinsic.keyword(), flags, allowed)?;

        let width = |ty| self.types.lane(ty).int_width().unwrap_or(0);
        ensure!(
            intrinsic != Intrinsic::ByteSwap || width(ty) % 16 == 0,
            "'llvm.bswap' needs an even number of bytes"
        );
        let fits = match intrinsic {
            Intrinsic::IsConstant => result == Type::BOOL,
            Intrinsic::SCompare | Intrinsic::UCompare => {
                width(result) >= 2 && types::same_shape(self.types, result, ty)
            }
            _ if intrinsic.overflowing().is_some() => types::is_flagged(self.types, result, ty),
            _ => result == ty,
        };
        ensure!(
            fits,
            "'llvm.{}' of '{}' cannot return '{}'",
            intrinsic.keyword(),
            self.show(ty),
            self.show(result)
        );
        Ok(())
    }
}

//! What one instruction does with a form of an object's address.
//!
//! A *form* is the address plus a constant, as a pointer, an integer or the bits of a `double`. Alignment fixes the low bits of a
//! form, and a bound on addresses fixes the high ones. An operation that changes only those gives another form, and one that
//! reads only those gives the same answer for any address.

use midge_ir::BinaryOp::{AShr, Add, And, LShr, Or, Shl, Sub, Xor};
use midge_ir::{BinaryOp, CallKind, CastOp, Flags, Int, Op, Predicate, Type, Value, eval};

use super::allocation::LARGEST;
use super::{Action, Allocation, Context, Mode, PLACEHOLDER, Position};
use crate::values::evident::stated_address_bits;
use crate::{HeapAction, HeapCall};

/// The alignment and the bits of the address that is chosen for an object which never becomes real.
const CHOSEN_ALIGN: u64 = 16;
const CHOSEN_BITS: u32 = 32;

pub(super) enum Role {
    /// Its result is this form.
    Derives(Position),
    /// Its result does not depend on the address.
    Observes,
    Acts(Action),
}

/// What is known of the address of one object.
pub(super) struct Address<'a> {
    context: &'a Context<'a>,
    allocation: Allocation,
    /// The low bits that alignment makes zero, and the high bits that the bound on addresses makes zero.
    low: u64,
    high: u64,
    /// The bytes that may be accessed.
    size: u64,
}

impl<'a> Address<'a> {
    pub fn new(context: &'a Context<'a>, mode: Mode, allocation: Allocation) -> Self {
        let (align, bits, size) = match mode {
            Mode::Whole => (CHOSEN_ALIGN, Some(CHOSEN_BITS), LARGEST),
            Mode::Partial => (
                1,
                stated_address_bits(context.module, context.function, allocation.call),
                allocation.size.into(),
            ),
        };
        let low = allocation.align.bytes().max(align) - 1;
        Self { context, allocation, low, high: bits.map_or(0, |bits| u64::MAX << bits), size }
    }

    /// What `user` does with `operand`, which is the form `at`.
    pub fn role(&self, user: Value, operand: Value, at: Position) -> Role {
        self.harmless_role(user, operand, at).unwrap_or(Role::Acts(Action::Escape))
    }

    fn harmless_role(&self, user: Value, operand: Value, at: Position) -> Option<Role> {
        let Context { module, function, .. } = *self.context;
        let (ty, pointer) = (function.ty(user), function.ty(self.allocation.call));
        let access = |size: Option<u64>| {
            (at.offset.checked_add(size?)? <= self.size).then_some(Role::Acts(Action::Access))
        };
        match *function.op(user) {
            Op::Load { access: how, .. } if how.is_plain() => access(module.types.store_size(ty)),
            Op::Store { value, access: how, .. } if how.is_plain() && value != operand => {
                access(module.types.store_size(function.ty(value)))
            }
            Op::Copy { length, .. } | Op::Fill { length, .. } => access(function.as_u64(length)),
            Op::Address { base, index, scale, offset, .. } if base == operand && ty == pointer => {
                let mut at = Position { offset: at.offset.wrapping_add_signed(offset.into()), ..at };
                match index.expand().map(|index| (index, function.as_u64(index))) {
                    Some((_, Some(steps))) => {
                        at.offset = at.offset.wrapping_add(steps.wrapping_mul(scale.into()))
                    }
                    Some((index, None)) if at.index.is_none() => at.index = Some((index, scale)),
                    Some(_) => return None,
                    None => {}
                }
                Some(Role::Derives(at))
            }
            _ if at.index.is_some() => None,
            Op::Phi { .. } => Some(Role::Acts(Action::Move)),
            Op::Freeze { .. }
            | Op::Cast { op: CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast, .. }
                if [pointer, Type::I64, Type::F64].contains(&ty) =>
            {
                Some(Role::Derives(at))
            }
            Op::Cast { op: CastOp::PtrToInt | CastOp::Trunc, .. } => {
                self.reading(at, u64::MAX >> 64u32.checked_sub(ty.int_width()?)?)
            }
            Op::Binary { op, lhs, rhs, .. } if lhs == operand => {
                self.arithmetic(op, at, function.as_u64(rhs)?)
            }
            Op::Compare { predicate, lhs, rhs, .. } if lhs == operand => {
                self.decides(predicate, at, self.number(rhs)?).then_some(Role::Observes)
            }
            Op::Call { kind, operands, .. } if at.offset == 0 && kind != CallKind::MustTail => {
                let free = HeapCall {
                    action: HeapAction::Free(operand),
                    family: self.allocation.family(module, function)?,
                };
                let is_passed_once = function.list(operands).iter().filter(|&&it| it == operand).count() == 1;
                (is_passed_once && ty == Type::VOID && HeapCall::of(module, function, user) == Some(free))
                    .then_some(Role::Acts(Action::Free))
            }
            _ => None,
        }
    }

    /// The number that `value` is, if it is a constant integer or a pointer that was made from one.
    fn number(&self, value: Value) -> Option<u64> {
        let Context { module, function, .. } = *self.context;
        function.as_u64(value).or_else(|| {
            let cast = Op::cast(CastOp::PtrToInt, value);
            eval::fold(&module.types, &cast, Type::I64, |it| function.as_constant(it))?.as_int()?.to_u64()
        })
    }

    /// The high bits of the form `at` that are the same for any address. An offset beyond the object could carry into them.
    fn fixed_high(&self, at: Position) -> u64 {
        if at.offset & !self.high < self.allocation.size.into() { self.high } else { 0 }
    }

    fn is_fixed(&self, at: Position, bits: u64) -> bool {
        bits & !(self.low | self.fixed_high(at)) == 0
    }

    /// The role of an operation that reads only these `bits`.
    fn reading(&self, at: Position, bits: u64) -> Option<Role> {
        self.is_fixed(at, bits).then_some(Role::Observes)
    }

    fn arithmetic(&self, op: BinaryOp, at: Position, constant: u64) -> Option<Role> {
        let example = PLACEHOLDER.wrapping_add(at.offset);
        let result = match op {
            Add => example.wrapping_add(constant),
            Sub => example.wrapping_sub(constant),
            Or if self.is_fixed(at, constant) => example | constant,
            Xor if self.is_fixed(at, constant) => example ^ constant,
            And if self.is_fixed(at, !constant) => example & constant,
            And => return self.reading(at, constant),
            LShr | AShr => return self.reading(at, u64::MAX.checked_shl(constant.try_into().ok()?)?),
            Shl => return self.reading(at, u64::MAX.checked_shr(constant.try_into().ok()?)?),
            _ => return None,
        };
        Some(Role::Derives(Position { offset: result.wrapping_sub(PLACEHOLDER), index: None }))
    }

    /// Whether comparing the form `at` with `constant` gives the same for any address but null.
    fn decides(&self, predicate: Predicate, at: Position, constant: u64) -> bool {
        let (example, high) = (PLACEHOLDER.wrapping_add(at.offset), self.fixed_high(at));
        if predicate.is_equality() {
            return constant == at.offset || (example ^ constant) & (self.low | high) != 0;
        }
        let outcome = |form| {
            eval::int_compare(predicate, Flags::empty(), &Int::new(64, form), &Int::new(64, constant)).ok()
        };
        high != 0 && outcome(example & high | 1) == outcome(example | !high)
    }
}

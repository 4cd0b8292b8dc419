//! Atomic accesses. Cranelift's are all sequentially consistent, so a weaker store or fence is a plain one where the
//! processor keeps the order anyway.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, types};
use midge_ir::{Access, AtomicOp, AtomicOrdering, BinaryOp, Flags, Intrinsic, Type, Value};
use smallvec::smallvec;

use super::float::Extreme;
use super::{Lowering, Parts, TRUSTED, shape};
use crate::target::WIDE_SWAP;

impl Lowering<'_> {
    /// The bits of a scalar, as an integer.
    fn get_bits(&mut self, value: Value) -> ir::Value {
        let (ty, value) = (shape::integer(self.width(self.function.ty(value))), self.get(value));
        self.reinterpret(ty, value)
    }

    fn as_scalar(&mut self, ty: Type, bits: ir::Value) -> ir::Value {
        self.reinterpret(shape::container(&self.module.types, ty), bits)
    }

    /// Whether the target can only compare and swap a value of type `ty`.
    fn only_swaps(&self, ty: Type) -> bool {
        self.width(ty) == 128 && self.unit.target.stand_in(WIDE_SWAP).is_some()
    }

    /// Stores `new` at `address` if that holds `expected`, and gives what it held.
    fn swap_if(&mut self, address: ir::Value, expected: ir::Value, new: ir::Value) -> ir::Value {
        let ty = Type::int(self.type_of(new).bits());
        match self.only_swaps(ty) {
            true => {
                self.call_library(WIDE_SWAP, ty, &[(Type::POINTER, address), (ty, expected), (ty, new)])[0]
            }
            false => self.ins().atomic_cas(TRUSTED, address, expected, new),
        }
    }

    pub(super) fn load_atomically(&mut self, ty: Type, address: Value) -> ir::Value {
        let (held, address) = (shape::integer(self.width(ty)), self.get(address));
        let bits = if self.only_swaps(ty) {
            let zero = self.int(types::I128, 0);
            self.swap_if(address, zero, zero)
        } else {
            self.ins().atomic_load(held, TRUSTED, address)
        };
        self.as_scalar(ty, bits)
    }

    pub(super) fn store_atomically(&mut self, address: Value, value: Value, access: Access) {
        if self.only_swaps(self.function.ty(value)) {
            self.retry_until_unchanged(AtomicOp::Exchange, address, value);
            return;
        }
        let (address, bits) = (self.get(address), self.get_bits(value));
        if self.is_ordered_anyway(access) && self.type_of(bits).bits() <= 64 {
            self.store_part(TRUSTED, bits, address.into());
        } else {
            self.ins().atomic_store(TRUSTED, bits, address);
        }
    }

    pub(super) fn fence(&mut self, access: Access) {
        if self.is_ordered_anyway(access) {
            self.ins().sequence_point();
        } else {
            self.ins().fence();
        }
    }

    /// Whether the processor gives `access` its ordering if it is only kept in its place.
    fn is_ordered_anyway(&self, access: Access) -> bool {
        *self.module.sync_scopes[access.scope] == *b"singlethread"
            || self.unit.target.has_total_store_order()
                && access.ordering != Some(AtomicOrdering::SequentiallyConsistent)
    }

    pub(super) fn compare_exchange(&mut self, address: Value, expected: Value, replacement: Value) -> Parts {
        let [address, expected, replacement] = [address, expected, replacement].map(|value| self.get(value));
        let found = self.swap_if(address, expected, replacement);
        smallvec![found, self.ins().icmp(IntCC::Equal, found, expected)]
    }

    pub(super) fn modify_atomically(&mut self, op: AtomicOp, address: Value, value: Value) -> ir::Value {
        let native = match op {
            _ if self.only_swaps(self.function.ty(value)) => {
                return self.retry_until_unchanged(op, address, value);
            }
            AtomicOp::Exchange => AtomicRmwOp::Xchg,
            AtomicOp::Add => AtomicRmwOp::Add,
            AtomicOp::Sub => AtomicRmwOp::Sub,
            AtomicOp::And => AtomicRmwOp::And,
            AtomicOp::Nand => AtomicRmwOp::Nand,
            AtomicOp::Or => AtomicRmwOp::Or,
            AtomicOp::Xor => AtomicRmwOp::Xor,
            AtomicOp::Max => AtomicRmwOp::Smax,
            AtomicOp::Min => AtomicRmwOp::Smin,
            AtomicOp::UMax => AtomicRmwOp::Umax,
            AtomicOp::UMin => AtomicRmwOp::Umin,
            _ => return self.retry_until_unchanged(op, address, value),
        };
        let (address, bits) = (self.get(address), self.get_bits(value));
        let held = self.type_of(bits);
        let old = self.ins().atomic_rmw(held, TRUSTED, native, address, bits);
        self.as_scalar(self.function.ty(value), old)
    }

    fn retry_until_unchanged(&mut self, op: AtomicOp, address: Value, value: Value) -> ir::Value {
        let (ty, attempt) = (self.function.ty(value), self.next_block());
        self.ins().jump(attempt, &[]);
        self.cursor.goto_bottom(attempt);
        let (held, old) = (shape::integer(self.width(ty)), self.load_atomically(ty, address));
        let (expected, address, operand) = (self.reinterpret(held, old), self.get(address), self.get(value));
        let new = self.combine(op, ty, old, operand);
        let new = self.reinterpret(held, new);
        let found = self.swap_if(address, expected, new);
        let has_changed = self.ins().icmp(IntCC::NotEqual, found, expected);
        self.leave_if(has_changed, attempt);
        old
    }

    /// The new value for an operation that the processor cannot do atomically.
    fn combine(&mut self, op: AtomicOp, ty: Type, old: ir::Value, operand: ir::Value) -> ir::Value {
        let (name, width) = (op.keyword().as_bytes(), self.width(ty));
        match op {
            AtomicOp::Exchange => return operand,
            AtomicOp::Add | AtomicOp::Sub | AtomicOp::And | AtomicOp::Or | AtomicOp::Xor => {
                let op = BinaryOp::from_keyword(name).expect("the two have one name");
                return self.integer_binary(op, Flags::empty(), width, old, operand);
            }
            AtomicOp::Nand => {
                let both = self.ins().band(old, operand);
                return self.ins().bnot(both);
            }
            _ => {}
        }
        if let Some(kind) = ty.float_kind() {
            return match op {
                AtomicOp::FAdd => self.float_binary(BinaryOp::FAdd, kind, old, operand),
                AtomicOp::FSub => self.float_binary(BinaryOp::FSub, kind, old, operand),
                AtomicOp::FMax => self.extreme(Extreme::GreaterNumber, kind, old, operand),
                AtomicOp::FMin => self.extreme(Extreme::LesserNumber, kind, old, operand),
                AtomicOp::FMaximum => self.extreme(Extreme::Greater, kind, old, operand),
                _ => self.extreme(Extreme::Lesser, kind, old, operand),
            };
        }
        let (keeps_going, usual, otherwise) = match op {
            AtomicOp::IncrementWrap => {
                let zero = self.int(self.type_of(old), 0);
                (self.ins().icmp(IntCC::UnsignedLessThan, old, operand), self.ins().iadd_imm_s(old, 1), zero)
            }
            AtomicOp::DecrementWrap => {
                // Zero becomes the greatest number, so one comparison rules out both it and too large a value.
                let lower = self.ins().iadd_imm_s(old, -1);
                (self.ins().icmp(IntCC::UnsignedLessThan, lower, operand), lower, operand)
            }
            AtomicOp::SubIfAtLeast => (
                self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, old, operand),
                self.ins().isub(old, operand),
                old,
            ),
            _ => {
                let intrinsic = match op {
                    AtomicOp::Max => Intrinsic::SMax,
                    AtomicOp::Min => Intrinsic::SMin,
                    AtomicOp::UMax => Intrinsic::UMax,
                    AtomicOp::UMin => Intrinsic::UMin,
                    _ => Intrinsic::USubSaturating,
                };
                return self.pure_intrinsic(intrinsic, ty, ty, &[old, operand]);
            }
        };
        self.ins().select(keeps_going, usual, otherwise)
    }
}

//! Atomic updates. With one thread, each is a load and a store.

use midge_ir::Signedness::Unsigned;
use midge_ir::{AtomicOp, BinaryOp, Flags, Int, Intrinsic, Op, Type, eval};

use super::Machine;
use crate::compute::{as_float, binary, intrinsic};
use crate::error::{Result, unsupported};
use crate::value::{Datum, Quality, Scalar};

impl Machine<'_> {
    /// Runs `atomicrmw` or `cmpxchg`. A weak exchange never fails spuriously.
    pub(super) fn atomic(&mut self, op: &Op) -> Result<Datum> {
        let (address, value, expected, access) = match *op {
            Op::Atomic { address, value, access, .. } => (address, value, value, access),
            Op::CompareExchange { address, expected, replacement, access, .. } => {
                (address, replacement, expected, access)
            }
            _ => unreachable!("{op:?} is not an atomic update"),
        };
        let (ty, operands) = (self.frame().body.ty(value), self.operands([address, value, expected])?);
        let [address, value, expected] = &operands;
        let old = self.load(address.scalar(), ty, access.align)?;
        let (new, result) = match *op {
            Op::Atomic { op: AtomicOp::Exchange, .. } => (value.clone(), old),
            _ if !ty.is_scalar() => return unsupported("atomic arithmetic on vectors"),
            Op::Atomic { op, .. } => (self.combine(op, ty, old.scalar(), value.scalar())?.into(), old),
            _ => {
                let [found, wanted] = [&old, expected].map(|value| self.expose(value.scalar()));
                let equal = found.bits == wanted.bits;
                if !found.is_exact() || !wanted.is_exact() {
                    self.choose()?;
                }
                (
                    if equal { value } else { &old }.clone(),
                    [old, Scalar::new(1, equal.into()).into()].into_iter().collect(),
                )
            }
        };
        self.store(address.scalar(), &new, ty, access.align)?;
        if access.volatile {
            self.volatile("update", &operands, self.size_of(ty)?)?;
        }
        Ok(result)
    }

    fn combine(&self, op: AtomicOp, ty: Type, old: &Scalar, operand: &Scalar) -> Result<Scalar> {
        let (none, width, order) = (Flags::empty(), old.width(), old.bits.compare(&operand.bits, Unsigned));
        let arithmetic = |op| binary(op, none, old, operand);
        let special = |which| Ok(intrinsic(which, none, [old, operand, old], width));
        let roughly = |bits| Ok(Scalar::from(bits).loosened(old.quality.join(operand.quality).blurred()));
        match op {
            AtomicOp::Add => arithmetic(BinaryOp::Add),
            AtomicOp::Sub => arithmetic(BinaryOp::Sub),
            AtomicOp::And => arithmetic(BinaryOp::And),
            AtomicOp::Or => arithmetic(BinaryOp::Or),
            AtomicOp::Xor => arithmetic(BinaryOp::Xor),
            AtomicOp::Nand => roughly(old.bits.and(&operand.bits).not()),
            AtomicOp::Max => special(Intrinsic::SMax),
            AtomicOp::Min => special(Intrinsic::SMin),
            AtomicOp::UMax => special(Intrinsic::UMax),
            AtomicOp::UMin => special(Intrinsic::UMin),
            AtomicOp::SubSaturating => special(Intrinsic::USubSaturating),
            AtomicOp::IncrementWrap if order.is_ge() => roughly(Int::new(width, 0)),
            AtomicOp::IncrementWrap => roughly(old.bits.offset(1)),
            AtomicOp::DecrementWrap if old.bits.is_zero() || order.is_gt() => roughly(operand.bits.clone()),
            AtomicOp::DecrementWrap => roughly(old.bits.offset(-1)),
            AtomicOp::SubIfAtLeast if order.is_ge() => roughly(old.bits.sub(&operand.bits)),
            AtomicOp::SubIfAtLeast => roughly(old.bits.clone()),
            AtomicOp::FAdd | AtomicOp::FSub => {
                let op = if op == AtomicOp::FAdd { BinaryOp::FAdd } else { BinaryOp::FSub };
                let result = eval::float_binary(op, none, as_float(ty, old)?, as_float(ty, operand)?);
                let result = result.expect("without flags there is no poison");
                Ok(roughly(result.to_bits())?.loosened(if result.is_nan() {
                    Quality::Chosen
                } else {
                    Quality::Exact
                }))
            }
            _ => unsupported(format!("atomicrmw {}", op.keyword())),
        }
    }
}

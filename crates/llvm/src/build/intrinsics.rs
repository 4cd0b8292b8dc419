//! The intrinsics that become operations of their own, and those that are called without a declaration.

use midge_ir::{
    Align, Attribute, AttributesId, CallKind, CastOp, Flags, Intrinsic, Op, Signature, SignatureId, Type,
    Value,
};

use super::Builder;
use crate::builtin::Builtin;

/// The attributes of a call that decide which operation it becomes.
#[derive(Clone, Copy)]
pub struct CallAttributes {
    pub function: AttributesId,
    /// Those of the first two arguments.
    pub params: [AttributesId; 2],
}

impl Builder<'_> {
    /// The intrinsic `name`, for a call with the signature `call`. If it has no declaration yet, this asks for one
    /// and gives a stand-in.
    pub fn intrinsic_callee(&mut self, name: &[u8], call: SignatureId) -> Value {
        if let Some(global) = self.module.find_global(name) {
            return self.function.constant(self.module.address_of(global));
        }
        let signature = self.module.signatures.intern(Signature::plain(self.module.signatures[call].ty));
        self.undeclared.push((self.at, name.into(), signature));
        self.function.poison(Type::POINTER)
    }

    /// A call of `llvm.vscale` with a result of type `ty`.
    pub(super) fn vscale(&mut self, ty: Type) -> Value {
        let signature = self.module.plain_signature(ty, &[]);
        let callee = self.intrinsic_callee(format!("llvm.vscale.{ty:?}").as_bytes(), signature);
        let operands = self.function.create_list(&[]);
        self.emit(Op::Call { kind: CallKind::Plain, flags: Flags::empty(), callee, operands, signature }, ty)
    }

    /// The operation for a call of `builtin`, unless it is one that must remain a call.
    pub fn builtin_op(
        &self,
        builtin: Builtin,
        flags: Flags,
        result: Type,
        attributes: CallAttributes,
        arguments: &[Value],
    ) -> Option<Op> {
        let align = |argument: usize| {
            self.module.attributes[attributes.params[argument]].align.unwrap_or(Align::BYTE)
        };
        let flag = |value| self.function.as_u64(value).filter(|_| self.function.ty(value) == Type::BOOL);
        let has_result = matches!(builtin, Builtin::Pure(_) | Builtin::StackSave);
        if has_result == (result == Type::VOID) {
            return None;
        }
        Some(match (builtin, arguments) {
            // Before LLVM 22 a size came first.
            (Builtin::Lifetime(marker), &[slot] | &[_, slot]) => Op::Lifetime { marker, slot },
            _ if self.module.attributes[attributes.function].has(Attribute::StrictFloat) => return None,
            (Builtin::Copy(overlap), &[destination, source, length, volatile])
                if flag(volatile) == Some(0) =>
            {
                Op::Copy {
                    destination,
                    source,
                    length,
                    destination_align: align(0),
                    source_align: align(1),
                    overlap,
                }
            }
            (Builtin::Fill, &[destination, byte, length, volatile]) if flag(volatile) == Some(0) => {
                Op::Fill { destination, byte, length, align: align(0) }
            }
            (Builtin::Assume, &[condition]) => Op::Assume { condition },
            (Builtin::StackSave, []) => Op::StackSave,
            (Builtin::StackRestore, &[saved]) => Op::StackRestore { saved },
            (Builtin::Pure(intrinsic), &[value, edge]) if intrinsic.has_edge_argument() => {
                let flags = if flag(edge)? == 1 { Flags::EDGE_IS_POISON } else { Flags::empty() };
                Op::intrinsic(intrinsic, &[value]).with_flags(flags)
            }
            (Builtin::Pure(intrinsic), _)
                if arguments.len() == intrinsic.arity() && !intrinsic.has_edge_argument() =>
            {
                // Aggregates have no name suffix that the printer could rebuild.
                let lane = self.module.types.lane(self.function.ty(arguments[0]));
                if intrinsic == Intrinsic::IsConstant && !lane.is_scalar() {
                    return None;
                }
                Op::intrinsic(intrinsic, arguments).with_flags(if intrinsic.is_float() {
                    flags
                } else {
                    Flags::empty()
                })
            }
            _ => return None,
        })
    }

    /// Points each doubtful lifetime marker at its alloca, past the casts that old IR has, or else removes it.
    pub(super) fn settle_markers(&mut self) {
        const LONGEST_CHAIN: usize = 8;
        for inst in std::mem::take(&mut self.doubtful_markers) {
            let Op::Lifetime { marker, slot } = *self.function.op(inst) else { continue };
            let same_address = |&value: &Value| match *self.function.op(value) {
                Op::Cast { op: CastOp::Bitcast | CastOp::AddrSpaceCast, value, .. } => Some(value),
                Op::Address { base, scale: 0, offset: 0, .. } => Some(base),
                _ => None,
            };
            let is_slot = |&value: &Value| matches!(self.function.op(value), Op::Alloca { .. } | Op::Poison);
            match std::iter::successors(Some(slot), same_address).take(LONGEST_CHAIN).find(is_slot) {
                Some(slot) => self.function.set_op(inst, Op::Lifetime { marker, slot }),
                None => self.function.remove(inst),
            }
        }
        self.function.sweep();
    }
}

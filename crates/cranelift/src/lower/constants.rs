//! Constants, which are made afresh at each use and so hold no register in between.

use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{Constant, ConstantKind, ExpressionOp, Flags, Global, Op, Signedness, Type, Value};
use smallvec::smallvec;

use super::shape::{self, Shape};
use super::{Lowering, Parts};
use crate::chunk::{Reference, Symbol, THREAD_LOCAL_FINDER};
use crate::unit::Destination;

impl Lowering<'_> {
    pub(super) fn constant_value(&mut self, value: Value) -> Parts {
        let ty = self.function.ty(value);
        match *self.function.op(value) {
            Op::Int(word) => smallvec![self.int(shape::integer(self.width(ty)), word.get().into())],
            Op::Global { global, offset } => smallvec![self.global_address(global, offset.into())],
            _ => self.constant(&self.function.as_constant(value).expect("a definition dominates its uses")),
        }
    }

    pub(super) fn constant(&mut self, constant: &Constant) -> Parts {
        let (types, ty) = (&self.module.types, constant.ty);
        match &constant.kind {
            ConstantKind::Int(bits) | ConstantKind::Float(bits) => {
                let limb =
                    |at: u32| bits.shr(at, Signedness::Unsigned).resize(64, Signedness::Unsigned).to_u64();
                let limbs = (0..bits.width()).step_by(64).map(|at| limb(at).expect("a limb has 64 bits"));
                match self.shape(ty) {
                    Shape::Scalar(held) => {
                        smallvec![
                            self.number(held, limbs.rev().fold(0, |high, low| high << 64 | u128::from(low)))
                        ]
                    }
                    _ => limbs.map(|limb| self.int(types::I64, limb.into())).collect(),
                }
            }
            &ConstantKind::Global { global, offset } => smallvec![self.global_address(global, offset)],
            &ConstantKind::BlockAddress { function, label } => {
                smallvec![self.int(types::I64, self.unit.labels.number(function, label).into())]
            }
            ConstantKind::Expression(expression) => {
                let operands: Parts = expression.operands.iter().map(|it| self.constant(it)[0]).collect();
                let from = expression.operands[0].ty;
                smallvec![self.expression(expression.op, ty, from, &operands)]
            }
            ConstantKind::Aggregate(_) | ConstantKind::Bytes(_) | ConstantKind::Splat(_) => {
                if let Some(packed) = self.packed_constant(constant) {
                    return packed;
                }
                let members = (0..).map_while(|index| constant.member(types, index));
                let parts: Parts = members.flat_map(|member| self.constant(&member)).collect();
                if ty.is_vector() { self.gather(ty, &parts) } else { parts }
            }
            _ => self.zero(ty),
        }
    }

    /// The registers of a vector constant whose lanes are all plain numbers.
    fn packed_constant(&mut self, constant: &Constant) -> Option<Parts> {
        let (register, lanes, scale) = match self.shape(constant.ty) {
            Shape::Packed { register, lanes } => (register, lanes, 1),
            Shape::Mask { lanes } => (types::I8X16, lanes, 0xff),
            _ => return None,
        };
        let mut registers = vec![0u128; shape::registers_for(register, lanes)];
        for index in 0..lanes {
            let bits = match constant.member(&self.module.types, index.into())?.kind {
                ConstantKind::Int(bits) | ConstantKind::Float(bits) => bits.to_u64()? * scale,
                ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => 0,
                _ => return None,
            };
            let at = index * register.lane_bits();
            registers[(at / shape::REGISTER_BITS) as usize] |=
                u128::from(bits) << (at % shape::REGISTER_BITS);
        }
        Some(registers.into_iter().map(|bits| self.number(register, bits)).collect())
    }

    pub(super) fn zero(&mut self, ty: Type) -> Parts {
        let mut parts = Parts::new();
        shape::for_each_part(&self.module.types, ty, &mut |_, held| parts.push(self.number(held, 0)));
        parts
    }

    fn expression(&mut self, op: ExpressionOp, ty: Type, from: Type, operands: &[ir::Value]) -> ir::Value {
        match (op, operands) {
            (ExpressionOp::Cast(op), &[value]) => self.cast(op, Flags::empty(), ty, from, value),
            (ExpressionOp::Binary(op, flags), &[lhs, rhs]) => {
                self.integer_binary(op, flags, self.width(ty), lhs, rhs)
            }
            (ExpressionOp::Offset, &[base, offset]) => self.address(base, Some(offset), 1, 0),
            _ => operands[0],
        }
    }

    /// The constant of type `ty`, which may be a vector, with these bits.
    pub(super) fn number(&mut self, ty: ir::Type, bits: u128) -> ir::Value {
        match ty {
            types::F32 => self.ins().f32const(ir::immediates::Ieee32::with_bits(bits as u32)),
            types::F64 => self.ins().f64const(ir::immediates::Ieee64::with_bits(bits as u64)),
            _ if ty.is_vector() => {
                let bytes = self.cursor.func.dfg.constants.insert(bits.to_le_bytes()[..].into());
                self.ins().vconst(ty, bytes)
            }
            _ => self.int(ty, bits as i128),
        }
    }

    pub(super) fn global_address(&mut self, global: Global, offset: i64) -> ir::Value {
        let symbol = Symbol::Global(global);
        let start = match self.unit.thread_offset(global) {
            _ if self.module.globals[global].thread_local.is_none() => {
                self.symbol_address(symbol, Reference::Address)
            }
            _ if self.unit.destination == Destination::Memory => {
                let template = self.symbol_address(symbol, Reference::Address);
                self.call_library(THREAD_LOCAL_FINDER, Type::POINTER, &[(Type::POINTER, template)])[0]
            }
            Some(offset) => {
                let thread = self.unit.target.thread_pointer(self);
                let offset = self.symbol_address(symbol, Reference::ThreadOffset(offset));
                self.ins().iadd(thread, offset)
            }
            None => self.symbol_address(symbol, Reference::ThreadLocal),
        };
        if offset == 0 { start } else { self.ins().iadd_imm_s(start, offset) }
    }
}

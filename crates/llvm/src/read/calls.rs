//! Calls, and the intrinsics that become operations of their own.

use midge_ir::{
    Align, Attribute, AttributesId, CallKind, CastOp, Flags, Global, Intrinsic, Op, Signature, SignatureId,
    Text, Type, Value,
};
use smallvec::SmallVec;

use super::attributes::Owner;
use super::body::Body;
use super::cursor::{Id, Result};
use super::globals::Shape;
use crate::builtin::Builtin;

type Operands = SmallVec<[Value; 12]>;

/// What is called. A global gets no value until it is known that the call remains one.
enum Callee<'a> {
    Value(Value),
    Global(Global),
    /// An intrinsic without a declaration, which LLVM allows.
    Undeclared(std::borrow::Cow<'a, [u8]>),
}

impl<'a> Body<'a, '_> {
    /// A call, invoke or callbr after its keyword. An `llvm.dbg.*` call gives a record and no instruction.
    pub fn call(&mut self, kind: CallKind) -> Result<Option<(Op, Type)>> {
        let (flags, convention) = (self.flags(Flags::FAST), self.convention()?);
        let (result_attributes, pointer) = (self.attributes(Owner::Value)?, self.code_pointer_type()?);
        let (start, written) = (self.at, self.ty()?);
        let stated = self.module.types.as_function(written);
        let result = stated.map_or(written, |function| function.result);
        self.check_result_type(start, result)?;

        let callee_at = self.at;
        let (callee, builtin) = self.callee(pointer)?;
        if builtin == Some(Builtin::Debug) {
            return self.debug_call(callee_at).map(|()| None);
        }
        let whole = if stated.is_some() { written } else { Type::VOID };
        let mut shape = Shape::new();
        shape.extend_from_slice(&[(result, result_attributes), (whole, AttributesId::NONE)]);
        let mut operands = Operands::new();
        self.arguments(&mut shape, &mut operands)?;
        if let Some(function) = stated {
            let is_long_enough = operands.len() == function.params.len()
                || (function.variadic && operands.len() > function.params.len());
            if !is_long_enough
                || function.params.iter().zip(&shape[2..]).any(|(&param, argument)| param != argument.0)
            {
                return Err(self.error(callee_at, format!("the arguments do not fit {}", self.show(written))));
            }
        }
        shape[1].1 = self.attributes(Owner::Function)?;
        let bundles = self.bundles(&mut operands)?;
        self.call_successors(kind)?;

        if let (Some(builtin), CallKind::Plain | CallKind::Tail | CallKind::NoTail, []) =
            (builtin, kind, &bundles[..])
            && let Some(op) = self.builtin_op(builtin, flags, &shape, &operands)
        {
            return Ok(Some((op, result)));
        }
        let plain = self.signature(&shape, convention);
        let callee = match callee {
            Callee::Value(value) => value,
            Callee::Global(global) => {
                self.function.simple_constant(Op::Global { global, offset: 0 }, pointer)
            }
            Callee::Undeclared(name) => self.await_declaration(&name, plain),
        };
        let signatures = &self.module.signatures;
        let signature = match bundles.is_empty() {
            true => plain,
            false => signatures.intern(Signature { bundles: bundles.into(), ..signatures[plain].clone() }),
        };
        Ok(Some((
            Op::Call { kind, flags, callee, operands: self.function.create_list(&operands), signature },
            result,
        )))
    }

    fn callee(&mut self, pointer: Type) -> Result<(Callee<'a>, Option<Builtin>)> {
        let start = self.at;
        if self.eat_word("asm") {
            let assembly = self.inline_assembly(pointer)?;
            return Ok((Callee::Value(self.function.constant(assembly)), None));
        } else if self.peek() != b'@' {
            return Ok((Callee::Value(self.value(pointer)?), None));
        }
        let id = self.id()?;
        match (self.index.globals.get(&id), id) {
            (Some(&(global, builtin)), _) => {
                self.check_type(start, self.module.globals[global].pointer_type, pointer)?;
                Ok((Callee::Global(global), builtin))
            }
            (None, Id::Text(name)) if name.starts_with(b"llvm.") => {
                let builtin = Builtin::from_name(&name);
                Ok((Callee::Undeclared(name), builtin))
            }
            (None, _) => Err(self.blame(start, "is not defined")),
        }
    }

    /// Asks for the intrinsic `name` to be declared, and gives a stand-in for it.
    fn await_declaration(&mut self, name: &[u8], call: SignatureId) -> Value {
        let signature = self.module.signatures.intern(Signature::plain(self.module.signatures[call].ty));
        self.undeclared.push((self.start, name.into(), signature));
        self.function.poison(Type::POINTER)
    }

    /// A call of `llvm.vscale` with a result of type `ty`.
    pub fn vscale(&mut self, ty: Type) -> Value {
        let name = format!("llvm.vscale.{ty:?}").into_bytes();
        let signature = self.module.plain_signature(ty, &[]);
        let callee = match self.index.globals.get(&Id::Text(name[..].into())) {
            Some(&(global, _)) => self.function.constant(self.module.address_of(global)),
            None => self.await_declaration(&name, signature),
        };
        let operands = self.function.create_list(&[]);
        self.emit(Op::Call { kind: CallKind::Plain, flags: Flags::empty(), callee, operands, signature }, ty)
    }

    fn arguments(&mut self, shape: &mut Shape, operands: &mut Operands) -> Result<()> {
        self.expect(b'(')?;
        // A `musttail` call in a variadic function ends with `...`.
        while self.has_item(operands.is_empty(), b')')? && !self.eat_ellipsis()? {
            let ty = self.argument_type()?;
            shape.push((
                ty,
                if ty == Type::METADATA { AttributesId::NONE } else { self.attributes(Owner::Value)? },
            ));
            operands.push(self.value(ty)?);
        }
        Ok(())
    }

    /// The operand bundles, if any. Their operands join `operands`.
    fn bundles(&mut self, operands: &mut Operands) -> Result<Vec<(Text, u32)>> {
        let mut bundles = Vec::new();
        if self.eat(b'[') {
            while self.has_item(bundles.is_empty(), b']')? {
                let (tag, before) = (self.string()?, operands.len());
                self.expect(b'(')?;
                while self.has_item(operands.len() == before, b')')? {
                    let ty = self.argument_type()?;
                    operands.push(self.value(ty)?);
                }
                bundles.push((tag, (operands.len() - before) as u32));
            }
        }
        Ok(bundles)
    }

    fn call_successors(&mut self, kind: CallKind) -> Result<()> {
        if !matches!(kind, CallKind::Invoke | CallKind::Branch) {
            return Ok(());
        }
        self.expect_word("to")?;
        self.successor()?;
        if kind == CallKind::Branch {
            return self.successor_list();
        }
        self.expect_word("unwind")?;
        self.successor()
    }

    /// The operation for a call of `builtin`, unless it is one that must remain a call.
    fn builtin_op(&self, builtin: Builtin, flags: Flags, shape: &Shape, arguments: &[Value]) -> Option<Op> {
        let attributes = |position: usize| &self.module.attributes[shape[position].1];
        let align = |argument: usize| attributes(2 + argument).align.unwrap_or(Align::BYTE);
        let flag = |value| self.function.as_u64(value).filter(|_| self.function.ty(value) == Type::BOOL);
        let has_result = matches!(builtin, Builtin::Pure(_) | Builtin::StackSave);
        if has_result == (shape[0].0 == Type::VOID) {
            return None;
        }
        Some(match (builtin, arguments) {
            // Before LLVM 22 a size came first.
            (Builtin::Lifetime(marker), &[slot] | &[_, slot]) => Op::Lifetime { marker, slot },
            _ if attributes(1).has(Attribute::StrictFloat) => return None,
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
    pub fn settle_markers(&mut self) {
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

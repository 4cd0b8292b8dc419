//! Calls.

use midge_ir::{AttributesId, CallKind, Flags, Global, Op, Signature, Text, Type, Value};
use smallvec::SmallVec;

use super::attributes::Owner;
use super::body::Body;
use super::cursor::{Id, Result};
use super::globals::Shape;
use crate::build::CallAttributes;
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

        let param = |at: usize| shape.get(2 + at).map_or(AttributesId::NONE, |param| param.1);
        let attributes = CallAttributes { function: shape[1].1, params: [param(0), param(1)] };
        if let (Some(builtin), CallKind::Plain | CallKind::Tail | CallKind::NoTail, []) =
            (builtin, kind, &bundles[..])
            && let Some(op) = self.builder.builtin_op(builtin, flags, result, attributes, &operands)
        {
            return Ok(Some((op, result)));
        }
        let plain = self.signature(&shape, convention);
        let callee = match callee {
            Callee::Value(value) => value,
            Callee::Global(global) => {
                self.builder.function.simple_constant(Op::Global { global, offset: 0 }, pointer)
            }
            Callee::Undeclared(name) => self.builder.intrinsic_callee(&name, plain),
        };
        let signatures = &self.module.signatures;
        let signature = match bundles.is_empty() {
            true => plain,
            false => signatures.intern(Signature { bundles: bundles.into(), ..signatures[plain].clone() }),
        };
        Ok(Some((
            Op::Call {
                kind,
                flags,
                callee,
                operands: self.builder.function.create_list(&operands),
                signature,
            },
            result,
        )))
    }

    fn callee(&mut self, pointer: Type) -> Result<(Callee<'a>, Option<Builtin>)> {
        let start = self.at;
        if self.eat_word("asm") {
            let assembly = self.inline_assembly(pointer)?;
            return Ok((Callee::Value(self.builder.function.constant(assembly)), None));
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
}

//! Calls, and the operations that LLVM has only as intrinsics.

use midge_ir::{Align, CallKind, Flags, Name, Op, SignatureId, Text, Type, Value};

use super::function::BodyPrinter;
use crate::lower::BuiltinCall;
use crate::spelling::Spell;

impl BodyPrinter<'_, '_> {
    pub fn call(
        &mut self,
        kind: CallKind,
        flags: Flags,
        callee: Value,
        operands: &[Value],
        id: SignatureId,
    ) -> &mut Self {
        let module = self.printer.module;
        let (signature, ty) = (&module.signatures[id], module.function_type(id));
        match kind {
            CallKind::Plain => self.put("call"),
            CallKind::Tail => self.put("tail call"),
            CallKind::MustTail => self.put("musttail call"),
            CallKind::NoTail => self.put("notail call"),
            CallKind::Invoke => self.put("invoke"),
            CallKind::Branch => self.put("callbr"),
        };
        if !flags.is_empty() && !matches!(kind, CallKind::Invoke | CallKind::Branch) {
            self.printer.put(" ").flags(flags).out.pop();
        }
        self.printer.convention(&signature.convention).attributes(signature.result);
        if kind != CallKind::Branch {
            self.printer.address_space(self.function.ty(callee), module.types.layout().program_space);
        }
        self.put(" ").ty(if ty.variadic { signature.ty } else { ty.result }).put(" ").value(callee).put("(");
        let (arguments, bundled) =
            operands.split_at(operands.len().saturating_sub(signature.bundle_operand_count()));
        for (position, &argument) in arguments.iter().enumerate() {
            let ty = self.function.ty(argument);
            self.printer.put_if(position > 0, ", ").ty(ty).attributes(signature.param(position));
            self.put(" ").value(argument);
        }
        let forwards = kind == CallKind::MustTail && module.function_type(self.function.signature).variadic;
        self.printer.ellipsis(forwards, arguments.len()).put(")").attributes(signature.function);
        if !signature.bundles.is_empty() {
            self.bundles(&signature.bundles, bundled);
        }
        let count = self.function.outgoing(self.block).len();
        match kind {
            CallKind::Invoke => self.put(" to ").successor(0).put(" unwind ").successor(1),
            CallKind::Branch => self.put(" to ").successor(0).put(" ").successors(1..count),
            _ => self,
        }
    }

    fn bundles(&mut self, bundles: &[(Text, u32)], mut operands: &[Value]) {
        for (position, (tag, count)) in bundles.iter().enumerate() {
            self.printer.put(if position == 0 { " [ " } else { ", " }).string(tag);
            self.put("(").operands(operands.split_off(..*count as usize).unwrap_or_default()).put(")");
        }
        self.put(" ]");
    }

    /// An operation with a result of type `ty`, as a call of its intrinsic.
    pub fn builtin(&mut self, op: &Op, ty: Type) -> &mut Self {
        let Some(call) = BuiltinCall::new(self.function, op, ty) else {
            return self.put(format!("<{op:?} is not an instruction>"));
        };
        self.opcode("call", op.flags() & Flags::FAST).builtin_callee(&call);
        for (position, (&argument, align)) in call.arguments.iter().zip(call.aligns).enumerate() {
            let ty = self.function.ty(argument);
            self.put_if(position > 0, ", ").ty(ty);
            if align != Align::BYTE {
                self.put(" align ").number(align.bytes());
            }
            self.put(" ").value(argument);
        }
        self.put_if(call.flag == Some(true), ", i1 true")
            .put_if(call.flag == Some(false), ", i1 false")
            .put(")")
    }

    /// The result type, the name and the opening parenthesis. The intrinsic is declared.
    #[inline]
    fn builtin_callee(&mut self, call: &BuiltinCall) {
        let (printer, key) = (&mut *self.printer, (call.builtin, call.types));
        if let Some(text) = printer.builtin_calls.get(&key) {
            printer.out.put(text);
            return;
        }
        let (name, result) = (Name::Text(call.name(printer.module)), call.types[0]);
        printer.declare(&name, result, &call.params(), false);
        let text = printer.capture(|printer| printer.ty(result).name(" @", &name).put("("));
        printer.put(&text).builtin_calls.insert(key, text.into());
    }
}

//! Calls: their arguments, and what each kind of call asks of its surroundings.

use midge_ir::{
    Attribute, Block, CallKind, CastOp, Constant, ConstantKind, Convention, EntityRef, Global, Module, Op,
    SignatureId, Type, Value,
};

use super::types::Class;
use super::{Check, Verifier, attributes};

/// Whether `global` is a function that LLVM itself implements.
pub(super) fn is_intrinsic(module: &Module, global: Global) -> bool {
    module
        .globals
        .get(global)
        .is_some_and(|data| data.name.bytes().starts_with(b"llvm.") && data.signature().is_some())
}

impl Verifier<'_> {
    pub(super) fn check_call(
        &self,
        callee: Value,
        operands: &[Value],
        id: SignatureId,
        result: Type,
    ) -> Check {
        let signature = &self.module.signatures[id];
        let Some(ty) = self.types.as_function(signature.ty) else { fail!("a call needs a function type") };
        self.expect_class("the callee", self.ty(callee), Class::Pointer)?;
        self.expect_result(result, ty.result)?;

        let Some(count) = operands.len().checked_sub(signature.bundle_operand_count()) else {
            fail!("a call has fewer operands than its bundles need")
        };
        let (arguments, wanted) = (&operands[..count], ty.params.len());
        ensure!(
            count == wanted || (count > wanted && ty.variadic),
            "wrong number of arguments: {count} instead of {wanted}"
        );
        for ((&argument, &param), number) in arguments.iter().zip(&ty.params).zip(1..) {
            self.expect_type(format_args!("argument {number}"), self.ty(argument), param)?;
        }

        let intrinsic = self.function.as_global(callee).filter(|&global| is_intrinsic(self.module, global));
        let argument_types = arguments.iter().map(|&argument| self.ty(argument));
        attributes::check_signature(self.module, signature, result, argument_types, intrinsic.is_some())?;
        intrinsic.map_or(Ok(()), |intrinsic| self.check_intrinsic_call(intrinsic, signature.ty, arguments))
    }

    fn check_intrinsic_call(&self, intrinsic: Global, ty: Type, arguments: &[Value]) -> Check {
        let data = &self.module.globals[intrinsic];
        let Some(declared) = data.signature() else { return Ok(()) };
        self.expect_type(
            format_args!("a call of '@{}'", data.name),
            ty,
            self.module.signatures[declared].ty,
        )?;
        for (index, &argument) in arguments.iter().enumerate() {
            if self.module.param_attributes(declared, index).has(Attribute::ImmediateArgument) {
                let is_number = |constant: Constant| {
                    matches!(constant.kind, ConstantKind::Int(_) | ConstantKind::Float(_))
                };
                ensure!(
                    self.function.as_constant(argument).is_some_and(is_number),
                    "argument {} of '@{}' is 'immarg', and so must be a constant number",
                    index + 1,
                    data.name
                );
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_call_kind(
        &self,
        block: Block,
        call: Value,
        kind: CallKind,
        callee: Value,
        signature: SignatureId,
    ) -> Check {
        self.check_call_has_location(call, callee)?;
        match kind {
            CallKind::Plain | CallKind::Tail | CallKind::NoTail => Ok(()),
            CallKind::Invoke => self.check_unwind_destination(self.function.outgoing(block)[1].block),
            CallKind::Branch => {
                ensure!(
                    self.is_assembly(callee) || self.is_intrinsic(callee),
                    "'callbr' can only call inline assembly or an intrinsic"
                );
                Ok(())
            }
            CallKind::MustTail => {
                ensure!(!self.is_assembly(callee), "a musttail call cannot call inline assembly");
                self.check_returns_at_once(call)?;
                self.check_frame_is_reusable(callee, signature)
            }
        }
    }

    fn is_assembly(&self, callee: Value) -> bool {
        self.function
            .as_constant(callee)
            .is_some_and(|callee| matches!(callee.kind, ConstantKind::Assembly(_)))
    }

    fn is_intrinsic(&self, callee: Value) -> bool {
        self.function.as_global(callee).is_some_and(|global| is_intrinsic(self.module, global))
    }

    /// Checks that a return of the result follows `call`, with at most a bitcast between.
    fn check_returns_at_once(&self, call: Value) -> Check {
        let function = self.function;
        let is_bitcast = |&inst: &Value| matches!(*function.op(inst), Op::Cast { op: CastOp::Bitcast, value, .. } if value == call);
        let result = function.next_inst(call).filter(is_bitcast).unwrap_or(call);
        let Some(&Op::Return { value }) = function.next_inst(result).map(|next| function.op(next)) else {
            fail!("a musttail call must be followed by 'ret'")
        };
        let is_undefined = |value: Value| {
            value.index() < function.value_bound() && matches!(function.op(value), Op::Undef | Op::Poison)
        };
        ensure!(
            value.expand().is_none_or(|value| value == result || is_undefined(value)),
            "the result of a musttail call must be returned"
        );
        Ok(())
    }

    fn check_frame_is_reusable(&self, callee: Value, signature: SignatureId) -> Check {
        let (module, own) = (self.module, self.function.signature);
        let (caller_type, callee_type) = (module.function_type(own), module.function_type(signature));
        let convention = &module.signatures[signature].convention;
        let resizes_frames = matches!(convention, Convention::Tail | Convention::SwiftTail);
        let passing = |signature, index| {
            let attributes = module.param_attributes(signature, index);
            (attributes.pointee, attributes.has(Attribute::InRegister), attributes.has(Attribute::SwiftError))
        };
        let same_params = caller_type.params == callee_type.params || self.is_intrinsic(callee);
        let same_passing =
            (0..caller_type.params.len()).all(|index| passing(own, index) == passing(signature, index));
        for (agree, subject) in [
            (module.signatures[own].convention == *convention, "calling convention"),
            (caller_type.result == callee_type.result, "return type"),
            (caller_type.variadic == callee_type.variadic, "variable arguments"),
            (resizes_frames || same_params, "parameter types"),
            (resizes_frames || same_passing, "ABI attributes"),
        ] {
            ensure!(agree, "a musttail call and its caller must have the same {subject}");
        }
        Ok(())
    }
}

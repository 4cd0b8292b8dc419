//! Calls.

use midge_ir::{
    Attribute, Attributes, Bounds, CallKind, Flags, Global, Op, Signature, SignatureId, Type, Value,
};

use super::FunctionBuilder;
use crate::{Error, Inlining, Place, Prototype, Result, Temporary};

/// What is called.
#[derive(Clone, Debug)]
pub enum Callee {
    /// A function that has been declared.
    Direct(Global),
    /// The function whose address is in a place, such as a [method](Place::Method), and how it is called.
    Indirect(Place, Prototype),
}

impl From<Global> for Callee {
    fn from(function: Global) -> Self {
        Self::Direct(function)
    }
}

/// What a front end says of one call.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallHints {
    /// Whether to inline it.
    pub inlining: Inlining,
    /// Whether the callee's [marked](crate::BoundsCheck::Marked) bounds checks are needed.
    pub bounds: Bounds,
}

impl FunctionBuilder<'_> {
    /// Calls a function. If it returns nothing, the temporary cannot be used.
    pub fn call(&mut self, callee: impl Into<Callee>, arguments: &[Place]) -> Result<Temporary> {
        self.call_with(callee, arguments, CallHints::default())
    }

    /// As [`Self::call`], with hints for the optimiser.
    pub fn call_with(
        &mut self,
        callee: impl Into<Callee>,
        arguments: &[Place],
        hints: CallHints,
    ) -> Result<Temporary> {
        let (target, signature) = match callee.into() {
            Callee::Direct(global) => (Place::Function(global), self.unit.signature_of(global)?),
            Callee::Indirect(pointer, prototype) => (pointer, self.unit.signature(&prototype)?),
        };
        let target = self.typed("the callee", target, Type::POINTER)?;
        let arguments: Vec<Value> =
            arguments.iter().map(|place| self.value(place, 0)).collect::<Result<_>>()?;
        self.check_arguments(target, signature, &arguments)?;
        let result = self.emit_call(target, signature, &arguments, hints);
        Ok(self.keep(result))
    }

    fn check_arguments(&self, callee: Value, signature: SignatureId, arguments: &[Value]) -> Result {
        let name = std::fmt::from_fn(|f| match self.function.as_global(callee) {
            Some(global) => write!(f, "{}", self.module().globals[global].name),
            None => f.write_str("the callee"),
        });
        let ty = self.module().function_type(signature);
        let (expected, found) = (ty.params.len(), arguments.len());
        if found < expected || found > expected && !ty.variadic {
            return Err(Error::ArgumentCount { callee: name.to_string(), expected, found });
        }
        for (index, found) in arguments.iter().map(|&argument| self.function.ty(argument)).enumerate() {
            let what = format_args!("argument {} of `{name}`", index + 1);
            match ty.params.get(index) {
                Some(&expected) => self.unit.expect_type(what, found, expected)?,
                None if [Type::I32, Type::I64, Type::F64, Type::POINTER].contains(&found) => {}
                None => {
                    return Err(self.unit.wrong_kind(
                        what,
                        found,
                        "i32, i64, double or ptr, as C promotes it",
                    ));
                }
            }
        }
        Ok(())
    }

    /// Calls a function with arguments that are known to suit it.
    pub(super) fn call_known(&mut self, function: Global, arguments: &[Value]) -> Value {
        let signature = self.module().globals[function].signature().expect("only functions are called");
        let callee = self.function.constant(self.unit.module.address_of(function));
        self.emit_call(callee, signature, arguments, CallHints::default())
    }

    fn emit_call(
        &mut self,
        callee: Value,
        declared: SignatureId,
        arguments: &[Value],
        hints: CallHints,
    ) -> Value {
        let module = self.module();
        // The call repeats how the arguments are passed, but not the callee's wishes, over which its own would win.
        let (own, mut attributes) = (module.function_attributes(declared), Attributes::default());
        for flag in [Attribute::NoReturn, Attribute::ReturnsTwice].into_iter().filter(|&flag| own.has(flag)) {
            attributes.flags.insert(flag);
        }
        hints.inlining.state(&mut attributes);
        hints.bounds.state(&mut attributes);
        let (returns, result) = (!own.has(Attribute::NoReturn), module.function_type(declared).result);
        let function = module.attributes.intern(attributes);
        let signature =
            module.signatures.intern(Signature { function, ..module.signatures[declared].clone() });
        let operands = self.function.create_list(arguments);
        let call = self.emit(
            Op::Call { kind: CallKind::Plain, flags: Flags::empty(), callee, operands, signature },
            result,
        );
        if !returns {
            self.unreachable();
        }
        call
    }
}

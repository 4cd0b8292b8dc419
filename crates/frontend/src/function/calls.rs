//! Calls.

use midge_ir::{
    Attribute, Attributes, Bounds, CallKind, Flags, Global, Op, Signature, SignatureId, Signedness, Type,
    Value,
};

use super::FunctionBuilder;
use crate::abi::{Interface, Mode};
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
        let (target, (mut signature, mut interface)) = match callee.into() {
            Callee::Direct(global) => (Place::Function(global), self.unit.interface_of(global)?),
            Callee::Indirect(pointer, prototype) => (pointer, self.unit.lower(&prototype)?),
        };
        let target = self.typed("the callee", target, Type::POINTER)?;
        let mut arguments: Vec<Value> =
            arguments.iter().map(|place| self.value(place, 0)).collect::<Result<_>>()?;
        self.check_arguments(target, signature, &interface, &arguments)?;
        if let further @ [_, ..] = &mut arguments[interface.params.len()..] {
            for argument in &mut *further {
                *argument = self.promote(*argument)?;
            }
            let types: Vec<_> = further.iter().map(|&argument| self.function.ty(argument)).collect();
            signature = interface.extend(self.module(), signature, &types);
        }

        let Interface { result, params } = interface;
        let result_slot = matches!(result.mode, Mode::Memory).then(|| self.add_slot(result.ty));
        let mut lowered: Vec<_> = result_slot.iter().map(|slot| slot.address).collect();
        for (param, argument) in params.iter().zip(arguments) {
            lowered.extend(self.lower_argument(param, argument));
        }
        let call = self.emit_call(target, signature, &lowered, hints);
        let value = match &result.mode {
            Mode::Pieces(pieces) => self.receive_pieces(result.ty, pieces, call),
            Mode::Whole | Mode::Memory => result_slot.map_or(call, |slot| self.load(slot.into())),
        };
        Ok(self.keep(value))
    }

    fn check_arguments(
        &self,
        callee: Value,
        signature: SignatureId,
        interface: &Interface,
        arguments: &[Value],
    ) -> Result {
        let name = std::fmt::from_fn(|f| match self.function.as_global(callee) {
            Some(global) => write!(f, "{}", self.module().globals[global].name),
            None => f.write_str("the callee"),
        });
        let (expected, found) = (interface.params.len(), arguments.len());
        if found < expected || found > expected && !self.module().function_type(signature).variadic {
            return Err(Error::ArgumentCount { callee: name.to_string(), expected, found });
        }
        for (index, found) in arguments.iter().map(|&argument| self.function.ty(argument)).enumerate() {
            match interface.params.get(index) {
                Some(param) => self.unit.expect_type(
                    format_args!("argument {} of `{name}`", index + 1),
                    found,
                    param.ty,
                )?,
                None => self.unit.check_movable(found)?,
            }
        }
        Ok(())
    }

    /// Applies C's default promotions to an argument that has no parameter.
    fn promote(&mut self, argument: Value) -> Result<Value> {
        match self.function.ty(argument) {
            Type::BOOL => self.cast(argument, Type::I32, Signedness::Unsigned),
            Type::F32 => self.cast(argument, Type::F64, Signedness::Signed),
            ty if matches!(ty.int_width(), Some(..32)) => self.cast(argument, Type::I32, Signedness::Signed),
            _ => Ok(argument),
        }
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

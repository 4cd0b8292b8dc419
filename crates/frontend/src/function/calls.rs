//! Calls.

use midge_ir::{
    Access, Attribute, Attributes, Bounds, CallKind, Convention, Flags, Global, Op, Signature, SignatureId,
    Signedness, Type, Value,
};

use super::{FunctionBuilder, Slot};
use crate::abi::{Interface, Mode, Passed, is_copy_in_frame};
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
    /// Which version of a redefined callee it reaches.
    pub binding: Binding,
}

/// Which version of a function a direct call reaches, in a JIT.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Binding {
    /// The one that was newest when the caller was compiled or linked. Callers that start later get a later one.
    #[default]
    Early,
    /// The one that is newest when the call is made, even if the caller has been running since before that. It is never inlined.
    Late,
}

/// A call whose operands have been checked.
struct Prepared {
    callee: Value,
    signature: SignatureId,
    result: Passed,
    /// The lowered arguments, without the address of a result that is returned in memory.
    arguments: Vec<Value>,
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
        let Prepared { mut callee, signature, result, mut arguments } =
            self.prepare(callee.into(), arguments)?;
        if hints.binding == Binding::Late {
            // The optimiser cannot see through a volatile access, so the call goes through the function's address.
            let Slot { address, .. } = self.add_slot(Type::POINTER);
            let access = Access { volatile: true, ..Access::plain(self.module().types.align(Type::POINTER)) };
            self.emit(Op::Store { address, value: callee, access }, Type::VOID);
            callee = self.emit(Op::Load { address, access }, Type::POINTER);
        }
        let result_slot = matches!(result.mode, Mode::Memory(_)).then(|| self.add_slot(result.ty));
        arguments.splice(..0, result_slot.map(|slot| slot.address));
        let call = self.emit_call(callee, signature, &arguments, hints, CallKind::Plain);
        self.follow_call(call);
        let value = match &result.mode {
            Mode::Pieces(pieces) | Mode::Array(pieces) => self.receive_pieces(result.ty, pieces, call),
            Mode::Whole | Mode::Memory(_) => result_slot.map_or(call, |slot| self.load(slot.into())),
        };
        Ok(self.keep(value))
    }

    /// Returns what a call gives, and lets the callee have this function's frame, so that any number of such calls in a row take no
    /// more stack than one. The addresses of this function's variables are not valid there.
    ///
    /// The callee has this function's prototype, or both are [for tail calls](Prototype::for_tail_calls) and have one result type.
    pub fn tail_call(&mut self, callee: impl Into<Callee>, arguments: &[Place]) -> Result {
        let Prepared { callee, signature, result, mut arguments } = self.prepare(callee.into(), arguments)?;
        self.unit.expect_type("the result of a tail call", result.ty, self.result.ty)?;
        let (module, both) = (self.module(), [self.function.signature, signature]);
        let is_for_tail_calls = |&id: &SignatureId| {
            let Signature { convention, params, .. } = &module.signatures[id];
            *convention == Convention::Tail
                && params.iter().all(|&param| module.attributes[param].pointee.is_none())
        };
        let obstacle = match () {
            _ if self.is_in_try() => Some("it is in a `try`"),
            _ if both.iter().any(|&id| module.function_type(id).variadic) => {
                Some("there are variable arguments")
            }
            _ if module.signatures[signature]
                .params
                .iter()
                .any(|&id| is_copy_in_frame(&module.attributes[id])) =>
            {
                Some("on this target, a large struct is passed as a copy in the caller's frame")
            }
            _ if both.iter().any(|&id| module.signatures[id].convention == Convention::Tail)
                && !both.iter().all(is_for_tail_calls) =>
            {
                Some("one side is not for tail calls, or passes a struct in memory")
            }
            _ if both.iter().all(is_for_tail_calls) || self.unit.are_called_alike(both[0], both[1]) => None,
            _ => Some("the callee has another prototype"),
        };
        obstacle.map_or(Ok(()), |why| Err(Error::NoTailCall(why)))?;
        arguments.splice(..0, matches!(result.mode, Mode::Memory(_)).then(|| self.function.params()[0]));
        let call = self.emit_call(callee, signature, &arguments, CallHints::default(), CallKind::MustTail);
        self.stop(Op::Return { value: (self.function.ty(call) != Type::VOID).then_some(call).into() }, &[]);
        Ok(())
    }

    fn prepare(&mut self, callee: Callee, arguments: &[Place]) -> Result<Prepared> {
        let (target, (mut signature, mut interface)) = match callee {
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
        let arguments = params
            .iter()
            .zip(arguments)
            .flat_map(|(param, argument)| self.lower_argument(param, argument))
            .collect();
        Ok(Prepared { callee: target, signature, result, arguments })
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
        let call = self.call_plainly(function, arguments);
        self.follow_call(call);
        call
    }

    /// The same for a call that returns and throws nothing, whatever its callee's declaration leaves open.
    pub(super) fn call_plainly(&mut self, function: Global, arguments: &[Value]) -> Value {
        let signature = self.module().globals[function].signature().expect("only functions are called");
        let callee = self.function.constant(self.unit.module.address_of(function));
        self.emit_call(callee, signature, arguments, CallHints::default(), CallKind::Plain)
    }

    /// Sends control where it can go after `call`.
    fn follow_call(&mut self, call: Value) {
        let Op::Call { signature, .. } = *self.function.op(call) else { unreachable!("it is a call") };
        let promises = self.module().function_attributes(signature).flags;
        if self.is_in_try() && !promises.has(Attribute::NoUnwind) {
            self.catch_from(call);
        }
        if promises.has(Attribute::NoReturn) {
            self.unreachable();
        }
    }

    fn emit_call(
        &mut self,
        callee: Value,
        declared: SignatureId,
        arguments: &[Value],
        hints: CallHints,
        kind: CallKind,
    ) -> Value {
        let module = self.module();
        // The call repeats how the arguments are passed, but not the callee's wishes, over which its own would win.
        let (own, mut attributes) = (module.function_attributes(declared), Attributes::default());
        attributes.memory = own.memory;
        let promises = [
            Attribute::NoReturn,
            Attribute::ReturnsTwice,
            Attribute::NoUnwind,
            Attribute::WillReturn,
            Attribute::Cold,
        ];
        for flag in promises.into_iter().filter(|&flag| own.has(flag)) {
            attributes.flags.insert(flag);
        }
        hints.inlining.state(&mut attributes);
        hints.bounds.state(&mut attributes);
        let result = module.function_type(declared).result;
        let function = module.attributes.intern(attributes);
        let signature =
            module.signatures.intern(Signature { function, ..module.signatures[declared].clone() });
        let operands = self.function.create_list(arguments);
        self.emit(Op::Call { kind, flags: Flags::empty(), callee, operands, signature }, result)
    }
}

//! Library call simplification: calls a simpler function where little of the result is needed, or a check cannot fail.
//!
//! Examples are `puts` for `printf`, `bcmp` for `memcmp`, `sqrtf` for `sqrt`, and `calloc` for `malloc` followed by `memset`.
//!
//! Time: O(instructions). Preserves the control-flow graph, and may add declarations and strings to the module.

use midge_analysis::{CallEffects, Comparison, Uses, constant_at, is_sanitised, may_write};
use midge_ir::{
    Access, Align, Attribute, AttributeFlags, CallKind, CastOp, Constant, Flags, Fortified, Function, Global,
    Int, Module, Op, Predicate, Signature, Type, Value, eval,
};

use crate::library::{LibraryCall, size_type};
use crate::{NewGlobals, require};

/// A call, and what is to take its place.
#[derive(Debug)]
pub struct Substitution {
    call: Value,
    substitute: Substitute,
}

#[derive(Debug)]
enum Substitute {
    /// A call to the library's function of this name.
    Call(&'static str, Vec<Argument>),
    /// The same call without its check.
    Unchecked(Fortified),
    /// A test for inequality of two integers of this type, loaded from these addresses.
    Difference(Type, [Value; 2]),
    /// The first byte of a string, which is zero just if its length is.
    FirstByte(Value),
    /// `sqrtf` of this `float`, for a `sqrt` whose argument is extended from `float` and whose result is truncated to `float`.
    NarrowRoot(Value),
    /// A call of `calloc` for this size, and the fill that it makes needless.
    Zeroed { size: Value, fill: Value },
}

#[derive(Debug)]
enum Argument {
    Value(Value),
    Number(Int),
    /// The address of a new constant.
    Stored(Constant),
}

impl Substitution {
    /// Whether calls to `global` may have substitutes.
    pub fn concerns(module: &Module, global: Global) -> bool {
        is_replaceable(module.globals[global].name.bytes())
    }

    /// The substitutions that can be made in `function`.
    pub fn find(function: &Function, module: &Module) -> Vec<Self> {
        let uses = std::cell::LazyCell::new(|| Uses::new(function));
        let is_test_for_zero = |&user: &Value| {
            matches!(*function.op(user), Op::Compare { predicate, rhs, .. }
                if predicate.is_equality() && function.as_u64(rhs) == Some(0))
        };
        let is_rounded_to_float = |&user: &Value| {
            matches!(function.op(user), Op::Cast { op: CastOp::FpTrunc, .. })
                && function.ty(user) == Type::F32
        };
        let find = |inst| {
            let call = LibraryCall::of(function, module, inst, is_replaceable)?;
            let substitute = match call.name {
                _ if Fortified::named(call.name).is_some() => {
                    Substitute::Unchecked(call.idle_check(function)?)
                }
                b"memcmp" => {
                    call.equality(function).filter(|_| uses.of(inst).iter().all(is_test_for_zero))?
                }
                b"strlen" => uses
                    .of(inst)
                    .iter()
                    .all(is_test_for_zero)
                    .then_some(Substitute::FirstByte(call.arguments[0]))?,
                b"sqrt" => match *function.op(call.arguments[0]) {
                    Op::Cast { op: CastOp::FpExt, value, .. }
                        if function.ty(value) == Type::F32
                            && uses.of(inst).iter().all(is_rounded_to_float) =>
                    {
                        Substitute::NarrowRoot(value)
                    }
                    _ => return None,
                },
                b"malloc" => Substitute::Zeroed { size: call.arguments[0], fill: call.clearing(function)? },
                _ => call.output(function).filter(|_| uses.of(inst).is_empty())?,
            };
            let needed = match substitute {
                Substitute::Call(name, _) | Substitute::Unchecked(Fortified { plain: name, .. }) => {
                    Some(name)
                }
                Substitute::NarrowRoot(_) => Some("sqrtf"),
                Substitute::Zeroed { .. } => Some("calloc"),
                Substitute::Difference(..) | Substitute::FirstByte(_) => None,
            };
            let is_allowed = needed.is_none_or(|name| {
                module.function_attributes(function.signature).allows_builtin(name.as_bytes())
            });
            is_allowed.then_some(Self { call: inst, substitute })
        };
        function.values().filter_map(find).collect()
    }

    /// Makes the substitution, unless the module has another use for the name of the function that it needs.
    pub fn make(self, function: &mut Function, new_globals: &mut NewGlobals) -> Option<()> {
        let result = match self.substitute {
            Substitute::Difference(ty, addresses) => {
                let access = Access::plain(Align::BYTE);
                let [a, b] =
                    addresses.map(|address| match constant_at(new_globals.module(), function, address, ty) {
                        Some(contents) => function.constant(contents),
                        None => function.insert_op(self.call, Op::Load { address, access }, ty),
                    });
                let differ = function.insert_op(self.call, Op::compare(Predicate::Ne, a, b), Type::BOOL);
                function.insert_op(self.call, Op::cast(CastOp::ZExt, differ), function.ty(self.call))
            }
            Substitute::FirstByte(address) => {
                let byte = function.insert_op(
                    self.call,
                    Op::Load { address, access: Access::plain(Align::BYTE) },
                    Type::I8,
                );
                function.insert_op(self.call, Op::cast(CastOp::ZExt, byte), function.ty(self.call))
            }
            Substitute::Unchecked(check) => {
                let (callee, plain) = new_globals.function(check.plain)?;
                let Op::Call { kind, flags, operands, signature, .. } = *function.op(self.call) else {
                    return None;
                };
                let signatures = &new_globals.module().signatures;
                // The variable arguments keep the attributes that say how they are passed.
                let params = check.plain_arguments(signatures[signature].params.iter().copied()).collect();
                let signature = signatures.intern(Signature { params, ..signatures[plain].clone() });
                let arguments: Vec<_> =
                    check.plain_arguments(function.list(operands).iter().copied()).collect();
                let (callee, operands) = (function.constant(callee), function.create_list(&arguments));
                let call = Op::Call { kind, flags, callee, operands, signature };
                function.insert_op(self.call, call, function.ty(self.call))
            }
            Substitute::Call(name, arguments) => {
                call_instead(function, new_globals, self.call, name, arguments)?
            }
            Substitute::NarrowRoot(operand) => {
                let root =
                    call_instead(function, new_globals, self.call, "sqrtf", vec![Argument::Value(operand)])?;
                copy_promises(function, new_globals.module(), self.call, root);
                function.insert_op(self.call, Op::cast(CastOp::FpExt, root), function.ty(self.call))
            }
            Substitute::Zeroed { size, fill } => {
                let arguments = [function.int(function.ty(size), 1), size].map(Argument::Value).into();
                let object = call_instead(function, new_globals, self.call, "calloc", arguments)?;
                copy_promises(function, new_globals.module(), self.call, object);
                function.remove(fill);
                object
            }
        };
        // Where the types differ, the result is unused.
        function.replace(self.call, result);
        Some(())
    }
}

/// Calls the library's function `name` just before `call`.
fn call_instead(
    function: &mut Function,
    new_globals: &mut NewGlobals,
    call: Value,
    name: &'static str,
    arguments: Vec<Argument>,
) -> Option<Value> {
    let (callee, signature) = new_globals.function(name)?;
    let result = new_globals.module().function_type(signature).result;
    let value = |argument| match argument {
        Argument::Value(value) => value,
        Argument::Number(number) => function.constant(number),
        Argument::Stored(contents) => function.constant(new_globals.constant(contents)),
    };
    let arguments: Vec<_> = arguments.into_iter().map(value).collect();
    let (callee, operands) = (function.constant(callee), function.create_list(&arguments));
    let kind = if let Op::Call { kind, .. } = *function.op(call) { kind } else { CallKind::Plain };
    Some(function.insert_op(
        call,
        Op::Call { kind, flags: Flags::empty(), callee, operands, signature },
        result,
    ))
}

/// States of the call `new` the effects and flags that `old` has.
fn copy_promises(function: &mut Function, module: &Module, old: Value, new: Value) {
    let (mut op, effects) =
        (function.op(new).with_flags(function.op(old).flags()), CallEffects::of_inst(module, function, old));
    if let (Op::Call { signature, .. }, Some(effects)) = (&mut op, effects) {
        *signature = module.edit_function_attributes(*signature, |attributes| {
            attributes.memory = effects.memory;
            attributes.flags =
                effects.flags & AttributeFlags::of(&[Attribute::NoUnwind, Attribute::WillReturn]);
        });
    }
    function.set_op(new, op);
}

fn is_replaceable(name: &[u8]) -> bool {
    matches!(name, b"printf" | b"fprintf" | b"fputs" | b"memcmp" | b"strlen" | b"sqrt" | b"malloc")
        || Fortified::named(name).is_some()
}

impl LibraryCall<'_> {
    /// The substitute for this `memcmp`, whose result is only compared with zero.
    fn equality(&self, function: &Function) -> Option<Substitute> {
        let &[a, b, length] = &self.arguments[..] else { return None };
        // Every C library for Linux but Android's has `bcmp`.
        match function.as_u64(length) {
            Some(size @ (2 | 4 | 8)) => Some(Substitute::Difference(Type::int(8 * size as u32), [a, b])),
            _ => (self.module.triple_has("linux") && !self.module.triple_has("android"))
                .then(|| Substitute::Call("bcmp", [a, b, length].map(Argument::Value).into())),
        }
    }

    /// The `memset` that zeroes the whole result of this `malloc`, if no other write comes before it.
    fn clearing(&self, function: &Function) -> Option<Value> {
        const FURTHEST: usize = 16;
        require(!is_sanitised(self.module, function))?;
        // A test for failure may stand between the two.
        let onward = |&inst: &Value| {
            function.next_inst(inst).or_else(|| {
                let Op::Branch { condition } = *function.op(inst) else { return None };
                let test = Comparison::of(function, condition, true).filter(|test| test.lhs == self.inst)?;
                require(test.predicate.is_equality() && *function.op(test.rhs) == Op::Zero)?;
                let to = function.outgoing(function.block_of(inst)?)
                    [usize::from(test.predicate == Predicate::Eq)]
                .block;
                function.first_inst(to).filter(|_| function.incoming(to).len() == 1)
            })
        };
        let mut later = std::iter::successors(Some(self.inst), onward).skip(1).take(FURTHEST);
        later.find(|&inst| may_write(self.module, function, inst)).filter(|&inst| {
            matches!(*function.op(inst), Op::Fill { destination, byte, length, .. }
                if [destination, length] == [self.inst, self.arguments[0]] && function.as_u64(byte) == Some(0))
        })
    }

    /// A simpler call with the same output as this `printf`, `fprintf` or `fputs`.
    fn output(&self, function: &Function) -> Option<Substitute> {
        let given = |index: usize| Argument::Value(self.arguments[index]);
        // The result is an `int`, and so is a character. The fixed arguments have the library's types.
        let int = function.ty(self.inst);
        let ends_with =
            |count: usize, ty| self.arguments.len() == count && function.ty(self.arguments[count - 1]) == ty;
        let character =
            |byte: u8| Argument::Number(Int::new(self.module.types.scalar_bits(int), byte.into()));
        let write = |text: &[u8], [text_at, stream_at]: [usize; 2]| match *text {
            [] => None,
            [only] => Some(("fputc", vec![character(only), given(stream_at)])),
            _ => {
                let size = |size| {
                    Argument::Number(Int::new(self.module.types.scalar_bits(size_type(self.module)), size))
                };
                Some(("fwrite", vec![given(text_at), size(text.len() as u64), size(1), given(stream_at)]))
            }
        };
        let text = self.string(function, usize::from(self.name == b"fprintf"))?;
        let (routine, arguments) = match (self.name, text) {
            (b"fputs", _) => write(text, [0, 1])?,
            (b"printf", b"%s\n") if ends_with(2, Type::POINTER) => ("puts", vec![given(1)]),
            (b"printf", b"%c") if ends_with(2, int) => ("putchar", vec![given(1)]),
            (b"fprintf", b"%s") if ends_with(3, Type::POINTER) => ("fputs", vec![given(2), given(0)]),
            (b"fprintf", b"%c") if ends_with(3, int) => ("fputc", vec![given(2), given(0)]),
            _ if text.contains(&b'%') => return None,
            (b"printf", &[only]) => ("putchar", vec![character(only)]),
            (b"printf", [line @ .., b'\n']) => ("puts", vec![self.stored_string(line)]),
            (b"fprintf", _) => write(text, [1, 0])?,
            _ => return None,
        };
        Some(Substitute::Call(routine, arguments))
    }

    fn stored_string(&self, text: &[u8]) -> Argument {
        let bytes: Vec<Constant> =
            text.iter().chain([&0]).map(|&byte| Int::new(8, byte.into()).into()).collect();
        let types = &self.module.types;
        Argument::Stored(eval::aggregate(types, types.array(Type::I8, bytes.len() as u64), bytes))
    }
}

//! Library call simplification: calls a simpler function where little of the result is needed, or a check cannot fail.

use midge_analysis::Uses;
use midge_ir::{
    Access, Align, CallKind, CastOp, Constant, Flags, Fortified, Function, Global, Int, Module, Op,
    Predicate, Signature, Type, Value, eval,
};

use crate::NewGlobals;
use crate::library::{LibraryCall, size_type};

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
    /// A comparison of the numbers of this type that two pointers lead to.
    Difference(Type, [Value; 2]),
    /// The first byte of a string, which is zero just if its length is.
    FirstByte(Value),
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
                _ => call.output(function).filter(|_| uses.of(inst).is_empty())?,
            };
            let is_allowed = match substitute {
                Substitute::Call(name, _) | Substitute::Unchecked(Fortified { plain: name, .. }) => {
                    module.function_attributes(function.signature).allows_builtin(name.as_bytes())
                }
                Substitute::Difference(..) | Substitute::FirstByte(_) => true,
            };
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
                    addresses.map(|address| function.insert_op(self.call, Op::Load { address, access }, ty));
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
                let (callee, signature) = new_globals.function(name)?;
                let result = new_globals.module().function_type(signature).result;
                let value = |argument| match argument {
                    Argument::Value(value) => value,
                    Argument::Number(number) => function.constant(number),
                    Argument::Stored(contents) => function.constant(new_globals.constant(contents)),
                };
                let arguments: Vec<_> = arguments.into_iter().map(value).collect();
                let (callee, operands) = (function.constant(callee), function.create_list(&arguments));
                let kind =
                    if let Op::Call { kind, .. } = *function.op(self.call) { kind } else { CallKind::Plain };
                let call = Op::Call { kind, flags: Flags::empty(), callee, operands, signature };
                function.insert_op(self.call, call, result)
            }
        };
        // Where the types differ, the result is unused.
        function.replace(self.call, result);
        Some(())
    }
}

fn is_replaceable(name: &[u8]) -> bool {
    matches!(name, b"printf" | b"fprintf" | b"fputs" | b"memcmp" | b"strlen")
        || Fortified::named(name).is_some()
}

impl LibraryCall<'_> {
    /// What tells as well as `memcmp` whether its bytes are equal.
    fn equality(&self, function: &Function) -> Option<Substitute> {
        let &[a, b, length] = &self.arguments[..] else { return None };
        // Every C library for Linux but Android's has `bcmp`.
        match function.as_u64(length) {
            Some(size @ (2 | 4 | 8)) => Some(Substitute::Difference(Type::int(8 * size as u32), [a, b])),
            _ => (self.module.triple_has("linux") && !self.module.triple_has("android"))
                .then(|| Substitute::Call("bcmp", [a, b, length].map(Argument::Value).into())),
        }
    }

    /// What writes the same as this call does.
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

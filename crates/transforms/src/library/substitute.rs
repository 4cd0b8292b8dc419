//! Library calls of whose result so little is needed that a simpler function will do.

use midge_analysis::Uses;
use midge_ir::{
    Access, Align, CallKind, CastOp, Constant, Flags, Function, Global, Int, Module, Op, Predicate, Type,
    Value, eval,
};

use super::{LibraryCall, allows_builtin, size_type};
use crate::whole::Supplies;

/// A call, and what is to take its place.
#[derive(Debug)]
pub struct Substitution {
    call: Value,
    substitute: Substitute,
}

#[derive(Debug)]
enum Substitute {
    Call(Routine, Vec<Argument>),
    /// A comparison of the numbers of this type that two pointers lead to.
    Difference(Type, [Value; 2]),
}

/// A function that may be called in the place of another.
#[derive(Clone, Copy, Debug)]
enum Routine {
    Putchar,
    Puts,
    Fputc,
    Fputs,
    Fwrite,
    Bcmp,
}

#[derive(Debug)]
enum Argument {
    Value(Value),
    Number(Int),
    /// The address of a new constant.
    Stored(Constant),
}

impl Routine {
    fn name(self) -> &'static str {
        match self {
            Self::Putchar => "putchar",
            Self::Puts => "puts",
            Self::Fputc => "fputc",
            Self::Fputs => "fputs",
            Self::Fwrite => "fwrite",
            Self::Bcmp => "bcmp",
        }
    }

    /// The types of the result and the parameters.
    fn types(self, module: &Module) -> (Type, Vec<Type>) {
        let (int, size, pointer) = (Type::I32, size_type(module), Type::POINTER);
        match self {
            Self::Putchar => (int, vec![int]),
            Self::Puts => (int, vec![pointer]),
            Self::Fputc => (int, vec![int, pointer]),
            Self::Fputs => (int, vec![pointer, pointer]),
            Self::Fwrite => (size, vec![pointer, size, size, pointer]),
            Self::Bcmp => (int, vec![pointer, pointer, size]),
        }
    }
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
            let call = LibraryCall::of(function, module, inst, is_replaceable)
                .filter(|_| function.ty(inst) == Type::I32)?;
            let substitute = match call.name {
                b"memcmp" => {
                    call.equality(function).filter(|_| uses.of(inst).iter().all(is_test_for_zero))?
                }
                _ => call.output(function).filter(|_| uses.of(inst).is_empty())?,
            };
            let is_allowed = |routine: Routine| allows_builtin(function, module, routine.name().as_bytes());
            (!matches!(substitute, Substitute::Call(routine, _) if !is_allowed(routine)))
                .then_some(Self { call: inst, substitute })
        };
        function.values().filter_map(find).collect()
    }

    /// Makes the substitution, unless the module has another use for the name of the function that it needs.
    pub fn make(self, function: &mut Function, supplies: &mut Supplies) -> Option<()> {
        let result = match self.substitute {
            Substitute::Difference(ty, addresses) => {
                let access = Access::plain(Align::BYTE);
                let [a, b] =
                    addresses.map(|address| function.insert_op(self.call, Op::Load { address, access }, ty));
                let differ = function.insert_op(self.call, Op::compare(Predicate::Ne, a, b), Type::BOOL);
                function.insert_op(self.call, Op::cast(CastOp::ZExt, differ), Type::I32)
            }
            Substitute::Call(routine, arguments) => {
                let (result, params) = routine.types(supplies.module());
                let (callee, signature) = supplies.function(routine.name(), result, &params)?;
                let value = |argument| match argument {
                    Argument::Value(value) => value,
                    Argument::Number(number) => function.constant(number),
                    Argument::Stored(contents) => function.constant(supplies.constant(contents)),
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
    matches!(name, b"printf" | b"fprintf" | b"fputs" | b"memcmp")
}

impl LibraryCall<'_> {
    /// What tells as well as `memcmp` whether its bytes are equal.
    fn equality(&self, function: &Function) -> Option<Substitute> {
        let &[a, b, length] = &self.arguments[..] else { return None };
        self.has_shape(function, "ippz").then_some(())?;
        // Every C library for Linux but Android's has `bcmp`.
        let triple = self.module.triple.as_deref().unwrap_or_default();
        let names = |word: &[u8]| triple.split(|&byte| byte == b'-').any(|part| part.starts_with(word));
        match function.as_u64(length) {
            Some(size @ (2 | 4 | 8)) => Some(Substitute::Difference(Type::int(8 * size as u32), [a, b])),
            _ => (names(b"linux") && !names(b"android"))
                .then(|| Substitute::Call(Routine::Bcmp, [a, b, length].map(Argument::Value).into())),
        }
    }

    /// What writes the same as this call does.
    fn output(&self, function: &Function) -> Option<Substitute> {
        let given = |index: usize| Argument::Value(self.arguments[index]);
        let is = |shape| self.has_shape(function, shape);
        let takes_int = |index: usize| function.ty(self.arguments[index]) == Type::I32;
        let character = |byte: u8| Argument::Number(Int::new(32, byte.into()));
        let write = |text: &[u8], [text_at, stream_at]: [usize; 2]| match *text {
            [] => None,
            [only] => Some((Routine::Fputc, vec![character(only), given(stream_at)])),
            _ => {
                let size = |size| {
                    Argument::Number(Int::new(self.module.types.scalar_bits(size_type(self.module)), size))
                };
                Some((
                    Routine::Fwrite,
                    vec![given(text_at), size(text.len() as u64), size(1), given(stream_at)],
                ))
            }
        };
        let text = self.string(function, usize::from(self.name == b"fprintf"))?;
        let (routine, arguments) = match (self.name, text) {
            (b"fputs", _) if is("ipp") => write(text, [0, 1])?,
            (b"printf", b"%s\n") if is("ipp") => (Routine::Puts, vec![given(1)]),
            (b"printf", b"%c") if is("ipi") && takes_int(1) => (Routine::Putchar, vec![given(1)]),
            (b"fprintf", b"%s") if is("ippp") => (Routine::Fputs, vec![given(2), given(0)]),
            (b"fprintf", b"%c") if is("ippi") && takes_int(2) => (Routine::Fputc, vec![given(2), given(0)]),
            _ if text.contains(&b'%') => return None,
            (b"printf", &[only]) if is("ip") => (Routine::Putchar, vec![character(only)]),
            (b"printf", [line @ .., b'\n']) if is("ip") => (Routine::Puts, vec![self.stored_string(line)]),
            (b"fprintf", _) if is("ipp") => write(text, [1, 0])?,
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

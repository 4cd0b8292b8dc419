//! Calls to the C library that something cheaper can replace.
//!
//! The [simplifier](crate::simplify) folds those that need only instructions, such as `strlen` of a constant. A
//! [`Substitution`](crate::libcalls::Substitution) calls another function instead, such as `puts` for `printf`. It needs new globals, and so waits
//! until the last phase is over.
//!
//! A name has its standard meaning only if the module declares it [as the library does](LibraryFunction::declared_by),
//! and neither the call nor the caller opts out. No fold loses a write to `errno`.
//!
//! Time: O(1) for each call, since only so much of a string is read.

mod fold;

use midge_analysis::{CallEffects, constant_bytes, constant_string, possible_bits};
use midge_ir::{Attribute, CallKind, Demand, Fortified, Function, LibraryFunction, Module, Op, Type, Value};
use smallvec::SmallVec;

pub(crate) use fold::fold;

/// A call to a function of the library.
pub(crate) struct LibraryCall<'a> {
    pub module: &'a Module,
    pub inst: Value,
    pub name: &'a [u8],
    pub arguments: SmallVec<[Value; 4]>,
    effects: CallEffects,
}

impl<'a> LibraryCall<'a> {
    /// `inst`, if it is a plain call to a declaration whose name `is_wanted`.
    #[inline]
    pub fn of(
        function: &Function,
        module: &'a Module,
        inst: Value,
        is_wanted: fn(&[u8]) -> bool,
    ) -> Option<Self> {
        let Op::Call { kind: CallKind::Plain | CallKind::Tail, callee, operands, signature, .. } =
            *function.op(inst)
        else {
            return None;
        };
        let global = function.as_global(callee)?;
        let data = &module.globals[global];
        let name = Some(data.name.bytes()).filter(|name| is_wanted(name))?;
        let (site, effects) =
            (&module.signatures[signature], CallEffects::of(module, function, callee, signature));
        let is_standard = (name.starts_with(b"llvm.")
            || LibraryFunction::declared_by(module, global).is_some())
            && site.ty == module.signatures[data.signature()?].ty
            && site.convention == Default::default()
            && site.bundles.is_empty()
            && !effects.flags.has(Attribute::NoBuiltin)
            && !effects.flags.has(Attribute::StrictFloat)
            && module.function_attributes(function.signature).allows_builtin(name);
        is_standard.then(|| Self { module, inst, name, arguments: function.list(operands).into(), effects })
    }

    /// The description of the fortified function, such as `__memcpy_chk`, if this calls one and its check cannot fail.
    pub fn idle_check(&self, function: &Function) -> Option<Fortified> {
        let check = Fortified::named(self.name)?;
        let room = self.arguments[check.room];
        let holds = |bytes: u64| function.as_u64(room).is_some_and(|room| bytes <= room);
        let fits = function.as_int(room).is_some_and(|room| room.is_all_ones())
            || match check.demand {
                Demand::Length(at) => {
                    self.arguments[at] == room
                        || holds(possible_bits(self.module, function, self.arguments[at]))
                }
                Demand::String(at) => {
                    self.string(function, at).is_some_and(|text| holds(text.len() as u64 + 1))
                }
                Demand::Unknown => false,
            };
        // A nonzero flag makes the library check `%n` in a writable format, and numbered arguments in any format. The
        // format is the argument after the size.
        let is_format_safe = |flag: usize| {
            function.as_u64(self.arguments[flag]) == Some(0)
                || self.string(function, check.room + 1).is_some_and(|format| !format.contains(&b'$'))
        };
        (fits && check.flag.is_none_or(is_format_safe)).then_some(check)
    }

    /// The call without its check, if it has one that cannot fail.
    fn unchecked(self, function: &Function) -> Self {
        match self.idle_check(function) {
            Some(check) => Self {
                name: check.plain.as_bytes(),
                arguments: check.plain_arguments(self.arguments).collect(),
                ..self
            },
            None => self,
        }
    }

    /// The constant bytes that argument number `index` points to, up to the end of their object.
    fn bytes(&self, function: &Function, index: usize) -> Option<&'a [u8]> {
        constant_bytes(self.module, function, *self.arguments.get(index)?)
    }

    /// The constant string that argument number `index` points to, without its terminator.
    pub fn string(&self, function: &Function, index: usize) -> Option<&'a [u8]> {
        constant_string(self.module, function, *self.arguments.get(index)?)
    }
}

/// A call that only reads its first arguments, and keeps nothing of their addresses.
pub(crate) struct Reading {
    /// How many arguments it reads.
    pub strings: usize,
    /// How many bytes it reads of each, unless it stops at a terminator.
    length: Option<u64>,
}

impl Reading {
    #[inline]
    pub fn of(function: &Function, module: &Module, inst: Value) -> Option<Self> {
        let is_wanted =
            |name: &[u8]| matches!(name, b"strlen" | b"strcmp" | b"strncmp" | b"memcmp" | b"bcmp");
        let call = LibraryCall::of(function, module, inst, is_wanted)?;
        let length =
            if call.name.starts_with(b"str") { None } else { Some(function.as_u64(call.arguments[2])?) };
        Some(Self { strings: call.arguments.len().min(2), length })
    }

    /// Whether it reads nothing beyond `bytes` of an argument that starts with them.
    pub fn stays_within(&self, bytes: &[u8]) -> bool {
        self.length.map_or_else(|| bytes.contains(&0), |length| length <= bytes.len() as u64)
    }
}

pub(crate) fn size_type(module: &Module) -> Type {
    module.types.index_type(Type::POINTER)
}

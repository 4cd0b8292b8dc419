//! The verifier: the rules that passes may rely on, and that they must keep.
//!
//! It runs on all input, so a body costs one look at each block and one at each instruction, and the text of a
//! message is put together only when a rule is broken. Messages use LLVM's terms, for whoever wrote the input.
//!
//! Time: O(n log n) in the size of the function, for the dominator tree and for sorting a switch's cases.

/// Returns a [`Problem`] with a formatted message unless `$condition` holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            fail!($($message)+);
        }
    };
}

/// Returns a [`Problem`] with a formatted message.
macro_rules! fail {
    ($($message:tt)+) => {
        return Err($crate::verify::problem(format_args!($($message)+)))
    };
}

mod attributes;
mod blocks;
mod calls;
mod constants;
mod debug;
mod exceptions;
mod globals;
mod instructions;
mod memory;
mod operands;
mod types;

use std::fmt;
use std::rc::Rc;

use midge_ir::{Block, EntityRef, Function, Global, GlobalKind, Module, Op, Type, Types, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Analyses, Dominators};
use constants::ConstantChecker;
use operands::Scope;

/// The first broken rule that the verifier found.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct VerifyError {
    /// The function or other global at fault.
    pub global: Global,
    /// The instruction at fault, if the fault lies with one.
    pub value: Option<Value>,
    /// What is wrong.
    pub message: String,
}

/// Shows the message alone. The caller knows best how to point at the place.
impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for VerifyError {}

/// Checks the globals of `module`, and all its bodies.
pub fn verify_module(module: &Module) -> Result<(), VerifyError> {
    verify_globals(module)?;
    let mut names = FxHashSet::default();
    for (global, data) in module.globals.iter() {
        let check = |names: &mut FxHashSet<_>| {
            let removed = matches!(data.kind, GlobalKind::Removed);
            ensure!(removed || names.insert(&data.name), "redefinition of global '@{}'", data.name);
            globals::check_body_agrees(module, global)
        };
        check(&mut names).map_err(blame(global, None))?;
    }
    module.functions().try_for_each(|function| verify_function(module, function, &mut Analyses::default()))
}

/// Checks what `module` says of its globals outside their bodies: signatures, initialisers, linkage and aliases.
pub fn verify_globals(module: &Module) -> Result<(), VerifyError> {
    verify_globals_from(module, 0)
}

/// The same for all but the first `count` globals, which have passed before and have not changed.
pub fn verify_globals_from(module: &Module, count: usize) -> Result<(), VerifyError> {
    let (mut constants, mut has_alias) = (ConstantChecker::new(module, None), false);
    for global in (count..module.globals.len()).map(Global::new) {
        globals::check_global(module, global, &mut constants).map_err(blame(global, None))?;
        has_alias |= matches!(module.globals[global].kind, GlobalKind::Alias { .. });
    }
    has_alias
        .then(|| globals::find_alias_cycle(module))
        .flatten()
        .map_or(Ok(()), |alias| Err(blame(alias, None)("aliases cannot form a cycle".into())))
}

/// Checks a body, which need not be attached to `module`. No instruction may use a removed or replaced value, so
/// [sweep](Function::sweep) first.
pub fn verify_function(
    module: &Module,
    function: &Function,
    analyses: &mut Analyses,
) -> Result<(), VerifyError> {
    let mut verifier = Verifier::new(module, function);
    verifier.check_function(analyses).map_err(blame(function.global(), verifier.current))
}

/// What is wrong, without where.
type Problem = Box<str>;

type Check<T = ()> = Result<T, Problem>;

#[cold]
#[inline(never)]
fn problem(message: fmt::Arguments<'_>) -> Problem {
    message.to_string().into()
}

fn blame(global: Global, value: Option<Value>) -> impl FnOnce(Problem) -> VerifyError {
    move |problem| VerifyError { global, value, message: problem.into() }
}

/// The state of the walk over one body. Each neighbouring module adds the methods for one family of rules.
struct Verifier<'a> {
    module: &'a Module,
    types: &'a Types,
    function: &'a Function,
    /// Absent from a function of one block.
    dominators: Option<Rc<Dominators>>,
    constants: ConstantChecker<'a>,
    /// The instruction to blame.
    current: Option<Value>,
    /// Where each value is already known to be usable.
    scopes: Vec<Scope>,
    /// For each predecessor of the current block, the position of its first edge there.
    first_edges: Vec<u32>,
    /// The invokes whose normal destination has other predecessors, and whether the result is usable there.
    shared_destinations: FxHashMap<Block, bool>,
    /// The type of the landing pads and resumes so far.
    exception_type: Option<Type>,
    /// Whether each location is known to lead back to the function's subprogram.
    checked_locations: Vec<bool>,
}

impl<'a> Verifier<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Self {
        Self {
            module,
            types: &module.types,
            function,
            dominators: None,
            constants: ConstantChecker::new(module, Some(function)),
            current: None,
            scopes: vec![Scope::UNKNOWN; function.value_bound()],
            first_edges: Vec::new(),
            shared_destinations: FxHashMap::default(),
            exception_type: None,
            checked_locations: vec![false; function.locations.len()],
        }
    }

    fn check_function(&mut self, analyses: &mut Analyses) -> Check {
        let function = self.function;
        self.check_header()?;
        self.check_location_tables()?;
        // The graph must be sound before anything is computed from it.
        self.check_graph()?;
        self.dominators = (function.block_bound() > 1).then(|| analyses.dominators(function));
        function.blocks().try_for_each(|block| self.check_block(block))
    }

    fn check_header(&mut self) -> Check {
        let (module, function) = (self.module, self.function);
        let is_function =
            module.globals.get(function.global()).is_some_and(|data| data.signature().is_some());
        ensure!(is_function, "only a function can have a body");
        attributes::check_declaration(module, function.global(), function.signature)?;
        let expected = &module.function_type(function.signature).params;
        ensure!(
            function.params().len() == expected.len(),
            "the number of arguments does not match the signature"
        );
        for ((&param, &ty), index) in function.params().iter().zip(expected).zip(0..) {
            let matches = *function.op(param) == Op::Param(index) && function.ty(param) == ty;
            ensure!(matches, "argument {} does not match the signature", index + 1);
        }
        if let Some(personality) = &function.personality {
            self.constants.check(personality)?;
        }
        Ok(())
    }

    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// How a message spells `ty`.
    fn show(&self, ty: Type) -> impl fmt::Display {
        types::show(self.types, ty)
    }

    /// How a message refers to `value`.
    fn name(&self, value: Value) -> impl fmt::Display {
        let function = self.function;
        fmt::from_fn(move |f| match function.notes(value).variable.expand() {
            Some(variable) => write!(f, "'%{}'", function.variable_name(variable).escape_ascii()),
            None => f.write_str("an operand"),
        })
    }

    /// Requires `actual` to be `expected`; `what` names the thing that has the type.
    #[inline(always)]
    fn expect_type(&self, what: impl fmt::Display, actual: Type, expected: Type) -> Check {
        types::expect(self.types, what, actual, expected)
    }

    /// Requires `actual` to be of a class of types.
    #[inline(always)]
    fn expect_class(&self, what: impl fmt::Display, actual: Type, class: types::Class) -> Check {
        class.expect(self.types, what, actual)
    }
}

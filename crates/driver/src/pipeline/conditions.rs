//! The conditions on which the rest of a stage or group runs.

use midge_analysis::{HeapCall, Object};
use midge_ir::{Function, Module, Op, Query, Value};
use midge_transforms::Context;

use super::Phase;

/// What [`Step::OnlyIf`](super::Step::OnlyIf) may ask.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Condition {
    /// The module declares a function by which a front end marks its checks.
    UsesChecks,
    /// The module declares `llvm.objectsize`.
    UsesObjectSize,
    /// The function has a cycle.
    HasLoops,
    /// A pass in this round has [exposed](midge_transforms::Exposed) constants.
    ExposedConstants,
    /// A pass in this round has exposed invariants.
    ExposedInvariants,
    /// The function makes a call through a vtable that the simplifier may be able to read.
    HasVisibleVtable,
    /// The function has fewer indirect calls than when `HasVisibleVtable` last held.
    MadeCallsDirect,
    /// The function is small, and has shrunk so much since the last check, or the phase's start, that another round may pay.
    HasShrunk,
}

/// A function gets another round only if it has at most `LARGEST_REPEATED` instructions, and has lost at least one for
/// each `LEAST_LOSS` that are left.
const LARGEST_REPEATED: usize = 200;
const LEAST_LOSS: usize = 8;

/// What a module declares, of the things that conditions ask about.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Declared {
    checks: bool,
    object_size: bool,
}

impl Declared {
    /// For a module that may yet declare anything.
    pub const ALL: Self = Self { checks: true, object_size: true };

    pub fn by(module: &Module) -> Self {
        let object_size =
            module.globals.values().any(|data| data.name.bytes().starts_with(b"llvm.objectsize"));
        Self { checks: Query::any_declared_in(module), object_size }
    }
}

/// Evaluates the conditions of one run of a phase on one function.
pub(crate) struct Conditions {
    declared: Declared,
    /// The function's indirect calls, when it last had a visible vtable.
    indirect_calls: usize,
    /// Its instructions, when they were last counted.
    size: usize,
}

impl Conditions {
    pub fn new(declared: Declared, function: &Function, phase: Phase) -> Self {
        Self { declared, indirect_calls: 0, size: if phase == Phase::Late { size(function) } else { 0 } }
    }

    pub fn holds(&mut self, condition: Condition, function: &Function, context: &mut Context) -> bool {
        match condition {
            Condition::UsesChecks => self.declared.checks,
            Condition::UsesObjectSize => self.declared.object_size,
            Condition::HasLoops => context.analyses.has_cycle(function),
            Condition::ExposedConstants => context.exposed.constants,
            Condition::ExposedInvariants => context.exposed.invariants,
            Condition::HasVisibleVtable => {
                let holds = indirect_callees(function)
                    .any(|callee| has_visible_table(function, context.module, callee));
                self.indirect_calls = if holds { indirect_callees(function).count() } else { 0 };
                holds
            }
            Condition::MadeCallsDirect => indirect_callees(function).count() < self.indirect_calls,
            Condition::HasShrunk => {
                let before = std::mem::replace(&mut self.size, size(function));
                self.size <= LARGEST_REPEATED && before >= self.size + self.size.div_ceil(LEAST_LOSS)
            }
        }
    }
}

/// The number of instructions, counted only as far as it matters.
fn size(function: &Function) -> usize {
    function.instructions().take(2 * LARGEST_REPEATED).count()
}

fn indirect_callees(function: &Function) -> impl Iterator<Item = Value> {
    function.values().filter_map(|call| match *function.op(call) {
        Op::Call { callee, .. } if !function.op(callee).is_constant() => Some(callee),
        _ => None,
    })
}

/// Whether `callee` is loaded from a constant, from an object that this function makes, or from a table that is.
fn has_visible_table(function: &Function, module: &Module, callee: Value) -> bool {
    let source = |value| match *function.op(value) {
        Op::Load { address, .. } => Some(Object::of(function, address)),
        _ => None,
    };
    let is_visible = |object| match object {
        Object::Global(global) => module.constant_contents(global).is_some(),
        Object::Value(value) => {
            matches!(function.op(value), Op::Alloca { .. }) || HeapCall::of(module, function, value).is_some()
        }
        Object::Unknown => false,
    };
    source(callee).is_some_and(|table| {
        is_visible(table) || matches!(table, Object::Value(table) if source(table).is_some_and(is_visible))
    })
}

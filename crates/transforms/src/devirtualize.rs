//! Devirtualisation: calls through a table of methods become direct, and are then inlined.
//!
//! The simplifier finds the method when it can see the table, which inlining often lets it do. Inlining the method
//! may then uncover the next object. So this alternates the two, while calls keep becoming direct.
//!
//! Time: O(instructions) if no call looks promising, and else a bounded number of runs of those passes.

use midge_analysis::{HeapCall, Object};
use midge_ir::{Function, Module, Op, Value};

use crate::{Changed, Context, inline, scalarize, simplify};

/// How many calls in a row may each depend on the inlining of the one before.
const ROUNDS: usize = 3;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let mut changed = Changed::No;
    for _ in 0..ROUNDS {
        let is_promising = |call| matches!(*function.op(call), Op::Call { callee, .. } if has_visible_table(function, context.module, callee));
        if !function.values().any(is_promising) {
            break;
        }
        let before = count_indirect_calls(function);
        changed |= scalarize::run(function, context);
        changed |= simplify::run(function, context);
        if count_indirect_calls(function) == before || inline::run(function, context) == Changed::No {
            break;
        }
        changed = Changed::Yes;
    }
    changed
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

fn count_indirect_calls(function: &Function) -> usize {
    let is_indirect = |&call: &Value| matches!(*function.op(call), Op::Call { callee, .. } if !function.op(callee).is_constant());
    function.values().filter(is_indirect).count()
}

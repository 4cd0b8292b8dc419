//! Removal of heap allocations that are only written, compared with null and freed.
//!
//! Such an allocation is assumed to have succeeded. It is [load elimination](crate::load_pre) that leaves a short-lived
//! object unread.
//!
//! Time: O(instructions + operands). Only removes edges.

use midge_analysis::{HeapAction, HeapCall, Object};
use midge_ir::{CallKind, Function, Kinds, Module, Op, Predicate, Value};
use rustc_hash::FxHashMap;

use crate::{Changed, Context, edit};

pub(super) fn remove_unread(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::CALL) {
        return Changed::No;
    }
    let module = context.module;
    let is_allocation = |call: &HeapCall| !matches!(call.action, HeapAction::Free(_));
    let calls = function
        .values()
        .filter(|&value| matches!(function.op(value), Op::Call { .. }) && function.ty(value).is_pointer());
    let mut unobserved: FxHashMap<Value, &[u8]> = calls
        .filter_map(|inst| Some((inst, HeapCall::of(module, function, inst).filter(is_allocation)?.family)))
        .collect();
    if unobserved.is_empty() {
        return Changed::No;
    }
    let mut users = Vec::new();
    for inst in function.instructions() {
        function.for_each_operand(inst, |operand| {
            if function.ty(operand).is_pointer()
                && let Object::Value(object) = Object::of(function, operand)
                && let Some(family) = unobserved.get(&object)
            {
                if is_harmless(function, module, inst, operand, family) {
                    users.push((object, inst));
                } else {
                    unobserved.remove(&object);
                }
            }
        });
    }
    if unobserved.is_empty() {
        return Changed::No;
    }
    let users = users.into_iter().filter(|(object, _)| unobserved.contains_key(object)).map(|(_, user)| user);
    for inst in users.chain(function.values().filter(|value| unobserved.contains_key(value))) {
        let Some(block) = function.block_of(inst) else { continue };
        match *function.op(inst) {
            Op::Compare { predicate, .. } => {
                let outcome = function.bool(predicate == Predicate::Ne);
                function.replace(inst, outcome);
                continue;
            }
            Op::Call { kind: CallKind::Invoke, .. } => edit::invoke_to_call(function, block),
            _ => {}
        }
        edit::discard(function, inst);
    }
    edit::prune_unreachable(function, &mut context.analyses);
    Changed::Yes
}

/// Whether `inst` can go with the allocation that its operand `pointer` leads into.
fn is_harmless(function: &Function, module: &Module, inst: Value, pointer: Value, family: &[u8]) -> bool {
    match *function.op(inst) {
        Op::Address { .. } => function.ty(inst).is_pointer() && Object::of(function, inst) != Object::Unknown,
        Op::Store { value, access, .. } => access.is_plain() && value != pointer,
        Op::Copy { source, .. } => source != pointer,
        Op::Fill { .. } => true,
        Op::Compare { predicate, rhs, .. } => {
            predicate.is_equality()
                && *function.op(rhs) == Op::Zero
                && matches!(function.op(pointer), Op::Call { .. })
        }
        Op::Call { kind: CallKind::MustTail, .. } => false,
        _ => {
            HeapCall::of(module, function, inst)
                == Some(HeapCall { action: HeapAction::Free(pointer), family })
        }
    }
}

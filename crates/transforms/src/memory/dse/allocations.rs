//! Removal of heap allocations that are only written, compared with null and freed.
//!
//! Such an allocation is assumed to have succeeded. It is [load elimination](crate::load_pre) that leaves a short-lived
//! object unread. An allocation may also be stored in another that goes, or meet null in a phi, as an empty vector's does.
//!
//! Time: O(instructions + operands). Only removes edges.

use midge_analysis::{HeapAction, HeapCall, Object, objects_avoid_null};
use midge_ir::{CallKind, CastOp, Function, Kinds, Module, Op, Predicate, Value};
use rustc_hash::FxHashMap;

use crate::{Changed, Context, dead_code, edit};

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
    // A use that is itself unused must not count as observing.
    let changed = dead_code::remove(function, module);
    let only_source = |phi| {
        let is_null = |source| {
            *function.op(source) == Op::Zero && objects_avoid_null(module, function, function.ty(phi))
        };
        let mut others = function.sources(phi).iter().copied().filter(|&source| !is_null(source));
        others.next().filter(|only| unobserved.contains_key(only) && others.all(|other| other == *only))
    };
    let phis =
        function.instructions().filter(|&inst| function.op(inst).is_phi() && function.ty(inst).is_pointer());
    let merges: FxHashMap<Value, Value> = phis.filter_map(|phi| Some((phi, only_source(phi)?))).collect();
    let allocation_of = |pointer| match Object::of(function, pointer) {
        Object::Value(object) => {
            Some(*merges.get(&object).unwrap_or(&object)).filter(|object| unobserved.contains_key(object))
        }
        _ => None,
    };
    let (mut users, mut observed, mut held) =
        (Vec::new(), Vec::new(), FxHashMap::<Value, Vec<Value>>::default());
    for inst in function.instructions().filter(|inst| !merges.contains_key(inst)) {
        function.for_each_operand(inst, |operand| {
            let Some(object) = function.ty(operand).is_pointer().then(|| allocation_of(operand)).flatten()
            else {
                return;
            };
            match *function.op(inst) {
                Op::Store { address, value, .. }
                    if value == operand
                        && value != address
                        && let Some(holder) = allocation_of(address) =>
                {
                    held.entry(holder).or_default().push(object)
                }
                Op::Compare { predicate, rhs, .. }
                    if merges.contains_key(&operand)
                        && predicate.is_equality()
                        && *function.op(rhs) == Op::Zero => {}
                _ if is_harmless(function, module, inst, operand, unobserved[&object]) => {
                    users.push((object, inst))
                }
                _ => observed.push(object),
            }
        });
    }
    while let Some(object) = observed.pop() {
        unobserved.remove(&object);
        observed.extend(held.remove(&object).into_iter().flatten());
    }
    if unobserved.is_empty() {
        return changed;
    }
    let users = users.into_iter().filter(|(object, _)| unobserved.contains_key(object)).map(|(_, user)| user);
    for inst in users.chain(function.values().filter(|value| unobserved.contains_key(value))) {
        let Some(block) = function.block_of(inst) else { continue };
        if matches!(function.op(inst), Op::Call { kind: CallKind::Invoke, .. }) {
            edit::invoke_to_call(function, block);
        }
        match *function.op(inst) {
            Op::Compare { predicate, .. } => {
                let outcome = function.bool(predicate == Predicate::Ne);
                function.replace(inst, outcome);
            }
            // A phi may still be tested for null.
            _ if unobserved.contains_key(&inst) => {
                let number = function.int(module.types.index_type(function.ty(inst)), 1);
                edit::change_op(function, inst, Op::cast(CastOp::IntToPtr, number));
            }
            _ => edit::discard(function, inst),
        }
    }
    edit::prune_unreachable(function, &mut context.analyses);
    dead_code::remove(function, module);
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

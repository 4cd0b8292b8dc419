//! Speculative loads: those that are safe to execute even where the program might not have.
//!
//! C++'s `std::min` and its like return one of two references. A load from that choice becomes a choice between two
//! loads, so that slots do not have their addresses taken and the minimum shows.
//!
//! Time: O(1) for each load.

use crate::require;

use midge_analysis::{Aliases, is_sanitised, may_write};
use midge_ir::{Access, Function, Op, Type, Value};
use smallvec::SmallVec;

/// How many instructions are searched for an access that shows an address to be dereferenceable.
const LOOKBACK: usize = 16;
/// How many selects deep an address may be.
const DEPTH: u32 = 3;

/// Whether `load` could be made from `address`, just before `anchor`, whatever the program does next.
pub(crate) fn is_harmless(
    function: &Function,
    aliases: &Aliases,
    load: Value,
    address: Value,
    anchor: Value,
) -> bool {
    let module = aliases.module();
    let (Op::Load { access, .. }, Some(size)) =
        (*function.op(load), module.types.store_size(function.ty(load)))
    else {
        return false;
    };
    let covers = |inst| {
        let (known, ty, seen) = match *function.op(inst) {
            Op::Load { address, access } => (address, function.ty(inst), access),
            Op::Store { address, value, access } => (address, function.ty(value), access),
            _ => return false,
        };
        function.resolve(known) == address
            && seen.is_plain()
            && seen.align >= access.align
            // A garbage collector must not take other bits for a managed pointer.
            && (ty == Type::MANAGED || function.ty(load) != Type::MANAGED)
            && module.types.store_size(ty) >= Some(size)
    };
    let frees_nothing = |&inst: &Value| {
        matches!(function.op(inst), Op::Store { access, .. } if access.is_plain())
            || matches!(function.op(inst), Op::Lifetime { .. })
            || !may_write(module, function, inst)
    };
    let earlier = function.insts_before(anchor);
    access.is_plain()
        && (aliases.dereferenceable_align(function, address, size, anchor) >= Some(access.align)
            || earlier.take(LOOKBACK).take_while(frees_nothing).any(covers))
        && !is_sanitised(module, function)
}

/// Replaces `load` by a select of loads, if its address is a select of dereferenceable ones. Returns the new instructions.
#[inline]
pub(crate) fn split(function: &mut Function, aliases: &Aliases, load: Value) -> Option<SmallVec<[Value; 4]>> {
    let Op::Load { address, access } = *function.op(load) else { return None };
    let is_choice = matches!(function.op(address), Op::Select { .. }) && function.ty(load).is_scalar();
    require(is_choice && are_all_harmless(function, aliases, load, address, DEPTH))?;
    let mut inserted = SmallVec::new();
    let value = load_each(function, load, (address, access), &mut inserted);
    function.replace(load, value);
    Some(inserted)
}

fn are_all_harmless(function: &Function, aliases: &Aliases, load: Value, address: Value, depth: u32) -> bool {
    match *function.op(address) {
        Op::Select { if_true, if_false, .. } => {
            depth > 0
                && [if_true, if_false]
                    .into_iter()
                    .all(|arm| are_all_harmless(function, aliases, load, arm, depth - 1))
        }
        _ => is_harmless(function, aliases, load, address, load),
    }
}

fn load_each(
    function: &mut Function,
    load: Value,
    (address, access): (Value, Access),
    inserted: &mut SmallVec<[Value; 4]>,
) -> Value {
    let op = match *function.op(address) {
        Op::Select { condition, if_true, if_false, .. } => {
            let [if_true, if_false] =
                [if_true, if_false].map(|arm| load_each(function, load, (arm, access), inserted));
            Op::select(condition, if_true, if_false)
        }
        _ => Op::Load { address, access },
    };
    let value = function.insert_op(load, op, function.ty(load));
    inserted.push(value);
    value
}

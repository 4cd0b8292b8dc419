//! Splits a 64-bit load or store that only moves two 32-bit values into an access for each. Scalar replacement makes such
//! accesses from a short array that it has only seen copied. The split saves the shifts, and the halves can be
//! vectorised.

use midge_analysis::Uses;
use midge_ir::BinaryOp::{LShr, Or, Shl};
use midge_ir::{Access, CastOp, Endian, Flags, Function, Module, Op, Type, Value};

use crate::require;

const HALF: Type = Type::I32;

/// Whether a 64-bit access is plain and aligned to just four bytes, which suggests that the memory holds two 32-bit values.
fn is_of_halves(access: Access) -> bool {
    access.is_plain() && access.align.log2() == 2
}

/// The address of the low or the high half of the word at `address`, made before `anchor`.
fn address_of_half(
    function: &mut Function,
    module: &Module,
    anchor: Value,
    address: Value,
    is_high: bool,
) -> Value {
    match is_high == (module.types.layout().endian == Endian::Big) {
        true => address,
        false => function.insert_op(anchor, Op::offset(address, 4, Flags::empty()), function.ty(address)),
    }
}

/// The left operand of `value`, if `value` is the `wanted` shift by 32 bits.
fn shifted(function: &Function, value: Value, wanted: midge_ir::BinaryOp) -> Option<Value> {
    match *function.op(value) {
        Op::Binary { op, lhs, rhs, .. } if op == wanted && function.as_u64(rhs) == Some(32) => Some(lhs),
        _ => None,
    }
}

/// Replaces `store` by two, if its word is put together from halves.
pub(super) fn split_store(function: &mut Function, module: &Module, store: Value) -> Option<()> {
    let Op::Store { address, value, access } = *function.op(store) else { return None };
    let Op::Binary { op: Or, lhs, rhs, .. } = *function.op(value) else { return None };
    require(function.ty(value) == Type::I64 && is_of_halves(access))?;
    let narrow = |wide| match *function.op(wide) {
        Op::Cast { op: CastOp::ZExt, value, .. } if function.ty(value) == HALF => Some(value),
        _ => None,
    };
    let halves = |(low, high)| Some([narrow(low)?, narrow(shifted(function, high, Shl)?)?]);
    for (value, is_high) in
        [(lhs, rhs), (rhs, lhs)].into_iter().find_map(halves)?.into_iter().zip([false, true])
    {
        let value = match *function.op(value) {
            Op::Cast { op: CastOp::Bitcast, value, .. } if function.ty(value).is_float() => value,
            _ => value,
        };
        let address = address_of_half(function, module, store, address, is_high);
        function.insert_op(store, Op::Store { address, value, access }, Type::VOID);
    }
    function.remove(store);
    Some(())
}

/// A 32-bit load to replace `inst`, if `inst` extracts one half of a 64-bit load whose only uses extract halves.
pub(super) fn narrow_load<'a>(
    function: &mut Function,
    module: &Module,
    inst: Value,
    uses: impl FnOnce(&Function) -> &'a Uses,
) -> Option<Value> {
    let Op::Cast { op: CastOp::Trunc, value: part, .. } = *function.op(inst) else { return None };
    let word = shifted(function, part, LShr).unwrap_or(part);
    let Op::Load { address, access } = *function.op(word) else { return None };
    require([word, inst].map(|value| function.ty(value)) == [Type::I64, HALF] && is_of_halves(access))?;
    let takes_half = |&user: &Value| function.ty(user) == HALF || shifted(function, user, LShr).is_some();
    let users = uses(function).of(word);
    require(users.len() <= 2 && users.iter().all(takes_half))?;
    let address = address_of_half(function, module, word, address, part != word);
    Some(function.insert_op(word, Op::Load { address, access }, HALF))
}

//! Words that only carry two 32-bit values to or from memory, as scalar replacement makes them of a short array that it
//! has only seen copied. An access to each half saves the shifts, and can be vectorised.

use midge_analysis::UseCounts;
use midge_ir::BinaryOp::{LShr, Or, Shl};
use midge_ir::{Access, CastOp, Endian, Flags, Function, Module, Op, Type, Value};

use crate::require;

const HALF: Type = Type::I32;

/// Whether an access to a word is aligned only for its halves, which are then what the memory holds.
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

/// The operand of `value`, if that shifts it as `op` by half a word.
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

/// A load for `inst`, if that takes a half from a loaded word which has no other use than the other half.
pub(super) fn narrow_load<'a>(
    function: &mut Function,
    module: &Module,
    inst: Value,
    uses: impl FnOnce(&Function) -> &'a UseCounts,
) -> Option<Value> {
    let Op::Cast { op: CastOp::Trunc, value: part, .. } = *function.op(inst) else { return None };
    let word = shifted(function, part, LShr).unwrap_or(part);
    let Op::Load { address, access } = *function.op(word) else { return None };
    require([word, inst].map(|value| function.ty(value)) == [Type::I64, HALF] && is_of_halves(access))?;
    require(uses(function)[word] <= 2)?;
    let address = address_of_half(function, module, word, address, part != word);
    Some(function.insert_op(word, Op::Load { address, access }, HALF))
}

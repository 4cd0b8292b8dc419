//! The population count that adds bits in pairs, nibbles and bytes (Warren, *Hacker's Delight*, 5-1).

use midge_ir::BinaryOp::{self, Add, And, LShr, Mul, Sub};
use midge_ir::{Function, Intrinsic, Op, Value};

/// The count that `inst` is the last step of.
pub(super) fn count(function: &Function, inst: Value) -> Option<Op> {
    let width = function.ty(inst).int_width().filter(|width| [16, 32, 64].contains(width))?;
    let in_each_byte = |byte: u64| (byte * (u64::MAX / 0xff)) >> (64 - width);
    let operands = |value, wanted: BinaryOp| match *function.op(value) {
        Op::Binary { op, lhs, rhs, .. } if op == wanted => Some((lhs, rhs)),
        _ => None,
    };
    let undo = |value, op, constant| {
        operands(value, op).filter(|&(_, rhs)| function.as_u64(rhs) == Some(constant)).map(|(lhs, _)| lhs)
    };
    let unmask = |value, byte| undo(value, And, in_each_byte(byte));
    // The value whose fields `sum` adds to their neighbours, where each term is masked as `field` says.
    let halves = |sum, shift, field: &dyn Fn(Value) -> Option<Value>| {
        let (a, b) = operands(sum, Add)?;
        let (a, b) = (field(a)?, field(b)?);
        [(a, b), (b, a)]
            .into_iter()
            .find(|&(low, high)| undo(high, LShr, shift) == Some(low))
            .map(|(low, _)| low)
    };
    let bytes = undo(undo(inst, LShr, u64::from(width) - 8)?, Mul, in_each_byte(1))?;
    let nibbles = halves(unmask(bytes, 0x0f)?, 4, &Some)?;
    let pairs = halves(nibbles, 2, &|term| unmask(term, 0x33))?;
    let by_difference = || {
        operands(pairs, Sub)
            .filter(|&(word, high)| unmask(high, 0x55).and_then(|high| undo(high, LShr, 1)) == Some(word))
    };
    let word =
        by_difference().map(|(word, _)| word).or_else(|| halves(pairs, 1, &|term| unmask(term, 0x55)))?;
    Some(Op::intrinsic(Intrinsic::CountOnes, &[word]))
}

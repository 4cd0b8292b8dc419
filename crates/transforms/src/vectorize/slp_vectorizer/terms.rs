//! Finding the neighbouring terms of a floating-point sum that are alike and expensive, as in `a / x + b / y`.
//!
//! The sum itself keeps its order, and takes each term from its lane.

use std::cell::LazyCell;

use midge_analysis::UseCounts;
use midge_ir::BinaryOp::{FAdd, FDiv, FSub};
use midge_ir::{EntitySet, Function, Intrinsic, Op, Type, Value};

use super::runs::Run;
use crate::Changed;
use crate::vectorize::common::operation::Kind;

/// How many operations may lie between a term and its expensive operation.
const DEPTH: u32 = 3;

/// The pairs of terms. An addition that stands between the two of a pair moves down, so that it can wait for both.
pub(super) fn find(function: &mut Function) -> (Vec<Run>, Changed) {
    let (mut pairs, mut moves, mut taken) = (Vec::<Run>::new(), Vec::new(), EntitySet::new());
    let uses = LazyCell::new(|| UseCounts::new(function));
    let parts = |value| match *function.op(value) {
        Op::Binary { op: FAdd | FSub, lhs, rhs, .. }
            if matches!(function.ty(value), Type::F32 | Type::F64) =>
        {
            Some((lhs, rhs))
        }
        _ => None,
    };
    let kind = |value| Kind::of(*function.op(value)).map(|(kind, _)| kind);
    if function.values().all(|value| parts(value).is_none()) {
        return (pairs, Changed::No);
    }
    for sum in function.all_insts() {
        let Some((so_far, second)) = parts(sum).filter(|&(_, second)| is_dear(function, second, DEPTH))
        else {
            continue;
        };
        let is_here = |value| function.block_of(value) == function.block_of(sum);
        let pairs_with = |&first: &Value| {
            first != second && kind(first) == kind(second) && is_here(first) && !taken.contains(first)
        };
        let earlier = parts(so_far)
            .filter(|_| is_here(so_far) && uses[so_far] == 1)
            .map(|(_, term)| term)
            .filter(pairs_with);
        if let Some(first) =
            earlier.or(Some(so_far).filter(pairs_with)).filter(|_| is_here(second) && !taken.contains(second))
        {
            moves.extend(earlier.map(|_| (so_far, sum)));
            taken.extend([first, second]);
            pairs.push([first, second].into_iter().collect());
        }
    }
    drop(uses);
    moves.retain(|&(so_far, sum)| function.next_inst(so_far) != Some(sum));
    moves.iter().for_each(|&(so_far, sum)| function.move_before(sum, so_far));
    (pairs, Changed::when(!moves.is_empty()))
}

/// Whether `value` takes a division, a root, or a choice between floating-point numbers.
fn is_dear(function: &Function, value: Value, depth: u32) -> bool {
    match *function.op(value) {
        _ if !function.ty(value).is_float() => false,
        Op::Binary { op: FDiv, .. }
        | Op::Intrinsic { intrinsic: Intrinsic::Sqrt, .. }
        | Op::Select { .. } => true,
        op => {
            depth > 0
                && Kind::of(op).is_some_and(|(_, operands)| {
                    operands.iter().any(|&operand| is_dear(function, operand, depth - 1))
                })
        }
    }
}

//! Operand reordering: swaps the operands of commutative operations, so that each column of operands is alike too.

use midge_analysis::Place;
use midge_ir::{Function, Intrinsic, Op, Value};
use smallvec::SmallVec;

use super::packs::Lanes;
use crate::vectorize::common::operation::Kind;

/// How many levels of operands are compared.
const LOOK_AHEAD: u32 = 2;

/// The lanes of each operand of the operations `lanes`. Operands that commute are swapped to match the lane before.
pub(super) fn operands(function: &Function, lanes: &[Value]) -> SmallVec<[Lanes; 3]> {
    let mut columns = SmallVec::<[Lanes; 3]>::new();
    for (kind, mut own) in lanes.iter().filter_map(|&lane| Kind::of(*function.op(lane))) {
        columns.resize(own.len(), Lanes::new());
        if commutes(kind)
            && let (Some(&left), Some(&right)) = (columns[0].last(), columns[1].last())
        {
            let [straight, crossed] = pairings(function, [left, right], [own[0], own[1]], LOOK_AHEAD);
            if crossed > straight {
                own.swap(0, 1);
            }
        }
        columns.iter_mut().zip(own).for_each(|(column, operand)| column.push(operand));
    }
    columns
}

/// Whether the first two operands may be swapped.
fn commutes(kind: Kind) -> bool {
    match kind {
        Kind::Binary(op, _) => op.is_commutative(),
        Kind::Intrinsic(Intrinsic::FMulAdd | Intrinsic::Fma, _) => true,
        _ => kind.preference().is_some(),
    }
}

/// How well `next` follows `previous` as it is, and swapped.
fn pairings(function: &Function, previous: [Value; 2], next: [Value; 2], depth: u32) -> [u32; 2] {
    let score = |first, second| {
        likeness(function, previous[0], first, depth) + likeness(function, previous[1], second, depth)
    };
    [score(next[0], next[1]), score(next[1], next[0])]
}

/// How well `next` would do in the lane after that of `previous`.
fn likeness(function: &Function, previous: Value, next: Value, depth: u32) -> u32 {
    match (*function.op(previous), *function.op(next)) {
        _ if previous == next => 3,
        (a, b) if a.is_constant() && b.is_constant() => 2,
        (Op::Phi { .. }, Op::Phi { .. }) => 1,
        (Op::ExtractElement { vector: a, .. }, Op::ExtractElement { vector: b, .. }) if a == b => 3,
        (Op::Load { address: a, .. }, Op::Load { address: b, .. }) => {
            match Place::of(function, a).distance_to(&Place::of(function, b)) {
                Some(1..=8) => 4,
                Some(_) => 2,
                None => 1,
            }
        }
        (a, b) => match (Kind::of(a), Kind::of(b)) {
            (Some((kind, a)), Some((other, b))) if kind == other => {
                2 + match depth.checked_sub(1) {
                    None => 0,
                    Some(depth) if commutes(kind) => {
                        let [straight, crossed] = pairings(function, [a[0], a[1]], [b[0], b[1]], depth);
                        straight.max(crossed)
                    }
                    Some(depth) => likeness(function, a[0], b[0], depth),
                }
            }
            _ => 0,
        },
    }
}

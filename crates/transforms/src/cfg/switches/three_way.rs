//! A switch on a three-way comparison becomes branches on two-way comparisons. These need no intermediate -1, 0 or 1, and
//! tell the prover how the operands are ordered. Rust writes such a switch for `match a.cmp(&b)`.

use midge_analysis::{is_weighed, probabilities};
use midge_ir::Predicate::{Eq, Ugt, Ult};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{Block, Function, Intrinsic, Op, Type};

use crate::{edit, require};

/// Replaces the terminator of `block`, if it is such a switch.
pub(super) fn split(function: &mut Function, block: Block) -> Option<()> {
    let terminator = function.last_inst(block)?;
    let switch @ Op::Switch { value, .. } = *function.op(terminator) else { return None };
    let (signedness, [lhs, rhs, _]) = match *function.op(value) {
        Op::Intrinsic { intrinsic: Intrinsic::SCompare, arguments, .. } => (Signed, arguments),
        Op::Intrinsic { intrinsic: Intrinsic::UCompare, arguments, .. } => (Unsigned, arguments),
        _ => return None,
    };
    require(function.loop_id(block).is_none())?;
    let edges = [-1, 0, 1].map(|order| {
        let order = function.int(function.ty(value), order);
        edit::edge_taken(function, &switch, order).expect("the operand is a constant")
    });
    let [less, equal, greater] = edges;
    // Equality is usually the rarest outcome, so it gets no test where there are three.
    let (tests, otherwise): (&[_], _) = match edges.map(|edge| function.outgoing(block)[edge].block) {
        [on_less, on_equal, _] if on_less == on_equal => (&[(Ugt, greater)], less),
        [_, on_equal, on_greater] if on_equal == on_greater => (&[(Ult, less)], greater),
        [on_less, _, on_greater] if on_less == on_greater => (&[(Eq, equal)], less),
        _ => (&[(Ult, less), (Ugt, greater)], equal),
    };
    require(tests[0].1 != otherwise)?;

    let (shares, mut rest) = (is_weighed(function, block).then(|| probabilities(function, block)), 1.0);

    // Each outgoing edge is split, so that its target has no phis. Each test goes in a new block on the edge to `last`.
    let ways: Vec<_> =
        tests.iter().map(|&(predicate, edge)| (predicate, edge, function.split_edge(block, edge))).collect();
    let last = function.split_edge(block, otherwise);
    edit::keep_only_edge(function, block, otherwise);
    for (predicate, index, way) in ways {
        let edge = function.incoming(last)[0];
        let test = function.split_edge(edge.block, edge.index as usize);
        let jump = function.terminator(test);
        function.notes_mut(jump).location = function.notes(terminator).location;
        let comparison = Op::compare(predicate.with_signedness(signedness), lhs, rhs);
        let condition = function.insert_op(jump, comparison, Type::BOOL);
        edit::branch_off(function, test, condition, way, &[]);
        if let Some(shares) = &shares {
            let share = shares[index] / edges.iter().filter(|&&edge| edge == index).count() as f64;
            rest -= share;
            edit::set_shares(function, test, [share, rest]);
        }
    }
    Some(())
}

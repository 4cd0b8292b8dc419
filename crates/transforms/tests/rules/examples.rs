//! Terms that share so many parts that they are hardly ever drawn. The search for a rule's first term starts with them.

use midge_ir::{BinaryOp, Flags, Int, Intrinsic, Op, Predicate, Type};

use crate::UNIVERSE;
use crate::term::Term;

/// The operator that `is_wanted` accepts, applied to `operands`.
fn apply(is_wanted: impl Fn(Op) -> bool, operands: &[&Term]) -> Term {
    let types: Vec<Type> = operands.iter().map(|operand| operand.ty()).collect();
    let index =
        UNIVERSE.operators.iter().position(|operator| is_wanted(operator.op) && operator.operands == types);
    Term::Apply(
        index.expect("the universe has the operator"),
        Flags::empty(),
        operands.iter().copied().cloned().collect(),
    )
}

/// Two ways to write a saturating sum.
pub fn all() -> [Term; 2] {
    let [a, b] = [0, 1].map(|number| Term::Input(Type::int(3), number));
    let greatest = Term::Constant(Int::signed(3, -1).into());
    let is_select = |op| matches!(op, Op::Select { .. });

    let sum = apply(|op| matches!(op, Op::Binary { op: BinaryOp::Add, .. }), &[&a, &b]);
    let has_wrapped = apply(|op| matches!(op, Op::Compare { predicate: Predicate::Ult, .. }), &[&sum, &a]);
    let checked =
        apply(|op| matches!(op, Op::Intrinsic { intrinsic: Intrinsic::UAddOverflow, .. }), &[&a, &b]);
    let [result, has_overflowed] = [0, 1]
        .map(|part| apply(|op| matches!(op, Op::ExtractValue { index, .. } if index == part), &[&checked]));
    [
        apply(is_select, &[&has_wrapped, &greatest, &sum]),
        apply(is_select, &[&has_overflowed, &greatest, &result]),
    ]
}

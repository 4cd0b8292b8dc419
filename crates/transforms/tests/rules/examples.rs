//! Terms that share so many parts that they are hardly ever drawn. The search for a rule's first term starts with them.

use midge_ir::{BinaryOp, CastOp, Flags, Int, Intrinsic, Op, Predicate, Type};

use crate::UNIVERSE;
use crate::term::Term;
use crate::universe::Operator;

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

pub fn all() -> Vec<Term> {
    [saturating_sums(), clamps()].concat()
}

/// A value that is held to a range by a select, and a wide sum that is held to that of its operands.
fn clamps() -> [Term; 2] {
    let number = |number| Term::Constant(Int::signed(4, number).into());
    let limit = |wanted, value: &Term, bound| {
        apply(
            |op| matches!(op, Op::Intrinsic { intrinsic, .. } if intrinsic == wanted),
            &[value, &number(bound)],
        )
    };
    let value = Term::Input(Type::int(4), 0);
    let is_low =
        apply(|op| matches!(op, Op::Compare { predicate: Predicate::Slt, .. }), &[&value, &number(3)]);
    let widen = |input| {
        let is_extension = |it: &Operator| {
            matches!(it.op, Op::Cast { op: CastOp::SExt, .. })
                && (it.operands[0], it.ty) == (Type::int(2), Type::int(4))
        };
        let index = UNIVERSE.operators.iter().position(is_extension).expect("the universe has the extension");
        Term::Apply(index, Flags::empty(), [Term::Input(Type::int(2), input)].into())
    };
    let sum = apply(|op| matches!(op, Op::Binary { op: BinaryOp::Add, .. }), &[&widen(0), &widen(1)]);
    [
        apply(
            |op| matches!(op, Op::Select { .. }),
            &[&is_low, &limit(Intrinsic::SMax, &value, 0), &number(3)],
        ),
        limit(Intrinsic::SMin, &limit(Intrinsic::SMax, &sum, -2), 1),
    ]
}

/// Two ways to write a saturating sum.
fn saturating_sums() -> [Term; 2] {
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

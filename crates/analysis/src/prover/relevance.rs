//! Which comparisons are relevant to the prover.
//!
//! Most comparisons in real code test something freshly loaded against a constant, and nothing else looks at that
//! value. They can neither be decided nor help to decide anything, so the walk passes them by.

use midge_ir::{BinaryOp, EntitySet, Function, Op, Type, Value};
use smallvec::SmallVec;

use super::Prover;
use super::origins::Table;
use crate::{Connective, guards_failure, stated_range};

/// How many steps of arithmetic with constants are looked through to find what a test is about.
const DEPTH: usize = 6;

/// The most values in a function that counts as small. One whose ids have holes is small if it has few instructions.
const SMALL: usize = 100;
const FEW_INSTRUCTIONS: usize = 70;

pub(super) struct Relevance {
    /// The comparisons of a value that nothing else compares or computes with, which the walk skips.
    pub isolated: EntitySet<Value>,
    /// The pointers that are compared with null, for which it is worth noting that they were accessed.
    pub tested_for_null: EntitySet<Value>,
    /// Whether there is anything to decide at all.
    pub is_any: bool,
}

impl Relevance {
    /// For questions that the function itself does not ask, to which any comparison may matter.
    pub fn everything(prover: Prover) -> Self {
        let mut tested_for_null = EntitySet::new();
        tested_for_null.extend(prover.function.values());
        Self { isolated: EntitySet::new(), tested_for_null, is_any: true }
    }

    pub fn new(prover: &Prover) -> Self {
        let (module, function) = (prover.module, prover.function);
        let has_contract = |global| prover.contract_of(global).is_some();
        let (mut seen, mut shared) = (
            EntitySet::with_capacity(function.value_bound()),
            EntitySet::with_capacity(function.value_bound()),
        );
        let mut mention = |value| {
            let subject = subject_of(function, value);
            if !seen.insert(subject) {
                shared.insert(subject);
            }
        };
        let (mut tests, mut tested_for_null, mut is_any) = (Vec::new(), EntitySet::new(), false);
        for inst in function.values() {
            match *function.op(inst) {
                Op::Compare { lhs, rhs, .. } if function.op(rhs).is_constant() => {
                    tests.push((inst, lhs));
                    mention(lhs);
                    if matches!(function.op(rhs), Op::Zero) {
                        tested_for_null.insert(lhs);
                    }
                }
                Op::Compare { .. } | Op::Switch { .. } | Op::Intrinsic { .. } => {
                    is_any = true;
                    function.op(inst).visit_inline(&mut mention);
                }
                Op::Binary { op, lhs, rhs, .. } if op.is_division() || !function.op(rhs).is_constant() => {
                    [lhs, rhs].into_iter().for_each(&mut mention)
                }
                Op::Cast { value, .. } if function.ty(inst) == Type::BOOL => {
                    is_any |= function.op(value).is_phi()
                }
                Op::Phi { .. } | Op::Select { .. } => function.for_each_operand(inst, &mut mention),
                _ => {}
            }
        }
        let is_unknown_call = |value| matches!(*function.op(value), Op::Call { callee, .. } if !function.as_global(callee).is_some_and(&has_contract));
        let mut relevance = Self { isolated: EntitySet::new(), tested_for_null, is_any };
        for (test, value) in tests {
            let subject = subject_of(function, value);
            let is_opaque = matches!(function.op(subject), Op::Load { .. }) || is_unknown_call(subject);
            // A pointer that has been accessed is known not to be null, though a new one cannot have been.
            let may_be_accessed =
                function.ty(subject).is_pointer() && function.block_of(subject) != function.block_of(test);
            let is_direct = subject == value
                || matches!(function.op(value), Op::Cast { .. } | Op::Binary { op: BinaryOp::And, .. });
            if is_opaque
                && is_direct
                && stated_range(module, function, subject).is_none()
                && Table::read_by(function, module, subject).is_none()
                && !may_be_accessed
                && !shared.contains(subject)
            {
                relevance.isolated.insert(test);
            } else {
                relevance.is_any = true;
            }
        }
        relevance
    }
}

/// Whether `test` deserves loop invariants and proofs by cases, which cost far more than the rest. A test that guards a
/// failure is expected always to pass, and so is the kind that can be proved. Others get that effort only in a function
/// so small that it is cheap.
pub(super) fn deserves_effort(function: &Function, test: Value) -> bool {
    let Some(block) = function.block_of(test) else { return false };
    is_small(function) || guards_failure(function, block)
}

pub(super) fn is_small(function: &Function) -> bool {
    function.value_bound() <= SMALL
        || function.value_bound() <= 2 * SMALL && function.instructions().nth(FEW_INSTRUCTIONS).is_none()
}

/// The values that `condition` is about.
pub(super) fn subjects_of(function: &Function, condition: Value) -> SmallVec<[Value; 4]> {
    let mut subjects = SmallVec::new();
    let parts = Connective::of(function, condition);
    for &part in parts.as_ref().map_or(&[condition][..], |(_, parts)| parts) {
        match *function.op(part) {
            Op::Compare { lhs, rhs, .. } => {
                subjects.push(subject_of(function, lhs));
                subjects.extend((!function.op(rhs).is_constant()).then(|| subject_of(function, rhs)));
            }
            _ => subjects.push(subject_of(function, part)),
        }
    }
    subjects
}

/// What `value` is a function of, leaving constants aside.
fn subject_of(function: &Function, mut value: Value) -> Value {
    for _ in 0..DEPTH {
        value = match *function.op(value) {
            Op::Cast { value, .. } => value,
            Op::Binary { lhs, rhs, .. } if function.op(rhs).is_constant() => lhs,
            _ => break,
        };
    }
    value
}

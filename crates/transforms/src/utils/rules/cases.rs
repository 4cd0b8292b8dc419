//! Simplification by cases: an expression made of constants and of comparisons among a few *subjects* is evaluated for
//! each way in which those can stand to each other.

use midge_analysis::{fold_with, is_well_defined};
use midge_ir::{Flags, FloatPredicate, Function, Int, Op, Predicate, Value};
use smallvec::SmallVec;

use super::{Outcome, Rewriter, holds};
use crate::require;

/// How many operations an expression may have, counting each every time that it is used.
const LARGEST: u32 = 24;

/// A number for each subject.
type Case = [i8; 3];

const NAN: i8 = i8::MIN;
/// Two integers are equal, less, greater, or of unlike sign.
const OF_INTEGERS: &[Case] = &[[0, 0, 0], [0, 1, 0], [1, 0, 0], [-1, 0, 0], [0, -1, 0]];
const OF_FLOATS: &[Case] = &[[0, 0, 0], [0, 1, 0], [1, 0, 0], [NAN, 0, 0]];
/// Three integers are only told apart by which are equal.
const OF_THREE: &[Case] = &[[0, 0, 0], [0, 0, 1], [0, 1, 0], [1, 0, 0], [0, 1, 2]];

/// The subjects of one expression.
pub(super) struct Subjects<'a> {
    function: &'a Function,
    pub values: SmallVec<[Value; 3]>,
    is_float: bool,
    is_ordered: bool,
    budget: u32,
}

impl<'a> Subjects<'a> {
    /// The subjects of the operands of `root`, if nothing else varies in them.
    #[inline]
    pub fn of(function: &'a Function, root: Op) -> Option<Self> {
        let mut subjects =
            Self { function, values: SmallVec::new(), is_float: false, is_ordered: false, budget: LARGEST };
        subjects.gather_operands(root)?;
        let count = subjects.values.len();
        (count == 2 || count == 3 && !subjects.is_ordered).then_some(subjects)
    }

    fn gather_operands(&mut self, op: Op) -> Option<()> {
        // A select on a constant would not be poison just because a subject is.
        require(!matches!(op, Op::Select { condition, .. } if self.function.op(condition).is_constant()))?;
        let (mut gathered, mut varies) = (Some(()), false);
        op.visit_inline(|operand| {
            varies |= !self.function.op(operand).is_constant();
            gathered = gathered.and_then(|()| self.gather(operand));
        });
        gathered.filter(|()| varies)
    }

    fn gather(&mut self, value: Value) -> Option<()> {
        let (lhs, rhs) = match *self.function.op(value) {
            Op::Int(_) => return Some(()),
            Op::Compare { predicate, lhs, rhs, .. } => {
                self.is_ordered |= !predicate.is_equality();
                (lhs, rhs)
            }
            Op::FloatCompare { lhs, rhs, .. } => {
                (self.is_float, self.is_ordered) = (true, true);
                (lhs, rhs)
            }
            op @ (Op::Binary { .. } | Op::Cast { .. } | Op::Select { .. }) => {
                self.budget = self.budget.checked_sub(1)?;
                return self.gather_operands(op);
            }
            _ => return None,
        };
        for subject in [lhs, rhs] {
            let is_alike =
                self.values.first().is_none_or(|&first| self.function.ty(first) == self.function.ty(subject));
            require(is_alike && lhs != rhs && self.function.ty(value).is_int())?;
            if !self.values.contains(&subject) {
                require(self.values.len() < 3)?;
                self.values.push(subject);
            }
        }
        Some(())
    }

    fn cases(&self) -> &'static [Case] {
        match self.values.len() {
            3 => OF_THREE,
            _ if self.is_float => OF_FLOATS,
            _ => OF_INTEGERS,
        }
    }

    /// What `root`, an integer of `width` bits, is in each case.
    pub fn outcomes(&self, root: Op, width: u32) -> Option<SmallVec<[Int; 5]>> {
        self.cases()
            .iter()
            .map(|case| fold_with(root, width, |operand| self.evaluate(operand, case)))
            .collect()
    }

    fn evaluate(&self, value: Value, case: &Case) -> Option<Int> {
        match *self.function.op(value) {
            Op::Int(_) => self.function.as_int(value),
            op @ (Op::Compare { .. } | Op::FloatCompare { .. }) => self.compare(op, case).map(Int::from_bool),
            op => fold_with(op, self.function.ty(value).int_width()?, |operand| self.evaluate(operand, case)),
        }
    }

    fn compare(&self, comparison: Op, case: &Case) -> Option<bool> {
        let number = |subject| Some(case[self.values.iter().position(|&value| value == subject)?]);
        match comparison {
            Op::Compare { predicate, lhs, rhs, .. } => {
                let int = |subject| Some(Int::signed(8, number(subject)?.into()));
                Some(holds(predicate, &int(lhs)?, &int(rhs)?))
            }
            Op::FloatCompare { predicate, lhs, rhs, .. } => {
                let (a, b) = (number(lhs)?, number(rhs)?);
                Some(predicate.accepts((a != NAN && b != NAN).then(|| a.cmp(&b))))
            }
            _ => None,
        }
    }

    /// The comparison of two subjects that has these `outcomes`.
    fn comparison_with(&self, outcomes: &[Int]) -> Option<Op> {
        let fits = |&op: &Op| {
            self.cases()
                .iter()
                .zip(outcomes)
                .all(|(case, outcome)| self.compare(op, case) == Some(outcome.is_one()))
        };
        match self.values[..] {
            [lhs, rhs] if self.is_float => {
                let compare = |&predicate| Op::FloatCompare { predicate, flags: Flags::empty(), lhs, rhs };
                FloatPredicate::ALL.iter().map(compare).find(fits)
            }
            [a, b] => Predicate::ALL.iter().map(|&predicate| Op::compare(predicate, a, b)).find(fits),
            [a, b, c] => {
                let equalities =
                    |(a, b)| [Predicate::Eq, Predicate::Ne].map(|predicate| Op::compare(predicate, a, b));
                [(a, b), (a, c), (b, c)].into_iter().flat_map(equalities).find(fits)
            }
            _ => None,
        }
    }
}

impl Rewriter<'_> {
    /// The constant or the one comparison that the truth value `root` is.
    pub(super) fn by_cases(&mut self, root: Op) -> Outcome {
        let subjects = Subjects::of(self.function, root)?;
        let outcomes = subjects.outcomes(root, 1)?;
        if outcomes.iter().all(|outcome| *outcome == outcomes[0]) {
            drop(subjects);
            // And, Or, Xor or Select, of one Compare and another Compare, or of two of FloatCompare.
            return self.is_constant(outcomes[0].clone());
        }
        // Of three subjects, a select may ignore one that is poison.
        let is_defined = |&subject: &Value| is_well_defined(self.module, self.function, subject);
        require(subjects.values.len() == 2 || subjects.values.iter().all(is_defined))?;
        let comparison = subjects.comparison_with(&outcomes)?;
        drop(subjects);
        // And, Or, Xor or Select, of one Compare and another Compare, or of two of FloatCompare.
        self.becomes(comparison)
    }
}

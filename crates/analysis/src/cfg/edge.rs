//! What a value is when control enters a block by one edge.
//!
//! The edge decides the block's phis, and the last few tests before it may decide a comparison.

use midge_ir::{Block, CastOp, Facts, Flags, Function, Int, Kinds, Op, Predecessor, Predicate, Value};

use crate::{Comparison, Relations, constant_facts, fold_with, transfer};

/// How many operations may lie between a phi and the condition that it decides.
const DEPTH: u32 = 4;
/// The default of a switch with more cases than this gets no facts from them.
const MOST_CASES: usize = 16;
/// How many instructions before an edge are searched for an assumption.
const NEAREST_ASSUMPTION: usize = 4;

/// One way into a block. Its answers stay right while phis lose edges to copies of their blocks.
#[derive(Clone, Copy)]
pub struct Edge<'a> {
    /// The function.
    pub function: &'a Function,
    /// The block that is entered.
    pub block: Block,
    /// The position of the edge among those into the block.
    pub at: usize,
    /// How many tests before the edge are looked at.
    pub reach: usize,
    /// Which pointers are known not to be null.
    pub is_non_null: &'a dyn Fn(Value) -> bool,
}

impl<'a> Edge<'a> {
    /// Incoming edge number `at` of `block`, with the usual reach and no knowledge of pointers.
    pub fn new(function: &'a Function, block: Block, at: usize) -> Self {
        Self { function, block, at, reach: 3, is_non_null: &|_| false }
    }

    /// The constant that `value` is in the block, when control comes by this edge.
    pub fn evaluate(&self, value: Value) -> Option<Int> {
        self.evaluate_within(value, DEPTH)
    }

    /// What `value` stands for, if it is a phi of the block.
    fn translate(&self, value: Value) -> Value {
        let is_phi_here =
            self.function.op(value).is_phi() && self.function.block_of(value) == Some(self.block);
        if is_phi_here { self.function.sources(value)[self.at] } else { value }
    }

    fn evaluate_within(&self, value: Value, depth: u32) -> Option<Int> {
        let function = self.function;
        let (own, value) = (value, self.translate(value));
        // On a back edge, a source in the block itself is that of the previous iteration, of which the phis say nothing.
        if value != own || function.block_of(value) != Some(self.block) {
            return function.as_int(value).or_else(|| self.tested(value));
        }
        let folded = fold_with(*function.op(value), function.ty(value).int_width()?, |operand| {
            self.evaluate_within(operand, depth.checked_sub(1)?)
        });
        folded.or_else(|| {
            let Op::Compare { predicate, lhs, rhs, .. } = *function.op(value) else { return None };
            self.compare(predicate, self.translate(lhs), self.translate(rhs)).map(Int::from_bool)
        })
    }

    /// The tests that control has just passed, the last first, each with the edge that it took.
    fn way(&self) -> impl Iterator<Item = (Op, usize)> {
        let function = self.function;
        let before = |edge: &Predecessor| match *function.incoming(edge.block) {
            [only] => Some(only),
            _ => None,
        };
        let edges = std::iter::successors(Some(function.incoming(self.block)[self.at]), before);
        edges
            .take(2 * self.reach)
            .map(|edge| (*function.op(function.terminator(edge.block)), edge.index as usize))
            .filter(|(terminator, _)| !matches!(terminator, Op::Jump))
            .take(self.reach)
    }

    /// The constant that the tests on the way show `value` to be at the start of the edge.
    pub fn tested(&self, value: Value) -> Option<Int> {
        let function = self.function;
        let (subject, step) = match *function.op(value) {
            op @ Op::Binary { lhs, rhs, .. } if function.op(rhs).is_constant() => (lhs, Some(op)),
            _ => (value, None),
        };
        let directly = self.way().find_map(|(terminator, edge)| {
            let (tested, constant) = match terminator {
                Op::Branch { condition } => match *function.op(condition) {
                    _ if condition == value => return Some(Int::from_bool(edge == 0)),
                    Op::Cast { op: CastOp::Trunc, flags, value: flag }
                        if flags.contains(Flags::NUW) && flag == value =>
                    {
                        return Some(Int::new(function.ty(flag).int_width()?, (edge == 0).into()));
                    }
                    _ => Comparison::of(function, condition, edge == 0)
                        .filter(|test| test.predicate == Predicate::Eq)
                        .map(|test| (test.lhs, test.rhs))?,
                },
                Op::Switch { value, cases } => (value, function.list(cases)[edge.checked_sub(1)?]),
                _ => return None,
            };
            match step {
                _ if tested == value => function.as_int(constant),
                Some(op) if tested == subject => fold_with(op, function.ty(value).int_width()?, |operand| {
                    function.as_int(if operand == subject { constant } else { operand })
                }),
                _ => None,
            }
        });
        directly.or_else(|| match *function.op(value) {
            Op::Compare { predicate, lhs, rhs, .. } => self.compare(predicate, lhs, rhs).map(Int::from_bool),
            _ => None,
        })
    }

    /// The outcome of a comparison, from the tests and assumptions just before the edge.
    fn compare(&self, predicate: Predicate, lhs: Value, rhs: Value) -> Option<bool> {
        let function = self.function;
        // A value defined in the block is computed anew, so a test before the edge speaks only of its previous iteration.
        if [lhs, rhs].iter().any(|&side| function.block_of(side) == Some(self.block)) {
            return None;
        }
        if predicate.is_equality() && *function.op(rhs) == Op::Zero && (lhs == rhs || (self.is_non_null)(lhs))
        {
            return Some((lhs == rhs) == (predicate == Predicate::Eq));
        }
        let constant = |value| constant_facts(function, value);
        let by_range = |range: Option<Facts>| transfer::compare(predicate, range?, constant(rhs)?);
        let by_test = |(terminator, edge): (Op, usize)| match terminator {
            Op::Branch { condition } => match Comparison::of(function, condition, edge == 0)? {
                test if (test.lhs, test.rhs) == (lhs, rhs) => Relations::of(test.predicate).decide(predicate),
                test if (test.rhs, test.lhs) == (lhs, rhs) => {
                    Relations::of(test.predicate.swapped()).decide(predicate)
                }
                test if test.lhs == lhs => by_range(test.range_of_lhs(function)),
                _ => None,
            },
            Op::Switch { value, cases } if value == lhs => {
                match (edge.checked_sub(1), function.list(cases)) {
                    (Some(case), cases) => by_range(constant(cases[case])),
                    (None, cases) if cases.len() <= MOST_CASES && cases.contains(&rhs) => {
                        Relations::of(Predicate::Ne).decide(predicate)
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        let assumed = || {
            let from = function.incoming(self.block)[self.at].block;
            let mut last = function.insts_before(function.terminator(from)).take(NEAREST_ASSUMPTION);
            last.find_map(|inst| match *function.op(inst) {
                Op::Assume { condition } => by_test((Op::Branch { condition }, 0)),
                _ => None,
            })
        };
        // It is not safe to look through phis during jump threading: a phi that has lost edges no longer lists every
        // value that its users may get.
        self.way().find_map(by_test).or_else(|| function.may_have(Kinds::ASSUME).then(assumed)?).or_else(
            || {
                let Op::Cast { op: CastOp::ZExt, value: narrow, .. } = *function.op(lhs) else { return None };
                let width = constant(rhs)?.width();
                by_range(Some(Facts::range(width, 0, Facts::any(function.ty(narrow).int_width()?).mask())))
            },
        )
    }
}

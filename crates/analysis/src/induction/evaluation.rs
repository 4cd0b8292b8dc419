//! Evaluating a loop on its constants, iteration by iteration. This finds the trip counts that follow no recurrence, as
//! when a flag ends the loop or a counter is halved.

use midge_ir::{Block, Function, Int, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Induction;
use crate::fold_with;

/// How many values an exit's condition may depend on, and how many instructions may be evaluated in all.
const LARGEST_CONDITION: usize = 24;
const MOST_STEPS: usize = 2048;

/// How a loop ends, unless it first leaves by another exit, which its constants do not decide.
pub struct Evaluation {
    /// The block that it leaves from, which runs once in each iteration.
    pub exit: Block,
    /// How often the back edge is taken before that.
    pub back_edges: u64,
    /// The values that are constants in the last iteration.
    pub values: FxHashMap<Value, Int>,
}

impl Induction<'_> {
    /// Evaluates an innermost loop, if its constants end it within so many `iterations`.
    pub fn evaluate(&self, function: &Function, iterations: u64) -> Option<Evaluation> {
        let mut spine: SmallVec<[Block; 8]> = self
            .dominators
            .ancestors(self.latch)
            .take_while(|&block| self.loops.contains(self.id, block))
            .collect();
        spine.reverse();
        let is_exit = |block| function.successors(block).any(|to| !self.loops.contains(self.id, to));
        spine.iter().find(|&&block| is_exit(block) && self.has_constant_condition(function, block))?;

        let (mut values, mut steps) = (FxHashMap::<Value, Int>::default(), 0..MOST_STEPS);
        let (mut block, mut edge, mut back_edges) = (self.header(), Some(1 - self.back_edge), 0);
        // An exit that is undecided in one iteration may be taken there, whatever a later one would do.
        let mut always_decided = spine.clone();
        loop {
            let known = |values: &FxHashMap<_, Int>, value| {
                values.get(&value).cloned().or_else(|| function.as_int(value))
            };
            let brought = |phi| Some((phi, known(&values, function.resolve(function.sources(phi)[edge?]))?));
            let phis: SmallVec<[_; 8]> = function.phis(block).filter_map(brought).collect();
            if block == self.header() {
                values.clear();
            }
            values.extend(phis);
            for inst in function.insts(block) {
                steps.next()?;
                let result = function.ty(inst).int_width().and_then(|width| {
                    fold_with(*function.op(inst), width, |operand| known(&values, function.resolve(operand)))
                });
                values.extend(result.map(|result| (inst, result)));
            }
            let edges = function.outgoing(block);
            let mut staying = edges.iter().filter(|edge| self.loops.contains(self.id, edge.block));
            let taken = match *function.op(function.terminator(block)) {
                Op::Branch { condition } if let Some(holds) = known(&values, function.resolve(condition)) => {
                    Some(&edges[usize::from(holds.is_zero())])
                }
                _ => {
                    always_decided.retain(|other| *other != block);
                    staying.next().filter(|_| staying.next().is_none())
                }
            };
            (block, edge) = match taken {
                Some(taken) if !self.loops.contains(self.id, taken.block) => {
                    return always_decided.contains(&block).then_some(Evaluation {
                        exit: block,
                        back_edges,
                        values,
                    });
                }
                Some(taken) => (taken.block, Some(taken.index as usize)),
                // Either way leads to the next block that each iteration runs.
                None => {
                    let position = |block| self.dominators.order().position(block);
                    (*spine.iter().find(|&&later| position(later) > position(block))?, None)
                }
            };
            if block == self.header() {
                back_edges = Some(back_edges + 1).filter(|&count| count < iterations)?;
            }
        }
    }

    /// Whether the branch that ends `block` depends only on constants, through the loop's own operations and phis.
    fn has_constant_condition(&self, function: &Function, block: Block) -> bool {
        let Op::Branch { condition } = *function.op(function.terminator(block)) else { return false };
        let (mut needed, mut at) = (SmallVec::<[Value; LARGEST_CONDITION]>::from_slice(&[condition]), 0);
        while let Some(value) = needed.get(at).map(|&value| function.resolve(value)) {
            at += 1;
            let op = function.op(value);
            let is_own = (op.is_pure() || op.is_phi())
                && function.ty(value).is_int()
                && !self.is_invariant(function, value);
            if !is_own
                || needed.len() > LARGEST_CONDITION
                || function.sources(value).len() > LARGEST_CONDITION
            {
                return false;
            }
            function.for_each_operand(value, |operand| {
                if !function.op(operand).is_constant() && !needed.contains(&operand) {
                    needed.push(operand);
                }
            });
        }
        true
    }
}

//! Loop unswitching (Allen and Cocke, 1972): a branch on an invariant condition moves in front of its loop.
//!
//! What one outcome can reach of the loop is copied, and the original keeps the other outcome. If the copied outcome
//! leaves the loop, the copy is only the start of one iteration; and if that has no effect, it all but vanishes and
//! the move is free. Any other copy must fit a budget. With a check gone, more can be [hoisted](super::licm), which
//! may make the next check invariant, so the pipeline runs the two in turn.
//!
//! Time: O(instructions). Changes the control-flow graph.

use midge_analysis::is_well_defined;
use midge_ir::{Block, Function, Module, Op, Type, Value};
use smallvec::SmallVec;

use super::{Form, Hints, Shape, Transformation, with_form};
use crate::loops::common::effects::{LoopEffects, has_no_effect};
use crate::region::{self, RegionCopy};
use crate::size::Goal;
use crate::tuning::unswitch::GROWTH;
use crate::{Changed, Context, edit, require};

/// How many branches of a loop are considered, and how many exits may move out of it in one round.
const MOST_BRANCHES: usize = 6;
/// The most blocks that are copied, and the most that a copy without effects may cost before it is cleaned up.
const MOST_BLOCKS: usize = 12;
const LARGEST_COPY: usize = 64;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let module = context.module;
        let closed =
            form.close(function, |function, shape| Planner { module, form, shape }.plan(function).is_some());
        context.exposed.invariants |= !closed.is_empty();
        for shape in form.innermost_among(closed) {
            unswitch(function, context, Planner { module, form, shape });
        }
        Changed::No
    })
}

type Blocks = SmallVec<[Block; MOST_BLOCKS]>;

/// One condition to move out of a loop.
struct Plan {
    condition: Value,
    /// A block that branches on it.
    block: Block,
    /// The edge that the copy takes out of each such block.
    way: usize,
    /// The blocks that the copy can reach.
    copied: Blocks,
}

#[derive(Clone, Copy)]
struct Planner<'a> {
    module: &'a Module,
    form: &'a Form,
    shape: &'a Shape,
}

fn condition_of(function: &Function, block: Block) -> Option<Value> {
    match *function.op(function.terminator(block)) {
        Op::Branch { condition } => Some(function.resolve(condition)),
        _ => None,
    }
}

impl Planner<'_> {
    fn plan(&self, function: &Function) -> Option<Plan> {
        require(!self.shape.is_huge())?;
        let invariant = |&block: &Block| {
            let condition = condition_of(function, block)?;
            let is_open =
                !function.op(condition).is_constant() && !self.form.defines(function, self.shape, condition);
            (is_open && self.form.loops.innermost(block) == Some(self.shape.id)).then_some((block, condition))
        };
        self.shape.blocks.iter().filter_map(invariant).take(MOST_BRANCHES).find_map(|(block, condition)| {
            let way = usize::from(self.contains(function.outgoing(block)[0].block));
            let plan = Plan { condition, block, way, copied: self.reach(function, condition, way)? };
            let size = region::size(self.module, function, &plan.copied)
                .ok()
                .filter(|&size| size <= LARGEST_COPY)?;
            (plan.copied.contains(&block)
                && (self.is_free(function, &plan) || self.fits_budget(function, &plan, size)))
            .then_some(plan)
        })
    }

    fn contains(&self, block: Block) -> bool {
        self.form.loops.contains(self.shape.id, block)
    }

    /// The blocks of the loop that can run if each branch on `condition` takes edge number `way`, unless they are many.
    fn reach(&self, function: &Function, condition: Value, way: usize) -> Option<Blocks> {
        let (mut reached, mut at) = (Blocks::from_slice(&[self.shape.header]), 0);
        while let Some(&block) = reached.get(at) {
            let is_decided = condition_of(function, block) == Some(condition);
            for (index, to) in function.successors(block).enumerate() {
                if (index == way || !is_decided) && self.contains(to) && !reached.contains(&to) {
                    (reached.len() < MOST_BLOCKS).then(|| reached.push(to))?;
                }
            }
            at += 1;
        }
        Some(reached)
    }

    /// Whether the copy runs straight to one exit, with no effect on the way.
    fn is_free(&self, function: &Function, plan: &Plan) -> bool {
        !self.contains(function.outgoing(plan.block)[plan.way].block)
            && plan.copied.iter().all(|&block| {
                (block == plan.block || function.outgoing(block).len() == 1)
                    && function.insts(block).all(|inst| has_no_effect(self.module, function, inst))
            })
    }

    fn fits_budget(&self, function: &Function, plan: &Plan, size: usize) -> bool {
        let (module, shape) = (self.module, self.shape);
        let growth = || {
            let kept =
                region::size(module, function, &self.reach(function, plan.condition, 1 - plan.way)?).ok()?;
            Some((size + kept).saturating_sub(region::size(module, function, &shape.blocks).ok()?))
        };
        shape.is_innermost()
            && shape.goal(module, function) == Goal::Speed
            && Hints::of(module, function, shape.latch).allow(Transformation::Version)
            && growth().is_some_and(|growth| growth <= GROWTH)
            && !shape.insts(function).any(|inst| matches!(function.op(inst), Op::Call { .. }))
    }
}

fn unswitch(function: &mut Function, context: &Context, planner: Planner) {
    let (module, shape) = (planner.module, planner.shape);
    let mut preheader = shape.preheader;
    for _ in 0..MOST_BRANCHES {
        let Some(plan) = planner.plan(function) else { break };
        context.remarks.done(function, function.terminator(plan.block), || {
            "moved this test in front of the loop".to_owned()
        });
        let (test, edges) =
            (function.terminator(preheader), [0, 1].map(|way| function.outgoing(plan.block)[way]));
        // The loop might never have branched on a condition that is poison.
        let is_safe = is_well_defined(module, function, plan.condition)
            || LoopEffects::of(module, function, planner.form, shape)
                .is_guaranteed(function.terminator(plan.block));
        let condition = if is_safe {
            plan.condition
        } else {
            function.insert_op(test, Op::Freeze { value: plan.condition }, Type::BOOL)
        };

        let is_decided = |&block: &Block| condition_of(function, block) == Some(plan.condition);
        let decided: Vec<Block> = shape.blocks.iter().copied().filter(is_decided).collect();
        let copy = RegionCopy::deciding(function, module, &plan.copied, |block| {
            decided.contains(&block).then_some(plan.way)
        });
        let sources = edit::phi_sources(function, preheader, 0);
        let rest = function.split_edge(preheader, 0);
        edit::branch_off(function, preheader, condition, copy.block(shape.header), &sources);
        function.swap_edges(preheader, 0, plan.way);
        (0..2).for_each(|way| function.set_weight(preheader, way, edges[way].weight));
        for block in decided {
            edit::keep_only_edge(function, block, 1 - plan.way);
            if !planner.contains(function.outgoing(block)[0].block) {
                function.set_loop_id(block, None);
            }
        }
        preheader = rest;
        // The loop's `Shape` is still valid only if the removed edge was an exit.
        if planner.contains(edges[plan.way].block) {
            break;
        }
    }
}

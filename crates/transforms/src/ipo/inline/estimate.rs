//! What a callee costs at one call, where the arguments make part of it vanish.
//!
//! Loads and stores through a pointer to a stack slot of the caller are free, since SROA removes them. If a constant argument
//! decides a branch, the callee is walked with it, and only what stays live and does not fold is counted.
//!
//! Time: O(callee) once, then O(threshold + blocks) for each call with such a constant.

use midge_analysis::is_in_slot;
use midge_ir::{Block, Constant, EntityRef, Function, Int, Op, Predicate, Value, eval};
use smallvec::{SmallVec, smallvec};

use super::{CallSite, CostModel};

/// No larger callee is examined.
const LARGEST: usize = 300;

/// How a function uses each parameter, as far as that says what a known argument would save.
pub(super) type ParamUses = SmallVec<[ParamUse; 6]>;

#[derive(Clone, Copy, Debug)]
pub(super) struct ParamUse {
    /// The number of accesses through it, if all its uses are accesses at fixed offsets.
    accesses: Option<u32>,
    /// Whether a branch or an indirect call depends on it and on constants alone.
    steers: bool,
    /// Whether it is the callee of an indirect call.
    is_called: bool,
}

fn param_uses(function: &Function) -> ParamUses {
    let mut param_uses: ParamUses =
        smallvec![ParamUse { accesses: Some(0), steers: false, is_called: false }; function.params().len()];
    // For each value, the one parameter that it is computed from.
    let mut origins = function.value_table::<Option<u16>>();
    function.params().iter().zip(0..).for_each(|(&param, index)| origins[param] = Some(index));
    for inst in function.all_insts() {
        let op = *function.op(inst);
        let (mut origin, mut is_mixed) = (None, false);
        function.for_each_operand(inst, |operand| {
            is_mixed |= origins[operand].is_none() && !function.op(operand).is_constant();
            let Some(index) = origins[operand] else { return };
            origin = Some(index);
            let param_use = &mut param_uses[usize::from(index)];
            param_use.is_called |= matches!(op, Op::Call { callee, .. } if callee == operand);
            param_use.steers |= param_use.is_called || matches!(op, Op::Branch { .. } | Op::Switch { .. });
            param_use.accesses = match op {
                Op::Address { scale: 0, .. } | Op::Compare { .. } | Op::Branch { .. } => param_use.accesses,
                Op::Store { value, .. } if value == operand => None,
                Op::Load { .. } | Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. } => {
                    param_use.accesses.map(|count| count + 1)
                }
                _ => None,
            };
        });
        origins[inst] = origin.filter(|_| op.is_pure() && (!is_mixed || matches!(op, Op::Select { .. })));
    }
    param_uses
}

/// Whether inlining `site` may let SROA remove a stack slot that it passes. That is so if the callee is a leaf, or if it only
/// loads and stores through the slot and allocates on the heap, since the allocation may then be removed too.
pub(super) fn frees_slot(&CallSite { caller, call, callee, .. }: &CallSite) -> bool {
    let Op::Call { operands, .. } = *caller.op(call) else { return false };
    let summary = callee.summary;
    let is_only_accessed = |index: usize| {
        summary.allocates
            && summary.size <= LARGEST
            && summary
                .param_uses
                .get(|| param_uses(callee.body))
                .get(index)
                .is_some_and(|used| used.accesses.is_some())
    };
    let mut arguments = caller.list(operands).iter().enumerate();
    arguments.any(|(index, &argument)| {
        is_in_slot(caller, argument) && (summary.is_leaf || is_only_accessed(index))
    })
}

/// Whether `site` passes a function that its callee calls.
pub(super) fn reveals_callee(&CallSite { module, caller, call, callee, .. }: &CallSite) -> bool {
    let Op::Call { operands, .. } = *caller.op(call) else { return false };
    let is_function =
        |argument| caller.as_global(argument).is_some_and(|it| module.globals[it].signature().is_some());
    let is_called = |index: usize| {
        let param_uses = || callee.summary.param_uses.get(|| param_uses(callee.body));
        callee.summary.size <= LARGEST && param_uses().get(index).is_some_and(|used| used.is_called)
    };
    caller
        .list(operands)
        .iter()
        .enumerate()
        .any(|(index, &argument)| is_function(argument) && is_called(index))
}

impl CostModel {
    /// What a copy of the callee would cost at `site`. Counting may stop once that is known to be within `threshold`,
    /// or over it.
    pub(super) fn cost_at(&self, site: &CallSite, threshold: u32) -> u32 {
        let (caller, body, summary) = (site.caller, site.callee.body, site.callee.summary);
        let Op::Call { operands, .. } = *caller.op(site.call) else { return summary.cost };
        let arguments = caller.list(operands);
        let is_slot = |argument| is_in_slot(caller, argument);
        let is_known = |&argument: &Value| caller.op(argument).is_constant() || is_slot(argument);
        if summary.cost <= threshold || summary.size > LARGEST || !arguments.iter().any(is_known) {
            return summary.cost;
        }
        let paired = || arguments.iter().copied().zip(summary.param_uses.get(|| param_uses(body)));
        let accesses: u32 = paired()
            .filter(|&(argument, _)| is_slot(argument))
            .filter_map(|(_, param_use)| param_use.accesses)
            .sum();
        let credit = self.instruction.saturating_mul(accesses);
        let is_steered =
            paired().any(|(argument, param_use)| param_use.steers && caller.op(argument).is_constant());
        match is_steered && !summary.is_irreducible {
            true => self.live_cost(site, arguments, threshold.saturating_add(credit)),
            false => summary.cost,
        }
        .saturating_sub(credit)
    }

    /// The cost of what the constants among `arguments` leave of the callee, counted until it exceeds `limit`.
    fn live_cost(&self, site: &CallSite, arguments: &[Value], limit: u32) -> u32 {
        let body = site.callee.body;
        let mut known = Known { body, values: SmallVec::new() };
        let constants = body
            .params()
            .iter()
            .zip(arguments)
            .filter_map(|(&param, &argument)| Some((param, site.caller.as_constant(argument)?)));
        known.values.extend(constants);
        // For each block, how many live edges enter it, and the position of the last.
        let mut arrivals: SmallVec<[(u32, u32); 64]> = smallvec![(0, 0); body.block_bound()];
        let mut total = 0u32;
        for block in body.blocks() {
            if block != body.entry() && arrivals[block.index()].0 == 0 {
                continue;
            }
            let mut cost = 0u32;
            for inst in body.insts(block) {
                match known.evaluate(site, inst, block, arrivals[block.index()]) {
                    Some(constant) => known.values.push((inst, constant)),
                    None if known.edge_taken(inst).is_some() => {}
                    None => cost = cost.saturating_add(self.statement_cost(site.module, body, inst)),
                }
            }
            total =
                total.saturating_add(self.discounted(cost, site.callee.summary.throw_blocks.contains(block)));
            if total > limit {
                break;
            }
            let edges = body.outgoing(block);
            for edge in known.edge_taken(body.terminator(block)).map_or(edges, |taken| &edges[taken..=taken])
            {
                arrivals[edge.block.index()] = (arrivals[edge.block.index()].0 + 1, edge.index);
            }
        }
        total
    }
}

/// The values of a callee that are constants at one call. There are few.
struct Known<'a> {
    body: &'a Function,
    values: SmallVec<[(Value, Constant); 8]>,
}

impl Known<'_> {
    fn has(&self, value: Value) -> bool {
        self.body.op(value).is_constant() || self.values.iter().any(|&(other, _)| other == value)
    }

    fn get(&self, value: Value) -> Option<Constant> {
        let found = self.values.iter().rev().find(|&&(other, _)| other == value);
        found.map(|(_, constant)| constant.clone()).or_else(|| self.body.as_constant(value))
    }

    fn evaluate(
        &self,
        site: &CallSite,
        inst: Value,
        block: Block,
        (arrivals, position): (u32, u32),
    ) -> Option<Constant> {
        let (body, op) = (self.body, self.body.op(inst));
        let mut is_constant = op.is_pure();
        op.visit_inline(|operand| is_constant = is_constant && self.has(operand));
        match *op {
            Op::Phi { .. } if arrivals == 1 && body.predecessors(block).all(|from| from < block) => {
                self.get(body.sources(inst)[position as usize])
            }
            Op::Select { condition, if_true, if_false, .. } => {
                self.get(if self.get(condition)?.as_int()?.is_one() { if_true } else { if_false })
            }
            _ if !is_constant => None,
            // The address of a global is hardly ever null.
            Op::Compare { predicate, lhs, rhs, .. }
                if *body.op(rhs) == Op::Zero && self.get(lhs) != self.get(rhs) =>
            {
                Some(Int::from_bool(predicate == Predicate::Ne).into())
            }
            _ => eval::fold(&site.module.types, op, body.ty(inst), |operand| self.get(operand)),
        }
    }

    /// The edge that `inst` takes, if it is a branch or switch that is decided.
    fn edge_taken(&self, inst: Value) -> Option<usize> {
        match *self.body.op(inst) {
            Op::Branch { condition } => Some(usize::from(self.get(condition)?.as_int()?.is_zero())),
            Op::Switch { value, cases } => {
                let value = self.get(value)?.as_int().cloned();
                Some(
                    self.body
                        .list(cases)
                        .iter()
                        .position(|&case| self.body.as_int(case) == value)
                        .map_or(0, |at| at + 1),
                )
            }
            _ => None,
        }
    }
}

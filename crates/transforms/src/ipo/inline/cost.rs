//! The inliner's cost model, which decides which calls are worth inlining.

use midge_analysis::{
    Aliases, CallEffects, Heat, NullSize, ObjectSizes, intrinsic_name, is_free, is_in_slot,
};
use midge_ir::{Attribute, Block, EntitySet, Fortified, Function, Module, Op, Value};

use super::Callee;
use super::estimate::{frees_slot, reveals_callee};
use crate::size::Goal;

/// A call that could be inlined.
#[derive(Clone, Copy)]
pub struct CallSite<'a> {
    /// The module.
    pub module: &'a Module,
    /// The function that makes the call.
    pub caller: &'a Function,
    /// The call.
    pub call: Value,
    /// The function that is called.
    pub callee: Callee<'a>,
    /// Whether the call lies on an error path: one that leads only to a throw, or is marked unlikely.
    pub is_cold: bool,
    /// Whether it lies among the blocks of a loop.
    pub is_in_loop: bool,
    /// How often it ran, if there is a profile.
    pub heat: Option<Heat>,
    /// How many instructions it is worth adding to save the call, by the module's [ranking](super::Ranking). It is zero for
    /// most calls, and for all before the late phase.
    pub allowance: u32,
}

/// Decides about the calls for which `alwaysinline` and `noinline` do not.
pub trait InlinePolicy: Sync {
    /// What a copy of `function` costs. This becomes its [summary](super::Summary)'s cost.
    fn cost(&self, module: &Module, function: &Function, throw_blocks: &EntitySet<Block>) -> u32;

    /// Whether to inline `site`.
    fn should_inline(&self, site: &CallSite) -> bool;

    /// Whether to inline only the fast path of a callee that was refused: its first tests, and the short paths from them to a
    /// return. `size` is the fast path's number of instructions, divided by the probability that a call stays within it.
    fn should_inline_fast_path(&self, _site: &CallSite, _size: u32) -> bool {
        false
    }

    /// Why [`Self::should_inline`] answers as it does, for a remark.
    fn explain(&self, site: &CallSite) -> String {
        format!("so the policy decides, at a cost of {}", site.callee.summary.cost)
    }
}

/// The default policy: a cost for each statement, and a threshold for their sum.
#[derive(Clone, Debug)]
pub struct CostModel {
    /// The cost of arithmetic, a load, a store or a branch. Field access and building aggregates are free.
    pub instruction: u32,
    /// The cost of a direct call that may return.
    pub call: u32,
    /// The cost of a call that cannot, whatever its arguments.
    pub final_call: u32,
    /// The cost of an indirect call.
    pub indirect_call: u32,
    /// The cost of a backward branch.
    pub backward_branch: u32,
    /// The cost of a landing pad that catches. One that only cleans up is an ordinary instruction.
    pub catch: u32,
    /// What the costs in a block that leads only to a throw are divided by.
    pub throw_discount: u32,
    /// The most that a callee may cost.
    pub threshold: u32,
    /// The same for a callee with `inlinehint`.
    pub hinted_threshold: u32,
    /// The same on an error path, for a `cold` callee, or in an `optsize` caller.
    pub cold_threshold: u32,
    /// The same for a call that is [hot](Heat::Hot) in a profile.
    pub hot_threshold: u32,
    /// The same for a call that is [cold](Heat::Cold) in a profile, but is not on an error path.
    pub unused_threshold: u32,
    /// The same in a `minsize` caller, where a copy may be hardly larger than the call.
    pub minsize_threshold: u32,
    /// The same for a function's only call, after which the function is deleted. No cost is counted beyond this threshold.
    pub only_call_threshold: u32,
    /// Added to the threshold for a call in a loop.
    pub loop_bonus: u32,
    /// Added if the callee returns an aggregate.
    pub aggregate_bonus: u32,
    /// Added for each argument that is a constant.
    pub constant_bonus: u32,
    /// Added for each argument that points to one of the caller's stack slots, which SROA may then promote, and once more
    /// if the callee allocates and passes that slot to no call.
    pub slot_bonus: u32,
    /// Added once if there is such an argument and the callee makes no calls, so that no call keeps the slot in memory.
    pub leaf_bonus: u32,
    /// Added once if the callee asks for the size of an object that the caller knows, so that a fortified call in it
    /// would be checked.
    pub size_check_bonus: u32,
    /// Added once if the call passes a function that the callee calls, so that the copy is specialised for that function.
    pub callback_bonus: u32,
}

impl CostModel {
    /// The parameters that measurement has favoured.
    pub const DEFAULT: Self = Self {
        instruction: 5,
        call: 25,
        final_call: 50,
        indirect_call: 35,
        backward_branch: 20,
        catch: 100,
        throw_discount: 2,
        threshold: 125,
        hinted_threshold: 225,
        cold_threshold: 25,
        hot_threshold: 2_000,
        unused_threshold: 60,
        minsize_threshold: 5,
        only_call_threshold: 5_000,
        loop_bonus: 100,
        aggregate_bonus: 25,
        constant_bonus: 5,
        slot_bonus: 10,
        leaf_bonus: 75,
        size_check_bonus: 200,
        callback_bonus: 200,
    };

    /// The cost of `inst`, in a function whose blocks are numbered in reverse postorder.
    pub fn statement_cost(&self, module: &Module, function: &Function, inst: Value) -> u32 {
        let backward =
            |block: Block| u32::from(function.successors(block).any(|to| to <= block)) * self.backward_branch;
        let looping = || function.block_of(inst).map_or(0, backward);
        match *function.op(inst) {
            Op::Jump => looping(),
            ref op if is_free(op) => 0,
            Op::Branch { .. } => self.instruction.saturating_add(looping()),
            Op::Switch { cases, .. } => {
                self.instruction.saturating_mul(cases.len() as u32 + 1).saturating_add(looping())
            }
            Op::LandingPad { clauses, .. }
                if function.list(clauses).iter().any(|&clause| function.ty(clause).is_pointer()) =>
            {
                self.catch
            }
            Op::Fill { byte, .. } if *function.op(byte) == Op::Undef => 0,
            Op::Copy { .. } | Op::Fill { .. } => self.instruction.saturating_mul(2),
            Op::Call { callee, operands, signature, .. } => {
                let arguments = self.instruction.saturating_mul(operands.len() as u32);
                match function.as_global(callee) {
                    _ if CallEffects::of(module, function, callee, signature)
                        .flags
                        .has(Attribute::NoReturn) =>
                    {
                        self.final_call
                    }
                    _ if let Some(name) = intrinsic_name(module, function, callee) => {
                        if name.starts_with(b"objectsize") { 0 } else { self.instruction }
                    }
                    // Inlining reveals the object's size, after which most of these become plain copies and fills.
                    Some(global)
                        if Fortified::named(module.globals[global].name.bytes())
                            .is_some_and(|check| check.plain.starts_with("mem")) =>
                    {
                        self.instruction.saturating_mul(2)
                    }
                    Some(_) => self.call.saturating_add(arguments),
                    None => self.indirect_call.saturating_add(arguments),
                }
            }
            _ => self.instruction,
        }
    }
}

impl InlinePolicy for CostModel {
    fn cost(&self, module: &Module, function: &Function, throw_blocks: &EntitySet<Block>) -> u32 {
        let mut total = 0u32;
        for block in function.blocks() {
            let cost = function
                .insts(block)
                .fold(0u32, |sum, inst| sum.saturating_add(self.statement_cost(module, function, inst)));
            total = total.saturating_add(self.discounted(cost, throw_blocks.contains(block)));
            if total > self.only_call_threshold {
                return u32::MAX;
            }
        }
        total
    }

    fn should_inline(&self, site: &CallSite) -> bool {
        self.threshold_at(site).is_ok_and(|threshold| self.cost_at(site, threshold) <= threshold)
    }

    fn should_inline_fast_path(&self, site: &CallSite, size: u32) -> bool {
        size <= site.allowance
    }

    fn explain(&self, site: &CallSite) -> String {
        let threshold = self.threshold_at(site);
        match (threshold.map_or(0, |threshold| self.cost_at(site, threshold)), threshold) {
            (_, Err(objection)) => objection.into(),
            (u32::MAX, Ok(threshold)) => format!("its cost is far over the threshold of {threshold}"),
            (cost, Ok(threshold)) => {
                let relation = if cost <= threshold { "within" } else { "over" };
                let note = match () {
                    _ if threshold >= self.only_call_threshold => " for an only call",
                    _ if Goal::of(site.module, site.caller) != Goal::Speed => " for small code",
                    _ if site.heat == Some(Heat::Hot) => " for a hot call",
                    _ if self.frequent_threshold(site) > self.threshold => " for a frequent call",
                    _ if threshold < self.threshold || site.heat == Some(Heat::Cold) => " for a cold call",
                    _ => "",
                };
                format!("its cost of {cost} is {relation} the threshold of {threshold}{note}")
            }
        }
    }
}

impl CostModel {
    pub(super) fn discounted(&self, cost: u32, is_on_error_path: bool) -> u32 {
        if is_on_error_path { cost / self.throw_discount.max(1) } else { cost }
    }

    fn frequent_threshold(&self, site: &CallSite) -> u32 {
        site.allowance.saturating_mul(self.instruction)
    }

    /// The most that the callee may cost at `site`, or why no cost is low enough.
    fn threshold_at(&self, site: &CallSite) -> Result<u32, &'static str> {
        let CallSite { module, caller, call, callee, is_cold, is_in_loop, heat, .. } = *site;
        let (summary, Op::Call { operands, signature, .. }) = (callee.summary, *caller.op(call)) else {
            return Err("this is no call");
        };
        let flags = module.function_attributes(callee.body.signature).flags
            | module.function_attributes(signature).flags;
        let is_hinted = flags.has(Attribute::InlineHint);
        match () {
            _ if summary.grows_stack => return Err("it allocates on the stack as it runs"),
            _ if summary.is_recursive => return Err("it is recursive"),
            _ if !summary.returns && !is_hinted => return Err("it never returns"),
            _ => {}
        }
        let goal = Goal::of(module, caller);
        let wants_size = flags.has(Attribute::Cold) || goal == Goal::Small;
        // A call on an error path that the profile shows to be cold is not inlined, so its caller stays small enough to be.
        let is_avoided = is_cold && heat == Some(Heat::Cold);
        let bonus = |&argument: &Value| match () {
            _ if caller.op(argument).is_constant() => self.constant_bonus,
            _ if is_in_slot(caller, argument) => self.slot_bonus,
            _ => 0,
        };
        let threshold = match () {
            _ if callee.has_one_call && !flags.has(Attribute::Cold) && !is_avoided => {
                self.only_call_threshold
            }
            _ if goal == Goal::Smallest => self.minsize_threshold,
            _ if wants_size || is_cold && !is_avoided => self.cold_threshold,
            _ => {
                let base = match heat {
                    Some(Heat::Hot) => self.hot_threshold,
                    Some(Heat::Cold) if is_avoided => self.cold_threshold,
                    Some(Heat::Cold) => self.unused_threshold,
                    Some(Heat::Warm) | None => {
                        let base = if is_hinted { self.hinted_threshold } else { self.threshold };
                        base.saturating_add(if is_in_loop { self.loop_bonus } else { 0 })
                    }
                };
                let base = base.max(self.frequent_threshold(site)).saturating_add(match () {
                    _ if !frees_slot(site) => 0,
                    _ if summary.is_leaf => self.leaf_bonus,
                    _ => self.slot_bonus,
                });
                let base = base.saturating_add(if reveals_size(site) { self.size_check_bonus } else { 0 });
                let base = base.saturating_add(if reveals_callee(site) { self.callback_bonus } else { 0 });
                let result = if caller.ty(call).is_aggregate() { self.aggregate_bonus } else { 0 };
                caller.list(operands).iter().map(bonus).fold(base.saturating_add(result), u32::saturating_add)
            }
        };
        Ok(threshold.saturating_add(self.statement_cost(module, caller, call)))
    }
}

/// Whether `site` passes an object of known size for a parameter whose size its callee asks for.
fn reveals_size(&CallSite { module, caller, call, callee, .. }: &CallSite) -> bool {
    let Op::Call { operands, .. } = *caller.op(call) else { return false };
    callee.summary.measured_params.iter().filter_map(|&index| caller.list(operands).get(index as usize)).any(
        |&argument| {
            ObjectSizes { aliases: &Aliases::new(module), null: NullSize::Unknown }
                .is_in_sized_object(caller, argument)
        },
    )
}

//! Inlining.
//!
//! Callees are finished before their callers, so each call is weighed against a [`Summary`] in constant time.
//! The callee is copied through the [algebraic rules](crate::rules), so code that the arguments make dead is
//! never copied. Calls that come in with a copy are looked at in turn, since they may have become direct.
//! A call that is not inlined gets the attributes that are inferred for its callee.
//!
//! A callee is inlined if its cost is within a threshold. In the late phase, a [`Ranking`] of the whole module raises the
//! threshold of the most frequent calls, and lets them inline a callee's fast path alone (partial inlining).
//!
//! In a chain of functions that each inline the last, the same code would be copied at every link. So the chain is limited for
//! a large body. At the limit an ordinary call stays, and an `alwaysinline` one is left to the function that ends the
//! chain, which expands the rest from the top down.
//!
//! Time: O(instructions + instructions copied). Growth is capped, except for `alwaysinline`, which must be honoured.
//! Changes the control-flow graph, and may change the caller's attributes.

mod annotate;
mod attributes;
mod copy;
mod cost;
mod estimate;
mod fast_path;
mod legality;
mod locations;
mod memo;
mod nesting;
mod ranking;
mod remarks;
mod scopes;
mod site;
mod summary;
mod unwind;

use std::collections::VecDeque;

use midge_analysis::{BlockCounts, BlockWeights, CallEffects, Heat, cold_blocks};
use midge_ir::{Attribute, Block, Bounds, Function, Global, Kinds, Op, Value};
use rustc_hash::FxHashMap;

pub use cost::{CallSite, CostModel, InlinePolicy};
use nesting::Nesting;
pub use ranking::{Hotness, Ranking};
use remarks::Fate;
pub use summary::Summary;

use crate::tuning::inline::{CALLEE_ALLOWANCE, LARGEST_WRAPPER, LEAST_SLOW_PATH};
pub use crate::{Callee, Callees};
use crate::{Changed, Context, bounds_marks, edit};

/// A function may always grow by this many instructions, and beyond that by [`GROWTH_FACTOR`] times its size.
const GROWTH_ALLOWANCE: usize = 10_000;
const GROWTH_FACTOR: usize = 8;
/// How many copies deep an ordinary call may lie and still be inlined.
const DEEPEST: usize = 32;
/// A body of more than [`LARGE`] instructions is copied through a chain of at most this many callers.
const LONGEST_CHAIN: u32 = 16;
const LARGE: usize = 100;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    inline_calls(function, context, Scope::Profitable)
}

/// Inlines only the calls that are marked `alwaysinline`.
pub fn run_required(function: &mut Function, context: &mut Context) -> Changed {
    inline_calls(function, context, Scope::Required)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Required,
    Profitable,
}

/// A call to look at.
#[derive(Clone, Copy)]
struct Candidate {
    call: Value,
    /// Whether it lies in a block that leads only to a throw.
    is_cold: bool,
    is_in_loop: bool,
    heat: Option<Heat>,
    allowance: u32,
    /// Whether it is the call that a fast path falls back on.
    is_slow_way: bool,
    /// How many copies it lies in.
    depth: usize,
    /// What the call that this copy replaced said of bounds checks.
    outer: Bounds,
}

fn inline_calls(function: &mut Function, context: &mut Context, scope: Scope) -> Changed {
    let (module, Some(callees)) = (context.module, context.callees) else { return Changed::No };
    let mut frequent_room = context.hotness.map_or(0, |hotness| hotness.room);
    let mut queue = find_calls(function, context, callees);
    let mut room = GROWTH_ALLOWANCE + GROWTH_FACTOR * function.value_bound();
    let mut growth = FxHashMap::<Global, usize>::default();
    let mut nesting = Nesting::default();
    // A callee does not count as called once if the function that calls it will be copied into all its own callers.
    let will_be_copied = module.function_attributes(function.signature).has(Attribute::AlwaysInline);
    let slow_paths = if queue.is_empty() { Vec::new() } else { slow_paths(function, context) };
    let mut inliner = site::Inliner::new(module);
    let (mut changed, version) = (Changed::No, function.graph_version().clone());

    while let Some(candidate) = queue.pop_front() {
        let Candidate { call, is_cold, is_in_loop, heat, allowance, is_slow_way, depth, outer } = candidate;
        nesting.leave_to(depth);
        function.resolve_operands(call);
        bounds_marks::inherit(function, module, call, outer);
        let Op::Call { callee: target, signature, .. } = *function.op(call) else { continue };
        if let Some((global, callee)) =
            function.as_global(target).and_then(|global| Some((global, callees.get(global)?)))
        {
            let is_fresh = global != function.global() && !nesting.contains(global);
            let is_large = callee.summary.size > LARGE;
            let ends_chain = is_large && callee.body.inlining_depth >= LONGEST_CHAIN;
            let is_slow_path = callee.summary.size > LEAST_SLOW_PATH && slow_paths.contains(&call);
            let has_one_call = callee.has_one_call && depth == 0 && !will_be_copied && !is_slow_path;
            let callee = Callee { has_one_call, ..callee };
            let allowance = if frequent_room > 0 { allowance } else { 0 };
            let site =
                CallSite { module, caller: function, call, callee, is_cold, is_in_loop, heat, allowance };
            let size = callee.summary.size + callee.summary.landing_pads * unwind::clauses(function, call);
            let has_room = size <= room
                && !ends_chain
                && depth <= DEEPEST
                && growth.get(&global).is_none_or(|&added| added < CALLEE_ALLOWANCE);
            let demand = site.demand();
            if demand == Some(true) && ends_chain && context.may_defer_inlining {
                continue;
            }
            let verdict = match demand {
                _ if !is_fresh => false,
                Some(demanded) => demanded,
                None => scope == Scope::Profitable && has_room && context.policy.should_inline(&site),
            };
            let may_copy_part = allowance > 0 && !verdict && is_fresh && demand.is_none() && has_room;
            let part = may_copy_part
                .then(|| callee.fast_path(module))
                .flatten()
                .filter(|path| context.policy.should_inline_fast_path(&site, path.equivalent_size() as u32));
            let verdict = verdict || part.is_some();
            let is_inlined = verdict && site.obstacle().is_none();
            if context.remarks.are_wanted() && !is_slow_way && (verdict || scope == Scope::Profitable) {
                let fate = match () {
                    _ if is_inlined && part.is_some() => Fate::Partly,
                    _ if is_inlined => Fate::Inlined,
                    _ if verdict => Fate::Impossible,
                    _ if !is_fresh => Fate::Recursive,
                    _ if !has_room => Fate::Crowded,
                    _ => Fate::Refused,
                };
                remarks::make(context, &site, fate);
            }
            if is_inlined {
                let runs_once = scope == Scope::Profitable && depth == 0 && !is_in_loop && !is_cold;
                let added = part.map_or(size, |path| path.size);
                room = room.saturating_sub(added);
                if allowance > 0
                    && demand.is_none()
                    && !context.policy.should_inline(&CallSite { allowance: 0, ..site })
                {
                    frequent_room = frequent_room.saturating_sub(added);
                }
                if is_large && part.is_none() {
                    function.inlining_depth = function.inlining_depth.max(callee.body.inlining_depth + 1);
                }
                nesting.enter(global);
                callees.inlined(global);
                let (depth, outer) = (depth + 1, Bounds::of(module, signature));
                let before = function.value_bound();
                let calls = inliner.inline(function, call, callee, part);
                for &(call, leads_to_throw) in calls.iter().rev() {
                    queue.push_front(Candidate {
                        call,
                        is_cold: is_cold || leads_to_throw,
                        is_in_loop,
                        // A call that is hot here was hot in the callee too, and has been weighed there.
                        heat: heat.min(Some(if leads_to_throw { Heat::Cold } else { Heat::Warm })),
                        // A callee makes only some of its calls each time.
                        allowance: if leads_to_throw { 0 } else { allowance / 2 },
                        is_slow_way: part.is_some()
                            && matches!(*function.op(call), Op::Call { callee, .. } if callee == target),
                        depth,
                        outer,
                    });
                }
                *growth.entry(global).or_default() += function.value_bound() - before;
                if runs_once {
                    inliner.mark_scopes(function, callee);
                }
                changed = Changed::Yes;
                continue;
            }
            if scope == Scope::Profitable {
                changed |= annotate::annotate(function, module, callees, call, callee);
            }
        }
        if let (Scope::Profitable, &Op::Call { callee, signature, .. }) = (scope, function.op(call)) {
            let effects = CallEffects::of(module, function, callee, signature);
            changed |= edit::remove_impossible_exits(function, module, call, effects);
        }
    }
    if *function.graph_version() != version {
        edit::prune_unreachable(function, &mut context.analyses);
    }
    function.sweep();
    changed
}

/// The instructions that run only conditionally, if `function` is small and has several callers. An example is the call that
/// frees an object when its reference count reaches zero. A large callee inlined there would keep `function` from being inlined.
fn slow_paths(function: &Function, context: &mut Context) -> Vec<Value> {
    if !context.has_many_calls || function.instructions().nth(LARGEST_WRAPPER).is_some() {
        return Vec::new();
    }
    let dominators = context.analyses.dominators(function);
    let returns = |&block: &Block| matches!(function.op(function.terminator(block)), Op::Return { .. });
    let is_avoidable =
        |&block: &Block| function.blocks().filter(returns).any(|exit| !dominators.dominates(block, exit));
    function.blocks().filter(is_avoidable).flat_map(|block| function.insts(block)).collect()
}

fn find_calls(function: &Function, context: &mut Context, callees: &dyn Callees) -> VecDeque<Candidate> {
    let is_call = |&inst: &Value| matches!(function.op(inst), Op::Call { .. });
    let is_known = |inst| matches!(*function.op(inst), Op::Call { callee, .. } if function.as_global(callee).is_some_and(|global| callees.get(global).is_some()));
    if !function.may_have(Kinds::CALL) || !function.values().any(is_known) {
        return VecDeque::new();
    }
    let order = context.analyses.order(function);
    let throwing = cold_blocks(function, &order);
    let counts = BlockCounts::new(context.module, function, &mut context.analyses);
    // Only the first run of the inliner uses the ranking. A second would inline the fast path again, at the slow path's call.
    let hotness = context.hotness.take();
    let weights = hotness.map(|it| (it, BlockWeights::new(context.module, function, &mut context.analyses)));
    let in_block = |(block, cycle): (_, Option<_>)| {
        let heat = counts.as_ref().map(|counts| counts.heat(block));
        // An unlikely path may still be taken often.
        let is_cold = throwing.contains(block) && heat <= Some(Heat::Cold);
        let weights = weights.as_ref().filter(|_| !is_cold && heat != Some(Heat::Cold));
        let allowance = weights.map_or(0, |(hotness, weights)| hotness.allowance(weights.of(block)));
        function.insts(block).filter(is_call).map(move |call| Candidate {
            call,
            is_cold,
            is_in_loop: cycle.is_some(),
            heat,
            allowance,
            is_slow_way: false,
            depth: 0,
            outer: Bounds::Inherited,
        })
    };
    order.with_cycles(function).flat_map(in_block).collect()
}

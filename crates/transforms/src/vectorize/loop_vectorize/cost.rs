//! The cost model, which chooses the number of lanes.
//!
//! The vector loop is as wide as is cheapest for each iteration, within limits on its size and on the registers that one
//! value takes. If that leaves many iterations over, a narrower vector loop follows.

use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{BinaryOp, CastOp, Intrinsic, Type};

use super::carried::Role;
use super::dependence::MOST_LANES;
use super::graph::{Kind, NodeId, bits};
use super::narrow::lane_holding;
use super::plan::Plan;
use super::streams::{Direction, Group, Layout};
use super::transfer::is_riffled;
use crate::loops::{Hints, Shape};
use crate::tuning::loop_vectorize::{LEAVES_MANY, MOST_INTERLEAVED, MOST_REGISTERS};
use crate::vectorize::common::cost::{operation_cost, scalar_operation_cost, varied_shift_cost};
use crate::vectorize::common::refusal::{Planned, Refusal};
use crate::vectorize::common::target::Target::{Neon, Sse2};

/// Counting and branching, in each iteration.
const LOOP_OVERHEAD: u32 = 2;
/// How long a floating-point sum keeps the next one waiting.
const SUM_LATENCY: u32 = 12;

/// The lanes of each vector loop.
pub(super) fn choose(plan: &Plan, shape: &Shape, hints: &Hints) -> Planned<Vec<u32>> {
    let iterations = known_iterations(plan, shape);
    let most = iterations.unwrap_or(u64::MAX).min(plan.dependences.most_lanes.into());
    let choices =
        (1..=MOST_LANES.ilog2()).map(|power| 1 << power).take_while(|&lanes| u64::from(lanes) <= most);
    let choices: Vec<(u32, u32)> = choices.map(|lanes| (lanes, vector_cost(plan, lanes))).collect();
    let &narrowest = choices.first().ok_or(Refusal::FewIterations)?;
    if plan.work.results().next().is_none() {
        return Err(Refusal::NoGain);
    }
    let interleave = hints.get("interleave.count").filter(|&count| count > 0);
    if let Some(width @ 2..) = hints.get("vectorize.width") {
        let asked = width.saturating_mul(interleave.unwrap_or(1));
        return Ok(vec![choices.iter().rfind(|choice| u64::from(choice.0) <= asked).unwrap_or(&narrowest).0]);
    }

    let widest = widest_lane(plan);
    let registers = |lanes| plan.target.registers(lanes, widest);
    let is_better = |(lanes, cost): (u32, u32), (best_lanes, best_cost): (u32, u32)| {
        let (cost_each, best_each) = (cost * best_lanes, best_cost * lanes);
        let is_small = match interleave {
            Some(count) => u64::from(registers(lanes)) <= count,
            None => cost <= MOST_INTERLEAVED && registers(lanes) <= MOST_REGISTERS && cost_each < best_each,
        };
        let leaves_more = iterations
            .is_some_and(|count| count % u64::from(lanes) > count / 8 + count % u64::from(best_lanes));
        !leaves_more && (is_small || 4 * cost_each <= 3 * best_each && registers(lanes) <= MOST_REGISTERS)
    };
    let best =
        choices.iter().fold(narrowest, |best, &choice| if is_better(choice, best) { choice } else { best });
    let scalar = scalar_cost(plan, shape);
    let pays = |(lanes, cost): (u32, u32)| 5 * cost <= 4 * scalar * lanes;
    if !pays(best) && !hints.says("vectorize.enable") {
        return Err(Refusal::NoGain);
    }
    let left_over = iterations.map_or(best.0 - 1, |count| (count % u64::from(best.0)) as u32);
    let second = choices.iter().find(|&&choice| {
        best.0 >= LEAVES_MANY && choice.0 == best.0 / 4 && choice.0 <= left_over && pays(choice)
    });
    Ok([best.0].into_iter().chain(second.map(|choice| choice.0)).collect())
}

/// The most iterations that the loop can complete, if that is a constant.
fn known_iterations(plan: &Plan, shape: &Shape) -> Option<u64> {
    let ends = plan.counts.iter().zip(&shape.exits);
    ends.filter_map(|(count, exit)| count.as_constant()?.checked_add((exit.from == shape.latch).into())).min()
}

fn widest_lane(plan: &Plan) -> u32 {
    let graph = &plan.work.graph;
    let is_computed = |id: &NodeId| !graph[*id].kind.is_resize() && !is_uniform(plan, *id);
    let computed = graph.ids().filter(is_computed).map(|id| plan.widths[id].width);
    computed.chain(plan.work.stores.iter().map(|store| bits(graph[store.1].ty))).max().unwrap_or(8).max(8)
}

/// Whether `id` is the same in all iterations, and so is made before the loop.
fn is_uniform(plan: &Plan, id: NodeId) -> bool {
    match plan.work.graph[id].kind {
        Kind::Load(place) => plan.streams[place].stride == 0,
        kind => matches!(kind, Kind::Number(_) | Kind::Invariant(_)),
    }
}

fn scalar_cost(plan: &Plan, shape: &Shape) -> u32 {
    let graph = &plan.work.graph;
    let of_node = |id: NodeId| match graph[id].kind {
        Kind::Number(_) | Kind::Invariant(_) | Kind::Phi(_) | Kind::Previous(_) | Kind::Freeze => 0,
        kind => scalar_operation_cost(plan.target, kind),
    };
    let carried =
        plan.work.carried.iter().filter(|carried| !matches!(carried.role, Role::Counter(_))).count();
    let others =
        (plan.work.stores.len() + plan.work.sunk_stores.len() + carried + shape.exits.len() - 1) as u32;
    // Sharing out the overhead is no reason to vectorise, so only half of it counts.
    (graph.ids().map(of_node).sum::<u32>() + others + LOOP_OVERHEAD / 2).max(latency(plan))
}

/// The least that an iteration costs, however little it does.
fn latency(plan: &Plan) -> u32 {
    let is_ordered = plan.work.carried.iter().any(|carried| matches!(carried.role, Role::Ordered { .. }));
    if is_ordered { SUM_LATENCY } else { 0 }
}

fn vector_cost(plan: &Plan, lanes: u32) -> u32 {
    let (graph, registers) = (&plan.work.graph, |width: u32| plan.target.registers(lanes, width));
    let mut resizes: Vec<(NodeId, u32)> =
        plan.work.stores.iter().map(|store| (store.1, bits(graph[store.1].ty))).collect();
    let mut total = LOOP_OVERHEAD;
    for id in graph.ids().filter(|&id| !graph[id].kind.is_resize() && !is_uniform(plan, id)) {
        let own = plan.widths[id];
        total += register_cost(plan, id) * registers(own.width.max(own.operand_width).max(8));
        resizes.extend(graph[id].operands.iter().map(|&operand| (operand, own.operand_width)));
    }
    resizes.iter_mut().for_each(|resize| resize.0 = graph.unresized(resize.0));
    resizes.sort_unstable_by_key(|&(id, width)| (id.0, width));
    resizes.dedup();
    for (id, to) in resizes.into_iter().filter(|&(id, to)| to > 1 && !is_uniform(plan, id)) {
        // A condition is as wide as what was compared.
        let from =
            if graph[id].ty == Type::BOOL { plan.widths[id].operand_width } else { plan.widths[id].width };
        total += if from == to { 0 } else { registers(from.max(to)) * 3 / 2 };
    }
    for carried in &plan.work.carried {
        total += match carried.role {
            Role::Reduction { combine, term } => {
                let width = plan.widths[graph.unresized(term)].width.max(8);
                let is_widened = width < bits(graph[term].ty);
                operation_cost(plan.target, combine, width) * registers(width)
                    + u32::from(is_widened) * (registers(width) + 3)
            }
            Role::Ordered { .. } => 2 * lanes,
            Role::Counter(_) | Role::Latest(_) => 0,
        };
    }
    total += plan.loads.iter().map(|group| group_cost(plan, group, Direction::Load, lanes)).sum::<u32>();
    total += plan.stores.iter().map(|group| group_cost(plan, group, Direction::Store, lanes)).sum::<u32>();
    total.max(latency(plan) * lanes)
}

fn group_cost(plan: &Plan, group: &Group, direction: Direction, lanes: u32) -> u32 {
    let (target, first) = (plan.target, &plan.streams[group.members[0]]);
    let width = bits(first.ty);
    let Layout::Records(fields) = group.layout else {
        let each = match (group.layout, width) {
            (Layout::Fixed, _) => 0,
            (_, 64) => 1,
            (_, 8) if target == Sse2 => 4,
            _ => 2,
        };
        return each * lanes;
    };
    let is_awkward = target == Sse2 && width < 32;
    let reversing = match first.stride {
        0.. => 0,
        _ if !plan.keeps_order() => 0,
        _ if is_awkward => 64 / width,
        _ => 1,
    };
    let sorting = match (fields, direction) {
        (1, _) => 0,
        _ if target == Neon => 1,
        (_, Direction::Load) if is_riffled(target, width, fields, lanes) => lanes.ilog2() * 3 / 2,
        (2, _) | (4, Direction::Store) => fields,
        _ if is_awkward => 256 / width,
        _ => 4,
    };
    (1 + reversing + sorting) * target.registers(lanes, width) * fields
}

/// The cost of `id` for each register, with what is known of its operands.
fn register_cost(plan: &Plan, id: NodeId) -> u32 {
    use BinaryOp::{AShr, LShr, Mul, Shl};
    let (graph, target, own) = (&plan.work.graph, plan.target, plan.widths[id]);
    let (operands, width) = (&graph[id].operands, own.operand_width);
    let fit = |signedness, width| {
        operands.iter().all(|&id| lane_holding(plan.widths[id].facts, signedness) <= width)
    };
    let last = operands.last().map(|&last| graph.unresized(last));
    let by_power =
        || last.and_then(|last| graph.as_number(last)).is_some_and(|number| number.count_ones() == 1);
    match own.kind {
        Kind::Binary(Mul | BinaryOp::UDiv | BinaryOp::URem, _) if by_power() => 1,
        Kind::Binary(op, _) if op.is_division() && by_power() => 4,
        Kind::Binary(Mul, _) if width == 32 && fit(Signed, 16) || width == 64 && fit(Unsigned, 32) => 1,
        Kind::Binary(Shl | LShr | AShr, _)
        | Kind::Intrinsic(Intrinsic::FunnelLeft | Intrinsic::FunnelRight, _)
            if !last.is_some_and(|amount| is_uniform(plan, amount)) =>
        {
            varied_shift_cost(target, width)
        }
        Kind::Select if operands[1..].iter().any(|&arm| graph.as_number(arm) == Some(0)) => 1,
        Kind::Cast(CastOp::FpToSi | CastOp::FpToUi) if own.width < 32 => 3,
        kind @ Kind::Cast(CastOp::FpToSi | CastOp::FpToUi) => operation_cost(target, kind, own.width),
        kind => operation_cost(target, kind, width),
    }
}

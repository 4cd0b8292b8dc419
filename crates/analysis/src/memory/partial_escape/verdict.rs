//! Whether the objects of a web can be kept virtual, and whether that pays.

use midge_ir::{Block, EntitySet, Function, Op, Value};

use super::allocation::{Mobility, only_aborts};
use super::holders::{Traced, block_of};
use super::{Action, Context, Holder, Mode, ObjectUse, Presence, Web, layout};
use crate::{may_unwind_out, may_write};

/// The most places at which the objects of a web are allocated, and the most uses that must ask whether one has been.
const MOST_MATERIALISATIONS: usize = 8;
const MOST_TESTS: usize = 32;

/// The most instructions that a [quiet](Mobility::Quiet) allocation is moved past.
const LONGEST_QUIET_WAY: usize = 200;

/// The web of the `traced` holders, if it is worth having.
pub(super) fn web(context: &Context, mode: Mode, traced: Vec<Traced>) -> Option<Web> {
    let uses = || traced.iter().flat_map(|it| &it.holder.uses);
    let failure = match mode {
        Mode::Whole if uses().any(|found| found.action == Action::Escape) => return None,
        Mode::Whole if traced.iter().any(|it| it.is_shared) && !are_immutable(context.function, &traced) => {
            return None;
        }
        Mode::Whole => None,
        Mode::Partial if traced.iter().any(|it| it.dies_virtual) => put_off(context, &traced)?,
        Mode::Partial => return None,
    };
    let tests = uses().filter(|found| found.presence == Presence::all()).count();
    if tests > MOST_TESTS || !uses().all(|found| can_be_rewritten(context.function, found)) {
        return None;
    }
    let holders: Vec<Holder> = traced.into_iter().map(|it| it.holder).collect();
    let fields = layout::fields(context, &holders);
    if fields.is_none() && layout::need_fields(context, &holders) {
        return None;
    }
    let web = Web {
        allocation: holders[0].allocation,
        failure,
        size: layout::extent(context, &holders),
        fields,
        holders,
    };
    (web.materialisations().count() <= MOST_MATERIALISATIONS).then_some(web)
}

/// Whether each object is written only in the block that allocates it, so that nothing can tell it from a later copy.
fn are_immutable(function: &Function, traced: &[Traced]) -> bool {
    traced.iter().all(|Traced { holder, .. }| {
        let is_harmless = |found: &ObjectUse| match *function.op(found.user) {
            Op::Copy { destination, .. } if destination != found.operand => true,
            Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. } => {
                holder.value == holder.allocation.call
                    && function.block_of(found.user) == function.block_of(holder.value)
            }
            _ => true,
        };
        holder.uses.iter().all(is_harmless)
    })
}

fn can_be_rewritten(function: &Function, found: &ObjectUse) -> bool {
    let (op, is_tested) = (function.op(found.user), found.presence == Presence::all());
    match found.action {
        // An indexed access in a loop would lose more to a test than the allocation costs.
        Action::Access => {
            !is_tested || matches!(op, Op::Load { .. } | Op::Store { .. }) && found.position.index.is_none()
        }
        Action::Free => !is_tested || !op.is_terminator(),
        Action::Escape if found.source.is_some() => {
            let to = function.block_of(found.user).expect("a user is in a block");
            !function.op(function.first_non_phi(to)).is_pad() && function.label(to).is_none()
        }
        Action::Escape | Action::Move => true,
    }
}

/// `None` if the allocations cannot be delayed until their objects escape. Otherwise, the block that handles a null
/// result, if there is one.
fn put_off(context: &Context, traced: &[Traced]) -> Option<Option<Block>> {
    let Context { module, function, .. } = *context;
    let allocations = traced.iter().filter(|it| it.holder.value == it.holder.allocation.call);
    let each: Vec<_> = allocations.map(|it| it.holder.allocation.mobility(module, function)).collect();
    let failure = each.iter().find_map(|&(_, failure)| failure);
    match (each.iter().map(|&(mobility, _)| mobility).min()?, traced) {
        (Mobility::Free, _) => Some(failure),
        (Mobility::Quiet, [only]) => {
            let is_in_failure = |it: &ObjectUse| function.block_of(it.user) == failure;
            let is_needed = failure.is_some_and(|block| only.live_in.contains_key(&block))
                || only.holder.uses.iter().any(is_in_failure);
            (!is_needed && escapes_quietly(context, &only.holder)).then_some(failure)
        }
        _ => None,
    }
}

/// Whether nothing but its own initialisation has an effect between the allocation `holder` and the first escape of its object.
fn escapes_quietly(&Context { module, function, .. }: &Context, holder: &Holder) -> bool {
    let escapes = holder
        .uses
        .iter()
        .filter(|it| it.action == Action::Escape && it.presence.contains(Presence::VIRTUAL));
    let before = |found: &ObjectUse| match found.source {
        Some(_) => (block_of(function, found), function.last_inst(block_of(function, found))),
        None => (block_of(function, found), function.previous_inst(found.user)),
    };
    let is_own = |inst| {
        let writes_object = |it: &ObjectUse| match *function.op(inst) {
            Op::Store { address: to, .. }
            | Op::Copy { destination: to, .. }
            | Op::Fill { destination: to, .. } => to == it.operand,
            _ => false,
        };
        holder.uses.iter().any(|it| it.user == inst && it.action == Action::Access && writes_object(it))
    };
    let (mut work, mut seen): (Vec<_>, _) = (escapes.map(before).collect(), EntitySet::new());
    for _ in 0..LONGEST_QUIET_WAY {
        match work.pop() {
            None => return true,
            Some((_, Some(inst))) if inst == holder.value => {}
            Some((block, Some(inst))) => {
                let is_call = matches!(function.op(inst), Op::Call { .. });
                if is_call
                    || may_unwind_out(module, function, inst)
                    || may_write(module, function, inst) && !is_own(inst)
                {
                    return false;
                }
                work.push((block, function.previous_inst(inst)));
            }
            Some((block, None)) => {
                work.extend(
                    function
                        .predecessors(block)
                        .filter(|&from| seen.insert(from))
                        .map(|from| (from, function.last_inst(from))),
                );
            }
        }
    }
    false
}

/// Drops each web whose program continues after a failed allocation, unless the new edges to its failure block cannot
/// invalidate the analysis of the other webs.
pub(super) fn drop_entangled(function: &Function, webs: &mut Vec<Web>, holders: &EntitySet<Value>) {
    let escaping = webs.iter().filter(|web| web.materialisations().next().is_some()).count();
    webs.retain(|web| {
        web.failure.is_none_or(|block| {
            only_aborts(function, block)
                || escaping <= 1 && function.phis(block).all(|phi| !holders.contains(phi))
        })
    });
}

//! Partial unrolling, for trip counts that are known only when the loop starts.
//!
//! A new loop holds several copies of the body, and tests its own counter once for all of them. It runs as long as
//! the latch is sure to go round again. The original loop then runs the rest, which is at least one iteration. The
//! copies keep any other exits.
//!
//! Unless a hint asks, this is only for tiny loops. A processor hides the cost of counting behind any larger body, and
//! while it waits for a value from the iteration before.
//!
//! Time: O(instructions), since the size of the new loop is limited. Changes the control-flow graph.

use midge_analysis::{Induction, TripCount, is_weighed, probabilities, recurrence_latency};
use midge_ir::{BinaryOp, Block, Function, Module, Op, Predecessor, Predicate, Signedness, Type};

use crate::loops::{Form, Hints, Shape, Transformation, with_form};
use crate::region::{self, RegionCopy};
use crate::tuning::unroll::{
    INSTRUCTIONS_PER_CYCLE, MOST_UNHINTED, SHORTEST_WAIT, UNHINTED_BUDGET, USUAL_FACTOR,
};
use crate::{Changed, Context, edit, require};

/// The most instructions that a hint may ask for.
const MOST_INSTRUCTIONS: u64 = 4096;

/// Unrolls in part the innermost loops that are tiny, or whose hints ask for it.
pub fn run_partial(function: &mut Function, context: &mut Context) -> Changed {
    let candidates =
        function.block_ids().filter_map(|block| factor_for(function, context.module, block)).count();
    if candidates == 0 {
        return Changed::No;
    }
    with_form(function, context, |function, context, form| {
        let module = context.module;
        let plans = form.close_planned(function, |function, shape| {
            let is_asked = asked_factor(&Hints::of(module, function, shape.latch)).is_some();
            require(
                is_asked
                    || candidates <= MOST_UNHINTED
                        && !shape.is_cold
                        && !is_known_to_be_short(function, shape),
            )?;
            plan(function, module, form, shape).filter(|(count, _)| {
                is_asked
                    || is_cheap_to_set_up(function, &form.induction(module, function, shape), shape, count)
            })
        });
        for (shape, (count, factor)) in &plans {
            context
                .remarks
                .done(function, shape.header, || format!("unrolled: {factor} iterations at a time"));
            unroll(function, module, shape, count, *factor);
        }
        Changed::when(!plans.is_empty())
    })
}

/// Whether the branch weights say that the loop usually ends before one unrolled iteration would.
fn is_known_to_be_short(function: &Function, shape: &Shape) -> bool {
    let leaving = || 1.0 - probabilities(function, shape.latch)[shape.back_edge(function)];
    is_weighed(function, shape.latch) && leaving() * USUAL_FACTOR as f64 > 1.0
}

/// Whether the copies need neither a division for their count, nor a register each for a counter whose step varies.
fn is_cheap_to_set_up(function: &Function, induction: &Induction, shape: &Shape, count: &TripCount) -> bool {
    let has_fixed_step =
        |phi| induction.recurrence(function, phi).is_none_or(|counter| counter.step.as_constant().is_some());
    (count.stride.is_power_of_two() || count.as_constant().is_some())
        && function.phis(shape.header).all(has_fixed_step)
}

/// The number of copies that `hints` ask for.
fn asked_factor(hints: &Hints) -> Option<u64> {
    hints.get("unroll.count").or(hints.says("unroll.enable").then_some(USUAL_FACTOR))
}

/// The number of copies that a loop should get, if `latch` closes one.
fn factor_for(function: &Function, module: &Module, latch: Block) -> Option<u64> {
    let is_whole_loop = function.successors(latch).any(|to| to == latch);
    require(is_whole_loop || function.loop_id(latch).is_some())?;
    let hints = Hints::of(module, function, latch);
    if let asked @ Some(_) = asked_factor(&hints) {
        return asked.filter(|_| hints.allow(Transformation::RuntimeUnroll));
    }
    let is_call = |inst| matches!(function.op(inst), Op::Call { .. } | Op::Copy { .. } | Op::Fill { .. });
    require(is_whole_loop && hints.allow_growth(function, Transformation::RuntimeUnroll))?;
    let size =
        region::size(module, function, &[latch]).ok().filter(|_| !function.insts(latch).any(is_call))?;
    let factor = [USUAL_FACTOR, 2].into_iter().find(|&factor| factor as usize * size <= UNHINTED_BUDGET)?;
    let cycles = recurrence_latency(function, latch);
    (cycles < SHORTEST_WAIT || cycles * INSTRUCTIONS_PER_CYCLE < size).then_some(factor)
}

/// The latch's trip count, and the number of copies.
fn plan(function: &Function, module: &Module, form: &Form, shape: &Shape) -> Option<(TripCount, u64)> {
    let factor = factor_for(function, module, shape.latch).filter(|_| shape.is_innermost())?;
    region::size(module, function, &shape.blocks).ok()?;
    let factor = factor.min(MOST_INSTRUCTIONS / shape.insts(function).count() as u64);
    let count = form.induction(module, function, shape).trip_count(function, shape.latch)?;
    (factor > 1 && count.as_constant().is_none_or(|count| count >= factor)).then_some((count, factor))
}

fn unroll(function: &mut Function, module: &Module, shape: &Shape, count: &TripCount, factor: u64) {
    Hints::set(module, function, shape.latch, "unroll.disable", None);
    let mut expander = shape.in_preheader(function, module).freezing();
    let [zero, minus_one, divisor] =
        [0, -1, factor.into()].map(|number| expander.constant(number, Type::I64));
    let count = expander.trip_count(count);
    let count = expander.resize(count, Signedness::Unsigned, Type::I64);
    let rounds = expander.binary(BinaryOp::UDiv, count, divisor);
    let is_entered = expander.emit(Op::compare(Predicate::Uge, count, divisor), Type::BOOL);

    let back_edge = shape.back_edge(function);
    let way = |block| (block == shape.latch).then_some(back_edge);
    let copies: Vec<_> =
        (0..factor).map(|_| RegionCopy::deciding(function, module, &shape.blocks, way)).collect();
    // Each copy leads to the next, and the last to the original.
    let (first, last) = (copies[0].block(shape.header), copies[copies.len() - 1].block(shape.latch));
    let (mut to, mut links) = (shape.header, Vec::new());
    for copy in copies.iter().rev() {
        let latch = copy.block(shape.latch);
        links.push((to, edit::phi_sources(function, latch, 0)));
        function.redirect_edge(latch, 0, to);
        if latch != last {
            function.set_loop_id(latch, None);
        }
        to = copy.block(shape.header);
    }
    links.iter().for_each(|(to, sources)| edit::push_phi_sources(function, *to, sources));

    let starts = edit::phi_sources(function, shape.preheader, 0);
    edit::branch_off(function, shape.preheader, is_entered, first, &starts);
    let (for_now, jump) = (function.bool(true), function.terminator(last));
    edit::branch_off(function, last, for_now, first, &links[0].1);
    let left = function.create_phi(first, Type::I64);
    let next = function.insert_op(jump, Op::binary(BinaryOp::Add, left, minus_one), Type::I64);
    [rounds, next].into_iter().for_each(|source| function.push_source(left, source));
    let condition = function.insert_op(jump, Op::compare(Predicate::Ne, next, zero), Type::BOOL);
    function.set_op(jump, Op::Branch { condition });
    edit::merge_edges(function, &[shape.preheader, last].map(|block| Predecessor { block, index: 1 }));
    edit::fold_branch(function, shape.preheader);
}

//! Loop deletion, with replacement of final values.
//!
//! A loop that only computes values, and has a trip count, is sure to end. If each value that leaves it is a polynomial in
//! that count, the polynomials are computed and the loop goes. So does a loop that its constants can be evaluated on. Any other
//! is marked as making progress, so that [`adce`](crate::adce) can remove it if its results turn out to be unused.
//!
//! Time: O(instructions). Changes the control-flow graph.

mod bit_length;
mod closed_form;

use midge_analysis::{Evaluation, Induction, TripCount};
use midge_ir::{Block, EntitySet, Function, Module, Value};

use super::{Hints, Shape, with_form};
use crate::loops::common::effects::has_no_effect;
use crate::tuning::SMALL_NEST;
use crate::{Changed, Context, edit, region, require};
use bit_length::BitLength;
use closed_form::{ClosedForms, HIGHEST_DEGREE};

/// The most iterations that are evaluated.
const MOST_ITERATIONS: u64 = 256;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let (module, mut changed, mut counted) = (context.module, Changed::No, EntitySet::new());
        let closed = form.close(function, |function, shape| {
            let induction = form.induction(module, function, shape);
            let ends = |&block: &Block| {
                let is_inner_header = |to| {
                    to != shape.header
                        && form.dominators.dominates(to, block)
                        && form.loops.contains(shape.id, to)
                };
                counted.contains(block) || !function.successors(block).any(is_inner_header)
            };
            let is_pure = shape.insts(function).all(|inst| has_no_effect(module, function, inst));
            if is_pure
                && shape.blocks.iter().all(ends)
                && shape.exits.iter().any(|exit| induction.trip_count(function, exit.from).is_some())
            {
                counted.insert(shape.latch);
            }
            is_pure
                && shape.is_innermost()
                && shape.exits.len() == 1
                && Method::of(function, &induction, shape).is_some()
        });
        for latch in counted.iter() {
            if !Hints::of(module, function, latch).must_progress(function) {
                Hints::set(module, function, latch, "mustprogress", None);
                changed = Changed::Yes;
            }
        }
        let plan = |&shape: &_| {
            let induction = form.induction(module, function, shape);
            Some((shape, induction, Method::of(function, &induction, shape)?))
        };
        let plans: Vec<_> = closed.iter().filter_map(plan).collect();
        // Skipping a loop changes the graph, which the analysis of the others rests on.
        let results = |(shape, induction, method): (_, _, Method)| {
            Some((shape, method.results(function, module, induction, shape)?))
        };
        for (shape, results) in plans.into_iter().filter_map(results).collect::<Vec<(&Shape, _)>>() {
            context.remarks.done(function, shape.header, || {
                "deleted the loop, whose results follow from its trip count".to_owned()
            });
            function.redirect_edge(shape.preheader, 0, shape.exits[0].to);
            edit::push_phi_sources(function, shape.exits[0].to, &results);
            context.exposed.invariants |=
                form.loops.parent(shape.id).is_some_and(|outer| form.loops.blocks(outer).len() <= SMALL_NEST);
        }
        changed
    })
}

fn is_polynomial(function: &Function, induction: &Induction, value: Value) -> bool {
    induction.degree(function, value).is_some_and(|degree| degree <= HIGHEST_DEGREE)
}

/// How the results of a loop with one exit can be found.
#[allow(clippy::large_enum_variant, reason = "a loop has few, and a box would cost an allocation")]
enum Method {
    ClosedForms(TripCount),
    BitLength(BitLength),
    Evaluated(Evaluation),
}

impl Method {
    /// Chooses a method from the header's phis alone, so that loops which search or sum an array are not put in LCSSA form in
    /// vain.
    fn of(function: &Function, induction: &Induction, shape: &Shape) -> Option<Self> {
        let phis = || function.phis(shape.header);
        let is_polynomial = |phi| is_polynomial(function, induction, phi);
        if phis().all(is_polynomial)
            && let Some(count) = induction.trip_count(function, shape.exits[0].from)
        {
            return Some(Self::ClosedForms(count));
        }
        if phis().all(|phi| function.op(induction.start_and_next(function, phi).0).is_constant())
            && let Some(evaluation) = induction.evaluate(function, MOST_ITERATIONS)
        {
            return Some(Self::Evaluated(evaluation));
        }
        let length = BitLength::of(function, induction, shape)?;
        phis().all(|phi| phi == length.phi || is_polynomial(phi)).then_some(Self::BitLength(length))
    }

    /// The final value for each phi of the exit block, computed in the preheader.
    fn results(
        self,
        function: &mut Function,
        module: &Module,
        induction: Induction,
        shape: &Shape,
    ) -> Option<Vec<Value>> {
        require(shape.insts(function).all(|inst| region::fits_a_phi(function, inst)))?;
        let leaving = edit::phi_sources(function, shape.exits[0].from, shape.exits[0].index);
        match self {
            Self::ClosedForms(count) => {
                ClosedForms::at_exit(function, module, induction, shape, &count, &leaving)
            }
            Self::BitLength(length) => {
                require(leaving.iter().all(|&value| is_polynomial(function, &induction, value)))?;
                let count = length.trip_count(shape.in_preheader(function, module));
                ClosedForms::at_exit(function, module, induction, shape, &count, &leaving)
            }
            Self::Evaluated(Evaluation { values, .. }) => {
                let result = |value| match values.get(&value) {
                    Some(constant) => Some(function.constant(constant.clone())),
                    None => induction.is_invariant(function, value).then_some(value),
                };
                leaving.into_iter().map(result).collect()
            }
        }
    }
}

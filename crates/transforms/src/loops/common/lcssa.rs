//! Loop-closed SSA form (LCSSA): a loop's values are used beyond it only by phis on its exits, so a copy of the loop
//! has only those phis to feed.
//!
//! Time: one scan of the function, plus the [SSA builder](crate::ssa_builder) for each value that leaves a loop.

use midge_analysis::Loop;
use midge_ir::{Block, Function, SecondaryMap};
use smallvec::SmallVec;

use crate::loops::{Form, Shape};
use crate::region;
use crate::ssa_builder::SsaBuilder;

/// The most exits that a closed loop may have, since each value may need a phi at each.
pub(crate) const MOST_EXITS: usize = 64;

impl Form {
    /// Closes the loops for which `plan` has a plan, and gives each with its plan.
    ///
    /// Closing one loop may rename what another starts from, so plans may be made twice.
    pub(crate) fn close_planned<P>(
        &self,
        function: &mut Function,
        plan: impl Fn(&Function, &Shape) -> Option<P>,
    ) -> Vec<(&Shape, P)> {
        let (mut plans, phis) = (Vec::new(), self.closing_phis.borrow().len());
        let closed = self
            .close(function, |function, shape| plan(function, shape).map(|plan| plans.push(plan)).is_some());
        // A plan is out of date only if it may name values of another loop, and those have been renamed.
        if closed.len() == 1 || self.closing_phis.borrow().len() == phis {
            return closed.into_iter().zip(plans).collect();
        }
        closed.into_iter().filter_map(|shape| Some((shape, plan(function, shape)?))).collect()
    }

    /// Closes the loops that `is_wanted` accepts, unless they have very many exits, and lists those that it closed.
    ///
    /// Tokens and stack slots stay as they are; a loop that defines any cannot be copied.
    pub fn close(
        &self,
        function: &mut Function,
        mut is_wanted: impl FnMut(&Function, &Shape) -> bool,
    ) -> Vec<&Shape> {
        let closed: Vec<&Shape> = self
            .shapes
            .iter()
            .filter(|shape| shape.exits.len() <= MOST_EXITS && is_wanted(function, shape))
            .collect();
        if closed.is_empty() {
            return closed;
        }
        // For each loop the smallest closed one that holds it, and the same for each value.
        let mut within = SecondaryMap::<Loop, Option<&Shape>>::new();
        closed.iter().for_each(|&shape| within[shape.id] = Some(shape));
        let around =
            |within: &SecondaryMap<Loop, _>, id| self.loops.parent(id).and_then(|parent| within[parent]);
        self.loops.outermost_first().for_each(|id| within[id] = within[id].or(around(&within, id)));
        let home = |function: &Function, value| within[self.loops.innermost(function.block_of(value)?)?];

        let uses = region::find_uses(function, |value, block| {
            home(function, value).is_some_and(|shape| !self.loops.contains(shape.id, block))
                && region::fits_a_phi(function, value)
        });
        let mut builder = SsaBuilder::new(&self.dominators);
        for group in uses.chunk_by(|a, b| a.value == b.value) {
            let value = group[0].value;
            let top = function.block_of(value).expect("the value is in a loop");
            let shapes = std::iter::successors(home(function, value), |shape| around(&within, shape.id));
            let ends = shapes.flat_map(|shape| &shape.exits).map(|exit| exit.to);
            let joins: SmallVec<[Block; 8]> = ends.filter(|&to| self.dominators.dominates(top, to)).collect();
            let variable = function.notes(value).variable.expand();
            builder.start_with_joins(function, function.ty(value), variable, top, &[(top, value)], &joins);
            group.iter().for_each(|site| site.rewrite(function, &mut builder));
        }
        self.closing_phis.borrow_mut().extend_from_slice(builder.phis());
        closed
    }
}

//! What the tests just before an edge say of the values that it brings to phis.

use midge_analysis::Edge;
use midge_ir::{Block, Function, Op, Value};

use super::Simplifier;
use super::phis::MOST_SOURCES;
use crate::{Changed, require};

/// How many tests before an edge are looked at.
const REACH: usize = 2;

fn edge(function: &Function, block: Block, at: usize) -> Edge<'_> {
    Edge { reach: REACH, ..Edge::new(function, block, at) }
}

impl Simplifier<'_> {
    /// The one source of `phi` that is no constant, if it equals the constant on each of the other edges.
    pub(super) fn tested_source(&self, function: &Function, phi: Value) -> Option<Value> {
        let sources = function.sources(phi);
        require(sources.len() <= MOST_SOURCES)?;
        let only = *sources.iter().find(|&&source| !function.op(source).is_constant())?;
        // A comparison that the tests decide may yet be poison by its flag.
        require(!matches!(function.op(only), Op::Compare { flags, .. } if !flags.is_empty()))?;
        let agrees = |(at, &source): (usize, &Value)| {
            source == only
                || function
                    .as_int(source)
                    .is_some_and(|constant| edge(function, self.block, at).tested(only) == Some(constant))
        };
        let is_available = |home| home != self.block && self.dominators.dominates(home, self.block);
        (sources.iter().enumerate().all(agrees)
            && function.block_of(only).is_none_or(is_available)
            && !function.op(only).is_terminator())
        .then_some(only)
    }

    /// Replaces source number `at` of `phi` by a constant, or by one arm of a select, if its edge decides that.
    pub(super) fn refine_source(&mut self, function: &mut Function, phi: Value, at: usize) -> Option<()> {
        let (source, edge) =
            (function.resolve(function.sources(phi)[at]), edge(function, function.block_of(phi)?, at));
        // Two edges from one block must bring the same value.
        let is_alone = match *function.outgoing(function.incoming(edge.block)[at].block) {
            [first, second] => first.block != second.block,
            ref edges => edges.len() == 1,
        };
        let refined = match *function.op(source) {
            ref op if op.is_constant() || !is_alone => return None,
            _ if function.ty(phi).is_int()
                && let Some(constant) = edge.tested(source) =>
            {
                function.constant(constant)
            }
            Op::Select { condition, if_true, if_false, .. } => {
                function.resolve(if edge.tested(condition)?.is_one() { if_true } else { if_false })
            }
            _ => return None,
        };
        function.sources_mut(phi)[at] = refined;
        self.changed = Changed::Yes;
        Some(())
    }

    /// Refines the phi sources on a back edge from the current block, since the loop's header was visited before this branch.
    pub(super) fn refine_back_edge(&mut self, function: &mut Function) {
        let &[first, second] = function.outgoing(self.block) else { return };
        for edge in [first, second] {
            if function.incoming(edge.block).len() == 2 && self.dominators.dominates(edge.block, self.block) {
                function.edit_phis(edge.block, |function, phi| {
                    self.refine_source(function, phi, edge.index as usize);
                });
            }
        }
    }
}

//! A cache for the analyses that depend on the control-flow graph alone.
//!
//! The function gives each state of its graph a version, so no pass has to say what it preserves.

use std::rc::Rc;

use midge_ir::{Function, Version};

use crate::{BlockOrder, Dominators, Loops};

/// The analyses of a function, each computed when it is first wanted. They are kept until the graph changes or another
/// function is asked about.
///
/// They are shared, so a pass can hold one while it edits the function.
#[derive(Clone, Default)]
pub struct Analyses {
    graph_version: Option<Version>,
    order: Option<Rc<BlockOrder>>,
    dominators: Option<Rc<Dominators>>,
    loops: Option<Rc<Loops>>,
}

impl Analyses {
    /// The order of the blocks.
    pub fn order(&mut self, function: &Function) -> Rc<BlockOrder> {
        if self.graph_version.as_ref() != Some(function.graph_version()) {
            *self = Self { graph_version: Some(function.graph_version().clone()), ..Self::default() };
        }
        Rc::clone(self.order.get_or_insert_with(|| Rc::new(BlockOrder::new(function))))
    }

    /// Runs an `edit` that changes only unreachable blocks and their edges, and keeps the order of the others.
    pub fn keeping_order<T>(
        &mut self,
        function: &mut Function,
        edit: impl FnOnce(&mut Function, &BlockOrder) -> T,
    ) -> T {
        let order = self.order(function);
        let result = edit(function, &order);
        if self.graph_version.as_ref() != Some(function.graph_version()) {
            *self = Self {
                graph_version: Some(function.graph_version().clone()),
                order: Some(order),
                ..Self::default()
            };
        }
        result
    }

    /// Whether the control-flow graph has a reachable cycle.
    pub fn has_cycle(&mut self, function: &Function) -> bool {
        // Every cycle has an edge to a block whose id is no higher, so most functions need no search.
        let goes_back = |block| function.successors(block).any(|to| to <= block);
        function.block_ids().any(goes_back) && !self.order(function).retreating_edges().is_empty()
    }

    /// The dominator tree.
    pub fn dominators(&mut self, function: &Function) -> Rc<Dominators> {
        let order = self.order(function);
        Rc::clone(self.dominators.get_or_insert_with(|| Rc::new(Dominators::with_order(function, order))))
    }

    /// The loop forest.
    pub fn loops(&mut self, function: &Function) -> Rc<Loops> {
        let dominators = self.dominators(function);
        Rc::clone(self.loops.get_or_insert_with(|| Rc::new(Loops::new(function, &dominators))))
    }
}

//! A cache for the analyses that depend on the control-flow graph alone.
//!
//! The function counts the changes to its graph, so no pass has to say what it preserves.

use std::rc::Rc;

use midge_ir::Function;

use crate::{BlockOrder, Dominators, Loops};

/// The analyses of one function, each computed when it is first wanted and kept until the graph changes.
///
/// They are shared, so a pass can hold one while it edits the function.
#[derive(Clone, Default)]
pub struct Analyses {
    graph_version: u32,
    order: Option<Rc<BlockOrder>>,
    dominators: Option<Rc<Dominators>>,
    loops: Option<Rc<Loops>>,
}

impl Analyses {
    /// The order of the blocks.
    pub fn order(&mut self, function: &Function) -> Rc<BlockOrder> {
        if self.graph_version != function.graph_version() {
            *self = Self { graph_version: function.graph_version(), ..Self::default() };
        }
        Rc::clone(self.order.get_or_insert_with(|| Rc::new(BlockOrder::new(function))))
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

//! Liveness: where each value may still be used.
//!
//! In SSA form this needs no fixed point. One value at a time, a walk goes backwards from each use and stops at
//! the definition, which dominates it.
//!
//! Time and space: O(operands), plus the blocks that each value is live in and the edges into them.

use std::collections::BTreeSet;

use midge_ir::{Block, EntityRef, Function, Op, Value};
use rustc_hash::FxHashMap;

use crate::BlockOrder;
use crate::groups::Groups;

/// The lifespans of a function's parameters and instructions, within its reachable blocks.
///
/// A parameter is defined before the entry. A phi is defined inside its block, and uses each source on the way
/// out of that source's predecessor. Constants are never live, and debug records keep nothing alive.
#[derive(Clone, Debug)]
pub struct Liveness {
    spans: Groups<Value, Span>,
    live_in: Groups<Block, Value>,
    live_out: Groups<Block, Value>,
}

/// The part of a value's life that is in one block. It starts at the definition if the block holds that, and
/// otherwise at the top.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Span {
    /// The block.
    pub block: Block,
    /// Where the span ends.
    pub end: SpanEnd,
}

/// Where a [`Span`] ends.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SpanEnd {
    /// The value dies at this instruction.
    LastUse(Value),
    /// The value outlives the block.
    LiveOut,
}

impl Liveness {
    /// Finds the lifespans in `function`, which must be valid.
    pub fn new(function: &Function, order: &BlockOrder) -> Self {
        let uses = spans_to_uses(function, order);
        let mut walk = Walk { function, order, spans: Vec::new(), latest: vec![0; function.block_bound()] };
        for value in function.values() {
            walk.trace(value, uses.get(value));
        }
        let by_block = |keep: &dyn Fn(Value, Span) -> bool| {
            let kept = walk.spans.iter().filter(|&&(value, span)| keep(value, span));
            Groups::new(
                function.block_bound(),
                &kept.map(|&(value, span)| (span.block, value)).collect::<Vec<_>>(),
            )
        };
        Self {
            spans: Groups::new(function.value_bound(), &walk.spans),
            live_in: by_block(&|value, span| function.block_of(value) != Some(span.block)),
            live_out: by_block(&|_, span| span.end == SpanEnd::LiveOut),
        }
    }

    /// One span for each block where `value` is live. An unused value has none.
    pub fn lifespan(&self, value: Value) -> &[Span] {
        self.spans.get(value)
    }

    /// The values that are live at the top of `block`, sorted.
    pub fn live_in(&self, block: Block) -> &[Value] {
        self.live_in.get(block)
    }

    /// The values that are live at the bottom of `block`, sorted.
    pub fn live_out(&self, block: Block) -> &[Value] {
        self.live_out.get(block)
    }

    /// Whether `value` is live at the top of `block`, in O(log n).
    pub fn is_live_in(&self, value: Value, block: Block) -> bool {
        self.live_in(block).binary_search(&value).is_ok()
    }

    /// Whether `value` is live at the bottom of `block`, in O(log n).
    pub fn is_live_out(&self, value: Value, block: Block) -> bool {
        self.live_out(block).binary_search(&value).is_ok()
    }

    /// For each instruction that `is_point`, the values for which `is_wanted` holds that are live across it, sorted.
    pub fn across(
        &self,
        function: &Function,
        order: &BlockOrder,
        is_point: impl Fn(Value) -> bool,
        is_wanted: impl Fn(Value) -> bool,
    ) -> FxHashMap<Value, Vec<Value>> {
        let mut across = FxHashMap::default();
        for &block in order.reverse_postorder().iter().filter(|&&block| function.insts(block).any(&is_point))
        {
            let mut live: BTreeSet<Value> =
                self.live_out(block).iter().copied().filter(|&it| is_wanted(it)).collect();
            for inst in std::iter::successors(function.last_inst(block), |&inst| function.previous_inst(inst))
            {
                live.remove(&inst);
                if is_point(inst) {
                    across.insert(inst, live.iter().copied().collect());
                }
                function.for_each_operand(inst, |operand| {
                    live.extend(Some(operand).filter(|&it| !function.op(it).is_constant() && is_wanted(it)));
                });
            }
        }
        across
    }
}

/// For each value, a span that ends at each of its uses. Those of one block are in order.
fn spans_to_uses(function: &Function, order: &BlockOrder) -> Groups<Value, Span> {
    let mut pairs = Vec::new();
    let mut note = |operand, block, end| {
        let operand = function.resolve(operand);
        if !function.op(operand).is_constant() && order.is_reachable(block) {
            pairs.push((operand, Span { block, end }));
        }
    };
    for &block in order.reverse_postorder() {
        for inst in function.insts(block) {
            if let Op::Phi { sources, .. } = *function.op(inst) {
                for (&source, from) in function.list(sources).iter().zip(function.predecessors(block)) {
                    note(source, from, SpanEnd::LiveOut);
                }
            } else {
                function.for_each_operand(inst, |operand| note(operand, block, SpanEnd::LastUse(inst)));
            }
        }
    }
    Groups::new(function.value_bound(), &pairs)
}

struct Walk<'a> {
    function: &'a Function,
    order: &'a BlockOrder,
    spans: Vec<(Value, Span)>,
    /// The index of each block's latest span. It is checked against `spans`, and so never has to be cleared.
    latest: Vec<usize>,
}

impl Walk<'_> {
    /// Adds the spans of `value`. They serve as the work list too.
    fn trace(&mut self, value: Value, uses: &[Span]) {
        let mut next = self.spans.len();
        uses.iter().for_each(|&span| self.extend(value, span));
        while let Some(&(_, Span { block, .. })) = self.spans.get(next) {
            next += 1;
            if self.function.block_of(value) != Some(block) {
                for source in self.function.predecessors(block).filter(|&from| self.order.is_reachable(from))
                {
                    self.extend(value, Span { block: source, end: SpanEnd::LiveOut });
                }
            }
        }
    }

    /// Makes `value` live at least to the end of `span`.
    fn extend(&mut self, value: Value, span: Span) {
        let latest = &mut self.latest[span.block.index()];
        match self.spans.get_mut(*latest) {
            Some((owner, known)) if (*owner, known.block) == (value, span.block) => {
                if known.end != SpanEnd::LiveOut {
                    known.end = span.end;
                }
            }
            _ => {
                *latest = self.spans.len();
                self.spans.push((value, span));
            }
        }
    }
}

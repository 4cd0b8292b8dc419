//! Running a *prefix* of a loop's remaining iterations in a copy. Peeling and range check elimination are both made of
//! this.
//!
//! ```text
//! if is_entered:
//!     for t in 0..=last: the copy's body
//!     if ends_loop: goto the latch's exit
//! the loop, from where the copy stopped
//! ```
//!
//! The copy has a counter of its own, and keeps the loop's exits unless they are decided. The loop stays as general
//! as it was, so a prefix of any length is right, provided that what is decided holds throughout it.

use midge_ir::{BinaryOp, Block, Function, Module, Op, Predecessor, Predicate, Type, Value};

use crate::edit;
use crate::loops::{Exit, Shape};
use crate::region::RegionCopy;

/// The weight of an edge that is nearly always taken, beside one of 1.
const LIKELY: u32 = 127;

/// Some iterations at the start of a loop. Its values are defined before the loop.
pub(crate) struct Prefix {
    /// Whether there are any.
    pub is_entered: Value,
    /// The number of the last, counting from zero.
    pub last: Value,
    /// Whether the last leaves by the latch's exit. If this is given, no other does.
    pub ends_loop: Option<Value>,
    /// Comparisons, each with the outcome that it has throughout.
    pub outcomes: Vec<(Value, bool)>,
    /// Whether the prefix is nearly always the whole loop.
    pub is_likely_whole: bool,
}

impl Prefix {
    /// The first `count` iterations, of which there is at least one.
    pub fn first(function: &mut Function, count: u32) -> Self {
        let (is_entered, last) = (function.bool(true), function.int(Type::I32, i64::from(count) - 1));
        Self { is_entered, last, ends_loop: None, outcomes: Vec::new(), is_likely_whole: false }
    }

    /// Gives these iterations of a closed loop to a copy. `shape` gets a new preheader, and stays closed.
    pub fn split_off(&self, function: &mut Function, module: &Module, shape: &mut Shape) {
        if function.as_u64(self.is_entered) == Some(0) {
            return;
        }
        let ending = self.ends_loop.zip(shape.latch_exit());
        let decided = |&block: &Block| match *function.op(function.terminator(block)) {
            _ if ending.is_some() && block == shape.latch => Some((block, shape.back_edge(function))),
            Op::Branch { condition } => {
                let &(_, holds) = self.outcomes.iter().find(|outcome| outcome.0 == condition)?;
                let way = usize::from(!holds);
                // The copy must stay a loop, even one that leaves at once.
                (block != shape.latch || way == shape.back_edge(function)).then_some((block, way))
            }
            _ => None,
        };
        let ways: Vec<_> = shape.blocks.iter().filter_map(decided).collect();
        let way = |block| ways.iter().find(|way| way.0 == block).map(|way| way.1);
        let copy = RegionCopy::deciding(function, module, &shape.blocks, way);

        let mut after = self.stop_after_last(function, shape, &copy);
        if let Some((ends_loop, exit)) = ending {
            after = self.leave_if(function, after, ends_loop, exit, &copy);
        }
        shape.preheader = self.enter(function, shape, &copy, after);
        let own = self.outcomes.iter().filter(|&&(compare, _)| copy.value(compare) != compare);
        settle(function, own.map(|&(compare, holds)| (copy.value(compare), holds)));
    }

    /// Makes the copy go on to the loop's header after its last iteration, through the block that it returns.
    fn stop_after_last(&self, function: &mut Function, shape: &Shape, copy: &RegionCopy) -> Block {
        let (header, mut latch) = (copy.block(shape.header), copy.block(shape.latch));
        let back_edge = function.incoming(header)[0].index as usize;
        let hints = function.loop_id(latch);
        function.set_loop_id(latch, None);
        if *function.op(function.terminator(latch)) != Op::Jump {
            latch = function.split_edge(latch, back_edge);
        }
        let after = if function.as_u64(self.last) == Some(0) {
            latch
        } else {
            function.set_loop_id(latch, hints);
            let (ty, jump) = (function.ty(self.last), function.terminator(latch));
            let one = function.int(ty, 1);
            let end = function.insert_op(
                function.terminator(shape.preheader),
                Op::binary(BinaryOp::Add, self.last, one),
                ty,
            );
            let counter = function.create_phi(header, ty);
            let next = function.insert_op(jump, Op::binary(BinaryOp::Add, counter, one), ty);
            function.push_source(counter, next);
            let goes_on = function.insert_op(jump, Op::compare(Predicate::Ne, next, end), Type::BOOL);
            let sources = edit::phi_sources(function, latch, 0);
            edit::branch_off(function, latch, goes_on, header, &sources);
            function.split_edge(latch, 1)
        };
        let sources = edit::phi_sources(function, after, 0);
        function.redirect_edge(after, 0, shape.header);
        edit::push_phi_sources(function, shape.header, &sources[usize::from(after != latch)..]);
        after
    }

    /// Makes `after` take the copy's values to `exit` if `condition` holds, and returns where it goes otherwise.
    fn leave_if(
        &self,
        function: &mut Function,
        after: Block,
        condition: Value,
        exit: Exit,
        copy: &RegionCopy,
    ) -> Block {
        let rest = function.split_edge(after, 0);
        let mut sources = edit::phi_sources(function, exit.from, exit.index);
        sources.iter_mut().for_each(|source| *source = copy.value(*source));
        edit::branch_off(function, after, condition, exit.to, &sources);
        self.weigh(function, after);
        rest
    }

    /// Leads the preheader into the copy, and returns the loop's new preheader.
    fn enter(&self, function: &mut Function, shape: &Shape, copy: &RegionCopy, after: Block) -> Block {
        let (preheader, header) = (shape.preheader, copy.block(shape.header));
        let mut sources = edit::phi_sources(function, preheader, 0);
        if function.as_u64(self.last) != Some(0) {
            sources.insert(0, function.int(function.ty(self.last), 0));
        }
        if function.as_u64(self.is_entered) == Some(1) {
            function.redirect_edge(preheader, 0, header);
            edit::push_phi_sources(function, header, &sources);
            return after;
        }
        edit::branch_off(function, preheader, self.is_entered, header, &sources);
        self.weigh(function, preheader);
        edit::merge_edges(
            function,
            &[Predecessor { block: preheader, index: 1 }, Predecessor { block: after, index: 0 }],
        )
    }

    fn weigh(&self, function: &mut Function, block: Block) {
        if self.is_likely_whole {
            function.set_weight(block, 0, LIKELY);
            function.set_weight(block, 1, 1);
        }
    }
}

/// Replaces each comparison by its outcome, unless it has been replaced already.
pub(crate) fn settle(function: &mut Function, outcomes: impl IntoIterator<Item = (Value, bool)>) {
    for (compare, holds) in outcomes {
        if function.op(compare).is_instruction() {
            let outcome = function.bool(holds);
            function.replace(compare, outcome);
        }
    }
}

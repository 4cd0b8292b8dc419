//! Induction analysis: the values that change by a fixed amount in each iteration of a loop, and how many
//! iterations there are.
//!
//! A value is read in one of two ways. Its [*wrapping*](Induction::recurrence) recurrence holds modulo 2^width, and
//! needs no promises. Its [*exact*](Induction::exact) one holds over the unbounded integers, and so exists only if
//! nothing on the way can wrap. Extending a value keeps its exact recurrence, which is how a 32-bit counter gives a
//! 64-bit address. Both hold in each iteration that computes the value, unless it is poison there.
//!
//! Nothing is stored, so setting up is free. Each query follows a bounded number of operands.

mod entry;
mod evaluation;
mod linear;
mod polynomial;
mod trips;
mod walk;

use midge_ir::{Block, Function, Module, Signedness, Value};

use crate::{Dominators, Loop, Loops};
pub use evaluation::Evaluation;
pub use linear::{Linear, Recurrence, Term};
pub use trips::{Condition, ExitTest, TripCount};
use walk::{Reading, Walk};

/// Answers questions about one loop. The control-flow graph must be as it was when its analyses were made.
#[derive(Clone, Copy)]
pub struct Induction<'a> {
    module: &'a Module,
    dominators: &'a Dominators,
    loops: &'a Loops,
    id: Loop,
    latch: Block,
    /// The position of the back edge among the header's two.
    back_edge: usize,
}

impl<'a> Induction<'a> {
    /// The analysis of `id`, if that is entered by one edge and has one back edge.
    pub fn new(
        module: &'a Module,
        function: &Function,
        dominators: &'a Dominators,
        loops: &'a Loops,
        id: Loop,
    ) -> Option<Self> {
        let edges @ [_, _] = function.incoming(loops.header(id)) else { return None };
        let back_edge = usize::from(loops.contains(id, edges[1].block));
        let latch = edges[back_edge].block;
        loops.is_reducible(id).then_some(Self { module, dominators, loops, id, latch, back_edge })
    }

    /// Whether `value` is defined outside the loop.
    #[inline]
    pub fn is_invariant(&self, function: &Function, value: Value) -> bool {
        function.block_of(value).is_none_or(|block| !self.loops.contains(self.id, block))
    }

    /// What a phi of the header starts as, and what it becomes along the back edge.
    pub fn start_and_next(&self, function: &Function, phi: Value) -> (Value, Value) {
        let source = |at: usize| function.resolve(function.sources(phi)[at]);
        (source(1 - self.back_edge), source(self.back_edge))
    }

    /// The recurrence that `value` follows modulo 2^width.
    pub fn recurrence(&self, function: &Function, value: Value) -> Option<Recurrence> {
        let found = Walk::new(self, function).read(value, Reading::Wrapping)?;
        let width = self.module.types.scalar_bits(found.ty);
        let [start, step] = [&found.start, &found.step].map(|sum| sum.wrapped(function, width));
        Some(Recurrence { start, step, ..found })
    }

    /// The recurrence that `value` follows without wrapping, when its bits are read with `signedness`.
    ///
    /// An unsigned value may count down. A pointer is unsigned.
    pub fn exact(&self, function: &Function, value: Value, signedness: Signedness) -> Option<Recurrence> {
        Walk::new(self, function).read(value, Reading::Exact(signedness))
    }

    /// Whether each iteration that reaches the back edge has run `block` exactly once.
    pub fn runs_once_an_iteration(&self, block: Block) -> bool {
        self.loops.innermost(block) == Some(self.id) && self.dominators.dominates(block, self.latch)
    }

    fn header(&self) -> Block {
        self.loops.header(self.id)
    }
}

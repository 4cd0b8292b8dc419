//! The effects of a loop: how it touches memory, and which of its instructions are sure to run.

use midge_analysis::{CallEffects, is_removable, may_unwind_out, may_write};
use midge_ir::{Attribute, Block, Function, Module, Op, Value};

use crate::loops::{Form, Hints, Shape};

/// The effects of a loop, with those of the loops in it.
#[derive(Default)]
pub(crate) struct LoopEffects {
    /// The instructions that may read or write memory, in the order of the blocks.
    pub accesses: Vec<Value>,
    /// Those that may write it.
    pub writers: Vec<Value>,
    /// Whether an exception may leave the function from it.
    pub may_unwind: bool,
    /// Whether something in it may fail to pass control on, by unwinding or by never returning.
    pub may_stop: bool,
    /// Whether a call in it has a side effect, so that it may run for ever even if it must make progress.
    has_side_effect: bool,
    /// The instructions that the first iteration is sure to reach, sorted.
    guaranteed: Vec<Value>,
}

impl LoopEffects {
    pub fn of(module: &Module, function: &Function, form: &Form, shape: &Shape) -> Self {
        let (mut body, mut may_have_left) = (Self::default(), false);
        for &block in &shape.blocks {
            let is_guaranteed = !may_have_left && form.dominators.dominates(block, shape.latch);
            for inst in function.insts(block) {
                if is_guaranteed && !body.may_stop {
                    body.guaranteed.push(inst);
                }
                body.note(module, function, inst);
            }
            may_have_left = may_have_left || body.may_not_continue(module, function, form, shape, block);
        }
        body.guaranteed.sort_unstable();
        body
    }

    #[inline]
    fn note(&mut self, module: &Module, function: &Function, inst: Value) {
        match *function.op(inst) {
            Op::Call { callee, signature, .. } => {
                let effects = CallEffects::of(module, function, callee, signature);
                self.may_stop |= effects.may_throw() || !effects.flags.has(Attribute::WillReturn);
                self.has_side_effect |= effects.memory.writes();
                self.may_unwind |= may_unwind_out(module, function, inst);
            }
            Op::Store { access, .. } | Op::Load { access, .. } => self.may_stop |= !access.is_plain(),
            Op::Atomic { .. } | Op::CompareExchange { .. } | Op::Fence { .. } => self.may_stop = true,
            Op::Phi { .. } | Op::Assume { .. } => return,
            ref op if op.is_pure() || op.is_terminator() => return,
            _ => {}
        }
        self.accesses.push(inst);
        if may_write(module, function, inst) {
            self.writers.push(inst);
        }
    }

    /// Whether `inst` runs whenever the loop is entered.
    pub fn is_guaranteed(&self, inst: Value) -> bool {
        self.guaranteed.binary_search(&inst).is_ok()
    }

    /// Whether control may fail to get any further through `shape` from `block`: by an exit, or by an endless inner loop.
    fn may_not_continue(
        &self,
        module: &Module,
        function: &Function,
        form: &Form,
        shape: &Shape,
        block: Block,
    ) -> bool {
        let may_go_on =
            || self.has_side_effect || !Hints::of(module, function, block).must_progress(function);
        function.successors(block).any(|to| {
            !form.loops.contains(shape.id, to) || form.dominators.dominates(to, block) && may_go_on()
        })
    }
}

/// Whether nothing but its result, or where it sends control, shows that `inst` ran.
pub(crate) fn has_no_effect(module: &Module, function: &Function, inst: Value) -> bool {
    matches!(function.op(inst), Op::Jump | Op::Branch { .. } | Op::Switch { .. } | Op::Assume { .. })
        || is_removable(module, function, inst)
}

//! Scalar replacement of aggregates (SROA).
//!
//! A stack slot whose address is used only at constant offsets is cut into pieces, wherever an access starts
//! or ends. Each piece becomes a slot of its own, accessed whole and as one type, which
//! [promotion](crate::promote), the pass's last step, turns into values. Copies and fills are cut likewise, so cutting one slot
//! shows how to cut those that it is copied to and from.
//!
//! Time: O(accesses × log), since an access may be cut into only so many pieces. Preserves the control-flow graph.

mod accesses;
mod heap;
mod pieces;
mod rewrite;

use midge_ir::{Function, Kinds};

use crate::slot_variables::SlotVariables;
use crate::{Changed, Context, promote};
use accesses::Slots;
pub use heap::run_on_heap;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::SLOT) {
        return Changed::No;
    }
    let module = context.module;
    let Some(mut slots) = Slots::find(function, module) else { return Changed::No };
    slots.gather(function, module, &context.analyses.order(function));
    let mut changed = Changed::when(function.needs_sweep());
    let mut variables = None;
    while let Some(slot) = slots.next_to_cut() {
        let uses = slots.uses_of(function, slot);
        if let Some(pieces) = pieces::plan(module, &uses)
            && (!slots.holds_managed(function, module, slot) || pieces::keep_types(&pieces, &uses))
        {
            let variables = variables.get_or_insert_with(|| SlotVariables::find(function, module));
            rewrite::cut(function, module, &mut slots, variables, slot, &uses, pieces);
            changed = Changed::Yes;
        }
    }
    function.sweep();
    if changed == Changed::Yes || slots.has_simple() {
        changed |= promote::run(function, context);
    }
    changed
}

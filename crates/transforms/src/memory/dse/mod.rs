//! Dead store elimination (DSE): removes the writes that are overwritten, or whose object dies, before anything reads
//! them, and then the heap allocations that are never read.
//!
//! Blocks are visited last to first, each from its end, with a short list of the bytes that are *dead*: sure to be
//! overwritten or freed before they are read. A block starts with what is dead in all its successors, and with
//! nothing if one of them closes a loop.
//!
//! Time: O(instructions + edges). Preserves the control-flow graph, unless an `invoke` goes with a removed allocation.

mod allocations;

use midge_analysis::{Aliases, CallEffects, Extent, HeapAction, HeapCall, Object, may_unwind_out};
use midge_ir::{Attribute, Block, Function, Kinds, Module, Op, Region, SecondaryMap, Touch, Value};

use crate::{Changed, Context, edit};

/// How many extents are remembered.
const MOST_EXTENTS: usize = 4;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    remove_dead_stores(function, context) | allocations::remove_unread(function, context)
}

fn remove_dead_stores(function: &mut Function, context: &mut Context) -> Changed {
    let module = context.module;
    if !function.may_have(Kinds::WRITE) {
        return Changed::No;
    }
    let (order, aliases) = (context.analyses.order(function), Aliases::new(module));
    // The lists for the starts of the blocks, one after another.
    let (mut lists, mut list_of) = (Vec::new(), function.block_table::<std::ops::Range<usize>>());
    let mut dead = Vec::new();
    for &block in order.reverse_postorder().iter().rev() {
        dead_at_end(function, block, &lists, &list_of, &mut dead);
        let mut next = function.last_inst(block);
        while let Some(inst) = next {
            next = function.previous_inst(inst);
            visit(function, module, &aliases, inst, &mut dead);
        }
        // That a whole object is dead is not passed to the predecessors, since stack coalescing finds those writes for
        // slots.
        dead.retain(|extent| extent.size.is_some());
        list_of[block] = lists.len()..lists.len() + dead.len();
        lists.append(&mut dead);
    }
    edit::sweep(function)
}

fn dead_at_end(
    function: &Function,
    block: Block,
    lists: &[Extent],
    list_of: &SecondaryMap<Block, std::ops::Range<usize>>,
    dead: &mut Vec<Extent>,
) {
    let mut successors = function.successors(block).map(|to| &lists[list_of[to].clone()]);
    dead.extend_from_slice(successors.next().unwrap_or_default());
    successors.for_each(|others| dead.retain(|extent| others.iter().any(|other| covers(other, extent))));
}

/// Whether `inner` lies in `outer`. Here an extent with no size is the whole of its object.
fn covers(outer: &Extent, inner: &Extent) -> bool {
    outer.position_of(inner).is_some() || outer.size.is_none() && outer.object == inner.object
}

fn visit(function: &mut Function, module: &Module, aliases: &Aliases, inst: Value, dead: &mut Vec<Extent>) {
    let op = *function.op(inst);
    let killed = match op {
        _ if op.is_pure() || op.is_phi() => return,
        Op::Store { access, .. } if !access.is_plain() => None,
        Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. } => {
            let written = Extent::of_write(module, function, inst).map(Extent::untyped);
            if written.is_some_and(|written| dead.iter().any(|outer| covers(outer, &written))) {
                return function.remove(inst);
            }
            written.filter(|written| written.size.is_some() && !aliases.may_read(function, inst, written))
        }
        Op::Lifetime { slot, .. } => whole(function, slot),
        _ => match HeapCall::of(module, function, inst).map(|call| call.action) {
            Some(HeapAction::Free(pointer)) => whole(function, pointer),
            _ => None,
        },
    };
    if !dead.is_empty() {
        // Whoever catches an exception may read anything but this function's slots.
        let unwinds = may_unwind_out(module, function, inst);
        let is_seen_on_leaving = |object| match object {
            Object::Value(slot) if matches!(function.op(slot), Op::Alloca { .. }) => false,
            // Only a `noalias` argument is hidden from a callee and yet known to the caller of `setjmp`.
            Object::Value(value) if !matches!(function.op(value), Op::Call { .. }) => {
                unwinds || may_jump_out(module, function, inst)
            }
            _ => unwinds,
        };
        dead.retain(|extent| !aliases.may_read(function, inst, extent) && !is_seen_on_leaving(extent.object));
    }
    if killed.is_some() && dead.len() == MOST_EXTENTS {
        dead.remove(0);
    }
    dead.extend(killed);
}

/// Whether `inst` is a call that may end in `longjmp`, which `nounwind` does not rule out.
fn may_jump_out(module: &Module, function: &Function, inst: Value) -> bool {
    let Some(effects) = CallEffects::of_inst(module, function, inst) else { return false };
    !effects.flags.has(Attribute::WillReturn) && effects.memory.on(Region::Other).contains(Touch::READ)
}

/// The object that `pointer` is the start of.
fn whole(function: &Function, pointer: Value) -> Option<Extent> {
    Some(Extent::new(function, pointer, None)).filter(|extent| extent.object == Object::Value(pointer))
}

//! Stack slot coalescing, and removal of the writes to slots that nothing reads. It does the work of LLVM's
//! `memcpyopt`.
//!
//! A front end moves a value by copying it from one slot to the next. If a slot is copied as a whole to or from a part
//! of another object, and neither is written while the other still holds something that will be read, the slot can live
//! in that part and the copy goes. This is the coalescing of a register allocator (Chaitin, 1981), on bytes.
//!
//! The slot that moves is the *guest*. The object that it moves into is the *host*: another slot, the return slot, an
//! argument or a constant.
//!
//! Time: O(instructions), since the searches for live bytes share a budget. Preserves the control-flow graph.

mod events;
mod liveness;
mod merge;
mod undef;

use midge_analysis::{Time, Timeline};
use midge_ir::{Function, Kinds, Op};

use crate::{Changed, Context, edit};
use events::{Action, MemoryObject, ObjectUses};
use liveness::{Liveness, Step, Window};

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let has_slots =
        || function.insts(function.entry()).any(|inst| matches!(function.op(inst), Op::Alloca { .. }));
    if !function.may_have(Kinds::SLOT) || !function.may_have(Kinds::WRITE) || !has_slots() {
        return Changed::No;
    }
    let timeline = Timeline::new(function, &context.analyses.order(function));
    let Some(mut uses) = ObjectUses::find(function, context.module, &timeline) else {
        return Changed::No;
    };
    let mut liveness = Liveness::new(function, &timeline);
    for copy in std::mem::take(&mut uses.copies) {
        merge::across(function, context.module, &mut uses, &mut liveness, copy);
    }
    uses.objects.iter().for_each(|object| remove_dead_writes(function, object, &mut liveness));
    edit::sweep(function)
}

fn remove_dead_writes(function: &mut Function, object: &MemoryObject, liveness: &mut Liveness) {
    let is_candidate = |function: &Function, event: &events::Event| {
        event.time < object.escape
            && matches!(event.action, Action::Write | Action::MayWrite)
            && matches!(function.op(event.inst), Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. })
    };
    if !object.is_slot(function)
        || object.escape == Time::START
        || !object.events.iter().any(|event| is_candidate(function, event))
    {
        return;
    }
    let window = Window::new(0, object.size);
    let steps: Vec<Step> = object.events.iter().map(|event| window.step(event)).collect();
    let Some(flow) = liveness.solve(function, &steps) else { return };
    for (event, live) in object.events.iter().zip(flow.after) {
        if is_candidate(function, event) && live & window.touched(event) == 0 {
            function.remove(event.inst);
        }
    }
}

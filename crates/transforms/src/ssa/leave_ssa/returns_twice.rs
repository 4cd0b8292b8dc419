//! Keeping values in memory across calls that return twice, for LLVM's back end.
//!
//! C promises that a variable which is not changed between `setjmp` and `longjmp` keeps its value. LLVM's register
//! allocator may give it the place of another, such as the counter that it was copied from. So each value that is live across
//! the call is stored before it and loaded after it, both times as volatile.
//!
//! Time: that of [`Liveness`], plus the values that are live across each such call. Preserves nothing.

use midge_analysis::{Liveness, is_in_frame, returns_twice};
use midge_ir::{Access, Block, Function, Kinds, Op, Type, Value};

use crate::region::Repair;
use crate::{Changed, Context, edit};

/// Runs the pass on only the values that are live across a call that returns twice.
pub fn run_across_setjmp(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::CALL) {
        return Changed::No;
    }
    let module = context.module;
    let calls: Vec<Value> =
        function.instructions().filter(|&inst| returns_twice(module, function, inst)).collect();
    if calls.is_empty() {
        return Changed::No;
    }
    let continuations: Vec<Block> = calls.iter().map(|&call| split_after(function, call)).collect();
    let liveness = Liveness::new(function, &context.analyses.order(function));
    let mut repair = Repair::default();
    for (call, continuation) in calls.into_iter().zip(continuations) {
        for &value in liveness.live_in(continuation) {
            let ty = function.ty(value);
            if value == call || is_in_frame(function, value) || module.types.size(ty).is_none() {
                continue;
            }
            let access = Access { volatile: true, ..Access::plain(module.types.align(ty)) };
            let address = edit::create_slot(function, module, ty, access.align);
            function.insert_op(call, Op::Store { address, value, access }, Type::VOID);
            let reloaded = function.create(Op::Load { address, access }, ty);
            function.prepend(continuation, reloaded);
            repair.note_version(value, reloaded);
        }
    }
    repair.finish(function, context);
    edit::compact(function, &mut context.analyses);
    Changed::Yes
}

/// Makes a block that starts where `call` returns to.
fn split_after(function: &mut Function, call: Value) -> Block {
    let block = function.block_of(call).expect("the call is in a block");
    edit::hoist_frame_slots(function, call);
    let Some(next) = function.next_inst(call) else { return function.split_edge(block, 0) };
    let rest = function.split_block(next);
    function.append_jump(block, rest);
    rest
}

//! Tail call elimination. A tail call is the last thing that a function does.
//!
//! [`mark`] tells the back end which of them cannot touch the caller's frame, so that it may jump to the callee.
//! [`remove_recursion`] turns those that a function makes to itself into a loop.
//!
//! Time: O(instructions). Marking preserves the control-flow graph, and removing recursion adds a loop.

mod frame;
mod recursion;

use midge_analysis::{intrinsic_name, is_speculatable};
use midge_ir::{Block, CallKind, Function, Kinds, Op, Value};

use crate::{Changed, Context, edit};
use frame::Frame;
pub use recursion::remove_recursion;

/// How many instructions may stand between a tail call and the return.
const LONGEST_EPILOGUE: usize = 12;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    remove_recursion(function, context) | mark(function, context)
}

/// Marks the tail calls that do not touch the frame as `tail`. Preserves the control-flow graph.
pub fn mark(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::CALL) {
        return Changed::No;
    }
    let module = context.module;
    let is_plain = |call: &TailCall| {
        matches!(*function.op(call.call), Op::Call { kind: CallKind::Plain, callee, .. }
            if intrinsic_name(module, function, callee).is_none())
    };
    let mut calls: Vec<_> =
        function.blocks().filter_map(|block| TailCall::of(function, block)).filter(is_plain).collect();
    if !calls.is_empty() {
        let frame = Frame::new(function, module);
        calls.retain(|call| frame.is_hidden_from(function, call.call));
    }
    calls.iter().for_each(|call| edit::set_call_kind(function, call.call, CallKind::Tail));
    Changed::when(!calls.is_empty())
}

/// A call after which nothing happens but arithmetic and a return.
struct TailCall {
    call: Value,
    /// What is returned when control comes from the call.
    result: Option<Value>,
}

impl TailCall {
    /// The tail call in `block`, if it has one.
    fn of(function: &Function, block: Block) -> Option<Self> {
        let end = function.terminator(block);
        let result = match *function.op(end) {
            Op::Return { value } => value.expand(),
            Op::Jump => returned_beyond(function, block)?,
            _ => return None,
        };
        let earlier = function.insts_before(end);
        let is_idle =
            |inst| is_speculatable(function, inst) || matches!(function.op(inst), Op::Lifetime { .. });
        let call = earlier.take(LONGEST_EPILOGUE).find(|&inst| !is_idle(inst))?;
        matches!(function.op(call), Op::Call { .. }).then_some(Self { call, result })
    }
}

/// What is returned after the jump that ends `block`, if that leads straight to a return.
fn returned_beyond(function: &Function, block: Block) -> Option<Option<Value>> {
    let edge = function.outgoing(block)[0];
    let is_idle = |inst| matches!(function.op(inst), Op::Phi { .. } | Op::Lifetime { .. });
    let Op::Return { value } = *function.op(function.terminator(edge.block)) else { return None };
    let first = function.insts(edge.block).take(LONGEST_EPILOGUE).find(|&inst| !is_idle(inst))?;
    let is_chosen_there = |value| function.block_of(value) == Some(edge.block);
    let result =
        |value| if is_chosen_there(value) { function.sources(value)[edge.index as usize] } else { value };
    function.op(first).is_terminator().then(|| value.map(result))
}

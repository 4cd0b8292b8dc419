//! The blocks in which a check has failed: those that panic, abort or report an error.
//!
//! Time: O(1) for each question.

use midge_ir::{Block, Function, Op, Type, Value};

/// How many instructions may follow the call that reports an error.
const MOST_RELOADS: usize = 8;

/// Whether `block` ends in a call that does not return, or in undefined behaviour.
pub fn gives_up(function: &Function, block: Block) -> bool {
    let is_invoke = matches!(function.op(function.terminator(block)), Op::Call { .. });
    let last = if is_invoke { function.outgoing(block)[0].block } else { block };
    matches!(function.op(function.terminator(last)), Op::Unreachable)
}

/// Whether `block` ends in `unreachable`, or only reports an error by a call with constant arguments and no result.
pub fn is_failure(function: &Function, block: Block) -> bool {
    let is_report = |call| {
        let mut is_fixed = matches!(function.op(call), Op::Call { .. }) && function.ty(call) == Type::VOID;
        if is_fixed {
            function.for_each_operand(call, |operand| is_fixed &= function.op(operand).is_constant());
        }
        is_fixed
    };
    // What was known of memory may be read again after the call.
    let is_reload = |&inst: &Value| matches!(function.op(inst), Op::Load { .. } | Op::Address { .. });
    let only_reports = |first| {
        let mut rest = function.insts(block).skip(1).take(MOST_RELOADS).skip_while(is_reload);
        is_report(first) && rest.next().is_some_and(|last| last == function.terminator(block))
    };
    gives_up(function, block)
        || function.outgoing(block).len() <= 1 && function.first_inst(block).is_some_and(only_reports)
}

/// Whether one side of the branch that ends `block`, or the default of its switch, is a failure.
pub fn guards_failure(function: &Function, block: Block) -> bool {
    match *function.op(function.terminator(block)) {
        Op::Branch { .. } => function.successors(block).any(|to| is_failure(function, to)),
        Op::Switch { .. } => {
            let default = function.outgoing(block)[0].block;
            is_failure(function, default)
                && !matches!(function.op(function.first_non_phi(default)), Op::Unreachable)
        }
        _ => false,
    }
}

//! Scheduling for register pressure: moves an instruction down its block, to just before its first user.
//!
//! Only comparisons and instructions with one variable operand move. The operand is then alive in the place of the
//! result, so no more registers are needed, and one fewer if it is alive anyway. In particular `p + 1` comes after
//! the last use of `p`, and the two can share a register round a loop.
//!
//! Time: O(instructions + operands). Preserves the control-flow graph.

use midge_ir::{Block, CallKind, Function, Op, SecondaryMap, Value};

use crate::{Changed, Context};

/// Runs the pass.
pub fn run(function: &mut Function, _: &mut Context) -> Changed {
    let (mut first_users, mut changed) = (function.value_table(), Changed::No);
    for block in function.block_ids() {
        changed |= schedule(function, block, &mut first_users);
    }
    changed
}

/// Goes from last to first. A *group* is an instruction that stays, with those that have been moved in front of it.
/// Groups are numbered from the end of the block, and `first_users` has the earliest that uses each value.
fn schedule(function: &mut Function, block: Block, first_users: &mut SecondaryMap<Value, u32>) -> Changed {
    let (mut heads, mut changed) = (Vec::<Value>::new(), Changed::No);
    let mut next = function.last_inst(block);
    while let Some(inst) = next.filter(|&inst| !function.op(inst).is_phi()) {
        next = function.previous_inst(inst);
        if matches!(function.op(inst), Op::Call { kind: CallKind::MustTail, .. }) {
            // Nothing may come between this and the return.
            heads.clear();
        }
        let group = match heads.get_mut(first_users[inst] as usize) {
            Some(head) if is_movable(function, inst) => {
                if function.next_inst(inst) != Some(*head) {
                    function.move_before(*head, inst);
                    changed = Changed::Yes;
                }
                *head = inst;
                first_users[inst]
            }
            _ => {
                heads.push(inst);
                heads.len() as u32 - 1
            }
        };
        function.for_each_operand(inst, |operand| {
            if function.block_of(operand) == Some(block) {
                first_users[operand] = first_users[operand].max(group);
            }
        });
    }
    changed
}

fn is_movable(function: &Function, inst: Value) -> bool {
    let is_constant = |value| function.op(value).is_constant();
    match *function.op(inst) {
        // What a load gave may be folded into its user, but only if nothing comes between them.
        Op::Binary { lhs, .. } | Op::Compare { lhs, .. } if matches!(function.op(lhs), Op::Load { .. }) => {
            false
        }
        Op::Binary { op, rhs, .. } => is_constant(rhs) && !op.is_division(),
        Op::Address { index, .. } => index.is_none(),
        op => matches!(op, Op::Compare { .. }),
    }
}

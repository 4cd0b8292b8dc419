//! What the prover has decided, and the edits that carry it out.

use midge_ir::{Align, Block, Facts, Function, Op, Value};

use crate::{Changed, Context, edit};

/// One edit.
#[derive(Clone, Copy)]
pub(super) enum Decision {
    /// The instruction is this integer.
    Constant(Value, u64),
    /// The instruction is this other value.
    Value(Value, Value),
    /// The instruction can be this operation instead.
    Op(Value, Op),
    /// The load or store has this alignment.
    Align(Value, Align),
    /// The instruction can use an equal value.
    Operand {
        inst: Value,
        operand: Value,
        better: Value,
    },
    ConstantOperand {
        inst: Value,
        operand: Value,
        bits: u64,
    },
    /// The branch's condition is so.
    Branch(Value, bool),
    /// The switch's operand is among these.
    Cases(Value, Facts),
    /// The instruction never runs, or has undefined behaviour whenever it does.
    Undefined(Value),
    /// The block is never entered.
    Unreachable(Block),
}

/// Counts of what the prover has done.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Tally {
    /// Operands that gave way to an equal value.
    pub uses_substituted: u64,
    /// Instructions that were found to be a constant or another value.
    pub instructions_removed: u64,
    /// Instructions that became cheaper or got a flag, and branches and switches that lost a way out.
    pub simple_replacements: u64,
    /// Blocks that a contradiction made unreachable, in whole or from some point on.
    pub blocks_made_unreachable: u64,
}

impl Tally {
    fn count(&mut self, decision: &Decision) {
        *match decision {
            Decision::Operand { .. } | Decision::ConstantOperand { .. } => &mut self.uses_substituted,
            Decision::Constant(..) | Decision::Value(..) => &mut self.instructions_removed,
            Decision::Undefined(_) | Decision::Unreachable(_) => &mut self.blocks_made_unreachable,
            _ => &mut self.simple_replacements,
        } += 1;
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.uses_substituted += other.uses_substituted;
        self.instructions_removed += other.instructions_removed;
        self.simple_replacements += other.simple_replacements;
        self.blocks_made_unreachable += other.blocks_made_unreachable;
    }
}

pub(super) fn apply(function: &mut Function, context: &mut Context, decisions: Vec<Decision>) -> Changed {
    let (changed, version) = (Changed::when(!decisions.is_empty()), function.graph_version().clone());
    decisions.iter().for_each(|decision| context.proved.count(decision));
    decisions.into_iter().for_each(|decision| carry_out(function, decision));
    if *function.graph_version() != version {
        edit::remove_unreachable(function, &mut context.analyses);
    }
    function.sweep();
    changed
}

fn carry_out(function: &mut Function, decision: Decision) {
    match decision {
        Decision::Constant(inst, bits) => {
            let constant = function.int(function.ty(inst), bits as i64);
            function.replace(inst, constant);
        }
        Decision::Value(inst, value) => function.replace(inst, value),
        Decision::Op(inst, op) => edit::change_op(function, inst, op),
        Decision::Align(inst, align) => {
            let mut op = *function.op(inst);
            if let Op::Load { access, .. } | Op::Store { access, .. } = &mut op {
                access.align = align;
            }
            function.set_op(inst, op);
        }
        Decision::Operand { inst, operand, better } => {
            function.map_operands(inst, |_, own| if own == operand { better } else { own })
        }
        Decision::ConstantOperand { inst, operand, bits } => {
            let better = function.int(function.ty(operand), bits as i64);
            carry_out(function, Decision::Operand { inst, operand, better });
        }
        Decision::Branch(branch, holds) => {
            let condition = function.bool(holds);
            function.set_op(branch, Op::Branch { condition });
        }
        Decision::Cases(switch, possible) => {
            let (Op::Switch { cases, .. }, Some(block)) = (*function.op(switch), function.block_of(switch))
            else {
                return;
            };
            for at in (0..cases.len()).rev() {
                if function.as_u64(function.list(cases)[at]).is_some_and(|case| !possible.contains(case)) {
                    function.remove_case(block, at);
                }
            }
        }
        Decision::Undefined(inst) if function.block_of(inst).is_some() => edit::cut_block_at(function, inst),
        Decision::Undefined(_) => {}
        Decision::Unreachable(block) => {
            let first = function.first_non_phi(block);
            if let Some(start) =
                if function.op(first).is_pad() { function.next_inst(first) } else { Some(first) }
            {
                edit::cut_block_at(function, start);
            }
        }
    }
}

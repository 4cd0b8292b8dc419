//! The edits that carry out the prover's conclusions.

use midge_analysis::prover::Conclusion;
use midge_ir::{Function, Op};

use crate::{Changed, Context, edit};

/// Counts of what the prover has done.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Tally {
    /// Operands that were replaced by an equal value.
    pub uses_substituted: u64,
    /// Instructions that were found to be a constant or another value.
    pub instructions_removed: u64,
    /// Instructions that became cheaper or got a flag, and branches and switches that lost a way out.
    pub simple_replacements: u64,
    /// Blocks that a contradiction made unreachable, in whole or from some point on.
    pub blocks_made_unreachable: u64,
}

impl Tally {
    fn count(&mut self, conclusion: &Conclusion) {
        *match conclusion {
            Conclusion::Operand(..) | Conclusion::ConstantOperand(..) => &mut self.uses_substituted,
            Conclusion::Constant(..) | Conclusion::Value(..) => &mut self.instructions_removed,
            Conclusion::Undefined(_) | Conclusion::Unreachable(_) => &mut self.blocks_made_unreachable,
            Conclusion::Facts(..) => return,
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

pub(super) fn apply(function: &mut Function, context: &mut Context, conclusions: Vec<Conclusion>) -> Changed {
    let (changed, version) = (Changed::when(!conclusions.is_empty()), function.graph_version().clone());
    conclusions.iter().for_each(|conclusion| context.proved.count(conclusion));
    conclusions.into_iter().for_each(|conclusion| carry_out(function, conclusion));
    if *function.graph_version() != version {
        edit::remove_unreachable(function, &mut context.analyses);
    }
    function.sweep();
    changed
}

fn carry_out(function: &mut Function, conclusion: Conclusion) {
    match conclusion {
        Conclusion::Constant(inst, bits) => {
            let constant = function.int(function.ty(inst), bits as i64);
            function.replace(inst, constant);
        }
        Conclusion::Value(inst, value) => function.replace(inst, value),
        Conclusion::Facts(phi, facts) => function.set_facts(phi, Some(facts)),
        Conclusion::Op(inst, op) => edit::change_op(function, inst, op),
        Conclusion::Align(inst, align) => {
            let mut op = *function.op(inst);
            if let Op::Load { access, .. } | Op::Store { access, .. } = &mut op {
                access.align = align;
            }
            function.set_op(inst, op);
        }
        Conclusion::Operand(inst, operand, better) => {
            function.map_operands(inst, |_, own| if own == operand { better } else { own })
        }
        Conclusion::ConstantOperand(inst, operand, bits) => {
            let better = function.int(function.ty(operand), bits as i64);
            carry_out(function, Conclusion::Operand(inst, operand, better));
        }
        Conclusion::Branch(branch, holds) => {
            let condition = function.bool(holds);
            function.set_op(branch, Op::Branch { condition });
        }
        Conclusion::Cases(switch, possible) => {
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
        Conclusion::Undefined(inst) if function.block_of(inst).is_some() => {
            edit::cut_block_at(function, inst)
        }
        Conclusion::Undefined(_) => {}
        Conclusion::Unreachable(block) => {
            edit::cut_block_at(function, edit::first_free_place(function, block))
        }
    }
}

//! Constant expressions that front ends leave unfolded, and that would hide a number or a global from every rule.

use midge_ir::{Function, Module, Op, Value, eval};
use smallvec::SmallVec;

use crate::Changed;

/// Replaces the operands that are constants cast to another type and back.
pub(super) fn cancel_casts(function: &mut Function, module: &Module) -> Changed {
    if function.large_constants().all(|constant| eval::cancel_casts(&module.types, constant).is_none()) {
        return Changed::No;
    }
    let mut changed = Changed::No;
    let mut plain = function.value_table::<Option<Value>>();
    for block in function.block_ids() {
        function.edit_insts(block, |function, inst| {
            let mut found = SmallVec::<[_; 2]>::new();
            function.for_each_operand(inst, |operand| {
                if let Op::Constant(id) = *function.op(operand) {
                    let constant = eval::cancel_casts(&module.types, function.constant_data(id));
                    found.extend(constant.map(|constant| (operand, constant)));
                }
            });
            if !found.is_empty() {
                found.into_iter().for_each(|(old, new)| plain[old] = Some(function.constant(new)));
                function.map_operands(inst, |_, operand| plain[operand].unwrap_or(operand));
                changed = Changed::Yes;
            }
        });
    }
    changed
}

//! Switch formation and switch-to-lookup-table conversion: a chain of comparisons becomes a switch, and a switch that
//! only picks constants becomes arithmetic or a table.
//!
//! [`run`] joins the tests of one value into a switch, for which a back end has jump tables and bit tests. It then
//! replaces a switch whose results are a linear function of its operand, or fit in the bits of one word.
//! [`make_tables`] replaces those that need a table in memory, and [`Table`] gives each table its global.
//! [`split_three_way`] goes the other way, for switches on three-way comparisons.
//!
//! Time: O(instructions + cases × phis), with the phis bounded. Changes the control-flow graph.

mod chains;
mod lookup;
mod tables;
mod three_way;

use midge_ir::{Function, Kinds, Op};

pub use tables::Table;

use crate::{Changed, Context, dead_code, edit};
use lookup::Means;

/// Forms switches, and replaces those that need no table.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    if function.block_bound() < 3 {
        return Changed::No;
    }
    let mut changed = Changed::No;
    for &block in context.analyses.order(function).reverse_postorder() {
        changed |= chains::join(function, context.module, block);
    }
    if changed == Changed::Yes {
        edit::prune_unreachable(function, &mut context.analyses);
        dead_code::remove(function, context.module);
    }
    changed |= replace_switches(function, context, Means::Arithmetic);
    changed
}

/// Turns the switches on three-way comparisons into branches.
pub fn split_three_way(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::SWITCH) {
        return Changed::No;
    }
    let split = function.block_ids().filter_map(|block| three_way::split(function, block)).count();
    if split > 0 {
        edit::prune_unreachable(function, &mut context.analyses);
    }
    Changed::when(split > 0)
}

/// Replaces the switches that only pick constants, with tables where need be.
pub fn make_tables(function: &mut Function, context: &mut Context) -> Changed {
    if !function.may_have(Kinds::SWITCH) {
        return Changed::No;
    }
    let forbids = context.module.function_attributes(function.signature).string("no-jump-tables");
    let has_tables = context.may_add_globals && forbids != Some(b"true");
    replace_switches(function, context, if has_tables { Means::Tables } else { Means::Arithmetic })
}

fn replace_switches(function: &mut Function, context: &mut Context, means: Means) -> Changed {
    let mut changed = Changed::No;
    for block in function.block_ids() {
        if function.last_inst(block).is_some_and(|last| matches!(function.op(last), Op::Switch { .. })) {
            changed |= Changed::when(lookup::replace(function, context, block, means).is_some());
        }
    }
    if changed == Changed::Yes {
        edit::prune_unreachable(function, &mut context.analyses);
    }
    changed
}

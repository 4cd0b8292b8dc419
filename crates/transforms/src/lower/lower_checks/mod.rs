//! Lowering of a front end's checks: whether a variable has been [assigned], and whether bounds are to be checked.
//!
//! Time: O(instructions × log), plus the phis. Removes edges and blocks.

pub mod assigned;

use midge_ir::{Bounds, Function};

use crate::bounds_marks::settle;
use crate::{Changed, Context};

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    assigned::run(function, context) | keep_bounds_checks(function, context)
}

/// Makes the marked bounds checks that no inlining has dropped unconditional, and takes the marks off the calls.
pub fn keep_bounds_checks(function: &mut Function, context: &mut Context) -> Changed {
    let mut changed = Changed::No;
    for inst in function.values() {
        changed |= settle(function, context.module, inst, Bounds::Checked, |own| own != Bounds::Checked);
    }
    function.sweep();
    changed
}

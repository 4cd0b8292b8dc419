//! Marked bounds checks, and the calls that drop them.
//!
//! A function guards a check with [`Query::ChecksBounds`]. When it is inlined, the call's [`Bounds`] gives the answer:
//! false if the call is in bounds, and true if it says nothing. A call that inherits leaves the question open, as one
//! about the caller. Calls in the copy that inherit take on the call's mark in the same way.
//!
//! Once nothing more will be inlined, [`lower_checks`](crate::lower_checks) answers true to what is still open, and takes the marks off the calls.
//! Time: O(1) for each call.

use midge_ir::{Bounds, Function, Module, Op, Query, Value};

use crate::Changed;

/// Adjusts `call`, which was inlined from a call site with the mark `outer`. This may remove `call`.
#[inline]
pub(crate) fn inherit(function: &mut Function, module: &Module, call: Value, outer: Bounds) {
    if outer != Bounds::Inherited {
        settle(function, module, call, outer, |own| own == Bounds::Inherited);
    }
}

/// If `inst` is the query whether bounds are checked, replaces it by the answer for `mark`. If it is another call, and
/// `yields` accepts its own mark, gives it `mark` instead.
#[inline]
pub(crate) fn settle(
    function: &mut Function,
    module: &Module,
    inst: Value,
    mark: Bounds,
    yields: impl Fn(Bounds) -> bool,
) -> Changed {
    let mut op = *function.op(inst);
    let Op::Call { signature, .. } = &mut op else { return Changed::No };
    if Query::asked_by(module, function, inst) == Some(Query::ChecksBounds) {
        let answer = function.bool(mark == Bounds::Checked);
        function.replace(inst, answer);
    } else if yields(Bounds::of(module, *signature)) {
        *signature = module.edit_function_attributes(*signature, |attributes| mark.state(attributes));
        function.set_op(inst, op);
    } else {
        return Changed::No;
    }
    Changed::Yes
}

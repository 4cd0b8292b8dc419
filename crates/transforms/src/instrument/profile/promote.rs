//! Indirect call promotion: `p(x)` becomes `p == f ? f(x) : p(x)`, so that `f` can be inlined.

use midge_ir::{CallKind, Function, Global, Module, Op, Predicate, Type, Value};

use crate::{edit, require};

/// Promotes `call` for `target`, with the two `weights` on the test. Gives the indirect call that is left, or none if `call`
/// has another type than `target` or cannot be copied.
pub(super) fn promote(
    function: &mut Function,
    module: &Module,
    call: Value,
    target: Global,
    weights: impl Iterator<Item = u32>,
) -> Option<Value> {
    let Op::Call { kind, callee, signature, .. } = *function.op(call) else { return None };
    let (site, own) =
        (&module.signatures[signature], &module.signatures[module.globals[target].signature()?]);
    let (address, ty) = (function.constant(module.address_of(target)), function.ty(call));
    require(
        (site.ty, site.convention, function.ty(callee)) == (own.ty, own.convention, function.ty(address)),
    )?;
    require(
        site.bundles.is_empty()
            && ty != Type::TOKEN
            && !matches!(kind, CallKind::MustTail | CallKind::Branch),
    )?;

    let head = function.block_of(call)?;
    if head == function.entry() {
        edit::hoist_frame_slots(function, call);
    }
    let rest = function.split_block(call);
    let condition = function.append_op(head, Op::compare(Predicate::Eq, callee, address), Type::BOOL);
    let branch = function.append_op(head, Op::Branch { condition }, Type::VOID);
    [condition, branch]
        .into_iter()
        .for_each(|inst| function.notes_mut(inst).location = function.notes(call).location);
    function.move_records(call, condition);

    let join = if kind == CallKind::Invoke { function.split_edge(rest, 0) } else { rest };
    let copies = [address, callee].map(|callee| {
        let (arm, copy) = (function.create_block(), function.copy(call));
        let mut op = *function.op(copy);
        if let Op::Call { callee: own, .. } = &mut op {
            *own = callee;
        }
        function.set_op(copy, op);
        function.add_edge(head, arm);
        function.append(arm, copy);
        if kind == CallKind::Invoke {
            let (pad, sources) = (function.outgoing(rest)[1].block, edit::phi_sources(function, rest, 1));
            [join, pad].into_iter().for_each(|to| function.add_edge(arm, to));
            edit::push_phi_sources(function, pad, &sources);
        } else {
            function.append_jump(arm, join);
        }
        copy
    });
    weights.enumerate().for_each(|(index, weight)| function.set_weight(head, index, weight));
    if kind == CallKind::Invoke {
        function.remove_successors(rest);
    }
    if ty == Type::VOID {
        function.remove(call);
    } else {
        let phi = function.create_phi(join, ty);
        for at in 0..copies.len() {
            let is_direct = function.block_of(copies[0]) == Some(function.incoming(join)[at].block);
            function.push_source(phi, copies[usize::from(!is_direct)]);
        }
        function.replace(call, phi);
    }
    if kind == CallKind::Invoke {
        function.remove_block(rest);
    }
    Some(copies[1])
}

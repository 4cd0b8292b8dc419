//! Tail recursion: a function's last call to itself becomes a jump to its start.
//!
//! The call may be followed by one associative and commutative operation, as in `n * f(n - 1)`. The other operands
//! are then combined in an accumulator, which each remaining return combines with its result.
//!
//! Time: O(instructions). Adds a loop.

use midge_analysis::fixed_slot_size;
use midge_ir::{
    Attribute, BinaryOp, Block, CallKind, EntitySet, Function, LifetimeMarker, Module, Op, PointeeRole, Value,
};

use super::{Frame, TailCall};
use crate::{Changed, Context, edit, require};

/// A call that can become a jump.
struct Site {
    call: Value,
    /// The operation that follows it, and that operation's other operand.
    pending: Option<(BinaryOp, Value)>,
}

/// Turns tail recursion into a loop.
pub fn remove_recursion(function: &mut Function, context: &mut Context) -> Changed {
    let (module, own) = (context.module, function.global());
    if !function.named_globals().any(|global| global == own) {
        return Changed::No;
    }
    let mut sites: Vec<_> = function.blocks().filter_map(|block| Site::of(function, module, block)).collect();
    if sites.is_empty() || !can_reuse_frame(function, module) {
        return Changed::No;
    }
    let frame = Frame::new(function, module);
    sites.retain(|site| frame.is_hidden_from(function, site.call));
    let operation = sites.iter().find_map(|site| Some(site.pending?.0));
    sites.retain(|site| site.pending.is_none_or(|(op, _)| Some(op) == operation));
    let Some(first) = sites.first() else { return Changed::No };
    context.remarks.done(function, first.call, || "turned tail recursion into a loop".into());
    make_loop(function, module, &sites, operation);
    edit::prune_unreachable(function, &mut context.analyses);
    Changed::Yes
}

impl Site {
    fn of(function: &Function, module: &Module, block: Block) -> Option<Self> {
        let TailCall { call, result } = TailCall::of(function, block)?;
        let Op::Call { kind: CallKind::Plain | CallKind::Tail, callee, signature, .. } = *function.op(call)
        else {
            return None;
        };
        let (site, own) = (&module.signatures[signature], &module.signatures[function.signature]);
        let is_to_self = function.as_global(callee) == Some(function.global());
        require(is_to_self && (site.ty, &site.convention) == (own.ty, &own.convention))?;
        // The accumulating operation must be the only user of the call.
        let mut users = function.insts_from(call).skip(1).filter(|&inst| {
            let mut uses_call = false;
            function.for_each_operand(inst, |operand| uses_call |= operand == call);
            uses_call
        });
        let Some(result) = result.filter(|&result| result != call) else {
            return Some(Self { call, pending: None });
        };
        let Op::Binary { op, lhs, rhs, .. } = *function.op(result) else { return None };
        let other = if lhs == call { rhs } else { lhs };
        let is_only_user = users.next() == Some(result) && users.next().is_none();
        let accumulates = op.is_commutative() && !op.is_float() && function.ty(result).is_int();
        (accumulates && is_only_user && other != call).then_some(Self { call, pending: Some((op, other)) })
    }
}

/// Whether each round of a loop would find the frame as a new call does.
fn can_reuse_frame(function: &Function, module: &Module) -> bool {
    let mut restarted = EntitySet::new();
    for value in function.values() {
        if let Op::Lifetime { marker: LifetimeMarker::Start, slot } = *function.op(value) {
            restarted.insert(slot);
        }
    }
    let is_reusable = |value| match *function.op(value) {
        Op::Alloca { .. } => fixed_slot_size(function, module, value).is_some() && restarted.contains(value),
        Op::Param(index) => {
            let attributes = module.param_attributes(function.signature, index as usize);
            matches!(attributes.pointee, None | Some((PointeeRole::StructReturn, _)))
                && !attributes.has(Attribute::SwiftError)
        }
        // Nothing may come between such a call and its return.
        Op::Call { kind: CallKind::MustTail, .. } => false,
        _ => true,
    };
    !module.is_interposable(function.global()) && function.values().all(is_reusable)
}

fn make_loop(function: &mut Function, module: &Module, sites: &[Site], operation: Option<BinaryOp>) {
    function.values().for_each(|value| edit::forget_scopes(function, module, value));
    let header = split_entry(function);
    let carried = carry_params(function, header, sites);
    let ty = module.function_type(function.signature).result;
    let accumulator = operation.map(|op| {
        let (phi, neutral) = (function.create_phi(header, ty), neutral_element(op));
        let neutral = function.int(ty, neutral);
        function.push_source(phi, neutral);
        (op, phi)
    });
    for &Site { call, pending } in sites {
        let (Op::Call { operands, .. }, Some(block)) = (*function.op(call), function.block_of(call)) else {
            continue;
        };
        let end = function.terminator(block);
        function.remove_successors(block);
        function.add_edge(block, header);
        edit::change_op(function, end, Op::Jump);
        carried.iter().for_each(|&(index, phi)| function.push_source(phi, function.list(operands)[index]));
        if let Some((op, so_far)) = accumulator {
            let step = |(_, other)| function.insert_op(end, Op::binary(op, so_far, other), ty);
            let next = pending.map_or(so_far, step);
            function.push_source(so_far, next);
        }
        edit::discard(function, call);
    }
    let Some((op, so_far)) = accumulator else { return };
    for end in function.values() {
        if let Op::Return { value } = *function.op(end) {
            let total = function.insert_op(end, Op::binary(op, so_far, value.unwrap()), ty);
            function.set_op(end, Op::Return { value: total.into() });
        }
    }
}

fn neutral_element(op: BinaryOp) -> i64 {
    match op {
        BinaryOp::Mul => 1,
        BinaryOp::And => -1,
        _ => 0,
    }
}

/// Leaves only the slots in the entry block, and gives the block that has the rest.
fn split_entry(function: &mut Function) -> Block {
    let entry = function.entry();
    let header = function.split_block(function.first_non_phi(entry));
    let jump = function.append_jump(entry, header);
    function.edit_insts(header, |function, inst| {
        if let Op::Alloca { .. } = function.op(inst) {
            function.move_before(jump, inst);
        }
    });
    header
}

/// Replaces each parameter that some call changes by a phi in `header`, and gives those phis with their indices.
fn carry_params(function: &mut Function, header: Block, sites: &[Site]) -> Vec<(usize, Value)> {
    let (mut params, mut carried) = (function.params().to_vec(), Vec::new());
    for (index, param) in params.iter_mut().enumerate() {
        let changes = |site: &Site| matches!(*function.op(site.call), Op::Call { operands, .. } if function.list(operands)[index] != *param);
        if sites.iter().any(changes) {
            let (ty, variable) = (function.ty(*param), function.notes(*param).variable);
            let (phi, incoming) = (function.create_phi(header, ty), function.create(Op::Param(0), ty));
            function.push_source(phi, incoming);
            function.notes_mut(incoming).variable = variable;
            function.replace(std::mem::replace(param, incoming), phi);
            carried.push((index, phi));
        }
    }
    function.set_params(params);
    carried
}

//! Putting a copy of a callee in the place of one call.
//!
//! ```text
//!   before the call ─ callee's blocks ─ returns ─ after the call
//! ```
//!
//! The part before the call moves to a new block and the rest stays, so that each instruction of a block
//! with many calls moves once. A callee of one block needs no new blocks at all.

use midge_ir::{
    Align, Block, CallKind, Function, LifetimeMarker, Module, Op, Overlap, PointeeRole, Type, Value,
};
use smallvec::SmallVec;

use super::copy::{BodyCopy, Destination};
use super::fast_path::FastPath;
use super::scopes::Scopes;
use super::unwind::Unwinding;
use super::{Callee, attributes};
use crate::edit;

/// Inlines calls into one function.
pub(super) struct Inliner<'a> {
    module: &'a Module,
    copy: BodyCopy,
    unwinding: Unwinding,
    scopes: Scopes,
}

impl<'a> Inliner<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, copy: BodyCopy::default(), unwinding: Unwinding::default(), scopes: Scopes::default() }
    }

    /// Gives the latest copy, which is of `callee` and runs at most once, its alias scopes.
    pub fn mark_scopes(&mut self, caller: &mut Function, callee: Callee) {
        self.scopes.mark(caller, self.module, callee, |access| self.copy.of(access));
    }

    /// Replaces `call` by a copy of `callee`, or of that `part` of it. Gives the calls in the copy, and whether each leads only to a throw.
    /// Blocks may become unreachable.
    pub fn inline(
        &mut self,
        caller: &mut Function,
        call: Value,
        callee: Callee,
        part: Option<&FastPath>,
    ) -> &[(Value, bool)] {
        let Op::Call { kind, operands, .. } = *caller.op(call) else {
            unreachable!("only calls are inlined")
        };
        let (module, body) = (self.module, callee.body);
        attributes::merge(module, caller, body);
        if caller.personality.is_none() {
            caller.personality.clone_from(&body.personality);
        }
        edit::ensure_location(caller, call);
        let location = caller.notes(call).location;

        let mut arguments: SmallVec<[Value; 8]> = caller.list(operands).into();
        let mut slots = copy_by_value_arguments(caller, module, call, body, &mut arguments);

        let is_straight = !matches!(kind, CallKind::Invoke | CallKind::MustTail)
            && body.block_bound() == 1
            && callee.summary.returns
            && !callee.summary.grows_stack;
        let anchor = if is_straight { call } else { open_gap(caller, call) };
        // The stack is saved after the gap is opened, since that moves the caller's own slots up, and they must not be
        // freed with the callee's.
        let stack = Type::pointer(module.types.layout().stack_space);
        let saved_stack = callee.summary.grows_stack.then(|| caller.insert_op(anchor, Op::StackSave, stack));
        // A placeholder marks the start of the copy, until it is known which slots need a lifetime marker there.
        let start = caller.insert_op(anchor, Op::StackSave, Type::VOID);
        caller.move_records(call, start);
        let keeps_marks = matches!(kind, CallKind::Tail | CallKind::MustTail) && slots.is_empty();
        let tail_calls = if keeps_marks { kind } else { CallKind::Plain };
        let part = part.map(|path| (&path.blocks[..], call));
        self.copy.make(
            caller,
            module,
            callee,
            Destination { anchor, arguments: &arguments, location: location.expand(), tail_calls, part },
        );
        caller.notes_mut(call).location = location;

        let result =
            if is_straight { self.copy.returns[0].1 } else { join_returns(caller, call, &self.copy.returns) };
        let after = if kind == CallKind::Invoke {
            self.unwinding.redirect(caller, module, call, &self.copy);
            let block = caller.block_of(call).expect("the call is in a block");
            edit::invoke_to_call(caller, block);
            caller.terminator(block)
        } else {
            caller.next_inst(call).expect("a call is followed by a terminator")
        };
        for &slot in &self.copy.unmarked_slots {
            caller.insert_op(start, Op::Lifetime { marker: LifetimeMarker::Start, slot }, Type::VOID);
            slots.push(slot);
        }
        caller.remove(start);
        for slot in slots {
            caller.insert_op(after, Op::Lifetime { marker: LifetimeMarker::End, slot }, Type::VOID);
        }
        if let Some(saved) = saved_stack {
            caller.insert_op(after, Op::StackRestore { saved }, Type::VOID);
        }
        match result {
            Some(result) => caller.replace(call, result),
            None => edit::discard(caller, call),
        }
        &self.copy.calls
    }
}

/// Gives the callee its own copy of each `byval` argument, and returns the slots that hold them.
fn copy_by_value_arguments(
    caller: &mut Function,
    module: &Module,
    call: Value,
    body: &Function,
    arguments: &mut [Value],
) -> SmallVec<[Value; 4]> {
    let Op::Call { signature, .. } = *caller.op(call) else { return SmallVec::new() };
    let mut slots = SmallVec::new();
    for (index, argument) in arguments.iter_mut().enumerate().take(body.params().len()) {
        let (declared, passed) =
            (module.param_attributes(body.signature, index), module.param_attributes(signature, index));
        let Some((PointeeRole::ByValue, element)) = declared.pointee.or(passed.pointee) else { continue };
        let (pointer, size) = (caller.ty(*argument), module.types.store_size(element).unwrap_or(0));
        let align = module.types.align(element).max(declared.align.unwrap_or_default());
        let slot = edit::create_slot(caller, module, element, align);
        // The slot stands for the argument, whose address space need not be the stack's.
        caller.set_type(slot, pointer);
        caller.insert_op(call, Op::Lifetime { marker: LifetimeMarker::Start, slot }, Type::VOID);
        let (length, source_align) = (caller.int(module.types.index_type(pointer), size as i64), Align::BYTE);
        let copy = Op::Copy {
            destination: slot,
            source: *argument,
            length,
            destination_align: align,
            source_align,
            overlap: Overlap::Forbidden,
        };
        caller.insert_op(call, copy, Type::VOID);
        *argument = slot;
        slots.push(slot);
    }
    slots
}

/// Cuts the block of `call` just before it, and returns the placeholder that ends the first part.
fn open_gap(caller: &mut Function, call: Value) -> Value {
    let entry = caller.entry();
    let head = if caller.block_of(call) == Some(entry) {
        edit::hoist_frame_slots(caller, call);
        caller.split_block(call);
        entry
    } else {
        caller.split_off_head(call)
    };
    let placeholder = caller.append_op(head, Op::Unreachable, Type::VOID);
    caller.notes_mut(placeholder).location = caller.notes(call).location;
    placeholder
}

/// Makes each of the `returns` jump to the block that starts with `call`, and gives the value that they bring.
fn join_returns(caller: &mut Function, call: Value, returns: &[(Block, Option<Value>)]) -> Option<Value> {
    let after = caller.block_of(call).expect("the call is in a block");
    for &(block, _) in returns {
        let jump = caller.terminator(block);
        caller.set_op(jump, Op::Jump);
        caller.notes_mut(jump).location = caller.notes(call).location;
        caller.add_edge(block, after);
    }
    match *returns {
        [] | [(_, None), ..] => None,
        [(_, only)] => only,
        _ => {
            let phi = caller.create_phi(after, caller.ty(call));
            returns.iter().filter_map(|&(_, value)| value).for_each(|value| caller.push_source(phi, value));
            Some(phi)
        }
    }
}

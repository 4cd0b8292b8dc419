//! The allocations that may become virtual, and how far each may be put off.

use midge_ir::{Align, AllocSize, Attribute, Block, CallKind, Function, Module, Op, Predicate, Value};

use super::PLACEHOLDER;
use crate::{CallEffects, HeapAction, HeapCall, is_non_null, stated_align};

/// The most bytes in a virtual object, which may end up on the stack.
pub(super) const LARGEST: u64 = 256;

/// A call that allocates a small object of constant size.
#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    /// The call.
    pub call: Value,
    /// The object's bytes.
    pub size: u32,
    /// The alignment that its address is promised to have.
    pub align: Align,
    /// Whether it starts as zeros.
    pub is_zeroed: bool,
}

/// What an allocation may be moved past.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mobility {
    /// Nothing.
    Fixed,
    /// Instructions without effects, since the program could tell a later failure, exception or change of `errno`.
    Quiet,
    /// Anything.
    Free,
}

impl Allocation {
    /// The allocation that `inst` is, if any.
    #[inline]
    pub fn of(module: &Module, function: &Function, inst: Value) -> Option<Self> {
        let Op::Call { kind, callee, operands, signature, .. } = *function.op(inst) else { return None };
        let pointer = module.types.layout().pointer(function.ty(inst).address_space()?);
        let (action, arguments) = (HeapCall::of(module, function, inst)?.action, function.list(operands));
        let declared = module.globals[function.as_global(callee)?].signature()?;
        let argument = |index: usize| function.as_u64(*arguments.get(index)?);
        let AllocSize { element, count } =
            [signature, declared].iter().find_map(|&it| module.function_attributes(it).alloc_size)?;
        let size =
            argument(element as usize)?.checked_mul(count.map_or(Some(1), |it| argument(it as usize))?)?;
        let is_alignment =
            |&index: &usize| module.param_attributes(declared, index).has(Attribute::AllocatedAlignment);
        let asked = (0..arguments.len()).find(is_alignment).map_or(Some(1), argument)?;
        let align = stated_align(module, function, inst).max(Align::new(asked)?);
        let is_suitable = (1..=LARGEST).contains(&size)
            && align.bytes() <= PLACEHOLDER
            && (pointer.bits, pointer.index_bits) == (64, 64)
            && !matches!(action, HeapAction::Free(_))
            && !matches!(kind, CallKind::MustTail | CallKind::Branch)
            && module.signatures[signature].bundles.is_empty();
        is_suitable.then_some(Self {
            call: inst,
            size: size as u32,
            align,
            is_zeroed: action == HeapAction::AllocateZeroed,
        })
    }

    pub(super) fn family<'a>(&self, module: &'a Module, function: &Function) -> Option<&'a [u8]> {
        Some(HeapCall::of(module, function, self.call)?.family)
    }

    /// Whether a copy of this call can replace `other` anywhere in the function.
    pub(super) fn stands_for(&self, function: &Function, other: &Self) -> bool {
        let parts = |call| match *function.op(call) {
            Op::Call { callee, signature, operands, .. } => {
                Some((callee, signature, function.list(operands)))
            }
            _ => None,
        };
        let is_everywhere = |&argument: &Value| !function.op(argument).is_instruction();
        parts(self.call).is_some_and(|own| Some(own) == parts(other.call) && own.2.iter().all(is_everywhere))
    }

    /// How far the call may be put off, and the block that the program goes to if it gives null.
    pub(super) fn mobility(&self, module: &Module, function: &Function) -> (Mobility, Option<Block>) {
        let may_throw = CallEffects::of_inst(module, function, self.call).is_none_or(CallEffects::may_throw);
        let is_silent = !may_throw && self.family(module, function) != Some(b"malloc");
        let own = if is_silent { Mobility::Free } else { Mobility::Quiet };
        // Any other argument could be the address of a virtual object.
        let mut has_plain_arguments = true;
        function.for_each_operand(self.call, |operand| {
            has_plain_arguments &= matches!(function.op(operand), op if !op.is_instruction() || matches!(op, Op::Load { .. }));
        });
        match self.null_check(function) {
            _ if function.op(self.call).is_terminator() || !has_plain_arguments => (Mobility::Fixed, None),
            _ if is_non_null(module, function, self.call, |_| false)
                || self.is_written_at_once(module, function) =>
            {
                (own, None)
            }
            Some(failure) if only_aborts(function, failure) => (own, Some(failure)),
            Some(failure) => (Mobility::Quiet, Some(failure)),
            None => (Mobility::Fixed, None),
        }
    }

    /// Where the branch that ends the call's block goes for null, if it tests for that.
    pub(super) fn null_check(&self, function: &Function) -> Option<Block> {
        let block = function.block_of(self.call)?;
        let Op::Branch { condition } = *function.op(function.terminator(block)) else { return None };
        let Op::Compare { predicate, lhs, rhs, .. } = *function.op(condition) else { return None };
        (lhs == self.call && *function.op(rhs) == Op::Zero && predicate.is_equality())
            .then(|| function.outgoing(block)[usize::from(predicate == Predicate::Ne)].block)
    }

    /// Whether the program stores to the object before it does anything else, so that null would be undefined behaviour.
    fn is_written_at_once(&self, module: &Module, function: &Function) -> bool {
        const REACH: usize = 8;
        let mut later = function.insts_from(self.call).skip(1).take(REACH);
        let first =
            later.find(|&inst| !function.op(inst).is_pure() && !matches!(function.op(inst), Op::Load { .. }));
        matches!(first.map(|inst| *function.op(inst)), Some(Op::Store { address, .. }) if address == self.call)
            && crate::objects_avoid_null(module, function, function.ty(self.call))
    }
}

/// Whether `block` only makes a call that does not return, with constant arguments, and so can be entered from anywhere.
pub(super) fn only_aborts(function: &Function, block: Block) -> bool {
    let (call, end) = (function.first_inst(block), function.terminator(block));
    let Some(call) = call.filter(|&call| function.next_inst(call) == Some(end)) else { return false };
    let mut is_fixed = matches!(function.op(call), Op::Call { .. }) && *function.op(end) == Op::Unreachable;
    function.for_each_operand(call, |operand| is_fixed &= function.op(operand).is_constant());
    is_fixed
}

//! Loop strength reduction (LSR; Allen, Cocke and Kennedy, 1981): makes each address that moves through a loop in equal
//! strides free to compute.
//!
//! A processor adds a base, an index times 1, 2, 4 or 8, and a constant as part of an access. Addresses that need
//! more are grouped by all but their constants. Where the stride is such a multiple of a counter's step, the group
//! is that counter on an invariant base. Otherwise it gets a pointer of its own, which each iteration advances.
//!
//! Time: O(instructions). Preserves the control-flow graph, apart from the blocks that canonical loop form adds.

use midge_analysis::{Induction, Linear, Recurrence};
use midge_ir::{BinaryOp, Flags, Function, Module, Op, Type, Value};

use super::{Expander, Shape, with_form};
use crate::tuning::reduce::MOST_GROUPS;
use crate::{Changed, Context, edit, require};

/// How many of a header's phis are tried as counters.
const MOST_PHIS: usize = 16;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let (module, mut changed) = (context.module, Changed::No);
        // An outer loop runs too seldom to spare a register, and so does one that makes calls.
        for shape in form.shapes.iter().filter(|shape| shape.is_innermost()) {
            if !shape.insts(function).any(|inst| matches!(function.op(inst), Op::Call { .. })) {
                let induction = form.induction(module, function, shape);
                changed |= Strides { module, induction, shape }.reduce(function);
            }
        }
        changed
    })
}

struct Strides<'a> {
    module: &'a Module,
    induction: Induction<'a>,
    shape: &'a Shape,
}

/// Addresses that are a constant apart: the recurrence of the first, and each with its distance from that.
struct Group {
    recurrence: Recurrence,
    members: Vec<(Value, i32)>,
}

/// A phi that counts from one constant in steps of another.
#[derive(Clone, Copy)]
struct Counter {
    phi: Value,
    start: i128,
    step: i128,
}

impl Strides<'_> {
    fn reduce(&self, function: &mut Function) -> Changed {
        let groups = self.groups(function);
        if groups.is_empty() {
            return Changed::No;
        }
        let phis = function.phis(self.shape.header).take(MOST_PHIS);
        let counters: Vec<_> = phis.filter_map(|phi| self.counter(function, phi)).collect();
        for Group { recurrence, members } in groups {
            let scaled =
                counters.iter().find_map(|&counter| Some((counter, scale_between(counter, &recurrence)?)));
            let (base, index, scale) = match scaled {
                Some((counter, scale)) => {
                    (self.base_for(function, counter, scale, &recurrence), Some(counter.phi), scale)
                }
                None => (self.add_pointer(function, &recurrence), None, 0),
            };
            for (address, offset) in members {
                let op = Op::Address { flags: Flags::empty(), base, index: index.into(), scale, offset };
                edit::change_op(function, address, op);
            }
        }
        Changed::Yes
    }

    fn groups(&self, function: &Function) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        let blocks = self.shape.blocks.iter().filter(|&&block| self.induction.runs_once_an_iteration(block));
        for inst in blocks.flat_map(|&block| function.insts(block)) {
            let (Op::Load { address, .. } | Op::Store { address, .. }) = *function.op(inst) else { continue };
            let is_costly =
                matches!(function.op(address), Op::Address { .. }) && !self.is_free(function, address);
            let recurrence = is_costly.then(|| self.induction.recurrence(function, address)).flatten();
            let Some(recurrence) = recurrence.filter(|it| !it.is_invariant()) else { continue };
            let distance = |Group { recurrence: first, .. }: &Group| {
                require(first.base == recurrence.base && first.step == recurrence.step)?;
                i32::try_from(recurrence.start.clone().minus(&first.start)?.as_constant()?).ok()
            };
            if let Some((offset, group)) = groups.iter_mut().find_map(|group| Some((distance(group)?, group)))
            {
                group.members.push((address, offset));
            } else if groups.len() < MOST_GROUPS {
                groups.push(Group { recurrence, members: vec![(address, 0)] });
            }
        }
        groups
    }

    /// Whether `address` is one operand of an access already.
    fn is_free(&self, function: &Function, address: Value) -> bool {
        let is_held = |value| self.induction.is_invariant(function, value) || function.op(value).is_phi();
        let is_index = |value| match *function.op(value) {
            Op::Binary { op: BinaryOp::Add, lhs, rhs, .. } if function.as_u64(rhs).is_some() => is_held(lhs),
            _ => is_held(value),
        };
        let is_one_step = |value| match *function.op(value) {
            _ if is_held(value) => true,
            Op::Address { base, index, scale, .. } => {
                is_held(base)
                    && index.expand().is_none_or(|index| is_native_scale(scale.into()) && is_index(index))
            }
            _ => false,
        };
        match *function.op(address) {
            Op::Address { base, scale: 0, .. } => is_one_step(base),
            _ => is_one_step(address),
        }
    }

    fn counter(&self, function: &Function, phi: Value) -> Option<Counter> {
        let (start, next) = self.induction.start_and_next(function, phi);
        let Op::Binary { op: BinaryOp::Add, lhs, rhs, .. } = *function.op(next) else { return None };
        let [start, step] = [start, rhs].map(|value| function.as_int(value)?.to_i64().map(i128::from));
        let is_index = function.ty(phi) == self.module.types.index_type(Type::POINTER);
        (lhs == phi && is_index).then_some(Counter { phi, start: start?, step: step? })
    }

    /// The invariant to which `counter × scale` has to be added to give `recurrence`.
    fn base_for(
        &self,
        function: &mut Function,
        counter: Counter,
        scale: u32,
        recurrence: &Recurrence,
    ) -> Value {
        // An address that did not depend on the counter must not become poison if that wraps.
        let (_, next) = self.induction.start_and_next(function, counter.phi);
        function.set_op(next, function.op(next).with_flags(Flags::empty()));
        function.set_facts(counter.phi, None);
        let mut expander = self.shape.in_preheader(function, self.module);
        let (first, lead) = (expander.start(recurrence), -counter.start * i128::from(scale));
        let lead = expander.constant(lead, self.module.types.index_type(Type::POINTER));
        expander.emit(advance(first, lead), Type::POINTER)
    }

    /// A new phi that follows `recurrence`.
    fn add_pointer(&self, function: &mut Function, recurrence: &Recurrence) -> Value {
        let mut expander = self.shape.in_preheader(function, self.module);
        let start = expander.start(recurrence);
        let step = expander.linear(&recurrence.step, self.module.types.index_type(Type::POINTER));
        let (phi, anchor) =
            (function.create_phi(self.shape.header, Type::POINTER), function.terminator(self.shape.latch));
        let next = Expander::new(function, self.module, anchor).emit(advance(phi, step), Type::POINTER);
        self.shape.set_sources(function, phi, start, next);
        phi
    }
}

fn advance(base: Value, bytes: Value) -> Op {
    Op::Address { flags: Flags::empty(), base, index: Some(bytes).into(), scale: 1, offset: 0 }
}

fn is_native_scale(scale: i128) -> bool {
    matches!(scale, 1 | 2 | 4 | 8)
}

/// How many bytes `recurrence` moves for each unit that `counter` does, if an access can multiply by that.
fn scale_between(counter: Counter, recurrence: &Recurrence) -> Option<u32> {
    let stride = Linear::as_constant(&recurrence.step)?;
    let scale = stride.checked_div(counter.step)?;
    (is_native_scale(scale) && scale * counter.step == stride).then_some(scale as u32)
}

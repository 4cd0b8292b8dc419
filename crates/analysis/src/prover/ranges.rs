//! The range and known bits of a value: worked out from its operands when asked for, and passed back to them
//! when something is learnt.

use crate::values::evident::stated_facts;
use crate::{is_non_null, stated_align, transfer};
use midge_ir::{BinaryOp, Block, CastOp, Facts, Flags, Module, Op, Signedness, Type, Value};

use super::knowledge::both;
use super::{Contradiction, Solver, Trust, When};

/// How far a range is worked out, counting one for a cast and two for other operations, and how far it is passed back.
const DEPTH: u32 = 8;
const DEPTH_BACK: u32 = 4;
/// A join with more edges than this is not looked through.
pub(super) const MOST_EDGES: usize = 6;

/// The number of bits in `ty`, if it is an integer or pointer type that the prover tracks.
#[inline]
pub(super) fn width_of(module: &Module, ty: Type) -> Option<u32> {
    let of_pointer = || {
        let layout = module.types.layout().pointer(ty.address_space()?);
        (layout.integral && layout.bits == layout.index_bits).then_some(layout.bits)
    };
    ty.int_width().or_else(of_pointer).filter(|&width| width <= 64)
}

fn is_resize(op: CastOp) -> bool {
    matches!(op, CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::PtrToInt | CastOp::IntToPtr)
}

impl Solver<'_> {
    /// What `value` may be here, flags aside, if its type is tracked.
    #[inline]
    pub(super) fn facts(&self, value: Value) -> Option<Facts> {
        self.facts_under(value, Trust::ProofsOnly)
    }

    /// What `value` may be here unless it is poison, if its type is tracked.
    #[inline]
    pub(super) fn believed(&self, value: Value) -> Option<Facts> {
        self.facts_under(value, Trust::Flags)
    }

    #[inline]
    pub(super) fn facts_under(&self, value: Value, trust: Trust) -> Option<Facts> {
        match *self.function.op(value) {
            Op::Int(word) => Some(Facts::exactly(self.function.ty(value).int_width()?, word.get())),
            _ => self.knowledge.range(value, trust, || self.facts_within(value, trust, DEPTH)),
        }
    }

    #[inline]
    fn facts_within(&self, value: Value, trust: Trust, depth: u32) -> Option<Facts> {
        let width = width_of(self.module, self.function.ty(value))?;
        if let Op::Int(word) = *self.function.op(value) {
            return Some(Facts::exactly(width, word.get()));
        }
        let known = self.knowledge.get(value).and_then(|known| known.range(trust));
        // What was known already takes the definition into account, though its operands may have narrowed since.
        if known.is_some_and(|known| depth < DEPTH || known.as_constant().is_some()) {
            return known;
        }
        Some(both(known, self.derive(value, width, trust, depth)).unwrap_or(Facts::any(width)))
    }

    /// What the definition of `value` allows.
    fn derive(&self, value: Value, width: u32, trust: Trust, depth: u32) -> Option<Facts> {
        let function = self.function;
        let cost = if matches!(function.op(value), Op::Cast { .. }) { 1 } else { 2 };
        let operand = |operand| self.facts_within(operand, trust, depth.saturating_sub(cost));
        let believed = |flags| if trust == Trust::Flags { flags } else { Flags::empty() };
        match *function.op(value) {
            Op::Zero => Some(Facts::exactly(width, 0)),
            Op::Param(_) | Op::Load { .. } | Op::Call { .. } | Op::Alloca { .. } | Op::Global { .. } => {
                self.stated(value, width)
            }
            _ if depth == 0 => None,
            Op::Binary { op, flags, lhs, rhs } => {
                let right = operand(rhs)?;
                let may_overshift = matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr)
                    && right.bounds(Signedness::Unsigned).1 >= width.into();
                if may_overshift && trust != Trust::Flags {
                    return None;
                }
                Some(transfer::binary(op, believed(flags) | self.proven_flags(value), operand(lhs)?, right))
            }
            Op::Cast { op, flags, value } if is_resize(op) => {
                Some(transfer::cast(op, believed(flags), operand(value)?, width))
            }
            Op::Compare { predicate, lhs, rhs, .. } => {
                transfer::compare(predicate, operand(lhs)?, operand(rhs)?)
                    .map(|holds| Facts::exactly(1, holds.into()))
            }
            Op::Select { condition, if_true, if_false, .. } => {
                match self.facts_within(condition, trust, 0)?.as_constant() {
                    Some(holds) => operand(if holds == 1 { if_true } else { if_false }),
                    None => Some(operand(if_true)?.union(operand(if_false)?)),
                }
            }
            Op::Intrinsic { intrinsic, flags, arguments: [a, b, _] } => {
                Some(transfer::intrinsic(intrinsic, believed(flags), operand(a)?, operand(b)?, width))
            }
            Op::ExtractValue { aggregate, index: 0 } => {
                let (op, _, lhs, rhs) = self.checked_operation(aggregate)?;
                Some(transfer::binary(op, self.proven_flags(aggregate), operand(lhs)?, operand(rhs)?))
            }
            Op::Address { base, index, scale, offset, .. } => {
                let add = |a, b| transfer::binary(BinaryOp::Add, Flags::empty(), a, b);
                let mut address = add(operand(base)?, Facts::exactly(width, offset as u64));
                if let Some(index) = index.expand() {
                    address = add(
                        address,
                        transfer::binary(
                            BinaryOp::Mul,
                            Flags::empty(),
                            operand(index)?,
                            Facts::exactly(width, scale.into()),
                        ),
                    );
                }
                Some(address)
            }
            Op::Phi { .. } => {
                let block = function.block_of(value).filter(|&block| self.is_small_join(block))?;
                let live = function
                    .sources(value)
                    .iter()
                    .zip(function.predecessors(block))
                    .filter(|&(_, from)| !self.dead.contains(from));
                let mut each = live.map(|(&source, _)| {
                    self.facts_within(source, trust, depth / 2).filter(|facts| !facts.is_any())
                });
                let first = each.next()??;
                each.try_fold(first, |so_far, facts| Some(so_far.union(facts?)))
            }
            _ => None,
        }
    }

    /// What attributes, metadata and the function's own table say of `value`.
    fn stated(&self, value: Value, width: u32) -> Option<Facts> {
        let (module, function) = (self.module, self.function);
        let facts = if function.ty(value).is_pointer() {
            let first = u64::from(is_non_null(module, function, value, |_| false));
            Facts::range(width, first, u64::MAX)
                .with_congruence(stated_align(module, function, value).log2(), 0)
        } else {
            stated_facts(module, function, value)
        };
        both(facts, function.facts(value).copied())
    }

    /// The no-wrap flags that `value` has been shown to deserve here.
    #[inline]
    fn proven_flags(&self, value: Value) -> Flags {
        let Some(known) = self.knowledge.get(value) else { return Flags::empty() };
        let deserved = [Signedness::Signed, Signedness::Unsigned]
            .into_iter()
            .filter(|&signedness| known.is_exact[signedness as usize]);
        // Adding a negative constant counts as exact when it does not pass zero, which `nuw` would deny.
        let is_decrement = matches!(*self.function.op(value), Op::Binary { op: BinaryOp::Add, rhs, .. } if self.function.as_int(rhs).is_some_and(|step| step.is_negative()));
        deserved.map(Flags::no_wrap).collect::<Flags>()
            - if is_decrement { Flags::NUW } else { Flags::empty() }
    }

    /// The operation, signedness and operands of `value`, if it is a `with.overflow` intrinsic.
    pub(super) fn checked_operation(&self, value: Value) -> Option<(BinaryOp, Signedness, Value, Value)> {
        let Op::Intrinsic { intrinsic, arguments: [lhs, rhs, _], .. } = *self.function.op(value) else {
            return None;
        };
        intrinsic.overflowing().map(|(op, signedness)| (op, signedness, lhs, rhs))
    }

    /// Whether `block` has few edges into it, none of which closes a loop.
    #[inline]
    pub(super) fn is_small_join(&self, block: Block) -> bool {
        let order = self.dominators.order();
        self.function.incoming(block).len() <= MOST_EDGES && !order.is_header(self.function, block)
    }

    /// Assumes that `value` is among `facts`.
    pub(super) fn refine(&mut self, value: Value, facts: Facts, trust: Trust) -> Result<(), Contradiction> {
        self.refine_within(value, facts, trust, DEPTH_BACK)
    }

    pub(super) fn refine_within(
        &mut self,
        value: Value,
        facts: Facts,
        trust: Trust,
        depth: u32,
    ) -> Result<(), Contradiction> {
        // The range of a comparison is not worked out here, since any contradiction will show when its operands are
        // refined.
        let old = if matches!(self.function.op(value), Op::Compare { .. }) {
            self.facts_within(value, trust, 0)
        } else {
            self.facts_under(value, trust)
        };
        let Some(old) = old else { return Ok(()) };
        let new = old.intersect(facts).ok_or(Contradiction)?;
        if new == old || self.function.op(value).is_constant() {
            return Ok(());
        }
        self.knowledge.set_range(value, new, self.reason);
        self.knowledge.equalities +=
            u32::from(new.as_constant().is_some() && new.width() > 1 && self.function.ty(value).is_int());
        self.narrow_in_graph(value, old, new, trust);
        if self.candidates.loops.is_some() && self.function.op(value).is_phi() {
            self.bound_trips(value, new);
        }
        if trust == Trust::ProofsOnly || depth == 0 {
            return Ok(());
        }
        let is_call = matches!(self.function.op(value), Op::Call { .. });
        match new.as_constant() {
            Some(0) if is_call => self.assume_postconditions(value, When::Zero),
            _ if is_call && !new.contains(0) => self.assume_postconditions(value, When::NonZero),
            Some(bit) if new.width() == 1 => self.follow_condition(value, bit == 1, depth),
            _ => self.refine_operands(value, new, depth - 1),
        }
    }

    /// Passes what is known of `value`, which is not poison, back to its operands.
    pub(super) fn refine_operands(
        &mut self,
        value: Value,
        result: Facts,
        depth: u32,
    ) -> Result<(), Contradiction> {
        let pass = |this: &mut Self, operand, facts: Option<Facts>| {
            this.refine_within(operand, facts.ok_or(Contradiction)?, Trust::Flags, depth)
        };
        match *self.function.op(value) {
            Op::Binary { op, lhs, rhs, .. } => {
                let orders = [(lhs, rhs), (rhs, lhs)];
                for &(operand, other) in &orders[..1 + usize::from(op.is_commutative())] {
                    let is_informative = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
                        || self.function.op(other).is_constant();
                    if is_informative
                        && !self.function.op(operand).is_constant()
                        && let Some(other) = self.facts_within(other, Trust::Flags, 2)
                    {
                        pass(self, operand, transfer::left_operand(op, result, other))?;
                    }
                }
                Ok(())
            }
            Op::Cast { op, flags, value } if is_resize(op) => {
                match width_of(self.module, self.function.ty(value)) {
                    Some(width) => pass(self, value, transfer::cast_operand(op, flags, result, width)),
                    None => Ok(()),
                }
            }
            // A result that one arm cannot give decides the condition.
            Op::Select { condition, if_true, if_false, .. } => {
                let fits = |arm| self.believed(arm).is_none_or(|facts| facts.intersect(result).is_some());
                let (holds, arm) = match (fits(if_true), fits(if_false)) {
                    (true, true) => return Ok(()),
                    (holds, _) => (holds, if holds { if_true } else { if_false }),
                };
                pass(self, condition, Some(Facts::exactly(1, holds.into())))?;
                pass(self, arm, Some(result))
            }
            _ => Ok(()),
        }
    }
}

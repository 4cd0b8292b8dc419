//! The parts of each value, as each use gets them.
//!
//! Constants and the addresses of stack slots are made again at each use. Cranelift folds an addition or a
//! comparison into whatever uses it, however far away, which keeps the operands alive in the place of the result.
//! Where that would cost a loop a register or a copy, the result is [sealed](Lowering::sealed).

use cranelift_codegen::ir::{self, InstBuilder};
use midge_analysis::{BlockOrder, returns_twice};
use midge_ir::{
    BinaryOp, CallKind, CastOp, FloatKind, Function, Module, Op, SecondaryMap, Signedness, Type, Value,
};
use smallvec::smallvec;

use super::shape::{self, Shape};
use super::{Lowering, Parts, Place};

#[derive(Default)]
pub(super) struct Values {
    entries: SecondaryMap<Value, Entry>,
    pool: Vec<ir::Value>,
    /// Whether some call returns twice.
    pub has_second_returns: bool,
    pub has_tail_calls: bool,
    /// The sources of all the phis.
    pub phi_sources: usize,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    held: Held,
    usage: Usage,
}

#[derive(Clone, Copy, Default)]
enum Held {
    #[default]
    NotYet,
    Parts {
        start: u32,
        count: u32,
    },
    InFrame(Place),
}

/// What a value's users do with it.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// How many there are, at most 255.
    pub count: u8,
    /// How one of them widens it.
    pub extension: Option<Signedness>,
    /// Whether a phi takes it round a loop.
    is_carried: bool,
}

impl Values {
    pub fn new(module: &Module, function: &Function, order: &BlockOrder) -> Self {
        let mut values = Self { entries: function.value_table(), ..Self::default() };
        for &block in order.reverse_postorder() {
            for inst in function.insts(block) {
                function.for_each_operand(inst, |operand| {
                    let usage = &mut values.entries[operand].usage;
                    usage.count = usage.count.saturating_add(1);
                });
                match *function.op(inst) {
                    Op::Cast { op: CastOp::SExt, value, .. } => values.extends(value, Signedness::Signed),
                    Op::Cast { op: CastOp::ZExt, value, .. } => values.extends(value, Signedness::Unsigned),
                    Op::Phi { .. } => {
                        values.phi_sources += function.sources(inst).len();
                        for (&source, from) in function.sources(inst).iter().zip(function.predecessors(block))
                        {
                            values.entries[source].usage.is_carried |= order.is_retreating(from, block);
                        }
                    }
                    Op::Call { kind, .. } => {
                        values.has_second_returns |= returns_twice(module, function, inst);
                        values.has_tail_calls |= kind == CallKind::MustTail;
                    }
                    _ => {}
                }
            }
        }
        values
    }

    fn extends(&mut self, value: Value, signedness: Signedness) {
        self.entries[value].usage.extension.get_or_insert(signedness);
    }

    pub fn usage(&self, value: Value) -> Usage {
        self.entries[value].usage
    }
}

impl Lowering<'_> {
    pub(crate) fn define(&mut self, value: Value, parts: &[ir::Value]) {
        let start = self.values.pool.len() as u32;
        self.values.entries[value].held = Held::Parts { start, count: parts.len() as u32 };
        self.values.pool.extend_from_slice(parts);
        self.store_in_home(value, parts);
        if self.values.usage(value).is_carried && self.is_foldable(value) {
            self.values.pool[start as usize] = self.sealed(parts[0]);
        }
    }

    /// Says that `value` is the address of `place`, which is in a stack slot.
    pub(super) fn define_in_frame(&mut self, value: Value, place: Place) {
        self.values.entries[value].held = Held::InFrame(place);
    }

    /// The place in a stack slot that `value` is known to point to.
    pub(super) fn place_in_frame(&self, value: Value) -> Option<Place> {
        match self.values.entries[value].held {
            Held::InFrame(place) => Some(place),
            _ => None,
        }
    }

    /// The part that `value` was defined as, if it has just one.
    pub(super) fn only_part(&self, value: Value) -> Option<ir::Value> {
        match self.values.entries[value].held {
            Held::Parts { start, count: 1 } => Some(self.values.pool[start as usize]),
            _ => None,
        }
    }

    /// The one part of a scalar.
    pub(crate) fn get(&mut self, value: Value) -> ir::Value {
        self.parts(value)[0]
    }

    pub(super) fn parts(&mut self, value: Value) -> Parts {
        let (start, count) = match self.values.entries[value].held {
            Held::Parts { start, count } => (start as usize, count as usize),
            Held::InFrame(place) => return smallvec![self.address_of(place)],
            Held::NotYet => return self.constant_value(value),
        };
        let mut parts = Parts::from_slice(&self.values.pool[start..][..count]);
        if !self.load_from_home(value, &mut parts)
            && self.is_from_another_loop(value)
            && self.is_foldable(value)
            && !self.is_near_base(value)
        {
            parts[0] = self.sealed(parts[0]);
        }
        parts
    }

    /// As [`Self::parts`], in the form that the type alone decides.
    pub(crate) fn settled_parts(&mut self, value: Value) -> Parts {
        match self.shape(self.function.ty(value)) {
            Shape::Mask { .. } => self.mask(value, 8),
            _ => self.parts(value),
        }
    }

    fn is_from_another_loop(&self, value: Value) -> bool {
        let own = self.loops.innermost(self.block);
        self.function.block_of(value).is_some_and(|block| self.loops.innermost(block) != own)
    }

    fn is_foldable(&self, value: Value) -> bool {
        let is_cheap = match self.function.op(value) {
            Op::Binary { op, .. } => {
                matches!(op, BinaryOp::Add | BinaryOp::Shl | BinaryOp::Mul | BinaryOp::And)
            }
            op => matches!(op, Op::Address { .. } | Op::Compare { .. }),
        };
        let ty = self.function.ty(value);
        is_cheap && ty.is_scalar() && self.width(ty) <= 64
    }

    /// Whether `value` is a field of something, which is best left to share a register with the other fields.
    fn is_near_base(&self, value: Value) -> bool {
        let is_address = |value| matches!(self.function.op(value), Op::Address { .. });
        matches!(*self.function.op(value), Op::Address { base, scale: 0, .. } if !is_address(base))
    }

    /// `value`, behind an instruction that costs nothing and that Cranelift does not look through.
    fn sealed(&mut self, value: ir::Value) -> ir::Value {
        let ty = self.type_of(value);
        self.ins().bitcast(ty, ir::MemFlagsData::new(), value)
    }

    /// `parts`, which come from outside, with their spare bits cleared: those of odd integers, and a `long double`'s padding.
    pub(crate) fn cleaned(&mut self, ty: Type, mut parts: Parts) -> Parts {
        let (mut at, mut limb) = (0, 0);
        shape::for_each_part(&self.module.types, ty, &mut |owner, held| {
            if let Some(width) = owner.int_width().or(owner.float_kind().map(FloatKind::bits)) {
                let rest = width - 64 * limb;
                limb = if rest > held.bits() { limb + 1 } else { 0 };
                parts[at] = self.clean(parts[at], rest);
            }
            at += 1;
        });
        parts
    }
}

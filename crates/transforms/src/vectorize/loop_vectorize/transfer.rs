//! Moving a [`Group`] of places between memory and vectors.

use midge_ir::{BinaryOp, Flags, Op, Type, Value};

use super::graph::bits;
use super::lanes::Builder;
use super::streams::{Group, Layout, Place, Streams};
use crate::vectorize::common::target::Target;

/// Whether records are sorted into their fields by [riffling](riffle), for want of an instruction that shuffles bytes.
pub(super) fn is_riffled(target: Target, width: u32, fields: u32, lanes: u32) -> bool {
    target == Target::Sse2
        && width < 32
        && fields > 2
        && (fields * lanes * width).is_multiple_of(2 * target.register_bits())
}

/// The accesses of one vector iteration.
pub(super) struct Transfer<'a> {
    pub target: Target,
    pub streams: &'a Streams,
    /// The address of each stream in the loop's first iteration.
    pub origins: &'a [Value],
    /// The number of the iteration in the first lane.
    pub iteration: Value,
    pub lanes: u32,
    /// Whether the lanes are in the [order of the iterations](super::plan::Plan::keeps_order), and not that of memory.
    pub keeps_order: bool,
}

impl Transfer<'_> {
    /// The address of `place` in one lane.
    pub fn address(&self, builder: &mut Builder, place: &Place, lane: u32) -> Value {
        let (origin, flags) = (self.origins[place.stream], Flags::empty());
        let offset = (place.offset + i64::from(lane) * place.stride) as i32;
        let index = match place.stride {
            0 => return builder.emit(Op::offset(origin, offset, flags), Type::POINTER),
            1.. => self.iteration,
            _ => {
                let zero = builder.function.int(Type::I64, 0);
                builder.expander().binary(BinaryOp::Sub, zero, self.iteration)
            }
        };
        let scale = place.stride.unsigned_abs() as u32;
        builder.emit(Op::Address { flags, base: origin, index: index.into(), scale, offset }, Type::POINTER)
    }

    /// The position in memory of the record for `lane`. The mapping is its own inverse.
    fn record(&self, place: &Place, lane: u32) -> u32 {
        if place.stride < 0 && self.keeps_order { self.lanes - 1 - lane } else { lane }
    }

    /// The iteration, counted within one vector, in which `place` has its lowest address.
    fn lowest(&self, place: &Place) -> u32 {
        if place.stride < 0 { self.lanes - 1 } else { 0 }
    }

    /// A vector for each member of `group`.
    pub fn load(&self, builder: &mut Builder, group: &Group) -> Vec<Value> {
        let (first, lanes) = (&self.streams[group.members[0]], self.lanes);
        let load = |builder: &mut Builder, lane, ty| {
            let address = self.address(builder, first, lane);
            builder.load(address, ty, first.align)
        };
        let Layout::Records(fields) = group.layout else {
            let lowest = load(builder, 0, first.ty);
            if group.layout == Layout::Fixed {
                return vec![builder.splat(lowest, lanes)];
            }
            let vector = builder.alone_in(lowest, 0, lanes);
            return vec![(1..lanes).fold(vector, |vector, lane| {
                let element = load(builder, lane, first.ty);
                builder.insert(vector, lane, element)
            })];
        };
        let ty = builder.module.types.vector(first.ty, fields * lanes);
        let records = load(builder, self.lowest(first), ty);
        let sorted = is_riffled(self.target, bits(first.ty), fields, lanes)
            .then(|| riffle(builder, records, self.target.register_bits() / bits(first.ty), lanes));
        let member = |&member| {
            let (field, order) =
                (self.streams.field(group, member), (0..lanes).map(|lane| self.record(first, lane)));
            match sorted {
                Some(sorted) => builder.pick(sorted, order.map(|record| field * lanes + record)),
                None => builder.pick(records, order.map(|record| record * fields + field)),
            }
        };
        group.members.iter().map(member).collect()
    }

    /// Stores a vector to each member of `group`.
    pub fn store(&self, builder: &mut Builder, group: &Group, vectors: &[Value]) {
        let (first, lanes) = (&self.streams[group.members[0]], self.lanes);
        let Layout::Records(fields) = group.layout else {
            for lane in 0..lanes {
                let (address, element) =
                    (self.address(builder, first, lane), builder.extract(vectors[0], lane));
                builder.store(address, element, first.align);
            }
            return;
        };
        let sorted = builder.concatenate(vectors);
        let picks = (0..fields * lanes).map(|at| at % fields * lanes + self.record(first, at / fields));
        let records = builder.pick(sorted, picks);
        let address = self.address(builder, first, self.lowest(first));
        builder.store(address, records, first.align);
    }
}

/// Sorts `count` records by field, with nothing but the instructions that interleave two registers.
///
/// Interleaving the halves of *n* elements, like a deck of cards, doubles each position modulo *n* − 1. Doing so
/// log₂ `count` times multiplies it by `count`, which takes field *f* of record *r* to *f* × `count` + *r*.
fn riffle(builder: &mut Builder, records: Value, per_register: u32, count: u32) -> Value {
    let mut registers = builder.cut(records, per_register);
    for _ in 0..count.ilog2() {
        let (low, high) = registers.split_at(registers.len() / 2);
        let halves = low.iter().zip(high).flat_map(|pair| [(pair, 0), (pair, per_register / 2)]);
        let interleave = |((&low, &high), start)| {
            builder.shuffle(low, high, (0..per_register).map(|at| start + at / 2 + at % 2 * per_register))
        };
        registers = halves.map(interleave).collect();
    }
    builder.concatenate(&registers)
}

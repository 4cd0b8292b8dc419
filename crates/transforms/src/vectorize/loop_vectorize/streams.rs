//! The memory that a loop touches.
//!
//! Addresses that move together, a constant distance apart, form a *stream*. A *place* is one offset in a stream, with
//! a type: within an iteration it behaves like a variable.

use midge_analysis::{Induction, Object, Recurrence};
use midge_ir::{Align, Function, Op, Type, Value};
use smallvec::SmallVec;

use super::graph::{bits, is_lane_type};
use crate::vectorize::common::operation::PlaceId;
use crate::vectorize::common::refusal::{Planned, Refusal};

/// The most places in a loop, so that a set of them fits in a word.
const MOST_PLACES: usize = 32;
/// The longest stride, and the greatest distance within a stream, in bytes.
const FARTHEST: u128 = 1 << 20;

/// Some bytes that each iteration may read or write.
pub(super) struct Place {
    /// Its position in [`Streams::addresses`].
    pub stream: usize,
    /// How far it is ahead of the stream's address.
    pub offset: i64,
    /// How far it moves in an iteration.
    pub stride: i64,
    pub ty: Type,
    pub align: Align,
    /// The loads and stores, in order.
    pub accesses: SmallVec<[Value; 2]>,
    /// Where its first store stands among all the accesses of the loop.
    pub first_store: Option<usize>,
    /// Where its last load does.
    pub last_load: Option<usize>,
}

impl Place {
    /// The number of bytes.
    pub fn size(&self) -> i64 {
        (bits(self.ty) / 8).into()
    }
}

/// The streams and places of one loop.
#[derive(Default)]
pub(super) struct Streams {
    /// The address of each stream.
    pub addresses: Vec<Recurrence>,
    pub places: Vec<Place>,
    accesses: usize,
}

impl std::ops::Index<PlaceId> for Streams {
    type Output = Place;

    fn index(&self, id: PlaceId) -> &Place {
        &self.places[id.0]
    }
}

/// Places that are moved between memory and vectors together.
pub(super) struct Group {
    /// The places, lowest first.
    pub members: SmallVec<[PlaceId; 4]>,
    pub layout: Layout,
}

impl Group {
    /// Whether its records have fields that are not members.
    pub fn has_gaps(&self) -> bool {
        matches!(self.layout, Layout::Records(fields) if self.members.len() < fields as usize)
    }
}

/// How the members of a group lie in memory over several iterations.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Layout {
    /// One place, which does not move.
    Fixed,
    /// Fields of records that have this many, all of one type, and follow each other upwards or downwards.
    Records(u32),
    /// One place, whose lanes are moved one at a time.
    Scattered,
}

/// Which way a group is moved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Load,
    Store,
}

impl Streams {
    /// Notes the next load or store of the loop, and gives its place.
    pub fn add(&mut self, function: &Function, induction: &Induction, inst: Value) -> Planned<PlaceId> {
        let (address, ty, access) = match *function.op(inst) {
            Op::Load { address, access } => (address, function.ty(inst), access),
            Op::Store { address, value, access } => (address, function.ty(value), access),
            _ => unreachable!("only loads and stores have places"),
        };
        if !is_lane_type(ty) || ty == Type::BOOL {
            return Err(Refusal::Operation);
        }
        let address = induction.recurrence(function, address).ok_or(Refusal::IrregularAccess)?;
        let stride = address.step.as_constant().filter(|stride| stride.unsigned_abs() < FARTHEST);
        let stride = stride.ok_or(Refusal::IrregularAccess)? as i64;
        let (stream, offset) = self.stream_of(function, address);
        let is_same = |place: &Place| (place.stream, place.offset, place.ty) == (stream, offset, ty);
        let at = self.places.iter().position(is_same).unwrap_or_else(|| {
            let (align, accesses) = (access.align, SmallVec::new());
            self.places.push(Place {
                stream,
                offset,
                stride,
                ty,
                align,
                accesses,
                first_store: None,
                last_load: None,
            });
            self.places.len() - 1
        });
        let place = &mut self.places[at];
        place.align = place.align.min(access.align);
        place.accesses.push(inst);
        self.accesses += 1;
        match function.op(inst) {
            Op::Load { .. } => place.last_load = Some(self.accesses),
            _ => place.first_store = place.first_store.or(Some(self.accesses)),
        }
        if at < MOST_PLACES { Ok(PlaceId(at)) } else { Err(Refusal::TooLarge) }
    }

    fn stream_of(&mut self, function: &Function, address: Recurrence) -> (usize, i64) {
        let object = |address: &Recurrence| address.base.map(|base| Object::of(function, base));
        let distance = |known: &Recurrence| {
            // Equal numbers are not enough: one pointer must be good for the whole stream.
            let is_related = known.base == address.base
                || matches!(object(known), Some(Object::Global(_))) && object(known) == object(&address);
            let lead =
                (is_related && known.step == address.step).then(|| address.lead_over(function, known))??;
            lead.as_constant().filter(|distance| distance.unsigned_abs() < FARTHEST)
        };
        let found =
            self.addresses.iter().enumerate().find_map(|(at, known)| Some((at, distance(known)? as i64)));
        found.unwrap_or_else(|| {
            self.addresses.push(address);
            (self.addresses.len() - 1, 0)
        })
    }

    /// Sorts `places` into groups.
    pub fn group(&self, places: impl Iterator<Item = PlaceId>, direction: Direction) -> Vec<Group> {
        let mut rest: Vec<PlaceId> = places.collect();
        rest.sort_by_key(|&id| (self[id].stream, self[id].offset));
        let mut groups = Vec::new();
        while let Some(&first) = rest.first() {
            let group = self.records(first, &rest, direction).unwrap_or_else(|| {
                let layout = if self[first].stride == 0 { Layout::Fixed } else { Layout::Scattered };
                Group { members: SmallVec::from_slice(&[first]), layout }
            });
            rest.retain(|id| !group.members.contains(id));
            groups.push(group);
        }
        groups
    }

    /// The group of those `places` that are fields of a short record which starts at `first`.
    fn records(&self, first: PlaceId, places: &[PlaceId], direction: Direction) -> Option<Group> {
        let lowest = &self[first];
        let (length, size) = (lowest.stride.abs(), lowest.size());
        let is_field = |id: &PlaceId| {
            let (place, distance) = (&self[*id], self[*id].offset - lowest.offset);
            (place.stream, place.ty) == (lowest.stream, lowest.ty)
                && distance < length
                && distance % size == 0
        };
        let members: SmallVec<[PlaceId; 4]> = places.iter().copied().filter(is_field).collect();
        let fields = length / size;
        // Reading the gaps does no harm, as long as a later iteration is sure to touch something beyond them.
        let is_whole = members.len() as i64 == fields || direction == Direction::Load && lowest.stride > 0;
        // Two wide lanes are loaded more quickly than they are shuffled.
        let most = if size == 8 { 2 } else { 4 };
        (length % size == 0 && (1..=most).contains(&fields) && is_whole)
            .then_some(Group { members, layout: Layout::Records(fields as u32) })
    }

    /// Which field of its record `member` is.
    pub fn field(&self, group: &Group, member: PlaceId) -> u32 {
        ((self[member].offset - self[group.members[0]].offset) / self[member].size()) as u32
    }

    /// Whether moving `group` reads past its last member.
    pub fn overshoots(&self, group: &Group) -> bool {
        matches!(group.layout, Layout::Records(fields)
            if group.members.iter().all(|&member| self.field(group, member) + 1 < fields))
    }
}

//! Whether iterations may run at once.
//!
//! A vector iteration does all its loads and then all its stores. That is right unless a store feeds a later load
//! among those iterations, or two stores meet. Where two places are a known distance apart, this limits the lanes.
//! Where they are not, and may be in one object, the distance is tested before the loop.

use midge_analysis::{Aliases, Extent, Linear, Motion, Object};
use midge_ir::{Function, Module, Op, Value};

use super::carried::Work;
use super::streams::{Place, Streams};
use crate::tuning::loop_vectorize::MOST_TESTS;
use crate::vectorize::common::refusal::{Planned, Refusal};

/// The most lanes that a vector has.
pub(super) const MOST_LANES: u32 = 32;
/// Two tests become one if their forbidden distances are no farther apart than this.
const NEAR: i128 = 64;

/// The iterations that an [`Overlap`] test covers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Span {
    /// Those of one vector, for places that move in step.
    Vector,
    /// All of them.
    Loop,
}

/// `at_first + drift × (iterations − 1)`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Limit {
    pub at_first: i128,
    pub drift: i64,
}

/// A test at run time: the vector loop may not run if `distance` is from `low` to `high`.
#[derive(Debug)]
pub(super) struct Overlap {
    pub distance: Linear,
    pub low: Limit,
    pub high: Limit,
    pub span: Span,
}

/// The limit on the lanes, and the run-time tests, that the memory dependences require.
pub(super) struct Dependences {
    pub most_lanes: u32,
    pub tests: Vec<Overlap>,
}

/// The context for alias queries between the places of a loop.
pub(super) struct Objects<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub aliases: &'a Aliases<'a>,
    /// Whether the loop starts alias scopes, so that what its accesses promise holds within one iteration only.
    pub declares_scopes: bool,
}

impl Objects<'_> {
    fn may_meet(&self, streams: &Streams, a: &Place, b: &Place) -> bool {
        let Self { module, function, aliases, .. } = *self;
        let [a_base, b_base] =
            [a, b].map(|place| streams.addresses[place.stream].base.expect("it is an address"));
        let whole = |base| Extent::new(function, base, None);
        // In a vector iteration, the accesses of later lanes come before the stores of earlier ones.
        let is_held_back = |store: Value, access: Value| {
            let is_load = matches!(function.op(access), Op::Load { .. });
            let motion = if is_load { Motion::HoistLoad } else { Motion::HoistStore };
            Extent::of_access(module, function, access)
                .is_none_or(|extent| !aliases.can_move(function, &extent, motion, store))
        };
        // Within one object, the analysis compares offsets, which says nothing of other iterations.
        Object::of(function, a_base) == Object::of(function, b_base)
            || aliases.may_alias(function, &whole(a_base), &whole(b_base))
                && (self.declares_scopes
                    || a.accesses.iter().any(|&a| b.accesses.iter().any(|&b| is_held_back(a, b))))
    }
}

impl Dependences {
    /// Compares each place that is written with all that are read or written.
    pub fn new(objects: &Objects, streams: &Streams, work: &Work) -> Planned<Self> {
        let mut found = Self { most_lanes: MOST_LANES, tests: Vec::new() };
        for store in streams.places.iter().filter(|place| place.first_store.is_some()) {
            for load in work.loads().map(|load| &streams[load]) {
                let is_fed_at_once = store.first_store < load.last_load && !std::ptr::eq(store, load);
                found.keep_apart(objects, streams, store, load, (!is_fed_at_once).into())?;
            }
            for other in streams.places.iter().filter(|place| place.first_store.is_some()) {
                if !std::ptr::eq(store, other) {
                    found.keep_apart(objects, streams, store, other, 0)?;
                } else if store.stride != 0 {
                    found.keep_apart(objects, streams, store, other, 1)?;
                }
            }
        }
        Ok(found)
    }

    /// Sees to it that `other` does not touch what `store` wrote `soonest` or more iterations earlier in one vector.
    fn keep_apart(
        &mut self,
        objects: &Objects,
        streams: &Streams,
        store: &Place,
        other: &Place,
        soonest: u32,
    ) -> Planned<()> {
        // The two share a byte if the store is ahead by `low` to `high`.
        let (low, high) = (i128::from(1 - store.size()), i128::from(other.size() - 1));
        let lead = i128::from(store.offset - other.offset);
        if store.stream == other.stream {
            let meets =
                |later: &u32| (low..=high).contains(&(lead - i128::from(*later) * i128::from(other.stride)));
            self.most_lanes = (soonest..self.most_lanes).find(meets).unwrap_or(self.most_lanes);
            return if self.most_lanes < 2 { Err(Refusal::Dependence) } else { Ok(()) };
        }
        if !objects.may_meet(streams, store, other) {
            return Ok(());
        }
        let (function, [ahead, behind]) =
            (objects.function, [store, other].map(|place| &streams.addresses[place.stream]));
        let distance = ahead.lead_over(function, behind).ok_or(Refusal::TooManyTests)?.wrapped(function, 64);
        let constant = distance.constant;
        let distance = distance.offset(-constant);
        let limit = |at_first, drift| Limit { at_first: at_first - lead - constant, drift };
        let (stride, skipped) = (other.stride, i64::from(soonest) * other.stride);
        let (low, high, span) = match stride {
            _ if stride != store.stride || stride == 0 => (
                limit(low, stride.min(0) - store.stride.max(0)),
                limit(high, stride.max(0) - store.stride.min(0)),
                Span::Loop,
            ),
            1.. => (limit(low + i128::from(skipped), 0), limit(high, stride), Span::Vector),
            _ => (limit(low, stride), limit(high + i128::from(skipped), 0), Span::Vector),
        };
        self.add_test(Overlap { distance, low, high, span })
    }

    fn add_test(&mut self, new: Overlap) -> Planned<()> {
        let opposite = new.opposite();
        let is_absorbed = |test: &mut Overlap| {
            test.absorb(&new) || opposite.as_ref().is_some_and(|opposite| test.absorb(opposite))
        };
        if !self.tests.iter_mut().any(is_absorbed) {
            self.tests.push(new);
        }
        if self.tests.len() > MOST_TESTS { Err(Refusal::TooManyTests) } else { Ok(()) }
    }
}

impl Overlap {
    /// The same test, of the distance the other way round.
    fn opposite(&self) -> Option<Self> {
        let negated = |limit: Limit| Limit { at_first: -limit.at_first, drift: -limit.drift };
        let distance = self.distance.times(-1)?;
        Some(Self { distance, low: negated(self.high), high: negated(self.low), span: self.span })
    }

    /// Makes this forbid all that `other` does, if that forbids little more.
    fn absorb(&mut self, other: &Self) -> bool {
        let is_alike = self.distance == other.distance
            && self.span == other.span
            && (self.low.at_first - other.low.at_first).abs() <= NEAR;
        if is_alike {
            let (low, high) = (&mut self.low, &mut self.high);
            *low = Limit {
                at_first: low.at_first.min(other.low.at_first),
                drift: low.drift.min(other.low.drift),
            };
            *high = Limit {
                at_first: high.at_first.max(other.high.at_first),
                drift: high.drift.max(other.high.drift),
            };
        }
        is_alike
    }
}

//! The source locations of a copy: the callee's, with the call added to the end of each chain of inlined calls.
//!
//! A chain grows with each function that the code is inlined through, even if the code does not. So it keeps only its
//! outermost calls, as many as the size of the code warrants, and deeper code seems to have been called by the last of those.
//!
//! Time: O(1) for each location, since only so much of a chain is followed.

use midge_ir::{Function, Location, LocationData, PackedOption, SecondaryMap};
use smallvec::SmallVec;

/// The most calls through which a location is said to have been inlined.
const LONGEST_CHAIN: usize = 128;
/// The most that a copy adds to a chain, besides one for each of its instructions.
const MOST_ADDED: usize = 24;

/// The caller's locations for those of one callee.
#[derive(Default)]
pub(super) struct Locations {
    /// The copy of each location of code.
    code: SecondaryMap<Location, PackedOption<Location>>,
    /// The copy of each location of a call that had been inlined into the callee.
    calls: SecondaryMap<Location, Option<Call>>,
    /// The call that is being inlined.
    site: Option<Call>,
    /// The longest that a chain in the copy may be.
    longest: usize,
}

/// One of the caller's locations at which others are inlined.
#[derive(Clone, Copy)]
struct Call {
    location: Location,
    /// The length of the chain that starts with it.
    depth: usize,
}

fn chain(function: &Function, start: Option<Location>) -> impl Iterator<Item = Location> {
    std::iter::successors(start, |&inner| function.locations[inner].inlined_at.expand()).take(LONGEST_CHAIN)
}

impl Locations {
    /// Starts a copy of `size` instructions for the call at `location`, and gives what its outermost locations will be inlined at.
    pub fn start(&mut self, caller: &mut Function, location: Location, size: usize) -> Location {
        self.code.clear();
        self.calls.clear();
        let data = LocationData { distinct: true, ..caller.locations[location] };
        let outer = data.inlined_at.expand();
        let outer = outer.map(|location| Call { location, depth: chain(caller, outer).count() });
        let site = self.site.insert(Call::push(caller, data, outer, LONGEST_CHAIN));
        self.longest = LONGEST_CHAIN.min(site.depth + MOST_ADDED + size);
        site.location
    }

    /// The caller's location for `location` of `callee`.
    pub fn translate(&mut self, caller: &mut Function, callee: &Function, location: Location) -> Location {
        self.code[location].expand().unwrap_or_else(|| {
            let data = callee.locations[location];
            let inlined_at = self.translate_chain(caller, callee, data.inlined_at.expand());
            let copy = caller.locations.push(LocationData { inlined_at: inlined_at.into(), ..data });
            self.code[location] = copy.into();
            copy
        })
    }

    fn translate_chain(
        &mut self,
        caller: &mut Function,
        callee: &Function,
        start: Option<Location>,
    ) -> Option<Location> {
        let (mut missing, mut outer) = (SmallVec::<[Location; 8]>::new(), self.site);
        for link in chain(callee, start) {
            if self.calls[link].is_some() {
                outer = self.calls[link];
                break;
            }
            missing.push(link);
        }
        for link in missing.into_iter().rev() {
            outer = Some(Call::push(caller, callee.locations[link], outer, self.longest));
            self.calls[link] = outer;
        }
        outer.map(|call| call.location)
    }
}

impl Call {
    /// Adds the call at `data`, which lies in the code that was inlined at `outer`, to a chain of at most `longest`.
    fn push(caller: &mut Function, data: LocationData, outer: Option<Self>, longest: usize) -> Self {
        let (data, depth) = match outer {
            None => (data, 1),
            Some(Self { location, depth }) if depth < longest => {
                (LocationData { inlined_at: location.into(), ..data }, depth + 1)
            }
            // It takes the place of `outer`, but stays distinct so that its variables are not taken for another call's.
            Some(Self { location, depth }) => {
                (LocationData { distinct: true, ..caller.locations[location] }, depth)
            }
        };
        Self { location: caller.locations.push(data), depth }
    }
}

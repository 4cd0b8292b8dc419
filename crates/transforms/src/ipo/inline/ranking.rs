//! Inlining by benefit (Scheifler, 1977): the module may grow by a fixed share, which goes to the calls that are expected to
//! run most often for what they add. The size is squared, since a large copy also raises the caller's register pressure.
//!
//! The benefit of the last call that fits is the cut-off. Each caller is told only its [`Hotness`] relative to that. So callers
//! can still be optimised in parallel, and an edit to one function changes the result of few others.
//!
//! Time: O(calls × log).

use midge_analysis::{CallFrequencies, Workload};
use midge_ir::{EntitySet, Global, Module};
use rustc_hash::FxHashMap;

use super::legality::{Copyable, opts_out};
use crate::Callee;
use crate::size::Goal;
use crate::tuning::inline::{GROWTH, LARGEST_FREQUENT, LEAST_GROWTH};

/// A caller meets its calls in their order and not by rank, and so gets this many times the room that the chosen ones need.
const SLACK: usize = 2;

/// A caller's part of the ranking. Both numbers are rounded to powers of two, so that most edits elsewhere leave them alone.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Hotness {
    /// The logarithm of its estimated frequency divided by the ranking's cut-off.
    pub log2: i32,
    /// How many instructions it may gain by copies that only their frequency justifies.
    pub room: usize,
}

impl Hotness {
    /// How many instructions it is worth adding to save a call in a block of this [weight](midge_analysis::BlockWeights).
    pub(super) fn allowance(self, weight: f64) -> u32 {
        (f64::from(self.log2).exp2() * weight).sqrt().min(LARGEST_FREQUENT as f64) as u32
    }
}

/// The calls of a module that are most worth inlining.
#[derive(Default)]
pub struct Ranking {
    callers: FxHashMap<Global, Hotness>,
    callees: EntitySet<Global>,
}

struct RankedCall {
    caller: Global,
    callee: Global,
    /// The instructions that inlining it adds.
    growth: usize,
    /// The call's estimated frequency, divided by the square of the copy's equivalent size.
    benefit: f64,
}

impl Ranking {
    /// Ranks the calls in `workloads`, one for each of the functions that `finished` gives.
    pub fn new<'a>(
        module: &Module,
        workloads: &[Workload],
        finished: impl Fn(Global) -> Option<Callee<'a>>,
    ) -> Self {
        let (frequencies, mut calls) = (CallFrequencies::new(module, workloads), Vec::new());
        let wants_speed =
            |caller| finished(caller).is_some_and(|it| Goal::of(module, it.body) == Goal::Speed);
        for workload in workloads.iter().filter(|workload| wants_speed(workload.function)) {
            let caller = workload.function;
            calls.extend(workload.direct_calls().filter_map(|(callee, weight)| {
                let (growth, size) = best_copy(module, finished(callee)?)?;
                let benefit = frequencies.of(caller) * weight / size.powi(2);
                (benefit > 0.0).then_some(RankedCall { caller, callee, growth, benefit })
            }));
        }
        calls.sort_by(|a, b| b.benefit.total_cmp(&a.benefit));

        let size: u32 = workloads.iter().map(|workload| workload.size).sum();
        let mut room = LEAST_GROWTH + (GROWTH * f64::from(size)) as usize;
        let affordable =
            calls.iter().take_while(|call| room.checked_sub(call.growth).map(|left| room = left).is_some());
        let chosen = &calls[..affordable.count()];
        let mut ranking = Self::default();
        for call in chosen {
            let price = chosen[chosen.len() - 1].benefit;
            let log2 = (frequencies.of(call.caller) / price).log2().ceil() as i32;
            ranking.callers.entry(call.caller).or_insert(Hotness { log2, room: 0 }).room += call.growth;
            ranking.callees.insert(call.callee);
        }
        ranking
            .callers
            .values_mut()
            .for_each(|hotness| hotness.room = (SLACK * hotness.room).next_power_of_two());
        ranking
    }

    /// The hotness of `caller`, if it makes one of the chosen calls.
    pub fn hotness(&self, caller: Global) -> Option<Hotness> {
        self.callers.get(&caller).copied()
    }

    /// Whether one of the chosen calls is to `callee`.
    pub fn wants(&self, callee: Global) -> bool {
        self.callees.contains(callee)
    }
}

/// The size of the copy of `callee` that is most worth making, and its [equivalent size](super::fast_path::FastPath::equivalent_size).
fn best_copy(module: &Module, callee: Callee) -> Option<(usize, f64)> {
    let summary = callee.summary;
    if summary.copyable != Copyable::Always || !summary.returns || opts_out(module, callee.body.signature) {
        return None;
    }
    let whole = (summary.size <= LARGEST_FREQUENT && !summary.is_recursive)
        .then_some((summary.size, summary.size as f64));
    let part = callee.fast_path(module).map(|path| (path.size, path.equivalent_size()));
    whole.into_iter().chain(part).min_by(|a, b| a.1.total_cmp(&b.1))
}

//! Writing a profile's counts into a module.

use midge_ir::{Function, Global, Module, Op, Value};
use rustc_hash::FxHashMap;

use super::file::{Counts, Profile, identity};
use super::flow::Flow;
use super::promote::promote;
use crate::remark::{Remarks, source_name};
use crate::tuning::profile::{LEAST_SHARE, PROMOTED_WITHIN};

impl Profile<'_> {
    /// Gives the functions of `module` their entry counts and the weights of their edges, and makes the frequent targets of
    /// indirect calls direct. A function that has an entry count already is left alone, and so is one that has changed.
    pub fn apply(&self, module: &mut Module, remarks: &Remarks) {
        let all = || self.functions.values().flatten();
        let entry_counts: Vec<u64> = all().filter_map(|counts| Some(counts.edges().next()?.1)).collect();
        module.summarise_profile(
            all().flat_map(Counts::edges).map(|(_, count)| count).collect(),
            &entry_counts,
        );
        let named = |function: &Function| {
            (identity(module.globals[function.global()].name.bytes()), function.global())
        };
        let targets = module.functions().map(named).collect();
        let entry_counts: Vec<_> = module.edit_bodies(|module, bodies| {
            let least_promoted = module.least_count_within(PROMOTED_WITHIN).unwrap_or(u64::MAX);
            let annotator = Annotator { module, profile: self, targets, least_promoted, remarks };
            let is_wanted =
                |it: &Function| module.entry_count(it.global()).is_none() && super::is_counted(module, it);
            bodies
                .iter_mut()
                .filter(|it| is_wanted(it))
                .filter_map(|it| Some((it.global(), annotator.annotate(it)?)))
                .collect()
        });
        entry_counts.into_iter().for_each(|(function, count)| module.set_entry_count(function, count));
    }
}

struct Annotator<'a> {
    module: &'a Module,
    profile: &'a Profile<'a>,
    /// The module's functions, by their identities.
    targets: FxHashMap<u64, Global>,
    /// The fewest calls of one target for which it gets a direct call.
    least_promoted: u64,
    remarks: &'a Remarks,
}

impl Annotator<'_> {
    /// Gives the entry count of `function`, if the profile has it.
    fn annotate(&self, function: &mut Function) -> Option<u64> {
        let (flow, name) = (Flow::new(function), self.module.globals[function.global()].name.bytes());
        let (namesakes, shape) =
            (self.profile.functions.get(name).map_or(&[][..], Vec::as_slice), flow.shape());
        let matching: Vec<&Counts> = namesakes.iter().filter(|it| it.description.shape == shape).collect();
        let add = |a: Vec<u64>, b: Vec<u64>| a.into_iter().zip(b).map(|(a, b)| a.saturating_add(b)).collect();
        let Some(counts) = matching.iter().filter_map(|it| flow.solve(it.edges())).reduce(add) else {
            let why = if namesakes.is_empty() {
                "it is not in the profile"
            } else {
                "the profile is stale: it has changed"
            };
            self.remarks.missed(function, function.entry(), || {
                format!("`{}` is optimised without counts, since {why}", source_name(self.module, function))
            });
            return None;
        };
        let block_counts = weigh(function, &flow, &counts);
        // Going backwards, each instruction moves to a new block only once.
        for (site, &(node, call)) in flow.sites.iter().enumerate().rev() {
            let votes = matching.iter().flat_map(|it| it.targets(site));
            self.promote_frequent(function, call, block_counts[node], votes);
        }
        function.sweep();
        Some(counts[0])
    }

    /// Makes direct calls for the targets of `call`, which ran `total` times, that have a large share of the `votes`.
    fn promote_frequent(
        &self,
        function: &mut Function,
        mut call: Value,
        mut total: u64,
        votes: impl Iterator<Item = [u64; 2]>,
    ) {
        let mut tallies = FxHashMap::<Global, u64>::default();
        for [identity, votes] in votes {
            let tally = self.targets.get(&identity).map(|&target| tallies.entry(target).or_default());
            tally.into_iter().for_each(|tally| *tally = tally.saturating_add(votes));
        }
        let mut tallies = Vec::from_iter(tallies);
        tallies.sort_unstable_by_key(|&(target, votes)| (std::cmp::Reverse(votes), target));
        for (target, votes) in tallies {
            if votes < self.least_promoted || (votes as f64) < LEAST_SHARE * total as f64 {
                return;
            }
            total = total.saturating_sub(votes);
            if let Some(indirect) = promote(function, self.module, call, target, scaled(&[votes, total])) {
                call = indirect;
                self.remarks.done(function, call, || {
                    format!(
                        "made a direct call to `{}`, which was the target {votes} times",
                        self.module.globals[target].name
                    )
                });
            }
        }
    }
}

/// Puts the `counts` of the edges of `flow` on those of `function`, and gives the counts of its nodes.
fn weigh(function: &mut Function, flow: &Flow, counts: &[u64]) -> Vec<u64> {
    let (mut rest, edges_of_blocks) = (&counts[1..], flow.edges[1..].chunk_by(|a, b| a.from == b.from));
    let weigh_block = |(&block, edges): (_, &[_])| {
        let own = rest.split_off(..edges.len()).expect("each edge has a count");
        let total = own.iter().fold(0u64, |sum, &count| sum.saturating_add(count));
        let end = function.op(function.terminator(block));
        if total > 0
            && edges.len() > 1
            && matches!(end, Op::Branch { .. } | Op::Switch { .. } | Op::IndirectJump { .. })
        {
            scaled(own).enumerate().for_each(|(index, weight)| function.set_weight(block, index, weight));
        }
        total
    };
    flow.blocks.iter().zip(edges_of_blocks).map(weigh_block).collect()
}

/// Weights in the proportions of `counts`, whose sum fits in 31 bits or nearly. Only zero becomes zero.
fn scaled(counts: &[u64]) -> impl Iterator<Item = u32> {
    let divisor = (counts.iter().map(|&count| u128::from(count)).sum::<u128>() >> 31) + 1;
    counts.iter().map(move |&count| u128::from(count).div_ceil(divisor) as u32)
}

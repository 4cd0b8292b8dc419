//! Profiles of runs that never happened, for testing that no count can make the code wrong.

use midge_ir::Module;

use super::counters::Plan;
use super::file::{self, TARGETS};

/// A profile of `module` whose counts, and the choices of the targets of its calls, come from `draw`.
pub fn invent(module: &Module, mut draw: impl FnMut() -> u64) -> Vec<u8> {
    let plans = Plan::for_module(module);
    let mut words = Vec::from_iter(plans.iter().flat_map(|plan| &plan.counted).map(|_| draw()));
    for _ in plans.iter().flat_map(|plan| &plan.flow.sites).flat_map(|_| 0..TARGETS) {
        let target = plans[draw() as usize % plans.len()].describe(module).name;
        words.extend([file::identity(target), draw()]);
    }
    let (mut record, _) =
        file::start_of_record(plans.iter().map(|plan| plan.describe(module)), words.len() as u64);
    record
        .extend([file::checksum(words.iter().copied())].into_iter().chain(words).flat_map(u64::to_le_bytes));
    record
}

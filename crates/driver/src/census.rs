//! The serial step between phases: which functions are still needed, and how often each is called.

use midge_ir::{EntitySet, Function, Global, Module, Op, SecondaryMap};
use midge_transforms::dead_globals;

/// The globals that one compacted body refers to.
#[derive(Clone, Default)]
pub(crate) struct Mentions {
    /// The callee of each direct call.
    pub calls: Vec<Global>,
    /// The globals that it uses without calling them.
    pub addresses: Vec<Global>,
    /// Its number of instructions.
    pub size: usize,
}

impl Mentions {
    pub fn of(function: &Function) -> Self {
        let mut mentions = Self::default();
        // Compaction has put the constants after the instructions, and kept only those that are used.
        let mut called = EntitySet::new();
        for value in function.values() {
            mentions.size += usize::from(function.block_of(value).is_some());
            match *function.op(value) {
                Op::Call { callee, .. } if let Some(global) = function.as_global(callee) => {
                    mentions.calls.push(global);
                    called.insert(callee);
                }
                Op::Global { global, .. } if !called.contains(value) => mentions.addresses.push(global),
                Op::Constant(id) => {
                    function.constant_data(id).for_each_global(|global| mentions.addresses.push(global))
                }
                _ => {}
            }
        }
        if let Some(routine) = &function.personality {
            routine.for_each_global(|global| mentions.addresses.push(global));
        }
        mentions
    }

    pub fn all(&self) -> impl Iterator<Item = Global> {
        self.calls.iter().chain(&self.addresses).copied()
    }
}

/// Calls are counted up to the first of these. The second stands for a use other than a call.
const MANY: u8 = 2;
const UNKNOWN: u8 = 3;

/// What is known of the whole module at the start of a phase.
pub(crate) struct Census {
    /// The globals that are needed.
    pub live: EntitySet<Global>,
    /// How often each is called by those.
    calls: SecondaryMap<Global, u8>,
}

/// Which globals a census counts as needed.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    All,
    Reachable,
}

impl Census {
    pub fn take<'a>(module: &Module, keep: Keep, mentions: impl Fn(Global) -> Option<&'a Mentions>) -> Self {
        let live = match keep {
            Keep::All => module.globals.keys().fold(EntitySet::new(), |mut all, global| {
                all.insert(global);
                all
            }),
            Keep::Reachable => dead_globals::find_live(module, |global, visit| {
                mentions(global).into_iter().flat_map(Mentions::all).for_each(visit)
            }),
        };
        let mut calls = SecondaryMap::<Global, u8>::with_capacity(module.globals.len());
        for (global, data) in module.globals.iter().filter(|&(global, _)| live.contains(global)) {
            if !data.linkage.is_local() {
                calls[global] = UNKNOWN;
            }
            data.constants().for_each(|constant| constant.for_each_global(|other| calls[other] = UNKNOWN));
            let Some(mentions) = mentions(global) else { continue };
            mentions.calls.iter().for_each(|&callee| {
                calls[callee] = calls[callee].max(calls[callee].saturating_add(1).min(MANY))
            });
            mentions.addresses.iter().for_each(|&other| calls[other] = UNKNOWN);
        }
        Self { live, calls }
    }

    /// Whether `global` is only ever called, and only from this module. A body that calls it may still use its address too.
    pub fn knows_all_calls(&self, global: Global) -> bool {
        self.calls[global] != UNKNOWN
    }

    /// Whether `global` has one call, and no other use here or elsewhere.
    pub fn has_one_call(&self, global: Global) -> bool {
        self.calls[global] == 1
    }
}

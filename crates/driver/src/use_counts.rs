//! The serial step between phases: which functions are still needed, and how often each is called.

use midge_ir::{Attribute, EntitySet, Function, Global, Module, Op, SecondaryMap};
use midge_transforms::globaldce;

/// The globals that one compacted body refers to.
#[derive(Clone, Default)]
pub(crate) struct Mentions {
    /// The callee of each direct call.
    pub calls: Vec<Global>,
    /// Those of them whose calls are marked `alwaysinline`.
    pub forced_calls: Vec<Global>,
    /// The globals that it uses without calling them.
    pub addresses: Vec<Global>,
    /// Its number of instructions.
    pub size: usize,
}

impl Mentions {
    pub fn of(function: &Function, module: &Module) -> Self {
        let mut mentions = Self::default();
        // Compaction has put the constants after the instructions, and kept only those that are used.
        let mut called = EntitySet::new();
        for value in function.values() {
            mentions.size += usize::from(function.block_of(value).is_some());
            match *function.op(value) {
                Op::Call { callee, signature, .. } if let Some(global) = function.as_global(callee) => {
                    mentions.calls.push(global);
                    if module.function_attributes(signature).has(Attribute::AlwaysInline) {
                        mentions.forced_calls.push(global);
                    }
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

/// What is known of the whole module at the start of a phase.
pub(crate) struct UseCounts {
    /// The globals that are needed.
    pub live: EntitySet<Global>,
    /// How those use each.
    uses: SecondaryMap<Global, Uses>,
}

/// The uses of one global.
#[derive(Clone, Copy, Default)]
struct Uses {
    calls: u32,
    /// The calls that are marked `alwaysinline`.
    forced_calls: u32,
    /// Whether it has any use here but calls.
    is_addressed: bool,
    /// Whether other modules can name it.
    is_visible: bool,
}

/// Which globals are treated as live.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    All,
    Reachable,
}

impl UseCounts {
    pub fn new<'a>(module: &Module, keep: Keep, mentions: impl Fn(Global) -> Option<&'a Mentions>) -> Self {
        let live = match keep {
            Keep::All => module.globals.keys().fold(EntitySet::new(), |mut all, global| {
                all.insert(global);
                all
            }),
            Keep::Reachable => globaldce::find_live(module, |global, visit| {
                mentions(global).into_iter().flat_map(Mentions::all).for_each(visit)
            }),
        };
        let mut uses = SecondaryMap::<Global, Uses>::with_capacity(module.globals.len());
        for (global, data) in module.globals.iter().filter(|&(global, _)| live.contains(global)) {
            uses[global].is_visible = !data.linkage.is_local();
            data.constants()
                .for_each(|constant| constant.for_each_global(|other| uses[other].is_addressed = true));
            let Some(mentions) = mentions(global) else { continue };
            mentions.calls.iter().for_each(|&callee| uses[callee].calls += 1);
            mentions.forced_calls.iter().for_each(|&callee| uses[callee].forced_calls += 1);
            mentions.addresses.iter().for_each(|&other| uses[other].is_addressed = true);
        }
        Self { live, uses }
    }

    /// Whether `global` is only ever called, and only from this module. A body that calls it may still use its address too.
    pub fn knows_all_calls(&self, global: Global) -> bool {
        !self.uses[global].is_addressed && !self.uses[global].is_visible
    }

    /// Whether `global` has one call, and no other use here or elsewhere.
    pub fn has_one_call(&self, global: Global) -> bool {
        self.knows_all_calls(global) && self.uses[global].calls == 1
    }

    /// Whether `global` has several calls here.
    pub fn has_many_calls(&self, global: Global) -> bool {
        self.uses[global].calls > 1
    }

    /// Whether some call to `global` is marked `alwaysinline`.
    pub fn has_forced_call(&self, global: Global) -> bool {
        self.uses[global].forced_calls > 0
    }

    /// Whether `function` is to be inlined wherever it is used, after which it can go.
    pub fn is_only_inlined(&self, module: &Module, function: &Function) -> bool {
        let Uses { calls, forced_calls, is_addressed, .. } = self.uses[function.global()];
        module.globals[function.global()].linkage.is_discardable()
            && !is_addressed
            && (calls == forced_calls
                || module.function_attributes(function.signature).has(Attribute::AlwaysInline))
    }
}

//! The passes, and the order in which each level runs them.

use midge_ir::Function;
use midge_transforms::lower::{schedule, strides};
use midge_transforms::memory::{allocations, loads, slots, stores};
use midge_transforms::*;

use crate::added::{AddedPass, Anchor};

/// A named transformation.
pub struct Pass {
    /// Its name in `--passes`.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    pub(crate) action: Action,
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// Edits a function by what is in it alone.
    Local(fn(&mut Function, &mut Context) -> Changed),
    /// The same, but looks at single instructions, and so finds next to nothing new after a cleaning pass.
    Pointwise(fn(&mut Function, &mut Context) -> Changed),
    /// The same, but only takes things away, which gives most passes nothing new to look at.
    Cleaning(fn(&mut Function, &mut Context) -> Changed),
    /// Edits a function by what other functions have become, which is new in each phase.
    Inlining(fn(&mut Function, &mut Context) -> Changed),
    /// Only finds things out, for the phases that follow.
    Survey(fn(&mut Function, &mut Context) -> Changed),
    /// Answers what a front end asks the optimiser, as it must even in a function that is otherwise left alone.
    Lowering(fn(&mut Function, &mut Context) -> Changed),
    /// Edits the declarations, before the early phase.
    DescribeLibrary,
    /// Edits a function as far as a number says, which follows its name as in `peel-before=3`.
    Factored(fn(&mut Function, &mut Context, u32) -> Changed),
    /// Drops the globals that nothing needs, after each phase.
    RemoveDeadGlobals,
    /// Works on the whole module between the phases, wherever it stands in the pipeline.
    Between(ModulePass),
}

/// A pass on the whole module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ModulePass {
    CallHooks,
    MergeConstants,
    SettleGlobals,
    ReshapeFunctions,
    StoreTables,
    SubstituteCalls,
}

const fn pass(name: &'static str, action: Action, summary: &'static str) -> Pass {
    Pass { name, summary, action }
}

use Action::{
    Between, Cleaning, DescribeLibrary, Factored, Inlining, Local, Lowering, Pointwise, RemoveDeadGlobals,
    Survey,
};

/// Every pass.
#[rustfmt::skip]
pub const PASSES: &[Pass] = &[
    pass("convert",       Pointwise(convert::run),               "ends blocks after calls that cannot return, and turns hints into branch weights"),
    pass("scalarize",     Local(scalarize::run),                 "cuts stack slots into scalars, through copies and fills, and promotes them"),
    pass("promote",       Local(promote::run),                   "turns scalar stack slots into SSA values"),
    pass("simplify",      Pointwise(simplify::run),              "folds constants, applies algebra, numbers values and forwards loads"),
    pass("twins",         Local(twins::run),                     "merges the phis that feed each other the same values around a loop"),
    pass("tidy",          Cleaning(tidy::run),                   "joins blocks, skips empty ones and weakens terminators"),
    pass("prove",         Pointwise(prove::run),                 "decides comparisons and checks from ranges, relations and loop invariants"),
    pass("survey",        Survey(prove::survey),                 "finds what a function promises its callers, and what it grants its callees"),
    pass("thread",        Local(thread::run),                    "takes edges past the tests that they decide"),
    pass("speculate",     Local(speculate::run),                 "turns short conditionals into selects"),
    pass("loads",         Local(loads::run),                     "removes loads whose value is known on each way in, and forwards copies"),
    pass("carry-loads",   Local(loads::run_on_headers),          "does the same for the first loads of each loop, from what its last round left"),
    pass("slots",         Local(slots::run),                     "merges stack slots that are copied to each other, and removes unread writes"),
    pass("stores",        Cleaning(stores::run),                 "removes writes that are overwritten or freed before they are read"),
    pass("allocations",   Local(allocations::run),               "removes heap allocations that are never read"),
    pass("effects",       Survey(effects::run),                  "states what a function reads, writes and captures as its attributes"),
    pass("declarations",  DescribeLibrary,                       "states the effects of C library functions on their declarations"),
    pass("peel",          Local(loops::peel::run),               "peels the iterations of loops in which a phi or a comparison has not settled"),
    pass("peel-before",   Factored(loops::peel::run_before),     "peels the first iteration of each inner loop, or as peel-before=N the first N"),
    pass("peel-after",    Factored(loops::peel::run_after),      "peels the last iteration of each inner loop, or as peel-after=N the last N"),
    pass("split-loops",   Local(loops::split::run),              "runs most of a loop in a copy without bounds checks or conditions on the counter"),
    pass("object-sizes",  Local(object_sizes::run),              "answers llvm.objectsize, and drops the fortified checks that then cannot fail"),
    pass("exact-sizes",   Local(object_sizes::run_exact),        "does the same where further inlining could not improve the answer"),
    pass("queries",       Local(queries::run),                   "answers llvm.is.constant for what has not become a constant"),
    pass("rotate",        Local(loops::rotate::run),             "turns loops that test first into a guard and a loop that tests last"),
    pass("hoist",         Local(loops::hoist::run),              "moves invariant code out of loops, and promotes their memory to values"),
    pass("unswitch",      Local(loops::unswitch::run),           "moves branches on invariant conditions in front of their loops"),
    pass("loop-idioms",   Local(loops::idioms::run),             "turns loops that fill or copy memory into memset, memcpy or memmove"),
    pass("delete-loops",  Local(loops::delete::run),             "computes what leaves a loop from its trip count, and drops the loop"),
    pass("unroll",        Local(loops::unroll::run),             "unrolls short loops with constant trip counts in full"),
    pass("unroll-arrays", Local(loops::unroll::run_on_arrays),   "does the same for the loops that index a small stack slot"),
    pass("counters",      Local(loops::counters::run),           "merges and widens the counters of loops, and simplifies their exit tests"),
    pass("carry",         Local(loops::carry::run),              "keeps in a phi what one iteration stores and the next loads"),
    pass("vectorize",     Local(vectorize::run),                 "runs several iterations of an inner loop at once, in vector registers"),
    pass("pack",          Local(vectorize::pack::run),           "does like operations on adjacent places at once, in vector registers"),
    pass("unroll-partly", Local(loops::repeat::run),             "repeats the body of a loop that is tiny, or whose hints ask for that"),
    pass("dce",           Cleaning(dce::run),                    "removes instructions that nothing needs"),
    pass("adce",          Cleaning(adce::run),                   "also removes branches and loops that decide nothing"),
    pass("inline",        Inlining(inline::run),                 "inlines the calls that the cost model favours"),
    pass("always-inline", Inlining(inline::run_required),        "inlines only the calls marked alwaysinline"),
    pass("assigned",      Lowering(assigned::run),               "turns the checks of unassigned variables into flags, or decides them"),
    pass("bounds",        Lowering(bounds::run),                 "keeps the marked bounds checks that no inlining has dropped"),
    pass("strides",       Local(strides::run),                   "makes the addresses in a loop cheap for a back end that does not"),
    pass("schedule",      Local(schedule::run),                  "moves cheap instructions down to their users, to spare registers"),
    pass("leave-ssa",     Local(leave_ssa::run),                 "turns phis into copies between stack slots"),
    pass("recursion",     Local(tail::recursion::run),           "turns a function's last call to itself into a loop"),
    pass("devirtualize",  Inlining(devirtualize::run),           "simplifies and inlines in turn, while virtual calls become direct"),
    pass("extrema",       Local(speculate::run_extrema),         "turns the conditionals that pick a minimum or maximum into selects"),
    pass("switches",      Local(switches::run),                  "joins comparisons into switches, and replaces those that pick constants by arithmetic"),
    pass("orderings",     Local(switches::split_orderings),      "turns the switches on three-way comparisons into branches"),
    pass("tables",        Local(switches::make_tables),          "replaces the switches that pick constants by lookups"),
    pass("merge-blocks",  Local(share::blocks::run),             "keeps one of the blocks that do the same and go on to the same places"),
    pass("merge-arms",    Local(share::arms::run),               "hoists and sinks what the arms of a conditional have in common"),
    pass("idioms",        Local(idioms::run),                    "recognises rotations, byte swaps, wide loads, bounds and saturation"),
    pass("sink",          Cleaning(sink::run),                   "moves instructions down to the one block that uses them"),
    pass("tail-calls",    Cleaning(tail::mark),                  "marks the last calls that do not need the caller's frame"),
    pass("hooks",         Between(ModulePass::CallHooks),              "calls the entry and exit hooks of -finstrument-functions"),
    pass("merge-constants", Between(ModulePass::MergeConstants),       "keeps one of the equal constants whose addresses mean nothing"),
    pass("globals",       Between(ModulePass::SettleGlobals),          "makes constants of the variables that are never changed or never read"),
    pass("signatures",    Between(ModulePass::ReshapeFunctions),       "drops constant and dead arguments and results, passes by value, and uses fastcc"),
    pass("store-tables",  Between(ModulePass::StoreTables),            "moves the lookups that `tables` makes to memory"),
    pass("library",       Between(ModulePass::SubstituteCalls),        "calls simpler library functions, such as puts for printf and bcmp for memcmp"),
    pass("dead-globals",  RemoveDeadGlobals,                     "removes the functions and variables that nothing can reach"),
];

/// The passes of the read, early and late phases at each level.
#[rustfmt::skip]
const fn table(level: Level) -> [&'static str; 3] {
    match level {
        Level::O0 => ["assigned hooks", "always-inline", "always-inline bounds dead-globals"],
        Level::O1 => [
            "assigned convert scalarize hooks",
            "declarations inline exact-sizes scalarize simplify dce tidy",
            "always-inline bounds object-sizes simplify queries simplify dce tidy dead-globals",
        ],
        Level::O2 => [
            "assigned convert scalarize hooks merge-constants globals",
            "declarations inline exact-sizes scalarize simplify extrema thread unroll-arrays dce tidy recursion survey signatures",
            "inline devirtualize bounds object-sizes slots scalarize loads twins simplify dce extrema thread orderings tidy \
             prove queries thread tidy merge-blocks switches merge-arms \
             rotate peel hoist carry-loads unswitch split-loops loop-idioms delete-loops unroll counters carry \
             thread tidy speculate idioms simplify slots stores allocations vectorize unroll-partly adce tidy \
             tables pack sink tail-calls effects store-tables library dead-globals",
        ],
    }
}

/// The passes that end the late phase when the back end is Cranelift.
const LOWERING: &str = "strides dce tidy schedule";

/// How hard to optimise.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Level {
    /// Only what the input demands.
    O0,
    /// One round of the main passes.
    O1,
    /// Everything.
    #[default]
    O2,
}

/// What will turn the optimised module into machine code.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub enum Backend {
    /// LLVM's, which has passes of its own to fit code to the processor.
    #[default]
    Llvm,
    /// `midge-cranelift`, which compiles each instruction where it stands.
    Cranelift,
    /// One or the other for each function. Those that go to Cranelift then need [`Pipeline::lowering`].
    Mixed,
}

/// One bit for each of [`PASSES`].
pub(crate) type PassSet = u128;

const _: () = assert!(PASSES.len() <= PassSet::BITS as usize);

/// When a pipeline leaves out a pass that has run on the function before.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Skipping {
    /// If that run changed nothing, and nothing has changed since.
    Unchanged,
    /// Also if the only changes are its own, or for a [pointwise](Action::Pointwise) pass those of
    /// [cleaning](Action::Cleaning) passes. Another run would rarely repay its time.
    Unpromising,
}

/// A position in [`PASSES`].
pub(crate) type PassId = usize;

/// One of the three rounds over a module's functions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Phase {
    /// Each body alone, as soon as it has been parsed.
    Read,
    /// Callees before their callers.
    Early,
    /// The functions that are still needed.
    Late,
}

impl std::fmt::Display for Phase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The passes to run, in order.
#[derive(Clone, Debug)]
pub struct Pipeline {
    phases: [Vec<PassId>; 3],
    /// The factor of each pass in the early phase, if a list gave them.
    factors: Vec<u32>,
    pub(crate) skipping: Skipping,
    /// The embedder's own passes, each with its place.
    pub(crate) added: Vec<(Anchor, AddedPass)>,
}

/// A name that no pass has, or a name with a factor that its pass cannot take.
#[derive(Debug, thiserror::Error)]
pub struct UnknownPass(pub String);

impl std::fmt::Display for UnknownPass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (name, factor) = self.0.split_once('=').unwrap_or((&self.0, ""));
        match find(name).map(|id| PASSES[id].action) {
            Ok(Factored(_)) => {
                write!(
                    f,
                    "the factor of `{name}` must be from 0 to {}, not `{}`",
                    u32::MAX,
                    factor.escape_debug()
                )
            }
            Ok(_) => write!(f, "`{name}` takes no factor"),
            Err(_) => write!(f, "there is no pass called `{}`", name.escape_debug()),
        }
    }
}

/// The factor of a pass that is named without one.
const DEFAULT_FACTOR: u32 = 1;

/// The pass and the factor that `name` or `name=factor` stands for.
fn find_with_factor(entry: &str) -> Result<(PassId, u32), UnknownPass> {
    let Some((name, factor)) = entry.split_once('=') else { return Ok((find(entry)?, DEFAULT_FACTOR)) };
    match (find(name)?, factor.parse()) {
        (id, Ok(factor)) if matches!(PASSES[id].action, Factored(_)) => Ok((id, factor)),
        _ => Err(UnknownPass(entry.to_owned())),
    }
}

pub(crate) fn find(name: &str) -> Result<PassId, UnknownPass> {
    PASSES.iter().position(|pass| pass.name == name).ok_or_else(|| UnknownPass(name.to_owned()))
}

impl Pipeline {
    /// The standard pipeline of a level.
    pub fn for_level(level: Level) -> Self {
        let passes = |names: &str| {
            names.split_whitespace().map(|name| find(name).expect("the table names only passes")).collect()
        };
        Self {
            phases: table(level).map(passes),
            factors: Vec::new(),
            skipping: Skipping::Unpromising,
            added: Vec::new(),
        }
    }

    /// The standard pipeline of a level, with the passes that `backend` leaves to the optimiser.
    pub fn for_backend(level: Level, backend: Backend) -> Self {
        let mut pipeline = Self::for_level(level);
        pipeline.phases[Phase::Late as usize]
            .append(&mut Self::lowering(level, backend).phases[Phase::Late as usize]);
        pipeline
    }

    /// Only the passes that `backend` leaves to the optimiser, for [`Optimizer::lower`](crate::Optimizer::lower).
    pub fn lowering(level: Level, backend: Backend) -> Self {
        let names = if backend == Backend::Cranelift && level != Level::O0 { LOWERING } else { "" };
        let passes = names.split_whitespace().map(|name| find(name).expect("the list names only passes"));
        Self { phases: [Vec::new(), Vec::new(), passes.collect()], ..Self::for_level(level) }
    }

    /// The passes that `names` lists between commas, or no passes for `none`. A factor follows its
    /// pass, as in `peel-before=3`.
    ///
    /// Each function goes through all of them after its callees have, and one is skipped only if it has already found
    /// nothing to do in the function as it is. Passes on the whole module, such as `dead-globals`, run before or after all that, wherever they stand.
    pub fn parse(names: &str) -> Result<Self, UnknownPass> {
        let (passes, factors) = names
            .split(',')
            .map(str::trim)
            .filter(|&name| name != "none")
            .map(find_with_factor)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            phases: [Vec::new(), passes, Vec::new()],
            factors,
            skipping: Skipping::Unchanged,
            added: Vec::new(),
        })
    }

    pub(crate) fn phase(&self, phase: Phase) -> &[PassId] {
        &self.phases[phase as usize]
    }

    /// The factor of the pass at this position in its phase.
    pub(crate) fn factor(&self, position: usize) -> u32 {
        self.factors.get(position).copied().unwrap_or(DEFAULT_FACTOR)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.phases.iter().all(Vec::is_empty) && self.added.is_empty()
    }

    pub(crate) fn inlines_late(&self) -> bool {
        self.phase(Phase::Late).iter().any(|&id| matches!(PASSES[id].action, Inlining(_)))
    }

    pub(crate) fn describes_library(&self) -> bool {
        self.phases.iter().flatten().any(|&id| matches!(PASSES[id].action, DescribeLibrary))
    }

    /// The pass that takes `step`, if the pipeline has it.
    pub(crate) fn find_step(&self, step: ModulePass) -> Option<PassId> {
        self.phases
            .iter()
            .flatten()
            .copied()
            .find(|&id| matches!(PASSES[id].action, Between(own) if own == step))
    }

    pub(crate) fn removes_dead_globals(&self) -> bool {
        self.phases.iter().flatten().any(|&id| matches!(PASSES[id].action, RemoveDeadGlobals))
    }
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::for_level(Level::default())
    }
}

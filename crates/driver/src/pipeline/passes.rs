//! The table of passes. Where LLVM's `opt` has a pass that does the same job, the name is that one's.

use midge_ir::Function;
use midge_transforms::*;

use super::Step;
use Action::{Cleaning, Counted, Interprocedural, Local, Mandatory, Module, Pointwise};

/// A named transformation.
pub struct Pass {
    /// Its name in `--passes`.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// The words that may follow its name, as in `inline<always>`, each with what the pass then does.
    pub options: &'static [(&'static str, &'static str)],
}

type Run = fn(&mut Function, &mut Context) -> Changed;

/// How a pass is run, and when it may be skipped.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// Edits a function by what is in it alone, and so need not see one state of it twice.
    Local(Run),
    /// The same, and only takes things away.
    Cleaning(Run),
    /// The same, but looks at single instructions, and so finds next to nothing new after a cleaning pass.
    Pointwise(Run),
    /// Depends on what other functions have become, which is new in each phase.
    Interprocedural(Run),
    /// Must run even on a function that is otherwise left alone.
    Mandatory(Run),
    /// Edits a function as far as a number says, as in `loop-peel<first=3>`.
    Counted(fn(&mut Function, &mut Context, u32) -> Changed),
    /// Works on the whole module, between the phases.
    Module(ModulePass),
}

/// A pass on the whole module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ModulePass {
    InferAttrs,
    EeInstrument,
    ConstMerge,
    GlobalOpt,
    Signatures,
    StoreTables,
    Libcalls,
    GlobalDce,
}

/// A pass with one of its options, or with none.
pub(crate) struct Variant {
    /// The position of the pass in [`PASSES`].
    pub pass: usize,
    /// How a list names it.
    pub label: &'static str,
    pub action: Action,
}

/// A position in [`VARIANTS`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct VariantId(pub usize);

impl VariantId {
    pub fn get(self) -> &'static Variant {
        &VARIANTS[self.0]
    }
}

/// Defines [`PASSES`], [`VARIANTS`], and a constant [`Step`] for each variant. An option follows its pass, after `|`.
macro_rules! passes {
    ($($pass:ident = $name:literal, $action:expr, $summary:literal
       $(| $variant:ident = $option:literal, $variant_action:expr, $variant_summary:literal)*;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "these only number the constants")]
        mod position {
            pub enum OfPass { $($pass),* }
            pub enum OfVariant { $($pass, $($variant,)*)* }
        }

        /// Every pass.
        pub const PASSES: &[Pass] =
            &[$(Pass { name: $name, summary: $summary, options: &[$(($option, $variant_summary)),*] }),*];

        pub(crate) const VARIANTS: &[Variant] = &[$(
            Variant { pass: position::OfPass::$pass as usize, label: $name, action: $action },
            $(Variant { pass: position::OfPass::$pass as usize, label: concat!($name, "<", $option, ">"), action: $variant_action },)*
        )*];

        #[allow(dead_code, reason = "some variants are in no level")]
        pub(crate) mod steps {
            use super::{Step, position::OfVariant};
            $(
                pub const $pass: Step = Step::run(OfVariant::$pass as usize);
                $(pub const $variant: Step = Step::run(OfVariant::$variant as usize);)*
            )*
        }
    };
}

passes! {
    MEM2REG = "mem2reg", Local(mem2reg::run), "turns scalar stack slots into SSA values";
    SROA = "sroa", Local(sroa::run), "cuts stack slots into scalars, through copies and fills, and promotes them"
        | SROA_HEAP = "heap", Local(sroa::run_on_heap), "instead replaces small heap objects by their fields, for as long as they do not escape";
    LEAVE_SSA = "leave-ssa", Local(leave_ssa::run), "turns phis into copies between stack slots"
        | SPILL_ACROSS_SETJMP = "setjmp", Mandatory(leave_ssa::run_across_setjmp), "instead keeps in slots the values that are live across setjmp";

    SIMPLIFY = "simplify", Pointwise(simplify::run), "folds constants, applies algebra, numbers values and forwards loads";
    PHI_GVN = "phi-gvn", Local(phi_gvn::run), "merges the phis that feed each other the same values around a loop";
    AGGRESSIVE_INSTCOMBINE = "aggressive-instcombine", Local(aggressive_instcombine::run),
        "recognises rotations, byte swaps, wide loads, bounds and saturation";
    PROVE = "prove", Pointwise(prove::run), "decides comparisons and checks from ranges, relations and loop invariants"
        | CONTRACTS = "contracts", Interprocedural(prove::infer_contracts), "finds a function's pre- and postconditions instead";
    DCE = "dce", Cleaning(dce::run), "removes instructions that nothing needs"
        | DROP_ASSUMPTIONS = "assumptions", Cleaning(dce::run_without_assumptions), "also the assumptions, if there are any";
    ADCE = "adce", Cleaning(adce::run), "also removes branches and loops that decide nothing";
    SINK = "sink", Cleaning(sink::run), "moves instructions down to the one block that uses them";

    SIMPLIFYCFG = "simplifycfg", Cleaning(simplifycfg::run), "joins blocks, skips empty ones and weakens terminators";
    JUMP_THREADING = "jump-threading", Local(jump_threading::run), "takes edges past the tests that they decide";
    IF_CONVERSION = "if-conversion", Local(if_conversion::run), "turns short conditionals into selects"
        | SELECT_IDIOMS = "idioms", Local(if_conversion::run_on_idioms), "only those that pick a minimum or maximum, or test a range";
    TAIL_MERGE = "tail-merge", Local(tail_merge::run), "keeps one copy of code that stands on several paths"
        | MERGE_BLOCKS = "blocks", Local(tail_merge::merge_blocks), "only of whole blocks"
        | MERGE_ARMS = "arms", Local(tail_merge::merge_arms), "only of what the arms of a conditional start or end with";
    SWITCHES = "switches", Local(switches::run), "joins comparisons into switches, and replaces those that pick constants by arithmetic"
        | SPLIT_THREE_WAY = "three-way", Local(switches::split_three_way), "turns the switches on three-way comparisons into branches"
        | SWITCH_TABLES = "tables", Local(switches::make_tables), "replaces the switches that pick constants by lookups"
        | STORE_TABLES = "store-tables", Module(ModulePass::StoreTables), "moves the tables of those lookups to memory";

    LOAD_PRE = "load-pre", Local(load_pre::run), "removes loads whose value is known on each way in, and forwards copies"
        | HEADER_LOAD_PRE = "loop-headers", Local(load_pre::run_on_headers), "only the first loads of each loop";
    STACK_COALESCING = "stack-coalescing", Local(stack_coalescing::run),
        "merges stack slots that are copied to each other, and removes unread writes";
    DSE = "dse", Cleaning(dse::run), "removes the writes and heap allocations that are never read";

    LOOP_ROTATE = "loop-rotate", Local(loops::rotate::run), "turns loops that test first into a guard and a loop that tests last";
    LICM = "licm", Local(loops::licm::run), "moves invariant code out of loops, and promotes their memory to values";
    UNSWITCH = "simple-loop-unswitch", Local(loops::unswitch::run), "moves branches on invariant conditions in front of their loops";
    LOOP_PEEL = "loop-peel", Local(loops::peel::run), "peels the iterations of loops in which a phi or a comparison has not settled"
        | PEEL_FIRST = "first", Counted(loops::peel::run_before), "the first iteration of each inner loop, or with `first=N` the first N"
        | PEEL_LAST = "last", Counted(loops::peel::run_after), "the last iteration of each inner loop, or with `last=N` the last N";
    IRCE = "irce", Local(loops::irce::run), "runs most of a loop in a copy without bounds checks or conditions on the counter";
    LOOP_IDIOM = "loop-idiom", Local(loops::idiom::run), "turns loops that fill or copy memory into memset, memcpy or memmove";
    LOOP_DELETION = "loop-deletion", Local(loops::deletion::run), "computes what leaves a loop from its trip count, and drops the loop";
    LOOP_UNROLL = "loop-unroll", Local(loops::unroll::run), "unrolls loops, in full or in part"
        | UNROLL_FULL = "full", Local(loops::unroll::run_full), "only in full, for short loops with constant trip counts"
        | UNROLL_ARRAYS = "arrays", Local(loops::unroll::run_on_arrays), "only those of them that index a small stack slot"
        | UNROLL_PARTIAL = "partial", Local(loops::unroll::run_partial), "only in part, for loops that are tiny or whose hints ask for it";
    INDVARS = "indvars", Local(loops::indvars::run), "merges and widens the counters of loops, and simplifies their exit tests";
    LOOP_LOAD_ELIM = "loop-load-elim", Local(loops::load_elim::run), "keeps in a phi what one iteration stores and the next loads";
    LOOP_REDUCE = "loop-reduce", Local(loops::reduce::run), "makes the addresses in a loop cheap for a back end that does not";

    LOOP_VECTORIZE = "loop-vectorize", Local(loop_vectorize::run), "runs several iterations of an inner loop at once, in vector registers";
    SLP_VECTORIZER = "slp-vectorizer", Local(slp_vectorizer::run), "does like operations on adjacent places at once, in vector registers";

    INLINE = "inline", Interprocedural(inline::run), "inlines the calls that the cost model favours"
        | ALWAYS_INLINE = "always", Interprocedural(inline::run_required), "only the calls marked alwaysinline";
    FUNCTION_ATTRS = "function-attrs", Interprocedural(function_attrs::run), "states what a function reads, writes and captures as its attributes";
    TAILCALLELIM = "tailcallelim", Local(tailcallelim::run), "turns tail recursion into loops, and marks the other tail calls"
        | TAIL_RECURSION = "recursion", Local(tailcallelim::remove_recursion), "only makes the loops"
        | MARK_TAIL_CALLS = "mark", Cleaning(tailcallelim::mark), "only marks the calls";
    INFERATTRS = "inferattrs", Module(ModulePass::InferAttrs), "states the effects of C library functions on their declarations";
    CONSTMERGE = "constmerge", Module(ModulePass::ConstMerge), "keeps one of the equal constants whose addresses mean nothing";
    GLOBALOPT = "globalopt", Module(ModulePass::GlobalOpt), "makes constants of the variables that are never changed or never read";
    SIGNATURES = "signatures", Module(ModulePass::Signatures), "drops constant and dead arguments and results, passes by value, and uses fastcc";
    LIBCALLS = "libcalls", Module(ModulePass::Libcalls), "calls simpler library functions, such as puts for printf and bcmp for memcmp";
    GLOBALDCE = "globaldce", Module(ModulePass::GlobalDce), "removes the functions and variables that nothing can reach";

    LOWER_EXPECT = "lower-expect", Pointwise(lower_expect::run), "turns hints into branch weights, and ends blocks after calls that cannot return";
    LOWER_CONSTANT_INTRINSICS = "lower-constant-intrinsics", Local(lower_constant_intrinsics::run), "answers llvm.objectsize and llvm.is.constant"
        | LOWER_SIZES = "sizes", Local(lower_constant_intrinsics::lower_sizes), "only llvm.objectsize"
        | LOWER_EXACT_SIZES = "exact-sizes", Local(lower_constant_intrinsics::lower_exact_sizes), "only the sizes that no inlining could improve"
        | LOWER_IS_CONSTANT = "is-constant", Local(lower_constant_intrinsics::lower_is_constant), "only llvm.is.constant";
    LOWER_CHECKS = "lower-checks", Mandatory(lower_checks::run), "lowers a front end's checks of unassigned variables and of bounds"
        | LOWER_ASSIGNED = "assigned", Mandatory(assigned::run), "only the former, which become flags or are decided"
        | LOWER_BOUNDS = "bounds", Mandatory(lower_checks::keep_bounds_checks), "only the latter, which stay unless inlining has dropped them";
    SCHEDULE = "schedule", Local(schedule::run), "moves cheap instructions down to their users, to spare registers";
    EE_INSTRUMENT = "ee-instrument", Module(ModulePass::EeInstrument), "calls the entry and exit hooks of -finstrument-functions";
}

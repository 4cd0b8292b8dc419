//! Why the passes of `-O2` stand where they do. A debug build checks this table whenever it makes that pipeline, as Go's
//! compiler checks its own.

use super::passes::steps::*;
use super::{Pipeline, Place, Step};
use Rule::{CleansUpAfter, Precedes, Prepares};

/// How one pass must stand to another.
#[derive(Clone, Copy, Debug)]
enum Rule {
    /// Every run of the first comes before every run of the second.
    Precedes,
    /// In each phase that runs the second, the first has run before it.
    Prepares,
    /// In each phase that runs the second, the first runs after it.
    CleansUpAfter,
}

#[rustfmt::skip]
const ORDER: &[(Step, Rule, Step, &str)] = &[
    (LOWER_ASSIGNED,    Precedes,      SROA,              "the question takes the address of the slot"),
    (LOWER_EXPECT,      Precedes,      INLINE,            "the inliner tells cold calls by the weights"),
    (EE_INSTRUMENT,     Precedes,      INLINE,            "an inlined function reports itself too"),
    (INFERATTRS,        Precedes,      SIMPLIFY,          "a library call with unknown effects ends every search for a load"),
    (CONSTMERGE,        Precedes,      SIGNATURES,        "two calls pass the same constant only once equal ones are merged"),
    (CONTRACTS,         Precedes,      PROVE,             "the prover assumes the preconditions that all callers satisfy"),
    (INLINE,            Precedes,      LOWER_BOUNDS,      "inlining is what drops marked bounds checks"),
    (INLINE,            Precedes,      LOWER_SIZES,       "inlining may reveal the object"),
    (INLINE,            Precedes,      LOWER_IS_CONSTANT, "inlining may reveal the constant"),
    (LOWER_SIZES,       Precedes,      STACK_COALESCING,  "merging slots changes their sizes"),
    (SROA,              CleansUpAfter, INLINE,            "a slot whose address was an argument can now be promoted"),
    (SIMPLIFY,          Prepares,      JUMP_THREADING,    "threading matches only canonical comparisons"),
    (SELECT_IDIOMS,     Prepares,      JUMP_THREADING,    "threading would take a minimum or a test of a range apart"),
    (LOAD_PRE,          Prepares,      PHI_GVN,           "removing loads leaves webs of equal phis"),
    (LOAD_PRE,          Prepares,      PROVE,             "two loads of one length are unrelated values to the prover"),
    (LOAD_PRE,          Precedes,      DSE,               "a store is dead only once its loads have gone"),
    (PROVE,             Prepares,      SROA_HEAP,         "an object escapes on the path of a check that has not been removed"),
    (SROA_HEAP,         Precedes,      MERGE_ARMS,        "merging would pass fields and objects through further phis"),
    (SPLIT_THREE_WAY,   Precedes,      PROVE,             "the prover learns from two-way comparisons"),
    (PROVE,             Precedes,      MERGE_BLOCKS,      "a block that two checks share has the facts of neither"),
    (PROVE,             Precedes,      DROP_ASSUMPTIONS,  "the prover learns from them"),
    (PROVE,             Precedes,      IRCE,              "a check that is proved needs no copy of its loop"),
    (JUMP_THREADING,    Precedes,      IF_CONVERSION,     "a select hides from threading the edge that decides a test"),
    (LICM,              CleansUpAfter, LOOP_ROTATE,       "a load can be hoisted once the body is sure to run"),
    (LOOP_ROTATE,       Precedes,      HEADER_LOAD_PRE,   "rotation puts the body's first loads in the header"),
    (LOOP_ROTATE,       Precedes,      LOOP_IDIOM,        "the trip count is taken from the latch"),
    (LICM,              Prepares,      UNSWITCH,          "a condition counts as invariant once it stands outside the loop"),
    (IRCE,              Precedes,      LOOP_IDIOM,        "a loop with a bounds check is no fill or copy"),
    (IRCE,              Precedes,      LOOP_VECTORIZE,    "the copy has no checks and no conditions on its counter"),
    (LOOP_IDIOM,        Prepares,      LOOP_DELETION,     "a loop whose stores have become a fill is empty"),
    (LOOP_IDIOM,        Precedes,      UNROLL_FULL,       "one fill is better than a row of stores"),
    (LOOP_DELETION,     Precedes,      ADCE,              "it marks the counted loops as sure to end"),
    (LOOP_LOAD_ELIM,    Precedes,      LOOP_VECTORIZE,    "a dependence through memory becomes a running sum"),
    (LOOP_VECTORIZE,    Precedes,      UNROLL_PARTIAL,    "an unrolled loop no longer accesses adjacent elements in turn"),
    (UNROLL_FULL,       Precedes,      SLP_VECTORIZER,    "unrolling makes the runs of stores"),
    (SIMPLIFYCFG,       CleansUpAfter, LOOP_VECTORIZE,    "the loop form adds empty blocks"),
    (SIMPLIFY,          Precedes,      SWITCH_TABLES,     "a lookup must keep its form until its table is stored"),
    (SWITCH_TABLES,     Precedes,      STORE_TABLES,      "only a pass on the module can add the table's global"),
    (STACK_COALESCING,  Precedes,      MARK_TAIL_CALLS,   "merging slots may put a call's argument in the frame"),
    (DSE,               Precedes,      FUNCTION_ATTRS,    "a dead store would count as an effect"),
    (LIBCALLS,          Precedes,      GLOBALDCE,         "a substitution may leave its format string unused"),
];

impl Pipeline {
    /// Panics, with the reason for the rule, if the pipeline breaks one.
    pub(super) fn check_order(&self) {
        let runs: Vec<(Place, Step)> = self.runs().collect();
        for &(first, rule, second, reason) in ORDER {
            let has_first = |runs: &[(Place, Step)], place| runs.contains(&(place, first));
            let holds_at = |at: usize| match (rule, runs[at].0) {
                (Precedes, _) => runs[at..].iter().all(|run| run.1 != first),
                (Prepares, place) => has_first(&runs[..at], place),
                (CleansUpAfter, place) => has_first(&runs[at..], place),
            };
            let are_run = [first, second].iter().all(|&step| runs.iter().any(|run| run.1 == step));
            let holds = (0..runs.len()).filter(|&at| runs[at].1 == second).all(holds_at);
            assert!(are_run && holds, "the pipeline breaks the rule `{first}` {rule:?} `{second}`: {reason}");
        }
    }
}

//! The pipeline of each level. [`order`](super::order) says why the passes stand where they do.

use super::Condition::*;
use super::Place::*;
use super::Step::{OnlyIf, Repeat};
use super::passes::steps::*;
use super::{Place, Step};

/// Stages in the order in which they run, each with its name.
pub(super) type Stages = &'static [(Place, &'static str, &'static [Step])];

/// A group that runs at most once.
const fn once(steps: &'static [Step]) -> Step {
    Repeat(1, steps)
}

// Most modules declare nothing for these passes to lower, and then no function is searched.
const ASSIGNED: Step = once(&[OnlyIf(UsesChecks), LOWER_ASSIGNED]);
const BOUNDS: Step = once(&[OnlyIf(UsesChecks), LOWER_BOUNDS]);
const EXACT_SIZES: Step = once(&[OnlyIf(UsesObjectSize), LOWER_EXACT_SIZES]);
const SIZES: Step = once(&[OnlyIf(UsesObjectSize), LOWER_SIZES]);

/// Devirtualisation. Inlining may reveal a vtable to the simplifier, and inlining the method found there may reveal the next.
const DEVIRTUALIZE: Step =
    Repeat(3, &[OnlyIf(HasVisibleVtable), SROA, SIMPLIFY, OnlyIf(MadeCallsDirect), INLINE]);

#[rustfmt::skip]
pub(super) const O0: Stages = &[
    (Read,        "lower",       &[ASSIGNED]),
    (BeforeEarly, "declare",     &[EE_INSTRUMENT]),
    (Early,       "inline",      &[ALWAYS_INLINE]),
    (Late,        "inline",      &[ALWAYS_INLINE, BOUNDS]),
    (AfterLate,   "finish",      &[GLOBALDCE]),
];

#[rustfmt::skip]
pub(super) const O1: Stages = &[
    (Read,        "build SSA",   &[ASSIGNED, LOWER_EXPECT, SROA]),
    (BeforeEarly, "declare",     &[INFERATTRS, EE_INSTRUMENT]),
    (Early,       "inline",      &[INLINE, EXACT_SIZES, SROA, SIMPLIFY, DCE, SIMPLIFYCFG]),
    (Late,        "inline",      &[ALWAYS_INLINE, BOUNDS, SIZES]),
    (Late,        "simplify",    &[SIMPLIFY, LOWER_IS_CONSTANT, SIMPLIFY, DCE, SIMPLIFYCFG]),
    (AfterLate,   "finish",      &[GLOBALDCE]),
];

#[rustfmt::skip]
pub(super) const O2: Stages = &[
    (Read,        "build SSA",   &[ASSIGNED, LOWER_EXPECT, SROA]),
    (BeforeEarly, "declare",     &[INFERATTRS, EE_INSTRUMENT]),
    (BeforeEarly, "constants",   &[CONSTMERGE, GLOBALOPT]),
    (Early,       "inline",      &[INLINE, EXACT_SIZES]),
    (Early,       "simplify",    &[SROA, SIMPLIFY, SELECT_IDIOMS, JUMP_THREADING]),
    (Early,       "arrays",      &[Repeat(3, &[UNROLL_ARRAYS, OnlyIf(ExposedConstants), SIMPLIFY, SROA, SIMPLIFYCFG, OnlyIf(ExposedInvariants), LICM])]),
    (Early,       "summarise",   &[DCE, SIMPLIFYCFG, TAIL_RECURSION, CONTRACTS]),
    (BeforeLate,  "interfaces",  &[GLOBALOPT, SIGNATURES]),
    (Late,        "inline",      &[INLINE, DEVIRTUALIZE, BOUNDS, SIZES]),
    (Late,        "memory",      &[STACK_COALESCING, SROA, LOAD_PRE, SIMPLIFY, PHI_GVN, DCE]),
    (Late,        "conditions",  &[SELECT_IDIOMS, JUMP_THREADING, SPLIT_THREE_WAY, SIMPLIFYCFG, PROVE, LOWER_IS_CONSTANT]),
    (Late,        "objects",     &[Repeat(4, &[SROA_HEAP, OnlyIf(ExposedConstants), SIMPLIFY, PHI_GVN, JUMP_THREADING, SIMPLIFYCFG, DCE, PROVE])]),
    (Late,        "again",       &[Repeat(3, &[JUMP_THREADING, SIMPLIFYCFG, OnlyIf(HasShrunk), SIMPLIFY, SROA, LOAD_PRE, SIMPLIFY, PHI_GVN, DCE, PROVE])]),
    (Late,        "branches",    &[DROP_ASSUMPTIONS, MERGE_BLOCKS, SWITCHES, MERGE_ARMS]),
    (Late,        "invariants",  &[OnlyIf(HasLoops), SINK, LOOP_ROTATE, once(&[LOOP_PEEL, OnlyIf(ExposedConstants), SIMPLIFY, SIMPLIFYCFG, LOOP_ROTATE]), LICM, HEADER_LOAD_PRE, Repeat(3, &[UNSWITCH, OnlyIf(ExposedInvariants), LICM])]),
    (Late,        "loops",       &[OnlyIf(HasLoops), once(&[IRCE, OnlyIf(ExposedInvariants), LICM]), Repeat(3, &[LOOP_IDIOM, LOOP_DELETION, OnlyIf(ExposedInvariants), SIMPLIFY, SIMPLIFYCFG, LICM, UNSWITCH])]),
    (Late,        "unroll",      &[OnlyIf(HasLoops), Repeat(3, &[UNROLL_FULL, OnlyIf(ExposedConstants), SIMPLIFY, SROA, SIMPLIFYCFG, OnlyIf(ExposedInvariants), LICM])]),
    (Late,        "counters",    &[OnlyIf(HasLoops), INDVARS, LOOP_LOAD_ELIM]),
    (Late,        "stores",      &[STACK_COALESCING, DSE]),
    (Late,        "selects",     &[JUMP_THREADING, SIMPLIFYCFG, IF_CONVERSION, AGGRESSIVE_INSTCOMBINE, SIMPLIFY]),
    (Late,        "vectorise",   &[OnlyIf(HasLoops), LOOP_DELETION, LOOP_VECTORIZE, UNROLL_PARTIAL]),
    (Late,        "clean up",    &[ADCE, SIMPLIFYCFG, SWITCH_TABLES, SLP_VECTORIZER, SINK, MARK_TAIL_CALLS, FUNCTION_ATTRS]),
    (AfterLate,   "finish",      &[STORE_TABLES, LIBCALLS, GLOBALDCE]),
];

/// What ends the late phase when some function may go to LLVM's back end.
pub(super) const FOR_LLVM: Stages = &[(Late, "LLVM", &[SPILL_ACROSS_SETJMP])];

/// What ends the late phase when the back end is Cranelift.
pub(super) const FOR_CRANELIFT: Stages = &[(Late, "Cranelift", &[LOOP_REDUCE, DCE, SIMPLIFYCFG, SCHEDULE])];

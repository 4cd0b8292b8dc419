//! The thresholds of the heuristics, which trade the speed of the output against its size and its need for registers.
//! The inliner's are the fields of [`CostModel`](crate::inline::CostModel).
//!
//! A constant that only bounds the time which a pass takes is not here, but beside the search that it limits.

pub mod sroa {
    /// The widest vector, in bytes, that is taken apart other than lane by lane.
    pub const WIDEST_VECTOR: u32 = 64;
    /// The widest piece, in bytes, that is held as an integer.
    pub const WIDEST_INTEGER: u32 = 16;
    /// A range that is only copied is held as machine words if it has at most this many bytes.
    pub const LONGEST_IN_WORDS: u32 = 16;
}

pub mod prove {
    /// A function with at most this many values is analysed for the range of its result alone.
    pub const TINY: usize = 40;
    /// A function with fewer values than this is expected to be inlined.
    pub const SMALLEST_CALLED: usize = 60;
}

pub mod jump_threading {
    /// How many instructions that cost something may be copied for each outcome.
    pub const COPY_BUDGET: usize = 6;
    /// The same in a function that cares for size. Removing the jump and the test makes up for this many.
    pub const SMALL_COPY_BUDGET: usize = 2;
    /// How many comparisons may each get a copy of the branch on them.
    pub const MOST_COMPARISONS: usize = 8;
}

pub mod if_conversion {
    /// How many instructions may be speculated to save a branch, and how many selects may take its place.
    pub const CONDITIONAL_BUDGET: u32 = 4;
    pub const SELECT_BUDGET: u32 = 3;
    /// How many instructions, the test among them, may be speculated to join two tests.
    pub const TEST_BUDGET: u32 = 2;
}

pub mod switches {
    /// With fewer cases than this, comparisons are as quick as a switch or a lookup.
    pub const FEWEST_CASES: usize = 3;
    /// The most entries in a table, and the most for each case.
    pub const LARGEST_TABLE: u64 = 4096;
    pub const ENTRIES_PER_CASE: u64 = 4;
}

pub mod load_pre {
    /// A switch with more successors than this seldom runs any one of them.
    pub const FEW_CASES: usize = 4;
}

/// The most blocks in an outer loop that may gain from becoming innermost.
pub const SMALL_NEST: usize = 12;

pub mod rotate {
    /// A loop of no more blocks than this is not made into a nest, since it may yet be flattened and vectorised.
    pub const LEAST_NEST: usize = 8;
    /// The largest header that is copied.
    pub const LARGEST_HEADER: usize = 16;
    /// The same in a function that is to be [small](crate::size::Goal::Small).
    pub const LARGEST_SMALL_HEADER: usize = 4;
}

pub mod licm {
    /// The most exits that stores are copied to.
    pub const MOST_EXITS: usize = 4;
    /// The most addresses that are promoted in one loop, since each takes a register.
    pub const MOST_CELLS: usize = 8;
}

pub mod unswitch {
    /// How much an innermost loop without calls may grow.
    pub const GROWTH: usize = 16;
}

pub mod peel {
    /// The most iterations that are peeled from the start.
    pub const MOST_PEELED: usize = 3;
    /// How many instructions the copies of one loop may add.
    pub const BUDGET: usize = 64;
}

pub mod irce {
    /// The size of the largest loop that is split.
    pub const LARGEST: usize = 160;
    /// How many instructions may be copied for each test that goes, and if the copy may then be vectorised.
    pub const SIZE_PER_TEST: usize = 8;
    pub const SIZE_FOR_VECTORS: usize = 48;
    /// A loop that is known to take its back edge fewer times than this is better left to unrolling.
    pub const FEWEST_TRIPS: u64 = 8;
    /// An index that is never above this is probably into a table with room for all its values.
    pub const SMALL_INDEX: u64 = 255;
}

pub mod unroll {
    /// How far a loop may be unrolled.
    #[derive(Clone, Copy)]
    pub struct Limit {
        pub iterations: u64,
        /// The size of all the copies, once they are simplified.
        pub size: u64,
    }

    pub const ORDINARY: Limit = Limit { iterations: 12, size: 100 };
    /// For a loop that indexes a stack slot or a constant table by its counter.
    pub const FOR_ARRAYS: Limit = Limit { iterations: 32, size: 250 };
    /// For a loop whose hints ask for it.
    pub const REQUESTED: Limit = Limit { iterations: 1024, size: 8192 };
    /// How many instructions may be copied for each that the limit allows to remain.
    pub const COPIED_PER_KEPT: u64 = 6;
    /// A function with more values than this would not be inlined even without its arrays.
    pub const LARGEST_CALLEE: usize = 400;
    /// The number of copies, unless a hint gives it.
    pub const USUAL_FACTOR: u64 = 4;
    /// Without a hint, the most instructions in all the copies.
    pub const UNHINTED_BUDGET: usize = 36;
    /// In a function with more candidates than this, few can be hot, and only hints count.
    pub const MOST_UNHINTED: usize = 128;
    /// A loop gains nothing if each iteration waits at least this many cycles for the last, and its instructions fit in that time.
    pub const SHORTEST_WAIT: usize = 3;
    pub const INSTRUCTIONS_PER_CYCLE: usize = 3;
}

pub mod load_elim {
    /// The most tests for overlap before a loop, and the size of the largest loop that is copied for them.
    pub const MOST_TESTS: usize = 4;
    pub const LARGEST_VERSIONED: usize = 40;
}

pub mod reduce {
    /// The most groups of addresses in a loop, since each takes a register throughout.
    pub const MOST_GROUPS: usize = 8;
}

pub mod loop_vectorize {
    /// A loop is not made wider, merely to spread its overhead, beyond this cost or this many registers for a value.
    pub const MOST_INTERLEAVED: u32 = 48;
    pub const MOST_REGISTERS: u32 = 4;
    /// A second vector loop is made if the first has this many lanes.
    pub const LEAVES_MANY: u32 = 16;
    /// The most tests before one loop.
    pub const MOST_TESTS: usize = 10;
    /// How many registers hold the partial results of a reduction.
    pub const ACCUMULATORS: u32 = 2;
}

pub mod inline {
    /// Once the copies of one callee have added this many values to a function, it gets no more. Few of so many calls
    /// can be hot, as in a generated switch that makes one in each case.
    pub const CALLEE_ALLOWANCE: usize = 4_000;
    /// In a wrapper of at most `LARGEST_WRAPPER` instructions, a conditional call gets no bonus for being its callee's only
    /// call if that callee has more than `LEAST_SLOW_PATH` instructions.
    pub const LARGEST_WRAPPER: usize = 16;
    pub const LEAST_SLOW_PATH: usize = 50;
    /// The share by which a module may grow for its most frequent calls, and the instructions that it may gain besides.
    pub const GROWTH: f64 = 0.025;
    pub const LEAST_GROWTH: usize = 100;
    /// The most instructions in a callee that is copied because it is frequent.
    pub const LARGEST_FREQUENT: usize = 400;
    /// The most machine instructions in a fast path, and in the tests that a slow call then makes twice.
    pub const LARGEST_FAST_PATH: usize = 24;
    pub const LARGEST_GUARD: usize = 12;
    /// What the call beside a fast path adds, besides its arguments.
    pub const CALL_SIZE: usize = 8;
}

pub mod profile {
    /// A target gets a direct call if it has this share of the calls that are left, and is among the counts that make up this
    /// many millionths of the program's.
    pub const LEAST_SHARE: f64 = 0.3;
    pub const PROMOTED_WITHIN: u64 = 999_000;
}

pub mod signatures {
    /// A pointer is promoted to several values only while a function has no more parameters than this, which fit in registers.
    pub const MOST_PARAMS: usize = 6;
    /// The most values that may be passed in the place of one pointer.
    pub const MOST_PIECES: usize = 3;
}

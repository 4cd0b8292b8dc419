//! The switches that say what a module may contain.

use crate::Choices;

bitflags::bitflags! {
    /// What a module may contain besides integer arithmetic and calls that observe its results.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Features: u32 {
        /// Triangles, diamonds, early exits, and phis of constants that feed branches.
        const BRANCHES = 1 << 0;
        /// Switches, whose cases may share destinations.
        const SWITCHES = 1 << 1;
        /// Counted loops, strides and bisections.
        const LOOPS = 1 << 2;
        /// Tangles of jumps, which make loops with several entries.
        const IRREDUCIBLE = 1 << 3;
        /// Comparisons that nearly follow from the ones before them.
        const RELATIONS = 1 << 4;
        /// Stack slots that are only read and written whole, as a front end's variables are.
        const VARIABLES = 1 << 5;
        /// Pointers, and accesses of mixed widths by field and by index.
        const MEMORY = 1 << 6;
        /// `memcpy`, `memmove` and `memset`.
        const COPIES = 1 << 7;
        /// Lifetime markers and slots outside the entry block.
        const LIFETIMES = 1 << 8;
        /// Addresses that reach globals and external functions.
        const ESCAPES = 1 << 9;
        /// Volatile and atomic accesses.
        const VOLATILE = 1 << 10;
        /// Calls within the module, direct or not.
        const CALLS = 1 << 11;
        /// Cycles of calls.
        const RECURSION = 1 << 12;
        /// `byval`, `noalias`, inlining attributes and linkages.
        const ATTRIBUTES = 1 << 13;
        /// Invokes, landing pads, resumes and calls that do not return.
        const EXCEPTIONS = 1 << 14;
        /// Structures and arrays as values.
        const AGGREGATES = 1 << 15;
        /// Vectors.
        const VECTORS = 1 << 16;
        /// Floating-point numbers.
        const FLOATS = 1 << 17;
        /// Integers whose widths are not 8, 16, 32 or 64.
        const ODD_WIDTHS = 1 << 18;
        /// Flags and metadata that make poison.
        const FLAGS = 1 << 19;
        /// `undef`, `poison`, `freeze` and uninitialised memory.
        const UNDEFINED = 1 << 20;
        /// Pure intrinsics and assumptions.
        const INTRINSICS = 1 << 21;
        /// Source locations and debug records. This switch changes nothing else about the module.
        const DEBUG_INFO = 1 << 22;
        /// Counted loops over arrays that may overlap, with reductions, conditions and bounds checks.
        const ARRAYS = 1 << 23;
        /// Type-based alias tags, and stores that give memory a new type.
        const TYPED = 1 << 24;
        /// `malloc`, `calloc` and `free`, also before a load that the freeing rules out.
        const HEAP = 1 << 25;
        /// Internal variables that are never written, written once or never read.
        const GLOBALS = 1 << 26;
        /// Copies and fills through `__memcpy_chk` and its like, with `llvm.objectsize`.
        const FORTIFIED = 1 << 27;
    }
}

impl Features {
    /// Some of these features. Leaving many out lets the others meet more often than they would in a crowd.
    pub fn subset(self, choices: &mut Choices) -> Self {
        let share = choices.pick(&[25, 50, 50, 75]);
        self.iter().filter(|_| choices.percent(share)).collect()
    }
}

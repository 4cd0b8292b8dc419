//! What a pass is given besides the function that it edits, and what it gives back.

use midge_analysis::Analyses;
use midge_ir::{Function, Global, Module};

use crate::inline::{CostModel, Hotness, InlinePolicy, Summary};
use crate::{loops, prove, remark};

/// What a pass may use besides the function that it edits. What it holds of one function is forgotten when
/// a pass is run on another.
pub struct Context<'a> {
    /// The module, whose bodies may be missing.
    pub module: &'a Module,
    /// The function's cached analyses.
    pub analyses: Analyses,
    /// Where a pass says what it did, and what it did not do and why.
    pub remarks: remark::Remarks,
    /// The canonical form of its loops, which a run of loop passes shares.
    pub loop_form: loops::FormCache,
    /// The finished functions that may be inlined or consulted.
    pub callees: Option<&'a dyn Callees>,
    /// What decides which calls are worth inlining.
    pub policy: &'a dyn InlinePolicy,
    /// The facts that cross the function's boundary.
    pub contracts: prove::Contracts,
    /// Whether the module may yet gain globals, such as tables.
    pub may_add_globals: bool,
    /// Whether the function's `alwaysinline` calls may be left to its callers, which will all inline it, or else to a
    /// later round of inlining.
    pub may_defer_inlining: bool,
    /// Whether the function is called from several places.
    pub has_many_calls: bool,
    /// How often the function runs, if it makes some of the module's [most frequent calls](crate::inline::Ranking).
    pub hotness: Option<Hotness>,
    /// What the prover has done to it.
    pub proved: prove::Tally,
    /// What the passes have made possible for others, since the pipeline last cleared this.
    pub exposed: Exposed,
}

/// The work that a pass has left for other passes. A pass never runs another: it says this, and the pipeline decides.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Exposed {
    /// A pass has made constants that are worth folding at once, such as the indices into a stack slot after unrolling.
    pub constants: bool,
    /// Some code in a loop may have become invariant, or sure to run.
    pub invariants: bool,
}

impl<'a> Context<'a> {
    /// A context that knows no other function's body.
    pub fn new(module: &'a Module) -> Self {
        Self {
            module,
            analyses: Analyses::default(),
            remarks: remark::Remarks::default(),
            loop_form: loops::FormCache::default(),
            callees: None,
            policy: &CostModel::DEFAULT,
            contracts: prove::Contracts::default(),
            may_add_globals: false,
            may_defer_inlining: false,
            has_many_calls: false,
            hotness: None,
            proved: prove::Tally::default(),
            exposed: Exposed::default(),
        }
    }
}

/// Whether a pass changed the function.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Changed {
    /// It did not.
    #[default]
    No,
    /// It did.
    Yes,
}

impl Changed {
    /// [`Self::Yes`] if `changed`.
    pub fn when(changed: bool) -> Self {
        if changed { Self::Yes } else { Self::No }
    }
}

impl std::ops::BitOr for Changed {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::when(self == Self::Yes || other == Self::Yes)
    }
}

impl std::ops::BitOrAssign for Changed {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// In the late phase, a function of more instructions than this is consulted only if it has one call or a frequent one.
/// The others need not be kept as they were, which saves a copy.
pub const LARGEST_LATE_CALLEE: usize = 150;

/// A finished function, as its callers see it.
#[derive(Clone, Copy)]
pub struct Callee<'a> {
    /// Its body, compacted, with its blocks in reverse postorder.
    pub body: &'a Function,
    /// The summary of that body.
    pub summary: &'a Summary,
    /// Whether it is called from one place only, and will go once that call has.
    pub has_one_call: bool,
}

/// The finished functions that one caller may consult.
pub trait Callees {
    /// The function `global`, if it may be consulted.
    fn get(&self, global: Global) -> Option<Callee<'_>>;

    /// Notes that `global` has been inlined, so that the caller now mentions what that did.
    fn inlined(&self, global: Global);
}

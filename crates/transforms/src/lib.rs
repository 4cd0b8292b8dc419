//! The optimisation passes of midge.
//!
//! A pass is a module with one function, `run`, that edits a [`Function`] and says whether it changed
//! anything. Each may assume, and must leave, a function that verifies, is swept, and has no unreachable
//! code; [`edit::prune_unreachable`] makes that so at the start.
//!
//! ```
//! use midge_transforms::{Changed, Context, promote, simplify};
//!
//! let mut module = midge_llvm::read(b"
//!     define i32 @same(i32 %x) {
//!       %slot = alloca i32
//!       store i32 %x, ptr %slot
//!       %copy = load i32, ptr %slot
//!       %result = add i32 %copy, 0
//!       ret i32 %result
//!     }")?;
//! let global = module.find_global(b"same").unwrap();
//! let mut function = module.bodies[global].take().unwrap();
//!
//! let mut context = Context::new(&module);
//! assert_eq!(promote::run(&mut function, &mut context), Changed::Yes);
//! assert_eq!(simplify::run(&mut function, &mut context), Changed::Yes);
//! assert!(midge_llvm::function_to_string(&module, &function).contains("ret i32 %x"));
//! # Ok::<(), midge_llvm::ReadError>(())
//! ```
//!
//! [`Function`]: midge_ir::Function

pub mod adce;
pub mod assigned;
pub mod bounds;
mod budget;
pub mod convert;
pub mod coverage;
pub mod dce;
pub mod dead_globals;
pub mod declarations;
pub mod devirtualize;
pub mod edit;
pub mod effects;
pub mod hooks;
pub mod idioms;
pub mod inline;
pub mod leave_ssa;
pub mod library;
pub mod loops;
pub mod lower;
mod memo;
pub mod memory;
pub mod object_sizes;
pub mod promote;
pub mod prove;
pub mod queries;
pub mod region;
pub mod remark;
mod residents;
pub mod rules;
pub mod scalarize;
pub mod share;
pub mod simplify;
pub mod sink;
pub mod size;
pub mod speculate;
mod speculative_loads;
pub mod ssa;
pub mod strip_debug;
pub mod switches;
pub mod tail;
pub mod thread;
pub mod tidy;
pub mod twins;
pub mod vectorize;
pub mod whole;

use midge_analysis::Analyses;
use midge_ir::Module;

use crate::inline::{Callees, CostModel, InlinePolicy};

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
    /// What the prover has done to it.
    pub proved: prove::Tally,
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
            proved: prove::Tally::default(),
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

impl std::ops::BitOrAssign for Changed {
    fn bitor_assign(&mut self, other: Self) {
        if other == Self::Yes {
            *self = other;
        }
    }
}

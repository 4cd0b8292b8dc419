//! The optimisation passes of midge.
//!
//! A pass is a module whose `run` edits a [`Function`] and says whether it changed anything. If the pass has options,
//! each is another such function. A pass may assume, and must leave, a function that verifies, is swept, and has no
//! unreachable code; [`edit::prune_unreachable`] makes that so at the start.
//!
//! Analyses answer and passes rewrite. No pass imports another: what several need is in `midge-analysis`, or in the
//! source folder `utils`. The other folders group the passes by subject, and are no part of their paths.
//!
//! ```
//! use midge_transforms::{Changed, Context, mem2reg, simplify};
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
//! assert_eq!(mem2reg::run(&mut function, &mut context), Changed::Yes);
//! assert_eq!(simplify::run(&mut function, &mut context), Changed::Yes);
//! assert!(midge_llvm::function_to_string(&module, &function).contains("ret i32 %x"));
//! # Ok::<(), midge_llvm::ReadError>(())
//! ```
//!
//! [`Function`]: midge_ir::Function

mod cfg;
mod context;
mod instrument;
mod ipo;
pub mod loops;
mod lower;
mod memory;
mod scalar;
mod ssa;
mod tuning;
mod utils;
mod vectorize;

pub use cfg::*;
pub use context::{Callee, Callees, Changed, Context, Exposed, LARGEST_LATE_CALLEE};
pub use instrument::*;
pub use ipo::*;
pub use lower::lower_checks::assigned;
pub use lower::*;
pub use memory::*;
pub use scalar::*;
pub use ssa::*;
use utils::{bounds_marks, budget, dead_code, expand, library, reshape, slot_variables, speculative_loads};
pub use utils::{edit, opt_out, promote, region, remark, rules, size, ssa_builder};
pub use vectorize::*;

/// Makes a search that returns an `Option` give up unless `condition` holds, as in `require(is_safe)?`.
#[inline]
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

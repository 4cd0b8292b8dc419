//! Profile-guided optimisation: [counters](instrument) in one build, whose counts [steer](Profile::apply) the next.
//!
//! Both work on the module as the front end wrote it, before any pass. A profile therefore serves any level and any later
//! midge, and what it says is all in the IR: weights, entry counts, and direct calls behind tests of the callee. A function is
//! found by its name and the shape of its control-flow graph. No count can make the code wrong.
//!
//! ```
//! use midge_transforms::profile::{self, Profile};
//!
//! let mut module = midge_llvm::read(b"define void @f() { ret void }")?;
//! profile::instrument(&mut module)?;
//! assert!(midge_llvm::to_string(&module).contains("MIDGE_PROFILE"));
//!
//! let error = Profile::read(b"no profile").err().unwrap();
//! assert_eq!(error.to_string(), "byte 0: this is not a profile that a program of midge's wrote");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Time: O(instructions + edges × log).

mod apply;
mod counters;
mod file;
mod flow;
mod invent;
mod promote;
mod runtime;

use midge_ir::{Attribute, Function, Module};

pub use counters::{UnsupportedTarget, instrument};
pub use file::{Damage, Profile};
pub use invent::invent;

/// The name by which the remarks on a profile are asked for, as a pass's are.
pub const REMARKS: &str = "profile";

/// Whether `function` gets counters. Those that have them say `skipprofile`, so that none gets them again at link time.
fn is_counted(module: &Module, function: &Function) -> bool {
    let attributes = module.function_attributes(function.signature);
    !module.globals[function.global()].name.bytes().is_empty()
        && ![Attribute::Naked, Attribute::NoProfile, Attribute::SkipProfile]
            .into_iter()
            .any(|it| attributes.has(it))
}

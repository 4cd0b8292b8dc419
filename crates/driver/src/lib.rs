//! The pipeline and parallel schedule of the midge optimiser.
//!
//! A module goes through three phases. Each runs in parallel over functions, on the current rayon pool, and
//! a short serial step on summaries stands between them:
//!
//! 1. *Read*: each body alone, as soon as it has been parsed.
//! 2. *Early*: callees before their callers, so that what is inlined has already been optimised.
//! 3. *Late*: the functions that are still needed.
//!
//! A function consults only results that the call graph guarantees to be ready, so the output does not depend on
//! the number of threads.
//!
//! ```
//! use midge_driver::{Optimizer, Options};
//!
//! let mut module = midge_llvm::read(b"
//!     define internal i32 @twice(i32 %x) {
//!       %sum = add i32 %x, %x
//!       ret i32 %sum
//!     }
//!     define i32 @answer() {
//!       %result = call i32 @twice(i32 21)
//!       ret i32 %result
//!     }")?;
//! Optimizer::new(Options::default()).optimize(&mut module)?;
//!
//! let text = midge_llvm::to_string(&module);
//! assert!(text.contains("ret i32 42") && !text.contains("@twice"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod early;
mod error;
mod late;
mod module_passes;
mod observer;
mod optimizer;
mod per_thread;
mod pipeline;
mod progress;
mod results;
mod runner;
mod schedule;
mod statistics;
mod task_log;
mod transcript;
mod use_counts;

mod worlds;

pub use cache::Cache;
pub use error::{Error, InternalError};
pub use observer::{Journal, Observer, PassRun, RemarkLog, Visit};
pub use optimizer::{Optimizer, Options};
pub use pipeline::{Backend, Level, PASSES, Pass, Phase, Pipeline, Position, UnknownPass};
pub use statistics::Statistics;
pub use worlds::{Update, Version, World, Worlds};

//! Random valid modules, and the checks that midge must pass on them.
//!
//! A run that meets undefined behaviour proves nothing, so the generator tracks which values may be poison and
//! keeps them away from branches, divisors and addresses. Accesses stay in bounds, and loops and recursion
//! run out of fuel. Within those limits it favours the shapes that an optimiser rewrites.
//!
//! ```
//! use midge_generator::{Case, Choices, Features, generate};
//!
//! let module = generate(&mut Choices::from_seed(7), Features::LOOPS | Features::RELATIONS);
//! assert_eq!(module.text.matches("define ").count(), module.functions);
//!
//! let runs = Case::new(Choices::from_seed(7), Features::all()).check()?;
//! assert!(runs.conclusive > 0);
//! # Ok::<(), midge_generator::Failure>(())
//! ```

mod body;
mod check;
mod choices;
mod debug;
mod features;
mod module;
mod prototype;
mod types;

pub use check::{Case, Failure, check_any_bitcode, check_any_text, check_round_trip};
pub use choices::Choices;
pub use features::Features;
pub use module::{Generated, MOST_FUNCTIONS, generate};

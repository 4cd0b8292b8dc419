//! Building with Cargo, crate by crate, with midge in the place of LLVM's optimiser.
//!
//! ```text
//!   midge ─ Cargo ─ midge, as rustc's wrapper ─ the user's wrapper ─ rustc ─ midge, as the linker ─ the linker
//! ```
//!
//! [`Build`] starts Cargo. For each optimised crate, [`Rustc`] has rustc write unoptimised bitcode where it would write
//! object files, and then puts machine code in its place: in an archive after rustc has ended, and otherwise just before the
//! linker runs. So every finished artifact is an ordinary one. rustc's messages go straight to Cargo, which starts the
//! crates that need only this one's metadata as early as ever.

mod artifacts;
mod build;
mod linker;
mod rustc;

use std::io;
use std::path::Path;

pub use self::build::{Build, Context};
pub use self::linker::stand_in_for_linker;
pub use self::rustc::{Rustc, Translate};

/// Why a build cannot go on.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    /// The system's refusal to `action` the file at `path`.
    fn io(action: &str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |error| Self(format!("cannot {action} {}: {error}", path.as_ref().display()))
    }
}

/// The value of the last option among `words` that has this `name`, written as one word or two.
fn option<'a>(words: &'a [String], name: &'a str) -> Option<&'a str> {
    options(words, name).last()
}

/// The values of all such options.
fn options<'a>(words: &'a [String], name: &'a str) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(move |(at, word)| match word.strip_prefix(name)? {
        "" => words.get(at + 1).map(String::as_str),
        joined if name.starts_with("--") => joined.strip_prefix('='),
        joined => Some(joined),
    })
}

//! Why there is no machine code.

use midge_ir::{Global, Module};
use rustc_hash::FxHashSet;

/// Why something could not be compiled or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A function or variable needs something that this back end lacks.
    #[error("cannot compile @{name}: {feature} is not supported")]
    Unsupported {
        /// The function or variable.
        global: Global,
        /// Its name.
        name: String,
        /// What it needs.
        feature: String,
    },
    /// The module as a whole, or the machine that is to run it, is not one that this back end serves.
    #[error("cannot compile the module: {0} is not supported")]
    Target(String),
    /// There are obstacles of more than one kind. Each is the first of its kind, and none is itself a list.
    #[error("{}", .0.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"))]
    Several(Vec<Error>),
    /// The JIT found no definition of something that the code mentions.
    #[error("nothing defines @{0}")]
    Undefined(String),
    /// The host provides its own code for a function that the optimiser took for the C library's.
    #[error("@{0} is provided, but was optimised as the C library's function: declare it `nobuiltin`")]
    Overridden(String),
    /// A function that was to be removed has a caller that was not.
    #[error("cannot remove @{function}: @{caller} still calls it")]
    StillCalled {
        /// The function.
        function: String,
        /// The caller.
        caller: String,
    },
    /// perf's map could not be written.
    #[error("cannot write perf's map: {0}")]
    PerfMap(std::io::Error),
    /// The system gave the JIT no memory, or would not let it run code.
    #[error("cannot map memory: {0}")]
    Memory(#[from] std::io::Error),
    /// A bug in midge.
    #[error("compiling @{name}: {message}")]
    Internal {
        /// The function's name.
        name: String,
        /// What went wrong.
        message: String,
    },
}

impl Error {
    /// The features whose lack this reports.
    pub(crate) fn features(&self) -> Vec<&str> {
        match self {
            Self::Unsupported { feature, .. } | Self::Target(feature) => vec![feature],
            Self::Several(errors) => errors.iter().flat_map(Self::features).collect(),
            _ => Vec::new(),
        }
    }

    /// The error for `global`, which needs the features in `refusals`. There is at least one.
    pub(crate) fn refusing(module: &Module, global: Global, refusals: Vec<Refusal>) -> Self {
        let mut obstacles = Obstacles::default();
        obstacles.extend(refusals.into_iter().map(|why| why.of(module, global)));
        obstacles.into_result().expect_err("something was refused")
    }
}

/// The errors so far, one of each kind, so that a user learns of them all at once.
#[derive(Default)]
pub(crate) struct Obstacles {
    errors: Vec<Error>,
    features: FxHashSet<String>,
}

impl Obstacles {
    /// The value of `result`, unless it has an error to add.
    pub fn take<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.extend([error])).ok()
    }

    pub fn extend(&mut self, errors: impl IntoIterator<Item = Error>) {
        for error in errors {
            match error {
                Error::Several(errors) => self.extend(errors),
                Error::Unsupported { ref feature, .. } if !self.features.insert(feature.clone()) => {}
                _ => self.errors.push(error),
            }
        }
    }

    /// Fails if there are any. A bug is reported alone.
    pub fn into_result(mut self) -> Result<(), Error> {
        let bug = self.errors.iter().position(|error| matches!(error, Error::Internal { .. }));
        match (self.errors.len(), bug) {
            (0, _) => Ok(()),
            (1, _) | (_, Some(_)) => Err(self.errors.swap_remove(bug.unwrap_or(0))),
            _ => Err(Error::Several(self.errors)),
        }
    }
}

/// A feature that the back end lacks, as a noun phrase.
pub(crate) struct Refusal(pub String);

impl Refusal {
    /// The error for `global`, which needs the feature.
    pub fn of(self, module: &Module, global: Global) -> Error {
        Error::Unsupported { global, name: module.globals[global].name.to_string(), feature: self.0 }
    }
}

/// Fails for want of `feature`.
pub(crate) fn refuse<T>(feature: impl ToString) -> Result<T, Refusal> {
    Err(Refusal(feature.to_string()))
}

/// Bytes from the input, made safe to print.
pub(crate) fn quoted(text: &[u8]) -> String {
    format!("`{}`", text.escape_ascii())
}

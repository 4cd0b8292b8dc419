//! Why there is no machine code.

use midge_ir::{Global, Module};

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
    /// The JIT found no definition of something that the code mentions.
    #[error("nothing defines @{0}")]
    Undefined(String),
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

//! Why a module could not be optimised.

use midge_analysis::VerifyError;

/// Why a module could not be optimised. The module is then not fit for any use.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is not valid IR.
    #[error(transparent)]
    Invalid(#[from] VerifyError),
    /// midge itself went wrong.
    #[error(transparent)]
    Internal(#[from] InternalError),
}

/// A pass panicked, or a check found that it had broken a function.
#[derive(Debug, thiserror::Error)]
#[error("pass `{pass}` failed on function @{function}: {message}")]
pub struct InternalError {
    /// The function's name.
    pub function: String,
    /// The pass's name.
    pub pass: &'static str,
    /// What went wrong.
    pub message: String,
}

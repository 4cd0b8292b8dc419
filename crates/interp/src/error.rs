//! The ways in which a run ends.

use std::borrow::Cow;
use std::fmt;

use midge_ir::{Global, Value};

use crate::value::Datum;

/// Why a program did not run to its end.
#[derive(Debug)]
pub struct Error {
    /// What went wrong.
    pub problem: Problem,
    /// Where, unless no function was running.
    pub site: Option<Box<Site>>,
}

/// What an [`Error`] reports.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// The program has undefined behaviour.
    #[error("undefined behaviour: {0}")]
    Undefined(Cow<'static, str>),
    /// The program needs something that the interpreter lacks.
    #[error("the interpreter does not support {0}")]
    Unsupported(Cow<'static, str>),
    /// The program called `abort` or trapped.
    #[error("the program aborted")]
    Aborted,
    /// An exception left `main`.
    #[error("an exception was not caught")]
    Uncaught,
    /// The program took more steps than [`Limits::fuel`](crate::Limits::fuel).
    #[error("the program ran out of fuel")]
    OutOfFuel,
    /// The program needed more than [`Limits::memory`](crate::Limits::memory).
    #[error("the program ran out of memory")]
    OutOfMemory,
    /// The program's calls nested more deeply than [`Limits::depth`](crate::Limits::depth).
    #[error("the program's calls are nested too deeply")]
    TooDeep,
    /// The program's output could not be written.
    #[error("cannot write the program's output: {0}")]
    Output(std::io::Error),
}

/// An instruction of the program.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Site {
    /// Its function.
    pub global: Global,
    /// The instruction itself.
    pub value: Value,
    /// The name of its function.
    pub function: String,
    /// Its operation, with its name and its block's where they have them.
    pub instruction: String,
    /// Its line and column in the source, if it has debug information.
    pub position: Option<(u32, u16)>,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.problem.fmt(f)?;
        let Some(site) = &self.site else { return Ok(()) };
        write!(f, ", in @{} at {}", site.function, site.instruction)?;
        site.position.map_or(Ok(()), |(line, column)| write!(f, " (line {line}, column {column})"))
    }
}

impl std::error::Error for Error {}

/// How a run that met no problem ended.
#[derive(Clone, Debug)]
pub(crate) enum Ending {
    Returned(Datum),
    Unwound,
    Exited(i32),
    Aborted,
    /// A function without a body did not come back.
    Halted,
}

/// Why the machine takes no further step.
#[derive(Debug)]
pub(crate) enum Stop {
    Ended(Ending),
    Failed(Problem),
    /// What happens next depends on a choice that another run may make differently.
    Inconclusive,
    /// What the original code did, and what the optimised code did instead.
    Differs(String, String),
}

/// Boxed, so that the common case stays small.
pub(crate) type Result<T> = std::result::Result<T, Box<Stop>>;

#[cold]
pub(crate) fn stop<T>(reason: Stop) -> Result<T> {
    Err(Box::new(reason))
}

#[cold]
pub(crate) fn fail<T>(problem: Problem) -> Result<T> {
    stop(Stop::Failed(problem))
}

#[cold]
pub(crate) fn undefined<T>(what: impl Into<Cow<'static, str>>) -> Result<T> {
    fail(Problem::Undefined(what.into()))
}

#[cold]
pub(crate) fn unsupported<T>(what: impl Into<Cow<'static, str>>) -> Result<T> {
    fail(Problem::Unsupported(what.into()))
}

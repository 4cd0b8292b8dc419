//! The tables by which an exception or a debugger finds its way through frames.

mod frames;
mod handlers;

pub(crate) use frames::{Referent, frame_table};
pub(crate) use handlers::{Clause, Handlers};

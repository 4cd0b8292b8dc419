//! The interprocedural passes.

mod common;
pub mod constmerge;
pub mod function_attrs;
pub mod globaldce;
pub mod globalopt;
pub mod inferattrs;
pub mod inline;
pub mod libcalls;
pub mod signatures;
pub mod tailcallelim;

pub use common::{Decision, Decisions, FunctionDecisions, Interface, NewGlobals, Passing, Piece};

//! What both vectorisers know of operations and processors.

pub mod cost;
pub mod operation;
pub mod refusal;
pub mod target;

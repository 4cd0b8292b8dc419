//! The passes that remove traffic to memory which [scalar replacement](crate::scalarize) has had to leave.

pub mod allocations;
mod contents;
pub mod loads;
pub mod slots;
pub mod stores;
mod trail;

pub(crate) use contents::is_in_slot;

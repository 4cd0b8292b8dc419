//! The passes that remove the loads, stores and copies which [scalar replacement](crate::sroa) has had to leave.

pub mod dse;
pub mod load_pre;
pub mod stack_coalescing;

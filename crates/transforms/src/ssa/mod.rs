//! The passes that build SSA form, and the one that leaves it.

pub mod leave_ssa;
pub mod mem2reg;
pub mod sroa;

//! The passes that replace a front end's hints and queries by ordinary code, or fit the code to a back end.

pub mod lower_checks;
pub mod lower_constant_intrinsics;
pub mod lower_expect;
pub mod schedule;

//! The passes that add or remove what observes a program.

pub mod coverage;
pub mod ee_instrument;
pub mod strip_debug;

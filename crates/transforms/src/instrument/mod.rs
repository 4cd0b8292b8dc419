//! The passes that add or remove what observes a program.

mod common;
pub mod coverage;
pub mod ee_instrument;
pub mod profile;
pub mod strip_debug;

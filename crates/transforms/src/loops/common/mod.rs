//! What the loop passes share.

pub mod counter_test;
pub mod effects;

pub mod form;
pub mod hints;
pub mod lcssa;
pub mod prefix;

//! The passes that reshape the control-flow graph.

pub mod if_conversion;
pub mod jump_threading;
pub mod simplifycfg;
pub mod switches;
pub mod tail_merge;

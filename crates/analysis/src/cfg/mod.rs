//! Analyses of the control-flow graph.

pub mod counts;
pub mod cycles;
pub mod dominators;
pub mod edge;
pub mod failure;
pub mod frequency;
pub mod frontiers;
pub mod graph;
pub mod loops;
pub mod order;
pub mod post_dominators;
pub mod timeline;

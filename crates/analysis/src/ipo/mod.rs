//! Interprocedural analyses.

pub mod call_frequency;
pub mod call_graph;
pub mod function_effects;

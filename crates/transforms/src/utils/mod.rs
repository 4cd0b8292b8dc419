//! Edits that several passes make. Nothing here imports a pass.

pub(crate) mod bounds_marks;
pub(crate) mod budget;
pub(crate) mod dead_code;
pub mod edit;
pub(crate) mod expand;
pub(crate) mod library;
pub mod opt_out;
pub mod promote;
pub mod region;
pub mod remark;
pub(crate) mod reshape;
pub mod rules;
pub mod size;
pub(crate) mod slot_variables;
pub(crate) mod speculative_loads;
pub mod ssa_builder;

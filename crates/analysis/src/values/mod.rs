//! Analyses of SSA values: their uses, their liveness, and what they can be.

pub mod affine;
pub mod conditions;
pub mod evident;
pub mod floats;
pub mod liveness;
pub mod relations;
pub mod transfer;
pub mod uses;

//! The passes that simplify, remove and move computations on SSA values.

pub mod adce;
pub mod aggressive_instcombine;
pub mod dce;
pub mod phi_gvn;
pub mod prove;
pub mod simplify;
pub mod sink;

//! The last passes for a back end. Cranelift needs `strides` and `schedule`, which LLVM's does itself, and LLVM's needs
//! `second_returns`.

pub mod schedule;
pub mod second_returns;
pub mod strides;

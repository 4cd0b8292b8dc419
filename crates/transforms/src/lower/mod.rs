//! The last passes for a back end that compiles each instruction where it stands. LLVM's does this work itself.

pub mod schedule;
pub mod strides;

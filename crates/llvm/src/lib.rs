//! A parallel reader and printer of LLVM IR text for midge.

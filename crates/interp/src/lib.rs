//! The reference interpreter of midge's IR.

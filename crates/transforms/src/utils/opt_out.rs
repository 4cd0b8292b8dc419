//! The optimisations that a function can turn off with an attribute, for options such as clang's `-fno-vectorize`.
//!
//! As in LLVM, a loop whose own hints ask for the optimisation still gets it.

use midge_ir::{Module, SignatureId};

/// An optimisation that can be turned off.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum OptOut {
    /// Vectorising loops.
    LoopVectorization,
    /// Vectorising straight-line code.
    Packing,
    /// Unrolling and peeling loops.
    Unrolling,
}

impl OptOut {
    /// The key of the attribute.
    pub fn attribute(self) -> &'static str {
        match self {
            Self::LoopVectorization => "midge.no-vectorize",
            Self::Packing => "midge.no-slp-vectorize",
            Self::Unrolling => "midge.no-unroll",
        }
    }

    /// Whether a function with this `signature` has the attribute.
    pub fn is_stated(self, module: &Module, signature: SignatureId) -> bool {
        module.function_attributes(signature).string(self.attribute()).is_some()
    }
}

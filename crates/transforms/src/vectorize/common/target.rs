//! The vector units that the cost model knows.

use midge_analysis::TargetFeatures;
use midge_ir::{Attribute, Function, Module, Type};

/// A set of vector instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Target {
    /// What every x86-64 processor has. It lacks byte shuffles, blends, 32-bit products, 64-bit comparisons and most
    /// minima and maxima.
    Sse2,
    Sse4,
    Avx2,
    Neon,
}

impl Target {
    /// The best that `function` may use. A module that names no target gets the least.
    pub fn of(module: &Module, function: &Function) -> Option<Self> {
        let attributes = module.function_attributes(function.signature);
        let features = TargetFeatures::of(attributes);
        if attributes.has(Attribute::NoImplicitFloat)
            || attributes.has(Attribute::StrictFloat)
            || attributes.string("use-soft-float") == Some(b"true")
            || features.has("soft-float")
            || ["sse", "sse2", "neon", "fp-armv8"].iter().any(|name| features.forbids(name))
            || module.types.index_type(Type::POINTER) != Type::I64
        {
            return None;
        }
        match module.triple.as_deref().and_then(|triple| triple.split(|&byte| byte == b'-').next()) {
            Some(b"aarch64" | b"arm64" | b"arm64e") => Some(Self::Neon),
            None | Some(b"x86_64" | b"x86_64h" | b"amd64") => Some(match () {
                () if features.has("avx2") => Self::Avx2,
                () if features.has("sse4.1") => Self::Sse4,
                () => Self::Sse2,
            }),
            _ => None,
        }
    }

    /// The size of a register.
    pub fn register_bits(self) -> u32 {
        if self == Self::Avx2 { 256 } else { 128 }
    }

    /// How many registers `lanes` of `bits` each take.
    pub fn registers(self, lanes: u32, bits: u32) -> u32 {
        (lanes * bits).div_ceil(self.register_bits())
    }

    /// Whether the back end may round `fmuladd` only once.
    pub fn may_fuse(self) -> bool {
        self != Self::Sse2
    }
}

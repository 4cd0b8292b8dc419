//! The processors, and their features as LLVM names them.

use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::Flags;

use super::AArch64;
use crate::error::Error;
use crate::target::{self, Processor, Processors};

/// The features of Armv8.0 that the code may use.
const BASELINE: &[&str] = &["fp-armv8", "neon", "v8a"];

/// Those beyond it that Cranelift can use, each with its setting.
const OPTIONAL: &[(&str, &str)] = &[("fullfp16", "has_fp16"), ("lse", "has_lse"), ("pauth", "has_pauth")];

/// The other permissions, but for the versions of the architecture and the family of SVE. Cranelift never allocates `x18`.
#[rustfmt::skip]
const UNUSED: &[&str] = &[
    "aes", "altnzcv", "bf16", "bti", "ccdp", "ccidx", "ccpp", "complxnum", "crc", "crypto", "cssc", "dit", "dotprod", "ete",
    "f32mm", "f64mm", "flagm", "fmv", "fp16fml", "fpac", "fptoint", "hbc", "i8mm", "jsconv", "lor", "ls64", "lse128", "lse2",
    "mops", "mte", "outline-atomics", "pan", "perfmon", "predres", "rand", "ras", "rcpc", "rcpc-immo", "rcpc3", "rdm",
    "reserve-x18", "sb", "sha2", "sha3", "sm4", "spe", "specrestrict", "ssbs", "trbe", "vh", "wfxt",
];

impl Processors for AArch64 {
    fn name(&self) -> &'static str {
        "aarch64"
    }

    fn isa(&self, processor: Processor, shared: Flags) -> Result<OwnedTargetIsa, Error> {
        let mut builder =
            isa::lookup_by_name("aarch64-unknown-linux-gnu").expect("this back end is built in");
        target::add_features(self, processor, &mut builder)?;
        builder.finish(shared).map_err(|why| Error::Target(why.to_string()))
    }

    fn is_extension(&self, feature: &[u8]) -> bool {
        matches!(feature, [b'v', b'8' | b'9', .., b'a'] | [b's', b'v', b'e', ..])
            || self.is_baseline(feature)
            || OPTIONAL.iter().map(|(name, _)| name).chain(UNUSED).any(|name| name.as_bytes() == feature)
    }

    fn is_baseline(&self, feature: &[u8]) -> bool {
        BASELINE.iter().any(|name| name.as_bytes() == feature)
    }

    fn uses(&self, isa: &dyn TargetIsa, feature: &[u8]) -> bool {
        target::is_set(isa, OPTIONAL, feature)
    }

    fn has_total_store_order(&self) -> bool {
        false
    }
}

//! The processors, and their features as LLVM names them.

use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{Configurable, Flags};

use super::X86;
use crate::error::Error;
use crate::target::{self, Processor, Processors};

/// The features of x86-64-v2 that the code may use.
const BASELINE: &[&str] =
    &["64bit", "cmov", "cx16", "popcnt", "sse", "sse2", "sse3", "sse4.1", "sse4.2", "ssse3", "x87"];

/// Those beyond it that Cranelift can use, each with its setting.
const OPTIONAL: &[(&str, &str)] = &[
    ("avx", "has_avx"),
    ("avx2", "has_avx2"),
    ("avx512bitalg", "has_avx512bitalg"),
    ("avx512dq", "has_avx512dq"),
    ("avx512f", "has_avx512f"),
    ("avx512vbmi", "has_avx512vbmi"),
    ("avx512vl", "has_avx512vl"),
    ("bmi", "has_bmi1"),
    ("bmi2", "has_bmi2"),
    ("fma", "has_fma"),
    ("lzcnt", "has_lzcnt"),
];

/// The other sets of instructions, but for the families of AVX and AMX.
#[rustfmt::skip]
const UNUSED: &[&str] = &[
    "3dnow", "3dnowa", "adx", "aes", "apxf", "ccmp", "cf", "cldemote", "clflushopt", "clwb", "clzero", "cmpccxadd",
    "crc32", "cx8", "egpr", "enqcmd", "ermsb", "evex512", "f16c", "fma4", "fsgsbase", "fsrm", "fxsr", "gfni", "hreset",
    "invpcid", "kl", "lwp", "mmx", "movbe", "movdir64b", "movdiri", "movrs", "mwaitx", "ndd", "nf", "nopl", "pclmul",
    "pconfig", "pku", "ppx", "prefetchi", "prfchw", "ptwrite", "push2pop2", "raoint", "rdpid", "rdpru", "rdrnd",
    "rdseed", "rtm", "sahf", "serialize", "sgx", "sha", "sha512", "shstk", "sm3", "sm4", "sse4a", "tbm", "tsxldtrk",
    "uintr", "usermsr", "vaes", "vpclmulqdq", "vzeroupper", "waitpkg", "wbnoinvd", "widekl", "xop", "xsave", "xsavec",
    "xsaveopt", "xsaves", "zu",
];

fn is_among(name: &[u8], names: &[&str]) -> bool {
    names.iter().any(|known| known.as_bytes() == name)
}

impl Processors for X86 {
    fn name(&self) -> &'static str {
        "x86_64"
    }

    fn isa(&self, processor: Processor, shared: Flags) -> Result<OwnedTargetIsa, Error> {
        let mut builder = isa::lookup_by_name("x86_64-unknown-linux-gnu").expect("this back end is built in");
        builder.enable("nehalem").expect("Cranelift has this preset");
        target::add_features(self, processor, &mut builder)?;
        builder.finish(shared).map_err(|why| Error::Target(why.to_string()))
    }

    fn is_extension(&self, feature: &[u8]) -> bool {
        self.is_baseline(feature)
            || feature.starts_with(b"avx")
            || feature.starts_with(b"amx-")
            || OPTIONAL.iter().any(|(known, _)| known.as_bytes() == feature)
            || is_among(feature, UNUSED)
    }

    fn is_baseline(&self, feature: &[u8]) -> bool {
        is_among(feature, BASELINE)
    }

    fn uses(&self, isa: &dyn TargetIsa, feature: &[u8]) -> bool {
        target::is_set(isa, OPTIONAL, feature)
    }

    fn has_total_store_order(&self) -> bool {
        true
    }
}

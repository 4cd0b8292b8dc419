//! How a function is called: its type, its convention and its attributes.

use crate::{AttributesId, Text, Type};

/// A calling convention.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Convention {
    /// The target's C convention.
    #[default]
    C,
    /// `fastcc`: whatever is quickest.
    Fast,
    /// `coldcc`: for calls that are seldom made.
    Cold,
    /// `preserve_mostcc`: the callee saves most integer registers.
    PreserveMost,
    /// `preserve_allcc`: the callee saves most vector registers too.
    PreserveAll,
    /// `tailcc`: any call in tail position reuses the frame.
    Tail,
    /// `swifttailcc`: the same, with Swift's registers.
    SwiftTail,
    /// `x86_64_sysvcc`: the System V convention, on any x86-64 system.
    SystemV,
    /// Any other, by LLVM's number. [`Convention::from_number`] gives this only for those not named above.
    Other(u16),
}

impl Convention {
    /// The convention that LLVM gives this number.
    pub fn from_number(number: u16) -> Self {
        use Convention::*;
        let named = [C, Fast, Cold, PreserveMost, PreserveAll, Tail, SwiftTail, SystemV];
        named.into_iter().find(|convention| convention.number() == number).unwrap_or(Other(number))
    }

    /// LLVM's number for the convention.
    pub fn number(self) -> u16 {
        match self {
            Self::C => 0,
            Self::Fast => 8,
            Self::Cold => 9,
            Self::PreserveMost => 14,
            Self::PreserveAll => 15,
            Self::Tail => 18,
            Self::SwiftTail => 20,
            Self::SystemV => 78,
            Self::Other(number) => number,
        }
    }

    /// The convention that LLVM spells as `word`.
    pub fn from_keyword(word: &[u8]) -> Option<Self> {
        KEYWORDS
            .iter()
            .find(|(_, known)| known.as_bytes() == word)
            .map(|&(number, _)| Self::from_number(number))
    }
}

/// Writes the convention as LLVM spells it.
impl std::fmt::Display for Convention {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match KEYWORDS.iter().find(|&&(number, _)| number == self.number()) {
            Some((_, keyword)) => f.write_str(keyword),
            None => write!(f, "cc{}", self.number()),
        }
    }
}

/// The conventions that have a name in LLVM 22, by number.
#[rustfmt::skip]
const KEYWORDS: &[(u16, &str)] = &[
    (0, "ccc"), (8, "fastcc"), (9, "coldcc"), (10, "ghccc"), (13, "anyregcc"), (14, "preserve_mostcc"),
    (15, "preserve_allcc"), (16, "swiftcc"), (17, "cxx_fast_tlscc"), (18, "tailcc"), (19, "cfguard_checkcc"),
    (20, "swifttailcc"), (21, "preserve_nonecc"), (64, "x86_stdcallcc"), (65, "x86_fastcallcc"),
    (66, "arm_apcscc"), (67, "arm_aapcscc"), (68, "arm_aapcs_vfpcc"), (69, "msp430_intrcc"),
    (70, "x86_thiscallcc"), (71, "ptx_kernel"), (72, "ptx_device"), (75, "spir_func"), (76, "spir_kernel"),
    (77, "intel_ocl_bicc"), (78, "x86_64_sysvcc"), (79, "win64cc"), (80, "x86_vectorcallcc"), (81, "hhvmcc"),
    (82, "hhvm_ccc"), (83, "x86_intrcc"), (84, "avr_intrcc"), (85, "avr_signalcc"), (87, "amdgpu_vs"),
    (88, "amdgpu_gs"), (89, "amdgpu_ps"), (90, "amdgpu_cs"), (91, "amdgpu_kernel"), (92, "x86_regcallcc"),
    (93, "amdgpu_hs"), (95, "amdgpu_ls"), (96, "amdgpu_es"), (97, "aarch64_vector_pcs"),
    (98, "aarch64_sve_vector_pcs"), (100, "amdgpu_gfx"), (102, "aarch64_sme_preservemost_from_x0"),
    (103, "aarch64_sme_preservemost_from_x2"), (104, "amdgpu_cs_chain"), (105, "amdgpu_cs_chain_preserve"),
    (106, "m68k_rtdcc"), (107, "graalcc"), (110, "riscv_vector_cc"),
    (111, "aarch64_sme_preservemost_from_x1"), (112, "riscv_vls_cc(32)"), (113, "riscv_vls_cc(64)"),
    (114, "riscv_vls_cc(128)"), (115, "riscv_vls_cc(256)"), (116, "riscv_vls_cc(512)"),
    (117, "riscv_vls_cc(1024)"), (118, "riscv_vls_cc(2048)"), (119, "riscv_vls_cc(4096)"),
    (120, "riscv_vls_cc(8192)"), (121, "riscv_vls_cc(16384)"), (122, "riscv_vls_cc(32768)"),
    (123, "riscv_vls_cc(65536)"), (124, "amdgpu_gfx_whole_wave"), (125, "cheriot_compartmentcallcc"),
    (126, "cheriot_compartmentcalleecc"), (127, "cheriot_librarycallcc"),
];

handle! {
    /// A [`Signature`] in [`Module::signatures`](crate::Module::signatures).
    SignatureId, "signature"
}

/// How a function is called, as its declaration or one call site states it.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Signature {
    /// The function type.
    pub ty: Type,
    /// The calling convention.
    pub convention: Convention,
    /// The attributes of the function or call as a whole.
    pub function: AttributesId,
    /// The attributes of the result.
    pub result: AttributesId,
    /// The attributes of the parameters, or of a call's arguments. Those past the end have none.
    pub params: Box<[AttributesId]>,
    /// A call's operand bundles: the tag of each, and its number of operands.
    pub bundles: Box<[(Text, u32)]>,
}

impl Signature {
    /// The C convention with no attributes.
    pub fn plain(ty: Type) -> Self {
        let none = AttributesId::NONE;
        Self {
            ty,
            convention: Convention::C,
            function: none,
            result: none,
            params: [].into(),
            bundles: [].into(),
        }
    }

    /// The attributes of parameter number `index`.
    #[inline]
    pub fn param(&self, index: usize) -> AttributesId {
        self.params.get(index).copied().unwrap_or(AttributesId::NONE)
    }

    /// How many of a call's operands belong to its bundles.
    #[inline]
    pub fn bundle_operand_count(&self) -> usize {
        self.bundles.iter().map(|&(_, count)| count as usize).sum()
    }
}

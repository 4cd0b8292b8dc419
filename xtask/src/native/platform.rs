//! The machine that a suite's programs are for: this one, or an AArch64 one that qemu emulates.

use std::path::Path;

use xshell::{Cmd, Shell, cmd};

/// The architecture that a program is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    X86,
    AArch64,
}

impl Platform {
    pub fn triple(self) -> &'static str {
        match self {
            Self::X86 => "x86_64-unknown-linux-gnu",
            Self::AArch64 => "aarch64-unknown-linux-gnu",
        }
    }

    /// What tells clang of it.
    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::X86 => &[],
            Self::AArch64 => &["--target=aarch64-unknown-linux-gnu", "-D__float128=long double"],
        }
    }

    /// A command that runs `program`, with a `library` loaded first.
    pub fn start<'a>(self, shell: &'a Shell, program: impl AsRef<Path>, library: Option<&Path>) -> Cmd<'a> {
        let program = program.as_ref();
        match self {
            Self::X86 => cmd!(shell, "{program}").envs(library.map(|path| ("LD_PRELOAD", path))),
            Self::AArch64 => {
                let setting = library
                    .into_iter()
                    .flat_map(|path| ["-E".into(), format!("LD_PRELOAD={}", path.display())]);
                cmd!(shell, "qemu-aarch64 -L /usr/aarch64-linux-gnu {setting...} {program}")
            }
        }
    }
}

/// The binaries under test, for one platform.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub platform: Platform,
    /// One for this machine, which compiles ahead of time.
    pub midge: &'a Path,
    /// One for the platform, whose JIT is tested if it is there.
    pub jit: Option<&'a Path>,
}

impl<'a> Subject<'a> {
    pub fn x86(midge: &'a Path) -> Self {
        Self { platform: Platform::X86, midge, jit: Some(midge) }
    }
}

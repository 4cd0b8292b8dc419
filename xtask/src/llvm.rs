//! LLVM as front end, verifier and back end: from source to unoptimised IR, and from IR to behaviour.

use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::process;

/// Makes clang emit the IR that it would hand to `-O2`, with no pass run on it.
pub const UNOPTIMISED: &[&str] = &["-O2", "-Xclang", "-disable-llvm-passes", "-w", "-S", "-emit-llvm"];

/// The same for rustc.
pub const UNOPTIMISED_RUST: &[&str] =
    &["-Copt-level=2", "-Cno-prepopulate-passes", "-Ccodegen-units=1", "--emit=llvm-ir"];

/// The seconds that a compiled program may run.
const PROGRAM_LIMIT: u32 = 60;

/// Whether front ends emit debug info.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DebugInfo {
    Without,
    With,
}

impl DebugInfo {
    /// The flag that asks clang or rustc for this.
    pub fn flag(self) -> Option<&'static str> {
        (self == Self::With).then_some("-g")
    }
}

/// All that a program can be seen to do.
#[derive(PartialEq, Eq)]
pub struct Behaviour {
    pub status: ExitStatus,
    pub printed: Vec<u8>,
}

impl From<Output> for Behaviour {
    fn from(output: Output) -> Self {
        Self { status: output.status, printed: output.stdout }
    }
}

impl Behaviour {
    /// Fails unless this is the same as `expected`.
    pub fn must_be(&self, expected: &Self) -> Result<()> {
        anyhow::ensure!(self == expected, "expected {expected}, found {self}");
        Ok(())
    }
}

impl std::fmt::Display for Behaviour {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} ({})", process::excerpt(&self.printed), self.status)
    }
}

/// Checks `module` with LLVM's verifier. Broken debug info is an error, where LLVM would usually drop it.
pub fn verify(shell: &Shell, module: &Path) -> Result<()> {
    process::run(cmd!(shell, "opt-22 -disable-upgrade-debug-info -passes=verify -disable-output {module}"))
}

/// Runs `opt` at `level` on `module`, and returns the result's path.
pub fn opt(shell: &Shell, module: &Path, level: &str) -> Result<PathBuf> {
    let result = module.with_extension(format!("opt{level}.ll"));
    process::run(cmd!(shell, "opt-22 {level} -S {module} -o {result}"))?;
    Ok(result)
}

/// Compiles `module`, which `llc` verifies first, and returns the object file's path.
pub fn compile(shell: &Shell, module: &Path, level: &str) -> Result<PathBuf> {
    let object = module.with_extension("o");
    process::run(cmd!(shell, "llc-22 {level} -relocation-model=pic -filetype=obj {module} -o {object}"))?;
    Ok(object)
}

/// Links `object` with the C and C++ libraries and any in `libraries`, and returns the program's path.
pub fn link(shell: &Shell, object: &Path, libraries: &[String]) -> Result<PathBuf> {
    let program = shell.current_dir().join(object).with_extension("bin");
    process::run(cmd!(
        shell,
        "clang++-22 -fuse-ld=lld {object} -Wl,--as-needed {libraries...} -o {program}"
    ))?;
    Ok(program)
}

/// Compiles, links and runs `module`.
pub fn behaviour(shell: &Shell, module: &Path, level: &str, libraries: &[String]) -> Result<Behaviour> {
    let program = link(shell, &compile(shell, module, level)?, libraries)?;
    Ok(process::output(cmd!(shell, "{program}"), PROGRAM_LIMIT)?.into())
}

/// Checks that `after` does what is `expected` even when `opt -O2` has believed its flags and attributes, which
/// change nothing until an optimiser does. LLVM is excused where it goes wrong on `before` as well.
pub fn check_believed(
    shell: &Shell,
    [before, after]: [&Path; 2],
    expected: &Behaviour,
    observe: impl Fn(&Path) -> Result<Behaviour>,
) -> Result<()> {
    let found = observe(&opt(shell, after, "-O2")?)?;
    if found != *expected && observe(&opt(shell, before, "-O2")?)? == *expected {
        anyhow::bail!("once opt -O2 has run on the output: expected {expected}, found {found}");
    }
    Ok(())
}

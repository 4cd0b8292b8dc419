//! Where things are in the repository, and how the binary is built.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

/// How to build the binary.
#[derive(Clone, Copy)]
pub enum Profile {
    /// Lightly optimised, with assertions and overflow checks.
    Checked,
    /// As users get it.
    Release,
}

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

/// Cargo's output folder, which also holds built programs and failing cases.
pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A shell at the root of the repository.
pub fn shell() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(root());
    Ok(shell)
}

/// A shell in a new folder, which lasts as long as the second result.
pub fn scratch() -> Result<(Shell, tempfile::TempDir)> {
    let (shell, folder) = (Shell::new()?, tempfile::tempdir()?);
    shell.change_dir(folder.path());
    Ok((shell, folder))
}

/// Builds the binary, and returns its path.
pub fn build_midge(profile: Profile) -> Result<PathBuf> {
    let (name, folder) = match profile {
        Profile::Checked => ("dev", "debug"),
        Profile::Release => ("release", "release"),
    };
    let shell = shell()?;
    cmd!(shell, "cargo build --package midge --profile {name}").run()?;
    Ok(target().join(folder).join("midge"))
}

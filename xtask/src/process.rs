//! Runs commands quietly and under a time limit, so that a hang is a failure like any other.

use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use xshell::Cmd;

/// The seconds that any one compiler or optimiser may take.
pub const TOOL_LIMIT: u32 = 600;

/// The exit code by which `timeout` says that it stopped a command.
const TIMED_OUT: i32 = 124;

/// Runs `command` for at most `seconds`. It is not an error if the command fails.
pub fn output(command: Cmd<'_>, seconds: u32) -> Result<Output> {
    let command = Command::from(command);
    let mut limited = Command::new("timeout");
    limited.arg(seconds.to_string()).arg(command.get_program()).args(command.get_args());
    limited.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if let Some(folder) = command.get_current_dir() {
        limited.current_dir(folder);
    }
    limited.output().context("cannot start `timeout`")
}

/// Runs `command`, which must succeed, and returns what it printed.
pub fn read(command: Cmd<'_>) -> Result<String> {
    let shown = command.to_string();
    let Output { status, stdout, stderr } = output(command, TOOL_LIMIT)?;
    ensure!(status.code() != Some(TIMED_OUT), "`{shown}` timed out");
    ensure!(status.success(), "`{shown}` failed ({status})\n{}", excerpt(&stderr));
    Ok(String::from_utf8_lossy(&stdout).into_owned())
}

/// Runs `command`, which must succeed.
pub fn run(command: Cmd<'_>) -> Result<()> {
    read(command).map(drop)
}

/// The start of `bytes`, short enough for a report.
pub fn excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(800)]).trim_end().to_owned()
}

/// The contents of a text file, which need not be valid UTF-8.
pub fn read_lossy(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

//! The time and memory that one command takes.

use std::ffi::OsStr;
use std::time::Instant;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::process;

/// What a command used, at best, over the runs so far.
#[derive(Clone, Copy)]
pub struct Usage {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_kib: f64,
}

impl Usage {
    /// Worse than any run.
    pub const UNMEASURED: Self =
        Self { wall_seconds: f64::INFINITY, cpu_seconds: f64::INFINITY, peak_kib: f64::INFINITY };

    /// Keeps the better of each figure. Noise only ever adds.
    pub fn improve(&mut self, run: Self) {
        self.wall_seconds = self.wall_seconds.min(run.wall_seconds);
        self.cpu_seconds = self.cpu_seconds.min(run.cpu_seconds);
        self.peak_kib = self.peak_kib.min(run.peak_kib);
    }
}

/// Measures commands, less the cost of starting and measuring them.
pub struct Stopwatch<'a> {
    shell: &'a Shell,
    overhead: Usage,
}

impl<'a> Stopwatch<'a> {
    /// The least time that is reported, since less cannot be told from the overhead.
    const RESOLUTION: f64 = 0.001;

    /// Finds the overhead by measuring a command that does nothing.
    pub fn new(shell: &'a Shell) -> Result<Self> {
        let mut overhead = Usage::UNMEASURED;
        for _ in 0..9 {
            overhead.improve(measure(shell, &["true".as_ref()])?.0);
        }
        Ok(Self { shell, overhead })
    }

    /// Runs `command`, which must succeed, and returns its usage and what it printed.
    pub fn measure(&self, command: &[&OsStr]) -> Result<(Usage, String)> {
        let (mut usage, printed) = measure(self.shell, command)?;
        usage.wall_seconds = (usage.wall_seconds - self.overhead.wall_seconds).max(Self::RESOLUTION);
        usage.cpu_seconds = (usage.cpu_seconds - self.overhead.cpu_seconds).max(Self::RESOLUTION);
        Ok((usage, printed))
    }
}

fn measure(shell: &Shell, command: &[&OsStr]) -> Result<(Usage, String)> {
    let (start, cpu) = (Instant::now(), children_cpu_seconds()?);
    let printed = process::read(cmd!(shell, "/usr/bin/time --output peak --format %M {command...}"))?;
    let (wall_seconds, cpu_seconds) = (start.elapsed().as_secs_f64(), children_cpu_seconds()? - cpu);
    let peak_kib = shell.read_file("peak")?.trim().parse().context("`time` reported no peak memory")?;
    Ok((Usage { wall_seconds, cpu_seconds, peak_kib }, printed))
}

/// `time` itself rounds to hundredths of a second, which is longer than midge takes on some programs.
#[cfg(unix)]
fn children_cpu_seconds() -> Result<f64> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

#[cfg(not(unix))]
fn children_cpu_seconds() -> Result<f64> {
    anyhow::bail!("the comparison needs a Unix system")
}

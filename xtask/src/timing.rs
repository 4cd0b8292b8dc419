//! The time and memory that one command takes.

use std::fmt;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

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

    /// The peak memory, in the unit of the tables.
    pub fn peak_mib(self) -> f64 {
        self.peak_kib / 1024.0
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = usize::from(self.wall_seconds < 0.1);
        write!(f, "{:.decimals$} ms, {:.0} MiB", self.wall_seconds * 1e3, self.peak_mib())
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
            overhead.improve(measure(shell, cmd!(shell, "true"))?.0);
        }
        Ok(Self { shell, overhead })
    }

    /// Runs `command`, which must succeed, and returns its usage and what it printed.
    ///
    /// Any file where its `-o` points is removed first, since replacing one makes some file systems wait for the disk.
    pub fn measure(&self, command: Cmd<'_>) -> Result<(Usage, String)> {
        let (mut usage, printed) = measure(self.shell, command)?;
        usage.wall_seconds = (usage.wall_seconds - self.overhead.wall_seconds).max(Self::RESOLUTION);
        usage.cpu_seconds = (usage.cpu_seconds - self.overhead.cpu_seconds).max(Self::RESOLUTION);
        Ok((usage, printed))
    }

    /// The best usage of each of `commands`, which take turns for `rounds`.
    pub fn best<const N: usize>(
        &self,
        rounds: u32,
        commands: impl Fn() -> [Cmd<'a>; N],
    ) -> Result<[Usage; N]> {
        let mut best = [Usage::UNMEASURED; N];
        for _ in 0..rounds {
            for (best, command) in best.iter_mut().zip(commands()) {
                best.improve(self.measure(command)?.0);
            }
        }
        Ok(best)
    }
}

fn measure(shell: &Shell, command: Cmd<'_>) -> Result<(Usage, String)> {
    let command = Command::from(command);
    if let Some(output) = command.get_args().skip_while(|&word| word != "-o").nth(1) {
        shell.remove_path(output)?;
    }
    let timed = cmd!(shell, "/usr/bin/time --output peak --format %M").arg(command.get_program());
    let (start, cpu) = (Instant::now(), children_cpu_seconds()?);
    let printed = process::read(timed.args(command.get_args()))?;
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

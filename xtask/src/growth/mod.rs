//! Checks that ten times the input costs about ten times the time, memory and output, in shapes that make
//! optimisers quadratic. Time is CPU time on one thread, at best over a few runs.
//!
//! A large input outgrows the processor's caches, so other work on the machine can push it past the limit.
//! Callgrind's counts of instructions on the saved inputs tell that from real growth.

/// Appends a line of LLVM text.
macro_rules! put {
    ($text:expr, $($line:tt)*) => {{
        $text.push_str(&format!($($line)*));
        $text.push('\n');
    }};
}

mod calls;
mod control;
mod data;
mod debug;
mod phis;
mod sharing;

use std::path::Path;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::timing::{Stopwatch, Usage};
use crate::workspace;

/// How many times larger the second input is.
const SCALE: usize = 10;
/// How many times more it may cost.
const LIMIT: f64 = 15.0;
/// How many times larger than the input its output may be, a report aside.
const OUTPUT_LIMIT: u64 = 15;
/// The most runs of the large input. The later ones are made only while the limit is broken.
const MOST_RUNS: usize = 6;

const PERSONALITY: &str = "personality ptr @__gxx_personality_v0";

/// The shape that the back end refuses, for the number of members in its values.
const TOO_WIDE_TO_BUILD: &str = "aggregate-chain";

/// What any shape may use.
const PRELUDE: &str = "target triple = \"x86_64-unknown-linux-gnu\"
declare void @use(i32)
declare i32 @get()
declare void @escape(ptr)
declare i32 @__gxx_personality_v0(...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
";

/// A name, a size at which the work dwarfs start-up, and what appends a module of any size to a text.
type Shape = (&'static str, usize, fn(&mut String, usize));

/// A way to run midge on a shape.
#[derive(Clone, Copy, PartialEq, Eq, Debug, clap::ValueEnum)]
pub enum Mode {
    /// `midge opt`
    Opt,
    /// The same, on input with debug information
    Debug,
    /// `midge build -c`
    Build,
    /// `midge opt --report`
    Report,
    /// `midge opt --cache`, once to fill the cache and once to use it
    Cache,
}

impl Mode {
    /// The arguments of each command, and the file or folder whose size is bounded.
    fn commands(self) -> (&'static [&'static str], &'static str) {
        const CACHING: &str = "opt -o out.ll --cache cache";
        match self {
            Self::Opt | Self::Debug => (&["opt -o out.ll"], "out.ll"),
            Self::Build => (&["build -c -o out.o"], "out.o"),
            Self::Report => (&["opt -o out.ll --report out.html"], "out.html"),
            Self::Cache => (&[CACHING, CACHING], "cache"),
        }
    }

    /// The size for a shape whose own is `size`. The slower modes take less, to keep the suite short.
    fn scale(self, size: usize) -> usize {
        match self {
            Self::Opt => size,
            Self::Debug | Self::Cache => size / 2,
            Self::Build | Self::Report => size / 4,
        }
    }
}

/// The least that a mode has cost on one input.
#[derive(Clone, Copy)]
struct Cost {
    usage: Usage,
    output_bytes: u64,
}

/// Measures the shapes whose names contain `filter`, in `only` one mode or else in all.
pub fn run(midge: &Path, filter: &str, only: Option<Mode>) -> Result<()> {
    let shapes = [control::SHAPES, phis::SHAPES, data::SHAPES, calls::SHAPES, sharing::SHAPES].concat();
    let shapes: Vec<_> = shapes.into_iter().filter(|(name, ..)| name.contains(filter)).collect();
    ensure!(!shapes.is_empty(), "no shape is named like `{filter}`");
    let (shell, _folder) = workspace::scratch()?;
    let bench = Bench { shell: &shell, stopwatch: Stopwatch::new(&shell)?, midge };
    println!(
        "{:32} {:6} {:>6} {:>8} {:>9} {:>6} {:>7} {:>7}",
        "shape", "mode", "n", "ms at n", "ms at 10n", "time", "memory", "output"
    );
    let mut failed = Vec::new();
    for &mode in Mode::value_variants().iter().filter(|&&mode| only.is_none_or(|only| only == mode)) {
        let label = format!("{mode:?}").to_lowercase();
        for &(name, size, write) in
            shapes.iter().filter(|shape| (mode, shape.0) != (Mode::Build, TOO_WIDE_TO_BUILD))
        {
            let size = mode.scale(size);
            let files = [size, size * SCALE].map(|size| (size, format!("{name}-{label}-{size}.ll")));
            for (size, file) in &files {
                let mut text = PRELUDE.to_owned();
                write(&mut text, *size);
                shell.write_file(file, if mode == Mode::Debug { debug::add_to(&text) } else { text })?;
            }
            let files = files.map(|(_, file)| file);
            print!("{name:32} {label:6} {size:>6} ");
            if let Err(error) = bench.compare(mode, &files) {
                let saved = shell.create_dir(workspace::target().join("failures/growth"))?;
                files.iter().try_for_each(|file| shell.copy_file(file, &saved))?;
                println!("FAILED {name}, saved in {}: {error:#}", saved.display());
                failed.push(format!("{name} ({label})"));
            }
            files.iter().try_for_each(|file| shell.remove_path(file))?;
        }
    }
    ensure!(failed.is_empty(), "these shapes failed: {}", failed.join(", "));
    Ok(())
}

/// Runs midge on the files in a scratch folder.
struct Bench<'a> {
    shell: &'a Shell,
    stopwatch: Stopwatch<'a>,
    midge: &'a Path,
}

impl Bench<'_> {
    /// Prints the costs of a small and a large file, which must be within the limit of each other.
    fn compare(&self, mode: Mode, files: &[String; 2]) -> Result<()> {
        let ratios = |[small, large]: [Cost; 2]| {
            [
                large.usage.cpu_seconds / small.usage.cpu_seconds,
                large.usage.peak_kib / small.usage.peak_kib,
                large.output_bytes as f64 / small.output_bytes as f64,
            ]
        };
        let worst = |best| ratios(best).into_iter().fold(0.0, f64::max);
        let mut best = [Cost { usage: Usage::UNMEASURED, output_bytes: 0 }; 2];
        for round in 1..=MOST_RUNS {
            // A slow run of the small file would hide growth, and one of the large file only causes another round.
            for at in if round == 1 { &[0, 0, 1][..] } else { &[0, 1] } {
                self.measure(mode, &files[*at], &mut best[*at])?;
            }
            if worst(best) <= LIMIT || worst(best) > 3.0 * LIMIT {
                break;
            }
        }
        let ([small, large], [time, memory, output]) =
            (best.map(|cost| cost.usage.cpu_seconds * 1e3), ratios(best));
        println!("{small:>8.0} {large:>9.0} {time:>5.1}x {memory:>6.1}x {output:>6.1}x");
        ensure!(worst(best) <= LIMIT, "{SCALE} times the input costs more than {LIMIT} times as much");
        let most = OUTPUT_LIMIT * size_of(&self.shell.current_dir().join(&files[1]))?;
        ensure!(
            mode == Mode::Report || best[1].output_bytes <= most,
            "the output is more than {OUTPUT_LIMIT} times as large as the input"
        );
        Ok(())
    }

    /// Runs the commands of `mode` on `file`, and improves `best` by what they cost together.
    fn measure(&self, mode: Mode, file: &str, best: &mut Cost) -> Result<()> {
        let (Self { shell, midge, .. }, (commands, output)) = (self, mode.commands());
        let mut total = Usage { wall_seconds: 0.0, cpu_seconds: 0.0, peak_kib: 0.0 };
        for arguments in commands.iter().map(|command| command.split(' ')) {
            let (usage, _) = self.stopwatch.measure(cmd!(shell, "{midge} {arguments...} --jobs 1 {file}"))?;
            total.cpu_seconds += usage.cpu_seconds;
            total.peak_kib = total.peak_kib.max(usage.peak_kib);
        }
        best.usage.improve(total);
        best.output_bytes = size_of(&shell.current_dir().join(output))?;
        Ok(shell.remove_path(output)?)
    }
}

/// The bytes in a file, or in all the files under a folder.
fn size_of(path: &Path) -> Result<u64> {
    match path.is_dir() {
        true => path.read_dir()?.map(|entry| size_of(&entry?.path())).sum(),
        false => Ok(path.metadata()?.len()),
    }
}

/// The numbers from 1 to `n`, each after the one before it.
fn steps(n: usize) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    (0..n).map(|before| (before, before + 1))
}

/// `item` of each number below `n`, with commas between them.
fn list(n: usize, item: impl Fn(usize) -> String) -> String {
    (0..n).map(item).collect::<Vec<_>>().join(", ")
}

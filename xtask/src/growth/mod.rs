//! Checks that ten times the input costs about ten times the time and memory, in shapes that make optimisers
//! quadratic. Time is CPU time on one thread, at best over a few runs, so a busy machine matters little.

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
mod sharing;

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::timing::{Stopwatch, Usage};
use crate::workspace;

/// How many times larger the second input is.
const SCALE: usize = 10;
/// How many times more it may cost.
const LIMIT: f64 = 15.0;
/// The least and the most runs of each input. The later ones are made only while the limit is broken.
const RUNS: std::ops::RangeInclusive<usize> = 2..=6;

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

/// Measures the shapes whose names contain `filter`.
pub fn run(midge: &Path, filter: &str) -> Result<()> {
    let shapes = [control::SHAPES, data::SHAPES, calls::SHAPES, sharing::SHAPES].concat();
    let shapes: Vec<_> = shapes.into_iter().filter(|(name, ..)| name.contains(filter)).collect();
    ensure!(!shapes.is_empty(), "no shape is named like `{filter}`");
    let (shell, _folder) = workspace::scratch()?;
    let stopwatch = Stopwatch::new(&shell)?;
    println!("{:28} {:>7} {:>8} {:>9} {:>6} {:>7}", "shape", "n", "ms at n", "ms at 10n", "time", "memory");
    let mut failed = Vec::new();
    for (name, size, write) in shapes {
        let files = [size, size * SCALE].map(|size| (size, format!("{name}-{size}.ll")));
        for (size, file) in &files {
            let mut text = PRELUDE.to_owned();
            write(&mut text, *size);
            shell.write_file(file, text)?;
        }
        let files = files.map(|(_, file)| file);
        print!("{name:28} {size:>7} ");
        if let Err(error) = compare(&shell, &stopwatch, midge, &files) {
            let saved = shell.create_dir(workspace::target().join("failures/growth"))?;
            files.iter().try_for_each(|file| shell.copy_file(file, &saved))?;
            println!("FAILED {name}, saved in {}: {error:#}", saved.display());
            failed.push(name);
        }
        files.iter().try_for_each(|file| shell.remove_path(file))?;
    }
    ensure!(failed.is_empty(), "these shapes failed: {}", failed.join(", "));
    Ok(())
}

/// Prints the costs of a small and a large file, which must be within the limit of each other.
fn compare(shell: &Shell, stopwatch: &Stopwatch, midge: &Path, files: &[String; 2]) -> Result<()> {
    let ratios =
        |[small, large]: [Usage; 2]| [large.cpu_seconds / small.cpu_seconds, large.peak_kib / small.peak_kib];
    let worst = |best| ratios(best).into_iter().fold(0.0, f64::max);
    let mut best = [Usage::UNMEASURED; 2];
    for round in 1..=*RUNS.end() {
        for (usage, file) in best.iter_mut().zip(files) {
            usage.improve(stopwatch.measure(cmd!(shell, "{midge} opt --jobs 1 {file} -o out.ll"))?.0);
        }
        let hopeless = worst(best) > 3.0 * LIMIT;
        if hopeless || (RUNS.contains(&round) && worst(best) <= LIMIT) {
            break;
        }
    }
    let ([small, large], [time, memory]) = (best.map(|usage| usage.cpu_seconds * 1e3), ratios(best));
    println!("{small:>8.0} {large:>9.0} {time:>5.1}x {memory:>6.1}x");
    ensure!(worst(best) <= LIMIT, "{SCALE} times the input costs more than {LIMIT} times as much");
    Ok(())
}

/// The numbers from 1 to `n`, each after the one before it.
fn steps(n: usize) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    (0..n).map(|before| (before, before + 1))
}

/// `item` of each number below `n`, with commas between them.
fn list(n: usize, item: impl Fn(usize) -> String) -> String {
    (0..n).map(item).collect::<Vec<_>>().join(", ")
}

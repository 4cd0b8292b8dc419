//! A progress bar, which appears on a terminal once a run has taken a second.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use midge_driver::{Observer, Visit};
use midge_ir::GlobalData;

const PATIENCE: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(100);
const CELLS: usize = 30;
const PHASES: usize = 3;

/// A bar that is drawn until this is dropped, and then wiped.
pub struct Progress {
    counts: Arc<Counts>,
    /// The thread that draws, which stops when the channel closes.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

#[derive(Default)]
struct Counts {
    functions: OnceLock<usize>,
    /// The functions that have been passed, in all phases together. One that a phase skips counts once the next starts.
    passed: AtomicUsize,
}

impl Observer for Counts {
    fn phase_starts(&self, visit: Visit) {
        let is_defined = |data: &&GlobalData| data.signature().is_some() && !data.is_declaration();
        let functions =
            self.functions.get_or_init(|| visit.module.globals.values().filter(is_defined).count());
        self.passed.fetch_max(visit.phase as usize * functions, Relaxed);
        self.passed.fetch_add(1, Relaxed);
    }
}

impl Counts {
    fn line(&self, elapsed: Duration) -> String {
        let all = (PHASES * self.functions.get().unwrap_or(&0)).max(1);
        let percent = (100 * self.passed.load(Relaxed) / all).min(99);
        let bar = "=".repeat(percent * CELLS / 100);
        format!("optimising [{bar:CELLS$}] {percent:2}%  {:.1} s", elapsed.as_secs_f32())
    }
}

impl Progress {
    /// Starts the clock, unless `is_refused` or nobody is there to see.
    pub fn start_unless(is_refused: bool) -> Option<Self> {
        (!is_refused && io::stderr().is_terminal()).then_some(())?;
        let (counts, start) = (Arc::<Counts>::default(), Instant::now());
        let ((stop, stopped), shared) = (mpsc::channel(), counts.clone());
        let paint = move || {
            let (mut delay, mut width) = (PATIENCE, 0);
            while stopped.recv_timeout(delay) == Err(RecvTimeoutError::Timeout) {
                let line = shared.line(start.elapsed());
                (delay, width) = (REFRESH, line.len());
                let _ = write!(io::stderr(), "\r{line}");
            }
            if width > 0 {
                let _ = write!(io::stderr(), "\r{:width$}\r", "");
            }
        };
        Some(Self { counts, painter: Some((stop, thread::Builder::new().spawn(paint).ok()?)) })
    }

    /// What moves the bar.
    pub fn observer(&self) -> Arc<dyn Observer> {
        self.counts.clone()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            let _ = painter.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use midge_driver::Phase;

    use super::*;

    #[test]
    fn the_bar_passes_over_the_functions_that_a_phase_skips() {
        let module =
            midge_llvm::read(b"define void @f() { ret void } define void @g() { ret void }").unwrap();
        let (counts, function) = (Counts::default(), module.functions().next().unwrap());
        assert!(counts.line(Duration::ZERO).contains("]  0%"));
        counts.phase_starts(Visit { module: &module, function, phase: Phase::Late });
        assert_eq!(counts.line(PATIENCE), "optimising [========================      ] 83%  1.0 s");
    }
}

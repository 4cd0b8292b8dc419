//! Starts the threads that work on an input. A small one is not worth starting any for.

use std::mem::ManuallyDrop;
use std::num::NonZeroU16;
use std::thread::JoinHandle;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::diagnostic;
use crate::failure::{self, Failure};

/// Fewer bytes than this are done sooner by one thread than others can be started and woken.
const WORTH_THREADS: usize = 24 << 10;

/// As much as a main thread usually has, so that no input works on one thread and overflows on another.
const STACK_BYTES: usize = 8 << 20;

/// The most threads that midge starts.
const MOST_THREADS: u16 = 1024;

/// Reads the value of `--jobs`.
pub fn parse_jobs(text: &str) -> Result<NonZeroU16, String> {
    let jobs = text.parse().ok().filter(|jobs: &NonZeroU16| jobs.get() <= MOST_THREADS);
    jobs.ok_or_else(|| format!("expected a number from 1 to {MOST_THREADS}"))
}

/// How many threads should work on an input of so many `bytes`.
pub fn threads_for(jobs: Option<NonZeroU16>, bytes: usize) -> usize {
    let wanted = match jobs {
        Some(jobs) => jobs.get().into(),
        None if bytes < WORTH_THREADS => 1,
        None => std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS.into()),
    };
    let mut threads = wanted;
    while threads > 1 && !has_room_for(threads) {
        threads /= 2;
    }
    if jobs.is_some() && threads < wanted {
        let message =
            format!("the limit on memory leaves no room for {wanted} threads, so midge uses {threads}");
        failure::note(diagnostic::warning(&message));
    }
    threads
}

/// Whether limits such as `ulimit -v` leave address space for `threads` threads. This must be known beforehand, since a
/// thread that has started and then finds none aborts the process.
#[cfg(unix)]
fn has_room_for(threads: usize) -> bool {
    /// A stack, and the heaps that midge's allocator and the C library's reserve for each thread.
    const THREAD_BYTES: usize = STACK_BYTES + (120 << 20);
    let bytes = threads.saturating_mul(THREAD_BYTES);
    memmap2::MmapOptions::new().len(bytes).no_reserve_swap().map_anon().is_ok()
}

#[cfg(not(unix))]
fn has_room_for(_threads: usize) -> bool {
    true
}

/// Has `build` start a pool of `threads` threads.
pub fn start<T>(
    threads: usize,
    build: impl FnOnce(ThreadPoolBuilder) -> Result<T, ThreadPoolBuildError>,
) -> Result<T, Failure> {
    build(ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES))
        .map_err(|error| Failure::input(format_args!("cannot start {threads} threads: {error}")))
}

/// A pool that the current thread belongs to, so that its parallel work goes there.
pub struct Workers {
    /// It lasts as long as the process, unless it is stopped.
    pool: ManuallyDrop<ThreadPool>,
    others: Vec<JoinHandle<()>>,
}

impl Workers {
    /// Makes the current thread one of `threads`.
    pub fn start(threads: usize) -> Result<Self, Failure> {
        let mut others = Vec::new();
        let spawn = |worker: rayon::ThreadBuilder| {
            others.push(std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| worker.run())?);
            Ok(())
        };
        let pool = start(threads, |pool| pool.use_current_thread().spawn_handler(spawn).build())?;
        Ok(Self { pool: ManuallyDrop::new(pool), others })
    }

    /// Ends the other threads, and waits until they have gone.
    pub fn stop(self) {
        drop(ManuallyDrop::into_inner(self.pool));
        self.others.into_iter().for_each(|thread| _ = thread.join());
    }
}

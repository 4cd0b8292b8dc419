//! Starts the threads that work on an input. A small one is not worth starting any for.

use std::num::NonZeroU16;

use rayon::{ThreadPoolBuildError, ThreadPoolBuilder};

use crate::failure::Failure;

/// Fewer bytes than this are done sooner by one thread than others can be started and woken.
const WORTH_THREADS: usize = 24 << 10;

/// As much as a main thread usually has, so that no input works on one thread and overflows on another.
const STACK_BYTES: usize = 8 << 20;

/// How many threads should work on an input of so many `bytes`.
pub fn threads_for(jobs: Option<NonZeroU16>, bytes: usize) -> usize {
    match jobs {
        Some(jobs) => jobs.get().into(),
        None if bytes < WORTH_THREADS => 1,
        None => std::thread::available_parallelism().map_or(1, Into::into),
    }
}

/// Has `build` start a pool of `threads` threads.
pub fn start<T>(
    threads: usize,
    build: impl FnOnce(ThreadPoolBuilder) -> Result<T, ThreadPoolBuildError>,
) -> Result<T, Failure> {
    build(ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES))
        .map_err(|error| Failure::input(format_args!("cannot start {threads} threads: {error}")))
}

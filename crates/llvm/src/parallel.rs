//! Running numbered jobs on the current pool, with one piece of state for each thread.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Below this many bytes of text, waking another thread costs more than it saves.
const SMALL_TEXT: usize = 16 << 10;

/// How many threads to use on about `bytes` of text. A small text does not even start the pool.
pub fn threads_for(bytes: usize) -> usize {
    if bytes < SMALL_TEXT { 1 } else { rayon::current_num_threads() }
}

/// The result of `work` on each of `jobs`, in order. Jobs are started in order too.
pub fn map<'a, Job: Sync, State, Output: Send>(
    threads: usize,
    jobs: &'a [Job],
    new_state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &'a Job) -> Output + Sync,
) -> Vec<Output> {
    if threads == 1 || jobs.len() <= 1 {
        let mut state = new_state();
        return jobs.iter().map(|job| work(&mut state, job)).collect();
    }
    let next = AtomicUsize::new(0);
    let worker = |_| {
        let mut state = new_state();
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claims.map_while(|at| Some((at, work(&mut state, jobs.get(at)?)))).collect::<Vec<_>>()
    };
    let shares: Vec<_> = (0..threads.min(jobs.len())).into_par_iter().with_max_len(1).map(worker).collect();
    let mut outputs: Vec<_> = jobs.iter().map(|_| None).collect();
    for (at, output) in shares.into_iter().flatten() {
        outputs[at] = Some(output);
    }
    outputs.into_iter().flatten().collect()
}

/// The result of `work` on each of the `first` jobs, and on each job that `work` gives beside its result.
/// The results are in no particular order.
pub fn explore<Job: Send, State: Default + Send, Output: Send>(
    threads: usize,
    first: Vec<Job>,
    work: impl Fn(&mut State, Job) -> (Output, Vec<Job>) + Sync,
) -> Vec<Output> {
    fn spawn<'s, Job: Send + 's>(
        scope: &rayon::ScopeFifo<'s>,
        jobs: Vec<Job>,
        run: &'s (impl Fn(Job) -> Vec<Job> + Sync),
    ) {
        jobs.into_iter().for_each(|job| scope.spawn_fifo(move |scope| spawn(scope, run(job), run)));
    }
    let shared = Mutex::new((Vec::<Box<State>>::new(), Vec::new()));
    let lock = || shared.lock().expect("nothing panics while it holds the lock");
    let run = |job| {
        let mut state = lock().0.pop().unwrap_or_default();
        let (output, further) = work(&mut state, job);
        let (idle_states, outputs) = &mut *lock();
        idle_states.push(state);
        outputs.push(output);
        further
    };
    if threads == 1 {
        let mut queue = VecDeque::from(first);
        while let Some(job) = queue.pop_front() {
            queue.extend(run(job));
        }
    } else {
        rayon::scope_fifo(|scope| spawn(scope, first, &run));
    }
    std::mem::take(&mut lock().1)
}

/// The results of two jobs, which run at once if there are `threads` to spare.
pub fn join<A: Send, B: Send>(
    threads: usize,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if threads == 1 { (a(), b()) } else { rayon::join(a, b) }
}

/// Empties a map in a thread's state for a job of `size`, at a cost that does not depend on earlier jobs.
pub fn recycle<K, V>(map: &mut FxHashMap<K, V>, size: usize) {
    if is_oversized(map.capacity(), size) {
        *map = FxHashMap::default();
    }
    map.clear();
}

/// Whether emptying a table of this `capacity` would cost too much beside a job of `size`.
pub fn is_oversized(capacity: usize, size: usize) -> bool {
    capacity > 4096 + 4 * size
}

//! The order of the early phase: each function starts as soon as those that it mentions are finished.
//!
//! Cycles are broken by the call graph's depth-first order, in which a function waits only for earlier ones.
//! Of the functions that are ready, the one with the most work waiting behind it goes first. There are no barriers.

use std::collections::BinaryHeap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use midge_analysis::CallGraph;
use midge_ir::{EntityRef, Global, SecondaryMap};

use crate::use_counts::Mentions;

/// The work that any function costs, in instructions.
const OVERHEAD: u64 = 20;

/// A partial order on the functions of a module.
pub(crate) struct Schedule {
    /// The functions, each after those that it waits for.
    pub order: Vec<Global>,
    /// Each function's range in `edges`, which lists those that it waits for.
    ranges: SecondaryMap<Global, (u32, u32)>,
    edges: Vec<Global>,
    /// The length of the longest chain of work that starts with each function.
    urgency: SecondaryMap<Global, u64>,
}

impl Schedule {
    /// Orders the globals for which `mentions` has an answer.
    pub fn new<'a>(global_count: usize, mentions: impl Fn(Global) -> Option<&'a Mentions>) -> Self {
        let graph = CallGraph::from_callees(global_count, |global| {
            mentions(global).map_or(&[], |mentions| &mentions.calls)
        });
        let mut schedule = Self {
            order: Vec::new(),
            ranges: SecondaryMap::with_capacity(global_count),
            edges: Vec::new(),
            urgency: SecondaryMap::with_capacity(global_count),
        };
        // For each function already in the order, the last one found to wait for it.
        let mut last_waiter = SecondaryMap::<Global, Option<Global>>::with_capacity(global_count);
        for (global, mentions) in
            graph.bottom_up().iter().filter_map(|&global| Some((global, mentions(global)?)))
        {
            let start = schedule.edges.len() as u32;
            for other in mentions.all() {
                if last_waiter[other].is_some_and(|waiter| waiter != global) {
                    last_waiter[other] = Some(global);
                    schedule.edges.push(other);
                }
            }
            schedule.ranges[global] = (start, schedule.edges.len() as u32);
            schedule.order.push(global);
            last_waiter[global] = Some(global);
        }
        for &global in schedule.order.iter().rev() {
            let urgency = schedule.urgency[global]
                + OVERHEAD
                + mentions(global).map_or(0, |mentions| mentions.size as u64);
            schedule.urgency[global] = urgency;
            let (start, end) = schedule.ranges[global];
            for &other in &schedule.edges[start as usize..end as usize] {
                schedule.urgency[other] = schedule.urgency[other].max(urgency);
            }
        }
        schedule
    }

    /// The functions that are finished before `global` starts.
    pub fn awaited(&self, global: Global) -> &[Global] {
        let (start, end) = self.ranges[global];
        &self.edges[start as usize..end as usize]
    }

    /// Runs `task` on each function, in parallel where the order allows.
    pub fn run(&self, global_count: usize, task: impl Fn(Global) + Sync) {
        let waiting =
            (0..global_count).map(|index| AtomicU32::new(self.awaited(Global::new(index)).len() as u32));
        let ready = self.order.iter().filter(|&&global| self.awaited(global).is_empty());
        let ready: BinaryHeap<_> = ready.map(|&global| (self.urgency[global], global)).collect();
        let run = Run {
            schedule: self,
            graph: CallGraph::from_callees(global_count, |global| self.awaited(global)),
            waiting: waiting.collect(),
            queue: Mutex::new(Queue { ready, idle_workers: rayon::current_num_threads() - 1 }),
            task,
        };
        rayon::scope(|scope| run.work(scope));
    }
}

struct Run<'a, Task> {
    schedule: &'a Schedule,
    graph: CallGraph,
    /// How many functions each still waits for.
    waiting: Vec<AtomicU32>,
    queue: Mutex<Queue>,
    task: Task,
}

struct Queue {
    ready: BinaryHeap<(u64, Global)>,
    /// How many more workers the pool has threads for.
    idle_workers: usize,
}

impl<Task: Fn(Global) + Sync> Run<'_, Task> {
    /// Takes the most urgent function until none is ready, and spawns another worker whenever more are ready.
    fn work<'scope>(&'scope self, scope: &rayon::Scope<'scope>) {
        let mut released = Vec::new();
        loop {
            let mut queue = self.queue.lock().expect("no task runs under the lock");
            queue.ready.extend(released.drain(..));
            let Some((_, global)) = queue.ready.pop() else {
                queue.idle_workers += 1;
                return;
            };
            if !queue.ready.is_empty() && queue.idle_workers > 0 {
                queue.idle_workers -= 1;
                scope.spawn(|scope| self.work(scope));
            }
            drop(queue);

            (self.task)(global);
            let is_released =
                |waiter: &&Global| self.waiting[waiter.index()].fetch_sub(1, Ordering::AcqRel) == 1;
            released.extend(
                self.graph
                    .callers(global)
                    .iter()
                    .filter(is_released)
                    .map(|&waiter| (self.schedule.urgency[waiter], waiter)),
            );
        }
    }
}

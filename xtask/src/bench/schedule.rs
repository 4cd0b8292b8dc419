//! List scheduling: how long a graph of tasks takes on some number of cores.
//!
//! Whenever a core is free, it takes the ready task that heads the longest chain. That is within twice the best
//! schedule, and is the rule that midge itself follows where tasks wait for others.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A piece of work for one core.
pub struct Task {
    pub nanoseconds: u64,
    /// The indices of the tasks that must finish first. They come before this one.
    pub after: Vec<usize>,
}

/// The nanoseconds until the last of `tasks` finishes.
pub fn makespan(tasks: &[Task], cores: usize) -> u64 {
    let mut successors = vec![Vec::new(); tasks.len()];
    let mut chain = vec![0; tasks.len()];
    for (index, task) in tasks.iter().enumerate().rev() {
        chain[index] += task.nanoseconds;
        for &earlier in &task.after {
            successors[earlier].push(index);
            chain[earlier] = chain[earlier].max(chain[index]);
        }
    }

    let mut waiting: Vec<_> = tasks.iter().map(|task| task.after.len()).collect();
    let mut ready: BinaryHeap<_> =
        (0..tasks.len()).filter(|&index| waiting[index] == 0).map(|index| (chain[index], index)).collect();
    let (mut running, mut now) = (BinaryHeap::new(), 0);
    loop {
        while running.len() < cores
            && let Some((_, index)) = ready.pop()
        {
            running.push(Reverse((now + tasks[index].nanoseconds, index)));
        }
        let Some(Reverse((end, finished))) = running.pop() else { return now };
        now = end;
        for &next in &successors[finished] {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                ready.push((chain[next], next));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_chain_goes_first() {
        let tasks = [(4, vec![]), (4, vec![]), (1, vec![]), (7, vec![2])];
        let tasks = tasks.map(|(nanoseconds, after)| Task { nanoseconds, after });
        assert_eq!([1, 2, usize::MAX].map(|cores| makespan(&tasks, cores)), [16, 8, 8]);
    }
}

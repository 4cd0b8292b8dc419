//! The work of a run on one thread, as `--trace` shows it: parallel regions, and serial time between them.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::schedule::{self, Task};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trace {
    trace_events: Vec<Event>,
}

/// A span of time, in microseconds.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    cat: String,
    name: String,
    ts: f64,
    dur: f64,
    args: Order,
}

/// A task's function, and a list such as `[global1, global2]` of those that it waits for.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Order {
    global: String,
    after: String,
}

impl Event {
    fn nanoseconds(&self) -> u64 {
        (self.dur * 1e3).round() as u64
    }
}

/// What a run did.
pub struct Work {
    /// The nanoseconds within the steps that no task covers.
    pub serial: u64,
    /// Each stretch of tasks with one name. One ends before the next begins.
    regions: Vec<Vec<Task>>,
}

impl Work {
    /// Reads a trace.
    pub fn read(json: &str) -> Result<Self> {
        let mut events = serde_json::from_str::<Trace>(json)?.trace_events;
        let total = |cat| events.iter().filter(|event| event.cat == cat).map(Event::nanoseconds).sum::<u64>();
        let serial =
            total("step").checked_sub(total("task")).context("the trace's tasks outlast its steps")?;
        events.retain(|event| event.cat == "task");
        ensure!(!events.is_empty(), "the trace has no tasks");
        events.sort_by(|a, b| a.ts.total_cmp(&b.ts));
        let regions = events.chunk_by(|a, b| a.name == b.name).map(region).collect::<Result<_>>()?;
        Ok(Self { serial, regions })
    }

    /// Keeps the better time of each task, so that no interruption lengthens a chain.
    pub fn improve(&mut self, again: &Self) -> Result<()> {
        let same = self.regions.iter().map(Vec::len).eq(again.regions.iter().map(Vec::len));
        ensure!(same, "two runs have different tasks");
        self.serial = self.serial.min(again.serial);
        for (best, again) in self.regions.iter_mut().flatten().zip(again.regions.iter().flatten()) {
            best.nanoseconds = best.nanoseconds.min(again.nanoseconds);
        }
        Ok(())
    }

    /// The nanoseconds that the run would take on `cores`.
    pub fn time_on(&self, cores: usize) -> u64 {
        self.serial + self.regions.iter().map(|tasks| schedule::makespan(tasks, cores)).sum::<u64>()
    }
}

fn region(events: &[Event]) -> Result<Vec<Task>> {
    let (mut tasks, mut indices) = (Vec::new(), HashMap::new());
    for event in events {
        let awaited = event.args.after.split(['[', ',', ' ', ']']).filter(|name| !name.is_empty());
        let after = awaited.map(|name| indices.get(name).copied()).collect::<Option<_>>();
        let after = after.context("a task ran before one that it waits for")?;
        indices.insert(event.args.global.as_str(), tasks.len());
        tasks.push(Task { nanoseconds: event.nanoseconds(), after });
    }
    Ok(tasks)
}

#[cfg(test)]
mod tests {
    #[test]
    fn regions_and_waits_limit_the_speed_up() {
        let json = r#"{"traceEvents": [
            {"name": "thread_name", "args": {"name": "stages"}},
            {"cat": "task", "name": "parse", "ts": 0, "dur": 2},
            {"cat": "task", "name": "parse", "ts": 2, "dur": 2},
            {"cat": "task", "name": "early", "ts": 5, "dur": 3, "args": {"global": "global7", "after": "[]"}},
            {"cat": "pass", "name": "dce", "ts": 6, "dur": 1},
            {"cat": "task", "name": "early", "ts": 8, "dur": 3, "args": {"global": "global1", "after": "[global7]"}},
            {"cat": "step", "name": "all", "ts": 0, "dur": 11}]}"#;
        let work = super::Work::read(json).unwrap();
        assert_eq!([work.serial, work.time_on(1), work.time_on(8)], [1000, 11000, 9000]);
    }
}

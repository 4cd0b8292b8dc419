//! `-ftime-trace`: one trace for the steps of a job, each of which would write its own over the last.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::job::Job;
use super::{Error, Host, Result};

const OPTION: &str = "-ftime-trace=";

/// The front end's trace, and what is to be added to it.
pub struct Trace {
    /// The file that the job names, if it asks for a trace.
    path: Option<PathBuf>,
    /// The traces of clang's later steps.
    parts: Vec<PathBuf>,
    /// When midge started and ended, in microseconds since 1970.
    own: Option<[u64; 2]>,
}

impl Trace {
    /// The trace that `job` asks for, which may be none.
    pub fn of(job: &Job) -> Self {
        Self { path: job.value(OPTION).map(Into::into), parts: Vec::new(), own: None }
    }

    /// Has the later step `job` write its trace to `part`.
    pub fn follow(&mut self, job: Job, part: PathBuf) -> Job {
        if self.path.is_none() {
            return job;
        }
        let mut option = OsString::from(OPTION);
        option.push(&part);
        self.parts.push(part);
        job.with([option])
    }

    /// Does `work` as midge's step.
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let now = || SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_micros() as u64);
        let (start, result) = (now(), work());
        self.own = Some([start, now()]);
        result
    }

    /// Adds the later steps to the front end's trace.
    pub fn finish(&self, host: &mut dyn Host) -> Result<()> {
        let Some(path) = self.path.as_ref().filter(|path| path.is_file()) else { return Ok(()) };
        let mut whole = read(path)?;
        let (origin, mut added) = (start_of(&whole), Vec::new());
        let (pid, tid) = (&whole["traceEvents"][0]["pid"], &whole["traceEvents"][0]["tid"]);
        if let Some([start, end]) = self.own {
            let (ts, dur) = (start.saturating_sub(origin), end.saturating_sub(start));
            added.push(json!({ "ph": "X", "name": "midge", "pid": pid, "tid": tid, "ts": ts, "dur": dur }));
        }
        for part in &self.parts {
            let part = read(part)?;
            let delay = start_of(&part).saturating_sub(origin);
            // The other events name threads, or give totals, for which the front end's trace has rows of its own.
            let spans = part["traceEvents"].as_array().into_iter().flatten();
            for span in spans.filter(|event| event["ph"] == "X" && !is_total(event)) {
                let mut span = span.clone();
                span["ts"] = (span["ts"].as_u64().unwrap_or(0) + delay).into();
                (span["pid"], span["tid"]) = (pid.clone(), tid.clone());
                added.push(span);
            }
        }
        if let Some(events) = whole["traceEvents"].as_array_mut() {
            events.extend(added);
        }
        host.write(path, whole.to_string().as_bytes())
    }
}

fn read(path: &Path) -> Result<Value> {
    let parse = || -> io::Result<Value> { Ok(serde_json::from_slice(&std::fs::read(path)?)?) };
    parse().map_err(|error| Error::io("read", path, &error))
}

fn start_of(trace: &Value) -> u64 {
    trace["beginningOfTime"].as_u64().unwrap_or(0)
}

fn is_total(event: &Value) -> bool {
    event["name"].as_str().is_some_and(|name| name.starts_with("Total "))
}

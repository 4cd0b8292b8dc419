//! A tracing layer that times spans, for `--time-passes`, `--trace` and `--report`.
//!
//! A span called `pass` counts towards the pass in its `name` field, summed over all threads. One called `function`
//! lasts while one phase works on one function. One called `task` is a piece of work that can run beside others of its
//! name. One called `step` is one of the binary's own stages, which follow each other, so its time is wall time.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing_subscriber::Registry;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// The times so far. Clones share them.
#[derive(Clone)]
pub struct Timings {
    start: Instant,
    detail: Detail,
    totals: Arc<Mutex<Totals>>,
}

/// How much is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// The sum for each pass and step.
    Totals,
    /// Also when and where each span ran.
    EachSpan,
}

#[derive(Default)]
struct Totals {
    steps: Vec<(String, Duration)>,
    /// The time and the number of runs of each pass.
    passes: BTreeMap<String, (Duration, u64)>,
    spans: Vec<Span>,
}

#[derive(Default)]
struct Span {
    kind: &'static str,
    name: String,
    phase: String,
    /// Any other fields.
    arguments: BTreeMap<&'static str, String>,
    /// Zero for a step, or else one more than the thread's index.
    lane: usize,
    start: Duration,
    length: Duration,
}

/// Does `work` as one of the binary's own stages.
pub fn step<T>(name: &str, work: impl FnOnce() -> T) -> T {
    tracing::trace_span!("step", name).in_scope(work)
}

fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

impl Timings {
    /// Starts to time the spans of every thread.
    pub fn start(detail: Detail) -> Self {
        let timings = Self { start: Instant::now(), detail, totals: Arc::default() };
        let subscriber = Registry::default().with(timings.clone());
        tracing::subscriber::set_global_default(subscriber).expect("nothing else subscribes");
        timings
    }

    fn totals(&self) -> MutexGuard<'_, Totals> {
        self.totals.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes every span in Chrome's trace event format.
    pub fn write_trace(&self, out: &mut impl Write) -> io::Result<()> {
        let spans = &self.totals().spans;
        let lanes = (0..=spans.iter().map(|span| span.lane).max().unwrap_or(0)).map(|lane| {
            let name = if lane == 0 { "stages".into() } else { format!("thread {lane}") };
            json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": lane, "args": { "name": name } })
        });
        let events = spans.iter().map(|Span { kind, name, phase, arguments, lane, start, length }| {
            let (category, ts, dur) =
                (if phase.is_empty() { *kind } else { phase }, microseconds(*start), microseconds(*length));
            json!({ "ph": "X", "name": name, "cat": category, "pid": 1, "tid": lane, "ts": ts, "dur": dur, "args": arguments })
        });
        for (position, event) in lanes.chain(events).enumerate() {
            writeln!(out, "{}{event}", if position == 0 { "{\"traceEvents\":[" } else { "," })?;
        }
        writeln!(out, "]}}")
    }

    /// The passes' totals, and the spans of steps and functions, as a report's script reads them.
    pub fn to_json(&self) -> Json {
        let totals = self.totals();
        let passes = totals
            .slowest_first()
            .into_iter()
            .map(|(name, &(time, runs))| json!([name, milliseconds(time), runs]));
        let spans = totals.spans.iter().filter(|span| matches!(span.kind, "step" | "function"));
        let spans = spans.map(|span| {
            json!([span.lane, microseconds(span.start), microseconds(span.length), span.name, span.phase])
        });
        json!({ "passes": passes.collect::<Json>(), "spans": spans.collect::<Json>() })
    }
}

impl Totals {
    fn slowest_first(&self) -> Vec<(&String, &(Duration, u64))> {
        let mut passes: Vec<_> = self.passes.iter().collect();
        passes.sort_by_key(|&(_, total)| std::cmp::Reverse(total));
        passes
    }
}

impl Layer<Registry> for Timings {
    fn enabled(&self, metadata: &tracing::Metadata<'_>, _: Context<'_, Registry>) -> bool {
        self.detail == Detail::EachSpan || matches!(metadata.name(), "step" | "pass")
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, Registry>) {
        let kind = attributes.metadata().name();
        let lane = if kind == "step" { 0 } else { 1 + rayon::current_thread_index().unwrap_or(0) };
        let mut own = Span { kind, lane, ..Span::default() };
        attributes.record(&mut own);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(Span { start: self.start.elapsed(), ..own });
        }
    }

    fn on_close(&self, id: Id, context: Context<'_, Registry>) {
        let Some(mut span) = context.span(&id).and_then(|span| span.extensions_mut().remove::<Span>()) else {
            return;
        };
        span.length = self.start.elapsed() - span.start;
        let mut totals = self.totals();
        match span.kind {
            "step" => totals.steps.push((span.name.clone(), span.length)),
            "pass" => {
                let (time, runs) = totals.passes.entry(span.name.clone()).or_default();
                (*time, *runs) = (*time + span.length, *runs + 1);
            }
            _ => {}
        }
        if self.detail == Detail::EachSpan {
            totals.spans.push(span);
        }
    }
}

impl Visit for Span {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        match field.name() {
            "name" => self.name = format!("{value:?}"),
            "phase" => self.phase = format!("{value:?}"),
            other => _ = self.arguments.insert(other, format!("{value:?}")),
        }
    }
}

/// Two tables: the passes, slowest first, and the steps in order.
impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let totals = self.totals();
        let all = milliseconds(totals.passes.values().map(|(time, _)| time).sum());
        writeln!(f, "{:26} {:>10} {:>7} {:>8}", "pass", "thread ms", "share", "runs")?;
        for (name, &(time, runs)) in totals.slowest_first() {
            let time = milliseconds(time);
            writeln!(f, "{name:26} {time:10.2} {:6.1}% {runs:8}", 100.0 * time / all)?;
        }
        writeln!(f, "{:26} {all:10.2}\n\n{:26} {:>10}", "all passes", "step", "wall ms")?;
        for (name, time) in &totals.steps {
            writeln!(f, "{name:26} {:10.2}", milliseconds(*time))?;
        }
        write!(f, "{:26} {:10.2}", "all steps", milliseconds(totals.steps.iter().map(|(_, time)| time).sum()))
    }
}

//! `--time-passes`: a tracing layer that sums the time spent in spans.
//!
//! A span called `pass` counts towards the pass in its `name` field, summed over all threads. A span called `step`
//! is one of the binary's own stages, which follow each other, so its time is wall time.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing_subscriber::Registry;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// The times so far. Clones share them.
#[derive(Clone, Default)]
pub struct Timings(Arc<Mutex<Totals>>);

#[derive(Default)]
struct Totals {
    steps: Vec<(String, Duration)>,
    /// The time and the number of runs of each pass.
    passes: BTreeMap<String, (Duration, u64)>,
}

/// What is kept with an open span.
struct Timer {
    name: String,
    start: Instant,
}

impl Timings {
    /// Starts to time the spans of every thread.
    pub fn start() -> Self {
        let timings = Self::default();
        let subscriber = Registry::default().with(timings.clone());
        tracing::subscriber::set_global_default(subscriber).expect("nothing else subscribes");
        timings
    }

    fn totals(&self) -> MutexGuard<'_, Totals> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Layer<Registry> for Timings {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, Registry>) {
        let mut name = NameField::default();
        attributes.record(&mut name);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(Timer { name: name.0, start: Instant::now() });
        }
    }

    fn on_close(&self, id: Id, context: Context<'_, Registry>) {
        let Some(span) = context.span(&id) else { return };
        let Some(Timer { name, start }) = span.extensions_mut().remove() else { return };
        let elapsed = start.elapsed();
        match span.name() {
            "step" => self.totals().steps.push((name, elapsed)),
            "pass" => {
                let mut totals = self.totals();
                let (time, runs) = totals.passes.entry(name).or_default();
                (*time, *runs) = (*time + elapsed, *runs + 1);
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct NameField(String);

impl Visit for NameField {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        if field.name() == "name" {
            let _ = write!(self.0, "{value:?}");
        }
    }
}

/// Two tables: the passes, slowest first, and the steps in order.
impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let totals = self.totals();
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        let mut passes: Vec<_> = totals.passes.iter().collect();
        passes.sort_by_key(|&(_, total)| std::cmp::Reverse(total));
        let all = milliseconds(totals.passes.values().map(|(time, _)| time).sum());
        writeln!(f, "{:20} {:>10} {:>7} {:>8}", "pass", "thread ms", "share", "runs")?;
        for (name, &(time, runs)) in passes {
            let time = milliseconds(time);
            writeln!(f, "{name:20} {time:10.2} {:6.1}% {runs:8}", 100.0 * time / all)?;
        }
        writeln!(f, "{:20} {all:10.2}\n\n{:20} {:>10}", "all passes", "step", "wall ms")?;
        for (name, time) in &totals.steps {
            writeln!(f, "{name:20} {:10.2}", milliseconds(*time))?;
        }
        write!(f, "{:20} {:10.2}", "all steps", milliseconds(totals.steps.iter().map(|(_, time)| time).sum()))
    }
}

/// Does `work` as one of the binary's own stages.
pub fn step<T>(name: &str, work: impl FnOnce() -> T) -> T {
    tracing::trace_span!("step", name).in_scope(work)
}

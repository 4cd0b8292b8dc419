//! The options of `midge opt` that show the optimiser at work: times, counts, dumps, a trace and a page.

mod history;
mod identities;
mod report;

use std::path::PathBuf;
use std::sync::Arc;

use midge_driver::{Journal, Observer, PassRun, Statistics, Visit};
use midge_transforms::Changed;

use self::history::History;
use crate::failure::{self, Failure};
use crate::output::{Named, Outputs};
use crate::timing::{Detail, Timings};
use crate::{choice, settings};

/// What is to be shown.
#[derive(clap::Args)]
#[command(next_help_heading = "Inspection")]
pub struct Views {
    /// Print the time that each pass took
    #[arg(long)]
    time_passes: bool,
    /// Print what the passes did
    #[arg(long)]
    stats: bool,
    /// Print a function after each run of these passes, or `all`, that changes it
    #[arg(long, value_name = "PASS,...", value_delimiter = ',', value_parser = pass_or_all)]
    print_after: Vec<String>,
    /// Write a page that shows functions after each pass, with their graphs, facts and remarks, and the timings
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    /// Show this function, by its symbol or source name [default: all, or the first few exported ones in a report]
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Write what each thread did when, in the trace format of Chrome and Perfetto
    #[arg(long, value_name = "OUT.json")]
    trace: Option<PathBuf>,
}

impl Views {
    /// The files that these write.
    pub fn outputs(&self) -> Vec<Named<'_>> {
        let all = [("--report", &self.report), ("--trace", &self.trace)];
        all.into_iter().filter_map(|(option, path)| Some((option, path.as_deref()?))).collect()
    }
}

fn pass_or_all(name: &str) -> Result<String, String> {
    if name == "all" { Ok(name.into()) } else { settings::pass_name(name) }
}

/// What gathers the material for some [`Views`] during one run.
pub struct Inspection<'a> {
    views: &'a Views,
    timings: Option<Timings>,
    dumps: Option<Arc<Dumps>>,
    history: Option<Arc<History>>,
    roll: Option<Arc<Roll>>,
}

/// Notes which of the chosen names some function answers to.
struct Roll {
    names: Vec<String>,
    answered: Journal<usize>,
}

impl Observer for Roll {
    fn phase_starts(&self, Visit { module, function, .. }: Visit) {
        let found =
            self.names.iter().enumerate().filter(|(_, name)| choice::is_called(module, function, name));
        found.for_each(|(position, _)| self.answered.push(function.global(), position));
    }
}

struct Dumps {
    passes: Vec<String>,
    functions: Vec<String>,
    texts: Journal<String>,
}

impl Observer for Dumps {
    fn pass_ran(&self, Visit { module, function, phase }: Visit, PassRun { pass, changed, .. }: PassRun) {
        let is_chosen = || self.functions.iter().any(|name| choice::is_called(module, function, name));
        if changed == Changed::Yes
            && self.passes.iter().any(|wanted| wanted == pass || wanted == "all")
            && (self.functions.is_empty() || is_chosen())
        {
            let text = midge_llvm::function_to_string(module, function);
            self.texts.push(function.global(), format!("; after {pass}, in the {phase} phase\n{text}"));
        }
    }
}

impl<'a> Inspection<'a> {
    /// Starts the clocks that `views` need.
    pub fn start(views: &'a Views) -> Self {
        let Views { time_passes, print_after, report, function, trace, .. } = views;
        let detail = if trace.is_some() || report.is_some() { Detail::EachSpan } else { Detail::Totals };
        let dumps =
            || Dumps { passes: print_after.clone(), functions: function.clone(), texts: Journal::default() };
        let roll = || Roll { names: function.clone(), answered: Journal::default() };
        Self {
            views,
            timings: (*time_passes || detail == Detail::EachSpan).then(|| Timings::start(detail)),
            dumps: (!print_after.is_empty()).then(|| dumps().into()),
            history: report.as_ref().map(|_| History::new(function.clone()).into()),
            roll: (!function.is_empty()).then(|| roll().into()),
        }
    }

    /// What must watch the optimiser.
    pub fn observers(&self) -> Vec<Arc<dyn Observer>> {
        let Self { dumps, history, roll, .. } = self;
        let all = [
            dumps.clone().map(|it| it as _),
            history.clone().map(|it| it as _),
            roll.clone().map(|it| it as _),
        ];
        all.into_iter().flatten().collect()
    }

    /// Fails if no function had one of the chosen names.
    pub fn check_names(&self) -> Result<(), Failure> {
        let Some(roll) = &self.roll else { return Ok(()) };
        let answered = roll.answered.take();
        let absent = roll.names.iter().enumerate().find(|(position, _)| !answered.contains(position));
        absent.map_or(Ok(()), |(_, name)| Err(choice::missing(name)))
    }

    /// Prints the dumps so far. They are of most use when the optimiser has failed.
    pub fn print_dumps(&self) {
        self.dumps.iter().flat_map(|dumps| dumps.texts.take()).for_each(failure::note);
    }

    /// Shows the rest, for a run on the input called `name`.
    pub fn finish(self, name: &str, statistics: &Statistics, outputs: &mut Outputs) -> Result<(), Failure> {
        if self.views.stats {
            statistics
                .rows()
                .iter()
                .for_each(|(name, count)| failure::note(format_args!("{count:>10}  {name}")));
        }
        let Some(timings) = &self.timings else { return Ok(()) };
        if self.views.time_passes {
            failure::note(timings);
        }
        if let Some(path) = &self.views.trace {
            outputs.write(path, |out| timings.write_trace(out))?;
        }
        match self.views.report.as_ref().zip(self.history) {
            Some((path, history)) => {
                outputs.write(path, |out| report::write(name, &history, timings, statistics, out))
            }
            None => Ok(()),
        }
    }
}

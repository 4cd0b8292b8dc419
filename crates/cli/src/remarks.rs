//! `--remarks`: what the passes did and did not do, for people and as JSON lines.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::styling::{AnsiColor, Style};
use midge_driver::RemarkLog;
use midge_ir::Module;
use midge_transforms::remark::{Frame, Outcome, Remark};
use serde_json::{Value, json};

use crate::diagnostic::printable;
use crate::failure::{self, Failure};
use crate::output::{Named, Outputs};
use crate::settings;

/// Which remarks are wanted, and where.
#[derive(clap::Args)]
pub struct Requests {
    /// Say what these passes, or all, did at each place in the source, and what they did not do and why
    #[arg(long, value_name = "PASS,...", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    #[arg(value_parser = source_name)]
    remarks: Option<Vec<String>>,
    /// Write the remarks to this file instead, as JSON lines
    #[arg(long, value_name = "OUT.jsonl")]
    remarks_json: Option<PathBuf>,
    /// Whether they have been shown already, by an earlier run on the same module.
    #[arg(skip)]
    pub are_withheld: bool,
}

impl Requests {
    /// Whether any remarks are wanted.
    pub fn are_any(&self) -> bool {
        self.remarks.is_some() || self.remarks_json.is_some()
    }

    /// Whether those of `pass` are.
    pub fn include(&self, pass: &str) -> bool {
        self.are_any()
            && self
                .remarks
                .as_ref()
                .is_none_or(|names| names.is_empty() || names.iter().any(|name| name == pass))
    }

    /// The file that they go to, if any.
    pub fn output(&self) -> Option<Named<'_>> {
        Some(("--remarks-json", self.remarks_json.as_ref()?))
    }

    /// A log for them, if any are wanted.
    pub fn log(&self) -> Option<Arc<RemarkLog>> {
        self.are_any().then(|| Arc::new(RemarkLog::new(self.remarks.clone().unwrap_or_default())))
    }

    /// Prints or writes the remarks in `all`.
    pub fn show(&self, module: &Module, all: &[Remark], outputs: &mut Outputs) -> Result<(), Failure> {
        let mut seen = HashSet::new();
        // A pass that runs twice misses the same things twice.
        let mut remarks = all.iter().filter(|&remark| remark.outcome == Outcome::Done || seen.insert(remark));
        match &self.remarks_json {
            _ if self.are_withheld => Ok(()),
            Some(path) => outputs.write(path, |out| {
                remarks.try_for_each(|remark| writeln!(out, "{}", to_json(module, remark)))
            }),
            None => {
                remarks.for_each(|remark| failure::note(for_people(module, remark)));
                Ok(())
            }
        }
    }
}

/// Accepts the name of something that makes remarks.
fn source_name(name: &str) -> Result<String, String> {
    let is_no_pass = [midge_toolchain::backend::REMARKS, crate::profile::REMARKS].contains(&name);
    if is_no_pass { Ok(name.into()) } else { settings::pass_name(name) }
}

/// The file and the source function that `frame` lies in.
fn file_and_function(module: &Module, frame: &Frame) -> (String, String) {
    let metadata = &module.metadata;
    let file = metadata.source_file(frame.scope).map(|file| file.name);
    let function = metadata
        .subprogram_of(frame.scope)
        .and_then(|owner| metadata.string_field(owner, midge_ir::Field::Name));
    [file, function].map(|text| printable(text.unwrap_or_default())).into()
}

fn word(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Done => "done",
        Outcome::Missed => "missed",
    }
}

/// In the form of a compiler's message, which editors can follow.
fn for_people(module: &Module, remark: &Remark) -> String {
    let Remark { pass, outcome, function, frames, message } = remark;
    let place =
        |frame: &Frame| format!("{}:{}:{}", file_and_function(module, frame).0, frame.line, frame.column);
    let start = frames.first().map_or_else(|| format!("@{}", module.globals[*function].name), place);
    let colour = if *outcome == Outcome::Done { AnsiColor::Green } else { AnsiColor::Yellow };
    let (bold, colour, dim) = (Style::new().bold(), colour.on_default().bold(), Style::new().dimmed());
    let (outcome, message) = (word(*outcome), printable(message.as_bytes()));
    let mut text =
        format!("{bold}{start}:{bold:#} {colour}{outcome}:{colour:#} {message} {dim}[{pass}]{dim:#}");
    for call in frames.iter().skip(1) {
        text += &format!(
            "\n  {dim}inlined into `{}` at {}{dim:#}",
            file_and_function(module, call).1,
            place(call)
        );
    }
    text
}

/// As `docs/inspecting.md` describes it.
pub fn to_json(module: &Module, remark: &Remark) -> Value {
    let frame = |frame: &Frame| {
        let (file, function) = file_and_function(module, frame);
        json!({ "file": file, "line": frame.line, "column": frame.column, "function": function })
    };
    json!({
        "pass": remark.pass,
        "outcome": word(remark.outcome),
        "symbol": module.globals[remark.function].name.to_string(),
        "frames": remark.frames.iter().map(frame).collect::<Value>(),
        "message": remark.message,
    })
}

//! `midge reduce`: delta debugging on the IR.
//!
//! For each kind of [edit](edits), all the places where it applies are tried at once, then in halves, quarters and
//! so on down to one at a time. A candidate is kept if it verifies and the command still fails on it. Every edit
//! takes something away, so the rounds end: at a module where no single edit keeps the failure.

mod edits;
mod oracle;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use midge_ir::Module;

use self::edits::Edit;
use self::oracle::Oracle;
use crate::failure::{self, Failure};
use crate::input::Input;
use crate::output;

/// The command line of `midge reduce`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The module on which the command fails, or - for standard input
    #[arg(value_name = "IN.ll")]
    input: PathBuf,
    /// Where to write the result. A file always holds the smallest module so far
    #[arg(short, long, default_value = "-", value_name = "OUT.ll")]
    output: PathBuf,
    /// Count a failure as the same only if the command also prints this
    #[arg(long = "match", value_name = "TEXT", allow_hyphen_values = true)]
    needle: Option<String>,
    /// Stop the command after this long [default: two seconds more than ten times its first run]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// The command. The path of a candidate replaces each {}, or else is added at the end
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number from 0.001 to 1000000")
}

/// Runs the command.
pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    output::check(&[], Some(("-o", &arguments.output)), &[])?;
    let input = Input::load(&arguments.input, None)?;
    let module = input.read()?;
    let text = print(&module);
    let oracle = Oracle::new(&arguments.command, arguments.needle.as_deref(), arguments.timeout, &text)?;
    let is_stream =
        arguments.output == Path::new("-") || arguments.output.metadata().is_ok_and(|file| !file.is_file());
    let mut reducer = Reducer { module, text, oracle, checkpoint: (!is_stream).then_some(&arguments.output) };
    reducer.save_checkpoint()?;
    while reducer.round()? {}
    while reducer.drop_preamble()? {}
    failure::note(format_args!("reduced {} bytes to {}", input.text.len(), reducer.text.len()));
    output::write(&arguments.output, |out| out.write_all(&reducer.text))
}

struct Reducer<'a> {
    /// The smallest module so far, and its text.
    module: Module,
    text: Vec<u8>,
    oracle: Oracle,
    /// The file that is kept up to date, so that an interrupted reduction is not lost.
    checkpoint: Option<&'a Path>,
}

impl Reducer<'_> {
    /// Tries every kind of edit, and returns whether any helped.
    fn round(&mut self) -> Result<bool, Failure> {
        let mut progress = false;
        for (name, list) in edits::KINDS {
            // Compaction drops the constants that would keep globals looking used.
            self.module.bodies.values_mut().flatten().for_each(|function| function.compact());
            if minimise(list(&self.module), |edits| self.try_edits(edits))? {
                failure::note(format_args!("{:>10} bytes  {name}", self.text.len()));
                progress = true;
            }
        }
        Ok(progress)
    }

    fn try_edits(&mut self, edits: &[Edit]) -> Result<bool, Failure> {
        let mut module = self.module.clone();
        edits::apply(&mut module, edits);
        let kept = midge_analysis::verify_module(&module).is_ok() && self.try_text(print(&module))?;
        if kept {
            self.module = module;
        }
        Ok(kept)
    }

    /// Drops named types, comdats and assembly. No edit of the module can, so this works on the text and comes last.
    fn drop_preamble(&mut self) -> Result<bool, Failure> {
        let text = self.text.clone();
        let is_preamble = |line: &&[u8]| matches!(line[0], b'%' | b'$') || line.starts_with(b"module asm");
        minimise(lines(&text).filter(is_preamble).collect(), |dropped| {
            let dropped: HashSet<_> = dropped.iter().collect();
            self.try_text(
                lines(&self.text).filter(|line| !dropped.contains(line)).collect::<Vec<_>>().concat(),
            )
        })
    }

    fn try_text(&mut self, text: Vec<u8>) -> Result<bool, Failure> {
        // Reading the text back catches whatever still names something that was removed.
        if text == self.text || midge_llvm::read(&text).is_err() || !self.oracle.still_fails(&text)? {
            return Ok(false);
        }
        self.text = text;
        self.save_checkpoint()?;
        Ok(true)
    }

    fn save_checkpoint(&self) -> Result<(), Failure> {
        self.checkpoint.map_or(Ok(()), |path| output::write(path, |out| out.write_all(&self.text)))
    }
}

/// Offers `changes` to `attempt` in ever smaller groups, and returns whether it took any.
fn minimise<T: Copy>(
    mut changes: Vec<T>,
    mut attempt: impl FnMut(&[T]) -> Result<bool, Failure>,
) -> Result<bool, Failure> {
    // Last first, so that users go before what they use.
    changes.reverse();
    let (offered, mut size) = (changes.len(), changes.len());
    while size > 0 {
        let mut refused = Vec::new();
        for group in changes.chunks(size) {
            if !attempt(group)? {
                refused.extend(group);
            }
        }
        changes = refused;
        size = if size == 1 { 0 } else { size.div_ceil(2).min(changes.len()) };
    }
    Ok(changes.len() < offered)
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

fn print(module: &Module) -> Vec<u8> {
    let mut text = Vec::new();
    midge_llvm::print(module, &mut text).expect("writing to memory cannot fail");
    text
}

//! `midge opt`: read, optimise, print.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use crate::failure::Failure;
use crate::input::Input;
use crate::inspect::{Inspection, Views};
use crate::output::Outputs;
use crate::settings::Settings;
use crate::timing::step;

const EXAMPLES: &str = "\
Examples:
  clang-22 -O2 -Xclang -disable-llvm-passes -S -emit-llvm a.c -o a.ll
  midge opt a.ll -o b.ll                      Optimise
  midge opt a.ll -o b.ll --remarks=inline     Say what was inlined, and why the rest was not
  midge opt a.ll -o b.ll --report a.html      Show each pass's work on a page
  midge opt a.ll --passes promote,simplify    Run two passes, and print the result";

/// The command line of `midge opt`.
#[derive(clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub struct Arguments {
    /// The module to read, or - for standard input
    #[arg(default_value = "-", value_name = "IN.ll")]
    input: PathBuf,
    /// Where to write the result, or - for standard output
    #[arg(short, long, default_value = "-", value_name = "OUT.ll")]
    output: PathBuf,
    /// Write text, as midge always does
    #[arg(short = 'S')]
    text: bool,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    views: Views,
}

/// Runs the command.
pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let Arguments { input, output, settings, views, .. } = arguments;
    settings.check_outputs(&[input], Some(("-o", output)), &views.outputs())?;
    let mut outputs = Outputs::default();
    let inspection = Inspection::start(views);
    // The process is about to end, so nothing large is freed.
    let mut input = ManuallyDrop::new(step("load", || Input::load(input, settings.jobs))?);
    let result = settings.optimise(&mut input, inspection.observers(), &mut outputs, |module, outputs| {
        inspection.check_names()?;
        step("print", || outputs.write(output, |out| midge_llvm::print(module, out)))
    });
    inspection.print_dumps();
    inspection.finish(&input.name, &result?.statistics, &mut outputs)?;
    outputs.commit()
}
